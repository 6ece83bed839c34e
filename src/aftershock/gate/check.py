"""The whole answer for a change, stage by stage."""

from collections.abc import Iterator, Sequence

from msgspec import UNSET

from aftershock.gate.baseline import as_base_judges
from aftershock.gate.evidence.inputs import Inputs, evidence_of
from aftershock.gate.file_impact import impact_by_file
from aftershock.gate.fingerprints import fingerprints_of
from aftershock.gate.gaps.exit_path import exit_path
from aftershock.gate.gaps.find import find_gaps
from aftershock.gate.health import health_of, limitations_of
from aftershock.gate.nearest_tests import nearest_tests
from aftershock.gate.origin import origin_of, with_packages
from aftershock.gate.radius import radius_of, uses_among
from aftershock.gate.reach.tested import Tested, with_coverage, with_footprints
from aftershock.gate.risk import factors_of, risk_of
from aftershock.gate.selection.by_coverage import corrected
from aftershock.gate.selection.by_footprints import fused
from aftershock.gate.selection.select import select_tests
from aftershock.gate.verdict import LEVELS, Findings, exceeded_quotas, reasons_for, verdict_of
from aftershock.gate.waivers import waive_gaps, waive_uses
from aftershock.model.answers.report import (
    SCHEMA,
    AffectedDependency,
    Broken,
    Changed,
    ChangedPackage,
    PackageUser,
    PolicyUsed,
    Report,
    Touched,
    WaivedUse,
)
from aftershock.model.change import Break, Change, ChangedDefinition
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy


def review(inputs: Inputs) -> Report:
    """What a change can break, and whether it may merge."""
    head, change, policy, context, coverage, orbit, system, footprints = inputs
    graph = as_base_judges(head, change)
    # The verdict rests on what the change does to its own code. What uses a package that differs is only shown.
    own = origin_of(graph, change)
    origin, judged = with_packages(graph, change, own), radius_of(graph, own, policy)
    radius = judged if origin is own else radius_of(graph, origin, policy)
    matters = change.definitions or origin.uses or any(file.category in ("data", "unread") for file in change.files)
    tested = with_coverage(graph, coverage) if matters else Tested(set())
    tested = with_footprints(head, tested, footprints) if matters and footprints else tested
    gaps, waived = waive_gaps(find_gaps(graph, change, judged, tested, policy), policy.waivers)
    broken, doubtful, waived_uses = _breaks(graph, change, policy)
    tests, coverage_used = corrected(select_tests(head, change, own, policy), head, change, policy, coverage)
    tests, footprints_used = fused(tests, head, footprints) if footprints else (tests, None)

    limitations = (
        *(orbit.limitations if orbit else ()),
        *limitations_of(graph, change, policy.hops if radius.cut else None, has_coverage=bool(coverage)),
        *(coverage.limitations if coverage else ()),
        *(footprints.limitations if footprints else ()),
    )
    cross_repo = None
    if system:
        from aftershock.gate.cross_repo.section import cross_repo_section

        cross_repo, unknown, waived_elsewhere = cross_repo_section(system, change, judged.certain, policy)
        limitations, waived_uses = unknown + limitations, waived_uses + waived_elsewhere

    findings = Findings(
        broken=broken,
        gaps=gaps,
        radius=judged.certain,
        has_tests=bool(graph.tests or change.baseline.languages),
        doubtful=doubtful,
        unread=sum(file.category == "unread" for file in change.files),
        policy_error=context.policy_error,
        map_error=system.choice.error if system else "",
        cross_repo=cross_repo,
        schemas=[file for file in change.files if file.category == "data" and file.problem],
    )
    reasons = reasons_for(findings, policy)
    verdict = verdict_of(reasons)
    steps, method = exit_path(graph, gaps, exceeded_quotas(findings, policy), tested.ran)
    return Report(
        schema=SCHEMA,
        verdict=verdict,
        label=f"blast-radius::{LEVELS[verdict]}",
        evidence=evidence_of(inputs),
        fingerprints=fingerprints_of(graph, change, policy, radius, tests, tested.ids),
        base=context.base,
        head=context.head,
        policy=PolicyUsed(
            context.policy_source or None, context.policy_edited, policy.hops, context.policy_applied or UNSET
        ),
        coverage=coverage_used,
        reasons=reasons,
        changed=tuple(sorted(map(_changed, change.definitions), key=lambda item: (item.id, item.change))),
        changed_files=tuple(Touched(it.path, it.change, it.category, it.old_path or None) for it in change.files),
        radius=radius.shown,
        possible=radius.possible,
        uses=uses_among(graph, origin, radius, policy),
        broken=broken,
        uncovered=gaps,
        waived=waived,
        unrun_lines=coverage.unrun_lines if coverage else (),
        tests=tests,
        nearest_tests=nearest_tests(graph, change, origin, radius, gaps, tests),
        exit_path=steps,
        exit_path_method=method,
        files=impact_by_file(graph, change, origin, tested.ids),
        risk=risk_of(verdict, factors_of(graph, change, origin, findings._replace(radius=radius.certain)), cross_repo),
        health=health_of(head, counts_calls=orbit is None),
        limitations=tuple(sorted(limitations, key=lambda limitation: not limitation.changed)),
        cross_repo=cross_repo or UNSET,
        waived_uses=waived_uses or UNSET,
        doubtful=doubtful,
        packages=tuple(_packages(change)) or UNSET,
        dependencies=tuple(_dependencies(graph, change)) or UNSET,
        footprints=footprints_used or UNSET,
    )


