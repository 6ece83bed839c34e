"""A repository's latest surface in a store.

It is an artifact, which a row among the repository's snapshots keeps alive and points to. So every store and every
server has a place for it, under the tokens that it has. Those rows share one `evidence`, by which they are found, and
by which all that lists or prunes snapshots passes them over.
"""

from contextlib import suppress
from hashlib import sha256
from typing import Final

from aftershock.model.answers.memory import Forbidden
from aftershock.model.answers.snapshots import Snapshot
from aftershock.review.memory import records
from aftershock.review.snapshots.store import SnapshotStore
from aftershock.review.stores.connect import Connection

_MARK: Final = sha256(b"aftershock surface").hexdigest()
_MOST: Final = 100
_KEPT: Final = 2
"""The one before the latest stays, for a reader that has just been pointed to it."""


def is_surface(snapshot: Snapshot) -> bool:
    return snapshot.evidence == _MARK


def put(connection: Connection, repository: str, content: bytes) -> None:
    snapshots, artifacts = connection.snapshots(repository), connection.artifacts(repository)
    before = snapshots.page(_MOST, sha=_MARK)
    artifact = artifacts.put(content)
    created = max([records.now(), *(it.created + 1 for it in before)])  # the clocks of two runners may differ
    id = sha256(f"{_MARK}{artifact}".encode()).hexdigest()
    snapshots.put(Snapshot(id, 0, "", "surface", _MARK, "PASS", 0, artifact, artifact, created))
    if old := [it for it in before if it.id != id][_KEPT - 1 :]:
        with suppress(Forbidden):  # another export has removed one, and a server knows it for a surface no more
            snapshots.delete([it.id for it in old])
        for it in old:
            artifacts.delete(it.result)


def replaced(snapshots: SnapshotStore) -> set[str]:
    """The ids of all but the latest, with room for those that came since an export looked."""
    return {it.id for it in snapshots.page(2 * _MOST, sha=_MARK)[1:]}


def get(connection: Connection, repository: str) -> bytes | None:
    latest = connection.snapshots(repository).page(1, sha=_MARK)
    return connection.artifacts(repository).get(latest[0].result) if latest else None
