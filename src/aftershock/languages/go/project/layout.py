"""Which folder an import path means, by `go.mod`, `go.work` and `vendor`; and which files are test code.

Two modules of one repository are linked even where one requires a published version of the other, since the
workspace is often kept out of git. Such a use is `pinned`, and is never called broken.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Final

import msgspec
from msgspec import Struct

from aftershock.languages.common.project.files import Files
from aftershock.languages.go.project.packages import directives
from aftershock.languages.protocol import EXTERNAL, ORPHAN, Offered, Project
from aftershock.model.paths import ancestors, dirname, is_within, join, nearest, path_in

_PASSED_OVER: Final = re.compile(r"(^|/)testdata/")
NOT_MATCHED: Final = re.compile(r"(^|/)(testdata/|vendor/|[._][^/.])")
"""Part of a path from a module's root that `./...` does not match."""
_SETS_TAGS: Final = re.compile(r"(?<![\w-])-tags\b|\btest\b.*--tags\b")
_TESTS: Final = "_test.go"
_UNSHARED: Final = frozenset({"internal", "vendor", "testdata"})
_TEST_FOLDER: Final = re.compile(r"(tests?|e2e|(.*/)?internal/(.*/)?test(util|helper)s?)/")


class Settings(Struct, frozen=True, array_like=True):
    """What the binder is told of a file's place."""

    module: str = ""
    root: str = ""
    pinned: tuple[str, ...] = ()
    """The repository's other modules, of which the file is built with a published version."""
    tags: tuple[str, ...] = ()
    """The build tags that the project's scripts may set; `*` if one takes them from a variable."""


@dataclass(slots=True)
class Manifest:
    """A `go.mod` or a `go.work`. Folders are from the repository's root."""

    module: str = ""
    requires: list[str] = field(default_factory=list)
    replaces: dict[str, str] = field(default_factory=dict)
    uses: list[str] = field(default_factory=list)


def is_passed_over(path: str) -> bool:
    """Whether `go test ./...` leaves a file alone as a test's data."""
    return bool(_PASSED_OVER.search(path))


def is_standard(dotted: str) -> bool:
    """Any other import path starts with a host."""
    return not re.match(r"[\w-]+(\.[\w-]+)+/", dotted)


def requirements(paths: Sequence[str], read: Callable[[str], bytes]) -> Iterator[tuple[str, str]]:
    files = Files(paths, read)
    for path in files.named("go.mod"):
        if not is_passed_over(path):
            direct = re.sub(r"(?m)^.*//\s*indirect\b.*$", "", files.text(path))
            yield from ((module, path) for module in manifest_of(path, direct).requires)


