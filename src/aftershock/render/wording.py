"""What every format says alike of a report. Nothing here is escaped yet."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Final, NamedTuple

from aftershock.model.answers.report import (
    Broken,
    Changed,
    CoverageUsed,
    FootprintsUsed,
    Gap,
    Health,
    Lines,
    PackageUser,
    Reached,
    Report,
    Selected,
    SelectedTest,
    Step,
)
from aftershock.model.words import count, first_few

MAX_ROWS: Final = 20
"""Where a list is cut. The JSON never is."""

_MAX_CHAIN: Final = 3
_FILES: Final = 3
_COMMIT: Final = re.compile(r"\b([0-9a-f]{7})[0-9a-f]{33}(?:[0-9a-f]{24})?\b")


class Why(NamedTuple):
    brief: str
    """Beside a test file in a report."""
    full: str
    """Beside one test. The braces stand for what selected it."""


WHY_SELECTED: Final[dict[Selected, Why]] = {
    "changed": Why("changed", "changed"),
    "ran": Why("ran it", "ran {}"),
    "opened": Why("read a changed file", "opened {}"),
    "shares": Why("shares a run of it", "depends on a run of {} that several tests share"),
    "reaches": Why("", "reaches {}"),
    "may_reach": Why("may reach it", "may reach {}"),
    "imports": Why("through an import", "imports code that runs or registers {}"),
    "names": Why("uses a changed file", "reaches code that reads {}"),
    "framework": Why("its framework loads the change", "runs under {framework}, which loads {}"),
    "unanalysed": Why("the change could not be analysed", "may use {}, which could not be analysed"),
    "data": Why("near a changed file", "reaches code near {}"),
    "policy": Why("the policy asks for it", "the policy selects it for {}"),
    "configuration": Why("configuration changed", "{} can affect any test"),
    "all": Why("", "is part of the whole suite"),
}


def name(id: str, path: str = "") -> str:
    """An id without its path; top-level code is known by its file, unless `path` has named that already."""
    if path:
        return id.removeprefix(f"{path}::")
    file, _, rest = id.partition("::")
    return file if rest in ("", "<module>") else rest


def revision(text: str) -> str:
    return _COMMIT.sub(r"\1", text)


def aside(text: str) -> str:
    return f" ({text})" if text else ""


def tally(numbers: Mapping[str, int]) -> str:
    """Such as "2 new, 1 fixed", without the zeros."""
    return ", ".join(f"{number:,} {words}" for words, number in numbers.items() if number)


def onward(reached: Reached) -> list[str]:
    """The names in a chain after its first, with the middle of a long one left out."""
    names = [id if name(id) == name(before) else name(id) for before, id in pairwise(reached.chain)]
    return names if len(names) <= _MAX_CHAIN else [names[0], "...", names[-1]]


def by_weight(report: Report) -> list[Changed]:
    """What has broken other code first, then what most code depends on, and test code last."""
    missed = {use.missing for use in report.broken}
    users = Counter(reached.chain[-1] for reached in report.radius)
    order = ("removed", "modified", "moved", "added")
    return sorted(
        report.changed,
        key=lambda it: (it.test, it.id not in missed, -users[it.id], order.index(it.change), it.path, it.line),
    )


def other_files(report: Report) -> list[tuple[str, str]]:
    """The changed files that hold no definitions of ours but may still matter, each with its kind of change."""
    return [(file.change, file.path) for file in report.changed_files if file.category in ("data", "unread")]


def changed_summary(report: Report) -> str:
    if not report.changed_files:
        return "nothing"
    files = count(len(report.changed_files), "file")
    if not report.changed:
        return f"{files}, no definition"
    in_tests = sum(item.test for item in report.changed)
    share = "all in tests" if in_tests == len(report.changed) else tally({"in tests": in_tests})
    return f"{files}, {count(len(report.changed), 'definition')}{aside(share)}"


class PackageRow(NamedTuple):
    name: str
    versions: str
    is_direct: bool
    through: list[str]
    """The dependencies that lead to it, but for itself."""
    users: list[PackageUser]
    """The product's first."""
    note: str


def package_rows(report: Report) -> list[PackageRow]:
    """The projects' own dependencies come first, and of those the ones that code is seen to use."""
    dependencies = {(it.path, it.name): it for it in report.dependencies or ()}
    tests, rows = {it.path for it in report.tests}, dict[tuple[str, str], PackageRow]()
    for it in report.packages or ():
        chain = [dependencies[it.path, name] for name in it.through]
        own = [each for each in chain if _plain(each.name) == _plain(it.name)]
        others = [each for each in chain if each not in own]
        users = [*dict.fromkeys(user for each in own + others for user in each.users)]
        users.sort(key=lambda user: user.path in tests)
        one_sided = f"{it.after} added" if it.after else f"{it.before} removed"
        versions = f"{it.before} to {it.after}" if it.before and it.after else one_sided.removeprefix("* ")
        note = ""
        if wide := next((each for each in own + others if each.selects_all), None):
            where = "the project" if wide.selects_all == (".",) else first_few(wide.selects_all, _FILES)
            note = f"{'' if wide in own else f'{wide.name}: '}{wide.reason}, so any test of {where} may run it"
        through = [each.name for each in others]
        rows.setdefault((it.name, versions), PackageRow(it.name, versions, bool(own), through, users, note))
    return sorted(rows.values(), key=lambda row: (not row.is_direct, not row.users))


