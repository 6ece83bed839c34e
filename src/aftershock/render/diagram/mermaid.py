"""The diagram as a Mermaid flowchart, folded until every forge draws it without being asked.

Ids are ours, and repository text is only ever within a quoted label, spelled in entities wherever Mermaid could
take it for syntax.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from msgspec.structs import replace

from aftershock.model.answers.cross_repo import CrossRepo
from aftershock.model.answers.report import Report, Use
from aftershock.model.words import count
from aftershock.render.diagram.boxes import Box, Diagram, diagram_of, heading, shortened
from aftershock.render.diagram.nodes import Mark, Node, nodes_of, tallest
from aftershock.render.diagram.repos import repo_boxes
from aftershock.render.escape import visible

_MOST_CHARACTERS: Final = 2_000
"""GitLab wants a click before it draws more. Mermaid's own limits, and so GitHub's, are far higher."""
_MOST_APART: Final = 8
_MOST_BOXES: Final = 6
"""In a column."""
_MOST_HOPS: Final = 8
_DEEPEST: Final = 3
_WIDEST: Final = 32

_SYNTAX: Final = re.compile(r"[^A-Za-z0-9/_.-]")
_MARKDOWN: Final = re.compile(r"#|(?<![A-Za-z0-9])[_.-]|[_.-](?![A-Za-z0-9])|(?i:www)\.")
_WIDGETS: Final = re.compile(r"(?<=\$)(?=\$)|(?<=:)(?=fa-)|(?<=\ufb02)(?=°)|(?<=¶)(?=ß)")
"""Formulas, icons and Mermaid's own placeholders are found even in entities, so an invisible joiner splits them."""
_WORDS: Final[dict[Mark, str]] = {"broken": "BROKEN", "untested": "NO TEST", "plain": ""}
_SHAPES: Final = {"broken": '{{"%s"}}', "untested": '(["%s"])', "changed": '[["%s"]]'}
_STYLES: Final = {
    "broken": "stroke:#e5484d,stroke-width:3px",
    "untested": "stroke:#d98a00,stroke-width:3px",
    "changed": "stroke:#3b82f6,stroke-width:3px",
}


def report(answer: Report) -> str:
    return fitted(answer)[1]


