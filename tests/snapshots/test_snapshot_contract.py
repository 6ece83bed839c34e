"""What every store does with snapshots and artifacts, wherever the bytes go."""

import random
from contextlib import closing
from hashlib import sha256

import pytest
from msgspec.structs import replace

from aftershock.model.answers.snapshots import Snapshot
from aftershock.review import stores
from aftershock.review.stores.interface import Conflict
from aftershock.review.stores.sql import snapshots as snapshot_sql
from aftershock.support import clock


@pytest.fixture
def connection(store_url):
    with closing(stores.connect(store_url, write=True)) as connection:
        yield connection


def digest(text):
    return sha256(str(text).encode()).hexdigest()


def saved(connection, number, repository="acme/shop", **changes):
    artifacts = connection.artifacts(repository)
    blobs = artifacts.put(b"result %d" % number), artifacts.put(b"evidence")
    snapshot = Snapshot(
        digest(number), 7, digest(f"c{number}")[:40], "", digest(f"e{number}"), "PASS", 3.1, *blobs, number
    )
    connection.snapshots(repository).put(snapshot := replace(snapshot, **changes))
    return snapshot


def test_a_snapshot_that_comes_again_only_takes_the_later_time(connection):
    first = saved(connection, 1, created=1_800_000_000_000)
    saved(connection, 1, created=5)
    assert connection.snapshots("acme/shop").page(9) == [first]
    later = saved(connection, 1, created=first.created + 1)
    assert connection.snapshots("acme/shop").page(9) == [later]


def test_pages_have_each_snapshot_once_and_the_newest_first(connection):
    every = [saved(connection, number, created=number // 3) for number in range(7)]
    found, after = [], None
    while page := connection.snapshots("acme/shop").page(2, after=after):
        found += page
        after = page[-1].created, page[-1].id
    assert found == sorted(every, key=lambda it: (it.created, it.id), reverse=True)


def test_snapshots_are_found_by_pull_request_id_evidence_and_commit(connection):
    one, other = saved(connection, 1), saved(connection, 2, pr=0, uncommitted="working tree")
    page = connection.snapshots("acme/shop").page
    assert (page(9, pr=7), page(9, pr=0), page(9, pr=8)) == ([one], [other], [])
    for sha in (one.id, one.id[:12], one.evidence, one.evidence[:12], one.commit, one.commit[:7]):
        assert (page(9, sha=sha), page(9, sha=sha, pr=0)) == ([one], [])


def test_repositories_do_not_mix(connection, artifact_place):
    ours, theirs = saved(connection, 1), saved(connection, 1, "acme/blog")
    assert connection.artifacts("acme/wiki").get(ours.result) is None
    assert connection.snapshots("acme/wiki").page(9) == []
    with pytest.raises(Conflict):
        connection.snapshots("acme/wiki").put(ours)

    connection.snapshots("acme/blog").delete([theirs.id, *map(digest, range(200, 400))])
    assert connection.artifacts("acme/blog").delete(theirs.result)
    assert connection.snapshots("acme/shop").page(9) == [ours]
    assert connection.artifacts("acme/shop").get(ours.result) == b"result 1"


@pytest.mark.parametrize("size", [0, 2**19, 2**21 + 2**19 + 1])
def test_an_artifact_comes_back_whole(connection, artifact_place, size):
    content, artifacts = random.Random(size).randbytes(size), connection.artifacts("acme/shop")
    assert artifacts.put(content) == artifacts.put(content) == sha256(content).hexdigest()
    assert artifacts.get(sha256(content).hexdigest()) == content


def test_only_what_nothing_refers_to_can_be_deleted(connection, artifact_place):
    one, other = saved(connection, 1), saved(connection, 2)
    artifacts = connection.artifacts("acme/shop")
    connection.snapshots("acme/shop").delete([one.id])
    assert (artifacts.unused(9), artifacts.unused(9, after=one.result)) == ({one.result: len(b"result 1")}, {})
    assert [artifacts.delete(it) for it in (one.recording, one.result, one.result)] == [False, True, False]
    assert (artifacts.get(one.result), artifacts.get(other.recording)) == (None, b"evidence")


def test_a_prune_leaves_what_a_check_is_about_to_refer_to(connection):
    snapshot, artifacts = saved(connection, 1), connection.artifacts("acme/shop")
    connection.snapshots("acme/shop").delete([snapshot.id])
    listed = artifacts.unused(9)
    artifacts.put(b"result 1"), artifacts.put(b"evidence")
    assert [artifacts.delete(it) for it in listed] == [False, False]
    connection.snapshots("acme/shop").put(snapshot)
    assert artifacts.get(snapshot.result) == b"result 1"


@pytest.mark.parametrize("store_url", ["sqlite", "postgres", "d1"], indirect=True)  # a server has its own clock
def test_what_a_dead_check_left_is_unused_in_time(connection, monkeypatch):
    artifacts = connection.artifacts("acme/shop")
    left = artifacts.put(b"left")
    assert artifacts.unused(9) == {}
    later = clock.now() + snapshot_sql.LEASE + 1
    monkeypatch.setattr(clock, "now", lambda: later)
    assert artifacts.unused(9) == {left: 4}
