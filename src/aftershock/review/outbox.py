"""The outbox pattern: a write that a store does not take in time waits as a file, until `memory sync` sends it.

Delivery is at least once. A file goes only when it is stored, and the store knows a write that comes again. No refusal
is taken for final, since a limit can be raised and a token replaced. Runs share the folder without a lock.

A parcel is a stored format: a line of JSON, and then the blobs whose sizes and hashes it gives.
"""

import json
import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from hashlib import sha256
from pathlib import Path
from typing import Final, Generic, Literal, TypeVar, get_args

import msgspec
from msgspec import Struct

from aftershock import git
from aftershock.model.answers.memory import Forbidden, MemoryUnavailable, Outage
from aftershock.model.errors import AftershockError, cause_of
from aftershock.model.words import count
from aftershock.review import stores
from aftershock.review.stores import settings
from aftershock.review.stores.interface import Store, node_id
from aftershock.support import clock
from aftershock.support.files import write_atomically
from aftershock.support.notices import notify, warn

MAX_BYTES: Final = 256 * 2**20
MAX_FILES: Final = 1000
_FORMAT: Final = "aftershock-write"
_VERSION: Final = 1
_TIMEOUTS_TO_LOSE: Final = 2
"""How many of the store's time limits one sync may spend on the failures of one kind of parcel."""
_AUTHOR: Final = re.compile(rb'"author": ("(?:[ !#-[\]-~]|\\["\\/bfnrt]|\\u[0-9a-f]{4})+")')
"""A string of JSON, as `Parcel.packed` writes it."""

Kind = Literal["review", "snapshot"]
_T = TypeVar("_T")
_waits: Final[ContextVar[list[float]]] = ContextVar("waits")


class Unsendable(AftershockError):
    """One file cannot be sent, whatever the state of the store."""


class Damaged(Unsendable):
    def __init__(self, file: Path) -> None:
        super().__init__(f"{str(file)!r} is damaged. Get a whole copy, or delete it.")


class Parcel(Struct, Generic[_T], frozen=True):
    """A write as a file. `about` is a struct, which each kind defines."""

    kind: Kind
    repository: str
    about: _T
    blobs: list[bytes]

    def packed(self) -> bytes:
        blobs = [(len(blob), sha256(blob).hexdigest()) for blob in self.blobs]
        header = _Header(_FORMAT, _VERSION, self.kind, self.repository, self.about, blobs)
        # Not msgspec's encoder, which refuses the lone surrogates of a path that is not UTF-8.
        return b"".join((json.dumps(msgspec.to_builtins(header)).encode(), b"\n", *self.blobs))


class _Header(Struct):
    format: str
    version: int
    kind: Kind
    repository: str
    about: object
    blobs: list[tuple[int, str]]


def read_parcel(file: Path, about: type[_T]) -> Parcel[_T]:
    """Raises `Unsendable` or `OSError`."""
    first_line, _, rest = file.read_bytes().partition(b"\n")
    try:
        fields = json.loads(first_line)
        if fields["format"] != _FORMAT:
            raise Damaged(file)
        if fields["version"] > _VERSION:
            raise Unsendable(f"{str(file)!r} is in version {fields['version']} of its format. Upgrade aftershock.")
        header = msgspec.convert(fields, _Header)
        parcel, start = Parcel(header.kind, header.repository, msgspec.convert(header.about, about), []), 0
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise Damaged(file) from error
    for size, expected in header.blobs:
        parcel.blobs.append(rest[start : (start := start + size)])
        if sha256(parcel.blobs[-1]).hexdigest() != expected:
            raise Damaged(file)
    return parcel


@contextmanager
def shared_timeout() -> Iterator[None]:
    """The writes within share one AFTERSHOCK_STORE_TIMEOUT. The time between them does not count."""
    token = _waits.set([])
    try:
        yield
    finally:
        _waits.reset(token)


def write_in_time(location: stores.Location, subject: str, write: Callable[[Store], _T], **fields: str | int) -> _T:
    """What `write` gives, or `MemoryUnavailable`. A write that is given up on may still land, so it must be idempotent.

    It runs in a thread, which would keep the linker from forking, so call this only once the analysis is done.
    """

    def attempt() -> _T:
        try:
            with location.connected(counts, write=True) as store:
                return write(store)
        except AftershockError:
            raise
        except BaseException as error:  # a driver's own message could hold a password
            raise MemoryUnavailable(f"The store failed with {type(error).__name__}. Please report this.") from error

    with location.traced(subject, write=True, **fields) as counts:
        waits, allowed, start = _waits.get([]), settings.timeout(), time.monotonic()
        try:
            if sum(waits) >= allowed:
                raise TimeoutError
            return clock.until(start + allowed - sum(waits), attempt)
        except TimeoutError:
            raise Outage(
                f"The store did not take it in {allowed:g} s. Check the store, or raise AFTERSHOCK_STORE_TIMEOUT."
            ) from None
        finally:
            waits.append(time.monotonic() - start)


def warn_unstored(message: str) -> None:
    warn(f"context_graph_persist_failed: {message}")


