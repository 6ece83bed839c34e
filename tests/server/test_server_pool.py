"""The server's connections, after their database has gone away and when all are busy."""

import asyncio
import threading

import pytest

from aftershock.interfaces.server.pool import Pool
from aftershock.model.answers.memory import MemoryUnavailable


class Connection:
    is_open = is_alive = True

    def use(self):
        if not self.is_alive:
            raise MemoryUnavailable("Gone.")
        return self

    def close(self):
        self.is_open = False


@pytest.mark.parametrize("repeatable", [True, False])
def test_a_restart_drops_every_idle_connection_and_only_a_read_is_repeated(repeatable):
    async def scenario():
        pool, both = Pool(Connection, 2, 60), threading.Barrier(2)
        old = await asyncio.gather(*(pool.run(lambda it: (both.wait(60), it)[1], repeatable=True) for _ in range(2)))
        assert await pool.run(Connection.use, repeatable=True) in old
        for connection in old:
            connection.is_alive = False
        [outcome] = await asyncio.gather(pool.run(Connection.use, repeatable=repeatable), return_exceptions=True)
        assert isinstance(outcome, Connection if repeatable else MemoryUnavailable)
        assert [connection.is_open for connection in old] == [False, False]
        assert await pool.run(Connection.use, repeatable=False) not in old

    asyncio.run(scenario())


def test_a_request_waits_only_so_long_for_a_connection():
    async def scenario():
        pool, done = Pool(Connection, 1, 0.05), threading.Event()
        busy = asyncio.create_task(pool.run(lambda it: done.wait(60) and it, repeatable=True))
        await asyncio.sleep(0)
        with pytest.raises(MemoryUnavailable, match="Raise --connections"):
            await pool.run(Connection.use, repeatable=True)
        done.set()
        assert await busy is await pool.run(Connection.use, repeatable=True)

    asyncio.run(scenario())
