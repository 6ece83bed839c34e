"""Find the fewest tests to write that would close every gap.

A test that calls a function closes each gap that the function reaches. Any production function may be that
entry point; among equally short plans, public ones win, then those nearest to the gaps. Only edges that the
graph is sure of count, so we err towards asking for one test too many.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from aftershock.gate.gaps.placement import Layout
from aftershock.gate.gaps.set_cover import cover
from aftershock.gate.reach.tested import needs_test
from aftershock.gate.verdict import Quota
from aftershock.model.answers.report import CoverMethod, Gap, Step
from aftershock.model.facts import Trait
from aftershock.model.graph import Basis, Definition, Graph


def exit_path(graph: Graph, gaps: Sequence[Gap], quotas: Sequence[Quota]) -> tuple[tuple[Step, ...], CoverMethod]:
    """The steps that lift a FAIL come first. Each gap is listed under the first step that closes it."""
    if not gaps:
        return (), "exact"
    bits = {gap.id: 1 << place for place, gap in enumerate(gaps)}
    users = _users(graph, gaps)
    closes = _closures(users, bits)
    entries = [definition for id in users if needs_test(graph, definition := graph.definitions[id])]
    chosen, exact = cover([closes[entry.id] for entry in entries], [_is_private(graph, entry) for entry in entries])

    limits = [(sum(bits[id] for id in quota.gaps), quota.limit) for quota in quotas if quota.is_exceeded]
    blocking = 0
    for mask, _ in limits:
        blocking |= mask

    def urgency(entry: Definition) -> tuple[int, int, str]:
        return -(closes[entry.id] & blocking).bit_count(), -closes[entry.id].bit_count(), entry.id

    layout = Layout(graph)
    unlisted = unclosed = (1 << len(gaps)) - 1
    steps = []
    for entry in sorted((entries[index] for index in chosen), key=urgency):
        own = closes[entry.id] & unlisted
        unlisted &= ~own
        required = any(mask & own and (mask & unclosed).bit_count() >= limit for mask, limit in limits)
        if required:
            unclosed &= ~own
        file = layout.test_file_for(entry.path)
        closed = tuple(gaps[place].id for place in _places(own))
        steps.append(Step(entry.id, file, file not in graph.files, closed, required))
    return tuple(sorted(steps, key=lambda step: not step.required)), "exact" if exact else "greedy"


def _users(graph: Graph, gaps: Sequence[Gap]) -> dict[str, list[str]]:
    """All the code that leads to a gap, nearest first, each with its direct users."""
    order = [gap.id for gap in gaps]
    users: dict[str, list[str]] = {id: [] for id in order}
    for id in order:  # grows as it goes
        for edge in graph.incoming(id):
            if edge.kind == "imports" or edge.confidence == "possible" or edge.basis in (Basis.TYPES, Basis.REMOTE):
                continue
            if graph.role(edge.source) != "test":
                users[id].append(edge.source)
                if edge.source not in users:
                    users[edge.source] = []
                    order.append(edge.source)
    return users


def _closures(users: dict[str, list[str]], bits: dict[str, int]) -> dict[str, int]:
    """The gaps that each definition reaches. Cycles are taken whole (Kosaraju), so each edge is passed once."""
    uses = defaultdict(list)
    for id, sources in users.items():
        for source in sources:
            uses[source].append(id)

    closes: dict[str, int] = {}
    for root in reversed(_postorder(users)):
        if root in closes:
            continue
        closes[root], cycle, mask = 0, [root], 0
        for member in cycle:  # grows as it goes
            mask |= bits.get(member, 0)
            for used in uses[member]:
                if used in closes:
                    mask |= closes[used]
                else:
                    closes[used] = 0
                    cycle.append(used)
        closes.update(dict.fromkeys(cycle, mask))
    return closes


def _postorder(users: dict[str, list[str]]) -> list[str]:
    order, seen = [], set()
    for root in users:
        if root in seen:
            continue
        seen.add(root)
        stack = [(root, iter(users[root]))]
        while stack:
            id, rest = stack[-1]
            following = next((source for source in rest if source not in seen), None)
            if following is None:
                order.append(id)
                stack.pop()
            else:
                seen.add(following)
                stack.append((following, iter(users[following])))
    return order


def _is_private(graph: Graph, definition: Definition) -> bool:
    parent = graph.definitions.get(definition.parent)
    return bool((definition.traits | (parent.traits if parent else 0)) & Trait.PRIVATE)


def _places(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
