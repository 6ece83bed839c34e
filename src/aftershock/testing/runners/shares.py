"""Which of the selected tests one run takes: those of its shard, and of those the best that fit its budget."""

import heapq
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from aftershock import languages
from aftershock.gate.selection.by_footprints import usual_milliseconds
from aftershock.model.answers.report import SelectedTest
from aftershock.model.answers.selection import Durations
from aftershock.model.errors import AftershockError
from aftershock.model.footprints import Footprints
from aftershock.model.graph import Graph

Duration = Callable[[str], int]
"""Of a test, in milliseconds."""


@dataclass(frozen=True, slots=True)
class Share:
    """Which part of the suite is meant."""

    whole: bool = False
    budget: float | None = None
    shard: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        if (shard := self.shard) and not 1 <= shard[0] <= shard[1]:
            raise AftershockError(f"There is no shard {shard[0]} of {shard[1]}. Count from 1, as in --shard 1/4.")
        if self.budget is not None and not 0 < self.budget < 1e9:
            raise AftershockError("The budget is no length of time. Give one such as --budget 60s.")


def shared_out(
    tests: list[SelectedTest], graph: Graph, footprints: Footprints | None, share: Share
) -> tuple[list[SelectedTest], list[str], Durations | None]:
    """This run's tests, the ids that its budget leaves, and how long each part takes."""
    recorded = footprints.milliseconds if footprints else ()
    usual, known = usual_milliseconds(recorded), dict(zip((it.id for it in graph.tests), recorded, strict=False))
    if share.budget and not usual:
        raise AftershockError(
            "--budget needs to know how long the tests take. Run `aftershock tests --all --run` once."
        )

    def duration(id: str) -> int:
        return known.get(id) or usual

    def unit(id: str) -> list[str]:
        file = graph.files.get(id.partition("::")[0])
        return (
            [it.id for it in file.tests] or [id] if file and languages.tooling_of(file.path).runs_whole_files else [id]
        )

    own = shard_of(tests, duration, *share.shard) if share.shard else tests
    taken = within_budget(own, duration, unit, share.budget * 1000) if share.budget else own
    ids = {it.id for it in taken}
    deferred = [it.id for it in own if it.id not in ids]
    parts = ({each for id in ids for each in unit(id)}, deferred, known)
    return taken, deferred, Durations(*(sum(map(duration, it)) / 1000 for it in parts)) if usual else None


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
