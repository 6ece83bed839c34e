"""Put the report's lists in the order in which a reviewer needs them."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from aftershock.model.answers.context import Hypothesis, TestFile
from aftershock.model.answers.memory import GATE, HotFile, Partner, Recurring
from aftershock.model.answers.report import Reached, Report, SelectedTest
from aftershock.model.change import Change
from aftershock.model.graph import Graph
from aftershock.model.tree import Tree

_ONE_IN: Final = 5
"""A file is hot if more than one in so many of its commits were fixes, or of its reviews brought findings."""


def dependents(report: Report, graph: Graph, hypotheses: Sequence[Hypothesis]) -> tuple[Reached, ...]:
    """Nearest first. Within a hop: suspect code, untested code, files outside the diff, and much used code."""
    suspect = {item.id for item in report.broken} | {place.id for each in hypotheses for place in each.places}
    untested = {gap.id for gap in report.uncovered}
    in_diff = {file.path for file in report.changed_files}

    def rank(it: Reached) -> tuple[object, ...]:
        interest = (it.id not in suspect, _only_holds(it), graph.role(it.id) != "production", it.id not in untested)
        return it.hops, *interest, it.confidence != "exact", it.path in in_diff, -len(graph.incoming(it.id)), it.id

    return tuple(sorted(report.radius, key=rank))


def test_files(selected: Sequence[SelectedTest]) -> tuple[TestFile, ...]:
    """In the report's order, which is nearest first."""
    return tuple(TestFile(path, tests) for path, tests in Counter(test.path for test in selected).items())


def findings(report: Report, recalled: Sequence[Recurring]) -> tuple[Recurring, ...]:
    """Those in the changed definitions, and those that keep coming back to the changed files."""
    removed = {item.id for item in report.changed if item.change == "removed"}
    failing = {gap.id for gap in report.uncovered} | {item.id for item in report.broken}

    def matters(it: Recurring) -> bool:
        if it.finding.scanner == GATE:  # the report knows better, and memory adds only that it is not the first time
            return it.reviews > 1 and it.finding.definition in failing
        return it.finding.definition not in removed and (it.in_change or it.reviews > 1)

    return tuple(sorted(filter(matters, recalled), key=lambda it: not it.in_change))


def partners(recalled: Sequence[Partner], change: Change, head: Tree) -> tuple[Partner, ...]:
    """Those of a changed test are left out: a test changes with its code, but code need not change with its test."""
    tests = {file.path for file in change.files if file.role == "test"}
    return tuple(it for it in recalled if it.partner in head.files and it.path not in tests)


def hot_files(recalled: Sequence[HotFile]) -> tuple[HotFile, ...]:
    """Every old file has had a few fixes, so these are the ones where trouble is a good share of the history."""
    return tuple(
        it
        for it in recalled
        if it.fixes * _ONE_IN > it.commits
        or (it.reviews_with_findings > 1 and it.reviews_with_findings * _ONE_IN > it.reviews)
    )


def callers(ranked: Sequence[Reached]) -> list[Reached]:
    """The dependents that use the change themselves."""
    return [it for it in ranked if len(it.chain) == 2 and it.hops == 1 and not _only_holds(it)]


def _only_holds(it: Reached) -> bool:
    """Whether what it depends on is a part of itself, such as a field, and so is in the diff beside it."""
    return it.chain[1].startswith(f"{it.id}.")
