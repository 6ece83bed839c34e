"""A route for each method of the stores. The docstrings are the text of the OpenAPI document."""

import hashlib
import heapq
from collections.abc import Callable
from typing import Final, TypeVar

from aftershock.interfaces.server.access import Access, require
from aftershock.interfaces.server.endpoint import decoded, route, router
from aftershock.interfaces.server.problems import Refusal
from aftershock.interfaces.server.protection import guarded_batch, guarded_snapshot
from aftershock.interfaces.server.tokens import Right
from aftershock.interfaces.server.validation import validated
from aftershock.model.answers.snapshots import Snapshot
from aftershock.review.memory import reviews
from aftershock.review.snapshots.slots import FOOTPRINTS, SURFACE
from aftershock.review.stores import wire
from aftershock.review.stores.interface import Batch, Conflict, Observation, Position, node_id
from aftershock.review.stores.submission import Answer, Submission

__all__ = ["router"]

_T = TypeVar("_T")
_USUAL_REVISIONS: Final = 2**31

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
_A_SUBMISSION: Final = {
    "push": {"pr": 12, "identity": "4f1c9e0a", "author": "ann", "touched": ["shop/jobs.py"]},
    "opinion": {"verdict": "PASS", "digest": "b77e20f4"},
    "excerpt": {"files": {"shop/jobs.py": {"imports": [], "tested": ["launch"]}}},
}
_OPEN_FINDINGS: Final = {"ids": [_FILE], "hops": [{"relation": "FOUND_IN", "direction": "in", "min_weight": 1}]}


@route("/health", method="GET")
def check_health(access: Access) -> wire.Done:
    """Whether this server can read its store."""
    access.graph.get([node_id("FILE", "")])
    return wire.Done()


@route("/v1/graph/get", example={"ids": [_FILE]})
def get_nodes(access: Access, request: wire.GetRequest) -> wire.Nodes:
    """Nodes by id.

    Those that do not exist are left out.
    """
    return wire.Nodes([wire.Node.of(node) for _, node in sorted(access.graph.get(request.ids).items())])


@route("/v1/graph/list", example={"type": "RULE"})
def list_nodes(access: Access, request: wire.ListRequest) -> wire.Page[wire.Node]:
    """All the nodes of a type, by id."""
    found = access.graph.all(request.type, request.prefix)
    nodes, next = _page(found, lambda node: node.id, request.after, request.page_size)
    return wire.Page(list(map(wire.Node.of, nodes)), next)


@route("/v1/graph/follow", example={**_OPEN_FINDINGS, "limit": 100})
def follow_edges(access: Access, request: wire.FollowRequest) -> wire.Page[wire.Step]:
    """One level of a walk.

    The `limit` heaviest of all the edges that leave these nodes by these hops, each with its far end. An answer of
    one page has the heaviest first. Several pages are in no useful order, so that no edge is missed when its weight
    changes between two of them. To learn whether there are more, ask for one more than you need.
    """
    found = access.graph.follow(request.ids, request.hops, request.limit)
    steps, next = _page(found, lambda step: step[0].id + step[1].id, request.after, request.page_size)
    return wire.Page([wire.Step(edge, wire.Node.of(node)) for edge, node in steps], next)


@route("/v1/graph/count", example=_OPEN_FINDINGS)
def count_edges(access: Access, request: wire.CountRequest) -> wire.Counts:
    """How many edges leave each node."""
    return wire.Counts(access.graph.count(request.ids, request.hops))


@route("/v1/graph/observations", example={"node": _FILE, "limit": 20})
def list_observations(access: Access, request: wire.ObservationsRequest) -> wire.Page[Observation]:
    """The `limit` newest lines of a node's history.

    An answer of one page has the newest first. Several pages are in no useful order.
    """
    found = access.graph.observations(request.node, request.limit)
    said, next = _page(found, lambda it: _digest(it.source, it.content), request.after, request.page_size)
    return wire.Page(said, next)


@route("/v1/graph/contents", example={})
def list_contents(access: Access, request: wire.ContentsRequest) -> wire.Contents:
    """The whole graph.

    Each page is as of one moment, and a page may be shorter than was asked for. If others write between two pages, an
    edge or an observation may come without its node.
    """
    page = access.graph.page(request.after or Position(), min(request.page_size, access.graph.max_items))
    return wire.Contents(list(map(wire.Node.of, page.nodes)), page.edges, page.observations, page.next)


@route("/v1/graph/write", Right.WRITE, example=_A_REVIEW)
def write_batch(access: Access, request: wire.Batch) -> wire.Done:
    """Write a batch, whole or not at all.

    It is durable once this answers 200. On 409 `conflict`, another writer has changed a node of `put`, or an edge or
    an observation lacks its node: read again, and work the batch out anew. After a lost answer or a 503, send the
    same batch again. It cannot land twice: if the first has landed, one with a `put` gets 409, and any other adds
    nothing. To `delete`, to `prune` anything but a file, or to `unlink` anything but `IMPORTS` and `FOUND_IN`, takes
    `admin`. So does a change to a stored finding's scanner or rule, the loss of its title, files or reviews, and any
    other change but a dismissal unless the batch records a review: by an `ensure` of it, or a `put` with a new push.
    """
    access.graph.write(_admitted(access, request))
    return wire.Done()


