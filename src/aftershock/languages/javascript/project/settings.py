"""Which files one start of a runner takes, by its command line and its configuration, as that runner reads them.

A setting that cannot be read makes the answer uncertain, and never leaves a file out.
"""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Final, NamedTuple

from aftershock.languages.common.project.filters import Certainty
from aftershock.languages.javascript.project import constants
from aftershock.languages.javascript.project.constants import UNKNOWN, Regex, Unknown, items, member, merge, spread
from aftershock.languages.javascript.project.layout import MANIFEST, Layout, listed, strings
from aftershock.languages.javascript.project.patterns import (
    ONE_NAME,
    STAND_IN,
    Alias,
    Match,
    Patterns,
    absolute,
    glob,
    globs,
    in_repository,
    jest_aliases,
    patterns,
    regex,
    vite_aliases,
)
from aftershock.languages.javascript.project.runners import CONFIG_SUFFIXES, RUNNERS, VITEST_WORKSPACES
from aftershock.languages.javascript.project.scripts import Invocation
from aftershock.model.paths import ancestors, basename, dirname, is_within, join

_CODE: Final = "?([mc])[jt]s?(x)"
_NAMED_AS_TEST: Final = f"**/*.{{test,spec}}.{_CODE}"
_NODE_MATCH: Final = ["**/{*.test,*-test,*_test,test-*,test}.?([mc])[jt]s", "**/test/**/*.?([mc])[jt]s"]
_JEST_DEFAULTS: Final = {
    "testMatch": [f"**/__tests__/**/*.{_CODE}", f"**/?(*.)+(spec|test).{_CODE}"],
    "testPathIgnorePatterns": ["/node_modules/"],
    "moduleFileExtensions": ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "json", "node"],
}
_EXCLUDED_BY_SOME_VERSIONS: Final = Unknown((["**/dist/**", "**/cypress/**"],), is_hinted=True)
_VITEST_DEFAULTS: Final = {"include": [_NAMED_AS_TEST], "exclude": ["**/node_modules/**", _EXCLUDED_BY_SOME_VERSIONS]}
_NX_PRESET: Final = {"testMatch": _JEST_DEFAULTS["testMatch"][1:], "modulePathIgnorePatterns": ["<rootDir>/dist/"]}
_NX_EXPORTS: Final = {
    "jest/preset": _NX_PRESET | {"nxPreset": _NX_PRESET},
    "jest.getJestProjects": ["<rootDir>/*/**/jest.config.*"],
    "jest.getJestProjectsAsync": ["<rootDir>/*/**/jest.config.*"],
}
_INSTALLED: Final[dict[str, object]] = {
    "vitest/config.configDefaults": _VITEST_DEFAULTS,
    "vitest/config.defaultInclude": _VITEST_DEFAULTS["include"],
    "vitest/config.defaultExclude": _VITEST_DEFAULTS["exclude"],
    "jest-config.defaults": _JEST_DEFAULTS,
    "ts-jest.createDefaultPreset": {},
    "ts-jest.createDefaultEsmPreset": {},
    **{f"@{scope}/{name}": value for scope in ("nx", "nrwl") for name, value in _NX_EXPORTS.items()},
}
_ONLY_TRANSFORMS: Final = re.compile(r"(ts-jest|jest-preset-angular|react-native|jest-expo)(/.*)?")
"""Jest's presets that leave the choice of files alone."""


class Scope(NamedTuple):
    """What a runner calls a project: a set of test files that share their settings."""

    folders: Sequence[str]
    """From the repository's root. Its files are below these."""
    required: Sequence[Patterns]
    """A file must match each of these, and none of the next."""
    excluded: Sequence[Patterns] = ()
    setup: tuple[str, ...] = ()
    aliases: Sequence[Alias] = ()

    def takes(self, path: str) -> Certainty:
        path = f"{constants.ROOT}/{path}"
        return min([it.match(path) for it in self.required] + [it.match(path).negated() for it in self.excluded])

    def uncertain(self, *, is_open: bool = False) -> "Scope":
        """`is_open` says that it may take any file, and not only those that its patterns match."""
        if is_open:
            return self._replace(required=[Patterns(is_complete=False)], excluded=())
        return self._replace(excluded=[*self.excluded, Patterns(is_complete=False)])


