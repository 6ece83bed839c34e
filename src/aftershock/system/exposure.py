"""Which contracts and critical paths of one repository a change touches.

A contract is touched by a schema or migration that can describe it, by the routes, topics and packages that the code
shows, by the map's own paths and definitions, or by its name. Where none of those knows what implements it, any change
to the product is assumed to: not knowing never passes for safe.
"""

from collections.abc import Sequence
from typing import Final, NamedTuple

from aftershock.gate.cross_repo.locations import Location, first_named, first_within, reached_paths
from aftershock.gate.cross_repo.names import described_by, mentions
from aftershock.languages import is_document
from aftershock.model.answers.cross_repo import Cause, Matched, TouchedContract
from aftershock.model.endpoints import Endpoint, is_below, plain, written
from aftershock.model.globs import matcher
from aftershock.model.system.map import Contract, Repo
from aftershock.model.system.survey import Exposure
from aftershock.system.tracing.chains import Affected

_TRACEABLE: Final = ("api", "event", "package")


class Extent(NamedTuple):
    """How far a change goes in one repository."""

    affected: Affected
    locations: Sequence[Location]
    """Nearest first, and never empty."""
    endpoints: Sequence[tuple[Endpoint, Cause]]
    """The exposed ones that are surely reached, or withdrawn."""
    code: Cause | None
    """Where a change to what runs begins; None if only schemas and migrations changed."""
    schemas: Sequence[Location] = ()
    unread: Cause | None = None
    """Changed source that could implement anything."""
    opaque: bool = False


def exposure_of(repo: Repo, extent: Extent) -> Exposure:
    offered = [contract for contract in repo.contracts if contract.offered]
    described = {location: _described(location, offered) for location in extent.schemas}
    touched = []
    for contract in offered:
        by_file = next((location.cause for location, contracts in described.items() if contract in contracts), None)
        if by_file:
            touched.append(TouchedContract(contract.kind, contract.name, "file", by_file))
        elif found := _touch(contract, extent):
            touched.append(TouchedContract(contract.kind, contract.name, *found))

    undeclared = [
        TouchedContract(
            "db_model" if "db_model" in described_by(file.name) else "schema", file.name, "file", file.cause
        )
        for file, contracts in described.items()
        if not contracts
    ]
    for endpoint, cause in extent.endpoints:
        if not any(_covers(contract, endpoint) for contract in offered):
            undeclared.append(TouchedContract(endpoint.kind, str(endpoint), "code", cause))
    paths = reached_paths(extent.affected.surface.repo, repo.critical_paths, extent.locations)
    return Exposure(extent.locations[0].cause, _once(touched), _once(undeclared), tuple(paths), extent.opaque)


def _touch(contract: Contract, extent: Extent) -> tuple[Matched, Cause] | None:
    cause, is_shown = _in_code(contract, extent)
    if cause:
        return "code", cause
    if contract.paths or contract.definitions:
        location = first_within(contract, extent.locations)
        return ("map", location.cause) if location else None
    if contract.kind not in _TRACEABLE:
        if location := first_named(contract.name, extent.locations):
            return "word", location.cause
        graph = extent.affected.surface.graph
        product = (id for id in graph.definitions if graph.role(id) == "production")
        product = (id for id in product if not is_document(graph.path_of(id)))
        is_shown = bool(described_by(contract.name)) or any(mentions(id, contract.name) for id in product)
    unknown = extent.unread if is_shown else extent.code
    return ("assumed", unknown) if unknown else None


def _in_code(contract: Contract, extent: Extent) -> tuple[Cause | None, bool]:
    """Where the code shows it to be touched, and whether the code shows it at all."""
    if contract.kind != "package":
        cause = next((cause for endpoint, cause in extent.endpoints if _covers(contract, endpoint)), None)
        return cause, any(_covers(contract, endpoint) for endpoint in extent.affected.exposed())
    offered, reached = extent.affected.surface.api.packages, extent.affected.packages
    meant = [it for it in offered if plain(contract.name) in (plain(it.name), plain(it.distribution))]
    is_reached = any(package in reached for package in meant or reached)
    return extent.locations[0].cause if is_reached else None, bool(meant)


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
