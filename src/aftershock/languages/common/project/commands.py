"""What a language's `project/commands.py` provides to `aftershock tests`. Configuration is searched, and never run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from aftershock.languages.common.project.command_line import Words
from aftershock.languages.common.project.files import Files
from aftershock.model.answers.report import Touched
from aftershock.model.answers.selection import Command
from aftershock.model.graph import FileGraph, Graph, Test
from aftershock.model.tree import Tree


class Home(NamedTuple):
    """Which runner a test file belongs to, and the folder that it starts in."""

    folder: str
    """From the repository's root."""
    runner: str | None
    """None if it is not one that we can start."""
    is_collected: bool = True
    """False for a file that a plain run of the runner would not look at."""


class Target(NamedTuple):
    """A file that a command is to run tests of."""

    file: FileGraph
    path: str
    """From the command's folder."""
    chosen: Sequence[Test]
    """Empty for a file whose tests are not known."""
    others: Sequence[Test]


class Program(NamedTuple):
    """A command's program, as it is on this machine."""

    words: Sequence[str]
    environment: Mapping[str, str] = {}
    options: Sequence[str] = ()
    """They follow the arguments, and switch off what only a run of the whole suite can pass."""
    no_tests: int = 0
    """The exit code by which it says that the project's own filters left nothing to run."""


class Commands(ABC):
    """A language's runners, in one revision."""

    def __init__(self, tree: Tree, graph: Graph) -> None:
        self._tree, self._graph, self._files = tree, graph, Files(sorted(tree.files), tree.read)

    @abstractmethod
    def homes(self, files: Sequence[FileGraph], chosen: str | None) -> dict[str, Home]:
        """By path, for all the language's test files. `chosen` is one of its own runners, if the user named one."""

    @abstractmethod
    def lines(self, runner: str, folder: str, targets: Sequence[Target]) -> Iterator[tuple[Words, Words]]:
        """The program and the arguments of each command that it takes."""

    def whole(self, runner: str, folder: str, targets: Sequence[Target]) -> Iterator[tuple[Words, Words]]:
        """The same for all the tests of a project, with any that the runner finds though the graph has none."""
        return self.lines(runner, folder, targets)

    def unlisted(
        self, changed: Sequence[Touched], is_meant: Callable[[str, Home], bool]
    ) -> Iterator[tuple[Home, Words, Words]]:
        """The commands for tests that a change may affect, and that the runner finds though the graph has none."""
        return iter(())

    @abstractmethod
    def caveat(self, runner: str, target: Target) -> str:
        """Why the command may not run a file's tests, as words that can follow its path; "" if it will."""

    @staticmethod
    @abstractmethod
    def program(command: Command, folder: Path, root: Path) -> Program:
        """Raises `AftershockError` if it is not installed."""

    @staticmethod
    def retry(command: Command, code: int, since: float) -> tuple[str, Words] | None:
        """Why and with what arguments to start again, where a run that began at `since` passed tests over."""
        return None

    @staticmethod
    def ran_nothing(command: Command, since: float) -> bool:
        """Of a runner that succeeded: whether it did so without running a test."""
        return False
