"""Which tests a change affects, given what each was seen to run. Coverage and footprints both come here.

An edit within a function's body affects the tests that entered it. For any other, the graph walks backwards as ever,
but stops at each function whose runs are known, and takes that function's tests. So a constant selects those that ran
its readers, and a new override those that ran its callers.

One run can serve many tests. So from each such function we go up through what may have called it in the same tests.
Where one seems to keep its result, or is handed to outside code that may, we take the tests of its users too. Code
below a cache runs only to fill it, so the search goes to any height through callers that never ran without the change,
and only some way through the others. We err towards too many.
Other state that one test leaves for the next is not seen.
"""

from collections import deque
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from functools import cache, partial
from typing import Final, NamedTuple

from msgspec.structs import replace

from aftershock.gate.origin import origin_of
from aftershock.gate.reach.conventions import SELECTS_ALL, is_migration, snapshot_owner
from aftershock.gate.selection.select import select_tests
from aftershock.gate.selection.walk import Stops
from aftershock.languages import widenings
from aftershock.model import wiring
from aftershock.model.answers.report import Selected, SelectedTest
from aftershock.model.change import Change, ChangedDefinition, ChangedFile, Mention
from aftershock.model.graph import CALLBACKS, TEMPLATES, Basis, Definition, Graph, is_request, request_name
from aftershock.model.graph.traversal import breadth_first
from aftershock.model.policy import Policy

ALL: Final = -1
WITHIN: Final = "<within>"
"""In `Runs.caches`, for a function that runs at each use, though what it calls may not."""
WRAPPED: Final = "<wrapped>"
"""Likewise, for one whose decorator we cannot read. That is too weak a sign to take all the tests of a dispatcher."""
_MOST_HOPS: Final = 4
_MOST_CALLERS: Final = 60
"""Among callers that also ran without the change, a cache is looked for so many calls up, and further while there are
few callers in all. With no bound, the median edit to Django selects every test."""
_MOST_NAMESAKES: Final = 3
"""A call on an unknown receiver is likely to be of a method if so few have the name."""
_NO_CALLS: Final = (Basis.REGISTERS, Basis.REMOTE, Basis.INCIDENTAL)


class Seen(NamedTuple):
    """Who ran one function, as bits for tests."""

    direct: int
    lent: int = 0
    """Those that depend on a run which they share: on import, or in a fixture that outlives them."""
    is_whole: bool = True
    """False if it also ran for tests that cannot be named."""


class Read(NamedTuple):
    """Who opened one file."""

    tests: int
    readers: Collection[str]
    is_whole: bool
    """False if a library may have kept it for further tests, or may have read it unseen."""


class Runs(NamedTuple):
    seen: Callable[[str], Seen | None]
    """None for what was not measured."""
    caches: Mapping[str, str]
    """What seems to keep a result, each with the constructor of the instance that does, a sign above, or ""."""
    reshaped: Container[str]
    """Modified functions whose decorators or signature changed, which can matter where the body never runs."""
    shared: Container[str] = ()
    """Set-up and modules that ran in one test for many, where `Seen.lent` does not tell."""
    read: Callable[[str], Read | None] = lambda _: None
    is_lent: bool = False
    """Whether `Seen.lent` tells of all that is shared, and code that was not measured did not run."""


class Finding(NamedTuple):
    tests: int
    why: Selected
    via: str
    through: str = ""


def affected(
    graph: Graph, change: Change, policy: Policy, runs: Runs, language: str = ""
) -> tuple[list[Finding], tuple[SelectedTest, ...]]:
    """The tests that the runs name, and those that only the graph does. Runs speak only for their own `language`."""
    search = _Search(graph, runs, language)
    files = tuple(file for file in change.files if not search.settles_file(file, change))
    settled = {file.path for file in change.files} - {file.path for file in files}
    rest = [it for it in change.definitions if it.definition.path not in settled and not search.settles_edit(it)]
    change = replace(
        change, mentions=tuple(it for it in change.mentions if it.file not in settled or not search.is_reader(it))
    )
    while True:
        known = {item.definition.id for item in rest}
        unsure = (graph.definitions[id] for id in sorted(search.unsure - known))
        rest += (ChangedDefinition(it, "modified", graph.role(it.id)) for it in unsure)
        part = replace(change, files=files, definitions=tuple(sorted(rest, key=lambda it: it.definition.id)))
        origin, before = origin_of(graph, part), len(search.unsure)
        stops = Stops(partial(search.is_stop, frozenset(origin.seeds)), {})
        by_graph = select_tests(graph, part, origin, policy, stops)
        for id, via in stops.met.items():
            search.add(id, via)
        search.spread()
        if len(search.unsure) == before:
            return search.findings, by_graph


