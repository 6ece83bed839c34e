"""What every question needs of one repository: its trees, its policy and its graphs."""

import gc
import os
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from aftershock import git
from aftershock.api.resident import resident_revisions
from aftershock.gate import policy
from aftershock.gate.policy import source
from aftershock.git.tracking import named_folder, own_cache_dir
from aftershock.git.tree import GitTree
from aftershock.model.change import Change
from aftershock.model.errors import AftershockError
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy
from aftershock.model.tree import Tree
from aftershock.support import environment
from aftershock.support.files import read_named
from aftershock.support.notices import notify

if TYPE_CHECKING:
    from aftershock.index import Index
    from aftershock.index.recent import Recent

StrPath = str | os.PathLike[str]

Progress = Callable[[str, int, int], None]
"""Told the stage, how much of it is done, and the total."""


def named_cache_dir(repo: git.Repository) -> Path | None:
    return named_folder(repo, "AFTERSHOCK_CACHE_DIR", "aftershock-", "repos")


def names_store() -> bool:
    """Whether a shared store is meant. A token alone counts, so that the missing URL is told of."""
    return bool(environment.setting("AFTERSHOCK_STORE_URL", "AFTERSHOCK_STORE_TOKEN"))


def read_policy(file: Path, name: str) -> source.Source:
    return source.read(name, read_named(file, "the policy", "Check --config."))


class Workspace:
    def __init__(
        self,
        repo: git.Repository,
        config: StrPath | None,
        cache: bool,
        progress: Progress | None,
        recent: "Recent | None",
    ) -> None:
        self.repo = repo
        self._recent = recent if cache else None
        self._progress = progress
        self.named_cache_dir = named_cache_dir(repo) if cache else None
        self._cache_dir = (self.named_cache_dir or own_cache_dir(repo)) if cache else None
        self.config_file = None if config is None else Path(config)
        self.given = {repo.relative(Path(config).absolute())} if config is not None else set()
        """The paths of the files in the repository that options have named for us to read."""

    @cached_property
    def config(self) -> source.Source | None:
        """The policy that overrides the repository's."""
        return read_policy(self.config_file, self.name(self.config_file)) if self.config_file else None

    def revision(self, rev: str | None) -> tuple[Tree, Policy]:
        """A commit, or else the working tree, and its own policy."""
        tree = git.working_tree(self.repo) if rev is None else self.repo.tree(self.repo.resolve(rev))
        return tree, policy.for_tree(tree, self.config)

    def index(self, rules: Policy) -> "Index":
        from aftershock.index import Index

        return Index(self._cache_dir, rules.files, self._progress, self._recent)

    def graph(self, tree: Tree, rules: Policy) -> Graph:
        index = self.index(rules)
        graph = index.graph(tree)
        notify(*index.notices)
        return graph

    def compare(
        self,
        base: GitTree,
        head: GitTree,
        rules: Policy,
        *,
        commits: tuple[str, str] | None = None,
        reports: Container[str | None] = (),
    ) -> tuple[Graph, Change]:
        """`commits` are that of `base`, and the tip that the change is to be merged into."""
        from aftershock import diff

        target = diff.MergeTarget(self.repo, *commits) if commits else None
        return diff.compare(self.index(rules), base, head, target=target, settings=self.given, reports=reports)

    def name(self, file: Path) -> str:
        """The same on any machine."""
        return self.repo.relative(file.absolute()) or file.name

    def target(self, tree: Tree, typed: str) -> str:
        """A target with its path, if it has one that starts from our folder, spelled from the root."""
        path, separator, name = typed.partition("::")
        rooted = self.repo.relative(path) if path else None
        if rooted and (rooted in tree.files or any(file.startswith(f"{rooted}/") for file in tree.files)):
            return f"{rooted}{separator}{name}"
        return typed


@contextmanager
def opened(
    repo: StrPath, config: StrPath | None, cache: bool, progress: Progress | None, name: str | None = None
) -> Iterator[Workspace]:
    """`name` is what the repository is called in the system map and in a store."""
    if name is not None and not name.strip():
        raise AftershockError("The repository's name is empty. Give --repo-name a name, or leave it out.")
    try:
        with resident_revisions() as recent, uncollected(), git.Repository(Path(repo)) as repository:
            repository.given_name = (name or "").strip().lower()
            yield Workspace(repository, config, cache, progress, recent)
    except OSError as error:
        raise AftershockError(f"The system refused an operation: {error}. Check permissions and free space.") from error


@contextmanager
def uncollected() -> Iterator[None]:
    collects = gc.isenabled()
    gc.disable()  # it would walk millions of live objects again and again
    try:
        yield
    finally:
        if collects:
            gc.enable()


def check_number(pr: object) -> None:
    """The bound is that of a number which JSON holds exactly."""
    if type(pr) is not int or not 0 < pr < 2**53:
        raise AftershockError(f"{pr!r} is no number of a pull request. Give a whole number from 1 up.")


def file_inside(repo: StrPath, typed: str) -> Path:
    """The regular file at a path from the root, as named by someone who may read the repository and nothing else.

    What is said of one outside does not tell whether it exists.
    """
    with opened(repo, None, False, None) as workspace:
        found = workspace.repo
        file = Path(os.path.realpath(found.root / typed))
        is_private = any(file.is_relative_to(folder.resolve()) for folder in (found.git_dir, found.common_dir))
        if is_private or not file.is_relative_to(found.root):
            raise AftershockError(f"{typed!r} is outside the working tree, or links out of it. Name a file inside it.")
        if not file.is_file():
            raise AftershockError(f"There is no file {typed!r}. Give its path from the repository's root.")
        return file
