"""A map as a graph to draw: all of it, or the part around one repository."""

from aftershock.model.answers.maps import MapView, ShownRepo
from aftershock.model.system.map import SystemMap
from aftershock.system.map import links


def view(system: SystemMap, met: links.Links, source: str, around: str | None, hops: int) -> MapView:
    dependencies = links.dependencies(system, met)
    pairs = [(it.source, it.target) for it in dependencies]
    shown = everything = {*system.repos, *(name for pair in pairs for name in pair)}
    if around:
        # Each way by itself: the other users of what we depend on are nothing to us.
        shown = links.within(around, pairs, hops) | links.within(around, ((b, a) for a, b in pairs), hops)
    return MapView(
        source=source,
        around=around,
        repos=tuple(_shown(system, name) for name in sorted(shown)),
        dependencies=tuple(it for it in dependencies if it.source in shown and it.target in shown),
        cycles=tuple(links.cycles([pair for pair in pairs if shown.issuperset(pair)])),
        hidden=len(everything) - len(shown),
    )


def _shown(system: SystemMap, name: str) -> ShownRepo:
    repo = system.entry(name)
    return ShownRepo(
        name=name,
        listed=name in system.repos,
        type=repo.type,
        tier=repo.tier,
        owners=repo.owners,
        domains=repo.domains,
        offers=tuple(links.label(it) for it in repo.contracts if it.offered),
        critical_paths=tuple(it.name for it in repo.critical_paths),
    )
