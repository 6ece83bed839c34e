"""A new, empty store for each test, on servers that last for the session.

A kind of store is a name in `KINDS` and a fixture `<kind>_env`, which gives the variables that lead to one.
"""

import pytest

import programs
from servers import api as _api
from servers import d1 as _d1
from servers import postgres as _postgres

KINDS = ["sqlite", "postgres", "d1", "server"]
_SCRIPT = "scripts/setup-stores"


@pytest.fixture(scope="session")
def postgres_server():
    """Shared, so a test that stops it must start it again."""
    programs.needed(_postgres.binaries(), "PostgreSQL", _SCRIPT)
    with _postgres.Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def miniflare():
    programs.needed(_d1.node(), "Miniflare", _SCRIPT)
    with _d1.Miniflare() as server:
        yield server


@pytest.fixture
def d1(miniflare):
    with _d1.D1(miniflare) as standin:
        yield standin


@pytest.fixture
def postgres_url(postgres_server):
    yield (url := postgres_server.new_database())
    postgres_server.drop_database(url)


@pytest.fixture
def sqlite_env(tmp_path):
    return {"AFTERSHOCK_STORE_URL": str(tmp_path / "store/shared.db")}


@pytest.fixture
def postgres_env(postgres_url):
    return {"AFTERSHOCK_STORE_URL": postgres_url}


@pytest.fixture
def d1_env(d1):
    return d1.env


@pytest.fixture
def server_env():
    programs.skip_unless_heavy()
    with _api.Server() as server:
        yield server.env


@pytest.fixture
def use_store(request, monkeypatch):
    """`use_store(kind)` sets the variables of this test's store of that kind, and no other's. It gives the URL."""
    in_use = {}

    def use(kind):
        for name in in_use:
            monkeypatch.delenv(name, raising=False)
        in_use.update(env := request.getfixturevalue(f"{kind}_env"))
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        return env["AFTERSHOCK_STORE_URL"]

    return use


@pytest.fixture(params=KINDS)
def store_url(request, use_store):
    """Runs the test on each kind of store, with its variables set."""
    return use_store(request.param)
