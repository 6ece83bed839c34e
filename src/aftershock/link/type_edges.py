"""The edges to what has no code of its own: to the types that a definition names, and to the parts that it reads.

A *part* is a member of an interface or of a literal (`Trait.PART`). Values flow through it as through any other field,
so its readers are found once the flow is known.
"""

from collections.abc import Iterator

from aftershock.link.pointsto.context import Unit
from aftershock.link.resolve import values as v
from aftershock.link.resolve.members import Members
from aftershock.model.facts import ops, part_key
from aftershock.model.graph import Basis, Edge


def type_edges(members: Members, unit: Unit) -> Iterator[Edge]:
    if not unit.semantics.erases_types:
        return
    names, path, mention, member = members.names, unit.path, ops.Mention, ops.Member
    for task in unit.tasks:
        source = f"{path}::{task.block.owner}"
        for op in task.block.ops:
            if type(op) is mention:
                for target in names.ref(path, op.ref).definitions:
                    yield Edge(source, target, "references", "exact", op.line, Basis.TYPES)
            elif type(op) is member:
                for holder in v.subjects(v.INSTANCES + v.OBJECT, task.held[op.holder]):
                    for owner in members.lineage(holder):
                        home, shape = names.world.split(owner)
                        basis = Basis.TYPES if names.is_interface(owner) else Basis.WRITTEN
                        for part in names.symbols(home, part_key(shape, op.name)):
                            yield Edge(source, f"{home}::{part.name}", "references", "inferred", op.line, basis)
