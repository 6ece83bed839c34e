"""The backward walk behind test selection. `selection` says what its stages mean, and where it starts."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Final, Literal

from aftershock.gate.reach.conventions import Frameworks, is_set_up, may_serve_others
from aftershock.gate.reach.entry_points import Unseen
from aftershock.gate.reach.tested import tested_definitions
from aftershock.gate.selection.fallbacks import Start, Widener
from aftershock.languages import toolings
from aftershock.languages.common.project.tooling import Framework, Widening
from aftershock.model.answers.report import Selected
from aftershock.model.change import Mention
from aftershock.model.facts import Trait
from aftershock.model.graph import Basis, Definition, Edge, FileGraph, Graph, GuessKey, definition_id, module_id

STAGES: Final[tuple[Selected, ...]] = (
    "changed",
    "reaches",
    "may_reach",
    "imports",
    "names",
    "framework",
    "unanalysed",
    "data",
    "policy",
    "configuration",
)
CHANGED, REACHES, MAY_REACH, IMPORTS, NAMES, FRAMEWORK, UNANALYSED, DATA, POLICY, CONFIGURATION = range(len(STAGES))

_NEVER: Final = len(STAGES)
_NOT_RUN: Final = frozenset({Basis.TYPES, Basis.PROGRAM, Basis.REGISTERS})

Mark = tuple[int, int, str]
"""The stage that found a definition, its distance, and the changed definition or file that it was found for."""


class Walk:
    """Marks each definition once, so that all the stages together are linear in the graph."""

    def __init__(self, graph: Graph, frameworks: Frameworks, unseen: Unseen) -> None:
        self._graph = graph
        self._unseen = unseen
        self._widener = Widener(graph, frameworks, unseen)
        self._type_checked: set[str] = set()
        self._frameworks = frameworks
        self._sites: set[tuple[Framework, str, int]] = set()
        self._imported_by_framework: dict[str, bool] = {}
        self._entered: set[str] = set()
        self._added: set[tuple[str, int]] = set()
        self._paths = sorted(graph.files)
        self._queues: list[deque[tuple[str, int, str]]] = [deque() for _ in STAGES]
        self._queued: dict[str, int] = {}
        """The earliest stage in which an edge has led to each definition."""
        self._marks: dict[str, Mark] = {}
        self._guessed: set[GuessKey] = set()
        self._folders: set[tuple[str | int, ...]] = set()
        self._widened: dict[tuple[str, str, Widening], bool] = {}
        self._imports_asset: dict[str, list[FileGraph]] = defaultdict(list)
        for file in graph.files.values():
            for asset in file.assets:
                self._imports_asset[asset].append(file)

    def add(self, id: str, stage: int, distance: int, via: str) -> None:
        if id not in self._marks:
            self._queues[stage].append((id, distance, via))

    def add_all(self, starts: Iterable[Start], stage: int, distance: int, via: str) -> None:
        for id, why in starts:
            self.add(id, max(stage, STAGES.index(why)), distance, via)

    def add_importers(self, starts: list[tuple[str, str]]) -> None:
        """Start from the files that, when imported, call some definitions. Each comes with what it stands for."""
        seen = {id for id, _ in starts}
        for id, via in starts:
            for module in self._graph.started_by.get(id, ()):
                self.add(module, IMPORTS, 1, via)
            for edge in self._graph.incoming(id):
                if edge.kind == "calls" and edge.confidence != "possible" and edge.source not in seen:
                    seen.add(edge.source)
                    starts.append((edge.source, via))

    def add_type_checked(self, path: str, via: str) -> None:
        """Start from all that imports a file, if only for its types, since a runner may check those as it loads."""
        order = [module_id(path)]
        for id in order:  # grows as it goes
            for edge in self._graph.incoming(id):
                if edge.kind == "imports" and edge.source not in self._type_checked:
                    self._type_checked.add(edge.source)
                    self.add(edge.source, IMPORTS, 1, via)
                    order.append(edge.source)

    def add_files(self, files: Iterable[FileGraph], stage: int, via: str) -> None:
        for file in files:
            if (file.path, stage) not in self._added:
                self._added.add((file.path, stage))
                self._queues[stage] += [(it.id, 1, via) for it in file.definitions if it.id not in self._marks]

    def add_widened(self, path: str, language: str, rule: Widening, folder: str) -> bool:
        """Start from a language's code in the nearest folder that has any. False if the repository has none."""
        stage = CONFIGURATION if rule.is_build else DATA
        key = (folder, language, rule)
        if key not in self._widened:
            while True:
                own = (file for file in self._below(folder) if file.language == language)
                files = [file for file in own if file.tests or not rule.tests_only]
                if files or not folder:
                    break
                folder = folder.rpartition("/")[0]
            self.add_files(files, stage, path)
            self._widened[key] = bool(files)
        return self._widened[key]

    def add_data(self, path: str, settled: tuple[str, ...]) -> None:
        """`settled` are the languages whose own rules have told what depends on the file."""
        if not self.add_asset(path):
            self._add_folder(path, DATA, path, "source", settled)

    def add_asset(self, path: str) -> bool:
        """Start from the source that imports a file which is no source. False if there is none."""
        self.add_files(self._imports_asset.get(path, ()), NAMES, path)
        return path in self._imports_asset

    def add_mention(self, mention: Mention) -> None:
        """Start from the code that names a file. A name in a field or at the top level is also used on import."""
        around = [
            it for it in self._graph.files[mention.path].definitions if it.start_line <= mention.line <= it.end_line
        ]
        functions = [it for it in around if it.is_function]
        if functions:
            around = [max(functions, key=lambda it: it.start_line)]
        else:
            self.add(module_id(mention.path), NAMES, 1, mention.file)
        for definition in around:
            self.add(definition.id, NAMES, 0, mention.file)

    def add_unanalysed(self, path: str) -> None:
        """Start from all that the file last defined, or else from the nearest code that some test gets to."""
        if path in self._in_use:
            self.add_files([self._graph.files[path]], UNANALYSED, path)
        else:
            self._add_folder(path, UNANALYSED, path, "in use")
        self.add_files(self._imports_asset.get(path, ()), UNANALYSED, path)
        self.add_unread_importers(path, UNANALYSED, path)

    def add_unread_importers(self, path: str, stage: int, via: str) -> None:
        """Start from the source that imports any component like this one, since those import each other unseen."""
        suffixes = (suffix for tooling in toolings().values() for suffix in tooling.used_from)
        if kinds := tuple(suffix for suffix in suffixes if path.endswith(suffix)):
            self.add_all(self._widener.importers_of(kinds), stage, 1, via)

    def add_site(self, path: str, stage: int, via: str) -> None:
        """Start from the tests that a framework may load a file for."""
        framework = self._frameworks.of(path)
        site = framework.site_of(path)
        if (framework, site, stage) not in self._sites:
            self._sites.add((framework, site, stage))
            for file in framework.tests_of(site):
                self.add(module_id(file.path), max(stage, FRAMEWORK), 1, via)

    def add_set_up(self, path: str, stage: int, via: str) -> None:
        self._add_folder(path, stage, via, "tests")

    def is_used(self, definition: Definition) -> bool:
        for edge in self._graph.incoming(definition.id):
            if edge.source != definition.id:
                return True
        return definition.id in self._graph.test_entries

    def run(self) -> dict[str, Mark]:
        graph, marks = self._graph, self._marks
        definitions, incoming = graph.definitions, graph.incoming
        in_tests = {path for path, file in graph.files.items() if file.role == "test"}
        for stage, queue in enumerate(self._queues):
            while queue:
                id, distance, via = queue.popleft()
                if id in marks or (definition := definitions.get(id)) is None:
                    continue
                marks[id] = (stage, distance, via)
                if edges := incoming(id):
                    self._follow_edges(definition, edges, stage, distance + 1, via)
                # Most definitions are the members of test classes, which only edges lead from.
                if definition.path not in in_tests or definition.kind in ("module", "function"):
                    self._spread(definition, stage, distance + 1, via)
                if definition.path in in_tests and self._is_for_the_runner(definition):
                    self.add(module_id(definition.path), max(stage, IMPORTS), distance + 1, via)
        return marks

    def _is_for_the_runner(self, definition: Definition) -> bool:
        """Top-level test code that nothing uses may be a test that a plugin finds, or a mock that the runner loads."""
        path, kind = definition.path, definition.kind
        is_plain = kind == "variable" or (kind == "function" and not definition.traits & Trait.DECORATED)
        if not is_plain or self.is_used(definition) or definition.id != definition_id(path, definition.title):
            return False
        return not self._frameworks.of(path).imports(path)

    def _follow_edges(self, definition: Definition, edges: Sequence[Edge], stage: int, distance: int, via: str) -> None:
        queued, queues = self._queued, self._queues
        if definition.kind == "module":
            for edge in edges:
                if edge.kind == "imports" and edge.basis != Basis.TYPES:
                    self._reach_importer(edge.source, stage, via)
        elif (definition.kind == "function" and self._graph.guesses_at(definition)) or (
            distance > 1 and self._unseen.is_route_table(definition)
        ):
            # Where tests' requests lead to a handler, top-level code that merely names it or its table says no more.
            module = module_id(definition.path)
            edges = [edge for edge in edges if edge.kind != "references" or edge.source != module]
        unsure, on_import = max(stage, MAY_REACH), max(stage, IMPORTS)
        for edge in edges:
            known = queued.get(edge.source, _NEVER)
            if known > stage and edge.basis not in _NOT_RUN:
                later = on_import if edge.kind == "imports" else unsure if edge.confidence == "possible" else stage
                if later < known:
                    queued[edge.source] = later
                    queues[later].append((edge.source, distance, via))

    def _spread(self, definition: Definition, stage: int, distance: int, via: str) -> None:
        """Go on from a definition in the ways that no edge shows."""
        graph = self._graph
        unsure, on_import = max(stage, MAY_REACH), max(stage, IMPORTS)
        for guess in graph.guesses_at(definition, self._guessed):
            self.add(guess.source, unsure, distance, via)

        if definition.is_function and stage != MAY_REACH:
            self._reach_function_in(definition.path, stage, distance, via)
        if definition.kind == "module" and is_set_up(graph, definition.path):
            if may_serve_others(definition.path) or distance == 1:
                self.add_set_up(definition.path, on_import, via)
            else:
                self._add_tests_beside(definition.path, on_import, via)
        elif graph.files[definition.path].role != "test":
            self.add_all(self._widener.beyond(definition, is_changed=distance == 1), stage, distance, via)
        elif definition.kind == "module" and self._may_be_sample(definition.path):
            self.add_all(self._widener.importers_by_name(definition.path), stage, distance, via)

    def _may_be_sample(self, path: str) -> bool:
        """Of test code: whether it may be a program that some test has the product load by name."""
        return not self._graph.files[path].tests and not self._frameworks.of(path).imports(path)

    def _add_tests_beside(self, path: str, stage: int, via: str) -> None:
        if (folder := path.rpartition("/")[0], stage, "beside") not in self._folders:
            self._folders.add((folder, stage, "beside"))
            if files := [file for file in self._below(folder) if file.tests]:
                self.add_files(files, stage, via)
            elif via not in tested_definitions(self._graph):
                # Sample code, which a test further up may load by path. For tested code, this would add too many.
                self.add_set_up(path, stage, via)

    def _reach_function_in(self, path: str, stage: int, distance: int, via: str) -> None:
        if path not in self._entered:
            self._entered.add(path)
            if self._frameworks.of(path).starts(path):
                self.add_site(path, stage, via)
            for driver in self._frameworks.of(path).drivers_of(path):
                self.add(driver, max(stage, FRAMEWORK), distance, via)

    def _reach_importer(self, id: str, stage: int, via: str) -> None:
        """A URLconf is also marked when it merely lists a changed view, so being marked does not show that it fails."""
        importer = self._graph.definitions.get(id)
        if importer and importer.kind == "module":
            if id not in self._imported_by_framework:
                self._imported_by_framework[id] = self._frameworks.of(importer.path).imports(importer.path)
            if self._imported_by_framework[id]:
                self.add_site(importer.path, stage, via)

    def _add_folder(
        self, path: str, stage: int, via: str, holding: Literal["source", "in use", "tests"], but: tuple[str, ...] = ()
    ) -> None:
        """Start from the files of some kind in the nearest folder around a path that holds any."""
        folder = path
        while folder:
            folder = folder.rpartition("/")[0]
            if (folder, stage, holding, *but) in self._folders:
                return
            self._folders.add((folder, stage, holding, *but))
            files = [
                file
                for file in self._below(folder)
                if file.tests or holding == "source" or (holding == "in use" and file.path in self._in_use)
            ]
            if files:
                self.add_files((file for file in files if file.language not in but), stage, via)
                return

    @cached_property
    def _in_use(self) -> set[str]:
        """The files that hold a definition from which this walk is sure to get to a test."""
        graph = self._graph
        seen = {id for test in graph.tests for id in (module_id(test.path), *test.entries)}
        reached = list(seen)
        for id in reached:
            for edge in graph.outgoing(id):
                if edge.basis != Basis.TYPES and edge.target not in seen:
                    seen.add(edge.target)
                    reached.append(edge.target)
        return {graph.definitions[id].path for id in seen if id in graph.definitions}

    def _below(self, folder: str) -> Iterator[FileGraph]:
        paths = self._paths
        if folder:  # "0" is the character after "/"
            paths = paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")]
        return (self._graph.files[path] for path in paths)
