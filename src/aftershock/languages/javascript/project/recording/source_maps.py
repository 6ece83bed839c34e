"""Read the source map of a script: https://tc39.es/ecma426/."""

import re
from base64 import b64decode
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Final, NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from msgspec import DecodeError, Struct, json

_DIGITS: Final = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_COMMENT: Final = "//# sourceMappingURL="
# Vitest and Jest before 30 put these before the first line, after the map was made.
_WRAPPER: Final = re.compile(r"""'use strict';async \([^)]*\)=>\{\{|\(\{"Object\.<anonymous>":function\([^)]*\)\{""")


class _Stored(Struct, rename="camel"):
    mappings: str
    sources: list[str | None]
    source_root: str | None = None
    sources_content: list[str | None] | None = None


class SourceMap(NamedTuple):
    """The last three are the columns of its segments, in the script's order."""

    sources: list[Path]
    contents: list[str | None]
    offsets: list[int]
    origins: list[int]
    """Places in `sources`."""
    lines: list[int]


def wrapper_length(text: str) -> int:
    return wrapper.end() if (wrapper := _WRAPPER.match(text)) else 0


def source_map(text: str, file: Path) -> SourceMap | None:
    """None if it has none, or one that is damaged or made of sections."""
    _, comment, rest = text.rpartition(_COMMENT)
    if not comment:
        return None
    url = rest.partition("\n")[0].strip()
    try:
        if url.startswith("data:"):
            content = b64decode(url.partition(",")[2])
        else:
            file = file.parent / unquote(url)
            content = file.read_bytes()
        stored = json.decode(content, type=_Stored)
        sources = [_source(file.parent, stored.source_root or "", it or "") for it in stored.sources]
        contents = [*(stored.sources_content or ()), *[None] * len(sources)]
        found = SourceMap(sources, contents, [], [], [])
        _decode(stored.mappings, text, found)
    except (OSError, ValueError, IndexError, DecodeError):
        return None
    return found


def line_starts(text: str) -> list[int]:
    return [wrapper_length(text), *accumulate(len(line) + 1 for line in text.split("\n")[:-1])]


def _source(folder: Path, root: str, name: str) -> Path:
    if name.startswith("file:"):
        return Path(url2pathname(urlsplit(name).path)).resolve()
    return (folder / root / name.partition("?")[0]).resolve()


def _decode(mappings: str, text: str, into: SourceMap) -> None:
    origin, line = 0, 1
    for offset, group in zip(line_starts(text), mappings.split(";"), strict=False):
        for numbers in map(_numbers, group.split(",") if group else ()):
            offset += numbers[0]
            if len(numbers) > 3:
                origin += numbers[1]
                line += numbers[2]
                into.offsets.append(offset)
                into.origins.append(origin)
                into.lines.append(line)


@lru_cache(maxsize=50_000)
def _numbers(segment: str) -> tuple[int, ...]:
    """Base64 VLQ: five bits a digit, the lowest first, and the sign in the lowest bit."""
    numbers, value, shift = [], 0, 0
    for digit in map(_DIGITS.index, segment):
        value |= (digit & 31) << shift
        shift += 5
        if digit < 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return tuple(numbers)
