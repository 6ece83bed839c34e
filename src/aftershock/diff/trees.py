"""The change between two trees."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from aftershock.diff import comparison
from aftershock.diff.baseline import reach_may_differ, roles_at_base
from aftershock.index import Index
from aftershock.index.side import Side
from aftershock.model.change import Change
from aftershock.model.graph import Graph
from aftershock.model.tree import Tree


def compare(index: Index, base: Tree, head: Tree) -> tuple[Graph, Change, Graph | None]:
    """The head's graph; the change; and the base's graph, unless its tests plainly reach the same."""
    with index.open():
        was, now, graph, change = _compare(index, base, head, ())
        change = replace(change, baseline=roles_at_base(was, graph, change.files))
        return graph, change, was.linked.graph(beside=(now.linked, graph)) if reach_may_differ(was, now) else None


def changes(index: Index, bases: Iterable[Tree], head: Tree) -> list[Change]:
    """From each of some bases to one head, which is linked once."""
    with index.open():
        found: list[Change] = []
        known: list[Side] = []
        for base in bases:
            _, now, _, change = _compare(index, base, head, known)
            known = [now]
            found.append(change)
        return found


def _compare(index: Index, base: Tree, head: Tree, known: Sequence[Side]) -> tuple[Side, Side, Graph, Change]:
    was = index.side(base, known)
    now = index.side(head, [*known, was], base=was)

    def with_embedded() -> Side:
        return index.side(head, [now], base=was, embedded=True)

    with index.stage("Comparing"):
        graph = now.graph()
        return was, now, graph, comparison.compare(was, now, graph, now.problems, with_embedded)
