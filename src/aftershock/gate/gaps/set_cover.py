"""Weighted set cover over bit masks: branch and bound where it is small, greedy past a fixed number of steps.

The limit counts steps and not time, so that every machine gives the same answer. Past it we err towards more
sets than are needed, never towards an element left out.
"""

from collections.abc import Sequence
from functools import reduce
from heapq import heapify, heappop, heappush
from operator import or_
from typing import Final

MAX_STEPS: Final = 200_000
"""Each step compares two masks."""


def cover(masks: Sequence[int], penalized: Sequence[bool], max_steps: int = MAX_STEPS) -> tuple[list[int], bool]:
    """The indexes of the fewest masks whose union is that of all, and whether that is proven to be the best.

    Among covers of one size, the one with fewest penalized masks wins. Of two equal masks, the earlier does.
    """
    # One more set must outweigh any number of penalties.
    costs = [len(masks) + 1 + penalty for penalty in penalized]
    search = _Search(costs, max_steps)
    forced, rest = search.kernelise(dict(enumerate(masks)))
    chosen, exact = search.improve(rest, _greedy(rest, costs))
    return sorted(forced + chosen), exact


class _Search:
    def __init__(self, costs: Sequence[int], steps: int) -> None:
        self._costs = costs
        self._steps = steps

    def kernelise(self, masks: dict[int, int]) -> tuple[list[int], dict[int, int]]:
        """The sets that the best cover must have, and the problem that is left. Most real ones end here."""
        forced: list[int] = []
        while masks and self._steps > 0:
            before = len(masks)
            self._steps -= before
            once = twice = taken = 0
            for mask in masks.values():
                twice |= once & mask
                once |= mask
            alone = once & ~twice
            for index, mask in masks.items():
                if mask & alone:
                    forced.append(index)
                    taken |= mask
            masks = self._undominated({index: left for index, mask in masks.items() if (left := mask & ~taken)})
            if len(masks) == before:
                break
        return forced, masks

    def _undominated(self, masks: dict[int, int]) -> dict[int, int]:
        costs = self._costs
        kept: dict[int, int] = {}
        seen: set[int] = set()
        for index in sorted(masks, key=lambda index: (-masks[index].bit_count(), costs[index], index)):
            mask = masks[index]
            if mask in seen:
                continue
            seen.add(mask)
            if self._steps > 0:
                self._steps -= len(kept)
                if any(mask & wider == mask and costs[other] <= costs[index] for other, wider in kept.items()):
                    continue
            kept[index] = mask
        return kept

    def improve(self, masks: dict[int, int], best: list[int]) -> tuple[list[int], bool]:
        """Branch on the sets that hold the first open element, bounded by the best cover so far."""
        if not masks:
            return best, True
        costs = self._costs
        bound = sum(costs[index] for index in best)
        widest, cheapest = max(mask.bit_count() for mask in masks.values()), min(costs[index] for index in masks)
        stack: list[tuple[int, int, tuple[int, ...]]] = [(reduce(or_, masks.values()), 0, ())]
        while stack:
            left, cost, chosen = stack.pop()
            if cost + -(-left.bit_count() // widest) * cheapest >= bound:
                continue
            if not left:
                best, bound = list(chosen), cost
                continue
            self._steps -= len(masks)
            if self._steps < 0:
                return best, False
            first = left & -left
            for index, mask in reversed(masks.items()):
                if mask & first:
                    stack.append((left & ~mask, cost + costs[index], (*chosen, index)))
        return best, True


def _greedy(masks: dict[int, int], costs: Sequence[int]) -> list[int]:
    """Gains only shrink, so a set is weighed again only when it comes to the top."""
    left = reduce(or_, masks.values(), 0)
    queue = [(-mask.bit_count(), costs[index], index) for index, mask in masks.items()]
    heapify(queue)
    chosen = []
    while left:
        stale, cost, index = heappop(queue)
        gain = (masks[index] & left).bit_count()
        if gain == -stale:
            chosen.append(index)
            left &= ~masks[index]
        elif gain:
            heappush(queue, (-gain, cost, index))

    # Later picks can make an earlier one needless.
    after = [0] * (len(chosen) + 1)
    for place in reversed(range(len(chosen))):
        after[place] = after[place + 1] | masks[chosen[place]]
    needed, before = [], 0
    for place, index in enumerate(chosen):
        if masks[index] & ~(before | after[place + 1]):
            needed.append(index)
            before |= masks[index]
    return needed
