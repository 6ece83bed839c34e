"""Answers for a pull request or a job summary: what to act on in the open, the rest folded away.

Everything from the repository goes through `code` or `prose`. There are lists and no tables, since a `|` ends a
table's cell even within a code span.
"""

from collections.abc import Sequence
from typing import Final, NamedTuple

from aftershock.model.answers.cross_repo import CrossRepo
from aftershock.model.answers.report import (
    Broken,
    CoverageUsed,
    Files,
    Gap,
    Impact,
    Limitation,
    Reached,
    Report,
    SelectedTest,
    Step,
)
from aftershock.model.words import count
from aftershock.render import mermaid, wording
from aftershock.render.escape import code, prose
from aftershock.render.wording import MAX_ROWS, name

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
        f"{item.change} {_located(item.id, item.path, item.line)}{f', was {code(item.old_id)}' if item.old_id else ''}"
        for item in wording.by_weight(answer)
    ]
    changed += (f"{change} {code(path)}" for change, path in wording.other_files(answer))
    waived = [f"{_located(item.id, item.path, item.line)}: {prose(item.reason)}" for item in answer.waived]
    waived += (
        f"{code(name(it.id, it.path))} at {code(wording.waived_place(it))} uses {code(it.name)}: {prose(it.reason)}"
        for it in answer.waived_uses or ()
    )
    unrun = [f"{code(name(it.id, it.path))} at {code(wording.lines_place(it))}" for it in answer.unrun_lines]
    reasons = [f"**{reason.verdict}**: {prose(reason.message)}" for reason in answer.reasons]
    if note := wording.policy_note(answer):
        reasons.append(f"Note: {note}")
    compared = f"{code(wording.revision(answer.base))} → {code(wording.revision(answer.head))}"
    elsewhere, details = _beyond(answer.cross_repo) if answer.cross_repo and answer.cross_repo.repo else ([], [])
    return [
        f"## aftershock: {answer.verdict}, risk {answer.risk.score:.1f} of 10 ({answer.risk.level})",
        _list(reasons),
        _broken("Broken", answer.broken),
        _broken("May be broken", answer.doubtful),
        *elsewhere,
        _open(f"Tests to write: {wording.exit_summary(answer)}", [_step(step) for step in answer.exit_path]),
        _open(f"Changed lines that never ran: {wording.unrun_summary(answer.unrun_lines)}", unrun),
        _open("Not analysed", [_limitation(item) for item in answer.limitations if item.changed]),
        _open(f"Waived: {wording.waived_summary(answer)}", waived),
        f"**{wording.next_step(answer)}**" if answer.changed_files else "Nothing has changed.",
        _diagram(answer),
        _folded(f"Changed: {wording.changed_summary(answer)}", changed),
        _folded(*_radius(answer, answer.policy.hops)),
        *(_folded(*_gaps(*part, say_why=bool(answer.coverage))) for part in wording.gaps_by_age(answer.uncovered)),
        _folded(*_tests(answer.tests, answer.health.tests, answer.coverage)),
        _folded(*_files(answer.files)),
        *details,
        _folded("What raises the risk", [prose(driver) for driver in answer.risk.drivers]),
        _folded("Limitations", [_limitation(item) for item in answer.limitations if not item.changed]),
        f"With {prose(wording.coverage_summary(answer.coverage))}." if answer.coverage else "",
        f"{compared} · {wording.health_summary(answer.health)} · evidence {code(answer.evidence[:12])}",
    ]


def impact(answer: Impact) -> str:
    radius, tests = _radius(answer, answer.hops), _tests(answer.tests)
    return _joined(
        "## aftershock: what an edit could break",
        _list([code(target) for target in answer.targets]),
        _open(*radius) or f"### {radius[0]}",
        _open(*_gaps("No test reaches", answer.uncovered)),
        _open(*tests) or f"### {tests[0]}",
        _folded(*_files(answer.files)),
        _folded("Limitations", [_limitation(item) for item in answer.limitations]),
    )


def _beyond(it: CrossRepo) -> tuple[list[Block], list[Block]]:
    """What is in the open, and what is folded. An owner in a code span notifies nobody."""
    from aftershock.render import beyond

    repos = []
    for repo in it.affected:
        owners, contracts = (", ".join(map(code, names)) for names in (beyond.few(repo.owners), beyond.contracts(repo)))
        facts = [f"**{repo.tier}** tier" if repo.tier == "critical" else f"{repo.tier} tier"]
        facts += filter(None, (owners and f"owned by {owners}", contracts and f"through {contracts}"))
        repos.append(f"{' → '.join(map(code, repo.chain))}: {', '.join(facts)} ({prose(beyond.knowledge(repo))})")
    repos += (
        f"{code(each.repo)}: read at {code(wording.revision(each.commit))}, and nothing found"
        for each in it.nothing_found
    )
    broken = [
        f"{code(name(use.id, use.path))} at {code(beyond.place(repo, use))} {prose(use.reason)}"
        for repo, use in beyond.breaks(it)
    ]
    touched = [
        f"{each.kind} {code(each.name)} from {code(f'{each.cause.path}:{each.cause.line}')} ({beyond.matched(each)})"
        for each in it.contracts
    ]
    paths = [
        f"{code(each.name)} in {code(each.repo)}, at {code(each.through)} ({beyond.matched(each)})"
        for each in it.critical_paths
    ]
    users = [
        " → ".join(
            [f"{code(name(use.id, use.path))} at {code(beyond.place(repo, use))}", *map(code, beyond.onward(use))]
        )
        + ("" if use.confidence == "exact" else f" ({use.confidence})")
        for repo, use in beyond.consumers(it)
    ]
    tests = [f"{code(f'{repo}:{path}')} ({number})" for repo, path, number in beyond.test_files(it)]
    title = f"Other repositories: {beyond.summary(it)}"
    return [
        _open(f"Broken in other repositories: {count(len(broken), 'use')}", broken),
        _open(title, repos) or f"### {title}",
    ], [
        _folded(f"Contracts touched: {len(touched):,}", touched),
        _folded(f"Critical paths reached: {len(paths):,}", paths),
        _folded(f"Reached in other repositories: {beyond.consumers_summary(it)}", users),
        _folded(f"Tests in other repositories: {beyond.tests_summary(it)}", tests),
    ]