def _changed(item: ChangedDefinition) -> Changed:
    it = item.definition
    return Changed(it.id, it.path, it.start_line, it.kind, item.change, item.role == "test", item.old_id or None)


def _packages(change: Change) -> Iterator[ChangedPackage]:
    for manifest in change.manifests:
        for it in manifest.bumps:
            yield ChangedPackage(it.name, it.before or None, it.after or None, manifest.path, it.through)


def _dependencies(graph: Graph, change: Change) -> Iterator[AffectedDependency]:
    for manifest in change.manifests:
        for it in manifest.dependencies:
            projects, everywhere = (tuple(folder or "." for folder in each) for each in (it.projects, it.everywhere))
            users = tuple(PackageUser(use.id, graph.path_of(use.id), use.line) for use in it.users)
            yield AffectedDependency(it.name, manifest.path, projects, users, everywhere, it.reason or None)


def _breaks(
    graph: Graph, change: Change, policy: Policy
) -> tuple[tuple[Broken, ...], tuple[Broken, ...], tuple[WaivedUse, ...]]:
    """The uses that are certainly broken, the others that may be, and those of either kind that are waived."""
    breaks = change.merge.breaks if change.merge else (*change.broken, *change.doubtful)
    uses = [_published(graph, it) for it in sorted(breaks, key=lambda it: bool(it.doubt))]
    standing, waived = waive_uses(uses, policy.waivers)
    certain = _first_uses([it for it in standing if not it.doubt])
    doubtful = _first_uses([it for it in standing if (it.id, it.missing) not in certain])
    return tuple(certain.values()), tuple(doubtful.values()), waived


def _published(graph: Graph, use: Break) -> Broken:
    rare = (each or UNSET for each in (use.route, use.doubt, use.commit))
    return Broken(use.id, graph.path_of(use.id), use.line, use.missing, use.reason, *rare)


def _first_uses(uses: Sequence[Broken]) -> dict[tuple[str, str], Broken]:
    """The first use of each missing thing in each definition."""
    first: dict[tuple[str, str], Broken] = {}
    for use in sorted(uses, key=lambda it: (it.id, it.missing, it.line, it.reason, it.doubt or "", it.commit or "")):
        first.setdefault((use.id, use.missing), use)
    return first
