"""Trace a change into the surfaces that the walk comes to, and keep just what the answer needs."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import groupby
from posixpath import normpath
from typing import Final, get_args

from msgspec.structs import replace

from aftershock.gate import radius
from aftershock.gate.cross_repo.locations import Location
from aftershock.gate.cross_repo.names import described_by, is_opaque, is_schema
from aftershock.gate.cross_repo.propagation import walk
from aftershock.gate.origin import Origin
from aftershock.model.answers.cross_repo import Cause, NamedContract, RemoteBreak, RemoteStep, RemoteTest, RemoteUse
from aftershock.model.change import Change
from aftershock.model.endpoints import Endpoint, Exposed, is_below, written
from aftershock.model.graph import Confidence, Graph
from aftershock.model.policy import Policy
from aftershock.model.system.map import MapChoice, Repo, SystemMap
from aftershock.model.system.surface import Affected, Offers, Route, Surface, Trace, Unread
from aftershock.model.system.survey import Outflow, Reading, Survey
from aftershock.system.exposure import Seen, outflow_of
from aftershock.system.tracing import affected_by, trace

Load = Callable[[str], Surface | Unread]

_NEAR: Final = 4
"""The length of a chain within which a name says what a change is about: that of the usual radius."""


def survey(choice: MapChoice, graph: Graph, change: Change, offers: Callable[[], Offers], load: Load) -> Survey:
    """`offers` and `load` are called only if they are needed, and `load` once at most for a name."""
    system, name = choice.map, choice.name
    surfaces = (normpath(repo.surface) for repo in (system.repos.values() if system else ()))
    changed = _changed_locations(graph, change, {choice.source, *surfaces, *change.own_files})
    if not system or not name or not changed:
        return Survey(replace(choice, map=system and SystemMap()))

    ours = affected_by(name, graph, change, offers())
    ours = replace(ours, doubted=(*ours.doubted, *_published_by_others(system, name, change.withdrawn)))
    surveyor = _Surveyor(system, graph, change, changed, ours, load)
    outflow = surveyor.own_outflow(name)
    visits = walk(system, name, outflow, surveyor.read)
    kept = _only(system, {name, *visits, *surveyor.readings, *surveyor.unread})
    return Survey(replace(choice, map=kept), outflow, surveyor.readings, surveyor.unread)


def _published_by_others(system: SystemMap, us: str, withdrawn: Sequence[Endpoint]) -> list[Endpoint]:
    """A subscriber hears a topic from any publisher. A route is no such case, since its caller chooses the server."""
    others = (it for name, repo in system.repos.items() if name != us for it in repo.contracts) if withdrawn else ()
    topics = [written("event", "exposes", it.name) for it in others if it.kind == "event" and not it.used]
    return [it for it in withdrawn if any(is_below(it, topic) for topic in topics)]


def _changed_locations(graph: Graph, change: Change, aside: Collection[str]) -> list[Location]:
    """What has changed of the product. Tests, prose, comments and the repository's own tooling are no part of it."""
    order = ("removed", "modified", "moved", "added")
    roles = ("production", "auxiliary") if _serves_the_product(graph, change) else ("production",)
    locations: list[Location] = []
    for item in sorted(change.definitions, key=lambda it: (order.index(it.change), it.definition.kind == "module")):
        it = item.definition
        if item.role in roles:
            locations += (Location(id, Cause(it.path, it.start_line, it.id)) for id in (it.id, item.old_id) if id)
    for edge in change.redirected:
        if (user := graph.definitions.get(edge.source)) and graph.role(user.id) == "production":
            locations.append(Location(user.id, Cause(user.path, edge.line, user.id)))
    reformatted = {file.path for file in change.files if file.category == "source"}
    reformatted -= {item.definition.path for item in change.definitions}
    for file in change.files:
        if is_opaque(file) and file.path not in aside and file.path not in reformatted:
            locations += (Location(path, Cause(file.path, 1, None)) for path in (file.path, file.old_path) if path)
    return locations


def _serves_the_product(graph: Graph, change: Change) -> bool:
    """Whether production code uses changed auxiliary code, as it does what is vendored or generated."""
    seeds = {item.definition.id for item in change.definitions if item.role == "auxiliary"} & graph.definitions.keys()
    kinds, limit = Policy().edges, len(graph.definitions)
    users, _ = radius.shortest_chains(graph, Origin(tuple(sorted(seeds))), kinds, limit, possible=False)
    return any(graph.role(id) == "production" for id in users)


