"""Decide which definitions a test can reach.

The walk runs forwards from what each collected, unskipped test starts, along every edge but imports. A hook
counts. A call on an unknown receiver counts for the methods of that name whose class the walk has also reached,
since no test can run a method of a class that it never comes near. We err towards "tested": a path is no proof
that the code ran, but a false gap blocks a merge.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, repeat
from typing import TypeVar

from aftershock.model.graph import Basis, Definition, Graph

_Item = TypeVar("_Item")
_Call = tuple[str, str, bool]
"""A language, a member's name, and whether it is called or only read."""


def tested_definitions(graph: Graph) -> set[str]:
    """Ask about a nested definition through `unit_of`."""
    leads_to: dict[str, list[str]] = defaultdict(list)
    guesses: dict[str, list[_Call]] = defaultdict(list)
    methods: dict[_Call, list[Definition]] = defaultdict(list)
    for file in graph.files.values():
        for edge in file.edges:
            if edge.kind != "imports" and edge.basis != Basis.TYPES:
                leads_to[edge.source].append(edge.target)
                if edge.basis == Basis.CONTAINS:
                    leads_to[edge.target].append(edge.source)  # a closure exists only once its maker has run
        for guess in file.guesses:
            guesses[guess.source].append((file.language, guess.name, guess.called))
        for definition in file.definitions if file.role != "test" else ():
            if key := graph.guess_key(definition):
                methods[file.language, definition.title, True].append(definition)
                if key[2]:  # a property, which a mere read runs
                    methods[file.language, definition.title, False].append(definition)

    # Whole frontiers at a time, since set operations are several times faster than a loop over each edge.
    reached: set[str] = set()
    awaiting_class: dict[str, list[str]] = defaultdict(list)
    frontier = set(chain.from_iterable(test.entries for test in graph.tests if not test.skipped))
    while frontier:
        reached |= frontier
        for call in _gathered(guesses, frontier):
            for method in methods.pop(call, ()):
                awaiting_class[method.parent].append(method.id)
                if method.parent in reached:
                    frontier.add(method.parent)
        frontier = (_gathered(leads_to, frontier) | _gathered(awaiting_class, frontier)) - reached
    return reached


def _gathered(table: dict[str, list[_Item]], keys: Iterable[str]) -> set[_Item]:
    """Takes the rows out, so that none is read twice."""
    return set(chain.from_iterable(map(table.pop, keys, repeat(()))))


def unit_of(graph: Graph, definition: Definition) -> Definition:
    """The outermost function around a definition, which it counts as; itself if there is none."""
    unit = definition
    while parent := graph.definitions.get(definition.parent):
        definition = parent
        if parent.is_function:
            unit = parent
    return unit


def is_tested(graph: Graph, tested: set[str], definition: Definition) -> bool:
    return definition.id in tested or unit_of(graph, definition).id in tested
