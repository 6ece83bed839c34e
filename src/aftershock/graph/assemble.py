"""Turns what the evaluation of a file found, and what its declarations say, into its part of the graph."""

from collections.abc import Iterator
from typing import Any

from aftershock.graph import tasks
from aftershock.graph import values as v
from aftershock.graph.hierarchy import NO_PARENTS
from aftershock.graph.members import Members
from aftershock.graph.tasks import Reason, Unit
from aftershock.languages.protocol import EXTERNAL, ORPHAN
from aftershock.model.facts import MODULE, Declaration, Do, Import, Trait
from aftershock.model.graph import (
    Basis,
    Dangling,
    Definition,
    Edge,
    FileGraph,
    Guess,
    Misfit,
    Orphan,
    Role,
    module_id,
)

_RUNS = (
    tasks.CALLS,
    tasks.CALLS_BY_FLOW,
    tasks.CALLS_OVERRIDE,
    tasks.CALLS_BACK,
    tasks.DECORATES,
    tasks.DECORATES_BY_FLOW,
)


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


def assemble(members: Members, unit: Unit, language: str, role: Role, package: str) -> FileGraph:
    """`package` is the module that runs before this one, if any."""
    path, facts = unit.path, unit.facts
    members.memo.reads = unit.reads
    file = FileGraph(
        path=path,
        language=language,
        role=role,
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
        calls=sum(task.calls[0] for task in unit.tasks),
        resolved_calls=sum(task.calls[1] for task in unit.tasks),
    )
    uses = _add_findings(file, unit)
    for source, target, reason, line in _implied(members, unit, file):
        uses.setdefault((source, target), (reason, line))
    file.edges = [
        Edge(source, target, kind, confidence, line, basis)
        for (source, target), ((_, kind, confidence, basis), line) in uses.items()
    ]
    _add_inheritance(members, unit, file)
    for entry in facts.imports:
        _add_import(members, file, entry)
    if package:
        file.edges.append(Edge(module_id(path), module_id(package), "imports", "exact", 1, Basis.PACKAGE))
    file.edges = _first_of_each(file.edges)
    lists: tuple[list[Any], ...] = (file.orphans, file.dangling, file.misfits, file.outside, file.assets, file.startup)
    for found in (*lists, file.handlers):
        found[:] = sorted(set(found))
    return file


def _add_findings(file: FileGraph, unit: Unit) -> dict[tuple[str, str], tuple[Reason, int]]:
    """Add what the blocks found, and return the best reason for each edge."""
    uses: dict[tuple[str, str], tuple[Reason, int]] = {}
    guesses: dict[tuple[str, str, bool], int] = {}
    for task in unit.tasks:
        block = task.block
        source = f"{unit.path}::{block.owner}"
        for target, reason, line in task.uses:
            known = uses.get((source, target))
            if target != source and (known is None or (reason, line) < known):
                uses[source, target] = (reason, line)
        if block.on_import:
            file.startup += [target for target, reason, _ in task.uses if reason in _RUNS]
        file.handlers += task.handlers
        for name, line, called in task.guesses:
            guesses.setdefault((source, name, called), line)
        file.dangling += [Dangling(source, holder, name, line, spec) for (holder, name, spec), line in task.missing]
        file.misfits += [Misfit(source, *misfit) for misfit in task.misfits]
        file.outside += [(source, dotted) for dotted in task.outside]
    file.guesses = sorted(Guess(source, name, line, called) for (source, name, called), line in guesses.items())
    return uses


def _implied(members: Members, unit: Unit, file: FileGraph) -> Iterator[tuple[str, str, Reason, int]]:
    """The edges that no expression makes."""
    by_id = {definition.id: definition for definition in file.definitions}
    for name, fixture in unit.suite.uses:
        if user := by_id.get(f"{unit.path}::{name}"):
            yield user.id, fixture, tasks.CALLS_BACK, user.start_line
    for definition in file.definitions:
        parent = by_id.get(definition.parent)
        if parent is None or parent.kind == "module" or definition.traits & (Trait.CASE | Trait.SUITE):
            continue
        if parent.kind != "class" and not parent.traits & Trait.SUITE and parent.name not in unit.facts.outline.shapes:
            if definition.kind != "variable":
                yield parent.id, definition.id, tasks.CONTAINS, definition.start_line
        elif parent.name not in unit.suite.cases and _is_hook(members, unit, parent, definition):
            is_incidental = definition.title in unit.semantics.incidental_methods and not unit.is_test
            yield parent.id, definition.id, tasks.INCIDENTAL if is_incidental else tasks.HOOK, definition.start_line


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
    return bool(members.opaque_bases(holder.id)) and (
        not member.traits & Trait.PRIVATE or _extends_outside(unit, member)
    )


def _extends_outside(unit: Unit, method: Definition) -> bool:
    """Whether a method calls the one that it overrides, which shows that its base knows of it."""
    blocks = (block for block in unit.facts.blocks if block.function == method.name)
    return any(op[0] == Do.MEMBER and op[2] == method.title for block in blocks for op in block.ops)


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
            for method in members.lookup(frozenset({v.SUPER + v.CLASS + source}), name).declared - v.ONLY_EXTERNAL:
                file.edges.append(Edge(source, method[1:], *tasks.CALLS[1:3], line))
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


def _first_of_each(edges: list[Edge]) -> list[Edge]:
    first: dict[tuple[str, str, str], Edge] = {}
    for edge in sorted(edges, key=lambda edge: (edge.source, edge.target, edge.kind, edge.basis, edge.line)):
        first.setdefault((edge.source, edge.target, edge.kind), edge)
    return list(first.values())
