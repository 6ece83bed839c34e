"""Lowers Go's statements, expressions and types to a `tree`, settling which names are local and which are imports.

A function's body becomes a flat list of steps over numbered slots, since control flow does not change what names mean.
"""

from collections.abc import Mapping
from typing import ClassVar, Final

from tree_sitter import Node as Syntax

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.tree import UNREAD, Node, last_name
from aftershock.languages.common.lower.typed import Lowering
from aftershock.languages.common.nesting import MAX_DEPTH
from aftershock.languages.common.resolve.scopes import Scopes
from aftershock.languages.common.syntax.trees import has_child, operands
from aftershock.languages.go.lower.declared import bare
from aftershock.languages.go.syntax.parser import Source, line_of, specs
from aftershock.model.wiring.text import HOLE

_LONGEST_TEXT: Final = 200
_FEW_TEXTS: Final = 8
_NUMBERS: Final = ("int_literal", "float_literal", "imaginary_literal", "rune_literal", "iota")
_SCOPES: Final = frozenset(
    {"block", "for_statement", "expression_switch_statement", "expression_case", "default_case", "communication_case"}
)
_GROUPS: Final = frozenset(
    {"statement_list", "expression_statement", "expression_list", "labeled_statement", "for_clause", "ERROR"}
    | {"go_statement", "defer_statement", "select_statement", "inc_statement", "dec_statement"}
)
_IDLE: Final = frozenset(
    {"label_name", "comment", "empty_statement"}
    | {"break_statement", "continue_statement", "goto_statement", "fallthrough_statement"}
)


