"""The routes and topics that a change takes away, and what that does to the code that still uses them.

A caller is broken only if a route certainly served it at the base and none can at the head. Any other caller whose
route is gone, and that no other route is seen to serve, is a doubt. The code that is not read is searched as text.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from aftershock.diff.breaks.static_files import static_file
from aftershock.diff.text.files import unread_files
from aftershock.diff.text.routes import spelled_routes
from aftershock.index.side import Side
from aftershock.model.change import Break, Change, ChangedDefinition, ChangedFile
from aftershock.model.endpoints import Endpoint, Exposed, covers, fit
from aftershock.model.facts import Trait
from aftershock.model.graph import Basis, Edge, FileGraph, Graph
from aftershock.model.graph.remote_calls import Placed, Routes
from aftershock.model.wiring import PAGE
from aftershock.model.wiring.routes import ANY_REST
from aftershock.model.wiring.text import HOLE


class Withdrawals(NamedTuple):
    endpoints: tuple[Endpoint, ...] = ()
    redirected: tuple[Edge, ...] = ()
    breaks: tuple[Break, ...] = ()


def withdrawals(
    base: Side, head: Side, graph: Graph, files: Sequence[ChangedFile], changed: Sequence[ChangedDefinition]
) -> Withdrawals:
    if head.linked.has_endpoints_of(base.linked):
        return Withdrawals()
    before = base.linked.endpoints()
    after = [(file, endpoint) for file in graph.files.values() for endpoint in file.endpoints]
    gone = _gone(_offered(before), _offered(after))
    doubts = _Doubts(base, head, graph, files, [each for _, each in before])
    moved = {item.old_id: item.definition.id for item in changed if item.old_id}
    paths = {file.path for file in files}
    was, now = Routes(before), Routes(after)
    routes = [each for each in gone if each.kind == "api"]
    names = {each.name for each in routes}
    unread = (file for file in unread_files(base, head, graph, None) if file.is_code) if routes else ()
    redirected = {*_left_behind(graph, gone), *_taken_over(_offered(before), _offered(after))}
    breaks: dict[tuple[str, str, str, bool], Break] = {}
    for file, call in after:
        served = was.called(file, call)
        serving = now.called(file, call) if served else {}
        kept = {(route.name, route.definition) for route in serving}
        lost = sorted(each for each in served if (each.name, moved.get(each.definition, each.definition)) not in kept)
        redirected |= {was.edge(file, call, route, served[route]) for route in lost}
        if not lost:
            continue
        # The handler, and not its class or its middleware.
        use = _break(
            file, call, max(lost, key=lambda it: (graph.path_of(it.definition) in paths, len(it.definition), it))
        )
        heirs = {it: each for it, each in serving.items() if not doubts.is_stopgap(it, lost[0], call)}
        fitting = [confidence for it, confidence in heirs.items() if _still_fits(lost[0], it, call)]
        if served[lost[0]] == "inferred" and not fitting:
            doubt = next(filter(None, (doubts.about(route, call) for route in lost)), "")
        elif any(it.name in names for it in lost) and not fitting:
            doubt = "it means another route"
        else:
            continue
        breaks.setdefault((use.id, use.missing, use.route, bool(doubt)), replace(use, doubt=doubt))
    edited = {item.definition.id for item in changed}
    uses = sorted(edge for edge in redirected if edge.source not in edited)
    return Withdrawals(tuple(gone), tuple(uses), (*breaks.values(), *spelled_routes(unread, routes)))


def _break(file: FileGraph, call: Endpoint, route: Endpoint) -> Break:
    reason = f"calls {replace(route, verbs=call.verbs)}, which {route.definition} no longer serves"
    # A test's request goes to this program, wherever else the route may be served now, so no waiver can name it.
    called = "" if file.role == "test" else str(replace(route, verbs=call.verbs or route.verbs))
    return Break(call.definition, route.definition, call.line, reason, called)


def doubted(base: Side, head: Side, graph: Graph, change: Change) -> Iterator[Endpoint]:
    """Of what a change withdraws, that which may be served or published all the same."""
    doubts = _Doubts(base, head, graph, change.files, [each for _, each in base.linked.endpoints()])
    edited = [file.path for file in change.files if file.category != "prose" and file.role != "test"]
    for it in change.withdrawn:
        # A topic that is still spelled may be published in a way that we do not read.
        spelled = re.compile(rb"(?<![\w.:/-])%s(?![\w.:/-])" % re.escape(it.name.encode()))
        if doubts.about(it, it) if it.kind == "api" else any(spelled.search(head.text(path)) for path in edited):
            yield it


def _offered(placed: Sequence[Placed]) -> list[Endpoint]:
    return [endpoint for file, endpoint in placed if endpoint.role == "exposes" and file.role == "production"]


def _gone(before: Sequence[Endpoint], after: Sequence[Endpoint]) -> list[Endpoint]:
    verbs: dict[tuple[str, str], set[str]] = {}
    for endpoint in after:
        verbs.setdefault((endpoint.kind, endpoint.name), set()).update(endpoint.verbs or ("",))
    gone = set()
    for endpoint in before:
        left = verbs.get((endpoint.kind, endpoint.name))
        if left is None:
            gone.add(endpoint)
        elif "" not in left and (lost := tuple(verb for verb in endpoint.verbs if verb not in left)):
            gone.add(replace(endpoint, verbs=lost))
    return sorted(gone)


def _left_behind(graph: Graph, gone: Sequence[Endpoint]) -> Iterator[Edge]:
    """A handler whose prefix changed, and a subscriber whose topic is no longer published."""
    for endpoint in gone:
        if endpoint.kind == "api" and (handler := graph.definitions.get(endpoint.definition)):
            yield Edge(handler.id, str(endpoint), "references", "inferred", handler.start_line)
    topics = Exposed(endpoint for endpoint in gone if endpoint.kind == "event")
    for each in graph.endpoints:
        for topic in topics.serving(each) if (each.kind, each.role) == ("event", "consumes") else ():
            yield Edge(each.definition, topic.definition, "references", "inferred", each.line, Basis.REMOTE)


def _taken_over(before: Sequence[Endpoint], after: Sequence[Endpoint]) -> Iterator[Edge]:
    """A handler that now serves another's route. Callers in other repositories are found only by way of it."""
    handlers: dict[str, set[str]] = {}
    for each in before:
        handlers.setdefault(each.name, set()).add(each.definition)
    for each in after:
        if each.kind == "api" and each.definition not in handlers.get(each.name, {each.definition}):
            yield Edge(each.definition, str(each), "references", "inferred", each.line)


