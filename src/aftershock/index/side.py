"""A linked revision, such as one of the two that a change lies between."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

from aftershock.index import files
from aftershock.index.revision import Revision
from aftershock.link import Program
from aftershock.model.errors import AftershockError
from aftershock.model.graph import Graph

if TYPE_CHECKING:
    from aftershock.model.system.surface import PublicApi, Uses


@dataclass
class Side:
    revision: Revision
    linked: Program
    problems: dict[str, str]
    """Why each edited file that cannot be read is so."""
    make_graph: Callable[[], Graph]

    def graph(self) -> Graph:
        graph = _checked(self.make_graph(), self.revision)
        unread = {path: replace(graph.files[path], problem=problem) for path, problem in self.problems.items()}
        return graph.with_files(unread) if unread else graph

    def target(self, importer: str, specifier: str) -> str:
        record = self.linked.files.get(importer)
        known = record.targets.get(specifier) if record else None
        return known or self.revision.project(importer).resolve(importer, specifier)

    def public_api(self) -> "PublicApi":
        return self.linked.public_api(self.revision)

    def external_uses(self, graph: Graph) -> "dict[str, Uses]":
        return self.linked.external_uses(self.revision, graph)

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
