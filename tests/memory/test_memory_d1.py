"""What only D1 has: an HTTP API with its limits and its failures."""

from contextlib import closing

import pytest

import aftershock
from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review import stores
from aftershock.review.stores.interface import Batch, Conflict

from file_graphs import IMPORTERS, IMPORTS, file, fill, imported_by_a
from servers.d1 import ACCOUNT, READ_TOKEN, TOKEN, failure
from standins.server import Reply


@pytest.fixture(autouse=True)
def url(use_store):
    return use_store("d1")


@pytest.fixture
def store(url):
    with closing(stores.connect(url, write=True)) as connection:
        yield connection.graph("one")


def test_a_read_costs_one_request_and_so_does_a_write(store, d1):
    d1.requests.clear()
    fill(store, *[pair for number in range(150) for pair in (("a", f"b{number}"), (f"b{number}", f"c{number}"))])
    assert len(d1.requests) == 1
    ids = [file(f"b{number}").id for number in range(150)]
    assert (len(store.follow(ids, [IMPORTS, IMPORTERS], 999)), len(d1.requests)) == (300, 2)


def test_other_tables_are_left_alone_unless_they_have_our_names(project, d1):
    d1.sql("CREATE TABLE d1_migrations (id)")
    d1.sql("CREATE TABLE migrations (version)")
    with pytest.raises(MemoryUnavailable, match="another program's"):
        project.record(1)
    d1.sql("ALTER TABLE migrations RENAME TO orders")
    assert (project.show().files, d1.sql("SELECT 1 FROM sqlite_master WHERE name = 'nodes'")) == ((), [])
    assert project.record(1).stored


@pytest.mark.parametrize("reply", ["drop", Reply(502, b"Bad gateway")])
@pytest.mark.parametrize("applied", [True, False])
def test_a_write_whose_answer_is_lost_counts_once(store, d1, reply, applied):
    d1.fail("POST", "query", reply, applied=applied)
    store.write(Batch(put=[file("a")]))
    assert [node.revision for node in store.all("FILE")] == [1]


def test_a_repeated_write_still_notices_another_writer(store, d1):
    other = f"INSERT INTO nodes VALUES ('one', '{file('a').id}', 'FILE', 'a', '{{\"commits\":1}}', 1, 0)"
    d1.fail("POST", "query", "drop", then=lambda: d1.sql(other))
    with pytest.raises(Conflict):
        store.write(Batch(put=[file("a")]))


def test_a_migration_whose_answer_is_lost_is_not_a_failure(project, d1):
    d1.fail("POST", "query", "drop", skip=1, applied=True)
    assert project.record(1).stored


def test_a_short_rate_limit_is_waited_out_and_a_long_one_is_told(store, d1):
    d1.fail("POST", "query", failure(429, 971, "Please wait", {"Retry-After": 0}))
    fill(store, "ab")
    d1.fail("POST", "query", failure(429, 971, "Please wait", {"Retry-After": 300}))
    with pytest.raises(MemoryUnavailable, match=r"1,200 requests in 5 minutes. Try again later.$"):
        fill(store, "bc")
    assert imported_by_a(store) == "b"


def test_an_api_that_says_nothing_is_given_up(project, d1):
    d1.fail("POST", "query", "hang", times=9)
    done = project.repo.run("memory", "show", env={"AFTERSHOCK_STORE_TIMEOUT": "0.3"})
    assert (done.returncode, done.stderr.count("\n"), "0.3 s" in done.stderr) == (2, 1, True)


@pytest.mark.parametrize(
    "body",
    [
        b"<html>Sign in</html>",
        [],
        {"success": True, "result": []},
        {"success": True, "result": [{"success": False}]},
        {"success": False, "errors": [{"code": 7500, "message": f"No\nluck for {TOKEN}"}]},
    ],
)
def test_an_odd_answer_is_no_empty_memory(project, d1, body):
    d1.fail("POST", "query", Reply(200, body))
    with pytest.raises(MemoryUnavailable, match=r"^[^\n]*$") as caught:
        project.show()
    assert TOKEN not in str(caught.value)


def test_a_token_that_only_reads(project, monkeypatch):
    project.merged(1, {"shop/jobs.py": "# note\n" + project.jobs})
    monkeypatch.setenv("AFTERSHOCK_STORE_TOKEN", READ_TOKEN + "\n")
    assert len(project.states()) == 1
    with pytest.raises(MemoryUnavailable, match=r"may edit D1.$"):
        aftershock.forget_author("ann", repo=project.repo.path)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("CLOUDFLARE_API_TOKEN", "", "needs a token"),
        ("CLOUDFLARE_API_TOKEN", "sesame", "Authentication error"),
        ("CLOUDFLARE_API_TOKEN", "open sesame", "has a space"),
        ("CLOUDFLARE_API_BASE_URL", "127.0.0.1", "CLOUDFLARE_API_BASE_URL"),
        ("AFTERSHOCK_STORE_URL", f"d1://{ACCOUNT}/my-name", "not their names"),
        ("AFTERSHOCK_STORE_URL", f"d1://sesame@{ACCOUNT}/id", "d1://ACCOUNT_ID/DATABASE_ID"),
        ("AFTERSHOCK_STORE_URL", f"d1://{ACCOUNT}", "d1://ACCOUNT_ID/DATABASE_ID"),
        ("AFTERSHOCK_STORE_TIMEOUT", "10s", "number of seconds"),
        ("AFTERSHOCK_STORE_TIMEOUT", "0", "number of seconds"),
    ],
)
def test_a_wrong_setting_is_named(project, monkeypatch, name, value, words):
    monkeypatch.setenv(name, value)
    with pytest.raises(MemoryUnavailable, match=words) as caught:
        project.show()
    assert "sesame" not in str(caught.value)
