"""Gives each expression its type, as far as declarations tell.

Code is taken to compile. A value from outside the repository is kept apart from an unknown one. Statements, arguments'
checks and the elements of literals do not bear on a type, and are left to the rules that `Walker` adds.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final

from msgspec.structs import replace

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.tree import Node
from aftershock.languages.go.project.constraints import visible_variants
from aftershock.languages.go.resolve import inference, library
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.members import Member, Members
from aftershock.languages.go.resolve.packages import Place, Symbol
from aftershock.languages.go.resolve.types import UNKNOWN, Denotes, Named, Outside, Package, Type
from aftershock.languages.protocol import EXTERNAL, ORPHAN
from aftershock.model.wiring.text import HOLE

# How an expression is used.
READ: Final = 0
CALLED: Final = 1
ANNOTATION: Final = 2  # as a type in a declaration, which runs nothing


class Listener:
    """Is told of each use that typing meets."""

    def on_symbols(self, package: Package, found: Sequence[Symbol], line: int, how: int) -> None: ...

    def on_members(self, of: Type, name: str, found: Sequence[Member], line: int, how: int) -> None: ...

    def on_outside(self, dotted: str, line: int, how: int) -> None: ...

    def on_missing_name(self, package: Package | None, specifier: str, name: str, line: int) -> None: ...

    def on_missing_member(self, of: Type, name: str, line: int, how: int, *, is_certain: bool) -> None: ...

    def on_made(self, made: Type, line: int) -> None: ...

    def on_compared(self, of: Type, line: int) -> None: ...

    def on_instantiated(self, generic: Type, arguments: Sequence[Type], line: int) -> None: ...


class Typer:
    def __init__(self, members: Members, place: Place, depth: int = 0, listener: Listener | None = None) -> None:
        self.members, self.packages, self.place = members, members.packages, place
        self.slots: dict[int, Type] = {}
        self.rules: Mapping[type, Callable[[Any, int], Type]] = {}
        """By kind of node, what takes the place of its own rule."""
        self._depth = depth
        self._listener = listener or Listener()
        self._symbols: dict[tuple[Package, str], Sequence[Symbol]] = {}
        self._imports: dict[str, Package | str] = {}

    def value(self, node: Node, how: int = READ) -> Type:
        rule = self.rules.get(type(node))
        return rule(node, how) if rule else _RULES[type(node)](self, node, how)

    def denoted(self, node: Node | None, how: int = ANNOTATION) -> Type:
        """The type that a node names."""
        return _as_type(self.value(node, how)) if node else UNKNOWN

    def introduce(self, variables: Sequence[tree.Field]) -> tuple[t.Variable, ...]:
        """Put type parameters in the first slots. Their constraints may name one another, so they are read twice."""
        found = tuple(t.Variable(each.name, t.ANY) for each in variables)
        for _ in range(2 if variables else 0):
            self.slots.update(enumerate(map(Denotes, found)))
            found = tuple(t.Variable(each.name, self.denoted(each.type)) for each in variables)
        self.slots.update(enumerate(map(Denotes, found)))
        return found

    # Names

    def imported(self, specifier: str) -> Package | str:
        """A package of the repository's, or else EXTERNAL or ORPHAN; "" for one that is hidden from us."""
        if specifier not in self._imports:
            path = self.place.path
            target = self.packages.declarations.target(path, specifier) if path else EXTERNAL
            is_folder = target not in (EXTERNAL, ORPHAN)
            self._imports[specifier] = (self.packages.in_folder(target[:-1]) or "") if is_folder else target
        return self._imports[specifier]

    def symbols(self, package: Package, name: str) -> Sequence[Symbol]:
        """The variants of a name that can be built with this file."""
        if (package, name) not in self._symbols:
            found = self.packages.symbols(package, name, self._depth)
            self._symbols[package, name] = visible_variants(found, self.place.path) if len(found) > 1 else found
        return self._symbols[package, name]

    def _name(self, node: tree.Name, how: int) -> Type:
        package, name = self.place.package, node.name
        if found := self._meaning(package, name, node.line, how):
            return found
        dotted = [specifier for specifier, has_dot in self.place.loose if has_dot and name[:1].isupper()]
        for other in map(self.imported, dotted):
            if isinstance(other, Package) and (found := self._meaning(other, name, node.line, how)):
                return found
        if universal := library.UNIVERSE.get(name):
            return universal
        outside = [specifier for specifier in dotted if self.imported(specifier) == EXTERNAL]
        if outside:
            return self._member_of_package(outside[0], name, node.line, how)
        for specifier in dotted:
            self._member_of_package(specifier, name, node.line, how)
        self._listener.on_missing_name(package, "", name, node.line)
        return Outside(f"{package.folder}.{name}") if package.is_library else UNKNOWN

    def _meaning(self, package: Package, name: str, line: int, how: int) -> Type | None:
        if not (found := self.symbols(package, name)):
            return None
        self._listener.on_symbols(package, found, line, how)
        return found[0].type if len(found) == 1 else t.either(each.type for each in found)

    def _imported(self, node: tree.Imported, how: int) -> Type:
        package = self.imported(node.specifier)
        if not isinstance(package, Package) or node.qualifier in ("", package.name):
            return self._member_of_package(node.specifier, node.name, node.line, how)
        # The package has another name than its path suggests, so the qualifier means something else.
        if self.symbols(self.place.package, node.qualifier):
            return self._select(tree.Select(tree.Name(node.qualifier, node.line), node.name, node.line), how)
        self._listener.on_missing_name(Package(package.folder, node.qualifier), "", node.name, node.line)
        return UNKNOWN

    def _member_of_package(self, specifier: str, name: str, line: int, how: int) -> Type:
        package = self.imported(specifier)
        if isinstance(package, Package):
            if found := self._meaning(package, name, line, how):
                return found
            self._listener.on_missing_name(package, "", name, line)
        elif package == EXTERNAL:
            self._listener.on_outside(f"{specifier}.{name}", line, how)
            listed = self.symbols(Package(specifier, "", True), name) if library.describes(specifier) else ()
            return listed[0].type if listed else Outside(f"{specifier}.{name}")
        elif package == ORPHAN:
            self._listener.on_missing_name(None, specifier, name, line)
        return UNKNOWN

    def _loose_import(self, qualifier: str) -> str:
        """The import that a qualifier means though its path does not show it."""
        if self.symbols(self.place.package, qualifier):
            return ""
        found = [(each, self.imported(each)) for each, has_dot in self.place.loose if not has_dot]
        named = [each for each, package in found if isinstance(package, Package) and package.name == qualifier]
        unseen = [each for each, package in found if isinstance(package, str) and not qualifier[:1].isupper()]
        return next(iter(named or sorted(unseen, key=lambda each: qualifier not in each.replace("-", ""))), "")

    # Members

    def _select(self, node: tree.Select, how: int) -> Type:
        if type(node.of) is tree.Name and self.place.loose and (specifier := self._loose_import(node.of.name)):
            return self._member_of_package(specifier, node.name, node.line, how)
        return self.member(self.value(node.of), node.name, node.line, how)

    def member(self, of: Type, name: str, line: int, how: int = READ) -> Type:
        if type(of) is Denotes:  # `T.Method` takes its receiver first
            method = self.member(of.type, name, line, how)
            if type(method) is not t.Func:
                return method
            return t.Func((of.type, *method.parameters), method.results, method.variadic)
        holder = t.pointee(of)
        unlisted: Sequence[Type] = (holder,)
        if not isinstance(holder, Outside | t.Unknown | t.Basic):
            if type(holder) is Named and type(shape := self.members.underlying(holder)) is t.Pointer:
                holder = shape.item
            table = self.members.table(holder)
            if found := table.named.get(name):
                found = found if len(found) == 1 else visible_variants(found, self.place.path)
                self._listener.on_members(holder, name, found, line, how)
                return found[0].type if len(found) == 1 else t.either(each.type for each in found)
            unlisted = table.unlisted
        outside = next((each for each in unlisted if type(each) is Outside), None)
        if outside is None or UNKNOWN in unlisted:
            self._listener.on_missing_member(holder, name, line, how, is_certain=not unlisted)
            return UNKNOWN
        dotted = f"{outside.name}.{name}" if len(outside.name) < t.LONGEST_TEXT else outside.name
        self._listener.on_outside(dotted, line, how)
        return UNKNOWN if outside.may_hold_ours and how != CALLED else replace(outside, name=dotted)

    # Calls

    def _call(self, node: tree.Call, how: int) -> Type:
        callee = self.value(node.callee, CALLED)
        return self.result(node, callee, [self.value(each) for each in node.arguments])

    def result(self, node: tree.Call, callee: Type, arguments: Sequence[Type]) -> Type:
        if type(callee) is Denotes:
            self._listener.on_made(callee.type, node.line)
            return t.Basic("string", t.text_of(arguments[0])) if callee.type == t.STRING and arguments else callee.type
        if type(callee) is t.Builtin:
            if callee.name in ("new", "make") and arguments and type(arguments[0]) is Denotes:
                self._listener.on_made(arguments[0].type, node.line)
            return inference.of_builtin(callee.name, arguments)
        if type(callee) is t.Either:
            return inference.joined([self.result(node, each, arguments) for each in callee.types])
        function = self.members.underlying(callee)
        if type(function) is t.Func:
            return inference.of_call(self.members, function, arguments, spreads=node.spreads)
        return inference.of_outside_call(function, arguments) if type(function) is Outside else UNKNOWN

    def _index(self, node: tree.Index, how: int) -> Type:
        """An item of a collection, or an instance of something generic."""
        of = self.value(node.of, how)
        is_generic = type(of) is Denotes or (type(of) is t.Func and bool(of.variables))
        given = [self.value(each, ANNOTATION if is_generic or how == ANNOTATION else READ) for each in node.indexes]
        if type(of) is t.Either and all(type(each) is t.Func for each in of.types):
            of = of.types[0]
        if type(of) is Outside and (how == ANNOTATION or any(type(each) is Denotes for each in given)):
            return Outside(of.name, any(inference.is_ours(_as_type(each)) for each in given))
        if not isinstance(of, Denotes | t.Func):
            return inference.of_index(self.members, of)
        generic, arguments = of.type if type(of) is Denotes else of, tuple(map(_as_type, given))
        self._listener.on_instantiated(generic, arguments, getattr(node.of, "line", 1))
        if type(generic) is not t.Func:
            return Denotes(replace(generic, arguments=arguments) if type(generic) is Named else generic)
        made = t.substituted(generic, t.bindings(generic.variables, arguments))
        return Denotes(made.results[0]) if type(of) is Denotes and type(made) is t.Func and made.results else made

    # Other expressions

    def _local(self, node: tree.Local, how: int) -> Type:
        return self.slots.get(node.slot, UNKNOWN)

    def _constant(self, node: tree.Constant, how: int) -> Type:
        return t.Basic(node.kind, node.text if node.kind == "string" else HOLE, True) if node.kind else UNKNOWN

    def _literal(self, node: tree.Composite | tree.Closure, how: int) -> Type:
        return self.denoted(node.type)

    def _unary(self, node: tree.Unary, how: int) -> Type:
        of = self.value(node.of, how if node.operator == "*" else READ)
        if node.operator == "&":
            return of if isinstance(of, Outside | t.Unknown) else t.Pointer(of)
        if node.operator == "*" and (type(of) is Denotes or (how == ANNOTATION and type(of) is not Outside)):
            return Denotes(t.Pointer(_as_type(of)))
        if node.operator in ("*", "<-"):
            shape = self.members.underlying(of)
            return shape.item if isinstance(shape, t.Pointer | t.Chan) else shape if type(shape) is Outside else UNKNOWN
        return of

    def operation(self, node: tree.Operation, how: int) -> Type:
        left, *others = [self.value(each) for each in node.operands]
        for operator, right in zip(node.operators, others, strict=True):
            if operator not in tree.COMPARISONS:
                left = inference.of_arithmetic(left, operator, right)
                continue
            if type(left) is Named and type(right) is Named:
                self._listener.on_compared(left, node.line)
            left = t.BOOL
        return left

    def _cast(self, node: tree.Cast, how: int) -> Type:
        self.value(node.of)
        return self.denoted(node.type, READ)

    def _sliced(self, node: tree.Sliced, how: int) -> Type:
        of, *_ = map(self.value, (node.of, *node.bounds))
        shape = self.members.underlying(t.pointee(of))
        if type(shape) is t.Slice and shape.is_array:
            return t.Slice(shape.item)
        return t.Basic(of.name) if type(of) is t.Basic else of

    # Types

    def list_of(self, node: tree.ListOf, how: int) -> Type:
        return Denotes(t.Slice(self.denoted(node.item), node.length is not None))

    def _map_of(self, node: tree.MapOf, how: int) -> Type:
        key = self.denoted(node.key)
        self._listener.on_compared(key, node.line)
        return Denotes(t.Map(key, self.denoted(node.item)))

    def _all(self, nodes: Sequence[Node]) -> tuple[Type, ...]:
        return tuple(map(self.denoted, nodes))

    def _fields(self, fields: Sequence[tree.Field]) -> tuple[t.Field, ...]:
        return tuple(t.Field(each.name, self.denoted(each.type), "", each.is_embedded) for each in fields)


