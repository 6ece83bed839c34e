"""A map as a graph: who depends on whom, as it says outright and as its contracts imply."""

from collections.abc import Callable, Iterable, Sequence

from aftershock.gate.cross_repo.links import Links
from aftershock.model.answers.maps import Dependency, MapView, ShownRepo
from aftershock.model.graph.traversal import breadth_first, grouped, postorder
from aftershock.model.system.map import Contract, SystemMap


def view(system: SystemMap, source: str, around: str | None, hops: int) -> MapView:
    """All of the map, or the part within `hops` of the repository `around`."""
    arrows = dependencies(system)
    pairs = [(it.source, it.target) for it in arrows]
    shown = everything = {*system.repos, *(name for pair in pairs for name in pair)}
    if around:
        # Each way by itself: the other users of what we depend on are nothing to us.
        ways = _successors(pairs), _successors((target, source) for source, target in pairs)
        shown = {name for way in ways for name in breadth_first([around], way, hops)}
    return MapView(
        source=source,
        around=around,
        repos=tuple(_shown(system, name) for name in sorted(shown)),
        dependencies=tuple(it for it in arrows if it.source in shown and it.target in shown),
        cycles=tuple(_cycles([pair for pair in pairs if shown.issuperset(pair)])),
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
        offers=tuple(label(it) for it in repo.contracts if it.offered),
        critical_paths=tuple(it.name for it in repo.critical_paths),
    )


def label(contract: Contract) -> str:
    return f"{contract.kind} {contract.name}"


def dependencies(system: SystemMap) -> list[Dependency]:
    links = Links(system)
    through: dict[tuple[str, str], set[str]] = {pair: set() for pair in system.dependencies()}
    for provider in system.repos:
        for key in links.served(provider):
            for user in links.users[key]:
                if user != provider:
                    through.setdefault((user, provider), set()).add(" ".join(key))
    return sorted(Dependency(*pair, tuple(sorted(labels))) for pair, labels in through.items())


def _cycles(pairs: list[tuple[str, str]]) -> list[tuple[str, ...]]:
    """The strongly connected components of more than one repository, by Kosaraju's algorithm."""
    forward, backward = _successors(pairs), _successors((target, source) for source, target in pairs)
    taken: set[str] = set()
    components = []
    for start in reversed(list(postorder([source for source, _ in pairs], forward))):
        if start not in taken:
            components.append(breadth_first([start], lambda name: set(backward(name)) - taken))
            taken.update(components[-1])
    return sorted(tuple(sorted(names)) for names in components if len(names) > 1)


def _successors(pairs: Iterable[tuple[str, str]]) -> Callable[[str], Sequence[str]]:
    after = grouped(pairs)
    return lambda name: after.get(name, ())
