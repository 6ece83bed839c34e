"""Answers for a pull request or a job summary: what to act on in the open, the rest folded away.

Everything from the repository goes through `code` or `prose`. There are lists and no tables, since a `|` ends a
table's cell even within a code span.
"""

from collections.abc import Sequence
from typing import Final, NamedTuple

from aftershock.model.answers.cross_repo import CrossRepo
from aftershock.model.answers.report import Files, Gap, Impact, Limitation, Report, Step
from aftershock.model.words import count
from aftershock.render import cross_repo, wording
from aftershock.render.cross_repo import MATCHED
from aftershock.render.diagram import mermaid
from aftershock.render.escape import code, prose
from aftershock.render.report import lists
from aftershock.render.report.lists import Listing, Row, row
from aftershock.render.wording import MAX_ROWS, aside

_SHORTENED: Final = "This report was shortened to fit. `--format html` and `--format json` have all of it."


class _List(NamedTuple):
    before: str
    rows: Sequence[str]
    after: str = ""


Block = str | _List


def report(answer: Report) -> str:
    return _joined(*_blocks(answer))


def fitted(answer: Report, most_bytes: int) -> str:
    """The report as it is, or else with shorter lists, and at last only its heading."""
    blocks = _blocks(answer)
    if len((whole := _joined(*blocks)).encode()) <= most_bytes:
        return whole
    *parts, footer = blocks
    for most_rows in (10, 5, 2, 1, 0):
        if len((folded := _joined(*parts, _SHORTENED, footer, most_rows=most_rows)).encode()) <= most_bytes:
            return folded
    return _joined(parts[0], _SHORTENED)


def _blocks(answer: Report) -> list[Block]:
    changed = [
        f"{it.change} {_row(row(it))}{f', was {code(it.old_id)}' if it.old_id else ''}"
        for it in wording.by_weight(answer)
    ]
    changed += (f"{change} {code(path)}" for change, path in wording.other_files(answer))
    waived = [f"{_row(row(it))}: {prose(it.reason)}" for it in answer.waived]
    for use in answer.waived_uses or ():
        waived.append(f"{_row(row(use, repo=use.repo))} uses {code(use.name)}: {prose(use.reason)}")
    reasons = [f"**{reason.verdict}**: {prose(reason.message)}" for reason in answer.reasons]
    if note := wording.policy_note(answer):
        reasons.append(f"Note: {note}")
    compared = wording.compared(answer, "→", code)
    elsewhere, details = _other_repos(answer.cross_repo) if answer.cross_repo and answer.cross_repo.repo else ([], [])
    return [
        f"## aftershock: {answer.verdict}, risk {answer.risk.score:.1f} of 10 ({answer.risk.level})",
        _list(reasons),
        _open(*_shared(lists.broken("Broken", answer.broken))),
        _open(*_shared(lists.broken("May be broken", answer.doubtful))),
        *elsewhere,
        _open(*_packages(answer)),
        _open(f"Tests to write: {wording.exit_summary(answer)}", [_step(step) for step in answer.exit_path]),
        _open(*_shared(lists.unrun(answer.unrun_lines))),
        _open("Not analysed", [_limitation(item) for item in answer.limitations if item.changed]),
        _open(f"Waived: {wording.waived_summary(answer)}", waived),
        f"**{wording.next_step(answer)}**" if answer.changed_files else "Nothing has changed.",
        _diagram(answer),
        _folded(f"Changed: {wording.changed_summary(answer)}", changed),
        _folded(*_radius(answer, answer.policy.hops)),
        *(
            _folded(*_gaps(*part, say_why=bool(answer.coverage or answer.footprints)))
            for part in wording.gaps_by_age(answer.uncovered)
        ),
        _folded(*_shared(lists.tests(answer))),
        _folded(*_files(answer.files)),
        *details,
        _folded("What raises the risk", [prose(driver) for driver in answer.risk.drivers]),
        _folded("Limitations", [_limitation(item) for item in answer.limitations if not item.changed]),
        f"With {prose(wording.coverage_summary(answer.coverage))}." if answer.coverage else "",
        f"With {prose(wording.footprints_summary(answer.footprints))}." if answer.footprints else "",
        f"{compared} · {wording.health_summary(answer.health)} · evidence {code(answer.evidence[:12])}",
    ]


def impact(answer: Impact) -> str:
    return _joined(
        "## aftershock: what an edit could break",
        _list([code(target) for target in answer.targets]),
        _open(*_radius(answer, answer.hops), always=True),
        _open(*_gaps("No test reaches", answer.uncovered)),
        _open(*_shared(lists.tests(answer)), always=True),
        _folded(*_files(answer.files)),
        _folded("Limitations", [_limitation(item) for item in answer.limitations]),
    )


