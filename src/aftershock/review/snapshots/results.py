"""A check's whole result as a snapshot and its two artifacts, and the order in which a store is given them.

The result is a stored format (docs/snapshots.md): a field keeps its name and meaning for ever, and a new one needs a
default. The report is kept as the JSON that was printed, and is never read as today's model.
"""

import json
import time
from hashlib import sha256
from typing import Any, Final

import msgspec
from msgspec import Struct

from aftershock.gate.evidence.envelope import MOST_BYTES
from aftershock.gate.evidence.inputs import canonical, digest
from aftershock.model.answers.context import Hypothesis
from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.model.answers.report import Report
from aftershock.model.answers.snapshots import Snapshot
from aftershock.model.errors import AftershockError
from aftershock.model.version import __version__
from aftershock.review.memory import records
from aftershock.review.outbox.parcels import Parcel
from aftershock.review.stores.connect import Connection
from aftershock.review.stores.graph import Conflict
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


class Saved(Struct, frozen=True):
    snapshot: Snapshot
    result: bytes
    recording: bytes

    def send(self, connection: Connection, repository: str) -> None:
        artifacts = connection.artifacts(repository)
        for pause in _PAUSES:
            try:
                artifacts.put(self.recording)
                artifacts.put(self.result)
                return connection.snapshots(repository).put(self.snapshot)
            except Conflict:
                time.sleep(pause)
        raise MemoryUnavailable("A prune is removing the same artifact. Try again, in an hour if that prune died.")

    def parcel(self, repository: str) -> Parcel:
        return Parcel("snapshot", repository, msgspec.to_builtins(self.snapshot), [self.result, self.recording])


def of_check(
    report: Report,
    hypotheses: tuple[Hypothesis, ...] | None,
    files: dict[str, str],
    recording: bytes,
    *,
    pr: int,
    commit: str,
    uncommitted: str,
) -> Saved:
    whole = {"format": _FORMAT, "version": _VERSION, "engine": __version__}
    content = canonical(whole | {"report": report, "hypotheses": hypotheses, "files": files})
    result = _GZIP.compress(content, 1)
    hashes = sha256(result).hexdigest(), sha256(recording).hexdigest()
    said = pr, commit, uncommitted, report.evidence, report.verdict, round(report.risk.score, 1), *hashes
    return Saved(Snapshot(digest(said), *said, records.now()), result, recording)


def of_parcel(parcel: Parcel) -> Saved:
    """Raises `ValueError` for one that does not hold a snapshot and its artifacts."""
    snapshot = msgspec.convert(parcel.about, Snapshot)
    if [sha256(blob).hexdigest() for blob in parcel.blobs] != [snapshot.result, snapshot.recording]:
        raise ValueError
    return Saved(snapshot, *parcel.blobs)


def read(content: bytes, name: str) -> Result:
    try:
        table = json.loads(_GZIP.decompress(content))
        if table["version"] > _VERSION:
            raise AftershockError(f"{name} is in version {table['version']} of its format. Upgrade aftershock.")
        return msgspec.convert(table, Result)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise AftershockError(f"{name} holds no result of a check. Run that check again.") from error
