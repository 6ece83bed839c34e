"""What a graph is made of. `FileGraph` is what the linker makes of one file, and what is cached and stored."""

from collections.abc import Callable
from typing import Final, Literal, NamedTuple, get_args

from msgspec import Struct

from aftershock.model.endpoints import Endpoint
from aftershock.model.facts import MODULE, Kind

EdgeKind = Literal["calls", "references", "extends", "imports"]
Confidence = Literal["exact", "inferred", "possible"]
CONFIDENCES: Final[tuple[Confidence, ...]] = get_args(Confidence)
"""Surest first."""

Role = Literal["production", "test", "auxiliary"]
"""What a file is for. Auxiliary code is never a gap: scripts, examples, migrations, generated and vendored code."""


class Basis:
    """Why an edge is there."""

    WRITTEN: Final = 0  # the source names the target
    DISPATCH: Final = 1  # the target overrides or implements what the source names
    CALLBACK: Final = 2  # the target reached the source as a value
    CONTAINS: Final = 3  # the target is nested in the source; walking this costs no hop
    HOOK: Final = 4  # the source is, or hands over, something that code we cannot see may call the target of
    GUESS: Final = 5  # only the name fits
    PACKAGE: Final = 6  # importing the source first runs its package
    TYPES: Final = 7  # an import or the use of a type, which is erased at run time
    DECORATOR: Final = 8  # the target is run on the source, where the source is defined
    INCIDENTAL: Final = 9  # it may run, but too seldom to count as tested
    PROGRAM: Final = 10  # only in top-level code that runs when the file is started as a program
    REGISTERS: Final = 11  # the source only registers the target, and requests show which tests run it
    REMOTE: Final = 12  # the source calls the target's route from another program; a test may mock that call
    REFLECTED: Final = 13  # the source picks members by a computed name, so it may run the target, or never
    NAMED: Final = 14  # the source spells a name that a framework looks up, such as a setting's or a template's


MAX_BASIS: Final = 20
"""So that an edge's kind, confidence and basis fit in a byte."""
NOT_RUN_BY_TESTS: Final = frozenset({Basis.TYPES, Basis.PROGRAM, Basis.REGISTERS})
"""A test that runs the source of such an edge does not thereby run the target, so the edge selects no test."""
TOO_WEAK_FOR_TESTED: Final = frozenset({Basis.INCIDENTAL, Basis.REGISTERS, Basis.REMOTE, Basis.REFLECTED})
"""Such an edge does not make its target count as tested."""

TEMPLATES: Final = "template"
"""The language whose guesses are at the methods of the code that renders it."""

ANY_PACKAGE: Final = "*."
"""In `FileGraph.outside`, starts a name that comes from one of the packages which the file imports whole."""


def definition_id(path: str, name: str) -> str:
    return f"{path}::{name}"


def module_id(path: str) -> str:
    return f"{path}::{MODULE}"


def is_module(id: str) -> bool:
    return id.endswith(f"::{MODULE}")


def request_name(topic: str) -> str:
    """The name of the `Guess` that a request makes when its handler is not known."""
    return f"<{topic}>"


EVALUATES: Final = request_name("code")
"""The name of the `Guess` that is made by running code which is built at run time."""
LOADS: Final = request_name("import")
"""The same, for importing a module whose name is computed."""
RUNS_UNSEEN: Final = request_name("process")
"""The same, for a test that starts a process or holds a program as text, and so may run anything."""


def outside_name(name: str) -> str:
    """The name of the `Guess` that a member of an outside value makes. It fits only the methods that are `UNHOOKED`."""
    return f".{name}"


ANY_MEMBER: Final = outside_name("*")
"""The same, where the member's name is computed."""


def is_request(name: str) -> bool:
    return name.startswith("<")


class Definition(Struct, frozen=True, array_like=True, gc=False):
    id: str
    path: str
    title: str
    """The last part of its name."""
    kind: Kind
    start_line: int
    end_line: int
    parent: str
    """The id of the definition around it; "" for a module."""
    traits: int
    body_line: int = 0

    @property
    def name(self) -> str:
        return self.id[len(self.path) + 2 :]

    @property
    def is_function(self) -> bool:
        return self.kind in ("function", "method")