def fitted(answer: Report) -> tuple[Diagram, str]:
    """The fullest diagram that fits, and its text."""
    nodes = nodes_of(replace(answer, possible=()))  # a comment has little room, so those are left to the lists
    for diagram in _ever_smaller(nodes, answer.uses):
        text = _flowchart(diagram, further=len(nodes) - sum(len(box.nodes) for box in diagram.boxes))
        if answer.cross_repo and answer.cross_repo.affected:
            tries = (_repositories(answer.cross_repo, diagram, most) for most in range(_MOST_BOXES, 0, -1))
            text += min(tries, key=lambda part: max(len(part), _MOST_CHARACTERS // 2))
        if len(text) <= _MOST_CHARACTERS:
            break
    return diagram, text


def _ever_smaller(nodes: Mapping[str, Node], uses: Sequence[Use]) -> Iterator[Diagram]:
    if tallest(nodes) <= _MOST_APART:
        yield diagram_of(nodes, uses, "nothing", _MOST_APART)
    if tallest({id: node for id, node in nodes.items() if node.marks != ("plain",)}) < _MOST_BOXES:
        yield diagram_of(nodes, uses, "plain", _MOST_BOXES)
    for most in range(_MOST_BOXES, 0, -1):
        yield diagram_of(nodes, uses, "all", most)
    for hops in range(_MOST_HOPS, -1, -1):
        yield diagram_of({id: node for id, node in nodes.items() if node.hops <= hops}, uses, "all", 1)


def _flowchart(diagram: Diagram, further: int) -> str:
    lines = ["flowchart RL"]
    if not diagram.boxes:
        lines.append('n0["No definition outside tests has changed"]')
    for hops, column in diagram.columns.items():
        lines.append(f'subgraph h{hops}["{heading(hops)}"]')
        for at in column:
            box = diagram.boxes[at]
            lines.append(f" n{at}" + _SHAPES.get(_style(box), '["%s"]') % _label(box))
        lines.append("end")
    if further:
        lines.append(f'far["{further:,} more, further away"]')
    lines += _links(diagram)
    for style, rules in _STYLES.items():
        lines += styled(style, rules, [f"n{at}" for at, box in enumerate(diagram.boxes) if _style(box) == style])
    lines += styled("hop", "fill:none,stroke:#8884", [f"h{hops}" for hops in diagram.columns])
    return "\n".join(lines) + "\n"


def _repositories(it: CrossRepo, diagram: Diagram, most: int) -> str:
    """A direct dependent points at the changed code. A dotted arrow is declared by the map, and not traced."""
    boxes = repo_boxes(it, most)
    ours = {node.id: f"n{at}" for at, box in enumerate(diagram.boxes) for node in box.nodes}
    lines, links = ['subgraph repos["Other repositories"]'], []
    for at, box in enumerate(boxes):
        first = box.repos[0]
        rows = [_text(box.title) if len(box.repos) == 1 else box.title, box.standing]
        rows += [f"{each.kind} {_text(each.name)}" for each in first.contracts[:1] if len(box.repos) == 1]
        label = _markup([*rows, f"{box.broken:,} BROKEN" if box.broken else ""])
        lines.append(f" r{at}" + (_SHAPES["broken"] if box.broken else '[("%s")]') % label)
        if box.target is not None:
            target = f"r{box.target}" if box.target >= 0 else ours.get(first.cause.id or "", "us")
            links.append(f"r{at} {'==x' if box.broken else '-->' if box.is_traced else '-.->'} {target}")
    lines += ("end", "style repos fill:none,stroke:#8884")
    if any(link.endswith(" us") for link in links):
        lines.append(f'us[["<p>{_text(it.repo or "")}<br>this repository</p>"]]')
    lines += (f"style r{at} {_STYLES['broken']}" for at, box in enumerate(boxes) if box.broken)
    return "\n".join([*lines, *links]) + "\n"


def _links(diagram: Diagram) -> Iterator[str]:
    """An arrow within a hop makes that hop wider. The others are lengthened to clear it, or Mermaid stacks the hops."""
    boxes = diagram.boxes
    depth = [0] * len(boxes)
    for _ in range(_DEEPEST):
        for source, target, _kind in diagram.arrows:
            if boxes[source].hops == boxes[target].hops:
                depth[source] = min(_DEEPEST, max(depth[source], depth[target] + 1))
    deepest = {hops: max(depth[at] for at in column) for hops, column in diagram.columns.items()}
    for source, target, kind in diagram.arrows:
        within = boxes[source].hops == boxes[target].hops
        length = 2 if within else 2 + depth[source] + deepest[boxes[target].hops] - depth[target]
        yield f"n{source} {'=' * length + 'x' if kind == 'broken' else '-' * length + '>'} n{target}"


def _style(box: Box) -> str:
    return box.mark if box.mark in ("broken", "untested", "plain") else "changed"


def _label(box: Box) -> str:
    first, paths = box.nodes[0], box.paths
    place = _text(paths[0]) if len(paths) == 1 else f"in {count(len(paths), 'file')}"
    if len(box.nodes) == 1:
        return _markup([_text(first.name), place, ", ".join(_WORDS.get(mark, mark) for mark in first.marks)])
    named = f"{_text(first.name, _WIDEST - 8)} +{len(box.nodes) - 1:,}"
    tally = (f"{number:,} {word}" for mark, number in box.tally.items() if (word := _WORDS.get(mark, mark)))
    return _markup([named if len(paths) == 1 else count(len(box.nodes), "definition"), place, ", ".join(tally)])


def styled(name: str, rules: str, ids: Sequence[str]) -> list[str]:
    return [f"classDef {name} {rules}", f"class {','.join(ids)} {name}"] if ids else []


def label_of(*rows: str) -> str:
    """Lines of any text, to stand between a label's quotes."""
    return _markup([_text(row) for row in rows])


def _markup(rows: Sequence[str]) -> str:
    label = "<br>".join(filter(None, rows))
    # Mermaid 11 decodes entities before it reads a label as Markdown, but Markdown leaves a block of HTML alone.
    return f"<p>{label}</p>" if _MARKDOWN.search(label) else label


def _text(text: str, widest: int = _WIDEST) -> str:
    text = _WIDGETS.sub("\u2060", shortened(visible(text), widest))
    return _SYNTAX.sub(lambda match: f"#{ord(match[0])};", text)
