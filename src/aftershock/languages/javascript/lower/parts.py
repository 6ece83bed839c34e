"""Makes definitions of the members that have no code of their own: those of interfaces, constants and returned objects.

Such a *part* shares its source with the definition around it, which keeps all the code. So it alters no call.
"""

from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.lower.lowering import Lowering

_MAX_PARTS: Final = 200
"""A larger literal is a table of data, such as translations."""


def add_part(code: Lowering, shape: str, node: Node, traits: int = 0) -> None:
    """`shape` is the interface, or the site of the literal."""
    key = node.child_by_field_name("key") or node.child_by_field_name("name") or node
    if key.type.endswith(("identifier", "string")) and (title := code.source.key(key)):
        code.build.part(shape, title, code.source.span(node), traits)


def add_parts(code: Lowering, site: str, literal: Node) -> None:
    if literal.named_child_count <= _MAX_PARTS:
        for node in operands(literal):
            add_part(code, site, node)


def is_returned(literal: Node) -> bool:
    parent = literal.parent
    while parent and parent.type in ("parenthesized_expression", "as_expression", "satisfies_expression"):
        parent = parent.parent
    return parent is not None and parent.type in ("return_statement", "arrow_function")