def package_use(row: PackageRow, quote: Callable[[str], str] = str) -> str:
    """How the code comes to depend on it."""
    through = first_few([*map(quote, row.through)], _FILES)
    users = first_few([quote(it.id.removesuffix("::<module>")) for it in row.users], _FILES)
    parts = through and f"{'also ' * row.is_direct}through {through}", users and f"used by {users}"
    return "; ".join(filter(None, parts))


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def cause(use: Broken) -> str:
    return f"{use.reason}, unless {use.doubt}" if use.doubt else use.reason


def by_cause(broken: Sequence[Broken]) -> list[tuple[Broken, str]]:
    """Those with one cause together. The first of them comes with that cause, and the others with ""."""
    uses = sorted(broken, key=lambda use: (use.missing, cause(use)))
    return [(use, "" if at and cause(use) == cause(uses[at - 1]) else cause(use)) for at, use in enumerate(uses)]


def compared(report: Report, arrow: str, quote: Callable[[str], str] = str) -> str:
    return f"{quote(revision(report.base))} {arrow} {quote(revision(report.head))}"


def overview(report: Report) -> str:
    """What a picture shows, so without the changes to tests."""
    changed = sum(not item.test for item in report.changed)
    parts = [f"{count(changed, 'definition')} changed", f"{len(report.radius):,} in the radius"]
    if report.broken:
        parts.append(f"{len({use.id for use in report.broken}):,} broken")
    if report.uncovered:
        parts.append(f"{len(report.uncovered):,} with no test")
    if report.cross_repo and report.cross_repo.affected:
        parts.append(count(len(report.cross_repo.affected), "other repository", "other repositories"))
    return ", ".join(parts)


def radius_summary(radius: Sequence[Reached], possible: Sequence[Reached], hops: int, broken: int = 0) -> str:
    summary = f"{count(len(radius), 'definition') if radius else 'nothing'} within {count(hops, 'hop')}"
    summary += aside(tally({"broken, listed above": broken}))
    return f"{summary}, and {len(possible):,} possible" if possible else summary


def files_to_run(tests: Sequence[SelectedTest]) -> list[tuple[str, str]]:
    """Each test file, nearest first, with how many of its tests to run and, unless they plainly reach it, why."""
    numbers = Counter(test.path for test in tests)
    nearest = {test.path: test.why for test in reversed(tests)}
    why = {path: WHY_SELECTED[selected].brief for path, selected in nearest.items()}
    for path, ran in Counter(test.path for test in tests if test.why == nearest[test.path] == "ran").items():
        if ran < numbers[path]:
            why[path] = f"{ran:,} {why[path]}"
    return [(path, ", ".join(filter(None, (count(number, "test"), why[path])))) for path, number in numbers.items()]


def tests_summary(tests: Sequence[SelectedTest], total: int | None = None, coverage: CoverageUsed | None = None) -> str:
    if coverage and coverage.known_tests:
        ran = sum(test.evidence == "coverage" for test in tests)
        parts = {"by coverage": ran, "by the graph": len(tests) - ran, "ruled out by coverage": coverage.dropped_tests}
        return tests_summary(tests, total) + aside(tally(parts))
    if not tests:
        return "none"
    share = f"{len(tests):,}" if total is None else f"{len(tests):,} of {total:,}"
    return f"{share}, in {count(len({test.path for test in tests}), 'file')}"


def gap_evidence(gap: Gap) -> str:
    return "never ran" if gap.evidence == "coverage" else "no test reaches it"


def gap_caveat(gap: Gap) -> str:
    """Why a gap does not block; "" if it can."""
    return f"unless {gap.doubt}" if gap.doubt else gap.excuse or ""


def gaps_by_age(gaps: Sequence[Gap]) -> list[tuple[str, list[Gap]]]:
    """Under each title, those that can block come first."""
    gaps = sorted(gaps, key=lambda gap: bool(gap_caveat(gap)))
    return [("New gaps", [gap for gap in gaps if gap.new]), ("Old gaps", [gap for gap in gaps if not gap.new])]


def lines_place(lines: Lines) -> str:
    return f"{lines.path}:{lines.start_line}" + (f"-{lines.end_line}" if lines.end_line > lines.start_line else "")


