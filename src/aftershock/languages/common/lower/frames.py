"""Writes one block of operations, with local value numbering: equal operations share a register.

A local variable is just its latest register. Where branches meet it becomes the union of what it held on each, so a
block is straight-line code in which every register is assigned once.
"""

from collections.abc import Hashable, Iterable

from msgspec import Struct

from aftershock.model.facts import FIRST_REGISTER, NOTHING, Block, Type, ops


class Variable(Struct, eq=False):
    key: str
    frame: "Frame | None"
    """The block in whose registers it lives; None for a name of a module or a class."""
    assigned: list[int] = []
    shared: bool = False
    """Whether its values must also be stored, because code that cannot see the registers reads it."""
    type: Type | None = None


class Frame:
    __slots__ = ("block", "held", "ops", "registers", "undo")

    def __init__(self, owner: str, function: str, on_import: bool) -> None:
        self.ops: list[ops.Op] = []
        self.block = Block(owner, function, on_import, self.ops, [])
        self.registers: dict[Hashable, int] = {}
        self.held: dict[Variable | None, int] = {}
        self.undo: list[tuple[Variable, int | None]] = []
        """Each assignment to a local variable, with the register that it held before."""

    def emit(self, op: ops.Op, key: Hashable = None) -> int:
        """Add an operation, unless one with the same key is there. The key is the operation without its line."""
        fresh = len(self.ops) + FIRST_REGISTER
        register = self.registers.setdefault(key or op, fresh)
        if register == fresh:
            self.ops.append(op)
        return register

    def union(self, values: Iterable[int]) -> int:
        distinct = {*values}
        distinct.discard(NOTHING)
        if len(distinct) < 2:
            return distinct.pop() if distinct else NOTHING
        return self.emit(ops.Union(tuple(sorted(distinct))))

    def hold(self, variable: Variable, value: int) -> None:
        self.undo.append((variable, self.held.get(variable)))
        self.held[variable] = value

    def join(self, mark: int, *, leaves: bool) -> None:
        """End the branch that began when `undo` had `mark` entries."""
        before = dict(reversed(self.undo[mark:]))
        del self.undo[mark:]
        for variable, old in before.items():
            if old is not None:
                self.held[variable] = old if leaves else self.union((old, self.held[variable]))
            self.undo.append((variable, old))

    def close(self) -> None:
        """Drop the working state. It holds the only cycles, so a file leaves nothing for the garbage collector."""
        del self.registers, self.held, self.undo
