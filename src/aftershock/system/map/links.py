"""Who depends on whom by a map: as it says outright, and as its contracts imply."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from aftershock.model.answers.maps import Dependency
from aftershock.model.system.map import Contract, SystemMap

Key = tuple[str, str]
"""A contract's kind and name."""

Meet = Callable[[Key, Key], bool]
"""Whether two names of one kind can mean the same contract."""


class Links(Protocol):
    """Which contracts meet. The gate supplies this and `Meet`, so that a map is drawn and checked as it is used."""

    users: dict[Key, list[str]]

    def served(self, provider: str) -> set[Key]:
        """The used contracts that a repository offers."""


def label(contract: Contract) -> str:
    return f"{contract.kind} {contract.name}"


def dependencies(system: SystemMap, links: Links) -> list[Dependency]:
    through: dict[tuple[str, str], set[str]] = {pair: set() for pair in system.dependencies()}
    for provider in system.repos:
        for key in links.served(provider):
            for user in links.users[key]:
                if user != provider:
                    through.setdefault((user, provider), set()).add(" ".join(key))
    return sorted(Dependency(*pair, tuple(sorted(labels))) for pair, labels in through.items())


def within(start: str, pairs: Iterable[tuple[str, str]], hops: int) -> set[str]:
    """`start`, and all that it leads to in so many steps."""
    after = _successors(pairs)
    found = frontier = {start}
    while frontier and hops:
        frontier = {other for name in frontier for other in after[name]} - found
        found, hops = found | frontier, hops - 1
    return found


def cycles(pairs: list[tuple[str, str]]) -> list[tuple[str, ...]]:
    """The groups in which each depends on every other at some depth, by Kosaraju's two walks."""
    forward, backward = _successors(pairs), _successors((target, source) for source, target in pairs)
    seen: set[str] = set()
    finished = [name for start in sorted(forward) for name in _postorder(start, forward, seen)]
    seen.clear()
    groups = (tuple(sorted(_postorder(start, backward, seen))) for start in reversed(finished))
    return sorted(group for group in groups if group[1:])


def _postorder(start: str, after: dict[str, list[str]], seen: set[str]) -> Iterator[str]:
    stack = [] if start in seen else [(start, iter(after[start]))]
    seen.add(start)
    while stack:
        if (following := next((other for other in stack[-1][1] if other not in seen), None)) is None:
            yield stack.pop()[0]
        else:
            seen.add(following)
            stack.append((following, iter(after[following])))


def _successors(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    after = defaultdict(list)
    for source, target in pairs:
        after[source].append(target)
    return after
