"""Where every walk starts: the changed definitions, and the uses of the change that the head graph lacks.

A removed definition has no edges at the head, so its users are taken from the change. A removed method may
also be what a call on an unknown receiver meant. We err towards listing those, as `possible` uses.
"""

from typing import NamedTuple

from aftershock.model.change import Change, package_id
from aftershock.model.facts import Trait
from aftershock.model.graph import Edge, Graph, GuessKey


class Origin(NamedTuple):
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


def with_packages(graph: Graph, change: Change, origin: Origin) -> Origin:
    """With the uses of the outside packages that differ. They have a radius, but leave no gap to answer for."""
    uses = [
        Edge(use.id, package_id(manifest.path, dependency.name), "references", "exact", use.line)
        for manifest in change.manifests
        for dependency in manifest.dependencies
        for use in dependency.users
        if use.id in graph.definitions
    ]
    return origin._replace(uses=tuple(sorted({*origin.uses, *uses}))) if uses else origin


def _guesses_at_removed(graph: Graph, change: Change) -> list[Edge]:
    removed = (item.definition for item in change.definitions if item.change == "removed" and item.role != "test")
    methods = [definition for definition in removed if definition.kind == "method"]
    if not methods:
        return []

    # The method's own file may be gone, and its language with it, so the suffix tells the language.
    language_of = {path.rpartition(".")[2]: file.language for path, file in graph.files.items()}
    first: dict[GuessKey, str] = {}
    for method in methods:
        language = language_of.get(method.path.rpartition(".")[2], "")
        first.setdefault(GuessKey(language, method.title, bool(method.traits & Trait.PROPERTY)), method.id)
    # Where a method and a property of one name are both gone, a call is taken for the first of them.
    targets = {guess: id for key, id in reversed(first.items()) for guess in graph.guesses_for(key)}
    return [guess.edge_to(id) for guess, id in targets.items()]
