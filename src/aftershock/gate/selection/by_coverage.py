"""Correct the graph's choice of tests by what each test was seen to run.

A test that ran a changed function is selected, whatever the graph says. One that the graph selected is dropped only
if coverage knows the test, and can speak for every part of the change that the graph selected it for. It speaks for
an edit within a function's body, unless that body ran outside any test. The rest of the change is put to the graph
again: tests, added and removed code, classes, variables, headers, data and configuration.

Coverage names only the first test where one run serves many, so we also look above each function for a cache, a
shared fixture, or a file that a test was the first to import, and keep the tests that use those. If the code has
changed since it was measured, the tests that this could have turned elsewhere are no longer known.

We err towards too many. A cache in outside code, and state that one test leaves for the next, are not seen.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec.structs import replace

from aftershock.gate.origin import origin_of
from aftershock.gate.reach.tested import reached_from
from aftershock.gate.selection.select import select_tests
from aftershock.languages import tooling_of
from aftershock.model.answers.report import CoverageUsed, SelectedTest
from aftershock.model.change import Change, ChangedDefinition
from aftershock.model.coverage import Contexts, Coverage
from aftershock.model.graph import RUNS_UNSEEN, Graph, GuessKey, is_module
from aftershock.model.graph.traversal import breadth_first
from aftershock.model.policy import Policy


def corrected(
    selected: tuple[SelectedTest, ...], graph: Graph, change: Change, policy: Policy, coverage: Coverage | None
) -> tuple[tuple[SelectedTest, ...], CoverageUsed | None]:
    """Changed tests come first, then those that ran the change, then the rest, each in the graph's order."""
    if coverage is None or (contexts := coverage.contexts) is None:
        return selected, CoverageUsed(coverage.files, coverage.rev, 0, 0) if coverage else None
    unaffected: set[str] = set()
    if contexts.may_narrow:
        runs = _Runs(graph, contexts, frozenset(coverage.idle), policy)
        needed = runs.affected_by(change)
        if coverage.since.files and coverage.since != change:
            needed |= runs.affected_by(coverage.since)
        unaffected = {contexts.tests[place] for place in contexts.known} - needed - runs.spawning()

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


class _Runs:
    """What each test was seen to run. A test is known here by its place in `Contexts.tests`."""

    def __init__(self, graph: Graph, contexts: Contexts, idle: frozenset[str], policy: Policy) -> None:
        self._graph, self._contexts, self._idle, self._policy = graph, contexts, idle, policy
        self._runs = contexts.runs

    def affected_by(self, change: Change) -> set[str]:
        """The ids of the tests that the change may affect."""
        reshaped = frozenset(self._contexts.reshaped)
        edits = {
            id
            for item in change.definitions
            if item.change == "modified" and item.role != "test" and not item.old_id
            if (id := item.definition.id) not in reshaped and self._speaks_for(id)
        }
        places, unsure = self._spread(edits)
        rest = [item for item in change.definitions if item.definition.id not in edits]
        rest += (ChangedDefinition(self._graph.definitions[id], "modified", self._graph.role(id)) for id in unsure)
        rest.sort(key=lambda item: item.definition.id)
        part = replace(change, definitions=tuple(rest))
        by_graph = select_tests(self._graph, part, origin_of(self._graph, part), self._policy)
        return {self._contexts.tests[place] for place in places} | {test.id for test in by_graph}

    def spawning(self) -> set[str]:
        """The ids of the tests that may start another process, which may not have been measured."""
        graph = self._graph
        starters = [guess.source for guess in graph.guesses_named(RUNS_UNSEEN)]
        for path, file in graph.files.items():
            forks = tooling_of(path).memoisation.forks
            starters += (source for source, name in file.outside if name.startswith(forks))
        above = self._above(starters)
        return {test.id for test in graph.tests if not above.isdisjoint(test.entries)}

    def _speaks_for(self, id: str) -> bool:
        run = self._runs.get(id)
        if run is None or run.outside or not self._graph.definitions[id].is_function:
            return False
        # Set-up that no fixture of ours explains is a plugin's, whose scope we cannot see.
        return not run.in_set_up or id in self._reached_by_set_up

    def _spread(self, edits: set[str]) -> tuple[set[int], set[str]]:
        """The tests that ran the edits or took a kept result of theirs, and the definitions to ask the graph about."""
        caches = self._contexts.caches
        sources = set(edits)  # and the constructors of the instances that keep their results
        places: set[int] = set()
        unsure: set[str] = set()
        handled: set[str] = set()
        pending, above = set(edits), self._above(edits)
        while pending:
            handled |= pending
            unsure |= {id for id in pending if not self._speaks_for(id)}
            places.update(*(self._runs[id].tests for id in pending - unsure))
            while True:
                involved = places.union(*(self._runs[id].tests for id in sources))
                filled = {id for id in above & caches.keys() if self._may_have_run_in(id, involved)}
                # What an instance keeps is shared only as far as the instance is, so look above its constructor.
                makers = {caches[id] for id in filled if self._speaks_for(caches[id])} - sources
                if not makers:
                    break
                sources |= makers
                above |= self._above(makers | {self._graph.definitions[id].parent for id in makers})
            lasting = {id for id in filled if not self._speaks_for(caches[id])}
            pending = lasting.union(*map(self._users, lasting), self._late_importers(sources, involved))
            pending -= handled | self._idle

        if any(self._runs[id].in_set_up for id in (sources | handled) - unsure):
            unsure |= above.intersection(self._contexts.shared)
        return places, unsure

    def _late_importers(self, sources: set[str], places: set[int]) -> Iterator[str]:
        """The functions that import a file which calls the sources as it loads, if a test was the first to load it."""
        graph = self._graph

        def is_late(id: str) -> bool:
            """A file that holds tests is loaded before any of them starts."""
            return is_module(id) and not graph.file_of(id).tests and self._may_have_run_in(id, places)

        callers = graph.dependants(
            sources, lambda it: it.kind == "calls" and it.is_sure and it.source not in self._idle
        )
        modules = (module for id in callers for module in graph.started_by.get(id, ()))
        for id in graph.dependants(modules, lambda edge: edge.is_import and is_late(edge.target)):
            # A module that ran, though nothing imports it, was loaded by a computed name.
            if not is_module(id) or (is_late(id) and id in self._runs and not graph.importers(graph.path_of(id))):
                yield id

    def _may_have_run_in(self, id: str, places: set[int]) -> bool:
        if run := self._runs.get(id):
            return not places.isdisjoint(run.tests)
        return bool(places) and id not in self._idle

    def _above(self, ids: Iterable[str]) -> set[str]:
        """The definitions themselves, and all that may have led to them in the measured run."""
        guessed: set[GuessKey] = set()
        return set(breadth_first(ids, lambda id: set(self._users(id, guessed)) - self._idle))

    def _users(self, id: str, guessed: set[GuessKey] | None = None) -> Iterator[str]:
        graph = self._graph
        yield from (edge.source for edge in graph.incoming(id) if edge.is_use)
        yield from (guess.source for guess in graph.guesses_at(graph.definitions[id], guessed))

    @cached_property
    def _reached_by_set_up(self) -> set[str]:
        return reached_from(self._graph, {entry for test in self._graph.tests for entry in test.entries[1:]})
