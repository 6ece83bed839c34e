"""The dependency graph of one revision: definitions, and the edges and guesses that lead out of them.

`FileGraph` is what the linker makes of one file, and what is cached and stored. `Graph` joins the files, and numbers
their definitions for the walks in `traversal`. Another repository's surface is loaded into a `Graph` too.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, compress, count
from typing import Final, Literal, NamedTuple, TypeVar, get_args

from msgspec import Struct

from aftershock.model.endpoints import Endpoint
from aftershock.model.facts import MODULE, Kind, Trait
from aftershock.model.graph.traversal import breadth_first, grouped

_Cell = TypeVar("_Cell")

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


class Adjacency:
    """The edges in one direction, as two parallel rows for each definition's number."""

    def __init__(self, size: int, edges: list[Edge], near_ends: list[int], far_ends: list[int]) -> None:
        self._size, self._near_ends, self._far_ends = size, near_ends, far_ends
        self.edges = self._rows(edges)

    @cached_property
    def ends(self) -> list[tuple[int, ...]]:
        """The numbers that the edges lead to."""
        return self._rows(self._far_ends)

    def neighbours(self, node: int, follows: EdgeFilter) -> Iterator[int]:
        return compress(self.ends[node], map(follows, self.edges[node]))

    def _rows(self, column: list[_Cell]) -> list[tuple[_Cell, ...]]:
        rows: list[list[_Cell]] = [[] for _ in range(self._size)]
        for node, cell in zip(self._near_ends, column, strict=True):
            rows[node].append(cell)
        return [*map(tuple, rows)]  # which take half the room


