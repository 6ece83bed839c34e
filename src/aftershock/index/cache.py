"""Facts by blob, and linked revisions by content, in a folder that can be copied to another machine.

Every file here is written whole under another name and then renamed, is never changed, and carries a checksum.
So runs need no locks, and a crash or a full disk leaves nothing that could be misread. The cache can make a run
slower but never wrong: whatever cannot be read is deleted and computed again.
"""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final, TypeVar
from zlib import crc32

import msgspec

from aftershock.graph.linked import Linked
from aftershock.index.fingerprint import fingerprint

Decoded = TypeVar("Decoded")

DEFAULT_LIMIT: Final = 512 * 1024 * 1024
FACTS, LINKED, PARTIAL = ".facts", ".linked", ".partial"
_MAX_PACKS: Final = 48
_MAX_LINKED: Final = 8
_ABANDONED_AFTER: Final = 3600

_PackIndex = dict[str, tuple[int, int, int]]
"""By key: where its facts start in the body, their size and their checksum."""


class _DamagedError(Exception):
    pass


class Cache:
    """A file is a checksum and a size for its head, the head, then a body that the head vouches for."""

    def __init__(self, folder: Path, limit: int = DEFAULT_LIMIT) -> None:
        self.folder = folder
        self.limit = limit
        self.notices: list[str] = []
        self._prefix = f"{fingerprint()}-"
        self._packs: dict[Path, tuple[_PackIndex, int]] | None = None

    # Facts

    def facts(self, keys: Iterable[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        wanted = set(keys)
        for pack, (index, start) in list(self._open_packs().items() if wanted else ()):
            if here := wanted & index.keys():
                with self._reading(pack), pack.open("rb") as stream:
                    for key in sorted(here, key=index.__getitem__):
                        offset, size, checksum = index[key]
                        stream.seek(start + offset)
                        found[key] = _checked(stream.read(size), checksum)
                    self._touch(pack)
                wanted -= found.keys()
        return found

    def add_facts(self, facts: Mapping[str, bytes]) -> None:
        if not facts:
            return
        packs = self._open_packs()
        merged: list[Path] = []
        if len(packs) >= _MAX_PACKS:  # each edit adds a small one
            merged = sorted(packs, key=lambda pack: len(packs[pack][0]))[: _MAX_PACKS // 2]
            facts = {**self.facts([key for pack in merged for key in packs[pack][0]]), **facts}
        index: _PackIndex = {}
        offset = 0
        for key, encoded in facts.items():
            index[key] = (offset, len(encoded), crc32(encoded))
            offset += len(encoded)
        head = msgspec.msgpack.encode(index)
        pack = self.folder / f"{self._prefix}{crc32(head):08x}{offset:x}{FACTS}"
        if self._write(pack, head, facts.values()):
            for old in merged:
                self._delete(old)
            packs[pack] = (index, 8 + len(head))

    def _open_packs(self) -> dict[Path, tuple[_PackIndex, int]]:
        if self._packs is None:
            self._packs = {}
            for pack in self._files(FACTS):
                with self._reading(pack):
                    self._packs[pack] = self._head(pack, _PackIndex)
        return self._packs

    # Linked revisions

    def nearest(self, name: str, marks: set[int], within: int) -> tuple[Linked, bool] | None:
        """The revision of that name, or else the one whose marks differ least, if by less than `within`."""
        exact = self.folder / f"{self._prefix}{name}{LINKED}"
        candidates = []
        files = self._files(LINKED)
        for file in [exact] if exact in files else files:
            with self._reading(file):
                (theirs, checksum), start = self._head(file, tuple[set[int], int])
                candidates.append((-1 if file == exact else len(marks ^ theirs), file, start, checksum))
        for distance, file, start, checksum in sorted(candidates):
            if distance < within:
                with self._reading(file):
                    body = _checked(memoryview(file.read_bytes())[start:], checksum)
                    self._touch(file)
                    return msgspec.msgpack.decode(body, type=Linked), file == exact
        return None

    def add_linked(self, name: str, marks: set[int], linked: Linked) -> None:
        body = msgspec.msgpack.encode(linked)
        self._write(self.folder / f"{self._prefix}{name}{LINKED}", msgspec.msgpack.encode((marks, crc32(body))), [body])

    # Housekeeping

    def entries(self) -> list[tuple[Path, int, float]]:
        """Our files, with their sizes and when they were last used, latest first."""
        found = []
        with suppress(OSError):
            for file in self.folder.iterdir():
                with suppress(OSError):
                    if file.suffix in (FACTS, LINKED, PARTIAL) and file.name.partition("-")[0].isalnum():
                        status = file.stat()
                        found.append((file, status.st_size, status.st_mtime))
        return sorted(found, key=lambda entry: (-entry[2], entry[0]))

    def prune(self, limit: int, keep: Path | None = None) -> None:
        """Delete what other versions wrote, then the least recently used until the rest fits."""
        total = revisions = 0
        for file, size, used in self.entries():
            if file.suffix == PARTIAL:
                is_kept = time.time() - used < _ABANDONED_AFTER
            else:
                revisions += file.suffix == LINKED
                is_spare = file.suffix == LINKED and revisions > _MAX_LINKED
                is_kept = file == keep or (self.is_current(file) and total + size <= limit and not is_spare)
            if is_kept:
                total += size
            else:
                self._delete(file)

    def is_current(self, file: Path) -> bool:
        return file.name.startswith(self._prefix)

    def _files(self, suffix: str) -> list[Path]:
        files = [file for file, _, _ in self.entries() if file.suffix == suffix]
        current = [file for file in files if self.is_current(file)]
        if files and not current:
            self._notice("The cache is from another version of aftershock, and is being rebuilt.")
        return current

    def _head(self, file: Path, type: type[Decoded]) -> tuple[Decoded, int]:
        with file.open("rb") as stream:
            checksum, size = int.from_bytes(stream.read(4)), int.from_bytes(stream.read(4))
            head = _checked(stream.read(min(size, os.fstat(stream.fileno()).st_size)), checksum)
        return msgspec.msgpack.decode(head, type=type), 8 + size

    def _write(self, file: Path, head: bytes, body: Iterable[bytes]) -> bool:
        partial = file.with_name(f"{file.stem}-{os.urandom(6).hex()}{PARTIAL}")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as stream:
                stream.writelines((crc32(head).to_bytes(4), len(head).to_bytes(4), head, *body))
            partial.replace(file)
        except FileNotFoundError:  # another run cleared the cache under us
            return False
        except OSError as error:
            self._notice(
                f"The cache in {self.folder} cannot be written ({error.strerror}), so runs will be slower. "
                "Set AFTERSHOCK_CACHE_DIR to another folder."
            )
            return False
        finally:
            self._delete(partial)
        self.prune(self.limit, keep=file)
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

    def _delete(self, file: Path) -> None:
        if self._packs:
            self._packs.pop(file, None)
        with suppress(OSError):
            file.unlink()

    def _touch(self, file: Path) -> None:
        with suppress(OSError):
            os.utime(file)

    def _notice(self, message: str) -> None:
        if message not in self.notices:
            self.notices.append(message)


Content = TypeVar("Content", bytes, memoryview)


def _checked(content: Content, checksum: int) -> Content:
    if crc32(content) != checksum:
        raise _DamagedError
    return content
