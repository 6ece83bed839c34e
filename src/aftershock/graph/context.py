"""What every step of an evaluation shares: the block at hand, the cells, and the static answers."""

from aftershock.graph import values as v
from aftershock.graph.cells import Cells
from aftershock.graph.members import Lookup, Members
from aftershock.graph.signatures import Callee, prepare
from aftershock.graph.tasks import Task, Unit
from aftershock.graph.values import NO_VALUES, Values

_HAS_CLASS = v.INSTANCE + v.SUBINSTANCE + v.CLASS + v.SUBCLASS
_HAS_HOME = v.FUNCTION + v.BOUND + v.OBJECT + v.COLLECTION + v.MODULE + _HAS_CLASS


class Context:
    task: Task
    unit: Unit

    def __init__(self, members: Members, cells: Cells) -> None:
        self.members = members
        self.names = members.names
        self.memo = members.memo
        self.world = members.world
        self.cells = cells
        self.step = 0
        """The register being filled, which names the collections that calls make."""
        self.depth = 0

    def enter(self, task: Task) -> None:
        task.reset()
        self.task, self.unit = task, task.unit
        self.memo.reads = task.unit.reads

    def lookup(self, holders: Values, name: str) -> Lookup:
        known = self.unit.lookups.get((holders, name))
        if known is None:
            known = self.unit.lookups[holders, name] = self.members.lookup(holders, name)
        return known

    def callee(self, value: str) -> Callee | None:
        return self.memo.ask(prepare, self.names, value, None)

    def read(self, cell: str) -> Values:
        task = self.task
        if cell not in task.cells:
            self.cells.watch(task, cell)
        values = self.cells.values.get(cell, NO_VALUES)
        return values | task.made[cell] if cell in task.made else values

    def write(self, cell: str, values: Values) -> None:
        if self.unit.is_test and values is not v.ONLY_EXTERNAL and not self._is_tests(cell[1:]):
            values = frozenset(kept for value in values for kept in self._for_production(value, nested=False))
        for value in values:
            if value[0] == v.EXTERNAL and len(value) > 1:  # which outside name it was matters only where it is written
                values = frozenset(v.EXTERNAL if other[0] == v.EXTERNAL else other for other in values)
                break
        if values:
            self.cells.write(self.task, cell, values)

    def store(self, cell: str, values: Values) -> None:
        """Write to a field or a collection. A function that its decorator files away is then like any other."""
        for value in values:
            if value[0] == v.DECORATED:
                values = frozenset(other.removeprefix(v.DECORATED) for other in values)
                break
        self.write(cell, values)

    def collection(self, site: str, items: Values) -> Values:
        """A new collection. `site` names the place in this file that makes it."""
        site = f"{self.unit.path}::{site}"
        if items:
            cell, made = v.ITEM_CELL + site, self.task.made
            made[cell] = made[cell] | items if cell in made else items
            self.store(cell, items)
        return frozenset({v.COLLECTION + site})

    def result_collection(self, items: Values) -> Values:
        block = self.task.block
        return self.collection(f"{block.function or block.owner}@{self.step}", items)

    def _is_tests(self, definition: str) -> bool:
        return self.world.is_test(self.world.split(definition)[0])

    def _for_production(self, value: str, *, nested: bool) -> list[str]:
        """A test's value as production code may see it, which has no edges to tests."""
        kind, body = value[0], value[1:]
        if kind in v.WRAPPERS:
            return [kind + inner for inner in self._for_production(body, nested=True) if inner not in v.VAGUE]
        if kind not in _HAS_HOME or not (self.world.is_test(body) if kind == v.MODULE else self._is_tests(body)):
            return [value]
        if kind == v.COLLECTION and not nested:
            items = [kept for item in self.read(v.ITEM_CELL + body) for kept in self._for_production(item, nested=True)]
            return [v.ITEMS_OF + item for item in items if len(item) < 2 or item[0] not in v.WRAPPERS]
        if kind not in _HAS_CLASS:
            return []
        nearest: list[str] = []
        for owner in self.members.lineage(body):
            if not self._is_tests(owner) and not any(owner in self.members.lineage(other) for other in nearest):
                nearest.append(owner)
        return [(v.CLASS if kind in v.CLASS + v.SUBCLASS else v.INSTANCE) + owner for owner in nearest]
