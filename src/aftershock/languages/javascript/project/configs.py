"""Which files one start of a runner takes, by its command line and its configuration, as that runner reads them."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final

from aftershock.languages.common.project.scripts import ancestors
from aftershock.languages.javascript.project.aliases import Alias, of_jest, of_vite
from aftershock.languages.javascript.project.constants import (
    ROOT,
    UNKNOWN,
    Constants,
    Regex,
    Unknown,
    either,
    items,
    member,
    merge,
    spread,
)
from aftershock.languages.javascript.project.layout import Layout, join
from aftershock.languages.javascript.project.patterns import Claim, Match, Patterns, below, glob, patterns, regex
from aftershock.languages.javascript.project.scripts import Invocation

_SUFFIXES: Final = (".js", ".ts", ".mjs", ".mts", ".cjs", ".cts")
CONFIGS: Final = {
    "jest": [f"jest.config{suffix}" for suffix in (*_SUFFIXES, ".json")],
    "vitest": [f"{tool}.config{suffix}" for tool in ("vitest", "vite") for suffix in _SUFFIXES],
    "mocha": [f".mocharc{suffix}" for suffix in (".cjs", ".js", ".yaml", ".yml", ".jsonc", ".json")],
    "node": [],
    "playwright": [f"playwright.config{suffix}" for suffix in _SUFFIXES],
    "cypress": [f"cypress.config{suffix}" for suffix in _SUFFIXES],
}
"""The files that each runner finds by itself, in its order."""
WORKSPACES: Final = [f"vitest.{name}{end}" for name in ("workspace", "projects") for end in (*_SUFFIXES, ".json")]

_CODE: Final = "?([mc])[jt]s?(x)"
_NAMED_AS_TEST: Final = f"**/*.{{test,spec}}.{_CODE}"
_JEST_MATCH: Final = [f"**/__tests__/**/*.{_CODE}", f"**/?(*.)+(spec|test).{_CODE}"]
_JEST_EXTENSIONS: Final = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "json", "node"]
_VITEST_EXCLUDE: Final = [
    "**/node_modules/**",
    Unknown((["**/dist/**", "**/cypress/**"],), is_hinted=True),
]  # by version
_NODE_MATCH: Final = ["**/{*.test,*-test,*_test,test-*,test}.?([mc])[jt]s", "**/test/**/*.?([mc])[jt]s"]
_NX_PRESET: Final = {"testMatch": _JEST_MATCH[1:], "modulePathIgnorePatterns": ["<rootDir>/dist/"]}
_INSTALLED: Final[dict[str, object]] = {
    "vitest/config.configDefaults": {"include": [_NAMED_AS_TEST], "exclude": _VITEST_EXCLUDE},
    "vitest/config.defaultInclude": [_NAMED_AS_TEST],
    "vitest/config.defaultExclude": _VITEST_EXCLUDE,
    "jest-config.defaults": {
        "testMatch": _JEST_MATCH,
        "testPathIgnorePatterns": ["/node_modules/"],
        "moduleFileExtensions": _JEST_EXTENSIONS,
    },
    "ts-jest.createDefaultPreset": {},
    "ts-jest.createDefaultEsmPreset": {},
    **{f"@{nx}/jest/preset": _NX_PRESET | {"nxPreset": _NX_PRESET} for nx in ("nx", "nrwl")},
    **{
        f"@{nx}/jest.getJestProjects{form}": ["<rootDir>/*/**/jest.config.*"]
        for nx in ("nx", "nrwl")
        for form in ("", "Async")
    },
}
_ONLY_TRANSFORMS: Final = re.compile(r"(ts-jest|jest-preset-angular|react-native|jest-expo)(/.*)?")


@dataclass(frozen=True, slots=True)
class Scope:
    """A runner's project."""

    folders: tuple[str, ...]
    """From the repository's root. Its files are below these."""
    required: tuple[Patterns, ...]
    """A file must match each of these, and none of the next."""
    excluded: tuple[Patterns, ...] = ()
    setup: tuple[str, ...] = ()
    aliases: tuple[Alias, ...] = ()

    def claim(self, path: str) -> Claim:
        claims = [it.claim(f"{ROOT}/{path}") for it in self.required]
        return min(claims + [it.claim(f"{ROOT}/{path}").negated() for it in self.excluded])


