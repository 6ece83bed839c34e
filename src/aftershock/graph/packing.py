"""A file's graph as bytes. Equal graphs give equal bytes.

The long lists are kept by column, with each id spelled once. That is a third of the size, and when unpacked all
mentions of an id are one string, which makes every later walk faster.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from sys import intern
from typing import Any, Final

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import astuple, replace

from aftershock.model.facts import Kind
from aftershock.model.graph import Confidence, Definition, Edge, EdgeKind, FileGraph, Guess

_Ints = list[int]


class _Packed(Struct, array_like=True, gc=False):
    """Each column is a field of the rows, in order. Where the field is an id, the column holds its number."""

    rest: FileGraph
    ids: list[str]
    definitions: tuple[_Ints, list[str], list[Kind], _Ints, _Ints, _Ints, _Ints, _Ints]
    edges: tuple[_Ints, _Ints, list[EdgeKind], list[Confidence], _Ints, _Ints]
    guesses: tuple[_Ints, list[str], _Ints, list[bool]]
    entries: list[_Ints]


_encode: Final = msgspec.msgpack.Encoder().encode
_decode: Final = msgspec.msgpack.Decoder(_Packed).decode


def pack(file: FileGraph) -> Raw:
    definitions = _columns(file.definitions, Definition)
    del definitions[1]  # the path
    edges, guesses = _columns(file.edges, Edge), _columns(file.guesses, Guess)
    entries = [test.entries for test in file.tests]
    named = (definitions[0], definitions[5], edges[0], edges[1], guesses[0], *entries)
    ids = list(dict.fromkeys(chain.from_iterable(named)))
    number = dict(zip(ids, range(len(ids)), strict=True)).__getitem__
    for columns, position in ((definitions, 0), (definitions, 5), (edges, 0), (edges, 1), (guesses, 0)):
        columns[position] = [*map(number, columns[position])]
    rest = replace(file, definitions=[], edges=[], guesses=[], tests=[replace(test, entries=()) for test in file.tests])
    return Raw(_encode((rest, ids, definitions, edges, guesses, [[*map(number, each)] for each in entries])))


def unpack(packed: Raw) -> FileGraph:
    parts = _decode(packed)
    file, id_of = parts.rest, [*map(intern, parts.ids)].__getitem__
    ids, titles, kinds, starts, ends, parents, traits, bodies = parts.definitions
    file.definitions = [
        *map(
            Definition,
            map(id_of, ids),
            repeat(file.path),
            titles,
            kinds,
            starts,
            ends,
            map(id_of, parents),
            traits,
            bodies,
        )
    ]
    sources, targets, edge_kinds, confidences, lines, bases = parts.edges
    file.edges = [*map(Edge, map(id_of, sources), map(id_of, targets), edge_kinds, confidences, lines, bases)]
    sources, names, lines, called = parts.guesses
    file.guesses = [*map(Guess, map(id_of, sources), names, lines, called)]
    file.tests = [
        replace(test, entries=tuple(map(id_of, entries)))
        for test, entries in zip(file.tests, parts.entries, strict=True)
    ]
    return file


def _columns(rows: Iterable[Struct], type: type[Struct]) -> list[Sequence[Any]]:
    return [*zip(*map(astuple, rows), strict=True)] or [() for _ in type.__struct_fields__]
