"""The dependency graph of one revision: definitions, and the edges and guesses that lead out of them.

`Graph` joins the files. `parts` has what they hold, `index` numbers it, and `relation` and `traversal` walk it.
Another repository's surface is loaded into a `Graph` too.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Final, TypeVar, cast

from aftershock.model.endpoints import Endpoint
from aftershock.model.facts import Trait
from aftershock.model.graph.dispatch import MAX_OVERRIDES
from aftershock.model.graph.index import CALLED, EDGE_SORTS, IndexedGraph, edges_where, name_node
from aftershock.model.graph.parts import (
    ANY_MEMBER,
    ANY_PACKAGE,
    CONFIDENCES,
    EVALUATES,
    LOADS,
    MAX_BASIS,
    NOT_RUN_BY_TESTS,
    RUNS_UNSEEN,
    TEMPLATES,
    TOO_WEAK_FOR_TESTED,
    Basis,
    Confidence,
    Dangling,
    Definition,
    Edge,
    EdgeFilter,
    EdgeKind,
    FileGraph,
    Guess,
    GuessKey,
    Misfit,
    Orphan,
    Parents,
    Role,
    Test,
    definition_id,
    is_module,
    is_request,
    module_id,
    outside_name,
    request_name,
)
from aftershock.model.graph.relation import ANY_SORT, Rows, Sorts
from aftershock.model.graph.traversal import breadth_first, grouped

__all__ = [
    "ANY_MEMBER",
    "ANY_PACKAGE",
    "CALLBACKS",
    "CONFIDENCES",
    "EVALUATES",
    "EXTENDS",
    "IMPORTS",
    "LOADS",
    "MAX_BASIS",
    "NOT_RUN_BY_TESTS",
    "RUNS_UNSEEN",
    "SURE_CALLS",
    "TEMPLATES",
    "TOO_WEAK_FOR_TESTED",
    "USES",
    "Basis",
    "Confidence",
    "Dangling",
    "Definition",
    "Edge",
    "EdgeFilter",
    "EdgeKind",
    "FileGraph",
    "Graph",
    "Guess",
    "GuessKey",
    "Misfit",
    "Orphan",
    "Parents",
    "Role",
    "Test",
    "definition_id",
    "edges_where",
    "is_module",
    "is_request",
    "module_id",
    "outside_name",
    "request_name",
]

_Value = TypeVar("_Value")

SURE_CALLS: Final = edges_where(lambda edge: edge.kind == "calls" and edge.is_sure)
IMPORTS: Final = edges_where(lambda edge: edge.is_import)
USES: Final = edges_where(lambda edge: edge.is_use)
CALLBACKS: Final = edges_where(lambda edge: edge.basis == Basis.CALLBACK)
EXTENDS: Final = edges_where(lambda edge: edge.kind == "extends")

_AT_RUN_TIME: Final = edges_where(lambda _: True)
_OF_TYPES: Final = edges_where(
    lambda edge: edge.kind == "extends" or (edge.basis == Basis.TYPES and edge.kind != "imports"), with_types=True
)
_WRITTEN_IMPORTS: Final = edges_where(lambda edge: edge.is_import and edge.basis == Basis.WRITTEN)


class Graph:
    """The files of a revision, with the indexes that walks need, each built on first use."""

    def __init__(self, files: Mapping[str, FileGraph], digests: Mapping[str, bytes] | None = None) -> None:
        self.files = files
        """Every source file in a language that we read, by path, in path order."""
        self.digests = digests or {}
        """By path, the `file_entry` digests that are already known."""
        self.left_out: Mapping[str, str] = {}
        """The source files that are not among those, each with why."""
        self._derived: dict[object, Any] = {}
        self._incoming: dict[str, Sequence[Edge]] = {}
        self._outgoing: dict[str, Sequence[Edge]] = {}
        self._guesses: dict[GuessKey, Sequence[Guess]] = {}

    def derived(self, derive: Callable[["Graph"], _Value]) -> _Value:
        """What a function makes of nothing but this graph. It is computed once, so do not alter it."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast("_Value", self._derived[derive])

    def with_files(self, edited: Mapping[str, FileGraph]) -> "Graph":
        """A graph never changes, since revisions share its files."""
        graph = Graph({**self.files, **edited}, {path: it for path, it in self.digests.items() if path not in edited})
        graph.left_out = self.left_out
        graph.take_after(self)
        return graph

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
        return IndexedGraph.empty().updated(self.files, self.digests, self.path_of)

    def index_from(self, other: IndexedGraph) -> None:
        """Save work, with the index of a graph that is much like this one."""
        self.indexed = other.updated(self.files, self.digests, self.path_of)

    def take_after(self, other: "Graph") -> None:
        """The same, with that graph itself, which may share files with this one."""
        edited = [
            (old, new) for old, new in zip(other.files.values(), self.files.values(), strict=False) if old is not new
        ]
        ids = ([[it.id for it in file.definitions] for file in pair] for pair in edited)
        if len(other.files) == len(self.files) and all(old == new for old, new in ids):  # so the order stays
            self.definitions = other.definitions | {it.id: it for _, file in edited for it in file.definitions}
        self.index_from(other.indexed)

    def incoming(self, target: str) -> Sequence[Edge]:
        """The edges into a definition, in order, but for the uses of types, which run nothing."""
        if (edges := self._incoming.get(target)) is None:
            edges = self._incoming[target] = self.edges_into(target, _AT_RUN_TIME)
        return edges

    def outgoing(self, source: str) -> Sequence[Edge]:
        """Likewise, the edges out of it."""
        if (edges := self._outgoing.get(source)) is None:
            arcs = self._arcs(self.indexed.edges.forward, source, _AT_RUN_TIME)
            edges = self._outgoing[source] = sorted([Edge(source, *arc) for arc in arcs])
        return edges

    def edges_into(self, target: str, sorts: Sorts) -> list[Edge]:
        arcs = self._arcs(self.indexed.edges.backward, target, sorts)
        return sorted([Edge(arc[0], target, *arc[1:]) for arc in arcs])

    def type_uses(self, target: str) -> list[Edge]:
        """The edges of those who name it in a type, read it as a type's member, or extend it."""
        return self.edges_into(target, _OF_TYPES)

    def _arcs(self, rows: Rows, id: str, sorts: Sorts) -> Iterator[tuple[str, EdgeKind, Confidence, int, int]]:
        ids, number = self.indexed.ids, self.indexed.numbers.get(id)
        for end, line, sort in () if number is None else rows.arcs(number, sorts):
            kind, confidence, basis = EDGE_SORTS[sort]
            yield ids[end], kind, confidence, line, basis

    def users(self, id: str, sorts: Sorts = _AT_RUN_TIME) -> set[str]:
        """The sources of some of the edges into a definition."""
        indexed = self.indexed
        number = indexed.numbers.get(id)
        return set() if number is None else indexed.named(indexed.edges.backward.ends([number], sorts))

    def used(self, id: str, sorts: Sorts = _AT_RUN_TIME) -> set[str]:
        """The targets of some of the edges out of a definition."""
        indexed = self.indexed
        number = indexed.numbers.get(id)
        return set() if number is None else indexed.named(indexed.edges.forward.ends([number], sorts))

    def has_user(self, id: str) -> bool:
        """Whether an edge leads to a definition from another."""
        number = self.indexed.numbers.get(id)
        return number is not None and self.indexed.edges.backward.leaves(number, _AT_RUN_TIME)

    def all_users(self, ids: Iterable[str], sorts: Sorts) -> set[str]:
        """Some definitions, and all that leads to them. It is far quicker than `dependants`."""
        return self.indexed.named(self.indexed.edges.backward.closure(self.indexed.numbered(ids), sorts))

    def all_used(self, ids: Iterable[str], sorts: Sorts) -> set[str]:
        """Likewise, all that they lead to."""
        return self.indexed.named(self.indexed.edges.forward.closure(self.indexed.numbered(ids), sorts))

    def dependants(self, ids: Iterable[str], follows: EdgeFilter, limit: int | None = None) -> Parents:
        """Some definitions, and all that leads to them along the edges that it `follows`, within `limit` hops."""
        starts = filter(self.definitions.__contains__, ids)
        return breadth_first(starts, lambda id: [it.source for it in self.incoming(id) if follows(it)], limit)

    def dependencies(self, ids: Iterable[str], follows: EdgeFilter, limit: int | None = None) -> Parents:
        """Likewise, all that they lead to."""
        starts = filter(self.definitions.__contains__, ids)
        return breadth_first(starts, lambda id: [it.target for it in self.outgoing(id) if follows(it)], limit)

    def importers(self, path: str, *, by_name: bool = False) -> list[str]:
        """The definitions that import a file at run time. With `by_name`, only those whose source spells it out."""
        return sorted(self.users(module_id(path), _WRITTEN_IMPORTS if by_name else IMPORTS))

    @cached_property
    def template_hosts(self) -> set[str]:
        """The languages of the code that renders templates."""
        templates = (module_id(path) for path, file in self.files.items() if file.language == TEMPLATES)
        return {self.file_of(user).language for id in templates for user in self.users(id)}

    @cached_property
    def _has_templates(self) -> bool:
        return any(file.language == TEMPLATES for file in self.files.values())

    def guess_keys(self, target: Definition) -> Sequence[GuessKey]:
        """The ways in which a guess may mean a definition: by a method's name, and as a request for a handler."""
        return self.guess_keys_by_id.get(target.id, ())

    def guesses_at(self, target: Definition, seen: set[GuessKey] | None = None) -> Sequence[Guess]:
        """The guesses that may mean this definition.

        A walk passes the keys that it has `seen`, so that many methods of one name cost no more than their count.
        """
        if not (keys := self.guess_keys_by_id.get(target.id)):
            return ()
        if seen is not None:
            keys = [key for key in keys if key not in seen]
            seen.update(keys)
        return self.guesses_for(keys[0]) if len(keys) == 1 else [it for key in keys for it in self.guesses_for(key)]

    def guesses_for(self, key: GuessKey) -> Sequence[Guess]:
        if (guesses := self._guesses.get(key)) is None:
            ids, name = self.indexed.ids, self.indexed.numbers.get(name_node(key.language, key.name))
            arcs = () if name is None else self.indexed.guesses.backward.arcs(name, _fitting(key))
            guesses = self._guesses[key] = sorted(
                [Guess(ids[it], key.name, line, bool(sort)) for it, line, sort in arcs]
            )
        return guesses

    def guessers(self, keys: Collection[GuessKey]) -> set[int]:
        """The numbers of the sources of the guesses for some keys."""
        indexed, found = self.indexed, set[int]()
        for sorts in (ANY_SORT, CALLED):
            names = indexed.numbered([name_node(key.language, key.name) for key in keys if _fitting(key) is sorts])
            found |= indexed.guesses.backward.ends(names, sorts)
        return found

    def is_guessed(self, key: GuessKey) -> bool:
        name = self.indexed.numbers.get(name_node(key.language, key.name))
        return name is not None and self.indexed.guesses.backward.has(name, _fitting(key))

    def guesses_named(self, name: str) -> list[Guess]:
        return [guess for language in self._languages for guess in self.guesses_for(GuessKey(language, name))]

    @cached_property
    def _languages(self) -> list[str]:
        return sorted({file.language for file in self.files.values()})

    @cached_property
    def guesses_from(self) -> Mapping[str, list[Guess]]:
        """By their source."""
        return grouped((guess.source, guess) for file in self.files.values() for guess in file.guesses)

    @cached_property
    def guessable(self) -> Mapping[GuessKey, list[Definition]]:
        """By `guess_keys`."""
        return grouped((key, self.definitions[id]) for id, keys in self.guess_keys_by_id.items() for key in keys)

    def crowded_keys(self) -> list[GuessKey]:
        """Those with so many guesses and so many definitions that the edges between them are not worth listing."""
        many = (key for key, targets in self.guessable.items() if len(targets) > MAX_OVERRIDES)
        return sorted(key for key in many if len(self.guesses_for(key)) > MAX_OVERRIDES)

    def all_edges(self) -> Iterator[Edge]:
        """Every edge, with guesses spelled out as `possible` edges, but for those of `crowded_keys`."""
        crowded = {*self.crowded_keys()}
        guessable = {key: targets for key, targets in self.guessable.items() if key not in crowded}
        for file in self.files.values():
            yield from file.edges
            linked = {(edge.source, edge.target) for edge in file.edges}
            for guess in file.guesses:
                for runs_when_read in (True, False) if guess.called else (True,):
                    for target in guessable.get(GuessKey(file.language, guess.name, runs_when_read), ()):
                        if (guess.source, target.id) not in linked:
                            linked.add((guess.source, target.id))
                            yield Edge(guess.source, target.id, "calls", "possible", guess.line, Basis.GUESS)

    @cached_property
    def guess_keys_by_id(self) -> dict[str, list[GuessKey]]:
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


def _fitting(key: GuessKey) -> Sorts:
    return ANY_SORT if key.runs_when_read else CALLED
