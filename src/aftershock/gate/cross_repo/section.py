"""The report's `cross_repo` section, with what it does not know and the uses that waivers keep out of it."""

from collections.abc import Iterator, Sequence
from typing import Final

from msgspec.structs import replace

from aftershock.gate.cross_repo.locations import Location, reached_paths
from aftershock.gate.cross_repo.names import is_opaque, mentions
from aftershock.gate.cross_repo.propagation import Visit, propagate, shortened
from aftershock.gate.waivers import waive_uses
from aftershock.model.answers.cross_repo import AffectedRepo, Cause, ClearedRepo, CrossRepo, ReachedPath
from aftershock.model.answers.report import Limitation, Reached, WaivedUse
from aftershock.model.change import Change
from aftershock.model.policy import TIERS, Policy
from aftershock.model.system.map import Repo, SystemMap
from aftershock.model.system.survey import Exposure, Inspection, Survey
from aftershock.model.words import count, listed

_NOT_READ: Final = Inspection("")


def cross_repo_section(
    survey: Survey, change: Change, radius: Sequence[Reached], policy: Policy
) -> tuple[CrossRepo, tuple[Limitation, ...], tuple[WaivedUse, ...]]:
    choice, exposure, inspections = survey.choice, survey.exposure, survey.inspections
    system = choice.map or SystemMap()
    visits = propagate(system, choice.name, exposure, lambda name, _provider: inspections.get(name)) if exposure else {}
    affected, waived = [], list[WaivedUse]()
    for name, visit in sorted(visits.items()):
        inspection = inspections.get(name, _NOT_READ)
        broken, waived_here = waive_uses(inspection.broken, policy.waivers, name)
        affected.append(_entry(name, system.entry(name), visit, replace(inspection, broken=broken)))
        waived += waived_here
    affected.sort(key=lambda it: (not it.broken, TIERS.index(it.tier), it.basis != "traced", it.depth, it.repo))

    ours = _own_paths(survey, exposure, change, radius) if exposure else []
    theirs = [path for it in affected for path in _paths(it, system.entry(it.repo), inspections.get(it.repo), ours)]
    section = CrossRepo(
        repo=choice.name or None,
        source=choice.source,
        edited=choice.edited,
        applied=choice.applied,
        contracts=(*exposure.contracts, *exposure.undeclared) if exposure else (),
        critical_paths=(*ours, *theirs),
        affected=tuple(affected),
        nothing_found=tuple(
            ClearedRepo(name, inspections[name].commit) for name in sorted(inspections.keys() - visits)
        ),
    )
    return section, tuple(_limitations(survey, section)), tuple(waived)


def _entry(name: str, repo: Repo, visit: Visit, inspection: Inspection) -> AffectedRepo:
    is_traced = inspection.sure
    return AffectedRepo(
        repo=name,
        type=repo.type,
        owners=repo.owners,
        domains=repo.domains,
        tier=repo.tier,
        basis="traced" if is_traced else "declared",
        depth=len(inspection.chain) - 1 if is_traced else visit.depth,
        chain=shortened(inspection.chain) if is_traced else visit.chain,
        contracts=(*inspection.contracts, *sorted(visit.contracts - {*inspection.contracts})),
        cause=inspection.cause if inspection.cause and is_traced else visit.cause,
        commit=inspection.commit or None,
        consumers=inspection.consumers,
        broken=inspection.broken,
        tests=inspection.tests,
    )


def _own_paths(survey: Survey, exposure: Exposure, change: Change, radius: Sequence[Reached]) -> list[ReachedPath]:
    name, system = survey.choice.name, survey.choice.map or SystemMap()
    product = [item.definition for item in change.definitions if item.role == "production"]
    causes = {it.id: Cause(it.path, it.start_line, it.id) for it in product}
    in_tests = {item.definition.id for item in change.definitions if item.role == "test"}
    locations = [Location(id, cause) for id, cause in causes.items()]
    locations += (Location(file.path, Cause(file.path, 1, None)) for file in change.files if is_opaque(file))
    locations += (
        Location(it.id, causes.get(it.chain[-1], exposure.cause)) for it in radius if it.chain[-1] not in in_tests
    )
    locations += (
        Location(it.name, it.cause) for it in (*exposure.contracts, *exposure.undeclared) if it.matched == "code"
    )
    bare = (flow for flow in system.entry(name).critical_paths if not flow.paths and not flow.definitions)
    return sorted((*exposure.critical_paths, *reached_paths(name, bare, locations)), key=lambda it: it.name)


def _paths(
    entry: AffectedRepo, repo: Repo, inspection: Inspection | None, ours: Sequence[ReachedPath]
) -> Iterator[ReachedPath]:
    """Where its code cannot tell, a path is reached if it is named like the contract, or like a reached one of ours."""
    found = {it.name: it for it in inspection.exposure.critical_paths} if inspection and inspection.exposure else {}
    names = [it.name for it in entry.contracts] + [it.name for it in ours if entry.basis == "declared"]
    for flow in repo.critical_paths:
        is_settled = entry.basis == "traced" and (flow.paths or flow.definitions)
        if flow.name in found:
            yield found[flow.name]
        elif not is_settled and (through := next((name for name in names if mentions(name, flow.name)), None)):
            yield ReachedPath(entry.repo, flow.name, "word", through, entry.cause)


def _limitations(survey: Survey, section: CrossRepo) -> Iterator[Limitation]:
    if survey.choice.unplaced:
        yield Limitation(survey.choice.unplaced)
    for name, reason in sorted(survey.unread.items()):
        if reason:
            yield Limitation(f"the repository {name} could not be read, so only the map speaks for it: {reason}")
    unplaced = {name for name, reason in survey.unread.items() if not reason}
    unplaced |= {it.repo for it in section.affected if it.commit is None and it.repo not in survey.unread}
    if unplaced:
        them = "it" if len(unplaced) == 1 else "them"
        yield Limitation(f"the code of {listed(sorted(unplaced))} was not read, so only the map speaks for {them}")
    for name, inspection in sorted(survey.inspections.items()):
        if inspection.unread:
            files = count(inspection.unread, "source file")
            yield Limitation(f"{files} of the repository {name} could not be read, so uses there may be missing")
