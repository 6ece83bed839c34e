"""Who relies on whom, by the map: through a dependency that either side declares, or through a contract."""

import re
from collections import defaultdict
from itertools import dropwhile

from aftershock.model.endpoints import is_below, plain, written
from aftershock.model.system.map import SystemMap
from aftershock.model.wiring.routes import ANY_REST, is_gateway

Key = tuple[str, str]
"""A contract's kind and name."""


class Links:
    """Repositories that name one contract meet at its key, so that many sharers cost no more than their number."""

    def __init__(self, system: SystemMap) -> None:
        self._system = system
        self.dependents: dict[str, list[str]] = defaultdict(list)
        for dependent, provider in system.dependencies():
            self.dependents[provider].append(dependent)
        self.users: dict[Key, list[str]] = defaultdict(list)
        self._index = _Branch()
        self._meeting: dict[Key, list[Key]] = {}
        self._served: dict[str, set[Key]] = {}
        shared = {(it.kind, it.name) for repo in system.repos.values() for it in repo.contracts if it.role == "shares"}
        for name, repo in system.repos.items():
            for contract in repo.contracts:
                key = contract.kind, contract.name
                # Whoever shares a table can break its owner.
                if contract.used or (contract.role == "owns" and key in shared):
                    self.users[key].append(name)
        for used in self.users:
            self._index.add(used)

    def meeting(self, offered: Key) -> list[Key]:
        """The used contracts that an offered one can mean."""
        if offered not in self._meeting:
            self._meeting[offered] = sorted(key for key in self._index.near(offered) if meet(offered, key))
        return self._meeting[offered]

    def served(self, provider: str) -> set[Key]:
        if provider not in self._served:
            offered = (it for it in self._system.entry(provider).contracts if it.offered)
            self._served[provider] = {key for it in offered for key in self.meeting((it.kind, it.name))}
        return self._served[provider]

    def has_detail(self, dependent: str, provider: str) -> bool:
        """Whether the map says which of the provider's contracts the dependent uses."""
        served = self.served(provider)
        return any(it.used and (it.kind, it.name) in served for it in self._system.entry(dependent).contracts)


def meet(offered: Key, used: Key) -> bool:
    """Whether two names of one kind can mean the same. A path covers those below it, and a topic may have wildcards."""
    if plain(offered[1]) == plain(used[1]):
        return True
    if offered[0] not in ("api", "event"):
        return False
    one, other = (written("api" if kind == "api" else "event", "exposes", name) for kind, name in (offered, used))
    return is_below(one, other) or is_below(other, one)


class _Branch:
    """Keys by the parts of their names, so that a name is compared only with those that begin as it does."""

    def __init__(self) -> None:
        self._keys: list[Key] = []
        self._below: dict[str, _Branch] = defaultdict(_Branch)

    def add(self, key: Key) -> None:
        branch = self
        for part in _parts(key):
            branch = branch._below[part]
        branch._keys.append(key)

    def near(self, key: Key) -> list[Key]:
        """Those whose parts are the start of this one's, or start with this one's. `*` is any part."""
        found, branches = [], [self]
        for part in _parts(key):
            found += [each for branch in branches for each in branch._keys]
            if part == "*":
                branches = [child for branch in branches for child in branch._below.values()]
            else:
                branches = [branch._below[it] for branch in branches for it in (part, "*") if it in branch._below]
        for branch in branches:
            found += branch._keys
            branches += branch._below.values()
        return found


def _parts(key: Key) -> list[str]:
    """The kind, then the name: a path without the start that a gateway may add, and a topic up to its wildcard."""
    kind, name = key
    if kind == "api":
        segments = (it for it in written("api", "exposes", name).name.split("/") if it not in ("", ANY_REST))
        return [kind, *map(plain, dropwhile(is_gateway, segments))]
    return [kind, *re.findall(r"[^\W_]+", re.sub(r"[^\W_]*[*#>+?\[].*", "", name.lower(), flags=re.DOTALL))]
