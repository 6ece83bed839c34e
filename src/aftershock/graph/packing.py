"""A file's graph as bytes. Equal graphs give equal bytes.

The long lists are kept by column, with each id spelled once. That is a third of the size, and when unpacked all
mentions of an id are one string, which makes every later walk faster.
"""

from itertools import repeat
from sys import intern
from typing import Final

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import astuple, replace

from aftershock.model.facts import Kind
from aftershock.model.file_entry import digest_of, entry_of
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


def pack(file: FileGraph) -> tuple[Raw, bytes]:
    """The bytes, and the digest of the file as evidence, which has the same columns."""
    entry = entry_of(file)
    rest = replace(file, definitions=[], edges=[], guesses=[], tests=[replace(test, entries=()) for test in file.tests])
    columns = map(astuple, (entry.definitions, entry.edges, entry.guesses))
    return Raw(_encode((rest, entry.ids, *columns, entry.tests.entries))), digest_of(entry)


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