class _Surveyor:
    def __init__(
        self, system: SystemMap, graph: Graph, change: Change, changed: Sequence[Location], ours: Affected, load: Load
    ) -> None:
        self._system, self._graph, self._change, self._changed, self._load = system, graph, change, changed, load
        self._us = ours.surface.repo
        self._causes = {location.name: location.cause for location in reversed(changed)}
        self._affected = {self._us: ours}
        self._exposed = {self._us: _exposed(it for it in graph.endpoints if graph.role(it.definition) == "production")}
        self._exposed[self._us] += change.withdrawn
        self._surfaces: dict[str, Surface] = {}
        self._providers: dict[str, dict[str, Affected]] = defaultdict(dict)
        self.readings: dict[str, Reading] = {}
        self.unread: dict[str, str] = {}

    def own_outflow(self, name: str) -> Outflow:
        ours, graph, changed = self._affected[name], self._graph, self._changed
        files = {file.path: file for file in self._change.files}
        whole = [location for location in changed if location.cause.id is None]
        schemas = [location for location in whole if is_schema(files[location.cause.path])]
        running = [location.cause for location in changed if location not in schemas]
        gone = [(it, self._cause_at(it.definition)) for it in self._change.withdrawn]
        seen = Seen(
            locations=[*changed, *self._locations(ours)],
            endpoints=[*gone, *self._endpoints(ours)],
            packages=ours.packages,
            all_endpoints=self._exposed[name],
            all_packages=ours.surface.offer.packages,
            all_names=lambda: (id for id in graph.definitions if graph.role(id) == "production"),
            code=next(iter(running), None),
            schemas=[location for location in schemas if described_by(location.name)],
            unread=next((it for it in running if it.id is None and files[it.path].category == "unread"), None),
            opaque=bool(whole),
        )
        outflow = outflow_of(name, self._system.entry(name), seen)
        # Those known by their word alone go by the radius, which the policy sets.
        return replace(outflow, critical_paths=tuple(it for it in outflow.critical_paths if it.matched == "map"))

    def read(self, name: str, provider: str) -> Reading | None:
        if name not in self._surfaces and name not in self.unread:
            loaded = self._load(name)
            if isinstance(loaded, Unread):
                self.unread[name] = loaded.reason
            else:
                self._surfaces[name] = replace(loaded, repo=name)
                self._exposed[name] = _exposed(loaded.endpoints)
        if name in self.unread:
            return None

        providers = self._providers[name]
        if providers.get(provider) is not self._affected[provider]:
            # Ours is always among them, since code can use what the map does not declare.
            providers |= {each: self._affected[each] for each in (self._us, *providers, provider)}
            found = trace([providers[each] for each in sorted(providers)], self._surfaces[name])
            reading, before = self._reading(name, found, providers.keys()), self.readings.get(name)
            # Only what has grown goes round again, so a cycle comes to an end.
            if before is None or _extent(found.onward) != _extent(self._affected[name]):
                self._affected[name], self.readings[name] = found.onward, reading
            elif _findings(reading) != _findings(before):
                self.readings[name] = reading
        return self.readings[name]

    def _reading(self, name: str, found: Trace, providers: Collection[str]) -> Reading:
        surface, repo = self._surfaces[name], self._system.entry(name)
        consumed = [it for it in surface.endpoints if it.role == "consumes"]
        calls = {
            (contract.kind, contract.name)
            for contract in repo.contracts
            for it in consumed
            if it.kind == contract.kind and is_below(it, written(it.kind, "consumes", contract.name))
        }
        uses = {it.provider for it in found.contacts if it.route.confidence != "possible"}
        uses |= {each for each in providers if each not in uses and self._is_used(each, surface, consumed)}
        reading = Reading(found.commit, tuple(sorted(uses)), tuple(sorted(calls)), len(surface.unread))
        if not found.contacts:
            return reading

        first = found.contacts[0].route
        sure = [it for it in found.contacts if it.route.confidence != "possible"]
        routes = {(it.id, it.provider, it.contract): it.route for it in reversed(found.contacts)}
        routes |= {(it.id, it.provider, it.name): it.route for it in reversed(found.contacts)}
        broken = []
        for it in found.broken:
            route = routes.get((it.id, it.provider, it.missing)) or routes.get((it.id, it.provider, it.contract), first)
            named = {"route" if it.kind == "api" else "topic": it.used} if it.used else {}
            broken.append(RemoteBreak(it.id, it.path, it.line, it.missing, it.reason, self._cause(route), **named))
        return replace(
            reading,
            cause=broken[0].cause if broken else self._cause(first),
            sure=bool(sure),
            chain=tuple(repo for repo, _ in groupby((name, *(hop.repo for hop in first.chain), self._us))),
            contracts=tuple(
                sorted({NamedContract(it.provider, it.kind, it.contract) for it in sure or found.contacts})
            ),
            consumers=tuple(
                RemoteUse(it.id, it.path, it.line, it.hops, it.route.confidence, _steps(it.route))
                for it in sorted(found.consumers, key=lambda it: _nearness(it.route))
            ),
            broken=tuple(broken),
            tests=tuple(RemoteTest(it.id, it.path, it.confidence) for it in found.tests),
            outflow=self._outflow(name, found.onward),
        )

    def _outflow(self, name: str, onward: Affected) -> Outflow | None:
        surface, locations = self._surfaces[name], self._locations(onward)
        if not locations and not onward.packages:
            return None
        locations = locations or [Location("", self._changed[0].cause, False)]
        seen = Seen(
            locations=locations,
            endpoints=self._endpoints(onward),
            packages=onward.packages,
            all_endpoints=self._exposed[name],
            all_packages=surface.offer.packages,
            all_names=lambda: (node.id for node in surface.nodes if node.role == "production"),
            code=locations[0].cause,
        )
        return outflow_of(name, self._system.entry(name), seen)

    def _is_used(self, provider: str, surface: Surface, consumed: Sequence[Endpoint]) -> bool:
        packages = self._affected[provider].surface.offer.packages
        starts = tuple(f"{package.name}{mark}" for package in packages for mark in "./:")
        if starts and any(f"{take.name}.".startswith(starts) for node in surface.nodes for take in node.takes):
            return True
        return bool(consumed) and any(map(Exposed(self._exposed[provider]).serving, consumed))

    def _locations(self, affected: Affected) -> list[Location]:
        product = {node.id for node in affected.surface.nodes if node.role == "production"}
        sure = [(id, it) for id, it in affected.definitions.items() if id in product and it.confidence != "possible"]
        sure.sort(key=lambda item: (len(item[1].chain), item[0]))
        here = affected.surface.repo
        return [
            Location(id, self._cause(route), sum(hop.repo == here for hop in route.chain) <= _NEAR)
            for id, route in sure
        ]

    def _endpoints(self, affected: Affected) -> list[tuple[Endpoint, Cause]]:
        return [(it.endpoint, self._cause(it.route)) for it in affected.endpoints if it.route.confidence != "possible"]

    def _cause(self, route: Route) -> Cause:
        ours = (hop.id for hop in reversed(route.chain) if hop.repo == self._us)
        return self._cause_at(next((id for id in ours if id in self._causes), ""))

    def _cause_at(self, id: str) -> Cause:
        return self._causes.get(id, self._changed[0].cause)


