"""Turns what the evaluation of a file found, and what its declarations say, into its part of the graph."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

from msgspec.structs import replace

from aftershock.languages.common.resolve.binding import Binder
from aftershock.languages.protocol import EXTERNAL, ORPHAN
from aftershock.link.binder.bound import bind
from aftershock.link.incremental import tasks
from aftershock.link.incremental.linked import Record
from aftershock.link.incremental.tasks import Reason, Unit
from aftershock.link.pointsto import values as v
from aftershock.link.resolve.hierarchy import NO_PARENTS
from aftershock.link.resolve.members import Members
from aftershock.link.wiring.registrations import Registration
from aftershock.link.world import World
from aftershock.model.facts import MODULE, CallKind, Declaration, Import, Trait, ops
from aftershock.model.graph import (
    Basis,
    Dangling,
    Definition,
    Edge,
    FileGraph,
    Guess,
    Misfit,
    Orphan,
    module_id,
)

_RUNS = frozenset(reason for reason, (kind, _, _) in tasks.EDGES.items() if kind == "calls" and reason < tasks.HOOK)
_RUNS |= {tasks.DECORATES, tasks.DECORATES_BY_FLOW}
_SUPPLIED = frozenset(reason for reason, edge in tasks.EDGES.items() if edge[2] in (Basis.DISPATCH, Basis.CALLBACK))

_Uses = dict[str, dict[str, tuple[Reason, int]]]
"""By source and target, the best reason for an edge and its line."""


def definitions(path: str, declarations: list[Declaration]) -> list[Definition]:
    found = []
    for declaration in declarations:
        spans = declaration.spans
        # Overloads and setters stand together. A name that is bound again far away keeps its first place.
        last = spans[-1] if declaration.kind in ("function", "method") else spans[0]
        found.append(
            Definition(
                f"{path}::{declaration.name}",
                path,
                declaration.title,
                declaration.kind,
                min(spans[0].start_line, last.start_line),
                max(spans[0].end_line, last.end_line),
                f"{path}::{declaration.parent}" if declaration.parent else "",
                declaration.traits,
                last.body_line,
            )
        )
    return found


def assemble(members: Members, unit: Unit, language: str, record: Record, binder: Binder | None) -> FileGraph:
    """Also fills in the record's registrations, requests and clues."""
    path, facts = unit.path, unit.facts
    members.memo.reads = unit.reads
    file = FileGraph(
        path=path,
        language=language,
        role=record.role,
        problem=facts.problem,
        definitions=definitions(path, facts.declarations),
        edges=[],
        guesses=[],
        tests=unit.suite.tests,
        startup=[],
        handlers=[],
        orphans=[],
        dangling=[],
        misfits=[],
        outside=[],
        assets=[],
        calls=0,
        resolved_calls=0,
    )
    if binder:
        record.clues, record.registrations, record.requested = bind(binder, file, facts)
    else:
        _add_flow(members, unit, file, record)
    lists: tuple[list[Any], ...] = (file.orphans, file.dangling, file.misfits, file.outside, file.assets, file.startup)
    for found in (*lists, file.handlers):
        found[:] = sorted(set(found))
    return file


def _add_flow(members: Members, unit: Unit, file: FileGraph, record: Record) -> None:
    path, facts = unit.path, unit.facts
    _count_calls(file, unit)
    uses = _add_findings(file, unit, record)
    if record.role == "production":
        _drop_examples(members.world, uses)
    _mark_overrides(members, unit, uses)
    for source, target, reason, line in _implied(members, unit, file):
        uses[source].setdefault(target, (reason, line))
    _add_inheritance(members, unit, file)
    for entry in facts.imports:
        _add_import(members, file, entry)
    if record.package:
        file.edges.append(Edge(module_id(path), module_id(record.package), "imports", "exact", 1, Basis.PACKAGE))
    file.edges = _all_edges(file.edges, uses)
    _mark_program(file, unit)


def _count_calls(file: FileGraph, unit: Unit) -> None:
    implicit, vague = CallKind.IMPLICIT, v.VAGUE
    resolved = [
        not task.held[op.callee] <= vague
        for task in unit.tasks
        for op in task.block.ops
        if type(op) is ops.Call and not op.flags & implicit
    ]
    file.calls, file.resolved_calls = len(resolved), sum(resolved)


