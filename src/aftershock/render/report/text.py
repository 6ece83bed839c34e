"""Answers for a terminal. The lists of a report share one screen, and the most urgent get the most of it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

from aftershock.model.answers.cross_repo import CrossRepo
from aftershock.model.answers.report import Explanation, Gap, Impact, Limitation, Report, Stats
from aftershock.model.words import count, first_few
from aftershock.render import cross_repo, wording
from aftershock.render.cross_repo import MATCHED
from aftershock.render.escape import visible
from aftershock.render.report import lists
from aftershock.render.report.lists import Listing, Row, doubt, row
from aftershock.render.wording import MAX_ROWS, name

_SCREEN_ROWS: Final = 30
"""What all the lists together may take."""
_FEWEST_ROWS: Final = 3
_TEST_ROWS: Final = 6
"""Of tests to run, and of optional tests to write, only the first few are worth reading."""
_WIDEST_COLUMN: Final = 52
_STYLES: Final = {"FAIL": "1;31", "WARN": "1;33", "PASS": "1;32", "title": "1", "alarm": "31", "aside": "2"}


class _Section(NamedTuple):
    listing: Listing
    urgency: int
    """Spare lines go to the lowest."""
    most: int = MAX_ROWS
    always: bool = False
    """Whether its title is shown without rows too."""


def report(answer: Report, color: bool) -> str:
    pen = _Pen(color)
    risk = f"risk {answer.risk.score:.1f} of 10 ({answer.risk.level})"
    lines = [f"{pen(answer.verdict, answer.verdict)}  {risk}  {pen(wording.compared(answer, '->'), 'aside')}"]
    for reason in answer.reasons:
        lines.append(f"  - {'' if reason.verdict == answer.verdict else 'warning: '}{pen(reason.message)}")
    if not answer.changed_files:
        return _joined([*lines, "", "Nothing has changed. To compare with another revision, use --base."])

    waived = [row(it, it.reason) for it in answer.waived]
    waived += (row(it, f"uses {it.name}: {it.reason}", repo=it.repo) for it in answer.waived_uses or ())
    gaps = [
        _gaps(*part, say_why=bool(answer.coverage or answer.footprints))
        for part in wording.gaps_by_age(answer.uncovered)
    ]
    sections = [
        _changed(answer),
        _packages(answer),
        _Section(lists.broken("Broken", answer.broken), 0),
        _Section(lists.broken("May be broken", answer.doubtful), 0),
        _radius(answer, answer.policy.hops, skip={it.id for it in answer.broken}),
        *(_Section(it, 2, _TEST_ROWS) for it in gaps),
        _Section(lists.unrun(answer.unrun_lines), 1),
        _Section(lists.tests(answer), 4, _TEST_ROWS, always=True),
        _exit_path(answer),
        _Section(Listing("Waived", wording.waived_summary(answer), waived), 5),
    ]
    notes = _notes(answer.limitations, wording.policy_note(answer))
    if answer.cross_repo and answer.cross_repo.repo:
        lines += _laid_out(pen, *sections) + _laid_out(pen, *_other_repos(answer.cross_repo), notes)
    else:
        lines += _laid_out(pen, *sections, notes)
    lines += ["", pen(wording.next_step(answer), "title"), pen(wording.health_summary(answer.health), "aside")]
    if answer.coverage:
        lines.append(pen(wording.coverage_summary(answer.coverage), "aside"))
    if answer.footprints:
        lines.append(pen(wording.footprints_summary(answer.footprints), "aside"))
    return _joined(lines)


def impact(answer: Impact, color: bool) -> str:
    pen = _Pen(color)
    lines = _laid_out(
        pen,
        _radius(answer, answer.hops),
        _Section(_gaps("No test reaches", answer.uncovered), 3),
        _Section(lists.tests(answer), 4, _TEST_ROWS, always=True),
        _Section(Listing("Impacted files", f"{len(answer.files.impacted):,} at any depth", ()), 5, always=True),
        _notes(answer.limitations),
    )
    return _joined([pen(f"An edit to {first_few(answer.targets, _FEWEST_ROWS)}", "title"), *lines])


def explanation(answer: Explanation, color: bool) -> str:
    pen = _Pen(color)
    if not answer.chain:
        return _joined([pen(f"The graph has no chain between {answer.source} and {answer.target}, either way.")])
    user, used = (answer.target, answer.source) if answer.reversed else (answer.source, answer.target)
    verb = "may depend" if any(link.confidence == "possible" for link in answer.chain) else "depends"
    lines = [pen(f"{user} {verb} on {used}{', and not the other way round' if answer.reversed else ''}", "title")]
    rows = [
        Row(f"{it.path}:{it.line}", f"{name(it.source, it.path)} {it.kind} {name(it.target)}", doubt(it.confidence))
        for it in answer.chain
    ]
    return _joined([*lines, *_table(pen, rows)])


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
    orphans = [Row(f"{orphan.path}:{orphan.line}", orphan.specifier) for orphan in answer.health.orphan_imports]
    lines = [f"{pen(f'{title:<12}', 'title')} {pen(text)}" for title, text in figures.items()]
    lines += _laid_out(
        pen,
        _Section(Listing("Most used", "", [Row(count(hub.users, "user"), hub.id) for hub in answer.most_used]), 0),
        _Section(Listing("Imports of missing files", "", orphans), 1),
        _Section(Listing("Notes", "", _limitations(answer.limitations)), 2),
    )
    return _joined(lines)


def _other_repos(it: CrossRepo) -> list[_Section]:
    """These have a screen of their own."""
    repos = []
    for repo in it.affected:
        facts = (f"{repo.tier} tier", ", ".join(cross_repo.few(repo.owners)), ", ".join(cross_repo.contracts(repo)))
        repos.append(Row(" -> ".join(repo.chain), "; ".join(filter(None, facts)), cross_repo.knowledge(repo)))
    for clear in it.nothing_found:
        repos.append(Row(clear.repo, aside=f"read at {wording.revision(clear.commit)}, and nothing found"))
    touched = [
        Row(f"{each.kind} {each.name}", f"{each.cause.path}:{each.cause.line}", MATCHED[each.matched])
        for each in it.contracts
    ]
    paths = [Row(f"{each.name} in {each.repo}", each.through, MATCHED[each.matched]) for each in it.critical_paths]
    broken, users, tests = lists.of_other_repos(it, "there")
    sure = sum(user.aside != "possible" for user in users.rows)
    return [
        _Section(Listing("Contracts touched", f"{len(touched):,}", touched), 3, _TEST_ROWS),
        _Section(Listing("Critical paths reached", f"{len(paths):,}", paths), 2, _TEST_ROWS),
        _Section(Listing("Other repositories", cross_repo.summary(it), repos), 1, always=True),
        _Section(broken, 0),
        _Section(users, 4, min(2 * _TEST_ROWS, sure + _FEWEST_ROWS)),
        _Section(tests, 5, _TEST_ROWS),
    ]


def _changed(answer: Report) -> _Section:
    """Files without definitions stand between the product's definitions and those of the tests."""
    rows = [row(it, f"{it.change}, was {it.old_id}" if it.old_id else it.change) for it in wording.by_weight(answer)]
    in_product = sum(not it.test for it in answer.changed)
    files = [Row(path, aside=change) for change, path in wording.other_files(answer)]
    listing = Listing("Changed", wording.changed_summary(answer), [*rows[:in_product], *files, *rows[in_product:]])
    return _Section(listing, 3, max(_FEWEST_ROWS, in_product + len(files) + 1), always=True)


