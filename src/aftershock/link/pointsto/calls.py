"""Carries out the plan of a call: what it runs, what flows into it, and what comes back."""

from collections.abc import Sequence

from aftershock.link.pointsto import findings
from aftershock.link.pointsto.context import CallSite, Context
from aftershock.link.pointsto.findings import Finding
from aftershock.link.pointsto.plans import OPEN_RECEIVER, Extras
from aftershock.link.resolve import values as v
from aftershock.link.resolve.members import Lookup
from aftershock.link.resolve.values import NO_VALUES, Values
from aftershock.model.facts import CallKind

_MAX_DEPTH = 4  # an outside function may call what it is given, and so on without end
_IMPLICIT = CallKind.IMPLICIT


def call(context: Context, callees: Values, sure: Values, via: Lookup, site: CallSite) -> tuple[Values, Values]:
    """The result, and the part of it that is certain. `via` is the lookup that gave the callees, if one did."""
    arguments, flags = site.arguments, site.flags
    if flags & _IMPLICIT and v.OPEN in site.receiver:
        flags |= OPEN_RECEIVER
    plan, ticket = context.plans[callees, sure, via.declared, via.overrides, len(arguments), site.keywords, flags]
    context.unit.reads.append(ticket)
    for reason, targets in plan.uses:
        context.findings.append(Finding(reason, targets, site.line, context.step))
    for position, place in plan.parameters:
        if values := context.passed[arguments[position]]:
            context.put(place, values)
    result = plan.values
    if plan.results and (flowed := context.read(plan.results)):
        result = context.joined[result, flowed] if result else flowed
    if plan.extras:
        return _with_extras(context, plan.extras, site, result, plan.certain)
    return result, plan.certain


def _with_extras(
    context: Context, extras: Extras, site: CallSite, result: Values, certain: Values
) -> tuple[Values, Values]:
    arguments = site.arguments
    for value, is_sure in extras.unplanned if context.depth <= _MAX_DEPTH else ():
        context.depth += 1
        returned = context.call_unplanned(context, value, is_sure, site)
        context.depth -= 1
        if is_sure and returned == v.ONLY_EXTERNAL and v.kind(value) == v.EXTERNAL:
            certain = certain | returned if certain else returned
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
            context.find(findings.MISFIT, misfit, site.line)
    return result, certain


def call_method(context: Context, holders: Values, name: str, site: CallSite) -> Values:
    """Run a method that the source does not name, on those holders that declare it."""
    lookup = context.lookup(holders, name)
    if not lookup.methods and not lookup.attributes:
        return NO_VALUES
    site = CallSite(site.arguments, site.line, site.keywords, site.flags, holders)
    return call(context, context.callables[lookup.values], NO_VALUES, lookup, site)[0]


def expect(context: Context, functions: Values, passes: Sequence[Values]) -> None:
    """Functions that stand where a function type is expected take that type's parameters as their own."""
    for value in context.functions[functions]:
        if callee := context.callee(value):
            for cell, values in zip(callee.by_position, passes, strict=False):
                if cell:
                    context.write(cell, values)
