"""The diagram as one SVG image: the change on the left, then a column for each hop. An arrow reads "uses".

A small change has a box for each definition. A large one has a box for each file and hop, which lists as many of its
definitions as there is room for, gravest first.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from aftershock.model.answers.report import Report
from aftershock.model.words import count
from aftershock.render import wording
from aftershock.render.diagram import shapes, svg_repos
from aftershock.render.diagram.boxes import Box, Diagram, diagram_of, heading
from aftershock.render.diagram.nodes import MARKS, Mark, Node, nodes_of, tallest
from aftershock.render.diagram.placement import tops_of
from aftershock.render.diagram.shapes import NAME_SIZE, SMALL_SIZE, WORDS, Frame, fit, icon, markup, rect, text, width

_MOST_APART: Final = 18
"""A column of more definitions than this folds the whole picture by file."""
_MOST_BOXES: Final = 14
_MOST_ROWS: Final = 44
"""In a column."""
_MIXED_ROWS: Final = 4
"""In a box of many files, where a bare name says less."""

_CELLS: Final = 29
_FEWEST_CELLS: Final = 22
_MARGIN: Final = 24
_ROW_GAP: Final = 16
_INDENT: Final = 30
_HEAD_HEIGHT: Final = 28
_ROW_HEIGHT: Final = 19
_SINGLE_HEIGHT: Final = 46


def report(answer: Report) -> str:
    return picture(answer, nodes_of(answer))[1]


def picture(answer: Report, nodes: Mapping[str, Node]) -> tuple[Diagram, str]:
    """A definition's `data-node` is its place in `nodes`, and a box's `data-box` its place in the diagram."""
    if tallest(nodes) <= _MOST_APART:
        diagram = diagram_of(nodes, answer.uses, "nothing", _MOST_APART)
    else:
        diagram = diagram_of(nodes, answer.uses, "all", _MOST_BOXES)
    rows = _rows_shown(diagram)

    title = f"{answer.verdict}: {wording.overview(answer)}"
    top = _MARGIN + 52
    frames = _frames(diagram, rows, top + 62)
    bottom = max((frame.y + frame.height + _ROW_GAP for frame in frames), default=top - _ROW_GAP)
    legend, legend_width = _legend(diagram, bottom + 28)
    caption = _caption(diagram, is_alone=not (answer.cross_repo and answer.cross_repo.affected))
    right = max((frame.right + shapes.BAND_PADDING + _MARGIN for frame in frames), default=0)
    wide = max(right, legend_width, *(width(line, 13) + 2 * _MARGIN + 24 for line in (title, caption)))
    tall = bottom + 50 + _MARGIN
    others: list[str] = []
    if answer.cross_repo and answer.cross_repo.affected:
        others, right, tall = svg_repos.drawn(answer.cross_repo, _MARGIN, tall)
        wide, tall = max(wide, right + _MARGIN), tall + _MARGIN

    number = {id: at for at, id in enumerate(nodes)}
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="aftershock" width="{wide}" height="{tall}" '
        f'viewBox="0 0 {wide} {tall}" role="group" aria-label="{markup(title)}">',
        f"<style>{shapes.style()}</style>",
        f'<rect class="paper" width="{wide}" height="{tall}"/>',
        *_title(answer),
        *_bands(diagram, frames, top, bottom),
        *_arrows(diagram, frames),
        *(_box(at, box, frames[at], rows[at], number) for at, box in enumerate(diagram.boxes)),
        legend,
        text(caption, _MARGIN, bottom + 54),
        *others,
        "</svg>",
    ]
    return diagram, "\n".join(parts) + "\n"


def _rows_shown(diagram: Diagram) -> list[int]:
    """How many of its definitions each box names. The gravest of a column come first, then each box in turn."""
    rows = [0] * len(diagram.boxes)
    for column in diagram.columns.values():
        claims = []
        for at in column:
            box = diagram.boxes[at]
            for row, node in enumerate(box.nodes[: _MOST_ROWS if len(box.paths) == 1 else _MIXED_ROWS]):
                claims.append((row > 0, not (node.broken or node.untested), node.possible, row, at))
        for *_, at in sorted(claims)[:_MOST_ROWS]:
            rows[at] += 1
    # The count of the rest would take the same line as a last one.
    return [shown + (len(box.nodes) == shown + 1) for shown, box in zip(rows, diagram.boxes, strict=True)]


def _frames(diagram: Diagram, rows: Sequence[int], top: int) -> list[Frame]:
    heights = [
        _SINGLE_HEIGHT if len(box.nodes) == 1 else _HEAD_HEIGHT + _ROW_HEIGHT * (shown + (shown < len(box.nodes))) + 8
        for box, shown in zip(diagram.boxes, rows, strict=True)
    ]
    tops = tops_of(diagram, heights, _ROW_GAP)
    frames: list[Frame] = []
    for column in diagram.columns.values():
        x = frames[-1].right + shapes.COLUMN_GAP if frames else _MARGIN + shapes.BAND_PADDING
        shown = [node for at in column for node in diagram.boxes[at].nodes[: rows[at]]]
        longest = max(width(words, NAME_SIZE) for node in shown for words in (node.name, _place(node)))
        room = min(max(longest, width("x" * _FEWEST_CELLS, NAME_SIZE)), width("x" * _CELLS, NAME_SIZE))
        frames += (Frame(x, top + tops[at], _INDENT + room + 10, heights[at]) for at in column)
    return frames


def _title(answer: Report) -> Iterator[str]:
    compared = wording.compared(answer, "to")
    yield f'<g class="title"><rect class="verdict-{answer.verdict}" x="{_MARGIN}" y="{_MARGIN}" '
    yield 'width="58" height="34" rx="6"/>' + text(answer.verdict, _MARGIN + 11, _MARGIN + 22, 15, "reversed")
    yield text(wording.overview(answer), _MARGIN + 70, _MARGIN + 13, 13, "strong")
    yield text(f"risk {answer.risk.score:.1f} of 10, {compared}", _MARGIN + 70, _MARGIN + 31) + "</g>"


def _bands(diagram: Diagram, frames: Sequence[Frame], top: int, bottom: int) -> Iterator[str]:
    for hops, column in diagram.columns.items():
        frame = frames[column[0]]
        held = [node for at in column for node in diagram.boxes[at].nodes]
        possible = sum(node.possible for node in held)
        numbers = [count(len(held) - possible, "definition")] if possible < len(held) else []
        numbers += [f"{possible:,} possible"] if possible else []
        yield from shapes.band(frame, top, bottom, heading(hops))
        yield text(", ".join(numbers), frame.x, top + 41)


def _arrows(diagram: Diagram, frames: Sequence[Frame]) -> Iterator[str]:
    """The gravest are drawn last, and so on top."""
    for arrow in sorted(diagram.arrows, key=lambda arrow: ("possible", "sure", "broken").index(arrow.kind)):
        source, target = frames[arrow.source], frames[arrow.target]
        attributes = f'class="arrow {arrow.kind}" data-from="{arrow.source}" data-to="{arrow.target}"'
        x, y, start = target.right + 1, target.middle, source.middle
        if source.x == target.x:
            towards = 11 if start > y else -11  # clear of the arrows from the next column
            y, start = y + towards, start - towards
            yield shapes.arrow(attributes, (source.right, start), (x, y), x + min(22 + abs(start - y) // 12, 40))
        else:
            yield shapes.arrow(attributes, (source.x, start), (x, y))


def _box(at: int, box: Box, frame: Frame, shown: int, number: Mapping[str, int]) -> str:
    x, y, first = frame.x, frame.y, box.nodes[0]
    room = (frame.width - _INDENT - 10) * 10 + 5
    cells, small_cells = room // (6 * NAME_SIZE), room // (6 * SMALL_SIZE)
    parts = [f'<g class="box {box.mark}{" folded" * (len(box.nodes) > 1)}" data-box="{at}">', rect("card", frame, 6)]

    def target(node: Node | None, top: int, height: int, *inside: str) -> str:
        """What a reader can point at: a definition, or the whole box."""
        data = f'data-node="{number[node.id]}"' if node else f'data-all="{at}"'
        marks = f" ({', '.join(WORDS[mark] for mark in node.marks)})" if node else ""
        about = node.id + marks if node else f"{_files(box)}: {count(len(box.nodes), 'definition')}"
        area = rect("area", Frame(x + 2, top, frame.width - 4, height), 4)
        return f"<g {data}><title>{markup(about)}</title>{area}{''.join(inside)}</g>"

    def row(node: Node, level: int, kind: str) -> str:
        name = fit(node.name if len(box.paths) == 1 else wording.name(node.id), cells)
        return icon(node.marks[0], x + 16, level - 4) + text(name, x + _INDENT, level, NAME_SIZE, kind)

    if len(box.nodes) == 1:
        place = text(fit(_place(first), small_cells), x + _INDENT, y + 36)
        parts.append(target(first, y + 2, _SINGLE_HEIGHT - 4, row(first, y + 21, "strong"), place))
    else:
        head = text(fit(_files(box), cells + 2), x + 10, y + 20, NAME_SIZE, "strong")
        parts.append(target(None, y + 2, _HEAD_HEIGHT - 3, head))
        parts.append(f'<path class="rule" d="M{x + 1} {y + _HEAD_HEIGHT}h{frame.width - 2}"/>')
        top = y + _HEAD_HEIGHT + 4
        for node in sorted(box.nodes[:shown], key=lambda node: (node.rank, node.id)):
            parts.append(target(node, top, _ROW_HEIGHT, row(node, top + 14, "faint" if node.possible else "name")))
            top += _ROW_HEIGHT
        if rest := len(box.nodes) - shown:
            parts.append(target(None, top, _ROW_HEIGHT, text(f"and {rest:,} more", x + _INDENT, top + 14)))
    return "".join((*parts, *shapes.badges(frame, _badges(box)), "</g>"))


def _badges(box: Box) -> dict[Mark, str]:
    if len(box.nodes) == 1:
        return {mark: WORDS[mark] for mark in box.tally if mark not in ("plain", "possible")}
    return {mark: f"{number:,} {WORDS[mark]}" for mark, number in box.tally.items() if mark in ("broken", "untested")}


def _legend(diagram: Diagram, y: int) -> tuple[str, int]:
    used = {mark for box in diagram.boxes for mark in box.tally}
    parts: list[str] = []
    x = _MARGIN
    for mark in (mark for mark in MARKS if mark in used):
        parts += (icon(mark, x + 8, y), text(WORDS[mark], x + 22, y + 4, SMALL_SIZE, "name"))
        x += 22 + width(WORDS[mark], SMALL_SIZE) + 20
    return "".join(parts), x + _MARGIN


def _caption(diagram: Diagram, is_alone: bool) -> str:
    if not diagram.boxes:
        return "No definition outside tests has changed."
    if not diagram.arrows:
        return f"Nothing else {'' if is_alone else 'here '}is seen to depend on the change."
    left_out = f" Not drawn: {count(diagram.arrows_left_out, 'lesser arrow')}." if diagram.arrows_left_out else ""
    return f'An arrow reads "uses".{left_out}'


def _place(node: Node) -> str:
    return f"{node.path}:{node.line}" if node.line else node.path


def _files(box: Box) -> str:
    paths = box.paths
    return paths[0] if len(paths) == 1 else f"{len(paths):,} other files"
