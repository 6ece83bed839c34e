"""The values that pass between blocks, round by round.

What is written in a round is seen only in the next, and nothing is taken back. So a cell's history is a function
of what each file wrote and when, whatever the order of the work. That is what lets a few files be linked against
the recorded writes of all the others, with the result of linking everything.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Final

from msgspec import Struct

from aftershock.link.resolve import values as v
from aftershock.link.resolve.values import NO_VALUES, Place, Values, cells_of

ROUNDS: Final = 9
"""A value moves one step a round: into a parameter, a field or a result. What a longer journey would have reached is
left to guesses. On the benchmarks, 32 rounds add under 0.003 to any recall."""


class Layer:
    """The order in which files are solved. Layer `n` has the `ROUNDS` rounds from `n * ROUNDS` on."""

    PRODUCTION: Final = 0  # and auxiliary code
    SUPPORT: Final = 1  # the fixtures, helpers and applications that tests share
    LEAF: Final = 2  # a test module that nothing imports, or any file that a binder links


# Widening: a cell that would pass a limit keeps what it had, gains the unknown value, and takes no more.
LIMIT: Final = 32
"""A parameter or field with more kinds of value is a utility's, and mixes up its users. At 96 the benchmarks gain
nothing; at 12 they lose safe selections."""
COLLECTION_LIMIT: Final = 8
CALLBACK_LIMIT: Final = 96
REGISTRY_LIMIT: Final = 1000
"""For functions and classes, in a parameter and elsewhere, since no guess by name could stand in for those lost."""
_CODE: Final = v.FUNCTION + v.BOUND + v.DECORATED + v.CLASS + v.PUBLISHED

Write = tuple[int, Values]
"""A round, and values that a file gave a cell in it."""

Writes = dict[tuple[Place, Values], int]
"""What a file wrote where, and the first round in which it did."""

Background = Callable[[str], Iterable[Write]]
"""What the files that are not being solved wrote to a cell."""


def history(cell: str, writes: Iterable[Write]) -> list[Write]:
    """A cell's values after each round that changed them."""
    by_round: dict[int, Values] = {}
    for round, values in writes:
        by_round[round] = by_round.get(round, NO_VALUES) | values
    steps, held = [], NO_VALUES
    for round in sorted(by_round):
        grown = held | by_round[round]
        is_full = _overflows(cell, grown)
        if (grown := held | v.ONLY_UNKNOWN if is_full else grown) != held:
            steps.append((round, held := grown))
        if is_full:
            break
    return steps


def _overflows(cell: str, values: Values) -> bool:
    if len(values) > (CALLBACK_LIMIT if cell.startswith(v.PARAMETER_CELL) else REGISTRY_LIMIT):
        return True
    has_many_collections = not cell.startswith(v.ITEM_CELL) and v.count(v.COLLECTION, values) > COLLECTION_LIMIT
    return has_many_collections or (len(values) > LIMIT and len(values) - v.count(_CODE, values) > LIMIT)


class Watch(Struct, gc=False):
    """What a place holds, and the steps that have read it since it last changed."""

    values: Values
    readers: list[int] = []


class Cells:
    def __init__(self, background: Background | None, below: Callable[[str], Values | None] | None = None) -> None:
        """`below` gives what each cell starts with."""
        self.round = 0
        self.watches: dict[Place, Watch] = {}
        self._values: dict[str, Values] = {}
        self.settled = self._values.get
        self._below = below
        self._full: set[str] = set()
        self._groups: dict[str, list[Watch]] = defaultdict(list)
        self._background = background
        self._opened: set[str] = set()
        self._due: dict[int, list[tuple[Place, Values]]] = defaultdict(list)

    @property
    def is_waiting(self) -> bool:
        """Whether writes of this round or a later one are yet to be applied."""
        return any(round >= self.round for round in self._due)

    def begin(self, layer: int) -> None:
        """Skip to the first round of a layer, in which no step that has run so far takes part."""
        while self.round < layer * ROUNDS:
            self.end_round()
        self.watches.clear()
        self._groups.clear()

    def watch(self, place: Place) -> Watch:
        if self._background:
            self._open(place, self._background)
        if isinstance(place, str):
            watch = Watch(self._held(place))
        else:
            watch = Watch(v.union(map(self._held, place)))
            for cell in place:
                self._groups[cell].append(watch)
        self.watches[place] = watch
        return watch

    def write(self, place: Place, values: Values) -> None:
        if self._background:
            self._open(place, self._background)
        self._due[self.round].append((place, values))

    def end_round(self) -> list[int]:
        """Apply this round's writes, and return the steps that have not seen them."""
        woken: list[int] = []
        for cell, values in self._grown(self._due.pop(self.round, ())).items():
            if not self._set(cell, values):
                continue
            values = self._values[cell]
            if watch := self.watches.get(cell):
                woken += watch.readers
                watch.values, watch.readers = values, []
            for watch in self._groups.get(cell, ()):
                if not values <= watch.values:
                    woken += watch.readers
                    watch.values, watch.readers = watch.values | values, []
        self.round += 1
        return woken

    def _held(self, cell: str) -> Values:
        return self._values.get(cell) or (self._below and self._below(cell)) or NO_VALUES

    def _grown(self, writes: Iterable[tuple[Place, Values]]) -> dict[str, Values]:
        grown: dict[str, Values] = {}
        for place, values in writes:
            for cell in (place,) if isinstance(place, str) else place - self._full:
                held = grown.get(cell) or self._held(cell)
                if not held:
                    grown[cell] = values
                elif len(held) <= REGISTRY_LIMIT and not values <= held:
                    grown[cell] = held | values
        return grown

    def _set(self, cell: str, values: Values) -> bool:
        """Whether the cell changed."""
        if cell in self._full:
            return False
        if len(values) > COLLECTION_LIMIT and _overflows(cell, values):
            self._full.add(cell)
            held = self._held(cell)
            if v.UNKNOWN in held:
                return False
            values = held | v.ONLY_UNKNOWN
        self._values[cell] = values
        return True

    def _open(self, place: Place, background: Background) -> None:
        for cell in cells_of(place):
            if cell in self._opened:
                continue
            self._opened.add(cell)
            past: dict[int, list[tuple[Place, Values]]] = defaultdict(list)
            for round, values in background(cell):
                (past if round < self.round else self._due)[round].append((cell, values))
            for round in sorted(past):
                for values in self._grown(past[round]).values():
                    self._set(cell, values)
