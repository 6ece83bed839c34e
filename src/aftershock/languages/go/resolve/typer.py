"""Gives each expression its type, as far as declarations tell.

Code is taken to compile. A value from outside the repository is kept apart from an unknown one. The `on_` methods are
told of each use, and do nothing here: `Walker` makes edges of them.
"""

import re
from collections.abc import Sequence
from typing import Final, get_args

from msgspec.structs import replace

from aftershock.languages.go.lower import nodes as n
from aftershock.languages.go.lower.nodes import Node
from aftershock.languages.go.project.platforms import nearest
from aftershock.languages.go.resolve import inference, library
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.members import Member, Members
from aftershock.languages.go.resolve.packages import Packages, Place, Symbol
from aftershock.languages.go.resolve.types import UNKNOWN, Denotes, Named, Outside, Package, Type
from aftershock.languages.protocol import EXTERNAL, ORPHAN

READ: Final = 0
CALLED: Final = 1
ANNOTATION: Final = 2

_COMPARISONS: Final = frozenset({"==", "!=", "<", "<=", ">", ">=", "&&", "||"})
_LONGEST: Final = 300


class Typer:
    def __init__(self, packages: Packages, members: Members, place: Place, depth: int) -> None:
        self.packages = packages
        self.members = members
        self.place = place
        self.slots: dict[int, Type] = {}
        self._depth = depth
        self._symbols: dict[tuple[Package, str], Sequence[Symbol]] = {}
        self._imports: dict[str, Package | str] = {}

    def value(self, node: Node, how: int = READ) -> Type:
        found: Type = getattr(self, _RULES[type(node)])(node, how)
        return found

    def denoted(self, node: Node | None, how: int = ANNOTATION) -> Type:
        return _as_type(self.value(node, how)) if node else UNKNOWN

    def introduce(self, variables: n.Variables) -> tuple[t.Variable, ...]:
        """Constraints may name one another, so they are read twice."""
        found = tuple(t.Variable(name, t.ANY) for name, _ in variables)
        for _ in range(2 if variables else 0):
            self.slots.update(enumerate(map(Denotes, found)))
            found = tuple(t.Variable(name, self.denoted(bound)) for name, bound in variables)
        self.slots.update(enumerate(map(Denotes, found)))
        return found

    def spread(self, value: Type, count: int) -> Sequence[Type]:
        """The types of several names that are given one value."""
        if type(value) is t.Several:
            return (*value.types, *[UNKNOWN] * count)[:count]
        return [value] * count if isinstance(value, Outside | t.Unknown) else (value, *[t.BOOL] * (count - 1))

    def imported(self, specifier: str) -> Package | str:
        """A package of the repository's, or else EXTERNAL or ORPHAN; "" for one that is hidden from us."""
        if specifier not in self._imports:
            path = self.place.path
            target = self.packages.declarations.target(path, specifier) if path else EXTERNAL
            is_folder = target not in (EXTERNAL, ORPHAN)
            self._imports[specifier] = (self.packages.in_folder(target[:-1]) or "") if is_folder else target
        return self._imports[specifier]

    def symbols(self, package: Package, name: str) -> Sequence[Symbol]:
        if (package, name) not in self._symbols:
            found = self.packages.symbols(package, name, self._depth)
            self._symbols[package, name] = nearest(found, self.place.path) if len(found) > 1 else found
        return self._symbols[package, name]

    # What a walker is told

    def on_symbols(self, package: Package, found: Sequence[Symbol], line: int, how: int) -> None: ...

    def on_members(self, of: Type, name: str, found: Sequence[Member], line: int, how: int) -> None: ...

    def on_outside(self, dotted: str, line: int, how: int) -> None: ...

    def on_missing_name(self, package: Package | None, specifier: str, name: str, line: int) -> None: ...

    def on_missing_member(self, of: Type, name: str, line: int, how: int, *, is_certain: bool) -> None: ...

    def on_made(self, made: Type, line: int) -> None: ...

    def on_compared(self, of: Type, line: int) -> None: ...

    def on_instantiated(self, generic: Type, arguments: Sequence[Type], line: int) -> None: ...

    # Names

    def _local(self, node: n.Local, how: int) -> Type:
        return self.slots.get(node.slot, UNKNOWN)

    def _constant(self, node: n.Constant, how: int) -> Type:
        return t.Basic(node.kind, node.text if node.kind == "string" else t.HOLE, True) if node.kind else UNKNOWN

    def _name(self, node: n.Name, how: int) -> Type:
        package, name = self.place.package, node.name
        if found := self.symbols(package, name):
            return self._meaning(package, found, node.line, how)
        dotted = [specifier for specifier, has_dot in self.place.loose if has_dot and name[:1].isupper()]
        for other in map(self.imported, dotted):
            if isinstance(other, Package) and (found := self.symbols(other, name)):
                return self._meaning(other, found, node.line, how)
        if universal := library.UNIVERSE.get(name):
            return universal
        if outside := [specifier for specifier in dotted if self.imported(specifier) == EXTERNAL]:
            return self._from_outside(outside[0], name, node.line, how)
        for specifier in dotted:
            self._member_of_package(specifier, name, node.line, how)
        self.on_missing_name(package, "", name, node.line)
        return Outside(f"{package.folder}.{name}") if package.is_library else UNKNOWN

    def _meaning(self, package: Package, found: Sequence[Symbol], line: int, how: int) -> Type:
        self.on_symbols(package, found, line, how)
        return found[0].type if len(found) == 1 else t.either(each.type for each in found)

    def _imported(self, node: n.Imported, how: int) -> Type:
        package = self.imported(node.specifier)
        if isinstance(package, Package) and node.qualifier not in ("", package.name):
            if self.symbols(self.place.package, node.qualifier):
                return self._select(n.Select(n.Name(node.qualifier, node.line), node.name, node.line), how)
            self.on_missing_name(Package(package.folder, node.qualifier), "", node.name, node.line)
            return UNKNOWN
        return self._member_of_package(node.specifier, node.name, node.line, how)

    def _member_of_package(self, specifier: str, name: str, line: int, how: int) -> Type:
        package = self.imported(specifier)
        if isinstance(package, Package):
            if found := self.symbols(package, name):
                return self._meaning(package, found, line, how)
            self.on_missing_name(package, "", name, line)
        elif package == EXTERNAL:
            return self._from_outside(specifier, name, line, how)
        elif package == ORPHAN:
            self.on_missing_name(None, specifier, name, line)
        return UNKNOWN

    def _from_outside(self, specifier: str, name: str, line: int, how: int) -> Type:
        self.on_outside(f"{specifier}.{name}", line, how)
        found = self.symbols(Package(specifier, "", True), name) if library.describes(specifier) else ()
        return found[0].type if found else Outside(f"{specifier}.{name}")

    def _loose_import(self, qualifier: str) -> str:
        """The import that a qualifier means though its path does not show it."""
        if self.symbols(self.place.package, qualifier):
            return ""
        found = [(each, self.imported(each)) for each, has_dot in self.place.loose if not has_dot]
        named = [each for each, package in found if isinstance(package, Package) and package.name == qualifier]
        unseen = [each for each, package in found if isinstance(package, str) and not qualifier[:1].isupper()]
        return next(iter(named or sorted(unseen, key=lambda each: qualifier not in each.replace("-", ""))), "")

    # Members

    def _select(self, node: n.Select, how: int) -> Type:
        if type(node.of) is n.Name and self.place.loose and (specifier := self._loose_import(node.of.name)):
            return self._member_of_package(specifier, node.name, node.line, how)
        return self.member(self.value(node.of), node.name, node.line, how)

    def member(self, of: Type, name: str, line: int, how: int) -> Type:
        if type(of) is Denotes:  # `T.Method` takes its receiver first
            method = self.member(of.type, name, line, how)
            return (
                t.Func((of.type, *method.parameters), method.results, method.variadic)
                if type(method) is t.Func
                else method
            )
        holder = t.pointee(of)
        unlisted: Sequence[Type] = (holder,)
        if not isinstance(holder, Outside | t.Unknown | t.Basic):
            if type(holder) is Named and type(shape := self.members.underlying(holder)) is t.Pointer:
                holder = shape.item
            table = self.members.table(holder)
            if found := table.named.get(name):
                found = found if len(found) == 1 else nearest(found, self.place.path)
                self.on_members(holder, name, found, line, how)
                return found[0].type if len(found) == 1 else t.either(each.type for each in found)
            unlisted = table.open
        outside = next((each for each in unlisted if type(each) is Outside), None)
        if outside is None or UNKNOWN in unlisted:
            self.on_missing_member(holder, name, line, how, is_certain=not unlisted)
            return UNKNOWN
        dotted = f"{outside.name}.{name}" if len(outside.name) < _LONGEST else outside.name
        self.on_outside(dotted, line, how)
        return UNKNOWN if outside.may_hold_ours and how != CALLED else replace(outside, name=dotted)

    # Calls

    def _call(self, node: n.Call, how: int) -> Type:
        callee = self.value(node.callee, CALLED)
        return self.result(node, callee, [self.value(each) for each in node.arguments])

    def result(self, node: n.Call, callee: Type, arguments: Sequence[Type]) -> Type:
        if type(callee) is Denotes:
            self.on_made(callee.type, node.line)
            return (
                t.Basic("string", t.text_of(arguments[0]))
                if callee.type == t.Basic("string") and arguments
                else callee.type
            )
        if type(callee) is t.Builtin:
            if callee.name in ("new", "make") and arguments and type(arguments[0]) is Denotes:
                self.on_made(arguments[0].type, node.line)
            return inference.of_builtin(callee.name, arguments)
        if type(callee) is t.Either:
            return inference.joined([self.result(node, each, arguments) for each in callee.types])
        function = self.members.underlying(callee)
        if type(function) is t.Func:
            return inference.of_call(self.members, function, arguments, spreads=node.spreads)
        return inference.of_outside_call(function, arguments) if type(function) is Outside else UNKNOWN

    def _index(self, node: n.Index, how: int) -> Type:
        of = self.value(node.of, how)
        is_generic = type(of) is Denotes or (type(of) is t.Func and bool(of.variables))
        given = [self.value(each, ANNOTATION if is_generic or how == ANNOTATION else READ) for each in node.indexes]
        if type(of) is t.Either and all(type(each) is t.Func for each in of.types):
            of = of.types[0]
        if type(of) is Denotes or type(of) is t.Func:
            arguments = tuple(map(_as_type, given))
            generic = of.type if type(of) is Denotes else of
            self.on_instantiated(generic, arguments, getattr(node.of, "line", 1))
            if type(generic) is t.Func:
                names = (each.name for each in generic.variables)
                made = t.substituted(generic, dict(zip(names, arguments, strict=False)))
                return (
                    Denotes(made.results[0]) if type(of) is Denotes and type(made) is t.Func and made.results else made
                )
            return Denotes(Named(generic.package, generic.name, arguments) if type(generic) is Named else generic)
        if type(of) is Outside and (how == ANNOTATION or any(type(each) is Denotes for each in given)):
            return Outside(of.name, any(inference.is_ours(_as_type(each)) for each in given))
        return inference.of_index(self.members, of)

    # Other expressions

    def _composite(self, node: n.Composite, how: int) -> Type:
        return self.denoted(node.type)

    def _closure(self, node: n.Closure, how: int) -> Type:
        return self.denoted(node.type)

    def _unary(self, node: n.Unary, how: int) -> Type:
        of = self.value(node.of, how if node.operator == "*" else READ)
        if node.operator == "&":
            return of if isinstance(of, Outside | t.Unknown) else t.Pointer(of)
        if node.operator == "*" and (type(of) is Denotes or (how == ANNOTATION and type(of) is not Outside)):
            return Denotes(t.Pointer(_as_type(of)))
        if node.operator in ("*", "<-"):
            shape = self.members.underlying(of)
            return shape.item if isinstance(shape, t.Pointer | t.Chan) else shape if type(shape) is Outside else UNKNOWN
        return of

    def _operation(self, node: n.Operation, how: int) -> Type:
        left, *others = [self.value(each) for each in node.operands]
        for operator, right in zip(node.operators, others, strict=True):
            if operator in _COMPARISONS:
                if type(left) is Named and type(right) is Named:
                    self.on_compared(left, node.line)
                left = t.BOOL
            elif type(left) is t.Basic and left.name == "string" and (type(right) is not Named or not left.is_untyped):
                text = (left.text + t.text_of(right)).replace(t.HOLE * 2, t.HOLE)
                is_untyped = left.is_untyped and (type(right) is not t.Basic or right.is_untyped)
                left = t.Basic("string", text if len(text) < _LONGEST else t.HOLE, is_untyped)
            elif isinstance(left, Outside | t.Unknown) and type(right) is t.Basic and right.name == "string":
                left = t.Basic("string", t.HOLE + right.text.lstrip(t.HOLE), True)
            elif type(left) is t.Basic and left.is_untyped and operator not in ("<<", ">>"):
                left = right
        return left

    def _assertion(self, node: n.Assertion, how: int) -> Type:
        self.value(node.of)
        return self.denoted(node.type, READ)

    def _sliced(self, node: n.Sliced, how: int) -> Type:
        of = self.value(node.of)
        for bound in node.bounds:
            self.value(bound)
        shape = self.members.underlying(t.pointee(of))
        if type(shape) is t.Slice and shape.is_array:
            return t.Slice(shape.item)
        return t.Basic(of.name) if type(of) is t.Basic else of

    # Types

    def _list_of(self, node: n.ListOf, how: int) -> Type:
        return Denotes(t.Slice(self.denoted(node.item), node.length is not None))

    def _map_of(self, node: n.MapOf, how: int) -> Type:
        key = self.denoted(node.key)
        self.on_compared(key, node.line)
        return Denotes(t.Map(key, self.denoted(node.item)))

    def _chan_of(self, node: n.ChanOf, how: int) -> Type:
        return Denotes(t.Chan(self.denoted(node.item)))

    def _func_of(self, node: n.FuncOf, how: int) -> Type:
        parameters, results = tuple(map(self.denoted, node.parameters)), tuple(map(self.denoted, node.results))
        return Denotes(t.Func(parameters, results, node.variadic))

    def _struct_of(self, node: n.StructOf, how: int) -> Type:
        return Denotes(t.Record(tuple(t.Field(name, self.denoted(of), "", flag) for name, of, flag in node.fields)))

    def _interface_of(self, node: n.InterfaceOf, how: int) -> Type:
        methods = tuple(t.Field(name, self.denoted(of)) for name, of in node.methods)
        return Denotes(t.Interface(methods, tuple(map(self.denoted, node.embedded))))

    def _terms(self, node: n.Terms, how: int) -> Type:
        return Denotes(t.Either(tuple(map(self.denoted, node.terms))))


def _as_type(value: Type) -> Type:
    """An outside name may be a type as well as a value."""
    if type(value) is Outside:
        return Outside(value.name if value.name.endswith(")") else f"{value.name}()", value.may_hold_ours)
    return value.type if type(value) is Denotes else UNKNOWN


_RULES: Final[dict[type, str]] = {
    kind: re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", kind.__name__) for kind in get_args(Node)
}
"""The method for each kind of node: `_list_of` for `ListOf`."""
