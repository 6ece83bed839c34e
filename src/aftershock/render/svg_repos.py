"""The lower part of the picture: our repository on the left, then a column for each step to those that it affects."""

from collections.abc import Iterator, Sequence
from typing import Final

from aftershock.model.answers.cross_repo import CrossRepo
from aftershock.render import beyond
from aftershock.render.diagram.drawing import fit, markup, text, width
from aftershock.render.diagram.repos import RepoBox, repo_boxes, repo_heading

_MOST_BOXES: Final = 6
_CELLS: Final = 32
_SMALL: Final = 11
_WIDE: Final = width("x" * _CELLS, _SMALL) + 20
_TALL: Final = 76
_ACROSS: Final = 76
_DOWN: Final = 18
_BAND: Final = 12
_HEAD: Final = 46


def drawn(it: CrossRepo, left: int, top: int) -> tuple[list[str], int, int]:
    """The markup, and its right and lower edges."""
    boxes = repo_boxes(it, _MOST_BOXES)
    columns = sorted({0, *(box.column for box in boxes)})
    xs = {column: left + _BAND + at * (_WIDE + _ACROSS) for at, column in enumerate(columns)}
    band_top = top + 30
    rows = dict.fromkeys(columns, 0)
    corners = []
    for box in boxes:
        corners.append((xs[box.column], band_top + _HEAD + rows[box.column] * (_TALL + _DOWN)))
        rows[box.column] += 1
    corners.append((xs[0], band_top + _HEAD))  # ours, at -1
    bottom = band_top + _HEAD + max(rows.values()) * (_TALL + _DOWN)

    parts = ['<g class="repos">', text(f"Other repositories: {beyond.summary(it)}", left, top + 16, 13, "strong")]
    for column, x in xs.items():
        size = f'width="{_WIDE + 2 * _BAND}" height="{bottom - band_top}"'
        parts.append(f'<rect class="band" x="{x - _BAND}" y="{band_top}" {size} rx="10"/>')
        parts.append(text(repo_heading(column, boxes) if column else "This repository", x, band_top + 24, 13, "strong"))
    for box, corner in zip(boxes, corners, strict=False):
        if box.target is not None:
            parts.append(_wire(_kind(box), corner, corners[box.target]))
    touched = [f"{each.kind} {each.name}" for each in it.contracts]
    touched = touched if len(touched) <= 3 else [*touched[:2], f"and {len(touched) - 2:,} more"]
    parts += _card("modified", corners[-1], it.repo or "", touched, "")
    for box, corner in zip(boxes, corners, strict=False):
        parts += _card(_kind(box), corner, box.title, _lines(box), f"{box.broken:,} broken" if box.broken else "")
    caption = "A solid line is traced in code, and a dashed one is declared by the map."
    parts += (text(caption, left, bottom + 22, _SMALL, "faint"), "</g>")
    return parts, max(xs[columns[-1]] + _WIDE + _BAND, left + width(caption, _SMALL)), bottom + 26


def _kind(box: RepoBox) -> str:
    return "broken" if box.broken else "plain" if box.is_traced else "possible"


def _lines(box: RepoBox) -> list[str]:
    if len(box.repos) > 1:
        return [box.standing, *(repo.repo for repo in box.repos[:1]), f"and {len(box.repos) - 1:,} more"]
    repo = box.repos[0]
    through = beyond.contracts(repo)
    more = f" +{len(repo.contracts) - 1:,}" if len(through) > 1 else ""
    return [box.standing, ", ".join(repo.owners) or "no owner", fit(through[0], _CELLS - 5) + more if through else ""]


def _card(kind: str, corner: tuple[int, int], title: str, lines: Sequence[str], badge: str) -> Iterator[str]:
    x, y = corner
    yield f'<g class="repo {kind}"><title>{markup(", ".join(filter(None, (title, *lines))))}</title>'
    yield f'<rect class="card" x="{x}" y="{y}" width="{_WIDE}" height="{_TALL}" rx="6"/>'
    yield text(fit(title, _CELLS - 3), x + 10, y + 20, 12, "strong")
    for at, line in enumerate(filter(None, lines)):
        yield text(fit(line, _CELLS), x + 10, y + 36 + 15 * at, _SMALL, "faint")
    if badge:
        wide = width(badge, 10) + 12
        start = x + _WIDE - 8 - wide
        yield f'<rect class="badge is-broken" x="{start}" y="{y - 7}" width="{wide}" height="14" rx="7"/>'
        yield text(badge, start + 6, y + 3, 10, "reversed")
    yield "</g>"


def _wire(kind: str, source: tuple[int, int], target: tuple[int, int]) -> str:
    x, y, start = target[0] + _WIDE + 1, target[1] + _TALL // 2, source[1] + _TALL // 2
    if source[0] == target[0]:
        y, start = (y + 12, start - 12) if start > y else (y - 12, start + 12)
        curve = f"M{x} {start}C{x + 30} {start} {x + 30} {y} {x + 6} {y}"
    else:
        middle = (source[0] + x + 6) // 2
        curve = f"M{source[0]} {start}C{middle} {start} {middle} {y} {x + 6} {y}"
    return f'<g class="wire {kind}"><path class="shaft" d="{curve}"/><path class="tip" d="M{x} {y}l8-4v8z"/></g>'
