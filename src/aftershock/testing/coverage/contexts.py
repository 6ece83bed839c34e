"""Which tests ran which definitions, for those that test selection can ask about."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from aftershock.gate.selection.by_coverage import starters_of_processes
from aftershock.model.coverage import Contexts, Run
from aftershock.model.facts import Trait
from aftershock.model.graph import module_id
from aftershock.testing.coverage.caches import caches_and_shared
from aftershock.testing.coverage.completeness import is_complete
from aftershock.testing.coverage.history import History
from aftershock.testing.coverage.labels import Labels
from aftershock.testing.coverage.records import Record
from aftershock.testing.coverage.sources import Placed, Source, reshaped


@dataclass(slots=True)
class _Tally:
    """Who ran one definition, over all the coverage files."""

    tests: set[str] = field(default_factory=set)
    in_set_up: bool = False
    outside: bool = False
    is_named: bool = False
    """Some coverage file that names tests measured it."""

    def add(self, record: Record, lines: int, labels: Labels, is_named: bool) -> None:
        self.is_named |= is_named
        unlabelled = record.hit & lines
        for text, ran in record.contexts.items():
            if ran & lines:
                label = labels[text]
                self.tests.update(label.tests)
                self.in_set_up |= label.is_set_up
                self.outside |= not label.tests
                unlabelled &= ~ran
        self.outside |= bool(unlabelled)

    def as_run(self, places: dict[str, int]) -> Run:
        return Run(tuple(sorted(places[test] for test in self.tests)), self.in_set_up, self.outside)


def contexts_of(history: History, files: Sequence[Placed], may_narrow: bool) -> Contexts | None:
    """None if no file names a test."""
    graph = history.graph
    labels = Labels(graph, history.head.files, {file.path for file in history.since.files})
    used = [{labels[text] for _, record in placed for text in record.contexts} for placed in files]
    names_tests = [any(label.tests for label in each) for each in used]
    if not any(names_tests):
        return None

    paths = [{history.path_now(source.path) for source, _ in placed} for placed in files]
    caches, shared = caches_and_shared(graph, history.head, set().union(*paths))
    changed = {item.definition.id for item in (*history.change.definitions, *history.since.definitions)}
    used_by = {user for id in caches.keys() | (changed & graph.definitions.keys()) for user in _users(history, id)}
    wanted = {*changed, *caches, *caches.values(), *used_by, *starters_of_processes(graph)}
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    for placed, is_named in zip(files, names_tests, strict=True):
        for source, record in placed:
            for id, lines in _bodies(history, source, record, wanted):
                tallies[id].add(record, lines, labels, is_named)
    tallies = {id: each for id, each in sorted(tallies.items()) if each.is_named}

    # A test shows that it does not run a function only if that function's file was measured along with it.
    measured_with: dict[str, set[int]] = defaultdict(set)
    for number, each in enumerate(used):
        for test in (test for label in each if label.is_certain for test in label.tests):
            measured_with[test].add(number)
    needed = {graph.definitions[id].path for id in changed & tallies.keys()}
    known = {test for test, own in measured_with.items() if all(any(p in paths[n] for n in own) for p in needed)}

    places = {test: place for place, test in enumerate(sorted(known.union(*(it.tests for it in tallies.values()))))}
    sides = ((history.base, history.change), (history.measured, history.since))
    headers = {id for before, change in sides for id in reshaped(history.facts, before, history.head, change)}
    named = (placed for placed, is_named in zip(files, names_tests, strict=True) if is_named)
    return Contexts(
        tests=tuple(places),
        known=tuple(sorted(places[test] for test in known)),
        runs={id: tally.as_run(places) for id, tally in tallies.items()},
        reshaped=tuple(sorted(headers)),
        caches=dict(sorted(caches.items())),
        shared=tuple(sorted(shared)),
        may_narrow=may_narrow and all(is_complete(history, placed, labels) for placed in named),
    )


def _users(history: History, id: str) -> Iterator[str]:
    graph = history.graph
    yield from (edge.source for edge in graph.incoming(id))
    yield from (guess.source for guess in graph.guesses_at(graph.definitions[id]))


def _bodies(history: History, source: Source, record: Record, wanted: set[str]) -> Iterator[tuple[str, int]]:
    """The lines of each wanted function, and of the file's top level if that was seen to run."""
    top_level = record.hit
    for name, function in source.functions.items():
        body, id = source.body(function), history.id_now(source.path, name)
        top_level &= ~body
        is_excluded = record.missed is not None and not body & record.listed
        if id in wanted and id in history.graph.definitions and not function.traits & Trait.STUB and not is_excluded:
            yield id, body
    if top_level:
        yield module_id(history.path_now(source.path)), top_level
