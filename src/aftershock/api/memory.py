"""Reading and tending review memory. No answer of `check` depends on it."""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from aftershock.api.workspace import StrPath, Workspace, opened
from aftershock.model.answers.memory import Finding, Forbidden, History, Recall
from aftershock.model.errors import AftershockError
from aftershock.model.policy import Policy
from aftershock.review.stores.choice import OWN_NAME, access, data_folder, open_store
from aftershock.support.notices import notify


def show_memory(
    *,
    file: str | None = None,
    rule: str | None = None,
    author: str | None = None,
    limit: int = 20,
    repo: StrPath = ".",
    config: StrPath | None = None,
) -> History:
    """What memory holds on a file, a rule or an author; with none of them, the hot spots."""
    from aftershock.review.memory import history

    if sum(subject is not None for subject in (file, rule, author)) > 1:
        raise AftershockError("--file, --rule and --author each name what to show. Give only one of them.")
    if limit < 1:
        raise AftershockError(f"The limit is {limit}. Give 1 or more.")
    with opened(repo, config, True, None) as workspace, open_store(workspace, write=False) as store:
        if file is not None:
            from_here = None if "\0" in file else workspace.repo.relative(file)
            found = [history.of_file(store, path, limit) for path in dict.fromkeys((from_here or file, file))]
            return next((it for it in found if it.files), found[0])
        if rule is not None:
            return history.of_rule(store, rule, limit)
        if author is None:
            return history.hot_spots(store, limit)
        if not workspace.revision(None)[1].author_history:
            raise AftershockError("The policy has `author_history = false`. Ask about a --file or a --rule.")
        return history.of_author(store, author_name(workspace, author), limit)


def dismiss_finding(id: str, /, *, reason: str = "", undo: bool = False, repo: StrPath = ".") -> Finding:
    """Say why a finding is no problem, so that it is never advice again; or `undo` that."""
    from aftershock.review.memory import corrections

    if undo == bool(reason.strip()):
        raise AftershockError("Give either a --reason why the finding is no problem, or --undo.")
    with opened(repo, None, True, None) as workspace, open_store(workspace, write=True) as store:
        return corrections.dismiss(store, id, None if undo else reason)


def forget_author(author: str, /, *, repo: StrPath = ".") -> bool:
    """Erase an author from the store, its log and free pages, and the data folder. Returns whether any had them."""
    from aftershock.review.memory import corrections, records
    from aftershock.review.outbox.folder import Outbox
    from aftershock.review.stores import connect as stores

    with opened(repo, None, True, None) as workspace:

        @cache
        def spellings(name: str) -> set[str]:
            """An address may have been stored before `.mailmap` gave it a name."""
            return {records.author_node(it).key for it in (name, author_name(workspace, name))}

        def is_named(name: str) -> bool:
            return not spellings(name).isdisjoint(spellings(author))

        # First what is on this machine, which a store that is down must not keep from being erased.
        folder = data_folder(workspace.repo)
        known = Outbox(folder).forget(is_named)
        if stores.configured_url() and (own := folder / "memory.db").is_file():  # from before the shared store
            with access("memory", str(own), OWN_NAME, write=True) as (connection, _):
                known |= corrections.forget(connection.graph(OWN_NAME), is_named)
        with open_store(workspace, write=True) as store:
            return corrections.forget(store, is_named) or known


def export_memory(*, authors: bool = True, repo: StrPath = ".") -> str:
    """All of memory, or all but its `authors`, as JSON Lines."""
    from aftershock.review.memory import export, merging

    with opened(repo, None, True, None) as workspace, open_store(workspace, write=False) as store:
        contents = store.contents()
    return export.dumped(contents if authors else merging.without_authors(contents)).decode()


def import_memory(
    source: StrPath | bytes, /, *, grippy: bool = False, repo: StrPath = ".", config: StrPath | None = None
) -> int:
    """Add an export, given as a path or as bytes, or a database of Grippy's. Returns how many items that changed."""
    from aftershock.review.memory import export, merging
    from aftershock.review.memory import grippy as grippy_format

    if isinstance(source, bytes):
        if grippy:
            raise AftershockError("A database cannot be read from a stream. Give the path of navi-graph.db.")
        contents = export.loaded(source, "the input")
    elif grippy:
        contents = grippy_format.read(Path(source))
    else:
        try:
            contents = export.loaded(Path(source).read_bytes(), repr(os.fspath(source)))
        except OSError as error:
            raise AftershockError(f"Cannot read {os.fspath(source)!r}: {error.strerror}. Check the path.") from error
    with opened(repo, config, True, None) as workspace:
        has_policy = config is not None or workspace.repo.find("HEAD")
        if has_policy and not workspace.revision(None)[1].author_history:
            notify("The policy has `author_history = false`, so no author is imported.")
            contents = merging.without_authors(contents)
        with open_store(workspace, write=True) as store:
            try:
                return merging.merge(store, contents)
            except Forbidden:
                changed = merging.merge(store, contents, ours_stand=True)
    notify("The findings that memory had keep their words and state. To replace them, import with an `admin` token.")
    return changed


def author_name(workspace: Workspace, typed: str) -> str:
    from aftershock.git.edits import mapped_author

    return mapped_author(workspace.repo, typed)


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
    from aftershock.review.memory import recall

    name = author_name(workspace, author) if author and rules.author_history else None
    with open_store(workspace, write=False) as store:
        return recall.recall(store, paths, definitions, renames or {}, name)
