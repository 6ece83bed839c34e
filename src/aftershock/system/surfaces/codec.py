"""A surface as bytes: JSON in gzip. Whoever can write to another repository or to the store chooses those bytes."""

import codecs
from collections.abc import Iterator
from typing import Final

import msgspec

from aftershock.model.errors import AftershockError
from aftershock.model.facts import Passing
from aftershock.model.system.surface import Surface
from aftershock.support.compression import BoundedGzip, GzipError, TooLargeError, TruncatedError

FORMAT: Final = "aftershock surface"
VERSION: Final = 1
"""Raised only when an older release would misread a surface. A field that it can pass over needs none."""
MOST_BYTES: Final = 2**28

_GZIP: Final = BoundedGzip(always_allowed=2**24, most_bytes=MOST_BYTES)
_AGAIN: Final = "Export it again with `aftershock map export`."


class UnusableError(Exception):
    """The message is words that can follow the file's name."""


class _Header(msgspec.Struct):
    format: str
    version: int


class _File(_Header):
    surface: Surface


def packed(surface: Surface) -> bytes:
    content = msgspec.json.encode(_File(FORMAT, VERSION, surface))
    if len(content) > MOST_BYTES:
        raise AftershockError("The surface is too large to export. Leave some of the code out with `files.ignore`.")
    return _GZIP.compress(content, 9)


def unpacked(data: bytes) -> Surface:
    """One that was unzipped on its way is read too."""
    if data.startswith(b"version https://git-lfs"):
        raise UnusableError("is a Git LFS pointer. Run `git lfs pull`.")
    content = _inflated(data) if data.startswith(b"\x1f\x8b") else data.removeprefix(codecs.BOM_UTF8)
    try:
        header = msgspec.json.decode(content, type=_Header)
    except (ValueError, RecursionError):
        header = _Header("", 0)
    if header.format != FORMAT or header.version < 1:
        raise UnusableError(f"{'is not a surface' if data else 'is empty'}. {_AGAIN}")
    if header.version > VERSION:
        raise UnusableError(f"has format {header.version}, and this release reads up to {VERSION}. Upgrade aftershock.")
    try:
        surface = msgspec.json.decode(content, type=_File).surface
    except (ValueError, RecursionError) as error:
        raise UnusableError(f"is damaged: it is not of the right shape. {_AGAIN}") from error
    if fault := next(_faults(surface), None):
        raise UnusableError(f"is damaged: {fault}. {_AGAIN}")
    return surface


def _inflated(data: bytes) -> bytes:
    try:
        return _GZIP.decompress(data)
    except TooLargeError as error:
        raise UnusableError(f"{error}, which no surface of its size does. {_AGAIN}") from error
    except TruncatedError as error:
        raise UnusableError("is truncated. Copy or download it again.") from error
    except GzipError as error:
        raise UnusableError(f"is damaged: it cannot be unpacked. {_AGAIN}") from error


def _faults(surface: Surface) -> Iterator[str]:
    """What the types let through and tracing could not use."""
    places, lines = range(len(surface.nodes)), range(2**31)
    if len(surface.commit) not in (40, 64) or surface.commit.strip("0123456789abcdef"):
        yield "it names no commit"
    if len({node.id for node in surface.nodes}) != len(places):
        yield "it has a definition twice"
    for node in surface.nodes:
        if not all(it.target in places and 0 <= it.doubt <= 2 for it in node.links):
            yield "an edge leads nowhere"
        if node.line not in lines or not all(
            it.line in lines for each in (node.links, node.members, node.takes) for it in each
        ):
            yield "a line's number is impossible"
        if any(take.call and take.call[0] not in lines for take in node.takes):
            yield "a call's arguments are impossible"
    if not all(entry in places for test in surface.tests for entry in test.entries):
        yield "a test starts nowhere"
    if not all(it.line in lines for it in surface.endpoints):
        yield "a line's number is impossible"
    ways = (way for accepts in surface.offer.accepts.values() for _, way, _ in accepts.parameters)
    if not all(Passing.EITHER <= way <= Passing.REST_KEYWORDS for way in ways):
        yield "a signature is impossible"
