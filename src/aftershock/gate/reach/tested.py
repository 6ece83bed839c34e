"""Decide which definitions a test can reach.

The walk runs forwards from what each collected, unskipped test starts, along every edge but imports. A hook
counts. An override, or a method that only its name suggests, counts once the walk has also reached its class,
since no test can run a method of a class that it never comes near. We err towards "tested": a path is no proof
that the code ran, but a false gap blocks a merge.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import Final, TypeVar
from weakref import WeakKeyDictionary

from aftershock.languages.common import topics
from aftershock.model.facts import Trait
from aftershock.model.graph import Basis, Definition, Graph, is_request, request_name

_WEAK: Final = (Basis.INCIDENTAL, Basis.REGISTERS, Basis.REMOTE, Basis.REFLECTED)
_ADDRESSED: Final = (request_name(topics.URL), request_name(topics.COMMAND))
_Key = TypeVar("_Key")
_Item = TypeVar("_Item")
_Call = tuple[str, str, bool]
"""A language, a member's name, and whether it is called or only read."""


_TESTED: Final[WeakKeyDictionary[Graph, set[str]]] = WeakKeyDictionary()


def tested_definitions(graph: Graph) -> set[str]:
    """Computed once for a graph, so do not alter it. Ask about a nested definition through `unit_of`."""
    if graph not in _TESTED:
        entries = chain.from_iterable(test.entries for test in graph.tests if not test.skipped)
        _TESTED[graph] = reached_from(graph, entries)
    return _TESTED[graph]


def reached_from(graph: Graph, starts: Iterable[str]) -> set[str]:
    leads_to: dict[str, list[str]] = defaultdict(list)
    overrides: dict[str, list[str]] = defaultdict(list)
    guesses: dict[str, list[_Call]] = defaultdict(list)
    dispatch, contains, weak = Basis.DISPATCH, Basis.CONTAINS, _WEAK
    reached = set(starts)
    # Most edges and guesses leave a start, and need no table.
    found, guessed = set[str](), set[_Call]()
    for file in graph.files.values():
        for edge in file.edges:
            basis = edge.basis
            if basis == dispatch:
                overrides[edge.source].append(edge.target)
            elif edge.kind != "imports" and basis not in weak:
                if edge.source in reached:
                    found.add(edge.target)
                else:
                    leads_to[edge.source].append(edge.target)
                if basis == contains:
                    leads_to[edge.target].append(edge.source)  # a closure exists only once its maker has run
        for guess in file.guesses:
            if guess.source in reached:
                guessed.add((file.language, guess.name, guess.called))
            else:
                guesses[guess.source].append((file.language, guess.name, guess.called))
    candidates = _candidates(graph)

    # Whole frontiers at a time, since set operations are several times faster than a loop over each edge.
    awaiting_class: dict[str, list[str]] = defaultdict(list)
    frontier = reached | found
    while frontier:
        reached |= frontier
        found = _gathered(leads_to, frontier) | _gathered(awaiting_class, frontier)
        guessed |= _gathered(guesses, frontier)
        requests = {each for each in guessed if is_request(each[1])}
        found |= _gathered(candidates, requests)  # the framework makes the class
        offered, guessed = _gathered(overrides, frontier) | _gathered(candidates, guessed), set()
        for id in offered - reached:
            member = graph.definitions.get(id)
            if (
                member is None
                or not member.parent
                or member.parent in reached
                or graph.definitions[member.parent].kind != "class"
            ):
                found.add(id)
            else:
                awaiting_class[member.parent].append(id)
        frontier = found - reached
    return reached


def _candidates(graph: Graph) -> dict[_Call, list[str]]:
    """What each kind of guess counts as running."""
    candidates: dict[_Call, list[str]] = defaultdict(list)
    for (language, name, runs_when_read), definitions in graph.guessable.items():
        ids = [definition.id for definition in definitions]
        # A request that may fit any handler, or fits none, shows nothing unless there is just one that it can mean.
        if len(ids) == 1 or name not in _ADDRESSED:
            candidates[language, name, True] += ids
        if runs_when_read and (len(ids) == 1 or not is_request(name)):
            candidates[language, name, False] += ids
    return candidates


def _gathered(table: dict[_Key, list[_Item]], keys: set[_Key]) -> set[_Item]:
    """Takes the rows out, so that none is read twice."""
    return set(chain.from_iterable(map(table.pop, table.keys() & keys)))


def unit_of(graph: Graph, definition: Definition) -> Definition:
    """The outermost function around a definition, which it counts as; itself if there is none."""
    unit = definition
    while parent := graph.definitions.get(definition.parent):
        definition = parent
        if parent.is_function:
            unit = parent
    return unit


def needs_test(graph: Graph, definition: Definition) -> bool:
    """Whether a definition is a function that would be a gap, in its own name, if no test reached it."""
    return (
        definition.is_function
        and not definition.traits & (Trait.STUB | Trait.TYPE_ONLY)
        and graph.files[definition.path].role == "production"
        and unit_of(graph, definition) is definition
    )


def is_tested(graph: Graph, tested: set[str], definition: Definition) -> bool:
    return definition.id in tested or unit_of(graph, definition).id in tested
