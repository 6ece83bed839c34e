"""Lowers assignments and their targets. Outside a function, each name that is assigned is a definition."""

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import flattened, operands
from aftershock.languages.python.lower.annotations import type_variable
from aftershock.languages.python.lower.lowering import Lowering
from aftershock.languages.python.lower.marks import note_runner_variable, strings
from aftershock.languages.python.lower.operators import OPERATORS, operate
from aftershock.languages.python.syntax.parser import field_id, kind_id, unwrap
from aftershock.model.facts import FIRST_REGISTER, NOTHING, OPEN, Access, Trait, Type

_SEQUENCE_TARGETS = frozenset({"pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list"})
_WRAPPED_TARGETS = frozenset({"parenthesized_expression", "as_pattern_target", "list_splat_pattern", "list_splat"})
_TYPE_FORMS = ("typing.", "typing_extensions.", "collections.abc.")
_IDENTIFIER, _ASSIGNMENT = map(kind_id, ("identifier", "assignment"))
_TYPE, _RIGHT = map(field_id, ("type", "right"))


def assignment(code: Lowering, statement: Node, node: Node) -> None:
    annotation = node.child_by_field_id(_TYPE)
    target, value = node.child(0), node.child_by_field_id(_RIGHT)
    if target and value and target.kind_id == _IDENTIFIER and value.kind_id != _ASSIGNMENT:
        title = code.text[target.start_byte : target.end_byte].decode()
        if code.build.level != "function":
            return _variable(code, title, statement, annotation, value, False)
        if annotation is None:
            return code.build.set_local(title, code.value(value))
    return _assign_targets(code, statement, node, annotation)


def _assign_targets(code: Lowering, statement: Node, node: Node, annotation: Node | None) -> None:
    """Any assignment: to members, items and patterns, and to several at once."""
    targets = []
    value: Node | None = node
    while value is not None and value.kind_id == _ASSIGNMENT:
        targets.append(value.children[0])
        value = value.child_by_field_id(_RIGHT)
    parts = [] if code.build.level == "function" else [part for each in targets for part in flattened(each, _unpacked)]
    names = [part for part in parts if part.type == "identifier"]
    whole = set(targets) if names else ()
    for name in names:
        _variable(code, code.word(name), statement, annotation, value, name not in whole)
    if names and all(target.type not in ("attribute", "subscript") for target in targets):
        return
    if value is not None and len(targets) == 1 and _assign_pairwise(code, targets[0], value):
        return
    type = code.annotation(annotation)
    register = NOTHING if value is None else code.value(value)
    for target in targets:
        bind(code, target, register, type)


def _unpacked(target: Node) -> list[Node] | None:
    return operands(target) if target.type in _SEQUENCE_TARGETS or target.type in _WRAPPED_TARGETS else None


def _assign_pairwise(code: Lowering, target: Node, value: Node) -> bool:
    """`a, b = x, y`, which need not mix the two."""
    if target.type not in _SEQUENCE_TARGETS or value.type not in ("expression_list", "tuple"):
        return False
    parts, values = operands(target), operands(value)
    if len(parts) != len(values):
        return False
    for part, register in zip(parts, [code.value(item) for item in values], strict=True):
        bind(code, part, register)
    return True


def augmented(code: Lowering, statement: Node, node: Node) -> None:
    target, operator, right = [part for part in node.children if not part.is_extra]
    title = code.word(target) if target.type == "identifier" else ""
    if title and code.build.level != "function":
        name = code.build.define(title, "variable", code.source.span(statement))
        note_variable(code, title, right, replace=False)
        with code.build.owned_by(name):
            _update(code, target, operator, right)
            code.sites.variable(title, None, code.value(target), code.line(target))
    else:
        _update(code, target, operator, right)


def _update(code: Lowering, target: Node, operator: Node, right: Node) -> None:
    name = OPERATORS.get(operator.type[:-1], "add")
    old, operand = code.value(target), code.value(right)
    if operand >= FIRST_REGISTER:
        code.build.implicit(old, f"__i{name}__", (operand,), code.line(operator))
        old = operate(code, old, name, operand, operator)
    bind(code, target, old)