def _as_type(value: Type) -> Type:
    """An outside name may be a type as well as a value."""
    if type(value) is Outside:
        return t.instance_of(value)
    return value.type if type(value) is Denotes else UNKNOWN


_RULES: Final[dict[type, Callable[[Typer, Any, int], Type]]] = {
    tree.Name: Typer._name,
    tree.Local: Typer._local,
    tree.Imported: Typer._imported,
    tree.Select: Typer._select,
    tree.Call: Typer._call,
    tree.Index: Typer._index,
    tree.Constant: Typer._constant,
    tree.Composite: Typer._literal,
    tree.Closure: Typer._literal,
    tree.Unary: Typer._unary,
    tree.Operation: Typer.operation,
    tree.Cast: Typer._cast,
    tree.Sliced: Typer._sliced,
    tree.ListOf: Typer.list_of,
    tree.MapOf: Typer._map_of,
    tree.ChanOf: lambda typer, node, _: Denotes(t.Chan(typer.denoted(node.item))),
    tree.FuncOf: lambda typer, it, _: Denotes(t.Func(typer._all(it.parameters), typer._all(it.results), it.variadic)),
    tree.StructOf: lambda typer, node, _: Denotes(t.Record(typer._fields(node.fields))),
    tree.InterfaceOf: lambda typer, it, _: Denotes(t.Interface(typer._fields(it.methods), typer._all(it.embedded))),
    tree.Terms: lambda typer, node, _: Denotes(t.Either(typer._all(node.terms))),
}
