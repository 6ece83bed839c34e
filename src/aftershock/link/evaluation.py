"""Solves one file of a linked revision again, against the cells as they ended, and says what reaches each of its uses.

Few files are ever asked, so doing the work twice costs less than storing every register.
"""

from collections.abc import Iterator

from aftershock.link.incremental.linked import RecordedWorld
from aftershock.link.incremental.revision import Revision
from aftershock.link.incremental.writes import WriteLog
from aftershock.link.linker import unit_of
from aftershock.link.pointsto.cells import Cells, Layer
from aftershock.link.pointsto.context import Context, Task
from aftershock.link.pointsto.solver import solve
from aftershock.link.resolve import values as v
from aftershock.link.resolve.memo import Derived
from aftershock.link.resolve.values import Values
from aftershock.link.wiring import operations
from aftershock.model.evaluation import Access, Evaluation, Invocation, Knowledge, Target
from aftershock.model.facts import CallKind, ops

_UNWRITTEN = CallKind.IMPLICIT | CallKind.DECORATES


class Evaluator:
    def __init__(self, revision: Revision, world: RecordedWorld) -> None:
        self._revision, self._world = revision, world
        self._settled = Derived(WriteLog(world.files).settled).__getitem__
        self._context = Context(world.members, Layer.LEAF, operations)

    def evaluate(self, path: str) -> Evaluation:
        unit = unit_of(self._revision, self._world, path, self._revision.encoded([path])[path], [])
        solve(self._context, [unit], Cells(None, self._settled))
        return Evaluation(
            [it for task in unit.tasks for it in _accesses(task)],
            [it for task in unit.tasks for it in _invocations(task)],
            unit.suite.supplied,
        )


def _accesses(task: Task) -> Iterator[Access]:
    source = f"{task.unit.path}::{task.block.owner}"
    for op in task.block.ops:
        if type(op) is ops.StoreMember or (type(op) is ops.Member and not op.flags & _UNWRITTEN):
            holders, knowledge = _targets(v.CLASSES + v.INSTANCES, task, op.holder, task.sure[op.holder])
            if holders:
                on_self = type(task.block.op(op.holder)) is ops.Receiver
                yield Access(source, op.name, op.line, holders, knowledge, type(op) is ops.StoreMember, on_self)


def _invocations(task: Task) -> Iterator[Invocation]:
    source = f"{task.unit.path}::{task.block.owner}"
    for op in task.block.ops:
        if type(op) is ops.Call and not op.flags & _UNWRITTEN:
            held, sure, callee = task.held[op.callee], task.sure[op.callee], task.block.op(op.callee)
            if sure and (overrides := task.lookups[op.callee].overrides):
                sure = sure.union(it for it in held if v.subject(it) in overrides)
            callees, knowledge = _targets(v.CLASSES + v.FUNCTION + v.BOUND, task, op.callee, sure)
            name = callee.name if isinstance(callee, ops.Member | ops.Parameter) else ""
            if type(callee) is ops.Name:
                name = callee.key.partition("#")[0].rpartition(".")[2]
            positional, keywords = len(op.arguments) - len(op.keywords), tuple(filter(str.isidentifier, op.keywords))
            is_spread = bool(op.flags & CallKind.SPREAD)
            yield Invocation(source, name, op.line, callees, knowledge, positional, keywords, is_spread)


def _targets(kinds: str, task: Task, register: int, sure: Values) -> tuple[tuple[Target, ...], Knowledge]:
    held, origin = task.held[register], task.block.op(register)
    while type(origin) is ops.Member:
        origin = task.block.op(origin.holder)
    ours = v.only(kinds, held)
    if others := held - ours:
        knowledge = Knowledge.OPEN if others == v.ONLY_OPEN else Knowledge.MIXED
    elif type(origin) is ops.Item:
        knowledge = Knowledge.ITEM
    else:
        knowledge = Knowledge.DECLARED if ours <= sure else Knowledge.FLOWED
    found = [(v.subject(it), v.kind(it)) for it in sorted(ours)]
    bounds = v.SUBCLASS + v.SUBINSTANCE
    return tuple(Target(id, kind in v.CLASSES, kind not in bounds, kind == v.BOUND) for id, kind in found), knowledge
