"""Let real coverage overrule the graph on what is tested.

A function that was measured is tested if it ran. The graph decides the rest: what was not measured, what changed
after it was, and what never ran but lies below code or a test that has changed since, and so may run now.
"""

from collections.abc import Sequence
from typing import NamedTuple

from aftershock.gate.reach.tested import reached_from
from aftershock.model.coverage import Coverage
from aftershock.model.graph import Edge, Graph


class Tested(NamedTuple):
    ids: set[str]
    ran: frozenset[str] = frozenset()
    idle: frozenset[str] = frozenset()
    """The functions that are untested on the evidence of coverage."""


def overruled(graph: Graph, reachable: set[str], coverage: Coverage | None) -> Tested:
    if coverage is None:
        return Tested(reachable)
    ran = frozenset(coverage.ran)
    newer = {item.definition.id for item in coverage.since.definitions if item.change in ("added", "modified")}
    newer |= {use.source for use in coverage.since.redirected}
    starts = newer & (reachable | ran)
    starts.update(*(test.entries for test in graph.tests if not test.skipped and starts.intersection(test.entries[:1])))
    idle = frozenset(coverage.idle) - (reached_from(graph, starts) if starts else set())
    return Tested((reachable | ran) - idle, ran, idle)


class WithoutCallers(Graph):
    """The graph for planning new tests. A function that ran and left a gap behind it is no way into that gap."""

    def __init__(self, graph: Graph, callers: frozenset[str]) -> None:
        super().__init__(graph.files)
        self._whole, self._callers = graph, callers

    def incoming(self, target: str) -> Sequence[Edge]:
        edges = self._whole.incoming(target)
        return [edge for edge in edges if edge.source not in self._callers or self.role(edge.source) == "test"]