@dataclass(frozen=True, slots=True)
class Run:
    invocation: Invocation
    config: str
    scopes: tuple[Scope, ...]
    titles: tuple[tuple[str, bool], ...] = ()
    """Regular expressions for the full title of a test, and whether each must match or must not."""
    is_filtered: bool = False
    """Whether it may pass over tests by their titles."""
    has_threshold: bool = False
    """Whether it may fail for too little coverage."""
    adds_files: bool = False
    """Whether the files of its configuration run besides those on the command line."""
    is_built: bool = False
    """Whether it runs a build's copies of the tests, so that we cannot tell which."""


class Reader:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.constants = Constants(layout, _INSTALLED)

    def run(self, call: Invocation) -> Run:
        readers = {"jest": self._jest, "vitest": self._vitest, "mocha": self._mocha, "node": self._node}
        readers |= {"playwright": self._playwright, "cypress": self._cypress}
        return readers[call.runner](call)

    def _config(self, call: Invocation, folder: str, *, upwards: bool = False) -> tuple[str, object]:
        if named := call.values("--config-file" if call.runner == "cypress" else "--config"):
            path = join(folder, named[-1])
            return path, self._settings(call.runner, path)
        for above in ancestors(folder):
            path = self._config_in(call.runner, above)
            if path or not upwards or (call.runner == "jest" and join(above, "package.json") in self._layout.paths):
                return path, self._settings(call.runner, path) if path else {}
        return "", {}

    def _config_in(self, runner: str, folder: str) -> str:
        manifest = join(folder, "package.json")
        found = next((path for name in CONFIGS[runner] if (path := join(folder, name)) in self._layout.paths), "")
        return found or (manifest if runner in ("jest", "mocha") and runner in self._layout.json(manifest) else "")

    def _settings(self, runner: str, path: str) -> object:
        is_manifest = posixpath.basename(path) == "package.json"
        value = self._layout.json(path).get(runner, {}) if is_manifest else self.constants.exported(path)
        return value if isinstance(value, dict | Unknown) else UNKNOWN

    def _jest(self, call: Invocation) -> Run:
        path, config = self._config(call, call.folder, upwards=True)
        given = {name[2:]: call.values(name) for name, value in call.options if value is not None}
        given_root = {"rootDir": _absolute(call.folder, given["rootDir"][-1])} if "rootDir" in given else {}
        config = spread(config, UNKNOWN if "test" in call.program else None, given, given_root)
        top = _folder(_absolute(posixpath.dirname(path) if path else call.folder), member(config, "rootDir"))
        projects, is_complete = self._projects("jest", member(config, "projects"), top or "", path)
        scopes = [self._jest_scope(it, _absolute(folder), call, config) for it, folder in projects]
        if member(config, "projects") is None or not is_complete:
            own = self._jest_scope(spread(config, {"rootDir": top or UNKNOWN}), _absolute(call.folder), call, {})
            is_sure = member(config, "projects") is None
            scopes.append(own if is_sure else _doubtful(own, is_open=_is_set(config, "projects")))
        words = [*call.paths, *call.values("--testPathPattern", "--testPathPatterns")]
        filters = _filter(words, lambda word: regex(f"(?i){_absolute(call.folder, word) if word[:1] == '.' else word}"))
        title = member(config, "testNamePattern")
        return Run(
            call,
            path,
            tuple(replace(it, required=(*it.required, *filters)) for it in scopes),
            tuple((f"(?i){it}", True) for it in items(title)[0] if isinstance(it, str)),
            title is not None,
            member(config, "coverageThreshold") is not None,
        )

    def _jest_scope(self, config: object, folder: str, call: Invocation, outer: object) -> Scope:
        known = _folder(folder, member(config, "rootDir"))
        root = known or folder
        preset = self._preset(member(config, "preset"), root)
        joined = ("setupFiles", "setupFilesAfterEnv", "modulePathIgnorePatterns")
        given = {key: call.values(f"--{key}") for key in ("testPathIgnorePatterns",) if call.values(f"--{key}")}
        mapper = {"moduleNameMapper": [member(it, "moduleNameMapper") for it in (config, preset)]}
        config = spread(
            preset, config, mapper, {key: merge(member(preset, key), member(config, key)) for key in joined}, given
        )

        def expression(text: str) -> Match | None:
            return regex(text.replace("<rootDir>", re.escape(root)))

        def place(text: str) -> str:
            return posixpath.normpath(posixpath.join(root, text.replace("<rootDir>", root)))

        def wanted(text: str) -> Match | None:
            return glob(root if "<rootDir>" in text else "", text.replace("<rootDir>", root))

        globs, negated = _signed(_default(member(config, "testMatch"), _JEST_MATCH))
        expressions = member(config, "testRegex")
        uses_globs = not (expressions and _is_set(config, "testRegex"))
        roots = _default(member(config, "roots"), [root])
        extensions = _default(member(config, "moduleFileExtensions"), _JEST_EXTENSIONS)
        ignored = _default(member(config, "testPathIgnorePatterns"), ["/node_modules/"])
        required = (
            patterns(globs, wanted) if uses_globs else patterns(expressions, regex),
            patterns(roots, lambda text: below(place(text))),
            patterns(extensions, lambda text: lambda path: path.endswith(f".{text}")),
            *_named(call.values("--selectProjects"), member(config, "displayName")),
        )
        excluded = (
            patterns(negated, wanted),
            patterns(ignored, expression),
            patterns(member(config, "modulePathIgnorePatterns"), expression),
        )
        named = [member(it, key) for it in (config, outer) for key in (*joined[:2], "globalSetup", "testEnvironment")]
        folders = tuple(_relative(place(text)) for text in _words(roots))
        scope = Scope(folders, required, excluded, self._setup(root, named), tuple(of_jest(config, root)))
        return scope if known else _doubtful(scope, is_open=_is_set(config, "rootDir"))

    def _preset(self, name: object, root: str) -> object:
        if not isinstance(name, str):
            return None if name is None else UNKNOWN
        if not name.startswith((".", "<rootDir>", ROOT)):
            return None if _ONLY_TRANSFORMS.fullmatch(name) else UNKNOWN
        path = _relative(posixpath.join(root, name.replace("<rootDir>", root)))
        file = self._layout.file(path, typed=False) or self._layout.file(join(path, "jest-preset"), typed=False)
        self.constants.imported.add(file)
        return self.constants.exported(file)

    def _projects(self, runner: str, listed: object, root: str, own: str) -> tuple[list[tuple[object, str]], bool]:
        """The settings and the folder of each project that is certainly listed, and whether there are no others."""
        certain, _, is_complete = items(listed)
        found: list[tuple[object, str]] = [(it, _relative(root)) for it in certain if isinstance(it, dict)]
        texts = [it.replace("<rootDir>", root) for it in certain if isinstance(it, str)]
        globs, negated = (patterns(it, lambda text: glob(root, text)) for it in _signed(texts))
        (start,) = _reach(root, texts)
        for place in self._places[bisect_left(self._places, start) :] if texts else ():
            if not place.startswith(start):
                break
            if globs.claim(_absolute(place)) == Claim.YES and negated.claim(_absolute(place)) != Claim.YES:
                is_file = place in self._layout.paths
                path = place if is_file else self._config_in(runner, place)
                self.constants.imported.update({path} - {own})
                found.append(
                    (self._settings(runner, path) if path else {}, posixpath.dirname(path) if is_file else place)
                )
        return found, is_complete and globs.is_complete and (bool(found) or not certain)

    @cached_property
    def _places(self) -> list[str]:
        """What may be a project."""
        files = (path for path in self._layout.ordered if re.search(r"(jest|vite|config|package)[^/]*$", path))
        return sorted({*self._layout.folders, *(path for path in files if path.endswith((*_SUFFIXES, ".json")))})

    def _vitest(self, call: Invocation) -> Run:
        start = join(call.folder, "".join(call.values("--root")[-1:]))
        path, config = self._config(call, start, upwards=True)
        given = {key: words[-1] for key in ("dir", "testNamePattern") if (words := call.values(f"--{key}"))}
        config = merge(config, {"test": given})
        root = _folder(_absolute(start), member(config, "test", "root") or member(config, "root")) or _absolute(start)
        test = member(config, "test")
        listed = member(test, "projects") or member(test, "workspace")
        beside = posixpath.dirname(path) if path else start
        names = [*call.values("--workspace"), *([listed] if isinstance(listed, str) else []), *WORKSPACES]
        if file := next((file for name in names if (file := join(beside, name)) in self._layout.paths), ""):
            listed = self.constants.exported(file)
        projects, is_complete = self._projects("vitest", listed, root, path)
        scopes = []
        for project, folder in projects:
            base = member(project, "extends")
            if isinstance(base, str):
                base = self.constants.exported(_relative(posixpath.join(root, base)))
            inherited = config if base is True else base or None
            scopes.append(self._vitest_scope(merge(inherited, project), _absolute(folder), call, config))
        if listed is None or not is_complete:
            own = self._vitest_scope(config, _absolute(start), call, {})
            scopes.append(
                own if listed is None else _doubtful(own, is_open=bool(file) or _is_set(test, "projects", "workspace"))
            )
        filters = _filter(call.paths, lambda word: lambda path: word.removeprefix("./").lower() in path.lower())
        title, coverage = member(config, "test", "testNamePattern"), member(config, "test", "coverage")
        limits = (member(coverage, key) for key in ("thresholds", "lines", "functions", "branches", "statements"))
        return Run(
            call,
            path,
            tuple(replace(it, required=(*it.required, *filters)) for it in scopes),
            tuple((it.source if isinstance(it, Regex) else str(it), True) for it in items(title)[0]),
            title is not None,
            bool(member(coverage, "enabled")) and any(limits),
        )

    def _vitest_scope(self, config: object, folder: str, call: Invocation, outer: object) -> Scope:
        test = member(config, "test")
        root = _folder(folder, member(test, "root") or member(config, "root"))
        known = root and _folder(root, member(test, "dir"))
        base = known or root or folder
        globs, negated = _signed(_default(member(test, "include"), [_NAMED_AS_TEST]))
        if member(test, "typecheck", "enabled") or call.has("--typecheck", "--typecheck.enabled", "--typecheck.only"):
            globs += _listed(_default(member(test, "typecheck", "include"), [f"**/*.{{test,spec}}-d.{_CODE}"]))
        ignored = [*_listed(_default(member(test, "exclude"), _VITEST_EXCLUDE)), *negated, *call.values("--exclude")]
        named = [member(test, "setupFiles"), member(test, "globalSetup"), member(outer, "test", "globalSetup")]
        wanted = patterns(globs, lambda text: glob(base, text))
        if (sources := patterns(member(test, "includeSource"), lambda text: glob(base, text))).certain:
            wanted = replace(wanted, certain=(*wanted.certain, self._has_own_tests(sources)))
        scope = Scope(
            _reach(base, globs),
            (wanted, *_named(call.values("--project"), member(test, "name"))),
            (patterns(ignored, lambda text: glob(base, f"{text.rstrip('/')}{{,/**}}")),),
            self._setup(root or folder, named),
            tuple(of_vite(config, root or folder)),
        )
        is_open = _is_set(config, "root") or _is_set(test, "root", "dir")
        return scope if known else _doubtful(scope, is_open=is_open)

    def _has_own_tests(self, sources: Patterns) -> Match:
        return lambda path: sources.claim(path) and "import.meta.vitest" in self._layout.text(_relative(path))

    def _mocha(self, call: Invocation) -> Run:
        path, config = self._config(call, call.folder, upwards=True)
        root = _absolute(call.folder)
        config = merge(self._layout.json(join(call.folder, "package.json")).get("mocha"), config)
        if call.has("--opts") or (not path and join(call.folder, "test/mocha.opts") in self._layout.paths):
            config = UNKNOWN

        def setting(*keys: str) -> list[object]:
            return [it for key in keys for it in (*call.values(f"--{key}"), *_listed(member(config, key)))]

        is_deep = call.has("--recursive") or bool(member(config, "recursive"))

        def files(text: str) -> Match | None:
            is_folder = join(call.folder, text) in self._layout.folders
            # A shell takes an unquoted `**` for `*`, and Mocha does not. We cannot tell which it gets.
            return glob(root, f"{text}/{'**/' * is_deep}*.{_CODE}" if is_folder else f"{text}{{,.js}}")

        specs = [*call.paths, *setting("spec")]
        # With no folder to fall back on, it must be given its files from elsewhere.
        usual = "test" if join(call.folder, "test") in self._layout.folders else UNKNOWN
        scope = Scope(
            _reach(root, specs),
            (patterns(specs or [usual], files),),
            (patterns(setting("ignore", "exclude"), lambda text: glob(root, text)),),
            self._setup(root, setting("require", "file", "import")),
        )
        greps, literals = setting("grep"), setting("fgrep")
        texts = [it.source if isinstance(it, Regex) else it for it in greps if not str(it).startswith("/")]
        texts += [re.escape(it) for it in literals if isinstance(it, str)]
        inverts = call.has("--invert") or member(config, "invert")
        titles = tuple((it, not inverts) for it in texts if isinstance(it, str) and not isinstance(inverts, Unknown))
        adds_files = member(config, "spec") is not None
        return Run(
            call, path, (scope,), titles, bool(greps or literals), False, adds_files, self._is_built(call, specs)
        )

    def _node(self, call: Invocation) -> Run:
        root = _absolute(call.folder)
        folders = [join(call.folder, it) for it in call.paths or (".",)]
        inside = [f"{_absolute(it)}/{text}" for it in folders if it in self._layout.folders for text in _NODE_MATCH]
        named = [f"{_absolute(it)}/**/*.?([mc])[jt]s" for it in folders if posixpath.basename(it) == "test"]
        globs = [*call.paths, *inside, *named]
        setup = self._setup(root, call.values("--require", "--import", "--test-global-setup"))
        scope = Scope(_reach(root, globs), (patterns(globs, lambda text: glob(root, text)),), (), setup)
        is_filtered = call.has("--test-name-pattern", "--test-skip-pattern", "--test-only")
        return Run(call, "", (scope,), is_filtered=is_filtered, is_built=self._is_built(call, [*call.paths]))

    def _playwright(self, call: Invocation) -> Run:
        named = join(call.folder, "".join(call.values("--config")[-1:]))
        is_folder = named in self._layout.folders
        path, config = self._config(replace(call, options=()), named) if is_folder else self._config(call, call.folder)
        folder = _absolute(named if is_folder else posixpath.dirname(path))

        def wanted(text: str) -> Match | None:
            return glob("", text if text.startswith("**/") else f"**/{text}", ignore_case=True)

        def scope(project: object) -> Scope:
            known = _folder(folder, member(project, "testDir"))
            required = patterns(_default(member(project, "testMatch"), [_NAMED_AS_TEST]), wanted)
            ignored = patterns(member(project, "testIgnore"), wanted)
            setup = self._setup(folder, [member(config, "globalSetup")])
            found = Scope((_relative(known or folder),), (required, *_filter(call.paths, regex)), (ignored,), setup)
            return found if known else _doubtful(found, is_open=False)

        certain, likely, is_complete = items(member(config, "projects"))
        scopes = [scope(spread(config, project)) for project in certain or [None] * is_complete]
        scopes += [_doubtful(scope(spread(config, it)), is_open=False) for it in [*likely, None] * (not is_complete)]
        return Run(call, path, tuple(scopes))

    def _cypress(self, call: Invocation) -> Run:
        folder = join(call.folder, "".join(call.values("--project")[-1:]))
        path, config = self._config(call, folder)
        root, kind = _absolute(folder), "component" if call.has("--component") else "e2e"
        own = member(config, kind) if path else UNKNOWN
        usual = [f"{'cypress/e2e/' if kind == 'e2e' else ''}**/*.cy.{_CODE}"]
        globs = _default(member(own, "specPattern"), usual)
        ignored = [*_listed(member(own, "excludeSpecPattern")), *(["cypress/e2e/**"] if kind != "e2e" else [])]
        scope = Scope(
            _reach(root, _listed(globs)),
            (patterns(globs, lambda text: glob(root, text)),),
            (patterns(ignored, lambda text: glob(root, text if "/" in text else f"**/{text}")),),
            self._setup(root, [_default(member(own, "supportFile"), [f"cypress/support/{kind}"])]),
        )
        return Run(call, path, (scope,))

    def _setup(self, root: str, settings: Sequence[object]) -> tuple[str, ...]:
        words = (word.replace("<rootDir>", root) for setting in settings for word in _words(setting))
        paths = {self._layout.module(_relative(posixpath.join(root, word)), typed=True) for word in words}
        return tuple(sorted(path for path in paths if path.endswith((*_SUFFIXES, "sx"))))

    def _is_built(self, call: Invocation, specs: object) -> bool:
        starts = (join(call.folder, re.split(r"[*{?]", it)[0]) for it in _words(specs))
        absent = (it for it in starts if it not in self._layout.folders and it not in self._layout.paths)
        return any(self._layout.may_be_made(f"{it}/test") for it in absent)


