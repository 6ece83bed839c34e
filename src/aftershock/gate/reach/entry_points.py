"""Entry points: the definitions that code outside the graph may call, such as a framework or a template.

A chain of callers that ends at one proves nothing. So a gap below an entry point is doubtful, and a change below one
selects the tests that may drive it. We err towards too many entry points.
"""

from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from functools import cache, cached_property
from typing import Final, NamedTuple

from aftershock.languages import tooling_of, toolings
from aftershock.model import wiring
from aftershock.model.change import Change
from aftershock.model.facts import Trait
from aftershock.model.graph import (
    ANY_MEMBER,
    LOADS,
    TEMPLATES,
    USES,
    Basis,
    Definition,
    Graph,
    GuessKey,
    Test,
    definition_id,
    edges_where,
    module_id,
    request_name,
)
from aftershock.model.graph.traversal import breadth_first, grouped
from aftershock.model.paths import basename, dirname

_REQUESTED: Final = (wiring.URL.name, wiring.COMMAND.name, wiring.MANAGEMENT.name)
_DECORATED: Final = Trait.DECORATED | Trait.ANNOTATED
_SURE: Final = edges_where(lambda edge: edge.is_sure)
_HOOKS: Final = edges_where(lambda edge: edge.basis == Basis.HOOK)
_REQUESTS: Final = edges_where(lambda edge: edge.basis in (Basis.CALLBACK, Basis.HOOK))


class Entry(StrEnum):
    """How unseen code may call a definition. Each value can follow "no test reaches it, unless"."""

    BROWSER = "the browser tests drive it"
    REQUEST = "a request that could not be matched runs it"
    DECORATOR = "the code that decorates it calls it"
    HOOK = "outside code calls it"
    TEXT = "a template or a file that is not read calls it"
    IMPORT = "it is run or registered when a test loads its file"
    PROCESS = "a process that a test starts runs it"
    EVALUATION = "code that is built at run time calls it"


class InText(NamedTuple):
    """What templates and unread files seem to use, which the graph does not show."""

    titles: frozenset[str]
    ids: frozenset[str]

    @classmethod
    def of(cls, change: Change) -> "InText":
        return cls(frozenset(change.spelled), frozenset(use.definition for use in change.unread_users))


