"""Walk a store breadth first, a round trip for each level, and say what was left unseen."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from aftershock.model.answers.memory import Bound, Receipt
from aftershock.review.stores.graph import Edge, GraphStore, Hop, Node


class Walk(Struct, frozen=True):
    nodes: list[Node]
    """Those that were reached, nearest and then heaviest first. Where it started is not among them."""
    edges: list[Edge]
    receipt: Receipt


def walk(
    store: GraphStore,
    subject: str,
    start: Collection[str],
    hops: Sequence[Hop],
    *,
    max_depth: int,
    max_nodes: int,
    max_edges: int,
) -> Walk:
    """A bound is named in the receipt only if there was more beyond it, not because it was just reached."""
    seen = set(start)
    nodes: list[Node] = []
    edges: dict[Edge, None] = {}
    cut: set[Bound] = set()
    frontier, depth = list(seen), 0
    while frontier:
        # Only a walk that goes both ways along a relation meets an edge twice.
        twice = len(edges) + max_edges if len({hop.relation for hop in hops}) < len(hops) else 0
        leaving = [hop for hop in hops if any(map(hop.leaves, frontier))]
        found = store.follow(frontier, leaving, max_edges - len(edges) + twice + 1) if leaving else []
        found = [(edge, peer) for edge, peer in found if edge not in edges]
        if found and depth == max_depth:
            cut.add("max_depth")
            break
        frontier = []
        for edge, peer in found:
            if edge in edges:
                continue
            if len(edges) == max_edges:
                cut.add("max_edges")
            elif peer.id in seen:
                edges[edge] = None
            elif len(nodes) == max_nodes:
                cut.add("max_nodes")
            else:
                edges[edge] = None
                seen.add(peer.id)
                nodes.append(peer)
                frontier.append(peer.id)
        depth += bool(frontier)
    return Walk(nodes, list(edges), Receipt(subject, len(nodes), len(edges), depth, tuple(sorted(cut))))
