"""The graph around a change, from GitLab Orbit's index of the default branch.

Orbit knows the old side only, and only the calls and inheritance that it could resolve. So we map the changed lines
to its definitions, walk back from those until nothing new joins, and give the gate that part of the graph. We err
towards WARN: a changed production file that holds anything which Orbit cannot show counts as not analysed.
"""

from aftershock.forges.orbit.assembly import assembled
from aftershock.forges.orbit.edits import Ends
from aftershock.forges.orbit.mapping import mapped
from aftershock.forges.orbit.queries import Orbit
from aftershock.forges.orbit.readiness import Trees, confirm_unchanged, ready_index
from aftershock.forges.orbit.walk import Walk
from aftershock.model.answers.provenance import Provenance
from aftershock.model.change import Change
from aftershock.model.graph import Graph


def compare(orbit: Orbit, ends: Ends, trees: Trees) -> tuple[Graph, Change, Provenance]:
    """One attempt. Raises `NotReadyError` unless the index is whole, and the same, before and after."""
    orbit.start_over()
    index = ready_index(orbit, ends, trees)
    walk = Walk(orbit, ends, index)
    edits = [edit for edit in ends.edits if edit.old_path and edit.old_path not in index.unread]
    walk.read_outlines(edit.old_path for edit in edits)
    effects = {edit.path: mapped(edit, walk.outlines[edit.old_path]) for edit in edits}
    walk.run(id for effect in effects.values() for id in effect.changes)
    confirm_unchanged(orbit, index)
    graph, change, limitations = assembled(ends, index, walk, effects)
    return graph, change, Provenance(index.commit, tuple(orbit.exchanges), limitations)
