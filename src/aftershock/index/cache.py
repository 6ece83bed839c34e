"""Facts by blob, and linked revisions and their indexes by content, in a folder that can be copied to another machine.

Every file here is written whole under another name and then renamed, is never changed, and carries checksums.
So runs need no locks, and a crash or a full disk leaves nothing that could be misread. The cache can make a run
slower but never wrong: whatever cannot be read is deleted and computed again.
"""

import os
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import IO, Final, TypeVar
from zlib import crc32

import msgspec

from aftershock.index.cache_folder import (
    FACTS,
    INDEXED,
    LIMIT_VARIABLE,
    LINKED,
    PARTIAL,
    CacheFolder,
    discard,
    size_limit,
)
from aftershock.link import Program
from aftershock.model.graph.index import IndexedGraph
from aftershock.support.files import write_atomically

_MAX_PACKS: Final = 48

_HEADER: Final = struct.Struct(">QII")
"""A file is this, a head, then a body. It holds the head's size, and a checksum of each."""

_PackIndex = dict[str, tuple[int, int, int]]
"""By key: where its facts start in the body, their size and their checksum."""

_Content = TypeVar("_Content")
_decode_index: Final = msgspec.msgpack.Decoder(IndexedGraph).decode


class _DamagedError(Exception):
    pass


