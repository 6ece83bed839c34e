"""Statements and expressions to the trees of `code`. What names nothing and has no type that matters is dropped."""

from collections.abc import Callable, Iterable
from typing import Final, Protocol

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.java.lower.code import INFERRED, NOTHING, Op, Tree
from aftershock.languages.java.lower.declared import ARRAY, CONSTRUCTOR, Written
from aftershock.languages.java.syntax.parser import ANNOTATIONS, CLASSES, Source, child, operator, terms_of
from aftershock.languages.protocol import MAX_DEPTH, TooDeepError

_LITERALS: Final = {"true": "boolean", "false": "boolean", "character_literal": "char", "null_literal": "null"}
_TESTS: Final = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "||"})
_TYPES: Final = ("generic_type", "array_type", "type_identifier", "scoped_type_identifier")


class Classes(Protocol):
    """Declares the classes that stand inside code, and gives their keys."""

    def local(self, node: Node) -> str: ...

    def anonymous(self, body: Node, parent: Written) -> str: ...


class Lowering:
    def __init__(self, source: Source, classes: Classes) -> None:
        self.source = source
        self.types: dict[Written, int] = {}
        self.depth = 0
        self._classes = classes

    def lower(self, node: Node | None) -> Tree:
        if node is None:
            return NOTHING
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooDeepError
        tree = _RULES.get(node.type, Lowering._steps)(self, node)
        self.depth -= 1
        return tree

    def each(self, nodes: Iterable[Node]) -> list[Tree]:
        return [self.lower(node) for node in nodes]

    def index(self, written: Written) -> int:
        return INFERRED if written.name in ("var", "val") else self.types.setdefault(written, len(self.types))

    def annotations(self, node: Node) -> list[Tree]:
        return self.each(each for each in operands(child(node, "modifiers")) if each.type in ANNOTATIONS)

    def parameter(self, node: Node) -> tuple[str, Written]:
        source = self.source
        if node.type == "spread_parameter":
            inner = [each for each in operands(node) if each.type != "modifiers" and each.type not in ANNOTATIONS]
            return source.name(inner[-1]), Written(ARRAY, (source.written(inner[0]),))
        return source.name(node), source.declared_type(node)

    def _field(self, node: Node, name: str) -> Tree:
        return self.lower(node.child_by_field_name(name))

    def _optional(self, node: Node, name: str) -> Tree | None:
        inner = node.child_by_field_name(name)
        return self.lower(inner) if inner else None

    def _type(self, node: Node | None) -> int:
        return self.index(self.source.written(node))

    def _arguments(self, node: Node) -> list[Tree]:
        return self.each(operands(node.child_by_field_name("arguments")))

    # Statements

    def _steps(self, node: Node) -> Tree:
        return Op.STEPS, self.each(operands(node))

    def _block(self, node: Node) -> Tree:
        return Op.BLOCK, self.each(operands(node))

    def _only(self, node: Node) -> Tree:
        inner = operands(node)
        return self.lower(inner[-1]) if inner else NOTHING

    def _nothing(self, node: Node) -> Tree:
        return NOTHING

    def _if(self, node: Node) -> Tree:
        # What a negated pattern binds is in scope after the statement.
        test = self.source.word(node.child_by_field_name("condition"))
        steps = []
        branch: Node | None = node
        while branch is not None and branch.type == "if_statement":
            steps += [self._field(branch, "condition"), self._field(branch, "consequence")]
            branch = branch.child_by_field_name("alternative")
        return Op.STEPS if "!(" in test and "instanceof" in test else Op.BLOCK, [*steps, self.lower(branch)]

    def _variables(self, node: Node) -> Tree:
        kind = node.child_by_field_name("type")
        return Op.STEPS, [self._variable(each, kind) for each in node.children_by_field_name("declarator")]

    def _variable(self, node: Node, kind: Node | None) -> Tree:
        index = self.index(self.source.written(kind, node.child_by_field_name("dimensions")))
        return Op.LOCAL, self.source.name(node), index, self._optional(node, "value"), self.source.line(node)

    def _resource(self, node: Node) -> Tree:
        line = self.source.line(node)
        if kind := node.child_by_field_name("type"):
            return Op.STEPS, [self._variable(node, kind), (Op.CLOSE, (Op.NAME, self.source.name(node), line), line)]
        return Op.CLOSE, self._only(node), line

    def _caught(self, node: Node) -> Tree:
        kinds, line = [*map(self._type, operands(child(node, "catch_type")))], self.source.line(node)
        # Of several types only what they share can be used, which the first has too.
        return Op.STEPS, [(Op.PATTERN, kind, line, self.source.name(node), ()) for kind in reversed(kinds)]

    def _for_each(self, node: Node) -> Tree:
        name, written = self.parameter(node)
        items, body = self._field(node, "value"), self._field(node, "body")
        return Op.EACH, name, self.index(written), items, body, self.source.line(node)

    def _return(self, node: Node) -> Tree:
        return Op.RETURN if node.type == "return_statement" else Op.YIELD, self._only(node)

    def _chain(self, node: Node) -> Tree:
        is_super = self.source.chained(node) == "super"
        return Op.STEPS, [
            self._field(node, "object"),
            (Op.CHAIN, is_super, self._arguments(node), self.source.line(node)),
        ]

    def _local_class(self, node: Node) -> Tree:
        return Op.DECLARE, self.source.name(node), self._classes.local(node)

    def _switch(self, node: Node) -> Tree:
        cases = []
        for case in operands(node.child_by_field_name("body")):
            inner = operands(case)
            labels = [each for label in inner if label.type == "switch_label" for each in operands(label)]
            rest = [each for each in inner if each.type != "switch_label"]
            body = self.each(rest)
            if case.type == "switch_rule" and rest and rest[0].type == "expression_statement":
                body = [(Op.YIELD, body[0])]
            cases.append((self.each(each for each in labels if self.source.word(each) != "default"), body))
        return Op.SWITCH, self._field(node, "condition"), cases, self.source.line(node)

    # Expressions

    def _name(self, node: Node) -> Tree:
        return Op.NAME, self.source.word(node), self.source.line(node)

    def _this(self, node: Node) -> Tree:
        return Op.THIS if node.type == "this" else Op.SUPER, ""

    def _receiver(self, node: Node) -> Tree | None:
        owner = node.child_by_field_name("object")
        if owner is None:
            return None
        after = owner.next_named_sibling
        return (Op.SUPER, self.source.dotted(owner)) if after and after.type == "super" else self.lower(owner)

    def _access(self, node: Node) -> Tree:
        member = node.child_by_field_name("field") or node
        if member.type in ("this", "super"):
            return self._this(member)[0], self.source.dotted(node.child_by_field_name("object"))
        return Op.FIELD, self._receiver(node) or NOTHING, self.source.word(member), self.source.line(member)

    def _call(self, node: Node) -> Tree:
        name = node.child_by_field_name("name") or node
        if (title := self.source.word(name)) in ("this", "super"):
            return self._chain(node)
        kinds = [self._type(each) for each in operands(node.child_by_field_name("type_arguments"))]
        return Op.CALL, self._receiver(node), title, self.source.line(name), self._arguments(node), kinds

    def _new(self, node: Node) -> Tree:
        written, body = self.source.written(node.child_by_field_name("type")), child(node, "class_body")
        outer = self.lower(first) if (first := node.children[0]).type != "new" else None
        arguments = self._arguments(node)
        key = self._classes.anonymous(body, written) if body else ""
        return Op.NEW, self.index(written), self.source.line(node), arguments, key, outer

    def _lambda(self, node: Node) -> Tree:
        given = node.child_by_field_name("parameters")
        parameters = []
        for each in [given] if given and given.type == "identifier" else operands(given):
            name, written = (
                self.parameter(each) if "parameter" in each.type else (self.source.word(each), Written("var"))
            )
            parameters.append((name, self.index(written)))
        return Op.LAMBDA, parameters, self._field(node, "body"), self.source.line(node)

    def _reference(self, node: Node) -> Tree:
        owner, last = node.children[0], node.children[-1]
        line = self.source.line(last)
        tree = (Op.TYPE, self._type(owner), line) if owner.type in _TYPES else self.lower(owner)
        if owner.type == "scoped_type_identifier" and (name := self.source.written(owner).name).endswith(".super"):
            tree = Op.SUPER, name.removesuffix(".super")
        return Op.REFERENCE, tree, CONSTRUCTOR if last.type == "new" else self.source.word(last), line

    def _cast(self, node: Node) -> Tree:
        kind = self._type(node.child_by_field_name("type"))
        return Op.CAST, kind, self._field(node, "value"), self.source.line(node)

    def _index(self, node: Node) -> Tree:
        return Op.INDEX, self._field(node, "array"), self._field(node, "index")

    def _assign(self, node: Node) -> Tree:
        return Op.ASSIGN, self._field(node, "left"), self._field(node, "right")

    def _binary(self, node: Node) -> Tree:
        sign = operator(node)
        terms = terms_of(node, sign)
        return Op.TEST if sign in _TESTS else Op.ARITHMETIC, self.each(terms if len(terms) > 1 else operands(node))

    def _unary(self, node: Node) -> Tree:
        return Op.TEST if node.children[0].type == "!" else Op.ARITHMETIC, self.each(operands(node))

    def _choice(self, node: Node) -> Tree:
        return Op.CHOICE, *(self._field(node, name) for name in ("condition", "consequence", "alternative"))

    def _instance_of(self, node: Node) -> Tree:
        kind = node.child_by_field_name("right")
        named = kind and (Op.PATTERN, self._type(kind), self.source.line(kind), self.source.name(node), ())
        return Op.MATCH, self._field(node, "left"), named or self._field(node, "pattern")

    def _pattern(self, node: Node) -> Tree:
        inner, line = operands(node), self.source.line(node)
        if len(inner) < 2:
            return NOTHING
        if node.type == "record_pattern":
            return Op.PATTERN, self._type(inner[0]), line, "", self.each(operands(inner[-1]))
        return Op.PATTERN, self._type(inner[-2]), line, self.source.word(inner[-1]), ()

    def _class(self, node: Node) -> Tree:
        return Op.CLASS, self._type(node.children[0]), self.source.line(node)

    def _new_array(self, node: Node) -> Tree:
        written, sizes = self.source.written(node.child_by_field_name("type")), []
        for each in node.children_by_field_name("dimensions")[:MAX_DEPTH]:
            sizes += operands(each) if each.type == "dimensions_expr" else []
            for _ in range(min(MAX_DEPTH, sum(sign.type == "[" for sign in each.children))):
                written = Written(ARRAY, (written,))
        items = self.each(operands(node.child_by_field_name("value")))
        return Op.ARRAY, self.index(written), self.source.line(node), self.each(sizes), items

    def _items(self, node: Node) -> Tree:
        return Op.ARRAY, INFERRED, 0, (), self.each(operands(node))

    def _string(self, node: Node) -> Tree:
        return Op.LITERAL, "String", self.source.string(node)[:300]

    def _literal(self, node: Node) -> Tree:
        kind, last = node.type, self.source.word(node)[-1:].lower()
        if "floating" in kind:
            return Op.LITERAL, "float" if last == "f" else "double", ""
        return Op.LITERAL, _LITERALS.get(kind) or ("long" if last == "l" else "int"), ""

    def _annotation(self, node: Node) -> Tree:
        kind = self.index(Written(self.source.dotted(node.child_by_field_name("name"))))
        values = [(name, self.lower(value)) for name, value in elements(self.source, node)]
        return Op.ANNOTATION, kind, self.source.line(node), values


