"""Reachability in one surface's graph: backwards from a change, and forwards from what another repository uses."""

from collections.abc import Container, Hashable, Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from aftershock.model.facts import Trait
from aftershock.model.graph import CONFIDENCES, Basis, Edge, GuessKey
from aftershock.model.graph.traversal import Walk, rapid_type_analysis
from aftershock.model.system.surface import ELSEWHERE
from aftershock.system.surfaces.surface import Surface, is_kept
from aftershock.system.tracing.chains import Chain


class _Arrival(NamedTuple):
    """The fields are in the order that ranks two ways to a definition."""

    doubt: int
    length: int
    id: str
    via: str = ""
    line: int = 0


class _MemberName(NamedTuple):
    """A node that is live once some live code asks an unknown receiver for a member of this name."""

    name: str


def dependants(
    surface: Surface, seeds: Mapping[str, Chain], within: Container[str] | None = None
) -> tuple[dict[str, Chain], dict[str, int]]:
    """All that depends on some definitions, each by its surest and then shortest chain; and where that chain starts.

    `within` is what another repository may use. Which of several callbacks runs for that one is not known.
    """
    graph, guessed = surface.graph, set[GuessKey]()
    has_several_callbacks = cache(lambda id: sum(edge.basis == Basis.CALLBACK for edge in surface.outgoing(id)) > 1)
    walk: Walk[str, _Arrival] = Walk()
    for id, chain in seeds.items():
        walk.add(id, arrival := _Arrival(*chain.rank[:2], id), arrival)
    chains: dict[str, Chain] = {}
    for id, here in walk:
        chains[id] = chains[here.via].used_by(surface.repo, id, CONFIDENCES[here.doubt]) if here.via else seeds[id]
        edges = [edge for edge in graph.incoming(id) if edge.is_use and is_kept(edge)]
        for key in graph.guess_keys(graph.definitions[id])[:1]:  # a surface file keeps no other
            edges += (guess.edge_to(id) for guess in (graph.guesses_for(key) if key not in guessed else ()))
            guessed.add(key)
        for edge in edges:
            if within is None or edge.source in within:
                has_rivals = within is not None and edge.basis == Basis.CALLBACK and has_several_callbacks(edge.source)
                doubt = max(here.doubt, CONFIDENCES.index("possible" if has_rivals else edge.confidence))
                walk.add(edge.source, arrival := _Arrival(doubt, here.length + 1, edge.source, id, edge.line), arrival)
    return chains, {id: arrival.line for id, arrival in walk.visited.items()}


def affected_on_import(surface: Surface, seeds: Container[str], reached: Mapping[str, Chain]) -> dict[str, Chain]:
    """The modules that run something reached as they are imported, and all that imports those."""

    def runs_change(module: str) -> bool:
        called = (edge.target for edge in surface.outgoing(module) if edge.kind == "calls" and edge.is_sure)
        return module in seeds or any(id in reached and reached[id].is_sure for id in called)

    modules = [id for id in reached if surface.graph.definitions[id].kind == "module" and runs_change(id)]
    modules.sort(key=lambda id: reached[id].rank)
    chains: dict[str, Chain] = {}
    for id, imported in surface.graph.dependants(modules, lambda edge: edge.is_import and is_kept(edge)).items():
        chains[id] = chains[imported].used_by(surface.repo, id, "possible") if imported else reached[id]
    return chains


def live_definitions(
    surface: Surface, roots: Iterable[str], asked: Iterable[str], overrides: Iterable[tuple[str, str]]
) -> set[str]:
    """What another repository may run, by rapid type analysis, so that it is not charged with all that ours could do.

    It uses the `roots`, asks for members of those names, and calls the `overrides`, each given with its class.
    """
    graph, holders, yields = surface.graph, surface.api.holders, surface.api.yields

    def follow(edge: Edge) -> Iterator[tuple[str, str | None]]:
        target, holder = graph.definitions[edge.target], edge.target.rpartition(".")[0]
        if edge.basis not in (Basis.DISPATCH, Basis.CALLBACK):
            yield from [(target.id, None)] if edge.kind != "imports" else ()
        elif holder in holders:
            yield target.id, holder
        # A decorator may register a top-level function without any edge leading to it.
        elif edge.basis == Basis.DISPATCH or (target.traits & Trait.DECORATED and "." not in target.name):
            yield target.id, None

    def expand(frontier: set[Hashable]) -> Iterator[tuple[Hashable, Hashable | None]]:
        for id in (node for node in frontier if isinstance(node, str)):
            yield from ((made, None) for made in yields.get(id, ()) if not made.startswith(ELSEWHERE))
            if id not in graph.definitions:
                continue
            if (holder := holders.get(id)) and graph.definitions[id].kind != "module":
                yield from ((base, None) for base in holder.bases)
                for name, targets in holder.names.items():
                    yield from ((each, _MemberName(name)) for each in (*targets, *yields.get(f"{id}.{name}", ())))
            for edge in surface.outgoing(id):
                yield from follow(edge) if edge.is_sure or not surface.is_aside(edge.target) else ()
            yield from ((_MemberName(guess.name), None) for guess in graph.guesses_from.get(id, ()))

    # Top-level code may have put things in a registry, which hands them out to whoever asks.
    modules = (it.id for it in graph.definitions.values() if it.kind == "module" and graph.role(it.id) == "production")
    starts: list[Hashable] = [*roots, *modules, *map(_MemberName, asked)]
    live = rapid_type_analysis(starts, lambda frontier: (set(), expand(frontier)), overrides)
    return {node for node in live if isinstance(node, str)}
