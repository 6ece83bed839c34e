"""Which tests can run each definition: rapid type analysis for every test at once, on bit sets.

The backward walk takes a call through a base class, or a guess at a name, to run every method that fits. But a test
runs such a method only if it also comes to the method's class. We err towards too many tests: that is asked only of a
class which the linker knows to be made by name, and which no code names that may run unseen or on import.
"""

from collections import deque
from collections.abc import Callable, Iterable
from functools import reduce
from operator import or_
from typing import Final
from weakref import WeakKeyDictionary

from aftershock.frameworks.loading import Loaders
from aftershock.gate.reach.entry_points import EntryPoints
from aftershock.gate.reach.tested import tested_definitions
from aftershock.model import wiring
from aftershock.model.change import Change
from aftershock.model.facts import Trait
from aftershock.model.graph import LOADS, NOT_RUN_BY_TESTS, Basis, Edge, Graph, GuessKey, is_request, request_name
from aftershock.model.graph.traversal import grouped

_BITS: Final = 2048
"""In a larger suite, neighbouring tests share a bit, so that time and memory stay linear."""
_KNOWN: Final[WeakKeyDictionary[Graph, list[int]]] = WeakKeyDictionary()


def may_run(graph: Graph, ids: Iterable[str]) -> Callable[[int], int]:
    """For a test's place in `graph.tests`, whether it may run any of some definitions."""
    if graph not in _KNOWN:
        _KNOWN[graph] = _tests_by_definition(graph)
    bits, width = reduce(or_, map(_KNOWN[graph].__getitem__, graph.indexed.numbered(ids)), 0), _width(graph)
    return lambda place: bits >> place // width & 1


def _width(graph: Graph) -> int:
    return len(graph.tests) // _BITS + 1


def _tests_by_definition(graph: Graph) -> list[int]:
    plain, guarded = _arcs(graph)
    waiting = grouped((holder, (source, target)) for source, arcs in guarded.items() for target, holder in arcs)
    tests, width = [0] * len(plain), _width(graph)
    for place, test in enumerate(graph.tests):
        for entry in graph.indexed.numbered(test.entries):
            tests[entry] |= 1 << place // width
    for receiver in graph.indexed.numbered(EntryPoints(graph, Change()).receivers):
        tests[receiver] = (1 << _BITS) - 1
    queue = deque(node for node, bits in enumerate(tests) if bits)
    is_queued = [*map(bool, tests)]

    def flow(bits: int, targets: Iterable[int]) -> None:
        for target in targets:
            if (grown := tests[target] | bits) != tests[target]:
                tests[target] = grown
                if not is_queued[target]:
                    is_queued[target] = True
                    queue.append(target)

    while queue:
        node = queue.popleft()
        is_queued[node], bits = False, tests[node]
        flow(bits, plain[node])
        for target, holder in guarded.get(node, ()):
            flow(bits & tests[holder], (target,))
        for source, target in waiting.get(node, ()):
            flow(bits & tests[source], (target,))
    return tests


def _arcs(graph: Graph) -> tuple[list[list[int]], dict[int, list[tuple[int, int]]]]:
    """By node, what it runs, and what it runs only with some class. Each guessed name is a further node."""
    indexed, numbers = graph.indexed, graph.indexed.numbers
    guards = _guards(graph)
    plain: list[list[int]] = [[] for _ in indexed.ids]
    guarded: list[tuple[int, tuple[int, int]]] = []
    for edge in indexed.edges:
        if edge.basis == Basis.DISPATCH and edge.target in guards:
            guarded.append((numbers[edge.source], (numbers[edge.target], guards[edge.target])))
        elif edge.kind != "imports" and edge.basis not in NOT_RUN_BY_TESTS:
            plain[numbers[edge.source]].append(numbers[edge.target])
    for key, targets in graph.guessable.items():
        node, own = len(plain), {} if is_request(key.name) else guards
        plain.append([numbers[it.id] for it in targets if it.id not in own])
        guarded += ((node, (numbers[it.id], own[it.id])) for it in targets if it.id in own)
        for source in indexed.numbered({guess.source for guess in graph.guesses_for(key)}):
            plain[source].append(node)
    return plain, grouped(guarded)


def _guards(graph: Graph) -> dict[str, int]:
    """By member, the number of the class that a test must come to."""
    definitions, tested = graph.definitions, tested_definitions(graph)
    on_import = graph.dependencies(graph.started_by, lambda edge: edge.kind == "calls" and edge.is_sure)
    classes = [it for it in definitions.values() if it.kind == "class"]

    def is_unseen(edge: Edge) -> bool:
        return edge.is_use and edge.kind != "extends" and (edge.source not in tested or edge.source in on_import)

    def may_be_loaded(path: str) -> bool:
        users = map(graph.role, graph.importers(path, by_name=True))
        return bool(graph.guesses_for(GuessKey(graph.files[path].language, LOADS))) and "production" not in users

    # A metaclass or the like may keep each subclass, and code may ask a class for them.
    keepers = [it.id for it in classes if any(edge.kind == "calls" and edge.is_sure for edge in graph.outgoing(it.id))]
    for guess in graph.guesses_named(request_name(wiring.SUBCLASSES.name)):
        keepers += (definitions[guess.source].parent, *(edge.target for edge in graph.outgoing(guess.source)))
    loaded = {path for path in {it.path for it in classes} if graph.files[path].role != "test" and may_be_loaded(path)}
    found = [
        it.id
        for it in classes
        if not it.traits & Trait.MADE_BY_NAME
        or (it.id not in tested or it.path in loaded or any(map(is_unseen, graph.incoming(it.id))))
    ]
    free = graph.dependencies([*found, *graph.dependants(keepers, _extends)], _extends)
    pages = Loaders(graph).page_classes  # the walk goes on from those to whatever may visit them
    named = {it.id: graph.indexed.numbers[it.id] for it in classes if it.id not in free or it.id in pages}
    return {id: named[it.parent] for id, it in definitions.items() if it.parent in named}


def _extends(edge: Edge) -> bool:
    return edge.kind == "extends"
