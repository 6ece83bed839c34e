"""What Jest, Vitest, Mocha and node:test would collect.

A runner's configuration may be code, which is never run: only its literal strings are read.
"""

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property

from aftershock.languages.javascript.layout import Layout, ancestors, glob_pattern, join, table
from aftershock.languages.javascript.library import CALLS_HELPER, COMPUTED_TITLE
from aftershock.languages.javascript.manifests import Packages
from aftershock.languages.protocol import Suite, Symbols
from aftershock.model.facts import MODULE, Declaration, Facts, Trait
from aftershock.model.graph import Test, definition_id, module_id

_TEST_NAME = re.compile(r"([.](tests?|spec|test-d|e2e|e2e-spec|cy)|[_-]test|_spec)\.[cm]?[jt]sx?$")
_BARE_TEST_NAME = re.compile(r"(tests?|test-.*)\.[cm]?[jt]sx?")
_SUPPORT_NAME = re.compile(r"(setupTests|(jest|vitest|test)[.-]setup|setup[.-](jest|vitest|tests?))\.[cm]?[jt]sx?")
_TEST_FOLDERS = frozenset({"__tests__", "__test__", "__mocks__", "__fixtures__", "__testfixtures__"})
# These may also be a route or a library that the project ships, so their place or their files must agree.
_TOP_TEST_FOLDERS = frozenset({"test", "tests", "e2e", "cypress"})
_MAYBE_TEST_FOLDERS = _TOP_TEST_FOLDERS | {"spec", "specs"}

_SCRIPT_SUFFIXES = (".js", ".ts", ".mjs", ".mts", ".cjs", ".cts")
_CONFIGS = {
    "vitest": [f"vitest.config{suffix}" for suffix in _SCRIPT_SUFFIXES],
    "jest": [f"jest.config{suffix}" for suffix in (*_SCRIPT_SUFFIXES, ".json")],
    "mocha": [f".mocharc{suffix}" for suffix in (".js", ".cjs", ".json", ".jsonc", ".yml", ".yaml")],
    "": [f"vite.config{suffix}" for suffix in _SCRIPT_SUFFIXES],
}
_IN_SCRIPT = {"vitest": r"\bvitest\b", "jest": r"\bjest\b|-scripts test", "mocha": r"\b_?mocha\b", "node": r" --test\b"}
_BY_IMPORT = {
    "vitest": "vitest",
    "@jest/globals": "jest",
    "mocha": "mocha",
    "node:test": "node",
    "@playwright/test": "playwright",
    "playwright/test": "playwright",
    "bun:test": "bun",
    "ava": "ava",
}
_VALUE = r"""["']?\s*:\s*(\[(?:"[^"]*"|'[^']*'|[^\]"'])*\]|(?:\s*- .*)+|.*)"""
_SETUP = re.compile(r"\b(?:setupFiles|setupFilesAfterEnv|globalSetup|require|file)" + _VALUE)
_MATCH = re.compile(r"\b(?:testMatch|spec)" + _VALUE)
_WORD = re.compile(r"""["'`]([^"'`\n]+)["'`]|(?:^|- )([\w./*]\S*)""")
_PRELOAD = re.compile(r"""(?:--require|--import|--file|\s-r)[ =]["']?([^\s"']+)""")
_IS_TEST = Trait.CASE | Trait.SUITE


@dataclass(frozen=True, slots=True)
class Plan:
    """How one file is run."""

    runner: str
    setup: tuple[str, ...]
    is_collected: bool
    """Its name alone makes the runner run it, whatever it holds."""


@dataclass(frozen=True, slots=True)
class _Settings:
    runner: str = ""
    setup: tuple[str, ...] = ()
    patterns: tuple[re.Pattern[str], ...] = ()


