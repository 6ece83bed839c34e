"""Which files are test code, and which of them a run of the suite collects.

A file that the runner's configuration leaves out keeps its tests, and they count as skipped. Where it is not certain
that a file is left out, we err towards its being run.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import takewhile
from typing import Final

from aftershock.languages.common.project.scripts import Scripts, ancestors
from aftershock.languages.python.project.settings import PROJECT_FILES, Settings, read_settings

_TEST_FOLDERS: Final = frozenset({"tests", "__tests__"})
# These also name testing libraries that a project ships, so they count only where they hold tests.
_MAYBE_TEST_FOLDER: Final = re.compile(
    r"(?i)tests?|testing|test_?suite|t|e2e|specs?"
    r"|(unit|integration|functional|acceptance|regression|system|smoke|e2e|self)[_-]?tests?"
)
_NAMED_FOR_TESTS: Final = re.compile(r"(.*[_-])?tests?([_-].*)?\.py")
_HINTS_AT_TESTS: Final = re.compile(r"(?i)test|spec|check")
_HELPER: Final = re.compile(
    r"(tests?_?)?(_?(base|abstract|common|shared|support|(util|helper|mixin|fixture|case|tool)s?))+\.py"
    r"|(conftest|testing)\.py"
)
_TEST_CASE: Final = re.compile(rb"^class \w+\([^()]*TestCase", re.MULTILINE)
_SUBCLASS: Final = re.compile(rb"^class \w+\(", re.MULTILINE)
_TEST_METHOD: Final = re.compile(rb"^[ \t]+(async )?def test\w+\(\s*self\b", re.MULTILINE)
"""A bare `test` is as often a library's own method, and would make test code of the package around it."""
_PLAIN_TEST: Final = re.compile(rb"^((async )?def test|class Test)", re.MULTILINE)
_FOR_A_PLUGIN: Final = re.compile(rb"^([ \t]+assert |[\w.]*scenarios\()", re.MULTILINE)
_TASK_FILES: Final = frozenset({"tox.ini", "tox.toml", "noxfile.py", "tasks.py", "pyproject.toml", "hatch.toml"})
_RUNS_PYTEST: Final = re.compile(r"\bpy\.?test\b(?![-_.=<>\]])")
_NOT_A_START: Final = re.compile(r"--(ignore|ignore-glob|deselect|cov)\b[\"'=,\s]+\S+")
_OWN_SETTINGS: Final = re.compile(r"[\s\"'](-c|-o|--config-file|--override-ini)\b")


