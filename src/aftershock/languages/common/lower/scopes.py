"""Lexical scopes, and the table of a file's symbols that they fill.

A name may be used before it is bound, so a use that is no live local stays open until every scope is complete.
"""

from typing import Literal

from msgspec.structs import replace

from aftershock.languages.common.lower.frames import Frame, Variable
from aftershock.model.facts import NOTHING, Binds, Outline, Symbol, Type, ops

ScopeKind = Literal["module", "class", "object", "function", "block"]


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

    def hoisted(self) -> "Scope":
        """The nearest scope that is not a mere block."""
        scope = self
        while scope.kind == "block" and scope.parent is not None:
            scope = scope.parent
        return scope


class SymbolTable:
    def __init__(self, outline: Outline) -> None:
        self._symbols, self._shapes = outline.symbols, outline.shapes
        self._counts: dict[str, int] = {}
        self.locals: list[Variable] = []
        self.used: set[str] = set()
        """The keys that the file reads."""
        self.open: list[tuple[ops.Name | ops.StoreName, Frame, int, Scope]] = []
        """Each operation whose key is still a bare name, with its block, its position there, and its scope."""

    def fresh(self, stem: str) -> str:
        """A name of its own in the file, which edits in other definitions do not alter."""
        count = self._counts[stem] = self._counts.get(stem, 0) + 1
        return f"{stem}#{count}"

    def declare(self, name: str, scope: Scope, frame: Frame) -> Variable:
        variable = scope.variables.get(name)
        if variable is None:
            if scope.kind in ("function", "block"):
                variable = Variable(self.fresh(scope.qualify(name)), frame)
                self.locals.append(variable)
            else:
                variable = Variable(scope.qualify(name), None)
            if name not in scope.foreign:
                scope.variables[name] = variable
        return variable

    def bind(self, key: str, symbol: Symbol) -> None:
        symbols = self._symbols.get(key)
        if symbols is None:
            self._symbols[key] = [symbol]
        elif symbol not in symbols:
            symbols.append(symbol)

    def add_member(self, shape: str, name: str, symbol: Symbol) -> None:
        key = f"{shape}.{name}"
        if key not in self._symbols:
            self._shapes[shape].members.append(name)
        self.bind(key, symbol)

    def resolve(self) -> None:
        """Turn the names left open into symbol keys, and store the locals that other blocks read."""
        for op, frame, position, scope in self.open:
            key = op.key
            variable = scope.find(key)
            if variable is not None and variable.key != key:
                key = variable.key
                frame.ops[position] = replace(op, key=key)
            if type(op) is ops.Name:
                self.used.add(key)
                if variable is not None:
                    variable.shared = True
            elif not any(symbol.binds == Binds.VARIABLE for symbol in self._symbols.get(key, ())):
                self.bind(key, Symbol(Binds.SLOT, type=variable.type if variable else None))
        for variable in self.locals:
            if variable.shared and variable.frame is not None:
                if variable.assigned or variable.key not in self._symbols:
                    self.bind(variable.key, Symbol(Binds.SLOT, type=variable.type))
                for value in sorted({*variable.assigned} - {NOTHING}):
                    variable.frame.ops.append(ops.StoreName(variable.key, value))
