"""Which folder an import path means, by `go.mod`, `go.work` and `vendor`; and which files are test code.

Two modules of one repository are linked even where one requires a published version of the other, since the
workspace is often kept out of git. Such a use is `pinned`, and is never called broken.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Final

import msgspec
from msgspec import Struct

from aftershock.languages.common.project.scripts import Scripts
from aftershock.languages.protocol import EXTERNAL, ORPHAN, Offered, Suite, Symbols
from aftershock.model.facts import Facts

_WORD: Final = re.compile(r'"[^"]*"|`[^`]*`|//.*|=>|[()]|(?:(?!//|=>)[^\s()])+')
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


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def is_passed_over(path: str) -> bool:
    """Whether `go test ./...` leaves a file alone as a test's data."""
    return bool(_PASSED_OVER.search(path))


def is_within(specifier: str, module: str) -> bool:
    return f"{specifier}/".startswith(f"{module}/")


def is_standard(dotted: str) -> bool:
    """Any other import path starts with a host."""
    return not re.match(r"[\w-]+(\.[\w-]+)+/", dotted)


def requirements(paths: Sequence[str], read: Callable[[str], bytes]) -> Iterator[tuple[str, str]]:
    for path in paths:
        if f"/{path}".endswith("/go.mod") and not is_passed_over(path):
            direct = re.sub(rb"(?m)^.*//\s*indirect\b.*$", b"", read(path))
            yield from ((module, path) for module in manifest_of(path, direct).requires)


