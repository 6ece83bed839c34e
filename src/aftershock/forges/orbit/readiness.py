"""Decide whether Orbit's index can answer for a change.

Orbit swaps its rows in place, and answers 200 whatever is missing. So its counts are held against git before the
walk, and against themselves after it.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Final

from aftershock.forges.address import Address
from aftershock.forges.orbit import lexical
from aftershock.forges.orbit.edits import MAX_BYTES, TreeDiff
from aftershock.forges.orbit.queries import Count, Node, Orbit
from aftershock.git.fetching import Fetcher
from aftershock.model.errors import AftershockError
from aftershock.model.globs import matcher
from aftershock.model.tree import Tree
from aftershock.model.words import count

REINDEX: Final = (
    "To get it indexed again, push a commit to the default branch, and try again in a few minutes. If it stays "
    "empty, turn Orbit on for the top-level group, and let the token's user read the project's code."
)
_NOT_CODE: Final = frozenset({"", "skip_excluded_extension"})
"""The reasons of the parsed files, and of images and archives."""


class NotReadyError(AftershockError):
    """The index cannot answer for this change. `may_pass` says whether waiting can help."""

    def __init__(self, cause: str, fix: str = REINDEX, *, may_pass: bool = True) -> None:
        super().__init__(f"{cause}. {fix}")
        self.cause, self.fix, self.may_pass = cause, fix, may_pass


@dataclass(frozen=True)
class Index:
    commit: str
    tree: Tree
    counts: tuple[list[Count], list[Count]]
    unread: dict[str, str]
    """The source files whose calls it does not have, each with why."""

    def require_same_commit(self, nodes: Iterable[Node]) -> None:
        if any(node.commit_sha != self.commit for node in nodes):
            raise NotReadyError("Orbit's index holds rows of several commits")


def ready_index(orbit: Orbit, diff: TreeDiff, address: Address) -> Index:
    files = orbit.files()
    if not (held := sum(row.n for row in files)):
        raise NotReadyError("Orbit's index of this project is empty")
    contents = orbit.contents()
    commit, *others = {row.sha for row in files + contents}
    if others:
        raise NotReadyError("Orbit's index holds rows of several commits")
    if not contents:
        raise NotReadyError("Orbit's index lists the project's files, but no definitions")
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", commit):
        raise NotReadyError("Orbit's index names no commit")
    if (tree := _tree_at(commit, diff, address)) is None:
        fix = f"Make `git fetch origin {commit}` work here. If the commit is gone, push to the default branch."
        raise NotReadyError(f"Orbit's index is at {commit[:12]}, which cannot be fetched", fix, may_pass=False)

    # Orbit reads an archive of the commit, which lacks what `.gitattributes` marks as export-ignore.
    absent = set(filter(_not_exported(tree), tree.files)) if held < len(tree.files) else set()
    if held < len(tree.files) - len(absent):
        whole = count(len(tree.files) - len(absent), "file")
        raise NotReadyError(f"Orbit's index is partial: it has {held:,} of the {whole} of {commit[:12]}")
    _require_same_blobs(diff, commit, tree)

    unparsed = orbit.unparsed({row.reason for row in files} - _NOT_CODE)
    unread = {node.path: f"was not parsed by Orbit ({node.reason})" for node in unparsed}
    unread |= dict.fromkeys(absent, "is export-ignore, so Orbit does not have it")
    unread |= {path: why for path in tree.files if (why := lexical.BLIND.get(lexical.language_of(path)))}
    index = Index(commit, tree, (files, contents), {path: why for path, why in unread.items() if diff.is_source(path)})
    index.require_same_commit(unparsed)
    return index


def confirm_unchanged(orbit: Orbit, index: Index) -> None:
    if (orbit.files(), orbit.contents()) != index.counts or orbit.finds_more_now():
        raise NotReadyError("Orbit's index changed while it was being read")


def _tree_at(commit: str, diff: TreeDiff, address: Address) -> Tree | None:
    """A merge request's clone seldom has the tip of the default branch, so it may need a fetch."""
    if commit == diff.base_commit:
        return diff.base
    fetcher = Fetcher(diff.repo, {}, address.git_credentials)
    return diff.repo.tree(commit) if fetcher.commit(address.remote, commit) else None


def _require_same_blobs(diff: TreeDiff, commit: str, tree: Tree) -> None:
    """Orbit's line ranges are of use only for the very text that the hunks start from."""
    for path in sorted({path for edit in diff.edits for path in (edit.path, edit.old_path)}):
        if tree.files.get(path) != diff.base.files.get(path):
            cause = f"Orbit's index is at {commit[:12]}, where {path!r} is not as in the base {diff.base_commit[:12]}"
            if diff.repo.merge_base(commit, diff.base_commit) == diff.base_commit:
                raise NotReadyError(cause, "Rebase the change on the default branch.", may_pass=False)
            raise NotReadyError(cause, f"Orbit holds only the default branch, so the base must be on it. {REINDEX}")


def _not_exported(tree: Tree) -> Callable[[str], bool]:
    rules = []
    for path, text in tree.read_many([it for it in tree.files if f"/{it}".endswith("/.gitattributes")], MAX_BYTES):
        lines = [line.split() for line in (text or b"").decode("utf-8-sig", "replace").splitlines()]
        patterns = [line[0] for line in lines if "export-ignore" in line[1:]]
        patterns += (f"!{line[0]}" for line in lines if "-export-ignore" in line[1:])
        try:
            rules.append((path.removesuffix(".gitattributes"), matcher(patterns)))
        except ValueError:
            continue
    return lambda path: any(path.startswith(folder) and fits(path[len(folder) :]) for folder, fits in rules)
