"""One repository at one commit, as far as others need to know it."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from msgspec import Struct

from aftershock.model.endpoints import Endpoint
from aftershock.model.graph import NOT_RUN_BY_TESTS, Definition, Edge, FileGraph, Graph
from aftershock.model.graph.traversal import breadth_first
from aftershock.model.system.surface import NameUse, PublicApi, Uses


class UnreadableError(Exception):
    """Why a repository's surface could not be had: a sentence with the cause and the fix, and no absolute path."""


class Surface(Struct, frozen=True, dict=True):
    repo: str
    commit: str
    api: PublicApi
    graph: Graph
    endpoints: tuple[Endpoint, ...]
    """Those of production code, exposed and consumed."""
    uses: Mapping[str, Uses] = {}
    """By id, in the order of the definitions, what each uses from outside the repository."""
    unread: tuple[str, ...] = ()
    """The source files that could not be read in full, so that uses in them may be missing."""

    def name_uses(self) -> Iterator[tuple[Definition, NameUse]]:
        return ((self.graph.definitions[id], use) for id, uses in self.uses.items() for use in uses.name_uses)

    def outgoing(self, id: str) -> list[Edge]:
        """The edges that a surface file keeps, so that our own graph is traced just as a loaded one is."""
        return [it for it in self.graph.outgoing(id) if is_kept(it) and it.target in self.graph.definitions]

    def is_aside(self, id: str) -> bool:
        """Whether a definition is in an example or a script: auxiliary, and neither offered nor used by the product."""
        return self.graph.role(id) == "auxiliary" and self.graph.path_of(id) not in self._product

    @cached_property
    def _product(self) -> Mapping[str, object]:
        """The paths of the production files, and of the generated or vendored ones that go with them."""
        graph = self.graph

        def imported_by(path: str) -> Iterator[str]:
            edges = graph.files[path].edges if path in graph.files else ()
            return (graph.path_of(edge.target) for edge in edges if edge.kind == "imports" and is_kept(edge))

        production = (path for path, file in graph.files.items() if file.role == "production")
        return breadth_first((*production, *map(graph.path_of, self.api.modules.values())), imported_by)


def own_surface(repo: str, graph: Graph, api: PublicApi) -> Surface:
    """Ours, which serves only as a provider, and so needs no tests and no uses."""
    files = {path: file for path, file in graph.files.items() if file.role != "test"}
    return Surface(repo, "", api, Graph(files), shipped_endpoints(graph))


def is_kept(edge: Edge) -> bool:
    return edge.basis not in NOT_RUN_BY_TESTS


def shipped_endpoints(graph: Graph) -> tuple[Endpoint, ...]:
    return tuple(it for file in graph.files.values() for it in file.endpoints if _is_shipped(graph, file, it))


def _is_shipped(graph: Graph, file: FileGraph, endpoint: Endpoint) -> bool:
    """A generated client's calls count too, if production code makes them."""
    if file.role == "auxiliary" and endpoint.role == "consumes":
        return any(graph.role(edge.source) == "production" for edge in graph.incoming(endpoint.definition))
    return file.role == "production"
