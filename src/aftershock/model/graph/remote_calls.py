"""Edges from the code that calls a route to the handler that serves it, in whatever languages the two are.

They are made from `FileGraph.endpoints` alone. We err towards too few: a call to another host makes none, nor
does an address that fits many routes. A match that leaves room for doubt is only `possible`.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Final

from aftershock.model.endpoints import Endpoint, Exposed, fit
from aftershock.model.graph import Basis, Confidence, Edge, FileGraph
from aftershock.model.samples import PROGRAMS, Sample, is_sample
from aftershock.model.wiring.routes import ANY_REST

_MAX_ROUTES: Final = 6
"""An address that fits more routes equally well says too little."""
_PROGRAM: Final = re.compile(r"((apps|services|packages|libs|src|cmd)/)*[^/]*")

Placed = tuple[FileGraph, Endpoint]


class Routes:
    """The routes of a revision. A sample application's are apart from the product's."""

    def __init__(self, placed: Iterable[Placed]) -> None:
        self._files = {each: file for file, each in placed if (each.kind, each.role) == ("api", "exposes")}
        served = [(each, _is_sample(file)) for each, file in self._files.items() if file.role != "test"]
        self._tables = {side: Exposed(each for each, apart in served if apart == side) for side in (False, True)}

    def called(self, file: FileGraph, call: Endpoint) -> dict[Endpoint, Confidence]:
        if (call.kind, call.role) != ("api", "consumes") or call.is_public:
            return {}
        routes = self._tables[_is_sample(file)].serving(call)
        names = {route.name for route in routes}
        if len(names) > _MAX_ROUTES:
            return {}
        found = {route: self._confidence(file, call, route) for route in routes}
        return {route: "possible" if len(names) > 2 else each for route, each in found.items() if each}

    def edge(self, file: FileGraph, call: Endpoint, route: Endpoint, confidence: Confidence) -> Edge:
        """Only a test's own request to its own program shows that a handler runs."""
        is_run = file.role == "test" and file.language == self._files[route].language
        basis = Basis.CALLBACK if is_run else Basis.REMOTE
        return Edge(call.definition, route.definition, "calls", confidence, call.line, basis)

    def _confidence(self, file: FileGraph, call: Endpoint, route: Endpoint) -> Confidence | None:
        found, server = fit(route, call), self._files[route]
        if found is None:
            return None
        if file.role != "test" and call.name.startswith(f"/{ANY_REST}") and file.language == server.language:
            # A base that we do not know may be a third party's, and most likely is if the caller is the server.
            is_own, is_plain = _program(file) == _program(server), found.is_whole and found.is_spelled
            if is_own and not is_plain:
                return None
            if found.agreed == 1 and (not is_plain or (is_own and not found.gateways)):
                return "possible"
        return "inferred" if found.is_spelled else "possible"


def link_calls(files: Mapping[str, FileGraph]) -> set[str]:
    """Returns the paths of the files that gained edges."""
    placed = [(file, endpoint) for file in files.values() for endpoint in file.endpoints]
    routes = Routes(placed)
    found: dict[str, list[Edge]] = {}
    for file, call in placed:
        for route, confidence in routes.called(file, call).items():
            if route.definition != call.definition:
                found.setdefault(file.path, []).append(routes.edge(file, call, route, confidence))
    for path, edges in found.items():
        best = {(edge.source, edge.target, edge.kind): edge for edge in sorted(edges, reverse=True)}
        own = {(edge.source, edge.target, edge.kind): edge for edge in files[path].edges}
        files[path].edges = sorted((best | own).values())
    return set(found)


def _is_sample(file: FileGraph) -> bool:
    """Below `src`, such a folder is part of a package's name, as in `com/example`."""
    above_source = f"/{file.path}".partition("/src/")[0] + "/"
    return file.role != "production" and is_sample(above_source, *PROGRAMS, Sample.DOCS)


def _program(file: FileGraph) -> str:
    found = _PROGRAM.match(file.path)
    return found[0] if found else ""