class IndexedGraph:
    """A graph's edges on integer ids. A definition's number is its place in `ids`."""

    def __init__(self, ids: Iterable[str], edges: list[Edge]) -> None:
        # An edge may lead out of a partial graph, so an end that is not defined gets the next number.
        counter = count()
        numbers = defaultdict(counter.__next__, zip(ids, counter, strict=False))
        self.edges = edges
        self._sources = [numbers[edge.source] for edge in edges]
        self._targets = [numbers[edge.target] for edge in edges]
        numbers.default_factory = None
        self.numbers: Mapping[str, int] = numbers
        self.ids = list(numbers)

    @cached_property
    def forward(self) -> Adjacency:
        return Adjacency(len(self.ids), self.edges, self._sources, self._targets)

    @cached_property
    def backward(self) -> Adjacency:
        return Adjacency(len(self.ids), self.edges, self._targets, self._sources)

    def numbered(self, ids: Iterable[str]) -> list[int]:
        """Ids that the graph lacks are left out."""
        return [number for number in map(self.numbers.get, ids) if number is not None]

    def walk(self, way: Adjacency, starts: Iterable[str], follows: EdgeFilter, limit: int | None) -> Parents:
        found = breadth_first(self.numbered(starts), lambda node: way.neighbours(node, follows), limit)
        return {self.ids[node]: None if parent is None else self.ids[parent] for node, parent in found.items()}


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
        return grouped((id, module_id(path)) for path, file in self.files.items() for id in file.startup)

    @cached_property
    def endpoints(self) -> list[Endpoint]:
        """In path order. Those of tests and auxiliary code are among them: ask `role` of an endpoint's definition."""
        return [endpoint for file in self.files.values() for endpoint in file.endpoints]

    def path_of(self, id: str) -> str:
        """Also of a definition that the graph lacks, such as a removed one."""
        return self.definitions[id].path if id in self.definitions else id.partition("::")[0]

    def file_of(self, definition: str) -> FileGraph:
        return self.files[self.definitions[definition].path]

    def role(self, definition: str) -> Role:
        return self.files[self.definitions[definition].path].role

    @cached_property
    def indexed(self) -> IndexedGraph:
        """Guesses are not in it, since many guesses and many methods of one name would make their product.

        Nor are the uses of types, which run nothing.
        """
        edges, erased = chain.from_iterable(file.edges for file in self.files.values()), Basis.TYPES
        return IndexedGraph(self.definitions, [it for it in edges if it.basis != erased or it.kind == "imports"])

    @cached_property
    def type_uses(self) -> Mapping[str, list[Edge]]:
        """By target, the edges of those who name it in a type, read it as a type's member, or extend it."""
        edges = (it for file in self.files.values() for it in file.edges if it.kind != "imports")
        return grouped((it.target, it) for it in edges if it.basis == Basis.TYPES or it.kind == "extends")

    def incoming(self, target: str) -> Sequence[Edge]:
        """The edges into a definition."""
        number = self.indexed.numbers.get(target)
        return () if number is None else self.indexed.backward.edges[number]

    def outgoing(self, source: str) -> Sequence[Edge]:
        """The edges out of a definition."""
        number = self.indexed.numbers.get(source)
        return () if number is None else self.indexed.forward.edges[number]

    def dependants(self, ids: Iterable[str], follows: EdgeFilter, limit: int | None = None) -> Parents:
        """Some definitions, and all that leads to them along the edges that it `follows`, within `limit` hops."""
        return self.indexed.walk(self.indexed.backward, ids, follows, limit)

    def dependencies(self, ids: Iterable[str], follows: EdgeFilter, limit: int | None = None) -> Parents:
        """Likewise, all that they lead to."""
        return self.indexed.walk(self.indexed.forward, ids, follows, limit)

    def importers(self, path: str, *, by_name: bool = False) -> list[str]:
        """The definitions that import a file at run time. With `by_name`, only those whose source spells it out."""
        imports = (edge for edge in self.incoming(module_id(path)) if edge.is_import)
        return [edge.source for edge in imports if edge.basis == Basis.WRITTEN or not by_name]

    @cached_property
    def template_hosts(self) -> set[str]:
        """The languages of the code that renders templates."""
        templates = (module_id(path) for path, file in self.files.items() if file.language == TEMPLATES)
        return {self.file_of(edge.source).language for id in templates for edge in self.incoming(id)}

    @cached_property
    def _has_templates(self) -> bool:
        return any(file.language == TEMPLATES for file in self.files.values())

    def guess_keys(self, target: Definition) -> Sequence[GuessKey]:
        """The ways in which a guess may mean a definition: by a method's name, and as a request for a handler."""
        return self._guess_keys.get(target.id, ())

    def guesses_at(self, target: Definition, seen: set[GuessKey] | None = None) -> Sequence[Guess]:
        """The guesses that may mean this definition.

        A walk passes the keys that it has `seen`, so that many methods of one name cost no more than their count.
        """
        if not (keys := self._guess_keys.get(target.id)):
            return ()
        if seen is not None:
            keys = [key for key in keys if key not in seen]
            seen.update(keys)
        return self.guesses_for(keys[0]) if len(keys) == 1 else [it for key in keys for it in self.guesses_for(key)]

    def guesses_for(self, key: GuessKey) -> Sequence[Guess]:
        return (self._guesses_named if key.runs_when_read else self._calls_named).get((key.language, key.name), ())

    def guesses_named(self, name: str) -> list[Guess]:
        return [guess for (_, named), guesses in self._guesses_named.items() if named == name for guess in guesses]

    @cached_property
    def guesses_from(self) -> Mapping[str, list[Guess]]:
        """By their source."""
        return grouped((guess.source, guess) for file in self.files.values() for guess in file.guesses)

    @cached_property
    def guessable(self) -> Mapping[GuessKey, list[Definition]]:
        """By `guess_keys`."""
        return grouped((key, self.definitions[id]) for id, keys in self._guess_keys.items() for key in keys)

    def all_edges(self) -> Iterator[Edge]:
        """Every edge, with guesses spelled out as `possible` edges."""
        for file in self.files.values():
            yield from file.edges
            linked = {(edge.source, edge.target) for edge in file.edges}
            for guess in file.guesses:
                for runs_when_read in (True, False) if guess.called else (True,):
                    for target in self.guessable.get(GuessKey(file.language, guess.name, runs_when_read), ()):
                        if (guess.source, target.id) not in linked:
                            linked.add((guess.source, target.id))
                            yield Edge(guess.source, target.id, "calls", "possible", guess.line, Basis.GUESS)

    @cached_property
    def _guess_keys(self) -> dict[str, list[GuessKey]]:
        keys = {
            it.id: [GuessKey(file.language, it.title, bool(it.traits & (Trait.PROPERTY | Trait.UNHOOKED)))]
            for file in self.files.values()
            if file.role != "test"
            for it in file.definitions
            if it.kind == "method"
        }
        for id, own in keys.items():
            if (traits := self.definitions[id].traits) & Trait.UNHOOKED:
                language, name, _ = own[0]
                own += (
                    GuessKey(language, outside_name(name)),
                    GuessKey(language, ANY_MEMBER, bool(traits & Trait.PROPERTY)),
                )
        hosts = self.template_hosts  # where none is seen, a framework finds the templates for any language
        for own in (own for own in keys.values() if own[0].language in hosts or (self._has_templates and not hosts)):
            own.append(GuessKey(TEMPLATES, own[0].name))
        for id, topic in {id: topic for file in self.files.values() for topic, id in file.handlers}.items():
            if id in self.definitions:
                keys.setdefault(id, []).append(GuessKey(self.file_of(id).language, request_name(topic)))
        return keys

    @cached_property
    def _guesses_named(self) -> Mapping[tuple[str, str], list[Guess]]:
        """By language and name."""
        return grouped(((file.language, it.name), it) for file in self.files.values() for it in file.guesses)

    @cached_property
    def _calls_named(self) -> Mapping[tuple[str, str], list[Guess]]:
        return {key: [guess for guess in guesses if guess.called] for key, guesses in self._guesses_named.items()}
