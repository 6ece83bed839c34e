"""Evaluates blocks in rounds until no cell changes."""

from collections.abc import Sequence
from typing import Final

from aftershock.graph.cells import Background, Cells
from aftershock.graph.context import Context
from aftershock.graph.interpreter import evaluate
from aftershock.graph.members import Members
from aftershock.graph.tasks import Task, Unit

TESTS_FROM: Final = 8
"""Tests start in this round, when most of what they read has settled, so that most are evaluated once."""
LAST_ROUND: Final = 32
"""A value moves one step a round: into a parameter, a field or a result. Longer journeys are not followed."""


def solve(members: Members, units: Sequence[Unit], background: Background | None) -> None:
    """Fill in each unit's tasks and writes. `background` stands for all the other files."""
    cells = Cells(background)
    context = Context(members, cells)
    for unit in units:
        unit.writes = {}
        unit.tasks = [Task(unit, block) for block in unit.facts.blocks]
    ready = [task for unit in units if not unit.is_test for task in unit.tasks]
    while cells.round <= LAST_ROUND and (ready or cells.round <= TESTS_FROM or cells.is_waiting):
        if cells.round == TESTS_FROM:
            ready += [task for unit in units if unit.is_test for task in unit.tasks]
        for task in ready:
            evaluate(context, task)
        ready = cells.end_round()
