"""Evaluates one block against the cells as they stand."""

from aftershock.graph import access, calls, conventions, effects, tasks
from aftershock.graph import values as v
from aftershock.graph.context import Context
from aftershock.graph.members import NO_LOOKUP, Lookup
from aftershock.graph.signatures import parameter_cell, rest_site
from aftershock.graph.tasks import Task
from aftershock.graph.values import NO_VALUES, Values
from aftershock.model.facts import FIRST_REGISTER, Do, Form, How, Op, Passing, Take, Trait

_NAME, _MEMBER, _CALL = Do.NAME, Do.MEMBER, Do.CALL
_FUNCTIONS = v.FUNCTION + v.BOUND + v.PARTIAL + v.DECORATED + v.RETURNING


def evaluate(context: Context, task: Task) -> None:
    context.enter(task)
    unit, ops = task.unit, task.block.ops
    names = unit.names
    held: list[Values] = [NO_VALUES, v.ONLY_EXTERNAL, v.ONLY_UNKNOWN]
    sure: list[Values] = [NO_VALUES, v.ONLY_EXTERNAL, NO_VALUES]
    lookups: dict[int, Lookup] = {}
    made = resolved = 0
    for op in ops:
        code = op[0]
        if code == _MEMBER:
            _, holder, title, line, how = op
            values, certain, lookups[len(held)] = access.member(context, held[holder], sure[holder], title, line, how)
        elif code == _CALL:
            context.step = len(held)
            values, certain = _call(context, op, held, sure, lookups.get(op[1], NO_LOOKUP))
            if not op[5] & How.IMPLICIT:
                made += 1
                resolved += not held[op[1]] <= v.VAGUE
        elif code == _NAME:
            _, key, line, how = op
            found = names.get(key)
            if found is None:
                found = names[key] = context.names.name(unit.path, key)
            values, certain = access.name(context, found, line), found.values
            if found.missing and not how & How.GUARDED:
                task.missing += [(missing, line) for missing in found.missing]
        else:
            values, certain = _other(context, op, held, sure)
        held.append(values)
        sure.append(certain)
    task.calls = made, resolved


def _call(context: Context, op: Op, held: list[Values], sure: list[Values], via: Lookup) -> tuple[Values, Values]:
    _, callee, registers, keywords, line, how = op
    arguments = [held[register] for register in registers]
    if how & How.DECORATES:
        arguments = [frozenset(v.DECORATED + x if x[0] == v.FUNCTION else x for x in values) for values in arguments]
    if via is NO_LOOKUP:
        return calls.call(context, held[callee], sure[callee], via, calls.Call(arguments, line, keywords, how))
    _, holder, title, _, _ = context.task.block.ops[callee - FIRST_REGISTER]
    holders = held[holder]
    site = calls.Call(arguments, line, keywords, how, holders)
    if via.collections:
        result = effects.collection_call(context, via.collections, title, site)
        rest = held[callee] if any(value[0] == v.EXTERNAL for value in holders) else held[callee] - v.ONLY_EXTERNAL
        inside = frozenset(collection[1:] for collection in via.collections if collection[0] == v.HOLDER_OF)
        return result | calls.call(context, rest - inside, sure[callee], via, site)[0], NO_VALUES
    way = context.unit.semantics.function_methods.get(title)
    if way and (functions := frozenset(value for value in holders if value[0] in _FUNCTIONS)):
        return effects.function_call(context, functions, sure[holder], way, site), NO_VALUES
    return calls.call(context, held[callee], sure[callee], via, site)


def _other(context: Context, op: Op, held: list[Values], sure: list[Values]) -> tuple[Values, Values]:
    code, path = op[0], context.unit.path
    if code == Do.SELF or code == Do.SUPER:
        receiver = f"{v.SUBCLASS if op[2] else v.SUBINSTANCE}{path}::{op[1]}"
        values = frozenset({receiver if code == Do.SELF else v.SUPER + receiver})
        return values, values
    if code == Do.PARAMETER:
        return _parameter(context, op[1])
    if code == Do.UNION:
        return NO_VALUES.union(*[held[r] for r in op[1]]), NO_VALUES.union(*[sure[r] for r in op[1]])
    if code == Do.ITEM:
        typed = frozenset(value[1:] for value in sure[op[1]] if value[0] == v.ITEMS_OF)
        return access.items(context, held[op[1]], op[2], op[3]), typed
    if code == Do.COLLECTION:
        return context.collection(op[1], NO_VALUES.union(*[held[r] for r in op[2]])), NO_VALUES
    if code == Do.FUNCTION or code == Do.OBJECT:
        values = frozenset({f"{v.FUNCTION if code == Do.FUNCTION else v.OBJECT}{path}::{op[1]}"})
        return values, values
    if code == Do.TYPED:
        return _typed(context, op[1], held[op[2]], sure[op[2]])
    if code == Do.PREFIXED:
        return access.prefixed(context, held[op[1]], op[2], op[3]), NO_VALUES
    if code == Do.NAMED:
        return conventions.named(context, tuple(op[1]), op[2]), NO_VALUES
    _act(context, op, held, sure)
    return NO_VALUES, NO_VALUES


