"""The backward walk behind test selection. `starts` says where it begins."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from aftershock.frameworks.loading import Loaders
from aftershock.gate.reach.conventions import is_set_up, may_serve_others
from aftershock.gate.reach.entry_points import EntryPoints
from aftershock.gate.reach.tested import tested_definitions
from aftershock.gate.selection.fallbacks import Fallbacks, Start
from aftershock.gate.selection.projects import Projects
from aftershock.gate.selection.stages import Stage
from aftershock.model.change import Change
from aftershock.model.facts import Trait
from aftershock.model.graph import (
    NOT_RUN_BY_TESTS,
    Definition,
    Edge,
    FileGraph,
    Graph,
    GuessKey,
    definition_id,
    is_module,
    module_id,
)
from aftershock.model.graph.traversal import Walk
from aftershock.model.paths import ancestors, dirname

_SURE, _UNSURE, _ON_IMPORT, _UNREACHED = Stage.REACHES, Stage.MAY_REACH, Stage.IMPORTS, max(Stage) + 1
"""For the hot loop, since an enum's members are slow to look up."""


class Mark(Struct, frozen=True, order=True, gc=False):
    """How the walk came to a definition."""

    stage: Stage
    distance: int
    via: str
    """The changed definition or file that it was found for."""


class Stops(NamedTuple):
    """The functions at which a walk ends, since it is known which tests run them."""

    is_stop: Callable[[Definition], bool]
    met: dict[str, str]
    """Those that it came to, each with what for."""