TitleFilters = tuple[tuple[str, bool], ...]
"""Regular expressions for the full title of a test, and whether each must match or must not."""


class Settings(NamedTuple):
    config: str
    """The path of the file that they come from, if any."""
    scopes: Sequence[Scope]
    titles: TitleFilters = ()
    filters_titles: bool = False
    """Whether it may pass over tests by their titles, also by a filter that cannot be read."""
    has_threshold: bool = False
    """Whether it may fail for too little coverage."""
    adds_files: bool = False
    """Whether the files of its configuration run besides those on the command line."""
    is_built: bool = False
    """Whether it runs a build's copies of the tests, so that we cannot tell which."""


class SettingsReader:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.constants = constants.Constants(layout, _INSTALLED)

    def read(self, call: Invocation) -> Settings:
        """Each runner has a method of its name."""
        settings: Settings = getattr(self, f"_{call.runner}")(call)
        return settings

    def _jest(self, call: Invocation) -> Settings:
        path, config = self._config(call, call.folder)
        given = {name[2:]: call.values(name) for name, value in call.options if value is not None}
        given_root = {"rootDir": absolute(call.folder, call.value("--rootDir"))} if "rootDir" in given else {}
        is_wrapped = "test" in call.program  # as by `react-scripts test`, which brings settings of its own
        config = spread(config, UNKNOWN if is_wrapped else None, given, given_root)
        top = _folder(absolute(dirname(path) if path else call.folder), member(config, "rootDir"))
        projects, is_complete = self._projects("jest", member(config, "projects"), top or "", path)
        scopes = [self._jest_scope(it, absolute(folder), call, config) for it, folder in projects]
        is_single = member(config, "projects") is None
        if is_single or not is_complete:
            own = self._jest_scope(spread(config, {"rootDir": top or UNKNOWN}), absolute(call.folder), call, {})
            scopes.append(own if is_single else own.uncertain(is_open=_is_set(config, "projects")))
        words = [*call.paths, *call.values("--testPathPattern", "--testPathPatterns")]
        scopes = _filtered(scopes, words, lambda it: regex(f"(?i){absolute(call.folder, it) if it[:1] == '.' else it}"))
        title, threshold = member(config, "testNamePattern"), member(config, "coverageThreshold")
        titles = tuple((f"(?i){it}", True) for it in strings(title))
        return Settings(path, scopes, titles, filters_titles=title is not None, has_threshold=threshold is not None)

    def _jest_scope(self, own: object, folder: str, call: Invocation, outer: object) -> Scope:
        known = _folder(folder, member(own, "rootDir"))
        root = known or folder
        preset = self._preset(member(own, "preset"), root)
        setup_keys = ("setupFiles", "setupFilesAfterEnv")
        joined = {it: merge(member(preset, it), member(own, it)) for it in (*setup_keys, "modulePathIgnorePatterns")}
        given = call.values("--testPathIgnorePatterns")
        config = spread(preset, own, joined, {"testPathIgnorePatterns": given} if given else {})

        def setting(key: str) -> object:
            return _default(member(config, key), _JEST_DEFAULTS[key])

        def as_regex(text: str) -> Match | None:
            return regex(text.replace("<rootDir>", re.escape(root)))

        def as_glob(text: str) -> Match | None:
            return glob(root if "<rootDir>" in text else "", text.replace("<rootDir>", root))

        wanted, unwanted = _split_negated(setting("testMatch"))
        expressions, roots = member(config, "testRegex"), _default(member(config, "roots"), [root])
        required = [
            patterns(expressions, regex) if expressions and _is_set(config, "testRegex") else patterns(wanted, as_glob),
            patterns(roots, lambda text: lambda path: is_within(path, _place(root, text))),
            patterns(setting("moduleFileExtensions"), lambda text: lambda path: path.endswith(f".{text}")),
            *_picked(call.values("--selectProjects"), member(config, "displayName")),
        ]
        ignored = [*listed(setting("testPathIgnorePatterns")), *listed(member(config, "modulePathIgnorePatterns"))]
        setup = [member(it, key) for it in (config, outer) for key in (*setup_keys, "globalSetup", "testEnvironment")]
        mappers = [member(it, "moduleNameMapper") for it in (own, preset)]
        scope = Scope(
            [in_repository(_place(root, text)) for text in constants.possible(roots, str)],
            required,
            [patterns(unwanted, as_glob), patterns(ignored, as_regex)],
            self._setup(root, [*setup, *self._stand_ins(mappers, root)]),
            [*jest_aliases(mappers, root)],
        )
        return scope if known else scope.uncertain(is_open=_is_set(config, "rootDir"))

    def _stand_ins(self, mappers: object, root: str) -> Iterator[str]:
        """The files that Jest loads in the place of other modules. No import leads there, so any test may load them."""
        for pattern, targets in (it for mapper in constants.possible(mappers, dict) for it in mapper.items()):
            name = pattern.strip("^$").replace("\\", "")
            is_alias = ONE_NAME.fullmatch(pattern) and not self._layout.depends_on(in_repository(root), name)
            yield from (it for it in strings(targets) if not is_alias or STAND_IN.search(it))

    def _preset(self, name: object, root: str) -> object:
        if not isinstance(name, str):
            return None if name is None else UNKNOWN
        if not name.startswith((".", "<rootDir>", constants.ROOT)):
            return None if _ONLY_TRANSFORMS.fullmatch(name) else UNKNOWN
        path = in_repository(_place(root, name))
        file = self._layout.file(path, typed=False) or self._layout.file(join(path, "jest-preset"), typed=False)
        self.constants.imported.add(file)
        return self.constants.exported(file)

    def _vitest(self, call: Invocation) -> Settings:
        start = join(call.folder, call.value("--root"))
        path, config = self._config(call, start)
        given = {key: call.value(f"--{key}") for key in ("dir", "testNamePattern") if call.values(f"--{key}")}
        config = merge(config, {"test": given})
        test = member(config, "test")
        root = _folder(absolute(start), member(test, "root") or member(config, "root")) or absolute(start)
        entries = member(test, "projects") or member(test, "workspace")
        names = [*call.values("--workspace"), *([entries] if isinstance(entries, str) else []), *VITEST_WORKSPACES]
        beside = dirname(path) if path else start
        if workspace := next((file for name in names if (file := join(beside, name)) in self._layout.paths), ""):
            entries = self.constants.exported(workspace)
        projects, is_complete = self._projects("vitest", entries, root, path)
        scopes = []
        for project, folder in projects:
            base = member(project, "extends")
            if isinstance(base, str):
                base = self.constants.exported(in_repository(join(root, base)))
            inherited = config if base is True else base or None
            scopes.append(self._vitest_scope(merge(inherited, project), absolute(folder), call, config))
        if entries is None or not is_complete:
            own = self._vitest_scope(config, absolute(start), call, {})
            is_open = bool(workspace) or _is_set(test, "projects", "workspace")
            scopes.append(own if entries is None else own.uncertain(is_open=is_open))
        scopes = _filtered(scopes, call.paths, lambda it: lambda path: it.removeprefix("./").lower() in path.lower())
        title, coverage = member(test, "testNamePattern"), member(test, "coverage")
        titles = tuple((it.source if isinstance(it, Regex) else str(it), True) for it in items(title).certain)
        limits = (member(coverage, key) for key in ("thresholds", "lines", "functions", "branches", "statements"))
        has_threshold = bool(member(coverage, "enabled")) and any(limits)
        return Settings(path, scopes, titles, filters_titles=title is not None, has_threshold=has_threshold)

    def _vitest_scope(self, config: object, folder: str, call: Invocation, outer: object) -> Scope:
        test = member(config, "test")
        root = _folder(folder, member(test, "root") or member(config, "root"))
        known = root and _folder(root, member(test, "dir"))
        base = known or root or folder
        wanted, unwanted = _split_negated(_default(member(test, "include"), _VITEST_DEFAULTS["include"]))
        if member(test, "typecheck", "enabled") or call.has("--typecheck", "--typecheck.enabled", "--typecheck.only"):
            wanted += listed(_default(member(test, "typecheck", "include"), [f"**/*.{{test,spec}}-d.{_CODE}"]))
        unwanted += [*listed(_default(member(test, "exclude"), _VITEST_DEFAULTS["exclude"])), *call.values("--exclude")]
        included, sources = globs(base, wanted), globs(base, member(test, "includeSource"))

        def has_in_source_tests(path: str) -> object:
            return sources.match(path) and "import.meta.vitest" in self._layout.text(in_repository(path))

        if sources.certain:
            included = included._replace(certain=(*included.certain, has_in_source_tests))
        setup = [member(test, "setupFiles"), member(test, "globalSetup"), member(outer, "test", "globalSetup")]
        scope = Scope(
            _common_folder(base, wanted),
            [included, *_picked(call.values("--project"), member(test, "name"))],
            [patterns(unwanted, lambda text: glob(base, f"{text.rstrip('/')}{{,/**}}"))],
            self._setup(root or folder, setup),
            [*vite_aliases(config, root or folder)],
        )
        return scope if known else scope.uncertain(is_open=_is_set(config, "root") or _is_set(test, "root", "dir"))

    def _mocha(self, call: Invocation) -> Settings:
        path, config = self._config(call, call.folder)
        layout, root = self._layout, absolute(call.folder)
        config = merge(layout.manifest(call.folder).get("mocha"), config)
        if call.has("--opts") or (not path and layout.find(call.folder, "test/mocha.opts")):
            config = UNKNOWN
        is_deep = call.has("--recursive") or bool(member(config, "recursive"))

        def setting(*keys: str) -> list[object]:
            return [it for key in keys for it in (*call.values(f"--{key}"), *listed(member(config, key)))]

        def as_glob(text: str) -> Match | None:
            is_folder = join(call.folder, text) in layout.folders
            # A shell takes an unquoted `**` for `*`, and Mocha does not. We cannot tell which it gets.
            return glob(root, f"{text}/{'**/' * is_deep}*.{_CODE}" if is_folder else f"{text}{{,.js}}")

        specs = [*call.paths, *setting("spec")]
        # With no folder to fall back on, it must be given its files from elsewhere.
        usual = "test" if join(call.folder, "test") in layout.folders else UNKNOWN
        wanted, ignored = patterns(specs or [usual], as_glob), globs(root, setting("ignore", "exclude"))
        setup = self._setup(root, setting("require", "file", "import"))
        greps, literals = setting("grep"), setting("fgrep")
        texts = strings([it.source if isinstance(it, Regex) else it for it in greps if not str(it).startswith("/")])
        texts += map(re.escape, strings(literals))
        inverts = call.has("--invert") or member(config, "invert")
        return Settings(
            path,
            [Scope(_common_folder(root, specs), [wanted], [ignored], setup)],
            () if isinstance(inverts, Unknown) else tuple((text, not inverts) for text in texts),
            filters_titles=bool(greps or literals),
            adds_files=member(config, "spec") is not None,
            is_built=self._is_built(call, specs),
        )

    def _node(self, call: Invocation) -> Settings:
        root, folders = absolute(call.folder), [join(call.folder, it) for it in call.paths or (".",)]
        wanted = [*call.paths]
        wanted += [f"{absolute(it)}/{text}" for it in folders if it in self._layout.folders for text in _NODE_MATCH]
        wanted += [f"{absolute(it)}/**/*.?([mc])[jt]s" for it in folders if basename(it) == "test"]
        setup = self._setup(root, call.values("--require", "--import", "--test-global-setup"))
        scope = Scope(_common_folder(root, wanted), [globs(root, wanted)], setup=setup)
        filters_titles = call.has("--test-name-pattern", "--test-skip-pattern", "--test-only")
        return Settings("", [scope], filters_titles=filters_titles, is_built=self._is_built(call, [*call.paths]))

    def _playwright(self, call: Invocation) -> Settings:
        named = join(call.folder, call.value("--config"))
        is_folder = named in self._layout.folders
        path, config = self._config(call._replace(options=()), named) if is_folder else self._config(call, call.folder)
        folder = absolute(named if is_folder else dirname(path))

        def as_glob(text: str) -> Match | None:
            return glob("", text if text.startswith("**/") else f"**/{text}", ignore_case=True)

        def scope(project: object) -> Scope:
            known = _folder(folder, member(project, "testDir"))
            wanted = patterns(_default(member(project, "testMatch"), [_NAMED_AS_TEST]), as_glob)
            ignored = patterns(member(project, "testIgnore"), as_glob)
            setup = self._setup(folder, [member(config, "globalSetup")])
            found = Scope([in_repository(known or folder)], [wanted], [ignored], setup)
            return found if known else found.uncertain()

        certain, likely, is_complete = items(member(config, "projects"))
        scopes = [scope(spread(config, project)) for project in certain or [None] * is_complete]
        if not is_complete:
            scopes += [scope(spread(config, project)).uncertain() for project in (*likely, None)]
        return Settings(path, _filtered(scopes, call.paths, regex))

    def _cypress(self, call: Invocation) -> Settings:
        folder = join(call.folder, call.value("--project"))
        path, config = self._config(call, folder)
        root, kind = absolute(folder), "component" if call.has("--component") else "e2e"
        own = member(config, kind) if path else UNKNOWN
        wanted = _default(member(own, "specPattern"), [f"{'cypress/e2e/' if kind == 'e2e' else ''}**/*.cy.{_CODE}"])
        unwanted = [*listed(member(own, "excludeSpecPattern")), *(["cypress/e2e/**"] if kind != "e2e" else [])]
        ignored = patterns(unwanted, lambda text: glob(root, text if "/" in text else f"**/{text}"))
        setup = self._setup(root, [_default(member(own, "supportFile"), [f"cypress/support/{kind}"])])
        return Settings(path, [Scope(_common_folder(root, wanted), [globs(root, wanted)], [ignored], setup)])

    def _config(self, call: Invocation, folder: str) -> tuple[str, object]:
        """The path and the value of the configuration that a runner finds when it starts in a folder."""
        runner, path = RUNNERS[call.runner], ""
        if named := call.values(runner.config_option):
            path = join(folder, named[-1])
            return path, self._load(call.runner, path)
        for above in ancestors(folder) if runner.searches_upwards else [folder]:
            path = self._config_in(call.runner, above)
            if path or (call.runner == "jest" and self._layout.find(above, MANIFEST)):
                break
        return path, self._load(call.runner, path) if path else {}

    def _config_in(self, runner: str, folder: str) -> str:
        if found := self._layout.find(folder, *RUNNERS[runner].configs):
            return found
        is_in_manifest = RUNNERS[runner].reads_manifest and runner in self._layout.manifest(folder)
        return join(folder, MANIFEST) if is_in_manifest else ""

    def _load(self, runner: str, path: str) -> object:
        value = self._layout.json(path).get(runner, {}) if basename(path) == MANIFEST else self.constants.exported(path)
        return value if isinstance(value, dict | Unknown) else UNKNOWN

    def _projects(self, runner: str, entries: object, root: str, own: str) -> tuple[list[tuple[object, str]], bool]:
        """The settings and the folder of each project that is certainly listed, and whether there are no others."""
        certain, _, is_complete = items(entries)
        found: list[tuple[object, str]] = [(it, in_repository(root)) for it in certain if isinstance(it, dict)]
        texts = [it.replace("<rootDir>", root) for it in strings(certain)]
        wanted, unwanted = (globs(root, it) for it in _split_negated(texts))
        (start,) = _common_folder(root, texts)
        for place in self._places[bisect_left(self._places, start) :] if texts else ():
            if not place.startswith(start):
                break
            if wanted.match(absolute(place)) == Certainty.YES and unwanted.match(absolute(place)) != Certainty.YES:
                is_file = place in self._layout.paths
                path = place if is_file else self._config_in(runner, place)
                self.constants.imported.update({path} - {own})
                found.append((self._load(runner, path) if path else {}, dirname(path) if is_file else place))
        return found, is_complete and wanted.is_complete and (bool(found) or not certain)

    @cached_property
    def _places(self) -> list[str]:
        """The folders and files that may be a project, sorted."""
        files = (path for path in self._layout.ordered if re.search(r"(jest|vite|config|package)[^/]*$", path))
        return sorted({*self._layout.folders, *(path for path in files if path.endswith((*CONFIG_SUFFIXES, ".json")))})

    def _setup(self, root: str, settings: Sequence[object]) -> tuple[str, ...]:
        """The repository's source files that the settings name."""
        places = (_place(root, word) for setting in settings for word in constants.possible(setting, str))
        paths = {self._layout.module(in_repository(place), typed=True) for place in places}
        return tuple(sorted(path for path in paths if path.endswith((*CONFIG_SUFFIXES, "sx"))))

    def _is_built(self, call: Invocation, specs: object) -> bool:
        starts = (join(call.folder, re.split(r"[*{?]", it)[0]) for it in constants.possible(specs, str))
        absent = (it for it in starts if it not in self._layout.folders and it not in self._layout.paths)
        return any(self._layout.may_be_made(f"{it}/test") for it in absent)


