"""Which files are test code, and which of a project's ways to start a runner take each of them.

A file counts as never run only where every setting that could take it has been read. Otherwise it goes to each run
that may take it, and where none can, it has no runner.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Final

from aftershock.languages.common.project.scripts import Scripts, ancestors
from aftershock.languages.javascript.project.aliases import Alias
from aftershock.languages.javascript.project.configs import CONFIGS, WORKSPACES, Reader, Run, Scope
from aftershock.languages.javascript.project.constants import member
from aftershock.languages.javascript.project.layout import Layout, join, strings, table
from aftershock.languages.javascript.project.patterns import Claim
from aftershock.languages.javascript.project.scripts import ANY_FILES, NAMES_RUNNER, Invocation, commands, invocations
from aftershock.languages.javascript.project.tooling import TOOLING
from aftershock.languages.javascript.resolve.packages import Packages

_TEST_NAME = re.compile(r"([.](tests?|spec|test-d|e2e|e2e-spec|cy)|[_-]test|_spec)\.[cm]?[jt]sx?$")
_BARE_TEST_NAME = re.compile(r"(tests?|test-.*)\.[cm]?[jt]sx?")
_SUPPORT_NAME = re.compile(r"(setupTests|(jest|vitest|test)[.-]setup|setup[.-](jest|vitest|tests?))\.[cm]?[jt]sx?")
_TEST_FOLDERS = frozenset({"__tests__", "__test__", "__mocks__", "__fixtures__", "__testfixtures__"})
# These may also be a route or a library that the project ships, so their place or their files must agree.
_TOP_TEST_FOLDERS = frozenset({"test", "tests", "e2e", "cypress"})
_MAYBE_TEST_FOLDERS = _TOP_TEST_FOLDERS | {"spec", "specs"}

_USUAL_CONFIGS: Final = {name: runner for runner in CONFIGS for name in CONFIGS[runner]} | dict.fromkeys(
    WORKSPACES, "vitest"
)
_OTHER_CONFIG: Final = re.compile(
    r"(?:[\w-]+\.)?(jest|vitest|playwright|cypress)(?=[.-])(?:[\w.-]*\bconfig\b[\w.-]*\.[cm]?[jt]s|(?<=jest)[\w.-]*\.json)"
)
_BY_HAND: Final = re.compile(r"watch|debug|inspect|update|\b(ui|dev|only|single|changed|staged|related)\b", re.I)
_OTHER_RUNNERS: Final = frozenset(
    {"ava", "karma", "jasmine", "tap", "tape", "uvu", "qunit", "@hapi/lab", "@japa/runner", "@web/test-runner"}
    | {"@wdio/cli", "nightwatch", "protractor", "testcafe", "codeceptjs", "@vscode/test-electron", "@vscode/test-cli"}
    | {"ts-mocha", "electron-mocha", "mochapack", "hardhat", "borp"}
)
_COMMAND_LINE: Final = re.compile(
    rf"^[\s@-]*+(?:(?:run|script|command):\s*+)?+(?![\w-]+:)(?=.*(?:{NAMES_RUNNER.pattern}))"
)
_DECLARES_TEST: Final = re.compile(r"(?m)^([ \t]*)(describe|context|suite|it|test)\b[\w.]*\(")
_RELATIVE: Final = re.compile(r"""\b(?:require\(|import\(?|from)\s*["'](\.[^"'\n]*)["']""")
_LOADS_ANY: Final = re.compile(r"""\b(?:require|import)\((?!\s*["'][^"'\n]*["']\s*\))|require\.context|meta\.glob""")


class Rank(IntEnum):
    """What shows that a run exists."""

    TEST_SCRIPT = 0
    SCRIPT = 1
    CONFIG = 2
    """A file that the runner finds by itself."""
    HINT = 3
    """Another file that is named like a configuration, or a line of a pipeline."""


@dataclass(frozen=True, slots=True)
class Owner:
    """A run that takes a file, or may."""

    run: Run
    rank: Rank
    home: str
    """The folder that declares it."""
    claim: Claim = Claim.YES
    setup: tuple[str, ...] = ()
    through: str = ""
    """The file that the runner takes, and that loads this one."""


@dataclass(frozen=True, slots=True)
class Offer:
    """What one runner does with a file."""

    setup: tuple[str, ...] = ()
    titles: tuple[tuple[tuple[str, bool], ...], ...] = ()
    """Each run's `Run.titles`."""


@dataclass(frozen=True, slots=True)
class Plan:
    """How one file is run, as far as its path tells."""

    offers: dict[str, Offer]
    """By runner, the likeliest first."""
    refusals: tuple[str, ...]
    """The runners that certainly leave it out."""
    usual: str
    """Its runner if none is seen to take it, and none to leave it out."""
    is_collected: bool
    """Its name alone makes the runner run it, whatever it holds."""


class Runners:
    def __init__(self, layout: Layout, packages: Packages) -> None:
        self._layout = layout
        self._packages = packages
        self._reader = Reader(layout)
        self._claimed: dict[str, list[Owner]] = {}
        self._has_others: dict[str, bool] = {}

    def is_test(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if self._is_collected(path) or _SUPPORT_NAME.fullmatch(name) or any(map(self._holds_tests, ancestors(folder))):
            return True
        return "setup" in path.lower() and path in self._setup_files

    def plan(self, path: str) -> Plan:
        folder = posixpath.dirname(path)
        offers = {}
        for runner in dict.fromkeys(owner.run.invocation.runner for owner in self._claims(path)):
            owners = self.owners(path, runner)
            setup = {file for owner in owners for file in (*owner.setup, owner.through) if file}
            usual = [self._layout.file(join(it, "src/setupTests"), typed=True) for it in self._packages.around(folder)]
            setup.update(filter(None, usual[: runner not in TOOLING.browser_runners]))
            offers[runner] = Offer(tuple(sorted(setup)), tuple(owner.run.titles for owner in owners))
        around = dict.fromkeys(it.run.invocation.runner for above in ancestors(folder) for it in self._declared[above])
        refusals = () if self.has_others(path) else tuple(runner for runner in around if runner not in offers)
        installed = (it for it in ("vitest", "jest", "mocha") if self._packages.depends_on(folder, it))
        usual_runner = next((runner for runner in installed if runner not in around), "")
        return Plan(offers, refusals, usual_runner, self._is_collected(path))

    def owners(self, path: str, runner: str) -> list[Owner]:
        """The runs that a file goes to: all that the `test` script starts, and others until one is sure to run it."""
        claims = [owner for owner in self._claims(path) if owner.run.invocation.runner == runner]
        chosen = claims[:1]
        for owner in claims[1:]:
            first, call = chosen[0], owner.run.invocation
            if (owner.home, call.folder) != (first.home, first.run.invocation.folder):
                continue
            is_done = any(it.claim == Claim.YES and not it.run.is_filtered for it in chosen)
            is_new = all(_choice(it.run) != _choice(owner.run) for it in chosen)
            if owner.rank == Rank.TEST_SCRIPT or (is_new and not is_done):
                chosen.append(owner)
        return chosen

    def has_others(self, path: str) -> bool:
        """Whether a file that none of these runs takes may run all the same."""
        return any(map(self._has_other_runner, self._packages.around(posixpath.dirname(path))))

    def aliased(self, folder: str, specifier: str) -> Iterator[str]:
        """The paths that the runs around a folder map a specifier to, the nearest first."""
        for above in ancestors(folder):
            yield from filter(None, (alias.path(specifier) for alias in self._aliases.get(above, ())))

    @cached_property
    def _aliases(self) -> dict[str, dict[Alias, None]]:
        aliases: dict[str, dict[Alias, None]] = defaultdict(dict)
        for folder, scopes in self._scopes.items():
            for owner, scope in scopes:
                # Jest's `roots` may hold only the tests, and its aliases serve the whole package.
                package = next(iter(self._packages.around(folder)), "")
                aliases[max(package, owner.home, key=len)] |= dict.fromkeys(scope.aliases)
        return aliases

    def plain(self, path: str, runner: str) -> Owner:
        """The runner with no options, in the file's package."""
        package = next(iter(self._packages.around(posixpath.dirname(path))), "")
        run = self._reader.run(Invocation(runner, package))
        return Owner(run, Rank.TEST_SCRIPT, package, max((it.claim(path) for it in run.scopes), default=Claim.NO))

    def _is_collected(self, path: str) -> bool:
        if self._is_named(path):
            return True
        if not any(owner.claim == Claim.YES for owner in self._direct(path)):
            return False
        text = self._layout.text(path)  # a wide pattern also takes in modules of the product
        return "import.meta.vitest" not in text and ("export" not in text or _declares_tests(text))

    def _is_named(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return bool(_TEST_NAME.search(name) or (_BARE_TEST_NAME.fullmatch(name) and self._is_top(folder)))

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

    @cached_property
    def _setup_files(self) -> frozenset[str]:
        return frozenset(path for scopes in self._scopes.values() for _, scope in scopes for path in scope.setup)

    def _direct(self, path: str) -> list[Owner]:
        """The runs that may take a file, the likeliest first: scripts before bare files, and then the nearest."""
        if path not in self._claimed:
            found: dict[int, Owner] = {}
            for above in ancestors(posixpath.dirname(path)):
                for owner, scope in self._scopes.get(above, ()):
                    if claim := scope.claim(path):
                        known = found.get(id(owner), replace(owner, claim=claim))
                        found[id(owner)] = replace(
                            known, claim=max(claim, known.claim), setup=known.setup + scope.setup
                        )
            self._claimed[path] = sorted(
                found.values(),
                key=lambda it: (
                    it.claim == Claim.UNKNOWN,
                    max(it.rank, Rank.SCRIPT),
                    -len(it.home),
                    -it.claim,
                    it.rank,
                ),
            )
        return self._claimed[path]

    def _claims(self, path: str) -> list[Owner]:
        """A file that no run takes still runs if one that is taken loads it."""
        direct = self._direct(path)
        if direct or not self._scopes or not _declares_tests(self._layout.text(path)):
            return direct
        loaders = (self._loaders.get(place) for place in (path, *ancestors(posixpath.dirname(path))))
        loader = next(filter(None, loaders), "")
        return [replace(owner, through=loader) for owner in self._direct(loader)] if loader else []

    @cached_property
    def _loaders(self) -> dict[str, str]:
        """For test code, a file that a run takes and that loads it. For a folder, one that may load anything in it."""
        layout, loaders = self._layout, dict[str, str]()
        code = {path for path in layout.ordered if re.search(r"\.[cm]?[jt]sx?$", path) and self.is_test(path)}
        queue = [(path, path) for path in sorted(code) if self._direct(path)]
        for path, loader in queue:
            folder, text = posixpath.dirname(path), layout.text(path)
            if _LOADS_ANY.search(text) and not self._is_named(path) and path == loader:
                loaders.setdefault(folder, loader)
            for target in (layout.module(join(folder, it), typed=True) for it in _RELATIVE.findall(text)):
                if target in code and target not in loaders:
                    loaders[target] = loader
                    queue.append((target, loader))
        return loaders

    @cached_property
    def _scopes(self) -> dict[str, list[tuple[Owner, Scope]]]:
        """By the folder that their files are below."""
        scopes = defaultdict(list)
        for owner in (owner for owners in self._declared.values() for owner in owners):
            for scope in owner.run.scopes:
                for folder in scope.folders:
                    scopes[folder].append((owner, scope))
        return dict(scopes)

    @cached_property
    def _declared(self) -> dict[str, list[Owner]]:
        """All the repository's runs, by the folder that declares them."""
        paths = [path for path in self._layout.ordered if "node_modules/" not in path]
        scripted = {it: None for path in paths if path.endswith(".json") for it in self._scripted(path)}
        owners = [Owner(self._reader.run(call), rank, home) for call, rank, home in scripted]
        started = {(it.run.invocation.runner, it.run.config) for it in owners}
        bare = [Owner(self._reader.run(call), rank, home) for path in paths for call, rank, home in self._bare(path)]
        parts = self._reader.constants.imported
        for owner in bare:
            is_part = owner.rank == Rank.HINT and owner.run.config in parts
            if (owner.run.invocation.runner, owner.run.config) not in started and not is_part:
                owners.append(owner)
        owners += self._in_pipelines({(it.home, it.run.invocation.runner): None for it in owners})
        declared = defaultdict(list)
        for owner in sorted(owners, key=lambda it: it.rank):
            declared[owner.home].append(owner)
        return declared

    def _in_pipelines(self, used: Iterable[tuple[str, str]]) -> Iterator[Owner]:
        """A pipeline's line does not show its folder, so it counts in each one that uses its runner."""
        scripts = Scripts(self._layout.ordered, lambda path: self._layout.text(path).encode())
        for home, runner in used:
            if self._is_top(home):
                lines = (words for line in scripts.arguments(home, _COMMAND_LINE) for words in commands(line, {}))
                calls = dict.fromkeys(call for it in lines for call in invocations(iter([it]), home, self._layout))
                runs = (self._reader.run(call) for call in calls if call.runner == runner)
                yield from (
                    Owner(it, Rank.HINT, home) for it in runs if not it.config or it.config in self._layout.paths
                )

    def _scripted(self, path: str) -> Iterator[tuple[Invocation, Rank, str]]:
        """What the scripts of a `package.json`, or the targets of Nx's `project.json`, start."""
        folder, name = posixpath.split(path)
        if name == "package.json":
            scripts = table(self._layout.json(path).get("scripts"))
            seen: set[Invocation] = set()
            for key in sorted(scripts, key=lambda key: (key != "test", not key.startswith("test"), len(key))):
                for call in invocations(commands(str(scripts[key]), scripts), folder, self._layout):
                    by_hand = _BY_HAND.search(key) and _BY_HAND.search(
                        str((call.program, call.environment, call.options))
                    )
                    if call not in seen and not (by_hand and seen):
                        seen.add(call)
                        yield call, Rank.TEST_SCRIPT if key == "test" else Rank.SCRIPT, folder
        elif name == "project.json":
            top = next((it for it in ancestors(folder) if join(it, "nx.json") in self._layout.paths), None)
            for key, target in table(self._layout.json(path).get("targets")).items() if top is not None else ():
                options, rank = table(member(target, "options")), Rank.TEST_SCRIPT if key == "test" else Rank.SCRIPT
                for config in strings(options.get("jestConfig")):
                    config = config.replace("{projectRoot}", join("", folder[len(top or "") :].lstrip("/")))
                    yield Invocation("jest", top or "", options=(("--config", config),)), rank, folder

    def _bare(self, path: str) -> Iterator[tuple[Invocation, Rank, str]]:
        """The run that a configuration file stands for."""
        folder, _, name = path.rpartition("/")
        if name == "package.json":
            calls = [_unscripted(runner, folder) for runner in ("jest", "mocha") if runner in self._layout.json(path)]
            yield from ((call, Rank.CONFIG, folder) for call in calls)
        elif runner := _USUAL_CONFIGS.get(name):
            if not name.startswith("vite.") or re.search(r"\bvitest\b|\btest\s*:", self._layout.text(path)):
                yield _unscripted(runner, folder), Rank.CONFIG, folder
            if runner == "cypress" and isinstance(member(self._reader.constants.exported(path), "component"), dict):
                yield Invocation(runner, folder, options=(("--component", None),)), Rank.HINT, folder
        elif match := _OTHER_CONFIG.fullmatch(name):
            package = next(iter(self._packages.around(folder)), "")
            option = "--config-file" if match[1] == "cypress" else "--config", path[len(package) :].lstrip("/")
            yield Invocation(match[1], package, options=(option,)), Rank.HINT, package

    def _has_other_runner(self, package: str) -> bool:
        """Whether tests may be started in a way that we cannot follow."""
        if package not in self._has_others:
            scripts = table(self._packages.manifest(package).get("scripts"))
            lines = [words for key in scripts if "test" in key for words in commands(str(scripts[key]), scripts)]
            opaque = [words for words in lines if not any(invocations(iter([words]), package, self._layout))]
            programs = (join(package, word) for words in opaque for word in words[:2])
            self._has_others[package] = (
                not _OTHER_RUNNERS.isdisjoint(self._packages.dependencies(package))
                or any(owner.run.is_built for owner in self._declared[package])
                or any(words[0] in ("bun", "deno", "ng", "ember") and words[1:2] == ["test"] for words in opaque)
                or any(NAMES_RUNNER.search(self._layout.text(it)) or _TEST_NAME.search(it) for it in programs)
            )
        return self._has_others[package]


def _unscripted(runner: str, folder: str) -> Invocation:
    """Mocha runs whatever it is given, so its configuration alone leaves no file out."""
    return Invocation(runner, folder, paths=("test", ANY_FILES) if runner == "mocha" else ())


def _declares_tests(text: str) -> bool:
    """On loading, and not in a function for other files to call."""
    indents = [indent for indent, _ in _DECLARES_TEST.findall(text)]
    return "" in indents or (bool(indents) and "export" not in text)


def _choice(run: Run) -> tuple[object, ...]:
    """The same for two runs that take the same tests of a file that both may take."""
    options = run.invocation.options
    return run.config, [
        it for it in options if re.search("grep|invert|(name|skip)-?pattern|project|component", it[0], re.I)
    ]
