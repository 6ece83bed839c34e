"""Which runner a test file belongs to, and the folder that the runner starts in.

Configuration is only searched as text, never run. A Python project that shows no sign of pytest, and holds nothing
but `TestCase` classes, is taken to use Django's runner or unittest.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Final

from aftershock.languages.python.settings import read_settings
from aftershock.model.graph import FileGraph
from aftershock.model.selection import Runner
from aftershock.model.tree import Tree

PYTHON_RUNNERS: Final[tuple[Runner, ...]] = ("pytest", "unittest", "django")
JAVASCRIPT_RUNNERS: Final[tuple[Runner, ...]] = ("jest", "vitest", "mocha", "node")

_PYTEST_FILES: Final = frozenset({"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"})
_PYTEST_SECTION: Final = re.compile(rb"^(\xef\xbb\xbf)?\s*\[(tool[.:])?pytest[.\]]", re.MULTILINE)
_PYTHON_MANIFESTS: Final = frozenset({"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "manage.py"})
_NAMES_TOOLS: Final = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|noxfile\.py|Pipfile|[Mm]akefile|.*requirements.*\.(txt|in)"
)
_CONFIG_FILES: Final = {
    "jest": ("jest.config.",),
    "vitest": ("vitest.config.", "vitest.workspace.", "vite.config."),
    "mocha": (".mocharc.",),
    "node": (),
}
_IN_MANIFEST: Final = {
    "jest": rb'"jest"\s*:\s*[{]|"test[^"]*"\s*:\s*".*\bjest\b',
    "vitest": rb'"test[^"]*"\s*:\s*".*\bvitest\b',
    "mocha": rb'"mocha"\s*:\s*[{]|"test[^"]*"\s*:\s*".*\b_?mocha\b',
    "node": rb'"test[^"]*"\s*:\s*".* --test\b',
}


@dataclass(frozen=True, slots=True)
class Project:
    folder: str
    """From the repository's root."""
    runner: Runner | None
    """None if it is not one that we can start."""
    is_collected: bool = True
    """False for a file that a plain run of the runner would not look at."""


class Projects:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._texts: dict[str, bytes] = {}
        self._names: dict[str, list[str]] = defaultdict(list)
        for path in tree.files:
            folder, _, name = path.rpartition("/")
            self._names[folder].append(name)

    def of(self, files: Sequence[FileGraph], chosen: Runner | None) -> dict[str, Project]:
        """By path. A chosen runner takes all the tests of its language, but for JavaScript packages that have
        another while some do have this one."""
        python = [file for file in files if file.path.endswith(".py")]
        by_folder: dict[str, list[FileGraph]] = defaultdict(list)
        folders = {folder: self._python_folder(folder) for folder in {posixpath.dirname(it.path) for it in python}}
        for file in python:
            by_folder[folders[posixpath.dirname(file.path)]].append(file)
        projects: dict[str, Project] = {}
        for folder, members in by_folder.items():
            runner = chosen if chosen and chosen in PYTHON_RUNNERS else self._python_runner(folder, members)
            paths = [file.path for file in members]
            collected = self._in_testpaths(folder, paths) if runner == "pytest" else set(paths)
            projects |= {path: Project(self._start(path, folder, runner), runner, path in collected) for path in paths}

        scripts = [file for file in files if not file.path.endswith(".py")]
        detected = {file.path: _runner_of(file, scripts) for file in scripts}
        is_forced = chosen in JAVASCRIPT_RUNNERS and chosen not in detected.values()
        for path, name in detected.items():
            if chosen in JAVASCRIPT_RUNNERS and (is_forced or not name):
                name = chosen
            known = name if name in JAVASCRIPT_RUNNERS else None
            projects[path] = Project(self._package(posixpath.dirname(path), known), known)
        return projects

    def _python_folder(self, folder: str) -> str:
        """pytest takes the nearest configuration, even past a manifest."""
        return self._nearest(folder, self._configures_pytest, lambda it: bool(_PYTHON_MANIFESTS & {*self._names[it]}))

    def _python_runner(self, folder: str, members: list[FileGraph]) -> Runner:
        around = {above for file in members for above in _ancestors(posixpath.dirname(file.path))}
        if self._configures_pytest(folder) or any("conftest.py" in self._names[above] for above in around):
            return "pytest"
        kinds = [test.runner for file in members for test in file.tests]
        if "manage.py" in self._names[folder]:
            is_pytest = self._names_tool(folder, b"pytest-django") or 2 * kinds.count("pytest") > len(kinds)
            return "pytest" if is_pytest else "django"
        return "pytest" if "pytest" in kinds or not kinds or self._names_tool(folder, b"pytest") else "unittest"

    def _in_testpaths(self, folder: str, paths: list[str]) -> set[str]:
        roots = read_settings(folder, self._names[folder], self._tree.read).testpaths
        found = {path for path in paths if any(not root or fnmatchcase(f"{path}/", f"{root}/*") for root in roots)}
        return found or set(paths)

    def _start(self, path: str, project: str, runner: Runner) -> str:
        """Where a runner that takes dotted names can import the file from."""
        if runner == "pytest":
            return project
        folder = posixpath.dirname(path)
        if runner == "django":
            sites = (above for above in _ancestors(folder) if "manage.py" in self._names[above])
            return next(sites, project)
        for above in _ancestors(folder):
            name = posixpath.basename(above)
            is_source_root = name in ("src", "lib") and "__init__.py" not in self._names[above]
            if above == project or is_source_root or "." in name or name.startswith("-"):
                return above
        return project

    def _package(self, folder: str, runner: Runner | None) -> str:
        def has_manifest(above: str) -> bool:
            return "package.json" in self._names[above]

        def configures(above: str) -> bool:
            if runner is None or any(name.startswith(_CONFIG_FILES[runner]) for name in self._names[above]):
                return has_manifest(above)
            return bool(re.search(_IN_MANIFEST[runner], self._text(above, "package.json")))

        return self._nearest(folder, configures, has_manifest)

    def _configures_pytest(self, folder: str) -> bool:
        shared = (self._text(folder, name) for name in ("pyproject.toml", "tox.ini", "setup.cfg"))
        return not _PYTEST_FILES.isdisjoint(self._names[folder]) or any(map(_PYTEST_SECTION.search, shared))

    def _names_tool(self, folder: str, tool: bytes) -> bool:
        texts = [
            self._text(above, name)
            for above in _ancestors(folder)
            for name in self._names[above]
            if _NAMES_TOOLS.fullmatch(name)
        ]
        listed = posixpath.join(folder, "requirements")
        return any(tool in text for text in (*texts, *(self._text(listed, name) for name in self._names[listed])))

    def _nearest(self, folder: str, *signs: Callable[[str], bool]) -> str:
        """The nearest folder with the first sign that any has; else the root."""
        return next((above for shows in signs for above in _ancestors(folder) if shows(above)), "")

    def _text(self, folder: str, name: str) -> bytes:
        path = posixpath.join(folder, name)
        if path not in self._texts:
            self._texts[path] = self._tree.read(path) if path in self._tree.files else b""
        return self._texts[path]


def _runner_of(file: FileGraph, others: Sequence[FileGraph]) -> str:
    """A file that could not be read shows no runner, and takes that of the nearest one that does."""
    if not file.tests:
        readable = (other for other in others if other.tests)
        file = max(readable, key=lambda other: len(posixpath.commonpath([file.path, other.path])), default=file)
    return file.tests[0].runner if file.tests else ""


def _ancestors(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = posixpath.dirname(folder)
    yield ""
