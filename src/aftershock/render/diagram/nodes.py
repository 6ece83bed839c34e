"""The definitions that a picture shows, each once, with all that the report says of it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Final, Literal, get_args

from aftershock.model.answers.report import Report
from aftershock.model.change import ChangeKind
from aftershock.render import wording

Mark = Literal["broken", "untested", "removed", "modified", "moved", "added", "plain", "possible"]
MARKS: Final[tuple[Mark, ...]] = get_args(Mark)
"""Gravest first."""


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    path: str
    line: int
    """Where it uses the next in its chain, or else where it starts; 0 if the report does not say."""
    hops: int
    via: str = ""
    """The next in its chain."""
    change: ChangeKind | None = None
    broken: bool = False
    untested: bool = False
    possible: bool = False

    @property
    def name(self) -> str:
        return wording.name(self.id, self.path)

    @property
    def marks(self) -> tuple[Mark, ...]:
        """Gravest first, and never empty."""
        holds = {"broken": self.broken, "untested": self.untested, self.change: True}
        return tuple(filter(holds.get, MARKS)) or ("possible" if self.possible else "plain",)

    @property
    def rank(self) -> int:
        return MARKS.index(self.marks[0])


def nodes_of(report: Report) -> dict[str, Node]:
    """Nearest first. Test code is left out unless it is broken, or something shown leads to it."""
    changed = {it.id: Node(it.id, it.path, it.line, 0, change=it.change) for it in report.changed}
    nodes = {it.id: changed[it.id] for it in report.changed if not it.test}
    for it in report.radius:
        known = nodes.get(it.id)  # a name can be removed and yet be there, as an import
        nodes[it.id] = known or Node(it.id, it.path, it.line, it.hops, it.chain[1])
    # A possible chain can pass through a definition whose sure chain is longer, and no arrow may point outwards.
    for it in sorted(report.possible, key=lambda it: len(it.chain)):
        hops = max(it.hops, nodes[it.chain[1]].hops if it.chain[1] in nodes else 0)
        nodes.setdefault(it.id, Node(it.id, it.path, it.line, hops, it.chain[1], possible=True))
    for use in reversed(report.broken):
        node = nodes.get(use.id) or changed.get(use.id) or Node(use.id, use.path, use.line, 1)
        nodes[use.id] = replace(node, line=use.line, via=use.missing, broken=True, possible=False)
    for gap in report.uncovered:
        nodes[gap.id] = replace(nodes.get(gap.id) or Node(gap.id, gap.path, gap.line, gap.hops), untested=True)
    # What an edited import led to, or leads to now, has not itself changed.
    for id in {node.via for node in nodes.values() if node.via} - nodes.keys():
        nodes[id] = changed.get(id) or Node(id, id.partition("::")[0], 0, 0)
    return {node.id: node for node in sorted(nodes.values(), key=lambda node: (node.hops, node.id))}


def tallest(nodes: Mapping[str, Node]) -> int:
    """The most definitions at any one hop."""
    return max(Counter(node.hops for node in nodes.values()).values(), default=0)
