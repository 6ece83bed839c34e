"""What each operation does, but for names, members and calls.

Each takes the values of the block's registers, and the part of them that is certain. An expression returns both.
"""

from collections.abc import Callable, Iterable
from typing import Final

from aftershock.link.incremental import tasks
from aftershock.link.pointsto import access, calls, effects
from aftershock.link.pointsto import values as v
from aftershock.link.pointsto.context import Context
from aftershock.link.pointsto.values import NO_VALUES, Values
from aftershock.link.resolve.signatures import parameter_cell, rest_site
from aftershock.link.wiring import conventions
from aftershock.model.facts import FIRST_REGISTER, Do, Form, Op, Passing, Take, Trait

Registers = list[Values]
Result = tuple[Values, Values]

_LINE_AT: Final = {Do.NAME: 2, Do.MEMBER: 3, Do.CALL: 4}


def _receiver(context: Context, op: Op, held: Registers, sure: Registers) -> Result:
    receiver = f"{v.SUBCLASS if op[2] else v.SUBINSTANCE}{context.unit.path}::{op[1]}"
    values = context.members.alone[receiver if op[0] == Do.SELF else v.SUPER + receiver]
    return values, values


def _literal(context: Context, op: Op, held: Registers, sure: Registers) -> Result:
    values = frozenset({f"{v.FUNCTION if op[0] == Do.FUNCTION else v.OBJECT}{context.unit.path}::{op[1]}"})
    return values, values


def _parameter(context: Context, op: Op, held: Registers, sure: Registers) -> Result:
    unit, key, name = context.unit, context.task.block.function, op[1]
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
        values |= access.items(context, result, Take.ITERATE, 0) if is_generator else result
        values -= v.ONLY_OPEN if result and v.OPEN not in result else NO_VALUES
    return values, typed.values if parameter.type else NO_VALUES


def _union(context: Context, op: Op, held: Registers, sure: Registers) -> Result:
    return v.union(map(held.__getitem__, op[1])), v.union(map(sure.__getitem__, op[1]))


def _item(context: Context, op: Op, held: Registers, sure: Registers) -> Result:
    typed = [value[1:] for value in sure[op[1]] if value[0] == v.ITEMS_OF]
    return access.items(context, held[op[1]], op[2], op[3]), frozenset(typed) if typed else NO_VALUES


def _collection(context: Context, op: Op, held: Registers, sure: Registers) -> Result:
    if any(context.classes[sure[register]] for register in op[2]):
        effects.hand_on(context, v.union(map(sure.__getitem__, op[2])), _line(context, op[2]))
    return context.collection(op[1], v.union(map(held.__getitem__, op[2]))), NO_VALUES


def _typed(context: Context, op: Op, held: Registers, sure: Registers) -> Result:
    values, certain = held[op[2]], sure[op[2]]
    typed = context.names.typed(context.unit.path, context.task.block.types[op[1]])
    if typed.passes:
        calls.expect(context, values, typed.passes)
    if not typed.flows:
        # An object that is made on the spot is known better than by its annotation.
        is_made_here = certain and certain == values and all(value[0] == v.INSTANCE for value in certain)
        return (certain, certain) if is_made_here else (typed.values, typed.values)
    if v.OPEN not in typed.values:
        values -= v.VAGUE
    return typed.values | values, typed.values | certain & values


def _prefixed(context: Context, op: Op, held: Registers, sure: Registers) -> Result:
    holders = held[op[1]]
    if not op[2] and op[1] >= FIRST_REGISTER and context.task.block.ops[op[1] - FIRST_REGISTER][0] == Do.SELF:
        return access.public_methods(context, holders) | v.ONLY_UNKNOWN, NO_VALUES
    if not op[2]:
        effects.reflect(context, holders, op[3])
        return context.callables[holders] | v.ONLY_UNKNOWN, NO_VALUES  # as of a module that a dotted path led to
    return access.prefixed(context, held[op[1]], op[2], op[3]), NO_VALUES


def _named(context: Context, op: Op, held: Registers, sure: Registers) -> Result:
    return conventions.named(context, tuple(op[1]), op[2]), NO_VALUES


