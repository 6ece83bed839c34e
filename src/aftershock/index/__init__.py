"""The graph of a revision, and what differs between two, with as little work as the cache allows."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Final

from msgspec.structs import replace

from aftershock.graph.linked import Linked
from aftershock.graph.linker import link
from aftershock.index import files
from aftershock.index.baseline import reach_may_differ, roles_at_base
from aftershock.index.cache import Cache
from aftershock.index.comparison import Side, compare
from aftershock.index.extraction import RECURSION_LIMIT
from aftershock.index.revision import FactStore, Progress, Revision
from aftershock.index.unreadable import problems_of
from aftershock.model.change import Change
from aftershock.model.errors import AftershockError
from aftershock.model.facts import Facts
from aftershock.model.graph import Graph
from aftershock.model.policy import FileRules
from aftershock.model.tree import Tree

__all__ = ["Index"]

_WORTH_KEEPING: Final = 40
"""A head that needed this many files linked is stored too. Fewer are linked again faster than it is written."""


class Index:
    def __init__(
        self, cache_dir: Path | None, rules: FileRules, progress: Progress | None = None, *, embedded: bool = False
    ) -> None:
        """With `embedded`, `graph` and `sides` take the code within markup for source too."""
        self._embedded = embedded
        self._cache = Cache(cache_dir) if cache_dir else None
        self._rules = rules
        self._progress = progress
        self._store = FactStore(self._cache, progress)

    @property
    def notices(self) -> list[str]:
        return self._cache.notices if self._cache else []

    def graph(self, tree: Tree) -> Graph:
        with _room(), closing(self._store):
            revision = Revision(tree, self._rules, self._store, embedded=self._embedded)
            return _checked(self._link(revision).graph(), revision)

    def compare(self, base: Tree, head: Tree) -> tuple[Graph, Change, Graph | None]:
        """The head's graph; the change; and the base's graph, unless its tests plainly reach the same."""
        with _room(), closing(self._store):
            was, now, graph, change = self._compare(base, head)
            change = replace(change, baseline=roles_at_base(was, graph, change.files))
            return graph, change, was.linked.graph(beside=(now.linked, graph)) if reach_may_differ(was, now) else None

    def changes(self, bases: Iterable[Tree], head: Tree) -> list[Change]:
        """From each of some bases to one head, which is linked once."""
        with _room(), closing(self._store):
            changes, known = [], None
            for base in bases:
                _, now, _, change = self._compare(base, head, known)
                known = now.linked, now.revision
                changes.append(change)
            return changes

    @contextmanager
    def sides(self, *trees: Tree) -> Iterator[list[Side]]:
        """Some revisions as they are linked, each from the one before, for questions about their names."""
        with _room(), closing(self._store):
            sides: list[Side] = []
            for tree in trees:
                revision = Revision(tree, self._rules, self._store, embedded=self._embedded)
                known = (sides[-1].linked, sides[-1].revision) if sides else None
                if known:
                    _stand_in_for_unread(known[1], revision)
                sides.append(Side(revision, self._link(revision, known)))
            yield sides

    def facts(self, tree: Tree, paths: Iterable[str]) -> Mapping[str, Facts]:
        """What some source files say, each taken alone."""
        with _room(), closing(self._store):
            return self._store.facts(tree, paths)

    def _compare(
        self, base: Tree, head: Tree, known: tuple[Linked, Revision] | None = None
    ) -> tuple[Side, Side, Graph, Change]:
        before, after = (Revision(tree, self._rules, self._store) for tree in (base, head))
        old = self._link(before, known)
        problems = _stand_in_for_unread(before, after)
        new = self._link(after, known if known and known[1].name() == after.name() else (old, before))
        with self._stage("Comparing"):
            graph = _checked(new.graph(), after)
            for path, problem in problems.items():
                graph.files[path].problem = problem
                graph.digests.pop(path, None)
            was, now = Side(before, old), Side(after, new)
            return was, now, graph, compare(was, now, graph, problems, lambda: self._with_embedded(was, now))

    def _with_embedded(self, base: Side, head: Side) -> Side:
        """The head, with the code within its markup."""
        revision = Revision(head.revision.tree, self._rules, self._store, embedded=True)
        _stand_in_for_unread(base.revision, revision)
        return Side(revision, self._link(revision, (head.linked, head.revision)))

    def _link(self, revision: Revision, known: tuple[Linked, Revision] | None = None) -> Linked:
        name, marks = revision.name(), revision.marks()
        previous, distance = (known[0], len(marks ^ known[1].marks())) if known else (None, len(marks) + 1)
        if known and name == known[1].name():
            return known[0]
        with self._stage("Loading"):
            stored = self._cache.nearest(name, marks, distance) if self._cache else None
        if stored:
            previous, is_exact = stored
            if is_exact:
                return previous
        with self._stage("Linking"):
            linked, count = link(revision, previous)
        if self._cache and (known is None or count >= _WORTH_KEEPING):
            with self._stage("Storing"):
                self._cache.add_linked(name, marks, linked)
        return linked

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        if self._progress:
            self._progress(name, 0, 1)
        yield
        if self._progress:
            self._progress(name, 1, 1)


def _stand_in_for_unread(before: Revision, after: Revision) -> dict[str, str]:
    """Returns why each edited file that cannot be read is so."""
    edited = [path for path, blob in after.blobs.items() if before.blobs.get(path) != blob]
    problems = problems_of(after, edited)
    for path in problems.keys() & before.blobs.keys():
        after.stand_in(path, before.tree)  # so that nothing is falsely removed or broken
    return problems


def _checked(graph: Graph, revision: Revision) -> Graph:
    """Refuse a graph that is empty though there is source, since every change would pass."""
    odd = (path for path in sorted(revision.tree.files.keys() - revision.blobs.keys()) if not path.isascii())
    graph.left_out = {path: files.BAD_NAME for path in odd if files.is_source(path) and not revision.is_ignored(path)}
    if any(not file.problem or len(file.definitions) > 1 for file in graph.files.values()):
        return graph
    if graph.files:
        file = next(iter(graph.files.values()))
        raise AftershockError(f"No source file could be analysed: {file.path!r} {file.problem}. Fix it and try again.")
    if any(files.is_source(path) and revision.is_ignored(path) for path in revision.tree.files):
        raise AftershockError("The policy ignores every source file. Narrow `files.ignore` in it.")
    return graph


@contextmanager
def _room() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
