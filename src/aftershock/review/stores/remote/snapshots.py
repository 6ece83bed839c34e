"""Snapshots and artifacts behind `aftershock serve`. Only the server knows where the bytes are kept."""

from collections.abc import Collection
from hashlib import sha256 as hashed

from aftershock.model.answers.snapshots import Snapshot
from aftershock.review.snapshots.store import verified
from aftershock.review.stores.remote import wire
from aftershock.review.stores.remote.calling import Caller, NoArtifact


class RemoteSnapshots:
    def __init__(self, caller: Caller) -> None:
        self._call = caller

    def put(self, snapshot: Snapshot) -> None:
        self._call("/v1/snapshots/put", snapshot, wire.Done)

    def page(
        self, limit: int, *, pr: int | None = None, sha: str = "", after: tuple[int, str] | None = None
    ) -> list[Snapshot]:
        found: list[Snapshot] = []
        while (size := min(limit - len(found), wire.MAX_PAGE)) > 0:
            request = wire.SnapshotsRequest(pr, sha, size, (found[-1].created, found[-1].id) if found else after)
            found += (page := self._call("/v1/snapshots/list", request, wire.Snapshots).snapshots)
            if len(page) < size:
                break
        return found

    def delete(self, ids: Collection[str]) -> None:
        ordered = sorted(set(ids))
        for start in range(0, len(ordered), wire.MAX_IDS):
            self._call("/v1/snapshots/delete", wire.SnapshotIds(ordered[start : start + wire.MAX_IDS]), wire.Done)


class RemoteArtifacts:
    def __init__(self, caller: Caller) -> None:
        self._call = caller

    def put(self, content: bytes) -> str:
        self._call("/v1/artifacts/put", content, wire.Artifact)
        return hashed(content).hexdigest()

    def get(self, sha256: str) -> bytes | None:
        try:
            return verified(self._call.send("/v1/artifacts/get", wire.Artifact(sha256)), sha256)
        except NoArtifact:
            return None

    def unused(self, limit: int, *, after: str = "") -> dict[str, int]:
        found: dict[str, int] = {}
        while (size := min(limit - len(found), wire.MAX_PAGE)) > 0:
            request = wire.UnusedRequest(size, max(found, default=after))
            known = len(found)
            found |= self._call("/v1/artifacts/unused", request, wire.Unused).sizes
            if len(found) - known < size:
                break
        return found

    def delete(self, sha256: str) -> bool:
        return self._call("/v1/artifacts/delete", wire.Artifact(sha256), wire.Deleted).deleted
