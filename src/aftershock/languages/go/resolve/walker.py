"""Walks the steps of one file's declarations, and follows each value to the type that it is used as."""

from collections.abc import Sequence
from functools import cached_property
from typing import Final

from msgspec.structs import replace

from aftershock.languages.go.events import Events
from aftershock.languages.go.lower import nodes as n
from aftershock.languages.go.lower.nodes import Node
from aftershock.languages.go.resolve import breaks, inference, library
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.typer import CALLED, READ
from aftershock.languages.go.resolve.types import UNKNOWN, Named, Outside, Type
from aftershock.languages.go.resolve.uses import Uses
from aftershock.languages.go.routes import Routes, Site
from aftershock.model.graph import RUNS_UNSEEN, Basis, Guess
from aftershock.model.system.surface import Taken

DECLARED: Final = 3
"""How a function's own body is typed."""


class Walker(Uses):
    _results: Sequence[Type] = ()
    _expected = 0
    """How many results the call that is about to be typed must give; 0 for any."""
    _handed: Sequence[Type] = ()
    """What is known of the parameters of the closure that is about to be typed."""

    @cached_property
    def routes(self) -> Routes:
        return Routes(self)

    @cached_property
    def events(self) -> Events:
        return Events(self)

    # Steps

    def _assign(self, node: n.Assign, how: int) -> Type:
        declared = self.denoted(node.type) if node.type else None
        if declared and (not node.values or node.is_constant):
            self._zeroed(declared, node.line)
        start = len(self.file.edges)
        values = self._values(node.values, len(node.targets))
        if all(type(each) is n.Fresh and each.is_blank for each in node.targets):
            self._only_named(node.values, start)
        for target, value in zip(node.targets, values, strict=False):
            if type(target) is n.Fresh:
                is_text = declared == t.Basic("string") and type(value) is t.Basic
                own = value if node.is_constant and not declared else t.settled(value)
                wanted = self.slots[target.slot] = declared if declared and not is_text else own
            else:
                wanted = self.value(target)
                if type(target) is n.Local and (fresher := _after_assignment(wanted, value)):
                    self.slots[target.slot] = fresher
            self.hand_over(value, wanted, node.line)
        return UNKNOWN

    def _only_named(self, nodes: Sequence[Node], start: int) -> None:
        """A test that drops a function, or asserts that it is there, does not run it. `start` is their first edge."""
        if self.file.role == "test" and all(isinstance(it, n.Name | n.Imported | n.Local | n.Constant) for it in nodes):
            edges, named = self.file.edges, self.functions[-len(nodes) :]
            edges[start:] = [replace(it, basis=Basis.INCIDENTAL) if it.target in named else it for it in edges[start:]]

    def _zeroed(self, declared: Type, line: int) -> None:
        """`var x T` makes a T, and `var x []T` is there to be filled with them."""
        while isinstance(declared, t.Slice | t.Map):
            declared = declared.item
        if not self.members.is_interface(declared):
            self.on_made(declared, line)

    def _values(self, nodes: Sequence[Node], count: int) -> Sequence[Type]:
        if len(nodes) != 1:
            return [*map(self.value, nodes), *[UNKNOWN] * (count - len(nodes))]
        self._expected = count if type(nodes[0]) is n.Call else 0
        return self.spread(self.value(nodes[0]), count)

    def _operation(self, node: n.Operation, how: int) -> Type:
        start, result = len(self.file.edges), super()._operation(node, how)
        self._only_named(node.operands, start)
        return result

    def _range(self, node: n.Range, how: int) -> Type:
        for target, value in zip(node.targets, inference.of_range(self.members, self.value(node.of)), strict=False):
            if type(target) is n.Fresh:
                self.slots[target.slot] = value
            else:
                self.value(target)
        return UNKNOWN

    def _return(self, node: n.Return, how: int) -> Type:
        for value, wanted in zip(self._values(node.values, len(self._results)), self._results, strict=False):
            self.hand_over(value, wanted, node.line)
            self.routes.add_result(value, node.line)
        return UNKNOWN

    def _narrow(self, node: n.Narrow, how: int) -> Type:
        types = [self.denoted(each, READ) for each in node.types]
        for each in types:
            self._assert(self.slots.get(node.subject, UNKNOWN), each, node.line)
        is_one = len(types) == 1 and not (type(node.types[0]) is n.Name and node.types[0].name == "nil")
        self.slots[node.slot] = types[0] if is_one else self.slots.get(node.subject, UNKNOWN)
        return UNKNOWN

    def _denote(self, node: n.Denote, how: int) -> Type:
        """It has no methods of its own, and no name that a claim could use."""
        defined = self.denoted(node.type)
        self.slots[node.slot] = t.Denotes(t.Either((defined,)))
        return UNKNOWN

    # Expressions

    def _assertion(self, node: n.Assertion, how: int) -> Type:
        subject, asserted = self.value(node.of), self.denoted(node.type, READ)
        self._assert(subject, asserted, node.line)
        return asserted

    def _assert(self, subject: Type, asserted: Type, line: int) -> None:
        """An interface can be asked for any other, but only for a concrete type that satisfies it."""
        if type(self.members.underlying(asserted)) not in (t.Interface, Outside, t.Unknown):
            self.demand(asserted, subject, line)

    def _list_of(self, node: n.ListOf, how: int) -> Type:
        if node.length:
            self.value(node.length)
        return super()._list_of(node, how)

    def _closure(self, node: n.Closure, how: int) -> Type:
        handed, self._handed = self._handed, ()
        function = self.denoted(node.type)
        assert type(function) is t.Func
        self.slots.update(zip(node.slots, function.parameters + function.results, strict=True))
        self.slots.update(zip(node.slots[: len(function.parameters)], handed, strict=False))
        if how == DECLARED:
            self.slots.update(zip(node.slots, self.routes.parameters(function.parameters), strict=False))
        outer = self._results, self.is_starting
        self._results, self.is_starting = function.results, self.is_starting and how == CALLED
        for step in node.steps:
            self.value(step)
        self._results, self.is_starting = outer
        return function

    def _composite(self, node: n.Composite, how: int, implied: Type = UNKNOWN) -> Type:
        whole = self.denoted(node.type) if node.type else implied
        made = t.pointee(whole)
        if node.type and type(made) is Outside:
            self.on_outside(made.name.removesuffix("()"), node.line, CALLED)
            self.events.add_literal(made, node)
        self.on_made(made, node.line)
        shape = self.members.underlying(made)
        if type(shape) is t.Record and node.elements and not any(word or key for word, key, _ in node.elements):
            self._fill(made, shape, node)
        for place, (word, key, element) in enumerate(node.elements):
            wanted: Type = shape if type(shape) is Outside else UNKNOWN
            line = key.line if type(key) is n.Name else node.line
            if isinstance(shape, t.Slice | t.Map):
                wanted = shape.item
                if key:
                    self._element(key, shape.key if type(shape) is t.Map else t.INT, line)
            elif word and type(shape) is t.Record:
                wanted = self.member(made, word, line, READ)
            elif type(shape) is t.Record and place < len(shape.fields):
                wanted = self.member(made, shape.fields[place].name, line, READ)
            elif key and (type(key) is not n.Name or self.symbols(self.place.package, key.name)):
                self.value(key)  # in a type that we do not know, a word may be a field or a constant
            elif word and node.type and type(shape) is Outside:
                self.take(f"{shape.name}.{word}", line, 0)
            self._element(element, wanted, line)
        return whole

    def _fill(self, made: Type, shape: t.Record, node: n.Composite) -> None:
        """A literal without keys depends on every field, also on one that it has no value for."""
        count = len(node.elements)
        for field in shape.fields[count:]:
            self.member(made, field.name, node.line, READ)
        if count != len(shape.fields) and type(made) is t.Named and len(self.packages.definitions(made)) == 1:
            self.refute(breaks.Fills(made, count), made.package, node.line)

    def _element(self, node: Node, wanted: Type, line: int) -> None:
        if type(node) is n.Composite and node.type is None:
            self._composite(node, READ, wanted)
        elif type(node) is not n.Constant:
            self.hand_over(self.value(node), wanted, line)

    def _call(self, node: n.Call, how: int) -> Type:
        expected, self._expected, self.named = self._expected, 0, None
        start = len(self.functions)
        callee = self.value(node.callee, CALLED)
        called: list[str] = self.functions[start:][-1:] if self.named else []
        named = self.named if isinstance(node.callee, n.Name | n.Imported | n.Select) else None
        self.file.calls += 1
        self.file.resolved_calls += callee != UNKNOWN
        if type(callee) is Outside:
            return self._call_outside(node, callee)
        site = self._site(node, callee)
        arguments = site.arguments
        self.routes.add_own(site, called)
        function = self.members.underlying(callee)
        if type(function) is t.Func:
            given = inference.flattened(arguments)
            wanted = inference.parameters_for(function, len(given), spreads=node.spreads)
            for pair in zip(given, wanted, strict=False):
                self.hand_over(*pair, node.line)
            if function.variables:
                solved = inference.type_arguments(self.members, function, arguments, spreads=node.spreads)
                self.on_instantiated(function, [solved[each.name] for each in function.variables], node.line)
            if named:
                self._check(named, node, callee, arguments, expected)
        elif type(callee) is t.Denotes and arguments:
            self.hand_over(arguments[0], callee.type, node.line)
            self._convert(t.pointee(arguments[0]), t.pointee(callee.type), node.line)
        elif callee == t.Builtin("append") and arguments and not node.spreads:
            for argument in arguments[1:]:
                self.hand_over(argument, inference.of_index(self.members, arguments[0]), node.line)
        return self.result(node, callee, arguments)

    def _convert(self, value: Type, wanted: Type, line: int) -> None:
        """One struct converts to another only while they have the same fields."""
        shapes = [self.members.underlying(each) for each in (value, wanted)]
        if shapes[0] != shapes[1] and all(type(each) is t.Record for each in shapes):
            self.link_fields(value, line)
            self.link_fields(wanted, line)

    def _check(self, named: breaks.Exists, node: n.Call, callee: Type, arguments: list[Type], expected: int) -> None:
        if type(named.holder) is Named and type(node.callee) is n.Select and self._is_unbound(named, callee):
            return
        package = named.holder.package if isinstance(named.holder, Named) else named.holder
        if len(arguments) == 1 and type(node.arguments[0]) is not n.Call and breaks.is_vague(arguments[0]):
            arguments = [breaks.ONE_VALUE]
        if not breaks.takes(self.members, callee, arguments, spreads=node.spreads):
            self.refute(breaks.Takes(named, tuple(arguments), node.spreads), package, node.line)
        elif expected and not breaks.gives(self.members, callee, expected):
            self.refute(breaks.Gives(named, expected), package, node.line)
        elif type(callee) is t.Either and not package.is_library:
            self.need_twins(breaks.Takes(named, tuple(arguments), node.spreads), package, node.line)

    def _is_unbound(self, named: breaks.Exists, callee: Type) -> bool:
        """Whether it is called as `T.Method(receiver)`."""
        assert type(named.holder) is Named
        return callee not in (each.type for each in self.members.table(named.holder).named.get(named.name, ()))

    def _call_outside(self, node: n.Call, callee: Outside) -> Type:
        start = len(self.file.edges)
        site = self._site(node, callee)
        if callee.name.endswith((".NotNil", ".NotEmpty", ".NotZero", ".IsType")):
            self._only_named(node.arguments, start)
        for argument in site.arguments:
            self.hand_over(argument, callee, node.line)
        self.events.add_call(callee, node)
        if self.file.role == "test" and library.may_start_ours(callee.name, site.arguments):
            self.file.guesses += [Guess(source, RUNS_UNSEEN, node.line, True) for source in self.sources]
        if not node.spreads and [*map(type, node.arguments)] != [n.Call] and not callee.name.endswith(")"):
            self.take(callee.name, node.line, Taken.CALLED, len(node.arguments))
        return self.routes.add_outside(site) or self.result(node, callee, site.arguments)

    def _site(self, node: n.Call, callee: Type) -> Site:
        site = Site(callee if type(callee) is Outside else Outside(""), [], [], node.line)
        for each in node.arguments:
            if type(each) is n.Closure:
                self._handed = self.routes.handed_to_closure(site)
            start = len(self.functions)
            site.arguments.append(self.value(each))
            site.functions.append(self.functions[start:] if type(each) is not n.Closure else self.sources)
        return site


def _after_assignment(had: Type, value: Type) -> Type | None:
    """A local keeps its type, but its text, or which router it is, follows what it is given."""
    if type(had) is t.Basic and had.name == "string":
        return t.Basic("string", t.text_of(value))
    return value if type(had) is Outside and type(value) is Outside and value.router else None
