"""Turns what the evaluation of a file found, and what its declarations say, into its part of the graph."""

from collections import defaultdict
from collections.abc import Container, Iterable
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from aftershock.languages.common.resolve.binding import Binder
from aftershock.link.binder.bound import bind, scanned
from aftershock.link.declared_edges import add_import, add_inheritance, implied_uses, mark_hooks
from aftershock.link.incremental.linked import Record
from aftershock.link.pointsto import findings
from aftershock.link.pointsto.context import Task, Unit
from aftershock.link.pointsto.findings import Finding, Reason
from aftershock.link.resolve import values as v
from aftershock.link.resolve.members import Members
from aftershock.link.resolve.world import World
from aftershock.link.type_edges import type_edges
from aftershock.link.wiring.endpoints import in_order
from aftershock.link.wiring.namings import on_outside_objects
from aftershock.link.wiring.registrations import Registration
from aftershock.model.facts import MODULE, CallKind, Declaration, ops
from aftershock.model.graph import Basis, Dangling, Definition, Edge, FileGraph, Guess, Misfit, module_id

_RUNS = {reason for reason in range(findings.HOOK) if findings.EDGES[reason][0] == "calls"}
_RUNS |= {findings.DECORATES, findings.DECORATES_BY_FLOW}
_SUPPLIED = frozenset(reason for reason, edge in findings.EDGES.items() if edge[2] in (Basis.DISPATCH, Basis.CALLBACK))
_RANK = attrgetter("sort", "line")

_Uses = dict[str, dict[str, tuple[Reason, int]]]
"""By source and target, the best reason for an edge and its line."""


