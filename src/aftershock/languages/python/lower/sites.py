"""Presents Python's calls, decorators and definitions to the rules of frameworks."""

import re
from collections.abc import Mapping, Sequence
from itertools import repeat

from tree_sitter import Node

from aftershock.languages.common.lower.builder import FactsBuilder
from aftershock.languages.common.lower.lowering import BaseLowering
from aftershock.languages.common.sites import COMPUTED_NAME, Matcher, SiteKind, Subject
from aftershock.languages.common.sites.expressions import (
    ADDRESS_NAME,
    Expression,
    Strings,
    Syntax,
    lazy,
)
from aftershock.languages.common.sites.nodes import NodeExpression, NodeSites
from aftershock.languages.common.syntax.trees import around, operands
from aftershock.languages.python.syntax.assignments import SEQUENCES, assigned, entered
from aftershock.languages.python.syntax.parser import Source, unwrap
from aftershock.model.facts import NOTHING, Ref
from aftershock.model.wiring.text import HOLE, Reference, Text

_SYNTAX = {
    "string": Syntax.STRING,
    **dict.fromkeys(("concatenated_string", "+"), Syntax.SUM),
    "%": Syntax.FORMAT,
    "conditional_expression": Syntax.CHOICE,
    "boolean_operator": Syntax.FALLBACK,
    **dict.fromkeys(("identifier", "attribute"), Syntax.NAME),
    "call": Syntax.CALL,
    **dict.fromkeys(SEQUENCES, Syntax.LIST),
    "dictionary": Syntax.MAP,
    **dict.fromkeys(("list_splat", "dictionary_splat"), Syntax.SPREAD),
    "class_definition": Syntax.CLASS,
    **dict.fromkeys(("assignment", "augmented_assignment"), Syntax.ASSIGNMENT),
    **dict.fromkeys(("default_parameter", "typed_default_parameter"), Syntax.DEFAULT),
}
_IN_TEST = re.compile(r"(\A|\.)test_|Tests?(Case)?\.")
_PERCENT_FIELD = re.compile(r"%(?:\(\w+\))?[sdri]")
_FORMAT_FIELD = re.compile(r"\{[^{}]*\}")
_UNCHANGED = frozenset({"rstrip", "strip", "lstrip", "removesuffix", "encode"})


class PythonSites(NodeSites[Source]):
    def __init__(self, code: BaseLowering[Source, FactsBuilder], matcher: Matcher, imported: Mapping[str, str]) -> None:
        super().__init__(code, matcher, _Expression)
        self.imported = imported
        self.passed_names = matcher.names(SiteKind.PASSED)
        self.wanted_string = matcher.pattern(SiteKind.STRING).match
        self._variables, self._values = matcher.names(SiteKind.VARIABLE), matcher.pattern(SiteKind.VALUE)

    @property
    def is_in_test(self) -> bool:
        return bool(_IN_TEST.search(self.build.owner))

    def call(self, name: str, node: Node, values: Sequence[int], line: int) -> list[int]:
        """Returns the call's further values. That of a decorator is presented as the decorator."""
        if self.text.endswith(b"@", 0, node.start_byte):
            return []
        return self.present(SiteKind.CALL, name, _Expression(self, node, values=values), line)

    def passed(self, name: str, function: Node) -> None:
        """As in `assertRaises(Error, run, "sync")` or `partial(client.get)`."""
        if (written := function.parent) is not None and written.type == "argument_list":
            call, nodes = _Expression(self, function), operands(written)
            call.syntax, call.callee_node, call.argument_nodes = (
                Syntax.CALL,
                function,
                nodes[nodes.index(function) + 1 :],
            )
            self.present(SiteKind.PASSED, name, call, call.line)

    def computed_method(self, holder: Node, line: int) -> None:
        """`getattr(holder, name)`, with the arguments of the call that it is the callee of, if any."""
        getter = holder.parent and holder.parent.parent
        outer = getter and getter.parent
        call = _Expression(self, holder)
        call.syntax, call.callee_node = Syntax.CALL, holder
        call.receiver, call.receiver_code = self.expression(holder), call.code
        call.argument_nodes = _argument_nodes(outer) if outer and outer.children[0] == getter else []
        self.present(SiteKind.CALL, COMPUTED_NAME, call, line)

    def written(self, kind: SiteKind, node: Node, subject: Subject) -> None:
        """A decorator, or a call in an annotation."""
        expression = self.expression(node)
        if expression.name in self.matcher.names(kind):
            self.present(kind, expression.name, expression, expression.line, subject)

    def variable(self, title: str, value: Node | None, register: int, line: int) -> list[int]:
        """Returns its further values."""
        kinds = [SiteKind.VARIABLE] if title in self._variables else []
        if value is not None and self._values.match(self.text, value.start_byte):
            kinds.append(SiteKind.VALUE)
        return [
            it
            for kind in kinds
            for it in self.present(kind, title, self.expression(value), line, Subject(title, register))
        ]

    def result(self, title: str, value: Node) -> None:
        if self.matcher.pattern(SiteKind.RESULT).match(self.text, value.start_byte):
            self.present(SiteKind.RESULT, title, self.expression(value), self.code.line(value), Subject(title))


