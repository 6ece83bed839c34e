"""Read and tend review memory. No answer of `check` depends on it."""

from pathlib import Path

from aftershock.api.workspace import StrPath, opened
from aftershock.git.history.commits import mapped_author
from aftershock.model.answers.memory import Finding, History
from aftershock.model.errors import AftershockError
from aftershock.review.memory import corrections, export, merge, queries
from aftershock.review.stores import open_memory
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
    if sum(subject is not None for subject in (file, rule, author)) > 1:
        raise AftershockError("--file, --rule and --author each name what to show. Give only one of them.")
    if limit < 1:
        raise AftershockError(f"The limit is {limit}. Give 1 or more.")
    with opened(repo, config, True, None) as workspace, open_memory(workspace.repo, write=False) as store:
        if file is not None:
            from_here = None if "\0" in file else workspace.repo.relative(file)
            found = [queries.of_file(store, path, limit) for path in dict.fromkeys((from_here or file, file))]
            return next((it for it in found if it.files), found[0])
        if rule is not None:
            return queries.of_rule(store, rule, limit)
        if author is None:
            return queries.hot_spots(store, limit)
        if not workspace.revision(None)[1].author_history:
            raise AftershockError("The policy has `author_history = false`. Ask about a --file or a --rule.")
        return queries.of_author(store, mapped_author(workspace.repo, author), limit)


def dismiss_finding(id: str, /, *, reason: str = "", undo: bool = False, repo: StrPath = ".") -> Finding:
    """Say why a finding is no problem, so that it is never advice again; or `undo` that."""
    if undo == bool(reason.strip()):
        raise AftershockError("Give either a --reason why the finding is no problem, or --undo.")
    with opened(repo, None, True, None) as workspace, open_memory(workspace.repo, write=True) as store:
        return corrections.dismiss(store, id, None if undo else reason)


def forget_author(author: str, /, *, repo: StrPath = ".") -> bool:
    """Erase an author from the store, its log and free pages, and the data folder. Returns whether any had them."""
    with opened(repo, None, True, None) as workspace:
        return corrections.forget(workspace.repo, author)


def export_memory(*, authors: bool = True, repo: StrPath = ".") -> str:
    """All of memory, or all but its `authors`, as JSON Lines."""
    with opened(repo, None, True, None) as workspace, open_memory(workspace.repo, write=False) as store:
        contents = store.contents()
    return export.dumped(contents if authors else merge.without_authors(contents)).decode()


def import_memory(
    source: StrPath | bytes, /, *, grippy: bool = False, repo: StrPath = ".", config: StrPath | None = None
) -> int:
    """Add an export, given as a path or as bytes, or a database of Grippy's. Returns how many items that changed."""
    from aftershock.review.memory import grippy as grippy_format

    if isinstance(source, bytes):
        if grippy:
            raise AftershockError("A database cannot be read from a stream. Give the path of navi-graph.db.")
        contents = export.loaded(source, "the input")
    else:
        contents = (grippy_format if grippy else export).read(Path(source))
    with opened(repo, config, True, None) as workspace:
        has_policy = config is not None or workspace.repo.find("HEAD")
        if has_policy and not workspace.revision(None)[1].author_history:
            notify("The policy has `author_history = false`, so no author is imported.")
            contents = merge.without_authors(contents)
        with open_memory(workspace.repo, write=True) as store:
            return merge.merge(store, contents)
