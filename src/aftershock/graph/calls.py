"""What a call runs, what flows into it, and what comes back.

Arguments of all callers meet in a parameter's cell, so a function that passes values on mixes up its callers,
unless it hands an argument straight back. Spread arguments are not followed.
"""

from collections.abc import Sequence
from typing import NamedTuple

from aftershock.graph import access, effects, tasks
from aftershock.graph import values as v
from aftershock.graph.context import Context
from aftershock.graph.members import NO_LOOKUP, Lookup, Members
from aftershock.graph.signatures import Callee, misfit
from aftershock.graph.tasks import Reason
from aftershock.graph.values import NO_VALUES, Values
from aftershock.model.facts import WHOLE, Binds, How, Trait

_MAX_DEPTH = 4  # calls that a call implies, such as of `__call__`, may imply further ones without end


class Call(NamedTuple):
    arguments: Sequence[Values]
    line: int
    keywords: Sequence[str] = ()
    """The names of the last arguments."""
    how: int = How.IMPLICIT
    receiver: Values = NO_VALUES

    @property
    def is_doubtful(self) -> bool:
        """An operator is most often applied to built-in values, so one on an open receiver proves little."""
        return bool(self.how & How.IMPLICIT)


def call(context: Context, callees: Values, sure: Values, via: Lookup, site: Call) -> tuple[Values, Values]:
    """The result, and the part of it that is certain. `via` is the lookup that gave the callees, if one did."""
    result = certain = NO_VALUES
    if context.depth > _MAX_DEPTH:
        return result, certain
    context.depth += 1
    for value in callees:
        if value in sure:
            reason = tasks.CALLS
        elif value in via.declared:
            reason = tasks.CALLS_BY_FLOW
        else:
            reason = tasks.CALLS_OVERRIDE if value[1:] in via.overrides else tasks.CALLS_BACK
        returned, declared = _call_one(context, value, reason, site, alone=len(callees) == 1)
        result = result | returned if result else returned
        if declared and reason is tasks.CALLS:
            certain = certain | declared if certain else declared
    context.depth -= 1
    return result, certain


def invoke(context: Context, callees: Values, arguments: Sequence[Values], line: int) -> Values:
    """Call the functions among some values, as outside code that was given them would."""
    functions = frozenset(value for value in callees if value[0] in v.CALLABLE)
    return call(context, functions, NO_VALUES, NO_LOOKUP, Call(arguments, line))[0]


def call_method(context: Context, holders: Values, name: str, site: Call, *, is_sure: bool = False) -> Values:
    """Run a method that the source does not name, on those holders that declare it."""
    lookup = context.lookup(holders, name)
    if not lookup.methods and not lookup.attributes:
        return NO_VALUES
    methods = frozenset(value for value in lookup.values if value[0] in v.CALLABLE)
    sure = lookup.declared if is_sure else NO_VALUES
    return call(context, methods, sure, lookup, site._replace(receiver=holders))[0]


def _call_one(context: Context, value: str, reason: Reason, site: Call, *, alone: bool) -> tuple[Values, Values]:
    kind, body = value[0], value[1:]
    if kind == v.BOUND or kind == v.FUNCTION:
        callee = context.callee(value)
        if callee is None:
            return v.ONLY_OPEN, NO_VALUES
        result = _run(context, callee, reason, site, alone=alone)
        if site.how & How.NEW and kind == v.FUNCTION:
            return result | {v.INSTANCE + body}, NO_VALUES
        return result, callee.returns
    if kind == v.EXTERNAL:
        result = effects.outside_call(context, body, site)
        return result, result if result is v.ONLY_EXTERNAL else NO_VALUES
    if kind == v.CLASS or kind == v.SUBCLASS:
        made = _construct(context, value, reason, site)
        return made, made
    if value in v.VAGUE:
        return frozenset({value}), NO_VALUES
    return _call_indirectly(context, kind, body, reason, site), NO_VALUES


def _call_indirectly(context: Context, kind: str, body: str, reason: Reason, site: Call) -> Values:
    semantics, is_sure = context.unit.semantics, reason is tasks.CALLS
    if kind == v.RETURNING:
        return frozenset({body})
    if kind == v.PARTIAL:  # which parameters the arguments by position go to is lost
        named = site.arguments[len(site.arguments) - len(site.keywords) :]
        rest = site._replace(arguments=named, how=site.how | How.SPREAD)
        return _call_one(context, body, tasks.CALLS_BACK, rest, alone=False)[0]
    if kind == v.DECORATED:
        # A wrapper gets no edge to what it wraps, or all that share a decorator would reach each other.
        callee = context.callee(body) if body[0] == v.FUNCTION else None
        return result_of(context, callee) if callee else v.ONLY_OPEN
    if kind == v.SUPER:
        for name in semantics.constructors:
            call_method(context, frozenset({kind + body}), name, site, is_sure=is_sure)
        return NO_VALUES
    if kind == v.MODULE:
        whole = context.names.exported(body, WHOLE)
        context.task.missing += [(missing, site.line) for missing in whole.missing]
        values = access.name(context, whole, site.line)
        return call(context, values, whole.values if is_sure else NO_VALUES, NO_LOOKUP, site)[0]
    if kind in v.INSTANCE + v.SUBINSTANCE and semantics.call_method:
        return call_method(context, frozenset({kind + body}), semantics.call_method, site, is_sure=is_sure)
    return v.ONLY_OPEN


