"""A repository's files at any revision, through the git command. Nothing here knows a language.

We only read: the user's index, object store and working tree are never written, and no program that the
repository configures (hooks, filters, external diff, a file monitor) is ever run.
"""

from aftershock.git.comparison import Comparison, compare
from aftershock.git.repository import Repository
from aftershock.git.worktree import working_tree

__all__ = ["Comparison", "Repository", "compare", "working_tree"]
