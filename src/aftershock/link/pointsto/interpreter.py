"""Evaluates a block against the cells as they stand: all of it at first, then only the steps that a change reaches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Final

from aftershock.link.incremental import tasks
from aftershock.link.incremental.tasks import Task
from aftershock.link.pointsto import access, calls, effects, steps
from aftershock.link.pointsto import values as v
from aftershock.link.pointsto.context import Context
from aftershock.link.pointsto.values import NO_VALUES, Values
from aftershock.link.resolve.members import NO_LOOKUP
from aftershock.link.resolve.plans import ON_SELF
from aftershock.link.wiring import conventions
from aftershock.model.facts import FIRST_REGISTER, OUTSIDE, UNKNOWN, Block, CallKind, ops
from aftershock.model.facts.ops import Op

_FUNCTIONS: Final = v.FUNCTION + v.BOUND + v.PARTIAL + v.DECORATED + v.RETURNING
_MOST_LOOKALIKE_METHODS: Final = 24
"""A larger class seldom stands in for another, and Django's models alone would add 80,000 edges."""
_NAMING: Final = (tasks.NAMES, tasks.NAMES_BY_FLOW, tasks.NAMES_OVERRIDE, tasks.MAY_NAME_OVERRIDE)


def evaluate(context: Context, task: Task) -> None:
    size = FIRST_REGISTER + len(task.block.ops)
    task.held, task.sure, task.lookups = [NO_VALUES] * size, [NO_VALUES] * size, [NO_LOOKUP] * size
    task.held[OUTSIDE] = task.sure[OUTSIDE] = v.ONLY_EXTERNAL
    task.held[UNKNOWN] = v.ONLY_UNKNOWN
    _run(context, task, enumerate(task.block.ops, FIRST_REGISTER))
    task.findings = context.findings


def revise(context: Context, task: Task, woken: Iterable[int]) -> None:
    """Evaluate again some steps, and those whose operands they alter."""
    is_due = bytearray(len(task.held))
    for step in woken:
        is_due[step] = True
    _run(context, task, _due(task, is_due))
    task.findings = [finding for finding in task.findings if not is_due[finding[2]]] + context.findings


def _due(task: Task, is_due: bytearray) -> Iterator[tuple[int, Op]]:
    steps, held, sure = task.block.ops, task.held, task.sure
    step = 0
    while (step := is_due.find(1, step + 1)) > 0:
        values, certain = held[step], sure[step]
        yield step, steps[step - FIRST_REGISTER]
        if held[step] != values or sure[step] != certain:
            if task.users is None:
                task.users = _users(task.block)
            for user in task.users.get(step, ()):
                is_due[user] = True


def _users(block: Block) -> dict[int, list[int]]:
    users = defaultdict(list)
    for step, op in enumerate(block.ops, FIRST_REGISTER):
        if type(op) is ops.Call:
            registers = [op.callee, *op.arguments]
            if type(callee := block.op(op.callee)) is ops.Member:
                registers.append(callee.holder)
        else:
            registers = [getattr(op, "holder", 0), getattr(op, "value", 0), *getattr(op, "values", ())]
        for register in registers:
            users[register].append(step)
    return users


def _run(context: Context, task: Task, due: Iterable[tuple[int, Op]]) -> None:
    context.enter(task)
    unit, held, sure, lookups = task.unit, task.held, task.sure, task.lookups
    for step, op in due:
        context.step = step
        if type(op) is ops.Member:
            holder, title, line, how = op.holder, op.name, op.line, op.flags
            held[step], sure[step], lookups[step] = access.member(context, held[holder], sure[holder], title, line, how)
            if how & CallKind.INSPECTED and unit.is_test:
                _only_inspect(context, held[step])
            if unit.is_test and (groups := context.groups[held[holder]]):
                conventions.open_groups(context, groups, tasks.INCIDENTAL, line)
        elif type(op) is ops.Call:
            held[step], sure[step] = _call(context, task, op)
        elif type(op) is ops.Name:
            key, line, how = op.key, op.line, op.flags
            found = unit.names.get(key)
            if found is None:
                found = unit.names[key] = context.names.name(unit.path, key)
            held[step], sure[step] = access.name(context, found, line), found.values
            if how & CallKind.INSPECTED and unit.is_test:
                _only_inspect(context, held[step])
            if found.missing and not how & CallKind.GUARDED:
                context.find(tasks.MISSING, found.missing, line)
        elif yields := steps.EXPRESSIONS.get(type(op)):
            held[step], sure[step] = yields(context, op, held, sure)
        else:
            steps.STATEMENTS[type(op)](context, op, held, sure)


