"""Where code that we cannot see may start the repository's own.

A chain of uses that ends at such an *entry* proves nothing. So a gap below one is doubtful, and a change below one
selects the tests that may drive it. We err towards too many entries.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from enum import StrEnum
from functools import cached_property
from typing import Final

from aftershock.gate.loading import Frameworks, is_set_up
from aftershock.languages import tooling_of, toolings, topics
from aftershock.model.facts import Trait
from aftershock.model.graph import (
    EVALUATES,
    LOADS,
    RUNS_UNSEEN,
    Basis,
    Definition,
    Graph,
    Test,
    module_id,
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
    def __init__(self, graph: Graph, frameworks: Frameworks, spelled: Container[str]) -> None:
        """`spelled` has the names that text outside the graph seems to call."""
        self._graph, self._frameworks, self._spelled = graph, frameworks, spelled

    def entry(self, definition: Definition) -> Entry | None:
        """How code outside the graph may start a definition, whatever the tests do."""
        if self.is_handler(definition):
            return Entry.REQUEST
        if not definition.is_function and definition.kind != "class":
            return None
        if definition.traits & _DECORATED and definition.is_function and self._is_handed_over(definition):
            return Entry.DECORATOR
        if definition.title in self._spelled:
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
            hooks = (edge.target for edge in self._graph.outgoing(definition.id) if edge.basis == Basis.HOOK)
            special = tooling_of(definition.path).special_suffixes
            is_for_outside = definition.traits & _DECORATED or any(not id.endswith(special) for id in hooks)
            return bool(is_for_outside) and not self.has_user(definition)
        if definition.kind != "variable" or self.has_user(definition):
            return False
        return not (
            definition.id in self._route_tables and self.matched_requests
        )  # requests say who runs what it lists

    @cached_property
    def _route_tables(self) -> set[str]:
        """The handlers, the variables that list them, and those that list such variables."""
        graph, order = self._graph, list(self._handlers)
        found = set(order)
        for id in order:  # grows as it goes
            users = {it.source for it in graph.incoming(id) if graph.definitions[it.source].kind == "variable"} - found
            found |= users
            order += users
        return found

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
        users = _dependants(self._graph, [it.id for path in drivers for it in self._graph.files[path].definitions])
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
        requests = (it for it in edges if it.basis in (Basis.CALLBACK, Basis.HOOK, Basis.REMOTE))
        return sorted({edge.source for edge in requests if graph.role(edge.source) == "test"})

    def doubts(self, untested: Iterable[str], tested: Container[str]) -> dict[str, Entry]:
        """Of some definitions that no test reaches, those that a test may run all the same, with the nearest entry."""
        order = list(untested)
        if order and self.browser_tests:
            return dict.fromkeys(order, Entry.BROWSER)
        return _Climb(self, self._graph, self._frameworks, tested).doubts(order)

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
        return bool(holder.traits & Trait.ANNOTATED) and not self.has_user(method)


class _Climb:
    """Goes up from untested code to all that may run it, and hands each entry's doubt back down. It is linear."""

    def __init__(self, unseen: Unseen, graph: Graph, frameworks: Frameworks, tested: Container[str]) -> None:
        self._unseen, self._graph, self._frameworks, self._tested = unseen, graph, frameworks, tested
        self._spawns, self._evaluates, self._loads = (
            any(guess.source in tested for guess in graph.guesses_named(name))
            for name in (RUNS_UNSEEN, EVALUATES, LOADS)
        )

    def doubts(self, order: list[str]) -> dict[str, Entry]:
        runs: dict[object, list[object]] = defaultdict(list)
        found: dict[object, Entry] = {}
        seen, guessed = set(order), set()
        for id in order:  # grows as it goes
            definition = self._graph.definitions[id]
            if entry := self._entry(definition):
                found[id] = entry
                continue
            users: list[tuple[str, object]] = [(user, id) for user in self._users(definition)]
            for key in self._graph.guess_keys(definition) if definition.kind == "method" else ():
                runs[key].append(id)  # methods of one name share their guesses
                if key not in guessed:
                    guessed.add(key)
                    users += ((guess.source, key) for guess in self._graph.guesses_for(key))
            for user, used in users:
                if user not in self._tested:
                    runs[user].append(used)
                    if user not in seen:
                        seen.add(user)
                        order.append(user)
        return _handed_down(found, runs)

    def _entry(self, definition: Definition) -> Entry | None:
        graph, unseen = self._graph, self._unseen
        if definition.kind == "module":
            return self._loading(definition.path)
        if graph.files[definition.path].role == "test":
            return None
        entry = unseen.entry(definition)
        if entry is Entry.REQUEST:
            is_lost = any(source in self._tested for source in self._unmatched) or any(
                it.confidence == "possible" and it.source in self._tested and graph.role(it.source) == "test"
                for it in graph.incoming(definition.id)
            )
            return entry if is_lost else Entry.PROCESS if self._spawns else None
        for edge in () if entry else graph.incoming(definition.id):
            # A test's own weak edge is a mention or a mock, which runs nothing.
            is_handed = edge.basis == Basis.INCIDENTAL and graph.role(edge.source) != "test"
            if edge.source in self._tested and (is_handed or edge.basis == Basis.REFLECTED):
                return Entry.HOOK
        if not entry and definition.is_function and not unseen.has_user(definition):
            if self._spawns and definition.title == "main":
                return Entry.PROCESS
            return Entry.EVALUATION if self._evaluates else None
        return entry

    @cached_property
    def _unmatched(self) -> list[str]:
        return [source for source in self._unseen.unmatched_requests if source in self._tested][:1]

    def _loading(self, path: str) -> Entry | None:
        graph, file = self._graph, self._graph.files[path]
        edges = [it for it in graph.incoming(module_id(path)) if it.basis != Basis.TYPES]
        is_loaded = (
            any(not test.skipped for test in file.tests)
            or is_set_up(graph, path)
            or any(edge.source in self._tested for edge in edges)
            or self._frameworks.of(path).imports(path)
            or (self._loads and not any(edge.basis == Basis.WRITTEN for edge in edges))
        )
        if is_loaded and graph.tests:
            return Entry.IMPORT
        return Entry.PROCESS if self._spawns and file.role != "test" and not edges else None

    def _users(self, definition: Definition) -> Iterator[str]:
        graph = self._graph
        if self._unseen.is_handler(definition):
            # Where tests' requests are all matched, they say which handlers run, and registering one does not.
            if self._unseen.matched_requests:
                yield from (
                    it.source for it in graph.incoming(definition.id) if it.kind == "calls" and it.basis != Basis.REMOTE
                )
                return
            yield module_id(definition.path)
        for edge in graph.incoming(definition.id):
            if edge.basis in (Basis.TYPES, Basis.REMOTE) or (edge.basis == Basis.PROGRAM and not self._spawns):
                continue
            yield edge.source
            user = graph.definitions[edge.source]
            if user.kind == "variable" and user.id != definition.parent:
                yield module_id(user.path)  # its value is made on import, and may be registered then
            if edge.basis == Basis.DISPATCH and edge.source in self._tested:
                yield definition.parent  # it runs as soon as something makes an instance
        yield from map(module_id, self._started_by.get(definition.id, ()))

    @cached_property
    def _started_by(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path, file in self._graph.files.items():
            for id in file.startup:
                paths[id].append(path)
        return paths


def _handed_down(found: dict[object, Entry], runs: Mapping[object, list[object]]) -> dict[str, Entry]:
    order = list(found)
    for user in order:  # grows as it goes
        for used in runs.get(user, ()):
            if used not in found:
                found[used] = found[user]
                order.append(used)
    return {id: entry for id, entry in found.items() if isinstance(id, str)}


def _dependants(graph: Graph, order: list[str]) -> set[str]:
    """Some test code, and all the test code that uses it."""
    found = set(order)
    for id in order:  # grows as it goes
        users = {edge.source for edge in graph.incoming(id) if edge.confidence != "possible"} - found
        found |= users
        order += users
    return found