def _exposed(endpoints: Iterable[Endpoint]) -> list[Endpoint]:
    return [endpoint for endpoint in endpoints if endpoint.role == "exposes"]


def _nearness(route: Route) -> tuple[int, int]:
    """The surest first, then the nearest to the change itself, which a reader looks for before any boundary."""
    return get_args(Confidence).index(route.confidence), len(route.chain)


def _steps(route: Route) -> tuple[RemoteStep, ...]:
    return tuple(RemoteStep(hop.repo, hop.id) for hop in route.chain)


def _extent(affected: Affected) -> object:
    return {id: route.confidence for id, route in affected.definitions.items()}, affected.packages


def _findings(reading: Reading) -> object:
    return reading.uses, reading.sure, reading.contracts, len(reading.broken), len(reading.tests)


def _only(system: SystemMap, names: Collection[str]) -> SystemMap:
    """These entries, without what no answer rests on, such as where their checkouts are."""
    return SystemMap(
        {
            name: Repo(
                type=repo.type,
                owners=repo.owners,
                domains=repo.domains,
                tier=repo.tier,
                depends_on=tuple(other for other in repo.depends_on if other in names),
                dependents=tuple(other for other in repo.dependents if other in names),
                contracts=tuple(replace(it, paths=(), definitions=()) for it in repo.contracts),
                critical_paths=repo.critical_paths,
            )
            for name, repo in system.repos.items()
            if name in names
        }
    )
