"""A workspace that outlives a question, for programs that ask many."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import RLock
from typing import TYPE_CHECKING, Final, Self

if TYPE_CHECKING:
    from aftershock.index.recent import Recent

_ENTERED: Final = ContextVar[tuple["Resident", ...]]("resident", default=())
_COLLECTED_AFTER: Final = 8
"""Questions. Each leaves cycles, and Python's own collector is slow to notice so few, large objects."""


class Resident:
    """Keeps the last few graphs in memory for the functions that are called within `with resident:`.

    Each call still reads the files as they are then, and links what differs. It may be entered again and again, and by
    several threads, whose calls take turns.
    """

    def __init__(self) -> None:
        from aftershock.index.recent import Recent

        self._recent, self._turn = Recent(), RLock()
        self._questions = 0

    def __enter__(self) -> Self:
        _ENTERED.set((*_ENTERED.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _ENTERED.set(_ENTERED.get()[:-1])
        self._collect(_COLLECTED_AFTER)

    def _collect(self, after: int) -> None:
        if self._questions >= after:
            self._questions = 0
            gc.collect()


@contextmanager
def resident_revisions() -> Iterator["Recent | None"]:
    """Those of the resident that was entered last, if any, for one question."""
    if not (entered := _ENTERED.get()):
        yield None
        return
    resident = entered[-1]
    with resident._turn:
        # It is better done on leaving, when nobody waits, but that may never come.
        resident._collect(_COLLECTED_AFTER + 1)
        resident._questions += 1
        yield resident._recent
