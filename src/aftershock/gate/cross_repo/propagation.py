"""Follow a change from repository to repository, breadth first.

A repository is *declared* affected if it uses a contract that is touched, or depends on an affected one without saying
for what. All that it offers is then assumed to be touched in turn. Its code can only overrule that where it shows the
very link that the map declares, and shows that the link does not lead to the change. So we err towards too many.

By the map alone, each repository, dependency and contract is handled once. A repository that is traced is handled again
when more is found in it.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final

from aftershock.gate.cross_repo.links import Key, Links
from aftershock.model.answers.cross_repo import Cause, NamedContract, TouchedContract
from aftershock.model.system.map import SystemMap
from aftershock.model.system.survey import Exposure, Inspection

Read = Callable[[str, str], Inspection | None]
"""What a repository's code shows, now that a provider of it is known to be affected."""

_LONGEST_CHAIN: Final = 12


@dataclass(slots=True)
class Visit:
    """How the change came to a repository."""

    chain: tuple[str, ...]
    depth: int
    cause: Cause
    contracts: set[NamedContract] = field(default_factory=set)
    is_declared: bool = False
    """By a link that its code cannot speak for."""


def propagate(system: SystemMap, start: str, exposure: Exposure, read: Read) -> dict[str, Visit]:
    """The affected repositories, without `start`."""
    return _Propagation(system, start, exposure, read).run()


def shortened(chain: tuple[str, ...]) -> tuple[str, ...]:
    """Whole chains would make the report of a long line of repositories grow with the square of its length."""
    half = _LONGEST_CHAIN // 2
    return chain if len(chain) <= _LONGEST_CHAIN else (*chain[: half - 1], "...", *chain[-half:])


class _Propagation:
    def __init__(self, system: SystemMap, start: str, exposure: Exposure, read: Read) -> None:
        self._system, self._start, self._read, self._links = system, start, read, Links(system)
        self._visits = {start: Visit((start,), 0, exposure.cause)}
        self._inspections: dict[str, Inspection] = {}
        self._assumed: set[Key] = set()
        self._queue: deque[tuple[str, Exposure | None]] = deque([(start, exposure)])
        """With None for a repository of which nothing is known but that it is affected."""

    def run(self) -> dict[str, Visit]:
        while self._queue:
            provider, exposure = self._queue.popleft()
            if exposure:
                self._spread_known(provider, exposure)
            else:
                self._spread_assumed(provider)
        del self._visits[self._start]
        return self._visits

    def _spread_assumed(self, provider: str) -> None:
        links, cause = self._links, self._visits[provider].cause
        for contract in self._system.entry(provider).contracts:
            for key in links.meeting((contract.kind, contract.name)) if contract.offered else ():
                if key not in self._assumed:
                    self._assumed.add(key)
                    for user in links.users[key]:
                        self._declare(user, provider, cause, NamedContract(provider, contract.kind, contract.name))
        for dependent in links.dependents[provider]:
            if not links.has_detail(dependent, provider):
                self._declare(dependent, provider, cause, None)

    def _spread_known(self, provider: str, exposure: Exposure) -> None:
        links = self._links
        dependents = set(links.dependents[provider])
        used: dict[str, list[tuple[Key, TouchedContract]]] = {
            user: [] for key in links.served(provider) for user in links.users[key]
        }
        for contract in (*exposure.contracts, *exposure.undeclared):
            for key in links.meeting((contract.kind, contract.name)):
                for user in links.users[key]:
                    if user in dependents or contract in exposure.contracts:
                        used.setdefault(user, []).append((key, contract))

        for name in sorted((dependents | used.keys()) - {provider, self._start}):
            inspection = self._look(name, provider)
            speaking = None if exposure.opaque else inspection
            for key, contract in used.get(name, ()):
                if not (speaking and contract.matched == "code" and _shows(speaking, provider, key)):
                    self._declare(name, provider, contract.cause, NamedContract(provider, contract.kind, contract.name))
            is_bare = name in dependents and not links.has_detail(name, provider)
            if is_bare and not (speaking and provider in speaking.uses):
                self._declare(name, provider, exposure.cause, None)

    def _look(self, name: str, provider: str) -> Inspection | None:
        inspection = self._read(name, provider)
        if inspection and inspection.cause and inspection is not self._inspections.get(name):
            self._inspections[name] = inspection
            self._visit(name, provider, inspection.cause)
            if inspection.exposure:
                self._queue.append((name, inspection.exposure))
        return inspection

    def _declare(self, name: str, provider: str, cause: Cause, contract: NamedContract | None) -> None:
        if name in (provider, self._start):
            return
        visit = self._visit(name, provider, cause)
        if contract:
            visit.contracts.add(contract)
        if not visit.is_declared:
            visit.is_declared = True
            self._queue.append((name, None))

    def _visit(self, name: str, provider: str, cause: Cause) -> Visit:
        if name not in self._visits:
            before = self._visits[provider]
            self._visits[name] = Visit(shortened((name, *before.chain)), before.depth + 1, cause)
        return self._visits[name]


def _shows(inspection: Inspection, provider: str, key: Key) -> bool:
    return provider in inspection.uses if key[0] == "package" else key in inspection.calls
