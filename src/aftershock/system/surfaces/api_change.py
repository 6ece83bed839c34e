"""What others can import of ours, before and after a change. We err towards saying that a name is still there."""

from typing import NamedTuple

from msgspec.structs import replace

from aftershock.diff.breaks.certainty import Certainty
from aftershock.diff.breaks.untracked import Untracked
from aftershock.diff.withdrawals import doubted
from aftershock.index import Index
from aftershock.index.side import Side
from aftershock.model.change import Change
from aftershock.model.endpoints import Endpoint
from aftershock.model.graph import Graph, module_id
from aftershock.model.system.surface import Holder, PublicApi
from aftershock.model.tree import Tree


class ApiChange(NamedTuple):
    head: PublicApi = PublicApi()
    base: PublicApi | None = None
    """None if it is the same as the head's."""
    doubted: tuple[Endpoint, ...] = ()
    """Of the withdrawn endpoints, those that may still be there in a way that we do not read."""


def api_change(index: Index, base: Tree, head: Tree, graph: Graph, change: Change) -> ApiChange:
    """The graph is the head's."""
    with index.sides(base, head) as (old, new):
        before = old.public_api()
        after = _with_uncertain_names(before, new.public_api(), old, new)
        maybe_kept = tuple(doubted(old, new, graph, change)) if change.withdrawn else ()
    # What the change adds counts as having been there, since no consumer can be broken by its absence.
    before = replace(
        before,
        holders=after.holders | before.holders,
        accepts=after.accepts | before.accepts,
        yields=after.yields | before.yields,
    )
    return ApiChange(after, None if before == after else before, maybe_kept)


def _with_uncertain_names(before: PublicApi, after: PublicApi, base: Side, head: Side) -> PublicApi:
    """The head's API, in which a name that seems gone is kept if it may be made at run time or by a build."""
    lost = {
        id: names
        for id, holder in before.holders.items()
        if (names := holder.names.keys() - after.holders.get(id, Holder()).names.keys())
    }
    if not lost:
        return after
    graph = head.make_graph()
    certainty, untracked = Certainty(base, head, graph, lost.keys()), Untracked(base, head)
    holders, modules = dict(after.holders), dict(after.modules)
    for id, names in lost.items():
        path = base.linked.split(id)[0]
        if id in holders and id in graph.definitions:
            holder = path if id == module_id(path) else id
            kept: dict[str, tuple[str, ...]] = {}
            for name in sorted(names):
                homes = (base.linked.split(each)[0] for each in before.holders[id].names[name])  # if it is passed on
                if any(certainty.about_holder(each, name, is_new=False) for each in (holder, *homes)):
                    kept[name] = ()
            holders[id] = replace(holders[id], names=dict(sorted((holders[id].names | kept).items())))
        elif id == module_id(path) and untracked.replacement(path):
            holders[id] = Holder(is_open=True)
            modules |= {specifier: id for specifier, module in before.modules.items() if module == id}
    return replace(after, holders=dict(sorted(holders.items())), modules=dict(sorted(modules.items())))