def unrun_summary(unrun: Sequence[Lines]) -> str:
    return count(sum(lines.end_line - lines.start_line + 1 for lines in unrun), "line")


def footprints_summary(used: FootprintsUsed) -> str:
    runs = " and ".join(f"{it.name} {it.digest[:7]}" for it in used.runs)
    parts = tally({"stale": used.stale_tests, "ruled out": used.dropped_tests})
    return f"footprints of {count(used.known_tests, 'test')}{aside(parts)}, from {runs}"


def coverage_summary(coverage: CoverageUsed) -> str:
    files = first_few([f"{it.name} ({it.format}, {count(it.sources, 'file')})" for it in coverage.files], _FILES)
    known = f", naming {count(coverage.known_tests, 'test')}" if coverage.known_tests else ""
    return f"coverage of {revision(coverage.rev) if coverage.rev else 'the head'} from {files}{known}"


def also_closes(step: Step, quote: Callable[[str], str] = str) -> str:
    """A few of the gaps that a step closes besides its own entry point; "" if there are none."""
    others = [name(id) for id in step.closes if id != step.call]
    shown = others if len(others) <= 2 else [others[0], f"{len(others) - 1:,} more"]
    return f"{'also ' if step.call in step.closes else ''}closes {' and '.join(map(quote, shown))}" if others else ""


def exit_summary(report: Report) -> str:
    caveat = "a greedy choice: fewer may do" if report.exit_path_method == "greedy" else ""
    return f"{len(report.exit_path):,} to close {count(len(report.uncovered), 'gap')}{aside(caveat)}"


def waived_summary(report: Report) -> str:
    parts = {"gap": len(report.waived), "use": len(report.waived_uses or ())}
    return ", ".join(count(number, noun) for noun, number in parts.items() if number)


def next_step(report: Report, where: str = "above") -> str:
    """One sentence on what to do now."""
    rules = {reason.rule for reason in report.reasons}
    actions = []
    if "broken" in rules:
        actions.append("fix the broken uses")
    if "broken_elsewhere" in rules:
        actions.append("keep what other repositories still use until they have moved on")
    elsewhere = [use for it in report.cross_repo.affected for use in it.broken] if report.cross_repo else []
    if any(it.route for it in report.broken) or any(it.route or it.topic for it in elsewhere):
        actions[-1] += " (or first merge a waiver for a route or topic that is meant to go)"
    if "policy" in rules:
        actions.append("repair the policy")
    if "map" in rules:
        actions.append("repair the system map")
    if required := sum(step.required for step in report.exit_path):
        first = "first " if required < len(report.exit_path) else ""
        actions.append(f"write the {first}{_some(required, 'test')} {where}")
    if any(reason.rule in ("tier", "critical_path") and reason.verdict == "FAIL" for reason in report.reasons):
        actions.append("keep the change clear of what the policy guards in the system map")
    if actions:
        return f"To lift the FAIL, {' and '.join(actions)}."
    if report.doubtful:
        actions.append(f"look at the {_some(len(report.doubtful), 'use')} that may be broken")
    if report.tests:
        actions.append(f"run the {_some(len(report.tests), 'selected test')}")
    if report.exit_path:
        actions.append(f"consider closing the {_some(len(report.uncovered), 'gap')}")
    if report.cross_repo and (repos := len(report.cross_repo.affected)):
        actions.append(f"tell the owners of the {_some(repos, 'other repository', 'other repositories')}")
    if "schema" in rules:
        actions.append("review the change to the schema")
    if "unanalysed" in rules:
        actions.append("review what was not analysed")
    return f"It may merge{': ' if actions else ''}{'; '.join(actions)}."


def policy_note(report: Report) -> str:
    used = (("the policy", report.policy), ("the system map", report.cross_repo))
    edited = {file: it.applied for file, it in used if it and it.edited}
    now = " and ".join(file for file, applied in edited.items() if applied)
    later = " and ".join(file for file, applied in edited.items() if not applied)
    parts = (
        now and f"edits {now} by which it is judged",
        later and f"edits {later}, and the edit applies once it has merged",
    )
    return f"this change {'; it also '.join(filter(None, parts))}" if edited else ""


def health_summary(health: Health) -> str:
    parts = [f"{count(health.files, 'file')} analysed"]
    if health.skipped:
        parts.append(f"{health.skipped:,} skipped")
    if health.calls_resolved is not None:
        parts.append(f"{int(health.calls_resolved * 1000 + 0.5) // 10}% of calls resolved")
    if health.orphan_imports:
        parts.append(count(len(health.orphan_imports), "import of a missing file", "imports of missing files"))
    return ", ".join(parts)


def _some(number: int, noun: str, plural: str = "") -> str:
    """To follow "the", where "1" would be clumsy."""
    return noun if number == 1 else count(number, noun, plural)
