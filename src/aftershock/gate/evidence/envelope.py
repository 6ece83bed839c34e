"""The outside of an evidence file: a plain first line, then gzip.

The line gives the length and the checksum of the rest, so a truncated file is told from an altered one, and neither
is unpacked.
"""

from hashlib import sha256
from typing import BinaryIO, Final

import msgspec

from aftershock.gate.evidence.sections import FORMAT, VERSION
from aftershock.model.errors import AftershockError
from aftershock.support.compression import BoundedGzip, GzipError, TooLargeError

MOST_BYTES: Final = 2**30
_GZIP: Final = BoundedGzip(always_allowed=2**25, most_bytes=MOST_BYTES)
_LONGEST_HEADER: Final = 4096
_START: Final = b'{"format":"%s",' % FORMAT.encode()


class UnusableError(Exception):
    """The message is words that can follow the file's name."""


def altered(how: str) -> UnusableError:
    return UnusableError(f"has been altered: {how}. Get the original, or record it again.")


def too_new(how: str) -> UnusableError:
    return UnusableError(f"is too new: {how}. Upgrade aftershock.")


def _truncated(how: str) -> UnusableError:
    return UnusableError(f"is truncated: {how}. Copy or download it again.")


class _Version(msgspec.Struct):
    format: str
    version: int


class _Header(_Version):
    bytes: int
    sha256: str


def sealed(content: bytes, *, quickly: bool = False) -> bytes:
    if len(content) > MOST_BYTES:
        raise AftershockError("The graph is too large to record. Leave some of it out with `files.ignore`.")
    packed = _GZIP.compress(content, 1 if quickly else 6)
    return _header(packed) + packed


def unsealed(stream: BinaryIO) -> bytes:
    line = stream.readline(_LONGEST_HEADER)
    header = _read_header(line)
    packed = stream.read()
    is_whole = sha256(packed).hexdigest() == header.sha256
    if len(packed) < header.bytes and not is_whole:
        raise _truncated(f"it has {len(line) + len(packed):,} of its {len(line) + header.bytes:,} bytes")
    if not is_whole or len(packed) != header.bytes:
        raise altered("it does not match its checksum")
    try:
        return _GZIP.decompress(packed, allow_trailing=False)
    except TooLargeError as error:
        raise altered(f"it {error}, which no evidence of its size does") from error
    except GzipError as error:
        raise altered("it cannot be unpacked") from error


def _header(packed: bytes) -> bytes:
    return msgspec.json.encode(_Header(FORMAT, VERSION, len(packed), sha256(packed).hexdigest())) + b"\n"


def _read_header(line: bytes) -> _Header:
    is_cut = not line.endswith(b"\n") and len(line) < _LONGEST_HEADER
    if is_cut and _START.startswith(line[: len(_START)]):
        raise _truncated("it ends within its first line" if line else "it is empty")
    if FORMAT.encode() not in line:
        raise UnusableError("is not evidence, or its start has been altered. Name a file from `check --record`.")
    try:
        first = msgspec.json.decode(line, type=_Version)
        if first.version > VERSION:
            raise too_new(f"its format is version {first.version}, and this release reads up to {VERSION}")
        if first.format == FORMAT and first.version >= 1:
            return msgspec.json.decode(line, type=_Header)
    except (ValueError, RecursionError):
        pass
    raise altered("its first line is malformed")
