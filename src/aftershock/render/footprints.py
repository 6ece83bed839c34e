"""The footprints at hand, as text."""

from typing import Final

from aftershock.model.answers.footprints import FootprintsInfo
from aftershock.model.words import count
from aftershock.render.escape import visible_lines

_COUNTS: Final = ("tests", "good", "stale", "failed", "partial", "skipped", "gone")


def text(info: FootprintsInfo, _color: bool) -> str:
    if not info.files:
        fix = "Record them with `aftershock tests --all --run`, or take your team's with `aftershock footprints pull`."
        return visible_lines([f"There are no footprints in {info.folder}.", fix])
    rows = [("File", "Commit", *map(str.title, _COUNTS), "Time", "Size", "Runners")]
    for it in info.files:
        counts = (f"{getattr(it, name):,}" for name in _COUNTS)
        size = f"{it.size / 1e6:,.1f} MB" if it.size >= 1e6 else f"{it.size / 1e3:.1f} kB"
        rows.append((it.name, it.commit[:12] or "-", *counts, f"{it.seconds:,.1f} s", size, ", ".join(it.runners)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lacking = [f"There is no footprint of {count(info.unrecorded, 'test')}."] if info.unrecorded else []
    return visible_lines([*lines, "", *lacking, f"They are in {info.folder}."])