class Edge(Struct, frozen=True, array_like=True, order=True, gc=False):
    """One reason to believe that `source` depends on `target`. The line is in the source's file."""

    source: str
    target: str
    kind: EdgeKind
    confidence: Confidence
    line: int
    basis: int = Basis.WRITTEN

    @property
    def is_sure(self) -> bool:
        return self.confidence != "possible"

    @property
    def is_use(self) -> bool:
        """Whether it calls, reads or extends its target at run time."""
        return self.kind != "imports" and self.basis != Basis.TYPES

    @property
    def is_import(self) -> bool:
        """Whether it loads its target at run time."""
        return self.kind == "imports" and self.basis != Basis.TYPES

    def __str__(self) -> str:
        return f"{self.source} {self.kind} {self.target} ({self.confidence})"


EdgeFilter = Callable[[Edge], object]
Parents = dict[str, str | None]
"""What a walk found, nearest first: each definition with the one before it on a shortest chain, or None for a start."""


class Guess(Struct, frozen=True, array_like=True, order=True, gc=False):
    """A member used on an unknown receiver. It stands for a `possible` edge to each method of that name."""

    source: str
    name: str
    line: int
    called: bool
    """False where it is only read, which runs nothing but a property; or for a request that fits no handler."""

    def edge_to(self, target: str) -> Edge:
        return Edge(self.source, target, "calls" if self.called else "references", "possible", self.line, Basis.GUESS)


class GuessKey(NamedTuple):
    """What the definitions that the same guesses fit have in common."""

    language: str
    name: str
    runs_when_read: bool = True


class Test(Struct, frozen=True, array_like=True, order=True, gc=False):
    """Something that the project's runner collects."""

    id: str
    path: str
    entries: tuple[str, ...]
    """The definitions that running it starts: its own body first, then its fixtures and set-up."""
    skipped: bool = False
    runner: str = ""
    titles: tuple[str, ...] = ()
    """The enclosing suites' titles and its own, where the runner selects by title."""


class Orphan(Struct, frozen=True, array_like=True, order=True, gc=False):
    """An import of a project file that does not exist."""

    path: str
    specifier: str
    line: int


class Dangling(Struct, frozen=True, array_like=True, order=True, gc=False):
    """A certain use of a name that `holder`, a module's path or a class's id, does not have."""

    source: str
    holder: str
    name: str
    line: int
    specifier: str = ""
    """Set where the name is asked of a module that is itself missing: the one that `holder` imports so."""


class Misfit(Struct, frozen=True, array_like=True, order=True, gc=False):
    """A certain call whose arguments do not fit its target's signature."""

    source: str
    target: str
    line: int
    positional: int
    """How many arguments go by position, a receiver included."""
    keywords: tuple[str, ...]


class FileGraph(Struct, array_like=True, gc=False):
    """One file's definitions and all that leads out of them. Every list is in a defined order."""

    path: str
    language: str
    role: Role
    problem: str
    definitions: list[Definition]
    edges: list[Edge]
    guesses: list[Guess]
    tests: list[Test]
    startup: list[str]
    """The definitions that importing the file calls."""
    handlers: list[tuple[str, str]]
    """Each topic with each definition that the file registers for it, such as the view of a URL."""
    orphans: list[Orphan]
    dangling: list[Dangling]
    misfits: list[Misfit]
    outside: list[tuple[str, str]]
    """Each definition with each name that it takes from outside the repository."""
    assets: list[str]
    """The data files and style sheets that it imports."""
    calls: int
    resolved_calls: int
    """Calls that are known to land on a definition or outside the repository."""
    endpoints: list[Endpoint] = []
    """The routes and topics that its definitions expose or consume."""

    @classmethod
    def empty(cls, path: str, language: str, role: Role) -> "FileGraph":
        return cls(path, language, role, "", [], [], [], [], [], [], [], [], [], [], [], calls=0, resolved_calls=0)
