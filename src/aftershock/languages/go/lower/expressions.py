"""Lowers expressions and types to `nodes`, settling which names are local and which are imports."""

from collections.abc import Callable
from typing import Final

from tree_sitter import Node as Syntax

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.go.lower import nodes as n
from aftershock.languages.go.lower.nodes import NUMBER, UNREAD, Node
from aftershock.languages.go.syntax.parser import Source, line_of
from aftershock.languages.protocol import MAX_DEPTH, TooDeepError

_LONGEST_TEXT: Final = 200
_FEW_TEXTS: Final = 8
_CONSTANTS: Final = {
    **dict.fromkeys(("int_literal", "float_literal", "imaginary_literal", "rune_literal", "iota"), NUMBER),
    **dict.fromkeys(("true", "false"), n.Constant("bool")),
    "nil": n.Constant("nil"),
}


class Expressions:
    def __init__(self, source: Source, imports: dict[str, tuple[str, str]]) -> None:
        """`imports` gives, by qualifier, the first two fields of `Imported`."""
        self.source = source
        self.text = source.word
        self.imports = imports
        self.used: set[str] = set()
        """The specifiers that a qualifier has stood for."""
        self.stored: list[tuple[str, Node | None, Node]] = []
        """A field's or a variable's name, the field's holder, and what may be a function that is put there."""
        self.scopes: list[dict[str, int]] = [{}]
        self.known: dict[int, Node] = {}
        """By slot, an expression of the same type."""
        self.slots = 0
        self.depth = 0
        self._handlers: dict[str, Callable[[Syntax], Node]] = {}

    def begin(self) -> None:
        """Start on another top-level declaration."""
        self.scopes, self.known, self.slots = [{}], {}, 0

    def declare(self, name: str) -> int:
        self.slots += 1
        if name != "_":
            self.scopes[-1][name] = self.slots - 1
        return self.slots - 1

    def lower(self, node: Syntax | None) -> Node:
        if node is None:
            return UNREAD
        kind = node.type
        if constant := _CONSTANTS.get(kind):
            return constant
        if (handler := self._handlers.get(kind)) is None:
            handler = self._handlers[kind] = getattr(self, f"_{kind}", self._other)
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooDeepError
        lowered = handler(node)
        self.depth -= 1
        return lowered

    def field(self, node: Syntax, name: str) -> Node:
        return self.lower(node.child_by_field_name(name))

    def optional(self, node: Syntax, name: str) -> Node | None:
        child = node.child_by_field_name(name)
        return self.lower(child) if child else None

    def each(self, node: Syntax | None) -> list[Node]:
        if node and node.type not in ("expression_list", "argument_list", "type_arguments"):
            return [self.lower(node)]
        return [self.lower(child) for child in operands(node)]

    def variables(self, node: Syntax) -> n.Variables:
        declared = operands(node.child_by_field_name("type_parameters"))
        named = [(name, each) for each in declared for name in self.source.names(each)]
        for name, _ in named:
            self.declare(name)
        return [(name, self.field(each, "type")) for name, each in named]

    def signature(self, node: Syntax) -> tuple[n.FuncOf, list[str]]:
        """With the names of the parameters, then of the results."""
        listed, result = node.child_by_field_name("parameters"), node.child_by_field_name("result")
        parameters = self._parameters(listed)
        results = (
            [("_", self.lower(result))] if result and result.type != "parameter_list" else self._parameters(result)
        )
        variadic = any(each.type == "variadic_parameter_declaration" for each in operands(listed))
        lowered = n.FuncOf([type for _, type in parameters], [type for _, type in results], variadic)
        return lowered, [name for name, _ in parameters + results]

    def store(self, name: str, holder: Node | None, value: Node) -> None:
        is_method = type(value) is n.Select and type(value.of) is n.Local
        if is_method or type(value) in (n.Name, n.Imported):
            self.stored.append((name, n.bare(holder, self.known), n.bare(value, self.known)))

    def _parameters(self, node: Syntax | None) -> list[tuple[str, Node]]:
        """All have names or none has, though the grammar can take the first of `a, b, c int` for types."""
        found: list[tuple[str, Node]] = []
        declared = [(each, self.source.names(each)) for each in operands(node)]
        are_named = any(names for _, names in declared)
        waiting: list[str] = []
        for each, names in declared:
            if are_named and not names:
                waiting.append(self.text(each))
                continue
            type = self.field(each, "type")
            type = n.ListOf(type, None) if each.type == "variadic_parameter_declaration" else type
            found += [(name, type) for name in [*waiting, *names] or ["_"]]
            waiting = []
        return found

    def _other(self, node: Syntax) -> Node:
        """Brackets and the like, which stand for what they hold."""
        children = operands(node)
        if len(children) == 1:
            return self.lower(children[0])
        return n.Sliced(UNREAD, [self.lower(child) for child in children])

    def _identifier(self, node: Syntax) -> Node:
        name = self.text(node)
        for scope in reversed(self.scopes):
            if name in scope:
                return n.Local(scope[name])
        return n.Name(name, node.start_point[0] + 1)

    _type_identifier = _package_identifier = _identifier

    def _interpreted_string_literal(self, node: Syntax) -> Node:
        is_short = node.end_byte - node.start_byte <= _LONGEST_TEXT
        return n.Constant("string", self.text(node)[1:-1] if is_short else "\0")

    _raw_string_literal = _interpreted_string_literal

    def _selector_expression(self, node: Syntax) -> Node:
        return self._member(self.field(node, "operand"), node.child_by_field_name("field") or node)

    def _qualified_type(self, node: Syntax) -> Node:
        return self._member(self.field(node, "package"), node.child_by_field_name("name") or node)

    def _member(self, of: Node, name: Syntax) -> Node:
        if type(of) is n.Name and (found := self.imports.get(of.name)):
            self.used.add(found[0])
            return n.Imported(*found, self.text(name), line_of(name))
        return n.Select(of, self.text(name), line_of(name))

    def _call_expression(self, node: Syntax) -> Node:
        callee, listed = self.field(node, "function"), node.child_by_field_name("arguments")
        if types := node.child_by_field_name("type_arguments"):
            callee = n.Index(callee, self.each(types))
        arguments = operands(listed)
        spreads = bool(arguments) and arguments[-1].type == "variadic_argument"
        return n.Call(callee, [self.lower(each) for each in arguments], spreads, line_of(listed or node))

    def _type_conversion_expression(self, node: Syntax) -> Node:
        """The grammar takes the first star of `*(*T)(p)` for part of the type."""
        type, stars = node.child_by_field_name("type"), 0
        while type and type.type == "pointer_type" and stars < MAX_DEPTH:
            type, stars = next(iter(operands(type)), None), stars + 1
        lowered: Node = n.Call(self.lower(type), [self.field(node, "operand")], False, line_of(node))
        for _ in range(stars):
            lowered = n.Unary("*", lowered)
        return lowered

    def _index_expression(self, node: Syntax) -> Node:
        return n.Index(self.field(node, "operand"), [self.field(node, "index")])

    def _generic_type(self, node: Syntax) -> Node:
        return n.Index(self.field(node, "type"), self.each(node.child_by_field_name("type_arguments")))

    def _type_instantiation_expression(self, node: Syntax) -> Node:
        of, *indexes = map(self.lower, operands(node))
        return n.Index(of, indexes)

    def _slice_expression(self, node: Syntax) -> Node:
        of, *bounds = map(self.lower, operands(node))
        return n.Sliced(of, bounds)

    def _type_assertion_expression(self, node: Syntax) -> Node:
        return n.Assertion(self.field(node, "operand"), self.field(node, "type"), line_of(node))

    def _unary_expression(self, node: Syntax) -> Node:
        return n.Unary(self.source.field(node, "operator"), self.field(node, "operand"))

    def _binary_expression(self, node: Syntax) -> Node:
        """A long chain leans to the left, and is walked without recursion."""
        links, left = [], node
        while left.type == "binary_expression" and (inner := left.child_by_field_name("left")):
            links.append(left)
            left = inner
        links.reverse()
        terms = [self.lower(left) if links else UNREAD, *(self.field(link, "right") for link in links)]
        return n.Operation([self.source.field(link, "operator") for link in links], terms, line_of(node))

    def _composite_literal(self, node: Syntax) -> Node:
        return self._literal_value(node.child_by_field_name("body") or node, self.field(node, "type"))

    def _literal_value(self, node: Syntax, type: Node | None = None, implied: Node | None = None) -> Node:
        holder = type or implied
        inner = holder.item if isinstance(holder, n.ListOf | n.MapOf) else None
        elements: list[tuple[str, Node | None, Node]] = []
        for child in operands(node):
            if child.type != "keyed_element":
                elements.append(("", None, self._element(child, inner)))
                continue
            key, value = child.child_by_field_name("key"), child.child_by_field_name("value")
            named, lowered = self._element(key, None), self._element(value, inner)
            word = self.text(key) if isinstance(named, n.Name | n.Local) else ""
            elements.append((word, named, lowered))
            if word and holder and not inner:
                self.store(word, n.Composite(holder, [], 0), lowered)
        is_short = len(elements) <= _FEW_TEXTS and last_name(inner) == "string"  # it may name topics
        if inner and not is_short and all(isinstance(value, n.Constant) and not key for _, key, value in elements):
            elements = []  # a table of numbers or texts uses nothing
        return n.Composite(type, elements, line_of(node))

    def _element(self, node: Syntax | None, implied: Node | None) -> Node:
        child = node.named_child(0) if node and node.named_child_count else None
        if child is None or child.type != "literal_value":
            return self.lower(child)
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooDeepError
        lowered = self._literal_value(child, None, implied)
        self.depth -= 1
        return lowered

    def _pointer_type(self, node: Syntax) -> Node:
        return n.Unary("*", self._other(node))

    def _slice_type(self, node: Syntax) -> Node:
        return n.ListOf(self.field(node, "element"), None)

    def _array_type(self, node: Syntax) -> Node:
        return n.ListOf(self.field(node, "element"), self.field(node, "length"))

    _implicit_length_array_type = _array_type

    def _map_type(self, node: Syntax) -> Node:
        return n.MapOf(self.field(node, "key"), self.field(node, "value"), line_of(node))

    def _channel_type(self, node: Syntax) -> Node:
        return n.ChanOf(self.field(node, "value"))

    def _function_type(self, node: Syntax) -> Node:
        return self.signature(node)[0]

    def _negated_type(self, node: Syntax) -> Node:
        return n.Terms([self._other(node)])

    def _type_elem(self, node: Syntax) -> Node:
        terms = [self.lower(child) for child in operands(node)]
        return terms[0] if len(terms) == 1 else n.Terms(terms)

    _type_constraint = _type_elem

    def _struct_type(self, node: Syntax) -> Node:
        fields: list[tuple[str, Node, bool]] = []
        for each in members(node):
            type = self.field(each, "type")
            if names := self.source.names(each):
                fields += [(name, type, False) for name in names]
            else:
                is_pointer = self.text(each).startswith("*")
                fields.append((last_name(type), n.Unary("*", type) if is_pointer else type, True))
        return n.StructOf(fields)

    def _interface_type(self, node: Syntax) -> Node:
        methods = [each for each in operands(node) if each.type == "method_elem"]
        embedded = [self.lower(each) for each in operands(node) if each.type != "method_elem"]
        return n.InterfaceOf([(self.source.field(each, "name"), self.signature(each)[0]) for each in methods], embedded)


def members(node: Syntax | None) -> list[Syntax]:
    """The declarations of a struct's fields, or of an interface's methods."""
    if node and node.type == "struct_type":
        return [each for listed in operands(node) for each in operands(listed)]
    return [each for each in operands(node) if each.type == "method_elem"]


def last_name(node: Node | None) -> str:
    """Of a type such as `*store.Cache[K]`; "" if it has none."""
    while isinstance(node, n.Index | n.Unary):
        node = node.of
    return node.name if isinstance(node, n.Name | n.Imported | n.Select) else ""
