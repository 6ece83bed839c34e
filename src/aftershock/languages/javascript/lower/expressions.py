"""Lowers expressions other than calls, functions and classes."""

import re

from tree_sitter import Node

from aftershock.languages.common.lower.lowering import Handler
from aftershock.languages.common.syntax.trees import by_kind, has_child, operands
from aftershock.languages.javascript.library import CLASS_MEMBER
from aftershock.languages.javascript.lower.annotations import mention_types, read_type
from aftershock.languages.javascript.lower.functions import bind, function_value, lower_function
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.lower.parts import add_parts, is_returned
from aftershock.languages.javascript.syntax.parser import CASTS, FUNCTIONS, field
from aftershock.model.facts import FIRST_REGISTER, NOTHING, OPEN, OUTSIDE, Access, CallKind

_CHOICES = frozenset({"||", "??", "&&"})
_LABELS = frozenset({"name", "length", "displayName"})
_LONGEST_NARROWED = 20  # each step of a chain looks at all before it
_PREFIX = re.compile(rb"""["'`]([A-Za-z_]\w+)(?:\$\{|["']\s*\+)""")


def _identifier(code: Lowering, node: Node, how: int = 0) -> int:
    name = code.word(node)
    if name == "exports" and not code.build.is_bound(name):
        return code.build.own_exports(code.line(node))
    return code.build.name(name, code.line(node), how)


def member(code: Lowering, node: Node, how: int = 0) -> int:
    parts = node.children
    name, line = code.word(parts[-1]), code.line(parts[-1])
    if name == "exports" and code.word(parts[0]) == "module":
        return code.build.own_exports(line)
    holder = inspected(code, parts[0]) if name in _LABELS and not how & CallKind.CALLEE else code.value(parts[0])
    return code.build.member(holder, CLASS_MEMBER if name == "constructor" else name, line, how)


def inspected(code: Lowering, node: Node, how: int = 0) -> int:
    """Lower a value that is not run, as in `expect(App).toBeDefined()`."""
    if node.type == "identifier":
        return _identifier(code, node, CallKind.INSPECTED)
    if node.type != "member_expression":
        return code.value(node)
    with code.nested():
        return member(code, node, how | CallKind.INSPECTED)


def subscript(code: Lowering, node: Node, how: int = 0) -> int:
    build, index = code.build, field(node, "index")
    holder, line = code.value(node.children[0]), code.line(index)
    if name := code.source.literal(index):
        return build.member(holder, name, line, how)
    code.value(index)
    if holder < FIRST_REGISTER:
        return holder
    if prefix := _PREFIX.match(code.text, index.start_byte):
        return build.prefixed(holder, prefix[1].decode(), line)
    item = build.item(holder, Access.INDEX, line)
    names = code.source.dotted(index)
    if not names or build.is_local(names[0]):
        return item
    # A symbol, or a constant that stands for one, names the member that is declared with the same brackets.
    return build.union((item, build.member(holder, f"[{'.'.join(names)}]", line, how | CallKind.GUARDED)))


def _last(code: Lowering, node: Node) -> int:
    register = NOTHING
    for part in operands(node):
        register = code.value(part)
    return register


def tested(code: Lowering, node: Node) -> int:
    """Lower a value that is only looked at. `if (a.close)` does not depend on what `close` does."""
    inner = node.children[1] if node.type == "parenthesized_expression" and node.child_count == 3 else node
    return inspected(code, inner, CallKind.TESTED)


def _unary(code: Lowering, node: Node) -> int:
    parts = node.children
    with code.guarded(parts[0].type == "typeof"):
        tested(code, parts[-1])
    return NOTHING if parts[0].type == "void" else OUTSIDE


def _binary(code: Lowering, node: Node) -> int:
    """A chain is walked in a loop, because a long sum is deep only to the grammar."""
    build, steps = code.build, []
    while node.type == "binary_expression":
        left = field(node, "left")
        steps.append((field(node, "operator").type, left, field(node, "right")))
        node = left
    register = code.value(node) if steps[-1][0] in ("||", "??") else tested(code, node)
    for operator, left, right in reversed(steps):
        if operator not in _CHOICES:
            code.value(right)
            register = OUTSIDE
            continue
        other = code.branch(right, left if operator == "&&" and len(steps) < _LONGEST_NARROWED else None)
        register = other if operator == "&&" else build.union((register, other))
    return register


def _ternary(code: Lowering, node: Node) -> int:
    values = []
    while node.type == "ternary_expression":
        tested(code, condition := field(node, "condition"))
        values.append(code.branch(field(node, "consequence"), condition))
        node = field(node, "alternative")
    return code.build.union((*values, code.branch(node)))