class Discovery:
    def __init__(self, paths: Iterable[str], read: Callable[[str], bytes]) -> None:
        self._read = read
        self._names: dict[str, list[str]] = defaultdict(list)
        """The Python files and project files of each folder."""
        paths = list(paths)
        for path in paths:
            folder, _, name = path.rpartition("/")
            if name.endswith(".py") or name in PROJECT_FILES:
                self._names[folder].append(name)
        self._names = dict(self._names)
        self.scripts = Scripts(paths, read, _TASK_FILES)
        self._settings: dict[str, Settings] = {}
        self._pytests: dict[str, Settings] = {}
        self._holds: dict[str, bool] = {}
        self._ignores: dict[str, dict[str, list[str]]] = {}

    def settings_of(self, folder: str) -> Settings:
        if folder not in self._settings:
            names = PROJECT_FILES.intersection(self._names.get(folder, ()))
            self._settings[folder] = read_settings(folder, names, self._read) if names or not folder else Settings()
        return self._settings[folder]

    def pytest(self, folder: str) -> Settings:
        """The nearest configuration, without what cannot be relied on."""
        if folder not in self._pytests:
            if self.settings_of(folder).configures_pytest:
                self._pytests[folder] = self._in_force(self.settings_of(folder))
            else:
                self._pytests[folder] = self.pytest(posixpath.dirname(folder)) if folder else Settings()
        return self._pytests[folder]

    def is_test(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return name == "conftest.py" or self.in_test_folder(folder) or self._holds_tests(path)

    def in_test_folder(self, folder: str) -> bool:
        return folder in self._test_folders

    def has_plain_tests(self, path: str) -> bool:
        """Whether functions and classes of test code are tests by their names alone."""
        name = posixpath.basename(path)
        is_named = _NAMED_FOR_TESTS.fullmatch(name) or self._is_unconfigured(path)
        return self._is_matched(path) or bool(is_named and not _HELPER.fullmatch(name))

    def may_hide_tests(self, path: str) -> bool:
        """Whether a plugin may find tests in a file where we see none, by rules of its own."""
        folder, _, name = path.rpartition("/")
        if not self.has_plain_tests(path) or _HELPER.fullmatch(name) or name.startswith("_"):
            return False
        if not self._is_matched(path) and not any(self._has(it, "conftest.py") for it in ancestors(folder)):
            return False
        text = self._read(path)
        return bool(_FOR_A_PLUGIN.search(text)) and not _TEST_METHOD.search(text)

    def has_test_cases(self, path: str) -> bool:
        """Whether its `TestCase` classes are tests. Those of a helper are there to be inherited from."""
        name = posixpath.basename(path)
        is_named = self._is_matched(path) or name.startswith("test")
        return is_named or not _HELPER.fullmatch(name) or self._is_unconfigured(path)

    def is_collected(self, path: str) -> bool:
        """By a run that is given no arguments."""
        folder = posixpath.dirname(path)
        settings = self.pytest(folder)
        if not settings.configures_pytest and not any(self._has(it, "conftest.py") for it in ancestors(folder)):
            return True
        return any(self._is_found_from(start, path) for start in self._starts(settings.testpaths, path))

    def may_have_doctests(self, path: str) -> bool:
        """Whether a plain run looks for examples in a file."""
        settings = self.pytest(posixpath.dirname(path))
        if not _fits(path, settings.doctests) or posixpath.basename(path) in ("setup.py", "__main__.py"):
            return False
        return any(self._is_reached_from(start, path) for start in self._starts(settings.testpaths, path))

    def may_run(self, path: str) -> bool:
        """Also by another command that the project has: a script's, a subproject's, or Django's."""
        if self.is_collected(path):
            return True
        folder, _, name = path.rpartition("/")
        is_for_django = any(self._has(it, "manage.py") for it in ancestors(folder)) and not self._is_matched(path)
        if is_for_django and name.startswith("test"):
            return True
        home = self.pytest(folder).folder
        inner = [it for it in ancestors(folder) if len(it) > len(home) and PROJECT_FILES & {*self._names.get(it, ())}]
        lines = self.scripts.arguments(home, _RUNS_PYTEST)
        words = {word for line in lines for word in re.findall(r"[\w./*-]+", _NOT_A_START.sub("", line))}
        named = {posixpath.normpath(posixpath.join(base, word)) for word in words for base in (home, "")}
        starts = [*inner, *self._starts([home if it == "." else it for it in named] or ["."], path)]
        return any(map(_OWN_SETTINGS.search, lines)) or any(self._is_found_from(start, path) for start in starts)

    def _in_force(self, settings: Settings) -> Settings:
        """pytest passes over `testpaths` that match nothing, and a script may give a filter of its own."""
        files = (posixpath.join(folder, name) for folder, names in self._names.items() for name in names)
        if not settings.testpaths or not any(self._starts(settings.testpaths, path) for path in files):
            settings = replace(settings, testpaths=(settings.folder,))
        if settings.marks or settings.keywords or settings.deselected:
            for line in self.scripts.arguments(settings.folder, _RUNS_PYTEST):
                if _OWN_SETTINGS.search(line):
                    settings = replace(settings, marks="", keywords="", deselected=())
                if re.search(r"[\s\"']-m", line) and settings.marks not in line:
                    settings = replace(settings, marks="")
                if re.search(r"[\s\"']-k", line) and settings.keywords not in line:
                    settings = replace(settings, keywords="")
        return settings

    def _starts(self, roots: Sequence[str], path: str) -> list[str]:
        """The folders around a file, or the file, that the roots name. Without any, a run starts at the top."""
        patterns = {form for root in roots or ("",) for form in (root, root.replace("**/", ""))}
        return [it for it in ancestors(path) if it in patterns or any(fnmatchcase(it, each) for each in patterns)]

    def _is_reached_from(self, start: str, path: str) -> bool:
        """pytest takes what it is given, and applies its rules only to what lies below that."""
        settings = self.pytest(posixpath.dirname(path))
        return not any(
            self._is_ignored(entry, settings) or (entry != path and _fits(entry, settings.not_entered))
            for entry in takewhile(start.__ne__, ancestors(path))
        )

    def _is_found_from(self, start: str, path: str) -> bool:
        settings = self.pytest(posixpath.dirname(path))
        if start == path or not self._is_reached_from(start, path):
            return start == path
        if self._is_matched(path) or self._is_unconfigured(path):
            return True
        # unittest and Django collect these, so only patterns that were chosen show that they are not meant to run.
        name = posixpath.basename(path)
        return name.startswith("test") and not _HELPER.fullmatch(name) and settings.files == Settings().files

    def _is_ignored(self, entry: str, settings: Settings) -> bool:
        lists = [self._conftest_ignores(folder) for folder in ancestors(posixpath.dirname(entry))]
        paths, globs = (
            next((each[name] for each in lists if name in each), [])
            for name in ("collect_ignore", "collect_ignore_glob")
        )
        return entry in (*paths, *settings.ignored) or any(
            fnmatchcase(entry, glob) for glob in (*globs, *settings.ignored_globs)
        )

    def _conftest_ignores(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._ignores:
            self._ignores[folder] = {}
            text = self._read(posixpath.join(folder, "conftest.py")) if self._has(folder, "conftest.py") else b""
            if b"collect_ignore" in text:
                from aftershock.languages.python.lower.skips import ignored_by

                for name, entries in ignored_by(text).items():
                    self._ignores[folder][name] = [posixpath.normpath(posixpath.join(folder, it)) for it in entries]
        return self._ignores[folder]

    def _has(self, folder: str, name: str) -> bool:
        return name in self._names.get(folder, ())

    def _is_matched(self, path: str) -> bool:
        settings = self.pytest(posixpath.dirname(path))
        return _fits(path, settings.files) or path in settings.testpaths

    def _is_unconfigured(self, path: str) -> bool:
        """Whether the patterns find no file at all, so that the suite must be started in a way that we do not see."""
        return self.pytest(posixpath.dirname(path)).folder not in self._with_matches

    @cached_property
    def _with_matches(self) -> set[str]:
        """The folders of the configurations whose patterns find any file."""
        paths = ((folder, posixpath.join(folder, name)) for folder, names in self._names.items() for name in names)
        return {self.pytest(folder).folder for folder, path in paths if path.endswith(".py") and self._is_matched(path)}

    def _holds_tests(self, path: str) -> bool:
        """Whether a file is test code for its own sake, wherever it lies."""
        if path not in self._holds:
            self._holds[path] = path.endswith(".py") and self._looks_like_tests(path)
        return self._holds[path]

    def _looks_like_tests(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        settings = self.pytest(folder)
        is_matched = self._is_matched(path)
        matches_all = is_matched and _fits(posixpath.join(folder, "any.py"), settings.files)
        if name == "tests.py" or (is_matched and not matches_all):
            parts = folder.split("/")
            if self._starts(settings.testpaths, path) or any(map(_is_named_for_tests, parts)):
                return True
        is_named = bool(_NAMED_FOR_TESTS.fullmatch(name))
        if not (is_matched or is_named or name.startswith("test")):
            text = self._read(path) if _HINTS_AT_TESTS.search("/".join(path.split("/")[-2:])) else b""
            return bool(_TEST_CASE.search(text) and _TEST_METHOD.search(text))
        # The name is not enough: `testimony.py` and `ab_tests.py` may be part of the product.
        text = self._read(path)
        if _TEST_METHOD.search(text) and (_TEST_CASE.search(text) or (_SUBCLASS.search(text) and b"assert" in text)):
            return True
        if matches_all or (is_named and self._is_unconfigured(path)):
            return bool(_PLAIN_TEST.search(text)) and b"assert" in text
        return name.startswith("tests_") and bool(_TEST_CASE.search(text))

    @cached_property
    def _test_folders(self) -> set[str]:
        tops: set[str] = set()
        for folder, names in self._names.items():
            tops.update(it for it in ancestors(folder) if posixpath.basename(it) in _TEST_FOLDERS or it == "test")
            named = next((it for it in ancestors(folder) if _is_named_for_tests(posixpath.basename(it))), None)
            if named and named not in tops and any(self._holds_tests(posixpath.join(folder, it)) for it in names):
                tops.add(named)
        folders = {above for folder in self._names for above in ancestors(folder)}
        return {folder for folder in folders if not tops.isdisjoint(ancestors(folder))}


def _is_named_for_tests(folder_name: str) -> bool:
    return folder_name in _TEST_FOLDERS or bool(_MAYBE_TEST_FOLDER.fullmatch(folder_name))


def _fits(path: str, patterns: Sequence[str]) -> bool:
    """As pytest matches: the last name, unless the pattern has a slash."""
    name = path.rpartition("/")[2]
    return any(fnmatchcase(f"/{path}", f"*/{it}") if "/" in it else fnmatchcase(name, it) for it in patterns)
