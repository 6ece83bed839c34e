"""Review memory. No answer of `check` depends on it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from aftershock.api.workspace import Workspace
from aftershock.model.memory import Recall
from aftershock.model.policy import Policy

if TYPE_CHECKING:
    from aftershock.memory.graph import GraphStore


def recall(
    workspace: Workspace,
    rules: Policy,
    *,
    paths: Iterable[str],
    definitions: Iterable[str] = (),
    renames: Mapping[str, str] | None = None,
    author: str | None = None,
) -> Recall:
    """What memory knows of a change. It creates nothing, and fails only with `MemoryUnavailable`."""
    from aftershock.memory import recall

    name = author if rules.author_history else None
    with open_store(workspace, write=False) as store:
        return recall.recall(store, paths, definitions, renames or {}, name)


@contextmanager
def open_store(workspace: Workspace, *, write: bool) -> Iterator["GraphStore"]:
    """The one place that chooses a store."""
    from aftershock.memory import sqlite

    folder = Path(os.getenv("AFTERSHOCK_DATA_DIR") or workspace.repo.common_dir / "aftershock").absolute()
    with (sqlite.for_writing if write else sqlite.for_reading)(folder) as store:
        yield store
