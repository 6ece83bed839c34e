"""Lowers Python's operators to the methods that they run."""

from tree_sitter import Node

from aftershock.languages.common.lower.lowering import Handler
from aftershock.languages.python.lower.lowering import Lowering
from aftershock.model.facts import FIRST_REGISTER, OUTSIDE, Access

OPERATORS = {
    "+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow", "@": "matmul",
    "&": "and", "|": "or", "^": "xor", "<<": "lshift", ">>": "rshift",
}  # fmt: skip
_COMPARISONS = {"==": "__eq__", "!=": "__ne__", "<": "__lt__", "<=": "__le__", ">": "__gt__", ">=": "__ge__"}
_UNARY = {"-": "__neg__", "+": "__pos__", "~": "__invert__"}


def _boolean(code: Lowering, node: Node) -> int:
    previous, steps = _operator_chain(node)
    values = [code.value(previous)]
    mark = code.build.begin_branch()
    for operator, right in steps:
        code.narrow(previous, holds=operator.type == "and")
        values.append(code.value(right))
        previous = right
    code.build.end_branch(mark)
    return code.build.union(values)


def _binary(code: Lowering, node: Node) -> int:
    first, steps = _operator_chain(node)
    value = code.value(first)
    for operator, right in steps:
        value = operate(code, value, OPERATORS.get(operator.type, "add"), code.value(right), operator)
    return value


def operate(code: Lowering, left: int, name: str, right: int, where: Node) -> int:
    if left < FIRST_REGISTER:
        return right if name == "add" else OUTSIDE
    result = code.build.implicit(left, f"__{name}__", (right,), code.line(where))
    # Joining two collections gives the items of both.
    return code.build.union((result, left, right)) if name in ("add", "or") else result


def _comparison(code: Lowering, node: Node) -> int:
    parts = [part for part in node.children if not part.is_extra]
    left = code.inspected(parts[0])
    for operator, operand in zip(parts[1::2], parts[2::2], strict=False):
        right, kind = code.inspected(operand), operator.type
        if kind in _COMPARISONS:
            code.build.implicit(left, _COMPARISONS[kind], (right,), code.line(operator))
        elif kind == "in" or kind == "not in":
            code.build.implicit(right, "__contains__", (left,), code.line(operator))
        left = right
    return OUTSIDE


def _unary(code: Lowering, node: Node) -> int:
    sign, value, line = code.word(node.children[0]), code.value(node.children[-1]), code.line(node)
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


HANDLERS: dict[str, Handler] = {
    "boolean_operator": _boolean,
    "binary_operator": _binary,
    "comparison_operator": _comparison,
    "unary_operator": _unary,
}