def _absolute(folder: str, path: str = "") -> str:
    return posixpath.normpath(posixpath.join(ROOT, folder, path))


def _relative(path: str) -> str:
    return join("", posixpath.relpath(posixpath.join(ROOT, path), ROOT))


def _folder(base: str, setting: object) -> str | None:
    """None if it cannot be read."""
    if isinstance(setting, str):
        return posixpath.normpath(posixpath.join(base, setting.replace("<rootDir>", base)))
    return base if setting is None else None


def _doubtful(scope: Scope, *, is_open: bool) -> Scope:
    """`is_open` says that it may take any file, and not only those that its patterns match."""
    if is_open:
        return replace(scope, required=(Patterns(is_complete=False),), excluded=())
    return replace(scope, excluded=(*scope.excluded, Patterns(is_complete=False)))


def _is_set(config: object, *keys: str) -> bool:
    """Whether a setting is spelled out, and does not merely lie in a part that cannot be read."""
    tables = config.hints if isinstance(config, Unknown) else (config,)
    return any(isinstance(it, dict) and member(it, key) != member(it, "") for it in tables for key in keys)


def _default(setting: object, usual: object) -> object:
    return usual if setting is None else either((setting, usual)) if isinstance(setting, Unknown) else setting


def _listed(setting: object) -> list[object]:
    return [*setting] if isinstance(setting, list) else [] if setting is None else [setting]