def _still_fits(old: Endpoint, new: Endpoint, call: Endpoint) -> bool:
    """Where the call spelled the whole route, nothing adds or strips a prefix on the way."""
    was, now = fit(old, call), fit(new, call)
    if was is None or now is None or any(ANY_REST in each.name for each in (old, new, call)):
        return True
    return now.is_whole or not was.is_whole


class _Doubts:
    """The reasons that a route which we no longer see may be served all the same."""

    def __init__(
        self, base: Side, head: Side, graph: Graph, files: Sequence[ChangedFile], before: Sequence[Endpoint]
    ) -> None:
        self._base, self._head, self._graph = base, head, graph
        self._edited = [file.path for file in files if file.category != "prose" and file.role != "test"]
        known = {(each.name, each.verbs) for each in before if each.role == "exposes"}
        routes = [each for each in graph.endpoints if (each.kind, each.role) == ("api", "exposes")]
        self._serving = {route.definition for route in routes}
        self._gains_unknown = any(
            not route.name.strip("/*") and ANY_REST in route.name and (route.name, route.verbs) not in known
            for route in routes
        )
        self._respelled_in, self._static_file = cache(self._respelled), cache(partial(static_file, base, head))
        self._routes = [it for it in routes if graph.files[graph.path_of(it.definition)].role != "test"]
        self._known, self._tables = known, cache(lambda: [side.linked.name_table(()) for side in (base, head)])

    def is_stopgap(self, route: Endpoint, lost: Endpoint, call: Endpoint) -> bool:
        """Whether a route that was there all along fits only by its parameters, or by the call's computed parts."""
        was, now = fit(lost, call), fit(route, call)
        is_chance = was is not None and now is not None and was.is_spelled and not now.is_spelled
        return (route.name, route.verbs) in self._known and (is_chance or covers(route, lost))

    def about(self, route: Endpoint, call: Endpoint) -> str:
        """As words that can follow "unless"; "" if there is no doubt."""
        found = fit(route, call)
        if self._gains_unknown:
            return "a new route whose path is not known serves it"
        if found is None or (ANY_REST in call.name and not found.is_whole):
            return "it means another route"
        handler = self._graph.definitions.get(route.definition)
        if handler and handler.kind != "module" and handler.id not in self._serving:
            escapes = any(edge.kind == "references" for edge in self._graph.incoming(handler.id))
            if escapes or handler.traits & Trait.DECORATED:
                return "its handler is now registered in a way that is not read"
        asked = replace(route, verbs=call.verbs or route.verbs)
        if wider := next((it for it in self._routes if covers(it, asked)), None):
            return f"{wider.definition} serves it in its place"
        if {*(asked.verbs or ["GET"])} & {"GET", "HEAD"} and (file := self._static_file(call.name)):
            return f"{file} serves it in its place"
        was, now = (
            table.suppliers(self._graph.path_of(route.definition), PAGE, route.name) for table in self._tables()
        )
        if forwarder := next((it for it in now if it.name != HOLE or it not in was), None):
            return f"{forwarder.path} forwards it"
        path = self._respelled_in(route.name.rstrip("/*").rpartition("/")[2])
        return f"{path}, which now spells that route, serves it" if path else ""

    def _respelled(self, word: str) -> str:
        """A file in which we see no endpoint and that now spells the route, as a proxy's or another server's would."""
        spelled, files = f"/{word}".encode(), self._graph.files
        paths = (
            path
            for path in self._edited
            if path not in files or not (files[path].endpoints or self._head.linked.declares_endpoints(path))
            if self._head.text(path).count(spelled) > self._base.text(path).count(spelled)
        )
        return next(paths, "")
