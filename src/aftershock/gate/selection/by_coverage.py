"""Correct the graph's choice of tests by coverage that names them.

A test that ran a changed function is selected, whatever the graph says. One that the graph selected is dropped only if
coverage knows the test, and `by_runs` finds that neither the change nor what changed since it was measured affects it.
"""

from functools import cache

from aftershock.gate.reach.tested import reached_from
from aftershock.gate.selection.by_runs import Runs, Seen, affected
from aftershock.languages import tooling_of
from aftershock.model.answers.report import CoverageUsed, SelectedTest
from aftershock.model.bits import bits_of, numbers_in
from aftershock.model.change import Change
from aftershock.model.coverage import Contexts, Coverage
from aftershock.model.graph import RUNS_UNSEEN, USES, Graph, is_module
from aftershock.model.policy import Policy


def corrected(
    selected: tuple[SelectedTest, ...], graph: Graph, change: Change, policy: Policy, coverage: Coverage | None
) -> tuple[tuple[SelectedTest, ...], CoverageUsed | None]:
    """Changed tests come first, then those that ran the change, then the rest, each in the graph's order."""
    if coverage is None or (contexts := coverage.contexts) is None:
        return selected, CoverageUsed(coverage.files, coverage.rev, 0, 0) if coverage else None
    unaffected: set[str] = set()
    if contexts.may_narrow:
        runs = _runs(graph, contexts, frozenset(coverage.idle))
        unaffected = {contexts.tests[place] for place in contexts.known} - _spawning(graph, contexts, runs)
        for each in (change, coverage.since) if coverage.since.files and coverage.since != change else (change,):
            findings, by_graph = affected(graph, each, policy, runs)
            unaffected -= {contexts.tests[place] for it in findings for place in numbers_in(it.tests)}
            unaffected -= {test.id for test in by_graph}

    seen: dict[str, str] = {}
    for item in change.definitions:
        if item.definition.is_function and (run := contexts.runs.get(item.definition.id)):
            for place in run.tests:
                seen.setdefault(contexts.tests[place], item.definition.id)
    first = [test for test in selected if test.why == "changed"]
    paths = {test.id: test.path for test in graph.tests}
    ran = dict.fromkeys([*(test.id for test in selected if test.id in seen), *sorted(seen)])
    for test in first:
        ran.pop(test.id, None)
    tests = (
        *first,
        *(SelectedTest(id, paths.get(id, id), "ran", seen[id], "coverage") for id in ran),
        *(test for test in selected if test.why != "changed" and test.id not in seen and test.id not in unaffected),
    )
    dropped = {test.id for test in selected} - {test.id for test in tests}
    return tests, CoverageUsed(coverage.files, coverage.rev, len(contexts.known), len(dropped))


def starters_of_processes(graph: Graph) -> set[str]:
    starters = {guess.source for guess in graph.guesses_named(RUNS_UNSEEN)}
    for path, file in graph.files.items():
        forks = tooling_of(path).memoisation.forks
        starters.update(source for source, name in file.outside if name.startswith(forks))
    return starters


def _runs(graph: Graph, contexts: Contexts, idle: frozenset[str]) -> Runs:
    """Coverage names only the first test where one run serves many, as a fixture's does, or an import."""
    in_set_up = cache(lambda: reached_from(graph, {entry for test in graph.tests for entry in test.entries[1:]}))

    def seen(id: str) -> Seen | None:
        if (run := contexts.runs.get(id)) is None:
            return Seen(0) if id in idle else None
        # Set-up that no fixture of ours explains is a plugin's, whose scope we cannot see.
        is_whole = is_module(id) or (not run.outside and (not run.in_set_up or id in in_set_up()))
        return Seen(bits_of(run.tests), is_whole=is_whole)

    # A file that holds tests is loaded before any of them starts.
    late = {id for id in contexts.runs if is_module(id) and id in graph.definitions and not graph.file_of(id).tests}
    return Runs(seen, contexts.caches, frozenset(contexts.reshaped), {*contexts.shared, *late})


def _spawning(graph: Graph, contexts: Contexts, runs: Runs) -> set[str]:
    """The ids of the tests that may start another process, which may not have been measured."""
    ran, unknown = 0, []
    for id in starters_of_processes(graph):
        if (seen := runs.seen(id)) and seen.is_whole and not is_module(id) and graph.role(id) != "test":
            ran |= seen.direct
        else:
            unknown.append(id)
    above = graph.all_users(unknown, USES)
    by_graph = {test.id for test in graph.tests if not above.isdisjoint(test.entries)}
    return by_graph | {contexts.tests[place] for place in numbers_in(ran)}