def _words(setting: object) -> Iterator[str]:
    certain, likely, _ = items(setting)
    return (item for item in (*certain, *likely) if isinstance(item, str))


def _signed(globs: object) -> tuple[list[object], list[object]]:
    """Those that take files in, and those that leave files out, without their `!`."""
    negated = [it for it in _listed(globs) if isinstance(it, str) and it.startswith("!") and it[1:2] != "("]
    wanted = [it for it in _listed(globs) if it not in negated]
    return wanted or (["**"] if negated else []), [it[1:] for it in negated]


def _reach(root: str, globs: object) -> tuple[str, ...]:
    """The folder below which the globs' files are."""
    starts = (posixpath.dirname(_absolute(root, re.split(r"[*{?(\[]", it)[0] + "_")) for it in _words(globs))
    return (_relative(posixpath.commonpath([root, *starts])),)


def _filter(words: Sequence[str], compile: Callable[[str], Match | None]) -> tuple[Patterns, ...]:
    return (patterns([UNKNOWN if "$" in word.rstrip("$") else word for word in words], compile),) if words else ()


def _named(wanted: list[str], name: object) -> tuple[Patterns, ...]:
    """For an option that picks projects by name."""
    if not wanted or (name := member(name, "name") or name) in wanted:
        return ()
    is_other = isinstance(name, str) and not any(re.search(r"[*!$]", it) for it in wanted)
    return (Patterns(likely=() if is_other else (bool,)),)
