"""Answers for a terminal. The lists of a report share one screen, and the most urgent get the most of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Final

from aftershock.model.answers.cross_repo import CrossRepo
from aftershock.model.answers.report import (
    Broken,
    CoverageUsed,
    Explanation,
    Gap,
    Impact,
    Limitation,
    Reached,
    Report,
    SelectedTest,
    Stats,
    Step,
)
from aftershock.model.words import count, first_few
from aftershock.render import wording
from aftershock.render.escape import visible
from aftershock.render.wording import MAX_ROWS, name

_SCREEN_ROWS: Final = 30
"""What all the lists together may take."""
_FEWEST_ROWS: Final = 3
_TEST_ROWS: Final = 6
"""Of tests to run, and of optional tests to write, only the first few are worth reading."""
_WIDEST_COLUMN: Final = 52
_STYLES: Final = {"FAIL": "1;31", "WARN": "1;33", "PASS": "1;32", "title": "1", "alarm": "31", "aside": "2"}


@dataclass(frozen=True, slots=True)
class _Row:
    place: str
    text: str = ""
    aside: str = ""
    alarm: str = ""


@dataclass(frozen=True, slots=True)
class _Section:
    title: str
    summary: str
    rows: Sequence[_Row]
    urgency: int
    """Spare lines go to the lowest."""
    always: bool = False
    most: int = MAX_ROWS


def report(answer: Report, color: bool) -> str:
    pen = _Pen(color)
    compared = f"{wording.revision(answer.base)} -> {wording.revision(answer.head)}"
    risk = f"risk {answer.risk.score:.1f} of 10 ({answer.risk.level})"
    lines = [f"{pen(answer.verdict, answer.verdict)}  {risk}  {pen(compared, 'aside')}"]
    for reason in answer.reasons:
        lines.append(f"  - {'' if reason.verdict == answer.verdict else 'warning: '}{pen(reason.message)}")
    if not answer.changed_files:
        return _joined([*lines, "", "Nothing has changed. To compare with another revision, use --base."])

    changed = [
        _Row(f"{item.path}:{item.line}", name(item.id, item.path), _change(item.change, item.old_id))
        for item in wording.by_weight(answer)
    ]
    in_tests = sum(item.test for item in answer.changed)
    before_tests = len(changed) - in_tests
    changed[before_tests:before_tests] = (_Row(path, aside=change) for change, path in wording.other_files(answer))
    worth_reading = min(MAX_ROWS, max(_FEWEST_ROWS, len(changed) - in_tests + 1))
    waived = [_Row(f"{item.path}:{item.line}", name(item.id, item.path), item.reason) for item in answer.waived]
    waived += (
        _Row(wording.waived_place(it), name(it.id, it.path), f"uses {it.name}: {it.reason}")
        for it in answer.waived_uses or ()
    )
    unrun = [_Row(wording.lines_place(lines), name(lines.id, lines.path)) for lines in answer.unrun_lines]
    unknown = _notes(answer.limitations)
    if note := wording.policy_note(answer):
        unknown.insert(0, _Row("", note))
    shown = {item.id for item in answer.broken}
    sections = [
        _Section("Changed", wording.changed_summary(answer), changed, 3, always=True, most=worth_reading),
        _broken("Broken", answer.broken),
        _broken("May be broken", answer.doubtful),
        _radius(answer, answer.policy.hops, skip=shown),
        *(_gaps(title, gaps, say_why=bool(answer.coverage)) for title, gaps in wording.gaps_by_age(answer.uncovered)),
        _Section("Changed lines that never ran", wording.unrun_summary(answer.unrun_lines), unrun, 1),
        _tests(answer.tests, answer.health.tests, answer.coverage),
        _exit_path(answer),
        _Section("Waived", wording.waived_summary(answer), waived, 5),
    ]
    notes = _Section("Notes", "", unknown, 6)
    if answer.cross_repo and answer.cross_repo.repo:
        lines += _laid_out(pen, *sections) + _laid_out(pen, *_beyond(answer.cross_repo), notes)
    else:
        lines += _laid_out(pen, *sections, notes)
    lines += ["", pen(wording.next_step(answer), "title"), pen(wording.health_summary(answer.health), "aside")]
    if answer.coverage:
        lines.append(pen(wording.coverage_summary(answer.coverage), "aside"))
    return _joined(lines)


def impact(answer: Impact, color: bool) -> str:
    pen = _Pen(color)
    targets = first_few(answer.targets, _FEWEST_ROWS)
    lines = [pen(f"An edit to {targets}", "title")]
    lines += _laid_out(
        pen,
        _radius(answer, answer.hops),
        _Section("No test reaches", count(len(answer.uncovered), "function"), [*map(_gap, answer.uncovered)], 3),
        _tests(answer.tests),
        _Section("Impacted files", f"{len(answer.files.impacted):,} at any depth", (), 5, always=True),
        _Section("Notes", "", _notes(answer.limitations), 6),
    )
    return _joined(lines)


def explanation(answer: Explanation, color: bool) -> str:
    pen = _Pen(color)
    if not answer.chain:
        return _joined([pen(f"The graph has no chain between {answer.source} and {answer.target}, either way.")])
    user, used = (answer.target, answer.source) if answer.reversed else (answer.source, answer.target)
    verb = "may depend" if any(link.confidence == "possible" for link in answer.chain) else "depends"
    lines = [pen(f"{user} {verb} on {used}{', and not the other way round' if answer.reversed else ''}", "title")]
    rows = [
        _Row(f"{link.path}:{link.line}", f"{name(link.source, link.path)} {link.kind} {name(link.target)}", doubt)
        for link in answer.chain
        for doubt in ["" if link.confidence == "exact" else link.confidence]
    ]
    return _joined(lines + _table(pen, rows))


def stats(answer: Stats, color: bool) -> str:
    pen = _Pen(color)
    figures = {
        "Files": _tally(answer.languages),
        "Definitions": _tally(answer.definitions),
        "Edges": _tally(answer.edges),
        "Confidence": _tally(answer.confidence),
        "Tests": f"{answer.health.tests:,}, which reach {answer.tested:,} of {count(answer.functions, 'function')}",
        "Health": wording.health_summary(answer.health),
    }
    orphans = [_Row(f"{orphan.path}:{orphan.line}", orphan.specifier) for orphan in answer.health.orphan_imports]
    lines = [f"{pen(f'{title:<12}', 'title')} {pen(text)}" for title, text in figures.items()]
    lines += _laid_out(
        pen,
        _Section("Most used", "", [_Row(count(hub.users, "user"), hub.id) for hub in answer.most_used], 0),
        _Section("Imports of missing files", "", orphans, 1),
        _Section("Notes", "", _limitations(answer.limitations), 2),
    )
    return _joined(lines)


def _beyond(it: CrossRepo) -> list[_Section]:
    """These have a screen of their own."""
    from aftershock.render import beyond

    repos = []
    for repo in it.affected:
        facts = (f"{repo.tier} tier", ", ".join(beyond.few(repo.owners)), ", ".join(beyond.contracts(repo)))
        repos.append(_Row(" -> ".join(repo.chain), "; ".join(filter(None, facts)), beyond.knowledge(repo)))
    repos += (
        _Row(each.repo, aside=f"read at {wording.revision(each.commit)}, and nothing found")
        for each in it.nothing_found
    )
    broken = [
        _Row(beyond.place(repo, use), name(use.id, use.path), alarm=use.reason) for repo, use in beyond.breaks(it)
    ]
    touched = [
        _Row(f"{each.kind} {each.name}", f"{each.cause.path}:{each.cause.line}", beyond.matched(each))
        for each in it.contracts
    ]
    paths = [_Row(f"{each.name} in {each.repo}", each.through, beyond.matched(each)) for each in it.critical_paths]
    users = [
        _Row(beyond.place(repo, use), " -> ".join([name(use.id, use.path), *beyond.onward(use)]), doubt)
        for repo, use in beyond.consumers(it)
        for doubt in ["" if use.confidence == "exact" else use.confidence]
    ]
    sure = sum(row.aside != "possible" for row in users)
    tests = [_Row(f"{repo}:{path}", aside=number) for repo, path, number in beyond.test_files(it)]
    return [
        _Section("Contracts touched", f"{len(touched):,}", touched, 3, most=_TEST_ROWS),
        _Section("Critical paths reached", f"{len(paths):,}", paths, 2, most=_TEST_ROWS),
        _Section("Other repositories", beyond.summary(it), repos, 1, always=True),
        _Section("Broken there", count(len(broken), "use"), broken, 0),
        _Section(
            "Reached there", beyond.consumers_summary(it), users, 4, most=min(2 * _TEST_ROWS, sure + _FEWEST_ROWS)
        ),
        _Section("Tests there", beyond.tests_summary(it), tests, 5, most=_TEST_ROWS),
    ]


def _broken(title: str, uses: Sequence[Broken]) -> _Section:
    rows = [
        _Row(f"{it.path}:{it.line}", name(it.id, it.path), "" if cause else "the same", cause)
        for it, cause in wording.by_cause(uses)
    ]
    return _Section(title, count(len(rows), "use"), rows, 0)


def _gaps(title: str, gaps: Sequence[Gap], say_why: bool) -> _Section:
    return _Section(title, count(len(gaps), "function"), [_gap(gap, say_why) for gap in gaps], 2, most=_TEST_ROWS)


def _gap(gap: Gap, say_why: bool = False) -> _Row:
    why = wording.gap_evidence(gap) if say_why else ""
    return _Row(f"{gap.path}:{gap.line}", name(gap.id, gap.path), wording.gap_caveat(gap), why)


def _radius(answer: Report | Impact, hops: int, skip: Collection[str] = ()) -> _Section:
    gaps = {gap.id for gap in answer.uncovered}
    listed = [reached for reached in answer.radius if reached.id not in skip]
    listed.sort(key=lambda reached: (reached.hops, reached.id not in gaps))
    rows = [_reached(reached, reached.id in gaps) for reached in (*listed, *answer.possible)]
    summary = wording.radius_summary(answer.radius, answer.possible, hops, broken=len(answer.radius) - len(listed))
    return _Section("Radius", summary, rows, 2, always=True, most=min(MAX_ROWS, len(listed) + _FEWEST_ROWS))


def _reached(reached: Reached, is_gap: bool) -> _Row:
    chain = " -> ".join([name(reached.id, reached.path), *wording.onward(reached)])
    doubt = "" if reached.confidence == "exact" else reached.confidence
    return _Row(f"{reached.path}:{reached.line}", chain, doubt, "untested" if is_gap else "")


def _tests(tests: Sequence[SelectedTest], total: int | None = None, coverage: CoverageUsed | None = None) -> _Section:
    rows = [_Row(path, aside=detail) for path, detail in wording.files_to_run(tests)]
    return _Section(
        "Tests to run", wording.tests_summary(tests, total, coverage), rows, 4, always=True, most=_TEST_ROWS
    )


def _exit_path(answer: Report) -> _Section:
    most = min(MAX_ROWS, max(_TEST_ROWS, sum(step.required for step in answer.exit_path)))
    rows = [_step(step) for step in answer.exit_path]
    return _Section("Tests to write", wording.exit_summary(answer), rows, 1, most=most)


def _step(step: Step) -> _Row:
    others = wording.also_closes(step)
    closes = f"{'also ' if step.call in step.closes else ''}closes {' and '.join(others)}" if others else ""
    return _Row(f"{step.file}{' (new)' if step.new_file else ''}", f"call {step.call}", closes)


def _change(change: str, old_id: str | None) -> str:
    return f"{change}, was {old_id}" if old_id else change


def _notes(limitations: Sequence[Limitation]) -> list[_Row]:
    """Skipped files outside the change are the same in every report, so several of them share a line."""
    skipped = sum(bool(it.path) and not it.changed for it in limitations)
    if skipped < 2:
        return _limitations(limitations)
    rows = _limitations([it for it in limitations if it.changed or not it.path])
    return [*rows, _Row("", f"{skipped:,} other files could not be analysed; `aftershock graph stats` names them")]


def _limitations(limitations: Sequence[Limitation]) -> list[_Row]:
    return [_Row("", alarm=it.message) if it.changed else _Row("", it.message) for it in limitations]


def _tally(numbers: dict[str, int]) -> str:
    parts = ", ".join(f"{key} {number:,}" for key, number in sorted(numbers.items(), key=lambda item: -item[1]))
    return parts or "none"


class _Pen:
    """The one way that text gets into the output, so that all of it is made visible."""

    def __init__(self, color: bool) -> None:
        self._color = color

    def __call__(self, text: str, style: str = "") -> str:
        text = visible(text)
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._color and style and text else text


def _laid_out(pen: _Pen, *sections: _Section) -> list[str]:
    room = {section.title: min(len(section.rows), _FEWEST_ROWS) for section in sections}
    for section in sorted(sections, key=lambda section: section.urgency):
        spare = max(0, _SCREEN_ROWS - sum(room.values()))
        room[section.title] = min(len(section.rows), section.most, room[section.title] + spare)

    lines = []
    for section in sections:
        if not section.rows and not section.always:
            continue
        lines += ["", pen(section.title, "title") + (f": {pen(section.summary)}" if section.summary else "")]
        shown = room[section.title]
        if len(section.rows) == shown + 1 <= MAX_ROWS:
            shown += 1  # the count would take the same line
        lines += _table(pen, section.rows[:shown])
        if hidden := len(section.rows) - shown:
            lines.append(pen(f"  ... and {hidden:,} more (--format json lists all)", "aside"))
    return lines


def _table(pen: _Pen, rows: Sequence[_Row]) -> list[str]:
    places = [pen(row.place) for row in rows]
    width = min(max(map(len, places), default=0), _WIDEST_COLUMN)
    cells = (
        (place.ljust(width), pen(row.text), pen(row.alarm, "alarm"), pen(row.aside and f"({row.aside})", "aside"))
        for place, row in zip(places, rows, strict=True)
    )
    return ["  " + "  ".join(filter(None, row)).rstrip() for row in cells]


def _joined(lines: Sequence[str]) -> str:
    return "\n".join(lines) + "\n"
