"""Which contracts and critical paths of one repository a change touches.

A contract is touched by a schema or migration that can describe it, by the routes, topics and packages that the code
shows, by the map's own paths and definitions, or by its name. Where none of those knows what implements it, any change
to the product is assumed to: not knowing never passes for safe.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Final

from aftershock.gate.cross_repo.locations import Location, first_named, first_within, reached_paths
from aftershock.gate.cross_repo.names import described_by, mentions
from aftershock.model.answers.cross_repo import Cause, Matched, TouchedContract
from aftershock.model.endpoints import Endpoint, is_below, plain, written
from aftershock.model.globs import matcher
from aftershock.model.system.map import Contract, Repo
from aftershock.model.system.surface import Package
from aftershock.model.system.survey import Outflow

_TRACEABLE: Final = ("api", "event", "package")


@dataclass(frozen=True, slots=True)
class Seen:
    """What is known of one repository and the change."""

    locations: Sequence[Location]
    """Nearest first, and never empty."""
    endpoints: Sequence[tuple[Endpoint, Cause]]
    packages: Sequence[Package]
    all_endpoints: Sequence[Endpoint]
    all_packages: Sequence[Package]
    all_names: Callable[[], Iterable[str]]
    code: Cause | None
    """Where a change to what runs begins; None if only schemas and migrations changed."""
    schemas: Sequence[Location] = ()
    unread: Cause | None = None
    """Changed source that could implement anything."""
    opaque: bool = False


def outflow_of(name: str, repo: Repo, seen: Seen) -> Outflow:
    offered = [contract for contract in repo.contracts if contract.offered]
    described = {location: _described(location, offered) for location in seen.schemas}
    touched = []
    for contract in offered:
        by_file = next((location.cause for location, contracts in described.items() if contract in contracts), None)
        if by_file:
            touched.append(TouchedContract(contract.kind, contract.name, "file", by_file))
        elif found := _touch(contract, seen):
            touched.append(TouchedContract(contract.kind, contract.name, *found))

    undeclared = [
        TouchedContract(
            "db_model" if "db_model" in described_by(location.name) else "schema", location.name, "file", location.cause
        )
        for location, contracts in described.items()
        if not contracts
    ]
    for endpoint, cause in seen.endpoints:
        if not any(_covers(contract, endpoint) for contract in offered):
            undeclared.append(TouchedContract(endpoint.kind, str(endpoint), "code", cause))
    paths = reached_paths(name, repo.critical_paths, seen.locations)
    return Outflow(seen.locations[0].cause, _once(touched), _once(undeclared), tuple(paths), seen.opaque)


def _touch(contract: Contract, seen: Seen) -> tuple[Matched, Cause] | None:
    cause, is_shown = _in_code(contract, seen)
    if cause:
        return "code", cause
    if contract.paths or contract.definitions:
        location = first_within(contract, seen.locations)
        return ("map", location.cause) if location else None
    if contract.kind not in _TRACEABLE:
        if location := first_named(contract.name, seen.locations):
            return "word", location.cause
        is_shown = bool(described_by(contract.name)) or any(mentions(it, contract.name) for it in seen.all_names())
    unknown = seen.unread if is_shown else seen.code
    return ("assumed", unknown) if unknown else None


def _in_code(contract: Contract, seen: Seen) -> tuple[Cause | None, bool]:
    """Where the code shows it to be touched, and whether the code shows it at all."""
    if contract.kind != "package":
        cause = next((cause for endpoint, cause in seen.endpoints if _covers(contract, endpoint)), None)
        return cause, any(_covers(contract, endpoint) for endpoint in seen.all_endpoints)
    meant = [it for it in seen.all_packages if plain(contract.name) in (plain(it.name), plain(it.distribution))]
    is_reached = any(package in seen.packages for package in meant or seen.packages)
    return seen.locations[0].cause if is_reached else None, bool(meant)


def _covers(contract: Contract, endpoint: Endpoint) -> bool:
    return contract.kind == endpoint.kind and is_below(endpoint, written(endpoint.kind, "exposes", contract.name))


def _described(file: Location, offered: Sequence[Contract]) -> list[Contract]:
    """Those that the map places in the file, or that it is named after; or else all that it can describe."""
    kinds = described_by(file.name)
    placed = [it for it in offered if matcher(it.paths)(file.name)]
    # One whose own schema is known is not described by another.
    fitting = [it for it in offered if it.kind in kinds and not any(map(described_by, (it.name, *it.paths)))]
    named = [it for it in offered if it.kind in kinds and mentions(file.name, it.name)]
    return placed + (named if named or placed else fitting)


def _once(contracts: Sequence[TouchedContract]) -> tuple[TouchedContract, ...]:
    first = {(it.kind, it.name): it for it in reversed(contracts)}
    return tuple(sorted(first.values(), key=lambda it: (it.matched == "assumed", it.kind, it.name)))
