"""Reading and writing names, members and items, with the properties and special methods that this runs."""

from aftershock.graph import calls, tasks
from aftershock.graph import values as v
from aftershock.graph.context import Context
from aftershock.graph.members import Lookup
from aftershock.graph.names import Found
from aftershock.graph.values import NO_VALUES, Values
from aftershock.model.facts import How, Ref, Take, Trait

_INSTANCES = v.INSTANCE + v.SUBINSTANCE
_NAMES_NO_METHOD = How.CALLEE | How.IMPLICIT | How.TESTED


def name(context: Context, found: Found, line: int) -> Values:
    task = context.task
    values = found.values
    for definition in found.definitions:
        task.uses.append((definition, tasks.NAMES, line))
    for cell in found.cells:
        flowed = context.read(cell)
        values = values | flowed if values else flowed
    if found.outside:
        task.outside += found.outside
    for holder, names in found.members:
        values |= _through(context, holder, names, line)
    return values


def _through(context: Context, holder: Found, names: Ref, line: int) -> Values:
    """A member of a value that a module exports whole."""
    if context.depth > 4:
        return v.ONLY_OPEN
    context.depth += 1
    values = name(context, holder, line)
    for step in names:
        values = member(context, values, NO_VALUES, step, line, How.GUARDED)[0]
    context.depth -= 1
    return values


def member(
    context: Context, holders: Values, sure: Values, title: str, line: int, how: int
) -> tuple[Values, Values, Lookup]:
    """A member's values, those of them that are certain, and how it was found."""
    task = context.task
    lookup = context.lookup(holders, title)
    certain = NO_VALUES
    if sure:
        certain = lookup.declared if sure == holders else context.lookup(sure, title).declared
    values = lookup.values
    flowed = _flowed(context, holders, lookup, title, line) if lookup.needs_flow else NO_VALUES
    if flowed:
        values = values | flowed if values else flowed
    if lookup.variables or (lookup.methods and not how & _NAMES_NO_METHOD):
        for definition in lookup.variables if how & _NAMES_NO_METHOD else lookup.variables | lookup.methods:
            is_override = definition in lookup.overrides
            reason = tasks.NAMES_OVERRIDE if is_override else tasks.NAMES if sure == holders else tasks.NAMES_BY_FLOW
            task.uses.append((definition, reason, line))
    if lookup.outside:
        task.outside += lookup.outside
    if how & How.IMPLICIT:
        return values, certain, lookup
    if lookup.properties:
        got, typed = calls.call(context, lookup.properties, certain, lookup, calls.Call((), line, (), 0, holders))
        values, certain = values | got, certain - lookup.properties | typed
    if lookup.fallbacks:
        values |= calls.call(context, lookup.fallbacks, NO_VALUES, lookup, calls.Call((), line, receiver=holders))[0]
    if lookup.missing and not flowed and not how & How.GUARDED:
        task.missing += [(missing, line) for missing in lookup.missing]
    if v.UNKNOWN in holders or (not lookup.is_known and _needs_guess(context, holders, lookup, title, flowed)):
        task.guesses.append((title, line, bool(how & How.CALLEE)))
    return values, certain, lookup


def _needs_guess(context: Context, holders: Values, lookup: Lookup, title: str, flowed: Values) -> bool:
    if holders and v.OPEN not in holders and v.OPEN not in lookup.values:
        return False
    semantics = context.unit.semantics
    is_builtin = title in semantics.builtin_methods or title in semantics.collection_methods
    return not (is_builtin and lookup.is_outside) and flowed <= v.VAGUE


def _flowed(context: Context, holders: Values, lookup: Lookup, title: str, line: int) -> Values:
    values = NO_VALUES
    for cell in lookup.cells:
        values |= context.read(cell)
    for cell in lookup.attributes:
        values |= _as_attribute(context, holders, context.read(cell), line)
    for holder, names in lookup.members:
        values |= _through(context, holder, names, line)
    for cell in lookup.spreads:
        if (sources := context.read(cell)) and context.depth < 3:
            context.depth += 1
            values |= member(context, sources, NO_VALUES, title, line, How.GUARDED)[0]
            context.depth -= 1
    for collection in lookup.collections:
        if collection[0] == v.HOLDER_OF:
            values |= {collection[1:]}
    return values


def _as_attribute(context: Context, holders: Values, values: Values, line: int) -> Values:
    """What reading a class variable gives: a method is bound, and a descriptor is asked."""
    methods = context.unit.semantics.descriptor_methods
    for value in values:
        if value[0] == v.FUNCTION and any(holder[0] in _INSTANCES for holder in holders):
            signature = context.names.signature(value[1:])
            if signature and signature.traits & Trait.TAKES_RECEIVER:
                values = values - {value} | {v.BOUND + value[1:]}
        elif (
            methods and value[0] in _INSTANCES and context.lookup(descriptor := frozenset({value}), methods[0]).methods
        ):
            values |= calls.call_method(context, descriptor, methods[0], calls.Call((holders,), line))
    return values


