"""Share the selected tests out among the commands of their projects, and say which no command runs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from aftershock import languages
from aftershock.languages.common.project.commands import Commands, Home, Target
from aftershock.model.answers.report import Limitation, SelectedTest, Touched
from aftershock.model.answers.selection import Command, LeftOut, Runner
from aftershock.model.graph import FileGraph, Graph
from aftershock.model.paths import is_within, nearest, relative
from aftershock.model.samples import Sample, is_sample
from aftershock.model.tree import Tree


class Plan(NamedTuple):
    runners: tuple[Runner, ...]
    commands: tuple[Command, ...]
    left_out: tuple[LeftOut, ...]
    caveats: tuple[Limitation, ...]


def plan(
    graph: Graph,
    tree: Tree,
    selected: Sequence[SelectedTest],
    changed: Sequence[Touched] | None,
    here: str,
    runner: Runner | None,
    *,
    is_entire: bool = False,
) -> Plan:
    """`here` is the current folder, from the root. Commands and their files keep the order of the tests.

    Tests that the graph lacks are run for what is `changed`, unless that is None.
    """
    chosen: dict[str, list[str]] = defaultdict(list)
    for test in selected:
        chosen[test.path].append(test.id)
    files: dict[str, list[FileGraph]] = defaultdict(list)
    for path, file in graph.files.items():
        if file.language not in languages.DOCUMENTS:
            files[file.language] += [file] if file.tests or path in chosen else []
    owners: dict[str, Commands] = {language: languages.load(language).commands(tree, graph) for language in files}
    homes: dict[str, Home] = {}
    for language, owner in owners.items():
        if files[language]:
            homes |= owner.homes(files[language], runner if runner in languages.toolings()[language].runners else None)
    scope = _Scope(here, {home.folder for home in homes.values()}, runner)

    groups: dict[tuple[Commands, str, Runner], list[Target]] = defaultdict(list)
    left_out = []
    for path, ids in chosen.items():
        home, file = homes[path], graph.files[path]
        if omission := scope.omission(path, home):
            left_out.append(omission)
        elif home.runner:
            others = {test.id: test for test in file.tests}
            tests = [others.pop(id) for id in ids if id in others]
            target = Target(file, relative(path, home.folder), tests, list(others.values()))
            groups[owners[file.language], home.folder, home.runner].append(target)

    commands: list[Command] = []
    caveats: list[Limitation] = []
    for (owner, folder, name), targets in groups.items():
        lines = (owner.whole if is_entire else owner.lines)(name, folder, targets)
        commands += (Command(name, relative(folder, here), *line) for line in lines)
        found = ((target.file.path, owner.caveat(name, target)) for target in targets)
        caveats += (Limitation(f"{path} {words}", path) for path, words in found if words)
    for owner in owners.values() if changed is not None and not is_entire else ():
        for home, program, arguments in owner.unlisted(changed or (), lambda *it: not scope.omission(*it)):
            commands.append(Command(home.runner or "", relative(home.folder, here), program, arguments))
    runners = {it.runner for path, it in homes.items() if it.runner and not scope.omission(path, it)}
    return Plan((runner,) if runner else tuple(sorted(runners)), tuple(commands), tuple(left_out), tuple(caveats))


class _Scope:
    """The projects that a user in some folder means: the nearest one around it, and those inside it."""

    def __init__(self, here: str, folders: set[str], runner: Runner | None) -> None:
        self._runner = runner
        self._own = nearest(here, folders.__contains__)
        is_apart = self._own is None and not any(is_within(folder, here) for folder in folders)
        self._here = "" if is_apart else here  # a folder such as `docs/` singles out no project
        inside = (folder for folder in folders if is_within(folder, self._here))
        self._has_real = self._own is not None or not all(map(self._is_example, inside))

    def omission(self, path: str, home: Home) -> LeftOut | None:
        if home.folder != self._own:
            if not is_within(home.folder, self._here) and not is_within(path, self._here):
                return LeftOut(path, "other_folder")
            if self._has_real and is_within(home.folder, self._here) and self._is_example(home.folder):
                return LeftOut(path, "example")  # it is seldom installed, and the project's own runner skips it
        if self._runner and home.runner != self._runner:
            return LeftOut(path, "other_runner")
        # A runner does look at such a file when it is started further down.
        if not home.is_collected and (is_within(home.folder, self._here) or not is_within(path, self._here)):
            return LeftOut(path, "not_collected")
        return None if home.runner else LeftOut(path, "no_runner")

    def _is_example(self, folder: str) -> bool:
        below = relative(folder, self._here)
        # `packages/templates` may be real; what is inside such a folder is not. A project in `_examples/` is run.
        names = (name for name in below.split("/")[:-1] if name == name.strip("_") or name == "__fixtures__")
        is_inside = any(is_sample(f"{name}/", Sample.EXAMPLES, Sample.DEMOS, Sample.FIXTURES) for name in names)
        return is_inside or below.removesuffix("s") in ("example", "demo")
