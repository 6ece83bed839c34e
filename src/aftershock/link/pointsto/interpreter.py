"""The transfer function of each operation, against the cells as they stand.

That of an expression returns all that it may point to, and the part of that which is certain.
"""

from collections.abc import Callable, Iterable
from typing import Any, Final

from aftershock.link.pointsto import access, calls, findings, summaries
from aftershock.link.pointsto.context import CallSite, Context, Task
from aftershock.link.pointsto.escapes import (
    escape_to_base,
    escape_to_holder,
    escape_to_outside,
    escape_to_production,
    escape_to_reflection,
)
from aftershock.link.pointsto.plans import ON_SELF
from aftershock.link.resolve import values as v
from aftershock.link.resolve.members import NO_LOOKUP
from aftershock.link.resolve.signatures import parameter_cell, rest_site
from aftershock.link.resolve.values import NO_VALUES, Values
from aftershock.model.facts import FIRST_REGISTER, NOTHING, Access, CallKind, Form, Passing, Trait, ops
from aftershock.model.graph import ANY_MEMBER

Result = tuple[Values, Values]

_NAMING: Final = (findings.NAMES, findings.NAMES_BY_FLOW, findings.NAMES_OVERRIDE, findings.MAY_NAME_OVERRIDE)


def evaluate(context: Context, task: Task, steps: Iterable[tuple[int, ops.Op]]) -> list[findings.Finding]:
    """Names, members and calls are most of any block, so they go round the table."""
    context.enter(task)
    unit, held, sure, lookups = task.unit, task.held, task.sure, task.lookups
    is_test, member, call, name = unit.is_test, ops.Member, ops.Call, ops.Name
    op: Any
    for step, op in steps:
        context.step = step
        opcode = type(op)
        if opcode is member:
            holders = held[op.holder]
            held[step], sure[step], lookups[step] = access.member(
                context, holders, sure[op.holder], op.name, op.line, op.flags
            )
            if is_test and op.flags & CallKind.INSPECTED:
                _only_inspect(context, held[step])
            if is_test and (groups := context.groups[holders]):
                context.wiring.open_groups(context, groups, findings.INCIDENTAL, op.line)
        elif opcode is call:
            held[step], sure[step] = _call(context, op)
        elif opcode is name:
            found = unit.names.get(op.key)
            if found is None:
                found = unit.names[op.key] = context.names.name(unit.path, op.key)
            held[step], sure[step] = access.name(context, found, op.line), found.values
            if is_test and op.flags & CallKind.INSPECTED:
                _only_inspect(context, held[step])
            if found.missing and not op.flags & CallKind.GUARDED:
                context.find(findings.MISSING, found.missing, op.line)
        elif result := _TRANSFER[opcode](context, op):
            held[step], sure[step] = result
    return context.findings


def _only_inspect(context: Context, values: Values) -> None:
    """A test that only looks at a function or a class of the product depends on it, and does not run it."""
    for finding in reversed(context.findings) if context.callables[values] else ():
        if finding.step != context.step:
            break
        if finding.sort in _NAMING and not any(map(context.world.is_in_tests, finding.what)):
            finding.sort = findings.INSPECTS


# Expressions


def _call(context: Context, op: ops.Call) -> Result:
    task, held, is_test, line = context.task, context.held, context.unit.is_test, op.line
    callees, sure, via = held[op.callee], task.sure[op.callee], task.lookups[op.callee]
    member = task.block.ops[op.callee - FIRST_REGISTER] if via is not NO_LOOKUP else None
    title, holder = (member.name, member.holder) if type(member) is ops.Member else ("", NOTHING)
    way = task.unit.semantics.function_methods.get(title)
    if callees == v.ONLY_EXTERNAL and not via.collections and not way and not op.flags & CallKind.NEW:
        result = _call_outside_method(context, op)
        return result, result if v.EXTERNAL in sure and v.OPEN not in result else NO_VALUES
    if not callees:
        return NO_VALUES, NO_VALUES
    if is_test and (groups := context.groups[callees]):
        context.wiring.open_groups(context, groups, findings.HOOK, line)
    for register in op.arguments if v.EXTERNAL not in context.unnamed[sure] else ():
        if passed := task.sure[register]:
            if context.classes[passed]:
                escape_to_holder(context, passed, line)
            if (made := context.made[passed]) and is_test:
                escape_to_production(context, made, line)
            elif made and callees <= v.VAGUE:
                escape_to_outside(context, made, line)
    arguments = [*map(held.__getitem__, op.arguments)]
    if op.flags & CallKind.DECORATES:
        arguments = [v.wrapped(v.DECORATED, v.FUNCTION, values) for values in arguments]
    holders = held[holder]
    site = CallSite(arguments, line, op.keywords, op.flags, holders)
    if via.overrides and type(task.block.op(holder)) is ops.Receiver:
        site.flags |= ON_SELF
    if via.collections:
        result = summaries.call_collection_method(context, via.collections, title, site)
        rest = callees - via.held if v.EXTERNAL in context.unnamed[holders] else callees - via.held - v.ONLY_EXTERNAL
        return result | calls.call(context, rest, sure, via, site)[0] if rest else result, NO_VALUES
    if way and (functions := v.only(v.FUNCTION + v.CLASS if way == "split" else v.FUNCTIONS, holders)):
        return summaries.call_function_method(context, functions, task.sure[holder], way, site), NO_VALUES
    return calls.call(context, callees, sure, via, site)


