"""The store behind `aftershock serve`. What is over one of its limits is asked for in parts."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import TypeVar

from msgspec.structs import astuple, replace

from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.stores import paging
from aftershock.review.stores.graph import (
    Batch,
    Conflict,
    Contents,
    Edge,
    Hop,
    Node,
    NodeType,
    Observation,
    Page,
    Position,
)
from aftershock.review.stores.remote import wire
from aftershock.review.stores.remote.calling import Caller, Server
from aftershock.review.stores.remote.snapshots import RemoteArtifacts, RemoteSnapshots

_T = TypeVar("_T")
_Paged = wire.ListRequest | wire.FollowRequest | wire.ObservationsRequest
_is_id = re.compile(wire.ID_PATTERN).fullmatch


def connect(url: str, *, write: bool) -> "RemoteConnection":
    """Nothing is sent before the first question."""
    return RemoteConnection(Server(url))


class RemoteConnection:
    def __init__(self, server: Server) -> None:
        self._server = server

    def graph(self, repository: str) -> "RemoteStore":
        return RemoteStore(Caller(self._server, repository))

    def snapshots(self, repository: str) -> RemoteSnapshots:
        return RemoteSnapshots(Caller(self._server, repository))

    def artifacts(self, repository: str) -> RemoteArtifacts:
        return RemoteArtifacts(Caller(self._server, repository))

    def close(self) -> None:
        self._server.close()


class RemoteStore:
    max_items = wire.MAX_PAGE

    def __init__(self, caller: Caller) -> None:
        self._call = caller

    def get(self, ids: Collection[str]) -> dict[str, Node]:
        answers = (self._call("/v1/graph/get", wire.GetRequest(part), wire.Nodes) for part in _parts(ids))
        return {node.id: node for answer in answers for node in map(wire.received_node, answer.nodes)}

    def all(self, type: NodeType, prefix: str = "") -> list[Node]:
        request = wire.ListRequest(type, wire.MAX_PAGE, prefix=prefix)
        return list(map(wire.received_node, self._pages("/v1/graph/list", request, wire.Page[wire.Node])))

    def follow(self, ids: Collection[str], hops: Sequence[Hop], limit: int) -> list[tuple[Edge, Node]]:
        found: list[tuple[Edge, Node]] = []
        for part in _parts(ids):
            request = wire.FollowRequest(part, _hops(hops), min(limit, wire.MAX_WALK), wire.MAX_PAGE)
            steps = _whole(self._pages("/v1/graph/follow", request, wire.Page[wire.Step]), limit)
            found += [(wire.received_edge(step.edge), wire.received_node(step.node)) for step in steps]
        return sorted(found, key=_heaviest_first)[:limit]

    def count(self, ids: Collection[str], hops: Sequence[Hop]) -> list[dict[str, int]]:
        counts: list[dict[str, int]] = [{} for _ in hops]
        for part in _parts(ids):
            answer = self._call("/v1/graph/count", wire.CountRequest(part, _hops(hops)), wire.Counts)
            for counted, more in zip(counts, answer.counts, strict=False):
                counted.update(more)
        return counts

    def observations(self, id: str, limit: int) -> list[Observation]:
        if not _is_id(id):
            return []
        request = wire.ObservationsRequest(id, min(limit, wire.MAX_WALK), wire.MAX_PAGE)
        said = _whole(self._pages("/v1/graph/observations", request, wire.Page[wire.Observation]), limit)
        return sorted(map(wire.received_observation, said), key=lambda it: (-it.created, it.content, it.source))[:limit]

    def page(self, after: Position, limit: int) -> Page:
        request = wire.ContentsRequest(min(limit, wire.MAX_PAGE), wire.Position(*astuple(after)))
        page = self._call("/v1/graph/contents", request, wire.Contents)
        found = Contents(
            list(map(wire.received_node, page.nodes)),
            list(map(wire.received_edge, page.edges)),
            list(map(wire.received_observation, page.observations)),
        )
        return Page(found, Position(*astuple(page.next)) if page.next else None)

    def contents(self) -> Contents:
        return paging.contents(self)

    def write(self, batch: Batch) -> None:
        sent = wire.Batch(
            ensure=list(map(wire.sent_node, batch.ensure)),
            put=list(map(wire.sent_node, batch.put)),
            unlink=[wire.Unlink(source, relation) for relation, source in batch.unlink],
            link=list(map(wire.sent_edge, batch.link)),
            observe=list(map(wire.sent_observation, batch.observe)),
            delete=batch.delete,
            prune=batch.prune,
        )
        try:
            self._call("/v1/graph/write", sent, wire.Done)
        except Conflict:
            # The other writer may be this very batch, whose first answer was lost.
            if not (self._call.was_repeated and self._has_landed(batch)):
                raise

    def purge(self) -> None:
        self._call("/v1/graph/purge", b"", wire.Done)

    def _has_landed(self, batch: Batch) -> bool:
        """If in doubt, no: the writer then reads again, and finds its own work done."""
        written = {node.id: replace(node, revision=node.revision + 1) for node in batch.put}
        return bool(written) and self.get(written) == written

    def _pages(self, path: str, request: _Paged, kind: type[wire.Page[_T]]) -> list[_T]:
        items: list[_T] = []
        while True:
            page = self._call(path, request, kind)
            items += page.items
            if page.next is None:
                return items
            if page.next <= request.after:
                raise MemoryUnavailable("The server gave the same page again. Check for a cache in front of it.")
            request = replace(request, after=page.next)


def _parts(ids: Collection[str]) -> Iterator[list[str]]:
    """What is not shaped like an id names nothing, and the server would refuse it."""
    ordered = sorted(filter(_is_id, set(ids)))
    return (ordered[start : start + wire.MAX_IDS] for start in range(0, len(ordered), wire.MAX_IDS))


def _hops(hops: Sequence[Hop]) -> list[wire.Hop]:
    return [wire.Hop(hop.relation, hop.direction, hop.min_weight) for hop in hops]


def _whole(rows: list[_T], limit: int) -> list[_T]:
    if limit > wire.MAX_WALK <= len(rows):
        raise MemoryUnavailable(
            f"The answer has more than the {wire.MAX_WALK:,} rows that the server gives. "
            "Set AFTERSHOCK_STORE_URL to its database instead."
        )
    return rows


def _heaviest_first(step: tuple[Edge, Node]) -> tuple[int, str, str, str]:
    edge, far = step
    return -edge.weight, far.id, edge.source if far.id == edge.target else edge.target, edge.relation
