"""The commands of pytest, unittest and Django's runner.

A project that shows no sign of pytest, and holds nothing but `TestCase` classes, is taken to use one of the others.
"""

import glob
import os
import re
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Final

from aftershock.languages.common.project.command_line import Words, as_word, batches, fitted, on_path, split_environment
from aftershock.languages.common.project.commands import Commands, Home, Program, Target
from aftershock.languages.common.project.tooling import uses_package
from aftershock.languages.python.project.discovery import TASK_FILES, Discovery
from aftershock.model.answers.report import Touched
from aftershock.model.answers.selection import Command
from aftershock.model.graph import FileGraph, Test, definition_id
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import ancestors, basename, dirname, is_within, join, nearest, relative
from aftershock.model.tree import MAX_SOURCE_BYTES

_PROGRAMS: Final = {
    "pytest": ("python", "-m", "pytest"),
    "unittest": ("python", "-m", "unittest"),
    "django": ("python", "manage.py", "test"),
}
_MANIFESTS: Final = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "manage.py")
_NAMES_TOOLS: Final = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|noxfile\.py|Pipfile|[Mm]akefile|.*requirements.*\.(txt|in)"
)
_OWN_RUNNER: Final = re.compile(r"(run|load|quick)_?tests?\.py")
_SETTINGS_VARIABLE: Final = "DJANGO_SETTINGS_MODULE"
_SETS_SETTINGS: Final = re.compile(rf"""(?:{_SETTINGS_VARIABLE}|--settings|--ds)["'\]]*\s*[=:, ]\s*["']?(?=\w)""")
_USUAL_SETTINGS: Final = ("tests.settings", "tests.test_settings", "test_settings")
_PYTEST_USAGE_ERROR: Final = 4
_NO_TESTS: Final = 5
_DEFINES: Final = re.compile(r"class |async def |def (?!load_tests\()|\)")
_RAISES_SKIP: Final = re.compile(r"^\s*raise [\w.]*SkipTest\b", re.MULTILINE)
_SCRIPTS: Final = "Scripts" if os.name == "nt" else "bin"


