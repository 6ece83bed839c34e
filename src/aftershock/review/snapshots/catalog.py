"""Find, read, copy and prune the snapshots in a store."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from msgspec import UNSET
from msgspec.structs import replace

from aftershock import gate
from aftershock.gate.evidence import codec
from aftershock.gate.evidence.envelope import UnusableError
from aftershock.model.answers.report import GraphExport
from aftershock.model.answers.snapshots import Pruned, SavedCheck, Snapshot
from aftershock.model.errors import AftershockError
from aftershock.review.snapshots.bundle import Bundle, read_result
from aftershock.review.snapshots.slots import FOOTPRINTS, SURFACE
from aftershock.review.stores.interface import Store
from aftershock.support.files import write_atomically
from aftershock.support.notices import notify

_PAGE: Final = 200


def listed(store: Store, *, pr: int | None = None, sha: str = "") -> Iterator[Snapshot]:
    """The newest first, read a page at a time."""
    return (snapshot for page in _pages(store, pr, sha) for snapshot in page)


def find(store: Store, digits: str) -> Snapshot:
    """The newest whose id, evidence or commit starts so; of a commit's, the newest that checked the commit itself."""
    if not (found := list(listed(store, sha=digits))):
        raise AftershockError(
            f"The store has no snapshot of {digits} for {store.repository!r}. See `aftershock snapshots list`; "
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


def title(snapshot: Snapshot) -> str:
    return f"The snapshot {snapshot.id[:12]}"


def saved_check(store: Store, snapshot: Snapshot, *, with_facts: bool) -> SavedCheck:
    result, facts = read_result(_artifact(store, snapshot.result), title(snapshot)), None
    if with_facts:
        whole = gate.export(recording(store, snapshot).inputs.graph)
        definitions = tuple(it for it in whole.definitions if it.path in result.files)
        ids = {it.id for it in definitions}
        edges = tuple(it for it in whole.edges if it.source in ids)
        guesses = (replace(it, sources=tuple(at for at in it.sources if at.id in ids)) for it in whole.guesses or ())
        facts = GraphExport(whole.schema, definitions, edges, tuple(it for it in guesses if it.sources) or UNSET)
    return SavedCheck(snapshot, result.engine, result.report, result.hypotheses, result.files, facts)


def recording(store: Store, snapshot: Snapshot) -> codec.Recording:
    try:
        found = codec.read(io.BytesIO(_artifact(store, snapshot.recording)))
    except UnusableError as error:
        raise AftershockError(f"{title(snapshot)} {error}") from error
    if found.outcome.evidence != snapshot.evidence:
        raise AftershockError(f"{title(snapshot)} has been altered: it holds other evidence. Run that check again.")
    return found


def export(store: Store, folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)  # so that a backup of none can be restored
    snapshots = list(listed(store))
    for it in snapshots:
        bundle = Bundle(it, _artifact(store, it.result), _artifact(store, it.recording))
        write_atomically(folder / f"{it.id}.snapshot", bundle.parcel(store.repository).packed())
    return len(snapshots)


def prune(store: Store, *, keep: int, until: float, dry_run: bool) -> Pruned:
    """Remove those that were created `until` then and are not among the newest `keep`, and then unused artifacts."""
    gone: list[Snapshot] = []
    kept, used = 0, set[str]()
    for page in _pages(store):
        old = []
        for it in page:
            if kept >= keep and it.created <= until:
                old.append(it)
            else:
                kept += 1
                used |= {it.result, it.recording}
        # Page by page, so that a check which renews an old snapshot has little time to come between.
        if old and not dry_run:
            store.snapshots.delete([it.id for it in old])
        gone += old
    if dry_run:
        freed = {sha256 for it in gone for sha256 in (it.result, it.recording)} - used
        return Pruned(tuple(gone), kept, len(freed.union(dict(_unused(store)))), None)
    sizes = [size for sha256, size in _unused(store) if store.artifacts.delete(sha256)]
    return Pruned(tuple(gone), kept, len(sizes), sum(sizes))


def _pages(store: Store, pr: int | None = None, sha: str = "") -> Iterator[list[Snapshot]]:
    after = None
    while page := store.snapshots.page(_PAGE, pr=pr, sha=sha, after=after):
        yield [it for it in page if not SURFACE.holds(it) and not FOOTPRINTS.holds(it)]
        if len(page) < _PAGE:
            return
        after = page[-1].created, page[-1].id


def _unused(store: Store) -> Iterator[tuple[str, int]]:
    after = ""
    while page := store.artifacts.unused(_PAGE, after=after):
        yield from page.items()
        after = max(page)


def _artifact(store: Store, sha256: str) -> bytes:
    if (content := store.artifacts.get(sha256)) is None:
        raise AftershockError(
            f"The artifact {sha256} is missing. Set AFTERSHOCK_ARTIFACT_URL as it was for the check, or run that again."
        )
    return content