def _store_name(context: Context, op: Op, held: Registers, sure: Registers) -> None:
    values, block = held[op[2]], context.task.block
    signature = context.unit.facts.outline.signatures.get(op[1])
    if signature and signature.traits & Trait.DECORATED and op[1] == block.owner and not block.function:
        # Callers are linked to the function itself, so its wrappers add nothing; an object made of it does.
        values = context.instances[values]
    elif (
        "." in op[1]
        and not block.function
        and context.members.view(f"{context.unit.path}::{op[1].rpartition('.')[0]}").opaque
    ):
        _hand_to_base(context, op[2], held)
    elif context.classes[sure[op[2]]]:
        effects.hand_on(context, sure[op[2]], _line(context, [op[2]]))
    if values:
        context.put(f"{v.VARIABLE_CELL}{context.unit.path}::{op[1]}", context.unnamed[values])


def _hand_to_base(context: Context, register: int, held: Registers) -> None:
    """An outside base may read a class variable, and use the classes and objects in it: `filters = [Search]`."""
    registers = [register]
    if register >= FIRST_REGISTER and (op := context.task.block.ops[register - FIRST_REGISTER])[0] == Do.COLLECTION:
        registers = op[2]
    if ours := v.union(context.classes[held[each]] | context.made[held[each]] for each in registers):
        effects.escape(context, ours, _line(context, registers))


def _line(context: Context, registers: Iterable[int]) -> int:
    """Where the first name or call among some registers is written, for the steps that have no line of their own."""
    ops = [context.task.block.ops[register - FIRST_REGISTER] for register in registers if register >= FIRST_REGISTER]
    return min((op[_LINE_AT[op[0]]] for op in ops if op[0] in _LINE_AT), default=1)


def _store_member(context: Context, op: Op, held: Registers, sure: Registers) -> None:
    effects.hand_on(context, sure[op[3]], op[4])
    access.store_member(context, held[op[1]], sure[op[1]], op[2], held[op[3]], op[4])


def _store_item(context: Context, op: Op, held: Registers, sure: Registers) -> None:
    access.store_item(context, held[op[1]], held[op[2]], op[3])


def _return(context: Context, op: Op, held: Registers, sure: Registers) -> None:
    path, values = context.unit.path, held[op[1]]
    callee = context.callee(f"{v.FUNCTION}{path}::{context.task.block.function}") if values else None
    if callee and callee.result:
        context.put(callee.result, context.unnamed[values])
        if callee.signature.returns and (passes := context.names.typed(path, callee.signature.returns).passes):
            calls.expect(context, values, passes)


def _yield(context: Context, op: Op, held: Registers, sure: Registers) -> None:
    context.store(f"{v.ITEM_CELL}{context.unit.path}::{context.task.block.function}", held[op[1]])


def _mention(context: Context, op: Op, held: Registers, sure: Registers) -> None:
    found = context.names.ref(context.unit.path, tuple(op[1]))
    if found.missing:
        context.find(tasks.MISSING, found.missing, op[2])
    if found.denotes and any(type.form == Form.INJECTED for _, type in found.denotes):
        context.find(tasks.NAMES, found.definitions, op[2])


def _spread(context: Context, op: Op, held: Registers, sure: Registers) -> None:
    for holder in v.only(v.OBJECT + v.FUNCTION, held[op[1]]):
        context.write(v.SPREAD_CELL + holder[1:], held[op[2]] - {holder})


def _publish(context: Context, op: Op, held: Registers, sure: Registers) -> None:
    conventions.publish(context, op[1], op[2], held[op[3]])


def _request(context: Context, op: Op, held: Registers, sure: Registers) -> None:
    conventions.request(context, op[1], op[2], op[3])


EXPRESSIONS: Final[dict[int, Callable[[Context, Op, Registers, Registers], Result]]] = {
    Do.SELF: _receiver,
    Do.SUPER: _receiver,
    Do.FUNCTION: _literal,
    Do.OBJECT: _literal,
    Do.PARAMETER: _parameter,
    Do.UNION: _union,
    Do.ITEM: _item,
    Do.COLLECTION: _collection,
    Do.TYPED: _typed,
    Do.PREFIXED: _prefixed,
    Do.NAMED: _named,
}
STATEMENTS: Final[dict[int, Callable[[Context, Op, Registers, Registers], None]]] = {
    Do.STORE_NAME: _store_name,
    Do.STORE_MEMBER: _store_member,
    Do.STORE_ITEM: _store_item,
    Do.RETURN: _return,
    Do.YIELD: _yield,
    Do.MENTION: _mention,
    Do.SPREAD: _spread,
    Do.PUBLISH: _publish,
    Do.REQUEST: _request,
}
