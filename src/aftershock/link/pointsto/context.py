"""What every step of an evaluation shares: the block at hand, the cells, and the static answers."""

from collections.abc import Iterable
from functools import partial
from typing import Final

from aftershock.link.incremental.linked import Layer
from aftershock.link.incremental.tasks import Finding, Task, Unit
from aftershock.link.pointsto import values as v
from aftershock.link.pointsto.cells import Cells, Place, cells_of, place
from aftershock.link.pointsto.values import Values
from aftershock.link.resolve.containers import contents
from aftershock.link.resolve.members import Lookup, Members
from aftershock.link.resolve.memo import Derived, Table
from aftershock.link.resolve.plans import Planner
from aftershock.link.resolve.signatures import Callee

STEP_BITS: Final = 24
"""A reader is a task's number, then this many bits for its step."""


class Context:
    cells: Cells
    task: Task
    unit: Unit
    findings: list[Finding]

    def __init__(self, members: Members, layer: int) -> None:
        self.members = members
        self.names = members.names
        self.memo = members.memo
        self.world = members.world
        self.lookups = members.lookups
        self.plans = Table(self.memo, Planner(members, place if layer == Layer.PRODUCTION else self._writable).plan)
        self.contents = Table(self.memo, partial(contents, members)).ask
        self.step = 0
        """The register being filled."""
        self.depth = 0
        self._is_limited = layer == Layer.SUPPORT  # what a leaf writes is seen by itself alone
        # The same few sets pass through these again and again.
        self.instances = Derived(partial(v.only, v.INSTANCE + v.SUBINSTANCE))
        self.callables = Derived(partial(v.only, v.CALLABLE))
        self.classes = Derived(partial(v.only, v.CLASS + v.SUBCLASS))
        self.made = Derived(partial(v.only, v.INSTANCE))
        self.functions = Derived(partial(v.only, v.FUNCTION))
        self.groups = Derived(partial(v.only, v.FUNCTION + v.OBJECT))
        self.unnamed = Derived(v.unnamed)
        self.passed = Derived[Values, Values](lambda values: v.unnamed(values) - v.ONLY_OPEN)
        self._undecorated = Derived(v.undecorated)

    def enter(self, task: Task) -> None:
        self.task, self.unit = task, task.unit
        self.findings = []
        self.memo.reads = task.unit.reads

    def find(self, sort: int, what: object, line: int) -> None:
        self.findings.append((sort, line, self.step, what))

    def lookup(self, holders: Values, name: str) -> Lookup:
        lookup, ticket = self.lookups[holders, name]
        self.unit.reads.append(ticket)
        return lookup

    def callee(self, value: str) -> Callee | None:
        return self.members.callees.ask(value)

    def read(self, place: Place) -> Values:
        task = self.task
        watch = self.cells.watches.get(place)
        if watch is None:
            watch = self.cells.watch(place)
        watch.readers.append(task.number << STEP_BITS | self.step)
        task.unit.reads.append(place)
        return watch.values

    def read_items(self, place: Place) -> Values:
        values, made = self.read(place), self.task.made
        return v.union((values, *map(made.get, cells_of(place)))) if made else values

    def write(self, place: Place, values: Values) -> None:
        if self._is_limited and not (isinstance(place, str) and place.startswith(f"{self.unit.path}::", 1)):
            place = self._writable(cells_of(place))
        if place and values:
            self.put(place, self.unnamed[values])

    def store(self, place: Place, values: Values) -> None:
        """Write to a field or a collection. A function that its decorator files away is then like any other."""
        self.write(place, self._undecorated[values])

    def put(self, place: Place, values: Values) -> None:
        """Write values that are unnamed already, to cells that this file may write."""
        writes, key = self.unit.writes, (place, values)
        if key not in writes:
            writes[key] = self.cells.round
            self.cells.write(place, values)

    def collection(self, site: str, items: Values) -> Values:
        """A new collection. `site` names the place in this file that makes it."""
        site = f"{self.unit.path}::{site}"
        if items:
            cell, task = v.ITEM_CELL + site, self.task
            made = task.made = task.made or {}
            made[cell] = made[cell] | items if cell in made else items
            self.put(cell, self.unnamed[self._undecorated[items]])
        return frozenset({v.COLLECTION + site})

    def result_collection(self, items: Values) -> Values:
        block = self.task.block
        return self.collection(f"{block.function or block.owner}@{self.step}", items)

    def _writable(self, cells: Iterable[str]) -> Place:
        """The cells among these that a test may write."""
        world = self.world
        return place(cell for cell in cells if cell[0] == v.CHANNEL_CELL or world.is_test(world.split(cell[1:])[0]))
