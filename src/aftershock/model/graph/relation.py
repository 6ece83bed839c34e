"""Arcs between numbered nodes, in a form that is stored as it is and followed a whole frontier at a time.

A node's arcs are one string of bytes. So the arcs of thousands of nodes are joined, filtered and made a set with no
step in Python for any of them, and an edit replaces only the rows that it touches. A row is in no particular order.
"""

import struct
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Final, NewType

from msgspec import Struct

Arc = tuple[int, int, int]
"""The node at its other end, a line, and its sort, which is below 256."""

Sorts = NewType("Sorts", bytes)
"""For each sort of arc, whether it is wanted."""

_ARC: Final = struct.Struct("=IIBxxx")
_WHOLE_ARC: Final = struct.Struct(f"{_ARC.size}s")
_WORDS: Final = _ARC.size // 4
_SORT_AT: Final = 8


def sorts_of(wanted: Iterable[int]) -> Sorts:
    return Sorts(bytes(map({*wanted}.__contains__, range(256))))


ANY_SORT: Final = sorts_of(range(256))


class Rows(Struct, array_like=True, gc=False):
    """The arcs in one direction, by node."""

    rows: list[bytes] = []

    def arcs(self, node: int, sorts: Sorts = ANY_SORT) -> Iterator[Arc]:
        row = self.rows[node]
        return compress(_ARC.iter_unpack(row), _wanted(row, sorts))

    def ends(self, nodes: Iterable[int], sorts: Sorts = ANY_SORT) -> set[int]:
        """Where the arcs of some nodes lead."""
        return ends_of(self.joined(nodes), sorts)

    def joined(self, nodes: Iterable[int]) -> bytes:
        """One row with the arcs of them all."""
        return b"".join(map(self.rows.__getitem__, nodes))

    def has(self, node: int, sorts: Sorts) -> bool:
        return 1 in _wanted(self.rows[node], sorts)

    def leaves(self, node: int, sorts: Sorts) -> bool:
        """Whether one of a node's arcs leads to another node."""
        if not (row := self.rows[node]):
            return False
        end, _, sort = _ARC.unpack_from(row)
        return bool(end != node and sorts[sort]) or not ends_of(row, sorts) <= {node}

    def closure(self, nodes: Iterable[int], sorts: Sorts) -> set[int]:
        """Some nodes, and all that they lead to."""
        found = set(nodes)
        frontier = found
        while frontier := self.ends(frontier, sorts) - found:
            found |= frontier
        return found

    def territories(self, roots: Iterable[int], sorts: Sorts) -> Iterator[tuple[int, set[int]]]:
        """Their closure, in parts, each with the root that is nearest to it, or the first of the nearest."""
        frontiers = {root: {root} for root in roots}
        found = set(frontiers)
        while frontiers:
            yield from frontiers.items()
            further = {}
            for root, frontier in frontiers.items():
                if new := self.ends(frontier, sorts) - found:
                    further[root] = new
                    found |= new
            frontiers = further


class Relation(Struct, array_like=True, gc=False):
    forward: Rows
    backward: Rows

    @classmethod
    def empty(cls) -> "Relation":
        return cls(Rows(), Rows())


class Edit:
    """Makes a relation in which some nodes have other arcs. The one that it starts from stays as it is."""

    def __init__(self, relation: Relation, sources: Iterable[int]) -> None:
        self._relation = relation
        self._sources = set(sources)
        self._forward, self._backward = defaultdict[int, bytearray](bytearray), defaultdict[int, bytearray](bytearray)

    def add(self, arcs: Iterable[tuple[int, int, int, int]]) -> None:
        """Each is a source, a target, a line and a sort."""
        forward, backward, pack = self._forward, self._backward, _ARC.pack
        for source, target, line, sort in arcs:
            forward[source] += pack(target, line, sort)
            backward[target] += pack(source, line, sort)

    def done(self, nodes: int) -> Relation:
        old = self._relation
        added = [b""] * (nodes - len(old.forward.rows))
        forward, backward = old.forward.rows + added, old.backward.rows + added
        for target in old.forward.ends(self._sources):
            row = backward[target]
            is_dropped = map(self._sources.__contains__, _ends(row))
            backward[target] = b"".join(
                [arc for (arc,), dropped in zip(_WHOLE_ARC.iter_unpack(row), is_dropped, strict=True) if not dropped]
            )
        for source in self._sources:
            forward[source] = b""
        for rows, new in ((forward, self._forward), (backward, self._backward)):
            for node, arcs in new.items():
                rows[node] += arcs
        return Relation(Rows(forward), Rows(backward))


def ends_of(row: bytes, sorts: Sorts) -> set[int]:
    wanted = _wanted(row, sorts)
    return set(compress(_ends(row), wanted)) if 1 in wanted else set()


def _ends(row: bytes) -> Iterable[int]:
    return array("I", row)[::_WORDS]


def _wanted(row: bytes, sorts: Sorts) -> bytes:
    return row[_SORT_AT :: _ARC.size].translate(sorts)
