"""A place in a store for the latest version of one thing of a repository's.

That is an artifact, which a row among the repository's snapshots keeps alive and points to. So every store and every
server has room for it. The rows of a slot share one made-up `evidence`, by which they are found here and passed over
by the code that lists or prunes snapshots.
"""

from contextlib import suppress
from hashlib import sha256
from typing import Final

from aftershock.model.answers.memory import Forbidden
from aftershock.model.answers.snapshots import Snapshot
from aftershock.review.stores.interface import SnapshotStore, Store
from aftershock.support import clock

_MOST: Final = 100
"""How many rows one writer looks at, to remove the old ones."""
_KEPT: Final = 2
"""The one before the latest stays, for a reader that has just been pointed to it."""


class Slot:
    def __init__(self, name: str, *, reserved_digits: int = 0) -> None:
        """The ids of its rows start with so many digits of its mark, by which a server tells them from all others."""
        self._name, self._mark = name, sha256(f"aftershock {name}".encode()).hexdigest()
        self._prefix = self._mark[:reserved_digits]

    def holds(self, snapshot: Snapshot) -> bool:
        return snapshot.evidence == self._mark

    def is_touched_by(self, snapshot: Snapshot) -> bool:
        """Whether a look-up would find this row, or putting it could renew one of the slot's."""
        names = snapshot.id, snapshot.evidence, snapshot.commit
        return any(it.startswith(self._prefix or self._mark) for it in names)

    def put(self, store: Store, content: bytes) -> None:
        snapshots, artifacts = store.snapshots, store.artifacts
        before = snapshots.page(_MOST, sha=self._mark)
        artifact = artifacts.put(content)
        created = max([clock.now(), *(it.created + 1 for it in before)])  # the clocks of two runners may differ
        id = self._prefix + sha256(f"{self._mark}{artifact}".encode()).hexdigest()[len(self._prefix) :]
        snapshots.put(Snapshot(id, 0, "", self._name, self._mark, "PASS", 0, artifact, artifact, created))
        if old := [it for it in before if it.id != id][_KEPT - 1 :]:
            with suppress(Forbidden):  # another writer has removed one, and a server knows it for the slot's no more
                snapshots.delete([it.id for it in old])
            for it in old:
                artifacts.delete(it.result)

    def replaced(self, snapshots: SnapshotStore) -> set[str]:
        """The ids of all but the latest, with room for those that came since a writer looked."""
        return {it.id for it in snapshots.page(2 * _MOST, sha=self._mark)[1:]}

    def get(self, store: Store) -> bytes | None:
        latest = store.snapshots.page(1, sha=self._mark)
        return store.artifacts.get(latest[0].result) if latest else None


SURFACE: Final = Slot("surface")
FOOTPRINTS: Final = Slot("footprints", reserved_digits=32)