def assemble(members: Members, unit: Unit, language: str, record: Record, binder: Binder | None) -> FileGraph:
    """Also fills in the record's registrations, requests, endpoint facts and names."""
    path, facts = unit.path, unit.facts
    members.memo.reads = unit.reads
    file = FileGraph(
        path=path,
        language=language,
        role=record.role,
        problem=facts.problem,
        definitions=[_definition(path, declaration) for declaration in facts.declarations],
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
        record.endpoint_facts, record.registrations, record.requested, namings = bind(binder, file, facts)
        record.set_namings([*namings, *scanned(file, facts)])
    else:
        _add_flow(members, unit, file, record)
    lists: tuple[list[Any], ...] = (file.orphans, file.dangling, file.misfits, file.outside, file.assets, file.startup)
    for found in (*lists, file.handlers):
        found[:] = sorted(set(found))
    return file


def _definition(path: str, declaration: Declaration) -> Definition:
    # Overloads and setters stand together. A name that is bound again far away keeps its first place.
    first, last = declaration.spans[0], declaration.spans[-1 if declaration.kind in ("function", "method") else 0]
    return Definition(
        f"{path}::{declaration.name}",
        path,
        declaration.title,
        declaration.kind,
        min(first.start_line, last.start_line),
        max(first.end_line, last.end_line),
        f"{path}::{declaration.parent}" if declaration.parent else "",
        declaration.traits,
        last.body_line,
    )


def _add_flow(members: Members, unit: Unit, file: FileGraph, record: Record) -> None:
    path, facts = unit.path, unit.facts
    _count_calls(file, unit)
    uses = _add_findings(members, file, unit, record)
    if record.role == "production":
        _drop_examples(members.world, uses)
    _mark_overrides(members, unit, uses)
    mark_hooks(members, unit, file)
    for source, target, reason, line in implied_uses(members, unit, file):
        uses[source].setdefault(target, (reason, line))
    add_inheritance(members, unit, file)
    for entry in facts.imports:
        add_import(members, file, entry)
    if record.package:
        file.edges.append(Edge(module_id(path), module_id(record.package), "imports", "exact", 1, Basis.PACKAGE))
    file.edges += (
        it for it in type_edges(members, unit, uses) if it.target != it.source and it.target not in uses[it.source]
    )
    file.edges = _all_edges(file.edges, uses)
    _mark_program(file, unit)


def _count_calls(file: FileGraph, unit: Unit) -> None:
    call, implicit, vague = ops.Call, CallKind.IMPLICIT, v.VAGUE
    resolved = [
        not task.held[op.callee] <= vague
        for task in unit.tasks
        for op in task.block.ops
        if type(op) is call and not op.flags & implicit
    ]
    file.calls, file.resolved_calls = len(resolved), sum(resolved)


def _add_findings(members: Members, file: FileGraph, unit: Unit, record: Record) -> _Uses:
    """Add what the blocks found, but for the edges, which are returned."""
    by_owner: dict[str, list[Finding]] = defaultdict(list)
    for task in unit.tasks:
        by_owner[task.block.owner] += task.findings
    file.startup += _targets((task for task in unit.tasks if task.block.on_import), _RUNS)
    uses: _Uses = defaultdict(dict)
    registrations, requested, endpoint_facts = set(), set(), set()
    namings = {*on_outside_objects(members.names, unit)}
    for owner, found in by_owner.items():
        source = f"{unit.path}::{owner}"
        best, guesses = uses[source], {}
        for finding in sorted(found, key=_RANK, reverse=True):  # so that the best comes last
            sort, what, line = finding.sort, finding.what, finding.line
            if sort < findings.OUTSIDE:
                reason = (sort, line)
                for target in what:
                    best[target] = reason
            elif sort == findings.OUTSIDE:
                file.outside += [(source, dotted) for dotted in what]
            elif sort == findings.GUESS:
                guesses[what] = line
            elif sort == findings.MISSING:
                file.dangling += [Dangling(source, holder, name, line, spec) for holder, name, spec in what]
            elif sort == findings.MISFIT:
                file.misfits.append(Misfit(source, what[0], line, *what[1:]))
            elif sort == findings.HANDLER:
                file.handlers.append(what)
            elif sort == findings.REGISTERS:
                registrations.add(Registration(source, what[0], what[1], is_guessed=True))
            elif sort == findings.ENDPOINT:
                endpoint_facts.add(what)
            elif sort == findings.NAMING:
                namings.add(what)
            else:
                requested.add(what)
        best.pop(source, None)
        file.guesses += [Guess(source, name, line, called) for (name, called), line in guesses.items()]
    file.guesses.sort()
    record.registrations, record.requested = sorted(registrations), sorted(requested)
    record.endpoint_facts = in_order(endpoint_facts)
    record.set_namings(namings)
    return uses


def _mark_program(file: FileGraph, unit: Unit) -> None:
    """Mark the edges that importing the file does not follow."""
    top = [task for task in unit.tasks if task.block.owner == MODULE]
    programs = [task for task in top if not task.block.on_import and not task.block.function]
    if not programs:
        return
    imported = _targets((task for task in top if task not in programs), findings.EDGES)
    only, source = _targets(programs, findings.EDGES) - imported, module_id(unit.path)
    file.edges = [
        replace(edge, basis=Basis.PROGRAM) if edge.source == source and edge.target in only else edge
        for edge in file.edges
    ]


def _targets(tasks: Iterable[Task], reasons: Container[Reason]) -> set[str]:
    return {target for task in tasks for found in task.findings if found.sort in reasons for target in found.what}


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
        for found in task.findings
        if found.sort == findings.MAY_NAME_OVERRIDE
        for target in found.what
    }
    for source, targets in uses.items():
        holder = source.rpartition(".")[0]
        for target, (reason, line) in targets.items():
            if reason == findings.CALLS_BACK and (
                (source, target) in taken or holder in members.lineage(target.rpartition(".")[0])[1:]
            ):
                targets[target] = findings.CALLS_OVERRIDE, line


def _all_edges(declared: list[Edge], uses: _Uses) -> list[Edge]:
    """One of each source, target and kind, in order."""
    edges = {(edge.source, edge.target, edge.kind): edge for edge in sorted(declared, reverse=True, key=_strength)}
    found = []
    for source, targets in uses.items():
        for target, (reason, line) in targets.items():
            kind, confidence, basis = findings.EDGES[reason]
            edge = Edge(source, target, kind, confidence, line, basis)
            other = edges.pop((source, target, kind), None)
            found.append(min(edge, other, key=_strength) if other else edge)
    return sorted([*found, *edges.values()])


def _strength(edge: Edge) -> tuple[int, int]:
    return edge.basis, edge.line