def _add_findings(file: FileGraph, unit: Unit, record: Record) -> _Uses:
    """Add what the blocks found, but for the edges, which are returned."""
    by_owner: dict[str, list[tasks.Finding]] = defaultdict(list)
    for task in unit.tasks:
        by_owner[task.block.owner] += task.findings
        if task.block.on_import:
            file.startup += [target for sort, _, _, targets in task.findings if sort in _RUNS for target in targets]
    uses: _Uses = defaultdict(dict)
    registrations, requested, clues = set(), set(), set()
    for owner, findings in by_owner.items():
        source = f"{unit.path}::{owner}"
        best, guesses = uses[source], {}
        for sort, line, _, what in sorted(findings, key=itemgetter(0, 1), reverse=True):  # so the best comes last
            if sort < tasks.OUTSIDE:
                reason = (sort, line)
                for target in what:
                    best[target] = reason
            elif sort == tasks.OUTSIDE:
                file.outside += [(source, dotted) for dotted in what]
            elif sort == tasks.GUESS:
                guesses[what] = line
            elif sort == tasks.MISSING:
                file.dangling += [Dangling(source, holder, name, line, spec) for holder, name, spec in what]
            elif sort == tasks.MISFIT:
                file.misfits.append(Misfit(source, what[0], line, *what[1:]))
            elif sort == tasks.HANDLER:
                file.handlers.append(what)
            elif sort == tasks.REGISTERS:
                registrations.add(Registration(source, what[0], what[1], is_guessed=True))
            elif sort == tasks.CLUE:
                clues.add(what)
            else:
                requested.add(what)
        best.pop(source, None)
        file.guesses += [Guess(source, name, line, called) for (name, called), line in guesses.items()]
    file.guesses.sort()
    record.registrations, record.requested, record.clues = sorted(registrations), sorted(requested), sorted(clues)
    return uses


def _mark_program(file: FileGraph, unit: Unit) -> None:
    """Mark the edges that importing the file does not follow."""
    top = [task for task in unit.tasks if task.block.owner == MODULE]
    programs = [task for task in top if not task.block.on_import and not task.block.function]
    if not programs:
        return

    def targets(chosen: Iterable[tasks.Task]) -> set[str]:
        return {
            target for task in chosen for sort, _, _, what in task.findings if sort in tasks.EDGES for target in what
        }

    only, source = targets(programs) - targets(task for task in top if task not in programs), module_id(unit.path)
    file.edges = [
        replace(edge, basis=Basis.PROGRAM) if edge.source == source and edge.target in only else edge
        for edge in file.edges
    ]


def _drop_examples(world: World, uses: _Uses) -> None:
    """A product does not depend on the overrides and callbacks that its examples and scripts give it."""
    for targets in uses.values():
        for target in [target for target, (reason, _) in targets.items() if reason in _SUPPLIED]:
            if world.is_auxiliary(world.split(target)[0]):
                del targets[target]


def _mark_overrides(members: Members, unit: Unit, uses: _Uses) -> None:
    """A call through a value is dispatch, and needs the subclass to be in use, if the value was taken from a base."""
    taken = {
        (f"{unit.path}::{task.block.owner}", target)
        for task in unit.tasks
        for sort, _, _, targets in task.findings
        if sort == tasks.MAY_NAME_OVERRIDE
        for target in targets
    }
    for source, targets in uses.items():
        holder = source.rpartition(".")[0]
        for target, (reason, line) in targets.items():
            if reason == tasks.CALLS_BACK and (
                (source, target) in taken or holder in members.lineage(target.rpartition(".")[0])[1:]
            ):
                targets[target] = tasks.CALLS_OVERRIDE, line


def _built_for(members: Members, unit: Unit, definition: Definition) -> Iterable[str]:
    """What outside code may make by reading annotations: those of its subclass's fields, or of a function it wraps."""
    if definition.kind == "class" and not unit.semantics.builtin_bases.issuperset(members.view(definition.id).opaque):
        fields = members.field_classes(definition.id)
        return sorted({*fields}.union(*fields.values()) - {definition.id})
    signature = unit.facts.outline.signatures.get(definition.name) if definition.traits & Trait.DECORATED else None
    types = (signature.returns, *(parameter.type for parameter in signature.parameters)) if signature else ()
    classes = {each for type in types for each in members.names.annotated(unit.path, type)}
    return sorted(each for each in classes if members.view(each).opaque)