class PythonCommands(Commands):
    def homes(self, files: Sequence[FileGraph], chosen: str | None) -> dict[str, Home]:
        homes: dict[str, Home] = {}
        for folder, members in grouped((self._project(dirname(file.path)), file) for file in files).items():
            runner = chosen or self._runner(folder, members)
            for file in members:
                own = runner if chosen or not _needs_pytest(file) else "pytest"
                is_collected = not self._is_only_inherited(file) and (
                    own != "pytest" or self._discovery.is_collected(file.path)
                )
                homes[file.path] = Home(self._start(file.path, folder, own), own, is_collected)
        return homes

    def lines(self, runner: str, folder: str, targets: Sequence[Target]) -> Iterator[tuple[Words, Words]]:
        program = self._program(runner, folder)
        if runner == "django" and "test" not in program:
            yield program, ()  # there is no telling what arguments the project's own script takes
            return
        discovered = {it.path: it for it in targets if runner != "pytest" and self._needs_discovery(it.file.path)}
        for target in discovered.values():
            yield program, self._discovery_arguments(runner, target)
        targets = [target for target in targets if target.path not in discovered]
        whole = [[_spelled(runner, target, ())] for target in targets]
        exact = [[_spelled(runner, target, names) for names in _fewest_names(runner, target)] for target in targets]
        for batch in batches([word for words in fitted(exact, whole) for word in words]):
            yield program, batch

    def whole(self, runner: str, folder: str, targets: Sequence[Target]) -> Iterator[tuple[Words, Words]]:
        is_found = runner == "pytest" or (runner == "django" and self._files.find(folder, "manage.py"))
        return iter([(self._program(runner, folder), ())]) if is_found else self.lines(runner, folder, targets)

    def unlisted(
        self, changed: Sequence[Touched], is_meant: Callable[[str, Home], bool]
    ) -> Iterator[tuple[Home, Words, Words]]:
        """Doctests. They may import anything, so all of them are run unless only prose has changed."""
        if not any(self._discovery.settings_of(folder).doctests for folder in self._files.by_folder):
            return
        is_prose = all(file.category == "prose" for file in changed)
        paths = [file.path for file in changed if file.path in self._tree.files] if is_prose else self._tree.files
        found: dict[Home, list[str]] = defaultdict(list)
        for path, text in self._tree.read_many(filter(self._discovery.may_have_doctests, paths), MAX_SOURCE_BYTES):
            home = Home(self._project(dirname(path)), "pytest")
            if (text is None or b">>>" in text) and is_meant(path, home):
                found[home].append(as_word(relative(path, home.folder)))
        for home, words in found.items():
            yield from ((home, self._program("pytest", home.folder), batch) for batch in batches(sorted(words)))

    def caveat(self, runner: str, target: Target) -> str:
        is_plain = runner != "pytest" and any(test.runner == "pytest" for test in target.chosen)
        return f"has tests that only pytest finds, which {runner} does not run" if is_plain else ""

    @staticmethod
    def program(command: Command, folder: Path, root: Path) -> Program:
        around = [above for above in (folder, *folder.parents) if above.is_relative_to(root)]
        variables, (_, *rest) = split_environment(command.program)
        words = _python(command.runner, rest, around)
        environment = {name: os.getenv(name, value) for name, value in variables.items()}
        if command.runner == "pytest":
            environment |= _with_path([Path(__file__).with_name("injected")]) | {"AFTERSHOCK_ASKED_IN": os.getcwd()}
            return Program([*words, "-p", "aftershock_subset"], environment, no_tests=_NO_TESTS)
        if command.runner == "unittest":
            return Program(words, _with_path(_loose_folders(folder, command.arguments)), no_tests=_NO_TESTS)
        return Program(words, environment)

    @staticmethod
    def retry(command: Command, code: int, since: float) -> tuple[str, Words] | None:
        """One id that pytest does not collect, as in a module that skips itself, and it runs none of the rest."""
        files = tuple(dict.fromkeys(word.partition("::")[0] for word in command.arguments))
        if command.runner == "pytest" and code == _PYTEST_USAGE_ERROR and files != command.arguments:
            return "pytest refused the list of tests, so their whole files are run", files
        return None

    def _project(self, folder: str) -> str:
        """pytest takes the nearest configuration, even past a manifest."""
        configured = nearest(folder, self._configures_pytest)
        return self._files.nearest(folder, *_MANIFESTS) if configured is None else configured

    def _runner(self, folder: str, members: list[FileGraph]) -> str:
        has_conftest = any(self._files.holders(dirname(file.path), "conftest.py") for file in members)
        if has_conftest or self._configures_pytest(folder):
            return "pytest"
        kinds = [test.runner for file in members for test in file.tests]
        if self._files.find(folder, "manage.py"):
            is_pytest = self._names_tool(folder, "pytest-django") or 2 * kinds.count("pytest") > len(kinds)
            return "pytest" if is_pytest else "django"
        if self._uses_django and self._own_runner(folder) and not self._names_tool(folder, "pytest"):
            return "django"
        if "pytest" in kinds or not kinds or self._names_tool(folder, "pytest-django"):
            return "pytest"
        if self._uses_django and (self._settings(folder) or self._own_runner(folder)):
            return "django"
        return "pytest" if self._names_tool(folder, "pytest") else "unittest"

    def _program(self, runner: str, folder: str) -> Words:
        """Django's tests need settings. Without a `manage.py`, they come from the project's own runs."""
        is_managed = runner == "django" and self._files.find(folder, "manage.py")
        if runner == "unittest" or is_managed or not self._uses_django:
            return _PROGRAMS[runner]
        settings = self._settings(folder)
        variable = ("env", f"{_SETTINGS_VARIABLE}={settings}") if settings else ()
        if runner == "pytest":
            return (*(() if self._gives_pytest_settings(folder) else variable), *_PROGRAMS[runner])
        script = "" if settings else self._own_runner(folder)
        return ("python", script) if script else (*variable, "python", "-m", "django", "test")

    def _settings(self, folder: str) -> str:
        """The module that the project's scripts name, or else one of the usual name."""
        files, script = self._files, self._own_runner(folder)
        sites = [it for it in files.named("manage.py") if it.startswith(join(folder, "test"))]
        text = "".join(map(files.text, [join(folder, script)] if script else sites))
        lines = [*_SETS_SETTINGS.split(text)[1:], *files.script_arguments(folder, _SETS_SETTINGS, *TASK_FILES)]
        names = [*(re.split(r"[^\w.]", line, maxsplit=1)[0] for line in lines), *(() if script else _USUAL_SETTINGS)]
        stems = ((name, name.replace(".", "/")) for name in names)
        return next((name for name, stem in stems if files.find(folder, f"{stem}.py", f"{stem}/__init__.py")), "")

    def _own_runner(self, folder: str) -> str:
        """A script that sets Django up and runs the suite, from the folder."""
        names = ((below, name) for below in ("", "tests") for name in self._files.names(join(folder, below)))
        paths = (join(below, name) for below, name in names if _OWN_RUNNER.fullmatch(name))
        return next((path for path in paths if "django" in self._files.text(join(folder, path))), "")

    def _gives_pytest_settings(self, folder: str) -> bool:
        """In its section, where a variable would overrule them, or in code that it loads first."""
        loaded = (it for it in self._graph.files if it.endswith(("conftest.py", "tests/__init__.py")))
        texts = (self._files.text(path) for path in loaded if is_within(path, folder))
        is_in_code = any(_SETTINGS_VARIABLE in text or "settings.configure" in text for text in texts)
        return is_in_code or self._discovery.settings_of(folder).names_django_settings

    @cached_property
    def _uses_django(self) -> bool:
        return uses_package(self._graph, "django")

    def _needs_discovery(self, path: str) -> bool:
        """Given a name, unittest takes a module's skipping itself for an error, and may pass over `load_tests`."""
        statements = (it for it in re.split(r"\n(?=[^\s#])", self._files.text(path)) if not _DEFINES.match(it))
        return any(it.startswith("def load_tests(") or _RAISES_SKIP.search(it) for it in statements)

    def _discovery_arguments(self, runner: str, target: Target) -> Words:
        folder, pattern = dirname(target.path), f"--pattern={glob.escape(basename(target.path))}"
        if runner == "django":
            return f"./{folder}", pattern
        is_package = folder and self._files.find(dirname(target.file.path), "__init__.py")
        top = ["--top-level-directory=."] if is_package else []
        return "discover", f"--start-directory=./{folder}", *top, pattern

    def _is_only_inherited(self, file: FileGraph) -> bool:
        """Whether no runner finds the file by its name, and other files build their tests on its classes."""
        if basename(file.path).startswith("test") or self._discovery.has_plain_tests(file.path):
            return False
        classes = {definition_id(file.path, ".".join(_names(test)[:-1])) for test in file.tests}
        return bool(classes) and all(any(it.kind == "extends" for it in self._graph.incoming(id)) for id in classes)

    def _start(self, path: str, project: str, runner: str) -> str:
        """Where a runner that takes dotted names can import the file from."""
        if runner == "pytest":
            return project
        folder = dirname(path)
        if runner == "django":
            return next(iter(self._files.holders(folder, "manage.py")), project)
        for above in ancestors(folder):
            name = basename(above)
            is_source_root = name in ("src", "lib") and not self._files.find(above, "__init__.py")
            if above == project or is_source_root or "." in name or name.startswith("-"):
                return above
        return project

    def _configures_pytest(self, folder: str) -> bool:
        return self._discovery.settings_of(folder).configures_pytest

    @cached_property
    def _discovery(self) -> Discovery:
        return Discovery(self._files)

    def _names_tool(self, folder: str, tool: str) -> bool:
        files, listed = self._files, join(folder, "requirements")
        paths = [join(it, name) for it in ancestors(folder) for name in files.names(it) if _NAMES_TOOLS.fullmatch(name)]
        paths += (join(listed, name) for name in files.names(listed))
        return any(tool in files.text(path) for path in paths)


