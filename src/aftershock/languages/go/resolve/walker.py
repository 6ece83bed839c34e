"""Walks the statements of one file's bodies, and follows each value to the type that it is used as."""

from collections.abc import Sequence
from typing import Final

from msgspec.structs import replace

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.tree import Node
from aftershock.languages.go.resolve import claims, inference, library
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.edges import Edges
from aftershock.languages.go.resolve.members import Members
from aftershock.languages.go.resolve.packages import Place
from aftershock.languages.go.resolve.sites import CallSite, GoSites
from aftershock.languages.go.resolve.typer import CALLED, READ, Typer
from aftershock.languages.go.resolve.types import UNKNOWN, Named, Outside, Type
from aftershock.model.graph import RUNS_UNSEEN, Basis
from aftershock.model.system.surface import UseFlag

DECLARED: Final = 3
"""How a function's own body is used."""

_ONE_VALUE: Final = t.Variable("", t.ANY)
"""An argument of any type, but not a call with several results."""
_ONLY_INSPECT: Final = (".NotNil", ".NotEmpty", ".NotZero", ".IsType")


class Walker:
    def __init__(self, members: Members, place: Place, edges: Edges, sites: GoSites) -> None:
        self._members, self._edges, self._uses, self._sites = members, edges, edges.uses, sites
        self._results: Sequence[Type] = ()
        """Those of the function around the code."""
        self.typer = Typer(members, place, listener=edges)
        self.typer.rules = {
            tree.Assign: self._assign,
            tree.ForEach: self._range,
            tree.Return: self._return,
            tree.Narrow: self._narrow,
            tree.LocalType: self._local_type,
            tree.Operation: self._operation,
            tree.Cast: self._assertion,
            tree.ListOf: self._list_of,
            tree.Closure: self._closure,
            tree.Composite: self._composite,
            tree.Call: self._call,
        }
        self._value, self._denoted, self._slots = self.typer.value, self.typer.denoted, self.typer.slots

    # Statements

    def _assign(self, node: tree.Assign, how: int) -> Type:
        declared = self._denoted(node.type) if node.type else None
        if declared and (not node.values or node.is_constant):
            # `var x T` makes a T, and `var x []T` is there to be filled with them.
            made = t.innermost(declared, through_pointers=False)
            if not self._members.is_interface(made):
                self._edges.on_made(made, node.line)
        start = len(self._uses.file.edges)
        values = self._values(node.values, len(node.targets))
        if all(type(each) is tree.Fresh and each.is_blank for each in node.targets):
            self._only_named(node.values, start)
        for target, value in zip(node.targets, values, strict=False):
            if type(target) is tree.Fresh:
                is_text = declared == t.STRING and type(value) is t.Basic
                own = value if node.is_constant and not declared else t.settled(value)
                wanted = self._slots[target.slot] = declared if declared and not is_text else own
            else:
                wanted = self._value(target)
                if type(target) is tree.Local and (fresher := _after_assignment(wanted, value)):
                    self._slots[target.slot] = fresher
            self._edges.convert(value, wanted, node.line)
        return UNKNOWN

    def _only_named(self, nodes: Sequence[Node], start: int) -> None:
        """A test that drops a function, or asserts that it is there, does not run it. `start` is their first edge."""
        file, plain = self._uses.file, (tree.Name, tree.Imported, tree.Local, tree.Constant)
        if file.role == "test" and all(isinstance(each, plain) for each in nodes):
            edges, named = file.edges, self._edges.functions[-len(nodes) :]
            edges[start:] = [replace(it, basis=Basis.INCIDENTAL) if it.target in named else it for it in edges[start:]]

    def _values(self, nodes: Sequence[Node], count: int) -> Sequence[Type]:
        if len(nodes) != 1:
            return [*map(self._value, nodes), *[UNKNOWN] * (count - len(nodes))]
        only = nodes[0]
        return t.spread(self._call(only, READ, count) if type(only) is tree.Call else self._value(only), count)

    def _range(self, node: tree.ForEach, how: int) -> Type:
        for target, value in zip(node.targets, inference.of_range(self._members, self._value(node.of)), strict=False):
            if type(target) is tree.Fresh:
                self._slots[target.slot] = value
            else:
                self._value(target)
        return UNKNOWN

    def _return(self, node: tree.Return, how: int) -> Type:
        for value, wanted in zip(self._values(node.values, len(self._results)), self._results, strict=False):
            self._edges.convert(value, wanted, node.line)
            if type(value) is Outside:
                self._sites.on_return(value)
        return UNKNOWN

    def _narrow(self, node: tree.Narrow, how: int) -> Type:
        subject, types = self._slots.get(node.subject, UNKNOWN), [self._denoted(each, READ) for each in node.types]
        for each in types:
            self._assert(subject, each, node.line)
        is_one = len(types) == 1 and not (type(node.types[0]) is tree.Name and node.types[0].name == "nil")
        self._slots[node.slot] = types[0] if is_one else subject
        return UNKNOWN

    def _local_type(self, node: tree.LocalType, how: int) -> Type:
        """It has no methods of its own, and no name that a claim could use."""
        self._slots[node.slot] = t.Denotes(t.Either((self._denoted(node.type),)))
        return UNKNOWN

    # Expressions

    def _operation(self, node: tree.Operation, how: int) -> Type:
        start, result = len(self._uses.file.edges), self.typer.operation(node, how)
        self._only_named(node.operands, start)
        return result

    def _assertion(self, node: tree.Cast, how: int) -> Type:
        subject, asserted = self._value(node.of), self._denoted(node.type, READ)
        self._assert(subject, asserted, node.line)
        return asserted

    def _assert(self, subject: Type, asserted: Type, line: int) -> None:
        """An interface can be asked for any other, but only for a concrete type that satisfies it."""
        if type(self._members.underlying(asserted)) not in (t.Interface, Outside, t.Unknown):
            self._edges.need_methods(asserted, subject, line)

    def _list_of(self, node: tree.ListOf, how: int) -> Type:
        if node.length:
            self._value(node.length)
        return self.typer.list_of(node, how)

    def _closure(self, node: tree.Closure, how: int, passed: Sequence[Type] = ()) -> Type:
        function, uses = self._denoted(node.type), self._uses
        assert type(function) is t.Func
        self._slots.update(zip(node.slots, function.parameters + function.results, strict=True))
        for place, (slot, parameter) in enumerate(zip(node.slots, function.parameters, strict=False)):
            if place < len(passed):
                self._slots[slot] = passed[place]
            elif how == DECLARED and type(parameter) is Outside:
                self._slots[slot] = self._sites.on_parameter(place, parameter)
        outer = self._results, uses.is_starting
        self._results, uses.is_starting = function.results, uses.is_starting and how == CALLED
        for step in node.steps:
            self._value(step)
        self._results, uses.is_starting = outer
        return function

    def _composite(self, node: tree.Composite, how: int, implied: Type = UNKNOWN) -> Type:
        whole, typer = self._denoted(node.type) if node.type else implied, self.typer
        made = t.pointee(whole)
        if node.type and type(made) is Outside:
            self._edges.on_outside(made.name.removesuffix("()"), node.line, CALLED)
            self._sites.on_call(CallSite(typer, node, made))
        self._edges.on_made(made, node.line)
        shape = self._members.underlying(made)
        if type(shape) is t.Record and node.elements and not any(each.key for each in node.elements):
            self._fill(made, shape, node)
        for place, element in enumerate(node.elements):
            key, word = element.key, element.word
            wanted: Type = shape if type(shape) is Outside else UNKNOWN
            line = key.line if type(key) is tree.Name else node.line
            if isinstance(shape, t.Slice | t.Map):
                wanted = shape.item
                if key:
                    self._element(key, shape.key if type(shape) is t.Map else t.INT, line)
            elif type(shape) is t.Record and (word or place < len(shape.fields)):
                wanted = typer.member(made, word or shape.fields[place].name, line)
            elif key and (type(key) is not tree.Name or typer.symbols(typer.place.package, key.name)):
                self._value(key)  # in a type that we do not know, a word may be a field or a constant
            elif word and node.type and type(shape) is Outside:
                self._edges.use_name(f"{shape.name}.{word}", line, 0)
            self._element(element.value, wanted, line)
        return whole

    def _fill(self, made: Type, shape: t.Record, node: tree.Composite) -> None:
        """A literal without keys depends on every field, also on one that it has no value for."""
        count = len(node.elements)
        for field in shape.fields[count:]:
            self.typer.member(made, field.name, node.line)
        if count != len(shape.fields) and type(made) is Named and len(self._members.packages.definitions(made)) == 1:
            self._edges.refute(claims.Fills(made, count), made.package, node.line)

    def _element(self, node: Node, wanted: Type, line: int) -> None:
        if type(node) is tree.Composite and node.type is None:
            self._composite(node, READ, wanted)
        elif type(node) is not tree.Constant:
            self._edges.convert(self._value(node), wanted, line)

    # Calls

    def _call(self, node: tree.Call, how: int, expected: int = 0) -> Type:
        """`expected` is how many results it must give; 0 for any."""
        edges, start = self._edges, len(self._edges.functions)
        edges.called = None
        callee = self._value(node.callee, CALLED)
        called = edges.called if isinstance(node.callee, tree.Name | tree.Imported | tree.Select) else None
        self._uses.count_call(is_resolved=callee != UNKNOWN)
        site = CallSite(self.typer, node, callee)
        if type(callee) is Outside:
            return self._call_outside(node, callee, site)
        site.targets = edges.functions[start:][-1:] if edges.called else ()
        arguments = self._arguments(node, site)
        self._sites.on_call(site)
        function = self._members.underlying(callee)
        if type(function) is t.Func:
            given = inference.flattened(arguments)
            for pair in zip(given, inference.parameters_for(function, len(given), spreads=node.spreads), strict=False):
                edges.convert(*pair, node.line)
            if function.variables:
                solved = inference.type_arguments(self._members, function, arguments, spreads=node.spreads)
                edges.on_instantiated(function, [solved[each.name] for each in function.variables], node.line)
            if called:
                self._check(called, node, callee, arguments, expected)
        elif type(callee) is t.Denotes and arguments:
            self._conversion(arguments[0], callee.type, node.line)
        elif callee == t.Builtin("append") and not node.spreads:
            for argument in arguments[1:]:
                edges.convert(argument, inference.of_index(self._members, arguments[0]), node.line)
        return self.typer.result(node, callee, arguments)

    def _arguments(self, node: tree.Call, site: CallSite) -> list[Type]:
        functions = self._edges.functions
        for each in node.arguments:
            if type(each) is tree.Closure:
                site.add(self._closure(each, READ, self._sites.closure_parameters(site)), self._uses.sources)
            else:
                start = len(functions)
                site.add(self._value(each), functions[start:])
        return site.types

    def _conversion(self, value: Type, wanted: Type, line: int) -> None:
        """One struct converts to another only while they have the same fields."""
        self._edges.convert(value, wanted, line)
        one, other = (self._members.underlying(t.pointee(each)) for each in (value, wanted))
        if one != other and type(one) is t.Record and type(other) is t.Record:
            self._edges.link_fields(one, line)
            self._edges.link_fields(other, line)

    def _check(self, called: claims.Exists, node: tree.Call, callee: Type, given: list[Type], expected: int) -> None:
        members, package = self._members, called.package
        if type(called.holder) is Named and type(node.callee) is tree.Select:
            own = members.table(called.holder).named.get(called.name, ())
            if callee not in (each.type for each in own):  # it is called as `T.Method(receiver)`
                return
        is_one = len(given) == 1 and type(node.arguments[0]) is not tree.Call and t.is_vague(given[0])
        name_uses = claims.Takes(called, (_ONE_VALUE,) if is_one else tuple(given), node.spreads)
        if not inference.accepts(members, callee, name_uses.arguments, spreads=node.spreads):
            self._edges.refute(name_uses, package, node.line)
        elif expected and not inference.gives(members, callee, expected):
            self._edges.refute(claims.Gives(called, expected), package, node.line)
        elif type(callee) is t.Either and not package.is_library:
            self._edges.need_variants(name_uses, node.line)

    def _call_outside(self, node: tree.Call, callee: Outside, site: CallSite) -> Type:
        start = len(self._uses.file.edges)
        arguments = self._arguments(node, site)
        if callee.name.endswith(_ONLY_INSPECT):
            self._only_named(node.arguments, start)
        for argument in arguments:
            self._edges.convert(argument, callee, node.line)
        if self._uses.file.role == "test" and library.may_start_ours(callee.name, arguments):
            self._uses.guess(RUNS_UNSEEN, node.line)
        if not node.is_uncounted and not callee.name.endswith(")"):
            self._edges.use_name(callee.name, node.line, UseFlag.CALLED, len(arguments))
        result = self._sites.on_call(site)
        return result.as_type() if result else self.typer.result(node, callee, arguments)


def _after_assignment(had: Type, value: Type) -> Type | None:
    """A local keeps its type, but its text, or which router it is, follows what it is given."""
    if t.is_text(had):
        return t.Basic("string", t.text_of(value))
    return value if type(had) is Outside and type(value) is Outside and value.router else None
