"""Fold definitions into boxes, one column a hop, and choose the arrows between them.

Folding hides names, never findings: each definition is in exactly one box, which bears its marks.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Final, Literal, NamedTuple

from aftershock.model.answers.report import Use
from aftershock.model.words import count
from aftershock.render.diagram.nodes import MARKS, Mark, Node
from aftershock.render.diagram.order import untangled

Fold = Literal["nothing", "plain", "all"]
"""Which definitions of one file and hop share a box. `plain` keeps apart the broken, the untested and the changed."""
ArrowKind = Literal["broken", "sure", "possible"]

_ARROWS_OUT: Final = 3
"""From one box. More than this hides the shape of a large change."""


@dataclass(frozen=True, slots=True)
class Box:
    nodes: tuple[Node, ...]
    """Gravest first."""

    @property
    def hops(self) -> int:
        return self.nodes[0].hops

    @property
    def mark(self) -> Mark:
        return self.nodes[0].marks[0]

    @property
    def paths(self) -> list[str]:
        return sorted({node.path for node in self.nodes})

    @property
    def tally(self) -> dict[Mark, int]:
        numbers = Counter(mark for node in self.nodes for mark in node.marks)
        return {mark: numbers[mark] for mark in MARKS if numbers[mark]}


class Arrow(NamedTuple):
    """From a user to what it uses, by their places in `Diagram.boxes`."""

    source: int
    target: int
    kind: ArrowKind


@dataclass(frozen=True, slots=True)
class Diagram:
    boxes: tuple[Box, ...]
    """By hop, and within one from top to bottom."""
    arrows: tuple[Arrow, ...]
    arrows_left_out: int

    @property
    def columns(self) -> dict[int, list[int]]:
        return _columns(self.boxes)


def diagram_of(nodes: Mapping[str, Node], uses: Iterable[Use], fold: Fold, most: int) -> Diagram:
    """With at most `most` boxes in a column: the least urgent of any more share the last."""
    pairs = {(use.source, use.target) for use in uses if use.source in nodes and use.target in nodes}
    pairs |= {(node.id, node.via) for node in nodes.values() if node.via in nodes}
    boxes = _boxes(nodes.values(), fold, most, Counter(target for _, target in pairs))
    arrows, left_out = _arrows(boxes, nodes, pairs)
    order = untangled(list(_columns(boxes).values()), [(arrow.source, arrow.target) for arrow in arrows])
    place = {old: new for new, old in enumerate(order)}
    arrows = sorted(Arrow(place[source], place[target], kind) for source, target, kind in arrows)
    return Diagram(tuple(boxes[old] for old in order), tuple(arrows), left_out)


def heading(hops: int) -> str:
    return count(hops, "hop") + " away" if hops else "The change"


def shortened(text: str, most: int) -> str:
    """A path keeps its end. A name keeps its last part, and the start of the rest."""
    if len(text) <= most:
        return text
    if "/" in text:
        tail = text[1 - most :]
        return "…" + tail[tail.index("/") if "/" in tail[: most // 2] else 0 :]
    last = text.rpartition(".")[2]
    return f"{text[: most - 1 - len(last)]}…{last}" if len(last) < most else f"{last[: most - 1]}…"


def _columns(boxes: Sequence[Box]) -> dict[int, list[int]]:
    columns = defaultdict(list)
    for place, box in enumerate(boxes):
        columns[box.hops].append(place)
    return dict(columns)


def _boxes(nodes: Iterable[Node], fold: Fold, most: int, users: Counter[str]) -> list[Box]:
    def urgency(node: Node) -> tuple[int, bool, int, int, str]:
        return min(node.rank, MARKS.index("removed")), node.possible, -users[node.id], node.rank, node.id

    def claim(group: list[Node]) -> tuple[tuple[int, bool], int, int, str]:
        findings = sum(node.broken + node.untested for node in group)
        weight = sum(1 + users[node.id] for node in group if not node.possible)
        return urgency(group[0])[:2], -findings, -weight, group[0].id

    groups: dict[int, dict[tuple[str, str], list[Node]]] = defaultdict(lambda: defaultdict(list))
    for node in sorted(nodes, key=urgency):
        apart = fold == "nothing" or (fold == "plain" and node.marks[0] not in ("plain", "possible"))
        groups[node.hops][node.path, node.id if apart else ""].append(node)

    boxes: list[Box] = []
    for _, column in sorted(groups.items()):
        kept = sorted(column.values(), key=claim)
        if len(kept) > most:
            kept[most - 1 :] = [sorted((node for group in kept[most - 1 :] for node in group), key=urgency)]
        boxes += (Box(tuple(group)) for group in kept)
    return boxes


def _arrows(boxes: Sequence[Box], nodes: Mapping[str, Node], pairs: set[tuple[str, str]]) -> tuple[list[Arrow], int]:
    """The arrows worth drawing, and how many others there are."""
    place = {node.id: at for at, box in enumerate(boxes) for node in box.nodes}
    users: dict[tuple[int, int], list[tuple[Node, bool]]] = defaultdict(list)
    for source, target in pairs:
        if place[source] != place[target]:
            users[place[source], place[target]].append((nodes[source], nodes[source].via == target))

    # An arrow to or from a box of many files says little, and crosses everything.
    mixed = {at for at, box in enumerate(boxes) if len(box.paths) > 1}
    ranked = []
    for (start, end), held in users.items():
        broken = any(node.broken and in_chain for node, in_chain in held)
        kind: ArrowKind = "broken" if broken else "possible" if all(node.possible for node, _ in held) else "sure"
        chains = sum(in_chain for _, in_chain in held)
        step = boxes[start].hops - boxes[end].hops
        rank = (not broken, kind == "possible", step == 0, end in mixed, -chains, -len(held))
        if step in (0, 1):
            ranked.append((rank, Arrow(start, end, kind), bool(chains), step == 0))
    ranked.sort()

    folded = len(boxes) < len(nodes)
    most = 1 if mixed else _ARROWS_OUT - folded
    arrows: list[Arrow] = []
    out: Counter[int] = Counter()
    for _, arrow, in_chain, sideways in ranked:
        if folded and sideways:
            wanted = in_chain and (arrow.kind == "broken" or not out[arrow.source])
        else:
            # Within a hop, only the change's own shape is worth more than the chains.
            is_clutter = sideways and (
                boxes[arrow.source].hops or any((it.target, it.source) == arrow[:2] for it in arrows)
            )
            wanted = (out[arrow.source] < most and not is_clutter) or (in_chain and not folded)
        if wanted:
            arrows.append(arrow)
            out[arrow.source] += 1
    used = {arrow.target for arrow in arrows}
    for _, arrow, _, sideways in ranked:  # what is used must not look unused
        is_vague = mixed and boxes[arrow.target].hops and (arrow.source in mixed or arrow.kind == "possible")
        if arrow.target not in used and not sideways and not is_vague:
            arrows.append(arrow)
            used.add(arrow.target)
    return arrows, len(users) - len(arrows)
