"""Our own offer on both sides of a change. We err towards saying that a name is still there."""

from collections.abc import Mapping
from typing import TypeVar

from msgspec.structs import replace

from aftershock.diff.breaks.certainty import Certainty
from aftershock.diff.breaks.untracked import Untracked
from aftershock.index.side import Side
from aftershock.model.graph import module_id
from aftershock.model.system.surface import Holder, Offer, Offers

_Entry = TypeVar("_Entry")


def offers_of(base: Side, head: Side) -> Offers:
    before = base.offer()
    after = _with_doubts(before, head.offer(), base, head)
    differing = replace(
        before,
        holders=_differing(before.holders, after.holders),
        accepts=_differing(before.accepts, after.accepts),
        yields=_differing(before.yields, after.yields),
    )
    return Offers(after, differing)


def _differing(before: Mapping[str, _Entry], after: Mapping[str, _Entry]) -> dict[str, _Entry]:
    return {key: entry for key, entry in before.items() if after.get(key) != entry}


def _with_doubts(before: Offer, after: Offer, base: Side, head: Side) -> Offer:
    """The head's offer, in which a name that seems gone is kept if it may be made at run time or by a build."""
    lost = {
        id: names
        for id, holder in before.holders.items()
        if (names := holder.names.keys() - after.holders.get(id, Holder()).names.keys())
    }
    if not lost:
        return after
    graph = head.linked.graph()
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
