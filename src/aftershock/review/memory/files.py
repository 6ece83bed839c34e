"""Keep the files and their imports in step with a revision."""

import itertools
from collections.abc import Collection, Container, Iterable, Mapping
from typing import Final

from msgspec.structs import replace

from aftershock.model.graph import Graph
from aftershock.review.memory import records
from aftershock.review.memory.push import Push
from aftershock.review.memory.records import FileRecord, file_id, read
from aftershock.review.stores.interface import Batch, Edge, GraphStore, Node, Unlink, storable

WHOLE: Final = 1000
"""Up to so many source files, a push syncs them all."""
_FAR_BEHIND: Final = 0.25

Imports = Mapping[str, list[str]]


def _imports_of(graph: Graph) -> dict[str, list[str]]:
    """Each source file, with the others that it imports."""
    found = {}
    for path, file in graph.files.items():
        targets = (graph.definitions.get(edge.target) for edge in file.edges if edge.kind == "imports")
        found[storable(path)] = sorted({storable(it.path) for it in targets if it and it.path != path})
    return found


def sync_all(store: GraphStore, graph: Graph, files: Iterable[str]) -> int:
    """`files` are all the paths of the revision. Returns how many of them are source files."""
    imports, present = _imports_of(graph), set(map(storable, files))
    store.transact(lambda batch: _sync(store.all("FILE"), imports, present, imports, batch))
    return len(imports)


class PushSync:
    """The sync of one push, over all its attempts to write. It reads no more of a large repository than of a small.

    It syncs the files of the change, and a sample of the others: those whose id starts as the push's digest does. So
    what changed outside any review is caught up with in time, and at once if the sample shows memory to be far behind.
    """

    def __init__(self, store: GraphStore, push: Push) -> None:
        self._store, self._push = store, push
        self._imports = _imports_of(push.graph)
        digits = next(digits for digits in itertools.count() if len(self._imports) <= WHOLE * 16**digits)
        self._prefix = push.identity[:digits]
        self._first_look: tuple[str, set[Node]] | None = None
        self._stored: list[Node] = []

    def plan(self, batch: Batch) -> None:
        """A retry leaves alone what another writer has synced since the first attempt.

        Branches differ in their files, so writers that undid each other's syncs would never stop conflicting.
        """
        stored, paths = self._read()
        if self._first_look is None or self._first_look[0] != self._prefix:
            self._first_look = self._prefix, set(stored)
        overtaken = {node.id for node in set(stored) - self._first_look[1]}
        self._stored = stored
        _sync(stored, paths, self._push.head.paths, self._imports, batch, overtaken)

    def stale(self, *, everywhere: bool) -> list[str]:
        """The ids of the stored files that the push lacks: of those that were read, or of all."""
        stored = self._store.all("FILE") if everywhere and self._prefix else self._stored
        return [node.id for node in stored if node.key not in self._push.head.paths]

    def _read(self) -> tuple[list[Node], Collection[str]]:
        """The stored nodes, and the source files, that are to be synced."""
        part = self._store.all("FILE", self._prefix)
        if not self._prefix:
            return part, self._imports
        own = self._push.touched.union(self._push.old_paths.values())
        sample = {path for path in self._imports if file_id(path).startswith(f"FILE:{self._prefix}")}
        known = {node.key: read(node, FileRecord) for node in part}
        behind = [
            path
            for path in sample - own
            if path not in known or known[path].gone or known[path].imports != _digest(self._imports[path])
        ]
        if len(behind) > _FAR_BEHIND * len(sample):
            self._prefix = ""
            return self._read()
        nodes = {node.id: node for node in part} | self._store.get([file_id(path) for path in own])
        return list(nodes.values()), sample | (own & self._imports.keys())


def _sync(
    stored: list[Node],
    paths: Collection[str],
    present: Container[str],
    imports: Imports,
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
        targets = imports.get(path, [])
        before = read(node, FileRecord)
        after = replace(before, gone=path not in present, imports=_digest(targets))
        if after != before or not node.revision:
            batch.put.append(records.revised(node, after))
        if after.imports != before.imports:
            batch.unlink.append(Unlink(node.id, "IMPORTS"))
            batch.link += [Edge(node.id, "IMPORTS", file_id(target)) for target in targets]
            beyond.update(target for target in targets if target not in covered)
        if after.gone and not before.gone and not before.commits:
            batch.prune.append(node.id)
    batch.ensure += map(records.file_node, beyond)


def _digest(targets: list[str]) -> str:
    return records.digest(*targets) if targets else ""
