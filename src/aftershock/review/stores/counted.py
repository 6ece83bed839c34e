"""A `GraphStore` that counts the round trips and the rows that pass through it."""

from collections import Counter
from collections.abc import Collection, Sequence, Sized
from typing import TypeVar

from aftershock.review.stores.interface import Batch, Edge, GraphStore, Hop, Node, NodeType, Observation, Page, Position
from aftershock.review.stores.submission import Answer, Submission

_Rows = TypeVar("_Rows", bound=Sized)


def written(batch: Batch) -> dict[str, int]:
    nodes = len({node.id for node in (*batch.ensure, *batch.put)})
    return {"nodes_written": nodes, "edges_written": len(batch.link), "observations_written": len(batch.observe)}


class Counted(GraphStore):
    def __init__(self, store: GraphStore, counts: Counter[str]) -> None:
        self._store, self._counts = store, counts
        self.max_items, self.takes_reviews = store.max_items, store.takes_reviews
        counts.update(round_trips=0, rows_read=0)

    def get(self, ids: Collection[str]) -> dict[str, Node]:
        return self._read(self._store.get(ids))

    def all(self, type: NodeType, prefix: str = "") -> list[Node]:
        return self._read(self._store.all(type, prefix))

    def follow(self, ids: Collection[str], hops: Sequence[Hop], limit: int) -> list[tuple[Edge, Node]]:
        return self._read(self._store.follow(ids, hops, limit))

    def count(self, ids: Collection[str], hops: Sequence[Hop]) -> list[dict[str, int]]:
        found = self._store.count(ids, hops)
        self._counts.update(round_trips=1, rows_read=sum(map(len, found)))
        return found

    def observations(self, id: str, limit: int) -> list[Observation]:
        return self._read(self._store.observations(id, limit))

    def page(self, after: Position, limit: int) -> Page:
        page = self._store.page(after, limit)
        self._counts.update(round_trips=1, rows_read=len(page.nodes) + len(page.edges) + len(page.observations))
        return page

    def write(self, batch: Batch) -> None:
        self._counts.update(round_trips=1)
        self._store.write(batch)
        self._counts.update(written(batch))

    def submit(self, submission: Submission) -> Answer:
        self._counts.update(round_trips=1)
        answer = self._store.submit(submission)
        self._counts.update({name: answer.written.get(name, 0) for name in written(Batch())})
        return answer

    def purge(self) -> None:
        self._store.purge()

    def _read(self, rows: _Rows) -> _Rows:
        self._counts.update(round_trips=1, rows_read=len(rows))
        return rows
