"""The worklist: evaluates every block once, then in each round only the steps that a changed cell reaches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Final, get_args

from aftershock.link.pointsto import summaries
from aftershock.link.pointsto.cells import ROUNDS, Cells
from aftershock.link.pointsto.context import STEP_BITS, Context, Task, Unit
from aftershock.link.pointsto.interpreter import evaluate
from aftershock.link.resolve import values as v
from aftershock.link.resolve.members import NO_LOOKUP
from aftershock.link.resolve.values import NO_VALUES
from aftershock.model.facts import FIRST_REGISTER, NOTHING, OUTSIDE, UNKNOWN, Block, ops

_OPERANDS: Final = {op: {"holder", "value"}.intersection(op.__struct_fields__) for op in get_args(ops.Op)}
"""The fields of each operation that hold one register."""


def solve(context: Context, units: Sequence[Unit], cells: Cells) -> None:
    """Fill in the tasks and writes of some units of one layer."""
    context.cells, context.call_unplanned = cells, summaries.call_unplanned
    end = cells.round + ROUNDS
    tasks: list[Task] = []
    for unit in units:
        unit.writes = {}
        unit.tasks = [
            _start(context, unit, block, number) for number, block in enumerate(unit.facts.blocks, len(tasks))
        ]
        tasks += unit.tasks
    while cells.is_waiting and cells.round + 1 < end:
        steps = defaultdict(list)
        for reader in set(cells.end_round()):
            steps[reader >> STEP_BITS].append(reader & ((1 << STEP_BITS) - 1))
        for number in sorted(steps):
            _revise(context, tasks[number], steps[number])


def _start(context: Context, unit: Unit, block: Block, number: int) -> Task:
    size = FIRST_REGISTER + len(block.ops)
    task = Task(unit, block, number, [NO_VALUES] * size, [NO_VALUES] * size, [NO_LOOKUP] * size)
    task.held[OUTSIDE] = task.sure[OUTSIDE] = v.ONLY_EXTERNAL
    task.held[UNKNOWN] = v.ONLY_UNKNOWN
    task.findings = evaluate(context, task, enumerate(block.ops, FIRST_REGISTER))
    return task


def _revise(context: Context, task: Task, woken: Iterable[int]) -> None:
    """Evaluate again some steps, and those whose operands they alter."""
    is_due = bytearray(len(task.held))
    for step in woken:
        is_due[step] = True
    found = evaluate(context, task, _due(task, is_due))
    task.findings = [finding for finding in task.findings if not is_due[finding.step]] + found


def _due(task: Task, is_due: bytearray) -> Iterator[tuple[int, ops.Op]]:
    code, held, sure = task.block.ops, task.held, task.sure
    step = 0
    while (step := is_due.find(1, step + 1)) > 0:
        was_held, was_sure = held[step], sure[step]
        yield step, code[step - FIRST_REGISTER]
        if held[step] != was_held or sure[step] != was_sure:
            task.users = task.users or _users(task.block)
            for user in task.users[step]:
                is_due[user] = True


def _users(block: Block) -> list[tuple[int, ...]]:
    """The def-use chains. A call of a method also uses the receiver."""
    users: list[list[int]] = [[] for _ in range(FIRST_REGISTER + len(block.ops))]
    for step, op in enumerate(block.ops, FIRST_REGISTER):
        if type(op) is ops.Member:
            users[op.holder].append(step)
        elif type(op) is ops.Call:
            callee = block.op(op.callee)
            for register in (op.callee, callee.holder if type(callee) is ops.Member else NOTHING, *op.arguments):
                users[register].append(step)
        elif type(op) is ops.Union or type(op) is ops.Collection:
            for register in op.values:
                users[register].append(step)
        else:
            for operand in _OPERANDS[type(op)]:
                users[getattr(op, operand)].append(step)
    return [*map(tuple, users)]
