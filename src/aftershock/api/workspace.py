"""What every question needs of one repository: its trees, its policy and its graphs."""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from aftershock import git, policy
from aftershock.api.mentions import with_mentions
from aftershock.model.change import Change
from aftershock.model.coverage import Coverage
from aftershock.model.errors import AftershockError
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy
from aftershock.model.tree import Tree

StrPath = str | os.PathLike[str]

Progress = Callable[[str, int, int], None]
"""Told the stage, how much of it is done, and the total."""


class Workspace:
    def __init__(self, repo: git.Repository, config: StrPath | None, cache: bool, progress: Progress | None) -> None:
        self.repo = repo
        self._progress = progress
        self._cache_dir = None
        if cache:
            self._cache_dir = Path(os.getenv("AFTERSHOCK_CACHE_DIR") or repo.common_dir / "aftershock/cache").absolute()
        self.config = None
        """The policy file that overrides the repository's, and a name for it that is the same on any machine."""
        if config is not None:
            self.config = Path(config), self._name(Path(config))

    def revision(self, rev: str | None) -> tuple[Tree, Policy]:
        """A commit, or else the working tree, and its own policy."""
        tree = git.working_tree(self.repo) if rev is None else self.repo.tree(self.repo.resolve(rev))
        return tree, policy.for_tree(tree, self.config)

    def graph(self, tree: Tree, rules: Policy) -> Graph:
        from aftershock.index import Index

        index = Index(self._cache_dir, rules.files, self._progress)
        graph = index.graph(tree)
        notify(*index.notices)
        return graph

    def compare(self, base: Tree, head: Tree, rules: Policy) -> tuple[Graph, Change]:
        from aftershock.index import Index

        index = Index(self._cache_dir, rules.files, self._progress)
        result = index.compare(base, head)
        notify(*index.notices)
        return result

    def examine(
        self, ends: git.Comparison, rules: Policy, coverage_files: Sequence[StrPath], coverage_rev: str | None
    ) -> tuple[Graph, Change, Coverage | None]:
        """The head's graph, the change, and what the coverage files say of them."""
        if not coverage_files:
            return *self.compare(ends.base, ends.head, rules), None
        from aftershock import coverage
        from aftershock.index import Index

        # Whatever can be wrong with the user's input is found before the long work starts.
        rev = None if coverage_rev is None else self.repo.resolve(coverage_rev)
        inputs = [coverage.read(file, self._name(file)) for file in dict.fromkeys(map(Path, coverage_files))]
        own = {self.repo.relative(Path(file).absolute()) for file in coverage_files}
        graph, change = self.compare(ends.base, ends.head, rules)
        change = _ignoring(change, own)
        if rev is None:
            measured, since = ends.head, Change()
        elif rev == ends.base_commit:
            measured, since = ends.base, change
        else:
            measured = self.repo.tree(rev)
            since = _ignoring(self.compare(measured, ends.head, rules)[1], own)
            since = with_mentions(since, graph, ends.head)
        facts = Index(self._cache_dir, rules.files, self._progress).facts
        history = coverage.History(graph, ends.base, ends.head, change, measured, rev, since, facts)
        return graph, change, coverage.mapped(inputs, history)

    def _name(self, file: Path) -> str:
        """The same on any machine."""
        return self.repo.relative(file.absolute()) or file.name

    def target(self, tree: Tree, typed: str) -> str:
        """A target with its path, if it has one that starts from our folder, spelled from the root."""
        path, separator, name = typed.partition("::")
        rooted = self.repo.relative(path) if path else None
        if rooted and (rooted in tree.files or any(file.startswith(f"{rooted}/") for file in tree.files)):
            return f"{rooted}{separator}{name}"
        return typed


def _ignoring(change: Change, paths: set[str | None]) -> Change:
    """A coverage file that git does not ignore would pass for changed data, and select the tests around it."""
    return replace(change, files=tuple(file for file in change.files if file.path not in paths))


@contextmanager
def opened(repo: StrPath, config: StrPath | None, cache: bool, progress: Progress | None) -> Iterator[Workspace]:
    collects = gc.isenabled()
    gc.disable()  # it would walk millions of live objects again and again
    try:
        with git.Repository(Path(repo)) as repository:
            yield Workspace(repository, config, cache, progress)
    except OSError as error:
        raise AftershockError(f"The system refused an operation: {error}. Check permissions and free space.") from error
    finally:
        if collects:
            gc.enable()


def notify(*notices: str) -> None:
    """Tell of things that leave the answer as it is, such as a rebuilt cache."""
    for notice in filter(None, notices):
        import logging

        logging.getLogger("aftershock").warning("%s", notice)
