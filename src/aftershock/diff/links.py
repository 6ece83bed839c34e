"""The changed symbolic links and submodules that stand for source, which may have changed unseen."""

import posixpath
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from aftershock.index import files
from aftershock.index.links import aliases, followed, is_followed, paths_at
from aftershock.model.change import ChangedFile
from aftershock.model.tree import Tree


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
