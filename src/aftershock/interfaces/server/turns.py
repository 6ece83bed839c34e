"""Group commit: the requests that wait to write one repository take one turn, and so share its lock and its reads.

Each is answered only once the whole turn is durable. One that fails takes no other with it, but an outage fails all.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Final, TypeVar

from aftershock.interfaces.server.pool import Pool
from aftershock.model.answers.memory import Outage
from aftershock.review.stores.interface import Connection, GraphStore

_T = TypeVar("_T")
_LONGEST_TURN: Final = 0.15
"""In seconds. No request joins a turn after that, since other servers wait for it to end."""


@dataclass
class _Job:
    work: Callable[[Connection], object]
    answer: asyncio.Future[Any]
    outcome: object = None


class Turns:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._waiting: dict[str, deque[_Job]] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        """The loop keeps only a weak reference to a task."""

    async def run(self, repository: str, work: Callable[[Connection], _T]) -> _T:
        if repository not in self._waiting:
            self._waiting[repository] = deque()
            self._tasks[repository] = asyncio.create_task(self._drain(repository))
        answer: asyncio.Future[_T] = asyncio.get_running_loop().create_future()
        self._waiting[repository].append(_Job(work, answer))
        return await answer

    async def _drain(self, repository: str) -> None:
        waiting = self._waiting[repository]
        while waiting:
            taken: list[_Job] = []
            try:
                await self._pool.run(partial(_turn, repository, waiting, taken), repeatable=False)
            except Exception as error:
                # Those that wait would meet the same store, each after a time limit of its own.
                taken += waiting
                waiting.clear()
                for job in taken:
                    job.outcome = error
            for job in (it for it in taken if not it.answer.cancelled()):
                if isinstance(job.outcome, Exception):
                    job.answer.set_exception(job.outcome)
                else:
                    job.answer.set_result(job.outcome)
        del self._waiting[repository], self._tasks[repository]


def _turn(repository: str, waiting: deque[_Job], taken: list[_Job], connection: Connection) -> None:
    def work_off(graph: GraphStore) -> None:
        held, end = connection._replace(graph=lambda _: graph), time.monotonic() + _LONGEST_TURN
        while waiting and (not taken or time.monotonic() < end):
            taken.append(job := waiting.popleft())
            try:
                job.outcome = job.work(held)
            except Outage:
                raise
            except Exception as error:
                job.outcome = error

    connection.graph(repository).exclusively(work_off)
