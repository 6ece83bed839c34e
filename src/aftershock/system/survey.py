"""Trace a change into each repository that it may affect, and keep just what the gate needs: a `Survey`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import groupby
from posixpath import normpath
from typing import Final

from msgspec.structs import replace

from aftershock.gate.cross_repo.locations import Location
from aftershock.gate.cross_repo.names import described_by, is_opaque, is_schema
from aftershock.gate.cross_repo.propagation import propagate
from aftershock.gate.evidence.inputs import Inputs
from aftershock.index import Index
from aftershock.languages import is_document
from aftershock.model.answers.cross_repo import Cause, RemoteBreak
from aftershock.model.change import Change
from aftershock.model.endpoints import Endpoint, Exposed, is_below, written
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy
from aftershock.model.system.map import MapChoice, Repo, SystemMap
from aftershock.model.system.survey import Exposure, Inspection, Survey
from aftershock.model.tree import Tree
from aftershock.system.exposure import Extent, exposure_of
from aftershock.system.surfaces.api_change import ApiChange, api_change
from aftershock.system.surfaces.sources import Sources
from aftershock.system.surfaces.surface import Surface, UnreadableError
from aftershock.system.tracing import Trace, affected_by, trace
from aftershock.system.tracing.chains import Affected, Chain

_NEAR: Final = 4
"""The length of a chain within which a name says what a change is about: that of the usual radius."""


class System:
    """A map with the repositories that it names. Each is read once, however many changes are surveyed."""

    def __init__(self, choice: MapChoice, sources: Sources, index_for: Callable[[Policy], Index]) -> None:
        self._choice, self._sources, self._index_for = choice, sources, index_for

    def surveyed(self, inputs: Inputs, base: Tree, head: Tree) -> Inputs:
        """The gate's inputs, with their `system`."""
        choice, graph, change = self._choice, inputs.graph, inputs.change
        system, us = choice.map or SystemMap(), choice.name
        own_files = {choice.source, *change.own_files, *(normpath(repo.surface) for repo in system.repos.values())}
        if not choice.map or not us or not (changed := _changed_locations(graph, change, own_files)):
            return inputs._replace(system=Survey(replace(choice, map=choice.map and SystemMap())))

        def load(name: str) -> Surface:
            entry = system.entry(name)
            if inputs.orbit and (entry.checkout or entry.surface):
                raise UnreadableError("Orbit's graph does not show what we offer. Check without --graph orbit.")
            return self._sources.load(name, entry)

        api = ApiChange() if inputs.orbit else api_change(self._index_for(inputs.policy), base, head, graph, change)
        api = api._replace(doubted=(*api.doubted, *_published_by_others(system, us, change.withdrawn)))
        tracer = _Tracer(system, graph, change, changed, affected_by(us, graph, change, api), load)
        exposure = tracer.own_exposure()
        visits = propagate(system, us, exposure, tracer.inspect)
        kept = _only(system, {us, *visits, *tracer.inspections, *tracer.unread})
        return inputs._replace(system=Survey(replace(choice, map=kept), exposure, tracer.inspections, tracer.unread))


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
        if item.role in roles and not is_document(it.path):  # that counts as a whole file, below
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
    seeds = (item.definition.id for item in change.definitions if item.role == "auxiliary")
    users = graph.dependants(seeds, lambda edge: edge.is_use and edge.is_sure and graph.role(edge.source) != "test")
    return any(used and graph.role(id) == "production" for id, used in users.items())


