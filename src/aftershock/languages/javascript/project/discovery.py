"""Which files are test code, and which of the repository's run configurations take each of them.

A file counts as never run only where every setting that could take it has been read. Otherwise it goes to each
configuration that may take it, and where none can, it has no runner.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import Final, NamedTuple

from aftershock.languages.common.project.filters import Certainty
from aftershock.languages.javascript.project.layout import MANIFEST, Layout, table
from aftershock.languages.javascript.project.patterns import Alias
from aftershock.languages.javascript.project.run_configs import Origin, RunConfig, run_configs
from aftershock.languages.javascript.project.scripts import NAMES_RUNNER, Invocation, commands, invocations
from aftershock.languages.javascript.project.settings import Scope, SettingsReader, TitleFilters
from aftershock.languages.javascript.project.tooling import TOOLING
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import ancestors, basename, dirname, join

_TEST_NAME = re.compile(r"([.](tests?|spec|test-d|e2e|e2e-spec|cy)|[_-]test|_spec)\.[cm]?[jt]sx?$")
_BARE_TEST_NAME = re.compile(r"(tests?|test-.*)\.[cm]?[jt]sx?")
_SUPPORT_NAME = re.compile(r"(setupTests|(jest|vitest|test)[.-]setup|setup[.-](jest|vitest|tests?))\.[cm]?[jt]sx?")
_TEST_FOLDERS = frozenset({"__tests__", "__test__", "__mocks__", "__fixtures__", "__testfixtures__"})
# These may also be a route or a library that the project ships, so their place or their files must agree.
_TOP_TEST_FOLDERS = frozenset({"test", "tests", "e2e", "cypress"})
_MAYBE_TEST_FOLDERS = _TOP_TEST_FOLDERS | {"spec", "specs"}

_OTHER_RUNNERS: Final = frozenset(
    {"ava", "karma", "jasmine", "tap", "tape", "uvu", "qunit", "@hapi/lab", "@japa/runner", "@web/test-runner"}
    | {"@wdio/cli", "nightwatch", "protractor", "testcafe", "codeceptjs", "@vscode/test-electron", "@vscode/test-cli"}
    | {"ts-mocha", "electron-mocha", "mochapack", "hardhat", "borp"}
)
_PICKS_TESTS: Final = re.compile("grep|invert|(name|skip)-?pattern|project|component", re.IGNORECASE)
_DECLARES_TEST: Final = re.compile(r"(?m)^([ \t]*)(describe|context|suite|it|test)\b[\w.]*\(")
_RELATIVE: Final = re.compile(r"""\b(?:require\(|import\(?|from)\s*["'](\.[^"'\n]*)["']""")
_LOADS_ANY: Final = re.compile(r"""\b(?:require|import)\((?!\s*["'][^"'\n]*["']\s*\))|require\.context|meta\.glob""")


class Claim(NamedTuple):
    """A run configuration that takes a file, or may."""

    run: RunConfig
    certainty: Certainty
    setup: tuple[str, ...] = ()
    loader: str = ""
    """The file that the runner takes, and that loads this one."""


class Usage(NamedTuple):
    """What one runner does with a file, over all its configurations that take it."""

    setup: tuple[str, ...] = ()
    titles: tuple[TitleFilters, ...] = ()


class Rules(NamedTuple):
    """All that the layout and the configuration say about one file."""

    taken_by: Mapping[str, Usage]
    """By runner, the likeliest first."""
    left_out_by: tuple[str, ...] = ()
    """The runners that certainly leave it out."""
    default_runner: str = ""
    """Its runner if none is seen to take it, and none to leave it out."""
    is_collected: bool = False
    """Its name alone makes the runner run it, whatever it holds."""


class Discovery:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._reader = layout, SettingsReader(layout)
        self._direct = cache(self._direct_claims)
        self._has_unknown_runner = cache(self._find_unknown_runner)

    def is_test(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if self._is_collected(path) or _SUPPORT_NAME.fullmatch(name) or any(map(self._holds_tests, ancestors(folder))):
            return True
        return "setup" in path.lower() and path in self._setup_files

    def rules(self, path: str) -> Rules:
        layout, folder, taken_by = self._layout, dirname(path), {}
        for runner in dict.fromkeys(claim.run.call.runner for claim in self._all_claims(path)):
            claims = self.claims(path, runner)
            setup = {file for claim in claims for file in (*claim.setup, claim.loader)}
            if runner not in TOOLING.browser_runners:
                setup |= {layout.file(join(it, "src/setupTests"), typed=True) for it in layout.packages(folder)[:1]}
            taken_by[runner] = Usage(tuple(sorted(setup - {""})), tuple(claim.run.settings.titles for claim in claims))
        around = dict.fromkeys(run.call.runner for above in ancestors(folder) for run in self._declared.get(above, ()))
        left_out_by = () if self.may_run_otherwise(path) else tuple(it for it in around if it not in taken_by)
        installed = (it for it in ("vitest", "jest", "mocha") if layout.depends_on(folder, it) and it not in around)
        return Rules(taken_by, left_out_by, next(installed, ""), self._is_collected(path))

    def claims(self, path: str, runner: str) -> list[Claim]:
        """Those that a file is run under: all that the `test` script starts, and others until one is sure to run it."""
        claims = [claim for claim in self._all_claims(path) if claim.run.call.runner == runner]
        chosen = claims[:1]
        for claim in claims[1:]:
            first, run = chosen[0].run, claim.run
            if (run.home, run.call.folder) != (first.home, first.call.folder):
                continue
            is_done = any(it.certainty == Certainty.YES and not it.run.settings.filters_titles for it in chosen)
            is_new = all(_choice(it.run) != _choice(run) for it in chosen)
            if run.origin == Origin.TEST_SCRIPT or (is_new and not is_done):
                chosen.append(claim)
        return chosen

    def default_claim(self, path: str, runner: str) -> Claim:
        """That of the runner with no options, in the file's package."""
        call = Invocation(runner, self._layout.package(dirname(path)))
        run = RunConfig(call, Origin.TEST_SCRIPT, call.folder, self._reader.read(call))
        return Claim(run, max((scope.takes(path) for scope in run.settings.scopes), default=Certainty.NO))

    def may_run_otherwise(self, path: str) -> bool:
        """Whether a file may be run in a way that we cannot follow."""
        return any(map(self._has_unknown_runner, self._layout.packages(dirname(path))))

    def aliased(self, folder: str, specifier: str) -> Iterator[str]:
        """The paths that the runners' settings around a folder map a specifier to, the nearest first."""
        return filter(None, (alias.path(specifier) for it in ancestors(folder) for alias in self._aliases.get(it, ())))

    def _is_collected(self, path: str) -> bool:
        if self._is_named(path):
            return True
        if not any(claim.certainty == Certainty.YES for claim in self._direct(path)):
            return False
        text = self._layout.text(path)  # a wide pattern also takes in modules of the product
        return "import.meta.vitest" not in text and ("export" not in text or _declares_tests(text))

    def _is_named(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return bool(_TEST_NAME.search(name) or (_BARE_TEST_NAME.fullmatch(name) and self._is_top(folder)))

    def _is_top(self, folder: str) -> bool:
        return not folder or bool(self._layout.find(folder, MANIFEST))

    def _holds_tests(self, folder: str) -> bool:
        if (name := basename(folder)) not in _MAYBE_TEST_FOLDERS:
            return name in _TEST_FOLDERS
        if name in _TOP_TEST_FOLDERS and self._is_top(dirname(folder)):
            return True
        return folder in self._above_test_files and not self._is_top(folder)

    @cached_property
    def _above_test_files(self) -> set[str]:
        return {above for path in filter(_TEST_NAME.search, self._layout.ordered) for above in ancestors(dirname(path))}

    def _direct_claims(self, path: str) -> list[Claim]:
        """The likeliest first: scripts before bare configuration files, and then the nearest."""
        found: dict[RunConfig, Claim] = {}
        for run, scope in (each for above in ancestors(dirname(path)) for each in self._scopes.get(above, ())):
            if certainty := scope.takes(path):
                known = found.get(run, Claim(run, certainty))
                found[run] = Claim(run, max(certainty, known.certainty), known.setup + scope.setup)

        def rank(claim: Claim) -> tuple[int, ...]:
            run, certainty = claim.run, claim.certainty
            return (
                certainty == Certainty.UNKNOWN,
                max(run.origin, Origin.SCRIPT),
                -len(run.home),
                -certainty,
                run.origin,
            )

        return sorted(found.values(), key=rank)

    def _all_claims(self, path: str) -> list[Claim]:
        """A file that no configuration takes still runs if one that is taken loads it."""
        direct = self._direct(path)
        if direct or not self._scopes or not _declares_tests(self._layout.text(path)):
            return direct
        loader = next(filter(None, map(self._loaders.get, ancestors(path))), "")
        return [claim._replace(loader=loader) for claim in self._direct(loader)] if loader else []

    @cached_property
    def _loaders(self) -> dict[str, str]:
        """For test code, a file that is taken and that loads it. For a folder, one that may load anything in it."""
        layout, loaders = self._layout, dict[str, str]()
        code = {path for path in layout.ordered if re.search(r"\.[cm]?[jt]sx?$", path) and self.is_test(path)}
        queue = [(path, path) for path in sorted(code) if self._direct(path)]
        for path, loader in queue:
            folder, text = dirname(path), layout.text(path)
            if _LOADS_ANY.search(text) and not self._is_named(path) and path == loader:
                loaders.setdefault(folder, loader)
            for target in (layout.module(join(folder, it), typed=True) for it in _RELATIVE.findall(text)):
                if target in code and target not in loaders:
                    loaders[target] = loader
                    queue.append((target, loader))
        return loaders

    @cached_property
    def _declared(self) -> dict[str, list[RunConfig]]:
        """By the folder that declares them."""
        return grouped((run.home, run) for run in run_configs(self._layout, self._reader))

    @cached_property
    def _scopes(self) -> dict[str, list[tuple[RunConfig, Scope]]]:
        """By the folder that their files are below."""
        scopes = ((run, scope) for runs in self._declared.values() for run in runs for scope in run.settings.scopes)
        return grouped((folder, (run, scope)) for run, scope in scopes for folder in scope.folders)

    @cached_property
    def _setup_files(self) -> set[str]:
        return {path for scopes in self._scopes.values() for _, scope in scopes for path in scope.setup}

    @cached_property
    def _aliases(self) -> dict[str, dict[Alias, None]]:
        aliases: dict[str, dict[Alias, None]] = defaultdict(dict)
        for folder, scopes in self._scopes.items():
            for run, scope in scopes:
                # Jest's `roots` may hold only the tests, and its aliases serve the whole package.
                aliases[max(self._layout.package(folder), run.home, key=len)] |= dict.fromkeys(scope.aliases)
        return aliases

    def _find_unknown_runner(self, package: str) -> bool:
        layout = self._layout
        scripts = table(layout.manifest(package).get("scripts"))
        lines = [words for key in scripts if "test" in key for words in commands(str(scripts[key]), scripts)]
        opaque = [words for words in lines if not any(invocations([words], package, layout))]
        programs = (join(package, word) for words in opaque for word in words[:2])
        return (
            not _OTHER_RUNNERS.isdisjoint(layout.dependencies(package))
            or any(run.settings.is_built for run in self._declared.get(package, ()))
            or any(words[0] in ("bun", "deno", "ng", "ember") and words[1:2] == ["test"] for words in opaque)
            or any(NAMES_RUNNER.search(layout.text(it)) or _TEST_NAME.search(it) for it in programs)
        )


def _declares_tests(text: str) -> bool:
    """On loading, and not in a function for other files to call."""
    indents = [indent for indent, _ in _DECLARES_TEST.findall(text)]
    return "" in indents or (bool(indents) and "export" not in text)


def _choice(run: RunConfig) -> object:
    """The same for two configurations that take the same tests of a file that both may take."""
    return run.settings.config, [(name, value) for name, value in run.call.options if _PICKS_TESTS.search(name)]
