"""Values that escape to code which the analysis does not follow, and what that code may then run.

We err towards extra edges, all of them only `possible`: whoever gets an object may call any of its public methods.
"""

from collections.abc import Iterable
from typing import Final

from aftershock.link.pointsto import findings
from aftershock.link.pointsto.context import Context
from aftershock.link.resolve import values as v
from aftershock.link.resolve.values import Values
from aftershock.model.facts import MODULE
from aftershock.model.graph.traversal import breadth_first

_MOST_LOOKALIKE_METHODS: Final = 24
"""A larger class seldom stands in for another, and the models of one web framework's tests would add 80,000 edges."""


def escape_to_outside(context: Context, values: Values, line: int, reason: findings.Reason = findings.HOOK) -> None:
    """Outside code keeps these: it may make instances of the classes, and call any public method of the objects."""
    if v.UNKNOWN not in values and (methods := context.members.exposed(values)):  # else they are a utility's mixture
        methods = methods if reason == findings.REFLECTS else context.hooked(methods)
        # Of an instance that is known only by a base, the overrides run only if their own class is made.
        own = context.members.exposed(v.exactly(values)) & methods if reason == findings.HOOK else methods
        context.find(reason, own, line)
        context.find(findings.MAY_CALL_OVERRIDE, methods - own, line)
    if reason == findings.HOOK:
        escape_to_factory(context, context.classes[values], line)


def escape_to_factory(context: Context, classes: Values, line: int) -> None:
    """Outside code that is handed a class may make one, and first those that its fields are annotated with."""
    if classes:
        given, members = {*map(v.subject, classes)}, context.members
        made = breadth_first(given, lambda holder: set[str]().union(*members.field_classes(holder).values()))
        context.find(findings.HOOK, members.constructors(v.each(v.CLASS, made)), line)
        context.find(findings.HOOK, made.keys() - given, line)


def escape_to_base(context: Context, stored: Iterable[Values], line: int) -> None:
    """An outside base may read a class variable, and use the classes and objects in it: `filters = [Search]`."""
    if ours := v.union(context.classes[values] | context.made[values] for values in stored):
        escape_to_outside(context, ours, line)


def escape_to_production(context: Context, made: Values, line: int) -> None:
    """Production code is linked without its tests, and may take what one passes for a class that looks like it."""
    if len(context.members.exposed(made)) <= _MOST_LOOKALIKE_METHODS:
        escape_to_outside(context, made, line, findings.INCIDENTAL)


def escape_to_holder(context: Context, sure: Values, line: int) -> None:
    """Classes that are passed or stored by name may be called by whoever gets them, even where the flow is lost.

    Top-level code is left out, since it would stand for every test that imports the file.
    """
    if context.task.block.owner != MODULE:
        context.find(findings.HOOK, context.members.constructors(sure), line)


def escape_to_reflection(context: Context, values: Values, line: int) -> None:
    """Code that picks members by a computed name may run any, which is too little to count as a test of each."""
    escape_to_outside(context, context.instances[values], line, findings.REFLECTS)
    for module in v.subjects(v.MODULE, values):
        for found in context.names.exports(module):
            context.find(findings.REFLECTS, found.definitions, line)
