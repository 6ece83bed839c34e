"""What the gate made of each past change, and the calibration that follows from it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from msgspec.structs import asdict, replace

from aftershock.gate.calibration import limits
from aftershock.gate.calibration.incidents import IncidentList
from aftershock.model.answers.calibration import Calibration, Merged, PastChange, SettingName, Skipped, Trouble
from aftershock.model.answers.report import SCHEMA, Report
from aftershock.model.graph.traversal import grouped
from aftershock.model.policy import Policy
from aftershock.model.words import count

_FEWEST_TROUBLED: Final = 5


class History:
    """Changes are added oldest first, and each is known by its last commit."""

    def __init__(self, tip: str, policy: Policy) -> None:
        self._tip, self._policy = tip, policy
        self._changes: list[PastChange] = []
        self._findings: dict[str, limits.Findings] = {}
        self.touched: dict[str, frozenset[str]] = {}
        self.skipped: list[Skipped] = []

    def add(self, report: Report, subject: str, merged: Merged) -> None:
        findings = self._findings[report.head] = limits.findings_of(report, self._policy)
        self.touched[report.head] = limits.touched_by(report)
        reasons = findings.reasons(self._policy)
        self._changes.append(PastChange(report.head, report.base, subject, merged, findings.measures, {}, reasons, ()))

    def calibration(
        self, blames: Iterable[tuple[str, Trouble]], wanted: SettingName, lists: Sequence[IncidentList], remedy: str
    ) -> Calibration:
        """`blames` pair a change with a sign of its trouble. `remedy` says how to get a longer history."""
        past, signs = self._findings, grouped(dict.fromkeys(blames))
        troubled = signs.keys() & past.keys()
        policies = limits.policies_for(self._policy, past, troubled)

        def judged(change: PastChange) -> PastChange:
            verdicts = {name: past[change.commit].verdict(policy) for name, policy in policies.items()}
            return replace(change, verdicts=verdicts, trouble=tuple(signs.get(change.commit, ())))

        usual = sum(findings.is_to_code and id not in troubled for id, findings in past.items())
        shortage = [] if wanted in policies else [too_short(f"{count(usual, 'untroubled change')} to code", remedy)]
        return Calibration(
            schema=SCHEMA,
            tip=self._tip,
            policy=None,
            code_changes=sum(findings.is_to_code for findings in past.values()),
            spread=limits.spread_of(past.values()),
            settings=tuple(limits.setting_of(*pair, past, troubled) for pair in policies.items()),
            suggested=wanted if wanted in policies else None,
            written=None,
            changes=tuple(map(judged, reversed(self._changes))),
            skipped=tuple(reversed(self.skipped)),
            unmatched=(),
            limitations=(*shortage, *self._limitations(len(troubled), lists)),
        )

    def _limitations(self, troubled: int, lists: Sequence[IncidentList]) -> Iterator[str]:
        if troubled < _FEWEST_TROUBLED:
            found = f"With {count(troubled, 'troubled change')}, there is too little to tell what a setting catches."
            yield found if lists else f"{found} List more with --incidents."
        if self._findings and not any(findings.has_tests for findings in self._findings.values()):
            yield "No tests were found, so gaps cannot fail a change and `fail_near_gaps` stays as it is."
        for it in lists:
            if it.not_failed:
                yield f"Left out {count(it.not_failed, 'row')} of {it.name} whose status is not a failure."
            elif not it.entries:
                yield f"{it.name} lists no commits."


def too_short(found: str, remedy: str) -> str:
    return (
        f"The history is too short to derive limits: it has {found}, and {limits.FEWEST_CHANGES} are needed. {remedy}"
    )


def new_limits(answer: Calibration) -> dict[str, int | str]:
    """Those of the suggested setting that differ from the policy's."""
    limits_by_name = {setting.name: asdict(setting.limits) for setting in answer.settings}
    suggested = limits_by_name[answer.suggested or "current"]
    return {key: limit for key, limit in suggested.items() if limit != limits_by_name["current"][key]}
