"""The state of the analysis: of each file, of each block, and what the operation being evaluated may read and write."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Final, Protocol

from msgspec import Struct, field

from aftershock.languages.protocol import Semantics, Suite
from aftershock.link.pointsto.cells import Cells, Layer, Writes
from aftershock.link.pointsto.findings import Finding, Reason
from aftershock.link.pointsto.plans import Planner
from aftershock.link.resolve import values as v
from aftershock.link.resolve.containers import contents
from aftershock.link.resolve.hooks import unhooked
from aftershock.link.resolve.members import Lookup, Members
from aftershock.link.resolve.memo import Derived, Read, Table
from aftershock.link.resolve.names import Found
from aftershock.link.resolve.values import NO_VALUES, Place, Value, Values, cells_of, place
from aftershock.link.resolve.world import NO_OUTLINE
from aftershock.model import wiring
from aftershock.model.facts import Block, CallKind, Facts, ops

STEP_BITS: Final = 24
"""A cell's reader is a task's number, then this many bits for its step."""
_NO_FACTS: Final = Facts(NO_OUTLINE, [], [], [])


class Unit(Struct, eq=False):
    """One file that is being linked."""

    path: str
    facts: Facts
    semantics: Semantics
    is_test: bool
    reads: list[Read]
    """All that its links depend on."""
    suite: Suite = field(default_factory=Suite)
    names: dict[str, Found] = {}
    tasks: list["Task"] = []
    writes: Writes = {}

    def release(self) -> None:
        """Free the memory of a file that is linked."""
        self.reads.clear()
        self.facts, self.suite, self.names, self.tasks, self.writes = _NO_FACTS, Suite(), {}, [], {}


class Task(Struct, eq=False):
    """One block, and the state of its evaluation. A *step* is one of its operations, known by its register."""

    unit: Unit
    block: Block
    number: int
    held: list[Values]
    """By register, all that it may point to."""
    sure: list[Values]
    """The part of that which declarations show, without any flow."""
    lookups: list[Lookup]
    """How each member was found."""
    findings: list[Finding] = []
    users: list[tuple[int, ...]] | None = None
    """The steps that take each register, once the block has had to be evaluated again."""
    made: dict[str, Values] | None = None
    """The items of the collections that it makes, which it need not wait a round to see."""


class CallSite(Struct, gc=False):
    arguments: Sequence[Values]
    line: int
    keywords: tuple[str, ...] = ()
    """The names of the last arguments."""
    flags: int = CallKind.IMPLICIT
    receiver: Values = NO_VALUES


class Wiring(Protocol):
    """The links that frameworks make by name. The analysis hands these operations over, and knows no framework."""

    def named(self, context: "Context", op: ops.Named) -> Values: ...

    def declare(self, context: "Context", declaration: wiring.Declare, values: Values) -> None: ...

    def report(self, context: "Context", finding: wiring.Finding, line: int) -> None: ...

    def open_groups(self, context: "Context", values: Values, reason: Reason, line: int) -> None:
        """A test calls these functions and objects, or takes a member of them."""


class Context:
    cells: Cells
    task: Task
    unit: Unit
    held: list[Values]
    sure: list[Values]
    findings: list[Finding]
    call_unplanned: Callable[["Context", Value, bool, CallSite], Values]
    """Calls an outside function or a module. Either may call back, so `calls` cannot import the code for it."""

    def __init__(self, members: Members, layer: int, wiring: Wiring) -> None:
        self.members, self.names, self.world = members, members.names, members.world
        self.wiring = wiring
        self.lookups = members.lookups
        self.callee = members.callees.ask
        self.plans = Table(members.memo, Planner(members, place if layer == Layer.PRODUCTION else self._writable).plan)
        self.contents = Table(members.memo, partial(contents, members)).ask
        self.hooked = Table(members.memo, lambda ids: ids - unhooked(members, self.unit.semantics, ids)).ask
        """Those of some members that outside code may call."""
        self.step = 0
        """The register being filled."""
        self.depth = 0
        """How many implied operations are being evaluated within each other."""
        self._is_limited = layer == Layer.SUPPORT  # what a leaf writes is seen by itself alone
        # The same few sets pass through these filters again and again.
        self.instances = Derived(partial(v.only, v.INSTANCES))
        self.callables = Derived(partial(v.only, v.CALLABLE))
        self.classes = Derived(partial(v.only, v.CLASSES))
        self.made = Derived(partial(v.only, v.INSTANCE))
        self.functions = Derived(partial(v.only, v.FUNCTION))
        self.groups = Derived(partial(v.only, v.FUNCTION + v.OBJECT))
        self.unnamed = Derived(v.unnamed)
        self.passed = Derived[Values, Values](lambda values: v.unnamed(values) - v.ONLY_OPEN)
        self._undecorated = Derived(partial(v.unwrapped, v.DECORATED))
        self.joined = Derived[tuple[Values, Values], Values](v.union)
        """The union of two sets, which all steps that ask for it then share."""

    def release(self) -> None:
        """Free the memory of a layer that is solved. Its tables refer back to it, and the collector is paused."""
        vars(self).clear()

    def enter(self, task: Task) -> None:
        self.task, self.unit, self.held, self.sure = task, task.unit, task.held, task.sure
        self.findings = []
        self.members.memo.reads = task.unit.reads

    def find(self, sort: int, what: object, line: int) -> None:
        self.findings.append(Finding(sort, what, line, self.step))

    def lookup(self, holders: Values, name: str) -> Lookup:
        lookup, ticket = self.lookups[holders, name]
        self.unit.reads.append(ticket)
        return lookup

    def read(self, place: Place) -> Values:
        """The step at hand is evaluated again when this grows."""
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
        if self._is_limited and not (isinstance(place, str) and v.cell_id(place).startswith(f"{self.unit.path}::")):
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
        return v.one(v.COLLECTION, site)

    def result_collection(self, items: Values) -> Values:
        block = self.task.block
        return self.collection(f"{block.function or block.owner}@{self.step}", items)

    def _writable(self, cells: Iterable[str]) -> Place:
        """The cells among these that a test may write."""
        is_in_tests = self.world.is_in_tests
        return place(cell for cell in cells if cell.startswith(v.CHANNEL_CELL) or is_in_tests(v.cell_id(cell)))
