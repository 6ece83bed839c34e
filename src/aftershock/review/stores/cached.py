"""A write-through cache of a `GraphStore` that nobody else is writing, so that several plans read a row once."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal, TypeVar

from msgspec.structs import replace

from aftershock.review.stores.interface import (
    UNLIMITED,
    Batch,
    Edge,
    GraphStore,
    Hop,
    Node,
    NodeType,
    Observation,
    Page,
    Position,
    heaviest,
)

_Way = tuple[str, str, Literal["out", "in"]]
"""A node, a relation and a direction."""
_T = TypeVar("_T")


class Cached(GraphStore):
    def __init__(self, store: GraphStore) -> None:
        self._store, self.max_items = store, store.max_items
        self._nodes: dict[str, Node | None] = {}
        """None for one that does not exist."""
        self._listed: dict[str, set[str]] = {}
        """By how they start, all the ids that may exist."""
        self._edges: dict[_Way, dict[str, Edge]] = {}
        """By the far end."""
        self._least: dict[_Way, int] = {}
        """The weight from which `_edges` has them all."""

    def get(self, ids: Collection[str]) -> dict[str, Node]:
        if missing := [id for id in ids if id not in self._nodes]:
            self._nodes.update(dict.fromkeys(missing) | self._store.get(missing))
        return {id: node for id in ids if (node := self._nodes[id])}

    def all(self, type: NodeType, prefix: str = "") -> list[Node]:
        if (start := f"{type}:{prefix}") not in self._listed:
            nodes = {node.id: node for node in self._store.all(type, prefix)}
            self._nodes.update(nodes)
            self._listed[start] = set(nodes)
        return list(self.get(sorted(self._listed[start])).values())

    def follow(self, ids: Collection[str], hops: Sequence[Hop], limit: int) -> list[tuple[Edge, Node]]:
        if limit < UNLIMITED:
            return self._store.follow(ids, hops, limit)
        starts = {hop: {id for id in ids if hop.can_leave(id) and self._nodes.get(id, True)} for hop in hops}
        self._load({hop: [id for id in some if not self._has(id, hop)] for hop, some in starts.items()})
        edges = [
            (edge, far)
            for hop in hops
            for id in starts[hop]
            for far, edge in self._edges[id, hop.relation, hop.direction].items()
            if edge.weight >= hop.min_weight
        ]
        nodes = self.get([far for _, far in edges])
        return heaviest([(edge, nodes[far]) for edge, far in edges], limit)

    def count(self, ids: Collection[str], hops: Sequence[Hop]) -> list[dict[str, int]]:
        return self._store.count(ids, hops)

    def observations(self, id: str, limit: int) -> list[Observation]:
        return self._store.observations(id, limit)

    def page(self, after: Position, limit: int) -> Page:
        return self._store.page(after, limit)

    def write(self, batch: Batch) -> None:
        unsure = [node for node in batch.ensure if not ((it := self._nodes.get(node.id)) and it.key == node.key)]
        self._store.write(replace(batch, ensure=unsure))
        # Whether one was there before may be unknown, so it is read when it is next wanted.
        ensured = [node for node in batch.ensure if not self._nodes.get(node.id, True)]
        for node in (*ensured, *batch.put):
            self._nodes[node.id] = replace(node, revision=node.revision + 1)
        for start, listed in self._listed.items():
            listed.update(node.id for node in (*batch.ensure, *batch.put) if node.id.startswith(start))
        self._write_edges(batch)
        for id in (*batch.delete, *batch.prune):
            self._nodes.pop(id, None)
        if batch.delete:
            self._edges.clear()
            self._least.clear()

    def purge(self) -> None:
        self._store.purge()

    def transact(self, plan: Callable[[Batch], _T]) -> _T:
        """Once only: with no other writer, a conflict would come again."""
        result = plan(batch := Batch())
        self.write(batch)
        return result

    def _has(self, id: str, hop: Hop) -> bool:
        way = id, hop.relation, hop.direction
        return way in self._least and self._least[way] <= hop.min_weight

    def _load(self, missing: dict[Hop, list[str]]) -> None:
        if not (hops := [hop for hop, ids in missing.items() if ids]):
            return
        ids = {id for hop in hops for id in missing[hop]}
        steps = self._store.follow(ids, hops, UNLIMITED)
        for hop in hops:
            for id in filter(hop.can_leave, ids):
                way = id, hop.relation, hop.direction
                self._edges.setdefault(way, {})
                self._least[way] = min(hop.min_weight, self._least.get(way, hop.min_weight))
        self._nodes.update((node.id, node) for _, node in steps)
        for edge, _ in steps:
            self._link(edge)

    def _write_edges(self, batch: Batch) -> None:
        if unlinked := {(it.source, it.relation) for it in batch.unlink}:
            for (near, relation, direction), edges in self._edges.items():
                if direction == "out" and (near, relation) in unlinked:
                    edges.clear()
                elif direction == "in":
                    for far in [far for far in edges if (far, relation) in unlinked]:
                        del edges[far]
        for edge in batch.link:
            self._link(edge)

    def _link(self, edge: Edge) -> None:
        if (leaving := self._edges.get((edge.source, edge.relation, "out"))) is not None:
            leaving[edge.target] = edge
        if (arriving := self._edges.get((edge.target, edge.relation, "in"))) is not None:
            arriving[edge.source] = edge
