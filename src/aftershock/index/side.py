"""A linked revision, such as one of the two that a change lies between."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from aftershock.index import files
from aftershock.index.revision import Revision
from aftershock.link.incremental.linked import Linked, RecordedWorld
from aftershock.model.errors import AftershockError
from aftershock.model.graph import Graph

if TYPE_CHECKING:
    from aftershock.model.system.surface import Offer, Uses


@dataclass
class Side:
    revision: Revision
    linked: Linked
    problems: dict[str, str]
    """Why each edited file that cannot be read is so."""

    def graph(self) -> Graph:
        graph = _checked(self.linked.graph(), self.revision)
        for path, problem in self.problems.items():
            graph.files[path].problem = problem
            graph.digests.pop(path, None)
        return graph

    @cached_property
    def world(self) -> RecordedWorld:
        return RecordedWorld(self.linked.records, self.linked.submodules)

    def target(self, importer: str, specifier: str) -> str:
        record = self.linked.records.get(importer)
        known = record.targets.get(specifier) if record else None
        return known or self.revision.project(importer).resolve(importer, specifier)

    def offer(self) -> "Offer":
        """What other repositories can import."""
        from aftershock.link.surface.offer import offer_of

        return offer_of(self.revision, self.world)

    def external_uses(self, graph: Graph) -> "dict[str, Uses]":
        """By definition, what it uses from outside the repository."""
        from aftershock.link.surface.external_uses import uses_of

        return uses_of(self.revision, self.world, graph)

    def text(self, path: str) -> bytes:
        """Empty for a file that this revision lacks."""
        return self.revision.tree.read(path) if self.revision.blob(path) else b""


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
