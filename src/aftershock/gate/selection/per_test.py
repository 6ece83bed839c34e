"""Which tests can run some definitions: rapid type analysis for every test at once, on bit sets.

The backward walk takes a call through a base class, or a guess at a name, to run every method that fits. But a test
runs such a method only if it also comes to the method's class. We err towards too many tests: that is asked only of a
class which the linker knows to be made by name, and which no code names that may run unseen or on import.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Final

from aftershock.frameworks.loading import Loaders
from aftershock.gate.reach.tested import tested_definitions
from aftershock.model import wiring
from aftershock.model.facts import Trait
from aftershock.model.graph import (
    EXTENDS,
    LOADS,
    NOT_RUN_BY_TESTS,
    SURE_CALLS,
    Basis,
    Edge,
    Graph,
    GuessKey,
    Test,
    edges_where,
    is_request,
    request_name,
)
from aftershock.model.graph.index import name_node

_BITS: Final = 2048
"""Among more tests, neighbours share a bit, so that time and memory stay linear."""


def _runs(edge: Edge) -> bool:
    return edge.kind != "imports" and edge.basis not in NOT_RUN_BY_TESTS


_DIRECT: Final = edges_where(lambda edge: _runs(edge) and edge.basis != Basis.DISPATCH)
_DISPATCH: Final = edges_where(lambda edge: _runs(edge) and edge.basis == Basis.DISPATCH)
_NAMES_CLASS: Final = edges_where(lambda edge: edge.is_use and edge.kind != "extends")


def unable_to_run(graph: Graph, ids: Iterable[str], tests: Iterable[Test], receivers: set[str]) -> set[str]:
    """The ids of those among some tests that cannot run any of some definitions. Every test may run the `receivers`."""
    indexed = graph.indexed
    goals, everywhere = indexed.numbered(ids), indexed.numbered(receivers)
    if not goals.isdisjoint(indexed.edges.forward.closure(everywhere, _DIRECT)):
        return set()
    sure = indexed.named(indexed.edges.backward.closure(goals, _DIRECT))
    if not (tests := [test for test in tests if sure.isdisjoint(test.entries)]):
        return set()
    width = len(tests) // _BITS + 1
    bits = defaultdict(int, dict.fromkeys(everywhere, (1 << _BITS) - 1))
    for place, test in enumerate(tests):
        for entry in indexed.numbered(test.entries):
            bits[entry] |= 1 << place // width
    _spread(bits, _Arcs(graph))
    able = reduce(or_, map(bits.__getitem__, goals & bits.keys()), 0)
    return {test.id for place, test in enumerate(tests) if not able >> place // width & 1}


class _Arcs(dict[int, tuple[set[int], list[tuple[int, int]]]]):
    """By node, what it runs, and what it runs only with some class. Each key of a guess is a further node."""

    def __init__(self, graph: Graph) -> None:
        self._indexed, self._guards = graph.indexed, graph.derived(_guards)
        self._keys = defaultdict[tuple[int | None, bool], list[int]](list)
        for node, (key, targets) in enumerate(graph.guessable.items(), len(graph.indexed.ids)):
            name = graph.indexed.numbers.get(name_node(key.language, key.name))
            self._keys[name, key.runs_when_read].append(node)
            numbers = graph.indexed.numbered(it.id for it in targets)
            self[node] = (numbers, []) if is_request(key.name) else self._split(numbers)

    def __missing__(self, node: int) -> tuple[set[int], list[tuple[int, int]]]:
        edges = self._indexed.edges.forward
        self[node] = plain, _ = self._split(edges.ends([node], _DISPATCH))
        plain |= edges.ends([node], _DIRECT)
        for name, _, is_called in self._indexed.guesses.forward.arcs(node):
            plain.update(self._keys[name, True], self._keys[name, False] if is_called else ())
        return self[node]

    def _split(self, targets: set[int]) -> tuple[set[int], list[tuple[int, int]]]:
        guards = self._guards
        return {it for it in targets if it not in guards}, [(it, guards[it]) for it in targets if it in guards]


def _spread(tests: defaultdict[int, int], arcs: _Arcs) -> None:
    """Give each node the bits of all the tests that come to it."""
    queue, queued = deque(tests), set(tests)
    waiting = defaultdict[int, set[tuple[int, int]]](set)

    def flow(bits: int, targets: Iterable[int]) -> None:
        for target in targets if bits else ():
            if (grown := tests[target] | bits) != tests[target]:
                tests[target] = grown
                if target not in queued:
                    queued.add(target)
                    queue.append(target)

    while queue:
        queued.remove(node := queue.popleft())
        bits, (plain, guarded) = tests[node], arcs[node]
        flow(bits, plain)
        for target, holder in guarded:
            waiting[holder].add((node, target))
            flow(bits & tests[holder], (target,))
        for source, target in waiting.get(node, ()):
            flow(bits & tests[source], (target,))


def _guards(graph: Graph) -> dict[int, int]:
    """By member, the class that a test must come to."""
    definitions, tested = graph.definitions, tested_definitions(graph)
    on_import = graph.all_used(graph.started_by, SURE_CALLS)
    classes = [it for it in definitions.values() if it.kind == "class"]

    def is_unseen(user: str) -> bool:
        return user not in tested or user in on_import

    def may_be_loaded(path: str) -> bool:
        users = map(graph.role, graph.importers(path, by_name=True))
        return graph.is_guessed(GuessKey(graph.files[path].language, LOADS)) and "production" not in users

    # A metaclass or the like may keep each subclass, and code may ask a class for them.
    keepers = [it.id for it in classes if graph.used(it.id, SURE_CALLS)]
    for guess in graph.guesses_named(request_name(wiring.SUBCLASSES.name)):
        keepers += (definitions[guess.source].parent, *graph.used(guess.source))
    loaded = {path for path in {it.path for it in classes} if graph.files[path].role != "test" and may_be_loaded(path)}
    found = [
        it.id
        for it in classes
        if not it.traits & Trait.MADE_BY_NAME
        or (it.id not in tested or it.path in loaded or any(map(is_unseen, graph.users(it.id, _NAMES_CLASS))))
    ]
    free = graph.all_used([*found, *graph.all_users(keepers, EXTENDS)], EXTENDS)
    pages = graph.derived(Loaders).page_classes  # the walk goes on from those to whatever may visit them
    numbers, named = graph.indexed.numbers, {it.id for it in classes if it.id not in free or it.id in pages}
    return {numbers[id]: numbers[it.parent] for id, it in definitions.items() if it.parent in named}
