"""What a language's recorder provides, so that a run of its tests leaves footprints.

A recorder never alters a test's outcome, and needs nothing installed in the project's environment. Where it cannot be
sure that it saw all of a test, it says so or gives no trace, and then that test is never ruled out.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from aftershock.languages.common.project.commands import Program
from aftershock.model.answers.selection import Command
from aftershock.model.graph import Graph

Outcome = Literal["passed", "failed", "skipped"]

Place = tuple[str, int]
"""A path from the repository's root, and a line."""


class Trace(Struct):
    """One stretch of a run: a test, a file or package of tests, or set-up that several share."""

    tests: list[str]
    """The ids of the graph's tests that depend on it."""
    entered: list[Place]
    """A line of each function that ran, such as its first. It stands for every function that has the line."""
    loaded: list[str] = []
    """The source files in which a function that ran would have been seen. Any other is left to the graph."""
    opened: list[tuple[str, Place | None]] = []
    """Each other file that was read, with the function that read it, unless a library did and may keep it."""
    outcome: Outcome | None = None
    """That of its `tests`, if this is their own run. None for what they share."""
    seconds: float = 0
    is_whole: bool = True
    """False if its tests did, or may do, more: some were filtered out, or a process that they started was not seen."""
    module: str = ""
    """The file whose import this is. All that imports that file depends on it too."""
    inner: list[str] = []
    """The files whose import it set off."""


class Recorder(ABC):
    """Records one start of a runner."""

    sees_reads = False
    """Whether `opened` has every file that the tests read, so that an edit to any other cannot affect them."""

    def __init__(self, command: Command, folder: Path, root: Path, scratch: Path, graph: Graph) -> None:
        """The command starts in `folder`. `scratch` is an empty folder outside the repository. All are absolute."""
        self._command, self._folder, self._root, self._scratch, self._graph = command, folder, root, scratch, graph

    @abstractmethod
    def program(self, program: Program, arguments: Iterable[str]) -> Program:
        """The same, but so that it records; or unchanged if it cannot. `arguments` are ours and the user's."""

    @abstractmethod
    def traces(self) -> Iterable[Trace]:
        """Once the runner has ended, in whatever way. Raises `OSError` or `ValueError` if the record is unusable."""

    @staticmethod
    @abstractmethod
    def environment(runner: str, folder: Path, root: Path) -> Mapping[str, str]:
        """The versions of the interpreter and of the installed packages, by name, as far as files tell them.

        Every check asks, so it starts nothing and takes milliseconds. Empty if the runner is not installed here.
        """
