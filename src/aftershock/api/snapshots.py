"""Finding, reading, moving and pruning the snapshots that checks have saved in the configured store."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Final

from msgspec.structs import replace

from aftershock import gate
from aftershock.api.workspace import StrPath, opened, uncollected
from aftershock.gate.evidence import codec as reading
from aftershock.gate.evidence.envelope import UnusableError
from aftershock.git.naming import configured_name, repository_name
from aftershock.model.answers.snapshots import Pruned, SavedCheck, Snapshot
from aftershock.model.errors import AftershockError
from aftershock.review.memory import records
from aftershock.review.outbox import parcels
from aftershock.review.snapshots import results, surfaces
from aftershock.review.snapshots.store import ArtifactStore, SnapshotStore
from aftershock.review.stores import connect as stores
from aftershock.review.stores.choice import access
from aftershock.review.stores.graph import storable
from aftershock.support.files import write_atomically
from aftershock.support.notices import notify

_PAGE: Final = 200
_DAY: Final = 86_400_000
_DIGITS: Final = re.compile("[0-9a-fA-F]{7,64}")


def list_snapshots(
    *, pr: int | None = None, sha: str | None = None, limit: int = 20, repo: StrPath = "."
) -> tuple[Snapshot, ...]:
    """The newest first. `sha` is a commit, or how a snapshot's id or evidence starts; `pr` 0 is no pull request."""
    if limit < 1:
        raise AftershockError(f"The limit is {limit}. Give 1 or more.")
    if pr is not None and not 0 <= pr < 2**53:
        raise AftershockError(f"{pr!r} is no number of a pull request. Give --pr a whole number, or 0 for none.")
    digits = "" if sha is None else _digits(sha, repo)
    with _opened(repo, write=False) as (connection, name):
        return tuple(islice(_each(connection.snapshots(name), pr=pr, sha=digits), min(limit, 2**31 - 1)))


def show_snapshot(sha: str, /, *, facts: bool = True, repo: StrPath = ".") -> SavedCheck:
    """All that was saved of a check. Without `facts`, the evidence is not fetched."""
    digits = _digits(sha, repo)
    with _opened(repo, write=False) as (connection, name):
        snapshot, artifacts = _one(connection.snapshots(name), digits, name), connection.artifacts(name)
        result = results.read(_artifact(artifacts, snapshot.result), _title(snapshot))
        content = _artifact(artifacts, snapshot.recording) if facts else None
    saved = SavedCheck(snapshot, result.engine, result.report, result.hypotheses, result.files, None)
    if content is None:
        return saved
    with uncollected():
        whole = gate.export(_read(snapshot, content).inputs.graph)
    definitions = tuple(it for it in whole.definitions if it.path in result.files)
    ids = {it.id for it in definitions}
    edges = tuple(edge for edge in whole.edges if edge.source in ids)
    return replace(saved, facts=replace(whole, definitions=definitions, edges=edges))


def prune_snapshots(
    *, older_than: float | None = None, keep: int | None = None, dry_run: bool = False, repo: StrPath = "."
) -> Pruned:
    """Remove the snapshots that are `older_than` so many days and not among the newest `keep`, then unused artifacts.

    With neither, only the artifacts go.
    """
    if not (0 <= (older_than or 0) < 1e9 and (keep or 0) >= 0):
        raise AftershockError("--older-than and --keep say what stays. Give each a number from 0 up.")
    before = 2**53 if older_than is None else records.now() - older_than * _DAY
    is_asked = older_than is not None or keep is not None
    gone: list[Snapshot] = []
    kept, used = 0, set[str]()
    with _opened(repo, write=not dry_run) as (connection, name):
        snapshots, artifacts = connection.snapshots(name), connection.artifacts(name)
        for page in _pages(snapshots):
            old = []
            for it in page:
                if is_asked and kept >= (keep or 0) and it.created <= before:
                    old.append(it)
                else:
                    kept += 1
                    used |= {it.result, it.recording}
            if old and not dry_run:
                snapshots.delete([it.id for it in old])
            gone += old
        if dry_run:
            freed = {sha256 for it in gone for sha256 in (it.result, it.recording)} - used
            return Pruned(tuple(gone), kept, len(freed.union(dict(_unused(artifacts)))), None)
        sizes = [size for sha256, size in _unused(artifacts) if artifacts.delete(sha256)]
    return Pruned(tuple(gone), kept, len(sizes), sum(sizes))


def export_snapshots(folder: StrPath, /, *, repo: StrPath = ".") -> int:
    """Write each snapshot, with its artifacts, as a file in `folder`. Returns how many."""
    number = 0
    with _opened(repo, write=False) as (connection, name), _explained(folder):
        Path(folder).mkdir(parents=True, exist_ok=True)  # so that a backup of none can be restored
        artifacts = connection.artifacts(name)
        for it in _each(connection.snapshots(name)):
            saved = results.Saved(it, _artifact(artifacts, it.result), _artifact(artifacts, it.recording))
            write_atomically(Path(folder, f"{it.id}.snapshot"), parcels.packed(saved.parcel(name)))
            number += 1
    return number