class StagedWalk:
    """Its ranks are the stages. It marks each definition once, so all the stages together are linear in the graph."""

    def __init__(self, graph: Graph, change: Change, stops: Stops | None = None) -> None:
        self.stops = stops
        self.graph = graph
        self.frameworks = Loaders(graph, {it.definition.id for it in change.definitions if it.change == "removed"})
        self.entry_points = EntryPoints(graph, change)
        self._projects = Projects(graph, change.projects)
        self.fallbacks = Fallbacks(graph, self.frameworks, self.entry_points, self._projects)
        self.marks: dict[str, Mark] = {}
        self.starts: set[str] = set()
        """What it came to in some other way than from a callee: a test is selected for running one of these."""
        self._walk: Walk[int, Mark] = Walk()
        self._paths = sorted(graph.files)
        self._done: set[Hashable] = set()
        self._guessed: set[GuessKey] = set()

    def is_first(self, *key: Hashable) -> bool:
        """True only once for each key, so that a large group of starts is added only once."""
        is_first = key not in self._done
        self._done.add(key)
        return is_first

    def add(self, id: str, stage: Stage, distance: int, via: str) -> None:
        self.starts.add(id)
        if id not in self.marks and id in self.graph.definitions:
            self._add_each([id], Mark(stage, distance, via))

    def add_all(self, starts: Iterable[Start], stage: Stage, distance: int, via: str) -> None:
        for id, least in starts:
            self.add(id, max(stage, least), distance, via)

    def add_files(self, files: Iterable[FileGraph], stage: Stage, via: str) -> None:
        new = (file for file in files if self.is_first("file", file.path, stage))
        ids = [definition.id for file in new for definition in file.definitions]
        self.starts.update(ids)
        self._add_each(ids, Mark(stage, 1, via))

    def add_nearest_folder(
        self, path: str, stage: Stage, via: str, wanted: Callable[[FileGraph], object], but: tuple[str, ...] = ()
    ) -> None:
        """Start from the wanted files of the nearest folder around a path that has any, but for some languages."""
        for folder in ancestors(dirname(path)):
            if not self.is_first("folder", folder, stage, wanted, but):
                return
            if files := [*filter(wanted, self.files_below(folder))]:
                self.add_files((file for file in files if file.language not in but), stage, via)
                return

    def add_site(self, path: str, stage: Stage, via: str) -> None:
        """Start from the tests that a framework may load a file for."""
        framework = self.frameworks.of(path)
        if self.is_first("site", framework, site := framework.site_of(path), self._projects.home(path), stage):
            for file in self._projects.sharing(path, framework.tests_of(site)):
                self.add(module_id(file.path), max(stage, Stage.FRAMEWORK), 1, via)

    def files_below(self, folder: str) -> Iterator[FileGraph]:
        paths = self._paths
        if folder:  # "0" is the character after "/"
            paths = paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")]
        return (self.graph.files[path] for path in paths)

    def is_used(self, id: str) -> bool:
        return id in self.graph.test_entries or any(edge.source != id for edge in self.graph.incoming(id))

    def run(self) -> None:
        """Mark all that depends on what has been added."""
        if not self._walk.ranks:
            return
        definitions, backward = [*self.graph.definitions.values()], self.graph.indexed.backward
        in_tests = {path for path, file in self.graph.files.items() if file.role == "test"}
        for number, mark in self._walk:
            definition = definitions[number]
            if self.stops and self.stops.is_stop(definition):
                self.stops.met.setdefault(definition.id, mark.via)
                continue
            self.marks[definition.id] = mark
            if definition.kind == "module":
                self._follow_framework_imports(definition.path, mark)
                self.starts.update((definition.id, *self.graph.importers(definition.path)))
            if sources := backward.ends[number]:
                self._follow_edges(definition, backward.edges[number], sources, mark)
            # Most definitions are the members of test classes, which only edges lead from.
            is_test, kind = definition.path in in_tests, definition.kind
            if not is_test or kind in ("module", "function"):
                self._follow_conventions(definition, mark)
            if is_test and kind in ("variable", "function") and self._is_for_the_runner(definition):
                self.add(module_id(definition.path), max(mark.stage, Stage.IMPORTS), mark.distance + 1, mark.via)

    def _add_each(self, ids: Iterable[str], mark: Mark) -> None:
        numbers, ranks = self.graph.indexed.numbers, self._walk.ranks
        for id in ids:
            if ranks.get(number := numbers[id], _UNREACHED) > mark.stage:
                self._walk.add(number, mark.stage, mark)

    def _follow_edges(self, definition: Definition, edges: Sequence[Edge], sources: Sequence[int], mark: Mark) -> None:
        # Where tests' requests lead to a handler, top-level code that merely names it or its table says no more.
        is_routed = (definition.kind == "function" and self.graph.guesses_at(definition)) or (
            definition.kind == "variable" and mark.distance and self.entry_points.is_route_table(definition)
        )
        lister = self._lister_of(definition, mark) if is_routed else ""
        stage, ranks, onward = mark.stage, self._walk.ranks, Mark(mark.stage, mark.distance + 1, mark.via)
        pages = self.frameworks.page_classes
        is_page = definition.parent in pages if definition.is_function else mark.distance and definition.id in pages
        for place, source in enumerate(sources):  # the hottest loop of a check, so it looks at few of the edges
            if (known := ranks.get(source, _UNREACHED)) > stage:
                edge = edges[place]
                least = _ON_IMPORT if edge.kind == "imports" else _UNSURE if edge.confidence == "possible" else _SURE
                if least >= known or edge.basis in NOT_RUN_BY_TESTS:
                    continue
                if is_page and _only_registers(edge):
                    self.add_all(self.fallbacks.visitors(definition.path), stage, onward.distance, mark.via)
                elif not lister or edge.source != lister or edge.kind != "references":
                    later = onward if least <= stage else Mark(least, onward.distance, onward.via)
                    self._walk.add(source, later.stage, later)

    def _lister_of(self, routed: Definition, mark: Mark) -> str:
        """The code that only declares a handler: its module, or the function around it unless its header calls ours."""
        graph, entry_points = self.graph, self.entry_points
        if mark.distance and routed.id in entry_points.handlers and graph.definitions[routed.parent].is_function:
            header = (edge for edge in graph.outgoing(routed.id) if edge.line < routed.body_line)
            if entry_points.matched_requests and not any(edge.kind == "calls" and edge.is_sure for edge in header):
                return routed.parent
        return module_id(routed.path)

    def _follow_framework_imports(self, path: str, mark: Mark) -> None:
        """A URLconf is also marked where it merely lists a changed view, so its mark does not show that it fails."""
        for importer in map(self.graph.definitions.__getitem__, self.graph.importers(path)):
            if importer.kind == "module" and self.frameworks.imports(importer.path):
                self.add_site(importer.path, mark.stage, mark.via)

    def _follow_conventions(self, definition: Definition, mark: Mark) -> None:
        """Go on from a definition in the ways that no edge shows."""
        graph, path, stage, distance, via = self.graph, definition.path, mark.stage, mark.distance + 1, mark.via
        if guesses := graph.guesses_at(definition, self._guessed):
            self._add_each([guess.source for guess in guesses], Mark(max(stage, Stage.MAY_REACH), distance, via))
        if definition.is_function and stage != Stage.MAY_REACH and self.is_first("function in", path):
            if self.frameworks.of(path).starts(path):
                self.add_site(path, stage, via)
            if self.frameworks.of(path).has_pages(path):
                self.add_all(self.fallbacks.visitors(path), stage, distance, via)
        if definition.kind == "module" and stage == Stage.MAY_REACH and self.frameworks.of(path).has_pages(path):
            self.add_all(self.fallbacks.visitors(path), stage, distance, via)  # it may give them a member's name
        if definition.id in self.entry_points.receivers and self.is_first(
            "receiver", language := graph.files[path].language
        ):
            bodies = (id for it in graph.tests if graph.files[it.path].language == language for id in it.entries[:1])
            self._add_each(
                filter(graph.definitions.__contains__, bodies), Mark(max(stage, Stage.FRAMEWORK), distance, via)
            )
        if not mark.distance and self.frameworks.of(path).calls_early(definition):
            self.add_site(path, stage, via)

        if definition.kind == "module" and is_set_up(graph, path):
            self._add_tests_served_by(path, max(stage, Stage.IMPORTS), via, is_changed=not mark.distance)
        elif graph.files[path].role != "test":
            self.add_all(self.fallbacks.beyond(definition, is_changed=not mark.distance), stage, distance, via)
        elif definition.kind == "module" and not graph.files[path].tests and not self.frameworks.imports(path):
            # It may be a sample program, which some test has the product load by name.
            self.add_all(self.fallbacks.importers_by_name(path), stage, distance, via)

    def _add_tests_served_by(self, path: str, stage: Stage, via: str, *, is_changed: bool) -> None:
        """Start from the tests that the runner may load a set-up file for."""
        if is_changed or may_serve_others(path):
            self.add_nearest_folder(path, stage, via, holds_tests)
        elif self.is_first("beside", folder := dirname(path), stage):
            if files := [*filter(holds_tests, self.files_below(folder))]:
                self.add_files(files, stage, via)
            elif via not in tested_definitions(self.graph):
                # Sample code, which a test further up may load by path. For tested code, this would add too many.
                self.add_nearest_folder(path, stage, via, holds_tests)

    def _is_for_the_runner(self, definition: Definition) -> bool:
        """Top-level test code that nothing uses may be a test that a plugin finds, or a mock that the runner loads."""
        id, path = definition.id, definition.path
        is_plain = definition.kind == "variable" or not definition.traits & Trait.DECORATED
        is_unused = is_plain and id == definition_id(path, definition.title) and not self.is_used(id)
        return is_unused and not self.frameworks.imports(path)


def _only_registers(edge: Edge) -> bool:
    return is_module(edge.source) and (edge.kind == "references" or not edge.is_sure)


def holds_tests(file: FileGraph) -> bool:
    return bool(file.tests)
