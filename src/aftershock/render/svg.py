"""The diagram as one SVG image: the change on the left, then a column for each hop. An arrow reads "uses".

A small change has a box for each definition. A large one has a box for each file and hop, which lists as many of its
definitions as there is room for, gravest first.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Final

from aftershock.model.answers.report import Report
from aftershock.model.words import count
from aftershock.render import wording
from aftershock.render.diagram import drawing
from aftershock.render.diagram.boxes import Arrow, Box, Diagram, diagram_of, heading
from aftershock.render.diagram.drawing import WORDS, fit, icon, markup, text, width
from aftershock.render.diagram.nodes import MARKS, Node, nodes_of, tallest
from aftershock.render.diagram.placing import tops_of

_MOST_APART: Final = 18
"""A column of more definitions than this folds the whole picture by file."""
_MOST_BOXES: Final = 14
_MOST_ROWS: Final = 44
"""In a column."""
_MIXED_ROWS: Final = 4
"""In a box of many files, where a bare name says less."""

_CELLS: Final = 29
_FEWEST_CELLS: Final = 22
_NAME: Final = 12
_SMALL: Final = 11
_BADGE: Final = 10
_MARGIN: Final = 24
_BAND: Final = 12
_ACROSS: Final = 76
_DOWN: Final = 16
_INDENT: Final = 30
_HEAD: Final = 28
_ROW: Final = 19
_SINGLE: Final = 46


@dataclass(frozen=True, slots=True)
class _Frame:
    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width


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
    bottom = max((frame.y + frame.height + _DOWN for frame in frames), default=top - _DOWN)
    legend, legend_width = _legend(diagram, bottom + 28)
    caption = _caption(diagram, is_alone=not (answer.cross_repo and answer.cross_repo.affected))
    right = max((frame.right + _BAND + _MARGIN for frame in frames), default=0)
    wide = max(right, legend_width, *(width(line, 13) + 2 * _MARGIN + 24 for line in (title, caption)))
    tall = bottom + 50 + _MARGIN
    others: list[str] = []
    if answer.cross_repo and answer.cross_repo.affected:
        from aftershock.render.svg_repos import drawn

        others, right, tall = drawn(answer.cross_repo, _MARGIN, tall)
        wide, tall = max(wide, right + _MARGIN), tall + _MARGIN

    number = {id: at for at, id in enumerate(nodes)}
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="aftershock" width="{wide}" height="{tall}" '
        f'viewBox="0 0 {wide} {tall}" role="group" aria-label="{markup(title)}">',
        f"<style>{drawing.style()}</style>",
        f'<rect class="paper" width="{wide}" height="{tall}"/>',
        *_title(answer),
        *_bands(diagram, frames, top, bottom),
        *_arrows(diagram, frames),
        *(_box(at, box, frames[at], rows[at], number) for at, box in enumerate(diagram.boxes)),
        legend,
        text(caption, _MARGIN, bottom + 54, _SMALL, "faint"),
        *others,
        "</svg>",
    ]
    return diagram, "\n".join(parts) + "\n"


def _rows_shown(diagram: Diagram) -> list[int]:
    """How many of its definitions each box names. The gravest of a column come first, then each box in turn."""
    rows = [0] * len(diagram.boxes)
    for column in diagram.columns.values():
        claims = sorted(
            (row > 0, not (node.broken or node.untested), node.possible, row, at)
            for at in column
            for row, node in enumerate(
                diagram.boxes[at].nodes[: _MOST_ROWS if len(diagram.boxes[at].paths) == 1 else _MIXED_ROWS]
            )
        )
        for *_, at in claims[:_MOST_ROWS]:
            rows[at] += 1
    # The count of the rest would take the same line as a last one.
    return [shown + (len(box.nodes) == shown + 1) for shown, box in zip(rows, diagram.boxes, strict=True)]


def _frames(diagram: Diagram, rows: Sequence[int], top: int) -> list[_Frame]:
    heights = [
        _SINGLE if len(box.nodes) == 1 else _HEAD + _ROW * (shown + (shown < len(box.nodes))) + 8
        for box, shown in zip(diagram.boxes, rows, strict=True)
    ]
    tops = tops_of(diagram, heights, _DOWN)
    frames: list[_Frame] = []
    for column in diagram.columns.values():
        x = frames[-1].right + _ACROSS if frames else _MARGIN + _BAND
        shown = [node for at in column for node in diagram.boxes[at].nodes[: rows[at]]]
        longest = max(width(words, _NAME) for node in shown for words in (node.name, _place(node)))
        room = min(max(longest, width("x" * _FEWEST_CELLS, _NAME)), width("x" * _CELLS, _NAME))
        frames += (_Frame(x, top + tops[at], _INDENT + room + 10, heights[at]) for at in column)
    return frames


def _title(answer: Report) -> Iterator[str]:
    compared = f"{wording.revision(answer.base)} to {wording.revision(answer.head)}"
    yield f'<g class="title"><rect class="verdict-{answer.verdict}" x="{_MARGIN}" y="{_MARGIN}" '
    yield 'width="58" height="34" rx="6"/>' + text(answer.verdict, _MARGIN + 11, _MARGIN + 22, 15, "reversed")
    yield text(wording.overview(answer), _MARGIN + 70, _MARGIN + 13, 13, "strong")
    yield text(f"risk {answer.risk.score:.1f} of 10, {compared}", _MARGIN + 70, _MARGIN + 31, _SMALL, "faint") + "</g>"


def _bands(diagram: Diagram, frames: Sequence[_Frame], top: int, bottom: int) -> Iterator[str]:
    for hops, column in diagram.columns.items():
        frame = frames[column[0]]
        held = [node for at in column for node in diagram.boxes[at].nodes]
        possible = sum(node.possible for node in held)
        numbers = [count(len(held) - possible, "definition")] if possible < len(held) else []
        numbers += [f"{possible:,} possible"] if possible else []
        yield (
            f'<rect class="band" x="{frame.x - _BAND}" y="{top}" width="{frame.width + 2 * _BAND}" '
            f'height="{bottom - top}" rx="10"/>'
        )
        yield text(heading(hops), frame.x, top + 24, 13, "strong")
        yield text(", ".join(numbers), frame.x, top + 41, _SMALL, "faint")


def _arrows(diagram: Diagram, frames: Sequence[_Frame]) -> Iterator[str]:
    """The gravest are drawn last, and so on top."""
    for arrow in sorted(diagram.arrows, key=lambda arrow: ("possible", "sure", "broken").index(arrow.kind)):
        yield _arrow(arrow, frames[arrow.source], frames[arrow.target])


def _arrow(arrow: Arrow, source: _Frame, target: _Frame) -> str:
    x, y, start = target.right + 1, target.y + target.height // 2, source.y + source.height // 2
    if source.x == target.x:
        towards = 11 if start > y else -11  # clear of the arrows from the next column
        y, start = y + towards, start - towards
        bend = x + min(22 + abs(start - y) // 12, 40)
        curve = f"M{source.right} {start}C{bend} {start} {bend} {y} {x + 6} {y}"
    else:
        middle = (source.x + x + 6) // 2
        curve = f"M{source.x} {start}C{middle} {start} {middle} {y} {x + 6} {y}"
    return (
        f'<g class="arrow {arrow.kind}" data-from="{arrow.source}" data-to="{arrow.target}">'
        f'<path class="shaft" d="{curve}"/><path class="tip" d="M{x} {y}l8-4v8z"/></g>'
    )


def _box(at: int, box: Box, frame: _Frame, shown: int, number: Mapping[str, int]) -> str:
    x, y, first = frame.x, frame.y, box.nodes[0]
    room = (frame.width - _INDENT - 10) * 10 + 5
    cells, small_cells = room // (6 * _NAME), room // (6 * _SMALL)
    parts = [
        f'<g class="box {box.mark}{"" if len(box.nodes) == 1 else " folded"}" data-box="{at}">',
        f'<rect class="card" x="{x}" y="{y}" width="{frame.width}" height="{frame.height}" rx="6"/>',
    ]

    def target(node: Node | None, top: int, height: int, *inside: str) -> str:
        """What a reader can point at: a definition, or the whole box."""
        data = f'data-node="{number[node.id]}"' if node else f'data-all="{at}"'
        marks = f" ({', '.join(WORDS[mark] for mark in node.marks)})" if node else ""
        about = node.id + marks if node else f"{_files(box)}: {count(len(box.nodes), 'definition')}"
        area = f'<rect class="area" x="{x + 2}" y="{top}" width="{frame.width - 4}" height="{height}" rx="4"/>'
        return f"<g {data}><title>{markup(about)}</title>{area}{''.join(inside)}</g>"

    def row(node: Node, level: int, kind: str) -> str:
        name = fit(node.name if len(box.paths) == 1 else wording.name(node.id), cells)
        return icon(node.marks[0], x + 16, level - 4) + text(name, x + _INDENT, level, _NAME, kind)

    if len(box.nodes) == 1:
        place = text(fit(_place(first), small_cells), x + _INDENT, y + 36, _SMALL, "faint")
        parts.append(target(first, y + 2, _SINGLE - 4, row(first, y + 21, "strong"), place))
    else:
        head = text(fit(_files(box), cells + 2), x + 10, y + 20, _NAME, "strong")
        parts.append(target(None, y + 2, _HEAD - 3, head))
        parts.append(f'<path class="rule" d="M{x + 1} {y + _HEAD}h{frame.width - 2}"/>')
        top = y + _HEAD + 4
        for node in sorted(box.nodes[:shown], key=lambda node: (node.rank, node.id)):
            parts.append(target(node, top, _ROW, row(node, top + 14, "faint" if node.possible else "name")))
            top += _ROW
        if rest := len(box.nodes) - shown:
            parts.append(target(None, top, _ROW, text(f"and {rest:,} more", x + _INDENT, top + 14, _SMALL, "faint")))
    return "".join((*parts, *_badges(box, frame), "</g>"))


def _badges(box: Box, frame: _Frame) -> Iterator[str]:
    """Words on the top edge, so that no mark rests on colour."""
    right = frame.right - 8
    single = len(box.nodes) == 1
    for mark, number in box.tally.items():
        if mark in ("broken", "untested") or (single and mark not in ("plain", "possible")):
            words = WORDS[mark] if single else f"{number:,} {WORDS[mark]}"
            wide = width(words, _BADGE) + 12
            right -= wide
            yield f'<rect class="badge is-{mark}" x="{right}" y="{frame.y - 7}" width="{wide}" height="14" rx="7"/>'
            yield text(words, right + 6, frame.y + 3, _BADGE, "reversed")
            right -= 4


def _legend(diagram: Diagram, y: int) -> tuple[str, int]:
    used = {mark for box in diagram.boxes for mark in box.tally}
    parts: list[str] = []
    x = _MARGIN
    for mark in (mark for mark in MARKS if mark in used):
        parts += (icon(mark, x + 8, y), text(WORDS[mark], x + 22, y + 4, _SMALL, "name"))
        x += 22 + width(WORDS[mark], _SMALL) + 20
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
