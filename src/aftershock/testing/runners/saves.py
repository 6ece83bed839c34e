"""Waits for the next save to a working tree. It asks git, so it sees just the files that a check would."""

import time
from collections.abc import Callable
from typing import Final

from aftershock import git
from aftershock.git.tree import GitTree
from aftershock.git.worktree import staged_tree
from aftershock.index.files import is_source, is_unread_source
from aftershock.model.errors import AftershockError

_PAUSE: Final = 0.25
"""Seconds. A save counts once two looks agree, since an editor or a checkout writes in several steps."""


class Saves:
    def __init__(self, repo: git.Repository, tell: Callable[[str], None]) -> None:
        self._repo, self._tell = repo, tell
        self._written: set[str] = set()
        self.tree = git.working_tree(repo).kept()
        """The files as they were last saved."""

    def overlook_output(self) -> None:
        """After a run, take what the tests wrote for no save, or each run would start the next.

        That is what differs and is no source, unless git tracks it and it is not known to have differed after a run.
        """
        now, tracked = self._look(), staged_tree(self._repo).files
        written = {path for path in _differing(self.tree, now) if not is_source(path) and not is_unread_source(path)}
        self.tree = self.tree.copy()
        for path in written:
            if path not in tracked or path in self._written:
                self.tree.take(path, now, path)
        self._written |= written

    def wait(self) -> tuple[GitTree, GitTree]:
        """The files before the next save, and after it."""
        last = self.tree
        while True:
            time.sleep(_PAUSE)
            now = self._look(last)
            if not _differing(last, now) and _differing(self.tree, now):
                before, self.tree = self.tree, now
                return before, now
            last = now

    def _look(self, like: GitTree | None = None) -> GitTree:
        """A merge's conflict, or a file that goes as it is read, is waited out."""
        told = ""
        while True:
            try:
                return git.working_tree(self._repo).kept(like or self.tree)
            except AftershockError as error:
                if str(error) != told:
                    self._tell(told := str(error))
                time.sleep(_PAUSE)


def _differing(old: GitTree, new: GitTree) -> set[str]:
    return {path for path, _ in (old.files.items() ^ new.files.items()) | (old.links.items() ^ new.links.items())}
