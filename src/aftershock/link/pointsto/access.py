"""Reading and writing names, members and items, with the properties and special methods that this runs."""

from aftershock.link.pointsto import calls, findings
from aftershock.link.pointsto.context import CallSite, Context
from aftershock.link.resolve import values as v
from aftershock.link.resolve.containers import Contents
from aftershock.link.resolve.members import Ids, Lookup
from aftershock.link.resolve.names import Found
from aftershock.link.resolve.values import NO_VALUES, Values
from aftershock.model.facts import Access, CallKind, Ref, Trait
from aftershock.model.graph import outside_name

_NAMES_NO_METHOD = CallKind.CALLEE | CallKind.IMPLICIT | CallKind.TESTED
_IMPLICIT = CallKind.IMPLICIT
# An operation may imply others without end, as where an object is spread into itself.
_MAX_EXPORT_DEPTH = 4
_MAX_DEPTH = 3


def name(context: Context, found: Found, line: int) -> Values:
    values = found.values
    if found.definitions:
        context.findings.append(findings.Finding(findings.NAMES, found.definitions, line, context.step))
    for cell in found.cells:
        if flowed := context.read(cell):
            values = context.joined[values, flowed] if values else flowed
    if found.outside:
        context.find(findings.OUTSIDE, found.outside, line)
    for holder, names in found.members:
        values |= _through(context, holder, names, line)
    return values


def _through(context: Context, holder: Found, names: Ref, line: int) -> Values:
    """A member of a value that a module exports whole."""
    if context.depth > _MAX_EXPORT_DEPTH:
        return v.ONLY_OPEN
    context.depth += 1
    values = name(context, holder, line)
    for step in names:
        values = member(context, values, NO_VALUES, step, line, CallKind.GUARDED)[0]
    context.depth -= 1
    return values


def member(
    context: Context, holders: Values, sure: Values, title: str, line: int, flags: int
) -> tuple[Values, Values, Lookup]:
    """A member's values, those of them that are certain, and how it was found."""
    lookup, ticket = context.lookups[holders, title]
    context.unit.reads.append(ticket)
    certain = NO_VALUES
    if sure:
        certain = lookup.declared if sure is holders else context.lookup(sure, title).declared
    flowed = context.read(lookup.cells) if lookup.cells else NO_VALUES
    if lookup.attributes or lookup.members or lookup.spreads or lookup.held:
        flowed = _flowed(context, holders, lookup, title, line, flowed)
    if flowed and lookup.methods and not flags & CallKind.CALLEE:
        flowed = _as_descriptor(context, holders, lookup, flowed, line)
    values = lookup.values
    if flowed:
        values = context.joined[values, flowed] if values else flowed
    if lookup.variables:
        _name_members(context, lookup.variables, lookup, sure == holders, line)
    if lookup.methods and not flags & _NAMES_NO_METHOD:
        _name_members(context, lookup.methods, lookup, sure == holders, line)
    if lookup.outside:
        context.find(findings.OUTSIDE, lookup.outside, line)
    if flags & _IMPLICIT:
        return values, certain, lookup
    if lookup.properties:
        got, typed = calls.call(context, lookup.properties, certain, lookup, CallSite((), line, (), 0, holders))
        values = context.joined[values, got] if values else got
        certain = certain - lookup.properties | typed if certain else typed
    if lookup.fallbacks:
        values |= calls.call(context, lookup.fallbacks, NO_VALUES, lookup, CallSite((), line, receiver=holders))[0]
    if lookup.missing and not flowed and not flags & CallKind.GUARDED:
        context.find(findings.MISSING, lookup.missing, line)
    is_lost = v.UNKNOWN in holders or lookup.is_crowded
    if is_lost or (not lookup.is_known and _needs_guess(context, holders, lookup, title, flowed)):
        context.find(findings.GUESS, (title, bool(flags & CallKind.CALLEE)), line)
    elif (lookup.is_outside or lookup.missing or v.OPEN in holders) and _may_be_unhooked(
        context, holders, lookup, title
    ):
        context.find(findings.GUESS, (outside_name(title), bool(flags & CallKind.CALLEE)), line)
    return values, certain, lookup


def _may_be_unhooked(context: Context, holders: Values, lookup: Lookup, title: str) -> bool:
    """Whether a member may be of one of our objects that came back from outside code, or was put there by it."""
    semantics = context.unit.semantics
    if not semantics.base_hooks or holders <= lookup.collections or not title.islower():
        return False
    if context.unit.is_test and title.startswith("assert"):  # most of what a test case takes from its base
        return False
    return not lookup.outside or not all(map(semantics.is_standard, lookup.outside))


def _name_members(context: Context, definitions: Ids, lookup: Lookup, is_sure: bool, line: int) -> None:
    if lookup.overrides:
        # Reading a variable uses its value, but a method that is only read may never be called.
        reason = findings.NAMES_OVERRIDE if definitions is lookup.variables else findings.MAY_NAME_OVERRIDE
        context.find(reason, definitions & lookup.overrides, line)
        definitions -= lookup.overrides
    context.find(findings.NAMES if is_sure else findings.NAMES_BY_FLOW, definitions, line)


def _needs_guess(context: Context, holders: Values, lookup: Lookup, title: str, flowed: Values) -> bool:
    if holders and v.OPEN not in holders and v.OPEN not in lookup.values:
        return False
    semantics = context.unit.semantics
    is_builtin = lookup.is_outside and (title in semantics.builtin_methods or title in semantics.collection_methods)
    return not is_builtin and flowed <= v.VAGUE