def _argument_nodes(node: Node) -> list[Node]:
    written = node.child_by_field_name("superclasses" if node.type == "class_definition" else "arguments")
    return operands(written) if written and written.type == "argument_list" else []


class _Expression(NodeExpression[PythonSites]):
    KINDS, BINARY, MEMBERS, INTERPOLATION = _SYNTAX, "binary_operator", ("attribute",), "interpolation"
    unwrap = staticmethod(unwrap)

    def value(self) -> int:
        return self.file.code.value(self.node) if self.names else NOTHING

    @lazy
    def qualified(self) -> str:
        names = self.names
        return ".".join([self.file.imported.get(names[0], names[0]), *names[1:]]) if names else ""

    @lazy
    def ref(self) -> Ref:
        names, build = self.names, self.file.build
        return build.ref(names) if names and names[0] not in ("self", "cls") and not build.is_local(names[0]) else ()

    @lazy
    def assigned(self) -> Sequence[Expression]:
        source = self.file.source
        return [*map(self.wrap, assigned(source, self.node) or entered(source, self.node))] if self.names else ()

    @lazy
    def argument_nodes(self) -> list[Node]:
        return _argument_nodes(self.node)

    @lazy
    def arguments(self) -> Sequence[Expression]:
        nodes = self.argument_nodes
        # Where some are spread, the registers do not line up with the nodes.
        registers = self.values if len(self.values) == len(nodes) else repeat(NOTHING)
        return [
            self.wrap(node.children[-1], self.file.source.word(node.children[0]), register)
            if node.type == "keyword_argument"
            else self.wrap(node, "", register)
            for node, register in zip(nodes, registers, strict=False)
        ]

    @lazy
    def parts(self) -> Sequence[Expression]:
        parts = self.written_parts()
        if self.syntax is Syntax.FORMAT:
            return [parts[0], *parts[-1].items]
        return parts[::2] if self.syntax is Syntax.CHOICE else parts  # without the condition

    @lazy
    def entries(self) -> Sequence[Expression]:
        entries = []
        for statement in operands(self.node.child_by_field_name("body")) if self.syntax is Syntax.CLASS else ():
            inner = (operands(statement) or [statement])[0] if statement.type == "expression_statement" else statement
            name, value = (inner.child_by_field_name(it) for it in ("left", "right"))
            if inner.type == "class_definition":
                entries.append(self.wrap(inner, self.file.source.field(inner, "name")))
            elif inner.type == "assignment" and name and name.type == "identifier" and value:
                entries.append(self.wrap(value, self.file.source.word(name)))
        for pair in operands(self.node) if self.syntax is Syntax.MAP else ():
            if pair.type == "pair":
                key = self.wrap(pair.children[0])
                entries.append(entry := self.wrap(pair.children[-1], key.literal or ""))
                entry.key = key
        return entries

    @lazy
    def holder(self) -> Expression:
        return self.wrap(around(self.node, ("class_definition",)))

    @lazy
    def enclosing(self) -> Sequence[Expression]:
        found, node = list[Expression](), self.node.parent
        while node is not None and not node.type.endswith(("statement", "definition")):
            if not found or _SYNTAX.get(node.type) in (Syntax.CALL, Syntax.ASSIGNMENT):
                found.append(outer := _Expression(self.file, node))
                if outer.syntax is Syntax.ASSIGNMENT:
                    outer.name = self.file.source.word(node.children[0])
            node = node.parent
        return found

    def spell(self, strings: Strings) -> list[Text] | None:
        if self.syntax is Syntax.FORMAT:
            return _formatted(strings, self.parts[0], _PERCENT_FIELD, self.parts[1:])
        if self.syntax is Syntax.CALL and self.name == "format" and self.receiver:
            return _formatted(strings, self.receiver, _FORMAT_FIELD, [self.argument(0)])
        if self.syntax is Syntax.CALL:
            return self._likely_result(strings) if strings.assumes else []
        is_enum_value = strings.assumes and len(self.names) > 2 and self.name == "value" and self.ref
        return [Text.of(Reference(self.ref[:-1]))] if is_enum_value else None

    def _likely_result(self, strings: Strings) -> list[Text]:
        first, second = self.argument(0), self.argument(1)
        if self.name in _UNCHANGED:
            return strings.of(self.receiver)
        if self.name == "urljoin" and len(self.arguments) == 2:
            return strings.join((strings.of(first), [Text.of("/")], strings.of(second)))
        if self.callee.code.endswith(("getenv", "environ.get")):
            return strings.of(second)
        if ADDRESS_NAME.search(self.name):  # a helper such as `api_url(path)` adds a base that we do not know
            return [Text.of(HOLE, path) for path in strings.of(first) if str(path).startswith("/")]
        return []


def _formatted(
    strings: Strings, template: Expression, field: re.Pattern[str], values: Sequence[Expression]
) -> list[Text]:
    """Only a leading field is looked up: later ones are ids, which fit any route."""
    has_base = strings.assumes and field.match(str(strings.of(template)[0]))
    return strings.format(template, field, values[:1] if has_base else ())