class EntryPoints:
    """One serves all questions about a graph: take it with `graph.derived`."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._fits_most = cache(self._may_name_most_templates)
        self._keeps_wrapper = cache(self._is_wrapper_kept)
        self._hooks_of = cache(lambda holder: graph.used(holder, _HOOKS))
        self._loads = cache(lambda language: graph.is_guessed(GuessKey(language, LOADS)))
        self.has_hooks = cache(self._has_hooks)
        self._users_of_outside = cache(lambda path: {source for source, _ in graph.files[path].outside})

    def entry(self, definition: Definition, in_text: InText) -> Entry | None:
        """How code outside the graph may call a definition, whatever the tests do."""
        if definition.id in self.handlers:
            return Entry.REQUEST
        if not (is_function := definition.is_function) and definition.kind != "class":
            return None
        if definition.traits & _DECORATED and is_function and self._escapes_to_decorator(definition):
            return Entry.DECORATOR
        if definition.title in in_text.titles or definition.id in in_text.ids:
            return Entry.TEXT
        holder = self._graph.definitions.get(definition.parent)
        if holder and holder.kind == "class" and is_function and self._is_hook(definition, holder, in_text):
            return Entry.HOOK
        return None

    def is_registered(self, definition: Definition) -> bool:
        """Whether it exists for a side effect: an unused variable, or an unused class that outside code may call."""
        if definition.kind == "class":
            return bool(definition.traits & _DECORATED or self.has_hooks(definition.id)) and not self.has_user(
                definition
            )
        if definition.kind != "variable" or definition.traits & Trait.FRAMEWORK_NAME or self.has_user(definition):
            return False
        return not self.is_route_table(definition) and not self._is_alias(definition)

    def is_named(self, template: Definition) -> bool:
        """Whether code may render it, by a computed name if need be, but not by one that says nothing of which."""
        return any(edge.is_sure or not self._fits_most(edge.source) for edge in self._graph.incoming(template.id))

    def is_tag(self, definition: Definition) -> bool:
        """Whether templates may call it by a name."""
        return any(key.name == request_name(wiring.INLINE.name) for key in self._graph.guess_keys(definition))

    def is_rendered(self, tag: Definition) -> bool:
        users = self._graph.dependants([tag.id], lambda edge: edge.basis == Basis.NAMED, 2)
        return not self._templates.isdisjoint(users)

    def is_route_table(self, definition: Definition) -> bool:
        """Whether a variable lists handlers, in a project whose tests' requests show who runs those."""
        return definition.id in self.route_tables

    def has_user(self, definition: Definition) -> bool:
        graph = self._graph
        return graph.has_user(definition.id) or any(
            graph.is_guessed(key) for key in graph.guess_keys(definition) if key.name != ANY_MEMBER
        )

    def unresolved_users(
        self, path: str, definitions: Iterable[Definition]
    ) -> Iterator[tuple[tuple[str, str], Iterable[str]]]:
        """Who may use a file's top-level definitions, or their namesakes, through an import that we could not follow.

        They come in groups, each with a key that is the same for all those namesakes, so a walk can take a group once.
        """
        graph, start = self._graph, len(definition_id(path, ""))
        language, aliases = graph.files[path].language, self._through_aliases
        for definition in [it for it in definitions if it.id[start:] == it.title]:
            title = definition.title
            for module in (basename(path).partition(".")[0], basename(dirname(path))) if aliases else ():
                if users := aliases.get(key := (language, f"{module}.{title}")):
                    yield key, users
            # Where modules are loaded by name, an unknown receiver may be one.
            called = GuessKey(language, title, runs_when_read=False)
            if definition.kind != "variable" and self._loads(language) and graph.is_guessed(called):
                yield (language, title), (it.source for it in graph.guesses_for(called))

    @cached_property
    def handlers(self) -> set[str]:
        """The definitions outside the tests that serve a URL or a command."""
        graph = self._graph
        files = [file for file in graph.files.values() if file.role != "test"]
        ids = {id for file in files for topic, id in file.handlers if topic in _REQUESTED}
        ids |= {it.definition for file in files for it in file.endpoints if (it.kind, it.role) == ("api", "exposes")}
        return {id for id in ids if id in graph.definitions and graph.definitions[id].kind != "module"}

    @cached_property
    def receivers(self) -> set[str]:
        """The decorated functions that a framework may call in any test, as it does those that await its signals."""
        keys = (key for key in self._graph.guessable if key.name == request_name(wiring.START_UP.name))
        return {it.id for key in keys for it in self._graph.guessable[key] if it.is_function and it.traits & _DECORATED}

    @cached_property
    def blind_renderers(self) -> list[str]:
        """The code that renders a template, and is not seen to name one that we read."""
        graph = self._graph
        sources = {guess.source for guess in graph.guesses_named(request_name(wiring.TEMPLATE.name))}
        return sorted(id for id in sources if self._templates.isdisjoint(graph.used(id)))

    @cached_property
    def matched_requests(self) -> list[str]:
        """The test code that makes a request whose handler is known. None if only browser tests do."""
        graph = self._graph
        sources = sorted({id for it in self.handlers for id in graph.users(it, _REQUESTS) if graph.role(id) == "test"})
        if sources and (in_browser := {it.id for it in self.browser_tests}):
            users = graph.all_users(sources, USES)
            if all(it.id in in_browser or users.isdisjoint(it.entries) for it in graph.tests):
                return []
        return sources

    @cached_property
    def unmatched_requests(self) -> list[str]:
        """The test code that makes a request which fits no handler, or may fit any."""
        graph = self._graph
        sources = [guess.source for topic in _REQUESTED for guess in graph.guesses_named(request_name(topic))]
        for file in graph.files.values():
            if file.role == "test" and file.endpoints:
                served = {(it.source, it.line) for it in file.edges if it.target in self.handlers}
                calls = (it for it in file.endpoints if (it.kind, it.role) == ("api", "consumes") and not it.is_public)
                sources += (call.definition for call in calls if (call.definition, call.line) not in served)
        return sources

    @cached_property
    def browser_tests(self) -> list[Test]:
        """The tests that drive a running application, and so may run any of it."""
        graph = self._graph
        runners = {runner for tooling in toolings().values() for runner in tooling.browser_runners}
        drivers = (
            definition.id
            for path, file in graph.files.items()
            if file.role == "test" and (packages := tooling_of(path).browser_drivers)
            if any(name.startswith(packages) for _, name in file.outside)
            for definition in file.definitions
        )
        users = graph.all_users(drivers, _SURE)
        return [
            it for it in graph.tests if not it.skipped and (it.runner in runners or not users.isdisjoint(it.entries))
        ]

    @cached_property
    def route_tables(self) -> Collection[str]:
        """The handlers, the variables that list them, and those that list such variables."""
        graph = self._graph
        starts = self.handlers if self.matched_requests else ()
        return breadth_first(
            starts, lambda id: [it for it in graph.users(id) if graph.definitions[it].kind == "variable"]
        )

    @cached_property
    def _through_aliases(self) -> dict[tuple[str, str], list[str]]:
        """By language and `tax.rate`, the users of `~lib/tax.rate`, which starts as no plain package's name does."""
        return grouped(
            ((file.language, ".".join(basename(name).split(".")[:2])), source)
            for file in self._graph.files.values()
            for source, name in file.outside
            if "/" in name and not name[0].isalnum()
        )

    def _may_name_most_templates(self, source: str) -> bool:
        targets = {edge.target for edge in self._graph.outgoing(source) if not edge.is_sure}
        return 2 * len(targets & self._templates) > len(self._templates) > 2

    @cached_property
    def _templates(self) -> set[str]:
        return {module_id(path) for path, file in self._graph.files.items() if file.language == TEMPLATES}

    def _is_alias(self, variable: Definition) -> bool:
        """Whether it only gives a second name to other code, in a module that is imported as any other is."""
        graph, path = self._graph, variable.path
        if (
            variable.parent != module_id(path)
            or not variable.title.islower()
            or not graph.importers(path, by_name=True)
        ):
            return False
        runs = any(edge.kind == "calls" and edge.is_sure for edge in graph.outgoing(variable.id))
        return not runs and variable.id not in self._users_of_outside(path) and variable.start_line == variable.end_line

    def _has_hooks(self, holder: str) -> bool:
        """Whether outside code may call any of a class's ordinary methods."""
        special = tooling_of(self._graph.definitions[holder].path).special_suffixes
        return not all(id.endswith(special) for id in self._hooks_of(holder))

    def _escapes_to_decorator(self, function: Definition) -> bool:
        """A decorator may keep the function, unless that has a user and the decorator is our own or only wraps."""
        graph = self._graph
        if function.traits & Trait.WRAPPED and self.has_user(function):
            return False
        decorators = (edge.target for edge in graph.outgoing(function.id) if edge.line < function.body_line)
        own = [id for id in decorators if graph.definitions[id].is_function]
        is_called = any(edge.kind == "calls" for edge in graph.incoming(function.id))
        return not (own and is_called) or any(map(self._keeps_wrapper, own))

    def _is_wrapper_kept(self, decorator: str) -> bool:
        """Whether some code calls a decorator's wrapper, and not by the name of a function that it wraps."""
        graph = self._graph
        nested = {it.id for it in graph.file_of(decorator).definitions if it.id.startswith(f"{decorator}.")}
        callers = {it.source for id in nested for it in graph.incoming(id) if it.kind == "calls" and it.is_sure}
        return any(not graph.definitions[id].traits & _DECORATED for id in callers - nested - {decorator})

    def _is_hook(self, method: Definition, holder: Definition, in_text: InText) -> bool:
        """A special method runs only on an instance that our code makes. A framework makes its own to call a hook."""
        is_unhooked = method.traits & (Trait.UNHOOKED | Trait.PRIVATE) == Trait.UNHOOKED
        is_managed = is_unhooked or holder.traits & Trait.ANNOTATED or holder.title in in_text.titles
        is_hook = method.id in self._hooks_of(holder.id) or (is_managed and not self.has_user(method))
        return bool(is_hook) and not method.id.endswith(tooling_of(method.path).special_suffixes)
