"""Presents JavaScript's calls, decorators, keys and top-level names to the rules of frameworks."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

from tree_sitter import Node

from aftershock.languages.common.lower.lowering import BaseLowering
from aftershock.languages.common.sites import Matcher, SiteKind, Subject
from aftershock.languages.common.sites.expressions import (
    ADDRESS_NAME,
    MISSING,
    Expression,
    Given,
    Strings,
    Syntax,
    is_address,
    lazy,
)
from aftershock.languages.common.sites.nodes import NodeExpression, NodeSites
from aftershock.languages.common.syntax.trees import around, operands
from aftershock.languages.javascript.syntax.parser import DECLARATIONS, FUNCTIONS, Source, unwrap
from aftershock.model.facts import MODULE, NOTHING, Ref, Trait, Type
from aftershock.model.wiring.text import HOLE, Text

_CLASSES = frozenset({"class_declaration", "abstract_class_declaration", "enum_declaration"})
_ALL_FUNCTIONS = FUNCTIONS | {"method_definition", "function_declaration"}
_SYNTAX = {
    **dict.fromkeys(("string", "template_string"), Syntax.STRING),
    "+": Syntax.SUM,
    **dict.fromkeys(("||", "??", "&&"), Syntax.FALLBACK),
    "ternary_expression": Syntax.CHOICE,
    **dict.fromkeys(("identifier", "shorthand_property_identifier", "member_expression"), Syntax.NAME),
    "type_identifier": Syntax.NAME,
    **dict.fromkeys(("call_expression", "new_expression"), Syntax.CALL),
    "array": Syntax.LIST,
    "object": Syntax.MAP,
    "spread_element": Syntax.SPREAD,
    **dict.fromkeys(_ALL_FUNCTIONS, Syntax.FUNCTION),
    **dict.fromkeys(_CLASSES, Syntax.CLASS),
    "program": Syntax.MODULE,
}
_UNCHANGED = frozenset({"toString", "trim", "replace", "href"})
_HOLD_NOTHING = frozenset(
    {"import_statement", "expression_statement", "type_alias_declaration", "interface_declaration"}
)
_BOUND = ("parameters", "parameter", "left")
_DOTTED = re.compile(r"[\w$.]+")
_QUOTED = re.compile(r"\{?[`']([^`']*)[`']\}?")
_FIELD = re.compile(r"\$?\{[^{}]*\}")
_MAX_VALUES = 4


class JavaScriptSites(NodeSites[Source]):
    def __init__(
        self, code: BaseLowering[Source, Any], matcher: Matcher, imported: Mapping[str, tuple[str, str]]
    ) -> None:
        super().__init__(code, matcher, _Expression)
        self.imported = imported
        self._any_call = matcher.pattern(SiteKind.ANY_CALL)

    @property
    def is_in_test(self) -> bool:
        owner = self.build.declarations.get(self.build.owner)
        return bool(owner and owner.traits & (Trait.CASE | Trait.SUITE))

    def kinds_of_call(self, name: str, arguments: Sequence[Node]) -> list[SiteKind]:
        """Those that some rule wants a call to be presented as. Every call is put to this."""
        kinds, fits = [SiteKind.CALL] if name in self.calls else [], self._any_call.match
        if arguments and (fits(self.text, arguments[0].start_byte) or fits(self.text, arguments[-1].start_byte)):
            kinds.append(SiteKind.ANY_CALL)
        return kinds

    def call(
        self,
        kind: SiteKind,
        name: str,
        node: Node,
        callee: Node,
        values: Sequence[int],
        types: Sequence[Type],
        line: int,
        result: int,
    ) -> int:
        """Returns its value, which rules add to or replace. `values` are the arguments before any that is spread."""
        call = _Expression(self, node, register=result, values=values)
        call.callee_node, call.type_arguments = callee, types
        further = self.present(kind, name, call, line)
        return self.build.union((call.register, *further))

    def decorated(self, name: str, decorators: Sequence[Node], node: Node) -> None:
        """A method or a class, by its qualified name."""
        written = [self.expression(operands(decorator)[0]) for decorator in decorators]
        for each in written:
            if each.name in self.matcher.names(SiteKind.DECORATOR):
                self.present(SiteKind.DECORATOR, each.name, each, each.line, self._subject(name, node, written))
        if written and node.type in _CLASSES and self.matcher.wants(SiteKind.PARAMETER, "", self):
            self._parameters(name, node, self._subject(name, node, written))

    def _parameters(self, name: str, node: Node, holder: Subject) -> None:
        members = operands(node.child_by_field_name("body"))
        for method in (each for each in members if self.source.field(each, "name") == "constructor"):
            for each in operands(method.child_by_field_name("parameters")):
                marks = [self.expression(operands(it)[0]) for it in each.children if it.type == "decorator"]
                type = next(iter(operands(each.child_by_field_name("type"))), None)
                type = type.children[0] if type and type.type == "generic_type" else type
                subject = Subject(self.source.field(each, "pattern"), decorators=marks, holder=holder)
                self.present(SiteKind.PARAMETER, subject.title, self.expression(type), self.code.line(each), subject)

    def _subject(self, name: str, node: Node, decorators: Sequence[Expression]) -> Subject:
        title = self.source.field(node, "name")
        if node.type not in _ALL_FUNCTIONS:
            return Subject(title, is_class=True, decorators=decorators)
        holder = node.parent and node.parent.parent
        outer = (
            it for each in (holder, holder and holder.parent) if each for it in each.children_by_field_name("decorator")
        )
        marks = [self.expression(operands(decorator)[0]) for decorator in outer]
        cls = holder and Subject(self.source.field(holder, "name"), is_class=True, decorators=marks)
        return Subject(title, self.build.closure(name), decorators=decorators, holder=cls)

    def module(self) -> None:
        self.present(SiteKind.MODULE, "", self.expression(self.source.root), 1)
        for found in self.matcher.pattern(SiteKind.KEY).finditer(self.text):
            name = re.split(rb"\W", found[0], maxsplit=1)[0].decode()
            if self.matcher.wants(SiteKind.KEY, name, self) and (value := self._value_of(name, found.start())):
                with self.build.owned_by(self._owner_at(found.start())):
                    self.present(SiteKind.KEY, name, value, value.line)

    def attribute(self, tag: str, name: str, value: str, line: int) -> None:
        """One of a component's markup, whose value is text with fields, or a string in code."""
        if self.matcher.wants(SiteKind.KEY, name := name.lstrip(":"), self):
            quoted = _QUOTED.fullmatch(value)
            given, element = Given(_FIELD.sub(HOLE, quoted[1] if quoted else value)), Given(tag)
            given.head, given.enclosing, element.name = value, [element], tag
            self.present(SiteKind.KEY, name, given, line)

    def _value_of(self, key: str, at: int) -> Expression:
        """Of the key or the attribute that starts at an offset, if one does."""
        node = self.source.root.descendant_for_byte_range(at, at + len(key))
        if node is None or node.end_byte - node.start_byte != len(key):
            return MISSING
        if node.type == "shorthand_property_identifier":
            return self.expression(node)
        node = node.parent if node.type == "string_fragment" else node
        holder = node and node.parent
        if holder is None or holder.type not in ("pair", "jsx_attribute") or holder.children[0] != node:
            return MISSING
        value = holder.children[-1]
        return self.expression(next(iter(operands(value)), None) if value.type == "jsx_expression" else value)

    def _owner_at(self, at: int) -> str:
        """The innermost definition around an offset."""
        index = bisect_right(self._starts, at, key=lambda it: it[0])
        owner = self.build.declarations[self._starts[index - 1][1] if index else MODULE]
        while owner.parent and not any(span.start_byte <= at < span.end_byte for span in owner.spans):
            owner = self.build.declarations[owner.parent]
        return owner.name

    @lazy
    def _starts(self) -> list[tuple[int, str]]:
        named = (it for it in self.build.declarations.values() if it.name != MODULE)
        return sorted((span.start_byte, it.name) for it in named for span in it.spans)

    @lazy
    def top_level(self) -> Sequence[Expression]:
        return self.expression(self.source.root).entries

    @lazy
    def top_declarators(self) -> dict[str, Node]:
        return {self.source.field(each, "name"): each for each in _declarators(self.source.root)}


