"""Where memory and snapshots are kept: choose a store, connect to it, and trace each use of it.

`interface` says what a store does. A kind of store is a module with a `connect`, and a row of `_KINDS`.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Final, NamedTuple

from aftershock import git
from aftershock.git.remotes import repository_name
from aftershock.git.tracking import named_folder, tracked
from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.stores.counted import Counted
from aftershock.review.stores.interface import Connection, GraphStore, Store, storable
from aftershock.review.stores.settings import FILE_NAME, FILE_SCHEMES, configured_url, file_of, scheme_of
from aftershock.support import environment, telemetry
from aftershock.support.extras import extra
from aftershock.support.notices import warn

_KINDS: Final = {
    **dict.fromkeys(FILE_SCHEMES, "sql.sqlite"),
    "postgresql": "sql.postgres",
    "postgres": "sql.postgres",
    "d1": "sql.d1",
    "https": "remote",
    "http": "remote",
}
"""The module for each scheme. One that needs a driver is named as the extra that installs it."""


def connect(url: str, *, write: bool) -> Connection:
    """Without `write`, nothing is created. Any failure is a `MemoryUnavailable`."""
    if (scheme := scheme_of(url)) not in _KINDS:
        known = ", ".join(f"{scheme}://" for scheme in _KINDS if scheme)
        raise MemoryUnavailable(
            f"There is no store for {scheme}://. Set AFTERSHOCK_STORE_URL to a file, or to: {known}."
        )
    with extra(_KINDS[scheme].rpartition(".")[2], f"A {scheme}:// store", MemoryUnavailable):
        connection: Connection = import_module(f"{__name__}.{_KINDS[scheme]}").connect(url, write=write)
    return connection


class Location(NamedTuple):
    """One repository's place in a store. A `subject` is what telemetry calls the data, such as memory or snapshot."""

    url: str
    repository: str

    @contextmanager
    def open(self, subject: str, *, write: bool) -> Iterator[Store]:
        with self.traced(subject, write=write) as counts, self.connected(counts, write=write) as store:
            yield store

    @contextmanager
    def connected(self, counts: Counter[str], *, write: bool) -> Iterator[Store]:
        with closing(connect(self.url, write=write)) as connection:
            counted = connection._replace(graph=lambda name: Counted(connection.graph(name), counts))
            yield Store(counted, self.repository)

    @contextmanager
    def traced(self, subject: str, *, write: bool, **fields: str | int) -> Iterator[Counter[str]]:
        """The span of one use of the store, and the event that tells how it ended. Both get the counts."""
        fields |= {"subject": subject, "store": scheme_of(self.url) or "file", "repository": self.repository}
        counts: Counter[str] = Counter()
        with telemetry.span(f"context.graph.{'write' if write else 'read'}", **fields) as span:
            try:
                try:
                    yield counts
                finally:
                    span.fields.update(counts)
            except MemoryUnavailable as error:
                span.tell("context_graph_persist_failed" if write else "context_graph_read_failed", error=str(error))
                raise
            span.tell("context_graph_persisted" if write else "context_graph_read")


def locate(repo: git.Repository) -> Location:
    """In the store that AFTERSHOCK_STORE_URL names, or else in the local one."""
    if not (url := configured_url()):
        if environment.setting("AFTERSHOCK_STORE_TOKEN"):
            warn("AFTERSHOCK_STORE_TOKEN is set and AFTERSHOCK_STORE_URL is not, so memory stays local. Set both.")
        return local(repo)
    if scheme_of(url) in FILE_SCHEMES and (path := tracked(repo, (file := file_of(url)).parent, [file.name])):
        raise MemoryUnavailable(
            f"Git tracks {path!r}, so a change can rewrite this store. Untrack it, or change AFTERSHOCK_STORE_URL."
        )
    return Location(url, storable(repository_name(repo)))


def local(repo: git.Repository) -> Location:
    """The data folder serves one repository, whatever its clones and remotes are called."""
    return Location(str(data_folder(repo) / FILE_NAME), "default")


def data_folder(repo: git.Repository) -> Path:
    named = named_folder(repo, "AFTERSHOCK_DATA_DIR", FILE_NAME, "unsent")
    return named or (repo.common_dir / "aftershock").absolute()


@contextmanager
def open_memory(repo: git.Repository, *, write: bool) -> Iterator[GraphStore]:
    with locate(repo).open("memory", write=write) as store:
        yield store.graph
