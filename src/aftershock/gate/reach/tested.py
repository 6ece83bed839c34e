"""Decide which definitions a test can reach: rapid type analysis, corrected by coverage where there is any.

The analysis runs forwards from what each collected, unskipped test starts, along every edge but imports. An override,
or a method that only its name suggests, counts once its class is reached too, since no test can run a method of a class
that it never comes near. We err towards "tested": a path is no proof that the code ran, but a false gap blocks a merge.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from typing import Final, NamedTuple
from weakref import WeakKeyDictionary

from aftershock.model import wiring
from aftershock.model.bits import numbers_in
from aftershock.model.coverage import Coverage
from aftershock.model.facts import Trait
from aftershock.model.footprints import Footprints
from aftershock.model.graph import (
    ANY_MEMBER,
    TOO_WEAK_FOR_TESTED,
    Basis,
    Definition,
    Graph,
    GuessKey,
    is_request,
    request_name,
)
from aftershock.model.graph.traversal import grouped, rapid_type_analysis

_NOT_DIRECT: Final = TOO_WEAK_FOR_TESTED | {Basis.DISPATCH}
_STRUCTURAL: Final = frozenset({Basis.DISPATCH, Basis.CONTAINS})
_ADDRESSED: Final = (request_name(wiring.URL.name), request_name(wiring.COMMAND.name))
_TESTED: Final[WeakKeyDictionary[Graph, set[str]]] = WeakKeyDictionary()


class Tested(NamedTuple):
    ids: set[str]
    ran: frozenset[str] = frozenset()
    """The functions that coverage shows to have run."""
    idle: frozenset[str] = frozenset()
    """The functions that are untested on the evidence of coverage."""


def tested_definitions(graph: Graph) -> set[str]:
    """Computed once for a graph, so do not alter it. Ask about a nested definition through `is_tested`."""
    if graph not in _TESTED:
        entries = chain.from_iterable(test.entries for test in graph.tests if not test.skipped)
        _TESTED[graph] = reached_from(graph, entries)
    return _TESTED[graph]


def with_coverage(graph: Graph, coverage: Coverage | None) -> Tested:
    """A function that was measured is tested if it ran.

    The graph decides the rest: what was not measured, what changed after it was, and what never ran but lies below
    code or a test that has changed since, and so may run now.
    """
    reachable = tested_definitions(graph)
    if coverage is None:
        return Tested(reachable)
    ran = frozenset(coverage.ran)
    newer = {item.definition.id for item in coverage.since.definitions if item.change in ("added", "modified")}
    newer |= {use.source for use in coverage.since.redirected}
    starts = newer & (reachable | ran)
    starts.update(*(test.entries for test in graph.tests if not test.skipped and starts.intersection(test.entries[:1])))
    idle = frozenset(coverage.idle) - (reached_from(graph, starts) if starts else set())
    return Tested((reachable | ran) - idle, ran, idle)


def with_footprints(graph: Graph, tested: Tested, footprints: Footprints) -> Tested:
    ids = graph.indexed.ids
    ran, idle = (frozenset(ids[it] for it in numbers_in(int(bits, 16))) for bits in (footprints.ran, footprints.idle))
    return Tested((tested.ids | ran) - idle, ran, idle)


def reached_from(graph: Graph, starts: Iterable[str]) -> set[str]:
    indexed = graph.indexed
    numbers, forward = indexed.numbers, indexed.forward
    structural = [edge for edge in indexed.edges if edge.basis in _STRUCTURAL]
    overrides = grouped((numbers[it.source], it.target) for it in structural if it.basis == Basis.DISPATCH)
    # A closure exists only once the function around it has run.
    makers = grouped((numbers[it.target], numbers[it.source]) for it in structural if it.basis == Basis.CONTAINS)
    guesses = grouped((number, key) for key in graph.guessable for number in indexed.numbered(_guessers(graph, key)))
    followed: set[GuessKey] = set()

    def class_of(id: str) -> int | None:
        holder = graph.definitions.get(member.parent) if (member := graph.definitions.get(id)) else None
        return numbers[holder.id] if holder and holder.kind == "class" else None

    def expand(frontier: set[int]) -> Iterator[tuple[int, int | None]]:
        edges = chain.from_iterable(map(forward.edges.__getitem__, frontier))
        direct = indexed.numbered({it.target for it in edges if it.basis not in _NOT_DIRECT and it.kind != "imports"})
        direct += (maker for node in makers.keys() & frontier for maker in makers[node])
        yield from zip(direct, repeat(None))
        for id in {id for node in overrides.keys() & frontier for id in overrides[node]}:
            yield numbers[id], class_of(id)
        for key in {key for node in guesses.keys() & frontier for key in guesses[node]} - followed:
            followed.add(key)
            for target in graph.guessable[key]:  # the framework makes the class of a request's handler
                yield numbers[target.id], None if is_request(key.name) else class_of(target.id)

    return set(map(indexed.ids.__getitem__, rapid_type_analysis(indexed.numbered(set(starts)), expand)))


def _guessers(graph: Graph, key: GuessKey) -> set[str]:
    """A request that may fit any handler, or fits none, shows nothing unless there is just one that it can mean."""
    guesses = graph.guesses_for(key) if key.name != ANY_MEMBER else ()
    if is_request(key.name) and len(graph.guessable[key]) > 1:
        return {guess.source for guess in guesses if guess.called and key.name not in _ADDRESSED}
    return {guess.source for guess in guesses}


def unit_of(graph: Graph, definition: Definition) -> Definition:
    """The outermost function around a definition, which it counts as; itself if there is none."""
    unit = definition
    while parent := graph.definitions.get(definition.parent):
        definition = parent
        if parent.is_function:
            unit = parent
    return unit


def needs_test(graph: Graph, definition: Definition) -> bool:
    """Whether a definition is a function that would be a gap, in its own name, if no test reached it."""
    return (
        definition.is_function
        and not definition.traits & (Trait.STUB | Trait.TYPE_ONLY)
        and graph.files[definition.path].role == "production"
        and unit_of(graph, definition) is definition
    )


def is_tested(graph: Graph, definition: Definition) -> bool:
    tested = tested_definitions(graph)
    return definition.id in tested or unit_of(graph, definition).id in tested
