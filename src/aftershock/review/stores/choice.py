"""The one place that chooses a store, and tells what is read from it and written to it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from aftershock import git
from aftershock.api.workspace import Workspace
from aftershock.git.naming import repository_name
from aftershock.git.tracking import named_folder, tracked
from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.stores import connect as stores
from aftershock.review.stores.counting import Counted
from aftershock.review.stores.graph import GraphStore, storable
from aftershock.support import environment, telemetry

OWN_NAME = "default"
"""The data folder serves one repository, whatever its clones and remotes are called."""


def data_folder(repo: git.Repository) -> Path:
    named = named_folder(repo, "AFTERSHOCK_DATA_DIR", "memory.db", "unsent")
    return named or (repo.common_dir / "aftershock").absolute()


def store_and_name(repo: git.Repository) -> tuple[str, str]:
    """The store's URL, and what the repository is called there."""
    if url := stores.configured_url():
        if stores.scheme_of(url) in ("", "file", "sqlite"):
            _refuse_tracked(repo, url)
        return url, storable(repository_name(repo))
    if environment.setting("AFTERSHOCK_STORE_TOKEN"):
        tell_warning("AFTERSHOCK_STORE_TOKEN is set and AFTERSHOCK_STORE_URL is not, so memory stays local. Set both.")
    return str(data_folder(repo) / "memory.db"), OWN_NAME


def _refuse_tracked(repo: git.Repository, url: str) -> None:
    from aftershock.review.stores.sqlite import file_of

    file = file_of(url)
    if path := tracked(repo, file.parent, [file.name]):
        raise MemoryUnavailable(
            f"Git tracks {path!r}, so a change can rewrite this store. Untrack it, or change AFTERSHOCK_STORE_URL."
        )


def tell_warning(message: str) -> None:
    import logging

    logging.getLogger("aftershock").warning("%s", message, extra={"label": "warning"})


@contextmanager
def open_store(workspace: Workspace, *, write: bool) -> Iterator[GraphStore]:
    url, name = store_and_name(workspace.repo)
    with access("memory", url, name, write=write) as (connection, span):
        store = Counted(connection.graph(name))
        try:
            yield store
        finally:
            span.fields.update(store.counts)


@contextmanager
def access(subject: str, url: str, name: str, *, write: bool) -> Iterator[tuple[stores.Connection, telemetry.Span]]:
    with told(subject, url, name, write=write) as span, closing(stores.connect(url, write=write)) as connection:
        yield connection, span


@contextmanager
def told(subject: str, url: str, name: str, *, write: bool) -> Iterator[telemetry.Span]:
    """The span of one use of a store, with the event that tells how it ended."""
    kind = stores.scheme_of(url) or "file"
    with telemetry.span(f"context.graph.{'write' if write else 'read'}", subject=subject, store=kind) as span:
        span.fields["repository"] = name
        try:
            yield span
        except MemoryUnavailable as error:
            span.tell("context_graph_persist_failed" if write else "context_graph_read_failed", error=str(error))
            raise
        span.tell("context_graph_persisted" if write else "context_graph_read")
