"""Select every test that can reach a change, nearest first.

One breadth-first walk goes backwards from the change, at any depth, and widens in `stages`.

We err towards too many, because a missed test lets a break through. So a test that starts a process or drives a browser
may reach any change, `fallbacks` goes on where a chain ends out of sight, and a function for which no test is found
selects those that load it. But a test that is built without any of the changed code is always left out.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Final, cast

from aftershock.gate.origin import Origin
from aftershock.gate.reach.conventions import SELECTS_NONE, is_migration
from aftershock.gate.reach.tested import is_tested
from aftershock.gate.selection.builds import build_walks, is_shipped_with
from aftershock.gate.selection.fallbacks import loaders_of
from aftershock.gate.selection.per_test import unable_to_run
from aftershock.gate.selection.stages import Stage
from aftershock.gate.selection.starts import Starts, edited_paths, is_build, paths_of
from aftershock.gate.selection.walk import Mark, StagedWalk, Stops
from aftershock.languages import is_named_as_test, listed_for
from aftershock.model.answers.report import Selected, SelectedTest
from aftershock.model.change import Change
from aftershock.model.facts import Trait
from aftershock.model.globs import matcher
from aftershock.model.graph import Definition, Graph, Test, module_id
from aftershock.model.policy import Policy

_Hit = tuple[Mark, Sequence[Test]]
"""A reason to select some tests."""

_UNMARKED: Final = Mark(max(Stage), sys.maxsize, "")


def select_tests(
    graph: Graph, change: Change, origin: Origin, policy: Policy, stops: Stops | None = None
) -> tuple[SelectedTest, ...]:
    walk = StagedWalk(graph, change, stops)
    starts = Starts(walk, change, origin)
    hits = _reached(walk, origin, starts.selects_all)
    if functions := _without_tests(graph, origin, hits, {*stops.met.values()} if stops else set()):
        for function in functions:  # that no chain is seen does not show that there is none
            walk.add_all(loaders_of(function), Stage.REACHES, 1, function.id)
        hits = _reached(walk, origin, starts.selects_all)
    hits += _unread_test_files(graph, change)
    if not starts.reads_files and (apart := frozenset(change.apart)):
        hits = [(mark, [it for it in tests if it.path not in apart]) for mark, tests in hits]
    for language, own in build_walks(walk, change).items():
        for mark, tests in _reached(own, origin._replace(seeds=()), ""):
            hits.append((mark, [it for it in tests if graph.files[it.path].language == language]))
    hits += (*_browser_tests(walk, change), *_asked_for(graph, change, policy))
    return _nearest_first(hits)


def _nearest_first(hits: list[_Hit]) -> tuple[SelectedTest, ...]:
    """Each test once, for its best reason."""
    nearest: dict[str, SelectedTest] = {}
    for (stage, _), alike in groupby(sorted(hits, key=itemgetter(0)), lambda hit: hit[0][:2]):
        why, is_doubtful = cast("Selected", stage.name.lower()), stage > Stage.REACHES
        for id, path, via in sorted([(it.id, it.path, mark.via) for mark, tests in alike for it in tests]):
            if id not in nearest:
                nearest[id] = SelectedTest(id, path, why, via, doubtful=is_doubtful)
    return tuple(nearest.values())


def tests_named(graph: Graph, entries: Sequence[str]) -> list[Test]:
    """The tests that a policy means by a list of globs and ids."""
    in_globs = matcher([entry for entry in entries if "::" not in entry])
    holders = tuple(f"{entry}::" for entry in entries if "::" in entry)
    whole = {path for path, file in graph.files.items() if file.tests and in_globs(path)}
    return [test for test in graph.tests if test.path in whole or f"{test.id}::".startswith(holders)]


def _reached(walk: StagedWalk, origin: Origin, selects_all: str) -> list[_Hit]:
    """Run the walk, and give each test the best mark of what it starts, or of its file."""
    walk.run()
    graph, marks, seeds = walk.graph, walk.marks, frozenset(origin.seeds)
    unable = _unable(walk)

    @cache
    def best_of(fixtures: tuple[str, ...]) -> Mark:
        """Many tests have the same ones."""
        return min(filter(None, map(marks.get, fixtures)), default=_UNMARKED)

    for_all = Mark(Stage.CONFIGURATION, 0, selects_all) if selects_all else _UNMARKED
    hits = defaultdict[Mark, list[Test]](list)
    for file in graph.files.values() if marks or selects_all else ():
        for_file = for_all
        if file.tests and (mark := marks.get(module_id(file.path))):
            for_file = min(for_all, Mark(max(mark.stage, Stage.IMPORTS), mark.distance, mark.via))
        for test in file.tests:
            best = for_file
            if (entries := test.entries) and test.id not in unable:
                own = marks.get(body := entries[0], _UNMARKED)
                if body in seeds and own is not _UNMARKED:
                    own = Mark(Stage.CHANGED, 0, body)
                best = min(best, own, best_of(entries[1:]))
            hits[best].append(test)
    return [hit for hit in hits.items() if hit[0] != _UNMARKED]


def _unable(walk: StagedWalk) -> set[str]:
    """The tests that the walk came to only through a class which they never make."""
    graph, definitions = walk.graph, walk.graph.definitions
    holders = filter(None, (definitions.get(definitions[id].parent) for id in walk.marks))
    if walk.stops or not any(it.traits & Trait.MADE_BY_NAME for it in holders):
        return set()
    marked = (test for test in graph.tests if not walk.marks.keys().isdisjoint(test.entries))
    return unable_to_run(graph, walk.starts, marked, walk.entry_points.receivers)


def _without_tests(graph: Graph, origin: Origin, hits: list[_Hit], served: set[str]) -> list[Definition]:
    """The changed functions for which no test that runs has been found."""
    changed = (graph.definitions[id] for id in origin.seeds if graph.role(id) != "test")
    if not (untested := [it for it in changed if it.is_function and not is_tested(graph, it)]):
        return []
    served |= {mark.via for mark, tests in hits if not all(it.skipped for it in tests)}
    return [function for function in untested if function.id not in served]


def _browser_tests(walk: StagedWalk, change: Change) -> Iterator[_Hit]:
    """A browser suite may run any of the application, and is slow, so it comes last among those that may."""
    files, given = walk.graph.files, set()
    used = {it.path for it in change.manifests if is_shipped_with(walk.graph, it)}
    for file, path in edited_paths(walk.graph, change):
        is_shipped = (file.role == "production" or is_migration(path)) and file.category != "prose"
        if is_shipped and not SELECTS_NONE.fullmatch(path):
            # Of a build's file, another language's suite is told only if the product is seen to use what differs.
            only = listed_for(path) if is_build(path) and path not in used else []
            if (key := tuple(only)) not in given:
                given.add(key)
                tests = [it for it in walk.entry_points.browser_tests if not only or files[it.path].language in only]
                yield Mark(Stage.MAY_REACH, sys.maxsize, path), tests
            if not only:
                return


def _unread_test_files(graph: Graph, change: Change) -> Iterator[_Hit]:
    """A changed test file in which we could see no test stands for all that it holds."""
    for file in change.files:
        known = graph.files.get(file.path) if file.category == "unread" else None
        if known and known.role == "test" and not known.tests and is_named_as_test(file.path):
            yield Mark(Stage.UNANALYSED, 0, file.path), [Test(file.path, file.path, ())]


def _asked_for(graph: Graph, change: Change, policy: Policy) -> Iterator[_Hit]:
    wanted = [(policy.always_run, "always_run")] if policy.always_run else []
    for rule in policy.test_rules:
        applies = matcher(rule.paths)
        if via := next((path for file in change.files for path in paths_of(file) if applies(path)), None):
            wanted.append((rule.run, via))
    for entries, via in wanted:
        yield Mark(Stage.POLICY, 0, via), tests_named(graph, entries)
