"""The time of day, and a deadline for a whole wait."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

_T = TypeVar("_T")


def now() -> int:
    """Milliseconds since 1970."""
    return time.time_ns() // 1_000_000


def until(deadline: float, work: Callable[[], _T]) -> _T:
    """What `work` gives, or a `TimeoutError` at that `time.monotonic()`. The work is then left to end by itself.

    A library's own time-outs are for each step, and leave out some, such as looking up a name.
    """
    outcome: Future[_T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)  # an executor's thread would hold up the exit
    thread.start()
    thread.join(deadline - time.monotonic())  # to its very end, since the linker forks only a lone thread
    return outcome.result(0)
