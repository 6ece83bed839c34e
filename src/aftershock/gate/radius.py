"""Find what depends on a change within some hops, each with its shortest chain: Dijkstra's algorithm, run backwards.

Passing through a variable, and stepping from a nested function to the one around it, cost no hop. Among chains of
equal hops the surest wins, then the one with fewest steps. The radius errs towards too few, since it holds only what
the graph is sure of. What hangs on a `possible` edge is listed apart, and errs the other way.

Those who use a changed type are listed too. They run nothing new, so their own users are not, and they are no gaps.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from aftershock.gate.origin import Origin
from aftershock.model.answers.report import Reached, Use
from aftershock.model.facts import Trait
from aftershock.model.graph import CONFIDENCES, Basis, Definition, Edge, EdgeKind, Graph, GuessKey, module_id
from aftershock.model.graph.traversal import Walk
from aftershock.model.policy import Policy


class Arrival(NamedTuple):
    """How a walk came to the source of an edge. The fields are in the order that ranks two ways there."""

    hops: int
    doubt: int
    """The place in `CONFIDENCES` of the chain's weakest edge."""
    steps: int
    """How many definitions lie between it and the origin."""
    id: str
    via: str
    edge: Edge


class Radius(NamedTuple):
    certain: tuple[Reached, ...]
    possible: tuple[Reached, ...]
    cut: bool
    """Whether more hops would have found more."""
    remote: frozenset[str]
    """Those of `certain` whose chain leads from one program to another."""
    typed: tuple[Reached, ...] = ()
    """The others that use a changed type."""

    @property
    def shown(self) -> tuple[Reached, ...]:
        return tuple(sorted((*self.certain, *self.typed), key=lambda it: it.hops))


def radius_of(graph: Graph, origin: Origin, policy: Policy) -> Radius:
    certain, cut = shortest_chains(graph, origin, policy.edges, policy.hops, possible=False)
    loose, _ = shortest_chains(graph, origin, policy.edges, policy.hops, possible=True)
    remote: set[str] = set()
    for id, arrival in certain.items():  # each comes after the one that it was reached through
        if arrival.edge.basis == Basis.REMOTE or (arrival.steps and arrival.via in remote):
            remote.add(id)
    typed = type_users(graph, origin) if "references" in policy.edges and policy.hops else {}
    possible = _listed(graph, loose, loose.keys() - certain.keys() - typed.keys())
    others = _listed(graph, typed, typed.keys() - certain.keys())
    return Radius(_listed(graph, certain, certain.keys()), possible, cut, frozenset(remote), others)


def type_users(graph: Graph, origin: Origin, *, of_any: bool = False) -> dict[str, Arrival]:
    """What uses the changed types, or types that are made of them, all at one hop.

    With `of_any`, tests are among them, and so is what names a function or a variable only in a type.
    """
    walk: Walk[str, Arrival] = Walk()
    seeds = frozenset(origin.seeds)

    def add_users(id: str, doubt: int, steps: int) -> None:
        used = graph.definitions[id]
        is_type = used.traits & Trait.TYPE_ONLY
        if is_type or (not steps and (of_any or used.kind == "class")):
            for edge in (it for it in graph.type_uses(id) if is_type or not it.is_use):
                if edge.source not in seeds and (of_any or graph.role(edge.source) != "test"):
                    arrival = Arrival(1, max(doubt, CONFIDENCES.index(edge.confidence)), steps, edge.source, id, edge)
                    walk.add(edge.source, arrival, arrival)

    for seed in origin.seeds:
        add_users(seed, 0, 0)
    for id, here in walk:
        add_users(id, here.doubt, here.steps + 1)
    return walk.visited


def shortest_chains(
    graph: Graph, origin: Origin, kinds: Collection[EdgeKind], limit: int | None, *, possible: bool, tests: bool = False
) -> tuple[dict[str, Arrival], bool]:
    """The best way to each dependant, nearest first, and whether the limit on hops left any out."""
    walk: Walk[str, Arrival] = Walk()
    seeds, beyond = frozenset(origin.seeds), set[str]()
    # Many definitions share the guesses at their name and the imports of their file, so each group is given once.
    guessed, imported = set[GuessKey](), set[str]()

    def edges_into(definition: Definition) -> Iterator[Edge]:
        for edge in graph.incoming(definition.id):
            if (edge.basis == Basis.CONTAINS or (edge.kind in kinds and edge.is_use)) and (possible or edge.is_sure):
                yield edge
        if "imports" in kinds and definition.path not in imported:
            imported.add(definition.path)
            imports = graph.incoming(module_id(definition.path))
            yield from (edge for edge in imports if edge.is_import and edge.basis != Basis.PACKAGE)
        for guess in graph.guesses_at(definition, guessed) if possible else ():
            if (edge := guess.edge_to(definition.id)).kind in kinds:
                yield edge

    def add(edge: Edge, via: str, hops: int, doubt: int, steps: int) -> None:
        source = edge.source
        if source in walk.visited or source in seeds or (not tests and graph.role(source) == "test"):
            return
        if limit is not None and hops > limit:
            beyond.add(source)
        else:
            arrival = Arrival(hops, max(doubt, CONFIDENCES.index(edge.confidence)), steps, source, via, edge)
            walk.add(source, arrival, arrival)

    for seed in origin.seeds:
        for edge in edges_into(graph.definitions[seed]):
            add(edge, seed, int(edge.basis != Basis.CONTAINS), 0, 0)
    for edge in origin.uses:
        if possible or edge.is_sure:
            add(edge, edge.target, 1, 0, 0)
    for id, here in walk:
        definition = graph.definitions[id]
        for edge in edges_into(definition):
            is_free = edge.basis == Basis.CONTAINS or (definition.kind == "variable" and edge.kind != "imports")
            add(edge, id, here.hops + (not is_free), here.doubt, here.steps + 1)
    return walk.visited, not beyond <= walk.visited.keys()


def chain_from(arrivals: dict[str, Arrival], start: str) -> list[Arrival]:
    """The steps from a dependant to the origin."""
    steps = [arrivals[start]]
    while steps[-1].steps:
        steps.append(arrivals[steps[-1].via])
    return steps


def uses_among(graph: Graph, origin: Origin, radius: Radius, policy: Policy) -> tuple[Use, ...]:
    """For pictures: each sure use of a changed or radius definition by another that is no nearer to the change."""
    hops = {id: 0 for id in origin.seeds if graph.role(id) != "test"} | {it.id: it.hops for it in radius.certain}
    edges = [
        edge
        for id, distance in hops.items()
        for edge in graph.incoming(id)
        if hops.get(edge.source, -1) >= distance and edge.is_use and edge.kind in policy.edges
    ]
    edges += (use for use in origin.uses if use.source in hops)
    pairs = {(edge.source, edge.target) for edge in edges if edge.is_sure}
    return tuple(Use(source, target) for source, target in sorted(pairs) if source != target)


def _listed(graph: Graph, arrivals: dict[str, Arrival], ids: Collection[str]) -> tuple[Reached, ...]:
    """Nearest first; at each hop, the product comes before its examples and scripts."""
    listed = []
    for hops, _, id in sorted((arrivals[id].hops, graph.role(id) != "production", id) for id in ids):
        definition, arrival = graph.definitions[id], arrivals[id]
        chain = (id, *(step.via for step in chain_from(arrivals, id)))
        confidence = CONFIDENCES[arrival.doubt]
        listed.append(Reached(id, definition.path, arrival.edge.line, definition.kind, hops, confidence, chain))
    return tuple(listed)
