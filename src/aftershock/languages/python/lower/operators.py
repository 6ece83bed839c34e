"""Lowers Python's operators to the methods that they run."""

from typing import TYPE_CHECKING

from tree_sitter import Node

from aftershock.model.facts import FIRST_REGISTER, OUTSIDE, Access

if TYPE_CHECKING:
    from aftershock.languages.python.lower.expressions import Expressions

OPERATORS = {
    "+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow", "@": "matmul",
    "&": "and", "|": "or", "^": "xor", "<<": "lshift", ">>": "rshift",
}  # fmt: skip
_COMPARISONS = {"==": "__eq__", "!=": "__ne__", "<": "__lt__", "<=": "__le__", ">": "__gt__", ">=": "__ge__"}
_UNARY = {"-": "__neg__", "+": "__pos__", "~": "__invert__"}


def lower_boolean(code: "Expressions", node: Node) -> int:
    previous, steps = _operator_chain(node)
    values = [code.value(previous)]
    mark = code.build.begin_branch()
    for operator, right in steps:
        code.narrow(previous, holds=operator.type == "and")
        values.append(code.value(right))
        previous = right
    code.build.end_branch(mark)
    return code.build.union(values)


def lower_binary(code: "Expressions", node: Node) -> int:
    first, steps = _operator_chain(node)
    value = code.value(first)
    for operator, right in steps:
        value = operate(code, value, OPERATORS.get(operator.type, "add"), code.value(right), operator)
    return value


def operate(code: "Expressions", left: int, name: str, right: int, where: Node) -> int:
    if left < FIRST_REGISTER:
        return right if name == "add" else OUTSIDE
    result = code.build.implicit(left, f"__{name}__", (right,), code.source.line(where))
    # Joining two collections gives the items of both.
    return code.build.union((result, left, right)) if name in ("add", "or") else result


def lower_comparison(code: "Expressions", node: Node) -> int:
    parts = [part for part in node.children if not part.is_extra]
    left = code.inspected(parts[0])
    for operator, operand in zip(parts[1::2], parts[2::2], strict=False):
        right, kind = code.inspected(operand), operator.type
        if kind in _COMPARISONS:
            code.build.implicit(left, _COMPARISONS[kind], (right,), code.source.line(operator))
        elif kind == "in" or kind == "not in":
            code.build.implicit(right, "__contains__", (left,), code.source.line(operator))
        left = right
    return OUTSIDE


def lower_unary(code: "Expressions", node: Node) -> int:
    sign, value, line = code.source.word(node.children[0]), code.value(node.children[-1]), code.source.line(node)
    if sign in ("*", " "):  # which the grammar was shown as a sign
        return code.build.item(value, Access.ITERATE, line) if sign == "*" else value
    return code.build.implicit(value, _UNARY.get(sign, "__neg__"), (), line)


def _operator_chain(node: Node) -> tuple[Node, list[tuple[Node, Node]]]:
    """`a + b + c` as its first operand, then each operator with its right operand."""
    kind, steps = node.type, []
    while node.type == kind:
        parts = node.children
        node, operator, right = parts if len(parts) == 3 else [p for p in parts if not p.is_extra][:3]
        steps.append((operator, right))
    return node, steps[::-1]
