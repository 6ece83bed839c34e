"""Follow a change out of our repository, and into the surface of another.

We err towards too many consumers and tests, each with its confidence, and towards too few that are broken. Names
that are computed at run time, and code that templates or third-party libraries call by name, are not seen.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from aftershock.gate.origin import origin_of
from aftershock.model.answers.cross_repo import NamedContract, RemoteTest, RemoteUse
from aftershock.model.change import Change
from aftershock.model.graph import Graph, is_module, module_id
from aftershock.model.graph.traversal import breadth_first
from aftershock.model.system.surface import ELSEWHERE, Holder, Package, PublicApi
from aftershock.system.surfaces.api_change import ApiChange
from aftershock.system.surfaces.surface import Surface, own_surface
from aftershock.system.tracing.chains import Affected, Breakage, Chain, Contact
from aftershock.system.tracing.endpoints import through_endpoints
from aftershock.system.tracing.packages import Provider, escaping_classes, share_out
from aftershock.system.tracing.reachability import affected_on_import, dependants


class Trace(NamedTuple):
    """A change, followed into one repository. Each list has the surest first, then the nearest."""

    onward: Affected
    """What of its own is reached in turn, to be traced into its dependents."""
    contacts: Sequence[Contact]
    """Empty if nothing was traced here. What is broken is among them."""
    consumers: tuple[RemoteUse, ...]
    tests: tuple[RemoteTest, ...]
    broken: Sequence[Breakage]


def affected_by(repo: str, graph: Graph, change: Change, api: ApiChange) -> Affected:
    """All of ours that reaches a change at any depth, and what it took away. `repo` is our name in the map."""
    surface, head, base = own_surface(repo, graph, api.head), api.head, api.base or api.head
    seeds = _best(it for it in _seeds(repo, graph, change) if it.steps[0].id in surface.graph.definitions)
    affected = _affected(surface, seeds, dependants(surface, seeds)[0])
    altered = {id for id, holder in base.holders.items() if not _keeps(head, id, holder)}
    altered |= {id for name, id in base.modules.items() if head.modules.get(name) != id}
    packages = tuple(sorted({*affected.packages, *_packages_with(base, altered)}))
    return replace(affected, packages=packages, withdrawn=change.withdrawn, doubted=api.doubted, before=api.base)


def trace(affected: Sequence[Affected], consumer: Surface) -> Trace:
    """Follow into one repository what is affected in some others: ours, and each `Trace.onward` so far.

    Any that is of the consumer itself is passed over. More of `affected` only ever adds to the answer.
    """
    graph = consumer.graph
    providers = [Provider(each, consumer) for each in affected if each.surface.repo != consumer.repo]
    share_out(consumer, providers)
    found = [it for each in providers for it in each.contacts()]
    found += (it for each in providers for it in through_endpoints(each.affected, consumer))
    broken = _first_breaks(graph, (it for it in found if isinstance(it, Breakage)))
    failing = {it.id for it in broken}

    def rank(it: Contact) -> tuple[object, ...]:
        doubt, length, steps = it.chain.rank
        is_test = it.contract.kind == "package" and graph.role(it.id) == "test"
        return is_test, doubt, length, it.id, it.line, it.name, steps, it.contract.name

    contacts: dict[tuple[str, NamedContract], Contact] = {}
    for contact in sorted((it for it in found if isinstance(it, Contact)), key=rank):
        if contact.id in failing or not consumer.is_aside(contact.id):
            contacts.setdefault((contact.id, contact.contract), contact)
    seeds = _best(it.chain for it in contacts.values())
    reached, lines = dependants(consumer, seeds)
    first_lines = {it.id: it.line for it in reversed(contacts.values())}
    consumers = (
        RemoteUse(id, graph.path_of(id), lines[id] or first_lines.get(id, 0), chain.hops, chain.confidence, chain.steps)
        for id, chain in sorted(reached.items(), key=lambda item: (item[1].rank[:2], item[1].hops, item[0]))
        if graph.role(id) != "test" and not consumer.is_aside(id)
    )
    onward = _affected(consumer, seeds, reached)
    if any(each.package_of(name) and each.passes_on(name) for name in _reexports(consumer.api) for each in providers):
        onward = replace(onward, packages=consumer.api.packages)
    tests = _tests(graph, affected_on_import(consumer, seeds, reached) | reached)
    return Trace(onward, [*contacts.values()], tuple(consumers), tests, broken)


def _seeds(repo: str, graph: Graph, change: Change) -> Iterator[Chain]:
    origin = origin_of(graph, change)
    yield from (Chain.at(repo, id) for id in origin.seeds)
    yield from (Chain.at(repo, use.target).used_by(repo, use.source, use.confidence) for use in origin.uses)
    for item in change.definitions:
        it, parent = item.definition, graph.definitions.get(item.definition.parent)
        # A constructor may be made from a class's fields, and the runtime may miss a method.
        if parent and parent.kind == "class" and (it.kind == "variable" or item.change == "removed"):
            yield Chain.at(repo, it.id).used_by(repo, parent.id, "possible")
    for file in change.files:
        if file.category == "unread" and file.path in graph.files:
            yield from (Chain.at(repo, it.id, "possible") for it in graph.files[file.path].definitions)


def _affected(surface: Surface, seeds: Mapping[str, Chain], reached: Mapping[str, Chain]) -> Affected:
    definitions = {id: reached[id] for id in sorted(reached) if surface.graph.role(id) != "test"}
    packages = _packages_with(surface.api, {*definitions, *affected_on_import(surface, seeds, definitions)})
    return Affected(surface, {id: seeds[id] for id in definitions if id in seeds}, definitions, packages)


def _packages_with(api: PublicApi, ids: Collection[str]) -> tuple[Package, ...]:
    """Those that give any of some definitions a name, or whose classes or results may."""

    def leads_to(id: str) -> list[str]:
        holder = api.holders.get(id, Holder())
        return [
            *(each for targets in holder.names.values() for each in targets),
            *holder.bases,
            *api.yields.get(id, ()),
        ]

    def names_any(package: Package) -> bool:
        modules = (id for name, id in api.modules.items() if package.holds(name))
        return not breadth_first(modules, leads_to).keys().isdisjoint(ids)

    return tuple(filter(names_any, api.packages)) if ids else ()


def _keeps(api: PublicApi, id: str, holder: Holder) -> bool:
    return id in api.holders and holder.names.items() <= api.holders[id].names.items()


def _reexports(api: PublicApi) -> set[str]:
    """What of other repositories an API gives its own users."""
    modules = [holder for id, holder in api.holders.items() if is_module(id)]
    named = {each[1:] for it in modules for ids in it.names.values() for each in ids if each.startswith(ELSEWHERE)}
    return {*named, *(name for it in modules for name in it.outside), *escaping_classes(api)}


def _tests(graph: Graph, reached: Mapping[str, Chain]) -> tuple[RemoteTest, ...]:
    rows = []
    for test in graph.tests:
        if chains := [reached[id] for id in (*test.entries, module_id(test.path)) if id in reached]:
            best = min(chains, key=lambda chain: chain.rank)
            rows.append((best.rank[:2], test.id, test.path, best.confidence))
    return tuple(RemoteTest(id, path, confidence) for _, id, path, confidence in sorted(rows))


def _first_breaks(graph: Graph, breaks: Iterable[Breakage]) -> list[Breakage]:
    """The first use of each thing in each definition. An import is named only where nothing else in its file is."""
    first: dict[tuple[str, str, str], Breakage] = {}
    for each in sorted(breaks):
        first.setdefault((each.id, each.missing, each.used), each)
    used = {(module_id(graph.path_of(it.id)), it.missing) for it in first.values() if not is_module(it.id)}
    return [it for it in first.values() if (it.id, it.missing) not in used]


def _best(chains: Iterable[Chain]) -> dict[str, Chain]:
    """By the id that each starts at."""
    return {chain.steps[0].id: chain for chain in sorted(chains, key=lambda chain: chain.rank, reverse=True)}
