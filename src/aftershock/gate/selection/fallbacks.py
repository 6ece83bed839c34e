"""Where the walk that selects tests goes on, once a chain of callers ends at an entry point or at unused code.

Each fallback names the code that may set such a definition off unseen. We err towards too many.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby
from operator import attrgetter

from aftershock.frameworks.loading import Loaders
from aftershock.gate.reach.conventions import is_migration, is_never_imported, is_program
from aftershock.gate.reach.entry_points import Entry, EntryPoints, InText
from aftershock.gate.selection.projects import Projects
from aftershock.gate.selection.stages import Stage
from aftershock.model import wiring
from aftershock.model.facts import Trait
from aftershock.model.graph import (
    CALLBACKS,
    EVALUATES,
    LOADS,
    TEMPLATES,
    Basis,
    Definition,
    Graph,
    GuessKey,
    module_id,
    request_name,
)

Start = tuple[str, Stage]
"""A definition to go on from, and the earliest stage that the tests which are found through it can have."""


def loaders_of(definition: Definition) -> Iterator[Start]:
    """The importers of its file, and the users of its class."""
    yield module_id(definition.path), Stage.IMPORTS
    if definition.kind == "method":
        yield definition.parent, Stage.MAY_REACH


class Fallbacks:
    """Gives each large group of starts only once, so that the walk stays linear."""

    def __init__(self, graph: Graph, frameworks: Loaders, in_text: InText, projects: Projects) -> None:
        self._graph, self._frameworks, self._in_text, self._projects = graph, frameworks, in_text, projects
        self._entry_points = graph.derived(EntryPoints)
        self._given: set[Hashable] = set()
        self._importer_roles = cache(lambda path: {*map(graph.role, graph.importers(path, by_name=True))})
        self._is_discovered = cache(lambda path: is_never_imported(graph, path) and not frameworks.imports(path))
        """Whether nothing that we know loads a file, so that some framework may find it by itself."""

    def beyond(self, definitions: Sequence[Definition], is_changed: bool) -> Iterator[Start]:
        """For some definitions outside the tests that the walk has come to."""
        for path, own in groupby(definitions, attrgetter("path")):
            yield from self._beyond_file(path, [*own], is_changed)

    def _beyond_file(self, path: str, definitions: list[Definition], is_changed: bool) -> Iterator[Start]:
        graph, entry_points = self._graph, self._entry_points
        language = graph.files[path].language
        if language == TEMPLATES and not all(map(entry_points.is_named, definitions)):
            # A framework may render it by a name of its own, as it does an error page.
            yield from self._once(
                TEMPLATES, (it.source for it in graph.guesses_named(request_name(wiring.TEMPLATE.name)))
            )
        if is_migration(path) and self._is_discovered(path):
            suites = self._projects.sharing(path, (it for it in graph.files.values() if it.tests))
            ids = (module_id(it.path) for it in suites if it.language == language)
            yield from self._once((language, "migration", self._projects.home(path)), ids)
        may_evaluate, may_load = ((language, name) not in self._given for name in (EVALUATES, LOADS))
        for definition in definitions:
            entry = entry_points.entry(definition, self._in_text)
            if entry or (not is_changed and not definition.is_function and entry_points.is_registered(definition)):
                yield from self._drivers(definition, entry)
            is_unused = definition.kind not in ("module", "variable") and self._is_unused(definition)
            if may_evaluate and (is_unused or self._is_only_tested(definition)):
                yield from self._guessers(EVALUATES, path)
            if is_unused and definition.kind == "method" and entry_points.has_hooks(definition.parent):
                yield definition.parent, Stage.MAY_REACH  # its outside base may be told its name
            if may_load and self._may_be_plugin(definition, is_unused):
                yield from self.importers_by_name(path)
        for key, users in entry_points.unresolved_users(path, definitions):
            yield from self._once(("unresolved", key), users)

    def visitors(self, path: str) -> Iterable[Start]:
        """What may run the pages that a file registers with its framework."""
        framework = self._frameworks.of(path)
        return self._once(framework, framework.visitors)

    def importers_by_name(self, path: str) -> Iterator[Start]:
        """The code that imports a computed name, and so may load a file."""
        return ((id, Stage.IMPORTS) for id, _ in self._guessers(LOADS, path))

    def _drivers(self, definition: Definition, entry: Entry | None) -> Iterator[Start]:
        """What may set off an entry point, or a definition that exists only to be registered."""
        graph, entry_points, path = self._graph, self._entry_points, definition.path
        holder = graph.definitions.get(definition.parent)
        if entry is Entry.DECORATOR and (
            definition.id in entry_points.receivers or graph.users(definition.id, CALLBACKS)
        ):
            return  # the graph has the framework's calls
        if entry_points.is_tag(definition) and entry is not Entry.TEXT:
            # A template that we do not read may use it, and one must if no other does.
            yield from self._once("unread templates", entry_points.blind_renderers)
            if not entry_points.is_rendered(definition):
                yield from self._guessers(request_name(wiring.TEMPLATE.name), path)
        elif entry is Entry.REQUEST:
            yield from self._once("unmatched", entry_points.unmatched_requests)
            yield from () if entry_points.matched_requests else loaders_of(definition)
        elif holder and holder.kind == "class" and (definition.is_function or self._only_names(definition)):
            yield holder.id, Stage.MAY_REACH
        elif entry is Entry.TEXT:
            yield from self._guessers(request_name(wiring.TEMPLATE.name), path)
            yield from () if entry_points.has_user(definition) else loaders_of(definition)
        elif definition.id in self._frameworks.page_classes:
            yield from self.visitors(path)
        else:
            yield from loaders_of(definition)
            if self._is_discovered(path):  # so it is loaded once the program runs
                yield from self._once("requests", chain(entry_points.matched_requests, entry_points.unmatched_requests))

    def _only_names(self, field: Definition) -> bool:
        """Whether it holds a framework's name, such as a template's, and no code that an import could run."""
        edges = self._graph.outgoing(field.id)
        return bool(edges) and all(edge.basis == Basis.NAMED for edge in edges)

    def _guessers(self, name: str, path: str) -> Iterable[Start]:
        """The code in a file's own language that evaluates text, say, or renders a template."""
        if (key := (self._graph.files[path].language, name)) in self._given:
            return ()
        return self._once(key, (guess.source for guess in self._graph.guesses_for(GuessKey(*key))))

    def _once(self, key: Hashable, ids: Iterable[str]) -> Iterable[Start]:
        if key in self._given:
            return ()
        self._given.add(key)
        return ((id, Stage.MAY_REACH) for id in ids)

    def _may_be_plugin(self, definition: Definition, is_unused: bool) -> bool:
        """Whether the product neither imports its file nor uses it, though its own tests may."""
        graph, path = self._graph, definition.path
        if graph.files[path].tests or graph.files[path].role == "auxiliary" or is_program(path):
            return False
        if definition.id in self._entry_points.handlers or self._frameworks.imports(path):
            return False
        if is_unused or definition.kind in ("module", "variable"):
            return definition.kind != "variable" and not self._importer_roles(path)
        return self._importer_roles(path) <= {"test"} and all(
            graph.role(user) == "test" for user in graph.users(definition.id) - {definition.id}
        )

    def _is_only_tested(self, definition: Definition) -> bool:
        """Whether it is private, and yet the product is not seen to use it."""
        graph = self._graph
        if not (definition.is_function and definition.traits & Trait.PRIVATE):
            return False
        users = graph.users(definition.id) | {it.source for it in graph.guesses_at(definition)}
        return all(graph.role(user) == "test" for user in users - {definition.id})

    def _is_unused(self, definition: Definition) -> bool:
        if self._entry_points.has_user(definition) or definition.id in self._entry_points.handlers:
            return False
        return self._graph.files[definition.path].role == "production" and definition.id not in self._graph.test_entries
