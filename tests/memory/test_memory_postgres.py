"""What only PostgreSQL has: roles, schemas, locks, a pooler, and connections that break."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

import aftershock
from aftershock.model.answers.memory import MemoryUnavailable, Outage
from aftershock.review import stores
from aftershock.review.stores.interface import Batch, Conflict, Observation, node_id

import programs
from file_graphs import IMPORTERS, IMPORTS, edge, file, fill, imported_by_a
from servers import postgres
from servers.postgres import PASSWORD, execute
from servers.relay import Relay


@pytest.fixture
def url(use_store):
    return use_store("postgres")


@pytest.fixture
def relay(url, postgres_server, monkeypatch):
    with Relay(postgres_server.port) as relay:
        monkeypatch.setenv("AFTERSHOCK_STORE_URL", url.replace(f":{postgres_server.port}/", f":{relay.port}/"))
        yield relay


@pytest.fixture
def store(url):
    """Name it after `relay`, to go through that."""
    with closing(stores.connect(stores.configured_url(), write=True)) as connection:
        yield connection.graph("one")


@pytest.fixture
def role(url):
    """The name of one that may only log in."""
    name = "role_" + url.rpartition("/")[2]
    execute(url, f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
    return name


def tables(url):
    found = "SELECT schemaname FROM pg_tables WHERE schemaname !~ '^(pg_|information_)' GROUP BY 1 ORDER BY 1"
    return [name for (name,) in execute(url, found)]


def wait_until_one_is_blocked(url, by="relation"):
    deadline = time.monotonic() + 30
    while not execute(url, f"SELECT 1 FROM pg_locks WHERE NOT granted AND locktype = '{by}'"):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_read_costs_one_round_trip_and_so_does_a_write(relay, store):
    fill(store, *[pair for number in range(30) for pair in (("a", f"b{number}"), (f"b{number}", f"c{number}"))])
    relay.latency, relay.round_trips = 0.2, 0
    ids = [file(f"b{number}").id for number in range(30)]
    assert (len(store.follow(ids, [IMPORTS, IMPORTERS], 99)), relay.round_trips) == (60, 1)
    fill(store, "xy")
    assert relay.round_trips == 2


def test_another_programs_tables_are_left_alone(project, url, monkeypatch):
    execute(url, "CREATE TABLE migrations (version INTEGER); INSERT INTO migrations VALUES (1)")
    assert (project.show().files, tables(url)) == ((), ["public"])
    project.record(1)
    assert tables(url) == ["aftershock", "public"]
    monkeypatch.setenv("AFTERSHOCK_STORE_URL", url + "?schema=public&sslmode=disable")
    with pytest.raises(MemoryUnavailable, match="another program's database, with a table 'migrations'"):
        project.record(1)
    execute(url, "ALTER TABLE migrations RENAME TO orders")
    assert (project.record(1).stored, execute(url, "SELECT * FROM orders")) == (True, [(1,)])


def test_a_role_needs_only_its_own_schema(project, url, role, monkeypatch):
    monkeypatch.setenv("AFTERSHOCK_STORE_URL", url.replace("admin", role))
    with pytest.raises(MemoryUnavailable, match=r"permission denied.*owns the schema aftershock"):
        project.record(1)
    execute(url, f"CREATE SCHEMA aftershock AUTHORIZATION {role}")
    assert project.record(1).stored
    assert aftershock.forget_author("ann", repo=project.repo.path)


def test_a_read_only_role_reads_and_one_without_rights_is_not_told_of_an_empty_store(project, url, role, monkeypatch):
    project.merged(1, {"shop/jobs.py": "# note\n" + project.jobs})
    monkeypatch.setenv("AFTERSHOCK_STORE_URL", url.replace("admin", role))
    for grant, words in (("USAGE ON", "Grant it USAGE"), ("SELECT ON ALL TABLES IN", "permission denied")):
        with pytest.raises(MemoryUnavailable, match=words):
            project.show()
        execute(url, f"GRANT {grant} SCHEMA aftershock TO {role}")
    assert len(project.states()) == 1
    done = project.repo.run("memory", "record", "--base", "main", "--pr", "2")
    assert (done.returncode, done.stderr.count("\n"), "permission denied" in done.stderr) == (2, 1, True)


def test_forgetting_leaves_no_name_in_the_tables_files(project, url, role, postgres_server, monkeypatch):
    def files_with_the_name():
        execute(url, "CHECKPOINT")
        found = "SELECT pg_relation_filepath(oid) FROM pg_class WHERE relnamespace = 'aftershock'::regnamespace"
        found += " OR relname = 'pg_statistic' ORDER BY relname = 'pg_statistic'"
        files = [postgres_server.data / path for (path,) in execute(url, found)]
        hashed = [file for file in files[:-1] if node_id("AUTHOR", "zebedee").encode() in file.read_bytes()]
        return hashed + [file for file in files if b"zebedee" in file.read_bytes()]

    project.record(1, author="zebedee")
    execute(url, "ANALYZE")
    with psycopg.connect(url) as older, monkeypatch.context() as impatient:
        older.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        older.execute("SELECT 1")
        impatient.setenv("AFTERSHOCK_STORE_TIMEOUT", "3")
        with pytest.raises(MemoryUnavailable, match="older transaction"):
            aftershock.forget_author("zebedee", repo=project.repo.path)
    execute(url, f"GRANT pg_read_all_data, pg_write_all_data TO {role}")
    with monkeypatch.context() as not_the_owner:
        not_the_owner.setenv("AFTERSHOCK_STORE_URL", url.replace("admin", role))
        with pytest.raises(MemoryUnavailable, match="may still be in the database's files"):
            aftershock.forget_author("zebedee", repo=project.repo.path)
    assert files_with_the_name()
    aftershock.forget_author("zebedee", repo=project.repo.path)
    assert files_with_the_name() == []


def test_a_commit_whose_answer_is_lost_counts_once(relay, store):
    relay.cut_at = b"COMMIT"
    store.write(Batch(put=[file("a")]))
    assert (relay.cut_at, [node.revision for node in store.all("FILE")]) == (None, [1])


def test_a_connection_outlasts_a_restart(store, postgres_server):
    fill(store, "ab")
    postgres_server.stop(crash=True)
    try:
        with pytest.raises(MemoryUnavailable, match="Check the server"):
            store.all("FILE")
    finally:
        postgres_server.start()
    fill(store, ("a", "c", 1))
    postgres_server.restart()
    assert imported_by_a(store) == "cb"


def test_a_server_that_says_nothing_is_given_up(relay, project, monkeypatch):
    stores.connect(stores.configured_url(), write=True).close()
    monkeypatch.setenv("AFTERSHOCK_STORE_TIMEOUT", "1")
    with closing(stores.connect(stores.configured_url(), write=True)) as connection:
        relay.silent = True
        with pytest.raises(MemoryUnavailable, match=r"did not answer in 1 s.*may or may not have been stored"):
            fill(connection.graph("one"), "ab")
        monkeypatch.setenv("AFTERSHOCK_STORE_TIMEOUT", "0.2")
        done = project.repo.run("memory", "show")
        assert (done.returncode, done.stderr.count("\n"), "did not answer in 0.2 s" in done.stderr) == (2, 1, True)
        relay.silent = False
        fill(connection.graph("one"), "ab")
        assert imported_by_a(connection.graph("one")) == "b"


def test_a_lock_is_not_waited_for_without_end(store, url, monkeypatch):
    monkeypatch.setenv("AFTERSHOCK_STORE_TIMEOUT", "1")
    with closing(stores.connect(url, write=True)) as connection, psycopg.connect(url) as other:
        other.execute("LOCK aftershock.edges")
        with pytest.raises(MemoryUnavailable, match="what holds locks"):
            fill(connection.graph("one"), "ab")
    assert store.all("FILE") == []


def test_the_loser_of_a_deadlock_tries_again(url):
    with closing(stores.connect(url, write=True)) as ours, psycopg.connect(url) as other, ThreadPoolExecutor() as pool:
        other.execute("SET deadlock_timeout = '1min'; LOCK aftershock.edges")
        writing = pool.submit(fill, ours.graph("one"), "ab")
        wait_until_one_is_blocked(url)
        other.execute("LOCK aftershock.nodes")
        other.commit()
        writing.result()
        assert imported_by_a(ours.graph("one")) == "b"


def test_pruning_does_not_take_an_edge_that_is_being_added(store, url):
    store.write(Batch(ensure=[file("b")]))
    with closing(stores.connect(url, write=True)) as two, ThreadPoolExecutor() as pool, psycopg.connect(url) as other:
        # This holds the writer of the edge just before its commit.
        other.execute("LOCK aftershock.observations")
        adding = Batch(ensure=[file("a")], link=[edge("a", "b")], observe=[Observation(file("a").id, "s", "k", "w")])
        writing = pool.submit(store.write, adding)
        wait_until_one_is_blocked(url)
        pruning = pool.submit(two.graph("one").write, Batch(prune=[file("b").id]))
        wait_until_one_is_blocked(url, "advisory")
        other.commit()
        writing.result(), pruning.result()
    assert imported_by_a(store) == "b"


def test_a_pooler_may_share_one_connection_among_schemas(url, postgres_server):
    path = programs.search_path() + os.pathsep + "/usr/sbin"
    program = programs.needed(shutil.which("pgbouncer", path=path), "PgBouncer", "scripts/setup-stores")
    port, folder = postgres.free_port(), postgres_server.folder
    (folder / "users").write_text(f'"admin" "{PASSWORD}"\n')
    (folder / "pooler.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres_server.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
        f"listen_port = {port}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n"
        "pool_mode = transaction\ndefault_pool_size = 1\n"
    )
    pooled = url.replace(f":{postgres_server.port}/", f":{port}/")

    def work(name):
        with closing(stores.connect(f"{pooled}?schema=team_{name}", write=True)) as connection:
            for _ in range(10):
                fill(connection.graph("one"), ("a", name))
            with pytest.raises(Conflict):
                connection.graph("one").write(Batch(put=[file("a")]))
            return imported_by_a(connection.graph("one"))

    with (folder / "pooler.log").open("w") as log:
        pooler = subprocess.Popen([program, "pooler.ini"], cwd=folder, stderr=log, **postgres.unprivileged())
    try:
        postgres.wait_for(pooled, pooler, folder / "pooler.log")
        with ThreadPoolExecutor() as pool:
            assert list(pool.map(work, "xyz")) == list("xyz")
        assert execute(pooled, "SHOW search_path") == [('"$user", public',)]
    finally:
        pooler.kill()
        pooler.wait()


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("postgres://admin:sesame@{at}", "password authentication failed"),
        ("POSTGRESQL://admin@{at}?password=sesame", "password authentication failed"),
        ("postgresql://admin:open@sesame@{at}", "percent-encode"),
        ("postgresql://admin:sesame/x@{at}", "percent-encode"),
        ("postgresql://admin:sesame?x@{at}", "percent-encode"),
        ("postgresql://admin:sesame%zz@{at}", "percent-encode"),
        ("postgresql://127.0.0.1:sesame", "percent-encode"),
        ("postgresql://admin:sesame@{at}?colour=red", "no URL that PostgreSQL takes"),
        ("postgresql://admin:sesame@{at}?schema=a%22b", "schema in AFTERSHOCK_STORE_URL"),
    ],
)
def test_a_password_is_never_shown(project, postgres_server, written, words):
    env = {"AFTERSHOCK_STORE_URL": written.format(at=f"127.0.0.1:{postgres_server.port}/postgres")}
    done = project.repo.run("memory", "show", env=env | {"AFTERSHOCK_LOG_FORMAT": "json", "AFTERSHOCK_DEBUG": "1"})
    assert (done.returncode, words in done.stderr, "sesame" in done.stdout + done.stderr) == (2, True, False)


def test_a_missing_extra_names_its_install_command(project, url, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "aftershock.review.stores.sql.postgres", raising=False)
    with pytest.raises(MemoryUnavailable, match=r"pip install '\.\[postgres\]'"):
        project.show()


@pytest.mark.parametrize("goes_on", [True, False])
def test_a_turn_whose_connection_is_lost_stores_nothing_and_says_so(url, store, goes_on):
    def work(held):
        fill(held, "ab")
        execute(url, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE state LIKE 'idle in%'")
        for _ in range(2 * goes_on):
            with pytest.raises(Outage):
                fill(held, "ac")

    with pytest.raises(Outage):
        store.exclusively(work)
    assert store.all("FILE") == []


def test_a_turn_keeps_other_writers_out_and_is_seen_only_at_its_end(url, store):
    def work(held):
        fill(held, "ab")
        assert other.graph("one").all("FILE") == []
        waiting = pool.submit(fill, other.graph("one"), "ac")
        wait_until_one_is_blocked(url, "advisory")
        return waiting

    with closing(stores.connect(url, write=True)) as other, ThreadPoolExecutor() as pool:
        store.exclusively(work).result()
    assert sorted(imported_by_a(store)) == ["b", "c"]


def test_a_walk_reads_few_edges_before_there_are_statistics(url, store):
    execute(url, "ALTER TABLE aftershock.edges SET (autovacuum_enabled = false)")
    fill(store, *[(f"a{number}", f"b{number}") for number in range(2000)])
    read = (
        "SELECT SUM(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index WHERE indrelid = 'edges'::regclass",
        (),
    )

    def work(held):
        [[[before]]] = store._database.read([read])
        assert len(held.follow([file(f"b{number}").id for number in range(3)], [IMPORTERS], 99)) == 3
        return store._database.read([read])[0][0][0] - before

    assert store.exclusively(work) == 3