def store_member(context: Context, holders: Values, sure: Values, title: str, values: Values, line: int) -> None:
    lookup = context.lookup(holders, title)
    methods = context.unit.semantics.descriptor_methods
    if lookup.properties:
        certain = lookup.declared if sure == holders else NO_VALUES
        calls.call(context, lookup.properties, certain, lookup, calls.Call((values,), line))
    for cell in lookup.attributes if methods else ():
        if descriptors := _only(_INSTANCES, context.read(cell)):
            calls.call_method(context, descriptors, methods[1], calls.Call((holders, values), line))
    if values:
        for cell in lookup.fields:
            context.store(cell, values)
        for holder in holders if lookup.spreads else ():
            if holder[0] == v.OBJECT:
                context.store(v.ITEM_CELL + holder[1:], values)


def prefixed(context: Context, holders: Values, prefix: str, line: int) -> Values:
    """Every member whose name starts with a prefix."""
    values = holders & v.VAGUE
    for holder in holders:
        for title in context.members.names_of(holder):
            if title.startswith(prefix):
                values |= member(context, frozenset({holder}), NO_VALUES, title, line, How.GUARDED | How.CALLEE)[0]
    return values


def items(context: Context, holders: Values, take: int, line: int) -> Values:
    found: set[str] = set()
    instances = []
    for holder in holders:
        kind, body = holder[0], holder[1:]
        if kind == v.COLLECTION:
            found |= context.read(v.ITEM_CELL + body)
        elif kind == v.ITEMS_OF or kind == v.HOLDER_OF:
            found.add(body)
        elif kind == v.EXTERNAL:
            found.add(v.EXTERNAL)
        elif kind == v.OBJECT:
            found |= _members_of_object(context, holder)
        elif kind == v.MODULE:
            found.add(v.OPEN)
            for title in context.names.export_names(body):
                found |= name(context, context.names.exported(body, title), line)
        elif kind in _INSTANCES or kind == v.SUPER:
            instances.append(holder)
        elif kind == v.CLASS or kind == v.SUBCLASS:
            # `Box[int]` is the class still; the items of an enumeration are its instances.
            found |= {holder} if take == Take.INDEX else v.instances(frozenset({holder}))
        else:
            found.add(holder if holder in v.VAGUE else v.OPEN)
    if instances and context.depth < 3:
        context.depth += 1
        found |= _items_of_instances(context, frozenset(instances) | holders & v.ONLY_OPEN, take, line)
        context.depth -= 1
    return frozenset(found)


def _members_of_object(context: Context, holder: str) -> Values:
    values = context.read(v.ITEM_CELL + holder[1:])
    for title in context.members.names_of(holder):
        values |= context.lookup(frozenset({holder}), title).values
    return values


def _items_of_instances(context: Context, holders: Values, take: int, line: int) -> Values:
    semantics, site = context.unit.semantics, calls.Call((), line)
    values = NO_VALUES
    for cell in _builtin_item_cells(context, holders):
        values |= context.read(cell) | v.ONLY_OPEN
    if take == Take.INDEX:
        for title in semantics.index_methods[:1]:
            values |= calls.call_method(context, holders, title, site)
    elif semantics.iterate_methods:
        start, advance = semantics.iterate_methods[:2]
        iterators = calls.call_method(context, holders, start, site) if take != Take.ADVANCE else NO_VALUES
        own = _only(_INSTANCES, iterators)
        if take != Take.ADVANCE:  # a method that merely has the name of an iterator's is not run
            holders = frozenset(holder for holder in holders if _is_iterable(context, holder, start))
        values |= items(context, iterators - own, take, line) | calls.call_method(
            context, own if iterators else holders, advance, site
        )
    return values or v.ONLY_OPEN


def _is_iterable(context: Context, holder: str, start: str) -> bool:
    lookup = context.lookup(frozenset({holder}), start)
    return bool(lookup.methods) or lookup.is_outside


def store_item(context: Context, holders: Values, values: Values, line: int) -> None:
    for holder in holders if values else ():
        if holder[0] == v.COLLECTION or holder[0] == v.OBJECT:
            context.store(v.ITEM_CELL + holder[1:], values)
    if instances := _only(_INSTANCES, holders):
        for title in context.unit.semantics.index_methods[1:]:
            calls.call_method(context, instances, title, calls.Call((NO_VALUES, values), line))
        for cell in _builtin_item_cells(context, instances):
            context.store(cell, values)


def _builtin_item_cells(context: Context, holders: Values) -> list[str]:
    """Where instances of classes that extend an outside one, such as `dict`, keep their items."""
    shapes = [holder[1:] for holder in holders if holder[0] in _INSTANCES]
    return [v.ITEM_CELL + context.members.lineage(shape)[-1] for shape in shapes if context.members.opaque_bases(shape)]


def _only(kinds: str, values: Values) -> Values:
    return frozenset(value for value in values if value[0] in kinds)
