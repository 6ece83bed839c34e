"""The verdict: a pure function of the findings and the policy. A rule is one function, and one row of `RULES`.

Only what is certain can fail a change, and no doubt can pass it. Gaps fail only near the change, or on a critical
path, so that old debt further off does not block it.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Final, NamedTuple

from aftershock.gate.waivers import waiver_hint
from aftershock.model.answers.cross_repo import CrossRepo
from aftershock.model.answers.report import Broken, Gap, Level, Reached, Reason, Rule, Verdict
from aftershock.model.change import ChangedFile
from aftershock.model.globs import matcher
from aftershock.model.policy import TIERS, Policy, reaches
from aftershock.model.words import count, listed

LEVELS: Final[dict[Verdict, Level]] = {"PASS": "low", "WARN": "medium", "FAIL": "high"}
_MOST_NAMED: Final = 3


class Findings(NamedTuple):
    """All that the rules look at, after waivers."""

    broken: Sequence[Broken]
    gaps: Sequence[Gap]
    radius: Sequence[Reached]
    has_tests: bool
    doubtful: Sequence[Broken] = ()
    unread: int = 0
    """How many changed source files could not be analysed."""
    policy_error: str = ""
    map_error: str = ""
    cross_repo: CrossRepo | None = None
    schemas: Sequence[ChangedFile] = ()
    """The schemas and migrations whose change cannot be judged."""


class Quota(NamedTuple):
    """Gaps that together fail the change, if there are `limit` of them or more."""

    rule: Rule
    where: str
    gaps: Sequence[Gap]
    limit: int


def reasons_for(findings: Findings, policy: Policy) -> tuple[Reason, ...]:
    """Every rule that the change trips, gravest first."""
    return tuple(Reason(rule, verdict, words) for rule, verdict, check in RULES for words in check(findings, policy))


def verdict_of(reasons: Sequence[Reason]) -> Verdict:
    if any(reason.verdict == "FAIL" for reason in reasons):
        return "FAIL"
    return "WARN" if reasons else "PASS"


def may_block(gap: Gap, policy: Policy) -> bool:
    """Whether a gap counts towards `fail_near_gaps`."""
    # A remote client's own test would mock the network, and so could not show a fault in the program that it calls.
    is_near = policy.near_hops == "all" or (gap.hops <= policy.near_hops and not gap.remote)
    return is_near and (policy.blocking_gaps == "all" or not (gap.doubt or gap.excuse))


def exceeded_quotas(findings: Findings, policy: Policy) -> list[Quota]:
    gaps, quotas = findings.gaps, []
    for critical in policy.critical if gaps else ():
        matches = matcher(critical.paths)
        # To name a path as critical is to ask for tests there, whatever the habit was, so no excuse holds.
        within = [gap for gap in gaps if matches(gap.path) and (policy.blocking_gaps == "all" or not gap.doubt)]
        where = f"on the critical path {', '.join(critical.paths)}"
        quotas.append(Quota("critical", where, within, critical.fail_gaps))
    if findings.has_tests and policy.fail_near_gaps != "never":
        quotas.append(Quota("gaps", _near(policy), [it for it in gaps if may_block(it, policy)], policy.fail_near_gaps))
    return [quota for quota in quotas if len(quota.gaps) >= quota.limit]


def _broken(findings: Findings, _: Policy) -> Iterator[str]:
    if broken := findings.broken:
        subject = count(len({use.id for use in broken}), "definition still uses", "definitions still use")
        yield f"{subject} something that is gone or no longer fits{waiver_hint(broken)}"


def _invalid_policy(findings: Findings, _: Policy) -> Iterator[str]:
    if findings.policy_error:
        yield f"the change makes the policy invalid: {findings.policy_error}"


def _too_many_gaps(rule: Rule, findings: Findings, policy: Policy) -> Iterator[str]:
    for quota in exceeded_quotas(findings, policy):
        if quota.rule == rule:
            yield f"{_untested(quota.gaps)} {quota.where} (fails at {quota.limit})"


def _broken_elsewhere(findings: Findings, _: Policy) -> Iterator[str]:
    if findings.cross_repo and (repos := [it for it in findings.cross_repo.affected if it.broken]):
        users = sum(len({use.id for use in it.broken}) for it in repos)
        subject = f"{count(users, 'definition')} in {listed([it.repo for it in repos])}"
        hint = waiver_hint(use for it in repos for use in it.broken)
        yield f"{subject} still {'uses' if users == 1 else 'use'} something that is gone or no longer fits{hint}"


def _invalid_map(findings: Findings, _: Policy) -> Iterator[str]:
    if findings.map_error:
        yield f"the change makes the system map invalid: {findings.map_error}"


def _tier(verdict: Verdict, findings: Findings, policy: Policy) -> Iterator[str]:
    limit = policy.cross_repo.fail_tier if verdict == "FAIL" else policy.cross_repo.warn_tier
    if not findings.cross_repo or limit == "never" or (verdict == "WARN" and any(_tier("FAIL", findings, policy))):
        return
    if names := [it.repo for it in findings.cross_repo.affected if TIERS.index(it.tier) <= TIERS.index(limit)]:
        tier = "the critical tier" if limit == "critical" else f"the {limit} tier or above"
        yield f"the change affects {listed(names)}, of {tier}"


def _critical_path(setting: str, findings: Findings, policy: Policy) -> Iterator[str]:
    if (section := findings.cross_repo) and section.critical_paths and policy.cross_repo.critical_path == setting:
        paths = [it.name if it.repo == section.repo else f"{it.name} in {it.repo}" for it in section.critical_paths]
        yield f"the change reaches the critical path{'s' * (len(paths) > 1)} {listed(paths)}"


def _doubtful(findings: Findings, _: Policy) -> Iterator[str]:
    if users := {use.id for use in findings.doubtful}:
        yield f"{count(len(users), 'definition')} may use something that is gone or does not fit"


def _any_gaps(findings: Findings, policy: Policy) -> Iterator[str]:
    """Silent where a FAIL already names every gap."""
    gaps = findings.gaps
    if reaches(len(gaps), policy.warn_gaps) and all(
        len(it.gaps) < len(gaps) for it in exceeded_quotas(findings, policy)
    ):
        doubtful = sum(bool(gap.doubt) for gap in gaps)
        some = "it" if len(gaps) == 1 else "them" if doubtful == len(gaps) else f"{doubtful:,} of them"
        caveat = f", though something unseen may run {some}" if doubtful else ""
        yield f"{_untested(gaps)} in the change or its radius{caveat}"


def _wide_radius(findings: Findings, policy: Policy) -> Iterator[str]:
    functions = sum(reached.kind in ("function", "method") for reached in findings.radius)
    if reaches(functions, policy.warn_radius):
        yield f"the radius holds {count(functions, 'function')} (warns at {policy.warn_radius})"


def _unanalysed(findings: Findings, _: Policy) -> Iterator[str]:
    if findings.unread:
        yield f"{count(findings.unread, 'changed source file')} could not be analysed"


def _schema(findings: Findings, _: Policy) -> Iterator[str]:
    if schemas := findings.schemas:
        named = "; ".join(f"{file.path} {file.problem}" for file in schemas[:_MOST_NAMED])
        others = f"; and {count(len(schemas) - _MOST_NAMED, 'more file')}" if schemas[_MOST_NAMED:] else ""
        yield f"a schema changes in a way that may affect users or data that are not seen: {named}{others}"


RULES: Final[tuple[tuple[Rule, Verdict, Callable[[Findings, Policy], Iterator[str]]], ...]] = (
    ("broken", "FAIL", _broken),
    ("policy", "FAIL", _invalid_policy),
    ("critical", "FAIL", partial(_too_many_gaps, "critical")),
    ("gaps", "FAIL", partial(_too_many_gaps, "gaps")),
    ("broken_elsewhere", "FAIL", _broken_elsewhere),
    ("map", "FAIL", _invalid_map),
    ("tier", "FAIL", partial(_tier, "FAIL")),
    ("critical_path", "FAIL", partial(_critical_path, "fail")),
    ("doubtful", "WARN", _doubtful),
    ("schema", "WARN", _schema),
    ("gaps", "WARN", _any_gaps),
    ("radius", "WARN", _wide_radius),
    ("unanalysed", "WARN", _unanalysed),
    ("tier", "WARN", partial(_tier, "WARN")),
    ("critical_path", "WARN", partial(_critical_path, "warn")),
)
"""Each rule's name, its verdict, and a function that yields a message whenever it trips, in the report's order."""


def _untested(gaps: Sequence[Gap]) -> str:
    """In the words of the evidence: a test may well reach a function that coverage shows never to have run."""
    measured = sum(gap.evidence == "coverage" for gap in gaps)
    verb = "ran" if measured == len(gaps) else "ran or reaches" if measured else "reaches"
    return f"no test {verb} {count(len(gaps), 'function')}"


def _near(policy: Policy) -> str:
    if policy.near_hops == "all":
        return "in the change or its radius"
    return f"in the change or within {count(policy.near_hops, 'hop')} of it" if policy.near_hops else "in the change"