def _other_repos(it: CrossRepo) -> tuple[list[Block], list[Block]]:
    """What is in the open, and what is folded. An owner in a code span notifies nobody."""
    repos = []
    for repo in it.affected:
        owners, contracts = (
            ", ".join(map(code, names)) for names in (cross_repo.few(repo.owners), cross_repo.contracts(repo))
        )
        facts = [f"**{repo.tier}** tier" if repo.tier == "critical" else f"{repo.tier} tier"]
        facts += filter(None, (owners and f"owned by {owners}", contracts and f"through {contracts}"))
        repos.append(f"{' → '.join(map(code, repo.chain))}: {', '.join(facts)} ({prose(cross_repo.knowledge(repo))})")
    for clear in it.nothing_found:
        repos.append(f"{code(clear.repo)}: read at {code(wording.revision(clear.commit))}, and nothing found")
    touched = [
        f"{each.kind} {code(each.name)} from {code(f'{each.cause.path}:{each.cause.line}')} ({MATCHED[each.matched]})"
        for each in it.contracts
    ]
    paths = [
        f"{code(each.name)} in {code(each.repo)}, at {code(each.through)} ({MATCHED[each.matched]})"
        for each in it.critical_paths
    ]
    broken, users, tests = map(_shared, lists.of_other_repos(it, "in other repositories"))
    details = [
        _folded(f"Contracts touched: {len(touched):,}", touched),
        _folded(f"Critical paths reached: {len(paths):,}", paths),
        _folded(*users),
        _folded(*tests),
    ]
    return [_open(*broken), _open(f"Other repositories: {cross_repo.summary(it)}", repos, always=True)], details


def _diagram(answer: Report) -> str:
    diagram, flowchart = mermaid.fitted(answer)
    is_telling = diagram.arrows or (answer.cross_repo and answer.cross_repo.affected)
    return f"```mermaid\n{flowchart}```" if is_telling else ""


def _packages(answer: Report) -> tuple[str, list[str]]:
    rows = [
        ": ".join(filter(None, (f"{code(it.name)} {prose(it.versions)}", wording.package_use(it, code))))
        + aside(prose(it.note))
        for it in wording.package_rows(answer)
    ]
    return f"Packages: {len(rows):,} changed", rows


def _radius(answer: Report | Impact, hops: int) -> tuple[str, list[str]]:
    rows = [lists.reached(it) for it in (*answer.radius, *answer.possible)]
    return _shared(Listing("Radius", wording.radius_summary(answer.radius, answer.possible, hops), rows))


def _gaps(title: str, gaps: Sequence[Gap], say_why: bool = False) -> tuple[str, list[str]]:
    rows = [
        f"{_row(row(gap))}, {count(gap.hops, 'hop') + ' away' if gap.hops else 'in the change'}"
        + (f": {wording.gap_evidence(gap)}" if say_why else "")
        + aside(prose(wording.gap_caveat(gap)))
        for gap in gaps
    ]
    return f"{title}: {count(len(gaps), 'function')}", rows


def _files(files: Files) -> tuple[str, list[str]]:
    untested, changed, tests = set(files.missing_tests), set(files.changed), set(files.tests)
    nearest_first = sorted(files.reasons.items(), key=lambda item: (item[0] in tests, item[1].via not in changed))
    rows = [
        f"{code(path)} {'imports' if reason.reason == 'imports' else 'uses'} {code(reason.via)}"
        + (", and has no test" if path in untested else "")
        for path, reason in nearest_first
    ]
    return f"Impacted files, at any depth: {len(rows):,}", rows


def _step(step: Step) -> str:
    call = f"{'**required**: ' * step.required}call {code(step.call)} in {code(step.file)}{' (new)' * step.new_file}"
    return "; ".join(filter(None, (call, wording.also_closes(step, code))))


def _limitation(item: Limitation) -> str:
    if item.path and item.message.startswith(item.path):
        return f"{code(item.path)} {prose(item.message[len(item.path) :])}"
    return prose(item.message)


def _shared(listing: Listing) -> tuple[str, list[str]]:
    return f"{listing.title}: {listing.summary}", [*map(_row, listing.rows)]


def _row(it: Row) -> str:
    chain = " → ".join([f"{code(it.name)} at {code(it.place)}" if it.name else code(it.place), *map(code, it.onward)])
    return chain + (f" {prose(it.alarm)}" if it.alarm else "") + aside(prose(it.aside))


def _list(rows: Sequence[str]) -> Block:
    return _List("", rows) if rows else ""


def _open(title: str, rows: Sequence[str], *, always: bool = False) -> Block:
    return _List(f"### {title}\n\n", rows) if rows else f"### {title}" if always else ""


def _folded(title: str, rows: Sequence[str]) -> Block:
    return _List(f"<details><summary>{title}</summary>\n\n", rows, "\n\n</details>") if rows else ""


def _joined(*blocks: Block, most_rows: int = MAX_ROWS) -> str:
    return "\n\n".join(it if isinstance(it, str) else _listed(it, most_rows) for it in blocks if it) + "\n"


def _listed(block: _List, most: int) -> str:
    more = [f"… and {len(block.rows) - most:,} more"] if len(block.rows) > most else []
    return block.before + "\n".join(f"- {row}" for row in (*block.rows[:most], *more)) + block.after
