"""Which of the nodes that one leads to have a name, without a visit to each: reachability on bit sets.

Only the part of the graph that has been asked about is read.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import or_

from aftershock.model.bits import bits_of, numbers_in
from aftershock.model.graph.traversal import postorder


class Reach:
    def __init__(self, successors: Callable[[str], Sequence[str]], names: Callable[[str], Iterable[str]]) -> None:
        self._successors, self._names = successors, names
        self._nodes: list[str] = []
        self._bits: dict[str, int] = {}
        # A bit set for every node and every name would take quadratic room.
        self._reached: dict[str, int] = {}
        """Only for the nodes that have successors."""
        self._bearers: dict[str, int] = {}
        """Only for the names that have been asked for."""
        self._new_bearers: dict[str, list[int]] = defaultdict(list)

    def of(self, node: str) -> int:
        """Itself, and all that it leads to."""
        if node not in self._bits:
            self._read(node)
        return self._reached.get(node) or 1 << self._bits[node]

    def of_all(self, nodes: Iterable[str]) -> int:
        return reduce(or_, map(self.of, nodes), 0)

    def having(self, name: str, among: int) -> int:
        if name in self._new_bearers:
            self._bearers[name] = self._bearers.get(name, 0) | bits_of(self._new_bearers.pop(name))
        return self._bearers.get(name, 0) & among

    def nodes(self, bits: int) -> list[str]:
        """In an order that depends on what was asked before."""
        if bits.bit_count() < 2:
            return [self._nodes[bits.bit_length() - 1]] if bits else []
        return [*map(self._nodes.__getitem__, numbers_in(bits))]

    def _read(self, start: str) -> None:
        order = postorder([start], lambda it: () if it in self._bits else self._successors(it))
        new = {it: self._successors(it) for it in order if it not in self._bits}
        for node in new:
            for name in self._names(node):
                self._new_bearers[name].append(len(self._nodes))
            self._bits[node] = len(self._nodes)
            self._nodes.append(node)
        is_growing = True
        while is_growing:  # only a cycle needs more than one pass
            is_growing = False
            for node, successors in new.items():
                if successors and (grown := self.of_all([node, *successors])) != self.of(node):
                    self._reached[node], is_growing = grown, True
