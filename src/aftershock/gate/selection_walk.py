"""The backward walk behind test selection. `selection` says what its stages mean, and where it starts."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Final, Literal

from aftershock.gate.loading import Frameworks, is_migration, is_never_imported, is_set_up, may_serve_others
from aftershock.gate.tested import tested_definitions
from aftershock.gate.unseen import Entry, Unseen
from aftershock.languages import tooling_of, toolings, topics
from aftershock.languages.tooling import Framework, Widening
from aftershock.model.change import Mention
from aftershock.model.graph import EVALUATES, LOADS, Basis, Definition, Edge, FileGraph, Graph, module_id, request_name
from aftershock.model.report import Selected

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
_BY_FRAMEWORK: Final = (Basis.CALLBACK, Basis.HOOK)
_NOT_RUN: Final = frozenset({Basis.TYPES, Basis.PROGRAM, Basis.REGISTERS})

Mark = tuple[int, int, str]
"""The stage that found a definition, its distance, and the changed definition or file that it was found for."""


class Walk:
    """Marks each definition once, so that all the stages together are linear in the graph."""

    def __init__(self, graph: Graph, frameworks: Frameworks, unseen: Unseen) -> None:
        self._graph = graph
        self._unseen = unseen
        self._done: set[object] = set()
        """The widenings that need doing only once."""
        self._frameworks = frameworks
        self._sites: set[tuple[Framework, str, int]] = set()
        self._hooked: dict[str, set[str]] = {}
        """By file, the classes whose ordinary methods outside code may call."""
        self._imported_by_framework: dict[str, bool] = {}
        self._entered: set[str] = set()
        self._added: set[tuple[str, int]] = set()
        self._paths = sorted(graph.files)
        self._queues: list[deque[tuple[str, int, str]]] = [deque() for _ in STAGES]
        self._queued: dict[str, int] = {}
        """The earliest stage in which an edge has led to each definition."""
        self._marks: dict[str, Mark] = {}
        self._guessed: set[tuple[str, str, bool]] = set()
        self._folders: set[tuple[str | int, ...]] = set()
        self._widened: dict[tuple[str, str, Widening], bool] = {}
        self._started_by: dict[str, list[str]] = defaultdict(list)
        self._imports_asset: dict[str, list[FileGraph]] = defaultdict(list)
        for file in graph.files.values():
            for started in file.startup:
                self._started_by[started].append(file.path)
            for asset in file.assets:
                self._imports_asset[asset].append(file)

    def add(self, id: str, stage: int, distance: int, via: str) -> None:
        if id not in self._marks:
            self._queues[stage].append((id, distance, via))

    def add_importers(self, starts: list[tuple[str, str]]) -> None:
        """Start from the files that, when imported, call some definitions. Each comes with what it stands for."""
        seen = {id for id, _ in starts}
        for id, via in starts:
            for path in self._started_by.get(id, ()):
                self.add(module_id(path), IMPORTS, 1, via)
            for edge in self._graph.incoming(id):
                if edge.kind == "calls" and edge.confidence != "possible" and edge.source not in seen:
                    seen.add(edge.source)
                    starts.append((edge.source, via))

    def add_type_checked(self, path: str, via: str) -> None:
        """Start from all that imports a file, if only for its types, since a runner may check those as it loads."""
        order = [module_id(path)] if self._is_first(("types", module_id(path))) else []
        for id in order:  # grows as it goes
            for edge in self._graph.incoming(id):
                if edge.kind == "imports" and self._is_first(("types", edge.source)):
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
        if importers := self._imports_asset.get(path):
            self.add_files(importers, NAMES, path)
        else:
            self._add_folder(path, DATA, path, "source", settled)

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
        self._add_importers_of(tuple(suffix for suffix in suffixes if path.endswith(suffix)), stage, via)

    def _add_importers_of(self, suffixes: tuple[str, ...], stage: int, via: str) -> None:
        if suffixes and self._is_first((suffixes, stage)):
            imported = (asset for asset in self._imports_asset if asset.endswith(suffixes))
            self.add_files((file for asset in imported for file in self._imports_asset[asset]), stage, via)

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
        return definition.id in self._entries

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
        return marks

    @cached_property
    def _entries(self) -> set[str]:
        return set(chain.from_iterable(test.entries for test in self._graph.tests))

    def _follow_edges(self, definition: Definition, edges: Sequence[Edge], stage: int, distance: int, via: str) -> None:
        queued, queues = self._queued, self._queues
        if definition.kind == "module":
            for edge in edges:
                if edge.kind == "imports" and edge.basis != Basis.TYPES:
                    self._reach_importer(edge.source, stage, via)
        elif definition.kind == "function" and self._graph.guesses_at(definition):
            # Where tests' requests lead to a handler, top-level code that merely names it says nothing more.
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
            self._widen(definition, stage, distance, via)
        is_unused = definition.kind not in ("module", "variable") and self._has_no_caller(definition)
        if is_unused:
            self._reach_unseen_callers(definition, unsure, distance, via)
        if (is_unused or definition.kind == "module") and self._may_be_imported_by_name(definition.path):
            self._add_guessers(LOADS, definition, on_import, distance, via)

    def _widen(self, definition: Definition, stage: int, distance: int, via: str) -> None:
        """Where code that we cannot see may start a definition, go on to the tests that may drive that code."""
        graph, unseen, path = self._graph, self._unseen, definition.path
        unsure, entry = max(stage, MAY_REACH), unseen.entry(definition)
        holder = graph.definitions.get(definition.parent)
        if is_migration(path) and self._is_discovered(path):
            language = graph.files[path].language
            if self._is_first(("migration", language)):
                users = (file for file in graph.files.values() if file.tests and file.language == language)
                self.add_files(users, unsure, via)
        if entry is Entry.TEXT:
            self._add_importers_of(tooling_of(path).used_from, unsure, via)
        if entry is Entry.DECORATOR and any(it.basis in _BY_FRAMEWORK for it in graph.incoming(definition.id)):
            return  # the graph has the framework's calls
        if entry is Entry.REQUEST:
            self._add_once("unmatched", unseen.unmatched_requests, unsure, distance, via)
            if not unseen.matched_requests:
                self.add_loaders(definition, stage, distance, via)
        elif entry and holder and holder.kind == "class" and definition.is_function:
            self.add(holder.id, unsure, distance, via)
        elif entry is Entry.TEXT:
            self._add_guessers(request_name(topics.TEMPLATE), definition, unsure, distance, via)
            if not unseen.has_user(definition):
                self.add_loaders(definition, stage, distance, via)
        elif entry or (distance > 1 and unseen.is_registered(definition)):
            self.add_loaders(definition, stage, distance, via)
            if self._is_discovered(path):  # so it is loaded once the program runs
                requests = chain(unseen.matched_requests, unseen.unmatched_requests)
                self._add_once("requests", requests, unsure, distance, via)

    def add_loaders(self, definition: Definition, stage: int, distance: int, via: str) -> None:
        """Start from whatever loads a definition: the importers of its file, and the users of its class."""
        self.add(module_id(definition.path), max(stage, IMPORTS), distance, via)
        if definition.kind == "method":
            self.add(definition.parent, max(stage, MAY_REACH), distance, via)

    def _add_guessers(self, name: str, definition: Definition, stage: int, distance: int, via: str) -> None:
        """Start from the code in a definition's own language that evaluates text, say, or renders a template."""
        key = self._graph.files[definition.path].language, name, True
        self._add_once(key, (guess.source for guess in self._graph.guesses_for(key)), stage, distance, via)

    def _is_discovered(self, path: str) -> bool:
        """Whether nothing that we know loads a file, so that some framework may find it by itself."""
        return is_never_imported(self._graph, path) and not self._frameworks.of(path).imports(path)

    def _add_once(self, key: object, ids: Iterable[str], stage: int, distance: int, via: str) -> None:
        if self._is_first(key):
            for id in ids:
                self.add(id, stage, distance, via)

    def _is_first(self, key: object) -> bool:
        is_first = key not in self._done
        self._done.add(key)
        return is_first

    def _may_be_imported_by_name(self, path: str) -> bool:
        file, edges = self._graph.files[path], self._graph.incoming(module_id(path))
        if file.tests or file.role == "auxiliary" or path.rpartition("/")[2] == tooling_of(path).program_file:
            return False
        return not any(edge.kind == "imports" and edge.basis == Basis.WRITTEN for edge in edges)

    def _has_no_caller(self, definition: Definition) -> bool:
        graph = self._graph
        is_production = graph.files[definition.path].role == "production"
        is_called = self.is_used(definition) or graph.guesses_at(definition) or self._unseen.is_handler(definition)
        return is_production and not is_called

    def _reach_unseen_callers(self, definition: Definition, stage: int, distance: int, via: str) -> None:
        """What nothing is seen to use may be run by generated code, a template, or whatever has its class."""
        self._add_guessers(EVALUATES, definition, stage, distance, via)
        if definition.path not in self._hooked:
            edges, special = self._graph.files[definition.path].edges, tooling_of(definition.path).special_suffixes
            self._hooked[definition.path] = {
                edge.source for edge in edges if edge.basis == Basis.HOOK and not edge.target.endswith(special)
            }
        if definition.kind == "method" and definition.parent in self._hooked[definition.path]:
            self.add(definition.parent, stage, distance, via)  # its outside base may be told its name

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