class _Search:
    def __init__(self, graph: Graph, runs: Runs, language: str) -> None:
        self._graph, self._runs, self._language, self._seen = graph, runs, language, cache(runs.seen)
        self.findings: list[Finding] = []
        self.unsure: set[str] = set()
        """What only the graph can answer for."""
        self._added: set[str] = set()
        self._within: dict[str, int] = {}
        """By definition, the tests in which the change may have run below it."""
        self._pending: deque[tuple[str, str, int]] = deque()
        self._queued: set[str] = set()
        self._examined: set[str] = set()

    def speaks_for(self, it: Definition) -> bool:
        graph = self._graph
        if not it.is_function or self._language not in ("", graph.files[it.path].language):
            return False
        # A template's engine keeps the object that a tag makes as it is compiled.
        is_tag = any(key.name == request_name(wiring.INLINE.name) for key in graph.guess_keys(it))
        is_tag = is_tag and any(
            graph.definitions[edge.target].kind == "class" and edge.kind == "calls" for edge in graph.outgoing(it.id)
        )
        return (seen := self._seen(it.id)) is not None and seen.is_whole and not is_tag

    def is_stop(self, seeds: Container[str], it: Definition) -> bool:
        return it.id not in seeds and self.speaks_for(it)

    def settles_edit(self, item: ChangedDefinition) -> bool:
        id = item.definition.id
        if item.change == "removed" or id not in self._graph.definitions:
            return False
        self.add(id, id)
        is_within = item.change == "modified" and not item.old_id and id not in self._runs.reshaped
        return is_within and self.speaks_for(item.definition)

    def settles_file(self, file: ChangedFile, change: Change) -> bool:
        read = self._runs.read(file.old_path or file.path) if file.category in ("data", "prose") else None
        if read is None:
            return False
        self.findings.append(Finding(read.tests, "opened", file.path))
        for reader in read.readers:
            self._raise(reader, read.tests, file.path)
        graph, path = self._graph, file.path
        is_unused_template = path in graph.files and graph.files[path].language == TEMPLATES and not read.readers
        is_loaded = (
            (path in graph.files and not is_unused_template)
            or is_migration(path)
            or snapshot_owner(graph, path)
            or file.linked
        )
        is_setting = SELECTS_ALL.fullmatch(path) or any(widenings(path)) or path in (it.path for it in change.manifests)
        return read.is_whole and file.change == "modified" and not is_loaded and not is_setting

    def is_reader(self, mention: Mention) -> bool:
        """Whether the code that names a file was seen to open it, so that its other tests opened other files."""
        read, definitions = self._runs.read(mention.file), self._graph.files[mention.path].definitions
        around = {it.id for it in definitions if it.is_function and it.start_line <= mention.line <= it.end_line}
        return read is not None and not around.isdisjoint(read.readers)

    def add(self, id: str, via: str) -> None:
        """Take the tests of a function."""
        if id not in self._added and (seen := self._seen(id)):
            self._added.add(id)
            through = "" if id == via else id
            self.findings += Finding(seen.direct, "ran", via, through), Finding(seen.lent, "shares", via, through)
            self._raise(id, seen.direct | seen.lent, via)

    def spread(self) -> None:
        while self._pending:
            id, via, hops = self._pending.popleft()
            self._queued.remove(id)
            if id not in self._examined:
                self._examined.add(id)
                self._examine(id, via, hops)
            tests, has_room = self._within[id], len(self._within) < _MOST_CALLERS
            for user, is_likely in self._callers(id):
                seen = self._seen(user)
                is_bound = seen and seen.is_whole and not seen.lent and not seen.direct & ~tests
                if not is_likely:
                    if has_room and (is_bound or user == self._graph.definitions[id].parent):
                        self._raise(user, tests, via, hops + 1)
                elif is_bound or has_room or hops < _MOST_HOPS:
                    self._raise(user, tests, via, hops + (not is_bound))
            for module in self._graph.started_by.get(id, ()):
                self._raise(module, tests, via, hops + 1)

    def _examine(self, id: str, via: str, hops: int) -> None:
        """Take the tests that may get what a definition gave in another."""
        it, maker = self._graph.definitions[id], self._runs.caches.get(id)
        if id in self._runs.shared:
            self.unsure.add(id)
        if maker == WITHIN and it.is_function:
            self._share(id, [id], ALL, via, hops)
        elif maker == WRAPPED:
            graph = self._graph
            dispatchers = {it for it in graph.users(id, CALLBACKS) if graph.role(it) != "test"}
            self._share(id, [it for it in self._users(id) if it not in dispatchers], ALL, via, hops)
        elif maker is not None:
            # A result that an instance keeps is shared only as far as the instance is.
            made = self._seen(maker) if maker in self._graph.definitions else None
            if made and made.is_whole:
                self._raise(maker, made.direct, via, hops + 1)
            users = self._users(id)  # a decorator may keep it from running
            self._share(id, users, made.lent if made and made.is_whole else ALL, via, hops)

    def _share(self, keeper: str, users: Iterable[str], sharers: int, via: str, hops: int) -> None:
        for user in users if sharers else ():
            if self.speaks_for(self._graph.definitions[user]) and (seen := self._seen(user)):
                self.findings.append(Finding(tests := (seen.direct | seen.lent) & sharers, "shares", via, keeper))
                self._raise(user, tests, via, hops + 1)
            elif not self._runs.is_lent and (user != keeper or not self._graph.definitions[user].is_function):
                self.unsure.add(user)

    def _users(self, keeper: str) -> list[str]:
        """Itself and its callers, and in the place of a class or a variable the code that uses that."""

        def is_passage(id: str) -> bool:
            return id == keeper or self._graph.definitions[id].kind in ("class", "variable")

        def callers(id: str) -> Iterator[str]:
            """What only may call it, as by a computed name, and runs in shared set-up too, is taken for plumbing."""
            for caller, is_likely in self._callers(id) if is_passage(id) else ():
                if is_likely or not ((seen := self._seen(caller)) and seen.lent):
                    yield caller

        found = breadth_first([keeper], callers)
        return [id for id in found if id == keeper or not is_passage(id)]

    def _raise(self, id: str, tests: int, via: str, hops: int = 0) -> None:
        seen = self._seen(id) if id in self._graph.definitions else Seen(0)
        tests &= seen.direct | seen.lent if seen and seen.is_whole else ALL
        if tests & ~self._within.get(id, 0):
            self._within[id] = self._within.get(id, 0) | tests
            if id not in self._queued:
                self._queued.add(id)
                self._pending.append((id, via, hops))

    def _callers(self, id: str) -> Iterator[tuple[str, bool]]:
        """Each with whether it is likely to be one."""
        graph = self._graph
        edges = (it for it in graph.incoming(id) if it.is_use and it.basis not in _NO_CALLS)
        yield from ((it.source, it.is_sure or it.basis == Basis.DISPATCH) for it in edges)
        for key in graph.guess_keys(graph.definitions[id]):
            is_likely = not is_request(key.name) and len(graph.guessable[key]) <= _MOST_NAMESAKES
            yield from ((guess.source, is_likely) for guess in graph.guesses_for(key))


def first_reasons(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Each test under one finding alone: that it ran the change itself, if it did."""
    taken = 0
    for it in sorted(findings, key=lambda it: (it.why == "shares", bool(it.through))):
        if new := it.tests & ~taken:
            taken |= new
            yield it._replace(tests=new)
