"""Select every test that can reach a change, nearest first.

One breadth-first walk goes backwards at any depth, and widens in stages. A test goes under the first to find it:

1. `reaches`: along calls, references and inheritance that the graph is sure of;
2. `may_reach`: along hooks, calls on unknown receivers and computed names too;
3. `imports`: from code that runs on import, to everything that imports its file;
4. `names`: from the code that imports or names a changed file which is not source that we read, and from a snapshot;
5. `framework`: from a file that a framework loads by name, to the tests of its site;
6. `unanalysed`: from what a file that we could not read last defined, or from the code around it;
7. `data`: from the code that neighbours a changed data file;
8. `policy`: its always-run tests and path rules;
9. `configuration`: a build's files select the tests of its code; a lock file or a runner's configuration, the rest.

We err towards too many, because a missed test lets a break through. So a test that starts a process or drives a browser
may reach any change, `fallbacks` goes on where a chain ends out of sight, and a function for which no test is found
selects those that load it. But a test that is built without any of the changed code is always left out.
"""

import sys
from collections.abc import Iterator, Sequence

from msgspec import Struct

from aftershock.gate.origin import Origin
from aftershock.gate.reach.conventions import SELECTS_NONE, is_migration
from aftershock.gate.reach.tested import is_tested
from aftershock.gate.selection.fallbacks import loaders_of
from aftershock.gate.selection.starts import Starts, edited_paths, paths_of
from aftershock.gate.selection.walk import (
    CHANGED,
    CONFIGURATION,
    IMPORTS,
    MAY_REACH,
    POLICY,
    REACHES,
    STAGES,
    UNANALYSED,
    Mark,
    StagedWalk,
)
from aftershock.languages import is_named_as_test
from aftershock.model.answers.report import SelectedTest
from aftershock.model.change import Change
from aftershock.model.globs import matcher
from aftershock.model.graph import Definition, Graph, Test, module_id
from aftershock.model.policy import Policy


class _Hit(Struct, frozen=True, order=True, gc=False):
    """One reason to select a test. The fields are in the order that ranks them."""

    stage: int
    distance: int
    id: str
    path: str
    via: str


def select_tests(graph: Graph, change: Change, origin: Origin, policy: Policy) -> tuple[SelectedTest, ...]:
    walk = StagedWalk(graph, change)
    starts = Starts(walk, change, origin)
    hits = [*_reached(walk, origin, starts.selects_all)]
    if functions := _without_tests(graph, origin, hits):
        for function in functions:  # that no chain is seen does not show that there is none
            walk.add_all(loaders_of(function), REACHES, 1, function.id)
        hits = [*_reached(walk, origin, starts.selects_all)]
    hits += _unread_test_files(graph, change)
    if not starts.reads_files and (apart := frozenset(change.apart)):
        hits = [hit for hit in hits if hit.path not in apart]
    hits += (*_browser_tests(walk, change), *_asked_for(graph, change, policy))
    nearest: dict[str, SelectedTest] = {}
    for hit in sorted(hits):
        if hit.id not in nearest:
            nearest[hit.id] = SelectedTest(hit.id, hit.path, STAGES[hit.stage], hit.via, doubtful=hit.stage > REACHES)
    return tuple(nearest.values())


def tests_named(graph: Graph, entries: Sequence[str]) -> list[Test]:
    """The tests that a policy means by a list of globs and ids."""
    in_globs = matcher([entry for entry in entries if "::" not in entry])
    holders = tuple(f"{entry}::" for entry in entries if "::" in entry)
    whole = {path for path, file in graph.files.items() if file.tests and in_globs(path)}
    return [test for test in graph.tests if test.path in whole or f"{test.id}::".startswith(holders)]


def _reached(walk: StagedWalk, origin: Origin, selects_all: str) -> Iterator[_Hit]:
    """Run the walk, and give each test the best mark of what it starts, or of its file."""
    walk.run()
    marks, seeds = walk.marks, frozenset(origin.seeds)
    for file in walk.graph.files.values() if marks or selects_all else ():
        for_file = [Mark(CONFIGURATION, 0, selects_all)] if selects_all else []
        if mark := marks.get(module_id(file.path)):
            for_file.append(Mark(max(mark.stage, IMPORTS), mark.distance, mark.via))
        for test in file.tests:
            if test.entries and test.entries[0] in seeds:
                yield _Hit(CHANGED, 0, test.id, test.path, test.entries[0])
            elif best := min((*filter(None, map(marks.get, test.entries)), *for_file), default=None):
                yield _Hit(best.stage, best.distance, test.id, test.path, best.via)


def _without_tests(graph: Graph, origin: Origin, hits: Sequence[_Hit]) -> list[Definition]:
    """The changed functions for which no test that runs has been found."""
    skipped = {test.id for test in graph.tests if test.skipped}
    served = {hit.via for hit in hits if hit.id not in skipped}
    left = (graph.definitions[id] for id in origin.seeds if id not in served and graph.role(id) != "test")
    return [it for it in left if it.is_function and not is_tested(graph, it)]


def _browser_tests(walk: StagedWalk, change: Change) -> Iterator[_Hit]:
    """A browser suite may run any of the application, and is slow, so it comes last among those that may."""
    for file, path in edited_paths(walk.graph, change):
        is_shipped = (file.role == "production" or is_migration(path)) and file.category != "prose"
        if is_shipped and not SELECTS_NONE.fullmatch(path):
            yield from (_Hit(MAY_REACH, sys.maxsize, it.id, it.path, path) for it in walk.entry_points.browser_tests)
            return


def _unread_test_files(graph: Graph, change: Change) -> Iterator[_Hit]:
    """A changed test file in which we could see no test stands for all that it holds."""
    for file in change.files:
        known = graph.files.get(file.path) if file.category == "unread" else None
        if known and known.role == "test" and not known.tests and is_named_as_test(file.path):
            yield _Hit(UNANALYSED, 0, file.path, file.path, file.path)


def _asked_for(graph: Graph, change: Change, policy: Policy) -> Iterator[_Hit]:
    wanted = [(policy.always_run, "always_run")] if policy.always_run else []
    for rule in policy.test_rules:
        applies = matcher(rule.paths)
        if via := next((path for file in change.files for path in paths_of(file) if applies(path)), None):
            wanted.append((rule.run, via))
    for entries, via in wanted:
        yield from (_Hit(POLICY, 0, test.id, test.path, via) for test in tests_named(graph, entries))
