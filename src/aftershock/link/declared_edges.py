"""The edges that a file's declarations make, though no expression does: imports, inheritance, nesting and hooks.

A *hook* is a member that code with no edge to it may run, such as an outside base class. We err towards too many
hooks, whose edges are only `possible`.
"""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from aftershock.languages.protocol import AMBIENT, EXTERNAL, ORPHAN, each_target
from aftershock.link.pointsto import findings
from aftershock.link.pointsto.context import Unit
from aftershock.link.pointsto.findings import Reason
from aftershock.link.resolve import hooks
from aftershock.link.resolve import values as v
from aftershock.link.resolve.hierarchy import NO_PARENTS
from aftershock.link.resolve.members import Members
from aftershock.model.facts import MODULE, CallKind, Import, Trait, ops
from aftershock.model.graph import Basis, Dangling, Definition, Edge, FileGraph, Guess, Orphan, module_id, outside_name


def add_import(members: Members, file: FileGraph, entry: Import) -> None:
    if entry.spelled and not entry.specifier.startswith(AMBIENT):
        return
    names, path = members.names, file.path
    source = f"{path}::{entry.owner if entry.deferred else MODULE}"
    target = names.target(path, entry.specifier)
    if target == ORPHAN and not entry.optional:
        file.orphans.append(Orphan(path, entry.specifier, entry.line))
        file.dangling.append(Dangling(source, path, entry.name, entry.line, entry.specifier))
    if target in (EXTERNAL, ORPHAN, AMBIENT):
        return
    modules = [it for it in each_target(target) if names.is_module(it)]
    file.assets += {*each_target(target)}.difference(modules)
    if not modules:
        return
    basis = Basis.TYPES if entry.type_only else Basis.WRITTEN
    for module in (*modules, names.submodule(target, entry.name) if entry.name else ""):
        if module and module != path and not module.endswith("/"):
            file.edges.append(Edge(source, module_id(module), "imports", "exact", entry.line, basis))
    if entry.name and not entry.optional:
        missing = names.exported(target, entry.name).missing
        file.dangling += [Dangling(source, holder, name, entry.line, spec) for holder, name, spec in missing]


def add_inheritance(members: Members, unit: Unit, file: FileGraph) -> None:
    for definition in file.definitions:
        shape = unit.facts.outline.shapes.get(definition.name)
        if shape is None or not (shape.bases or shape.implements):
            continue
        source, line = definition.id, definition.start_line
        parents = members.hierarchy.parents.get(source, NO_PARENTS)
        file.edges += [Edge(source, base, "extends", "exact", line) for base in (*parents.bases, *parents.implements)]
        for ref in filter(None, (*shape.bases, *shape.implements)):
            found = members.names.ref(unit.path, ref)
            others = {*found.definitions} - {source, *parents.bases, *parents.implements}
            file.edges += [Edge(source, other, "references", "exact", line) for other in others]
            file.dangling += [Dangling(source, holder, name, line, spec) for holder, name, spec in found.missing]
            file.outside += [(source, dotted) for dotted in found.outside]
        for name in unit.semantics.on_subclassing:
            for method in members.inherited(source, name):
                file.edges.append(Edge(source, v.subject(method), "calls", "exact", line))
                file.startup.append(v.subject(method))


def mark_hooks(members: Members, unit: Unit, file: FileGraph) -> None:
    """Give classes and methods the traits of `hooks`. A setter is left a hook, since a keyword may run it."""
    semantics = unit.semantics
    if not semantics.base_hooks:
        return
    methods = (it for it in unit.facts.declarations if it.kind == "method" and len(it.spans) == 1 and not unit.is_test)
    unhooked = hooks.unhooked(members, semantics, frozenset(f"{unit.path}::{it.name}" for it in methods))
    wrapped, schemas = _wrapped(unit), set()
    for place, it in enumerate(file.definitions):
        if it.id in unhooked:
            file.definitions[place] = replace(it, traits=it.traits | Trait.UNHOOKED)
        elif it.name in wrapped and it.is_function:
            file.definitions[place] = replace(it, traits=it.traits | Trait.WRAPPED)
        elif it.kind == "class":
            if not it.traits & Trait.DECORATED and hooks.is_made_by_name(members, semantics, it.id):
                file.definitions[place] = replace(it, traits=it.traits | Trait.MADE_BY_NAME)
            opaque = members.view(it.id).opaque
            if semantics.registering_bases.isdisjoint(opaque) and not all(map(semantics.is_standard, opaque)):
                schemas.add(it.id)
        elif (
            it.kind == "variable" and it.parent in schemas
        ):  # a serializer reads the member that its field is named for
            file.guesses.append(Guess(it.parent, outside_name(it.title), it.start_line, False))
    file.guesses.sort()