def elements(source: Source, annotation: Node) -> list[tuple[str, Node]]:
    return [
        (source.word(each.child_by_field_name("key")), each.child_by_field_name("value") or each)
        if each.type == "element_value_pair"
        else ("value", each)
        for each in operands(annotation.child_by_field_name("arguments"))
    ]


_BY_RULE: Final[dict[Callable[[Lowering, Node], Tree], Iterable[str]]] = {
    Lowering._block: (
        *("block", "constructor_body", "for_statement", "while_statement"),
        *("try_with_resources_statement", "catch_clause"),
    ),
    Lowering._only: ("expression_statement", "parenthesized_expression", "labeled_statement", "pattern", "guard"),
    Lowering._nothing: ("break_statement", "continue_statement", "ERROR"),
    Lowering._if: ("if_statement",),
    Lowering._variables: ("local_variable_declaration",),
    Lowering._resource: ("resource",),
    Lowering._caught: ("catch_formal_parameter",),
    Lowering._for_each: ("enhanced_for_statement",),
    Lowering._return: ("return_statement", "yield_statement"),
    Lowering._chain: ("explicit_constructor_invocation",),
    Lowering._local_class: CLASSES,
    Lowering._switch: ("switch_expression",),
    Lowering._name: ("identifier",),
    Lowering._this: ("this", "super"),
    Lowering._access: ("field_access",),
    Lowering._call: ("method_invocation",),
    Lowering._new: ("object_creation_expression",),
    Lowering._lambda: ("lambda_expression",),
    Lowering._reference: ("method_reference",),
    Lowering._cast: ("cast_expression",),
    Lowering._index: ("array_access",),
    Lowering._assign: ("assignment_expression",),
    Lowering._binary: ("binary_expression",),
    Lowering._unary: ("unary_expression", "update_expression"),
    Lowering._choice: ("ternary_expression",),
    Lowering._instance_of: ("instanceof_expression",),
    Lowering._pattern: ("type_pattern", "record_pattern", "record_pattern_component"),
    Lowering._class: ("class_literal",),
    Lowering._new_array: ("array_creation_expression",),
    Lowering._items: ("array_initializer", "element_value_array_initializer"),
    Lowering._string: ("string_literal",),
    Lowering._literal: (
        *_LITERALS,
        *(f"{base}_integer_literal" for base in ("decimal", "hex", "octal", "binary")),
        *(f"{base}_floating_point_literal" for base in ("decimal", "hex")),
    ),
    Lowering._annotation: ANNOTATIONS,
}
_RULES: Final = {kind: rule for rule, kinds in _BY_RULE.items() for kind in kinds}
