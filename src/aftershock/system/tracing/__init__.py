"""Follow a change out of our repository, and into the surface of another.

We err towards too many consumers and tests, each with its confidence, and towards too few that are broken. Names
that are computed at run time, and code that templates or third-party libraries call by name, are not seen.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from aftershock.gate.origin import origin_of
from aftershock.model.change import Change
from aftershock.model.graph import Graph, module_id
from aftershock.model.system.surface import (
    ELSEWHERE,
    Affected,
    Breakage,
    Consumer,
    ConsumingTest,
    Contact,
    Hop,
    Offer,
    Offers,
    Package,
    Route,
    Surface,
    Touched,
    Trace,
)
from aftershock.system.surfaces.building import POSSIBLE, surface_of
from aftershock.system.tracing.endpoints import through_endpoints
from aftershock.system.tracing.namespace import is_module
from aftershock.system.tracing.packages import Provider, handed_on, share_out
from aftershock.system.tracing.walking import Web, extended, rank

__all__ = ["affected_by", "surface_of", "trace"]


def affected_by(repo: str, graph: Graph, change: Change, offers: Offers) -> Affected:
    """All of ours that reaches a change at any depth, and what it took away. `repo` is our name in the map."""
    head, base = offers.head, offers.base
    web = Web(surface_of(repo, "", graph, head))
    seeds = _best((id, route) for id, route in _seeds(repo, graph, change) if id in web.nodes)
    before = replace(
        base, holders=head.holders | base.holders, accepts=head.accepts | base.accepts, yields=head.yields | base.yields
    )
    affected = _affected(web, seeds, {id: route for id, (route, _) in web.back(seeds).items()})
    altered = {id for id, holder in base.holders.items() if not _keeps(head, id, holder.names)}
    altered |= {id for name, id in base.modules.items() if head.modules.get(name) != id}
    packages = tuple(sorted({*affected.packages, *_packages_with(before, altered)}))
    return replace(
        affected,
        packages=packages,
        withdrawn=change.withdrawn,
        before=None if before == head else before,
        doubted=offers.doubted,
    )


def trace(affected: Sequence[Affected], consumer: Surface) -> Trace:
    """Follow into one repository what is affected in some others: ours, and each `Trace.onward` so far.

    Any that is of the consumer itself is passed over. More of `affected` only ever adds to the answer.
    """
    web = Web(consumer)
    providers = [Provider(each, web) for each in affected if each.surface.repo != consumer.repo]
    share_out(web, providers)
    found = [*(each.find() for each in providers), *(through_endpoints(each.affected, web) for each in providers)]
    broken = _first_breaks(each for _, breaks in found for each in breaks)
    failing = {each.id for each in broken}
    best: dict[tuple[str, str, str, str], Contact] = {}
    for each in sorted((each for contacts, _ in found for each in contacts), key=_place):
        if each.id in failing or not web.is_aside(web.nodes[each.id]):
            best.setdefault((each.id, each.provider, each.kind, each.contract), each)
    seeds = _best((each.id, each.route) for each in best.values())
    arrived = web.back(seeds)
    reached = {id: route for id, (route, _) in arrived.items()}
    lines = {each.id: each.line for each in reversed(best.values())}
    consumers = [
        Consumer(id, web.nodes[id].path, line or lines.get(id, 0), _hops(route), route)
        for id, (route, line) in arrived.items()
        if web.nodes[id].role != "test" and not web.is_aside(web.nodes[id])
    ]
    onward = _affected(web, seeds, reached)
    if any(each.package_of(name) and each.passes_on(name) for name in _passed(consumer.offer) for each in providers):
        onward = replace(onward, packages=consumer.offer.packages)
    return Trace(
        consumer.repo,
        consumer.commit,
        onward,
        tuple(best.values()),
        tuple(sorted(consumers, key=lambda it: (rank(it.route)[0], it.hops, it.id))),
        _tests(web, web.loading(seeds, reached) | reached),
        broken,
    )


def _seeds(repo: str, graph: Graph, change: Change) -> Iterator[tuple[str, Route]]:
    origin = origin_of(graph, change)
    for id in origin.seeds:
        yield id, Route("exact", (Hop(repo, id),))
    for use in origin.uses:
        yield use.source, Route(use.confidence, (Hop(repo, use.source), Hop(repo, use.target)))
    for item in change.definitions:
        it, parent = item.definition, graph.definitions.get(item.definition.parent)
        # A constructor may be made from a class's fields, and the runtime may miss a method.
        if parent and parent.kind == "class" and (it.kind == "variable" or item.change == "removed"):
            yield parent.id, extended(Route("exact", (Hop(repo, it.id),)), Hop(repo, parent.id), POSSIBLE)
    for file in change.files:
        for each in (
            graph.files[file.path].definitions if file.category == "unread" and file.path in graph.files else ()
        ):
            yield each.id, Route("possible", (Hop(repo, each.id),))


def _affected(web: Web, seeds: Mapping[str, Route], reached: Mapping[str, Route]) -> Affected:
    surface = web.surface
    definitions = {id: reached[id] for id in sorted(reached) if web.nodes[id].role != "test"}
    exposed = (each for each in surface.endpoints if each.role == "exposes" and each.definition in definitions)
    return Affected(
        surface,
        {id: route for id, route in sorted(seeds.items()) if id in definitions},
        definitions,
        tuple(Touched(each, definitions[each.definition]) for each in exposed),
        _packages_with(surface.offer, {*definitions, *web.loading(seeds, definitions)}),
    )


def _packages_with(offer: Offer, ids: set[str]) -> tuple[Package, ...]:
    """Those that give any of some definitions a name, or whose classes or results may."""
    found = []
    for package in offer.packages if ids else ():
        starts = (f"{package.name}.", f"{package.name}/")
        pending = [id for name, id in offer.modules.items() if f"{name}.".startswith(starts)]
        seen = set(pending)
        for id in pending:
            holder = offer.holders.get(id)
            named = [each for targets in holder.names.values() for each in targets] if holder else []
            fresh = {*named, *(holder.bases if holder else ()), *offer.yields.get(id, ())} - seen
            seen |= fresh
            pending += fresh
        if not seen.isdisjoint(ids):
            found.append(package)
    return tuple(found)


def _keeps(offer: Offer, id: str, names: Mapping[str, tuple[str, ...]]) -> bool:
    return id in offer.holders and names.items() <= offer.holders[id].names.items()


def _passed(offer: Offer) -> list[str]:
    """What of other repositories an offer gives its own users."""
    modules = [holder for id, holder in offer.holders.items() if is_module(id)]
    named = {each[1:] for it in modules for ids in it.names.values() for each in ids if each.startswith(ELSEWHERE)}
    return sorted({*named, *(name for it in modules for name in it.outside), *handed_on(offer)})


def _tests(web: Web, reached: Mapping[str, Route]) -> tuple[ConsumingTest, ...]:
    rows = []
    for test in web.surface.tests:
        entries = [*(web.ids[place] for place in test.entries), module_id(test.path)]
        if routes := [reached[id] for id in entries if id in reached]:
            route = min(routes, key=rank)
            via = route.chain[_hops(route)].id
            rows.append((rank(route)[:2], test.id, ConsumingTest(test.id, test.path, via, route.confidence)))
    return tuple(test for *_, test in sorted(rows, key=lambda row: row[:2]))


def _first_breaks(breaks: Iterable[Breakage]) -> tuple[Breakage, ...]:
    """The first use of each thing in each definition. An import is named only where nothing else in its file is."""
    first: dict[tuple[str, str, str], Breakage] = {}
    for each in sorted(breaks):
        first.setdefault((each.id, each.missing, each.used), each)
    used = {(each.path, each.missing) for each in first.values() if not is_module(each.id)}
    return tuple(each for each in first.values() if not is_module(each.id) or (each.path, each.missing) not in used)


def _best(routes: Iterable[tuple[str, Route]]) -> dict[str, Route]:
    return dict(sorted(routes, key=lambda item: rank(item[1]), reverse=True))


def _hops(route: Route) -> int:
    """How many steps of a chain lie before the last one in its first repository."""
    repo = route.chain[0].repo
    return next((place for place, hop in enumerate(route.chain) if hop.repo != repo), len(route.chain)) - 1


def _place(contact: Contact) -> tuple[object, ...]:
    doubt, length, chain = rank(contact.route)
    return contact.test, doubt, length, contact.id, contact.line, contact.name, chain, contact.contract
