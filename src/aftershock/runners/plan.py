"""Share the selected tests out among the commands of their projects, and say which no command runs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from aftershock.model.graph import FileGraph, Graph
from aftershock.model.report import SelectedTest
from aftershock.model.selection import Command, LeftOut, Runner
from aftershock.model.tree import Tree
from aftershock.runners.arguments import Part, command_lines
from aftershock.runners.projects import Project, Projects

# `packages/templates` may be real; what is inside such a folder is not.
_EXAMPLES: Final = re.compile(
    r"(^|/)(examples?|samples?|demos?|(__)?fixtures(__)?|testdata|templates?)/|^(example|demo)s?$"
)


@dataclass(frozen=True, slots=True)
class Plan:
    runners: tuple[Runner, ...]
    commands: tuple[Command, ...]
    left_out: tuple[LeftOut, ...]


def plan(graph: Graph, tree: Tree, tests: Sequence[SelectedTest], here: str, runner: Runner | None) -> Plan:
    """`here` is the current folder, from the root. Commands and their files keep the order of `tests`."""
    chosen: dict[str, list[str]] = defaultdict(list)
    for test in tests:
        chosen[test.path].append(test.id)
    files = [file for path, file in graph.files.items() if file.tests or path in chosen]
    projects = Projects(tree).of(files, runner)
    scope = _Scope(here, {project.folder for project in projects.values()}, runner)

    parts: dict[tuple[str, Runner], list[Part]] = defaultdict(list)
    left_out = []
    for path, ids in chosen.items():
        project = projects[path]
        if omission := scope.omission(path, project):
            left_out.append(omission)
        elif project.runner:
            parts[project.folder, project.runner].append(_part(graph.files[path], project.folder, ids))

    commands = (
        Command(name, relative(folder, here), program, arguments)
        for (folder, name), members in parts.items()
        for program, arguments in command_lines(name, members)
    )
    runners = {it.runner for path, it in projects.items() if it.runner and not scope.omission(path, it)}
    return Plan((runner,) if runner else tuple(sorted(runners)), tuple(commands), tuple(left_out))


def relative(path: str, folder: str) -> str:
    """Both are from the root."""
    return posixpath.relpath(f"/{path}", f"/{folder}")


def _part(file: FileGraph, folder: str, ids: list[str]) -> Part:
    others = {test.id: test for test in file.tests}
    chosen = [others.pop(id) for id in ids if id in others]
    return Part(relative(file.path, folder), chosen, list(others.values()))


class _Scope:
    """The projects that a user in some folder means: the nearest one around it, and those inside it."""

    def __init__(self, here: str, folders: set[str], runner: Runner | None) -> None:
        self._here = here
        self._runner = runner
        self._own = max((folder for folder in folders if _holds(folder, here)), key=len, default=None)
        if self._own is None and not any(_holds(here, folder) for folder in folders):
            self._here = here = ""  # a folder such as `docs/` singles out no project
        self._has_real = self._own is not None or any(_holds(here, it) and not self._is_example(it) for it in folders)

    def omission(self, path: str, project: Project) -> LeftOut | None:
        if project.folder != self._own:
            if not _holds(self._here, project.folder) and not _holds(self._here, path):
                return LeftOut(path, "other_folder")
            if self._has_real and _holds(self._here, project.folder) and self._is_example(project.folder):
                return LeftOut(path, "example")  # it is seldom installed, and the project's own runner skips it
        if self._runner and project.runner != self._runner:
            return LeftOut(path, "other_runner")
        # pytest itself ignores `testpaths` when it is started further down.
        if not project.is_collected and (_holds(self._here, project.folder) or not _holds(self._here, path)):
            return LeftOut(path, "not_collected")
        return None if project.runner else LeftOut(path, "no_runner")

    def _is_example(self, folder: str) -> bool:
        return bool(_EXAMPLES.search(relative(folder, self._here)))


def _holds(outer: str, inner: str) -> bool:
    return not outer or f"{inner}/".startswith(f"{outer}/")
