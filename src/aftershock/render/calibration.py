"""A calibration for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final

from msgspec.structs import asdict, astuple

from aftershock.model.answers.calibration import Calibration, PastChange, Setting
from aftershock.model.words import count
from aftershock.render.escape import visible

_MOST_ROWS: Final = 10
_SUBJECT_WIDTH: Final = 60
_MERGED: Final = {
    "merge": ["merge commit"],
    "commit": ["single commit"],
    "rebase": ["rebased branch", "rebased branches"],
}
_TROUBLE: Final = {"revert": "reverted by", "quick_fix": "fixed by", "incident": "listed in"}


def text(answer: Calibration, color: bool) -> str:
    sections = (
        _summary(answer),
        _spread(answer),
        _settings(answer),
        _failed(answer),
        _troubled(answer),
        _listing("Skipped", [f"{it.commit[:8]}  {it.reason}" for it in answer.skipped]),
        _listing(
            "Not matched",
            [" ".join(filter(None, (f"{it.source}:", it.entry, it.reason))) for it in answer.unmatched],
        ),
        ["Notes", *(f"  {note}" for note in answer.limitations)] if answer.limitations else [],
        _advice(answer),
    )
    blocks = []
    for title, *rows in filter(None, ([visible(line) for line in section] for section in sections)):
        blocks.append("\n".join([f"\x1b[1m{title}\x1b[0m" if color else title, *rows]))
    return "\n\n".join(blocks) + "\n"


def _summary(answer: Calibration) -> list[str]:
    ways: Counter[str] = Counter(change.merged for change in answer.changes)
    parts = ", ".join(count(ways[way], *nouns) for way, nouns in _MERGED.items() if way in ways)
    total = count(len(answer.changes), "merged change")
    return [
        f"{total} up to {answer.tip[:8]}, {answer.code_changes:,} of them to code",
        *([f"  {parts}; judged by {answer.policy or 'the default policy'}"] if parts else []),
    ]


def _spread(answer: Calibration) -> list[str]:
    if not answer.spread:
        return []
    labels = ("Changed definitions", "Functions in the radius", "Gaps", "Near gaps")
    rows = zip(labels, *map(astuple, astuple(answer.spread)), strict=True)
    return ["In a change to code", *_table([("", "median", "9 in 10", "most"), *rows])]


def _settings(answer: Calibration) -> list[str]:
    if not answer.changes:
        return []
    heading = ("", *answer.settings[0].limits.__struct_fields__, "PASS", "WARN", "FAIL", "troubled caught")
    rows = [(it.name, *astuple(it.limits), *astuple(it.all), _caught(it)) for it in answer.settings]
    return ["What each setting would have said", *_table([heading, *rows])]


def _caught(setting: Setting) -> str:
    passed, warned, failed = astuple(setting.troubled)
    total = passed + warned + failed
    return f"{warned + failed} of {total} ({failed} failed)" if total else "-"


def _failed(answer: Calibration) -> list[str]:
    failed = [change for change in answer.changes if change.verdicts["current"] == "FAIL"]
    if not failed:
        return []
    rows = _listing("Failed by the current policy", [f"{_named(it)}  {it.reasons[0].message}" for it in failed])
    return [*rows, f"  To read one: aftershock check --base {failed[0].base[:12]} --head {failed[0].commit[:12]}"]


def _troubled(answer: Calibration) -> list[str]:
    rows = []
    for change in answer.changes:
        if change.trouble:
            signs = (
                f"{_TROUBLE[it.kind]} {it.source if it.kind == 'incident' else it.source[:8]}" for it in change.trouble
            )
            verdicts = " -> ".join(change.verdicts[name] for name in ("current", answer.suggested) if name)
            rows.append(f"{_named(change)}  {verdicts}  {', '.join(signs)}")
    return _listing("Troubled", rows)


def _advice(answer: Calibration) -> list[str]:
    suggested = next((setting for setting in answer.settings if setting.name == answer.suggested), None)
    if not suggested:
        return []
    before = asdict(answer.settings[0].limits)
    edits = [
        f"  {key} = {it}  (was {before[key]})" for key, it in asdict(suggested.limits).items() if it != before[key]
    ]
    if not edits:
        return [f"The policy already has the {suggested.name} limits."]
    if answer.written:
        return [f"Wrote the {suggested.name} limits to {answer.written}; they apply once that has merged", *edits]
    return [f"Add --write to take the {suggested.name} limits", *edits]


def _named(change: PastChange) -> str:
    subject = change.subject if len(change.subject) <= _SUBJECT_WIDTH else f"{change.subject[: _SUBJECT_WIDTH - 3]}..."
    return f"{change.commit[:8]}  {subject:<{_SUBJECT_WIDTH}}"


def _listing(title: str, rows: Sequence[str]) -> list[str]:
    if not rows:
        return []
    shown = rows if len(rows) <= _MOST_ROWS + 1 else rows[:_MOST_ROWS]
    more = [f"... and {len(rows) - len(shown):,} more (--format json lists all)"] if len(shown) < len(rows) else []
    return [f"{title}: {len(rows):,}", *(f"  {row}" for row in (*shown, *more))]


def _table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    """Labels to the left, and figures to the right."""
    first, *widths = (max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True))
    for label, *cells in rows:
        yield "  ".join(["", f"{label!s:<{first}}", *(f"{it!s:>{n}}" for it, n in zip(cells, widths, strict=True))])
