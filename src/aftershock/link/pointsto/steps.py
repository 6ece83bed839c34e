"""What each operation does, but for names, members and calls.

Each takes the values of the block's registers, and the part of them that is certain. An expression returns both.
"""

from collections.abc import Callable, Iterable
from typing import Any, Final

from aftershock.link.incremental import tasks
from aftershock.link.pointsto import access, calls, effects
from aftershock.link.pointsto import values as v
from aftershock.link.pointsto.context import Context
from aftershock.link.pointsto.values import NO_VALUES, Values
from aftershock.link.resolve.signatures import parameter_cell, rest_site
from aftershock.link.wiring import conventions
from aftershock.model.facts import Access, Form, Passing, Trait, ops

Registers = list[Values]
Result = tuple[Values, Values]


def _receiver(context: Context, op: ops.Receiver | ops.Super, held: Registers, sure: Registers) -> Result:
    receiver = f"{v.SUBCLASS if op.is_static else v.SUBINSTANCE}{context.unit.path}::{op.shape}"
    values = context.members.alone[receiver if type(op) is ops.Receiver else v.SUPER + receiver]
    return values, values


def _literal(context: Context, op: ops.Function | ops.Object, held: Registers, sure: Registers) -> Result:
    kind, name = (v.FUNCTION, op.key) if isinstance(op, ops.Function) else (v.OBJECT, op.site)
    values = frozenset({f"{kind}{context.unit.path}::{name}"})
    return values, values


def _parameter(context: Context, op: ops.Parameter, held: Registers, sure: Registers) -> Result:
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
        known = typed.values if parameter.type else {v.ITEMS_OF + v.OPEN}
        return frozenset({v.COLLECTION + rest_site(function, name), *known}), NO_VALUES
    flowed = context.read(parameter_cell(function, name))
    values = typed.values | flowed if flowed else typed.values
    supplier = unit.suite.supplied.get((key, name))
    if supplier and (fixture := context.callee(v.FUNCTION + supplier)):
        result = calls.result_of(context, fixture)
        is_generator = fixture.signature.traits & Trait.GENERATOR
        values |= access.items(context, result, Access.ITERATE, 0) if is_generator else result
        values -= v.ONLY_OPEN if result and v.OPEN not in result else NO_VALUES
    return values, typed.values if parameter.type else NO_VALUES


def _union(context: Context, op: ops.Union, held: Registers, sure: Registers) -> Result:
    return v.union(map(held.__getitem__, op.values)), v.union(map(sure.__getitem__, op.values))


def _item(context: Context, op: ops.Item, held: Registers, sure: Registers) -> Result:
    typed = [value[1:] for value in sure[op.holder] if value[0] == v.ITEMS_OF]
    return access.items(context, held[op.holder], op.access, op.line), frozenset(typed) if typed else NO_VALUES


def _collection(context: Context, op: ops.Collection, held: Registers, sure: Registers) -> Result:
    if any(context.classes[sure[register]] for register in op.values):
        effects.hand_on(context, v.union(map(sure.__getitem__, op.values)), _line(context, op.values))
    return context.collection(op.site, v.union(map(held.__getitem__, op.values))), NO_VALUES


def _typed(context: Context, op: ops.Typed, held: Registers, sure: Registers) -> Result:
    values, certain = held[op.value], sure[op.value]
    typed = context.names.typed(context.unit.path, context.task.block.types[op.type_index])
    if typed.passes:
        calls.expect(context, values, typed.passes)
    if not typed.flows:
        # An object that is made on the spot is known better than by its annotation.
        is_made_here = certain and certain == values and all(value[0] == v.INSTANCE for value in certain)
        return (certain, certain) if is_made_here else (typed.values, typed.values)
    if v.OPEN not in typed.values:
        values -= v.VAGUE
    return typed.values | values, typed.values | certain & values


def _prefixed(context: Context, op: ops.Prefixed, held: Registers, sure: Registers) -> Result:
    holders = held[op.holder]
    if not op.prefix and type(context.task.block.op(op.holder)) is ops.Receiver:
        return access.public_methods(context, holders) | v.ONLY_UNKNOWN, NO_VALUES
    if not op.prefix:
        effects.reflect(context, holders, op.line)
        return context.callables[holders] | v.ONLY_UNKNOWN, NO_VALUES  # as of a module that a dotted path led to
    return access.prefixed(context, held[op.holder], op.prefix, op.line), NO_VALUES


