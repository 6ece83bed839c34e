"""Carries out the plan of a call: what it runs, what flows into it, and what comes back."""

from collections.abc import Sequence

from msgspec import Struct

from aftershock.link.incremental import tasks
from aftershock.link.pointsto import access, effects
from aftershock.link.pointsto import values as v
from aftershock.link.pointsto.context import Context
from aftershock.link.pointsto.values import NO_VALUES, Values
from aftershock.link.resolve.members import NO_LOOKUP, Lookup
from aftershock.link.resolve.plans import OPEN_RECEIVER, Extras
from aftershock.link.resolve.signatures import Callee
from aftershock.model.facts import WHOLE, CallKind

_MAX_DEPTH = 4  # an outside function may call what it is given, and so on without end
_IMPLICIT = CallKind.IMPLICIT


class Call(Struct, gc=False):
    arguments: Sequence[Values]
    line: int
    keywords: tuple[str, ...] = ()
    """The names of the last arguments."""
    how: int = CallKind.IMPLICIT
    receiver: Values = NO_VALUES


def call(context: Context, callees: Values, sure: Values, via: Lookup, site: Call) -> tuple[Values, Values]:
    """The result, and the part of it that is certain. `via` is the lookup that gave the callees, if one did."""
    arguments, how = site.arguments, site.how
    if how & _IMPLICIT and v.OPEN in site.receiver:
        how |= OPEN_RECEIVER
    plan, ticket = context.plans[callees, sure, via.declared, via.overrides, len(arguments), site.keywords, how]
    context.unit.reads.append(ticket)
    for reason, targets in plan.uses:
        context.findings.append((reason, site.line, context.step, targets))
    for position, place in plan.parameters:
        if values := context.passed[arguments[position]]:
            context.put(place, values)
    result = plan.values
    if plan.results and (flowed := context.read(plan.results)):
        result = flowed if result <= flowed else result | flowed
    if plan.extras:
        return _with_extras(context, plan.extras, site, result, plan.certain)
    return result, plan.certain


def _with_extras(
    context: Context, extras: Extras, site: Call, result: Values, certain: Values
) -> tuple[Values, Values]:
    arguments = site.arguments
    for value, is_sure in extras.unplanned if context.depth <= _MAX_DEPTH else ():
        context.depth += 1
        if value[0] == v.EXTERNAL:
            returned = effects.outside_call(context, value[1:], site)
            if is_sure and returned == v.ONLY_EXTERNAL:
                certain = certain | returned if certain else returned
        else:
            returned = _call_module(context, value[1:], is_sure, site)
        context.depth -= 1
        result = result | returned if result else returned
    for position, cells in extras.fields:
        context.store(cells, arguments[position])
    for position, passes in extras.callbacks:
        expect(context, arguments[position], passes)
    for position in extras.echoes:
        result = v.union((result, arguments[position]))
    if extras.returns_receiver:
        result |= v.instances(site.receiver) or v.ONLY_OPEN
    for misfit in extras.misfits:
        if context.unit.path.endswith(context.unit.semantics.strict_suffixes):
            context.find(tasks.MISFIT, misfit, site.line)
    return result, certain


def _call_module(context: Context, module: str, is_sure: bool, site: Call) -> Values:
    whole = context.names.exported(module, WHOLE)
    context.find(tasks.MISSING, whole.missing, site.line)
    values = access.name(context, whole, site.line)
    return call(context, values, whole.values if is_sure else NO_VALUES, NO_LOOKUP, site)[0]


def invoke(context: Context, callees: Values, arguments: Sequence[Values], line: int) -> Values:
    """Call the functions among some values, as outside code that was given them would."""
    return call(context, context.callables[callees], NO_VALUES, NO_LOOKUP, Call(arguments, line))[0]


def call_method(context: Context, holders: Values, name: str, site: Call) -> Values:
    """Run a method that the source does not name, on those holders that declare it."""
    lookup = context.lookup(holders, name)
    if not lookup.methods and not lookup.attributes:
        return NO_VALUES
    site = Call(site.arguments, site.line, site.keywords, site.how, holders)
    return call(context, context.callables[lookup.values], NO_VALUES, lookup, site)[0]


def result_of(context: Context, callee: Callee) -> Values:
    return v.union((context.read(callee.result), callee.returns)) if callee.result else callee.returns


def expect(context: Context, functions: Values, passes: Sequence[Values]) -> None:
    """Functions that stand where a function type is expected take that type's parameters as their own."""
    for value in context.functions[functions]:
        if callee := context.callee(value):
            for cell, values in zip(callee.by_position, passes, strict=False):
                if cell:
                    context.write(cell, values)
