"""Which untested functions a test may run all the same.

We climb from each to all the untested code that uses it, as far as the entries of `unseen` that the tests may set off,
and hand each entry's doubt back down. Every definition is passed once. We err towards doubt, as a false gap blocks.
"""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping
from functools import cached_property

from aftershock.gate.reach.conventions import Frameworks, is_never_imported, is_set_up
from aftershock.gate.reach.entry_points import Entry, Unseen
from aftershock.gate.selection.unlinked import Unlinked
from aftershock.languages import tooling_of
from aftershock.model.facts import Trait
from aftershock.model.graph import EVALUATES, LOADS, RUNS_UNSEEN, Basis, Definition, Edge, Graph, module_id


def doubts_about(graph: Graph, unseen: Unseen, untested: Iterable[str], tested: Container[str]) -> dict[str, Entry]:
    """Each that is in doubt, with its nearest entry."""
    climb, order = _Climb(graph, unseen, tested), list(untested)
    runs: dict[Hashable, list[Hashable]] = defaultdict(list)
    found: dict[Hashable, Entry] = {}
    seen = set(order)
    for id in order:  # grows as it goes
        definition = graph.definitions[id]
        if entry := climb.entry(definition):
            found[id] = entry
            continue
        uses: list[tuple[str, Hashable]] = [(user, id) for user in climb.users(definition)]
        for key in graph.guess_keys(definition) if definition.kind == "method" else ():
            if key not in runs:  # methods of one name share their guesses
                uses += ((guess.source, key) for guess in graph.guesses_for(key))
            runs[key].append(id)
        for user, used in uses:
            if user not in tested:
                runs[user].append(used)
                if user not in seen:
                    seen.add(user)
                    order.append(user)
    return _handed_down(found, runs)


def _handed_down(found: dict[Hashable, Entry], runs: Mapping[Hashable, list[Hashable]]) -> dict[str, Entry]:
    order = list(found)
    for user in order:  # grows as it goes
        for used in runs.get(user, ()):
            if used not in found:
                found[used] = found[user]
                order.append(used)
    return {id: entry for id, entry in found.items() if isinstance(id, str)}


class _Climb:
    def __init__(self, graph: Graph, unseen: Unseen, tested: Container[str]) -> None:
        self._graph, self._unseen, self._tested = graph, unseen, tested
        self._frameworks = Frameworks(graph, ())
        self._unlinked = Unlinked(graph)
        self._has_tested: dict[tuple[str, str], bool] = {}
        spawns, self._evaluates = (
            any(guess.source in tested for guess in graph.guesses_named(name)) for name in (RUNS_UNSEEN, EVALUATES)
        )
        loaders = (graph.definitions[it.source] for it in graph.guesses_named(LOADS) if it.source in tested)
        self._loads = {graph.files[loader.path].language for loader in loaders}
        """The languages in which tested code imports a computed name."""
        self._program = Entry.BROWSER if unseen.browser_tests else Entry.PROCESS if spawns else None
        """How the tests may run a whole program, and so whatever that starts with or serves."""

    def entry(self, definition: Definition) -> Entry | None:
        graph, unseen = self._graph, self._unseen
        if definition.kind == "module":
            return self._loading(definition.path)
        if graph.files[definition.path].role == "test":
            return None
        entry, edges = unseen.entry(definition), graph.incoming(definition.id)
        if entry is Entry.REQUEST:
            return entry if self._has_lost_request or any(map(self._may_request, edges)) else self._program
        if entry:
            return entry
        if definition.kind == "class" and definition.traits & Trait.ANNOTATED:
            return Entry.DECORATOR  # a container may make it
        if any(map(self._may_call, edges)):
            return Entry.HOOK
        for key, users in self._unlinked.users(definition):
            if key not in self._has_tested:
                self._has_tested[key] = any(user in self._tested for user in users)
            if self._has_tested[key]:
                return Entry.EVALUATION
        if not definition.is_function or unseen.has_user(definition):
            return None
        # Where there are components, a page is found by its file, and nothing names what that exports.
        is_page = self._program is Entry.BROWSER and tooling_of(definition.path).component_suffixes
        if self._program and (is_page or definition.title == "main"):
            return self._program
        is_plugin = graph.files[definition.path].language in self._loads and is_never_imported(graph, definition.path)
        return Entry.EVALUATION if self._evaluates or is_plugin else None

    def users(self, definition: Definition) -> Iterator[str]:
        graph = self._graph
        edges = [edge for edge in graph.incoming(definition.id) if edge.basis not in (Basis.TYPES, Basis.REMOTE)]
        if self._unseen.is_handler(definition):
            if self._unseen.matched_requests:  # they say which handlers run, and registering one does not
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
                yield definition.parent  # it runs as soon as something makes an instance
        yield from graph.started_by.get(definition.id, ())

    def _may_request(self, edge: Edge) -> bool:
        is_unsure = edge.confidence == "possible" or edge.basis == Basis.REMOTE
        return is_unsure and edge.source in self._tested and self._graph.role(edge.source) == "test"

    def _may_call(self, edge: Edge) -> bool:
        """A test's own incidental edge is a mention or a mock, which runs nothing."""
        is_handed = edge.basis == Basis.INCIDENTAL and self._graph.role(edge.source) != "test"
        return edge.source in self._tested and (is_handed or edge.basis == Basis.REFLECTED)

    def _loading(self, path: str) -> Entry | None:
        graph, file = self._graph, self._graph.files[path]
        edges = [it for it in graph.incoming(module_id(path)) if it.basis != Basis.TYPES]
        is_program = path.rpartition("/")[2] == tooling_of(path).program_file
        may_be_plugin = not is_program and not any(edge.basis == Basis.WRITTEN for edge in edges)
        is_loaded = (
            any(not test.skipped for test in file.tests)
            or is_set_up(graph, path)
            or any(edge.source in self._tested for edge in edges)
            or self._frameworks.of(path).imports(path)
            or (file.language in self._loads and may_be_plugin)
        )
        if is_loaded and graph.tests:
            return Entry.IMPORT
        return self._program if file.role != "test" else None

    @cached_property
    def _has_lost_request(self) -> bool:
        return any(source in self._tested for source in self._unseen.unmatched_requests)
