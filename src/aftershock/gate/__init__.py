"""From a graph and a change to an answer. Nothing here touches git, the disk, the clock or the network."""

from collections.abc import Sequence

from aftershock.model.change import Change
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy
from aftershock.model.report import Context, Explanation, GraphExport, Impact, Report, Stats

__all__ = ["Context", "export", "impact", "review", "stats", "why"]


def review(graph: Graph, change: Change, policy: Policy, context: Context) -> Report:
    raise NotImplementedError


def impact(graph: Graph, targets: Sequence[str], policy: Policy) -> Impact:
    raise NotImplementedError


def why(graph: Graph, source: str, target: str, policy: Policy) -> Explanation:
    raise NotImplementedError


def stats(graph: Graph) -> Stats:
    raise NotImplementedError


def export(graph: Graph) -> GraphExport:
    raise NotImplementedError
