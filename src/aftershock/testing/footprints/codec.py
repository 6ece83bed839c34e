"""The stored form of footprints: a plain first line, then MessagePack. It is versioned, so alter it only by migration.

A check reads few of its parts, so each file's definitions and each set of tests are compressed apart.
"""

import zlib
from hashlib import sha256
from typing import Annotated, Final, Literal

import msgspec
from msgspec import Meta, Struct

from aftershock.model.facts import Kind

FORMAT: Final = "aftershock-footprints"
VERSION: Final = 1
MOST_BYTES: Final = 2**30
_MOST_IN_FILE: Final = 2**26

_Number = Annotated[int, Meta(ge=0, le=2**40)]


class DamagedError(Exception):
    """The message is words that can follow "the footprints"."""


class TooNewError(DamagedError):
    pass


class Setting(Struct, frozen=True):
    """Where some tests were run."""

    runner: str
    folder: str
    versions: dict[str, str]
    """Of the interpreter and the installed packages."""
    sees_reads: bool


class Test(Struct, frozen=True, array_like=True, gc=False):
    id: str
    """Empty for a place that is free."""
    state: Literal["whole", "partial", "failed", "skipped", "stale"]
    milliseconds: _Number
    failures: _Number
    """A bit for each of its last runs, the latest lowest."""
    setting: _Number


class Entry(Struct, frozen=True, array_like=True, gc=False):
    """One definition. The digests are of its syntax, of its header, and of what its names lead to."""

    kind: Kind
    traits: _Number
    parent: str
    syntax: bytes
    header: bytes
    links: bytes
    direct: _Number = 0
    lent: _Number = 0
    """Places in `Stored.sets`."""


class File(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    blob: str
    entries: bytes = b""
    """Its `Entry` by name, compressed."""
    graph: bytes = b""
    """The start of the digest of its part of the graph."""
    is_measured: bool = False
    idle: tuple[str, ...] = ()
    """The functions that no test entered."""
    opened: _Number = 0
    readers: tuple[str, ...] = ()
    """The functions that opened it; "" stands for a library."""


class Stored(Struct, frozen=True):
    commit: str
    """That of HEAD during the last run. It is only for people."""
    settings: list[Setting]
    tests: list[Test]
    files: dict[str, File]
    sets: list[bytes]
    """Sets of tests, as compressed bits. The first is empty."""
    caches: dict[str, str]
    absent: list[str]
    """The tests that a run of the whole suite did not run."""


class _Header(Struct):
    format: str
    version: int
    sha256: str = ""


def encode(stored: Stored) -> bytes:
    body = msgspec.msgpack.encode(stored)
    return msgspec.json.encode(_Header(FORMAT, VERSION, sha256(body).hexdigest())) + b"\n" + body


def decode(content: bytes) -> tuple[Stored, str]:
    """With their digest."""
    line, _, body = content.partition(b"\n")
    try:
        header = msgspec.json.decode(line, type=_Header)
        if header.format != FORMAT:
            raise DamagedError("are some other kind of file")
        if header.version > VERSION:
            raise TooNewError(f"are of format {header.version}, and this release reads up to {VERSION}")
        if sha256(body).hexdigest() != header.sha256:
            raise DamagedError("do not match their checksum")
        stored = msgspec.msgpack.decode(body, type=Stored)
    except (ValueError, RecursionError) as error:
        raise DamagedError("are malformed") from error
    if any(test.setting >= len(stored.settings) for test in stored.tests):
        raise DamagedError("are malformed")
    return stored, header.sha256


def pack_entries(entries: dict[str, Entry]) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(entries)) if entries else b""


def entries_of(file: File) -> dict[str, Entry]:
    try:
        return _ENTRIES.decode(_inflated(file.entries, _MOST_IN_FILE)) if file.entries else {}
    except ValueError as error:
        raise DamagedError("are malformed") from error


def pack_set(bits: int) -> bytes:
    return zlib.compress(bits.to_bytes((bits.bit_length() + 7) // 8, "little"))


def set_of(stored: Stored, place: int) -> int:
    if place >= len(stored.sets):
        raise DamagedError("are malformed")
    bits = int.from_bytes(_inflated(stored.sets[place], len(stored.tests) // 8 + 2), "little") if place else 0
    if bits >> len(stored.tests):
        raise DamagedError("are malformed")
    return bits


def _inflated(packed: bytes, most: int) -> bytes:
    stream = zlib.decompressobj()
    try:
        content = stream.decompress(packed, most)
    except zlib.error as error:
        raise DamagedError("are malformed") from error
    if not stream.eof:
        raise DamagedError("are malformed")
    return content


_ENTRIES: Final = msgspec.msgpack.Decoder(dict[str, Entry])
