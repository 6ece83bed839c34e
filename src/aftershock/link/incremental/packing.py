"""A file's graph as bytes. Equal graphs give equal bytes.

The long lists are kept by column, with each id spelled once. Edges and guesses stay packed until someone reads them,
since walks use the graph's index and few files' own lists are ever wanted.
"""

import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, count, repeat
from typing import Any, Final, cast, get_args

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import astuple, replace

from aftershock.model.endpoints import Endpoint
from aftershock.model.facts import Kind
from aftershock.model.graph import Confidence, Definition, Edge, EdgeKind, FileGraph, Guess, Test
from aftershock.model.graph.file_entry import digest_of, entry_of

_Ints = list[int]
_KINDS: Final[list[EdgeKind]] = [*get_args(EdgeKind)]
_CONFIDENCES: Final[list[Confidence]] = [*get_args(Confidence)]


class _Packed(Struct, array_like=True, gc=False):
    """Each column is a field of the rows, in order. Where the field is an id, the column holds its place in `ids`."""

    rest: FileGraph
    ids: list[str]
    definitions: tuple[_Ints, list[str], list[Kind], _Ints, _Ints, _Ints, _Ints, _Ints]
    tests: tuple[list[str], list[_Ints], list[bool], list[str], list[tuple[str, ...]]]
    uses: bytes
    """`_Uses`, compressed, since they are most of the bytes and are seldom read."""


class _Uses(Struct, array_like=True, gc=False):
    ids: list[str]
    edges: tuple[_Ints, _Ints, bytes, bytes, _Ints, bytes]
    guesses: tuple[_Ints, list[str], _Ints, list[bool]]


class _Rest(Struct, array_like=True, gc=False):
    rest: FileGraph


_encode: Final = msgspec.msgpack.Encoder().encode
_decode: Final = msgspec.msgpack.Decoder(_Packed).decode
_decode_uses: Final = msgspec.msgpack.Decoder(_Uses).decode
_decode_rest: Final = msgspec.msgpack.Decoder(_Rest).decode


def pack(file: FileGraph) -> tuple[Raw, bytes]:
    """The bytes, and the digest of the file as evidence, which has the same columns."""
    entry = entry_of(file)
    rest = replace(file, definitions=[], edges=[], guesses=[], tests=[])
    sources, targets, kinds, confidences, lines, bases = astuple(entry.edges)
    kinds, confidences = bytes(map(_KINDS.index, kinds)), bytes(map(_CONFIDENCES.index, confidences))
    uses = _Uses(entry.ids, (sources, targets, kinds, confidences, lines, bytes(bases)), astuple(entry.guesses))
    # The definitions' ids come first in the entry, so only those of the tests' entries move.
    own = dict.fromkeys(chain(entry.definitions.id, entry.definitions.parent, *entry.tests.entries))
    place = dict(zip(own, count(), strict=False)).__getitem__
    tests = replace(entry.tests, entries=[[*map(place, each)] for each in entry.tests.entries])
    ids = [entry.ids[it] for it in own]
    return Raw(
        _encode((rest, ids, astuple(entry.definitions), astuple(tests), zlib.compress(_encode(uses), 1)))
    ), digest_of(entry)


def endpoints_in(packed: Raw) -> list[Endpoint]:
    return _decode_rest(packed).rest.endpoints


def unpack(packed: Raw, *, lazily: bool = False) -> FileGraph:
    """If `lazily`, its edges and guesses cannot be edited."""
    parts = _decode(packed)
    file, id_of = parts.rest, parts.ids.__getitem__
    ids, titles, kinds, starts, ends, parents, traits, bodies = parts.definitions
    names = map(id_of, ids), repeat(file.path), titles
    file.definitions = [*map(Definition, *names, kinds, starts, ends, map(id_of, parents), traits, bodies)]
    nodes, entries, skipped, runners, suites = parts.tests
    if nodes:
        started = [tuple(map(id_of, each)) for each in entries]
        file.tests = [*map(Test, nodes, repeat(file.path), started, skipped, runners, suites)]
    if lazily:
        file.edges, file.guesses = cast("Any", _Deferred(parts.uses, 0)), cast("Any", _Deferred(parts.uses, 1))
    else:
        file.edges, file.guesses = _unpack_uses(parts.uses)
    return file


def _unpack_uses(packed: bytes) -> tuple[list[Edge], list[Guess]]:
    uses = _decode_uses(zlib.decompress(packed))
    id_of = uses.ids.__getitem__
    sources, targets, kinds, confidences, lines, bases = uses.edges
    words = map(_KINDS.__getitem__, kinds), map(_CONFIDENCES.__getitem__, confidences)
    edges = [*map(Edge, map(id_of, sources), map(id_of, targets), *words, lines, bases)]
    sources, names, lines, called = uses.guesses
    return edges, [*map(Guess, map(id_of, sources), names, lines, called)]


class _Deferred(Sequence[Any]):
    """The edges or the guesses of a file."""

    __slots__ = ("_packed", "_part")

    def __init__(self, packed: bytes, part: int) -> None:
        self._packed, self._part = packed, part

    def __getitem__(self, place: Any) -> Any:
        return self._items()[place]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._items() == [*other]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items())

    def __len__(self) -> int:
        return len(self._items())

    def _items(self) -> list[Any]:
        return _lately_unpacked(self._packed)[self._part]


_lately_unpacked: Final = lru_cache(maxsize=32)(_unpack_uses)
"""Only a few are kept, so that a pass over every file's edges takes little memory."""