def _may_stand_in(context: Context, made: Values, line: int) -> None:
    """Production code is linked without its tests, and may take what one passes for a class that looks like it."""
    if len(context.members.exposed(made)) <= _MOST_LOOKALIKE_METHODS:
        effects.escape(context, made, line, tasks.INCIDENTAL)


def _only_inspect(context: Context, values: Values) -> None:
    """A test that only looks at a function or a class of the product depends on it, and does not run it."""
    findings, world = context.findings, context.world
    is_code = bool(context.callables[values])
    for position in range(len(findings) - 1, -1, -1):
        sort, line, step, targets = findings[position]
        if step != context.step:
            break
        if is_code and sort in _NAMING and not any(world.is_test(world.split(each)[0]) for each in targets):
            findings[position] = tasks.INSPECTS, line, step, targets


def _call(context: Context, task: Task, op: ops.Call) -> tuple[Values, Values]:
    callee, registers, keywords, line, how = op.callee, op.arguments, op.keywords, op.line, op.flags
    held, via = task.held, task.lookups[callee]
    callees, sure = held[callee], task.sure[callee]
    member = task.block.ops[callee - FIRST_REGISTER] if via is not NO_LOOKUP else None
    title, holder = (member.name, member.holder) if type(member) is ops.Member else ("", 0)
    way = task.unit.semantics.function_methods.get(title)
    if callees == v.ONLY_EXTERNAL and not via.collections and not way and not how & CallKind.NEW:
        result = _call_outside(context, task, registers, line)
        return result, result if v.EXTERNAL in sure and v.OPEN not in result else NO_VALUES
    if not callees:
        return NO_VALUES, NO_VALUES
    if task.unit.is_test and (groups := context.groups[callees]):
        conventions.open_groups(context, groups, tasks.HOOK, line)
    if v.EXTERNAL not in context.unnamed[sure]:
        is_unseen = not task.unit.is_test and callees <= v.VAGUE
        for register in registers:
            effects.hand_on(context, task.sure[register], line)
            if is_unseen and (made := context.made[task.sure[register]]):
                effects.escape(context, made, line)
            elif task.unit.is_test and (made := context.made[task.sure[register]]):
                _may_stand_in(context, made, line)
    arguments = [*map(held.__getitem__, registers)]
    if how & CallKind.DECORATES:
        arguments = [frozenset(v.DECORATED + x if x[0] == v.FUNCTION else x for x in values) for values in arguments]
    site = calls.Call(arguments, line, tuple(keywords), how)
    if via is NO_LOOKUP:
        return calls.call(context, callees, sure, via, site)
    if via.overrides and type(task.block.op(holder)) is ops.Receiver:
        site.how |= ON_SELF
    holders = site.receiver = held[holder]
    if via.collections:
        result = effects.collection_call(context, via.collections, title, site)
        rest = callees - via.held if v.EXTERNAL in context.unnamed[holders] else callees - via.held - v.ONLY_EXTERNAL
        return result | calls.call(context, rest, sure, via, site)[0] if rest else result, NO_VALUES
    if way and (functions := v.only(v.FUNCTION + v.CLASS if way == "split" else _FUNCTIONS, holders)):
        return effects.function_call(context, functions, task.sure[holder], way, site), NO_VALUES
    return calls.call(context, callees, sure, via, site)


def _call_outside(context: Context, task: Task, registers: Iterable[int], line: int) -> Values:
    """A method of an outside object, as most calls in tests are."""
    result = v.ONLY_EXTERNAL
    for register in registers:
        if context.classes[task.held[register]]:  # as in `session.get(User, 1)`, which may give an instance
            result = v.FOREIGN
        elif not task.unit.is_test and (made := context.made[task.sure[register]]):
            effects.escape(context, made, line)
    return result