def _implied(members: Members, unit: Unit, file: FileGraph) -> Iterator[tuple[str, str, Reason, int]]:
    """The edges that no expression makes."""
    by_id = {definition.id: definition for definition in file.definitions}
    for name, fixture in unit.suite.uses:
        if user := by_id.get(f"{unit.path}::{name}"):
            yield user.id, fixture, tasks.CALLS_BACK, user.start_line
    for definition in file.definitions:
        if definition.kind == "class" and (mixed := _mixed_in(members, unit, definition.id)):
            yield from ((definition.id, method, tasks.HOOK, definition.start_line) for method in mixed)
        if not unit.is_test:
            built = _built_for(members, unit, definition)
            yield from ((definition.id, each, tasks.HOOK, definition.start_line) for each in built)
        parent = by_id.get(definition.parent)
        if parent is None or parent.kind == "module" or definition.traits & (Trait.CASE | Trait.SUITE):
            continue
        if parent.kind != "class" and not parent.traits & Trait.SUITE and parent.name not in unit.facts.outline.shapes:
            if definition.kind != "variable":
                yield parent.id, definition.id, tasks.CONTAINS, definition.start_line
        elif parent.name not in unit.suite.cases and _is_hook(members, unit, parent, definition):
            is_incidental = definition.title in unit.semantics.incidental_methods and not unit.is_test
            yield parent.id, definition.id, tasks.INCIDENTAL if is_incidental else tasks.HOOK, definition.start_line


def _mixed_in(members: Members, unit: Unit, holder: str) -> list[str]:
    """The methods that a class's outside base may call, and that it has from classes without such a base."""
    bases = members.hierarchy.parents.get(holder, NO_PARENTS)
    if not bases.bases or len(bases.bases) + len(bases.outside) < 2 or holder.rpartition("::")[2] in unit.suite.cases:
        return []
    if unit.semantics.builtin_bases.issuperset(members.view(holder).opaque):
        return []
    plain = [v.INSTANCE + base for base in bases.bases if not members.view(base).opaque]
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
    return member.traits & (Trait.PRIVATE | Trait.DECORATED) != Trait.PRIVATE or _extends_outside(unit, member)


def _extends_outside(unit: Unit, method: Definition) -> bool:
    """Whether a method calls the one that it overrides, which shows that its base knows of it."""
    blocks = (block for block in unit.facts.blocks if block.function == method.name)
    return any(type(op) is ops.Member and op.name == method.title for block in blocks for op in block.ops)


def _add_inheritance(members: Members, unit: Unit, file: FileGraph) -> None:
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
                file.edges.append(Edge(source, method[1:], "calls", "exact", line))
                file.startup.append(method[1:])


def _add_import(members: Members, file: FileGraph, entry: Import) -> None:
    if entry.spelled:
        return
    names, path = members.names, file.path
    source = f"{path}::{entry.owner if entry.deferred else MODULE}"
    target = names.target(path, entry.specifier)
    if target == ORPHAN and not entry.optional:
        file.orphans.append(Orphan(path, entry.specifier, entry.line))
        file.dangling.append(Dangling(source, path, entry.name, entry.line, entry.specifier))
    if target in (EXTERNAL, ORPHAN):
        return
    if not names.is_module(target):
        file.assets.append(target)
        return
    basis = Basis.TYPES if entry.type_only else Basis.WRITTEN
    for module in (target, names.submodule(target, entry.name) if entry.name else ""):
        if module and module != path and not module.endswith("/"):
            file.edges.append(Edge(source, module_id(module), "imports", "exact", entry.line, basis))
    if entry.name and not entry.optional:
        missing = names.exported(target, entry.name).missing
        file.dangling += [Dangling(source, holder, name, entry.line, spec) for holder, name, spec in missing]


def _all_edges(declared: list[Edge], uses: _Uses) -> list[Edge]:
    """One of each source, target and kind, in order."""
    edges = {(edge.source, edge.target, edge.kind): edge for edge in sorted(declared, reverse=True, key=_strength)}
    found = []
    for source, targets in uses.items():
        for target, (reason, line) in targets.items():
            kind, confidence, basis = tasks.EDGES[reason]
            edge = Edge(source, target, kind, confidence, line, basis)
            other = edges.pop((source, target, kind), None)
            found.append(min(edge, other, key=_strength) if other else edge)
    return sorted([*found, *edges.values()])


def _strength(edge: Edge) -> tuple[int, int]:
    return edge.basis, edge.line
