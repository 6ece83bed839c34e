"""The lower part of the picture: our repository on the left, then a column for each step to those that it affects."""

from collections.abc import Iterator, Sequence
from typing import Final

from aftershock.model.answers.cross_repo import CrossRepo
from aftershock.render import cross_repo
from aftershock.render.diagram import shapes
from aftershock.render.diagram.repos import RepoBox, repo_boxes, repo_heading
from aftershock.render.diagram.shapes import BAND_PADDING, COLUMN_GAP, SMALL_SIZE, Frame, fit, markup, text, width

_MOST_BOXES: Final = 6
_CELLS: Final = 32
_WIDTH: Final = width("x" * _CELLS, SMALL_SIZE) + 20
_HEIGHT: Final = 76
_ROW_GAP: Final = 18
_HEAD_HEIGHT: Final = 46


def drawn(it: CrossRepo, left: int, top: int) -> tuple[list[str], int, int]:
    """The markup, and its right and lower edges."""
    boxes = repo_boxes(it, _MOST_BOXES)
    columns = sorted({0, *(box.column for box in boxes)})
    band_top = top + 30

    def frame(column: int, row: int) -> Frame:
        x = left + BAND_PADDING + columns.index(column) * (_WIDTH + COLUMN_GAP)
        return Frame(x, band_top + _HEAD_HEIGHT + row * (_HEIGHT + _ROW_GAP), _WIDTH, _HEIGHT)

    frames = [
        frame(box.column, sum(above.column == box.column for above in boxes[:at])) for at, box in enumerate(boxes)
    ]
    frames.append(frame(0, 0))  # ours, at -1
    bottom = max(each.y for each in frames) + _HEIGHT + _ROW_GAP
    kinds = ["broken" if box.broken else "plain" if box.is_traced else "possible" for box in boxes]

    parts = ['<g class="repos">', text(f"Other repositories: {cross_repo.summary(it)}", left, top + 16, 13, "strong")]
    for column in columns:
        heading = repo_heading(column, boxes) if column else "This repository"
        parts += shapes.band(frame(column, 0), band_top, bottom, heading)
    parts += (
        _arrow(kinds[at], frames[at], frames[box.target]) for at, box in enumerate(boxes) if box.target is not None
    )
    touched = [f"{each.kind} {each.name}" for each in it.contracts]
    touched = touched if len(touched) <= 3 else [*touched[:2], f"and {len(touched) - 2:,} more"]
    parts += _card("modified", frames[-1], it.repo or "", touched, 0)
    for at, box in enumerate(boxes):
        parts += _card(kinds[at], frames[at], box.title, _lines(box), box.broken)
    caption = "A solid line is traced in code, and a dashed one is declared by the map."
    parts += (text(caption, left, bottom + 22), "</g>")
    return parts, max(frame(columns[-1], 0).right + BAND_PADDING, left + width(caption, SMALL_SIZE)), bottom + 26


def _lines(box: RepoBox) -> list[str]:
    if len(box.repos) > 1:
        return [box.standing, *(repo.repo for repo in box.repos[:1]), f"and {len(box.repos) - 1:,} more"]
    repo = box.repos[0]
    through = cross_repo.contracts(repo)
    more = f" +{len(repo.contracts) - 1:,}" if len(through) > 1 else ""
    return [box.standing, ", ".join(repo.owners) or "no owner", fit(through[0], _CELLS - 5) + more if through else ""]


def _card(kind: str, frame: Frame, title: str, lines: Sequence[str], broken: int) -> Iterator[str]:
    yield f'<g class="repo {kind}"><title>{markup(", ".join(filter(None, (title, *lines))))}</title>'
    yield shapes.rect("card", frame, 6)
    yield text(fit(title, _CELLS - 3), frame.x + 10, frame.y + 20, shapes.NAME_SIZE, "strong")
    for at, line in enumerate(filter(None, lines)):
        yield text(fit(line, _CELLS), frame.x + 10, frame.y + 36 + 15 * at)
    yield from shapes.badges(frame, {"broken": f"{broken:,} broken"} if broken else {})
    yield "</g>"


def _arrow(kind: str, source: Frame, target: Frame) -> str:
    attributes, x = f'class="wire {kind}"', target.right + 1
    if source.x != target.x:
        return shapes.arrow(attributes, (source.x, source.middle), (x, target.middle))
    towards = 12 if source.y > target.y else -12
    return shapes.arrow(attributes, (x, source.middle - towards), (x, target.middle + towards), x + 30)
