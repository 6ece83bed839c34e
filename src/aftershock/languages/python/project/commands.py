"""The commands of pytest, unittest and Django's runner.

A project that shows no sign of pytest, and holds nothing but `TestCase` classes, is taken to use one of the others.
"""

import glob
import os
import posixpath
import re
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Final

from aftershock.languages.common.project.commands import (
    Commands,
    Home,
    Part,
    Program,
    Words,
    as_word,
    batches,
    fitted,
    nearest,
    on_path,
    relative,
)
from aftershock.languages.common.project.scripts import ancestors
from aftershock.languages.python.django_files import Django
from aftershock.languages.python.project.discovery import Discovery
from aftershock.model.answers.report import Touched
from aftershock.model.answers.selection import Command
from aftershock.model.graph import FileGraph, Test, definition_id
from aftershock.model.tree import MAX_SOURCE_BYTES

_PROGRAMS: Final = {
    "pytest": ("python", "-m", "pytest"),
    "unittest": ("python", "-m", "unittest"),
    "django": ("python", "manage.py", "test"),
}
_MANIFESTS: Final = frozenset({"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "manage.py"})
_NAMES_TOOLS: Final = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|noxfile\.py|Pipfile|[Mm]akefile|.*requirements.*\.(txt|in)"
)
_OWN_RUNNER: Final = re.compile(r"(run|load|quick)_?tests?\.py")
_SETTINGS_VARIABLE: Final = "DJANGO_SETTINGS_MODULE"
_SETS_SETTINGS: Final = re.compile(rf"""(?:{_SETTINGS_VARIABLE}|--settings|--ds)["'\]]*\s*[=:, ]\s*["']?(?=\w)""")
_USUAL_SETTINGS: Final = ("tests.settings", "tests.test_settings", "test_settings")
_PYTEST_USAGE_ERROR: Final = 4
_NO_TESTS: Final = 5
_DEFINES: Final = re.compile(rb"class |async def |def (?!load_tests\()|\)")
_RAISES_SKIP: Final = re.compile(rb"^\s*raise [\w.]*SkipTest\b", re.MULTILINE)
_SCRIPTS: Final = "Scripts" if os.name == "nt" else "bin"


class PythonCommands(Commands):
    def homes(self, files: Sequence[FileGraph], chosen: str | None) -> dict[str, Home]:
        by_folder: dict[str, list[FileGraph]] = defaultdict(list)
        folders = {folder: self._folder(folder) for folder in {posixpath.dirname(it.path) for it in files}}
        for file in files:
            by_folder[folders[posixpath.dirname(file.path)]].append(file)
        homes: dict[str, Home] = {}
        for folder, members in by_folder.items():
            runner = chosen or self._runner(folder, members)
            for file in members:
                own = runner if chosen or not _needs_pytest(file) else "pytest"
                is_collected = not self._is_only_inherited(file) and (
                    own != "pytest" or self._discovery.is_collected(file.path)
                )
                homes[file.path] = Home(self._start(file.path, folder, own), own, is_collected)
        return homes

    def lines(self, runner: str, folder: str, parts: Sequence[Part]) -> Iterator[tuple[Words, Words]]:
        program = self._program(runner, folder)
        if runner == "django" and "test" not in program:
            yield program, ()  # there is no telling what arguments the project's own script takes
            return
        discovered = {it.path: it for it in parts if runner != "pytest" and self._needs_discovery(it.file.path)}
        for part in discovered.values():
            yield program, self._discovering(runner, part)
        parts = [part for part in parts if part.path not in discovered]
        whole = [[_spelled(runner, part, ())] for part in parts]
        exact = [[_spelled(runner, part, names) for names in _fewest_names(runner, part)] for part in parts]
        for batch in batches([word for words in fitted(exact, whole) for word in words]):
            yield program, batch

    def unlisted(
        self, changed: Sequence[Touched], is_meant: Callable[[str, Home], bool]
    ) -> Iterator[tuple[Home, Words, Words]]:
        """Doctests. They may import anything, so all of them are run unless only prose has changed."""
        if not any(self._discovery.settings_of(folder).doctests for folder in list(self._names)):
            return
        is_prose = all(file.category == "prose" for file in changed)
        paths = [file.path for file in changed if file.path in self._tree.files] if is_prose else self._tree.files
        found: dict[Home, list[str]] = defaultdict(list)
        for path, text in self._tree.read_many(filter(self._discovery.may_have_doctests, paths), MAX_SOURCE_BYTES):
            home = Home(self._folder(posixpath.dirname(path)), "pytest")
            if (text is None or b">>>" in text) and is_meant(path, home):
                found[home].append(as_word(relative(path, home.folder)))
        for home, words in found.items():
            yield from ((home, self._program("pytest", home.folder), batch) for batch in batches(sorted(words)))

    def caveat(self, runner: str, part: Part) -> str:
        is_plain = runner != "pytest" and any(test.runner == "pytest" for test in part.chosen)
        return f"has tests that only pytest finds, which {runner} does not run" if is_plain else ""

    @staticmethod
    def program(command: Command, folder: Path, root: Path) -> Program:
        around = [above for above in (folder, *folder.parents) if above.is_relative_to(root)]
        start = command.program.index("python")
        words = _python(command.runner, list(command.program[start + 1 :]), around)
        variables = (word.partition("=") for word in command.program[1:start])
        environment = {name: os.getenv(name, value) for name, _, value in variables}
        if command.runner == "pytest":
            environment |= _with_path([Path(__file__).with_name("injected")]) | {"AFTERSHOCK_ASKED_IN": os.getcwd()}
            return Program([*words, "-p", "aftershock_subset"], environment, no_tests=_NO_TESTS)
        if command.runner == "unittest":
            return Program(words, _with_path(_loose_folders(folder, command.arguments)), no_tests=_NO_TESTS)
        return Program(words, environment)

    @staticmethod
    def second_try(command: Command, code: int, since: float) -> tuple[str, Words] | None:
        """One id that pytest does not collect, as in a module that skips itself, and it runs none of the rest."""
        files = tuple(dict.fromkeys(word.partition("::")[0] for word in command.arguments))
        if command.runner == "pytest" and code == _PYTEST_USAGE_ERROR and files != command.arguments:
            return "pytest refused the list of tests, so their whole files are run", files
        return None

    def _folder(self, folder: str) -> str:
        """pytest takes the nearest configuration, even past a manifest."""
        return nearest(folder, self._configures_pytest, lambda it: bool(_MANIFESTS & {*self._names[it]}))

    def _runner(self, folder: str, members: list[FileGraph]) -> str:
        around = {above for file in members for above in ancestors(posixpath.dirname(file.path))}
        if self._configures_pytest(folder) or any("conftest.py" in self._names[above] for above in around):
            return "pytest"
        kinds = [test.runner for file in members for test in file.tests]
        if "manage.py" in self._names[folder]:
            is_pytest = self._names_tool(folder, b"pytest-django") or 2 * kinds.count("pytest") > len(kinds)
            return "pytest" if is_pytest else "django"
        if "pytest" in kinds or not kinds or self._names_tool(folder, b"pytest-django"):
            return "pytest"
        if self._uses_django and (self._settings(folder) or self._own_runner(folder)):
            return "django"
        return "pytest" if self._names_tool(folder, b"pytest") else "unittest"

    def _program(self, runner: str, folder: str) -> Words:
        """Django's tests need settings. Without a `manage.py`, they come from the project's own runs."""
        if runner == "unittest" or not self._uses_django or (runner == "django" and "manage.py" in self._names[folder]):
            return _PROGRAMS[runner]
        settings = self._settings(folder)
        variable = ("env", f"{_SETTINGS_VARIABLE}={settings}") if settings else ()
        if runner == "pytest":
            return (*(() if self._gives_pytest_settings(folder) else variable), *_PROGRAMS[runner])
        script = "" if settings else self._own_runner(folder)
        return ("python", script) if script else (*variable, "python", "-m", "django", "test")

    def _settings(self, folder: str) -> str:
        """The module that the project's scripts name, or else one of the usual name."""
        script, below = self._own_runner(folder), posixpath.join(folder, "test")
        sites = sorted(it for it in self._graph.files if it.startswith(below) and it.endswith("/manage.py"))
        text = self._text(folder, script) if script else b"".join(self._text("", it) for it in sites)
        lines = [
            *_SETS_SETTINGS.split(text.decode(errors="replace"))[1:],
            *self._discovery.scripts.arguments(folder, _SETS_SETTINGS),
        ]
        names = [*(re.split(r"[^\w.]", line, maxsplit=1)[0] for line in lines), *(() if script else _USUAL_SETTINGS)]
        paths = ((name, posixpath.join(folder, *name.split("."))) for name in names)
        files = self._tree.files
        return next((name for name, path in paths if f"{path}.py" in files or f"{path}/__init__.py" in files), "")

    def _own_runner(self, folder: str) -> str:
        """A script that sets Django up and runs the suite, from the folder."""
        places = ((below, self._names[posixpath.join(folder, below).rstrip("/")]) for below in ("", "tests"))
        paths = (posixpath.join(below, it) for below, names in places for it in names if _OWN_RUNNER.fullmatch(it))
        return next((path for path in paths if b"django" in self._text(folder, path)), "")

    def _gives_pytest_settings(self, folder: str) -> bool:
        """In its section, where a variable would overrule them, or in code that it loads first."""
        below = f"{folder}/".lstrip("/")
        code = (
            it for it in self._graph.files if it.startswith(below) and it.endswith(("conftest.py", "tests/__init__.py"))
        )
        signs = (_SETTINGS_VARIABLE.encode(), b"settings.configure")
        is_in_code = any(sign in self._text("", path) for path in code for sign in signs)
        return is_in_code or self._discovery.settings_of(folder).names_django_settings

    @cached_property
    def _uses_django(self) -> bool:
        return Django(self._graph, ()).is_used

    def _needs_discovery(self, path: str) -> bool:
        """Given a name, unittest takes a module's skipping itself for an error, and may pass over `load_tests`."""
        statements = (it for it in re.split(rb"\n(?=[^\s#])", self._text("", path)) if not _DEFINES.match(it))
        return any(it.startswith(b"def load_tests(") or _RAISES_SKIP.search(it) for it in statements)

    def _discovering(self, runner: str, part: Part) -> Words:
        folder, name = posixpath.split(part.path)
        pattern = f"--pattern={glob.escape(name)}"
        if runner == "django":
            return f"./{folder}", pattern
        is_package = folder and "__init__.py" in self._names[posixpath.dirname(part.file.path)]
        return (
            "discover",
            f"--start-directory=./{folder}",
            *(["--top-level-directory=."] if is_package else []),
            pattern,
        )

    def _is_only_inherited(self, file: FileGraph) -> bool:
        """Whether no runner finds the file by its name, and other files build their tests on its classes."""
        if posixpath.basename(file.path).startswith("test") or self._discovery.has_plain_tests(file.path):
            return False
        classes = {definition_id(file.path, ".".join(_names(test)[:-1])) for test in file.tests}
        return bool(classes) and all(any(it.kind == "extends" for it in self._graph.incoming(id)) for id in classes)

    def _start(self, path: str, project: str, runner: str) -> str:
        """Where a runner that takes dotted names can import the file from."""
        if runner == "pytest":
            return project
        folder = posixpath.dirname(path)
        if runner == "django":
            sites = (above for above in ancestors(folder) if "manage.py" in self._names[above])
            return next(sites, project)
        for above in ancestors(folder):
            name = posixpath.basename(above)
            is_source_root = name in ("src", "lib") and "__init__.py" not in self._names[above]
            if above == project or is_source_root or "." in name or name.startswith("-"):
                return above
        return project

    def _configures_pytest(self, folder: str) -> bool:
        return self._discovery.settings_of(folder).configures_pytest

    @cached_property
    def _discovery(self) -> Discovery:
        return Discovery(self._tree.files, self._tree.read)

    def _names_tool(self, folder: str, tool: bytes) -> bool:
        texts = [
            self._text(above, name)
            for above in ancestors(folder)
            for name in self._names[above]
            if _NAMES_TOOLS.fullmatch(name)
        ]
        listed = posixpath.join(folder, "requirements")
        return any(tool in text for text in (*texts, *(self._text(listed, name) for name in self._names[listed])))


def _needs_pytest(file: FileGraph) -> bool:
    """The other runners would find nothing in it, and succeed."""
    return bool(file.tests) and all(test.runner == "pytest" for test in file.tests)


def _spelled(runner: str, part: Part, names: Sequence[str]) -> str:
    if runner == "pytest":
        return "::".join((as_word(part.path), *names))
    return ".".join((*part.path.removesuffix(".py").removesuffix("/__init__").split("/"), *names))


def _fewest_names(runner: str, part: Part) -> list[Words]:
    """A class or the file stands for its tests where all are chosen, and so brings those that we do not know of."""
    if not part.chosen or (runner != "pytest" and any(test.runner == "pytest" for test in part.chosen)):
        return [()]
    is_shared = Counter(names[:depth] for names in map(_names, part.others) for depth in range(len(names) + 1))
    shortest = (
        next((names[:depth] for depth in range(len(names)) if not is_shared[names[:depth]]), names)
        for names in map(_names, part.chosen)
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


def _python(runner: str, rest: list[str], around: list[Path]) -> list[str]:
    """The active environment, the project's own, ours if it is not a tool's alone, or what the path has."""
    active = [Path(folder)] if (folder := os.getenv("VIRTUAL_ENV")) else []
    for environment in (*active, *(above / name for above in around for name in (".venv", "venv"))):
        if python := shutil.which("python", path=environment / _SCRIPTS):
            return [python, *rest]
    is_ours_alone = any(Path(sys.prefix, mark).exists() for mark in ("pipx_metadata.json", "uv-receipt.toml"))
    if not is_ours_alone and find_spec(runner):
        return [sys.executable, *rest]
    fix = "Activate the project's environment, or choose another runner with --runner."
    if runner == "pytest":
        return [on_path("pytest", fix)]
    return [shutil.which("python3") or on_path("python", fix), *rest]


COMMANDS = PythonCommands
