"""Which files are test code, and which of them a run of the suite collects.

A file that the runner's configuration leaves out keeps its tests, and they count as skipped. Where it is not certain
that a file is left out, we err towards its being run.
"""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property
from itertools import takewhile
from typing import Final, NamedTuple

from aftershock.languages.common.project.files import Files
from aftershock.languages.python.project.settings import PROJECT_FILES, Settings, read_settings
from aftershock.model.paths import ancestors, basename, dirname, join, nearest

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
TASK_FILES: Final = ("tox.ini", "tox.toml", "noxfile.py", "tasks.py", "pyproject.toml", "hatch.toml")
_CONFTEST: Final = "conftest.py"
_RUNS_PYTEST: Final = re.compile(r"\bpy\.?test\b(?![-_.=<>\]])")
_NOT_A_START: Final = re.compile(r"--(ignore|ignore-glob|deselect|cov)\b[\"'=,\s]+\S+")
_OWN_SETTINGS: Final = re.compile(r"[\s\"'](-c|-o|--config-file|--override-ini)\b")


class Rules(NamedTuple):
    """All that the layout and the configuration say about one file."""

    settings: Settings
    providers: Sequence[str]
    """The conftest files and plugins that apply, nearest first."""
    plain: bool
    """Whether tests that only pytest finds count."""
    cases: bool
    """Whether `TestCase` classes do. Those of a helper are there to be inherited from."""
    runs: bool
    may_hide: bool
    """Whether it may hold tests that only a plugin finds."""