def _flowed(context: Context, holders: Values, lookup: Lookup, title: str, line: int, values: Values) -> Values:
    parts = [values, lookup.held]
    if lookup.attributes:
        parts.append(_as_attribute(context, holders, context.read(lookup.attributes), line))
    for holder, names in lookup.members:
        parts.append(_through(context, holder, names, line))
    if lookup.spreads and (sources := context.read(lookup.spreads)) and context.depth < _MAX_DEPTH:
        context.depth += 1
        parts.append(member(context, sources, NO_VALUES, title, line, CallKind.GUARDED)[0])
        context.depth -= 1
    return v.union(parts)


def _as_attribute(context: Context, holders: Values, values: Values, line: int) -> Values:
    """What reading a class variable gives: a method is bound, and a descriptor is asked."""
    descriptors = context.instances[values]
    for function in context.functions[values] if context.instances[holders] else ():
        signature = context.names.signature(v.subject(function))
        if signature and signature.traits & Trait.TAKES_RECEIVER:
            values = values - {function} | {v.make(v.BOUND, v.subject(function))}
    for getter in context.unit.semantics.descriptor_methods[:1] if descriptors else ():
        values = v.union((values, calls.call_method(context, descriptors, getter, CallSite((holders,), line))))
    return values


def _as_descriptor(context: Context, holders: Values, lookup: Lookup, made: Values, line: int) -> Values:
    """A method whose decorator `made` a descriptor of it is read like a property."""
    descriptors, site = context.instances[made], CallSite((holders,), line)
    for getter in context.unit.semantics.descriptor_methods[:1] if descriptors else ():
        if context.lookup(descriptors, getter).methods:
            calls.call_method(context, descriptors, getter, site)  # whose result mixes those of all such methods
            got = calls.call(context, context.callables[lookup.values], NO_VALUES, lookup, CallSite((), line))[0]
            return v.union((made, got))
    return made


def store_member(context: Context, holders: Values, sure: Values, title: str, values: Values, line: int) -> None:
    lookup = context.lookup(holders, title)
    methods = context.unit.semantics.descriptor_methods
    if lookup.variables and methods:  # where a class's variable is a field, it decides what a store does
        _name_members(context, lookup.variables, lookup, sure == holders, line)
    if lookup.properties:
        certain = lookup.declared if sure == holders else NO_VALUES
        calls.call(context, lookup.properties, certain, lookup, CallSite((values,), line))
    if methods and lookup.attributes and (descriptors := context.instances[context.read(lookup.attributes)]):
        calls.call_method(context, descriptors, methods[1], CallSite((holders, values), line))
    if values and lookup.fields:
        context.store(lookup.fields, values)
    for holder in v.only(v.OBJECT, holders) if values and lookup.spreads else ():
        context.store(v.ITEM_CELL + v.subject(holder), values)


def prefixed(context: Context, holders: Values, prefix: str, line: int) -> Values:
    """Every member whose name starts with a prefix."""
    values, flags = set(holders & v.VAGUE), CallKind.GUARDED | CallKind.CALLEE
    for holder in holders:
        is_module = v.kind(holder) == v.MODULE
        for title in context.names.export_names(v.subject(holder)) if is_module else context.members.names_of(holder):
            if title.startswith(prefix):
                found, _, lookup = member(context, frozenset({holder}), NO_VALUES, title, line, flags)
                values |= found
                context.find(findings.HOOK, lookup.methods - lookup.overrides, line)  # the flow to its call may be lost
                context.find(findings.MAY_NAME_OVERRIDE, lookup.methods & lookup.overrides, line)
    return frozenset(values)


def public_methods(context: Context, holders: Values) -> Values:
    names = {name for holder in holders for name in context.members.names_of(holder) if not name.startswith("_")}
    return v.only(v.BOUND + v.FUNCTION, NO_VALUES.union(*(context.lookup(holders, name).values for name in names)))


def items(context: Context, holders: Values, access: int, line: int) -> Values:
    contents = context.contents(holders, access)
    values = contents.values
    if contents.cells and (flowed := context.read_items(contents.cells)):
        values = context.joined[values, flowed]
    for module in contents.modules if context.unit.semantics.default_export else ():  # where `module[name]` is valid
        values = values.union(*(name(context, found, line) for found in context.names.exports(module)))
    if contents.instances and context.depth < _MAX_DEPTH:
        context.depth += 1
        values = v.union((values, _items_of_instances(context, contents, access, line) or v.ONLY_OPEN))
        context.depth -= 1
    return values


def _items_of_instances(context: Context, contents: Contents, access: int, line: int) -> Values:
    semantics, holders, site = context.unit.semantics, contents.instances, CallSite((), line)
    if access == Access.INDEX:
        return v.union(calls.call_method(context, holders, title, site) for title in semantics.index_methods[:1])
    if not semantics.iterate_methods:
        return NO_VALUES
    start, advance = semantics.iterate_methods[:2]
    if access == Access.ADVANCE:
        return calls.call_method(context, holders, advance, site)
    iterators = calls.call_method(context, holders, start, site)
    if not iterators:  # a method that merely has the name of an iterator's is not run
        return calls.call_method(context, contents.iterables, advance, site)
    own = context.instances[iterators]
    return items(context, iterators - own, access, line) | calls.call_method(context, own, advance, site)


def store_item(context: Context, holders: Values, values: Values, line: int) -> None:
    contents = context.contents(holders, Access.INDEX)
    if values and contents.cells:
        context.store(contents.cells, values)
    if instances := context.instances[holders]:
        for title in context.unit.semantics.index_methods[1:]:
            calls.call_method(context, instances, title, CallSite((NO_VALUES, values), line))
