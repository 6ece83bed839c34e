"""What changed between two trees, and what that breaks. Nothing here reads the policy's limits."""

from collections.abc import Container

from msgspec.structs import replace

from aftershock.diff.baseline import reach_may_differ, roles_at_base
from aftershock.diff.comparison import compared
from aftershock.diff.files import with_own_files
from aftershock.diff.merge import MergeTarget, with_merge
from aftershock.diff.text.search import with_mentions
from aftershock.gate.baseline import with_baseline
from aftershock.git.tree import GitTree
from aftershock.index import Index
from aftershock.model.change import Change
from aftershock.model.graph import Graph
from aftershock.support.notices import notify

__all__ = ["MergeTarget", "compare"]


def compare(
    index: Index,
    base: GitTree,
    head: GitTree,
    *,
    target: MergeTarget | None = None,
    settings: Container[str | None] = (),
    reports: Container[str | None] = (),
) -> tuple[Graph, Change]:
    """The head's graph and the change, with all that the gate needs, which reads no file itself.

    `settings` has the paths of a policy and a map that options name. `reports` has those of a run's coverage, findings
    and evidence, which would pass for changed data if git does not ignore them.
    """
    with index.open():
        was, now, graph, change = compared(index, base, head)
        change = replace(change, baseline=roles_at_base(was, graph, change.files))
        if reach_may_differ(was, now):
            change = with_baseline(change, was.make_graph(), graph)
        del was, now  # a merge links three more revisions
        change = with_own_files(change, base, head, settings)
        change = replace(change, files=tuple(file for file in change.files if file.path not in reports))
        if target:
            change = with_merge(index, change, base, head, target)
    notify(*index.notices)
    return graph, with_mentions(change, graph, head)
