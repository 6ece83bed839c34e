"""A repository's latest surface in a store.

It is an artifact, which a row among the repository's snapshots keeps alive and points to. So every store and every
server has a place for it, under the tokens that it has. Those rows share one made-up `evidence`, by which they are
found here and passed over by the code that lists or prunes snapshots.
"""

from contextlib import suppress
from hashlib import sha256
from typing import Final

from aftershock.model.answers.memory import Forbidden
from aftershock.model.answers.snapshots import Snapshot
from aftershock.review.stores.interface import SnapshotStore, Store
from aftershock.support import clock

_MARK: Final = sha256(b"aftershock surface").hexdigest()
_MOST: Final = 100
"""How many rows one export looks at, to remove the old ones."""
_KEPT: Final = 2
"""The one before the latest stays, for a reader that has just been pointed to it."""


def is_surface(snapshot: Snapshot) -> bool:
    return snapshot.evidence == _MARK


def put(store: Store, content: bytes) -> None:
    snapshots, artifacts = store.snapshots, store.artifacts
    before = snapshots.page(_MOST, sha=_MARK)
    artifact = artifacts.put(content)
    created = max([clock.now(), *(it.created + 1 for it in before)])  # the clocks of two runners may differ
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


def get(store: Store) -> bytes | None:
    latest = store.snapshots.page(1, sha=_MARK)
    return store.artifacts.get(latest[0].result) if latest else None
