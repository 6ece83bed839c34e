"""Name a few tests of each changed or radius definition, for pictures: a breadth-first search back from each.

It does not move the verdict, and errs towards too few: a search follows only edges that the graph is sure of, and gives
up after its share of `_VISITS`. The selection is the complete list.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from typing import Final

from aftershock.gate.origin import Origin
from aftershock.gate.radius import Radius
from aftershock.gate.reach.conventions import is_set_up
from aftershock.model.answers.report import Gap, SelectedTest
from aftershock.model.change import Change
from aftershock.model.facts import Trait
from aftershock.model.graph import NOT_RUN_BY_TESTS, TOO_WEAK_FOR_TESTED, Graph, Test
from aftershock.model.graph.traversal import Walk, grouped
from aftershock.model.paths import dirname, is_within

_TESTS: Final = 3
_VISITS: Final = 6_000
"""For all the searches together, so that a radius of thousands costs about what one of ten does."""
_FEWEST_VISITS: Final = 4
_MOST_VISITS: Final = 300
_NOT_FOLLOWED: Final = NOT_RUN_BY_TESTS | TOO_WEAK_FOR_TESTED


def nearest_tests(
    graph: Graph, change: Change, origin: Origin, radius: Radius, gaps: Iterable[Gap], selected: Sequence[SelectedTest]
) -> dict[str, tuple[str, ...]]:
    """By definition, a few of the selected tests that reach it. One with none found is left out."""
    ids = [item.definition.id for item in change.definitions if item.role != "test"]
    ids += (reached.id for reached in radius.certain)
    if not ids or not selected:
        return {}
    lost_edges = grouped((use.target, use) for use in origin.uses)
    selected_ids, untested = {test.id for test in selected}, {gap.id for gap in gaps}
    visits = min(_MOST_VISITS, max(_FEWEST_VISITS, _VISITS // len(ids)))
    found: dict[str, list[tuple[int, str]]] = {}

    @cache
    def users_of(id: str) -> list[str]:
        """Those in test files first, since a search may have room for only a few."""
        edges = (*graph.incoming(id), *lost_edges.get(id, ()))
        users = {it.source for it in edges if it.is_use and it.is_sure and it.basis not in _NOT_FOLLOWED}
        return sorted(users, key=lambda user: (graph.role(user) != "test", user))

    @cache
    def tests_by_body(path: str) -> dict[str, Test]:
        return {test.entries[0]: test for test in graph.files[path].tests if test.entries}

    @cache
    def tests_by_entry(folder: str) -> dict[str, list[Test]]:
        files = (file for path, file in graph.files.items() if is_within(path, folder))
        return grouped((entry, test) for file in files for test in file.tests for entry in test.entries)

    def tests_starting(id: str) -> Iterable[Test]:
        definition = graph.definitions.get(id)
        if definition is None or not definition.is_function:
            return ()
        file = graph.files[definition.path]
        if test := tests_by_body(file.path).get(id):
            return [test]
        is_fixture = file.role == "test" and not file.tests and definition.traits & Trait.DECORATED
        if is_fixture and is_set_up(graph, file.path):  # it serves the tests of other files
            return tests_by_entry(dirname(file.path)).get(id, ())
        return (test for test in file.tests if id in test.entries)

    def search(start: str) -> list[tuple[int, str]]:
        distances: dict[str, int] = {}
        walk: Walk[str, int] = Walk()
        walk.add(start, 0, 0)
        for id, distance in walk:
            if len(distances) >= _TESTS and distance > sorted(distances.values())[_TESTS - 1]:
                break
            started = ((0, test.id) for test in tests_starting(id) if not test.skipped and test.id in selected_ids)
            known = found.get(id) or [*islice(started, _TESTS)]
            for further, test in known:
                distances[test] = min(distance + further, distances.get(test, distance + further))
            if not known and (room := visits - len(walk.ranks)):
                for user in islice((user for user in users_of(id) if user not in walk.ranks), room):
                    walk.add(user, distance + 1, distance + 1)
        return sorted((distance, test) for test, distance in distances.items())[:_TESTS]

    for id in reversed(ids):  # furthest first, so that a search can end at a user whose tests are known
        if id not in untested and (tests := search(id)):
            found[id] = tests
    return {id: tuple(test for _, test in tests) for id, tests in sorted(found.items())}
