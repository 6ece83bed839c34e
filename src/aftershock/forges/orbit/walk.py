"""Walk back from the changed definitions, a hop at a time, until nothing new joins.

That finds the radius at any number of hops, and every test that reaches any of it, with no need to ask what each test
calls. A caller in a file that the head lacks is left out.
"""

from collections.abc import Iterable
from typing import Final, Literal

from aftershock.forges.orbit.edits import TreeDiff
from aftershock.forges.orbit.outline import Outline
from aftershock.forges.orbit.queries import Node, Orbit
from aftershock.forges.orbit.readiness import Index, NotReadyError
from aftershock.model.graph import Basis, Edge, EdgeKind
from aftershock.model.graph.traversal import grouped

MOST_DEFINITIONS: Final = 50_000
"""No further hop starts once so many are reached. Their callers take 200 queries or more, and each costs credits."""


class Walk:
    """Every path, id and line here is of the old side."""

    def __init__(self, orbit: Orbit, diff: TreeDiff, index: Index) -> None:
        self._orbit, self._diff, self._index = orbit, diff, index
        self._changed = {edit.old_path for edit in diff.edits}
        self._outline_of: dict[str, Outline] = {}
        self.outlines: dict[str, Outline] = {}
        self.reached: set[str] = set()
        self.edges: set[Edge] = set()
        self.is_cut = False

    def read_outlines(self, paths: Iterable[str]) -> None:
        wanted = set(paths) - self.outlines.keys()
        by_path = grouped((node.file_path, node) for node in self._orbit.definitions(wanted))
        for path in wanted:
            self._index.require_same_commit(by_path.get(path, ()))
            self._keep(Outline(path, by_path.get(path, ())))

    def run(self, seeds: Iterable[str]) -> None:
        frontier = self._with_enclosing(seeds)
        while frontier and len(self.reached) < MOST_DEFINITIONS:
            self.reached |= frontier
            frontier = self._with_enclosing(self._callers(frontier, "Definition")) - self.reached
        modules = self._callers(self.reached, "File")  # nothing calls a file, so one round serves for every hop
        self.reached |= frontier | modules
        self.is_cut = bool(frontier) or self._orbit.overflowed
        written = {(edge.source, edge.target) for edge in self.edges if edge.basis == Basis.WRITTEN}
        self.edges = {it for it in self.edges if it.basis == Basis.WRITTEN or (it.source, it.target) not in written}

    def _keep(self, outline: Outline) -> None:
        self.outlines[outline.path] = outline
        self._outline_of |= dict.fromkeys(outline.definitions, outline)

    def _with_enclosing(self, ids: Iterable[str]) -> set[str]:
        """A nested function runs for the one around it, and a constructor for whatever calls its class."""
        found = list(ids)
        for id in found:  # grows as it goes
            outline = self._outline_of[id]
            parent = outline.definitions.get(outline.definitions[id].parent)
            if parent and (id in outline.constructors or outline.unit_of(id).id != id):
                self.edges.add(Edge(parent.id, id, "calls", "exact", parent.start_line, Basis.CONTAINS))
                found.append(parent.id)
        return set(found)

    def _callers(self, ids: set[str], label: Literal["Definition", "File"]) -> set[str]:
        targets = {theirs: id for id in ids for theirs in self._outline_of[id].theirs.get(id, ())}
        found, links = self._orbit.callers(targets, label)
        self._index.require_same_commit(found)
        nodes = {node.id: node for node in found if node.type == label}
        if any(link.from_id not in nodes or link.to_id not in targets for link in links):
            raise NotReadyError("Orbit's index is partial: it has edges without their nodes")
        callers = {link.from_id: nodes[link.from_id] for link in links if self._is_in_graph(nodes[link.from_id])}
        self.read_outlines(node.file_path for node in callers.values() if label == "Definition")

        sources = set()
        for link in (link for link in links if link.from_id in callers):
            source = self._id_of(callers[link.from_id])
            kind: EdgeKind = "extends" if link.type == "EXTENDS" else "calls"
            line = self._outline_of[source].definitions[source].start_line  # Orbit does not say where the call is
            self.edges.add(Edge(source, targets[link.to_id], kind, "exact", line))
            sources.add(source)
        return sources

    def _is_in_graph(self, node: Node) -> bool:
        path = node.file_path or node.path
        return self._diff.is_source(path) and (path in self._diff.head.files or path in self._changed)

    def _id_of(self, node: Node) -> str:
        if node.type == "File":
            if node.path not in self.outlines:
                self._keep(Outline(node.path))
            return self.outlines[node.path].module
        outline = self.outlines[node.file_path]
        if node.id not in outline.ours and not self._orbit.overflowed:
            raise NotReadyError(f"Orbit's index is partial: it lacks definitions of {node.file_path!r}")
        return outline.ours.get(node.id, outline.module)
