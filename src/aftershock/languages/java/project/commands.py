"""The commands of Maven and Gradle: one for each build, with a filter of classes and methods."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Final

from aftershock.languages.common.project.command_line import Words, batches, fitted, on_path
from aftershock.languages.common.project.commands import Commands, Home, Program, Target
from aftershock.languages.java.project.build_files import GRADLE_BUILDS, GRADLE_SETTINGS, POM, SOURCE_ROOT
from aftershock.languages.java.project.maven import Maven
from aftershock.model.answers.selection import Command
from aftershock.model.graph import FileGraph, definition_id
from aftershock.model.graph.traversal import breadth_first
from aftershock.model.paths import basename, is_within, relative

_PROGRAMS: Final = {"maven": ("mvn", "mvnw"), "gradle": ("gradle", "gradlew")}
_SUBSET: Final = {
    "maven": ("-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false", "-Djacoco.skip=true"),
    "gradle": ("--init-script", str(Path(__file__).with_name("subset.gradle"))),
}
_NO_CLASS: Final = "no-such-class"
_COMMENT: Final = re.compile(r"""("[^"\n]*"|'[^'\n]*')|//[^\n]*|/\*.*?\*/""", re.DOTALL)
_INCLUDE: Final = re.compile(r"""\binclude[ \t]*\(?((?:\s*["'][\w.:-]+["'][ \t]*(?:,|(?=[\r\n);]|$)))+)""")
_RENAMES: Final = re.compile(r"(?<!rootProject)\.name\s*=(?!=)|\bsetName\b|[pP]rojectDir\b")
_NOT_REPORTS: Final = frozenset({"src", "classes", "test-classes", "node_modules"})


