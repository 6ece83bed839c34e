"""A route for each method of `GraphStore`."""

import hashlib
import heapq
from collections.abc import Callable, Sequence
from typing import Final, TypeVar

from msgspec.structs import astuple

from aftershock.interfaces.server import validation
from aftershock.interfaces.server.protection import guarded_batch
from aftershock.interfaces.server.route import Access, Route
from aftershock.interfaces.server.tokens import Right
from aftershock.review.stores.graph import Conflict, Hop, Position, node_id
from aftershock.review.stores.remote import wire

_T = TypeVar("_T")
_USUAL_REVISIONS: Final = 2**31


def get_nodes(access: Access, request: wire.GetRequest) -> wire.Nodes:
    """Nodes by id.

    Those that do not exist are left out.
    """
    return wire.Nodes([wire.sent_node(node) for _, node in sorted(access.graph.get(request.ids).items())])


def list_nodes(access: Access, request: wire.ListRequest) -> wire.Page[wire.Node]:
    """All the nodes of a type, by id."""
    found = access.graph.all(request.type, request.prefix)
    nodes, next = _page(found, lambda node: node.id, request.after, request.page_size)
    return wire.Page(list(map(wire.sent_node, nodes)), next)


def follow_edges(access: Access, request: wire.FollowRequest) -> wire.Page[wire.Step]:
    """One level of a walk.

    The `limit` heaviest of all the edges that leave these nodes by these hops, each with its far end. An answer of
    one page has the heaviest first. Several pages are in no useful order, so that no edge is missed when its weight
    changes between two of them. To learn whether there are more, ask for one more than you need.
    """
    found = access.graph.follow(request.ids, _hops(request.hops), request.limit)
    steps, next = _page(found, lambda step: step[0].id + step[1].id, request.after, request.page_size)
    return wire.Page([wire.Step(wire.sent_edge(edge), wire.sent_node(node)) for edge, node in steps], next)


def count_edges(access: Access, request: wire.CountRequest) -> wire.Counts:
    """How many edges leave each node."""
    return wire.Counts(access.graph.count(request.ids, _hops(request.hops)))


def list_observations(access: Access, request: wire.ObservationsRequest) -> wire.Page[wire.Observation]:
    """The `limit` newest lines of a node's history.

    An answer of one page has the newest first. Several pages are in no useful order.
    """
    found = access.graph.observations(request.node, request.limit)
    said, next = _page(found, lambda it: _digest(it.source, it.content), request.after, request.page_size)
    return wire.Page(list(map(wire.sent_observation, said)), next)


def list_contents(access: Access, request: wire.ContentsRequest) -> wire.Contents:
    """The whole graph.

    Each page is as of one moment, and a page may be shorter than was asked for. If others write between two pages, an
    edge or an observation may come without its node.
    """
    store = access.graph
    after = Position(*astuple(request.after)) if request.after else Position()
    page = store.page(after, min(request.page_size, store.max_items))
    return wire.Contents(
        list(map(wire.sent_node, page.contents.nodes)),
        list(map(wire.sent_edge, page.contents.edges)),
        list(map(wire.sent_observation, page.contents.observations)),
        wire.Position(*astuple(page.next)) if page.next else None,
    )


def write_batch(access: Access, request: wire.Batch) -> wire.Done:
    """Write a batch, whole or not at all.

    It is durable once this answers 200. On 409 `conflict`, another writer has changed a node of `put`, or an edge or
    an observation lacks its node: read again, and work the batch out anew. After a lost answer or a 503, send the
    same batch again. It cannot land twice: if the first has landed, one with a `put` gets 409, and any other adds
    nothing. To `delete`, to `prune` anything but a file, or to `unlink` anything but `IMPORTS` and `FOUND_IN`, takes
    `admin`. So does a change to a stored finding's scanner or rule, the loss of its title, files or reviews, and any
    other change but a dismissal unless the batch records a review: by an `ensure` of it, or a `put` with a new push.
    """
    batch, store = validation.batch(request), access.graph
    if access.right < Right.ADMIN:
        batch = guarded_batch(batch, store)
    # A store gives a new node any revision, and one at the limit could never be written again.
    odd = {node.id for node in batch.put if node.revision > _USUAL_REVISIONS}
    if odd and odd != store.get(odd).keys():
        raise Conflict
    store.write(batch)
    return wire.Done()


def purge_deleted(access: Access) -> wire.Done:
    """Erase what has been deleted from the database's free space and log, as far as the database allows."""
    access.graph.purge()
    return wire.Done()


def _hops(hops: list[wire.Hop]) -> list[Hop]:
    return [Hop(hop.relation, hop.direction, hop.min_weight) for hop in hops]


def _page(rows: Sequence[_T], identity: Callable[[_T], str], after: str, size: int) -> tuple[Sequence[_T], str | None]:
    """Pages go by what never changes about a row, so each row that is there throughout comes exactly once."""
    if not after and len(rows) <= size:
        return rows, None
    rest = [(key, index) for index, row in enumerate(rows) if (key := identity(row)) > after]
    page = heapq.nsmallest(size, rest)
    return [rows[index] for _, index in page], page[-1][0] if len(rest) > size else None


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


_FILE, _REVIEW = node_id("FILE", "shop/jobs.py"), node_id("REVIEW", "12")
_RULE, _FINDING = node_id("RULE", "my-bot:bare-except"), node_id("FINDING", "shop/jobs.py:bare-except:1")
_A_FINDING: Final = {
    "scanner": "my-bot",
    "rule": "bare-except",
    "title": "Swallows errors",
    "severity": "high",
    "paths": ["shop/jobs.py"],
    "line": 4,
    "reviews": [12],
    "brought_by": [12],
}
_A_REVIEW: Final = {
    "ensure": [
        {"type": "FILE", "key": "shop/jobs.py", "data": {}},
        {"type": "REVIEW", "key": "12", "data": {}},
        {"type": "RULE", "key": "my-bot:bare-except", "data": {"name": "bare-except"}},
    ],
    "put": [{"type": "FINDING", "key": "shop/jobs.py:bare-except:1", "data": _A_FINDING, "revision": 0}],
    "link": [
        {"source": _REVIEW, "relation": "TOUCHED", "target": _FILE, "weight": 1},
        {"source": _REVIEW, "relation": "PRODUCED", "target": _FINDING, "weight": 1},
        {"source": _FINDING, "relation": "FOUND_IN", "target": _FILE, "weight": 2},
        {"source": _FINDING, "relation": "VIOLATES", "target": _RULE, "weight": 2},
    ],
}
_OPEN_FINDINGS: Final = {"ids": [_FILE], "hops": [{"relation": "FOUND_IN", "direction": "in", "min_weight": 1}]}

ROUTES: Final = (
    Route("/v1/graph/get", get_nodes, example={"ids": [_FILE]}),
    Route("/v1/graph/list", list_nodes, example={"type": "RULE"}),
    Route("/v1/graph/follow", follow_edges, example={**_OPEN_FINDINGS, "limit": 100}),
    Route("/v1/graph/count", count_edges, example=_OPEN_FINDINGS),
    Route("/v1/graph/observations", list_observations, example={"node": _FILE, "limit": 20}),
    Route("/v1/graph/contents", list_contents, example={}),
    Route("/v1/graph/write", write_batch, needs=Right.WRITE, example=_A_REVIEW),
    Route("/v1/graph/purge", purge_deleted, needs=Right.ADMIN),
)
