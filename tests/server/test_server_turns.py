"""Requests that wait for one repository share a transaction, and each still has its own outcome."""

import asyncio
from contextlib import closing
from functools import partial

import pytest

from aftershock.interfaces.server import turns
from aftershock.interfaces.server.pool import Pool
from aftershock.model.answers.memory import Outage
from aftershock.review import stores
from aftershock.review.stores.interface import Batch, Node, node_id


@pytest.fixture
def run(tmp_path):
    """Makes a request for each error, which writes a file unless it raises. Gives the outcomes, and what is stored."""
    connect = partial(stores.connect, str(tmp_path / "memory.db"), write=True)

    def work(key, error, connection):
        if error:
            raise error
        connection.graph("one").write(Batch(put=[Node(node_id("FILE", key), "FILE", key)]))
        return connection.graph("one")

    async def scenario(errors):
        with closing(Pool(connect, 2, 60)) as pool:
            queue = turns.Turns(pool)
            requests = [queue.run("one", partial(work, str(key), it)) for key, it in enumerate(errors)]
            return await asyncio.gather(*requests, return_exceptions=True)

    def run(*errors):
        outcomes = asyncio.run(scenario(errors))
        with closing(connect()) as connection:
            return outcomes, sorted(node.key for node in connection.graph("one").all("FILE"))

    return run


@pytest.mark.parametrize(("seconds", "is_shared"), [(60, True), (0, False)])
def test_a_turn_is_shared_while_it_lasts_and_a_failure_is_not(run, monkeypatch, seconds, is_shared):
    monkeypatch.setattr(turns, "_LONGEST_TURN", seconds)
    (first, failed, last), stored = run(None, error := ValueError(), None)
    assert (first is last, failed, stored) == (is_shared, error, ["0", "2"])


def test_an_outage_fails_the_whole_turn(run, monkeypatch):
    monkeypatch.setattr(turns, "_LONGEST_TURN", 60)
    assert run(None, error := Outage("Gone."), None) == ([error] * 3, [])