def _call_outside_method(context: Context, op: ops.Call) -> Values:
    """A method of an outside object, as most calls in tests are."""
    result = v.ONLY_EXTERNAL
    for register in op.arguments:
        if context.classes[context.held[register]]:  # as in `session.get(User, 1)`, which may give an instance
            result = v.FOREIGN
        elif not context.unit.is_test and (made := context.made[context.sure[register]]):
            escape_to_outside(context, made, op.line)
    return result


def _receiver(context: Context, op: ops.Receiver | ops.Super) -> Result:
    receiver = v.make(v.SUBCLASS if op.is_static else v.SUBINSTANCE, f"{context.unit.path}::{op.shape}")
    values = context.members.alone[receiver if type(op) is ops.Receiver else v.make(v.SUPER, receiver)]
    return values, values


def _literal(context: Context, op: ops.Function | ops.Object) -> Result:
    kind, name = (v.FUNCTION, op.key) if isinstance(op, ops.Function) else (v.OBJECT, op.site)
    values = v.one(kind, f"{context.unit.path}::{name}")
    return values, values


def _parameter(context: Context, op: ops.Parameter) -> Result:
    unit, key, name = context.unit, context.task.block.function, op.name
    for parameter in unit.facts.outline.signatures[key].parameters:
        if parameter.name == name:
            break
    else:  # of another body with the same name, such as a property's setter
        return v.ONLY_OPEN, NO_VALUES
    typed = context.names.typed(unit.path, parameter.type)
    if not typed.flows:
        return typed.values, typed.values
    function = f"{unit.path}::{key}"
    if parameter.passing >= Passing.REST:
        known = typed.values if parameter.type else v.one(v.ITEMS_OF, v.OPEN)
        return v.one(v.COLLECTION, rest_site(function, name)) | known, NO_VALUES
    flowed = context.read(parameter_cell(function, name))
    values = context.joined[typed.values, flowed] if flowed else typed.values
    supplier = unit.suite.supplied.get((key, name))
    if supplier and (fixture := context.callee(v.make(v.FUNCTION, supplier))):
        result = v.union((context.read(fixture.result), fixture.returns)) if fixture.result else fixture.returns
        is_generator = fixture.signature.traits & Trait.GENERATOR
        values |= access.items(context, result, Access.ITERATE, 0) if is_generator else result
        values -= v.ONLY_OPEN if result and v.OPEN not in result else NO_VALUES
    return values, typed.values if parameter.type else NO_VALUES


def _union(context: Context, op: ops.Union | ops.Collection) -> Result:
    return v.union(map(context.held.__getitem__, op.values)), v.union(map(context.sure.__getitem__, op.values))


def _item(context: Context, op: ops.Item) -> Result:
    typed = v.only(v.ITEMS_OF, context.sure[op.holder])
    certain = frozenset(map(v.inner, typed)) if typed else NO_VALUES
    return access.items(context, context.held[op.holder], op.access, op.line), certain


def _collection(context: Context, op: ops.Collection) -> Result:
    items, certain = _union(context, op)
    if certain and context.classes[certain]:
        escape_to_holder(context, certain, _line(context, op.values))
    return context.collection(op.site, items), NO_VALUES


def _typed(context: Context, op: ops.Typed) -> Result:
    values, certain = context.held[op.value], context.sure[op.value]
    typed = context.names.typed(context.unit.path, context.task.block.types[op.type_index])
    if typed.passes:
        calls.expect(context, values, typed.passes)
    if not typed.flows:
        # An object that is made on the spot is known better than by its annotation.
        is_made_here = certain and certain == values == context.made[certain]
        return (certain, certain) if is_made_here else (typed.values, typed.values)
    if v.OPEN not in typed.values:
        values -= v.VAGUE
    return typed.values | values, typed.values | certain & values