def import_snapshots(folder: StrPath, /, *, repo: StrPath = ".") -> int:
    """Store the snapshots in `folder` as this repository's. Returns how many it has; a repeat adds nothing."""
    with _explained(folder):
        files = sorted(file for file in Path(folder).iterdir() if file.suffix == ".snapshot")
    with _opened(repo, write=True) as (connection, name), _explained(folder):
        for file in files:
            try:
                saved = results.of_parcel(parcels.read(file))
            except ValueError as error:
                raise parcels.damaged(file) from error
            saved.send(connection, name)
    return len(files)


def names_snapshot(text: str, repo: StrPath) -> bool:
    """Whether what is no file could be looked up."""
    try:
        return bool(_digits(text, repo))
    except AftershockError:
        return False


def fetch_evidence(sha: str, repo: StrPath) -> tuple[reading.Recording, str]:
    """And what to call it."""
    digits = _digits(sha, repo)
    with _opened(repo, write=False) as (connection, name):
        snapshot = _one(connection.snapshots(name), digits, name)
        content = _artifact(connection.artifacts(name), snapshot.recording)
    return _read(snapshot, content), _title(snapshot)


@contextmanager
def _opened(repo: StrPath, *, write: bool) -> Iterator[tuple[stores.Connection, str]]:
    if not (url := stores.configured_url()):
        raise AftershockError("Snapshots are kept only in a store that is named. Set AFTERSHOCK_STORE_URL.")
    if not (name := configured_name()):  # with a name, no clone is needed
        with opened(repo, None, False, None) as workspace:
            name = repository_name(workspace.repo)
    with access("snapshot", url, storable(name), write=write) as (connection, _):
        yield connection, storable(name)


def _digits(typed: str, repo: StrPath) -> str:
    if _DIGITS.fullmatch(typed):
        return typed.lower()
    with opened(repo, None, False, None) as workspace:
        if commit := workspace.repo.find(typed):
            return commit
    raise AftershockError(f"{typed!r} names no snapshot. Give a commit, or 7 or more digits of an id or an evidence.")


def _pages(store: SnapshotStore, *, pr: int | None = None, sha: str = "") -> Iterator[list[Snapshot]]:
    after = None
    while page := store.page(_PAGE, pr=pr, sha=sha, after=after):
        yield [it for it in page if not surfaces.is_surface(it)]
        if len(page) < _PAGE:
            return
        after = page[-1].created, page[-1].id


def _each(store: SnapshotStore, *, pr: int | None = None, sha: str = "") -> Iterator[Snapshot]:
    return (snapshot for page in _pages(store, pr=pr, sha=sha) for snapshot in page)


def _unused(store: ArtifactStore) -> Iterator[tuple[str, int]]:
    after = ""
    while page := store.unused(_PAGE, after=after):
        yield from page.items()
        after = max(page)


def _one(store: SnapshotStore, digits: str, repository: str) -> Snapshot:
    """The newest; of a commit's, the newest that checked the commit itself."""
    found = list(_each(store, sha=digits))
    if not found:
        raise AftershockError(
            f"The store has no snapshot of {digits} for {repository!r}. See `aftershock snapshots list`; "
            "if the store was down during the check, run `aftershock memory sync` where that ran."
        )
    if len({sha for it in found for sha in (it.id, it.evidence, it.commit) if sha.startswith(digits)}) > 1:
        raise AftershockError(f"More than one id, evidence or commit starts with {digits}. Give more digits.")
    chosen = min(found, key=lambda it: bool(it.uncommitted))
    if chosen.commit.startswith(digits):
        if chosen.uncommitted:
            notify(f"Only uncommitted work on that commit was checked, so this is of the {chosen.uncommitted}.")
        if (runs := len({it.evidence for it in found if it.uncommitted == chosen.uncommitted})) > 1:
            notify(f"This is the latest of {runs} results: `aftershock snapshots list --sha {digits[:12]}` has all.")
    return chosen


def _artifact(store: ArtifactStore, sha256: str) -> bytes:
    if (content := store.get(sha256)) is None:
        raise AftershockError(
            f"The artifact {sha256} is missing. Set AFTERSHOCK_ARTIFACT_URL as it was for the check, or run that again."
        )
    return content


def _read(snapshot: Snapshot, content: bytes) -> reading.Recording:
    try:
        recording = reading.read(io.BytesIO(content))
    except UnusableError as error:
        raise AftershockError(f"{_title(snapshot)} {error}") from error
    if recording.outcome.evidence != snapshot.evidence:
        raise AftershockError(f"{_title(snapshot)} has been altered: it holds other evidence. Run that check again.")
    return recording


def _title(snapshot: Snapshot) -> str:
    return f"The snapshot {snapshot.id[:12]}"


@contextmanager
def _explained(folder: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AftershockError(f"Cannot use {os.fspath(folder)!r}: {error.strerror}. Name another folder.") from error
