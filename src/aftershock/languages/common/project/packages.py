"""What a manifest or a lock file says of outside packages, in one form for every package manager."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple

from msgspec import Struct

from aftershock.languages.common.project.files import Files
from aftershock.languages.common.project.tooling import NEVER

PINNED: Final = "pinned"
"""Starts the detail of a package for which a file only sets the version, in case something else asks for it."""


class Package(NamedTuple):
    name: str
    version: str
    """Exact in a lock file. A manifest may give a range."""


class Need(NamedTuple):
    parent: Package | str
    """A package, or the folder of one of the repository's projects."""
    name: str
    """What the parent calls it."""
    package: Package


@dataclass
class Inventory:
    """One file's packages. Whatever else can matter in the file is in `details` or `settings`."""

    folder: str
    """Of the project that the file is for."""
    is_lock: bool = False
    is_shared: bool = False
    """Whether it may lie apart from the product that it serves, such as beside the tests."""
    needs: set[Need] = field(default_factory=set)
    details: dict[Package, set[str]] = field(default_factory=dict)
    """Every package, with all that may differ while its version does not: checksums, scopes, extras."""
    settings: object = None
    commands: str = ""
    """The text in which it may name a package for the test runner to load."""
    tools: set[str] = field(default_factory=set)
    """The packages that it shows to take effect without an import."""
    titles: dict[str, str] = field(default_factory=dict)
    """How it spells the names that have several spellings."""

    def add(self, name: str, version: str, detail: object = "", parents: Iterable[Package | str] = ()) -> Package:
        package = Package(name, version or "*")
        self.details.setdefault(package, set()).add(str(detail))
        self.needs.update(Need(parent, name, package) for parent in parents)
        return package

    def link(self, needs: Iterable[tuple[Package | str, str]]) -> None:
        """Where a parent gives only a name, it may get any version of it."""
        versions: dict[str, list[Package]] = {}
        for package in self.details:
            versions.setdefault(package.name, []).append(package)
        self.needs.update(Need(parent, name, it) for parent, name in needs for it in versions.get(name, ()))

    def installed(self) -> set[tuple[str, str]]:
        """The names that can be imported, each after the folder in which."""
        if self.is_lock:
            return {(self.folder, it.name) for it in self.details} | {(self.folder, it.name) for it in self.needs}
        pinned = {it for it, details in self.details.items() if all(each.startswith(PINNED) for each in details)}
        return {(it.parent, it.name) for it in self.needs if isinstance(it.parent, str) and it.package not in pinned}


class Ecosystem(Struct, frozen=True):
    """A language's package managers. The patterns are in `re.VERBOSE` form, and for whole names and paths."""

    read: Callable[[Files, str], Inventory | None]
    """None for a file that it has no reader for. A broken one raises `ValueError` or `RecursionError`."""
    modules: Callable[[str], Iterable[str]]
    """What a package may be imported as, in lower case."""
    separator: str
    """Between the parts of an import."""
    tools: str = NEVER
    """The packages that run under tests which do not import them: frameworks, runners, compilers and their plugins."""
    stubs: str = NEVER
    """The packages that hold only the types of another."""
    shims: str = NEVER
    """The packages that stand in for a module which the runtime has too."""
    brings: Mapping[str, str] = {}
    """Packages, with those that are installed with them, for where no lock file says so."""
    may_bring: Mapping[str, str] = {}
    """The same for packages whose needs we do not know, with those that so many build on that any may."""
    loads: Mapping[str, str] = {}
    """Packages, with those that they use if they are there."""
    settings: str = NEVER
    """The files in which a package's name makes a framework or a runner load it."""
    is_nested: bool = False
    """Whether a file gets the version of the nearest manifest above it that lists one, and never another folder's."""


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def rows(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
