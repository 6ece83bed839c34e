"""The requests for an operation that a schema describes, and that no handler of the repository is seen to serve."""

from collections.abc import Iterator

from aftershock.diff.breaks.delta import Delta
from aftershock.diff.schemas.files import document, is_schema
from aftershock.index.side import Side
from aftershock.languages import suffix_of
from aftershock.model.change import Break
from aftershock.model.endpoints import Endpoint, Exposed, fit, parse_path
from aftershock.model.graph import Basis, Edge


def requests_of_schemas(delta: Delta) -> tuple[list[Edge], list[Break]]:
    """Those whose operation is edited, and those whose operation is gone."""
    edges, breaks = list[Edge](), list[Break]()
    edited = [path for path in sorted(delta.edited) if is_schema(path)]
    if not (before := [*_routes(delta.base, edited)]):
        return edges, breaks
    suffixes = {suffix_of(it.definition.partition("::")[0]) for it in before}
    was, handled = Exposed(before), Exposed((*delta.graph.endpoints, *(it for _, it in delta.base.linked.endpoints())))
    now = Exposed(_routes(delta.head, [path for path in delta.graph.files if suffix_of(path) in suffixes]))
    for call in delta.graph.endpoints:
        if (call.kind, call.role) != ("api", "consumes") or call.is_public or handled.serving(call):
            continue
        old, new = was.serving(call), now.serving(call)
        for route in (it for it in new if it.definition in delta.changed):
            edges.append(Edge(call.definition, route.definition, "references", "inferred", call.line, Basis.REMOTE))
        if old and (found := fit(old[0], call)) and not any((fit(it, call) or found)[:3] >= found[:3] for it in new):
            path = old[0].definition.partition("::")[0]
            doubt = "" if found.is_whole and found.is_spelled and not new else "it means another route"
            doubt = doubt if path in delta.graph.files else "the server still has it"
            reason = f"calls {old[0]}, which {path} no longer describes"
            breaks.append(Break(call.definition, old[0].definition, call.line, reason, doubt=doubt))
    return edges, breaks


def _routes(side: Side, paths: list[str]) -> Iterator[Endpoint]:
    for path in paths:
        for name, route in document(side, path).routes if side.revision.role(path) != "test" else ():
            verbs, address = parse_path(route)
            yield Endpoint("api", "exposes", address, verbs, f"{path}::{name}", 0)
