"""Where every walk starts: the changed definitions, and the uses of the change that the head graph lacks.

A removed definition has no edges at the head, so its users are taken from the change. A removed method may
also be what a call on an unknown receiver meant. We err towards listing those, as `possible` uses.
"""

from collections import defaultdict
from dataclasses import dataclass

from aftershock.model.change import Change
from aftershock.model.facts import Trait
from aftershock.model.graph import Basis, Definition, Edge, Graph, Guess


@dataclass(frozen=True, slots=True)
class Origin:
    seeds: tuple[str, ...]
    """The changed definitions that exist at the head, sorted."""
    uses: tuple[Edge, ...] = ()
    """Sorted. Each source is a definition of the head; the target need not be."""


def origin_of(graph: Graph, change: Change) -> Origin:
    known = graph.definitions
    seeds = {item.definition.id for item in change.definitions if item.change != "removed"}
    uses = {
        *change.redirected,
        *(Edge(item.id, item.missing, "references", "exact", item.line) for item in change.broken),
        *(Edge(item.id, item.missing, "references", "possible", item.line) for item in change.doubtful),
        *_guesses_at_removed(graph, change),
    }
    return Origin(tuple(sorted(seeds & known.keys())), tuple(sorted(use for use in uses if use.source in known)))


def guess_edge(guess: Guess, target: str) -> Edge:
    return Edge(guess.source, target, "calls" if guess.called else "references", "possible", guess.line, Basis.GUESS)


def _guesses_at_removed(graph: Graph, change: Change) -> list[Edge]:
    removed: dict[str, list[Definition]] = defaultdict(list)
    for item in change.definitions:
        if item.change == "removed" and item.definition.kind == "method" and item.role != "test":
            removed[item.definition.title].append(item.definition)
    if not removed:
        return []

    # The method's own file may be gone, and its language with it, so the suffix tells the language.
    language_of = {path.rpartition(".")[2]: file.language for path, file in graph.files.items()}
    fitting: dict[tuple[str | None, str, bool], str] = {}
    for name, methods in removed.items():
        for method in methods:
            language = language_of.get(method.path.rpartition(".")[2])
            fitting.setdefault((language, name, True), method.id)
            if method.traits & Trait.PROPERTY:
                fitting.setdefault((language, name, False), method.id)
    return [
        guess_edge(guess, target)
        for file in graph.files.values()
        for guess in file.guesses
        if guess.name in removed and (target := fitting.get((file.language, guess.name, guess.called)))
    ]
