"""The parts of a file that the types of other code rest on, so that an edit to none of them needs no user checked."""

from collections.abc import Iterator
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.resolve.checking import Term
from aftershock.languages.common.syntax.trees import has_child, operands
from aftershock.languages.javascript.syntax.parser import ANY_FUNCTION, squeeze
from aftershock.languages.javascript.types.inference import entries, key_of
from aftershock.languages.javascript.types.scopes import File

_MEMBERS: Final = frozenset(
    {"property_signature", "method_signature", "abstract_method_signature", "public_field_definition"}
    | {"field_definition", "method_definition", "enum_assignment"}
)
_TYPES: Final = ("type_identifier", "literal_type", "predefined_type", "index_signature", "extends_clause")
_BODY: Final = "statement_block"
_UNSEEN: Final = ("import_statement", "jsx_element", "jsx_self_closing_element", "decorator")


def terms(file: File) -> Iterator[Term]:
    pending = [(file.root, "")]
    while pending:
        node, inside = pending.pop()
        kind, at = node.type, node.start_byte
        if kind in _UNSEEN or (kind == "expression_statement" and inside == _BODY):
            continue
        if kind in _MEMBERS and (key := node.child_by_field_name("name") or node.child_by_field_name("property")):
            is_optional = has_child(node, "?")
            text = f"{file.key(key)}{'?' * is_optional}"
            yield Term(key.start_byte, text, file.key(key), not is_optional and kind != "method_definition")
        if kind in ANY_FUNCTION and has_child(node, "async"):
            yield Term(node.end_byte - 2, "async", obliges=True)
        elif kind in _TYPES and inside != _BODY:  # whether a new member obliges is told by its own term
            yield Term(at, squeeze(file.word(node)), obliges=not inside)
        elif kind == "object":
            keys = (key for key, _ in entries(node) if key)
            yield from (Term(key.start_byte, file.key(key), file.key(key)) for key in keys)
        elif kind == "spread_element" and node.parent and node.parent.type == "object":
            yield Term(at, ".".join(file.dotted(operands(node)[0])))
        elif kind == "enum_body":
            yield from (Term(it.start_byte, file.key(it), file.key(it)) for it in operands(node) if not it.child_count)
        elif kind == "formal_parameters" and inside != _BODY:
            for pattern in (it.child_by_field_name("pattern") or it for it in operands(node)):
                parts = operands(pattern) if pattern.type == "object_pattern" and not _has_type(pattern) else []
                yield from (Term(at, name, name, obliges=True) for name in (file.key(key_of(it)) for it in parts))
                if has_child(pattern.parent or pattern, "accessibility_modifier"):  # which makes a field of it
                    yield Term(at, file.word(pattern), file.word(pattern))
        if kind == _BODY and node.parent and node.parent.child_by_field_name("return_type"):
            continue
        inside = kind if kind in (_BODY, "property_signature") and inside != _BODY else inside
        pending += ((child, inside) for child in node.named_children)


def _has_type(pattern: Node) -> bool:
    return bool(pattern.parent and pattern.parent.child_by_field_name("type"))
