"""Decide which definitions a test can reach.

The walk runs forwards from what each collected, unskipped test starts, along every edge but imports. A hook
counts. A call on an unknown receiver counts for the methods of that name whose class the walk has also reached,
since no test can run a method of a class that it never comes near. We err towards "tested": a path is no proof
that the code ran, but a false gap blocks a merge.
"""

from collections import defaultdict

from aftershock.model.graph import Basis, Definition, Graph


def tested_definitions(graph: Graph) -> set[str]:
    """Ask about a nested definition through `unit_of`."""
    definitions = graph.definitions
    reached = {entry for test in graph.tests if not test.skipped for entry in test.entries if entry in definitions}
    pending = list(reached)
    guessed: set[tuple[str, str, bool]] = set()
    awaiting_class: dict[str, list[str]] = defaultdict(list)

    while pending:
        definition = definitions[pending.pop()]
        found = [
            edge.target
            for edge in graph.outgoing(definition.id)
            if edge.kind != "imports" and edge.basis != Basis.TYPES
        ]
        found += awaiting_class.pop(definition.id, ())
        if definition.kind == "function":
            found.append(unit_of(graph, definition).id)  # a closure exists only once its maker has run
        for guess in graph.guesses_from(definition.id):
            key = (graph.files[definition.path].language, guess.name, guess.called)
            if key in guessed:
                continue
            guessed.add(key)
            for method in graph.guessed(guess):
                (found if method.parent in reached else awaiting_class[method.parent]).append(method.id)
        for target in found:
            if target not in reached and target in definitions:
                reached.add(target)
                pending.append(target)
    return reached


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
