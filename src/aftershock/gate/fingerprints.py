"""A digest of each question put to the graph, with its answer.

They hold no commit, line or version, so two runs can be compared: an equal fingerprint is an equal answer.
"""

from collections.abc import Sequence

from aftershock.gate.evidence.inputs import digest
from aftershock.gate.radius import Radius
from aftershock.gate.reach.tested import needs_test, unit_of
from aftershock.model.answers.report import Fingerprints, SelectedTest
from aftershock.model.change import Change
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy


def fingerprints_of(
    graph: Graph, change: Change, policy: Policy, radius: Radius, tests: Sequence[SelectedTest], tested: set[str]
) -> Fingerprints:
    changed = sorted((item.definition.id, item.change, item.old_id) for item in change.definitions)
    files = [(file.path, file.change, file.category, file.old_path) for file in change.files]
    certain, possible = (
        [(it.hops, it.confidence, it.chain) for it in part] for part in (radius.certain, radius.possible)
    )
    broken = sorted({(item.id, item.missing) for item in change.broken})
    asked = {id for id, kind, _ in changed if kind in ("added", "modified")} | {it.id for it in radius.certain}
    units = (unit_of(graph, graph.definitions[id]) for id in asked if id in graph.definitions)
    return Fingerprints(
        changed=digest(("changed", changed, files)),
        callers=digest(("callers", changed, policy.hops, sorted(policy.edges), certain, possible, broken)),
        tests=digest(("tests", changed, [f"{test.id}\t{test.why}\t{test.via}" for test in tests])),
        reach=digest(("reach", {unit.id: unit.id in tested for unit in units if needs_test(graph, unit)})),
    )
