"""What the footprints at hand say of one change. For each test, the newest that is still good answers."""

from collections.abc import Container, Iterator, Sequence
from typing import Final

from aftershock.gate.reach.entry_points import EntryPoints
from aftershock.gate.reach.tested import reached_from, tested_definitions
from aftershock.model.answers.report import Limitation, RecordedRun, Selected
from aftershock.model.bits import bits_of, numbers_in
from aftershock.model.change import Change
from aftershock.model.facts import Trait
from aftershock.model.footprints import Footprints, Kept, Standing
from aftershock.model.graph import Graph
from aftershock.model.graph.traversal import grouped
from aftershock.model.policy import Policy
from aftershock.model.tree import Tree
from aftershock.testing.coverage.sources import reshaped
from aftershock.testing.footprints.drift import Revision
from aftershock.testing.footprints.folder import Layer
from aftershock.testing.footprints.reading import Installed, Reading, differing

_STANDINGS: Final = {
    "whole": Standing.KNOWN,
    "partial": Standing.PARTIAL,
    "failed": Standing.FAILED,
    "skipped": Standing.SKIPPED,
    "stale": Standing.STALE,
}
_Reason = tuple[Selected, str, str]


def observed(
    layers: Sequence[Layer], now: Revision, base: Tree, change: Change, policy: Policy, installed: Installed
) -> Footprints:
    """`layers` are in order, the newest first."""
    graph = now.graph
    places = {test.id: place for place, test in enumerate(graph.tests)}
    standings, milliseconds = [Standing.NONE] * len(places), [0] * len(places)
    reasons: dict[int, _Reason] = {}
    failing, headers = set[int](), {*reshaped(now.facts, base, now.tree, change)}
    readings = [Reading(layer.stored, now, policy, base) for layer in layers]
    for reading in readings:
        stale, own = {*numbers_in(reading.stale(installed))}, {}
        for number, (id, test) in enumerate(zip(reading.ids, reading.stored.tests, strict=True)):
            place = places.get(id)
            if place is None or standings[place] is Standing.KNOWN:
                continue
            own[number], milliseconds[place] = place, milliseconds[place] or test.milliseconds
            if standings[place] is Standing.NONE and test.failures:
                failing.add(place)
            if standings[place] is not Standing.FAILED:
                standings[place] = (
                    Standing.STALE if number in stale and test.state == "whole" else _STANDINGS[test.state]
                )
        answered = {place for place in own.values() if standings[place] is Standing.KNOWN}
        reasons = {place: reason for place, reason in reasons.items() if place not in answered}
        for findings, by_graph in reading.affected_by(change, headers) if own else ():
            for it in findings:
                for number in own.keys() & numbers_in(it.tests):
                    reasons.setdefault(own[number], (it.why, it.via, it.through))
            for chosen in (it for it in by_graph if places[it.id] in answered):
                reasons.setdefault(places[chosen.id], (chosen.why, chosen.via, ""))

    ran, idle = _functions(readings, now, change, standings)
    kept = grouped((reason, place) for place, reason in sorted(reasons.items()))
    return Footprints(
        runs=tuple(
            RecordedRun(it.name, it.digest, it.stored.commit, sum(bool(t.id) for t in it.stored.tests)) for it in layers
        ),
        standings="".join(standings),
        kept=tuple(Kept(*reason, tuple(tests)) for reason, tests in sorted(kept.items())),
        milliseconds=tuple(milliseconds),
        failing=tuple(sorted(failing)),
        ran=_marked(graph, ran),
        idle=_marked(graph, idle),
        limitations=tuple(dict.fromkeys(_other_versions(layers, installed))),
    )


def _marked(graph: Graph, ids: Container[str]) -> str:
    """A bit for each of the graph's definitions, in hexadecimal."""
    return f"{bits_of([place for place, id in enumerate(graph.definitions) if id in ids]):x}"


def _functions(
    readings: Sequence[Reading], now: Revision, change: Change, standings: Sequence[Standing]
) -> tuple[set[str], set[str]]:
    """Those that a test entered, and those that no test can enter.

    The second needs a footprint of every test that the whole suite runs. Where one is stale or stopped early, or code
    that ran has changed since, all that it may lead to is left to the graph.
    """
    graph, ran, idle, newer = now.graph, set[str](), set[str](), set[str]()
    for reading in readings:
        for path, file in graph.files.items():
            old = reading.stored.files.get(reading.drift.moves.get(path, path))
            if old and old.is_measured and file.role != "test":
                own = {it.id for it in file.definitions if it.is_function and not it.traits & Trait.STUB}
                if old.blob != now.tree.files[path]:
                    own = {id for id in own if reading.seen(id)}
                never = own & {f"{path}::{name}" for name in old.idle}
                ran |= own - never
                idle |= never
    oldest = readings[-1]
    for each in (change, oldest.drift.change):
        files = oldest.stored.files
        edited = (it.definition for it in each.definitions if it.change != "removed")
        newer.update(it.id for it in edited if it.path not in files or files[it.path].blob != now.tree.files[it.path])
    absent = {*map(oldest.id_now, oldest.stored.absent)}
    open_tests = [
        it for it, own in zip(graph.tests, standings, strict=True) if own is not Standing.KNOWN and not it.skipped
    ]
    by_test = zip(graph.tests, standings, strict=True)
    blind = (it for it, own in by_test if own is Standing.PARTIAL or (own is Standing.NONE and it.id not in absent))
    unseen = {graph.files[it.path].language for it in blind if not it.skipped and newer.isdisjoint(it.entries[:1])}
    idle = {id for id in idle - ran if graph.file_of(id).language not in unseen}
    if not idle or graph.derived(EntryPoints).browser_tests:
        return ran, set()
    starts = (newer & (ran | tested_definitions(graph))) - idle
    starts.update(*(it.entries for it in open_tests))
    return ran, idle - (reached_from(graph, starts) if starts else set())


def _other_versions(layers: Sequence[Layer], installed: Installed) -> Iterator[Limitation]:
    for setting in layers[0].stored.settings:
        if name := differing(setting, versions := installed(setting)):
            yield Limitation(
                f"the footprints of {setting.runner} are of {name} {setting.versions[name]}, and {versions[name]} is "
                "installed, so they rule out no test: record again with `aftershock tests --all --run`"
            )
