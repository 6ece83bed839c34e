"""Questions about one revision, with no change at hand. They use the gate's own walks, and err as those do."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Final

from msgspec import UNSET

from aftershock.gate.file_impact import impact_by_file
from aftershock.gate.gaps.find import find_gaps
from aftershock.gate.health import health_of, limitations_of
from aftershock.gate.origin import Origin, origin_of
from aftershock.gate.radius import chain_from, radius_of, shortest_chains, type_users
from aftershock.gate.reach.tested import Tested, is_tested, needs_test, tested_definitions
from aftershock.gate.selection.select import select_tests
from aftershock.gate.targets import Target, find_target
from aftershock.gate.waivers import waive_gaps
from aftershock.model.answers.report import (
    SCHEMA,
    Explanation,
    ExportedDefinition,
    ExportedEdge,
    ExportedGuess,
    GraphExport,
    Guesser,
    Hub,
    Impact,
    Link,
    Stats,
)
from aftershock.model.change import Change, ChangedDefinition, ChangedFile
from aftershock.model.errors import AftershockError
from aftershock.model.graph import Basis, EdgeKind, Graph
from aftershock.model.graph.traversal import grouped
from aftershock.model.policy import Policy

_HUBS: Final = 10


def impact(graph: Graph, targets: Sequence[str], policy: Policy) -> Impact:
    """What `review` would find if all that is in the targets were modified."""
    found = [find_target(graph, target) for target in targets]
    change = _edit(graph, found)
    origin = origin_of(graph, change)
    radius = radius_of(graph, origin, policy)
    tested = tested_definitions(graph)
    gaps, _ = waive_gaps(find_gaps(graph, change, radius, Tested(tested), policy), policy.waivers)
    return Impact(
        schema=SCHEMA,
        targets=tuple(sorted({target.name for target in found})),
        hops=policy.hops,
        radius=radius.shown,
        possible=radius.possible,
        uncovered=gaps,
        tests=select_tests(graph, change, origin, policy),
        files=impact_by_file(graph, change, origin, tested),
        limitations=limitations_of(graph, change, policy.hops if radius.cut else None),
    )


def why(graph: Graph, source: str, target: str, policy: Policy) -> Explanation:
    """The shortest chain between two things, at any depth. A sure chain either way beats an unsure one."""
    start, end = find_target(graph, source), find_target(graph, target)
    if start.name == end.name:
        raise AftershockError(f"{source!r} and {target!r} are the same thing. Name two different ones.")
    tries = [(policy.edges, False), (policy.edges, True)]
    if all(any(it.kind == "module" for it in side.definitions) for side in (start, end)):
        tries.insert(1, ((*policy.edges, "imports"), False))
    for kinds, possible in tries:
        for user, used in ((start, end), (end, start)):
            if chain := _chain(graph, user, used, kinds, possible):
                return Explanation(SCHEMA, start.name, end.name, user is end, chain)
    return Explanation(SCHEMA, start.name, end.name, False, ())


def stats(graph: Graph) -> Stats:
    files = graph.files.values()
    tested = tested_definitions(graph)
    functions = [definition.id for definition in graph.definitions.values() if needs_test(graph, definition)]
    edges = Counter((edge.kind, edge.confidence) for edge in graph.all_edges())  # too many to keep
    edges["calls", "possible"] += sum(len(it.sources) * len(it.targets) for it in _crowded(graph))
    uses = {
        (edge.source, edge.target)
        for file in files
        if file.role == "production"
        for edge in file.edges
        if edge.kind != "imports" and edge.is_sure and edge.basis in (Basis.WRITTEN, Basis.PROGRAM)
    }
    users = Counter(target for source, target in uses if source != target)
    return Stats(
        schema=SCHEMA,
        languages=_totals(file.language for file in files),
        definitions=_totals(definition.kind for definition in graph.definitions.values()),
        edges=_summed((kind, count) for (kind, _), count in edges.items()),
        confidence=_summed((confidence, count) for (_, confidence), count in edges.items()),
        functions=len(functions),
        tested=len(tested.intersection(functions)),
        most_used=tuple(Hub(id, users[id]) for id in sorted(users, key=lambda id: (-users[id], id))[:_HUBS]),
        health=health_of(graph),
        limitations=limitations_of(graph, Change()),
    )


def export(graph: Graph) -> GraphExport:
    definitions = tuple(
        ExportedDefinition(
            it.id, it.path, it.kind, it.start_line, it.end_line, file.role == "test", is_tested(graph, it)
        )
        for file in graph.files.values()
        for it in sorted(file.definitions, key=lambda it: (it.start_line, it.id))
    )
    edges = {(edge.source, edge.target, edge.kind, edge.confidence, edge.line) for edge in graph.all_edges()}
    return GraphExport(SCHEMA, definitions, tuple(ExportedEdge(*it) for it in sorted(edges)), _crowded(graph) or UNSET)


def _crowded(graph: Graph) -> tuple[ExportedGuess, ...]:
    """The guesses that `Graph.all_edges` leaves out."""
    found = []
    for key in graph.crowded_keys():
        lines = {guess.source: guess.line for guess in reversed(graph.guesses_for(key))}
        sources = tuple(Guesser(*each) for each in sorted(lines.items()))
        found.append(ExportedGuess(key.name, sources, tuple(sorted(it.id for it in graph.guessable[key]))))
    return tuple(found)


def _edit(graph: Graph, targets: Iterable[Target]) -> Change:
    edited = {definition.id: definition for target in targets for definition in target.definitions}
    paths = sorted({definition.path for definition in edited.values()})
    return Change(
        files=tuple(ChangedFile(path, "modified", "source", graph.files[path].role) for path in paths),
        definitions=tuple(ChangedDefinition(edited[id], "modified", graph.role(id)) for id in sorted(edited)),
    )


def _chain(graph: Graph, user: Target, used: Target, kinds: Collection[EdgeKind], possible: bool) -> tuple[Link, ...]:
    starts, ends = ({definition.id for definition in side.definitions} for side in (user, used))
    if starts < ends:  # a function, and the rest of its own file
        ends -= starts
    origin = Origin(tuple(sorted(ends)))
    arrivals, _ = shortest_chains(graph, origin, kinds, None, possible=possible, tests=True)
    if starts.isdisjoint(arrivals) and "references" in kinds:
        arrivals = type_users(graph, origin, of_any=True)
    first = next((id for id in arrivals if id in starts), None)
    edges = [step.edge for step in chain_from(arrivals, first)] if first else []
    return tuple(Link(it.source, it.target, it.kind, it.confidence, graph.path_of(it.source), it.line) for it in edges)


def _summed(counts: Iterable[tuple[str, int]]) -> dict[str, int]:
    return {name: sum(each) for name, each in sorted(grouped(counts).items()) if any(each)}


def _totals(names: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(names).items()))
