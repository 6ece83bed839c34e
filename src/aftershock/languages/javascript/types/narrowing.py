"""Finds the tests that may give a variable a subtype of its declared type, with further members.

Any such test in the outermost function counts, wherever it stands, so we err towards doubt.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Final

from tree_sitter import Language, Node, Query, QueryCursor

from aftershock.languages.common.syntax.trees import operands, within
from aftershock.languages.javascript.syntax.parser import ANY_FUNCTION, FUNCTIONS, bound_names, unwrap
from aftershock.languages.javascript.types.scopes import File
from aftershock.languages.javascript.types.values import Function, Type

NARROWED: Final = "a test of its type narrows it to one that allows it"

_CONDITIONAL: Final = ("if_statement", "while_statement", "do_statement", "for_statement", "ternary_expression")
_GUARD_NAME: Final = re.compile(r"(?i:assert|invariant|ensure)|(^|\.)(is|has|ok\b)")
_LAYOUT: Final = re.compile(r"[\s?!]+")


class Guards:
    def __init__(self) -> None:
        self._scopes: dict[int, dict[str, list[Node]]] = {}

    def of(self, file: File, reference: Node) -> Sequence[Node]:
        """The operators that test a name or a chain of members, and the calls that are given it."""
        scope = _outermost(file.root, reference)
        if scope.id not in self._scopes:
            found = self._scopes[scope.id] = defaultdict(list)
            for node in _in_order(QueryCursor(_tests(file.grammar)).captures(scope).get("test", [])):
                for subject in _subjects(node):
                    if subject.end_byte - subject.start_byte < 200:
                        found[_LAYOUT.sub("", file.word(unwrap(subject)))].append(node)
        return self._scopes[scope.id].get(_LAYOUT.sub("", file.word(reference)), ())


def _outermost(root: Node, reference: Node) -> Node:
    """The function around a node that is in no other, or else the root."""
    node: Node | None = root
    while node and node != reference and node.type not in ANY_FUNCTION:
        node = node.child_with_descendant(reference)
    return node if node and node != reference else root


@cache
def _tests(grammar: Language) -> Query:
    return Query(grammar, "[(call_expression) (binary_expression) (unary_expression)] @test")


def _in_order(nodes: list[Node]) -> list[Node]:
    return sorted(nodes, key=lambda it: (it.start_byte, -it.end_byte))


def _subjects(node: Node) -> list[Node]:
    kind = node.type
    if kind == "call_expression":
        callee = node.children[0]
        return [*operands(node.children[-1]), *(callee.children[:1] if callee.type == "member_expression" else ())]
    if kind in ("binary_expression", "unary_expression") and (operator := node.child_by_field_name("operator")):
        return {"in": node.children[-1:], "typeof": node.children[-1:], "instanceof": node.children[:1]}.get(
            operator.type, []
        )
    return []


def may_guard(file: File, call: Node, callee: Type | None) -> bool:
    """The compiler infers a predicate for a function that does not say what it returns."""
    if isinstance(callee, Function) and (returns := callee.node.child_by_field_name("return_type")):
        return returns.type.startswith(("type_predicate", "asserts"))
    is_compared = call.parent is not None and call.parent.type in ("binary_expression", "switch_case")
    return is_compared or is_tested(call) or bool(_GUARD_NAME.search(".".join(file.dotted(call.children[0]))))


def may_filter_types(file: File, test: Node) -> bool:
    """Whether the callback of `filter` or `find` may be a predicate."""
    if test.type not in FUNCTIONS:
        return file.word(test) != "Boolean"
    name = "".join(map(file.word, bound_names(test.child_by_field_name("parameters") or test.children[0])[:1]))
    subjects = (file.word(subject) for node in within(test) for subject in _subjects(node))
    return test.child_by_field_name("return_type") is not None or name in subjects


def is_tested(node: Node) -> bool:
    """Whether an expression's truth decides something."""
    while parent := node.parent:
        operator = parent.child_by_field_name("operator")
        sign = operator.type if operator else ""
        if parent.type in _CONDITIONAL:
            return parent.child_by_field_name("condition") == node
        if sign == "!" or (sign in ("&&", "||") and parent.children[0] == node):
            return sign != "!" or not parent.parent or parent.parent.type != "expression_statement"
        if parent.type != "parenthesized_expression" and sign not in ("&&", "||"):
            break
        node = parent
    return False
