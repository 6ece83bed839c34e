"""Lowers Java's statements, expressions and types to a `tree`. What names nothing, and has no type, is dropped."""

from collections.abc import Mapping
from typing import ClassVar, Final, Protocol

from tree_sitter import Node as Syntax

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.classes import CONSTRUCTOR, QUOTE, Text, shortened
from aftershock.languages.common.lower.tree import ARRAY, INFERRED, WILDCARD, Node, Written
from aftershock.languages.common.lower.typed import Lowering
from aftershock.languages.common.nesting import MAX_DEPTH, TooDeepError
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.java.syntax.parser import ANNOTATIONS, Source, child, operator, terms_of

_NOTHING: Final = tree.Block([])
_TYPES: Final = ("generic_type", "array_type", "type_identifier", "scoped_type_identifier")


class Classes(Protocol):
    """Declares the classes that stand inside code, and gives their keys."""

    def local(self, node: Syntax) -> str: ...

    def anonymous(self, body: Syntax, parent: Written) -> str: ...


class Bodies(Lowering):
    absent: ClassVar[Node] = _NOTHING
    constants: ClassVar[Mapping[str, Node]] = {
        **dict.fromkeys(("break_statement", "continue_statement", "ERROR"), _NOTHING),
        **dict.fromkeys(("true", "false"), tree.Constant("boolean")),
        "character_literal": tree.Constant("char"),
        "null_literal": tree.Constant("null"),
        "this": tree.This(),
        "super": tree.Super(),
    }

    def __init__(self, source: Source, classes: Classes) -> None:
        super().__init__()
        self.source, self._line, self._classes = source, source.line, classes

    def other(self, node: Syntax) -> Node:
        return tree.Block(self.children(node))

    def arguments(self, node: Syntax) -> list[Node]:
        return self.children(node.child_by_field_name("arguments"))

    def annotations(self, node: Syntax) -> list[Node]:
        return self.each(each for each in operands(child(node, "modifiers")) if each.type in ANNOTATIONS)

    def constant(self, node: Syntax) -> Text:
        """An annotation's value, or a constant field's."""
        return tuple(map(self._constant_part, terms_of(node, "+")))

    def _constant_part(self, node: Syntax) -> str:
        if node.type == "string_literal":
            return QUOTE + self.source.string(node)
        if node.type == "class_literal":
            return self.written(operands(node)[0]).name
        return self.source.word(node) if node.type in ("true", "false") else self.source.dotted(node)

    # Types

    def parameter(self, node: Syntax) -> tuple[str, Written]:
        if node.type == "spread_parameter":
            inner = [each for each in operands(node) if each.type != "modifiers" and each.type not in ANNOTATIONS]
            return self.source.name(inner[-1]), Written(ARRAY, (self.written(inner[0]),))
        return self.source.name(node), self.declared_type(node)

    def declared_type(self, node: Syntax, declarator: Syntax | None = None) -> Written:
        """Brackets may follow the name, as in `int a, b[]`."""
        return self.written(node.child_by_field_name("type"), (declarator or node).child_by_field_name("dimensions"))

    def written(self, node: Syntax | None, dimensions: Syntax | None = None, depth: int = 0) -> Written:
        count = _brackets(dimensions) if dimensions else 0
        if max(depth, count) > MAX_DEPTH:
            raise TooDeepError
        return _array_of(self._written(node, depth + 1) if node else Written(WILDCARD), count)

    def _written(self, node: Syntax, depth: int) -> Written:
        kind = node.type
        if kind == "array_type":
            return self.written(node.child_by_field_name("element"), node.child_by_field_name("dimensions"), depth)
        if kind not in ("generic_type", "scoped_type_identifier", "wildcard", "annotated_type"):
            return Written(self.source.word(node))
        inner = [each for each in operands(node) if each.type not in ANNOTATIONS]
        if kind == "generic_type":
            args = tuple(self.written(each, None, depth) for each in operands(inner[-1]))
            return Written(self.written(inner[0], None, depth).name, args or (Written(WILDCARD),))
        if kind == "scoped_type_identifier":
            return Written(f"{self.written(inner[0], None, depth).name}.{self.source.word(inner[-1])}")
        return self.written(inner[-1] if inner else None, None, depth)

    def _type(self, written: Written, at: Syntax) -> tree.TypeName:
        return tree.TypeName(INFERRED if written.name in ("var", "val") else written, self._line(at))

    # Statements

    def _on_block(self, node: Syntax) -> Node:
        return tree.Block(self.children(node), is_scope=True)

    _on_constructor_body = _on_for_statement = _on_while_statement = _on_block
    _on_try_with_resources_statement = _on_catch_clause = _on_block

    def _last(self, node: Syntax) -> Node:
        inner = operands(node)
        return self.lower(inner[-1]) if inner else _NOTHING

    _on_expression_statement = _on_parenthesized_expression = _on_labeled_statement = _on_pattern = _on_guard = _last

    def _on_if_statement(self, node: Syntax) -> Node:
        test, steps = self.source.field(node, "condition"), []
        branch: Syntax | None = node
        while branch is not None and branch.type == "if_statement":
            steps += [self.field(branch, "condition"), self.field(branch, "consequence")]
            branch = branch.child_by_field_name("alternative")
        # What a negated pattern binds is in scope after the statement.
        return tree.Block([*steps, self.lower(branch)], is_scope=not ("!(" in test and "instanceof" in test))

    def _on_local_variable_declaration(self, node: Syntax) -> Node:
        return tree.Block([self._variable(node, each) for each in node.children_by_field_name("declarator")])

    def _variable(self, node: Syntax, declarator: Syntax) -> Node:
        type = self._type(self.declared_type(node, declarator), declarator)
        return tree.Variable(self.source.name(declarator), type, self.optional(declarator, "value"))

    def _on_resource(self, node: Syntax) -> Node:
        line = self._line(node)
        if node.child_by_field_name("type"):
            return tree.Block([self._variable(node, node), tree.Close(tree.Name(self.source.name(node), line), line)])
        return tree.Close(self._last(node), line)

    def _on_catch_formal_parameter(self, node: Syntax) -> Node:
        """Of several types only what they share can be used, which the first has too."""
        kinds = map(self.written, reversed(operands(child(node, "catch_type"))))
        return tree.Block([tree.Pattern(self._type(each, node), self.source.name(node)) for each in kinds])

    def _on_enhanced_for_statement(self, node: Syntax) -> Node:
        name, written = self.parameter(node)
        variable = tree.Variable(name, self._type(written, node))
        return tree.ForEach([variable], self.field(node, "value"), self.field(node, "body"))

    def _on_return_statement(self, node: Syntax) -> Node:
        return tree.Return([self._last(node)], self._line(node))

    def _on_yield_statement(self, node: Syntax) -> Node:
        return tree.Yield(self._last(node))

    def _on_explicit_constructor_invocation(self, node: Syntax) -> Node:
        outer, is_super = self.field(node, "object"), self.source.chained(node) == "super"
        return tree.Block([outer, tree.Delegation(is_super, self.arguments(node), self._line(node))])

    def _on_class_declaration(self, node: Syntax) -> Node:
        return tree.LocalClass(self.source.name(node), self._classes.local(node))

    _on_interface_declaration = _on_enum_declaration = _on_record_declaration = _on_class_declaration
    _on_annotation_type_declaration = _on_class_declaration

    def _on_switch_expression(self, node: Syntax) -> Node:
        cases = []
        for case in operands(node.child_by_field_name("body")):
            inner = operands(case)
            labels = [each for label in inner if label.type == "switch_label" for each in operands(label)]
            rest = [each for each in inner if each.type != "switch_label"]
            steps = self.each(rest)
            if case.type == "switch_rule" and rest and rest[0].type == "expression_statement":
                steps = [tree.Yield(steps[0])]
            cases.append(tree.Case(self.each(each for each in labels if self.source.word(each) != "default"), steps))
        return tree.Switch(self.field(node, "condition"), cases, self._line(node))

    # Names and calls

    def _on_identifier(self, node: Syntax) -> Node:
        return tree.Name(self.source.word(node), self._line(node))

    def _receiver(self, node: Syntax) -> Node | None:
        owner = node.child_by_field_name("object")
        if owner is None:
            return None
        after = owner.next_named_sibling
        return tree.Super(self.source.dotted(owner)) if after and after.type == "super" else self.lower(owner)

    def _on_field_access(self, node: Syntax) -> Node:
        member = node.child_by_field_name("field") or node
        if member.type in ("this", "super"):
            qualifier = self.source.dotted(node.child_by_field_name("object"))
            return tree.This(qualifier) if member.type == "this" else tree.Super(qualifier)
        return tree.Select(self._receiver(node) or _NOTHING, self.source.word(member), self._line(member))

    def _on_method_invocation(self, node: Syntax) -> Node:
        name = node.child_by_field_name("name") or node
        if (title := self.source.word(name)) in ("this", "super"):
            return self._on_explicit_constructor_invocation(node)
        types = [self._type(self.written(each), name) for each in operands(node.child_by_field_name("type_arguments"))]
        before, line = self._receiver(node), self._line(name)
        callee = tree.Select(before, title, line) if before else tree.Name(title, line)
        return tree.Call(callee, self.arguments(node), line, types)

    def _on_object_creation_expression(self, node: Syntax) -> Node:
        written, body = self.written(node.child_by_field_name("type")), child(node, "class_body")
        outer = self.lower(first) if (first := node.children[0]).type != "new" else None
        arguments = self.arguments(node)
        key = self._classes.anonymous(body, written) if body else ""
        return tree.New(self._type(written, node), arguments, key, outer)

    def _on_lambda_expression(self, node: Syntax) -> Node:
        given, parameters = node.child_by_field_name("parameters"), []
        for each in [given] if given and given.type == "identifier" else operands(given):
            name, written = self.parameter(each) if "parameter" in each.type else (self.source.word(each), INFERRED)
            parameters.append(tree.Variable(name, self._type(written, node)))
        return tree.Lambda(parameters, self.field(node, "body"), self._line(node))

    def _on_method_reference(self, node: Syntax) -> Node:
        owner, last = node.children[0], node.children[-1]
        of = self._type(self.written(owner), last) if owner.type in _TYPES else self.lower(owner)
        if owner.type == "scoped_type_identifier" and (name := self.written(owner).name).endswith(".super"):
            of = tree.Super(name.removesuffix(".super"))
        return tree.Reference(of, CONSTRUCTOR if last.type == "new" else self.source.word(last), self._line(last))

    # Other expressions

    def _on_cast_expression(self, node: Syntax) -> Node:
        return tree.Cast(self.field(node, "value"), self._type(self.written(node.child_by_field_name("type")), node))

    def _on_array_access(self, node: Syntax) -> Node:
        return tree.Index(self.field(node, "array"), [self.field(node, "index")])

    def _on_assignment_expression(self, node: Syntax) -> Node:
        return tree.Assign([self.field(node, "left")], [self.field(node, "right")], self._line(node))

    def _on_binary_expression(self, node: Syntax) -> Node:
        terms = terms_of(node, sign := operator(node))
        return tree.Operation([sign], self.each(terms if len(terms) > 1 else operands(node)), self._line(node))

    def _on_unary_expression(self, node: Syntax) -> Node:
        return tree.Unary(self.source.field(node, "operator"), self._last(node))

    _on_update_expression = _on_unary_expression

    def _on_ternary_expression(self, node: Syntax) -> Node:
        return tree.Conditional(*(self.field(node, name) for name in ("condition", "consequence", "alternative")))

    def _on_instanceof_expression(self, node: Syntax) -> Node:
        kind = node.child_by_field_name("right")
        named = kind and tree.Pattern(self._type(self.written(kind), kind), self.source.name(node))
        return tree.Match(self.field(node, "left"), named or self.field(node, "pattern"))

    def _on_type_pattern(self, node: Syntax) -> Node:
        if len(inner := operands(node)) < 2:
            return _NOTHING
        if node.type == "record_pattern":
            return tree.Pattern(self._type(self.written(inner[0]), node), "", self.children(inner[-1]))
        return tree.Pattern(self._type(self.written(inner[-2]), node), self.source.word(inner[-1]))

    _on_record_pattern = _on_record_pattern_component = _on_type_pattern

    def _on_class_literal(self, node: Syntax) -> Node:
        return tree.ClassLiteral(self._type(self.written(node.children[0]), node))

    def _on_array_creation_expression(self, node: Syntax) -> Node:
        dimensions = node.children_by_field_name("dimensions")[:MAX_DEPTH]
        count = sum(min(MAX_DEPTH, _brackets(each)) for each in dimensions)
        type = self._type(_array_of(self.written(node.child_by_field_name("type")), count), node)
        items = self.children(node.child_by_field_name("value"))
        sizes = (size for each in dimensions if each.type == "dimensions_expr" for size in operands(each))
        return tree.Array(type, self.each(sizes), items)

    def _on_array_initializer(self, node: Syntax) -> Node:
        return tree.Array(self._type(INFERRED, node), [], self.children(node))

    _on_element_value_array_initializer = _on_array_initializer

    def _on_string_literal(self, node: Syntax) -> Node:
        return tree.Constant("string", shortened(self.source.string(node)))

    def _number(self, node: Syntax) -> Node:
        last = self.source.word(node)[-1:].lower()
        if "floating" in node.type:
            return tree.Constant("float" if last == "f" else "double")
        return tree.Constant("long" if last == "l" else "int")

    _on_decimal_integer_literal = _on_hex_integer_literal = _on_octal_integer_literal = _number
    _on_binary_integer_literal = _on_decimal_floating_point_literal = _on_hex_floating_point_literal = _number

    def _on_annotation(self, node: Syntax) -> Node:
        type = tree.TypeName(Written(self.source.dotted(node.child_by_field_name("name"))), self._line(node))
        return tree.Attribute(
            type, [tree.Element(self.lower(it), None, name) for name, it in elements(self.source, node)]
        )

    _on_marker_annotation = _on_annotation


def elements(source: Source, annotation: Syntax) -> list[tuple[str, Syntax]]:
    return [
        (source.field(each, "key"), each.child_by_field_name("value") or each)
        if each.type == "element_value_pair"
        else ("value", each)
        for each in operands(annotation.child_by_field_name("arguments"))
    ]


def _brackets(dimensions: Syntax) -> int:
    return sum(sign.type == "[" for sign in dimensions.children)


def _array_of(item: Written, dimensions: int) -> Written:
    for _ in range(dimensions):
        item = Written(ARRAY, (item,))
    return item
