"""A file's graph as bytes. Equal graphs give equal bytes.

The long lists are kept by column, with each id spelled once. That is a third of the size, and when unpacked all
mentions of an id are one string, which makes every later walk faster.
"""

from itertools import repeat
from sys import intern
from typing import Final, get_args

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
    """Each column is a field of the rows, in order. Where the field is an id, the column holds its number."""

    rest: FileGraph
    ids: list[str]
    definitions: tuple[_Ints, list[str], list[Kind], _Ints, _Ints, _Ints, _Ints, _Ints]
    edges: tuple[_Ints, _Ints, bytes, bytes, _Ints, bytes]
    guesses: tuple[_Ints, list[str], _Ints, list[bool]]
    tests: tuple[list[str], list[_Ints], list[bool], list[str], list[tuple[str, ...]]]


class _Rest(Struct, array_like=True, gc=False):
    rest: FileGraph


_encode: Final = msgspec.msgpack.Encoder().encode
_decode: Final = msgspec.msgpack.Decoder(_Packed).decode
_decode_rest: Final = msgspec.msgpack.Decoder(_Rest).decode


def pack(file: FileGraph) -> tuple[Raw, bytes]:
    """The bytes, and the digest of the file as evidence, which has the same columns."""
    entry = entry_of(file)
    rest = replace(file, definitions=[], edges=[], guesses=[], tests=[])
    sources, targets, kinds, confidences, lines, bases = astuple(entry.edges)
    kinds, confidences = bytes(map(_KINDS.index, kinds)), bytes(map(_CONFIDENCES.index, confidences))
    edges = (sources, targets, kinds, confidences, lines, bytes(bases))
    parts = (rest, entry.ids, astuple(entry.definitions), edges, astuple(entry.guesses), astuple(entry.tests))
    return Raw(_encode(parts)), digest_of(entry)


def endpoints_in(packed: Raw) -> list[Endpoint]:
    return _decode_rest(packed).rest.endpoints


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
    words = map(_KINDS.__getitem__, edge_kinds), map(_CONFIDENCES.__getitem__, confidences)
    file.edges = [*map(Edge, map(id_of, sources), map(id_of, targets), *words, lines, bases)]
    sources, names, lines, called = parts.guesses
    file.guesses = [*map(Guess, map(id_of, sources), names, lines, called)]
    nodes, entries, skipped, runners, suites = parts.tests
    started = (tuple(map(id_of, each)) for each in entries)
    file.tests = [*map(Test, nodes, repeat(file.path), started, skipped, runners, suites)]
    return file
