"""Join the graph's choice of tests with what footprints say, and put the first failure first.

A test whose footprint is known is selected just if that is kept. The graph decides any other. The order is that of the
chance to fail for each second: changed tests, recent failures, those that ran the change, then the rest; and within
each of these by nearness and duration together.
"""

from collections.abc import Container, Iterator
from typing import Final, Literal

from msgspec import UNSET
from msgspec.structs import replace

from aftershock.languages import tooling_of
from aftershock.model.answers.report import FootprintsUsed, SelectedTest
from aftershock.model.footprints import Footprints, Standing
from aftershock.model.graph import Graph, Test
from aftershock.model.paths import dirname

_WORDS: Final[dict[str, Literal["none", "stale", "partial", "failed", "skipped"]]] = {
    Standing.NONE: "none",
    Standing.STALE: "stale",
    Standing.PARTIAL: "partial",
    Standing.FAILED: "failed",
    Standing.SKIPPED: "skipped",
}
_OBSERVED: Final = ("ran", "opened", "shares")
_SURE: Final = ("changed", "ran", "opened", "reaches")
_NEAR: Final = 10
"""The chance to fail is taken to halve over the first so many tests of the graph's order."""
_LEAST_MILLISECONDS: Final = 10
"""What any test costs, so that noise in the shortest does not decide."""


def fused(
    selected: tuple[SelectedTest, ...], graph: Graph, footprints: Footprints
) -> tuple[tuple[SelectedTest, ...], FootprintsUsed]:
    places = {test.id: place for place, test in enumerate(graph.tests)}
    chosen: dict[str, SelectedTest] = {}
    for test in selected:
        standing = footprints.standings[places[test.id]] if test.id in places else Standing.NONE
        if test.why == "changed":
            chosen[test.id] = test
        elif standing != Standing.KNOWN:
            chosen[test.id] = replace(test, footprint=_WORDS[standing])
    reached = {test.id for test in selected}
    for it in footprints.kept:
        evidence: Literal["coverage", "graph"] = "coverage" if it.why in _OBSERVED else "graph"
        for test_ in _narrowed([graph.tests[place] for place in it.tests], reached):
            if test_.id not in chosen or chosen[test_.id].why != "changed":
                is_doubtful, through = it.why not in _SURE, it.through or UNSET
                chosen[test_.id] = SelectedTest(test_.id, test_.path, it.why, it.via, evidence, is_doubtful, through)

    ranks = {id: rank for rank, id in enumerate(test.id for test in selected if test.id in chosen)}
    failing, usual = set(footprints.failing), usual_milliseconds(footprints.milliseconds)

    def order(test: SelectedTest) -> tuple[int, int, str]:
        place = places.get(test.id, -1)
        tier = (test.why == "changed", place in failing, test.why in ("ran", "opened"), not test.doubtful, True).index(
            True
        )
        time = (footprints.milliseconds[place] if place >= 0 else 0) or usual
        return tier, (_NEAR + ranks.get(test.id, len(ranks))) * (time + _LEAST_MILLISECONDS), test.id

    dropped = sum(test.id not in chosen for test in selected)
    known, stale = map(footprints.standings.count, (Standing.KNOWN, Standing.STALE))
    return tuple(sorted(chosen.values(), key=order)), FootprintsUsed(footprints.runs, known, stale, dropped)


def _narrowed(tests: list[Test], reached: Container[str]) -> Iterator[Test]:
    """Of those that were recorded together, only the ones that the graph finds, if it finds any."""
    folders = {dirname(it.path) for it in tests if it.id in reached and tooling_of(it.path).shares_footprints}
    return (it for it in tests if it.id in reached or dirname(it.path) not in folders)


def usual_milliseconds(milliseconds: tuple[int, ...]) -> int:
    """What a test of unknown duration is taken to need: the mean."""
    known = [*filter(None, milliseconds)]
    return sum(known) // len(known) if known else 0
