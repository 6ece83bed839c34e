"""Writes that must not hold up a verdict: the store has a bounded time to take them, or they are kept for later."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Final, TypeVar

from aftershock import git
from aftershock.model.answers.memory import MemoryUnavailable, Outage
from aftershock.model.errors import AftershockError
from aftershock.review.outbox.folder import Outbox
from aftershock.review.outbox.parcels import Parcel
from aftershock.review.stores import connect as stores
from aftershock.review.stores.choice import data_folder, tell_warning, told
from aftershock.support import telemetry
from aftershock.support.waiting import until

_T = TypeVar("_T")
_waits: Final[ContextVar[list[float] | None]] = ContextVar("waits", default=None)


@contextmanager
def one_wait() -> Iterator[None]:
    """The writes within share one AFTERSHOCK_STORE_TIMEOUT. The time between them does not count."""
    token = _waits.set([])
    try:
        yield
    finally:
        _waits.reset(token)


def in_time(subject: str, url: str, name: str, write: Callable[[stores.Connection, telemetry.Fields], _T]) -> _T:
    """What `write` gives, or `MemoryUnavailable`. It may add counts to the fields, and must be safe to repeat.

    It runs in a thread, which would keep the linker from forking, so call this only once the analysis is done.
    """
    counts: telemetry.Fields = {}

    def connected() -> _T:
        try:
            with closing(stores.connect(url, write=True)) as connection:
                return write(connection, counts)
        except AftershockError:
            raise
        except BaseException as error:  # a driver's own message could hold a password
            raise MemoryUnavailable(f"The store failed with {type(error).__name__}. Please report this.") from error

    waits = _waits.get()
    waits = [] if waits is None else waits
    with told(subject, url, name, write=True) as span:
        allowed, start = stores.timeout(), time.monotonic()
        try:
            if sum(waits) >= allowed:
                raise TimeoutError
            return until(start + allowed - sum(waits), connected)
        except TimeoutError:
            raise Outage(
                f"The store did not take it in {allowed:g} s. Check the store, or raise AFTERSHOCK_STORE_TIMEOUT."
            ) from None
        finally:
            waits.append(time.monotonic() - start)
            span.fields.update(counts)


def keep(repo: git.Repository, parcel: Parcel, failure: AftershockError, identity: str = "") -> str:
    """Put a write aside for `memory sync`, and give the line that says so. Raises if there is no room for it."""
    outbox = Outbox(data_folder(repo))
    try:
        outbox.keep(parcel, identity)
    except OSError as error:
        fate = f"nor can it be kept in {str(outbox.folder)!r} ({error.strerror})"
        raise MemoryUnavailable(f"The {parcel.kind} is not stored, {fate}. {failure}") from error
    return f"The {parcel.kind} is kept for `aftershock memory sync`. {failure}"


def warn(message: str) -> None:
    tell_warning(f"context_graph_persist_failed: {message}")