def _packages(answer: Report) -> _Section:
    rows = [Row(f"{it.name} {it.versions}", wording.package_use(it), it.note) for it in wording.package_rows(answer)]
    return _Section(Listing("Packages", f"{len(rows):,} changed", rows), 2, 2 * _TEST_ROWS)


def _gaps(title: str, gaps: Sequence[Gap], say_why: bool = False) -> Listing:
    rows = [row(gap, wording.gap_caveat(gap), wording.gap_evidence(gap) if say_why else "") for gap in gaps]
    return Listing(title, count(len(gaps), "function"), rows)


def _exit_path(answer: Report) -> _Section:
    steps = answer.exit_path
    rows = [Row(it.file + " (new)" * it.new_file, f"call {it.call}", wording.also_closes(it)) for it in steps]
    most = max(_TEST_ROWS, sum(it.required for it in steps))
    return _Section(Listing("Tests to write", wording.exit_summary(answer), rows), 1, most)


def _radius(answer: Report | Impact, hops: int, skip: Collection[str] = ()) -> _Section:
    gaps = {gap.id for gap in answer.uncovered}
    listed = [reached for reached in answer.radius if reached.id not in skip]
    listed.sort(key=lambda reached: (reached.hops, reached.id not in gaps))
    rows = [lists.reached(it, "untested" if it.id in gaps else "") for it in (*listed, *answer.possible)]
    summary = wording.radius_summary(answer.radius, answer.possible, hops, broken=len(answer.radius) - len(listed))
    return _Section(Listing("Radius", summary, rows), 2, len(listed) + _FEWEST_ROWS, always=True)


