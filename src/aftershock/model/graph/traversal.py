"""The graph algorithms that every analysis shares. A node is anything hashable, and nothing here recurses."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from heapq import heappop, heappush
from typing import Any, Generic, TypeVar

Node = TypeVar("Node", bound=Hashable)
Mark = TypeVar("Mark")

Rank = int | tuple[Any, ...]


def grouped(pairs: Iterable[tuple[Node, Mark]]) -> dict[Node, list[Mark]]:
    """Adjacency lists: the second of each pair, under the first."""
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    groups.default_factory = None
    return groups


class Walk(Generic[Node, Mark]):
    """Breadth-first search with a bucket queue: the lowest rank first, and in order of arrival within a rank.

    Iterating visits each node once, with the mark that it was added under. The caller adds that node's neighbours as
    it goes, at the same rank or a higher one. Where the rank is a path's cost, this is Dijkstra's algorithm.
    """

    def __init__(self) -> None:
        self.visited: dict[Node, Mark] = {}
        """In the order of the visits."""
        self.ranks: dict[Node, Any] = {}
        """The lowest at which each node has been added. A hot loop may look here to spare a call of `add`."""
        self._buckets: dict[Rank, list[tuple[Node, Mark]]] = {}
        self._pending: list[Rank] = []

    def add(self, node: Node, rank: Rank, mark: Mark) -> None:
        if node in self.ranks and (rank >= self.ranks[node] or node in self.visited):
            return
        self.ranks[node] = rank
        if rank not in self._buckets:
            self._buckets[rank] = []
            heappush(self._pending, rank)
        self._buckets[rank].append((node, mark))

    def __iter__(self) -> Iterator[tuple[Node, Mark]]:
        visited = self.visited
        while self._pending:
            rank = heappop(self._pending)
            for arrival in self._buckets[rank]:  # which may grow meanwhile
                if arrival[0] not in visited:
                    visited[arrival[0]] = arrival[1]
                    yield arrival
            del self._buckets[rank]


def breadth_first(
    starts: Iterable[Node], successors: Callable[[Node], Iterable[Node]], limit: int | None = None
) -> dict[Node, Node | None]:
    """The starts and all that they lead to within `limit` hops, nearest first.

    Each comes with its parent on a shortest path, or with None if it is a start.
    """
    walk: Walk[Node, Node | None] = Walk()
    for start in starts:
        walk.add(start, 0, None)
    ranks = walk.ranks
    for node, _ in walk:
        if (hops := ranks[node]) != limit:
            for successor in successors(node):
                if successor not in ranks:
                    walk.add(successor, hops + 1, node)
    return walk.visited


def roots_of(parents: dict[Node, Node | None]) -> dict[Node, Node]:
    """For each node that `breadth_first` found, the start that led to it."""
    roots: dict[Node, Node] = {}
    for node, parent in parents.items():
        roots[node] = node if parent is None else roots[parent]
    return roots


def rapid_type_analysis(
    roots: Iterable[Node],
    expand: Callable[[set[Node]], tuple[set[Node], Iterable[tuple[Node, Node | None]]]],
    dispatches: Iterable[tuple[Node, Node]] = (),
) -> set[Node]:
    """What may run, starting from the roots (Bacon and Sweeney's rapid type analysis).

    `expand` gives what some newly live nodes call directly, and their dynamic calls. Those have the target's class, if
    any, beside the target, which becomes live only if and when that class does. The `dispatches` are the dynamic calls
    that come from outside.

    `expand` is handed a whole frontier, so that it can work on sets, which is faster than edge by edge.
    """
    live: set[Node] = set()
    waiting = defaultdict(list, grouped((holder, target) for target, holder in dispatches))
    frontier = set(roots)
    while frontier:
        live |= frontier
        found, dynamic = expand(frontier)
        found.update([target for holder in waiting.keys() & frontier for target in waiting.pop(holder)])
        for target, holder in dynamic:
            if holder is None or holder in live:
                found.add(target)
            else:
                waiting[holder].append(target)
        frontier = found - live
    return live


def postorder(roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> Iterator[Node]:
    """All that the roots lead to, in the order in which a depth-first search finishes with them."""
    seen: set[Node] = set()
    path: list[Node] = []
    unvisited = [iter(roots)]
    while unvisited:
        node = next((each for each in unvisited[-1] if each not in seen), None)
        if node is not None:
            seen.add(node)
            path.append(node)
            unvisited.append(iter(successors(node)))
        else:
            unvisited.pop()
            if path:
                yield path.pop()
