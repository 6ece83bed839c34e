"""The working state behind `FactsBuilder`: scopes, their variables, and blocks under construction."""

from typing import Any, Literal

from msgspec import Struct

from aftershock.model.facts import FIRST_REGISTER, Block, Op, Type

ScopeKind = Literal["module", "class", "object", "function", "block"]


class Frame:
    """A block being written. Equal steps share a register, and a local variable is just its latest register."""

    __slots__ = ("block", "held", "ops", "registers", "undo")

    def __init__(self, owner: str, function: str, on_import: bool) -> None:
        self.ops: list[Op] = []
        self.block = Block(owner, function, on_import, self.ops, [])
        self.registers: dict[Any, int] = {}
        self.held: dict[Variable | None, int] = {}
        self.undo: list[tuple[Variable, int | None]] = []

    def emit(self, op: Op, key: Any = None) -> int:
        """Add a step, unless one with the same key is there. The key is the step without its line."""
        key = key or op
        register = self.registers.get(key)
        if register is None:
            register = self.registers[key] = len(self.ops) + FIRST_REGISTER
            self.ops.append(op)
        return register

    def close(self) -> None:
        """Drop the working state. It holds the only cycles, so a file leaves nothing for the garbage collector."""
        del self.registers, self.held, self.undo


class Variable(Struct, eq=False):
    key: str
    frame: Frame | None
    """The block in whose registers it lives; None for a name of a module or a class."""
    assigned: list[int] = []
    shared: bool = False
    """Whether its values must also be stored, because code that cannot see the registers reads it."""
    type: Type | None = None


class Scope:
    __slots__ = ("enclosed", "foreign", "kind", "parent", "prefix", "receiver", "types", "variables", "visible")

    def __init__(self, kind: ScopeKind, parent: "Scope | None", prefix: str) -> None:
        self.kind = kind
        self.parent = parent
        self.prefix = prefix
        """The qualified name that definitions made here extend; "" at the top level."""
        self.variables: dict[str, Variable] = {}
        self.foreign: tuple[str, ...] = ()
        """Names declared to belong to an enclosing function."""
        self.types: dict[str, Type] = {}
        self.receiver: tuple[str, bool] | None = parent.receiver if parent else None
        """The shape that `self` or `this` belongs to, and whether it is the class itself."""
        visible, enclosed = (parent.visible, parent.enclosed) if parent else ((), ())
        if kind == "function":
            visible = enclosed = (self.variables, *enclosed)
        elif kind == "class":
            visible = (self.variables, *visible)
        elif kind != "object":
            visible, enclosed = (self.variables, *visible), (self.variables, *enclosed)
        self.visible: tuple[dict[str, Variable], ...] = visible
        """Where names are looked up from here, nearest first."""
        self.enclosed: tuple[dict[str, Variable], ...] = enclosed
        """The same for the functions in here, which do not see a class's names."""

    def find(self, name: str) -> Variable | None:
        for variables in self.visible:
            if name in variables:
                return variables[name]
        return None

    def qualify(self, name: str) -> str:
        return f"{self.prefix}.{name}" if self.prefix else name
