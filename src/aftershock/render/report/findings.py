"""A report as remarks on lines of source, for the formats that forges show beside a diff."""

import re
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from typing import Final, Literal, NamedTuple

from aftershock.model.answers.cross_repo import Cause
from aftershock.model.answers.report import Report, Verdict
from aftershock.model.policy import TIERS
from aftershock.model.words import count
from aftershock.render import cross_repo, wording
from aftershock.render.escape import visible
from aftershock.render.wording import name

Rule = Literal[
    "broken-use",
    "invalid-policy",
    "untested-function",
    "not-analysed",
    "schema-change",
    "wide-radius",
    "unrun-lines",
    "broken-elsewhere",
    "invalid-system-map",
    "affected-repository",
    "critical-path",
]

_MOST: Final = 5_000
"""GitHub keeps no more of a run."""
_GRAVITY: Final = ("FAIL", "WARN", "PASS")


class Finding(NamedTuple):
    rule: Rule
    verdict: Verdict
    """FAIL if it must be mended to lift a FAIL, and PASS if it has no part in the verdict."""
    message: str
    path: str
    line: int
    subject: str
    """What it is about, in terms that outlast an edit to the lines above it."""

    @property
    def fingerprint(self) -> str:
        return sha256(f"{self.rule}\0{self.subject}".encode(errors="surrogatepass")).hexdigest()[:32]


def findings_of(report: Report) -> list[Finding]:
    """Gravest first."""
    findings = [*_broken(report), *_gaps(report), *_of_the_change(report), *_unrun(report), *_other_repos(report)]
    findings.sort(key=lambda finding: _GRAVITY.index(finding.verdict))
    return [it._replace(message=visible(it.message), line=max(it.line, 1)) for it in findings[:_MOST]]


def _broken(report: Report) -> Iterator[Finding]:
    for use in (*report.broken, *report.doubtful):
        message = f"{name(use.id)} {wording.cause(use)}."
        yield Finding(
            "broken-use", "WARN" if use.doubt else "FAIL", message, use.path, use.line, f"{use.id}\0{use.missing}"
        )


def _gaps(report: Report) -> Iterator[Finding]:
    steps = {id: step for step in reversed(report.exit_path) for id in step.closes}
    chains = {reached.id: reached.chain for reached in report.radius}
    counts = any(reason.rule in ("gaps", "critical") for reason in report.reasons)
    for gap in report.uncovered:
        subject, step = name(gap.id), steps.get(gap.id)
        message = f"{subject} never ran in the tests" if gap.evidence == "coverage" else f"No test reaches {subject}"
        message += f" (unless {gap.doubt})" if gap.doubt else ""
        if gap.id in chains:
            away = f" ({count(gap.hops, 'hop')} away)" if gap.hops > 1 else ""
            message += f", and this change can affect it through {name(chains[gap.id][-1])}{away}"
        message += f". Add a test to {step.file} that calls {name(step.call)}." if step else "."
        verdict: Verdict = "FAIL" if step and step.required else "WARN" if counts else "PASS"
        yield Finding("untested-function", verdict, message, gap.path, gap.line, gap.id)


def _of_the_change(report: Report) -> Iterator[Finding]:
    for reason in report.reasons:
        message = f"{reason.message[0].upper()}{reason.message[1:].removesuffix('.')}."
        if reason.rule == "policy":
            path = _first_named(report, reason.message, ".toml") or ".aftershock.toml"
            yield Finding("invalid-policy", reason.verdict, message, path, 1, "")
        elif reason.rule == "schema":
            yield Finding("schema-change", reason.verdict, message, _first_named(report, reason.message), 1, "")
        elif reason.rule == "radius":
            yield Finding("wide-radius", reason.verdict, message, *_most_depended_on(report), "")
    unread = {file.path for file in report.changed_files if file.category == "unread"}
    for it in report.limitations:
        if it.changed and it.path in unread and it.path:
            unread.remove(it.path)
            yield Finding("not-analysed", "WARN", f"{it.message.removesuffix('.')}.", it.path, 1, it.path)


def _unrun(report: Report) -> Iterator[Finding]:
    """A function that never ran at all is a gap already."""
    gaps = {gap.id for gap in report.uncovered}
    seen: Counter[str] = Counter()
    for lines in report.unrun_lines:
        if lines.id not in gaps:
            seen[lines.id] += 1
            message = f"{wording.unrun_summary([lines])} changed in {name(lines.id)} never ran in the tests."
            yield Finding("unrun-lines", "PASS", message, lines.path, lines.start_line, f"{lines.id}\0{seen[lines.id]}")


def _other_repos(report: Report) -> Iterator[Finding]:
    """Each stands on the line of ours that causes it. If that file is gone, it stands on the map."""
    if not (section := report.cross_repo):
        return
    gone = {file.path for file in report.changed_files if file.change == "removed"}
    gone |= {file.old_path for file in report.changed_files if file.old_path}
    removed = {it.id for it in report.changed if it.change == "removed"}
    verdicts = {reason.rule: reason.verdict for reason in report.reasons}

    def at(cause: Cause, rule: Rule, verdict: Verdict, message: str, subject: str) -> Finding:
        line = 1 if cause.id in removed else cause.line  # its own line is the base's
        place = (section.source, 1) if cause.path in gone else (cause.path, line)
        return Finding(rule, verdict, message, *place, subject)

    for reason in report.reasons:
        if reason.rule == "map":
            line = re.search(r"(?:line |\.ya?ml:)(\d+)", reason.message)
            message = f"T{reason.message[1:].removesuffix('.')}."
            yield Finding("invalid-system-map", "FAIL", message, section.source, int(line[1]) if line else 1, "")
    for repo, use in cross_repo.breaks(section):
        message = f"In the repository {repo}, {name(use.id)} ({use.path}:{use.line}) {use.reason}."
        yield at(use.cause, "broken-elsewhere", "FAIL", message, f"{repo}\0{use.id}\0{use.missing}")
    gravest = min((it.tier for it in section.affected), key=TIERS.index, default=None)
    for it in section.affected:
        through = f" through {', '.join(cross_repo.contracts(it))}" if it.contracts else ""
        message = f"This change affects the repository {it.repo}{through} ({it.tier} tier; {cross_repo.knowledge(it)})."
        verdict = verdicts.get("tier", "PASS") if it.tier == gravest else "PASS"
        yield at(it.cause, "affected-repository", verdict, message, it.repo)
    for path in section.critical_paths:
        message = f"This change reaches the critical path {path.name} in {path.repo}, at {path.through}."
        verdict = verdicts.get("critical_path", "PASS")
        yield at(path.cause, "critical-path", verdict, message, f"{path.repo}\0{path.name}")


def _first_named(report: Report, message: str, suffix: str = "") -> str:
    named = [file.path for file in report.changed_files if file.path.endswith(suffix) and file.path in message]
    return min(named, key=message.index, default="")


def _most_depended_on(report: Report) -> tuple[str, int]:
    """The changed definition that the most chains end at, or else the nearest use of the change."""
    ends = Counter(reached.chain[-1] for reached in report.radius)
    standing = [it for it in report.changed if it.change != "removed" and it.id in ends]
    if centre := max(standing, key=lambda it: ends[it.id], default=None):
        return centre.path, centre.line
    return (report.radius[0].path, report.radius[0].line) if report.radius else (".aftershock.toml", 1)
