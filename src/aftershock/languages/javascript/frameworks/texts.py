"""What a string expression spells, as far as its own file shows. Each computed part is a `HOLE`.

This is what the linker matches as it goes. `addresses` also follows constants into other files, for later.
"""

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.common.topics import HOLE
from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.languages.javascript.syntax.parser import field, unwrap

_MAX_STEPS = 6


def text_of(code: Lowering, node: Node, steps: int = _MAX_STEPS) -> str:
    node = unwrap(node)
    kind = node.type
    if not steps:
        return HOLE
    if kind == "string":
        return code.word(node)[1:-1]
    if kind == "template_string":
        parts = node.children[1:-1]
        return "".join(
            code.word(part)
            if part.type != "template_substitution"
            else text_of(code, operands(part)[0], steps - 1)
            if index == 0  # later ones are ids, which fit any route
            else HOLE
            for index, part in enumerate(parts)
        )
    if kind == "binary_expression" and field(node, "operator").type == "+":
        return text_of(code, field(node, "left"), steps - 1) + text_of(code, field(node, "right"), steps - 1)
    value = _constant(code, node) if kind == "identifier" else None
    return text_of(code, value, steps - 1) if value else HOLE


def _constant(code: Lowering, name: Node) -> Node | None:
    """The value of the nearest `const` of that name in a block around it."""
    text, declared = code.source.text, b"const " + code.source.text[name.start_byte : name.end_byte] + b" = "
    end = name.start_byte
    while (end := text.rfind(declared, 0, end)) >= 0:
        keyword = code.source.root.descendant_for_byte_range(end, end + 1)
        statement = keyword.parent if keyword and keyword.type == "const" else None
        if statement and statement.parent and statement.parent.end_byte >= name.end_byte:
            return operands(statement)[0].child_by_field_name("value")
    return None
