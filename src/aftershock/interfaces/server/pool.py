"""Connections to a store of any kind, each lent to one worker thread at a time."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar, TypeVarTuple

import anyio

from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.stores.interface import Connection

_T = TypeVar("_T")
_Arguments = TypeVarTuple("_Arguments")


class Pool:
    def __init__(self, connect: Callable[[], Connection], size: int, wait: float) -> None:
        self._connect, self._wait = connect, wait
        self._threads = anyio.CapacityLimiter(size)
        self._free = asyncio.LifoQueue[Connection | None]()
        """None stands for a connection that is yet to be opened."""
        for _ in range(size):
            self._free.put_nowait(None)

    async def run(self, work: Callable[[Connection], _T], *, repeatable: bool) -> _T:
        try:
            async with asyncio.timeout(self._wait):
                connection = await self._free.get()
        except TimeoutError as error:
            raise MemoryUnavailable(
                f"No connection to the store came free in {self._wait:g} s. Raise --connections, or add a server."
            ) from error
        try:
            while True:
                may_be_stale = connection is not None
                try:
                    if connection is None:
                        connection = await self._in_thread(self._connect)
                    return await self._in_thread(work, connection)
                except MemoryUnavailable:
                    # If the database has restarted, the idle connections are as dead as this one.
                    dead, connection = [connection, *self._take_idle()], None
                    await self._in_thread(_close, dead)
                    if not (repeatable and may_be_stale):
                        raise
        finally:
            self._free.put_nowait(connection)

    def close(self) -> None:
        _close(self._take_idle())

    async def _in_thread(self, work: Callable[[*_Arguments], _T], *arguments: *_Arguments) -> _T:
        return await anyio.to_thread.run_sync(work, *arguments, limiter=self._threads)

    def _take_idle(self) -> list[Connection | None]:
        idle = [self._free.get_nowait() for _ in range(self._free.qsize())]
        for _ in idle:
            self._free.put_nowait(None)
        return idle


def _close(connections: Iterable[Connection | None]) -> None:
    for connection in filter(None, connections):
        with suppress(MemoryUnavailable):
            connection.close()
