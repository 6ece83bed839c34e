"""A write as a file: a snapshot with its artifacts, or a review that is yet to be recorded.

This is a stored format (docs/snapshots.md): a line of JSON, and then the blobs whose sizes and hashes it gives.
"""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any, Final, Literal

import msgspec
from msgspec import Struct

from aftershock.model.errors import AftershockError

_FORMAT: Final = "aftershock-write"
_VERSION: Final = 1

Kind = Literal["snapshot", "review"]


class Parcel(Struct, frozen=True):
    kind: Kind
    repository: str
    about: dict[str, Any]
    blobs: list[bytes]


class _Header(Struct):
    format: str
    version: int
    kind: Kind
    repository: str
    about: dict[str, Any]
    blobs: list[tuple[int, str]]


class Unusable(AftershockError):
    """One file cannot be sent, whatever the state of the store."""


def packed(parcel: Parcel) -> bytes:
    blobs = [(len(blob), sha256(blob).hexdigest()) for blob in parcel.blobs]
    header = _Header(_FORMAT, _VERSION, parcel.kind, parcel.repository, parcel.about, blobs)
    # Not msgspec's encoder, which refuses the lone surrogates of a path that is not UTF-8.
    return b"".join((json.dumps(msgspec.to_builtins(header)).encode(), b"\n", *parcel.blobs))


def read(file: Path) -> Parcel:
    """Raises `OSError` too."""
    with file.open("rb") as stream:
        try:
            line = json.loads(stream.readline())
            if line["format"] != _FORMAT:
                raise ValueError
            if line["version"] > _VERSION:
                raise Unusable(f"{str(file)!r} is in version {line['version']} of its format. Upgrade aftershock.")
            header, rest = msgspec.convert(line, _Header), stream.read()
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise damaged(file) from error
    blobs, start = [], 0
    for size, expected in header.blobs:
        blobs.append(rest[start : (start := start + size)])
        if sha256(blobs[-1]).hexdigest() != expected:
            raise damaged(file)
    return Parcel(header.kind, header.repository, header.about, blobs)


def damaged(file: Path) -> Unusable:
    return Unusable(f"{str(file)!r} is damaged. Get a whole copy, or delete it.")
