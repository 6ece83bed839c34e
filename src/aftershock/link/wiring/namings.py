"""Notes the names that one file declares and uses, with the definitions that its references stand for."""

import re
from collections.abc import Iterator

from aftershock.languages.protocol import Effect, NameHolder
from aftershock.link.pointsto import findings
from aftershock.link.pointsto.context import Context, Unit
from aftershock.link.resolve import values as v
from aftershock.link.resolve.names import Names
from aftershock.link.wiring.names import Declaration, Usage
from aftershock.model.facts import MODULE, CallKind, Ref, ops
from aftershock.model.graph import module_id
from aftershock.model.wiring import Declared, Nested, Used
from aftershock.model.wiring.text import HOLE


def note_naming(context: Context, what: Declared | Nested | Used, line: int) -> None:
    path, names = context.unit.path, context.names
    owner = f"{path}::{context.task.block.owner}"

    def meant(ref: Ref) -> str:
        """Empty for what is not the repository's."""
        if ref == (MODULE,):
            return module_id(path)
        found = names.ref(path, ref) if ref else None
        return next(iter(found.identity), "") if found and not found.outside else ""

    if isinstance(what, Used):
        starts = names.ref(path, what.start).definitions if what.start else ()
        if starts or not what.start:
            context.find(findings.NAMING, Usage(what, owner, line, starts), line)
    elif isinstance(what, Nested):
        if (inner := meant(what.inner)) or not what.inner:
            context.find(findings.NAMING, Declaration(what, owner, meant(what.scope), inner), line)
    elif not what.package or not names.is_module(names.target(path, what.package)):
        owner = f"{owner}.{what.member}" if what.member else owner
        found = Declaration(what, meant(what.handler) or owner, meant(what.scope), line=line if what.has_line else 0)
        context.find(findings.NAMING, found, line)


def on_outside_objects(names: Names, unit: Unit) -> Iterator[Declaration | Usage]:
    """What a file gives to the outside objects that hold a namespace, as Django's settings do, and reads of them."""
    for dotted, holder in unit.semantics.name_holders.items():
        if re.fullmatch(holder.files, unit.path) or any(it in unit.facts.outline.symbols for it in holder.marks):
            yield from _declared(names, unit, holder)
        if any(dotted.startswith(it.specifier) for it in unit.facts.imports):
            yield from _accessed(unit, v.make(v.EXTERNAL, dotted), holder)


def _declared(names: Names, unit: Unit, holder: NameHolder) -> Iterator[Declaration]:
    """The variables of a module and of its classes, and all that it imports."""
    path, module = unit.path, module_id(unit.path)
    owners = {(it.title, f"{path}::{it.name}") for it in unit.facts.declarations if it.kind == "variable"}
    for name in filter(holder.is_name, names.export_names(path)):
        owners |= {(name, owner) for owner in names.exported(path, name).definitions or [module]}
    yield from (Declaration(Declared(holder.namespace, name), it) for name, it in owners if holder.is_name(name))
    read = {op.key for block in unit.facts.blocks for op in block.ops if type(op) is ops.Name}
    is_open = any(unit.semantics.functions.get(it) in (Effect.REFLECT, Effect.EVALUATE) for it in read)
    if is_open or not all(map(names.is_module, names.with_stars(path))):
        yield Declaration(Declared(holder.namespace, HOLE), module)


def _accessed(unit: Unit, value: v.Value, holder: NameHolder) -> Iterator[Declaration | Usage]:
    for task in unit.tasks:
        owner = f"{unit.path}::{task.block.owner}"
        for op in task.block.ops:
            if type(op) is ops.StoreMember and value in task.held[op.holder]:
                yield Declaration(Declared(holder.namespace, op.name, is_certain=False), owner)
            elif type(op) is ops.Member and value in task.held[op.holder] and holder.is_name(op.name):
                is_optional = bool(op.flags & CallKind.GUARDED) or not holder.needs_declaring(op.name)
                yield Usage(Used(holder.namespace, (op.name,), is_optional=is_optional), owner, op.line)
