"""Connections to the store, each lent to one thread at a time."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import anyio

from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.stores.connect import Connection

_T = TypeVar("_T")


class Pool:
    def __init__(self, connect: Callable[[], Connection], size: int, wait: float) -> None:
        self._connect, self._wait = connect, wait
        self._turns = anyio.Semaphore(size)
        self._threads = anyio.CapacityLimiter(size)
        self._idle: deque[Connection] = deque()

    async def run(self, work: Callable[[Connection], _T], *, repeatable: bool) -> _T:
        try:
            with anyio.fail_after(self._wait):
                await self._turns.acquire()
        except TimeoutError as error:
            raise MemoryUnavailable(
                f"No connection to the store came free in {self._wait:g} s. Raise --connections, or add a server."
            ) from error
        try:
            return await anyio.to_thread.run_sync(self._run, work, repeatable, limiter=self._threads)
        finally:
            self._turns.release()

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                _close(self._idle.pop())

    def _run(self, work: Callable[[Connection], _T], repeatable: bool) -> _T:
        try:
            connection = self._idle.pop()
        except IndexError:
            return self._lend(self._connect(), work)
        try:
            return self._lend(connection, work)
        except MemoryUnavailable:
            self.close()  # if the database has restarted, all that waited are as dead as this one
            if not repeatable:
                raise
        return self._lend(self._connect(), work)

    def _lend(self, connection: Connection, work: Callable[[Connection], _T]) -> _T:
        is_sound = True
        try:
            return work(connection)
        except MemoryUnavailable:
            is_sound = False
            raise
        finally:
            if is_sound:
                self._idle.append(connection)
            else:
                _close(connection)


def _close(connection: Connection) -> None:
    with suppress(MemoryUnavailable):
        connection.close()