def result_of(context: Context, callee: Callee) -> Values:
    if not callee.result:
        return callee.returns
    flowed = context.read(callee.result)
    return flowed | callee.returns if callee.returns else flowed


def _run(context: Context, callee: Callee, reason: Reason, site: Call, *, alone: bool) -> Values:
    arguments, keywords = site.arguments, site.keywords
    count = len(arguments) - len(keywords)
    if callee.definition:
        if site.how & How.DECORATES:
            reason = tasks.DECORATES if reason is tasks.CALLS else tasks.DECORATES_BY_FLOW
        elif site.is_doubtful and reason is not tasks.CALLS:
            is_incidental = callee.definition.rpartition(".")[2] in context.unit.semantics.incidental_methods
            reason = tasks.INCIDENTAL if is_incidental else tasks.HOOK if v.OPEN in site.receiver else reason
        context.task.uses.append((callee.definition, reason, site.line))
        if alone and reason is tasks.CALLS and not site.how & ~(How.NEW | How.CALLEE):
            _check_fit(context, callee, count + callee.skipped, site)
    for position, values in enumerate(arguments):
        if position >= count:
            cell = callee.by_keyword.get(keywords[position - count], callee.rest_keywords)
        else:
            cell = callee.by_position[position] if position < len(callee.by_position) else callee.rest
        if cell and values:
            context.write(cell, values - v.ONLY_OPEN if v.OPEN in values else values)
    for position, passes in callee.callbacks:
        if 0 <= position < count:
            expect(context, arguments[position], passes)
    result = result_of(context, callee)
    for position, name in callee.echoes:
        if 0 <= position < count:
            result |= arguments[position]
        elif name in keywords:
            result |= arguments[count + keywords.index(name)]
    if callee.returns_receiver:
        result |= v.instances(site.receiver) or v.ONLY_OPEN
    return result


def expect(context: Context, functions: Values, passes: Sequence[Values]) -> None:
    """Functions that stand where a function type is expected take that type's parameters as their own."""
    for value in functions:
        if value[0] == v.FUNCTION and (callee := context.callee(value)):
            for cell, values in zip(callee.by_position, passes, strict=False):
                if cell and values:
                    context.write(cell, values)


def _check_fit(context: Context, callee: Callee, positional: int, site: Call) -> None:
    suffixes = context.unit.semantics.strict_suffixes
    if callee.signature.traits & (Trait.DECORATED | Trait.PROPERTY) or not context.unit.path.endswith(suffixes):
        return
    if misfit(callee.signature, positional, site.keywords) and context.world.split(callee.definition)[0].endswith(
        suffixes
    ):
        context.task.misfits.append((callee.definition, site.line, positional, tuple(site.keywords)))


def _construct(context: Context, value: str, reason: Reason, site: Call) -> Values:
    made = v.instances(frozenset({value}))
    context.task.uses.append((value[1:], tasks.NAMES if site.how & How.DECORATES else reason, site.line))
    semantics = context.members.semantics(value[1:])
    is_sure = reason is tasks.CALLS
    # An outside base, or its metaclass, may take arguments that the constructor never sees.
    how = site.how & ~How.NEW | (How.SPREAD if context.members.opaque_bases(value[1:]) else 0)
    initialised = False
    for name in semantics.constructors:
        if context.lookup(made, name).methods:
            call_method(context, made, name, site._replace(how=how), is_sure=is_sure)
            initialised = True
    for name in semantics.after_construction:
        call_method(context, made, name, Call((), site.line), is_sure=is_sure)
    if not initialised and site.arguments:
        _fill_fields(context, value[1:], made, site)
    return made


def _fill_fields(context: Context, holder: str, made: Values, site: Call) -> None:
    """A class without a constructor of its own, such as a dataclass, takes its fields as arguments."""
    count = len(site.arguments) - len(site.keywords)
    by_position = context.memo.ask(_annotated_fields, context.members, holder, list[str]())[:count]
    named = (*zip(by_position, site.arguments, strict=False), *zip(site.keywords, site.arguments[count:], strict=True))
    for name, values in named:
        lookup = context.lookup(made, name)
        for cell in lookup.fields if lookup.variables else ():
            context.store(cell, values)


def _annotated_fields(members: Members, holder: str) -> list[str]:
    fields: dict[str, None] = {}
    for owner in reversed(members.lineage(holder)):
        path, shape = members.world.split(owner)
        for name in members.names.member_names(owner):
            if any(s.binds == Binds.VARIABLE and s.type for s in members.names.symbols(path, f"{shape}.{name}")):
                fields[name] = None
    return list(fields)
