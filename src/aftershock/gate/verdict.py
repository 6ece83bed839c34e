"""The verdict: a pure function of the findings and the policy.

Only what is certain can fail a change, and no doubt can pass it. Gaps fail only near the change, or on a critical
path, so that old debt further off does not block it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Final

from aftershock.gate.waivers import way_out
from aftershock.model.answers.report import Broken, Gap, Level, Reached, Reason, Rule, Verdict
from aftershock.model.globs import matcher
from aftershock.model.policy import Policy, reaches
from aftershock.model.words import count

LEVELS: Final[dict[Verdict, Level]] = {"PASS": "low", "WARN": "medium", "FAIL": "high"}


@dataclass(frozen=True, slots=True)
class Quota:
    """Gaps that together fail the change, if there are `limit` of them or more."""

    rule: Rule
    where: str
    gaps: tuple[str, ...]
    limit: int

    @property
    def is_exceeded(self) -> bool:
        return len(self.gaps) >= self.limit


def is_near(gap: Gap, policy: Policy) -> bool:
    """A client's own test would mock the network, and so could not show a fault in the program that it calls."""
    return policy.near_hops == "all" or (gap.hops <= policy.near_hops and not gap.remote)


def may_block(gap: Gap, policy: Policy) -> bool:
    """Whether it counts towards `fail_near_gaps`."""
    return is_near(gap, policy) and (policy.blocking_gaps == "all" or not (gap.doubt or gap.excuse))


def quotas_of(gaps: Sequence[Gap], policy: Policy, has_tests: bool) -> list[Quota]:
    quotas = []
    for critical in policy.critical if gaps else ():
        matches = matcher(critical.paths)
        # To name a path as critical is to ask for tests there, whatever the habit was, so no excuse holds.
        within = tuple(gap.id for gap in gaps if matches(gap.path) and (policy.blocking_gaps == "all" or not gap.doubt))
        quotas.append(
            Quota("critical", f"on the critical path {', '.join(critical.paths)}", within, critical.fail_gaps)
        )
    if has_tests and policy.fail_near_gaps != "never":
        near = tuple(gap.id for gap in gaps if may_block(gap, policy))
        quotas.append(Quota("gaps", _near(policy), near, policy.fail_near_gaps))
    return quotas


def reasons_for(
    policy: Policy,
    *,
    broken: Sequence[Broken],
    policy_error: str,
    quotas: Sequence[Quota],
    gaps: Sequence[Gap],
    radius: Sequence[Reached],
    unread: int,
    doubtful: Sequence[Broken] = (),
) -> tuple[Reason, ...]:
    """Every rule that the change trips, gravest first."""
    reasons = []
    if broken:
        users = len({item.id for item in broken})
        subject = count(users, "definition still uses", "definitions still use")
        reasons.append(Reason("broken", "FAIL", f"{subject} something that is gone or no longer fits{way_out(broken)}"))
    if policy_error:
        reasons.append(Reason("policy", "FAIL", f"the change makes the policy invalid: {policy_error}"))
    exceeded = [quota for quota in quotas if quota.is_exceeded]
    for quota in exceeded:
        within = frozenset(quota.gaps)
        message = f"{_untested([gap for gap in gaps if gap.id in within])} {quota.where} (fails at {quota.limit})"
        reasons.append(Reason(quota.rule, "FAIL", message))
    if doubtful:
        subject = count(len({item.id for item in doubtful}), "definition")
        reasons.append(Reason("doubtful", "WARN", f"{subject} may use something that is gone or does not fit"))
    if reaches(len(gaps), policy.warn_gaps) and not any(len(quota.gaps) == len(gaps) for quota in exceeded):
        message = f"{_untested(gaps)} in the change or its radius{_doubted(gaps)}"
        reasons.append(Reason("gaps", "WARN", message))
    functions = sum(reached.kind in ("function", "method") for reached in radius)
    if reaches(functions, policy.warn_radius):
        message = f"the radius holds {count(functions, 'function')} (warns at {policy.warn_radius})"
        reasons.append(Reason("radius", "WARN", message))
    if unread:
        reasons.append(Reason("unanalysed", "WARN", f"{count(unread, 'changed source file')} could not be analysed"))
    return tuple(reasons)


def gravest_first(reasons: Iterable[Reason]) -> tuple[Reason, ...]:
    return tuple(sorted(reasons, key=lambda reason: reason.verdict != "FAIL"))


def verdict_of(reasons: Sequence[Reason]) -> Verdict:
    if any(reason.verdict == "FAIL" for reason in reasons):
        return "FAIL"
    return "WARN" if reasons else "PASS"


def _untested(gaps: Sequence[Gap]) -> str:
    """In the words of the evidence: a test may well reach a function that coverage shows never to have run."""
    measured = sum(gap.evidence == "coverage" for gap in gaps)
    verb = "ran" if measured == len(gaps) else "ran or reaches" if measured else "reaches"
    return f"no test {verb} {count(len(gaps), 'function')}"


def _doubted(gaps: Sequence[Gap]) -> str:
    doubtful = sum(bool(gap.doubt) for gap in gaps)
    some = "it" if len(gaps) == 1 else "them" if doubtful == len(gaps) else f"{doubtful:,} of them"
    return f", though something unseen may run {some}" if doubtful else ""


def _near(policy: Policy) -> str:
    if policy.near_hops == "all":
        return "in the change or its radius"
    return f"in the change or within {count(policy.near_hops, 'hop')} of it" if policy.near_hops else "in the change"
