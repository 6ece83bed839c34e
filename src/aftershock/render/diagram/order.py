"""Order the boxes of each column so that few arrows cross.

This is the barycentre method: sweep to and fro, sort each column by the mean place of its neighbours in the one
before, and keep the best order seen. Then each box in turn moves to its best place in its column. A tree comes out
with no crossing.
"""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Final

_SWEEPS: Final = 8
_SIFTS: Final = 3

_Neighbours = Mapping[int, Sequence[int]]


def untangled(columns: Sequence[Sequence[int]], arrows: Sequence[tuple[int, int]]) -> list[int]:
    """Every box, column by column. An arrow leads to the column before its own, or stays within it."""
    column_of = {box: number for number, column in enumerate(columns) for box in column}
    left: dict[int, list[int]] = defaultdict(list)
    right: dict[int, list[int]] = defaultdict(list)
    beside: dict[int, list[int]] = defaultdict(list)
    for source, target in sorted(arrows):
        if column_of[source] == column_of[target]:
            beside[source].append(target)
            beside[target].append(source)
        else:
            left[source].append(target)
            right[target].append(source)

    order = [list(column) for column in columns]
    best = None
    for _ in range(_SWEEPS):
        for at in range(1, len(order)):
            order[at] = _sorted(order[at], order[at - 1], left, beside)
        if best is None or _crossings(order, left) < _crossings(best, left):
            best = [list(column) for column in order]
        for at in reversed(range(len(order))):
            order[at] = _sorted(order[at], order[at + 1] if at + 1 < len(order) else order[at], right, beside)
    order = best or order
    for _ in range(_SIFTS):
        _sift(order, left, right)
    if order:
        order[0] = _sorted(order[0], order[0], {box: [box] for box in order[0] if right[box]}, beside)
        order[0].sort(key=lambda box: not (right[box] or beside[box]))
    return [box for column in order for box in column]


def _sorted(column: Sequence[int], other: Sequence[int], neighbours: _Neighbours, beside: _Neighbours) -> list[int]:
    """A box with no neighbour in the other column follows one that it is tied to in its own, or else stays put."""
    place = {box: at for at, box in enumerate(other)}
    pulled = [box for box in column if neighbours.get(box)]
    pulled.sort(key=lambda box: Fraction(sum(place[it] for it in neighbours[box]), len(neighbours[box])))
    seen = set(pulled)

    def with_followers(box: int) -> list[int]:
        group = [box]
        for member in group:
            followers = [it for it in dict.fromkeys(beside.get(member, ())) if it not in seen]
            seen.update(followers)
            group += followers
        return group

    groups = [with_followers(box) for box in pulled]
    passed = 0
    for box in column:
        if box not in seen:
            seen.add(box)
            groups.insert(passed, with_followers(box))
            passed += 1
        elif neighbours.get(box):
            passed += 1
    return [box for group in groups for box in group]


def _crossings(order: Sequence[Sequence[int]], left: _Neighbours) -> int:
    total = 0
    for before, column in pairwise(order):
        place = {box: at for at, box in enumerate(before)}
        ends: list[int] = []
        for box in column:
            for end in sorted(place[it] for it in left.get(box, ())):
                total += len(ends) - bisect_right(ends, end)
                insort(ends, end)
    return total


def _sift(order: Sequence[list[int]], left: _Neighbours, right: _Neighbours) -> None:
    place = {box: at for column in order for at, box in enumerate(column)}

    def crossed(upper: int, lower: int) -> int:
        return sum(
            place[a] > place[b] for side in (left, right) for a in side.get(upper, ()) for b in side.get(lower, ())
        )

    for column in order:
        for box in list(column):
            others = [it for it in column if it != box]
            costs = list(accumulate((crossed(it, box) - crossed(box, it) for it in others), initial=0))
            best = min(range(len(costs)), key=lambda at: (costs[at], abs(at - place[box])))
            column[:] = [*others[:best], box, *others[best:]]
            place.update((it, at) for at, it in enumerate(column))
