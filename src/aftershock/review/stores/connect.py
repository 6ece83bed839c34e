"""From a store's URL to a connection. A kind of store is a module with a `connect`, and a row of the table."""

import re
from importlib import import_module
from typing import Final, Protocol

from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.snapshots.store import ArtifactStore, SnapshotStore
from aftershock.review.stores.graph import GraphStore
from aftershock.support.environment import seconds, setting
from aftershock.support.extras import extra

_KINDS: Final[dict[str, tuple[str, str]]] = {
    # scheme: the module, and the extra that it needs
    "": ("sqlite", ""),
    "file": ("sqlite", ""),
    "sqlite": ("sqlite", ""),
    "postgresql": ("postgres", "postgres"),
    "postgres": ("postgres", "postgres"),
    "d1": ("d1", ""),
    "https": ("remote.graph", ""),
    "http": ("remote.graph", ""),
}
_SCHEME: Final = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://|(file|sqlite):", re.IGNORECASE)


class Connection(Protocol):
    """To a store that many repositories may share. One thread uses it at a time."""

    def graph(self, repository: str) -> GraphStore: ...

    def snapshots(self, repository: str) -> SnapshotStore: ...

    def artifacts(self, repository: str) -> ArtifactStore: ...

    def close(self) -> None: ...


def configured_url() -> str | None:
    """It may hold a password, so never show it."""
    return setting("AFTERSHOCK_STORE_URL")


def timeout() -> float:
    """The seconds that one request to a store on a network may take, with its retries."""
    return seconds("AFTERSHOCK_STORE_TIMEOUT", 10, error=MemoryUnavailable)


def scheme_of(url: str) -> str:
    """Empty for a path."""
    match = _SCHEME.match(url)
    return (match[1] or match[2]).lower() if match else ""


def connect(url: str, *, write: bool) -> Connection:
    """Without `write`, nothing need be created. Any failure is a `MemoryUnavailable`."""
    scheme = scheme_of(url)
    if scheme not in _KINDS:
        known = ", ".join(f"{scheme}://" for scheme in _KINDS if scheme)
        raise MemoryUnavailable(
            f"There is no store for {scheme}://. Set AFTERSHOCK_STORE_URL to a file, or to: {known}."
        )
    module, needed = _KINDS[scheme]
    with extra(needed, f"A {scheme}:// store", MemoryUnavailable):
        connection: Connection = import_module(f"{__package__}.{module}").connect(url, write=write)
    return connection