def _cast(code: Lowering, node: Node) -> int:
    parts = operands(node)
    if node.type == "type_assertion":
        parts = [parts[1], *operands(parts[0])]
    register = code.value(parts[0])
    type = read_type(code, parts[1]) if len(parts) > 1 else OPEN
    return register if type is OPEN else code.build.typed(type, register)


def _assignment(code: Lowering, node: Node) -> int:
    register = code.value(field(node, "right"))
    bind(code, field(node, "left"), register)
    return register


def _augmented(code: Lowering, node: Node) -> int:
    target = field(node, "left")
    old, new = code.value(target), code.value(field(node, "right"))
    if field(node, "operator").type[:-1] not in _CHOICES:
        return OUTSIDE
    register = code.build.union((old, new))
    bind(code, target, register if target.type == "identifier" else new)
    return register


def _yield(code: Lowering, node: Node) -> int:
    register = _last(code, node)
    if has_child(node, "*"):
        register = code.build.item(register, Access.ITERATE, code.line(node))
    code.build.yields(register)
    return OUTSIDE


def _spread(code: Lowering, node: Node) -> int:
    return code.build.item(_last(code, node), Access.ITERATE, code.line(node))


def _array(code: Lowering, node: Node) -> int:
    return code.build.collection([code.value(part) for part in operands(node)])


def _object(code: Lowering, node: Node) -> int:
    site = code.build.site()
    holder = code.build.object(site)
    if code.build.in_own_body and is_returned(node):
        add_parts(code, site, node)
    for part in operands(node):
        fill(code, holder, site, part)
    return holder


def fill(code: Lowering, holder: int, site: str, part: Node) -> None:
    """Put one entry of a literal into the object. Its functions belong to the definition around them."""
    build, kind, line = code.build, part.type, code.line(part)
    if kind == "spread_element":
        build.spread(holder, _last(code, part))
        return
    if kind == "shorthand_property_identifier":
        build.store_member(holder, code.word(part), _identifier(code, part), line)
        return
    key, node = (field(part, "key"), field(part, "value")) if kind == "pair" else (field(part, "name"), part)
    if kind != "pair" or node.type in FUNCTIONS:
        value = build.closure(lower_function(code, node, None, this=lambda: build.object(site)))
        if kind != "pair" and has_child(part, "get"):
            value = build.call(value, (), line)
    else:
        value = code.value(node)
    if key.type == "computed_property_name":
        code.value(operands(key)[0])
        build.store_item(holder, value, line)
    build.store_member(holder, code.source.key(key), value, line)


def _element(code: Lowering, node: Node) -> int:
    """JSX calls a component with its attributes. A lower-case tag belongs to the host."""
    build, line = code.build, code.line(node)
    tag, *children = operands(node) if node.type == "jsx_element" else [node]
    name = tag.child_by_field_name("name")
    callee = OUTSIDE
    if name is not None and name.type == "member_expression":
        callee = member(code, name, CallKind.CALLEE)
    elif name is not None and name.type == "identifier" and not code.word(name)[0].islower():
        callee = code.value(name)
    mention_types(code, tag.child_by_field_name("type_arguments") if code.source.typed else None)
    props = OUTSIDE if callee == OUTSIDE else build.object()
    for attribute in tag.children_by_field_name("attribute"):
        parts = operands(attribute)
        if attribute.type == "jsx_attribute":
            if len(parts) > 1:
                build.store_member(props, code.word(parts[0]), code.value(parts[1]), code.line(attribute))
        elif parts:
            source = _last(code, parts[0])
            if props != OUTSIDE:
                build.spread(props, source)
    for child in children:
        if (value := code.value(child)) >= FIRST_REGISTER:
            build.store_member(props, "children", value, line)
    build.call(callee, (props,), line, (), CallKind.SPREAD)
    return OUTSIDE


HANDLERS: dict[str, Handler] = by_kind(
    {
        "identifier shorthand_property_identifier": _identifier,
        "parenthesized_expression sequence_expression await_expression": _last,
        "non_null_expression jsx_expression template_substitution": _last,
        "template_string update_expression": Lowering.opaque,
        "null undefined": lambda code, node: NOTHING,
        "jsx_element jsx_self_closing_element": _element,
        CASTS: _cast,
        FUNCTIONS: function_value,
        "this": lambda code, node: code.this(),
        "super": lambda code, node: code.build.super(),
        "instantiation_expression": lambda code, node: code.value(node.children[0]),
        "member_expression": member,
        "subscript_expression": subscript,
        "unary_expression": _unary,
        "binary_expression": _binary,
        "ternary_expression": _ternary,
        "assignment_expression": _assignment,
        "augmented_assignment_expression": _augmented,
        "yield_expression": _yield,
        "spread_element": _spread,
        "array": _array,
        "object": _object,
    }
)