class Cache:
    def __init__(self, folder: Path) -> None:
        self.notices: list[str] = []
        """At most one."""
        self._folder = CacheFolder(folder)
        self._limit = size_limit()
        self._packs: dict[Path, tuple[_PackIndex, int]] | None = None
        self._is_writable = True
        self._is_verified = False

    # Facts

    def facts(self, keys: Iterable[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        wanted = set(keys)
        for pack, (index, start) in list(self._open_packs().items() if wanted else ()):
            if here := wanted & index.keys():
                with self._reading(pack), pack.open("rb") as stream:
                    taken = {}
                    for key in sorted(here, key=index.__getitem__):
                        offset, size, checksum = index[key]
                        stream.seek(start + offset)
                        taken[key] = _checked(stream.read(size), checksum)
                    found |= taken
                    wanted -= here
                    _touch(pack)
        return found

    def add_facts(self, facts: Mapping[str, bytes]) -> None:
        if not facts or not self._is_writable:
            return
        packs = self._open_packs()
        merged: list[Path] = []
        if len(packs) >= _MAX_PACKS:  # each edit adds a small one
            merged = sorted(packs, key=lambda pack: len(packs[pack][0]))[: _MAX_PACKS // 2]
            facts = {**self.facts([key for pack in merged for key in packs[pack][0]]), **facts}
        index: _PackIndex = {}
        offset = 0
        for key in sorted(facts):  # so that runs which parsed the same files at once store one pack
            index[key] = (offset, len(facts[key]), crc32(facts[key]))
            offset += len(facts[key])
        head = msgspec.msgpack.encode(index)
        pack = self._file(head, FACTS)
        if self._write(pack, head, lambda: map(facts.__getitem__, index)):
            for old in set(merged) - {pack}:
                self._delete(old)
            packs[pack] = (index, _HEADER.size + len(head))

    def _open_packs(self) -> dict[Path, tuple[_PackIndex, int]]:
        if self._packs is None:
            self._packs = {}
            for pack in self._files(FACTS):
                with self._reading(pack), pack.open("rb") as stream:
                    self._packs[pack] = msgspec.msgpack.decode(_head(stream)[0], type=_PackIndex), stream.tell()
        return self._packs

    # Linked revisions

    def nearest(self, name: str, marks: set[int], within: int) -> tuple[Program, bool] | None:
        """The revision of that name, or else the one whose marks differ least, if by less than `within`."""
        exact = self._file(name.encode(), LINKED)
        files = self._files(LINKED)
        if exact in files and (linked := self._linked(exact)):
            return linked, True
        for file in self._by_distance(files, marks, within):
            if linked := self._linked(file):
                return linked, file == exact
        return None

    def add_linked(self, name: str, marks: set[int], linked: Program) -> None:
        if self._is_writable:
            self._write(self._file(name.encode(), LINKED), msgspec.msgpack.encode(marks), linked.encoded)

    def _linked(self, file: Path) -> Program | None:
        return self._load(file, Program.decode)

    # Indexes of graphs

    def nearest_index(self, marks: set[int]) -> IndexedGraph | None:
        files = self._by_distance(self._files(INDEXED), marks, len(marks))
        return next(filter(None, (self._load(file, _decode_index) for file in files)), None)

    def add_index(self, marks: set[int], index: IndexedGraph) -> None:
        if self._is_writable:
            head = msgspec.msgpack.encode(sorted(marks))
            self._write(self._file(head, INDEXED), head, [msgspec.msgpack.encode(index)].__iter__)

    # Files

    def _by_distance(self, files: Iterable[Path], marks: set[int], within: int) -> list[Path]:
        distances = {}
        for file in files:
            with self._reading(file), file.open("rb") as stream:
                distances[file] = len(marks ^ msgspec.msgpack.decode(_head(stream)[0], type=set[int]))
        return sorted((file for file in distances if distances[file] < within), key=distances.__getitem__)

    def _load(self, file: Path, decode: Callable[[bytes], _Content]) -> _Content | None:
        # Opened once for checksum and body: another run may replace it with the same revision in other bytes.
        with self._reading(file), file.open("rb", buffering=0) as stream:
            content = decode(_body(stream))
            _touch(file)
            return content
        return None

    def _file(self, identity: bytes, suffix: str) -> Path:
        return self._folder.current / f"{blake2b(identity, digest_size=16).hexdigest()}{suffix}"

    def _files(self, suffix: str) -> list[Path]:
        entries = self._folder.entries()
        if entries and not any(entry.is_current for entry in entries):
            self._notice("The cache is from another version of aftershock, and is being rebuilt.")
        return [entry.file for entry in entries if entry.is_current and entry.file.suffix == suffix]

    def _write(self, file: Path, head: bytes, body: Callable[[], Iterable[bytes]]) -> bool:
        """The body is made twice, so that it is never all in memory."""
        size = checksum = 0
        for part in body():
            size, checksum = size + len(part), crc32(part, checksum)
        if _HEADER.size + len(head) + size > self._limit:
            self.notices[:] = [
                f"The cache is too small for this repository, so runs are slower. Raise {LIMIT_VARIABLE}."
            ]
            return False
        header = _HEADER.pack(len(head), crc32(head), checksum)
        try:
            self._folder.create()
            with suppress(FileNotFoundError):  # another run cleared the cache under us
                scratch = self._file(os.urandom(16), PARTIAL)
                write_atomically(file, chain((header, head), body()), durable=False, scratch=scratch)
        except OSError as error:
            self._is_writable = False
            self.notices[:] = [
                f"The cache in {self._folder.root} cannot be written ({error.strerror}), so runs are slower. "
                "Set AFTERSHOCK_CACHE_DIR to another folder."
            ]
            return False
        for surplus in self._folder.surplus(self._limit, spare_other_versions=True):
            self._delete(surplus)
        self._folder.remove_empty_folders()
        return True

    @contextmanager
    def _reading(self, file: Path) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:  # another run evicted it
            pass
        except (OSError, _DamagedError, msgspec.DecodeError):
            self._notice("Part of the cache could not be read, and is being rebuilt.")
            self._delete(file)
            self._verify_all()

    def _verify_all(self) -> None:
        """What damaged one file, such as a cut download, may have damaged more. One notice covers them all."""
        if not self._is_verified:
            self._is_verified = True
            for file in (*self._files(FACTS), *self._files(LINKED), *self._files(INDEXED)):
                with self._reading(file), file.open("rb") as stream:
                    _body(stream)

    def _delete(self, file: Path) -> None:
        if self._packs:
            self._packs.pop(file, None)
        discard(file)

    def _notice(self, message: str) -> None:
        if not self.notices:
            self.notices.append(message)


def _head(stream: IO[bytes]) -> tuple[bytes, int]:
    """The head, and the checksum of the body that follows it."""
    header = stream.read(_HEADER.size)
    if len(header) < _HEADER.size:
        raise _DamagedError
    size, head_checksum, body_checksum = _HEADER.unpack(header)
    if not 0 < size <= os.fstat(stream.fileno()).st_size:
        raise _DamagedError
    return _checked(stream.read(size), head_checksum), body_checksum


def _body(stream: IO[bytes]) -> bytes:
    _, checksum = _head(stream)
    return _checked(stream.read(), checksum)


def _checked(content: bytes, checksum: int) -> bytes:
    if crc32(content) != checksum:
        raise _DamagedError
    return content


def _touch(file: Path) -> None:
    with suppress(OSError):
        os.utime(file)