def _wrapped(unit: Unit) -> set[str]:
    """The names of the definitions that have only such decorators as keep nothing."""
    wraps: dict[str, bool] = {}
    for task in (task for task in unit.tasks if not task.block.function):
        for op in (op for op in task.block.ops if type(op) is ops.Call and op.flags & CallKind.DECORATES):
            made_by = task.block.op(op.callee)
            values = task.held[made_by.callee if type(made_by) is ops.Call else op.callee]
            is_wrapper = bool(values) and all(v.subject(it).startswith(unit.semantics.wrappers) for it in values)
            wraps[task.block.owner] = wraps.get(task.block.owner, True) and is_wrapper
    return {name for name, is_wrapped in wraps.items() if is_wrapped}


def implied_uses(members: Members, unit: Unit, file: FileGraph) -> Iterator[tuple[str, str, Reason, int]]:
    """Each with its source, target, reason and line."""
    by_id = {definition.id: definition for definition in file.definitions}
    for name, fixture in unit.suite.uses:
        if user := by_id.get(f"{unit.path}::{name}"):
            yield user.id, fixture, findings.CALLS_BACK, user.start_line
    for definition in file.definitions:
        if definition.kind == "class" and (mixed := _mixed_in(members, unit, definition.id)):
            yield from ((definition.id, method, findings.HOOK, definition.start_line) for method in mixed)
        if definition.kind == "class" and not unit.is_test:
            inherited = hooks.inherited_hooks(members, unit.semantics, definition.id)
            yield from ((definition.id, method, findings.HOOK, definition.start_line) for method in inherited)
        if not unit.is_test:
            built = _built_for(members, unit, definition)
            yield from ((definition.id, each, findings.HOOK, definition.start_line) for each in built)
        parent = by_id.get(definition.parent)
        if parent is None or parent.kind == "module" or definition.traits & (Trait.CASE | Trait.SUITE | Trait.PART):
            continue
        if parent.kind != "class" and not parent.traits & Trait.SUITE and parent.name not in unit.facts.outline.shapes:
            if definition.kind != "variable":
                yield parent.id, definition.id, findings.CONTAINS, definition.start_line
        elif parent.name not in unit.suite.cases and _is_hook(members, unit, parent, definition):
            is_incidental = definition.title in unit.semantics.incidental_methods and not unit.is_test
            yield (
                parent.id,
                definition.id,
                findings.INCIDENTAL if is_incidental else findings.HOOK,
                definition.start_line,
            )


def _built_for(members: Members, unit: Unit, definition: Definition) -> Iterable[str]:
    """What outside code may make by reading annotations: those of its subclass's fields, or of a function it wraps."""
    if definition.kind == "class" and not unit.semantics.builtin_bases.issuperset(members.view(definition.id).opaque):
        fields = members.field_classes(definition.id)
        return sorted({*fields}.union(*fields.values()) - {definition.id})
    signature = unit.facts.outline.signatures.get(definition.name) if definition.traits & Trait.DECORATED else None
    types = (signature.returns, *(parameter.type for parameter in signature.parameters)) if signature else ()
    classes = {each for type in types for each in members.names.annotated(unit.path, type)}
    return sorted(each for each in classes if members.view(each).opaque)


def _mixed_in(members: Members, unit: Unit, holder: str) -> list[str]:
    """The methods that a class's outside base may call, and that it has from classes without such a base."""
    bases = members.hierarchy.parents.get(holder, NO_PARENTS)
    if not bases.bases or len(bases.bases) + len(bases.outside) < 2 or holder.rpartition("::")[2] in unit.suite.cases:
        return []
    if unit.semantics.builtin_bases.issuperset(members.view(holder).opaque):
        return []
    plain = [v.make(v.INSTANCE, base) for base in bases.bases if not members.view(base).opaque]
    return sorted(members.exposed(frozenset(plain)))


def _is_hook(members: Members, unit: Unit, holder: Definition, member: Definition) -> bool:
    """Whether code that has no edge to a member may run it all the same, once it has the holder."""
    if holder.traits & Trait.SUITE:
        return False
    if unit.is_test:
        return True
    if not member.is_function or member.title in unit.semantics.constructors:
        return False
    if holder.kind != "class" or unit.semantics.is_special(member.title):
        return True
    semantics, opaque = unit.semantics, members.view(holder.id).opaque
    if semantics.builtin_bases.issuperset(opaque):
        is_builtin = member.title in semantics.collection_methods or member.title in semantics.builtin_methods
        return bool(opaque) and is_builtin
    is_private = member.traits & (Trait.PRIVATE | Trait.DECORATED) == Trait.PRIVATE
    return not (is_private or member.traits & Trait.UNHOOKED) or _extends_outside(unit, member)


def _extends_outside(unit: Unit, method: Definition) -> bool:
    """Whether a method calls the one that it overrides, which shows that its base knows of it."""
    blocks = (block for block in unit.facts.blocks if block.function == method.name)
    uses = (it.op(op.holder) for it in blocks for op in it.ops if type(op) is ops.Member and op.name == method.title)
    return any(type(holder) is ops.Super or method.traits & Trait.PRIVATE for holder in uses)