class GoProject:
    loaders: Collection[str] = ("plugin.Open",)

    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes]) -> None:
        self._folders = {folder_of(path) for path in paths if path.endswith(".go") and not path.endswith("_test.go")}
        self._modules, self._workspaces = (
            {folder_of(path): manifest_of(path, read(path)) for path in paths if f"/{path}".endswith(name)}
            for name in ("/go.mod", "/go.work")
        )
        self._scripts = Scripts(paths, read)
        self._root = cache(self._root_of)
        self._homes = cache(self._homes_of)
        self._resolved = cache(self._resolve)
        self._settings = cache(self._settings_of)

    def resolve(self, importer: str, specifier: str) -> str:
        folder = folder_of(importer)
        if folder not in self._folders and self._is_own(folder, specifier):
            return f"{folder}/"  # a package of test files alone, which only the tests beside it can import
        if specifier.startswith("."):
            return self._existing(_joined(folder, specifier)) or ORPHAN
        return self._resolved(self._root(folder), specifier)

    def lacks(self, importer: str, specifier: str) -> bool:
        root = self._root(folder_of(importer))
        if root is None:  # without any module, the layout is a GOPATH's
            return self.resolve(importer, specifier) == EXTERNAL and bool(self._modules)
        homes, target = self._homes(root), self.resolve(importer, specifier)
        members = {root, *(folder for folder, is_pinned in homes.values() if not is_pinned)}
        if any(is_within(specifier, each) for member in members for each in self._modules[member].requires):
            return False
        if not target.endswith("/") or specifier.startswith("."):
            return target == EXTERNAL
        return self._root(target[:-1]) not in members and "/vendor/" not in f"/{target}"

    def packages(self) -> Mapping[str, Mapping[str, str]]:
        return {}

    def offered(self) -> Iterator[Offered]:
        """Each module, with its packages that are not `internal`."""
        folders: dict[str | None, list[str]] = {}
        for folder in sorted(self._folders):
            folders.setdefault(self._root(folder), []).append(folder)
        for root, manifest in self._modules.items():
            below = {folder.removeprefix(root).lstrip("/"): folder for folder in folders.get(root, ())}
            public = {
                f"{manifest.module}/{name}".rstrip("/"): f"{folder}/"
                for name, folder in below.items()
                if _UNSHARED.isdisjoint(name.split("/"))
            }
            if manifest.module and not is_passed_over(f"{root}/"):
                yield Offered(manifest.module, manifest.module, public)

    def is_test(self, path: str) -> bool:
        below = path.removeprefix(f"{self._root(folder_of(path)) or ''}/")
        return path.endswith("_test.go") or is_passed_over(path) or bool(_TEST_FOLDER.match(below))

    def collect(self, path: str, facts: Facts, symbols: Symbols) -> Suite:
        return Suite()  # the binder finds the tests

    def settings(self, path: str) -> str:
        return self._settings(self._root(folder_of(path)))

    def unit(self, path: str) -> str:
        """A package, or its tests, which no importer gets."""
        return f"{folder_of(path)}/{_TESTS * path.endswith(_TESTS)}"

    def dependants(self, units: Collection[str]) -> Mapping[str, Collection[str]]:
        return {unit: [unit + _TESTS] for unit in units if unit.endswith("/")}

    def _settings_of(self, root: str | None) -> str:
        settings = Settings()
        if root is not None:
            pinned = sorted(module for module, (_, is_pinned) in self._homes(root).items() if is_pinned)
            settings = Settings(self._modules[root].module, root, tuple(pinned), self._tags(root))
        return msgspec.json.encode(settings).decode()

    def _tags(self, root: str) -> tuple[str, ...]:
        lines = self._scripts.arguments(root, _SETS_TAGS)
        return tuple(sorted({"*" if tag == "$" else tag for line in lines for tag in re.findall(r"[\w.]+|\$", line)}))

    def _is_own(self, folder: str, specifier: str) -> bool:
        root = self._root(folder)
        if root is None:
            return False
        return specifier == f"{self._modules[root].module}/{folder.removeprefix(root).lstrip('/')}".rstrip("/")

    def _root_of(self, folder: str) -> str | None:
        return next((each for each in _upwards(folder) if each in self._modules), None)

    def _homes_of(self, root: str) -> dict[str, tuple[str, bool]]:
        """For the code of one module: each module of the repository, its folder, and whether it is pinned."""
        own = self._modules[root]
        others = ((each.module, folder) for folder, each in reversed(self._modules.items()))
        homes = {module: (folder, True) for module, folder in others if not is_passed_over(f"{folder}/")}
        homes |= {module: (folder, False) for module, folder in own.replaces.items()}
        workspace = next((self._workspaces[each] for each in _upwards(root) if each in self._workspaces), None)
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
        module = max((each for each in homes if is_within(specifier, each)), key=len, default="")
        required = max(
            (each for each in self._modules[root].requires if is_within(specifier, each)), key=len, default=""
        )
        folder = _joined(homes[module][0], specifier[len(module) + 1 :]) if module else EXTERNAL
        if module and not homes[module][1] and len(required) <= len(module):
            return self._existing(folder) or (ORPHAN if "." in module or "/" in specifier else EXTERNAL)
        places = [_joined(each, f"vendor/{specifier}") for each in _upwards(root)]
        places += [folder] if len(required) <= len(module) else []
        places += [_joined(homes["std"][0], specifier)] if "std" in homes else []  # Go's own source
        return next(filter(None, map(self._existing, places)), EXTERNAL)

    def _without_module(self, specifier: str) -> str:
        """As in a GOPATH, where the repository is `src` or is `src/host/owner/name`."""
        host, *names = specifier.split("/")
        places = [f"src/{specifier}", f"vendor/{specifier}"]
        places += ["/".join(names[2:])] if "." in host and len(names) > 2 else []
        return next(filter(None, map(self._existing, places)), EXTERNAL)

    def _existing(self, folder: str) -> str:
        return f"{folder}/" if folder in self._folders else ""


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder:
        folder = folder_of(folder)
        yield folder


def _joined(folder: str, relative: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


def manifest_of(path: str, content: bytes) -> Manifest:
    manifest, block, folder = Manifest(), "", folder_of(path)
    for line in content.decode("utf-8-sig", errors="replace").splitlines():
        words = [word.strip('"`') for word in _WORD.findall(line) if not word.startswith("//")]
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else ""
            continue
        match [block, *words] if block else words:
            case ["module", module]:
                manifest.module = module
            case ["require", module, _]:
                manifest.requires.append(module)
            case ["use", relative]:
                manifest.uses.append(_joined(folder, relative.replace("\\", "/")))
            case ["replace", module, *_, "=>", relative] if relative.startswith("."):
                manifest.replaces[module] = _joined(folder, relative.replace("\\", "/"))
    return manifest
