"""Find the untested functions that a test may run all the same, through a caller that the graph does not show.

One breadth-first search goes backwards from the gaps through untested code, and stops at each entry point that the
tests may set off. A second goes forwards from those, and gives each gap its nearest one. Every definition is passed
once in each. We err towards finding a caller, since a false gap blocks a merge.
"""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator
from functools import cache, cached_property, partial

from aftershock.frameworks.loading import Loaders
from aftershock.gate.reach.conventions import is_never_imported, is_program, is_set_up
from aftershock.gate.reach.entry_points import Entry, EntryPoints, InText
from aftershock.languages import tooling_of
from aftershock.model.change import Change
from aftershock.model.facts import Trait
from aftershock.model.graph import EVALUATES, LOADS, RUNS_UNSEEN, TEMPLATES, Basis, Definition, Edge, Graph, module_id
from aftershock.model.graph.traversal import breadth_first, roots_of


def hidden_callers(graph: Graph, change: Change, gaps: Iterable[str], tested: Container[str]) -> dict[Hashable, Entry]:
    """By id, how unseen code may run each of the gaps that it may run at all."""
    callers = _Callers(graph, InText.of(change), tested)
    entries: dict[Hashable, Entry] = {}
    callees: dict[Hashable, list[Hashable]] = defaultdict(list)

    def untested_callers(id: str) -> Iterator[str]:
        definition = graph.definitions[id]
        if entry := callers.entry(definition):
            entries[id] = entry
            return
        calls: list[tuple[str, Hashable]] = [(caller, id) for caller in callers.of(definition)]
        # Methods of one name share their guesses, so the guesses lead to a node for the name, and that to each method.
        for key in graph.guess_keys(definition) if definition.kind == "method" else ():
            if key not in callees:
                calls += ((guess.source, key) for guess in graph.guesses_for(key))
            callees[key].append(id)
        for caller, callee in calls:
            if caller not in tested:
                callees[caller].append(callee)
                yield caller

    breadth_first(gaps, untested_callers)
    return {node: entries[root] for node, root in roots_of(breadth_first(entries, callees.__getitem__)).items()}


class _Callers:
    def __init__(self, graph: Graph, in_text: InText, tested: Container[str]) -> None:
        self._graph, self._in_text, self._tested = graph, in_text, tested
        self._entry_points = entry_points = graph.derived(EntryPoints)
        self._frameworks = graph.derived(Loaders)
        self._is_never_imported = cache(partial(is_never_imported, graph))
        self._has_tested_user: dict[tuple[str, str], bool] = {}
        spawns, self._evaluates = (
            any(guess.source in tested for guess in graph.guesses_named(name)) for name in (RUNS_UNSEEN, EVALUATES)
        )
        self._loads = {graph.file_of(it.source).language for it in graph.guesses_named(LOADS) if it.source in tested}
        """The languages in which tested code imports a computed name."""
        self._program = Entry.BROWSER if entry_points.browser_tests else Entry.PROCESS if spawns else None
        """How the tests may run a whole program, and so whatever that starts with or serves."""

    def entry(self, definition: Definition) -> Entry | None:
        """How the tests may set a definition off directly, unseen."""
        graph, entry_points, path = self._graph, self._entry_points, definition.path
        if definition.kind == "module":
            return self._module_entry(path)
        if graph.files[path].role == "test":
            return None
        entry, edges = entry_points.entry(definition, self._in_text), graph.incoming(definition.id)
        if entry is Entry.REQUEST:
            return entry if self._has_unmatched_request or any(map(self._may_request, edges)) else self._program
        if entry:
            return entry
        if definition.kind == "class" and definition.traits & Trait.ANNOTATED:
            return Entry.DECORATOR  # a dependency-injection container may make it
        if any(map(self._may_call, edges)):
            return Entry.HOOK
        for key, users in entry_points.unresolved_users(definition.path, [definition]):
            if key not in self._has_tested_user:
                self._has_tested_user[key] = any(user in self._tested for user in users)
            if self._has_tested_user[key]:
                return Entry.EVALUATION
        if not definition.is_function or entry_points.has_user(definition):
            return None
        # Where there are components, a page is found by its file, and nothing names what that exports.
        is_page = self._program is Entry.BROWSER and tooling_of(path).component_suffixes
        if self._program and (is_page or definition.title == "main"):
            return self._program
        is_plugin = graph.files[path].language in self._loads and self._is_never_imported(path)
        return Entry.EVALUATION if self._evaluates or is_plugin else None

    def of(self, definition: Definition) -> Iterator[str]:
        """The definitions whose running may run this one."""
        graph = self._graph
        edges = [edge for edge in graph.incoming(definition.id) if edge.basis not in (Basis.TYPES, Basis.REMOTE)]
        if definition.id in self._entry_points.handlers:
            if self._entry_points.matched_requests:  # those show which handlers run, and registering one does not
                edges = [edge for edge in edges if edge.kind == "calls"]
            else:
                yield module_id(definition.path)
        for edge in edges:
            if edge.basis == Basis.PROGRAM and not self._program:
                continue
            yield edge.source
            user = graph.definitions[edge.source]
            if user.kind == "variable" and user.id != definition.parent:
                yield module_id(user.path)  # its value is made on import, and may be registered then
            if edge.basis == Basis.DISPATCH and edge.source in self._tested:
                yield definition.parent  # the override runs as soon as something makes an instance
        yield from graph.started_by.get(definition.id, ())

    def _may_request(self, edge: Edge) -> bool:
        is_unsure = not edge.is_sure or edge.basis == Basis.REMOTE
        return is_unsure and edge.source in self._tested and self._graph.role(edge.source) == "test"

    def _may_call(self, edge: Edge) -> bool:
        """A test's own incidental edge is a mention or a mock, which runs nothing."""
        escapes = edge.basis == Basis.INCIDENTAL and self._graph.role(edge.source) != "test"
        return edge.source in self._tested and (escapes or edge.basis == Basis.REFLECTED)

    def _module_entry(self, path: str) -> Entry | None:
        graph, file = self._graph, self._graph.files[path]
        if file.language == TEMPLATES and not self._entry_points.is_named(graph.definitions[module_id(path)]):
            return Entry.TEXT  # a framework may render it by a name of its own
        is_loaded = (
            any(not test.skipped for test in file.tests)
            or is_set_up(graph, path)
            or any(edge.source in self._tested for edge in graph.incoming(module_id(path)) if edge.basis != Basis.TYPES)
            or self._frameworks.imports(path)
            or (file.language in self._loads and not is_program(path) and not graph.importers(path, by_name=True))
        )
        if is_loaded and graph.tests:
            return Entry.IMPORT
        return self._program if file.role != "test" else None

    @cached_property
    def _has_unmatched_request(self) -> bool:
        return any(source in self._tested for source in self._entry_points.unmatched_requests)
