"""The whole answer for a change, stage by stage."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import UNSET, UnsetType

from aftershock.gate.baseline import as_base_judges
from aftershock.gate.evidence.inputs import Inputs, evidence_of
from aftershock.gate.file_impact import impact_by_file
from aftershock.gate.fingerprints import fingerprints_of
from aftershock.gate.gaps.exit_path import exit_path
from aftershock.gate.gaps.find import find_gaps, waive
from aftershock.gate.gaps.measured import Tested, WithoutCallers, overruled
from aftershock.gate.health import health_of, limitations_of
from aftershock.gate.nearest_tests import nearest_tests, uses_among
from aftershock.gate.origin import Origin, origin_of
from aftershock.gate.radius import radius_of
from aftershock.gate.reach.tested import tested_definitions
from aftershock.gate.risk import Factors, risk_of
from aftershock.gate.selection.by_coverage import narrowed
from aftershock.gate.selection.select import select_tests
from aftershock.gate.verdict import LEVELS, gravest_first, quotas_of, reasons_for, verdict_of
from aftershock.gate.waivers import excused
from aftershock.model.answers.cross_repo import CrossRepo
from aftershock.model.answers.provenance import Provenance
from aftershock.model.answers.report import (
    SCHEMA,
    Broken,
    Changed,
    Context,
    CoverageUsed,
    Gap,
    PolicyUsed,
    Reached,
    Report,
    SelectedTest,
    Touched,
    WaivedUse,
)
from aftershock.model.change import Break, Change, ChangedDefinition
from aftershock.model.coverage import Coverage
from aftershock.model.graph import Basis, Graph
from aftershock.model.policy import Policy

if TYPE_CHECKING:
    from aftershock.model.system.survey import Survey


def review(
    graph: Graph,
    change: Change,
    policy: Policy,
    context: Context,
    coverage: Coverage | None = None,
    orbit: Provenance | None = None,
    system: "Survey | None" = None,
) -> Report:
    """What a change can break, and whether it may merge. The graph is the head's."""
    head, graph = graph, as_base_judges(graph, change)
    origin = origin_of(graph, change)
    radius = radius_of(graph, origin, policy)
    matters = change.definitions or origin.uses or any(file.category in ("data", "unread") for file in change.files)
    measured = overruled(graph, tested_definitions(graph), coverage) if matters else Tested(set())
    tested, ran, _ = measured
    gaps, waived = waive(find_gaps(graph, change, radius, measured, policy), policy.waivers)
    breaks = change.merge.breaks if change.merge else (*change.broken, *change.doubtful)
    standing, excuses = excused((it for it in breaks if not it.doubt), policy.waivers)
    broken = _broken(graph, standing)
    standing, more = excused((it for it in breaks if it.doubt), policy.waivers)
    certain = {(it.id, it.missing) for it in broken}
    doubtful = _broken(graph, [it for it in standing if (it.id, it.missing) not in certain])
    waived_uses = tuple(
        WaivedUse(None, it.id, _path_of(graph, it), it.line, used, why) for it, used, why in (*excuses, *more)
    )
    unread = sum(file.category == "unread" for file in change.files)

    quotas = quotas_of(gaps, policy, has_tests=bool(graph.tests or change.baseline.languages))
    reasons = reasons_for(
        policy,
        broken=broken,
        doubtful=doubtful,
        policy_error=context.policy_error,
        quotas=quotas,
        gaps=gaps,
        radius=radius.certain,
        unread=unread,
    )
    limitations = limitations_of(graph, change, policy.hops if radius.cut else None, has_coverage=bool(coverage))
    limitations += coverage.limitations if coverage else ()
    limitations = (orbit.limitations if orbit else ()) + limitations
    beyond: CrossRepo | UnsetType = UNSET
    if system:
        from aftershock.gate.cross_repo.section import judged

        beyond, more_reasons, unknown, elsewhere = judged(system, change, radius.certain, policy)
        waived_uses += elsewhere
        reasons = gravest_first((*reasons, *more_reasons))
        limitations = unknown + limitations
    verdict = verdict_of(reasons)
    steps, method = exit_path(WithoutCallers(graph, ran) if ran else graph, gaps, quotas)

    def select(part: Change) -> tuple[SelectedTest, ...]:
        return select_tests(head, part, origin if part is change else origin_of(head, part), policy)

    by_graph = select(change)
    tests = narrowed(by_graph, head, change, coverage, select) if coverage else by_graph

    return Report(
        schema=SCHEMA,
        verdict=verdict,
        label=f"blast-radius::{LEVELS[verdict]}",
        evidence=evidence_of(Inputs(head, change, policy, context, coverage, orbit, system)),
        fingerprints=fingerprints_of(graph, change, policy, radius, tests, tested),
        base=context.base,
        head=context.head,
        policy=PolicyUsed(
            context.policy_source or None, context.policy_edited, policy.hops, context.policy_applied or UNSET
        ),
        coverage=_coverage_used(coverage, by_graph, tests) if coverage else None,
        reasons=reasons,
        changed=tuple(sorted(map(_changed, change.definitions), key=lambda item: (item.id, item.change))),
        changed_files=tuple(
            Touched(file.path, file.change, file.category, file.old_path or None) for file in change.files
        ),
        radius=radius.certain,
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
        files=impact_by_file(graph, change, origin, tested),
        risk=risk_of(verdict, _factors(graph, change, origin, radius.certain, broken, gaps, unread), beyond or None),
        health=health_of(head, counts_calls=orbit is None),
        limitations=tuple(sorted(limitations, key=lambda limitation: not limitation.changed)),
        cross_repo=beyond,
        waived_uses=waived_uses or UNSET,
        doubtful=doubtful,
    )