class Outbox:
    """The parcels in a clone's data folder. Their names give their order."""

    def __init__(self, repo: git.Repository) -> None:
        self._repo, self._folder = repo, stores.data_folder(repo) / "unsent"

    def keep(self, parcel: Parcel[_T], failure: AftershockError, identity: str = "") -> str:
        """Put a write aside, in the place of an earlier one of that `identity`, and give the line that says so.

        If there is no room it is refused, and no other goes.
        """
        try:
            self._add(parcel.packed(), f"-{identity or os.urandom(8).hex()}.{parcel.kind}")
        except OSError as error:
            fate = f"nor can it be kept in {str(self._folder)!r} ({error.strerror})"
            raise MemoryUnavailable(f"The {parcel.kind} is not stored, {fate}. {failure}") from error
        return f"The {parcel.kind} is kept for `aftershock memory sync`. {failure}"

    def forget(self, is_named: Callable[[str], bool]) -> bool:
        """Blank those authors, also in files that are damaged or were left half written. Returns whether it found any.

        In place, so that the old bytes are not just freed, and a file that is being sent does not come back.
        """
        found = False
        for file in (*self._folder.glob("*.review"), *self._folder.glob(".*.tmp")):
            with suppress(FileNotFoundError), file.open("r+b") as stream:
                author = _AUTHOR.search(stream.readline())
                if author and is_named(json.loads(author[1])):
                    stream.seek(author.start(1))
                    stream.write(b'""'.ljust(len(author[1])))
                    stream.flush()
                    os.fsync(stream.fileno())
                    found = True
        return found

    def flush(self, senders: Mapping[Kind, Callable[[Path, str], None]]) -> MemoryUnavailable | None:
        """Give each parcel, and the store's URL, to its sender. One that fails stays, and holds back no other.

        Raises if the store is down. If it only refuses some parcels, the error is returned, for when all else is done.
        """
        if not (files := self._files()):
            return None
        if not settings.configured_url():
            notify(f"{count(len(files), 'write')} for a shared store cannot be sent. Set AFTERSHOCK_STORE_URL.")
            return None
        relay = _Relay(stores.locate(self._repo))
        try:
            relay.raise_if_down()
            for kind, sender in senders.items():  # apart, since a bucket may hang while its database works
                relay.send([file for file in files if file.suffix == f".{kind}"], sender)
        finally:
            notify(f"Sent {relay.sent:,} of {count(len(files), 'kept write')}.")
        lines = [
            f"{str(first)!r}{f' and {len(more):,} more' if more else ''} could not be stored. {cause} "
            "The next sync tries again, unless you delete the file."
            for cause, (first, *more) in relay.failed.items()
        ]
        notify(*lines[:-1])
        return MemoryUnavailable(lines[-1]) if lines else None

    def _files(self) -> list[Path]:
        """The oldest first."""
        return sorted(file for file in self._folder.glob("[0-9]*") if file.suffix[1:] in get_args(Kind))

    def _add(self, content: bytes, ending: str) -> None:
        write_atomically(self._folder / ".gitignore", b"*\n")  # in a working tree, it would be part of the next change
        # Written first and counted then, so that two runs cannot both take the last place.
        write_atomically(new := self._folder / f"{time.time_ns():020}{ending}", content)
        replaced, sizes = [], []
        for file in self._files():
            with suppress(FileNotFoundError):
                if file.name.endswith(ending) and file < new:
                    replaced.append(file)
                else:
                    sizes.append(file.stat().st_size)
        if len(sizes) > MAX_FILES or sum(sizes) > MAX_BYTES:
            new.unlink(missing_ok=True)
            bound = f"{MAX_FILES:,} writes and {MAX_BYTES >> 20} MB"
            raise OSError(0, f"it is full, at {bound}; `aftershock memory sync` empties it")
        for file in replaced:
            file.unlink(missing_ok=True)


class _Relay:
    def __init__(self, location: stores.Location) -> None:
        self._location = location
        self.sent = 0
        self.failed: dict[str, list[Path]] = defaultdict(list)
        """By cause."""

    def send(self, files: list[Path], sender: Callable[[Path, str], None]) -> None:
        """In order. If failures use up the time, they go to the back, so that the next run begins with the rest."""
        causes: dict[Path, str] = {}
        patience = _TIMEOUTS_TO_LOSE * settings.timeout()
        for file in files:
            if patience <= 0:
                causes = {_moved_to_the_back(failed): cause for failed, cause in causes.items()}
                break
            start = time.monotonic()
            try:
                sender(file, self._location.url)
                file.unlink(missing_ok=True)
                self.sent += 1
            except Unsendable as error:
                notify(str(error))
            except Exception as error:
                if file.exists():  # or else another run has sent it
                    self.raise_if_down()
                    causes[file] = cause_of(error)
                    patience -= time.monotonic() - start
        for file, cause in causes.items():
            self.failed[cause].append(file)

    def raise_if_down(self) -> None:
        """A failure seldom says whether the store or the write is at fault, so the smallest read is tried."""
        # A store that forbids the read does answer, and a parcel may be another repository's.
        with suppress(Forbidden), self._location.open("memory", write=False) as store:
            store.graph.get([node_id("FILE", "")])


def _moved_to_the_back(file: Path) -> Path:
    """Its new name, or the old one if it cannot be moved."""
    with suppress(OSError):
        return file.rename(file.with_name(f"{time.time_ns():020}-{file.name.partition('-')[2]}"))
    return file
