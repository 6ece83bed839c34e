"""Evaluates blocks in rounds until no cell changes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Final

from aftershock.link.incremental.tasks import Task, Unit
from aftershock.link.pointsto.cells import Cells
from aftershock.link.pointsto.context import STEP_BITS, Context
from aftershock.link.pointsto.interpreter import evaluate, revise

ROUNDS: Final = 9
"""A value moves one step a round: into a parameter, a field or a result. What a longer journey would have reached is
left to guesses. On the benchmarks, 32 rounds add under 0.003 to any recall."""
TESTS_FROM: Final = ROUNDS
LEAVES_FROM: Final = 2 * ROUNDS


def solve(context: Context, units: Sequence[Unit], cells: Cells) -> None:
    """Fill in the tasks and writes of some units of one layer."""
    context.cells = cells
    end = cells.round + ROUNDS
    tasks: list[Task] = []
    for unit in units:
        unit.writes = {}
        unit.tasks = [Task(unit, block, number) for number, block in enumerate(unit.facts.blocks, len(tasks))]
        tasks += unit.tasks
        for task in unit.tasks:
            evaluate(context, task)
    while cells.is_waiting and cells.round + 1 < end:
        steps = defaultdict(list)
        for reader in set(cells.end_round()):
            steps[reader >> STEP_BITS].append(reader & ((1 << STEP_BITS) - 1))
        for number in sorted(steps):
            revise(context, tasks[number], steps[number])
