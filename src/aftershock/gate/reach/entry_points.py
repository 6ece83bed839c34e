"""Where code that we cannot see may start the repository's own.

A chain of uses that ends at such an *entry* proves nothing. So a gap below one is doubtful, and a change below one
selects the tests that may drive it. We err towards too many entries.
"""

from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import cached_property
from typing import Final

from aftershock.languages import tooling_of, toolings
from aftershock.languages.common import topics
from aftershock.model.change import Change
from aftershock.model.facts import Trait
from aftershock.model.graph import (
    Basis,
    Definition,
    Edge,
    Graph,
    Test,
    request_name,
)

_REQUESTED: Final = (topics.URL, topics.COMMAND, topics.MANAGEMENT)
_DECORATED: Final = Trait.DECORATED | Trait.ANNOTATED


class Entry(StrEnum):
    """Each value can follow "no test reaches it, unless"."""

    BROWSER = "the browser tests drive it"
    REQUEST = "a request that could not be matched runs it"
    DECORATOR = "the code that decorates it calls it"
    HOOK = "outside code calls it"
    TEXT = "a template or a file that is not read calls it"
    IMPORT = "it is run or registered when a test loads its file"
    PROCESS = "a process that a test starts runs it"
    EVALUATION = "code that is built at run time calls it"


class Unseen:
    def __init__(self, graph: Graph, change: Change) -> None:
        self._graph, self._spelled = graph, frozenset(change.spelled)
        self._used_unread = {use.definition for use in change.unread_users}
        self._has_hooks: dict[str, bool] = {}

    def entry(self, definition: Definition) -> Entry | None:
        """How code outside the graph may start a definition, whatever the tests do."""
        if self.is_handler(definition):
            return Entry.REQUEST
        if not definition.is_function and definition.kind != "class":
            return None
        if definition.traits & _DECORATED and definition.is_function and self._is_handed_over(definition):
            return Entry.DECORATOR
        if definition.title in self._spelled or definition.id in self._used_unread:
            return Entry.TEXT
        holder = self._graph.definitions.get(definition.parent)
        if holder and holder.kind == "class" and definition.is_function and self._is_hook(definition, holder):
            return Entry.HOOK
        return None

    def is_handler(self, definition: Definition) -> bool:
        return definition.id in self._handlers

    def is_registered(self, definition: Definition) -> bool:
        """A value that nothing uses, or such a class for outside code, is there for what making it does."""
        if definition.kind == "class":
            is_for_outside = definition.traits & _DECORATED or self.has_hooks(definition)
            return bool(is_for_outside) and not self.has_user(definition)
        return definition.kind == "variable" and not self.has_user(definition) and not self.is_route_table(definition)

    def has_hooks(self, holder: Definition) -> bool:
        """Whether outside code may call any of a class's ordinary methods."""
        if holder.id not in self._has_hooks:
            hooks = (edge.target for edge in self._graph.outgoing(holder.id) if edge.basis == Basis.HOOK)
            special = tooling_of(holder.path).special_suffixes
            self._has_hooks[holder.id] = any(not id.endswith(special) for id in hooks)
        return self._has_hooks[holder.id]

    def is_route_table(self, definition: Definition) -> bool:
        """Whether it is a variable that lists handlers, and the tests' requests say who runs those."""
        return definition.kind == "variable" and definition.id in self._route_tables and bool(self.matched_requests)

    @cached_property
    def _route_tables(self) -> set[str]:
        """The handlers, the variables that list them, and those that list such variables."""
        graph = self._graph
        return _dependants(graph, self._handlers, lambda edge: graph.definitions[edge.source].kind == "variable")

    def has_user(self, definition: Definition) -> bool:
        graph = self._graph
        return any(it.source != definition.id for it in graph.incoming(definition.id)) or bool(
            graph.guesses_at(definition)
        )

    @cached_property
    def browser_tests(self) -> list[Test]:
        """Those that drive a running application, and so may run any of it."""
        runners = frozenset[str]().union(*(tooling.browser_runners for tooling in toolings().values()))
        drivers = {
            path
            for path, file in self._graph.files.items()
            if file.role == "test" and (packages := tooling_of(path).browser_drivers)
            if any(name.startswith(packages) for _, name in file.outside)
        }
        driving = (it.id for path in drivers for it in self._graph.files[path].definitions)
        users = _dependants(self._graph, driving, lambda edge: edge.confidence != "possible")
        return [
            test
            for test in self._graph.tests
            if not test.skipped and (test.runner in runners or not users.isdisjoint(test.entries))
        ]

    @cached_property
    def unmatched_requests(self) -> list[str]:
        """The test code that makes a request which fits no handler, or may fit any."""
        graph = self._graph
        sources = [guess.source for topic in _REQUESTED for guess in graph.guesses_named(request_name(topic))]
        for file in graph.files.values():
            if file.role == "test" and file.endpoints:
                served = {(it.source, it.line) for it in file.edges if it.target in self._handlers}
                calls = (it for it in file.endpoints if (it.kind, it.role) == ("api", "consumes") and not it.is_public)
                sources += (call.definition for call in calls if (call.definition, call.line) not in served)
        return sources

    @cached_property
    def matched_requests(self) -> list[str]:
        """The test code whose requests are seen to arrive."""
        graph = self._graph
        edges = (edge for handler in self._handlers for edge in graph.incoming(handler))
        requests = (it for it in edges if it.basis in (Basis.CALLBACK, Basis.HOOK))
        return sorted({edge.source for edge in requests if graph.role(edge.source) == "test"})

    @cached_property
    def _handlers(self) -> set[str]:
        graph = self._graph
        files = [file for file in graph.files.values() if file.role != "test"]
        ids = {id for file in files for topic, id in file.handlers if topic in _REQUESTED}
        ids |= {it.definition for file in files for it in file.endpoints if (it.kind, it.role) == ("api", "exposes")}
        return {id for id in ids if id in graph.definitions and graph.definitions[id].kind != "module"}

    def _is_handed_over(self, function: Definition) -> bool:
        """A decorator may keep what it is given, unless it is the repository's own and is seen to hand it back."""
        graph = self._graph
        above = (edge for edge in graph.outgoing(function.id) if edge.line < function.body_line)
        is_own = any(graph.definitions[edge.target].is_function for edge in above)
        return not (is_own and any(edge.kind == "calls" for edge in graph.incoming(function.id)))

    def _is_hook(self, method: Definition, holder: Definition) -> bool:
        """The runtime's special methods need an instance, so they are no entries. An outside base makes its own."""
        if method.id.endswith(tooling_of(method.path).special_suffixes):
            return False
        if any(it.source == holder.id and it.basis == Basis.HOOK for it in self._graph.incoming(method.id)):
            return True
        is_managed = holder.traits & Trait.ANNOTATED or holder.title in self._spelled
        return bool(is_managed) and not self.has_user(method)


def _dependants(graph: Graph, ids: Iterable[str], follows: Callable[[Edge], bool]) -> set[str]:
    """Some definitions, and all that uses them along the edges that count."""
    order = list(ids)
    found = set(order)
    for id in order:  # grows as it goes
        users = {edge.source for edge in graph.incoming(id) if follows(edge)} - found
        found |= users
        order += users
    return found
