"""Where each box of a column goes: in its order, and as near to the level of its neighbours as the others allow."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Final

from aftershock.render.diagram.boxes import Diagram

_SWEEPS: Final = 4


def tops_of(diagram: Diagram, heights: Sequence[int], gap: int) -> list[int]:
    """The picture is as tall as its tallest column. Whole numbers throughout, so that every machine agrees."""
    columns = list(diagram.columns.values())
    needs = [sum(heights[box] + gap for box in column) for column in columns]
    neighbours = defaultdict(list)
    for source, target, _ in diagram.arrows:
        if diagram.boxes[source].hops != diagram.boxes[target].hops:
            neighbours[source].append(target)
            neighbours[target].append(source)

    tops = [0] * len(heights)
    for sweep in range(_SWEEPS + 1):
        for column, need in list(zip(columns, needs, strict=True))[:: 1 if sweep % 2 else -1]:
            slack = max(needs) - need
            starts, wishes, start = [], [], 0
            for box in column:
                levels = [tops[it] + heights[it] // 2 for it in neighbours[box]]
                if not sweep:
                    wishes.append(slack // 2)
                elif levels:
                    wishes.append(sum(levels) // len(levels) - heights[box] // 2 - start)
                else:
                    wishes.append(wishes[-1] if wishes else tops[box] - start)
                starts.append(start)
                start += heights[box] + gap
            for box, start, shift in zip(column, starts, _never_falling(wishes), strict=True):
                tops[box] = start + min(max(shift, 0), slack)
    return tops


def _never_falling(wishes: Sequence[int]) -> list[int]:
    """The nearest sequence that never falls, found by pooling adjacent violators. Boxes shifted so cannot overlap."""
    pools: list[tuple[int, int]] = []
    for wish in wishes:
        total, size = wish, 1
        while pools and pools[-1][0] * size > total * pools[-1][1]:
            before = pools.pop()
            total, size = total + before[0], size + before[1]
        pools.append((total, size))
    return [total // size for total, size in pools for _ in range(size)]
