"""Memory under many writers, kills, locks and damage."""

import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.stores.sql import sqlite

WRITER = """
import sys, aftershock
first, last, own = map(int, sys.argv[1:])
for pr in range(first, last):
    titles = ["Shared", *(f"Only in {pr}, number {number}" for number in range(own))]
    entries = [{"title": title, "severity": "low", "path": "shop/jobs.py", "line": 1} for title in titles]
    aftershock.record_review(pr=pr, author=f"author{first}", entries=entries, base="main")
    print(pr, flush=True)
"""
DIES_BEFORE_COMMIT = """
import functools, os, sqlite3
class Dying(sqlite3.Connection):
    def execute(self, sql, *values):
        if sql == "BEGIN IMMEDIATE":
            super().execute("PRAGMA cache_size = 1")  # so that half a transaction is on the disk
        if sql.startswith("INSERT INTO observations"):
            os.kill(os.getpid(), 9)
        return super().execute(sql, *values)
sqlite3.connect = functools.partial(sqlite3.connect, factory=Dying)
"""


def writer(project, first, last, own, prelude=""):
    command = [sys.executable, "-c", prelude + WRITER, str(first), str(last), str(own)]
    return subprocess.Popen(command, cwd=project.repo.path, stdout=subprocess.PIPE, text=True)


def whole_reviews(project, own):
    """The reviews in the store, each of which must have all that belongs to it."""
    with closing(sqlite3.connect(project.database)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA journal_mode").fetchall() == [("wal",)]
        rows = database.execute(
            "SELECT key, (SELECT COUNT(*) FROM edges WHERE repository = nodes.repository AND source = id) "
            "FROM nodes WHERE type = 'REVIEW'"
        ).fetchall()
    assert {edges for _, edges in rows} == {own + 2}
    [shared] = project.show(rule="Shared").findings
    assert set(shared.reviews) == {int(key) for key, _ in rows}
    return set(shared.reviews)


@pytest.fixture
def edited(project):
    project.branch("work", {"shop/jobs.py": project.jobs + "X = 1\n"})
    return project


def test_eight_writers_at_once_lose_nothing(edited):
    writers = [writer(edited, first, first + 3, 2) for first in range(1, 25, 3)]
    acknowledged = {int(line) for process in writers for line in process.communicate()[0].split()}
    assert acknowledged == whole_reviews(edited, 2) == set(range(1, 25))


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_kill_in_the_middle_of_a_write_leaves_no_half(edited):
    writer(edited, 1, 2, 300).communicate()
    dying = writer(edited, 2, 3, 300, DIES_BEFORE_COMMIT)
    assert (dying.communicate()[0], dying.returncode) == ("", -9)
    assert edited.database.with_name("memory.db-wal").stat().st_size > 0
    assert whole_reviews(edited, 300) == {1}
    writer(edited, 2, 3, 300).communicate()
    assert whole_reviews(edited, 300) == {1, 2}


def test_a_kill_at_any_moment_loses_no_acknowledged_review(edited):
    pauses, acknowledged = random.Random(6), set()
    for first in (1000, 2000, 3000):
        process = writer(edited, first, first + 999, 100)
        acknowledged.add(int(process.stdout.readline()))
        time.sleep(pauses.uniform(0, 0.2))
        process.kill()
        acknowledged.update(map(int, process.stdout.read().split()))
        process.communicate()
    assert acknowledged <= whole_reviews(edited, 100)


def test_a_writer_keeps_out_other_writers_but_no_reader(edited, monkeypatch):
    edited.record(1, entries=[edited.entry()])
    monkeypatch.setattr(sqlite, "WRITE_WAIT", 0.05)
    monkeypatch.setattr(sqlite, "READ_WAIT", 0.05)
    with closing(sqlite3.connect(edited.database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert edited.recall("shop/jobs.py").recurring
        with pytest.raises(MemoryUnavailable, match="locked by another process"):
            edited.record(2)
    with closing(sqlite3.connect(edited.database, isolation_level=None)) as other:
        other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        with pytest.raises(MemoryUnavailable, match="locked by another process"):
            edited.recall("shop/jobs.py")


@pytest.mark.parametrize(
    "damage",
    [
        lambda old: b"not a database\n" * 99,
        lambda old: b"x",
        lambda old: old[:5000],
        lambda old: old[:4096] + b"\xff" * (len(old) - 4096),
    ],
    ids=["text", "one byte", "cut short", "pages overwritten"],
)
def test_a_damaged_store_is_never_overwritten_and_never_moves_a_check(edited, damage):
    without = edited.repo.run("check", "--base", "main")
    edited.record(1, entries=[edited.entry()])
    edited.database.write_bytes(damaged := damage(edited.database.read_bytes()))
    done = edited.repo.run("memory", "record", "--base", "main", "--pr", "2")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "is damaged" in done.stderr
    with pytest.raises(MemoryUnavailable):
        edited.recall("shop/jobs.py")
    assert edited.repo.run("check", "--base", "main").stdout == without.stdout
    assert edited.database.read_bytes() == damaged
