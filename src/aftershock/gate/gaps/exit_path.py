"""Find the fewest tests to write that would close every gap: a set cover.

A test that calls a function closes each gap that the function reaches. Any production function may be the one to call;
among equally short plans, public ones win, then those nearest to the gaps. Only edges that the graph is sure of count,
so we err towards asking for one test too many.
"""

from collections.abc import Container, Iterator, Sequence
from functools import cache, reduce
from operator import or_

from aftershock.gate.gaps.placement import Placement
from aftershock.gate.gaps.set_cover import cover
from aftershock.gate.reach.tested import needs_test
from aftershock.gate.verdict import Quota
from aftershock.model.answers.report import CoverMethod, Gap, Step
from aftershock.model.facts import Trait
from aftershock.model.graph import Basis, Definition, Edge, Graph
from aftershock.model.graph.traversal import breadth_first, grouped, postorder


def exit_path(
    graph: Graph, gaps: Sequence[Gap], exceeded: Sequence[Quota], ran: Container[str]
) -> tuple[tuple[Step, ...], CoverMethod]:
    """The steps that lift a FAIL come first. Each gap is listed under the first step that closes it.

    A function that `ran` under coverage, and left a gap behind it, is no way into that gap.
    """
    if not gaps:
        return (), "exact"

    def leads_in(edge: Edge) -> bool:
        is_call = edge.is_use and edge.is_sure and edge.basis != Basis.REMOTE
        return is_call and edge.source not in ran and graph.role(edge.source) != "test"

    bits = {gap.id: 1 << place for place, gap in enumerate(gaps)}
    callers = {id: [it.source for it in graph.incoming(id) if leads_in(it)] for id in graph.dependants(bits, leads_in)}
    closes = _gaps_below(callers, bits)
    entries = [definition for id in callers if needs_test(graph, definition := graph.definitions[id])]
    chosen, exact = cover([closes[entry.id] for entry in entries], [_is_private(graph, entry) for entry in entries])

    limits = [(sum(bits[gap.id] for gap in quota.gaps), quota.limit) for quota in exceeded]
    blocking = reduce(or_, (mask for mask, _ in limits), 0)

    def urgency(entry: Definition) -> tuple[int, int, str]:
        return -(closes[entry.id] & blocking).bit_count(), -closes[entry.id].bit_count(), entry.id

    test_file_for = cache(Placement(graph).test_file_for)
    unlisted = unclosed = (1 << len(gaps)) - 1
    steps = []
    for entry in sorted((entries[index] for index in chosen), key=urgency):
        own = closes[entry.id] & unlisted
        unlisted &= ~own
        required = any(mask & own and (mask & unclosed).bit_count() >= limit for mask, limit in limits)
        if required:
            unclosed &= ~own
        file = test_file_for(entry.path)
        closed = tuple(gaps[place].id for place in _set_bits(own))
        steps.append(Step(entry.id, file, file not in graph.files, closed, required))
    return tuple(sorted(steps, key=lambda step: not step.required)), "exact" if exact else "greedy"


def _gaps_below(callers: dict[str, list[str]], bits: dict[str, int]) -> dict[str, int]:
    """The gaps that each definition reaches. Kosaraju's algorithm takes each cycle whole, so the time is linear."""
    callees = grouped((caller, id) for id in callers for caller in callers[id])
    closes: dict[str, int] = {}

    def open_callees(id: str) -> Iterator[str]:
        return (callee for callee in callees.get(id, ()) if callee not in closes)

    for root in reversed([*postorder(callers, callers.__getitem__)]):
        if root not in closes:
            cycle = breadth_first([root], open_callees)
            below = (closes.get(callee, 0) for id in cycle for callee in callees.get(id, ()))
            closes.update(dict.fromkeys(cycle, reduce(or_, below, sum(bits.get(id, 0) for id in cycle))))
    return closes


def _is_private(graph: Graph, definition: Definition) -> bool:
    parent = graph.definitions.get(definition.parent)
    return bool((definition.traits | (parent.traits if parent else 0)) & Trait.PRIVATE)


def _set_bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
