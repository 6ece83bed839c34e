"""Evaluates the operations that the rules of frameworks add to a block. This module is the solver's `Wiring`."""

from aftershock.languages.protocol import Effect
from aftershock.link.pointsto import findings
from aftershock.link.pointsto.context import Context
from aftershock.link.pointsto.escapes import escape_to_outside
from aftershock.link.resolve import values as v
from aftershock.link.resolve.values import Values
from aftershock.link.wiring.channels import HANDLERS, HELD, Channel, Entry
from aftershock.link.wiring.declarations import declare
from aftershock.link.wiring.file_routes import serve_file
from aftershock.link.wiring.namings import note_naming
from aftershock.link.wiring.references import note_endpoint
from aftershock.link.wiring.uses import follow, open_groups
from aftershock.model.facts import ops
from aftershock.model.graph import RUNS_UNSEEN, outside_name
from aftershock.model.wiring import FileRoute, Finding, HeldAddress, Introspected, Meaning, Naming, Use

__all__ = ["declare", "named", "open_groups", "report"]


def report(context: Context, finding: Finding, line: int) -> None:
    owner = f"{context.unit.path}::{context.task.block.owner}"
    if isinstance(finding, Use):
        follow(context, finding, line)
    elif isinstance(finding, FileRoute):
        serve_file(context, finding)
    elif isinstance(finding, HeldAddress):
        Channel(context, HELD).write(owner, [Entry(finding.address)])
    elif isinstance(finding, Introspected):
        _escape_members(context, owner, finding.options_class, line)
        for name in finding.spelled:
            context.find(findings.GUESS, (outside_name(name), False), line)
    elif isinstance(finding, Naming):
        note_naming(context, finding, line)
    elif not context.unit.is_test:  # a test's requests are uses
        note_endpoint(context, finding, line)


def named(context: Context, op: ops.Named) -> Values:
    """What a dotted name that is no plain expression stands for."""
    path, ref, line, names = context.unit.path, op.ref, op.line, context.names
    if op.meaning is Meaning.WRAPPED:
        inner = (f"{definition}.<anonymous>#1" for definition in names.ref(path, ref).definitions)
        return v.each(v.FUNCTION, filter(names.signature, inner))
    if op.meaning is Meaning.VARIABLE:
        found = names.ref(path, ref)
        return (
            v.NO_VALUES
            if v.only(HANDLERS + v.OBJECT + v.MODULE, found.values)
            else v.each(v.FUNCTION, found.definitions)
        )
    if op.meaning is Meaning.LOADED or not v.only(v.MODULE, names.name(path, ref[0]).values):
        return v.ONLY_EXTERNAL
    if op.meaning is Meaning.TARGET:
        return _target(context, ref, line) | v.ONLY_EXTERNAL
    if op.meaning is Meaning.REPLACED:
        context.find(findings.INCIDENTAL, names.ref(path, ref).definitions, line)
    elif context.unit.is_test:
        context.find(findings.GUESS, (RUNS_UNSEEN, False), line)
    return v.ONLY_EXTERNAL


def _target(context: Context, ref: tuple[str, ...], line: int) -> Values:
    """A string that names a member which we cannot see means the member's holder."""
    for length in range(len(ref), 1, -1):
        found = context.names.ref(context.unit.path, ref[:length])
        if found.definitions:
            context.find(findings.NAMES_BY_FLOW, found.definitions, line)
            values = found.values if length == len(ref) else v.NO_VALUES
            if _loads_for_itself(context):
                context.find(findings.HOOK, context.members.constructors(values), line)
            else:
                escape_to_outside(context, values, line)
            return values
    return v.NO_VALUES


def _loads_for_itself(context: Context) -> bool:
    """Whether the file imports a function that loads dotted paths, so that its own code calls what they name."""
    unit = context.unit
    imported = (unit.semantics.functions.get(f"{it.specifier}.{it.name}") for it in unit.facts.imports)
    return not unit.is_test and Effect.LOAD in imported


def _escape_members(context: Context, holder: str, options_class: str, line: int) -> None:
    """An outside base reads what a class declares, and calls its mixins' methods."""
    view = context.members.view
    owners = list(context.members.lineage(holder)) if options_class and view(holder).opaque else []
    for owner in owners:  # grows by each class of options
        if owner != holder and view(owner).opaque and not owner.startswith(f"{holder}."):
            continue  # its own members escape already
        for name in context.names.member_names(owner):
            found = context.names.own_member(owner, name) if not name.startswith("_") else None
            for member in sorted(context.hooked(frozenset(found.definitions))) if found else ():
                context.find(findings.HOOK, (member,), line)
                if member == f"{owner}.{name}" and name == options_class:
                    owners.append(member)