class Bodies(Lowering):
    constants: ClassVar[Mapping[str, Node]] = {
        **dict.fromkeys(_NUMBERS, tree.Constant("number")),
        **dict.fromkeys(("true", "false"), tree.Constant("bool")),
        "nil": tree.Constant("nil"),
    }

    def __init__(self, source: Source, imports: dict[str, tuple[str, str]]) -> None:
        """`imports` gives, by qualifier, the first two fields of `Imported`."""
        super().__init__()
        self.source, self.text, self.imports = source, source.word, imports
        self.used: set[str] = set()
        """The specifiers that a qualifier has stood for."""
        self.stored: list[tuple[str, Node | None, Node]] = []
        """A field's or a variable's name, the field's holder, and what may be a function that is put there."""
        self.begin()

    def begin(self) -> None:
        """Start on another top-level declaration."""
        self.scopes, self.slots = Scopes[int](), 0
        self.known: dict[int, Node] = {}
        """By slot, an expression of the same type."""

    def declare(self, name: str) -> int:
        self.slots += 1
        if name != "_":
            self.scopes.declare(name, self.slots - 1)
        return self.slots - 1

    def listed(self, node: Syntax | None) -> list[Node]:
        is_one = node and node.type not in ("expression_list", "argument_list", "type_arguments")
        return [self.lower(node)] if is_one else self.children(node)

    def other(self, node: Syntax) -> Node:
        """Brackets and the like, which stand for what they hold."""
        children = self.children(node)
        return children[0] if len(children) == 1 else tree.Sliced(UNREAD, children)

    def _store(self, name: str, holder: Node | None, value: Node) -> None:
        is_method = type(value) is tree.Select and type(value.of) is tree.Local
        if is_method or type(value) in (tree.Name, tree.Imported):
            self.stored.append((name, bare(holder, self.known), bare(value, self.known)))

    # Functions

    def variables(self, node: Syntax) -> list[tree.Field]:
        declared = operands(node.child_by_field_name("type_parameters"))
        named = [(name, each) for each in declared for name in self.source.names(each)]
        for name, _ in named:
            self.declare(name)
        return [tree.Field(name, self.field(each, "type")) for name, each in named]

    def signature(self, node: Syntax) -> tuple[tree.FuncOf, list[str]]:
        """With the names of the parameters, then of the results."""
        listed, result = node.child_by_field_name("parameters"), node.child_by_field_name("result")
        parameters = self._parameters(listed)
        is_bare = result and result.type != "parameter_list"
        results = [("_", self.lower(result))] if is_bare else self._parameters(result)
        variadic = any(each.type == "variadic_parameter_declaration" for each in operands(listed))
        lowered = tree.FuncOf([type for _, type in parameters], [type for _, type in results], variadic)
        return lowered, [name for name, _ in parameters + results]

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
            type = tree.ListOf(type, None) if each.type == "variadic_parameter_declaration" else type
            found += [(name, type) for name in [*waiting, *names] or ["_"]]
            waiting = []
        return found

    def function(self, node: Syntax) -> tuple[tree.Closure, list[str]]:
        """With the names of its parameters and results."""
        type, names = self.signature(node)
        self.scopes.open()
        slots = [self.declare(name) for name in names]
        self.known.update(zip(slots, (tree.Cast(UNREAD, each) for each in type.parameters), strict=False))
        steps: list[Node] = []
        for child in operands(node.child_by_field_name("body")):
            self._add(child, steps)
        self.scopes.close()
        return tree.Closure(type, slots, steps), names

    def _on_func_literal(self, node: Syntax) -> Node:
        return self.function(node)[0]

    # Statements

    def _add(self, node: Syntax, steps: list[Node]) -> None:
        kind = node.type
        self.descend()
        if kind in _GROUPS:
            for child in node.named_children:
                self._add(child, steps)
        elif kind in _SCOPES:
            self.scopes.open()
            for child in node.named_children:
                self._add(child, steps)
            self.scopes.close()
        elif add := getattr(self, f"_add_{kind}", None):
            add(node, steps)
        elif kind not in _IDLE and type(step := self.lower(node)) not in (tree.Local, tree.Constant):
            steps.append(step)
        self.depth -= 1

    def _add_if_statement(self, node: Syntax, steps: list[Node]) -> None:
        """A chain of `else if` can be long, and is walked without recursion."""
        opened = 0
        link: Syntax | None = node
        while link and link.type == "if_statement":
            if link.child_by_field_name("initializer"):
                self.scopes.open()
                opened += 1
            for field in ("initializer", "condition", "consequence"):
                if child := link.child_by_field_name(field):
                    self._add(child, steps)
            link = link.child_by_field_name("alternative")
        if link:
            self._add(link, steps)
        self.scopes.close(opened)

    def _add_type_switch_statement(self, node: Syntax, steps: list[Node]) -> None:
        self.scopes.open()
        if initializer := node.child_by_field_name("initializer"):
            self._add(initializer, steps)
        subject, alias = self.declare("_"), self.source.field(node, "alias") or "_"
        steps.append(tree.Assign([tree.Fresh(subject)], [self.field(node, "value")], line_of(node)))
        for case in (each for each in operands(node) if each.type in ("type_case", "default_case")):
            types = self.each(each for each in case.children_by_field_name("type") if each.is_named)
            self.scopes.open()
            steps.append(tree.Narrow(self.declare(alias), subject, types, line_of(case)))
            for child in operands(case):
                if child.type == "statement_list":
                    self._add(child, steps)
            self.scopes.close()
        self.scopes.close()

    def _add_assignment_statement(self, node: Syntax, steps: list[Node]) -> None:
        values = self.listed(node.child_by_field_name("right"))
        targets = self._targets(node)
        operator = self.source.field(node, "operator")
        if operator not in ("", "=") and targets and values:
            values = [tree.Operation([operator[:-1]], [targets[0], values[0]], line_of(node))]
        for target, value in zip(targets, values, strict=True) if len(targets) == len(values) else ():
            if isinstance(target, tree.Select | tree.Name):
                self._store(target.name, target.of if isinstance(target, tree.Select) else None, value)
        if values and targets and isinstance(targets[0], tree.Fresh):
            self.known[targets[0].slot] = values[0]
        steps.append(tree.Assign(targets, values, line_of(node)))

    _add_short_var_declaration = _add_receive_statement = _add_assignment_statement

    def _add_range_clause(self, node: Syntax, steps: list[Node]) -> None:
        of = self.field(node, "right")
        steps.append(tree.ForEach(self._targets(node), of))

    def _targets(self, node: Syntax) -> list[Node]:
        left, scopes = operands(node.child_by_field_name("left")), self.scopes
        if node.type == "assignment_statement" or not has_child(node, ":="):
            return [self._fresh("_") if self.text(each) == "_" else self.lower(each) for each in left]
        return [tree.Local(scopes[it]) if scopes.is_innermost(it) else self._fresh(it) for it in map(self.text, left)]

    def _fresh(self, name: str) -> tree.Fresh:
        return tree.Fresh(self.declare(name), name == "_")

    def _add_send_statement(self, node: Syntax, steps: list[Node]) -> None:
        target = tree.Unary("<-", self.field(node, "channel"))
        steps.append(tree.Assign([target], [self.field(node, "value")], line_of(node)))

    def _add_return_statement(self, node: Syntax, steps: list[Node]) -> None:
        if values := [value for child in operands(node) for value in self.listed(child)]:
            steps.append(tree.Return(values, line_of(node)))

    def _add_var_declaration(self, node: Syntax, steps: list[Node]) -> None:
        is_constant = node.type == "const_declaration"
        type: Node | None = None
        values: list[Node] = []
        for spec in specs(node):
            if not is_constant or spec.child_by_field_name("value"):
                type, values = self.optional(spec, "type"), self.listed(spec.child_by_field_name("value"))
            targets = [self._fresh(name) for name in self.source.names(spec)]
            if targets and (type or values):
                self.known[targets[0].slot] = tree.Cast(UNREAD, type) if type else values[0]
            steps.append(tree.Assign([*targets], values, line_of(spec), type, is_constant))

    _add_const_declaration = _add_var_declaration

    def _add_type_declaration(self, node: Syntax, steps: list[Node]) -> None:
        for spec in specs(node):
            slot = self.declare(self.source.field(spec, "name"))
            self.scopes.open()
            self.variables(spec)
            steps.append(tree.LocalType(slot, self.field(spec, "type")))
            self.scopes.close()

    # Expressions

    def _on_identifier(self, node: Syntax) -> Node:
        name = self.text(node)
        return tree.Local(self.scopes[name]) if name in self.scopes else tree.Name(name, line_of(node))

    _on_type_identifier = _on_package_identifier = _on_identifier

    def _on_interpreted_string_literal(self, node: Syntax) -> Node:
        is_short = node.end_byte - node.start_byte <= _LONGEST_TEXT
        return tree.Constant("string", self.text(node)[1:-1] if is_short else HOLE)

    _on_raw_string_literal = _on_interpreted_string_literal

    def _on_selector_expression(self, node: Syntax) -> Node:
        return self._member(self.field(node, "operand"), node.child_by_field_name("field") or node)

    def _on_qualified_type(self, node: Syntax) -> Node:
        return self._member(self.field(node, "package"), node.child_by_field_name("name") or node)

    def _member(self, of: Node, name: Syntax) -> Node:
        if type(of) is tree.Name and (found := self.imports.get(of.name)):
            self.used.add(found[0])
            return tree.Imported(*found, self.text(name), line_of(name))
        return tree.Select(of, self.text(name), line_of(name))

    def _on_call_expression(self, node: Syntax) -> Node:
        callee, listed = self.field(node, "function"), node.child_by_field_name("arguments")
        if types := node.child_by_field_name("type_arguments"):
            callee = tree.Index(callee, self.listed(types))
        arguments = operands(listed)
        spreads = bool(arguments) and arguments[-1].type == "variadic_argument"
        return _call(callee, self.each(arguments), line_of(listed or node), spreads=spreads)

    def _on_type_conversion_expression(self, node: Syntax) -> Node:
        """The grammar takes the first star of `*(*T)(p)` for part of the type."""
        type, stars = node.child_by_field_name("type"), 0
        while type and type.type == "pointer_type" and stars < MAX_DEPTH:
            type, stars = next(iter(operands(type)), None), stars + 1
        lowered = _call(self.lower(type), [self.field(node, "operand")], line_of(node), spreads=False)
        for _ in range(stars):
            lowered = tree.Unary("*", lowered)
        return lowered

    def _on_index_expression(self, node: Syntax) -> Node:
        return tree.Index(self.field(node, "operand"), [self.field(node, "index")])

    def _on_generic_type(self, node: Syntax) -> Node:
        return tree.Index(self.field(node, "type"), self.listed(node.child_by_field_name("type_arguments")))

    def _on_type_instantiation_expression(self, node: Syntax) -> Node:
        of, *indexes = self.children(node)
        return tree.Index(of, indexes)

    def _on_slice_expression(self, node: Syntax) -> Node:
        of, *bounds = self.children(node)
        return tree.Sliced(of, bounds)

    def _on_type_assertion_expression(self, node: Syntax) -> Node:
        return tree.Cast(self.field(node, "operand"), self.field(node, "type"), line_of(node))

    def _on_unary_expression(self, node: Syntax) -> Node:
        return tree.Unary(self.source.field(node, "operator"), self.field(node, "operand"))

    def _on_binary_expression(self, node: Syntax) -> Node:
        """A long chain leans to the left, and is walked without recursion."""
        links, left = [], node
        while left.type == "binary_expression" and (inner := left.child_by_field_name("left")):
            links.append(left)
            left = inner
        links.reverse()
        terms = [self.lower(left) if links else UNREAD, *(self.field(link, "right") for link in links)]
        return tree.Operation([self.source.field(link, "operator") for link in links], terms, line_of(node))

    def _on_composite_literal(self, node: Syntax) -> Node:
        return self._on_literal_value(node.child_by_field_name("body") or node, self.field(node, "type"))

    def _on_literal_value(self, node: Syntax, type: Node | None = None, implied: Node | None = None) -> Node:
        holder = type or implied
        inner = holder.item if isinstance(holder, tree.ListOf | tree.MapOf) else None
        elements = []
        for child in operands(node):
            if child.type != "keyed_element":
                elements.append(tree.Element(self._element(child, inner)))
                continue
            key, value = child.child_by_field_name("key"), child.child_by_field_name("value")
            named, lowered = self._element(key, None), self._element(value, inner)
            word = self.text(key) if isinstance(named, tree.Name | tree.Local) else ""
            elements.append(tree.Element(lowered, named, word))
            if word and holder and not inner:
                self._store(word, tree.Composite(holder, [], 0), lowered)
        is_short = len(elements) <= _FEW_TEXTS and last_name(inner) == "string"  # it may name topics
        if inner and not is_short and all(isinstance(it.value, tree.Constant) and not it.key for it in elements):
            elements = []  # a table of numbers or texts uses nothing
        return tree.Composite(type, elements, line_of(node))

    def _element(self, node: Syntax | None, implied: Node | None) -> Node:
        child = node.named_child(0) if node and node.named_child_count else None
        if child is None or child.type != "literal_value":
            return self.lower(child)
        self.descend()
        lowered = self._on_literal_value(child, None, implied)
        self.depth -= 1
        return lowered

    # Types

    def _on_pointer_type(self, node: Syntax) -> Node:
        return tree.Unary("*", self.other(node))

    def _on_slice_type(self, node: Syntax) -> Node:
        return tree.ListOf(self.field(node, "element"), None)

    def _on_array_type(self, node: Syntax) -> Node:
        return tree.ListOf(self.field(node, "element"), self.field(node, "length"))

    _on_implicit_length_array_type = _on_array_type

    def _on_map_type(self, node: Syntax) -> Node:
        return tree.MapOf(self.field(node, "key"), self.field(node, "value"), line_of(node))

    def _on_channel_type(self, node: Syntax) -> Node:
        return tree.ChanOf(self.field(node, "value"))

    def _on_function_type(self, node: Syntax) -> Node:
        return self.signature(node)[0]

    def _on_negated_type(self, node: Syntax) -> Node:
        return tree.Terms([self.other(node)])

    def _on_type_elem(self, node: Syntax) -> Node:
        terms = self.children(node)
        return terms[0] if len(terms) == 1 else tree.Terms(terms)

    _on_type_constraint = _on_type_elem

    def _on_struct_type(self, node: Syntax) -> Node:
        fields = []
        for each in members(node):
            type = self.field(each, "type")
            if names := self.source.names(each):
                fields += [tree.Field(name, type) for name in names]
            else:
                is_pointer = self.text(each).startswith("*")
                fields.append(tree.Field(last_name(type), tree.Unary("*", type) if is_pointer else type, True))
        return tree.StructOf(fields)

    def _on_interface_type(self, node: Syntax) -> Node:
        embedded = self.each(each for each in operands(node) if each.type != "method_elem")
        methods = [tree.Field(self.source.field(each, "name"), self.signature(each)[0]) for each in members(node)]
        return tree.InterfaceOf(methods, embedded)


def members(node: Syntax | None) -> list[Syntax]:
    """The declarations of a struct's fields, or of an interface's methods."""
    if node and node.type == "struct_type":
        return [each for listed in operands(node) for each in operands(listed)]
    return [each for each in operands(node) if each.type == "method_elem"]


def _call(callee: Node, arguments: list[Node], line: int, *, spreads: bool) -> Node:
    """`f(g())` passes all of g's results."""
    is_uncounted = spreads or (len(arguments) == 1 and type(arguments[0]) is tree.Call)
    return tree.Call(callee, arguments, line, (), spreads, is_uncounted)
