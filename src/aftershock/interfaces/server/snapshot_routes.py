"""A route for each method of `SnapshotStore` and `ArtifactStore`."""

from typing import Final

from aftershock.interfaces.server.guard import require
from aftershock.interfaces.server.problems import Refusal
from aftershock.interfaces.server.protection import guarded_snapshot
from aftershock.interfaces.server.route import Access, Route
from aftershock.interfaces.server.tokens import Right
from aftershock.model.answers.snapshots import Snapshot
from aftershock.review.snapshots import surfaces
from aftershock.review.stores.remote import wire


def put_snapshot(access: Access, request: Snapshot) -> wire.Done:
    """Add the result of a check.

    Put its two artifacts first: without them this answers 409. One that is there only takes the later `created`.
    Without `admin`, a `created` in the future becomes the present, and another snapshot's names cannot be taken.
    """
    access.snapshots.put(request if access.right == Right.ADMIN else guarded_snapshot(request, access.snapshots))
    return wire.Done()


def list_snapshots(access: Access, request: wire.SnapshotsRequest) -> wire.Snapshots:
    """The results of checks, the newest first.

    A page shorter than `page_size` is the last.
    """
    return wire.Snapshots(access.snapshots.page(request.page_size, pr=request.pr, sha=request.sha, after=request.after))


def delete_snapshots(access: Access, request: wire.SnapshotIds) -> wire.Done:
    """Delete snapshots. Their artifacts stay.

    That takes `admin`, but for the surfaces that a later `aftershock map export` has replaced.
    """
    if access.right < Right.ADMIN and not surfaces.replaced(access.snapshots).issuperset(request.ids):
        require(Right.ADMIN, access.right, access.repository)
    access.snapshots.delete(request.ids)
    return wire.Done()


def put_artifact(access: Access, request: bytes) -> wire.Artifact:
    """Store bytes by their hash.

    They are kept for an hour, and then for as long as a snapshot refers to them. While the same bytes are being
    deleted, this answers 409.
    """
    return wire.Artifact(access.artifacts.put(request))


def get_artifact(access: Access, request: wire.Artifact) -> bytes:
    """The bytes with this hash, such as a snapshot's `result` or `recording`."""
    content = access.artifacts.get(request.sha256)
    if content is None:
        raise Refusal("no_artifact", "This repository has no such artifact.")
    return content


def list_unused_artifacts(access: Access, request: wire.UnusedRequest) -> wire.Unused:
    """The artifacts that may be deleted, in the order of their hashes.

    A page shorter than `page_size` is the last.
    """
    return wire.Unused(access.artifacts.unused(request.page_size, after=request.after))


def delete_artifact(access: Access, request: wire.Artifact) -> wire.Deleted:
    """Delete an artifact, if it is unused."""
    return wire.Deleted(access.artifacts.delete(request.sha256))


ROUTES: Final = (
    Route("/v1/snapshots/put", put_snapshot, needs=Right.WRITE),
    Route("/v1/snapshots/list", list_snapshots, example={"pr": 12, "page_size": 20}),
    Route("/v1/snapshots/delete", delete_snapshots, needs=Right.WRITE),
    Route("/v1/artifacts/put", put_artifact, needs=Right.WRITE),
    Route("/v1/artifacts/get", get_artifact),
    Route("/v1/artifacts/unused", list_unused_artifacts, example={}),
    Route("/v1/artifacts/delete", delete_artifact, needs=Right.WRITE),
)
