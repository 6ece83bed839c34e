"""Keep the files and their imports in step with a revision."""

import itertools
from collections.abc import Callable, Collection, Container, Iterable
from functools import lru_cache
from typing import Final

from msgspec.structs import replace

from aftershock.model.graph import Graph
from aftershock.review.memory import records
from aftershock.review.memory.checkout import ABSENT, Revisions
from aftershock.review.memory.records import FileRecord, file_id, read
from aftershock.review.stores.interface import Batch, Edge, GraphStore, Node, Unlink, storable
from aftershock.review.stores.submission import File, PushSummary

WHOLE: Final = 1000
"""Up to so many source files, a push syncs them all."""
_FAR_BEHIND: Final = 0.25


def imports_of(graph: Graph, path: str) -> tuple[str, ...]:
    """The other source files that one imports."""
    targets = (graph.definitions.get(edge.target) for edge in graph.files[path].edges if edge.kind == "imports")
    return tuple(sorted({storable(it.path) for it in targets if it and it.path != path}))


def sync_all(store: GraphStore, graph: Graph, files: Iterable[str]) -> int:
    """`files` are all the paths of the revision. Returns how many of them are source files."""
    sources = {storable(path): File(imports=imports_of(graph, path)) for path in graph.files}
    known = dict.fromkeys(map(storable, files), File()) | sources
    store.transact(lambda batch: _sync(store.all("FILE"), sources, lambda path: known.get(path, ABSENT), batch))
    return len(sources)


def sample_for(identity: str, sources: int) -> str:
    """How the ids start of the files that a push syncs beside its own."""
    return identity[: next(digits for digits in itertools.count() if sources <= WHOLE * 16**digits)]


class PushSync:
    """The sync of one push, over all its attempts to write. It reads no more of a large repository than of a small.

    It syncs the files of the change, and a sample of the others: those whose id starts as the push's digest does. So
    what changed outside any review is caught up with in time, and at once if the sample shows memory to be far behind.
    """

    def __init__(self, store: GraphStore, push: PushSummary, revisions: Revisions) -> None:
        self._store, self._push, self._revisions = store, push, revisions
        self._prefix = push.sample
        self._first_look: tuple[str, list[Node]] | None = None
        self._stored: list[Node] = []

    def plan(self, batch: Batch) -> None:
        """A retry leaves alone what another writer has synced since the first attempt.

        Branches differ in their files, so writers that undid each other's syncs would never stop conflicting.
        """
        stored, paths = self._read()
        if self._first_look is None or self._first_look[0] != self._prefix:
            self._first_look, overtaken = (self._prefix, stored), set()
        else:
            overtaken = {node.id for node in set(stored).difference(self._first_look[1])}
        self._stored = stored
        _sync(stored, paths, self._revisions.file, batch, overtaken)

    def stale(self, *, everywhere: bool) -> list[str]:
        """The ids of the stored files that the push lacks: of those that were read, or of all."""
        stored = self._store.all("FILE") if everywhere and self._prefix else self._stored
        return [node.id for node in stored if not self._revisions.file(node.key).at_head]

    def _read(self) -> tuple[list[Node], Collection[str]]:
        """The stored nodes, and the source files, that are to be synced."""
        part = self._store.all("FILE", self._prefix)
        sample = self._sources(self._revisions.paths(self._prefix))
        if not self._prefix:
            return part, sample
        own = self._push.touched.union(self._push.old_paths.values())
        known = {node.key: read(node, FileRecord) for node in part}
        behind = [
            path
            for path in sample - own
            if path not in known
            or known[path].gone
            or known[path].imports != _digest(self._revisions.file(path).imports)
        ]
        if len(behind) > _FAR_BEHIND * len(sample):
            self._prefix = ""
            return self._read()
        nodes = {node.id: node for node in part} | self._store.get([file_id(path) for path in own])
        return list(nodes.values()), sample | self._sources(own)

    def _sources(self, paths: Iterable[str]) -> set[str]:
        return {path for path in paths if self._revisions.file(path).imports is not None}


def _sync(
    stored: list[Node],
    paths: Collection[str],
    file_at: Callable[[str], File],
    batch: Batch,
    overtaken: Container[str] = (),
) -> None:
    """A stale file loses its imports, and goes unless it has a history: it may be missing only on this branch.

    Those of the `paths` that are not `stored` are added. The `overtaken` ids are left as a later sync has left them.
    """
    nodes = {node.key: node for node in stored}
    covered, beyond = nodes.keys() | set(paths), set[str]()
    for path in covered:
        node = nodes.get(path) or records.file_node(path)
        if node.id in overtaken:
            continue
        file = file_at(path)
        before = read(node, FileRecord)
        gone, imports = not file.at_head, _digest(file.imports)
        if node.revision and gone == before.gone and imports == before.imports:
            continue
        after = replace(before, gone=gone, imports=imports)
        batch.put.append(records.revised(node, after))
        if after.imports != before.imports:
            targets = file.imports or ()
            batch.unlink.append(Unlink(node.id, "IMPORTS"))
            batch.link += [Edge(node.id, "IMPORTS", file_id(target)) for target in targets]
            beyond.update(target for target in targets if target not in covered)
        if after.gone and not before.gone and not before.commits:
            batch.prune.append(node.id)
    batch.ensure += map(records.file_node, beyond)


@lru_cache(maxsize=2 * WHOLE)  # a server is told the same by each push
def _digest(imports: tuple[str, ...] | None) -> str:
    return records.digest(*imports) if imports else ""
