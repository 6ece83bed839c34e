"""Reads the logs that the tracer leaves, one for each process, as traces.

A line is a scope's number and the places that were entered in it, or else one of these tuples. Scope 0 is start-up.

| Starts with | Then | Says |
|---|---|---|
| `place` | number, path, line | what a number stands for; line 0 is the file's top level |
| `import` | scope, path, outer scope | that a scope is a file's import |
| `uses` | scope, scopes | on which shared set-up a scope depends |
| `read` | scope, path, place | that a file was opened, and by which function |
| `child` | scope, folder | that a process ran meanwhile |
| `starts` | | that a process without tests started another |
| `unseen`, `missed` | scope | that a process or source text was not traced; that calls may have been missed |
| `test` | scope, id, variant, variants, outcome, seconds | that a test has ended |
| `finished` | | that the last fixture has been torn down |
"""

from ast import literal_eval
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from aftershock.languages.common.project.recording import Outcome, Place, Trace
from aftershock.model.graph.traversal import breadth_first, grouped


@dataclass(slots=True)
class _Scope:
    entered: list[Place] = field(default_factory=list)
    opened: list[tuple[str, Place | None]] = field(default_factory=list)
    uses: set[int] = field(default_factory=set)
    inner: list[str] = field(default_factory=list)
    children: set[str] = field(default_factory=set)
    module: str = ""
    is_missed: bool = False
    is_unseen: bool = False


class _Variant(NamedTuple):
    """One run of a test, with one set of parameters."""

    scope: int
    id: str
    name: str
    variants: int
    outcome: Outcome
    seconds: float


class _Process:
    def __init__(self, folder: Path) -> None:
        self.scopes: dict[int, _Scope] = defaultdict(_Scope, {0: _Scope()})
        self.tests: list[_Variant] = []
        self.children = {it.name: _Process(it) for it in sorted(folder.iterdir()) if it.is_dir()}
        self.is_finished, self._started = False, 0
        self._places: dict[str, Place] = {}
        if (folder / "log").exists():
            with (folder / "log").open(encoding="ascii") as lines:
                for line in (it for it in lines if it.endswith("\n")):
                    self._read(line)

    def _read(self, line: str) -> None:
        if line[0] != "(":
            number, *places = line.split()
            self.scopes[int(number)].entered += map(self._places.__getitem__, places)
            return
        match literal_eval(line):
            case ("place", number, path, at):
                self._places[number] = path, at
            case ("import", scope, path, outer):
                self.scopes[scope].module = path
                self.scopes[outer].inner.append(path)
            case ("uses", scope, others):
                self.scopes[scope].uses.update(others)
            case ("read", scope, path, place):
                self.scopes[scope].opened.append((path, self._places.get(place)))
            case ("child", scope, name):
                self.scopes[scope].children.add(name)
            case ("starts",):
                self._started += 1
            case ("unseen", scope):
                self.scopes[scope].is_unseen = True
            case ("missed", scope):
                self.scopes[scope].is_missed = True
            case ("test", *fields):
                self.tests.append(_Variant(*fields))
            case ("finished",):
                self.is_finished = True

    def all_tests(self) -> list[_Variant]:
        return [*self.tests, *(it for worker in self.workers() for it in worker.all_tests())]

    def workers(self) -> list["_Process"]:
        """The processes that the runner started to run tests, as against those that a test started."""
        own = {name for number, it in self.scopes.items() if number and not it.module for name in it.children}
        return [it for name, it in self.children.items() if name not in own and it.all_tests()]

    def add_to(self, scope: _Scope) -> None:
        """All that it and its children did."""
        for it in self.scopes.values():
            scope.entered += it.entered
            scope.opened += it.opened
            scope.is_missed |= it.is_missed
        scope.is_unseen |= self._started > len(self.children)
        for child in self.children.values():
            child.add_to(scope)


def traces_in(scratch: Path, test_of: Callable[[str], str]) -> Iterator[Trace]:
    """`test_of` gives the graph's test for a runner's id, or ""."""
    top = _Process(scratch)
    ran = grouped((it.id, it) for it in top.all_tests())
    lacking = {id for id, each in ran.items() if len({it.name for it in each}) < each[0].variants}
    for process in top.children.values():
        yield from _traces(process, test_of, lacking, is_whole=True)


def _traces(process: _Process, test_of: Callable[[str], str], lacking: set[str], is_whole: bool) -> Iterator[Trace]:
    scopes, workers = process.scopes, process.workers()
    scopes[0].children |= process.children.keys() - {name for it in scopes.values() for name in it.children}
    for scope in scopes.values():
        for child in map(process.children.get, scope.children):
            if child and child not in workers:
                child.add_to(scope)
    # Libraries start programs such as `uname` as they load, so only a test or a fixture is held to what it starts.
    is_whole &= not any(it.is_missed for number, it in scopes.items() if it.module or not number)
    own = {it.scope: it for it in process.tests}
    users: dict[int, list[str]] = defaultdict(list, {0: [test_of(it.id) for it in process.all_tests()]})
    partial = {it.scope for it in process.tests if it.id in lacking or not (is_whole and process.is_finished)}
    for test in process.tests:
        for number in breadth_first([test.scope], lambda it: scopes[it].uses if it else ()):
            users[number].append(test_of(test.id))
            partial |= {test.scope} if scopes[number].is_missed or scopes[number].is_unseen else set()

    imported = {it.module for it in scopes.values()}
    for number, scope in sorted(scopes.items()):
        loaded = [path for path, line in scope.entered if not line]
        trace = Trace([*filter(None, users[number])], scope.entered, loaded, scope.opened)
        trace.module, trace.inner = scope.module, scope.inner
        if variant := own.get(number):
            trace.outcome, trace.seconds, trace.is_whole = variant.outcome, variant.seconds, number not in partial
        yield trace
        # A file that another thread imported has no scope of its own, so all of this one may be its import.
        for path in sorted({*loaded} - imported) if number and not scope.children else ():
            imported.add(path)
            yield Trace([], scope.entered, module=path)
    for worker in workers:
        yield from _traces(worker, test_of, lacking, is_whole)
