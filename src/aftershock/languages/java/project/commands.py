"""The commands of Maven and Gradle: one for each build, with a filter of classes and methods."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Final

from aftershock.languages.common.project.commands import (
    Commands,
    Home,
    Part,
    Program,
    Words,
    batches,
    fitted,
    on_path,
    relative,
)
from aftershock.languages.common.project.scripts import ancestors
from aftershock.languages.java.project.reports import Reports
from aftershock.languages.java.project.surefire import Surefire
from aftershock.model.answers.selection import Command
from aftershock.model.graph import FileGraph, definition_id

_PROGRAMS: Final = {"maven": ("mvn", "mvnw"), "gradle": ("gradle", "gradlew")}
_SUBSET: Final = {
    "maven": ("-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false", "-Djacoco.skip=true"),
    "gradle": ("--init-script", str(Path(__file__).with_name("subset.gradle"))),
}
_SETTINGS: Final = ("settings.gradle.kts", "settings.gradle")
_GRADLE_BUILDS: Final = ("build.gradle.kts", "build.gradle")
_SOURCE_SET: Final = re.compile(r"(?:(.*?)/)??src/([^/]+)/java[^/]*/", re.DOTALL)

_XML_COMMENT: Final = re.compile(r"<!--.*?-->", re.DOTALL)
_PROFILES: Final = re.compile(r"<profiles>.*</profiles>", re.DOTALL)
_UNUSED: Final = re.compile(r"<(pluginManagement|reporting)>.*?</\1>", re.DOTALL)
_MODULE: Final = re.compile(r"<(?:module|subproject)>\s*([^<]*?)(?:/[^/<]*\.xml)?\s*</")
_NO_CLASS: Final = "no-such-class"

_COMMENT: Final = re.compile(r"""("[^"\n]*"|'[^'\n]*')|//[^\n]*|/\*.*?\*/""", re.DOTALL)
_INCLUDE: Final = re.compile(r"""\binclude[ \t]*\(?((?:\s*["'][\w.:-]+["'][ \t]*(?:,|(?=[\r\n);]|$)))+)""")
_RENAMES: Final = re.compile(r"(?<!rootProject)\.name\s*=(?!=)|\bsetName\b|[pP]rojectDir\b")