def _broken(title: str, uses: Sequence[Broken]) -> Block:
    rows = [
        f"{_located(it.id, it.path, it.line)} {prose(cause) if cause else '(the same)'}"
        for it, cause in wording.by_cause(uses)
    ]
    return _open(f"{title}: {count(len(rows), 'use')}", rows)


def _diagram(answer: Report) -> str:
    diagram, flowchart = mermaid.fitted(answer)
    is_telling = diagram.arrows or (answer.cross_repo and answer.cross_repo.affected)
    return f"```mermaid\n{flowchart}```" if is_telling else ""


def _radius(answer: Report | Impact, hops: int) -> tuple[str, list[str]]:
    rows = [_reached(reached) for reached in (*answer.radius, *answer.possible)]
    return f"Radius: {wording.radius_summary(answer.radius, answer.possible, hops)}", rows


def _reached(reached: Reached) -> str:
    chain = " → ".join([_located(reached.id, reached.path, reached.line), *map(code, wording.onward(reached))])
    return chain if reached.confidence == "exact" else f"{chain} ({reached.confidence})"


def _gaps(title: str, gaps: Sequence[Gap], say_why: bool = False) -> tuple[str, list[str]]:
    rows = [
        f"{_located(gap.id, gap.path, gap.line)}, {count(gap.hops, 'hop') + ' away' if gap.hops else 'in the change'}"
        + (f": {wording.gap_evidence(gap)}" if say_why else "")
        + (f" ({prose(caveat)})" if (caveat := wording.gap_caveat(gap)) else "")
        for gap in gaps
    ]
    return f"{title}: {count(len(gaps), 'function')}", rows


def _tests(
    tests: Sequence[SelectedTest], total: int | None = None, coverage: CoverageUsed | None = None
) -> tuple[str, list[str]]:
    rows = [f"{code(path)} ({detail})" for path, detail in wording.files_to_run(tests)]
    return f"Tests to run: {wording.tests_summary(tests, total, coverage)}", rows


def _files(files: Files) -> tuple[str, list[str]]:
    untested, changed, tests = set(files.missing_tests), set(files.changed), set(files.tests)
    rows = [
        f"{code(path)} {'imports' if reason.reason == 'imports' else 'uses'} {code(reason.via)}"
        + (", and has no test" if path in untested else "")
        for path, reason in sorted(
            files.reasons.items(), key=lambda item: (item[0] in tests, item[1].via not in changed)
        )
    ]
    return f"Impacted files, at any depth: {len(rows):,}", rows


def _step(step: Step) -> str:
    row = f"call {code(step.call)} in {code(step.file)}{' (new)' if step.new_file else ''}"
    if others := wording.also_closes(step):
        row += f"; {'also ' if step.call in step.closes else ''}closes {' and '.join(map(code, others))}"
    return f"**required**: {row}" if step.required else row


def _limitation(item: Limitation) -> str:
    if item.path and item.message.startswith(item.path):
        return f"{code(item.path)} {prose(item.message[len(item.path) :])}"
    return prose(item.message)


def _located(id: str, path: str, line: int) -> str:
    return f"{code(name(id, path))} at {code(f'{path}:{line}')}"


def _list(rows: Sequence[str]) -> Block:
    return _List("", rows) if rows else ""


def _open(title: str, rows: Sequence[str]) -> Block:
    return _List(f"### {title}\n\n", rows) if rows else ""


def _folded(title: str, rows: Sequence[str]) -> Block:
    return _List(f"<details><summary>{title}</summary>\n\n", rows, "\n\n</details>") if rows else ""


def _joined(*blocks: Block, most_rows: int = MAX_ROWS) -> str:
    return "\n\n".join(it if isinstance(it, str) else _listed(it, most_rows) for it in blocks if it) + "\n"


def _listed(block: _List, most: int) -> str:
    more = [f"… and {len(block.rows) - most:,} more"] if len(block.rows) > most else []
    return block.before + "\n".join(f"- {row}" for row in (*block.rows[:most], *more)) + block.after
