"""What a language's `commands.py` provides to `aftershock tests`, and what they all share.

Where a runner cannot be told exactly, or the words would not fit a command line, it is told more. So a command may
run more than was selected, and never less. Configuration is only searched as text, never run.
"""

import os
import posixpath
import shutil
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Final

from aftershock.languages.common.project.scripts import ancestors
from aftershock.model.answers.report import Touched
from aftershock.model.answers.selection import Command
from aftershock.model.errors import AftershockError
from aftershock.model.graph import FileGraph, Graph, Test
from aftershock.model.tree import Tree

ROOM: Final = 24_000 if os.name == "nt" else 100_000
"""Bytes of arguments. Windows allows a command line 32,767 characters, and Linux one argument 131,072 bytes."""

Words = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Home:
    """Which runner a test file belongs to, and the folder that it starts in."""

    folder: str
    """From the repository's root."""
    runner: str | None
    """None if it is not one that we can start."""
    is_collected: bool = True
    """False for a file that a plain run of the runner would not look at."""


@dataclass(frozen=True, slots=True)
class Part:
    """The share of one file in a command."""

    file: FileGraph
    path: str
    """From the command's folder."""
    chosen: Sequence[Test]
    """Empty for a file whose tests are not known."""
    others: Sequence[Test]


@dataclass(frozen=True, slots=True)
class Program:
    """A command's program, as it is on this machine."""

    words: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    options: Sequence[str] = ()
    """They follow the arguments, and switch off what only a run of the whole suite can pass."""
    no_tests: int = 0
    """The exit code by which it says that the project's own filters left nothing to run."""


class Commands(ABC):
    """A language's runners, in one revision."""

    def __init__(self, tree: Tree, graph: Graph) -> None:
        self._tree, self._graph = tree, graph
        self._texts: dict[str, bytes] = {}
        self._names: dict[str, list[str]] = defaultdict(list)
        """The files of each folder."""
        for path in tree.files:
            folder, _, name = path.rpartition("/")
            self._names[folder].append(name)

    @abstractmethod
    def homes(self, files: Sequence[FileGraph], chosen: str | None) -> dict[str, Home]:
        """By path, for all the language's test files. `chosen` is one of its own runners, if the user named one."""

    @abstractmethod
    def lines(self, runner: str, folder: str, parts: Sequence[Part]) -> Iterator[tuple[Words, Words]]:
        """The program and the arguments of each command that it takes."""

    def unlisted(
        self, changed: Sequence[Touched], is_meant: Callable[[str, Home], bool]
    ) -> Iterator[tuple[Home, Words, Words]]:
        """The commands for tests that a change may affect, and that the runner finds though the graph has none."""
        return iter(())

    def caveat(self, runner: str, part: Part) -> str:
        """Why the command may not run a file's tests, as words that can follow its path."""
        return ""

    @staticmethod
    @abstractmethod
    def program(command: Command, folder: Path, root: Path) -> Program:
        """Raises `AftershockError` if it is not installed."""

    @staticmethod
    def second_try(command: Command, code: int, since: float) -> tuple[str, Words] | None:
        """Why and with what arguments to start again, where a run that began at `since` passed tests over."""
        return None

    @staticmethod
    def ran_nothing(command: Command, since: float) -> bool:
        """Of a runner that succeeded: whether it did so without running a test."""
        return False

    def _text(self, folder: str, name: str) -> bytes:
        path = posixpath.join(folder, name)
        if path not in self._texts:
            self._texts[path] = self._tree.read(path) if path in self._tree.files else b""
        return self._texts[path]


def commands_of(language: str) -> type[Commands]:
    commands: type[Commands] = import_module(f"aftershock.languages.{language}.project.commands").COMMANDS
    return commands


def nearest(folder: str, *signs: Callable[[str], bool]) -> str:
    """The nearest folder with the first sign that any has; else the root."""
    return next((above for shows in signs for above in ancestors(folder) if shows(above)), "")


def relative(path: str, folder: str) -> str:
    """Both are from the root."""
    return posixpath.relpath(f"/{path}", f"/{folder}")


def as_word(path: str) -> str:
    """So that it is not taken for an option, or for a file of arguments."""
    return f"./{path}" if path.startswith(("-", "@", "+")) else path


def fitted(exact: Sequence[Sequence[str]], whole: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """Each group's exact words; but its whole ones, the greatest saving first, for as long as there is no room."""
    chosen = list(exact)
    excess = sum(map(size, exact)) - ROOM
    for index in sorted(range(len(exact)), key=lambda index: size(whole[index]) - size(exact[index])):
        if excess > 0:
            excess -= size(exact[index]) - size(whole[index])
            chosen[index] = whole[index]
    return chosen


def batches(words: Sequence[str]) -> Iterator[Words]:
    batch: list[str] = []
    used = 0
    for word in words:
        if batch and used + size([word]) > ROOM:
            yield tuple(batch)
            batch, used = [], 0
        batch.append(word)
        used += size([word])
    if batch:
        yield tuple(batch)


def size(words: Sequence[str]) -> int:
    return sum(len(word.encode(errors="replace")) + 3 for word in words)  # Windows adds a space and two quotes


def on_path(name: str, fix: str) -> str:
    found = shutil.which(name)
    if not found or found.lower().endswith((".cmd", ".bat")):  # those need a shell
        raise AftershockError(f"Cannot find {name}. {fix}")
    return os.path.abspath(found)
