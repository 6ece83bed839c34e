"""Where the items of some values are, as far as declarations tell."""

from msgspec import Struct

from aftershock.link.resolve import values as v
from aftershock.link.resolve.members import Members
from aftershock.link.resolve.values import NO_VALUES, Place, Value, Values, place
from aftershock.model.facts import Access


class Contents(Struct, gc=False):
    values: Values
    """The items that are known without any flow."""
    cells: Place
    instances: Values
    """The holders whose own methods decide, and the open value if it is among the holders too."""
    iterables: Values
    """Those of the instances that can start an iteration."""
    modules: tuple[str, ...]


def contents(members: Members, holders: Values, access: int) -> Contents:
    values, cells, instances, iterables, modules = set[Value](), [], [], [], []
    for holder in holders:
        kind, body = v.kind(holder), v.subject(holder)
        if kind == v.COLLECTION:
            cells.append(v.ITEM_CELL + body)
        elif kind == v.ITEMS_OF or kind == v.HOLDER_OF:
            values.add(v.inner(holder))
        elif kind == v.EXTERNAL:
            values.add(v.EXTERNAL)
        elif kind == v.OBJECT:
            cells.append(v.ITEM_CELL + body)
            for title in members.names_of(holder):
                values |= members.lookups.ask(members.alone[holder], title).values
        elif kind == v.MODULE:
            values.add(v.OPEN)
            modules.append(body)
        elif kind in v.INSTANCES or kind == v.SUPER:
            instances.append(holder)
            view = members.view(v.subject(v.inner(holder)) if kind == v.SUPER else body)
            if view.opaque and kind != v.SUPER:  # it may extend `dict` or `list`, and keep items as they do
                cells.append(v.ITEM_CELL + view.lineage[-1])
                values.add(v.OPEN)
            for start in view.semantics.iterate_methods[:1] if access != Access.INDEX else ():
                lookup = members.lookups.ask(members.alone[holder], start)
                if lookup.methods or lookup.is_outside:
                    iterables.append(holder)
        elif kind in v.CLASSES:
            # `Box[int]` is the class still; the items of an enumeration are its instances.
            values |= {holder} if access == Access.INDEX else v.instances(members.alone[holder])
        else:
            values.add(holder if holder in v.VAGUE else v.OPEN)
    return Contents(
        frozenset(values) if values else NO_VALUES,
        place(cells),
        frozenset(instances) | holders & v.ONLY_OPEN if instances else NO_VALUES,
        frozenset(iterables) if iterables else NO_VALUES,
        tuple(modules),
    )