class GoProject(Project):
    loaders: Collection[str] = ("plugin.Open",)

    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes]) -> None:
        self._files = files = Files(paths, read)
        self._folders = {dirname(path) for path in paths if path.endswith(".go") and not path.endswith(_TESTS)}
        self._modules, self._workspaces = (
            {dirname(path): manifest_of(path, files.text(path)) for path in files.named(name)}
            for name in ("go.mod", "go.work")
        )
        self._root = cache(lambda folder: nearest(folder, self._modules.__contains__))
        self._homes = cache(self._homes_of)
        self._resolved = cache(self._resolve)
        self._settings = cache(self._settings_of)

    def resolve(self, importer: str, specifier: str) -> str:
        folder = dirname(importer)
        if folder not in self._folders and specifier == self._import_path(folder):
            return f"{folder}/"  # a package of test files alone, which only the tests beside it can import
        if specifier.startswith("."):
            return self._existing(join(folder, specifier)) or ORPHAN
        return self._resolved(self._root(folder), specifier)

    def lacks(self, importer: str, specifier: str) -> bool:
        root = self._root(dirname(importer))
        if root is None:  # without any module, the layout is a GOPATH's
            return self.resolve(importer, specifier) == EXTERNAL and bool(self._modules)
        homes, target = self._homes(root), self.resolve(importer, specifier)
        members = {root, *(folder for folder, is_pinned in homes.values() if not is_pinned)}
        if any(is_within(specifier, each) for member in members for each in self._modules[member].requires):
            return False
        if not target.endswith("/") or specifier.startswith("."):
            return target == EXTERNAL
        return self._root(target[:-1]) not in members and "/vendor/" not in f"/{target}"

    def offered(self) -> Iterator[Offered]:
        """Each module, with its packages that are not `internal`."""
        public: dict[str, dict[str, str]] = {root: {} for root in self._modules}
        for folder in sorted(self._folders):
            if (root := self._root(folder)) is not None and _UNSHARED.isdisjoint(path_in(folder, root).split("/")):
                public[root][self._import_path(folder) or ""] = f"{folder}/"
        for root, manifest in self._modules.items():
            if manifest.module and not is_passed_over(f"{root}/"):
                yield Offered(manifest.module, manifest.module, public[root])

    def is_test(self, path: str) -> bool:
        below = path_in(path, self._root(dirname(path)) or "")
        return path.endswith(_TESTS) or is_passed_over(path) or bool(_TEST_FOLDER.match(below))

    def settings(self, path: str) -> str:
        return self._settings(self._root(dirname(path)))

    def unit(self, path: str) -> str:
        """A package, or its tests, which no importer gets."""
        return f"{dirname(path)}/{_TESTS * path.endswith(_TESTS)}"

    def dependants(self, units: Collection[str]) -> Mapping[str, Collection[str]]:
        return {unit: [unit + _TESTS] for unit in units if unit.endswith("/")}

    def _settings_of(self, root: str | None) -> str:
        settings = Settings()
        if root is not None:
            pinned = sorted(module for module, (_, is_pinned) in self._homes(root).items() if is_pinned)
            words = re.findall(r"[\w.]+|\$", " ".join(self._files.script_arguments(root, _SETS_TAGS)))
            tags = sorted({word.replace("$", "*") for word in words})
            settings = Settings(self._modules[root].module, root, tuple(pinned), tuple(tags))
        return msgspec.json.encode(settings).decode()

    def _import_path(self, folder: str) -> str | None:
        root = self._root(folder)
        return None if root is None else f"{self._modules[root].module}/{path_in(folder, root)}".rstrip("/")

    def _homes_of(self, root: str) -> dict[str, tuple[str, bool]]:
        """For the code of one module: each module of the repository, its folder, and whether it is pinned."""
        own = self._modules[root]
        others = ((each.module, folder) for folder, each in reversed(self._modules.items()))
        homes = {module: (folder, True) for module, folder in others if not is_passed_over(f"{folder}/")}
        homes |= {module: (folder, False) for module, folder in own.replaces.items()}
        workspace = next((self._workspaces[each] for each in ancestors(root) if each in self._workspaces), None)
        if workspace and root in workspace.uses:
            homes |= {module: (folder, False) for module, folder in workspace.replaces.items()}
            homes |= {self._modules[each].module: (each, False) for each in workspace.uses if each in self._modules}
        homes[own.module] = root, False
        return {module: home for module, home in homes.items() if module and home[0] in self._modules}

    def _resolve(self, root: str | None, specifier: str) -> str:
        if specifier in ("C", "unsafe"):  # the compiler supplies them
            return EXTERNAL
        if root is None:
            return self._without_module(specifier)
        homes = self._homes(root)
        module, required = (
            max((each for each in modules if is_within(specifier, each)), key=len, default="")
            for modules in (homes, self._modules[root].requires)
        )
        folder = join(homes[module][0], specifier[len(module) + 1 :]) if module else EXTERNAL
        if module and not homes[module][1] and len(required) <= len(module):
            return self._existing(folder) or (ORPHAN if "." in module or "/" in specifier else EXTERNAL)
        places = [join(each, f"vendor/{specifier}") for each in ancestors(root)]
        places += [folder] if len(required) <= len(module) else []
        places += [join(homes["std"][0], specifier)] if "std" in homes else []  # Go's own source
        return next(filter(None, map(self._existing, places)), EXTERNAL)

    def _without_module(self, specifier: str) -> str:
        """As in a GOPATH, where the repository is `src` or is `src/host/owner/name`."""
        host, *names = specifier.split("/")
        places = [f"src/{specifier}", f"vendor/{specifier}"]
        places += ["/".join(names[2:])] if "." in host and len(names) > 2 else []
        return next(filter(None, map(self._existing, places)), EXTERNAL)

    def _existing(self, folder: str) -> str:
        return f"{folder}/" if folder in self._folders else ""


def manifest_of(path: str, text: str) -> Manifest:
    manifest, folder = Manifest(), dirname(path)
    for words in directives(text):
        match words:
            case ["module", module]:
                manifest.module = module
            case ["require", module, _]:
                manifest.requires.append(module)
            case ["use", relative]:
                manifest.uses.append(join(folder, relative.replace("\\", "/")))
            case ["replace", module, *_, "=>", relative] if relative.startswith("."):
                manifest.replaces[module] = join(folder, relative.replace("\\", "/"))
    return manifest
