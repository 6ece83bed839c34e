"""Which file an import means.

Node, TypeScript and the bundlers each resolve a little differently. We accept what any of them would, and call an
import an orphan only when no build step could supply its file.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial

from aftershock.languages.javascript.library import ITSELF
from aftershock.languages.javascript.project.collection import collect
from aftershock.languages.javascript.project.discovery import Discovery
from aftershock.languages.javascript.project.layout import MANIFEST, TYPED_SUFFIXES, Layout
from aftershock.languages.javascript.project.patterns import STAND_IN
from aftershock.languages.javascript.resolve.automatic import AutomaticImports
from aftershock.languages.javascript.resolve.bundlers import Bundlers
from aftershock.languages.javascript.resolve.packages import Packages, split_specifier
from aftershock.languages.javascript.resolve.patterns import CONTEXT, GLOB, MOCK, matching
from aftershock.languages.javascript.resolve.tsconfig import Configurations
from aftershock.languages.protocol import AMBIENT, EXTERNAL, ORPHAN, SEVERAL, Offered, Project, Suite, Symbols
from aftershock.model.facts import Facts
from aftershock.model.paths import basename, dirname, join, path_in

_QUERY = re.compile(r"(?<=[^/])[?#].*")
_SCHEME = re.compile(r"[a-z][\w+.-]*:")
# For where a framework sets them, or a configuration that we cannot follow.
_USUAL_ALIASES = {"@": ("src", ""), "~": ("src", "app", ""), "$lib": ("src/lib",)}


class JavaScriptProject(Project):
    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes]) -> None:
        self._layout = Layout(paths, read)
        self._packages = Packages(self._layout)
        self._configurations = Configurations(self._layout, self._packages)
        self._discovery = Discovery(self._layout)
        self._bundlers = Bundlers(self._layout)
        self._automatic = AutomaticImports(self._layout, self._bundlers, self.resolve)
        self._resolved = cache(self._resolve)

    def resolve(self, importer: str, specifier: str) -> str:
        if specifier == ITSELF:
            return importer
        if specifier.startswith(AMBIENT):
            return self._automatic.resolve(dirname(importer), specifier.removeprefix(AMBIENT))
        return self._resolved(dirname(importer), specifier, importer.endswith(TYPED_SUFFIXES))

    def requires(self, folder: str, package: str) -> bool:
        return package in self._layout.dependencies(folder, ("dependencies", "devDependencies"))

    def offered(self) -> Iterator[Offered]:
        return self._packages.offered()

    def is_test(self, path: str) -> bool:
        return self._discovery.is_test(path)

    def collect(self, path: str, facts: Facts, symbols: Symbols) -> Suite:
        return collect(path, facts, self._discovery, symbols)

    def settings(self, path: str) -> str:
        return repr(self._discovery.rules(path))

    def _resolve(self, folder: str, specifier: str, typed: bool) -> str:
        if specifier.startswith(MOCK):
            return SEVERAL + self._mock(self._resolved(folder, specifier.removeprefix(MOCK), typed))
        if specifier.startswith((GLOB, CONTEXT)):
            return SEVERAL + "\0".join(matching(self._layout, specifier, partial(self._places, folder)))
        specifier = _QUERY.sub("", specifier.rpartition("!")[2])  # a bundler's loaders and queries
        if not specifier or specifier.startswith("/") or _SCHEME.match(specifier):
            return EXTERNAL
        if specifier.partition("/")[0] in (".", ".."):
            return self._relative(folder, specifier, typed)
        missing = EXTERNAL
        name, subpath = split_specifier(specifier)
        for options in self._configurations.applying(folder):
            targets, is_certain = options.targets(specifier)
            based = [] if options.base_url is None else [join(options.base_url, specifier)]
            for target in targets + based:
                # Below `baseUrl`, a package such as `module` or `types` is not the build folder of that name.
                if found := self._at(target, typed, may_be_output=target in targets):
                    return found
            if is_certain and not any(map(self._layout.may_be_made, targets)):
                missing = EXTERNAL if self._layout.depends_on(folder, name) else ORPHAN
                break
        if specifier.startswith("#"):
            return self._packages.private(folder, specifier) or self._by_alias(folder, specifier, typed) or missing
        package = self._packages.find(folder, name)
        if package is not None:
            return self._packages.entry(package, subpath)
        if missing == ORPHAN:
            return missing
        return ("" if self._layout.depends_on(folder, name) else self._by_alias(folder, specifier, typed)) or EXTERNAL

    def _relative(self, folder: str, specifier: str, typed: bool) -> str:
        path = join(folder, specifier)
        if found := self._at(path, typed, is_folder=specifier.endswith(("/", "."))):
            return found
        twins = [
            join(other, path_in(path, root))
            for options in self._configurations.applying(folder)[:1]
            for root in options.root_dirs
            if not root or path.startswith(f"{root}/")
            for other in options.root_dirs
        ]
        if twin := next(filter(None, (self._at(twin, typed) for twin in twins)), ""):
            return twin
        is_unbuilt = self._layout.find(path, MANIFEST) and self._packages.main(path) == EXTERNAL
        return EXTERNAL if is_unbuilt or any(map(self._layout.may_be_made, (path, *twins))) else ORPHAN

    def _at(self, path: str, typed: bool, *, is_folder: bool = False, may_be_output: bool = True) -> str:
        """The file, the package, the folder's index or the source of the unbuilt file at a path; "" for none."""
        layout = self._layout
        if path and not is_folder and (found := layout.file(path, typed=typed)):
            return found
        if layout.find(path, MANIFEST):
            for found in (self._packages.main(path), self._packages.entry(path, "")):
                if found in layout.paths:
                    return found
        if found := layout.file(join(path, "index"), typed=typed):
            return found
        package = layout.package(path)
        top = join(package, path_in(path, package).partition("/")[0])
        return "" if top in layout.folders or not may_be_output else self._packages.source_of(package, path)

    def _by_alias(self, folder: str, specifier: str, typed: bool) -> str:
        """A stand-in is not what the program imports, and need not have the real module's names."""
        layout = self._layout
        given = (*self._bundlers.aliased(folder, specifier), *self._discovery.aliased(folder, specifier))
        found = (layout.module(path, typed=typed) for path in given)
        real = (it for it in found if it and (STAND_IN.search(specifier) or not STAND_IN.search(it)))
        usual = (layout.module(path, typed=typed) for path in self._usual_places(folder, specifier))
        return next(real, "") or next(filter(None, usual), "")

    def _usual_places(self, folder: str, specifier: str) -> list[str]:
        alias, _, rest = specifier.partition("/")
        return [join(self._layout.package(folder), root, rest) for root in _USUAL_ALIASES.get(alias, ())]

    def _places(self, folder: str, pattern: str) -> list[str]:
        if pattern.startswith((".", "/")):
            return [join(folder, pattern) if pattern[0] == "." else join(self._layout.package(folder), f".{pattern}")]
        typed = (it for options in self._configurations.applying(folder) for it in options.targets(pattern)[0])
        return [*typed, *self._bundlers.aliased(folder, pattern)] or self._usual_places(folder, pattern)

    def _mock(self, module: str) -> str:
        """Empty where a mock may be used without being asked for, as a package's is. It then counts as set-up."""
        twin = join(dirname(module), "__mocks__", basename(module).rpartition(".")[0])
        found = self._layout.file(twin, typed=True) if module in self._layout.paths else ""
        return "" if not found or self._mocks_all else found

    @cached_property
    def _mocks_all(self) -> bool:
        settings = (it for it in self._layout.ordered if re.search(r"(jest|setup)[^/]*$|package\.json$", it, re.I))
        return any("automock" in self._layout.text(path).lower() for path in settings)
