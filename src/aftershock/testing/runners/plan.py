"""Share the selected tests out among the commands of their projects, and say which no command runs."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Final

from aftershock import languages
from aftershock.languages.common.project.commands import Commands, Home, Part, commands_of, relative
from aftershock.model.answers.report import Limitation, Report
from aftershock.model.answers.selection import Command, LeftOut, Runner
from aftershock.model.graph import FileGraph, Graph
from aftershock.model.tree import Tree

# `packages/templates` may be real; what is inside such a folder is not.
_EXAMPLES: Final = re.compile(
    r"(^|/)(examples?|samples?|demos?|(__)?fixtures(__)?|testdata|templates?)/|^(example|demo)s?$"
)


@dataclass(frozen=True, slots=True)
class Plan:
    runners: tuple[Runner, ...]
    commands: tuple[Command, ...]
    left_out: tuple[LeftOut, ...]
    caveats: tuple[Limitation, ...]


def plan(graph: Graph, tree: Tree, report: Report, here: str, runner: Runner | None) -> Plan:
    """`here` is the current folder, from the root. Commands and their files keep the order of the tests."""
    chosen: dict[str, list[str]] = defaultdict(list)
    for test in report.tests:
        chosen[test.path].append(test.id)
    files: dict[str, list[FileGraph]] = defaultdict(list)
    for path, file in graph.files.items():
        files[file.language] += [file] if file.tests or path in chosen else []
    owners = {language: commands_of(language)(tree, graph) for language in files}
    homes: dict[str, Home] = {}
    for language, owner in owners.items():
        if files[language]:
            homes |= owner.homes(files[language], runner if runner in languages.toolings()[language].runners else None)
    scope = _Scope(here, {home.folder for home in homes.values()}, runner)

    parts: dict[tuple[Commands, str, Runner], list[Part]] = defaultdict(list)
    left_out = []
    for path, ids in chosen.items():
        home, file = homes[path], graph.files[path]
        if omission := scope.omission(path, home):
            left_out.append(omission)
        elif home.runner:
            parts[owners[file.language], home.folder, home.runner].append(_part(file, home.folder, ids))

    commands = (
        Command(name, relative(folder, here), program, arguments)
        for (owner, folder, name), members in parts.items()
        for program, arguments in owner.lines(name, folder, members)
    )
    unlisted = (
        Command(home.runner, relative(home.folder, here), program, arguments)
        for owner in owners.values()
        for home, program, arguments in owner.unlisted(report.changed_files, lambda *it: not scope.omission(*it))
        if home.runner
    )
    caveats = (
        Limitation(f"{part.file.path} {words}", part.file.path)
        for (owner, _, name), members in parts.items()
        for part in members
        if (words := owner.caveat(name, part))
    )
    runners = {it.runner for path, it in homes.items() if it.runner and not scope.omission(path, it)}
    return Plan(
        (runner,) if runner else tuple(sorted(runners)), (*commands, *unlisted), tuple(left_out), tuple(caveats)
    )


def _part(file: FileGraph, folder: str, ids: list[str]) -> Part:
    others = {test.id: test for test in file.tests}
    chosen = [others.pop(id) for id in ids if id in others]
    return Part(file, relative(file.path, folder), chosen, list(others.values()))


class _Scope:
    """The projects that a user in some folder means: the nearest one around it, and those inside it."""

    def __init__(self, here: str, folders: set[str], runner: Runner | None) -> None:
        self._here = here
        self._runner = runner
        self._own = max((folder for folder in folders if _holds(folder, here)), key=len, default=None)
        if self._own is None and not any(_holds(here, folder) for folder in folders):
            self._here = here = ""  # a folder such as `docs/` singles out no project
        self._has_real = self._own is not None or any(_holds(here, it) and not self._is_example(it) for it in folders)

    def omission(self, path: str, home: Home) -> LeftOut | None:
        if home.folder != self._own:
            if not _holds(self._here, home.folder) and not _holds(self._here, path):
                return LeftOut(path, "other_folder")
            if self._has_real and _holds(self._here, home.folder) and self._is_example(home.folder):
                return LeftOut(path, "example")  # it is seldom installed, and the project's own runner skips it
        if self._runner and home.runner != self._runner:
            return LeftOut(path, "other_runner")
        # A runner does look at such a file when it is started further down.
        if not home.is_collected and (_holds(self._here, home.folder) or not _holds(self._here, path)):
            return LeftOut(path, "not_collected")
        return None if home.runner else LeftOut(path, "no_runner")

    def _is_example(self, folder: str) -> bool:
        return bool(_EXAMPLES.search(relative(folder, self._here)))


def _holds(outer: str, inner: str) -> bool:
    return not outer or f"{inner}/".startswith(f"{outer}/")
