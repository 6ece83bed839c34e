"""The linked graph of one revision."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Final, Literal

from msgspec import Struct

from aftershock.model.endpoints import Endpoint
from aftershock.model.facts import MODULE, Kind, Trait

EdgeKind = Literal["calls", "references", "extends", "imports"]
Confidence = Literal["exact", "inferred", "possible"]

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
    TYPES: Final = 7  # an import that is erased at run time
    DECORATOR: Final = 8  # the target is run on the source, where the source is defined
    INCIDENTAL: Final = 9  # it may run, but too seldom to count as tested
    PROGRAM: Final = 10  # only in top-level code that runs when the file is started as a program
    REGISTERS: Final = 11  # the source only registers the target, and requests show which tests run it
    REMOTE: Final = 12  # the source calls the target's route from another program; a test may mock that call
    REFLECTED: Final = 13  # the source picks members by a computed name, so it may run the target, or never


ANY_PACKAGE: Final = "*."
"""In `FileGraph.outside`, starts a name that comes from one of the packages which the file imports whole."""


def definition_id(path: str, name: str) -> str:
    return f"{path}::{name}"


def module_id(path: str) -> str:
    return f"{path}::{MODULE}"


def request_name(topic: str) -> str:
    """The name of the `Guess` that a request makes when its handler is not known."""
    return f"<{topic}>"


EVALUATES: Final = request_name("code")
"""The name of the `Guess` that is made by running code which is built at run time."""
LOADS: Final = request_name("import")
"""The same, for importing a module whose name is computed."""
RUNS_UNSEEN: Final = request_name("process")
"""The same, for a test that starts a process or holds a program as text, and so may run anything."""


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

    def __str__(self) -> str:
        return f"{self.source} {self.kind} {self.target} ({self.confidence})"


class Guess(Struct, frozen=True, array_like=True, order=True, gc=False):
    """A member used on an unknown receiver. It stands for a `possible` edge to each method of that name."""

    source: str
    name: str
    line: int
    called: bool
    """False where it is only read, which runs nothing but a property; or for a request that fits no handler."""


GuessKey = tuple[str, str, bool]
"""What definitions that the same guesses fit have in common: a language, a name, and whether reading it runs it."""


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


class Graph:
    """The files of a revision, with the indexes that walks need, each built on first use."""

    def __init__(self, files: Mapping[str, FileGraph], digests: dict[str, bytes] | None = None) -> None:
        self.files = files
        """Every source file in a language that we read, by path, in path order."""
        self.digests = digests or {}
        """By path, the `file_entry` digests that are already known. Whoever edits a file takes its digest out."""
        self.left_out: Mapping[str, str] = {}
        """The source files that are not among those, each with why."""

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        return {definition.id: definition for file in self.files.values() for definition in file.definitions}

    @cached_property
    def tests(self) -> list[Test]:
        return [test for file in self.files.values() for test in file.tests]

    @cached_property
    def test_entries(self) -> set[str]:
        """The definitions that some test starts, skipped or not."""
        return {entry for test in self.tests for entry in test.entries}

    @cached_property
    def started_by(self) -> Mapping[str, list[str]]:
        """By definition, the modules that call it when they are imported."""
        modules = defaultdict(list)
        for path, file in self.files.items():
            for id in file.startup:
                modules[id].append(module_id(path))
        return dict(modules)

    @cached_property
    def endpoints(self) -> list[Endpoint]:
        """In path order. Those of tests and auxiliary code are among them: ask `role` of an endpoint's definition."""
        return [endpoint for file in self.files.values() for endpoint in file.endpoints]

    def role(self, definition: str) -> Role:
        return self.files[self.definitions[definition].path].role

    def incoming(self, target: str) -> Sequence[Edge]:
        """The edges into a definition, but for guesses."""
        return self._incoming.get(target, ())

    def outgoing(self, source: str) -> Sequence[Edge]:
        """The edges out of a definition, but for guesses."""
        return self._outgoing.get(source, ())

    def guess_keys(self, target: Definition) -> list[GuessKey]:
        """The ways in which a guess may mean a definition: by a method's name, and as a request for a handler."""
        file, keys = self.files[target.path], []
        if target.kind == "method" and file.role != "test":
            keys.append((file.language, target.title, bool(target.traits & Trait.PROPERTY)))
        if topic := self._topics.get(target.id):
            keys.append((file.language, request_name(topic), True))
        return keys

    def guesses_at(self, target: Definition, seen: set[GuessKey] | None = None) -> Sequence[Guess]:
        """The guesses that may mean this definition.

        A walk passes the keys that it has `seen`, so that many methods of one name cost no more than their count.
        """
        keys = self.guess_keys(target)
        if seen is not None:
            keys = [key for key in keys if key not in seen]
            seen.update(keys)
        found = [self.guesses_for(key) for key in keys]
        return found[0] if len(found) == 1 else [guess for guesses in found for guess in guesses]

    def guesses_for(self, key: GuessKey) -> Sequence[Guess]:
        language, name, runs_when_read = key
        guesses = self._guesses_named.get((language, name), ())
        return guesses if runs_when_read else [guess for guess in guesses if guess.called]

    def guesses_named(self, name: str) -> list[Guess]:
        return [guess for (_, named), guesses in self._guesses_named.items() if named == name for guess in guesses]

    def guessed(self, guess: Guess) -> Sequence[Definition]:
        """The definitions that a guess may mean."""
        language = self.files[self.definitions[guess.source].path].language
        properties = self.guessable.get((language, guess.name, True), [])
        return properties + self.guessable.get((language, guess.name, False), []) if guess.called else properties

    def all_edges(self) -> Iterator[Edge]:
        """Every edge, with guesses spelled out as `possible` edges."""
        for file in self.files.values():
            yield from file.edges
            linked = {(edge.source, edge.target) for edge in file.edges}
            for guess in file.guesses:
                for target in self.guessed(guess):
                    if (guess.source, target.id) not in linked:
                        linked.add((guess.source, target.id))
                        yield Edge(guess.source, target.id, "calls", "possible", guess.line, Basis.GUESS)

    @cached_property
    def _topics(self) -> dict[str, str]:
        return {handler: topic for file in self.files.values() for topic, handler in file.handlers}

    @cached_property
    def _incoming(self) -> dict[str, list[Edge]]:
        index = defaultdict(list)
        for file in self.files.values():
            for edge in file.edges:
                index[edge.target].append(edge)
        return index

    @cached_property
    def _outgoing(self) -> dict[str, list[Edge]]:
        index = defaultdict(list)
        for file in self.files.values():
            for edge in file.edges:
                index[edge.source].append(edge)
        return index

    @cached_property
    def _guesses_named(self) -> dict[tuple[str, str], list[Guess]]:
        index = defaultdict(list)
        for file in self.files.values():
            for guess in file.guesses:
                index[file.language, guess.name].append(guess)
        return index

    @cached_property
    def guessable(self) -> dict[GuessKey, list[Definition]]:
        """By `guess_keys`."""
        index = defaultdict(list)
        for definition in self.definitions.values():
            for key in self.guess_keys(definition):
                index[key].append(definition)
        return index