class Discovery:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._sources = [path for path in files.ordered if path.endswith(".py")]
        self.settings_of = cache(lambda folder: read_settings(files, folder))
        self._pytest = cache(self._settings_in_force)
        self._holds_tests = cache(self._looks_like_tests)
        self._collect_ignores = cache(self._read_collect_ignores)

    def is_test(self, path: str) -> bool:
        """A file may be test code for its own sake, wherever it lies."""
        folder, _, name = path.rpartition("/")
        return name == _CONFTEST or folder in self.test_folders or (name.endswith(".py") and self._holds_tests(path))

    @cached_property
    def test_folders(self) -> set[str]:
        """All the folders whose files are test code."""
        folders = {above for folder in {*map(dirname, self._sources)} for above in ancestors(folder)}
        tops = {folder for folder in folders if basename(folder) in _TEST_FOLDERS or folder == "test"}
        named = {folder: nearest(folder, lambda it: _is_named_for_tests(basename(it))) for folder in folders}
        for path in self._sources:
            if (top := named[dirname(path)]) and top not in tops and self._holds_tests(path):
                tops.add(top)
        return {folder for folder in folders if not tops.isdisjoint(ancestors(folder))}

    def rules(self, path: str, resolve: Callable[[str, str], str]) -> Rules:
        folder, _, name = path.rpartition("/")
        settings, plain = self._pytest(folder), self.has_plain_tests(path)
        conftests = [join(above, _CONFTEST) for above in self._files.holders(folder, _CONFTEST)]
        plugins = (resolve(path, plugin) for plugin in settings.plugins if plugin.strip("."))
        providers = [*conftests, *(plugin for plugin in plugins if plugin in self._files.paths)]
        is_matched, is_helper = self._is_matched(path), bool(_HELPER.fullmatch(name))
        cases = is_matched or name.startswith("test") or not is_helper or self._is_unconfigured(path)
        is_for_pytest = plain and not is_helper and not name.startswith("_") and (is_matched or conftests)
        text = self._files.read(path) if is_for_pytest else b""
        may_hide = not _TEST_METHOD.search(text) and bool(_FOR_A_PLUGIN.search(text))
        return Rules(settings, providers, plain, cases, self._may_run(path), may_hide)

    def has_plain_tests(self, path: str) -> bool:
        """Whether functions and classes of test code are tests by their names alone."""
        name = basename(path)
        is_named = _NAMED_FOR_TESTS.fullmatch(name) or self._is_unconfigured(path)
        return self._is_matched(path) or bool(is_named and not _HELPER.fullmatch(name))

    def is_collected(self, path: str) -> bool:
        """By a run that is given no arguments."""
        settings = self._pytest(dirname(path))
        if not settings.configures_pytest and not self._files.holders(dirname(path), _CONFTEST):
            return True
        return any(self._is_found_from(start, path) for start in _starts(settings.testpaths, path))

    def may_have_doctests(self, path: str) -> bool:
        """Whether a plain run looks for examples in a file."""
        settings = self._pytest(dirname(path))
        if not _fits(path, settings.doctests) or basename(path) in ("setup.py", "__main__.py"):
            return False
        return any(self._is_reached_from(start, path) for start in _starts(settings.testpaths, path))

    def _may_run(self, path: str) -> bool:
        """Also by another command that the project has: a script's, a subproject's, or Django's."""
        if self.is_collected(path):
            return True
        folder, _, name = path.rpartition("/")
        if name.startswith("test") and self._files.holders(folder, "manage.py") and not self._is_matched(path):
            return True
        home = self._pytest(folder).folder
        subprojects = [it for it in self._files.holders(folder, *PROJECT_FILES) if len(it) > len(home)]
        lines = self._files.script_arguments(home, _RUNS_PYTEST, *TASK_FILES)
        words = {word for line in lines for word in re.findall(r"[\w./*-]+", _NOT_A_START.sub("", line))}
        named = [join(base, word) or home for word in words for base in (home, "")]
        starts = [*subprojects, *(_starts(named, path) if named else ())]
        return any(map(_OWN_SETTINGS.search, lines)) or any(self._is_found_from(start, path) for start in starts)

    def _settings_in_force(self, folder: str) -> Settings:
        """The nearest configuration of pytest, without what cannot be relied on.

        pytest passes over `testpaths` that match nothing, and a script may give a filter of its own.
        """
        settings = self.settings_of(folder)
        if not settings.configures_pytest:
            return self._pytest(dirname(folder)) if folder else Settings()
        if not settings.testpaths or not any(_starts(settings.testpaths, path) for path in self._sources):
            settings = settings._replace(testpaths=(folder,))
        if settings.marks or settings.keywords or settings.deselected:
            for line in self._files.script_arguments(folder, _RUNS_PYTEST, *TASK_FILES):
                if _OWN_SETTINGS.search(line):
                    settings = settings._replace(marks="", keywords="", deselected=())
                if re.search(r"[\s\"']-m", line) and settings.marks not in line:
                    settings = settings._replace(marks="")
                if re.search(r"[\s\"']-k", line) and settings.keywords not in line:
                    settings = settings._replace(keywords="")
        return settings

    def _is_reached_from(self, start: str, path: str) -> bool:
        """pytest takes what it is given, and applies its rules only to what lies below that."""
        settings = self._pytest(dirname(path))
        return not any(
            self._is_ignored(entry, settings) or (entry != path and _fits(entry, settings.not_entered))
            for entry in takewhile(start.__ne__, ancestors(path))
        )

    def _is_found_from(self, start: str, path: str) -> bool:
        if start == path or not self._is_reached_from(start, path):
            return start == path
        if self._is_matched(path) or self._is_unconfigured(path):
            return True
        # unittest and Django collect these, so only patterns that were chosen show that they are not meant to run.
        folder, _, name = path.rpartition("/")
        is_chosen = self._pytest(folder).files != Settings().files
        return name.startswith("test") and not _HELPER.fullmatch(name) and not is_chosen

    def _is_ignored(self, entry: str, settings: Settings) -> bool:
        lists = self._collect_ignores(dirname(entry))
        globs = (*lists.get("collect_ignore_glob", ()), *settings.ignored_globs)
        is_listed = entry in (*lists.get("collect_ignore", ()), *settings.ignored)
        return is_listed or any(fnmatchcase(entry, glob) for glob in globs)

    def _read_collect_ignores(self, folder: str) -> dict[str, list[str]]:
        """`collect_ignore` and `collect_ignore_glob`, each from the nearest conftest file that sets it."""
        inherited = self._collect_ignores(dirname(folder)) if folder else {}
        path = self._files.find(folder, _CONFTEST)
        if not path or b"collect_ignore" not in (text := self._files.read(path)):
            return inherited
        from aftershock.languages.python.syntax.conftest import ignored_by

        return inherited | {name: [join(folder, it) for it in entries] for name, entries in ignored_by(text).items()}

    def _is_matched(self, path: str) -> bool:
        settings = self._pytest(dirname(path))
        return _fits(path, settings.files) or path in settings.testpaths

    def _is_unconfigured(self, path: str) -> bool:
        """Whether the patterns find no file at all, so that the suite must be started in a way that we do not see."""
        return self._pytest(dirname(path)).folder not in self._with_matches

    @cached_property
    def _with_matches(self) -> set[str]:
        """The folders of the configurations whose patterns find any file."""
        return {self._pytest(dirname(path)).folder for path in self._sources if self._is_matched(path)}

    def _looks_like_tests(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        settings, is_matched = self._pytest(folder), self._is_matched(path)
        matches_all = is_matched and _fits(join(folder, "any.py"), settings.files)
        is_singled_out = name == "tests.py" or (is_matched and not matches_all)
        if is_singled_out and (_starts(settings.testpaths, path) or any(map(_is_named_for_tests, folder.split("/")))):
            return True
        is_named = bool(_NAMED_FOR_TESTS.fullmatch(name))
        if not (is_matched or is_named or name.startswith("test")):
            text = self._files.read(path) if _HINTS_AT_TESTS.search(f"{basename(folder)}/{name}") else b""
            return bool(_TEST_CASE.search(text) and _TEST_METHOD.search(text))
        # The name is not enough: `testimony.py` and `ab_tests.py` may be part of the product.
        text = self._files.read(path)
        if _TEST_METHOD.search(text) and (_TEST_CASE.search(text) or (_SUBCLASS.search(text) and b"assert" in text)):
            return True
        if matches_all or (is_named and self._is_unconfigured(path)):
            return bool(_PLAIN_TEST.search(text)) and b"assert" in text
        return name.startswith("tests_") and bool(_TEST_CASE.search(text))


def _starts(roots: Sequence[str], path: str) -> list[str]:
    """The folders around a file, or the file, that the roots name. Without any, a run starts at the top."""
    patterns = {form for root in roots or ("",) for form in (root, root.replace("**/", ""))}
    return [it for it in ancestors(path) if it in patterns or any(fnmatchcase(it, each) for each in patterns)]


def _is_named_for_tests(folder_name: str) -> bool:
    return folder_name in _TEST_FOLDERS or bool(_MAYBE_TEST_FOLDER.fullmatch(folder_name))


def _fits(path: str, patterns: Sequence[str]) -> bool:
    """As pytest matches: the last name, unless the pattern has a slash."""
    name = basename(path)
    return any(fnmatchcase(f"/{path}", f"*/{it}") if "/" in it else fnmatchcase(name, it) for it in patterns)