@route("/v1/graph/record", Right.WRITE, in_turn=True, example=_A_SUBMISSION)
def record_review(access: Access, request: Submission) -> Answer:
    """Record a review as `aftershock memory record` does, whole or not at all.

    The server works out the batch while no other writer can come between, and admits it as `/v1/graph/write` would.
    If that takes more of the clone than the excerpt holds, it answers with `questions`: add the answers, and send it
    again. After a lost answer or a 503, send the same. It cannot land twice: the second is `recorded` but not `stored`.
    """

    def admitted(batch: Batch) -> Batch:
        return _admitted(access, decoded(wire.encoded(wire.Batch.of(batch))[0], wire.Batch))

    return reviews.receive(access.graph, request, admitted)


def _admitted(access: Access, sent: wire.Batch) -> Batch:
    batch, store = validated(sent), access.graph
    if access.right < Right.ADMIN:
        batch = guarded_batch(batch, store)
    # A store gives a new node any revision, and one at the limit could never be written again.
    odd = {node.id for node in batch.put if node.revision > _USUAL_REVISIONS}
    if odd and odd != store.get(odd).keys():
        raise Conflict
    return batch


@route("/v1/graph/purge", Right.ADMIN)
def purge_deleted(access: Access) -> wire.Done:
    """Erase what has been deleted from the database's free space and log, as far as the database allows."""
    access.graph.purge()
    return wire.Done()


@route("/v1/snapshots/put", Right.WRITE)
def put_snapshot(access: Access, request: Snapshot) -> wire.Done:
    """Add the result of a check.

    Put its two artifacts first: without them this answers 409. One that is there only takes the later `created`.
    Without `admin`, a `created` in the future becomes the present, and another snapshot's names cannot be taken.
    The row that points to a repository's footprints takes `trusted`, as does any other that bears one of its names.
    """
    if FOOTPRINTS.is_touched_by(request):
        require(Right.TRUSTED, access.right, access.repository)
    access.snapshots.put(request if access.right == Right.ADMIN else guarded_snapshot(request, access.snapshots))
    return wire.Done()


@route("/v1/snapshots/list", example={"pr": 12, "page_size": 20})
def list_snapshots(access: Access, request: wire.SnapshotsRequest) -> wire.Snapshots:
    """The results of checks, the newest first.

    A page shorter than `page_size` is the last.
    """
    return wire.Snapshots(access.snapshots.page(request.page_size, pr=request.pr, sha=request.sha, after=request.after))


@route("/v1/snapshots/delete", Right.WRITE)
def delete_snapshots(access: Access, request: wire.SnapshotIds) -> wire.Done:
    """Delete snapshots. Their artifacts stay.

    That takes `admin`, but for the surfaces that a later `aftershock map export` has replaced; and, with
    `trusted`, the footprints that a later push has.
    """
    if access.right < Right.ADMIN:
        slots = (SURFACE, FOOTPRINTS) if access.right == Right.TRUSTED else (SURFACE,)
        if {*request.ids}.difference(*(it.replaced(access.snapshots) for it in slots)):
            require(Right.ADMIN, access.right, access.repository)
    access.snapshots.delete(request.ids)
    return wire.Done()


@route("/v1/artifacts/put", Right.WRITE)
def put_artifact(access: Access, request: bytes) -> wire.Artifact:
    """Store bytes by their hash.

    They are kept for an hour, and then for as long as a snapshot refers to them. While the same bytes are being
    deleted, this answers 409.
    """
    return wire.Artifact(access.artifacts.put(request))


@route("/v1/artifacts/get")
def get_artifact(access: Access, request: wire.Artifact) -> bytes:
    """The bytes with this hash, such as a snapshot's `result` or `recording`."""
    content = access.artifacts.get(request.sha256)
    if content is None:
        raise Refusal("no_artifact", "This repository has no such artifact.")
    return content


@route("/v1/artifacts/unused", example={})
def list_unused_artifacts(access: Access, request: wire.UnusedRequest) -> wire.Unused:
    """The artifacts that may be deleted, in the order of their hashes.

    A page shorter than `page_size` is the last.
    """
    return wire.Unused(access.artifacts.unused(request.page_size, after=request.after))


@route("/v1/artifacts/delete", Right.WRITE)
def delete_artifact(access: Access, request: wire.Artifact) -> wire.Deleted:
    """Delete an artifact, if it is unused."""
    return wire.Deleted(access.artifacts.delete(request.sha256))


def _page(rows: list[_T], identity: Callable[[_T], str], after: str, size: int) -> tuple[list[_T], str | None]:
    """Pages go by what never changes about a row, so each row that is there throughout comes exactly once."""
    if not after and len(rows) <= size:
        return rows, None
    rest = [(key, index) for index, row in enumerate(rows) if (key := identity(row)) > after]
    page = heapq.nsmallest(size, rest)
    return [rows[index] for _, index in page], page[-1][0] if len(rest) > size else None


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()
