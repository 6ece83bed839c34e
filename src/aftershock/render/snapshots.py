"""Snapshots as text."""

from collections.abc import Callable, Sequence

from aftershock.model.answers.snapshots import Pruned, SavedCheck, Snapshot
from aftershock.model.words import count
from aftershock.render.escape import visible_lines

When = Callable[[int], str]
"""Words a time in milliseconds since 1970."""


def table(snapshots: Sequence[Snapshot], when: When) -> str:
    rows = [("Id", "Saved (UTC)", "PR", "Verdict", "Risk", "Evidence", "Commit")]
    for it in snapshots:
        commit = it.commit[:12] + (f" + {it.uncommitted}" if it.uncommitted else "")
        said = str(it.pr or "-"), it.verdict, f"{it.risk:.1f}", it.evidence[:12], commit
        rows.append((it.id[:12], when(it.created), *said))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return visible_lines("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def saved(check: SavedCheck, when: When) -> str:
    report = check.report
    sizes = (
        count(len(report.get("changed", ())), "changed definition"),
        f"{len(report.get('radius', ())):,} in the radius",
        count(len(report.get("tests", ())), "selected test"),
        f"the facts of {count(len(check.files), 'file')}",
    )
    lines = ["", f"Saved by aftershock {check.engine}, with {', '.join(sizes)}."]
    lines += [f"  {reason.get('message')}" for reason in report.get("reasons", ())]
    if check.hypotheses:
        lines += ["", "Hypotheses", *(f"  {it.get('id')} {it.get('message')}" for it in check.hypotheses)]
    lines += ["", f"`aftershock replay {check.snapshot.id[:12]}` prints the report, and --format json has everything."]
    return table([check.snapshot], when) + visible_lines(lines)


def pruned(answer: Pruned, when: When) -> str:
    what = f"{count(len(answer.snapshots), 'snapshot')} and {count(answer.artifacts, 'artifact')}"
    if answer.bytes is not None:
        return f"Removed {what} ({answer.bytes / 1e6:,.1f} MB), and kept {answer.kept:,}.\n"
    listed = table(answer.snapshots, when) if answer.snapshots else ""
    return f"{listed}Would remove {what}, and keep {answer.kept:,}.\n"