def _named(context: Context, op: ops.Named, held: Registers, sure: Registers) -> Result:
    return conventions.named(context, tuple(op.ref), op.line), NO_VALUES


def _store_name(context: Context, op: ops.StoreName, held: Registers, sure: Registers) -> None:
    values, block = held[op.value], context.task.block
    signature = context.unit.facts.outline.signatures.get(op.key)
    if signature and signature.traits & Trait.DECORATED and op.key == block.owner and not block.function:
        # Callers are linked to the function itself, so its wrappers add nothing; an object made of it does.
        values = context.instances[values]
    elif (
        "." in op.key
        and not block.function
        and context.members.view(f"{context.unit.path}::{op.key.rpartition('.')[0]}").opaque
    ):
        _hand_to_base(context, op.value, held)
    elif context.classes[sure[op.value]]:
        effects.hand_on(context, sure[op.value], _line(context, [op.value]))
    if values:
        context.put(f"{v.VARIABLE_CELL}{context.unit.path}::{op.key}", context.unnamed[values])


def _hand_to_base(context: Context, register: int, held: Registers) -> None:
    """An outside base may read a class variable, and use the classes and objects in it: `filters = [Search]`."""
    op = context.task.block.op(register)
    registers = op.values if type(op) is ops.Collection else (register,)
    if ours := v.union(context.classes[held[each]] | context.made[held[each]] for each in registers):
        effects.escape(context, ours, _line(context, registers))


def _line(context: Context, registers: Iterable[int]) -> int:
    """Where the first name or call among some registers is written, for the steps that have no line of their own."""
    steps = map(context.task.block.op, registers)
    return min((op.line for op in steps if isinstance(op, ops.Name | ops.Member | ops.Call)), default=1)


def _store_member(context: Context, op: ops.StoreMember, held: Registers, sure: Registers) -> None:
    effects.hand_on(context, sure[op.value], op.line)
    access.store_member(context, held[op.holder], sure[op.holder], op.name, held[op.value], op.line)


def _store_item(context: Context, op: ops.StoreItem, held: Registers, sure: Registers) -> None:
    access.store_item(context, held[op.holder], held[op.value], op.line)


def _return(context: Context, op: ops.Return, held: Registers, sure: Registers) -> None:
    path, values = context.unit.path, held[op.value]
    callee = context.callee(f"{v.FUNCTION}{path}::{context.task.block.function}") if values else None
    if callee and callee.result:
        context.put(callee.result, context.unnamed[values])
        if callee.signature.returns and (passes := context.names.typed(path, callee.signature.returns).passes):
            calls.expect(context, values, passes)


def _yield(context: Context, op: ops.Yield, held: Registers, sure: Registers) -> None:
    context.store(f"{v.ITEM_CELL}{context.unit.path}::{context.task.block.function}", held[op.value])


def _mention(context: Context, op: ops.Mention, held: Registers, sure: Registers) -> None:
    found = context.names.ref(context.unit.path, tuple(op.ref))
    if found.missing:
        context.find(tasks.MISSING, found.missing, op.line)
    if found.denotes and any(type.form == Form.INJECTED for _, type in found.denotes):
        context.find(tasks.NAMES, found.definitions, op.line)


def _spread(context: Context, op: ops.Spread, held: Registers, sure: Registers) -> None:
    for holder in v.only(v.OBJECT + v.FUNCTION, held[op.holder]):
        context.write(v.SPREAD_CELL + holder[1:], held[op.value] - {holder})


def _publish(context: Context, op: ops.Publish, held: Registers, sure: Registers) -> None:
    conventions.publish(context, op.topic, op.pattern, held[op.value])


def _request(context: Context, op: ops.Request, held: Registers, sure: Registers) -> None:
    conventions.request(context, op.topic, op.address, op.line)


EXPRESSIONS: Final[dict[type, Callable[[Context, Any, Registers, Registers], Result]]] = {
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
    ops.Named: _named,
}
STATEMENTS: Final[dict[type, Callable[[Context, Any, Registers, Registers], None]]] = {
    ops.StoreName: _store_name,
    ops.StoreMember: _store_member,
    ops.StoreItem: _store_item,
    ops.Return: _return,
    ops.Yield: _yield,
    ops.Mention: _mention,
    ops.Spread: _spread,
    ops.Publish: _publish,
    ops.Request: _request,
}
