"""Find what depends on a change within some hops, each with its shortest chain.

Edges are walked backwards, nearest first. Passing through a variable, and stepping from a nested function to
the one around it, cost no hop. Among chains of equal hops the surest wins, then the one with fewest steps.
The radius errs towards too few, since it holds only what the graph is sure of. What hangs on a `possible`
edge is listed apart, and errs the other way.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Final, NamedTuple

from aftershock.gate.origin import Origin, guess_edge
from aftershock.model.answers.report import Reached
from aftershock.model.graph import Basis, Confidence, Definition, Edge, EdgeKind, Graph, GuessKey, module_id
from aftershock.model.policy import Policy

_CONFIDENCES: Final[tuple[Confidence, ...]] = ("exact", "inferred", "possible")
_DOUBT: Final = {confidence: doubt for doubt, confidence in enumerate(_CONFIDENCES)}


class Arrival(NamedTuple):
    """How a walk came to a definition. The fields are in the order that ranks two ways there."""

    hops: int
    doubt: int
    steps: int
    """How many definitions lie between it and the origin."""
    id: str
    via: str
    edge: Edge


@dataclass(frozen=True, slots=True)
class Radius:
    certain: tuple[Reached, ...]
    possible: tuple[Reached, ...]
    cut: bool
    """Whether more hops would have found more."""
    remote: frozenset[str] = frozenset()
    """Those of `certain` whose chain leads from one program to another."""


def radius_of(graph: Graph, origin: Origin, policy: Policy) -> Radius:
    certain, cut = walk(graph, origin, policy.edges, policy.hops, possible=False)
    loose, _ = walk(graph, origin, policy.edges, policy.hops, possible=True)
    remote: set[str] = set()
    for id, arrival in certain.items():  # each comes after the one that it was reached through
        if arrival.edge.basis == Basis.REMOTE or (arrival.steps and arrival.via in remote):
            remote.add(id)
    possible = _listed(graph, loose, loose.keys() - certain.keys())
    return Radius(_listed(graph, certain, certain.keys()), possible, cut, frozenset(remote))


def walk(
    graph: Graph, origin: Origin, kinds: Collection[EdgeKind], limit: int, *, possible: bool, tests: bool = False
) -> tuple[dict[str, Arrival], bool]:
    """The best way to each dependant, nearest first, and whether the limit left any out."""
    definitions, files = graph.definitions, graph.files
    seeds = frozenset(origin.seeds)
    users = _Users(graph, kinds, possible)
    best: dict[str, Arrival] = {}
    arrived: dict[str, Arrival] = {}
    beyond: set[str] = set()
    queue: list[Arrival] = []

    def offer(edge: Edge, via: str, hops: int, doubt: int, steps: int) -> None:
        source = edge.source
        if source in arrived or source in seeds or (not tests and files[definitions[source].path].role == "test"):
            return
        if hops > limit:
            beyond.add(source)
            return
        arrival = Arrival(hops, max(doubt, _DOUBT[edge.confidence]), steps, source, via, edge)
        if source not in best or arrival < best[source]:
            best[source] = arrival
            heappush(queue, arrival)

    for seed in origin.seeds:
        for edge in users.of(definitions[seed]):
            offer(edge, seed, int(edge.basis != Basis.CONTAINS), 0, 0)
    for edge in origin.uses:
        if possible or edge.confidence != "possible":
            offer(edge, edge.target, 1, 0, 0)

    while queue:
        here = heappop(queue)
        if here.id in arrived:
            continue
        arrived[here.id] = here
        definition = definitions[here.id]
        for edge in users.of(definition):
            free = edge.basis == Basis.CONTAINS or (definition.kind == "variable" and edge.kind != "imports")
            offer(edge, here.id, here.hops + (not free), here.doubt, here.steps + 1)
    return arrived, not beyond <= arrived.keys()


def trail(arrived: dict[str, Arrival], start: str) -> list[Arrival]:
    """The steps from a dependant to the origin."""
    steps = [arrived[start]]
    while steps[-1].steps:
        steps.append(arrived[steps[-1].via])
    return steps


class _Users:
    """The edges that one walk follows into each definition. What many definitions share is given only once."""

    def __init__(self, graph: Graph, kinds: Collection[EdgeKind], possible: bool) -> None:
        self._graph = graph
        self._kinds = frozenset(kinds)
        self._possible = possible
        self._guessed: set[GuessKey] = set()
        self._imported: set[str] = set()

    def of(self, definition: Definition) -> Iterator[Edge]:
        graph, kinds = self._graph, self._kinds
        for edge in graph.incoming(definition.id):
            walked = edge.basis == Basis.CONTAINS or (edge.kind in kinds and edge.kind != "imports")
            if walked and edge.basis != Basis.TYPES and (self._possible or edge.confidence != "possible"):
                yield edge
        if "imports" in kinds and definition.path not in self._imported:
            self._imported.add(definition.path)
            for edge in graph.incoming(module_id(definition.path)):
                if edge.kind == "imports" and edge.basis not in (Basis.TYPES, Basis.PACKAGE):
                    yield edge
        if self._possible:
            for guess in graph.guesses_at(definition, self._guessed):
                if (edge := guess_edge(guess, definition.id)).kind in kinds:
                    yield edge


def _listed(graph: Graph, arrived: dict[str, Arrival], ids: Collection[str]) -> tuple[Reached, ...]:
    """Nearest first; at each hop, the product comes before its examples and scripts."""
    listed = []
    for hops, _, id in sorted((arrived[id].hops, graph.role(id) != "production", id) for id in ids):
        definition, arrival = graph.definitions[id], arrived[id]
        chain = (id, *(step.via for step in trail(arrived, id)))
        confidence = _CONFIDENCES[arrival.doubt]
        listed.append(Reached(id, definition.path, arrival.edge.line, definition.kind, hops, confidence, chain))
    return tuple(listed)