def _act(context: Context, op: Op, held: list[Values], sure: list[Values]) -> None:
    code, path, block = op[0], context.unit.path, context.task.block
    if code == Do.STORE_NAME:
        values = held[op[2]]
        signature = context.unit.facts.outline.signatures.get(op[1])
        if signature and signature.traits & Trait.DECORATED and op[1] == block.owner and not block.function:
            # Callers are linked to the function itself, so its wrappers add nothing; an object made of it does.
            values = frozenset(value for value in values if value[0] in v.INSTANCE + v.SUBINSTANCE)
        context.write(f"{v.VARIABLE_CELL}{path}::{op[1]}", values)
    elif code == Do.RETURN:
        callee = context.callee(f"{v.FUNCTION}{path}::{block.function}")
        if callee and callee.result:
            context.write(callee.result, held[op[1]])
            if callee.signature.returns and (passes := context.names.typed(path, callee.signature.returns).passes):
                calls.expect(context, held[op[1]], passes)
    elif code == Do.STORE_MEMBER:
        access.store_member(context, held[op[1]], sure[op[1]], op[2], held[op[3]], op[4])
    elif code == Do.STORE_ITEM:
        access.store_item(context, held[op[1]], held[op[2]], op[3])
    elif code == Do.YIELD:
        context.store(f"{v.ITEM_CELL}{path}::{block.function}", held[op[1]])
    elif code == Do.MENTION:
        found = context.names.ref(path, tuple(op[1]))
        context.task.missing += [(missing, op[2]) for missing in found.missing]
        if any(type.form == Form.INJECTED for _, type in found.denotes):
            context.task.uses += [(alias, tasks.NAMES, op[2]) for alias in found.definitions]
    elif code == Do.PUBLISH:
        conventions.publish(context, op[1], op[2], held[op[3]])
    elif code == Do.REQUEST:
        conventions.request(context, op[1], op[2], op[3])
    elif code == Do.SPREAD:
        for holder in held[op[1]]:
            if holder[0] == v.OBJECT or holder[0] == v.FUNCTION:
                context.write(v.SPREAD_CELL + holder[1:], held[op[2]] - {holder})


def _parameter(context: Context, name: str) -> tuple[Values, Values]:
    unit, key = context.unit, context.task.block.function
    function = f"{unit.path}::{key}"
    parameter = next((p for p in unit.facts.outline.signatures[key].parameters if p.name == name), None)
    if parameter is None:  # of another body with the same name, such as a property's setter
        return v.ONLY_OPEN, NO_VALUES
    typed = context.names.typed(unit.path, parameter.type)
    if not typed.flows:
        return typed.values, typed.values
    if parameter.passing >= Passing.REST:
        known = typed.values if parameter.type else {v.ITEMS_OF + v.OPEN}
        return frozenset({v.COLLECTION + rest_site(function, name), *known}), NO_VALUES
    values = typed.values | context.read(parameter_cell(function, name))
    supplier = unit.suite.supplied.get((key, name))
    if supplier and (fixture := context.callee(v.FUNCTION + supplier)):
        result = calls.result_of(context, fixture)
        is_generator = fixture.signature.traits & Trait.GENERATOR
        values |= access.items(context, result, Take.ITERATE, 0) if is_generator else result
        values -= v.ONLY_OPEN if result and v.OPEN not in result else NO_VALUES
    return values, typed.values if parameter.type else NO_VALUES


def _typed(context: Context, index: int, values: Values, sure: Values) -> tuple[Values, Values]:
    typed = context.names.typed(context.unit.path, context.task.block.types[index])
    if typed.passes:
        calls.expect(context, values, typed.passes)
    if not typed.flows:
        # An object that is made on the spot is known better than by its annotation.
        is_made_here = sure and sure == values and all(value[0] == v.INSTANCE for value in sure)
        return (sure, sure) if is_made_here else (typed.values, typed.values)
    if v.OPEN not in typed.values:
        values -= v.VAGUE
    return typed.values | values, typed.values | sure & values
