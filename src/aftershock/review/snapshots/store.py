"""The stores of one repository's snapshots and artifacts. Any method may raise `MemoryUnavailable`.

A writer puts the artifacts and then the snapshot. Putting an artifact claims it until that snapshot comes, and only
what is neither claimed nor referred to can be deleted, so pruning needs no lock against a check that is saving.
"""

from collections.abc import Collection
from hashlib import sha256
from typing import Protocol

from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.model.answers.snapshots import Snapshot


class SnapshotStore(Protocol):
    def put(self, snapshot: Snapshot) -> None:
        """One that is there only takes the later `created`. Raises `Conflict` if it lacks one of its artifacts."""

    def page(
        self, limit: int, *, pr: int | None = None, sha: str = "", after: tuple[int, str] | None = None
    ) -> list[Snapshot]:
        """The newest first. `sha` is how the id, the evidence or the commit starts, in lower-case hex digits.

        `after` has the `created` and the `id` of the last on the page before.
        """

    def delete(self, ids: Collection[str]) -> None:
        """Their artifacts stay."""


class ArtifactStore(Protocol):
    def put(self, content: bytes) -> str:
        """Returns its SHA-256. Raises `Conflict` while the same content is being deleted."""

    def get(self, sha256: str) -> bytes | None:
        """Checked against its hash. None for one that was never put, or has been deleted."""

    def unused(self, limit: int, *, after: str = "") -> dict[str, int]:
        """The size of each that is neither claimed nor referred to, in the order of their hashes."""

    def delete(self, sha256: str) -> bool:
        """Only if it is still unused. Returns whether it was."""


def verified(content: bytes, expected: str) -> bytes:
    if sha256(content).hexdigest() != expected:
        raise MemoryUnavailable(
            f"The artifact {expected} is damaged: it does not match its hash. Restore it, or run that check again."
        )
    return content
