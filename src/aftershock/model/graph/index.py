"""A graph's edges and guesses on integers. It is cached, and the next revision's is made by editing it.

A node keeps its number from one revision to the next, so numbers depend on what the cache held. No answer may depend
on them, or on the order of a set of them.
"""

from array import array
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import count, product
from typing import Final, cast, get_args

from msgspec import Struct

from aftershock.model.graph.parts import (
    CONFIDENCES,
    MAX_BASIS,
    Basis,
    Confidence,
    Edge,
    EdgeFilter,
    EdgeKind,
    FileGraph,
    module_id,
)
from aftershock.model.graph.relation import Edit, Relation, Sorts, sorts_of

EDGE_SORTS: Final[list[tuple[EdgeKind, Confidence, int]]] = [
    *product(get_args(EdgeKind), CONFIDENCES, range(MAX_BASIS + 1))
]
"""By the sort of an edge's arc. That of a guess's is whether it is called."""
CALLED: Final = sorts_of([True])

_SORT_OF: Final = {sort: number for number, sort in enumerate(EDGE_SORTS)}
_SAMPLES: Final = [Edge("", "", kind, confidence, 0, basis) for kind, confidence, basis in EDGE_SORTS]


def edges_where(follows: EdgeFilter, *, with_types: bool = False) -> Sorts:
    """`follows` may look at an edge's kind, confidence and basis. The uses of types run nothing, and are left out."""
    return sorts_of(
        number
        for number, it in enumerate(_SAMPLES)
        if follows(it) and (with_types or it.basis != Basis.TYPES or it.kind == "imports")
    )


def name_node(language: str, name: str) -> str:
    """What the guesses at a name lead to."""
    return f"\0{language}\0{name}"


class IndexedGraph(Struct, array_like=True, dict=True):
    ids: list[str]
    """By number. Some are of no definition: names, what is gone, and the ends that lie outside a partial graph."""
    files: dict[str, tuple[bytes, bytes]]
    """By path, the file's digest and the numbers of its nodes."""
    edges: Relation
    guesses: Relation
    file_edges: Relation
    """Between two files' modules, one for each sort of edge between the files."""

    @classmethod
    def empty(cls) -> "IndexedGraph":
        return cls([], {}, Relation.empty(), Relation.empty(), Relation.empty())

    @cached_property
    def numbers(self) -> Mapping[str, int]:
        return dict(zip(self.ids, count(), strict=False))

    def numbered(self, ids: Iterable[str]) -> set[int]:
        """Ids that it lacks are left out."""
        found = set(map(self.numbers.get, ids))
        found.discard(None)
        return cast("set[int]", found)

    def named(self, numbers: Iterable[int]) -> set[str]:
        return set(map(self.ids.__getitem__, numbers))

    def nodes_of(self, path: str) -> Iterable[int]:
        return memoryview(self.files[path][1]).cast("I")

    def outdated(self, paths: Iterable[str], digests: Mapping[str, bytes]) -> list[str]:
        """Those of some files that it does not hold as they are."""
        return [path for path in paths if path not in self.files or self.files[path][0] != digests.get(path)]

    def updated(
        self, files: Mapping[str, FileGraph], digests: Mapping[str, bytes], path_of: Callable[[str], str]
    ) -> "IndexedGraph":
        """That of another graph, for the cost of the files that differ."""
        fresh = self.outdated(files, digests)
        dropped = self.files.keys() - files.keys() | self.files.keys() & fresh
        if not fresh and not dropped:
            return self
        if 2 * len(dropped) > len(self.files) or len(self.ids) > 4 * self._size() + 64:
            return self.empty().updated(files, digests, path_of)  # which is quicker, or sheds the numbers of what went
        numbers = _Numbers(self.numbers)
        sources = [node for path in dropped for node in self.nodes_of(path)]
        edges, guesses, file_edges = (Edit(it, sources) for it in (self.edges, self.guesses, self.file_edges))
        known = {path: it for path, it in self.files.items() if path not in dropped}
        modules = _Modules(numbers, path_of)
        for path in fresh:
            file, module = files[path], numbers[module_id(path)]
            own = {module, *[numbers[it.id] for it in file.definitions]}
            sorts = [_SORT_OF[it.kind, it.confidence, it.basis] for it in file.edges]
            uses = [
                (numbers[it.source], numbers[it.target], it.line, sort)
                for it, sort in zip(file.edges, sorts, strict=True)
            ]
            names = [
                (numbers[it.source], numbers[name_node(file.language, it.name)], it.line, it.called)
                for it in file.guesses
            ]
            edges.add(uses)
            guesses.add(names)
            file_edges.add({(module, modules[it.target], 0, sort) for it, sort in zip(file.edges, sorts, strict=True)})
            own.update([arc[0] for arc in (*uses, *names)])
            known[path] = digests.get(path, b""), array("I", own).tobytes()
        ids = self.ids + numbers.added if numbers.added else self.ids
        index = IndexedGraph(ids, known, *(it.done(len(ids)) for it in (edges, guesses, file_edges)))
        index.__dict__["numbers"] = {**self.numbers, **numbers} if numbers.added else self.numbers
        return index

    def _size(self) -> int:
        return sum([len(nodes) for _, nodes in self.files.values()]) // 4


class _Numbers(dict[str, int]):
    """Gives the next number to an id that has none."""

    def __init__(self, known: Mapping[str, int]) -> None:
        self._known, self.added = known, list[str]()

    def __missing__(self, id: str) -> int:
        if (number := self._known.get(id)) is None:
            number = len(self._known) + len(self.added)
            self.added.append(id)
        return self.setdefault(id, number)


class _Modules(dict[str, int]):
    """By id, the number of its file's module."""

    def __init__(self, numbers: Mapping[str, int], path_of: Callable[[str], str]) -> None:
        self._numbers, self._path_of = numbers, path_of

    def __missing__(self, id: str) -> int:
        return self.setdefault(id, self._numbers[module_id(self._path_of(id))])
