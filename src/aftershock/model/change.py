"""What differs between two revisions, in terms of definitions."""

from typing import Literal

from msgspec import Struct

from aftershock.model.endpoints import Endpoint
from aftershock.model.graph import Definition, Edge, Role

ChangeKind = Literal["added", "modified", "removed", "moved"]

Category = Literal["source", "unread", "data", "prose", "ignored"]
"""Source that we read; source that we cannot; configuration and data; prose and images; what the policy ignores."""


class ChangedFile(Struct, frozen=True):
    path: str
    change: ChangeKind
    category: Category
    role: Role
    old_path: str = ""
    """Where a moved file was."""
    problem: str = ""
    """Why an unread file is so, or what we cannot judge in a schema, as words that can follow its path."""
    linked: bool = False
    """Whether it is a submodule or a symbolic link, or lies behind one, so that any code may load what changed."""


class ChangedDefinition(Struct, frozen=True):
    definition: Definition
    """As it is at the head, or as it was at the base if it is removed."""
    change: ChangeKind
    role: Role
    old_id: str = ""
    """What a moved definition was called. One that was also edited is `modified`, and has this too."""
    inert: bool = False
    """It is modified only in what cannot change behaviour, such as type annotations or the names of local variables."""


class Break(Struct, frozen=True, order=True):
    """A use of something that is gone or does not fit."""

    id: str
    missing: str
    line: int
    reason: str
    route: str = ""
    """If it is a call to a withdrawn route: that, with the call's verbs."""
    doubt: str = ""
    """Why it may work all the same, as words that can follow "unless". Empty if it is certain."""
    commit: str = ""
    """The base's tip, if only that has the use. The id and the line are then the tip's."""


class Merge(Struct, frozen=True):
    """What becomes of the change in a base that has moved on since the change left it."""

    tip: str
    breaks: tuple[Break, ...]
    """Those of the merged result, certain or not. They judge the change in place of the head's own."""
    conflicts: tuple[str, ...]


class Mention(Struct, frozen=True, order=True):
    """A line of source that spells a changed file's name, or that of a template which includes the file."""

    file: str
    path: str
    line: int


class UnreadUse(Struct, frozen=True, order=True):
    """A file that is not read, and that seems to use a definition which the change adds, edits or moves."""

    path: str
    definition: str


class Bump(Struct, frozen=True):
    """An outside package that is added, removed or of another version. A version is "" on the side that lacks it."""

    name: str
    before: str
    after: str
    through: tuple[str, ...]
    """The names of the same file's dependencies that are this package, or lead to it."""


class PackageUse(Struct, frozen=True, order=True):
    id: str
    line: int


class Dependency(Struct, frozen=True):
    """A package that a project lists or imports, and that differs or leads to one that does."""

    name: str
    projects: tuple[str, ...]
    """The folders of those that list it."""
    users: tuple[PackageUse, ...]
    everywhere: tuple[str, ...]
    """Those of the projects in which any test may run it."""
    reason: str
    """Why that is so in the first of them."""


class Manifest(Struct, frozen=True):
    """A changed manifest or lock file that could be read."""

    path: str
    language: str
    bumps: tuple[Bump, ...]
    dependencies: tuple[Dependency, ...]
    widened: tuple[str, ...]
    """The projects that it serves, if more differs in it than which packages it has."""


def package_id(path: str, name: str) -> str:
    """What stands for a dependency at the end of a chain. The path is that of its manifest."""
    return f"{path}::{name}"


class Hunk(Struct, frozen=True):
    """Old lines and the new ones that replace them, from 1. An empty range starts at the line after its place."""

    old: range
    new: range


class Baseline(Struct, frozen=True):
    """Where the base differs from the head in what is tested, and in what needs a test."""

    production: tuple[str, ...] = ()
    """The files that are production code to the base, and not to the head."""
    marked: tuple[str, ...] = ()
    """The new files that would be production code but for a mark that says that they are generated."""
    lost: tuple[str, ...] = ()
    """The functions that a test reaches only at the base, by their ids at the head."""
    gained: tuple[str, ...] = ()
    """The functions of the base that a test reaches only at the head."""
    languages: tuple[str, ...] = ()
    """Those that have tests only at the base."""


class Change(Struct, frozen=True):
    """Every tuple is sorted by path or id."""

    files: tuple[ChangedFile, ...] = ()
    definitions: tuple[ChangedDefinition, ...] = ()
    redirected: tuple[Edge, ...] = ()
    """Uses that now lead to other code, which the head graph alone does not show. Each source is a definition
    of the head, and is at hop 1. The target is what it used to reach (perhaps removed) or what it reaches now,
    and need not be in the head graph."""
    broken: tuple[Break, ...] = ()
    mentions: tuple[Mention, ...] = ()
    withdrawn: tuple[Endpoint, ...] = ()
    """What production code exposed at the base and does not at the head, with just the verbs that are gone.
    Each definition and line is the base's."""
    doubtful: tuple[Break, ...] = ()
    """The breaks that have a doubt; `broken` has the others. Their files need not be in the graph."""
    unread_users: tuple[UnreadUse, ...] = ()
    own_files: tuple[str, ...] = ()
    """Changed files in which only what aftershock itself reads differs: a policy, a system map or a surface."""
    apart: tuple[str, ...] = ()
    """The test files that are built without any of the changed source."""
    merge: Merge | None = None
    """None unless the base has moved on."""
    spelled: tuple[str, ...] = ()
    """The titles of the production functions and classes that text outside the graph seems to use."""
    baseline: Baseline = Baseline()
    manifests: tuple[Manifest, ...] = ()
    projects: tuple[str, ...] = ()
    """The folders below the root that have a manifest."""