def _notes(limitations: Sequence[Limitation], first: str = "") -> _Section:
    """Skipped files outside the change are the same in every report, so several of them share a line."""
    rows = _limitations(limitations)
    if (skipped := sum(bool(it.path) and not it.changed for it in limitations)) > 1:
        rows = _limitations([it for it in limitations if it.changed or not it.path])
        rows.append(Row("", f"{skipped:,} other files could not be analysed; `aftershock graph stats` names them"))
    return _Section(Listing("Notes", "", [Row("", first), *rows] if first else rows), 6)


def _limitations(limitations: Sequence[Limitation]) -> list[Row]:
    return [Row("", alarm=it.message) if it.changed else Row("", it.message) for it in limitations]


def _tally(numbers: dict[str, int]) -> str:
    parts = ", ".join(f"{key} {number:,}" for key, number in sorted(numbers.items(), key=lambda item: -item[1]))
    return parts or "none"


@dataclass(frozen=True)
class _Pen:
    """The one way that text gets into the output, so that all of it is made visible."""

    color: bool

    def __call__(self, text: str, style: str = "") -> str:
        text = visible(text)
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.color and style and text else text


def _laid_out(pen: _Pen, *sections: _Section) -> list[str]:
    room = {it.listing.title: min(len(it.listing.rows), _FEWEST_ROWS) for it in sections}
    for (title, _, rows), _, most, _ in sorted(sections, key=lambda section: section.urgency):
        spare = max(0, _SCREEN_ROWS - sum(room.values()))
        room[title] = min(len(rows), most, MAX_ROWS, room[title] + spare)

    lines = []
    for title, summary, rows in (it.listing for it in sections if it.listing.rows or it.always):
        lines += ["", pen(title, "title") + (f": {pen(summary)}" if summary else "")]
        shown = room[title]
        if len(rows) == shown + 1 <= MAX_ROWS:
            shown += 1  # the count would take the same line
        lines += _table(pen, rows[:shown])
        if hidden := len(rows) - shown:
            lines.append(pen(f"  ... and {hidden:,} more (--format json lists all)", "aside"))
    return lines


def _table(pen: _Pen, rows: Sequence[Row]) -> Iterator[str]:
    width = min(max((len(pen(it.place)) for it in rows), default=0), _WIDEST_COLUMN)
    for it in rows:
        chain, aside = " -> ".join([it.name, *it.onward]), it.aside and f"({it.aside})"
        cells = pen(it.place).ljust(width), pen(chain), pen(it.alarm, "alarm"), pen(aside, "aside")
        yield "  " + "  ".join(filter(None, cells)).rstrip()


def _joined(lines: Sequence[str]) -> str:
    return "\n".join(lines) + "\n"
