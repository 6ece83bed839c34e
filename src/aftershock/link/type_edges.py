"""The edges to what has no code of its own: to the types that a definition names, and to the parts that it reads.

A *part* is a member of an interface or of a literal (`Trait.PART`). Values flow through it as through any other field,
so its readers are found once the flow is known. Objects that functions make meet in shared fields and parameters, so
a reader is sure of such a part only if it calls the function.
"""

from collections.abc import Container, Iterator, Mapping

from aftershock.link.pointsto.context import Unit
from aftershock.link.resolve import values as v
from aftershock.link.resolve.members import Members
from aftershock.model.facts import ops, part_key
from aftershock.model.graph import Basis, Edge


def type_edges(members: Members, unit: Unit, uses: Mapping[str, Container[str]]) -> Iterator[Edge]:
    """`uses` has the other targets of each definition."""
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
                    for owner in members.part_holders(holder, op.name):
                        home, shape = names.world.split(owner)
                        basis = Basis.TYPES if names.is_interface(owner) else Basis.WRITTEN
                        for part in names.symbols(home, part_key(shape, op.name)):
                            id = f"{home}::{part.name}"
                            maker = _function_around(members, id)
                            is_sure = not maker or maker in uses[source]
                            yield Edge(source, id, "references", "inferred" if is_sure else "possible", op.line, basis)


def _function_around(members: Members, id: str) -> str:
    while "::" in (id := id.rpartition(".")[0]):
        if members.names.signature(id):
            return id
    return ""
