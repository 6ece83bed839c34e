"""The values that pass between blocks, round by round.

What is written in a round is seen only in the next, and nothing is taken back. So a cell's history is a function
of what each file wrote and when, whatever the order of the work. That is what lets a few files be linked against
the recorded writes of all the others, with the result of linking everything.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Final

from aftershock.graph.tasks import Task, Write
from aftershock.graph.values import CHANNEL_CELL, NO_VALUES, ONLY_UNKNOWN, PARAMETER_CELL, Values

LIMIT: Final = 96
"""A cell that would hold more keeps what it had, gains the unknown value, and takes no more."""
PARAMETER_LIMIT: Final = 32
"""Lower, because a parameter with many kinds of argument is a utility's, and mixes up its callers."""
_LIMITS: Final = {PARAMETER_CELL: PARAMETER_LIMIT, CHANNEL_CELL: 1000}

Background = Callable[[str], Iterable[Write]]
"""What the files that are not being linked wrote to a cell."""


def history(cell: str, writes: Iterable[Write]) -> list[Write]:
    """A cell's values after each round that changed them."""
    by_round: dict[int, Values] = {}
    for round, values in writes:
        by_round[round] = by_round.get(round, NO_VALUES) | values
    steps, held = [], NO_VALUES
    for round in sorted(by_round):
        grown, is_full = _grow(cell, held, by_round[round])
        if grown != held:
            steps.append((round, held := grown))
        if is_full:
            break
    return steps


def _grow(cell: str, held: Values, added: Values) -> tuple[Values, bool]:
    grown = held | added
    if len(grown) > _LIMITS.get(cell[0], LIMIT):
        return held | ONLY_UNKNOWN, True
    return grown, False


class Cells:
    def __init__(self, background: Background | None) -> None:
        self.round = 0
        self.values: dict[str, Values] = {}
        self._background = background
        self._opened: set[str] = set()
        self._full: set[str] = set()
        self._readers: dict[str, list[Task]] = defaultdict(list)
        self._due: dict[int, dict[str, Values]] = defaultdict(dict)

    @property
    def is_waiting(self) -> bool:
        """Whether writes of a later round are yet to be applied."""
        return any(round >= self.round for round in self._due)

    def watch(self, task: Task, cell: str) -> None:
        task.cells.add(cell)
        self._readers[cell].append(task)
        if self._background and cell not in self._opened:
            self._open(cell, self._background)

    def write(self, task: Task, cell: str, values: Values) -> None:
        log = task.unit.writes.get(cell)
        if log is None:
            task.unit.writes[cell] = [(self.round, values)]
            if self._background and cell not in self._opened:
                self._open(cell, self._background)
        else:
            for _, earlier in log:
                values -= earlier
            if not values:
                return
            if log[-1][0] == self.round:
                log[-1] = (self.round, log[-1][1] | values)
            else:
                log.append((self.round, values))
        due = self._due[self.round]
        due[cell] = due[cell] | values if cell in due else values

    def end_round(self) -> list[Task]:
        """Apply this round's writes, and return the blocks that have not seen them."""
        woken: dict[Task, None] = {}
        for cell, added in self._due.pop(self.round, {}).items():
            if fresh := self._apply(cell, added):
                for task in self._readers.get(cell, ()):
                    if cell not in task.made or not fresh <= task.made[cell]:
                        woken[task] = None
        self.round += 1
        return list(woken)

    def _apply(self, cell: str, added: Values) -> Values:
        held = self.values.get(cell, NO_VALUES)
        if cell in self._full or added <= held:
            return NO_VALUES
        self.values[cell], is_full = _grow(cell, held, added)
        if is_full:
            self._full.add(cell)
        return self.values[cell] - held

    def _open(self, cell: str, background: Background) -> None:
        self._opened.add(cell)
        past: dict[int, Values] = {}
        for round, values in background(cell):
            if round < self.round:
                past[round] = past.get(round, NO_VALUES) | values
            else:
                self._due[round][cell] = self._due[round].get(cell, NO_VALUES) | values
        for round in sorted(past):
            self._apply(cell, past[round])
