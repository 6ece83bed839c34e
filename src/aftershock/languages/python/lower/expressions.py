"""Lowers Python expressions, and the targets of assignments."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from tree_sitter import Node

from aftershock.languages.common import topics
from aftershock.languages.common.lower.builder import FactsBuilder
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.protocol import MAX_DEPTH, TooDeepError
from aftershock.languages.python.frameworks import CALL_RULES, SENDERS, follow_call, follow_handed
from aftershock.languages.python.frameworks.injection import injected
from aftershock.languages.python.frameworks.sites import Site
from aftershock.languages.python.library import STANDARD_MODULES
from aftershock.languages.python.lower import operators
from aftershock.languages.python.lower.annotations import read_type
from aftershock.languages.python.lower.calls import SPECIAL_CALLS, lower_special_call
from aftershock.languages.python.syntax.parser import PLAIN_NAMES, Source, by_kind_id, kind_id
from aftershock.model.facts import (
    FIRST_REGISTER,
    NOTHING,
    OUTSIDE,
    UNKNOWN,
    Access,
    CallKind,
    Form,
    Parameter,
    Passing,
    Trait,
    Type,
)

_DOTTED_PATH = re.compile(
    rb"([\w-]++ ?= ?(?=[\w.]++:))?"
    rb"(?P<path>[A-Za-z_]\w*(\.[A-Za-z_]\w*)*[.:][A-Za-z_]\w*(\.[A-Za-z_]\w*)*)"
)
"""An entry point has its name in front."""
_DOT, _COLON = b".:"
# A flat collection of numbers, and of strings that cannot be dotted paths.
_ONLY_LITERALS = re.compile(rb"""[\[({](?:\s*+(?:"[^"\\.:]*+"|'[^'\\.:]*+'|\d[\d.]*+)[,:]?+)++\s*+[\])}]""")
IDENTIFIER, ATTRIBUTE, CALL = map(kind_id, ("identifier", "attribute", "call"))
_ARGUMENT_LIST, _KEYWORD_ARGUMENT = map(kind_id, ("argument_list", "keyword_argument"))
_SPLATS = frozenset(map(kind_id, ("list_splat", "dictionary_splat")))
EXTRAS = frozenset(map(kind_id, ("comment", "line_continuation")))
_NOT_POSITIONAL = _SPLATS | EXTRAS | {_KEYWORD_ARGUMENT}
_CALLS_WITH_RULES = SPECIAL_CALLS | CALL_RULES.keys()
SEQUENCE_TARGETS = frozenset({"pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list"})
WRAPPED_TARGETS = frozenset({"parenthesized_expression", "as_pattern_target", "list_splat_pattern", "list_splat"})
_IMPORTED = re.compile(rb"""(?:^["']+|\n|\\n|;)[ \t]*(?:import|from) ([A-Za-z_]\w*)""")
_PRIVATE_METHOD = re.compile(rb"def (_[A-Za-z]\w*)\(\s*(?:self|cls)\b")
_LABELS = frozenset({"__name__", "__qualname__", "__doc__", "__module__", "__annotations__", "__defaults__"})
_INSPECTORS = {
    **dict.fromkeys("callable isinstance issubclass id repr str type print".split(), 1),  # noqa: SIM905
    **dict.fromkeys("signature getdoc getsource isfunction isclass iscoroutinefunction".split(), 1),  # noqa: SIM905
    **dict.fromkeys("assertTrue assertIsNotNone assertIsInstance assertIn assertNotIn".split(), 1),  # noqa: SIM905
    **dict.fromkeys("assertIs assertIsNot assertEqual assertNotEqual".split(), 2),  # noqa: SIM905
}
"""Functions that do not call their first arguments, each with how many."""

Defaults = Sequence[tuple[str, Node]]


class Expressions:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text
        self.build = FactsBuilder(source.whole())
        self.imported: dict[str, str] = {}
        """The dotted name behind each imported one, for recognising the functions of libraries."""
        self.probed: set[str] = set()
        """Members whose existence the file has tested, so that using them proves nothing."""
        self.mentions_django = b"django" in self.text or b"rest_framework" in self.text
        self.depth = 0

    @cached_property
    def private_methods(self) -> frozenset[bytes]:
        return frozenset(_PRIVATE_METHOD.findall(self.text))

    def value(self, node: Node) -> int:
        return _HANDLERS[node.kind_id](self, node)

    def inspected(self, node: Node) -> int:
        """A value that is only looked at, as in `assert callable(f)`."""
        names = self.source.dotted(node)
        if not names and node.kind_id == ATTRIBUTE and (name := self.source.word(node.children[-1])) not in self.probed:
            return self.build.member(
                self.value(node.children[0]), name, self.source.line(node.children[-1]), CallKind.INSPECTED
            )
        if not names or not self.probed.isdisjoint(names) or not _LABELS.isdisjoint(names):
            return self.value(node)
        return self.build.path(names, self.source.line(node), CallKind.INSPECTED)

    def qualified(self, node: Node) -> str:
        """A dotted name with its import spelled out: `mock.patch` gives `unittest.mock.patch`."""
        names = self.source.dotted(node)
        return ".".join([self.imported.get(names[0], names[0]), *names[1:]]) if names else ""

    def annotation(self, node: Node | None) -> Type | None:
        if node is None:
            return None
        text = self.source.word(node)
        type = read_type(text, self.build, self.source.line(node))
        return injected(self, node, type) if "(" in text else type

    def bind(self, target: Node, value: int, type: Type | None = None) -> None:
        """Assign to a name, a member, an item or a pattern of them."""
        build = self.build
        if target.kind_id == IDENTIFIER:
            name = self.text[target.start_byte : target.end_byte].decode()
            if type is not None:
                build.declare(name, type=type)
            build.set_local(name, value)
        elif (kind := target.type) == "attribute":
            parts = target.children
            line = self.source.line(parts[-1])
            build.store_member(self.value(parts[0]), self.source.word(parts[-1]), value, line, type)
        elif kind == "subscript":
            holder, *_ = [self.value(part) for part in target.named_children]
            build.store_item(holder, value, self.source.line(target))
        elif kind in SEQUENCE_TARGETS or kind in WRAPPED_TARGETS:
            self.depth += 1
            if self.depth > MAX_DEPTH:
                raise TooDeepError
            item = build.item(value, Access.UNPACK, self.source.line(target)) if kind in SEQUENCE_TARGETS else value
            for part in operands(target):
                self.bind(part, value if part.type in ("list_splat_pattern", "list_splat") else item)
            self.depth -= 1

    def parameters(self, node: Node | None) -> tuple[list[Parameter], Defaults]:
        """A function's parameters, and the defaults by name."""
        parameters: list[Parameter] = []
        defaults = []
        passing = Passing.EITHER
        for part in node.named_children if node else ():
            kind, type, default = part.type, None, None
            if kind in ("typed_parameter", "default_parameter", "typed_default_parameter"):
                type = self.annotation(part.child_by_field_name("type"))
                default = part.child_by_field_name("value")
                part = part.children[0]
                kind = part.type
            if kind == "identifier":
                parameters.append(Parameter(self.source.word(part), passing, default is not None, type))
                if default is not None:
                    defaults.append((parameters[-1].name, default))
            elif kind in ("list_splat_pattern", "dictionary_splat_pattern"):
                rest = Passing.REST if kind == "list_splat_pattern" else Passing.REST_KEYWORDS
                items = Type(Form.ITEMS, (), (type,)) if type else None
                parameters.append(Parameter(self.source.word(part.children[-1]), rest, True, items))
                passing = Passing.KEYWORD
            elif kind == "keyword_separator":
                passing = Passing.KEYWORD
            elif kind == "positional_separator":
                parameters = [Parameter(p.name, Passing.POSITION, p.optional, p.type) for p in parameters]
        return parameters, defaults

    def apply_defaults(self, defaults: Defaults, line: int) -> None:
        """Inside a function, let each parameter also hold its default."""
        for name, node in defaults:
            # `def f(x=x)` means the `x` outside, which the parameter now hides.
            with self.build.outside_parameters():
                value = self.value(node)
            if value >= FIRST_REGISTER:
                self.build.assign(name, self.build.union((self.build.name(name, line), value)))

    def narrow(self, test: Node, *, holds: bool = True) -> None:
        """Apply what an `isinstance` test tells, when it holds or when it does not."""
        if self.text.find(b"isinstance(", test.start_byte, test.end_byte) < 0:
            return
        for _ in range(MAX_DEPTH):
            kind = test.type
            if kind == "not_operator" or kind == "parenthesized_expression":
                holds ^= kind == "not_operator"
                test = operands(test)[0]
            elif kind == "boolean_operator" and holds == any(part.type == "and" for part in test.children):
                left, right = operands(test)
                self.narrow(right, holds=holds)
                test = left
            else:
                break
        if holds and kind == "call" and self.text.startswith(b"isinstance(", test.start_byte):
            arguments = operands(test.children[-1])
            if len(arguments) == 2 and arguments[0].type == "identifier":
                classes, line = self.source.word(arguments[1]), self.source.line(test)
                type = read_type(classes.replace(",", "|"), self.build, line)
                self.build.narrow(self.source.word(arguments[0]), type, line)

    def arguments(self, node: Node, inspected: int = 0) -> tuple[list[int], list[str], int]:
        """The registers of a call's arguments, the names of the keyword ones, and `CallKind.SPREAD` if it applies."""
        if node.kind_id != _ARGUMENT_LIST:
            return [self.value(node)], [], 0
        values: list[int] = []
        keywords: list[str] = []
        how = 0
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooDeepError
        for argument in node.named_children:
            kind = argument.kind_id
            if kind not in _NOT_POSITIONAL:
                value = self.inspected(argument) if len(values) < inspected else _HANDLERS[kind](self, argument)
                if not how and not keywords:
                    values.append(value)
            elif kind == _KEYWORD_ARGUMENT:
                parts = argument.children
                keywords.append(self.source.word(parts[0]))
                values.append(self.value(parts[-1]))
            elif kind in _SPLATS:
                self.value(argument)
                how = CallKind.SPREAD
        self.depth -= 1
        return values, keywords, how

    def _identifier(self, node: Node) -> int:
        name = self.text[node.start_byte : node.end_byte].decode()
        if name in SENDERS:
            follow_handed(self, name, node)
        return self.build.name(name, self.source.line(node))

    def _parts(self, node: Node) -> int:
        """Any other syntax: its parts are used, and its value is not the repository's."""
        for child in node.named_children:
            self.value(child)
        return OUTSIDE

    def _call(self, node: Node) -> int:
        """Most calls are of a plain dotted name and have no rule, so they need no node for the callee."""
        arguments = node.child(1)
        if arguments and arguments.kind_id == _ARGUMENT_LIST:
            names = PLAIN_NAMES[self.text[node.start_byte : arguments.start_byte]]
            if names and names[-1] not in _CALLS_WITH_RULES and self.probed.isdisjoint(names):
                line = self.source.line(node)
                callee = self._path(names, line, CallKind.CALLEE)
                if arguments.child_count == 2:
                    return self.build.call(callee, (), line)
                values, keywords, how = self.arguments(arguments, _INSPECTORS.get(names[-1], 0))
                return self.build.call(callee, values, line, keywords, how)
        return self._chain(node)

    def _attribute(self, node: Node) -> int:
        names = PLAIN_NAMES[self.text[node.start_byte : node.end_byte]]
        if names and names[-1] in SENDERS:
            follow_handed(self, names[-1], node)
        if names and self.probed.isdisjoint(names):
            return self._path(names, self.source.line(node))
        return self._chain(node)

    def _path(self, names: Sequence[str], line: int, how: int = 0) -> int:
        if _LABELS.isdisjoint(names) or names[0] in _LABELS:
            return self.build.path(names, line, how)
        end = next(position for position, name in enumerate(names) if name in _LABELS)
        register = self.build.path(names[:end], line, CallKind.INSPECTED)
        for name in names[end:-1]:
            register = self.build.member(register, name, line)
        return self.build.member(register, names[-1], line, how)

    def _chain(self, node: Node) -> int:
        """`a.b(c).d`, lowered in a loop since fluent chains run long."""
        links = []
        while (kind := node.kind_id) == CALL or kind == ATTRIBUTE:
            parts = node.children
            node = parts[0]
            links.append((kind == CALL, node, parts[-1]))
        build, register, line = self.build, self.value(node), 0
        name = self.source.word(node) if kind == IDENTIFIER else ""
        while links:
            is_call, head, tail = links.pop()
            if not is_call:
                name, line = self.source.word(tail), self.source.line(tail)
                how = CallKind.CALLEE if links and links[-1][0] else 0
                register = build.member(register, name, line, how | CallKind.GUARDED if name in self.probed else how)
                continue
            line = line or self.source.line(tail)
            special = lower_special_call(self, name, head, tail, line) if name in SPECIAL_CALLS else None
            if special is None:
                values, keywords, how = self.arguments(tail, _INSPECTORS.get(name, 0))
                special = build.call(register, values, line, keywords, how)
                if name in CALL_RULES:
                    special = follow_call(Site(self, name, head, tail, values, line), special)
            register, name = special, ""
        return register

    def _string(self, node: Node) -> int:
        text = self.text[node.start_byte : node.end_byte]
        if text[0] not in b"\"'":
            for part in node.named_children:
                if part.type == "interpolation":
                    self.value(part)
        elif (_DOT in text or _COLON in text) and (path := _DOTTED_PATH.fullmatch(text[1:-1])):
            top, *names = path["path"].decode().replace(":", ".").split(".")
            if top not in STANDARD_MODULES:
                return self.build.spelled(top, names, self.source.line(node))
        elif text[1:2] == b"_" and text[1:-1] in self.private_methods and self.build.level == "function":
            # A method that spells the name of a private one tells it to code which will call it.
            self.build.prefixed(self.build.receiver(), text[1:-1].decode(), self.source.line(node))
        elif b"import " in text:
            for top in sorted({name.decode() for name in _IMPORTED.findall(text)} - STANDARD_MODULES):
                self.build.spelled(top, [topics.SOURCE], self.source.line(node))
        return OUTSIDE

    def _interpolation(self, node: Node) -> int:
        value, *rest = operands(node)
        method = "__repr__" if any(self.source.word(part) == "!r" for part in rest) else "__str__"
        self.build.implicit(self.value(value), method, (), self.source.line(node))
        for part in rest:
            self.value(part)
        return OUTSIDE

    def _subscript(self, node: Node) -> int:
        parts = node.named_children
        holder = self.value(parts[0])
        for part in parts[1:]:
            self.value(part)
        item = self.build.item(holder, Access.INDEX, self.source.line(node))
        return holder if parts[-1].type == "slice" else item

    def _inner(self, node: Node) -> int:
        return self.build.union([self.value(part) for part in node.named_children])

    def _splat(self, node: Node) -> int:
        return self.build.item(self._inner(node), Access.ITERATE, self.source.line(node))

    def _collection(self, node: Node) -> int:
        if _ONLY_LITERALS.fullmatch(self.text, node.start_byte, node.end_byte):
            return OUTSIDE
        return self.build.collection([_HANDLERS[part.kind_id](self, part) for part in node.named_children])

    def _pair(self, node: Node) -> int:
        parts = node.children
        self.value(parts[0])
        return self.value(parts[-1])

    def _comprehension(self, node: Node) -> int:
        body, *clauses = operands(node)
        with self.build.block():
            for clause in clauses:
                parts = operands(clause)
                if clause.type == "for_in_clause":
                    source = self.build.union([self.value(part) for part in parts[1:]])
                    self.bind(parts[0], self.build.item(source, Access.ITERATE, self.source.line(clause)))
                elif parts:
                    self.value(parts[0])
                    self.narrow(parts[0])
            return self.build.collection([self.value(body)])

    def _conditional(self, node: Node) -> int:
        chosen, test, otherwise = operands(node)[:3]
        self.value(test)
        mark = self.build.begin_branch()
        self.narrow(test)
        value = self.value(chosen)
        self.build.end_branch(mark, leaves=True)
        return self.build.union((value, self.value(otherwise)))

    def _lambda(self, node: Node) -> int:
        parameters, defaults = self.parameters(node.child_by_field_name("parameters"))
        with self.build.function(None, parameters) as key:
            self.apply_defaults(defaults, self.source.line(node))
            self.build.returns(self.value(node.children[-1]))
        return self.build.closure(key)

    def _walrus(self, node: Node) -> int:
        parts = node.children
        name, value = self.source.word(parts[0]), self.value(parts[-1])
        self.build.declare(name, hoist=True)
        self.build.assign(name, value)
        return value

    def _yield(self, node: Node) -> int:
        self.build.add_traits(Trait.GENERATOR)
        delegates = node.child_count > 1 and node.children[1].type == "from"
        self.build.yields(self._splat(node) if delegates else self._inner(node))
        return UNKNOWN


_Handler = Callable[[Expressions, Node], int]


def _counting_depth(handler: _Handler) -> _Handler:
    def lower(code: Expressions, node: Node) -> int:
        code.depth += 1
        if code.depth > MAX_DEPTH:
            raise TooDeepError
        register = handler(code, node)
        code.depth -= 1
        return register

    return lower


# These nest only by way of arguments or of the other kinds, which count the depth.
_FLAT: dict[str, _Handler] = {
    "identifier": Expressions._identifier,
    "attribute": Expressions._attribute,
    "call": Expressions._call,
    "string": Expressions._string,
    **dict.fromkeys(("integer", "float", "true", "false"), lambda self, node: OUTSIDE),
    **dict.fromkeys(("none", "ellipsis", "comment", "line_continuation"), lambda self, node: NOTHING),
}
_NESTING: dict[str, _Handler] = {
    **dict.fromkeys(("interpolation", "format_expression"), Expressions._interpolation),
    "subscript": Expressions._subscript,
    "parenthesized_expression": Expressions._inner,
    "await": Expressions._inner,
    "type": Expressions._inner,
    "list_splat": Expressions._splat,
    "dictionary_splat": Expressions._splat,
    "parenthesized_list_splat": Expressions._inner,
    **dict.fromkeys(("list", "tuple", "set", "dictionary", "expression_list", "pattern_list"), Expressions._collection),
    "pair": Expressions._pair,
    "keyword_argument": lambda self, node: self.value(node.children[-1]),
    **dict.fromkeys(
        ("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression"),
        Expressions._comprehension,
    ),
    "conditional_expression": Expressions._conditional,
    "boolean_operator": operators.lower_boolean,
    "binary_operator": operators.lower_binary,
    "comparison_operator": operators.lower_comparison,
    "unary_operator": operators.lower_unary,
    "lambda": Expressions._lambda,
    "named_expression": Expressions._walrus,
    "yield": Expressions._yield,
    "ERROR": lambda self, node: UNKNOWN,
}
_HANDLERS = by_kind_id(
    _FLAT | {kind: _counting_depth(handler) for kind, handler in _NESTING.items()}, _counting_depth(Expressions._parts)
)