def _declarators(block: Node) -> Iterator[Node]:
    for statement in block.named_children:
        declaration = statement.child_by_field_name("declaration") or statement
        yield from operands(declaration) if declaration.type in DECLARATIONS else ()


class _Variable(NamedTuple):
    is_local: bool
    declarator: Node | None = None
    """None for a parameter or an import."""


class _Expression(NodeExpression[JavaScriptSites]):
    KINDS, BINARY, INTERPOLATION = _SYNTAX, "binary_expression", "template_substitution"
    MEMBERS = ("member_expression", "subscript_expression")
    unwrap = staticmethod(unwrap)

    def value(self) -> int:
        return self.file.code.value(self.node) if _DOTTED.fullmatch(self.code) else NOTHING

    @lazy
    def qualified(self) -> str:
        names = self.names
        return ".".join(filter(None, (*self.file.imported.get(names[0], names[:1]), *names[1:]))) if names else ""

    @lazy
    def ref(self) -> Ref:
        """`this.base` is known by the name of its class and its own."""
        if self.syntax is Syntax.NAME and self.receiver_code == "this":
            holder = around(self.node, _CLASSES)
            return (self.file.source.field(holder, "name"), self.name) if holder else ()
        return tuple(self.names) if self.names and not self._variable.is_local else ()

    @lazy
    def _variable(self) -> _Variable:
        """The one that its first name means. This is read from the syntax, since a rule may ask after the lowering."""
        name, source, use = self.names[0], self.file.source, self.node

        def binds(node: Node, *fields: str) -> bool:
            patterns = (source.field(node, field) for field in fields)
            return any(name in written and name in re.findall(r"[\w$]+", written) for written in patterns)

        scope = use.parent
        while scope is not None:
            if (
                scope.type == "statement_block"
                and source.text.find(name.encode(), scope.start_byte, use.start_byte) >= 0
            ):
                if declarator := next((each for each in _declarators(scope) if binds(each, "name")), None):
                    return _Variable(True, declarator)
            elif (scope.type in _ALL_FUNCTIONS or scope.type == "for_in_statement") and binds(scope, *_BOUND):
                return _Variable(True)
            scope = scope.parent
        return _Variable(False, self.file.top_declarators.get(name))

    @lazy
    def is_fixed(self) -> bool:
        declarator = self._variable.declarator if len(self.names) == 1 else None
        return bool(declarator and declarator.parent and declarator.parent.children[0].type == "const")

    @lazy
    def is_parameter(self) -> bool:
        return len(self.names) == 1 and self._variable == _Variable(True)

    @lazy
    def taken_from(self) -> Expression:
        declarator = self._variable.declarator if len(self.names) == 1 else None
        is_pattern = declarator and declarator.children[0].type == "object_pattern"
        return self.wrap(declarator.child_by_field_name("value")) if declarator and is_pattern else MISSING

    @lazy
    def enclosing(self) -> Sequence[Expression]:
        """Only the map that holds it as a value or in a list, or the name of the element whose attribute it is."""
        node = around(self.node, ("object", "jsx_opening_element", "jsx_self_closing_element"))
        return [self.wrap(node and (node.child_by_field_name("name") or node))]

    @lazy
    def assigned(self) -> Sequence[Expression]:
        """What it is set to before this use."""
        declarator, use = self._variable.declarator if len(self.names) == 1 else None, self.node.start_byte
        if declarator is None or declarator.children[0].type != "identifier" or declarator.end_byte > use:
            return ()
        source, name = self.file.source, self.name.encode()
        values, at = [declarator.child_by_field_name("value")], use if self.is_fixed else declarator.end_byte
        while (at := source.text.find(b" " + name + b" = ", at, use) + 1) > 0:
            target = source.root.descendant_for_byte_range(at, at + len(name))
            if target and target.parent and target.parent.type == "assignment_expression":
                values.append(target.parent.child_by_field_name("right"))
        return [self.wrap(value) for value in values if value and value.end_byte <= use][-_MAX_VALUES:]

    @lazy
    def arguments(self) -> Sequence[Expression]:
        written = self.node.child_by_field_name("arguments")
        nodes = operands(written) if written and written.type == "arguments" else []
        return [self.wrap(node, "", it) for node, it in zip(nodes, chain(self.values, repeat(NOTHING)), strict=False)]

    @lazy
    def parameter_count(self) -> int:
        return len(operands(self.node.child_by_field_name("parameters")))

    @lazy
    def result(self) -> Expression:
        body = self.node.child_by_field_name("body")
        if body is None or body.type != "statement_block":
            return self.wrap(body)
        *before, last = operands(body) or [body]
        is_only = last.type == "return_statement" and all(each.type in DECLARATIONS for each in before)
        return self.wrap(next(iter(operands(last)), None)) if is_only else MISSING

    @lazy
    def parts(self) -> Sequence[Expression]:
        parts = self.written_parts()
        return [option for option in parts[1:] if option.head != "null"] if self.syntax is Syntax.CHOICE else parts

    @lazy
    def entries(self) -> Sequence[Expression]:
        holder = self.node.child_by_field_name("body") if self.syntax is Syntax.CLASS else self.node
        return [*self._entries_of(holder)]

    def _entries_of(self, holder: Node | None) -> Iterator[Expression]:
        source = self.file.source
        for node in operands(holder):
            if (kind := node.type) in _HOLD_NOTHING:
                continue
            value = node.child_by_field_name("value")
            if kind == "export_statement" and value:
                yield self.wrap(value, "default")
            elif kind == "export_statement" or kind in DECLARATIONS:
                yield from self._entries_of(node)
            elif kind == "shorthand_property_identifier":
                yield self.wrap(node, source.word(node))
            elif kind == "method_definition" and source.field(node, "name") == "constructor":
                yield from self._fields_set_in(node)
            elif value or kind in _ALL_FUNCTIONS or kind in _CLASSES:
                keys = filter(None, map(node.child_by_field_name, ("key", "name", "property")))
                yield from (self.wrap(value or node, source.key(key)) for key in islice(keys, 1))

    def _fields_set_in(self, constructor: Node) -> Iterator[Expression]:
        for statement in operands(constructor.child_by_field_name("body")):
            parts = operands(operands(statement)[0]) if statement.type == "expression_statement" else []
            target = self.wrap(parts[0]) if len(parts) == 2 else MISSING
            if target.syntax is Syntax.NAME and target.receiver_code == "this":
                yield self.wrap(parts[1], target.name)

    def spell(self, strings: Strings) -> list[Text] | None:
        if not strings.assumes:
            return None
        if self.syntax is Syntax.FALLBACK:  # after an id, a default would make a parameter seem a literal segment
            return [text for text in strings.of(self.parts[-1]) if "/" in str(text) or HOLE in str(text)]
        if self.name in _UNCHANGED and self.receiver:
            return strings.of(self.receiver)
        return self._likely_result(strings) if self.syntax is Syntax.CALL else None

    def _likely_result(self, strings: Strings) -> list[Text]:
        first = strings.of(self.argument(0))
        if self.callee.code == "URL" and len(self.arguments) == 2 and str(first[0]).startswith("/"):
            return strings.join((strings.of(self.arguments[1]), first))
        if is_address(first[0]) or (first[0].leading_reference and len(self.callee.names) == 1):
            # A helper such as `apiUrl(path)` adds a base that we do not know.
            return [Text.of(HOLE, path) for path in first] if ADDRESS_NAME.search(self.callee.code) else []
        return (
            strings.of(self.callee) if self.callee.syntax is Syntax.NAME else []
        )  # a function that returns a constant