class JavaCommands(Commands):
    def homes(self, files: Sequence[FileGraph], chosen: str | None) -> dict[str, Home]:
        homes = {file.path: self._home(posixpath.dirname(file.path), chosen) for file in files}
        return {
            path: replace(home, is_collected=home.runner != "maven" or bool(self._surefire.plugin(path)))
            for path, home in homes.items()
        }

    def lines(self, runner: str, folder: str, parts: Sequence[Part]) -> Iterator[tuple[Words, Words]]:
        name, wrapper = _PROGRAMS[runner]
        holder = next((above for above in ancestors(folder) if wrapper in self._names[above]), None)
        program = name if holder is None else f"{relative(holder, folder)}/{wrapper}"
        parts = [*filter(None, (self._without_skipped(runner, part) for part in parts))]
        for arguments in (self._maven if runner == "maven" else self._gradle)(folder, parts):
            yield (program,), arguments

    def caveat(self, runner: str, part: Part) -> str:
        is_integration = runner == "maven" and self._is_for_failsafe(part)
        if is_integration and not self._surefire.has_failsafe(self._maven_module(part), in_profiles=False):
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
    def second_try(command: Command, code: int, since: float) -> tuple[str, Words] | None:
        """A filter that fits nothing is passed over in silence, and the POM's own `test` overrules ours."""
        if code:
            return None
        reports = _reports(command, since)
        missed = [name for name, methods in _asked_for(command.arguments) if not reports.show(name, methods)]
        if not missed:
            return None
        unfiltered = tuple(word for word in command.arguments if not word.startswith(("-Dtest=", "--tests=")))
        return (
            f"{command.runner} did not report {missed[0]!r} as run, so the tests are run without a filter",
            unfiltered,
        )

    @staticmethod
    def ran_nothing(command: Command, since: float) -> bool:
        return not _reports(command, since)

    def _home(self, folder: str, chosen: str | None) -> Home:
        """The nearest build file decides, and Maven's where a folder has both."""
        builds: dict[str, str] = {}
        for above in ancestors(folder):
            names = self._names[above]
            if "pom.xml" in names:
                builds.setdefault("maven", above)
            if any(name in names for name in (*_GRADLE_BUILDS, *_SETTINGS)):
                builds.setdefault("gradle", above)
        runner = chosen if chosen in builds else next(iter(builds), chosen)
        module = builds.get(runner or "", "")
        if runner == "maven":
            return Home(self._reactor(module), runner)
        return Home(next((above for above in ancestors(module) if self._settings(above)), module), runner)

    def _without_skipped(self, runner: str, part: Part) -> Part | None:
        """They would not be reported, as if the filter had missed them. None if no test is left."""
        if not part.chosen or (runner == "maven" and not self._surefire.plugin(part.file.path)):
            return part
        chosen = [test for test in part.chosen if not test.skipped]
        return replace(part, chosen=chosen) if chosen else None

    def _inherits_nested(self, part: Part) -> bool:
        """Such a class has its owner's name at run time, and no filter can tell under which heir it runs."""
        holders = {test.id[len(test.path) + 2 :].rpartition("::")[0].replace("::", ".") for test in part.chosen}
        return any(definition_id(part.file.path, it) not in self._graph.definitions for it in holders)

    def _filters(self, part: Part) -> dict[str, list[str]]:
        """Each class with its chosen methods; with none, where it is run whole."""
        if not part.chosen:
            return {"*" + re.sub(r"\W", "*", _class_of(part)) + "*": []}
        if self._inherits_nested(part):
            return {test.titles[0].partition("$")[0]: [] for test in part.chosen}
        shared = set() if self._has_own_runner(part.file) else {test.titles[0] for test in part.others}
        filters: dict[str, list[str]] = defaultdict(list)
        for test in part.chosen:
            holder, method = test.titles
            filters[holder] += [method] if holder in shared else []
        return filters

    def _has_own_runner(self, file: FileGraph) -> bool:
        """A JUnit 4 runner, such as `Parameterized`, may give the tests other names than their methods have."""
        files = [file]
        for each in files:  # grows as it goes
            bases = (self._graph.definitions.get(edge.target) for edge in each.edges if edge.kind == "extends")
            paths = {base.path for base in bases if base} - {it.path for it in files}
            files += (self._graph.files[path] for path in paths)
        return any(b"RunWith" in self._text("", each.path) for each in files)

    # Maven

    def _maven(self, root: str, parts: Sequence[Part]) -> Iterator[Words]:
        filters = [self._filters(part) for part in parts]
        exact = [[f"{name}#{'+'.join(them)}" if them else name for name, them in each.items()] for each in filters]
        chosen = fitted(exact, [list(each) for each in filters])
        owners: dict[str, list[Part]] = defaultdict(list)
        for part, words in zip(parts, chosen, strict=True):
            for word in words:
                owners[word].append(part)

        for batch in batches(list(owners)):
            modules = dict.fromkeys(relative(self._maven_module(part), root) for word in batch for part in owners[word])
            integration = [word for word in batch if any(map(self._is_for_failsafe, owners[word]))]
            unit = [word for word in batch if not all(map(self._is_for_failsafe, owners[word]))]
            is_reactor = bool(self._modules[root])
            words = ["verify" if integration else "test"]
            if is_reactor and not any(re.search("[,:]", module) for module in modules):  # `-pl` could not say those
                words += [
                    "-pl",
                    ",".join(it if it[0].isalnum() or it[0] == "." else f"./{it}" for it in modules),
                    "-am",
                ]
            words.append(f"-Dtest={','.join(unit) or _NO_CLASS}")
            # The modules that are only built for the others' sake have none of the tests.
            if is_reactor or not unit:
                words.append("-Dsurefire.failIfNoSpecifiedTests=false")
            if integration:
                words.append(f"-Dit.test={','.join(integration)}")
                words += (f"-D{it}.failIfNoSpecifiedTests=false" for it in ("failsafe", "it") if is_reactor)
            # Surefire holds a nested class to the filter by its own name, so it would drop an inherited one.
            is_open = any(self._inherits_nested(part) for word in batch for part in owners[word])
            yield tuple(it for it in words if not (is_open and it.startswith(("-Dtest=", "-Dit.test="))))

    def _maven_module(self, part: Part) -> str:
        return next((it for it in ancestors(posixpath.dirname(part.file.path)) if "pom.xml" in self._names[it]), "")

    def _is_for_failsafe(self, part: Part) -> bool:
        return self._surefire.plugin(part.file.path) == "failsafe"

    @cached_property
    def _surefire(self) -> Surefire:
        return Surefire(self._tree.files, self._tree.read)

    def _reactor(self, module: str) -> str:
        """The outermost POM that builds a module without a profile."""
        seen = [module]
        for inner in seen:  # grows as it goes
            seen += [outer for outer in self._aggregators[inner] if outer not in seen][:1]
        return seen[-1]

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        modules = defaultdict(list)
        for folder in sorted(folder for folder, names in self._names.items() if "pom.xml" in names):
            for name in _MODULE.findall(_PROFILES.sub("", self._pom(folder))):
                modules[folder].append(posixpath.normpath(posixpath.join("/", folder, name)).lstrip("/"))
        return modules

    @cached_property
    def _aggregators(self) -> dict[str, list[str]]:
        aggregators = defaultdict(list)
        for folder, modules in self._modules.items():
            for module in modules:
                aggregators[module].append(folder)
        return aggregators

    def _pom(self, folder: str) -> str:
        return _UNUSED.sub("", _XML_COMMENT.sub("", self._text(folder, "pom.xml").decode(errors="replace")))

    # Gradle

    def _gradle(self, root: str, parts: Sequence[Part]) -> Iterator[Words]:
        """A project that the settings do not plainly name is found by its folder, in a command of its own."""
        settings = self._settings(root)
        listed = {name.strip(":") for names in _INCLUDE.findall(settings) for name in re.findall(r"[\w.:-]+", names)}
        if _RENAMES.search(settings):
            listed = set()
        filters = [self._filters(part) for part in parts]
        whole = [[f"--tests={name}" for name in each] for each in filters]
        exact = [
            [f"--tests={name}{'.' * bool(it)}{it}" for name, methods in each.items() for it in methods or [""]]
            for each in filters
        ]
        commands: dict[Words, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for part, words in zip(parts, fitted(exact, whole), strict=True):
            folder, task = self._gradle_task(part, root)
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

    def _gradle_task(self, part: Part, root: str) -> tuple[str, str]:
        """The project's folder from the build's, and the task that has the name of the file's source set."""
        if found := _SOURCE_SET.match(part.path):
            first, *rest = re.findall(r"[^\W_]+", found[2]) or ["test"]
            return found[1] or ".", first + "".join(word.capitalize() for word in rest)
        folders = ancestors(posixpath.dirname(part.file.path))
        project = next(it for it in folders if it == root or any(name in self._names[it] for name in _GRADLE_BUILDS))
        return relative(project, root), "test"

    def _settings(self, folder: str) -> str:
        """Empty only if there are none."""
        texts = (self._text(folder, name) + b"\n" for name in _SETTINGS if name in self._names[folder])
        return _COMMENT.sub(lambda match: match[1] or "", next(texts, b"").decode(errors="replace"))


def _reports(command: Command, since: float) -> Reports:
    """Gradle clears its reports whenever it runs a task, and keeps them if the task is up to date."""
    return Reports(command.folder, int(since) if command.runner == "maven" else 0)


def _asked_for(arguments: Words) -> Iterator[tuple[str, list[str]]]:
    """Each class that a filter names in full, with its methods. Gradle reports methods by their display names."""
    for word in arguments:
        if word.startswith("-Dtest="):
            entries = (entry.partition("#") for entry in word.removeprefix("-Dtest=").split(","))
            named = ((name, methods) for name, _, methods in entries if "*" not in name and name != _NO_CLASS)
            yield from ((name, methods.split("+") if methods else []) for name, methods in named)
        elif found := re.match(r"--tests=((?:[a-z_]\w*\.)*[A-Z][\w$]*)", word):
            yield found[1], []


def _class_of(part: Part) -> str:
    return posixpath.basename(part.path).removesuffix(".java")


COMMANDS = JavaCommands
