"""The snapshots that checks save in the configured store."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Final

from aftershock import git
from aftershock.api.workspace import StrPath, Workspace, opened, uncollected
from aftershock.gate.evidence.codec import Recording
from aftershock.gate.evidence.inputs import Inputs
from aftershock.git.remotes import configured_name, repository_name
from aftershock.model.answers.report import Report
from aftershock.model.answers.snapshots import Pruned, SavedCheck, Snapshot
from aftershock.model.errors import AftershockError
from aftershock.review import stores
from aftershock.review.snapshots import bundle, catalog
from aftershock.review.stores.interface import UNLIMITED, Store, storable
from aftershock.review.stores.settings import configured_url
from aftershock.support import clock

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
    with _store(repo, write=False) as store:
        return tuple(islice(catalog.listed(store, pr=pr, sha=digits), min(limit, UNLIMITED)))


def show_snapshot(sha: str, /, *, facts: bool = True, repo: StrPath = ".") -> SavedCheck:
    """All that was saved of a check. Without `facts`, the evidence is not fetched."""
    digits = _digits(sha, repo)
    with _store(repo, write=False) as store, uncollected():
        return catalog.saved_check(store, catalog.find(store, digits), with_facts=facts)


def prune_snapshots(
    *, older_than: float | None = None, keep: int | None = None, dry_run: bool = False, repo: StrPath = "."
) -> Pruned:
    """Remove the snapshots that are `older_than` so many days and not among the newest `keep`, then unused artifacts.

    With neither, only the artifacts go.
    """
    if not (0 <= (older_than or 0) < 1e9 and (keep or 0) >= 0):
        raise AftershockError("--older-than and --keep say what stays. Give each a number from 0 up.")
    until = 2**53 if older_than is None else clock.now() - older_than * _DAY
    if keep is None:
        keep = UNLIMITED if older_than is None else 0
    with _store(repo, write=not dry_run) as store:
        return catalog.prune(store, keep=keep, until=until, dry_run=dry_run)


def export_snapshots(folder: StrPath, /, *, repo: StrPath = ".") -> int:
    """Write each snapshot, with its artifacts, as a file in `folder`. Returns how many."""
    with _store(repo, write=False) as store, _explained(folder):
        return catalog.export(store, Path(folder))


def import_snapshots(folder: StrPath, /, *, repo: StrPath = ".") -> int:
    """Store the snapshots in `folder` as this repository's. Returns how many it has; a repeat adds nothing."""
    with _explained(folder):
        files = sorted(file for file in Path(folder).iterdir() if file.suffix == ".snapshot")
    with _store(repo, write=True) as store, _explained(folder):
        for file in files:
            bundle.read_bundle(file)[0].put(store)
    return len(files)


def save_snapshot(
    workspace: Workspace,
    ends: git.Comparison,
    inputs: Inputs,
    report: Report,
    recording: bytes | None,
    warn_exit_code: int,
    source_url: str,
    *,
    pr: int | None,
) -> None:
    """`recording` is the evidence file, if it has been made already. Nothing that happens here reaches the report."""
    from aftershock.forges.events import event_of_ci
    from aftershock.gate.evidence.codec import written
    from aftershock.review.context.edit import Edit
    from aftershock.review.context.hypotheses import hypotheses

    def make() -> bundle.Bundle:
        evidence = recording or written(inputs, report, warn_exit_code, source_url, quickly=True)
        number = pr or ((event := event_of_ci()) and event.number) or 0
        suspected = None
        if inputs.orbit is None:  # hypotheses are drawn from parsed code
            facts = workspace.index(inputs.policy).facts
            suspected = hypotheses(Edit(inputs.graph, inputs.change, ends.base, ends.head, facts))
        number = number if 0 < number < 2**53 else 0
        return bundle.of_check(workspace.repo, ends, inputs.change, report, suspected, evidence, number)

    bundle.save(workspace.repo, make)


def names_snapshot(text: str, repo: StrPath) -> bool:
    """Whether an argument that is no file could name a snapshot."""
    try:
        return bool(_digits(text, repo))
    except AftershockError:
        return False


def fetch_evidence(sha: str, repo: StrPath) -> tuple[Recording, str]:
    """And what to call it."""
    digits = _digits(sha, repo)
    with _store(repo, write=False) as store:
        snapshot = catalog.find(store, digits)
        return catalog.recording(store, snapshot), catalog.title(snapshot)


@contextmanager
def _store(repo: StrPath, *, write: bool) -> Iterator[Store]:
    if not (url := configured_url()):
        raise AftershockError("Snapshots are kept only in a store that is named. Set AFTERSHOCK_STORE_URL.")
    if not (name := configured_name()):  # with a name, no clone is needed
        with opened(repo, None, False, None) as workspace:
            name = repository_name(workspace.repo)
    with stores.Location(url, storable(name)).open("snapshot", write=write) as store:
        yield store


def _digits(typed: str, repo: StrPath) -> str:
    if _DIGITS.fullmatch(typed):
        return typed.lower()
    with opened(repo, None, False, None) as workspace:
        if commit := workspace.repo.find(typed):
            return commit
    raise AftershockError(f"{typed!r} names no snapshot. Give a commit, or 7 or more digits of an id or an evidence.")


@contextmanager
def _explained(folder: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AftershockError(f"Cannot use {os.fspath(folder)!r}: {error.strerror}. Name another folder.") from error
