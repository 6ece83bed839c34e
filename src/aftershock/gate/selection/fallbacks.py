"""Where the walk that selects tests goes on, once a chain of uses ends out of sight. We err towards too many."""

from collections.abc import Iterable, Iterator
from itertools import chain

from aftershock.gate.reach.conventions import Frameworks, is_migration, is_never_imported
from aftershock.gate.reach.entry_points import Entry, Unseen
from aftershock.gate.selection.unlinked import Unlinked
from aftershock.languages import tooling_of
from aftershock.languages.common import topics
from aftershock.model.answers.report import Selected
from aftershock.model.graph import EVALUATES, LOADS, Basis, Definition, Graph, GuessKey, module_id, request_name

Start = tuple[str, Selected]
"""A definition to go on from, and the least that can be said of the tests that are found through it."""


def loaders_of(definition: Definition) -> Iterator[Start]:
    """The importers of its file, and the users of its class."""
    yield module_id(definition.path), "imports"
    if definition.kind == "method":
        yield definition.parent, "may_reach"


class Widener:
    """Gives each large group of starts only once, so that the walk stays linear."""

    def __init__(self, graph: Graph, frameworks: Frameworks, unseen: Unseen) -> None:
        self._graph, self._frameworks, self._unseen = graph, frameworks, unseen
        self._unlinked = Unlinked(graph)
        self._given: set[object] = set()
        self._importers: dict[str, set[str]] = {}
        """The roles of each file's importers."""

    def beyond(self, definition: Definition, is_changed: bool) -> Iterator[Start]:
        """For a definition outside the tests that the walk has come to."""
        graph, path = self._graph, definition.path
        if is_migration(path) and self._is_discovered(path):
            language = graph.files[path].language
            suites = (module_id(it.path) for it in graph.files.values() if it.tests and it.language == language)
            yield from self._once(("migration", language), suites)
        entry = self._unseen.entry(definition)
        if entry or (not is_changed and self._unseen.is_registered(definition)):
            yield from self._drivers(definition, entry)
        is_unused = definition.kind not in ("module", "variable") and self._is_unused(definition)
        if is_unused:
            yield from self._guessers(EVALUATES, path)
            if definition.kind == "method" and self._unseen.has_hooks(graph.definitions[definition.parent]):
                yield definition.parent, "may_reach"  # its outside base may be told its name
        if self._may_be_taken_by_name(definition, is_unused):
            yield from self.importers_by_name(path)
        for key, users in self._unlinked.users(definition):
            yield from self._once(("unlinked", key), users)

    def importers_by_name(self, path: str) -> Iterator[Start]:
        return ((id, "imports") for id, _ in self._guessers(LOADS, path))

    def importers_of(self, suffixes: tuple[str, ...]) -> Iterator[Start]:
        """The source that imports any component of some kinds, since components import each other unseen."""
        files = (it for it in self._graph.files.values() if any(asset.endswith(suffixes) for asset in it.assets))
        return self._once(suffixes, (definition.id for file in files for definition in file.definitions))

    def _drivers(self, definition: Definition, entry: Entry | None) -> Iterator[Start]:
        graph, unseen, path = self._graph, self._unseen, definition.path
        holder = graph.definitions.get(definition.parent)
        if entry is Entry.TEXT:
            yield from self.importers_of(tooling_of(path).used_from)
        if entry is Entry.DECORATOR and any(it.basis == Basis.CALLBACK for it in graph.incoming(definition.id)):
            return  # the graph has the framework's calls
        if entry is Entry.REQUEST:
            yield from self._once("unmatched", unseen.unmatched_requests)
            yield from () if unseen.matched_requests else loaders_of(definition)
        elif holder and holder.kind == "class" and definition.is_function:
            yield holder.id, "may_reach"
        elif entry is Entry.TEXT:
            yield from self._guessers(request_name(topics.TEMPLATE), path)
            yield from () if unseen.has_user(definition) else loaders_of(definition)
        else:
            yield from loaders_of(definition)
            if self._is_discovered(path):  # so it is loaded once the program runs
                yield from self._once("requests", chain(unseen.matched_requests, unseen.unmatched_requests))

    def _guessers(self, name: str, path: str) -> Iterator[Start]:
        """The code in a file's own language that evaluates text, say, or renders a template."""
        key = GuessKey(self._graph.files[path].language, name)
        return self._once(key, (guess.source for guess in self._graph.guesses_for(key)))

    def _once(self, key: object, ids: Iterable[str]) -> Iterator[Start]:
        if key not in self._given:
            self._given.add(key)
            yield from ((id, "may_reach") for id in ids)

    def _is_discovered(self, path: str) -> bool:
        """Whether nothing that we know loads a file, so that some framework may find it by itself."""
        return is_never_imported(self._graph, path) and not self._frameworks.of(path).imports(path)

    def _may_be_taken_by_name(self, definition: Definition, is_unused: bool) -> bool:
        """Whether it may be a plugin: the product neither imports its file nor uses it, though its own tests may."""
        graph, path = self._graph, definition.path
        file = graph.files[path]
        if file.tests or file.role == "auxiliary" or path.rpartition("/")[2] == tooling_of(path).program_file:
            return False
        is_only_tested = not is_unused and definition.kind not in ("module", "variable")
        if is_only_tested:
            users = (edge.source for edge in graph.incoming(definition.id) if edge.source != definition.id)
            if any(graph.role(user) != "test" for user in users) or self._frameworks.of(path).imports(path):
                return False
        if path not in self._importers:
            edges = (it for it in graph.incoming(module_id(path)) if it.kind == "imports" and it.basis == Basis.WRITTEN)
            self._importers[path] = {graph.role(edge.source) for edge in edges}
        importers = self._importers[path]
        return importers <= {"test"} if is_only_tested else not importers and definition.kind != "variable"

    def _is_unused(self, definition: Definition) -> bool:
        unseen = self._unseen
        is_production = self._graph.files[definition.path].role == "production"
        return is_production and not (
            unseen.has_user(definition) or unseen.is_handler(definition) or definition.id in self._graph.test_entries
        )
