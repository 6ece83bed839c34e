"""Derive limits from past changes, and tell what each set of limits would have said of them.

Each limit is the lowest that trips on no more than a set share of the changes to code that gave no trouble. So
changes without churn, such as those to prose, do not make a gate look mild, and stopping a troubled change costs
nothing. Every verdict comes from the gate's own rules. The limits are judged on the changes that they were fitted
to, so later changes will trip them somewhat more often.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Final

from msgspec.structs import asdict, astuple, replace

from aftershock.gate import verdict
from aftershock.gate.verdict import may_block, reasons_for, verdict_of
from aftershock.model.answers.calibration import Limits, Measures, Setting, SettingName, Spread, Tally
from aftershock.model.answers.report import Broken, Gap, Reached, Reason, Report, Verdict
from aftershock.model.facts import MODULE
from aftershock.model.policy import Policy

FEWEST_CHANGES: Final = 30
"""With fewer changes to code, one change more or less decides a limit."""

PERCENTS: Final[dict[SettingName, dict[str, int]]] = {
    "strict": {"fail_near_gaps": 10, "warn_gaps": 30, "warn_radius": 20},
    "balanced": {"fail_near_gaps": 5, "warn_gaps": 20, "warn_radius": 10},
    "lenient": {"fail_near_gaps": 2, "warn_gaps": 10, "warn_radius": 5},
}
"""The share of the untroubled changes to code that each limit may trip on. A judgement, not a fit."""

_LOWEST: Final = {"fail_near_gaps": 2, "warn_gaps": 1, "warn_radius": 5}
"""One gap may be the graph's mistake, and a few callers are no news, however quiet the past was."""

_BEYOND: Final = ("doubtful", "unanalysed", "broken_elsewhere", "tier", "critical_path")


@dataclass(frozen=True, slots=True)
class Findings:
    """As much of a report as a verdict needs, whatever the limits."""

    broken: Sequence[Broken]
    gaps: Sequence[Gap]
    radius: Sequence[Reached]
    has_tests: bool
    measures: Measures
    beyond: Sequence[Reason] = ()
    """Those that lie beyond the graph, and that no limit changes."""

    @property
    def is_to_code(self) -> bool:
        return bool(self.measures.churn or self.radius or self.broken)

    def reasons(self, policy: Policy) -> tuple[Reason, ...]:
        own = reasons_for(verdict.Findings(self.broken, self.gaps, self.radius, self.has_tests), policy)
        return tuple(sorted((*own, *self.beyond), key=lambda reason: reason.verdict != "FAIL"))

    def verdict(self, policy: Policy) -> Verdict:
        return verdict_of(self.reasons(policy))


def findings_of(report: Report, policy: Policy) -> Findings:
    measures = Measures(
        churn=sum(not changed.test for changed in report.changed),
        radius=sum(reached.kind in ("function", "method") for reached in report.radius),
        gaps=len(report.uncovered),
        near_gaps=sum(may_block(gap, policy) for gap in report.uncovered),
    )
    beyond = [reason for reason in report.reasons if reason.rule in _BEYOND]
    has_tests = report.health.tests > 0 or any(
        reason.rule == "gaps" and reason.verdict == "FAIL" for reason in report.reasons
    )
    return Findings(report.broken, report.uncovered, report.radius, has_tests, measures, beyond)


def touched_by(report: Report) -> frozenset[str]:
    """What a later fix would touch again: definitions outside tests, or files where there are none to go by."""
    definitions = {changed.id for changed in report.changed if not changed.test}
    # A file's top level changes with each new import, whatever it is for.
    named = {id for id in definitions if not id.endswith(f"::{MODULE}")}
    unread = {file.path for file in report.changed_files if file.category == "unread"}
    data = {file.path for file in report.changed_files if file.category == "data"}
    return frozenset((named or definitions) | unread or data)


def policies_for(policy: Policy, past: Mapping[str, Findings], troubled: set[str]) -> dict[SettingName, Policy]:
    """The policy as it is and, if there are enough changes to tell, with each setting's limits."""
    policies: dict[SettingName, Policy] = {"current": policy}
    usual = [findings for id, findings in past.items() if findings.is_to_code and id not in troubled]
    if len(usual) < FEWEST_CHANGES:
        return policies
    # A rule that the team has switched off stays off, and without tests no gap can fail.
    keys = [key for key, limit in asdict(limits_of(policy)).items() if limit != "never"]
    samples = {key: [it for it in usual if it.has_tests or key != "fail_near_gaps"] for key in keys}
    for name, percents in PERCENTS.items():
        limits = {
            key: _lowest_limit(policy, key, sample, percents[key])
            for key, sample in samples.items()
            if len(sample) >= FEWEST_CHANGES
        }
        policies[name] = replace(policy, **limits)
    return policies


def _lowest_limit(policy: Policy, key: str, past: Sequence[Findings], percent: int) -> int:
    silent = replace(policy, critical=(), **dict.fromkeys(Limits.__struct_fields__, "never"))

    def is_rare_enough(limit: int) -> bool:
        alone = replace(silent, **{key: limit})
        tripped = sum(findings.reasons(alone) != findings.reasons(silent) for findings in past)
        return 100 * tripped <= percent * len(past)

    most = max(len(findings.gaps) + len(findings.radius) for findings in past)
    return _LOWEST[key] + bisect_left(range(_LOWEST[key], most + 1), True, key=is_rare_enough)


def limits_of(policy: Policy) -> Limits:
    return Limits(policy.fail_near_gaps, policy.warn_gaps, policy.warn_radius)


def setting_of(name: SettingName, policy: Policy, past: Mapping[str, Findings], troubled: set[str]) -> Setting:
    verdicts = {id: findings.verdict(policy) for id, findings in past.items()}
    of_troubled = (verdict for id, verdict in verdicts.items() if id in troubled)
    return Setting(name, limits_of(policy), _tally(verdicts.values()), _tally(of_troubled))


def _tally(verdicts: Iterable[Verdict]) -> Tally:
    counts = Counter(verdicts)
    return Tally(counts["PASS"], counts["WARN"], counts["FAIL"])


def spread_of(past: Iterable[Findings]) -> Spread | None:
    rows = [astuple(findings.measures) for findings in past if findings.is_to_code]
    if not rows:
        return None
    columns = [sorted(column) for column in zip(*rows, strict=True)]
    ranks = ((percent * len(rows) + 99) // 100 - 1 for percent in (50, 90, 100))
    return Spread(*(Measures(*(column[rank] for column in columns)) for rank in ranks))
