"""Waits for the next save to a working tree. It asks git, so it sees no file that a check would not."""

import time
from collections.abc import Callable
from typing import Final

from aftershock import git
from aftershock.gate.reach.conventions import EDITORS_OWN
from aftershock.git.tree import GitTree
from aftershock.git.worktree import staged_tree
from aftershock.index.files import is_source, is_unread_source
from aftershock.model.errors import AftershockError
from aftershock.model.words import first_few

_PAUSE: Final = 0.25
"""Seconds. A save counts once two looks agree, since an editor or a checkout writes in several steps."""


class Saves:
    def __init__(self, repo: git.Repository, tell: Callable[[str], None]) -> None:
        self._repo, self._tell = repo, tell
        self._written: set[str] = set()
        self._told: set[str] = set()
        self.tree = _without_editors_own(git.working_tree(repo)).kept()
        """The files as they were last saved."""

    def overlook_output(self) -> None:
        """After a run, take what the tests wrote for no save, or each run would start the next.

        That is what differs and is no source, unless git tracks it and it is not known to have differed after a run.
        """
        now, tracked = self._look(), staged_tree(self._repo).files
        written = {path for path in _differing(self.tree, now) if not _is_code(path)}
        output = {path for path in written if path not in tracked or path in self._written}
        self.tree = _with(self.tree, output, now)
        self._written |= written
        if untold := sorted(output - self._told):  # it may have been saved by hand meanwhile
            self._told |= output
            self._tell(f"changed while the tests ran, and taken for their output: {first_few(untold, 3)}")

    def wait(self) -> tuple[GitTree, GitTree]:
        """The files before the next save, and after it.

        Code must be at rest. Another file that is not, such as a server's log, is left for a later save.
        """
        last = self.tree
        while True:
            time.sleep(_PAUSE)
            now = self._look(last)
            moving, last = _differing(last, now), now
            if not any(map(_is_code, moving)) and (saved := _differing(self.tree, now) - moving):
                before, self.tree = self.tree, _with(now, moving, self.tree)
                self._tell(f"saved: {first_few(sorted(saved), 3)}")
                return before, self.tree

    def _look(self, like: GitTree | None = None) -> GitTree:
        """A merge's conflict, or a file that goes as it is read, is waited out."""
        told = ""
        while True:
            try:
                return _without_editors_own(git.working_tree(self._repo)).kept(like or self.tree)
            except AftershockError as error:
                if str(error) != told:
                    self._tell(told := str(error))
                time.sleep(_PAUSE)


def _without_editors_own(tree: GitTree) -> GitTree:
    for path in [*filter(EDITORS_OWN.fullmatch, (*tree.files, *tree.links))]:
        tree.remove(path)
    return tree


def _is_code(path: str) -> bool:
    return is_source(path) or is_unread_source(path)


def _with(tree: GitTree, paths: set[str], other: GitTree) -> GitTree:
    """A copy that has some paths as another tree has them."""
    tree = tree.copy()
    for path in paths:
        tree.take(path, other, path)
    return tree


def _differing(old: GitTree, new: GitTree) -> set[str]:
    return {path for path, _ in (old.files.items() ^ new.files.items()) | (old.links.items() ^ new.links.items())}
