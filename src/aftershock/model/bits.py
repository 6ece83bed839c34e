"""Sets of small numbers as integers, with bit n for number n, so that thousands are joined in one step."""

import re
from collections.abc import Collection, Iterator


def bits_of(numbers: Collection[int]) -> int:
    packed = bytearray(max(numbers, default=0) // 8 + 1)
    for number in numbers:
        packed[number >> 3] |= 1 << (number & 7)
    return int.from_bytes(packed, "little")


def numbers_in(bits: int) -> Iterator[int]:
    return (one.start() for one in re.finditer("1", f"{bits:b}"[::-1]))
