"""Which contracts and critical paths of one repository a change touches.

A contract is touched by a schema or migration that can describe it, by the routes, topics and packages that the code
shows, by the map's own paths and definitions, or by its name. Where none of those knows what implements it, any change
to the product is assumed to: not knowing never passes for safe.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

from aftershock.gate.cross_repo.names import described_by, mentions
from aftershock.model.answers.cross_repo import Cause, Matched, ReachedPath, TouchedContract
from aftershock.model.endpoints import Endpoint, is_below, plain, written
from aftershock.model.globs import matcher
from aftershock.model.system.map import Contract, CriticalFlow, Repo
from aftershock.model.system.surface import Package
from aftershock.model.system.survey import Outflow

_TRACEABLE: Final = ("api", "event", "package")


class Spot(NamedTuple):
    """A definition's id or a file's path that the change reaches."""

    name: str
    cause: Cause
    is_near: bool = True

    @property
    def path(self) -> str:
        return self.name.partition("::")[0]


@dataclass(frozen=True, slots=True)
class Seen:
    """What is known of one repository and the change."""

    spots: Sequence[Spot]
    """Nearest first, and never empty."""
    endpoints: Sequence[tuple[Endpoint, Cause]]
    packages: Sequence[Package]
    all_endpoints: Sequence[Endpoint]
    all_packages: Sequence[Package]
    all_names: Callable[[], Iterable[str]]
    code: Cause | None
    """Where a change to what runs begins; None if only schemas and migrations changed."""
    schemas: Sequence[Spot] = ()
    unread: Cause | None = None
    """Changed source that could implement anything."""
    opaque: bool = False


def outflow_of(name: str, repo: Repo, seen: Seen) -> Outflow:
    offered = [contract for contract in repo.contracts if contract.offered]
    described = {spot: _described(spot, offered) for spot in seen.schemas}
    touched = []
    for contract in offered:
        by_file = next((spot.cause for spot, contracts in described.items() if contract in contracts), None)
        if by_file:
            touched.append(TouchedContract(contract.kind, contract.name, "file", by_file))
        elif found := _touch(contract, seen):
            touched.append(TouchedContract(contract.kind, contract.name, *found))

    undeclared = [
        TouchedContract(
            "db_model" if "db_model" in described_by(spot.name) else "schema", spot.name, "file", spot.cause
        )
        for spot, contracts in described.items()
        if not contracts
    ]
    for endpoint, cause in seen.endpoints:
        if not any(_covers(contract, endpoint) for contract in offered):
            undeclared.append(TouchedContract(endpoint.kind, str(endpoint), "code", cause))
    paths = reached_paths(name, repo.critical_paths, seen.spots)
    return Outflow(seen.spots[0].cause, _once(touched), _once(undeclared), tuple(paths), seen.opaque)


def reached_paths(repo: str, flows: Iterable[CriticalFlow], spots: Sequence[Spot]) -> Iterator[ReachedPath]:
    for flow in flows:
        is_placed = flow.paths or flow.definitions
        if spot := _within(flow, spots) if is_placed else _named(flow.name, spots):
            yield ReachedPath(repo, flow.name, "map" if is_placed else "word", spot.name, spot.cause)


def _touch(contract: Contract, seen: Seen) -> tuple[Matched, Cause] | None:
    cause, is_shown = _in_code(contract, seen)
    if cause:
        return "code", cause
    if contract.paths or contract.definitions:
        spot = _within(contract, seen.spots)
        return ("map", spot.cause) if spot else None
    if contract.kind not in _TRACEABLE:
        if spot := _named(contract.name, seen.spots):
            return "word", spot.cause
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
    return seen.spots[0].cause if is_reached else None, bool(meant)


def _covers(contract: Contract, endpoint: Endpoint) -> bool:
    return contract.kind == endpoint.kind and is_below(endpoint, written(endpoint.kind, "exposes", contract.name))


def _described(file: Spot, offered: Sequence[Contract]) -> list[Contract]:
    """Those that the map places in the file, or that it is named after; or else all that it can describe."""
    kinds = described_by(file.name)
    placed = [it for it in offered if matcher(it.paths)(file.name)]
    # One whose own schema is known is not described by another.
    fitting = [it for it in offered if it.kind in kinds and not any(map(described_by, (it.name, *it.paths)))]
    named = [it for it in offered if it.kind in kinds and mentions(file.name, it.name)]
    return placed + (named if named or placed else fitting)


def _within(place: Contract | CriticalFlow, spots: Iterable[Spot]) -> Spot | None:
    in_paths, nested = matcher(place.paths), tuple(f"{id}." for id in place.definitions)
    return next((spot for spot in spots if f"{spot.name}.".startswith(nested) or in_paths(spot.path)), None)


def _named(name: str, spots: Iterable[Spot]) -> Spot | None:
    return next((spot for spot in spots if spot.is_near and mentions(spot.name, name)), None)


def _once(contracts: Sequence[TouchedContract]) -> tuple[TouchedContract, ...]:
    first = {(it.kind, it.name): it for it in reversed(contracts)}
    return tuple(sorted(first.values(), key=lambda it: (it.matched == "assumed", it.kind, it.name)))
