"""A store that counts what passes through it."""

from collections import Counter
from collections.abc import Collection, Sequence, Sized
from typing import TypeVar

from aftershock.review.stores import paging
from aftershock.review.stores.graph import (
    Batch,
    Contents,
    Edge,
    GraphStore,
    Hop,
    Node,
    NodeType,
    Observation,
    Page,
    Position,
)

_Rows = TypeVar("_Rows", bound=Sized)


class Counted:
    def __init__(self, store: GraphStore) -> None:
        self._store = store
        self.max_items = store.max_items
        self.counts = Counter(round_trips=0, rows_read=0)

    def get(self, ids: Collection[str]) -> dict[str, Node]:
        return self._read(self._store.get(ids))

    def all(self, type: NodeType, prefix: str = "") -> list[Node]:
        return self._read(self._store.all(type, prefix))

    def follow(self, ids: Collection[str], hops: Sequence[Hop], limit: int) -> list[tuple[Edge, Node]]:
        return self._read(self._store.follow(ids, hops, limit))

    def count(self, ids: Collection[str], hops: Sequence[Hop]) -> list[dict[str, int]]:
        found = self._store.count(ids, hops)
        self.counts.update(round_trips=1, rows_read=sum(map(len, found)))
        return found

    def observations(self, id: str, limit: int) -> list[Observation]:
        return self._read(self._store.observations(id, limit))

    def page(self, after: Position, limit: int) -> Page:
        page = self._store.page(after, limit)
        found = page.contents
        self.counts.update(round_trips=1, rows_read=len(found.nodes) + len(found.edges) + len(found.observations))
        return page

    def contents(self) -> Contents:
        return paging.contents(self)

    def write(self, batch: Batch) -> None:
        self.counts.update(round_trips=1)
        self._store.write(batch)
        self.counts.update(
            nodes_written=len({node.id for node in (*batch.ensure, *batch.put)}),
            edges_written=len(batch.link),
            observations_written=len(batch.observe),
        )

    def purge(self) -> None:
        self._store.purge()

    def _read(self, rows: _Rows) -> _Rows:
        self.counts.update(round_trips=1, rows_read=len(rows))
        return rows
