"""The backward walk behind test selection. `starts` says where it begins."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import repeat
from typing import Final, NamedTuple

from aftershock.frameworks.loading import Loaders
from aftershock.gate.reach.conventions import is_set_up, may_serve_others
from aftershock.gate.reach.entry_points import EntryPoints, InText
from aftershock.gate.reach.tested import tested_definitions
from aftershock.gate.selection.fallbacks import Fallbacks, Start
from aftershock.gate.selection.projects import Projects
from aftershock.gate.selection.stages import Stage
from aftershock.model.change import Change
from aftershock.model.facts import Trait
from aftershock.model.graph import (
    IMPORTS,
    NOT_RUN_BY_TESTS,
    Definition,
    Edge,
    FileGraph,
    Graph,
    GuessKey,
    definition_id,
    edges_where,
    is_module,
    module_id,
)
from aftershock.model.graph.relation import Sorts, ends_of
from aftershock.model.paths import ancestors, dirname


def _least_stage(edge: Edge) -> Stage | None:
    """The earliest that a test can have which is found through an edge."""
    if edge.basis in NOT_RUN_BY_TESTS:
        return None
    return Stage.IMPORTS if edge.kind == "imports" else Stage.REACHES if edge.is_sure else Stage.MAY_REACH


def _edges_of(stage: Stage) -> Sorts:
    return edges_where(lambda edge: _least_stage(edge) is stage)


_EDGES: Final = {stage: _edges_of(stage) for stage in (Stage.REACHES, Stage.MAY_REACH, Stage.IMPORTS)}


class Mark(NamedTuple):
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
    """Dijkstra's algorithm, which gives each definition its least `Mark`.

    It takes all that share a mark together, as a set of numbers. It marks each definition once, so all the stages
    together are linear in the graph.
    """

    def __init__(self, graph: Graph, change: Change, stops: Stops | None = None) -> None:
        self.stops = stops
        self.graph = graph
        removed = {it.definition.id for it in change.definitions if it.change == "removed"}
        self.frameworks = Loaders(graph, removed) if removed else graph.derived(Loaders)
        self.entry_points = graph.derived(EntryPoints)
        self._projects = Projects(graph, change.projects)
        self.fallbacks = Fallbacks(graph, self.frameworks, InText.of(change), self._projects)
        self.marks: dict[str, Mark] = {}
        self.starts: set[str] = set()
        """What it came to in some other way than from a callee: a test is selected for running one of these."""
        self._visited: set[int] = set()
        self._waiting: dict[Mark, set[int]] = {}
        self._order: list[Mark] = []
        self._paths, self._in_tests = sorted(graph.files), graph.derived(_test_paths)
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
            self._add_numbers([self.graph.indexed.numbers[id]], Mark(stage, distance, via))

    def add_all(self, starts: Iterable[Start], stage: Stage, distance: int, via: str) -> None:
        for id, least in dict.fromkeys(starts):
            self.add(id, max(stage, least), distance, via)

    def add_files(self, files: Iterable[FileGraph], stage: Stage, via: str) -> None:
        new = (file for file in files if self.is_first("file", file.path, stage))
        ids = [definition.id for file in new for definition in file.definitions]
        self.starts.update(ids)
        self._add_numbers(self.graph.indexed.numbered(ids), Mark(stage, 1, via))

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
        return id in self.graph.test_entries or self.graph.has_user(id)

    def run(self) -> None:
        """Mark all that depends on what has been added."""
        graph, name = self.graph, self.graph.indexed.ids.__getitem__
        while self._order:
            mark = heappop(self._order)
            found = self._waiting.pop(mark) - self._visited
            self._visited |= found
            if self.stops:
                stopped = {id for id in graph.indexed.named(found) if self.stops.is_stop(graph.definitions[id])}
                for id in sorted(stopped):
                    self.stops.met.setdefault(id, mark.via)
                found -= graph.indexed.numbered(stopped)
            # Neighbouring numbers' ids lie together in memory, so sorting them saves more than it costs.
            self.marks.update(zip(map(name, sorted(found)), repeat(mark)))
            notable = sorted(map(name, sorted(found - graph.derived(_plain_test_code))))
            definitions = [*map(graph.definitions.__getitem__, notable)]
            self._follow_edges(found, definitions, mark)
            self._follow_modules([it for it in definitions if it.kind == "module"], mark)
            self._follow_conventions(definitions, mark)

    def _add_numbers(self, numbers: Iterable[int], mark: Mark) -> None:
        if mark not in self._waiting:
            self._waiting[mark] = set()
            heappush(self._order, mark)
        self._waiting[mark].update(numbers)

    def _follow_edges(self, found: set[int], definitions: Sequence[Definition], mark: Mark) -> None:
        graph, pages, keyed = self.graph, self.frameworks.page_classes, self.graph.guess_keys_by_id
        # Where tests' requests lead to a handler, top-level code that merely names it or its table says no more.
        routed = {it.id for it in definitions if it.kind == "function" and it.id in keyed and graph.guesses_at(it)}
        if mark.distance and (tables := self.entry_points.route_tables):
            routed.update([it.id for it in definitions if it.kind == "variable" and it.id in tables])
        paged = {it.id for it in definitions if it.parent in pages and it.is_function}
        if mark.distance:
            paged.update([it.id for it in definitions if it.id in pages])
        for id in sorted(routed | paged):
            definition = graph.definitions[id]
            self._follow_each(definition, self._lister_of(definition, mark) if id in routed else "", id in paged, mark)
        arcs = graph.indexed.edges.backward.joined(found - graph.indexed.numbered(routed | paged))
        for least, sorts in _EDGES.items():
            if users := ends_of(arcs, sorts) - self._visited:
                self._add_numbers(users, Mark(max(least, mark.stage), mark.distance + 1, mark.via))

    def _follow_each(self, definition: Definition, lister: str, is_page: bool, mark: Mark) -> None:
        stage, distance, via = mark.stage, mark.distance + 1, mark.via
        for edge in self.graph.incoming(definition.id):
            if (least := _least_stage(edge)) is None:
                continue
            if is_page and _only_registers(edge):
                self.add_all(self.fallbacks.visitors(definition.path), stage, distance, via)
            elif (edge.source != lister or edge.kind != "references") and edge.source not in self.marks:
                self._add_numbers([self.graph.indexed.numbers[edge.source]], Mark(max(least, stage), distance, via))

    def _lister_of(self, routed: Definition, mark: Mark) -> str:
        """The code that only declares a handler: its module, or the function around it unless its header calls ours."""
        graph, entry_points = self.graph, self.entry_points
        if mark.distance and routed.id in entry_points.handlers and graph.definitions[routed.parent].is_function:
            header = (edge for edge in graph.outgoing(routed.id) if edge.line < routed.body_line)
            if entry_points.matched_requests and not any(edge.kind == "calls" and edge.is_sure for edge in header):
                return routed.parent
        return module_id(routed.path)

    def _follow_modules(self, modules: Sequence[Definition], mark: Mark) -> None:
        graph, stage, distance, via = self.graph, mark.stage, mark.distance + 1, mark.via
        indexed = graph.indexed
        importers = indexed.named(indexed.edges.backward.ends(indexed.numbered(it.id for it in modules), IMPORTS))
        self.starts.update([it.id for it in modules], importers)
        # A URLconf is also marked where it merely lists a changed view, so its mark does not show that it fails.
        for importer in map(graph.definitions.__getitem__, sorted(importers)):
            if importer.kind == "module" and self.frameworks.imports(importer.path):
                self.add_site(importer.path, stage, via)
        for module in modules:
            path = module.path
            if stage == Stage.MAY_REACH and self.frameworks.of(path).has_pages(path):
                self.add_all(self.fallbacks.visitors(path), stage, distance, via)  # it may give them a member's name
            if is_set_up(graph, path):
                self._add_tests_served_by(path, max(stage, Stage.IMPORTS), via, is_changed=not mark.distance)
            elif path not in self._in_tests:
                self.add_all(self.fallbacks.beyond([module], is_changed=not mark.distance), stage, distance, via)
            elif not graph.files[path].tests and not self.frameworks.imports(path):
                # It may be a sample program, which some test has the product load by name.
                self.add_all(self.fallbacks.importers_by_name(path), stage, distance, via)

    def _follow_conventions(self, definitions: Sequence[Definition], mark: Mark) -> None:
        """Go on from some definitions in the ways that no edge shows."""
        graph, stage, distance, via = self.graph, mark.stage, mark.distance + 1, mark.via
        keyed, receivers, in_tests = graph.guess_keys_by_id, self.entry_points.receivers, self._in_tests
        for it in definitions:
            if it.kind in ("variable", "function") and it.path in in_tests and self._is_for_the_runner(it):
                self.add(module_id(it.path), max(stage, Stage.IMPORTS), distance, via)
        definitions = [it for it in definitions if it.path not in in_tests or it.kind in ("module", "function")]
        if keys := {key for it in definitions if it.id in keyed for key in keyed[it.id]} - self._guessed:
            self._guessed |= keys
            self._add_numbers(graph.guessers(keys), Mark(max(stage, Stage.MAY_REACH), distance, via))
        for path in sorted({it.path for it in definitions if it.is_function} if stage != Stage.MAY_REACH else ()):
            if self.is_first("function in", path):
                if self.frameworks.of(path).starts(path):
                    self.add_site(path, stage, via)
                if self.frameworks.of(path).has_pages(path):
                    self.add_all(self.fallbacks.visitors(path), stage, distance, via)
        for language in {graph.files[it.path].language for it in definitions if it.id in receivers}:
            if self.is_first("receiver", language):
                suites = (file.tests for file in graph.files.values() if file.language == language)
                bodies = [it.entries[0] for tests in suites for it in tests if it.entries]
                numbers = graph.indexed.numbered(filter(graph.definitions.__contains__, bodies))
                self._add_numbers(numbers, Mark(max(stage, Stage.FRAMEWORK), distance, via))
        for it in () if mark.distance else definitions:
            if self.frameworks.of(it.path).calls_early(it):
                self.add_site(it.path, stage, via)
        product = [it for it in definitions if it.kind != "module" and it.path not in in_tests]
        self.add_all(self.fallbacks.beyond(product, is_changed=not mark.distance), stage, distance, via)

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
        if not is_module(definition.parent):
            return False
        is_plain = definition.kind == "variable" or not definition.traits & Trait.DECORATED
        is_unused = is_plain and id == definition_id(path, definition.title) and not self.is_used(id)
        return is_unused and not self.frameworks.imports(path)


def _test_paths(graph: Graph) -> set[str]:
    return {path for path, file in graph.files.items() if file.role == "test"}


def _plain_test_code(graph: Graph) -> set[int]:
    """The tests' classes and their members. They are most of the definitions, and only edges lead from them."""
    files, pages = map(graph.files.__getitem__, graph.derived(_test_paths)), graph.derived(Loaders).page_classes
    plain = [
        it.id
        for file in files
        for module in [module_id(file.path)]
        for it in file.definitions
        if (it.kind in ("method", "class") or (it.kind == "variable" and it.parent != module))
        and it.parent not in pages
    ]
    return graph.indexed.numbered(plain) - graph.indexed.numbered([*pages, *graph.derived(EntryPoints).route_tables])


def _only_registers(edge: Edge) -> bool:
    return is_module(edge.source) and (edge.kind == "references" or not edge.is_sure)


def holds_tests(file: FileGraph) -> bool:
    return bool(file.tests)