def _place(root: str, text: str) -> str:
    return join(root, text.replace("<rootDir>", root))


def _folder(base: str, setting: object) -> str | None:
    """The folder that a setting names, by default the base; None if the setting cannot be read."""
    return _place(base, setting) if isinstance(setting, str) else base if setting is None else None


def _is_set(config: object, *keys: str) -> bool:
    """Whether a setting is spelled out, and does not merely lie in a part that cannot be read."""
    tables = config.hints if isinstance(config, Unknown) else (config,)
    return any(isinstance(it, dict) and member(it, key) != member(it, "") for it in tables for key in keys)


def _default(setting: object, usual: object) -> object:
    return usual if setting is None else constants.either((setting, usual)) if isinstance(setting, Unknown) else setting


def _split_negated(setting: object) -> tuple[list[object], list[object]]:
    """The globs that take files in, and those that leave files out, without their `!`."""
    negated = [it for it in strings(setting) if it.startswith("!") and it[1:2] != "("]
    wanted = [it for it in listed(setting) if it not in negated]
    return wanted or (["**"] if negated else []), [it[1:] for it in negated]


def _common_folder(root: str, setting: object) -> list[str]:
    """The one folder below which all the files of a setting's globs are."""
    literals = (re.split(r"[*{?(\[]", it)[0] for it in constants.possible(setting, str))
    starts = (posixpath.dirname(absolute(root, f"{it}_")) for it in literals)
    return [in_repository(posixpath.commonpath([root, *starts]))]


def _filtered(scopes: list[Scope], words: Sequence[str], compile: Callable[[str], Match | None]) -> list[Scope]:
    """With the command line's filters of paths, of which a file must match one. A shell's variable may match any."""
    filters = patterns([UNKNOWN if "$" in word.rstrip("$") else word for word in words], compile)
    return [scope._replace(required=[*scope.required, filters]) for scope in scopes] if words else scopes


def _picked(wanted: list[str], name: object) -> list[Patterns]:
    """What an option that picks projects by name requires of the files of a project."""
    if not wanted or (name := member(name, "name") or name) in wanted:
        return []
    is_other = isinstance(name, str) and not any(re.search(r"[*!$]", it) for it in wanted)
    return [Patterns(likely=() if is_other else (lambda path: True,))]
