"""The working state behind `FactsBuilder`: scopes, their variables, and blocks under construction."""

from typing import Any, Literal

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


class Variable:
    __slots__ = ("assigned", "frame", "key", "shared", "type")

    def __init__(self, key: str, frame: Frame | None) -> None:
        self.key = key
        self.frame = frame
        """The block in whose registers it lives; None for a name of a module or a class."""
        self.assigned: list[int] = []
        self.shared = False
        """Whether its values must also be stored, because code that cannot see the registers reads it."""
        self.type: Type | None = None


class Scope:
    __slots__ = ("foreign", "kind", "parent", "prefix", "receiver", "types", "variables")

    def __init__(self, kind: ScopeKind, parent: "Scope | None", prefix: str) -> None:
        self.kind = kind
        self.parent = parent
        self.prefix = prefix
        """The qualified name that definitions made here extend; "" at the top level."""
        self.variables: dict[str, Variable] = {}
        self.foreign: dict[str, bool] = {}
        """Names declared to belong further out; True where they are the module's."""
        self.types: dict[str, Type] = {}
        self.receiver: tuple[str, bool] | None = parent.receiver if parent else None
        """The shape that `self` or `this` belongs to, and whether it is the class itself."""

    def find(self, name: str) -> Variable | None:
        """The variable that a name means here. A class's names are not seen from the functions in it."""
        scope: Scope | None = self
        in_function = False
        while scope is not None:
            if name in scope.foreign:
                if scope.foreign[name]:
                    while scope.parent is not None:
                        scope = scope.parent
                    return scope.variables.get(name)
            elif name in scope.variables and scope.kind != "object" and not (in_function and scope.kind == "class"):
                return scope.variables[name]
            in_function = in_function or scope.kind == "function"
            scope = scope.parent
        return None

    def qualify(self, name: str) -> str:
        return f"{self.prefix}.{name}" if self.prefix else name
