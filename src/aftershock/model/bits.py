"""Sets of small numbers as integers, with bit n for number n, so that thousands are joined in one step."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, reduce
from itertools import groupby
from operator import or_


def bits_of(numbers: Collection[int]) -> int:
    packed = bytearray(max(numbers, default=0) // 8 + 1)
    for number in numbers:
        packed[number >> 3] |= 1 << (number & 7)
    return int.from_bytes(packed, "little")


def numbers_in(bits: int) -> Iterator[int]:
    return (one.start() for one in re.finditer("1", f"{bits:b}"[::-1]))


def renumbering(moves: Mapping[int, int]) -> Callable[[int], int]:
    """From a set to that of its numbers' new places. A number without one is dropped."""
    # Neighbours mostly stay neighbours, so a large set is moved by a few shifts.
    spans = [[*it] for _, it in groupby(enumerate(moves.items()), lambda it: (it[1][0] - it[0], it[1][1] - it[0]))]
    shifts = [(*span[0][1], (1 << len(span)) - 1) for span in spans]

    @cache
    def moved(bits: int) -> int:
        if bits.bit_count() < len(shifts):
            return bits_of([moves[it] for it in numbers_in(bits) if it in moves])
        return reduce(or_, ((bits >> old & mask) << new for old, new, mask in shifts), 0)

    return moved