class _Tracer:
    """Reads and traces each repository as `propagate` comes to it."""

    def __init__(
        self,
        system: SystemMap,
        graph: Graph,
        change: Change,
        changed: Sequence[Location],
        ours: Affected,
        load: Callable[[str], Surface],
    ) -> None:
        self._system, self._graph, self._change, self._changed, self._load = system, graph, change, changed, load
        self._us = ours.surface.repo
        self._causes = {it.name: it.cause for it in reversed(changed)}
        self._affected = {self._us: ours}
        self._providers: dict[str, dict[str, Affected]] = defaultdict(dict)
        """By repository, what has been traced into it so far."""
        self.inspections: dict[str, Inspection] = {}
        self.unread: dict[str, str] = {}

    def own_exposure(self) -> Exposure:
        ours, files = self._affected[self._us], {file.path: file for file in self._change.files}
        whole_files = [it for it in self._changed if it.cause.id is None]
        schemas = [it for it in whole_files if is_schema(files[it.cause.path])]
        code = [it.cause for it in self._changed if it not in schemas]
        extent = self._extent(ours, [*self._changed, *self._locations(ours)])._replace(
            code=next(iter(code), None),
            schemas=[it for it in schemas if described_by(it.name)],
            unread=next((it for it in code if it.id is None and files[it.path].category == "unread"), None),
            opaque=bool(whole_files),
        )
        exposure = exposure_of(self._system.entry(self._us), extent)
        # A critical path that is known by its name alone goes by the radius, which the policy sets.
        return replace(exposure, critical_paths=tuple(it for it in exposure.critical_paths if it.matched == "map"))

    def inspect(self, name: str, provider: str) -> Inspection | None:
        """What a repository's code shows, now that a provider of it is affected. None if it cannot be read."""
        try:
            surface = self._load(name)
        except UnreadableError as error:
            self.unread[name] = str(error)
            return None
        providers = self._providers[name]
        if providers.get(provider) is not self._affected[provider]:
            # Ours is always among them, since code can use what the map does not declare.
            providers |= {each: self._affected[each] for each in (self._us, *providers, provider)}
            found = trace([providers[each] for each in sorted(providers)], surface)
            inspection, before = self._inspection(found, providers.keys()), self.inspections.get(name)
            # Only what has grown is passed on again, so a cycle of repositories reaches a fixpoint.
            if before is None or _reach(found.onward) != _reach(self._affected[name]):
                self._affected[name], self.inspections[name] = found.onward, inspection
            elif _findings(inspection) != _findings(before):
                self.inspections[name] = inspection
        return self.inspections[name]

    def _inspection(self, found: Trace, providers: Collection[str]) -> Inspection:
        onward, surface = found.onward, found.onward.surface
        repo = self._system.entry(surface.repo)
        consumed = [it for it in surface.endpoints if it.role == "consumes"]
        calls = {
            (contract.kind, contract.name)
            for contract in repo.contracts
            for it in consumed
            if it.kind == contract.kind and is_below(it, written(it.kind, "consumes", contract.name))
        }
        sure = [it for it in found.contacts if it.chain.is_sure]
        uses = {it.contract.provider for it in sure}
        uses |= {it for it in providers if it not in uses and _is_used(self._affected[it], surface, consumed)}
        inspection = Inspection(surface.commit, tuple(sorted(uses)), tuple(sorted(calls)), len(surface.unread))
        if not found.contacts:
            return inspection

        first, broken = found.contacts[0].chain, self._breaks(found)
        # What is only passed on, as by a re-export, has no definition here.
        locations = self._locations(onward) or [
            Location("", self._changed[0].cause, False) for _ in onward.packages[:1]
        ]
        return replace(
            inspection,
            cause=broken[0].cause if broken else self._cause(first),
            sure=bool(sure),
            chain=tuple(name for name, _ in groupby((*(step.repo for step in first.steps), self._us))),
            contracts=tuple(sorted({it.contract for it in sure or found.contacts})),
            consumers=found.consumers,
            broken=broken,
            tests=found.tests,
            exposure=exposure_of(repo, self._extent(onward, locations)) if locations else None,
        )

    def _breaks(self, found: Trace) -> tuple[RemoteBreak, ...]:
        """Each has the cause of the contact with the same name, or else of that with the same contract."""
        chains = {(it.id, it.contract.provider, it.contract.name): it.chain for it in reversed(found.contacts)}
        chains |= {(it.id, it.contract.provider, it.name): it.chain for it in reversed(found.contacts)}
        breaks = []
        for it in found.broken:
            keys = ((it.id, it.contract.provider, name) for name in (it.missing, it.contract.name))
            cause = self._cause(next(filter(None, map(chains.get, keys)), found.contacts[0].chain))
            named = {"route" if it.contract.kind == "api" else "topic": it.used} if it.used else {}
            path = found.onward.surface.graph.path_of(it.id)
            breaks.append(RemoteBreak(it.id, path, it.line, it.missing, it.reason, cause, **named))
        return tuple(breaks)

    def _extent(self, affected: Affected, locations: Sequence[Location]) -> Extent:
        gone = [(it, self._causes.get(it.definition, self._changed[0].cause)) for it in affected.withdrawn]
        touched = [(it, self._cause(chain)) for it, chain in affected.endpoints().items() if chain.is_sure]
        return Extent(affected, locations, [*gone, *touched], locations[0].cause)

    def _locations(self, affected: Affected) -> list[Location]:
        """The production definitions that surely depend on the change, nearest first."""
        graph, here = affected.surface.graph, affected.surface.repo
        sure = {id: it for id, it in affected.definitions.items() if it.is_sure and graph.role(id) == "production"}
        return [
            Location(id, self._cause(sure[id]), sum(step.repo == here for step in sure[id].steps) <= _NEAR)
            for id in sorted(sure, key=lambda id: (len(sure[id].steps), id))
        ]

    def _cause(self, chain: Chain) -> Cause:
        ours = (self._causes.get(step.id) for step in reversed(chain.steps) if step.repo == self._us)
        return next(filter(None, ours), self._changed[0].cause)


def _is_used(provider: Affected, consumer: Surface, consumed: Sequence[Endpoint]) -> bool:
    """Whether the consumer's code uses the provider at all."""
    packages = provider.surface.api.packages
    starts = tuple(f"{package.name}{mark}" for package in packages for mark in "./:")
    if starts and any(f"{use.name}.".startswith(starts) for _, use in consumer.name_uses()):
        return True
    return bool(consumed) and any(map(Exposed(provider.exposed()).serving, consumed))


def _reach(affected: Affected) -> object:
    return {id: chain.confidence for id, chain in affected.definitions.items()}, affected.packages


def _findings(inspection: Inspection) -> object:
    return inspection.uses, inspection.sure, inspection.contracts, len(inspection.broken), len(inspection.tests)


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
