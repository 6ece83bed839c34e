"""Decide which definitions a test can reach: rapid type analysis, corrected by coverage where there is any.

The analysis runs forwards from what each collected, unskipped test starts, along every edge but imports. An override,
or a method that only its name suggests, counts once its class is reached too, since no test can run a method of a class
that it never comes near. We err towards "tested": a path is no proof that the code ran, but a false gap blocks a merge.
"""

from collections.abc import Iterable
from itertools import chain
from typing import Final, NamedTuple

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
    edges_where,
    is_request,
    request_name,
)
from aftershock.model.graph.index import CALLED, name_node
from aftershock.model.graph.relation import ANY_SORT
from aftershock.model.graph.traversal import grouped, rapid_type_analysis

_DIRECT: Final = edges_where(lambda it: it.kind != "imports" and it.basis not in {*TOO_WEAK_FOR_TESTED, Basis.DISPATCH})
_DISPATCH: Final = edges_where(lambda it: it.basis == Basis.DISPATCH)
_CONTAINS: Final = edges_where(lambda it: it.basis == Basis.CONTAINS)
_ADDRESSED: Final = (request_name(wiring.URL.name), request_name(wiring.COMMAND.name))


class Tested(NamedTuple):
    ids: set[str]
    ran: frozenset[str] = frozenset()
    """The functions that coverage shows to have run."""
    idle: frozenset[str] = frozenset()
    """The functions that are untested on the evidence of coverage."""


def tested_definitions(graph: Graph) -> set[str]:
    """Computed once for a graph, so do not alter it. Ask about a nested definition through `is_tested`."""
    return graph.derived(_reached_by_tests)


def _reached_by_tests(graph: Graph) -> set[str]:
    return reached_from(graph, chain.from_iterable([test.entries for test in graph.tests if not test.skipped]))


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
    ids = [*graph.definitions]
    ran, idle = (frozenset(ids[it] for it in numbers_in(int(bits, 16))) for bits in (footprints.ran, footprints.idle))
    return Tested((tested.ids | ran) - idle, ran, idle)


def reached_from(graph: Graph, starts: Iterable[str]) -> set[str]:
    indexed = graph.indexed
    ids, numbers, edges = indexed.ids, indexed.numbers, indexed.edges
    keys = [(numbers.get(name_node(key.language, key.name)), key) for key in graph.guessable if _is_telling(graph, key)]
    # A request that fits no handler is a read, and shows nothing unless there is just one handler that it can mean.
    on_read = {key for _, key in keys if key.runs_when_read and not _is_vague(graph, key)}
    unfollowed = [
        (ANY_SORT, grouped(it for it in keys if it[1] in on_read)),
        (CALLED, grouped(it for it in keys if it[1] not in on_read)),
    ]
    overrides = set[int]()

    def class_of(id: str) -> int | None:
        holder = graph.definitions.get(member.parent) if (member := graph.definitions.get(id)) else None
        return numbers[holder.id] if holder and holder.kind == "class" else None

    def expand(frontier: set[int]) -> tuple[set[int], list[tuple[int, int | None]]]:
        # A closure exists only once the function around it has run.
        direct = edges.forward.ends(frontier, _DIRECT) | edges.backward.ends(frontier, _CONTAINS)
        overrides.update(new := edges.forward.ends(frontier, _DISPATCH) - overrides)
        dynamic = [(target, class_of(ids[target])) for target in new]
        for sorts, by_name in unfollowed:
            for name in indexed.guesses.forward.ends(frontier, sorts):
                for key in by_name.pop(name, ()):
                    is_made = is_request(key.name)  # the framework makes the class of a request's handler
                    dynamic += [(numbers[it.id], None if is_made else class_of(it.id)) for it in graph.guessable[key]]
        return direct, dynamic

    return indexed.named(rapid_type_analysis(indexed.numbered(starts), expand))


def _is_telling(graph: Graph, key: GuessKey) -> bool:
    return key.name != ANY_MEMBER and not (key.name in _ADDRESSED and _is_vague(graph, key))


def _is_vague(graph: Graph, key: GuessKey) -> bool:
    return is_request(key.name) and len(graph.guessable[key]) > 1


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