def _prefixed(context: Context, op: ops.Prefixed) -> Result:
    holders = context.held[op.holder]
    if context.unit.semantics.base_hooks and not holders.isdisjoint(v.FOREIGN | v.VAGUE):
        is_called = any(type(it) is ops.Call and it.callee == context.step for it in context.task.block.ops)
        context.find(findings.GUESS, (ANY_MEMBER, is_called), op.line)
    if op.prefix:
        return access.prefixed(context, holders, op.prefix, op.line), NO_VALUES
    if type(context.task.block.op(op.holder)) is ops.Receiver:
        return access.public_methods(context, holders) | v.ONLY_UNKNOWN, NO_VALUES
    escape_to_reflection(context, holders, op.line)
    return context.callables[holders] | v.ONLY_UNKNOWN, NO_VALUES  # as of a module that a dotted path led to


# Statements


def _store_name(context: Context, op: ops.StoreName) -> None:
    path, block, values = context.unit.path, context.task.block, context.held[op.value]
    signature = context.unit.facts.outline.signatures.get(op.key)
    holder, is_member, _ = op.key.rpartition(".")
    if signature and signature.traits & Trait.DECORATED and op.key == block.owner and not block.function:
        # Callers are linked to the function itself, so its wrappers add nothing; an object made of it does.
        values = context.instances[values]
    elif is_member and not block.function and context.members.view(f"{path}::{holder}").opaque:
        stored = block.op(op.value)
        registers = stored.values if type(stored) is ops.Collection else (op.value,)
        escape_to_base(context, [context.held[register] for register in registers], _line(context, registers))
    elif context.classes[context.sure[op.value]]:
        escape_to_holder(context, context.sure[op.value], _line(context, [op.value]))
    if values:
        context.put(f"{v.VARIABLE_CELL}{path}::{op.key}", context.unnamed[values])


def _line(context: Context, registers: Iterable[int]) -> int:
    """Where the first name or call among some registers is written, for the steps that have no line of their own."""
    steps = map(context.task.block.op, registers)
    return min([op.line for op in steps if isinstance(op, (ops.Name, ops.Member, ops.Call))], default=1)


def _store_member(context: Context, op: ops.StoreMember) -> None:
    held, sure = context.held, context.sure
    if context.classes[sure[op.value]]:
        escape_to_holder(context, sure[op.value], op.line)
    access.store_member(context, held[op.holder], sure[op.holder], op.name, held[op.value], op.line)


def _return(context: Context, op: ops.Return) -> None:
    path, values = context.unit.path, context.held[op.value]
    callee = context.callee(v.make(v.FUNCTION, f"{path}::{context.task.block.function}")) if values else None
    if callee and callee.result:
        context.put(callee.result, context.unnamed[values])
        if callee.signature.returns and (passes := context.names.typed(path, callee.signature.returns).passes):
            calls.expect(context, values, passes)


def _yield(context: Context, op: ops.Yield) -> None:
    context.store(f"{v.ITEM_CELL}{context.unit.path}::{context.task.block.function}", context.held[op.value])


def _mention(context: Context, op: ops.Mention) -> None:
    found = context.names.ref(context.unit.path, op.ref)
    if found.missing:
        context.find(findings.MISSING, found.missing, op.line)
    if found.denotes and any(type.form == Form.INJECTED for _, type in found.denotes):
        context.find(findings.NAMES, found.definitions, op.line)


def _spread(context: Context, op: ops.Spread) -> None:
    for holder in context.groups[context.held[op.holder]]:
        context.write(v.SPREAD_CELL + v.subject(holder), context.held[op.value] - {holder})


_TRANSFER: Final[dict[type, Callable[[Context, Any], Result | None]]] = {
    ops.Receiver: _receiver,
    ops.Super: _receiver,
    ops.Function: _literal,
    ops.Object: _literal,
    ops.Parameter: _parameter,
    ops.Union: _union,
    ops.Item: _item,
    ops.Collection: _collection,
    ops.Typed: _typed,
    ops.Prefixed: _prefixed,
    ops.StoreName: _store_name,
    ops.StoreMember: _store_member,
    ops.StoreItem: lambda context, op: access.store_item(
        context, context.held[op.holder], context.held[op.value], op.line
    ),
    ops.Return: _return,
    ops.Yield: _yield,
    ops.Mention: _mention,
    ops.Spread: _spread,
    ops.Named: lambda context, op: (context.wiring.named(context, op), NO_VALUES),
    ops.Publish: lambda context, op: context.wiring.declare(context, op.declaration, context.held[op.value]),
    ops.Report: lambda context, op: context.wiring.report(context, op.finding, op.line),
}