def _changed(item: ChangedDefinition) -> Changed:
    it = item.definition
    return Changed(it.id, it.path, it.start_line, it.kind, item.change, item.role == "test", item.old_id or None)


def _coverage_used(coverage: Coverage, by_graph: Sequence[SelectedTest], tests: Sequence[SelectedTest]) -> CoverageUsed:
    dropped = {test.id for test in by_graph} - {test.id for test in tests}
    known = len(coverage.contexts.known) if coverage.contexts else 0
    return CoverageUsed(coverage.files, coverage.rev, known, len(dropped))


def _broken(graph: Graph, uses: Sequence[Break]) -> tuple[Broken, ...]:
    """The first use of each missing thing in each definition."""
    first: dict[tuple[str, str], Broken] = {}
    for it in sorted(uses):
        rare = (each or UNSET for each in (it.route, it.doubt, it.commit))
        first.setdefault((it.id, it.missing), Broken(it.id, _path_of(graph, it), it.line, it.missing, it.reason, *rare))
    return tuple(first.values())


def _path_of(graph: Graph, use: Break) -> str:
    definition = graph.definitions.get(use.id)
    return definition.path if definition else use.id.partition("::")[0]


def _factors(
    graph: Graph,
    change: Change,
    origin: Origin,
    radius: Sequence[Reached],
    broken: Sequence[Broken],
    gaps: Sequence[Gap],
    unread: int,
) -> Factors:
    users = defaultdict(set)
    for edge in (*(edge for seed in origin.seeds for edge in graph.incoming(seed)), *origin.uses):
        direct = edge.kind != "imports" and edge.confidence != "possible" and edge.basis != Basis.CONTAINS
        if direct and edge.source != edge.target and graph.role(edge.source) != "test":
            users[edge.target].add(edge.source)
    most_used = min(users, key=lambda id: (-len(users[id]), id), default="")
    paths = {file.path for file in change.files} | {reached.path for reached in radius}
    return Factors(
        broken=len({item.id for item in broken}),
        gaps=len(gaps),
        radius=len(radius),
        fan_in=len(users[most_used]),
        changed=sum(item.role != "test" for item in change.definitions),
        unread=unread,
        orphans=sum(len(graph.files[path].orphans) for path in paths & graph.files.keys()),
        most_used=most_used,
    )
