"""A check's whole result as a snapshot and its two artifacts, and how they get into a store.

The result is a stored format: a field keeps its name and meaning for ever, and a new one needs a
default. The report is kept as the JSON that was printed, and is never read as today's model.
"""

import json
import time
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, Final

import msgspec
from msgspec import Struct

from aftershock import git
from aftershock.gate.evidence.envelope import MOST_BYTES
from aftershock.gate.evidence.inputs import canonical, changed_paths, digest
from aftershock.model.answers.context import Hypothesis
from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.model.answers.report import Report
from aftershock.model.answers.snapshots import Snapshot
from aftershock.model.change import Change
from aftershock.model.errors import AftershockError, cause_of
from aftershock.model.version import __version__
from aftershock.review import outbox, stores
from aftershock.review.memory import records
from aftershock.review.stores.interface import Conflict, Store
from aftershock.review.stores.settings import configured_url
from aftershock.support import clock, telemetry
from aftershock.support.compression import BoundedGzip

_FORMAT: Final = "aftershock-result"
_VERSION: Final = 1
_GZIP: Final = BoundedGzip(always_allowed=MOST_BYTES, most_bytes=MOST_BYTES)
_PAUSES: Final = (0.1, 0.4, 1.5)


class Result(Struct):
    format: str
    version: int
    engine: str
    report: dict[str, Any]
    hypotheses: list[dict[str, Any]] | None
    files: dict[str, str]
    """The blob of each changed or impacted file. Their facts are in the evidence, and are not stored twice."""


class Bundle(Struct, frozen=True):
    snapshot: Snapshot
    result: bytes
    recording: bytes
    """The evidence file."""

    def put(self, store: Store) -> None:
        for pause in _PAUSES:
            try:
                store.artifacts.put(self.recording)
                store.artifacts.put(self.result)
                return store.snapshots.put(self.snapshot)
            except Conflict:
                time.sleep(pause)
        raise MemoryUnavailable("A prune is removing the same artifact. Try again, in an hour if that prune died.")

    def parcel(self, repository: str) -> outbox.Parcel[Snapshot]:
        return outbox.Parcel("snapshot", repository, self.snapshot, [self.result, self.recording])


def of_check(
    repo: git.Repository,
    ends: git.Comparison,
    change: Change,
    report: Report,
    hypotheses: tuple[Hypothesis, ...] | None,
    recording: bytes,
    pr: int,
) -> Bundle:
    paths = {*report.files.changed, *report.files.impacted} & ends.head.files.keys()
    header = {"format": _FORMAT, "version": _VERSION, "engine": __version__}
    body = {"report": report, "hypotheses": hypotheses, "files": {path: ends.head.files[path] for path in paths}}
    result = _GZIP.compress(canonical(header | body), 1)
    hashes = sha256(result).hexdigest(), sha256(recording).hexdigest()
    fields = pr, *_what_was_checked(repo, ends, change), report.evidence, report.verdict, round(report.risk.score, 1)
    return Bundle(Snapshot(digest((*fields, *hashes)), *fields, *hashes, clock.now()), result, recording)


def _what_was_checked(repo: git.Repository, ends: git.Comparison, change: Change) -> tuple[str, str]:
    """The commit, and what was checked in its place. CI checks a commit out, and names none."""
    if ends.head_name == "patch":
        return ends.base_commit, ends.head_name
    if ends.head_name not in ("working tree", "index"):
        return ends.head_name, ""
    committed = repo.tree(tip := repo.resolve("HEAD")).files
    paths = committed.keys() | changed_paths(change)
    return tip, "" if all(committed.get(path) == ends.head.files.get(path) for path in paths) else ends.head_name


def save(repo: git.Repository, make: Callable[[], Bundle]) -> None:
    """To the shared store, or else to the outbox. Any failure is only a warning, so that the check's answer stands."""
    try:
        location = stores.locate(repo)
        if not configured_url():
            return
        bundle = make()
    except Exception as error:
        telemetry.emit("context_graph_persist_failed", {"subject": "snapshot", "error": cause_of(error)})
        outbox.warn_unstored(f"No snapshot could be made. {cause_of(error)}")
        return
    id, name, size = bundle.snapshot.id, location.repository, len(bundle.result) + len(bundle.recording)
    try:
        outbox.write_in_time(location, "snapshot", bundle.put, snapshot=id, artifacts=2, bytes=size)
    except AftershockError as error:
        try:
            outbox.warn_unstored(outbox.Outbox(repo).keep(bundle.parcel(name), error, records.digest(name, id)))
        except AftershockError as loss:
            outbox.warn_unstored(str(loss))


def send_kept(file: Path, url: str) -> None:
    bundle, repository = read_bundle(file)
    with stores.Location(url, repository).open("snapshot", write=True) as store:
        bundle.put(store)


def read_bundle(file: Path) -> tuple[Bundle, str]:
    """With the name of its repository."""
    parcel = outbox.read_parcel(file, Snapshot)
    if [sha256(blob).hexdigest() for blob in parcel.blobs] != [parcel.about.result, parcel.about.recording]:
        raise outbox.Damaged(file)
    return Bundle(parcel.about, *parcel.blobs), parcel.repository


def read_result(content: bytes, name: str) -> Result:
    try:
        table = json.loads(_GZIP.decompress(content))
        if table["version"] > _VERSION:
            raise AftershockError(f"{name} is in version {table['version']} of its format. Upgrade aftershock.")
        return msgspec.convert(table, Result)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise AftershockError(f"{name} holds no result of a check. Run that check again.") from error