class JavaCommands(Commands):
    def homes(self, files: Sequence[FileGraph], chosen: str | None) -> dict[str, Home]:
        return {file.path: self._home(file.path, chosen) for file in files}

    def lines(self, runner: str, folder: str, targets: Sequence[Target]) -> Iterator[tuple[Words, Words]]:
        name, wrapper = _PROGRAMS[runner]
        program = next((f"{relative(it, folder)}/{wrapper}" for it in self._files.holders(folder, wrapper)), name)
        targets = [*filter(None, (self._without_skipped(runner, target) for target in targets))]
        for arguments in (self._maven_arguments if runner == "maven" else self._gradle_arguments)(folder, targets):
            yield (program,), arguments

    def whole(self, runner: str, folder: str, targets: Sequence[Target]) -> Iterator[tuple[Words, Words]]:
        lines = ((program, _unfiltered(arguments)) for program, arguments in self.lines(runner, folder, targets))
        return iter(dict.fromkeys(lines))

    def caveat(self, runner: str, target: Target) -> str:
        is_integration = runner == "maven" and self._is_for_failsafe(target)
        if is_integration and not self._maven.has_failsafe(self._maven.module(target.file.path), in_profiles=False):
            return "is for Failsafe, which only a profile has. Its tests are not run unless that is active; see `-P`"
        return ""

    @staticmethod
    def program(command: Command, folder: Path, root: Path) -> Program:
        (name,) = command.program
        wrapper, options = str(folder / name), _SUBSET[command.runner]
        if "/" not in name:
            return Program([on_path(name, "Install it, or add its wrapper to the project.")], options=options)
        if os.name != "nt" and os.access(wrapper, os.X_OK):
            return Program([wrapper], options=options)
        return Program([on_path("sh", "Run what `--format commands` prints."), wrapper], options=options)

    @staticmethod
    def retry(command: Command, code: int, since: float) -> tuple[str, Words] | None:
        """A filter that fits nothing is passed over in silence, and the POM's own `test` overrules ours."""
        if code:
            return None
        reported = _reported(command, since)
        for name, methods in _asked_for(command.arguments):
            cases = reported.get(name.partition("$")[0])
            if not cases or not all(re.search(rf'\bname="{re.escape(method)}\b', cases) for method in methods):
                why = f"{command.runner} did not report {name!r} as run, so the tests are run without a filter"
                return why, _unfiltered(command.arguments)
        return None

    @staticmethod
    def ran_nothing(command: Command, since: float) -> bool:
        return not any(_reported(command, since).values())

    @cached_property
    def _maven(self) -> Maven:
        return Maven(self._files)

    def _home(self, path: str, chosen: str | None) -> Home:
        """The nearest build file decides, and Maven's where a folder has both."""
        signs = {"maven": (POM,), "gradle": (*GRADLE_BUILDS, *GRADLE_SETTINGS)}
        builds = {name: found[0] for name in signs if (found := self._files.holders(path, *signs[name]))}
        runner = chosen if chosen in builds else max(builds, key=lambda name: len(builds[name]), default=chosen)
        module = builds.get(runner or "", "")
        if runner == "maven":
            return Home(self._maven.reactor(module), runner, is_collected=bool(self._maven.plugin(path)))
        return Home(next(iter(self._files.holders(module, *GRADLE_SETTINGS)), module), runner)

    def _without_skipped(self, runner: str, target: Target) -> Target | None:
        """They would not be reported, as if the filter had missed them. None if no test is left."""
        if not target.chosen or (runner == "maven" and not self._maven.plugin(target.file.path)):
            return target
        chosen = [test for test in target.chosen if not test.skipped]
        return target._replace(chosen=chosen) if chosen else None

    def _inherits_nested(self, target: Target) -> bool:
        """Such a class has its owner's name at run time, and no filter can tell under which heir it runs."""
        holders = {test.id[len(test.path) + 2 :].rpartition("::")[0].replace("::", ".") for test in target.chosen}
        return any(definition_id(target.file.path, it) not in self._graph.definitions for it in holders)

    def _filters(self, target: Target) -> dict[str, list[str]]:
        """Each class with its chosen methods; with none, where it is run whole."""
        if not target.chosen:
            return {"*" + re.sub(r"\W", "*", basename(target.path).removesuffix(".java")) + "*": []}
        if self._inherits_nested(target):
            return {test.titles[0].partition("$")[0]: [] for test in target.chosen}
        shared = set() if self._has_own_runner(target.file) else {test.titles[0] for test in target.others}
        filters: dict[str, list[str]] = defaultdict(list)
        for test in target.chosen:
            holder, method = test.titles
            filters[holder] += [method] if holder in shared else []
        return filters

    def _has_own_runner(self, file: FileGraph) -> bool:
        """A JUnit 4 runner, such as `Parameterized`, may give the tests other names than their methods have."""

        def bases(path: str) -> Iterator[str]:
            targets = (edge.target for edge in self._graph.files[path].edges if edge.kind == "extends")
            return (base.path for base in map(self._graph.definitions.get, targets) if base)

        return any("RunWith" in self._files.text(path) for path in breadth_first([file.path], bases))

    def _is_for_failsafe(self, target: Target) -> bool:
        return self._maven.plugin(target.file.path) == "failsafe"

    def _maven_arguments(self, root: str, targets: Sequence[Target]) -> Iterator[Words]:
        filters = [*map(self._filters, targets)]
        exact = [[f"{name}#{'+'.join(them)}" if them else name for name, them in each.items()] for each in filters]
        owners: dict[str, list[Target]] = defaultdict(list)
        for target, words in zip(targets, fitted(exact, [list(each) for each in filters]), strict=True):
            for word in words:
                owners[word].append(target)

        is_reactor = bool(self._maven.submodules(root))
        for batch in batches(list(owners)):
            members = [target for word in batch for target in owners[word]]
            modules = dict.fromkeys(relative(self._maven.module(target.file.path), root) for target in members)
            integration = [word for word in batch if any(map(self._is_for_failsafe, owners[word]))]
            unit = [word for word in batch if not all(map(self._is_for_failsafe, owners[word]))]
            words = ["verify" if integration else "test"]
            if is_reactor and not any(re.search("[,:]", module) for module in modules):  # `-pl` could not say those
                projects = (it if it[0].isalnum() or it[0] == "." else f"./{it}" for it in modules)
                words += ["-pl", ",".join(projects), "-am"]
            words.append(f"-Dtest={','.join(unit) or _NO_CLASS}")
            # The modules that are only built for the others' sake have none of the tests.
            if is_reactor or not unit:
                words.append("-Dsurefire.failIfNoSpecifiedTests=false")
            if integration:
                words.append(f"-Dit.test={','.join(integration)}")
                words += (f"-D{it}.failIfNoSpecifiedTests=false" for it in ("failsafe", "it") if is_reactor)
            # Surefire holds a nested class to the filter by its own name, so it would drop an inherited one.
            is_open = any(map(self._inherits_nested, members))
            yield tuple(it for it in words if not (is_open and it.startswith(("-Dtest=", "-Dit.test="))))

    def _gradle_arguments(self, root: str, targets: Sequence[Target]) -> Iterator[Words]:
        """A project that the settings do not plainly name is found by its folder, in a command of its own."""
        settings = _COMMENT.sub(r"\1", self._files.text(self._files.find(root, *GRADLE_SETTINGS)))
        included = [] if _RENAMES.search(settings) else _INCLUDE.findall(settings)
        listed = {name.strip(":") for names in included for name in re.findall(r"[\w.:-]+", names)}
        filters = [*map(self._filters, targets)]
        whole = [[f"--tests={name}" for name in each] for each in filters]
        exact = [
            [f"--tests={name}{'.' * bool(it)}{it}" for name, methods in each.items() for it in methods or [""]]
            for each in filters
        ]
        commands: dict[Words, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for target, words in zip(targets, fitted(exact, whole), strict=True):
            folder, task = self._gradle_task(target, root)
            if folder == ".":
                commands[()][f":{task}"] += words
            elif (project := folder.replace("/", ":")) in listed:
                commands[()][f":{project}:{task}"] += words
            else:
                commands["-p", f"./{folder}"][task] += words
        for start, tasks in commands.items():
            split = [(task, *batch) for task, words in tasks.items() for batch in batches(words)]
            together = [word for words in split for word in words]
            for words in [together] if len(list(batches(together))) == 1 else split:
                yield *start, *words, "--continue"

    def _gradle_task(self, target: Target, root: str) -> tuple[str, str]:
        """The project's folder from the build's, and the task that has the name of the file's source set."""
        if found := SOURCE_ROOT.match(target.path):
            first, *rest = re.findall(r"[^\W_]+", found["source_set"]) or ["test"]
            return found["module"] or ".", first + "".join(word.capitalize() for word in rest)
        project = self._files.nearest(target.file.path, *GRADLE_BUILDS)
        return relative(project, root) if is_within(project, root) else ".", "test"


def _asked_for(arguments: Words) -> Iterator[tuple[str, list[str]]]:
    """Each class that a filter names in full, with its methods. Gradle reports methods by their display names."""
    for word in arguments:
        if word.startswith("-Dtest="):
            entries = (entry.partition("#") for entry in word.removeprefix("-Dtest=").split(","))
            named = ((name, methods) for name, _, methods in entries if "*" not in name and name != _NO_CLASS)
            yield from ((name, methods.split("+") if methods else []) for name, methods in named)
        elif found := re.match(r"--tests=((?:[a-z_]\w*\.)*[A-Z][\w$]*)", word):
            yield found[1], []


def _unfiltered(arguments: Words) -> Words:
    return tuple(word for word in arguments if not word.startswith(("-Dtest=", "--tests=")))


def _reported(command: Command, since: float) -> dict[str, str]:
    """The `<testcase>` tags in a run's JUnit XML reports, by outermost class, under which a nested one may be listed.

    Gradle clears its reports whenever it runs a task, and keeps them if the task is up to date, so any age counts.
    """
    cases: dict[str, str] = defaultdict(str)
    for folder, folders, names in os.walk(command.folder):
        folders[:] = [name for name in folders if name not in _NOT_REPORTS and not name.startswith(".")]
        for file in (Path(folder, name) for name in names if name.startswith("TEST-") and name.endswith(".xml")):
            if command.runner == "gradle" or file.stat().st_mtime >= int(since):
                tags = re.findall(r"<testcase\b[^>]*>", file.read_text(encoding="utf-8", errors="replace"))
                cases[file.stem.removeprefix("TEST-").partition("$")[0]] += "".join(tags)
    return cases
