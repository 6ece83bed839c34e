"""The graph of a revision, with as little work as the cache allows."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Final
from zlib import crc32

from aftershock.index.cache import Cache
from aftershock.index.extraction import RECURSION_LIMIT
from aftershock.index.fact_store import FactStore, Progress
from aftershock.index.recent import Held, Recent
from aftershock.index.revision import Revision
from aftershock.index.side import Side
from aftershock.index.unreadable import stand_in_for_unreadable
from aftershock.link import link
from aftershock.model.facts import Facts
from aftershock.model.graph import Graph
from aftershock.model.graph.index import IndexedGraph
from aftershock.model.policy import FileRules
from aftershock.model.tree import Tree

_WORTH_KEEPING: Final = 40
"""A head that needed this many files linked is stored too. Fewer are linked again faster than it is written."""


class Index:
    def __init__(
        self, cache_dir: Path | None, rules: FileRules, progress: Progress | None = None, recent: Recent | None = None
    ) -> None:
        self._recent = recent or Recent()
        self._cache = Cache(cache_dir) if cache_dir else None
        self._rules = rules
        self._progress = progress
        self._store = FactStore(self._cache, progress)

    @property
    def notices(self) -> list[str]:
        return self._cache.notices if self._cache else []

    @contextmanager
    def open(self) -> Iterator[None]:
        """Sides may be made and read within this. It ends by writing the new facts to the cache."""
        with _deep_recursion(), closing(self._store):
            yield

    def graph(self, tree: Tree) -> Graph:
        with self.open():
            return self.side(tree).graph()

    @contextmanager
    def sides(self, *trees: Tree) -> Iterator[list[Side]]:
        """Some revisions as they are linked, each from the one before, for questions about their names."""
        with self.open():
            sides: list[Side] = []
            for tree in trees:
                sides.append(self.side(tree, base=sides[-1] if sides else None))
            yield sides

    def facts(self, tree: Tree, paths: Iterable[str]) -> Mapping[str, Facts]:
        """What some source files say, each taken alone."""
        with self.open():
            return self._store.facts(tree, paths)

    def side(self, tree: Tree, *, base: Side | None = None) -> Side:
        """A file that was edited since `base` and cannot be read keeps the facts that it had there."""
        revision = Revision(tree, self._rules, self._store)
        problems = stand_in_for_unreadable(base.revision, revision) if base else {}
        name = revision.name()
        held = self._recent.get(name) or self._recent.add(name, self._link(revision, name))
        return Side(revision, held.linked, problems, partial(self._graph, held))

    def _link(self, revision: Revision, name: str) -> Held:
        marks = revision.marks()
        known = self._recent.nearest(marks)
        previous, distance = (known.linked, len(marks ^ known.marks)) if known else (None, len(marks) + 1)
        with self.stage("Loading"):
            stored = self._cache.nearest(name, marks, distance) if self._cache else None
        if stored:
            previous, is_exact = stored
            if is_exact:
                return Held(marks, previous)
        with self.stage("Linking"):
            linked, count = link(revision, previous)
        if self._cache and (known is None or count >= _WORTH_KEEPING):
            with self.stage("Storing"):
                self._cache.add_linked(name, marks, linked)
        return Held(marks, linked)

    def _graph(self, held: Held) -> Graph:
        if held.graph is None:
            graph = held.linked.graph(beside=self._recent.graph)
            if self._recent.graph:
                graph.take_after(self._recent.graph)
            elif self._cache and len(graph.files) >= _WORTH_KEEPING:
                marks = {crc32(digest) for digest in graph.digests.values()}
                graph.index_from(stored := self._cache.nearest_index(marks) or IndexedGraph.empty())
                if len(stored.outdated(graph.files, graph.digests)) >= _WORTH_KEEPING:
                    self._cache.add_index(marks, graph.indexed)
            held.graph = self._recent.graph = graph
        return held.graph

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        if self._progress:
            self._progress(name, 0, 1)
        yield
        if self._progress:
            self._progress(name, 1, 1)


@contextmanager
def _deep_recursion() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