def _needs_pytest(file: FileGraph) -> bool:
    """The other runners would find nothing in it, and succeed."""
    return bool(file.tests) and all(test.runner == "pytest" for test in file.tests)


def _spelled(runner: str, target: Target, names: Sequence[str]) -> str:
    if runner == "pytest":
        return "::".join((as_word(target.path), *names))
    return ".".join((*target.path.removesuffix(".py").removesuffix("/__init__").split("/"), *names))


def _fewest_names(runner: str, target: Target) -> list[Words]:
    """A class or the file stands for its tests where all are chosen, and so brings those that we do not know of."""
    if not target.chosen or (runner != "pytest" and any(test.runner == "pytest" for test in target.chosen)):
        return [()]
    shared = {names[:depth] for names in map(_names, target.others) for depth in range(len(names) + 1)}
    shortest = (
        next((names[:depth] for depth in range(len(names)) if names[:depth] not in shared), names)
        for names in map(_names, target.chosen)
    )
    return list(dict.fromkeys(shortest))


def _names(test: Test) -> Words:
    return tuple(test.id[len(test.path) + 2 :].split("::"))


def _loose_folders(start: Path, names: Sequence[str]) -> list[Path]:
    """The named modules' folders that are no packages. Discovery puts those on the path, for siblings' imports."""
    parts = {tuple(name.split(".")[:end]) for name in names for end in range(2, name.count(".") + 2)}
    folders = {start.joinpath(*it[:-1]) for it in parts if os.path.isfile(f"{start.joinpath(*it)}.py")}
    return sorted(folder for folder in folders if not (folder / "__init__.py").exists())


def _with_path(folders: Sequence[Path]) -> dict[str, str]:
    entries = filter(None, (os.getenv("PYTHONPATH"), *map(str, folders)))
    return {"PYTHONPATH": os.pathsep.join(entries)} if folders else {}


def environments(around: Sequence[Path]) -> list[Path]:
    """Where a project's virtual environment may be, given the folders around it."""
    active = [Path(folder)] if (folder := os.getenv("VIRTUAL_ENV")) else []
    return [*active, *(above / name for above in around for name in (".venv", "venv"))]


def _python(runner: str, rest: list[str], around: list[Path]) -> list[str]:
    """The active environment, the project's own, ours if it is not a tool's alone, or what the path has."""
    for environment in environments(around):
        if python := shutil.which("python", path=environment / _SCRIPTS):
            return [python, *rest]
    is_ours_alone = any(Path(sys.prefix, mark).exists() for mark in ("pipx_metadata.json", "uv-receipt.toml"))
    if not is_ours_alone and find_spec(runner):
        return [sys.executable, *rest]
    fix = "Activate the project's environment, or choose another runner with --runner."
    if runner == "pytest":
        return [on_path("pytest", fix)]
    return [shutil.which("python3") or on_path("python", fix), *rest]
