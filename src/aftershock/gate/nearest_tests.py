"""What a picture of a change needs beyond its chains: the other uses among its definitions, and a few tests of each.

Neither moves the verdict. The tests err towards too few: the search back from each definition follows only edges that
the graph is sure of, and gives up after its share of `_VISITS`. The selection is the complete list.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Final

from aftershock.gate.origin import Origin
from aftershock.gate.radius import Radius
from aftershock.gate.reach.conventions import is_set_up
from aftershock.model.answers.report import Gap, SelectedTest, Use
from aftershock.model.change import Change
from aftershock.model.facts import Trait
from aftershock.model.graph import Basis, Edge, Graph, Test
from aftershock.model.policy import Policy

_TESTS: Final = 3
_VISITS: Final = 6_000
"""For all the searches together, so that a radius of thousands costs about what one of ten does."""
_FEWEST_VISITS: Final = 4
_MOST_VISITS: Final = 300
_NOT_RUN: Final = frozenset(
    {Basis.TYPES, Basis.PROGRAM, Basis.REGISTERS, Basis.INCIDENTAL, Basis.REMOTE, Basis.REFLECTED}
)


def uses_among(graph: Graph, origin: Origin, radius: Radius, policy: Policy) -> tuple[Use, ...]:
    """Each sure use of a changed or radius definition by another that is no nearer to the change."""
    hops = {id: 0 for id in origin.seeds if graph.role(id) != "test"} | {it.id: it.hops for it in radius.certain}
    kinds = frozenset(policy.edges) - {"imports"}
    edges = [
        edge
        for id, distance in hops.items()
        for edge in graph.incoming(id)
        if hops.get(edge.source, -1) >= distance and edge.kind in kinds and edge.basis != Basis.TYPES
    ]
    edges += (use for use in origin.uses if use.source in hops)
    pairs = {(edge.source, edge.target) for edge in edges if edge.confidence != "possible"}
    return tuple(Use(source, target) for source, target in sorted(pairs) if source != target)


def nearest_tests(
    graph: Graph, change: Change, origin: Origin, radius: Radius, gaps: Iterable[Gap], selected: Sequence[SelectedTest]
) -> dict[str, tuple[str, ...]]:
    """By changed or radius definition, a few of the selected tests that reach it. One with none found is left out."""
    ids = [item.definition.id for item in change.definitions if item.role != "test"]
    ids += (reached.id for reached in radius.certain)
    if not ids or not selected:
        return {}
    search = _Search(graph, origin.uses, selected)
    share = min(_MOST_VISITS, max(_FEWEST_VISITS, _VISITS // len(ids)))
    untested = {gap.id for gap in gaps}
    for id in reversed(ids):  # furthest first, so that a search can end at a user whose tests are known
        if id not in untested:
            search.run(id, share)
    return {id: tuple(test for _, test in found) for id, found in sorted(search.found.items())}


class _Search:
    def __init__(self, graph: Graph, uses: Iterable[Edge], selected: Sequence[SelectedTest]) -> None:
        self._graph = graph
        self._selected = {test.id for test in selected}
        self._lost_edges: dict[str, list[Edge]] = defaultdict(list)
        for use in uses:
            self._lost_edges[use.target].append(use)
        self._users: dict[str, list[str]] = {}
        self._bodies: dict[str, dict[str, Test]] = {}
        """By file, each test under the definition that is its body."""
        self._folders: dict[str, dict[str, list[Test]]] = {}
        self.found: dict[str, list[tuple[int, str]]] = {}
        """Tests, each with its distance."""

    def run(self, start: str, visits: int) -> None:
        distances: dict[str, int] = {}
        queue, seen = [(start, 0)], {start}
        for id, distance in queue:
            if len(distances) >= _TESTS and distance > sorted(distances.values())[_TESTS - 1]:
                break
            known = self.found.get(id) or [(0, test) for test in self._tests_starting(id)]
            for further, test in known:
                distances[test] = min(distance + further, distances.get(test, distance + further))
            if not known and len(queue) < visits:
                users = list(islice((user for user in self._users_of(id) if user not in seen), visits - len(queue)))
                seen.update(users)
                queue += ((user, distance + 1) for user in users)
        if distances:
            self.found[start] = sorted((distance, test) for test, distance in distances.items())[:_TESTS]

    def _users_of(self, id: str) -> list[str]:
        """Those in test files first, since a search may have room for only a few."""
        if id not in self._users:
            users = {
                edge.source
                for edge in (*self._graph.incoming(id), *self._lost_edges.get(id, ()))
                if edge.kind != "imports" and edge.confidence != "possible" and edge.basis not in _NOT_RUN
            }
            self._users[id] = sorted(users, key=lambda user: (self._graph.role(user) != "test", user))
        return self._users[id]

    def _tests_starting(self, id: str) -> list[str]:
        definition = self._graph.definitions.get(id)
        if definition is None or not definition.is_function:
            return []
        file = self._graph.files[definition.path]
        if file.role != "test" and not file.tests:
            return []
        if file.path not in self._bodies:
            self._bodies[file.path] = {test.entries[0]: test for test in file.tests if test.entries}
        tests: Iterable[Test]
        if id in self._bodies[file.path]:
            tests = [self._bodies[file.path][id]]
        elif not file.tests and definition.traits & Trait.DECORATED and is_set_up(self._graph, file.path):
            tests = self._tests_below(file.path[: file.path.rfind("/") + 1]).get(id, ())
        else:
            tests = (test for test in file.tests if id in test.entries)
        return list(islice((test.id for test in tests if not test.skipped and test.id in self._selected), _TESTS))

    def _tests_below(self, folder: str) -> dict[str, list[Test]]:
        """By entry, for a fixture that serves the tests of other files."""
        if folder not in self._folders:
            tests = self._folders[folder] = defaultdict(list)
            for path, file in self._graph.files.items():
                for test in file.tests if path.startswith(folder) else ():
                    for entry in test.entries:
                        tests[entry].append(test)
        return self._folders[folder]
