"""Send the writes that were kept. One that fails stays, and holds back no other.

No refusal is taken for final, since a limit can be raised and a token replaced.
"""

import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Final

from aftershock.api.workspace import Workspace
from aftershock.model.answers.memory import Forbidden, MemoryUnavailable
from aftershock.model.errors import cause_of
from aftershock.model.words import count
from aftershock.review.memory import records
from aftershock.review.outbox import parcels, unsent
from aftershock.review.outbox.folder import Outbox
from aftershock.review.outbox.parcels import Unusable
from aftershock.review.snapshots import results
from aftershock.review.stores import connect as stores
from aftershock.review.stores.choice import access, data_folder, store_and_name
from aftershock.support.notices import notify

_TIMEOUTS_TO_LOSE: Final = 2

_Failures = dict[Path, str]
"""The cause of each."""


def send_kept(workspace: Workspace) -> MemoryUnavailable | None:
    """Raises if the store is down. If it only refuses some writes, the error is returned, for when all else is done.

    A file goes only once it is stored, and the store knows a write that comes again.
    """
    outbox = Outbox(data_folder(workspace.repo))
    if not (files := outbox.files()):
        return None
    if not stores.configured_url():
        notify(f"{count(len(files), 'write')} for a shared store cannot be sent. Set AFTERSHOCK_STORE_URL.")
        return None
    sender = _Sender(workspace, outbox)
    failures: _Failures = {}
    try:
        sender.raise_if_down()
        for suffix in (".review", ".snapshot"):  # apart, since a bucket may hang while its database works
            failures |= sender.send([file for file in files if file.suffix == suffix])
    finally:
        notify(f"Sent {sender.sent:,} of {count(len(files), 'kept write')}.")
    if not failures:
        return None
    *others, last = _by_cause(failures)
    notify(*others)
    return MemoryUnavailable(last)


class _Sender:
    def __init__(self, workspace: Workspace, outbox: Outbox) -> None:
        self._workspace, self._outbox = workspace, outbox
        self._url, self._name = store_and_name(workspace.repo)
        self.sent = 0

    def send(self, files: list[Path]) -> _Failures:
        """In order. If failures use up the time, they go to the back, so that the next run begins with the rest."""
        failures: _Failures = {}
        patience = _TIMEOUTS_TO_LOSE * stores.timeout()
        for file in files:
            if patience <= 0:
                return {self._outbox.postpone(failed): cause for failed, cause in failures.items()}
            start = time.monotonic()
            try:
                self._send(file)
                file.unlink(missing_ok=True)
                self.sent += 1
            except Unusable as error:
                notify(str(error))
            except Exception as error:
                if not file.exists():  # another run has sent it
                    continue
                self.raise_if_down()
                failures[file] = cause_of(error)
                patience -= time.monotonic() - start
        return failures

    def raise_if_down(self) -> None:
        """A failure seldom says whether it is the store's or the write's. The least of reads does."""
        # One that forbids this does answer, and a write may be another repository's.
        with suppress(Forbidden), access("memory", self._url, self._name, write=False) as (connection, _):
            connection.graph(self._name).get([records.file_id("")])

    def _send(self, file: Path) -> None:
        parcel = parcels.read(file)
        if parcel.kind == "review":
            unsent.record(self._workspace, self._url, parcel, file)
            return
        try:
            saved = results.of_parcel(parcel)
        except ValueError as error:
            raise parcels.damaged(file) from error
        with access("snapshot", self._url, parcel.repository, write=True) as (connection, _):
            saved.send(connection, parcel.repository)


def _by_cause(failures: _Failures) -> list[str]:
    files = defaultdict(list)
    for file, cause in failures.items():
        files[cause].append(file)
    return [
        f"{str(first)!r}{f' and {len(more):,} more' if more else ''} could not be stored. {cause} "
        "The next sync tries again, unless you delete the file."
        for cause, (first, *more) in files.items()
    ]
