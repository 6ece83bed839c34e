"""Which files differ between two revisions, and what kind of file each is."""

import posixpath
from collections.abc import Container, Iterable, Iterator, Mapping

from msgspec.structs import replace

from aftershock.gate.policy import source
from aftershock.index import files
from aftershock.index.side import Side
from aftershock.index.symlinks import aliases, followed, is_followed, paths_at
from aftershock.model.change import Category, Change, ChangedFile, ChangeKind
from aftershock.model.system import MAP_FILES
from aftershock.model.tree import Tree, entries_of


def changed_files(base: Side, head: Side, moves: Mapping[str, str]) -> Iterator[ChangedFile]:
    before, after, problems = entries_of(base.revision.tree), entries_of(head.revision.tree), head.problems
    left = set(moves.values())
    for path in sorted({path for path, _ in before.items() ^ after.items()} - left):
        side = head if path in after else base
        revision = side.revision
        change: ChangeKind = "modified" if path in before else "moved" if path in moves else "added"
        category: Category = "data"
        problem = problems.get(path, "")
        if revision.is_ignored(path):
            category = "ignored"
        elif path in revision.tree.files:
            category = "unread" if problem else files.category(path, revision.tree)
        if category == "source" and path not in revision.blobs:
            category, problem = "unread", files.BAD_NAME
        elif category == "unread" and not problem:
            problem = "is in a language that is not read"
        record = side.linked.files.get(path)
        role = record.role if record else revision.role(path)
        yield ChangedFile(path, change if path in after else "removed", category, role, moves.get(path, ""), problem)


def with_own_files(change: Change, base: Tree, head: Tree, given: Container[str | None]) -> Change:
    """Marks the files that only aftershock reads, an edit to which cannot change what the product or its tests do.

    `given` has the paths of the policy and the map that options name. Among tests, such a file is a fixture.
    """

    def is_own(file: ChangedFile, path: str) -> bool:
        name = path.rpartition("/")[2]
        if name == source.PYPROJECT:
            is_edited = path in base.files and path in head.files
            return is_edited and source.differ_only_in_policy(base.read(path), head.read(path))
        return path in given or name in (*MAP_FILES, source.OWN_FILE) or name.endswith(".surface")

    own = [
        file.path
        for file in change.files
        if file.category == "data" and file.role != "test"
        if is_own(file, file.path) and (not file.old_path or is_own(file, file.old_path))
    ]
    return replace(change, own_files=tuple(own)) if own else change


def with_links(changed: Iterable[ChangedFile], base: Tree, head: Tree) -> Iterator[ChangedFile]:
    """The changed files, with those marked as unread that stand for source which may have changed unseen."""
    if not base.links and not head.links:
        yield from changed
        return
    old, new = _Links(base), _Links(head)
    built_twice = {path: alias for alias, path in (aliases(base) | aliases(head)).items() if not is_followed(alias)}
    for file in changed:
        paths, problem = (file.path, file.old_path), ""
        if any(side.is_submodule(path) for side in (old, new) for path in paths):
            problem = "is a submodule, whose code is not read"
        elif file.change != "added" and any(side.may_be_source(path) for side in (old, new) for path in paths):
            problem = "is a link to source, and no longer leads where it did"
        elif file.category == "source" and file.path in built_twice:
            problem = f"is also built as {built_twice[file.path]}, through a link that is not followed"
        is_unread = problem and file.category != "ignored"
        yield replace(file, category="unread", problem=problem, linked=True) if is_unread else file


class _Links:
    def __init__(self, tree: Tree) -> None:
        self._links, self._symlinks, self._paths = tree.links, tree.symlinks, sorted(tree.files)

    def is_submodule(self, path: str) -> bool:
        return path in self._links and path not in self._symlinks

    def may_be_source(self, link: str) -> bool:
        if link not in self._symlinks:
            return False
        target = followed(link, self._symlinks)
        behind = paths_at(target, self._paths) if target else []
        if not behind and "." not in posixpath.basename(link):  # perhaps a folder that the tree does not hold
            return True
        return any(files.is_source(path) or files.is_unread_source(path) for path in (link, *behind))
