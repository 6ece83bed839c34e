"""Find the functions in and around a change that no test reaches, and say which of them may block it.

This errs as `tested` does, towards too few. Stubs and auxiliary code are never gaps, and a function that only
moved is not one either, since the change gives no new reason to test it.

A gap has a *doubt* if something unseen may run it, and an *excuse* if the change is not answerable for it.
"""

from collections.abc import Callable, Iterable, Sequence

from msgspec import UNSET
from msgspec.structs import replace

from aftershock.gate.gaps.exemptions import Habits
from aftershock.gate.gaps.hidden_callers import doubts_about
from aftershock.gate.gaps.measured import Tested
from aftershock.gate.origin import origin_of
from aftershock.gate.radius import Radius, radius_of
from aftershock.gate.reach.entry_points import Unseen
from aftershock.gate.reach.tested import needs_test, unit_of
from aftershock.model.answers.report import Gap, Waived
from aftershock.model.change import Change
from aftershock.model.globs import matcher
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy, Waiver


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
    unseen = Unseen(graph, change)
    doubts = doubts_about(graph, unseen, (id for id in places if id not in tested.idle), tested.ids)
    habits = Habits(graph, change, tested.ids, policy)
    new = {*change.baseline.lost, *(item.definition.id for item in change.definitions if item.change == "added")}
    gaps = []
    for id, place in places.items():
        function, (hops, is_remote) = graph.definitions[id], answerable.get(id, place)
        excuse = habits.excuse(function.path) if id in answerable else "the edit cannot change what it does"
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
    """Each with its hops, and whether it is only another program's client. Losing its last test is part of a change."""
    edited = [item.definition.id for item in change.definitions if item.change in ("added", "modified")]
    own = [(id, 0) for id in (*edited, *change.baseline.lost)]
    places: dict[str, tuple[int, bool]] = {}
    for id, hops in [*own, *((reached.id, reached.hops) for reached in radius.certain)]:
        if id in graph.definitions:
            unit = unit_of(graph, graph.definitions[id])
            if unit.id not in tested.ids and needs_test(graph, unit):
                places.setdefault(unit.id, (hops, bool(hops) and id in radius.remote))
    return places


def waive(gaps: Iterable[Gap], waivers: Sequence[Waiver]) -> tuple[tuple[Gap, ...], tuple[Waived, ...]]:
    """The gaps that count, and those that do not, each with the reason of the first waiver that fits."""
    rules = [(_fits(waiver), waiver.reason) for waiver in waivers]
    kept, waived = [], []
    for gap in gaps:
        reason = next((reason for fits, reason in rules if fits(gap)), None)
        if reason is None:
            kept.append(gap)
        else:
            waived.append(Waived(gap.id, gap.path, gap.line, reason))
    return tuple(kept), tuple(waived)


def _fits(waiver: Waiver) -> Callable[[Gap], bool]:
    if waiver.id:
        return lambda gap: f"{gap.id}.".startswith(f"{waiver.id}.")
    matches = matcher(waiver.paths)
    return lambda gap: matches(gap.path)