class Runners:
    def __init__(self, layout: Layout, packages: Packages) -> None:
        self._layout = layout
        self._packages = packages
        self._applying: dict[str, list[_Settings]] = {}

    def is_test(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if self._is_collected(path) or _SUPPORT_NAME.fullmatch(name) or any(map(self._holds_tests, ancestors(folder))):
            return True
        return any(path in settings.setup for settings in self._settings(folder) if "setup" in path.lower())

    def plan(self, path: str) -> Plan:
        applying = self._settings(posixpath.dirname(path))
        runner = next((settings.runner for settings in applying if settings.runner), "")
        if re.search(r"\.cy\.\w+$|(^|/)cypress/", path):
            return Plan("cypress", (), self._is_collected(path))
        setup = next((settings.setup for settings in applying if settings.setup), ())
        return Plan(runner, setup, self._is_collected(path))

    def _is_collected(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if _TEST_NAME.search(name) or (_BARE_TEST_NAME.fullmatch(name) and self._is_top(folder)):
            return True
        return any(pattern.fullmatch(path) for settings in self._settings(folder) for pattern in settings.patterns)

    def _is_top(self, folder: str) -> bool:
        return not folder or f"{folder}/package.json" in self._layout.paths

    def _holds_tests(self, folder: str) -> bool:
        parent, _, name = folder.rpartition("/")
        if name not in _MAYBE_TEST_FOLDERS:
            return name in _TEST_FOLDERS
        if name in _TOP_TEST_FOLDERS and self._is_top(parent):
            return True
        return folder in self._above_test_files and not self._is_top(folder)

    @cached_property
    def _above_test_files(self) -> frozenset[str]:
        folders = {posixpath.dirname(path) for path in self._layout.ordered if _TEST_NAME.search(path)}
        return frozenset(above for folder in folders for above in ancestors(folder))

    def _settings(self, folder: str) -> list[_Settings]:
        """Those of the packages round a folder, nearest first."""
        if folder not in self._applying:
            above = self._settings(posixpath.dirname(folder)) if folder else []
            self._applying[folder] = [self._read(folder), *above] if self._is_top(folder) else above
        return self._applying[folder]

    def _read(self, package: str) -> _Settings:
        layout, manifest = self._layout, self._packages.manifest(package)
        scripts = table(manifest.get("scripts"))
        commands = [str(scripts[key]) for key in sorted(scripts) if key.startswith("test")]
        texts = {
            runner: "\n".join(layout.text(join(package, name)) for name in names).strip()
            + (repr(manifest[runner]) if runner in manifest else "")
            for runner, names in _CONFIGS.items()
        }
        runners = [runner for command in commands for runner, mark in _IN_SCRIPT.items() if re.search(mark, command)]
        runners += [runner for runner, text in texts.items() if runner and text]
        runners += [runner for runner in _CONFIGS if runner in self._packages.dependencies(package)]
        text = "\n".join(texts.values())
        named = [*_words(_SETUP, text), *(word for command in commands for word in _PRELOAD.findall(command))]
        setup = (layout.module(join(package, word), typed=True) for word in named)
        usual = layout.file(join(package, "src/setupTests"), typed=True)
        globs = (join(package, word) for word in _words(_MATCH, text) if not word.startswith("!"))
        return _Settings(
            runners[0] if runners else "",
            tuple(sorted({path for path in (*setup, usual) if path.endswith((*_SCRIPT_SUFFIXES, "sx"))})),
            tuple(map(glob_pattern, globs)),
        )


def _words(setting: re.Pattern[str], text: str) -> list[str]:
    words = (quoted or bare for value in setting.findall(text) for quoted, bare in _WORD.findall(value))
    return [word.replace("<rootDir>", ".") for word in words]


def collect(path: str, facts: Facts, plan: Plan, symbols: Symbols) -> Suite:
    """A test starts its own callback, the suites round it with their hooks, its file, and the set-up files."""
    named = {declaration.name: declaration for declaration in facts.declarations}
    runner = _imported_runner(path, facts, symbols) or plan.runner
    around = (module_id(path), *(module_id(it) for it in plan.setup if it != path and runner != "playwright"))
    lineages = [_lineage(declaration, named) for declaration in facts.declarations if declaration.traits & _IS_TEST]
    holders = {suite.name for lineage in lineages for suite in lineage[:-1]}
    tests: dict[str, Test] = {}
    for lineage in lineages:
        own = lineage[-1]
        has_unseen = any(note.topic == CALLS_HELPER for note in facts.outline.notes.get(own.name, ()))
        if own.traits & Trait.SUITE and own.name in holders and not has_unseen:
            continue
        if own.traits & Trait.CASE and any(outer.traits & Trait.CASE for outer in lineage[:-1]):
            continue  # a subtest runs as part of its parent
        is_shared = any(not outer.traits & _IS_TEST for outer in lineage)
        if is_shared and not plan.is_collected and not lineage[0].traits & _IS_TEST:
            continue  # it runs in the files that call the helper
        titled = [part for part in lineage if part.traits & _IS_TEST]
        titles = tuple(part.title for part in titled)
        notes = (note.topic for part in titled for note in facts.outline.notes.get(part.name, ()))
        is_exact = not is_shared and own.traits & Trait.CASE and COMPUTED_TITLE not in notes
        entries = (*(definition_id(path, part.name) for part in reversed(titled)), *around)
        skipped = any(part.traits & Trait.SKIPPED for part in titled)
        test = Test("::".join((path, *titles)), path, entries, skipped, runner, titles if is_exact else ())
        if twin := tests.get(test.id):
            entries = tuple(dict.fromkeys((*twin.entries, *entries)))
            test = Test(test.id, path, entries, skipped and twin.skipped, runner, test.titles and twin.titles)
        tests[test.id] = test
    if not tests and plan.is_collected:
        tests[path] = Test(path, path, around, False, runner)
    return Suite(sorted(tests.values()))


def _imported_runner(path: str, facts: Facts, symbols: Symbols) -> str:
    """The runner that a file imports, itself or through the fixture files that it takes `test` from."""
    if direct := next(filter(None, (_BY_IMPORT.get(entry.specifier) for entry in facts.imports)), ""):
        return direct
    queue = [(path, entry.specifier) for entry in facts.imports if "test" in (entry.name, entry.key)]
    seen = {path}
    for importer, specifier in queue:
        if specifier in _BY_IMPORT:
            return _BY_IMPORT[specifier]
        target = symbols.target(importer, specifier)
        if target not in seen and (outline := symbols.outline(target)):
            seen.add(target)
            taken = (symbol for bound in outline.symbols.values() for symbol in bound)
            sources = (it.specifier for it in taken if it.specifier and it.name in ("test", "mergeTests", ""))
            queue += [(target, source) for source in (*sources, *outline.stars)]
    return ""


def _lineage(declaration: Declaration, named: dict[str, Declaration]) -> list[Declaration]:
    lineage = [declaration]
    while lineage[-1].parent != MODULE:
        lineage.append(named[lineage[-1].parent])
    return lineage[::-1]
