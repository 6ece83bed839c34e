"""Which of the selected tests one run takes: those of its shard, and of those the best that fit its budget."""

import heapq
from collections import Counter
from collections.abc import Callable, Sequence

from aftershock.model.answers.report import SelectedTest

Duration = Callable[[str], int]
"""Of a test, in milliseconds."""


def shard_of(tests: Sequence[SelectedTest], duration: Duration, number: int, total: int) -> list[SelectedTest]:
    """Whole files, since they share set-up. Each goes, the longest first, to the shard that has least (LPT)."""
    lengths: Counter[str] = Counter()
    for test in tests:
        lengths[test.path] += duration(test.id) or 1
    shards, own = [(0, it) for it in range(1, min(total, len(lengths)) + 1)], set()
    for path in sorted(lengths, key=lambda it: (-lengths[it], it)):
        length, shard = shards[0]
        heapq.heapreplace(shards, (length + lengths[path], shard))
        own |= {path} if shard == number else set()
    return [test for test in tests if test.path in own]


def within_budget(
    tests: Sequence[SelectedTest], duration: Duration, unit: Callable[[str], Sequence[str]], milliseconds: float
) -> list[SelectedTest]:
    """In their order. `unit` gives all the tests that run if one does, as where a runner takes only whole files."""
    paid: set[str] = set()
    for test in tests:
        if test.id not in paid and (cost := sum(map(duration, unit(test.id)))) <= milliseconds:
            milliseconds -= cost
            paid.update(unit(test.id))
    return [test for test in tests if test.id in paid]
