"""Find the functions in and around a change that no test reaches, and say which of them may block it.

This errs as `tested` does, towards too few. Stubs and auxiliary code are never gaps, and a function that only
moved is not one either, since the change gives no new reason to test it.

A gap has a *doubt* if something unseen may run it, and an *excuse* if the change is not answerable for it.
"""

from functools import cache

from msgspec import UNSET
from msgspec.structs import replace

from aftershock.gate.gaps.exemptions import Exemptions
from aftershock.gate.gaps.hidden_callers import hidden_callers
from aftershock.gate.origin import origin_of
from aftershock.gate.radius import Radius, radius_of
from aftershock.gate.reach.tested import Tested, needs_test, unit_of
from aftershock.model.answers.report import Gap
from aftershock.model.change import Change
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy


def find_gaps(graph: Graph, change: Change, radius: Radius, tested: Tested, policy: Policy) -> list[Gap]:
    """Nearest first."""
    places = _untested(graph, change, radius, tested)
    if not places:
        return []
    active = tuple(item for item in change.definitions if not item.inert and item.change != "moved")
    answerable = places
    if len(active) < len(change.definitions):
        rest = replace(change, definitions=active)
        answerable = _untested(graph, rest, radius_of(graph, origin_of(graph, rest), policy), tested)

    # A real run that never entered a function leaves no doubt.
    doubts = hidden_callers(graph, change, (id for id in places if id not in tested.idle), tested.ids)
    exemption_of = cache(Exemptions(graph, change, tested.ids, policy).of)
    new = {*change.baseline.lost, *(item.definition.id for item in change.definitions if item.change == "added")}
    gaps = []
    for id, place in places.items():
        function, (hops, is_remote) = graph.definitions[id], answerable.get(id, place)
        excuse = exemption_of(function.path) if id in answerable else "the edit cannot change what it does"
        gaps.append(
            Gap(
                id,
                function.path,
                function.start_line,
                hops,
                evidence="coverage" if id in tested.idle else "graph",
                remote=is_remote or UNSET,
                new=id in new,
                doubt=doubts[id].value if id in doubts and id not in tested.idle else UNSET,
                excuse=excuse or UNSET,
            )
        )
    return sorted(gaps, key=lambda gap: (gap.hops, gap.id))


def _untested(graph: Graph, change: Change, radius: Radius, tested: Tested) -> dict[str, tuple[int, bool]]:
    """By id, its hops, and whether it is only another program's client. One that loses its last test is at 0 hops."""
    edited = [item.definition.id for item in change.definitions if item.change in ("added", "modified")]
    own = [(id, 0) for id in (*edited, *change.baseline.lost)]
    places: dict[str, tuple[int, bool]] = {}
    for id, hops in [*own, *((reached.id, reached.hops) for reached in radius.certain)]:
        if id in graph.definitions:
            unit = unit_of(graph, graph.definitions[id])
            if unit.id not in tested.ids and needs_test(graph, unit):
                places.setdefault(unit.id, (hops, bool(hops) and id in radius.remote))
    return places