def bind(code: Lowering, target: Node, value: int, type: Type | None = None) -> None:
    """Assign to a name, a member, an item or a pattern of them."""
    build = code.build
    if target.kind_id == _IDENTIFIER:
        name = code.text[target.start_byte : target.end_byte].decode()
        if type is not None:
            build.declare(name, type=type)
        build.set_local(name, value)
    elif (kind := target.type) == "attribute":
        parts = target.children
        line = code.line(parts[-1])
        build.store_member(code.value(parts[0]), code.word(parts[-1]), value, line, type)
    elif kind == "subscript":
        holder, *_ = [code.value(part) for part in target.named_children]
        build.store_item(holder, value, code.line(target))
    elif kind in _SEQUENCE_TARGETS or kind in _WRAPPED_TARGETS:
        item = build.item(value, Access.UNPACK, code.line(target)) if kind in _SEQUENCE_TARGETS else value
        with code.nested():
            for part in operands(target):
                bind(code, part, value if part.type in ("list_splat_pattern", "list_splat") else item)


def _variable(
    code: Lowering, title: str, statement: Node, annotation: Node | None, value: Node | None, is_part: bool
) -> None:
    """`is_part` says that the variable gets only an item of the value."""
    build, span = code.build, code.source.span(statement)
    value = value and unwrap(value)
    whole = None if is_part else value
    with build.owned_by(build.qualify(title)):
        type = code.annotation(annotation)
        denotes = _denoted(code, whole, annotation) if whole else None
        register = NOTHING if value is None or denotes else code.value(value)
        if whole and not denotes:
            further = code.sites.variable(title, whole, register, span.start_line)
            register = build.union((register, *further))
        alias = build.ref(names) if whole and (names := code.source.dotted(whole)) else ()
        is_bare = value is None or code.type_only
        name = build.define(
            title, "variable", span, privacy(title), type=type, alias=alias, denotes=denotes, is_bare=is_bare
        )
        if value is not None and value.type == "lambda" and build.level == "module":
            build.declarations[name].kind = "function"
        build.assign(title, build.item(register, Access.UNPACK, span.start_line) if is_part else register)
    if value is not None:
        note_variable(code, title, value, replace=True)


def note_variable(code: Lowering, title: str, value: Node, *, replace: bool) -> None:
    """Keep the variables that the import system or the test runner reads."""
    outline = code.build.outline
    if title == "__all__" and code.build.level == "module":
        known = [] if replace else outline.public
        is_literal = value.type in ("list", "tuple", "string") and known is not None
        outline.public = [*(known or ()), *strings(code, [value])] if is_literal else None
    else:
        note_runner_variable(code, title, value)


def _denoted(code: Lowering, value: Node, annotation: Node | None) -> Type | None:
    """The type that a variable stands for, if it is a type alias or a type variable."""
    if annotation is not None and code.word(annotation).endswith("TypeAlias"):
        return code.annotation(value)
    kind = value.type
    if kind == "subscript" and code.qualified(value.children[0]).startswith(_TYPE_FORMS):
        return code.annotation(value)
    if kind == "call" and code.mentions_type_variable and code.qualified(value.children[0]).endswith(".TypeVar"):
        words = [code.word(argument) for argument in operands(value.children[-1])[1:]]
        bounds = [word.partition("=")[2] for word in words if word.startswith("bound")]
        bound = "|".join(bounds or [word for word in words if "=" not in word])
        return type_variable(bound, code.build, code.line(value))
    return None


def type_alias(code: Lowering, node: Node) -> None:
    left, right = operands(node)[0], operands(node)[-1]
    title = code.word(left).partition("[")[0].strip()
    if not title.isidentifier():  # the grammar takes `type(x).y = z` for an alias
        code.value(left)
        code.value(right)
    elif code.build.level == "function":
        code.build.declare_type(title, code.annotation(right) or OPEN)
    else:
        with code.build.owned_by(code.build.qualify(title)):
            denotes = code.annotation(right)
        code.build.define(title, "variable", code.source.span(node), privacy(title), denotes=denotes)


def privacy(title: str) -> int:
    return Trait.PRIVATE if title.startswith("_") and not title.endswith("__") else 0
