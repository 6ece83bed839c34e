"""One server for most tests, with a token of each kind. A test keeps apart from others by its repository's name."""

import uuid
from contextlib import closing

import pytest

from aftershock.review import stores

from servers.api import Server

TOKENS = """\
reader-0123456789abcdef  read   *
shop-0123456789abcdef    write  Acme/Shop
shop-0123456789abcdef    read   acme/library
admin-0123456789abcdef   admin  acme/shop
other-0123456789abcdef   write  acme/shop-two
"""


@pytest.fixture(scope="session")
def server():
    with Server("--max-body", "4", env={"AFTERSHOCK_SERVER_TOKENS": TOKENS}) as running:
        yield running


@pytest.fixture
def name():
    return f"acme/team/{uuid.uuid4().hex}"


@pytest.fixture
def connection(server, monkeypatch):
    monkeypatch.setenv("AFTERSHOCK_STORE_TOKEN", server.env["AFTERSHOCK_STORE_TOKEN"])
    with closing(stores.connect(server.url, write=True)) as opened:
        yield opened


@pytest.fixture
def store(connection, name):
    return connection.graph(name)
