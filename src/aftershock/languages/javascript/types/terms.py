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
_UNSEEN: Final = ("import_statement", "jsx_element", "jsx_self_closing_element", "decorator")


def terms(file: File) -> Iterator[Term]:
    pending = [file.root]
    while pending:
        node = pending.pop()
        kind, at = node.type, node.start_byte
        if kind in _UNSEEN or (kind == "expression_statement" and node.parent != file.root):
            continue
        if kind in _MEMBERS and (key := node.child_by_field_name("name") or node.child_by_field_name("property")):
            is_optional = has_child(node, "?")
            text = f"{file.key(key)}{'?' * is_optional}"
            yield Term(key.start_byte, text, file.key(key), not is_optional and kind != "method_definition")
        if kind in ANY_FUNCTION and has_child(node, "async"):
            yield Term(node.end_byte - 2, "async", obliges=True)
        elif kind in _TYPES:
            yield Term(at, squeeze(file.word(node)), obliges=not _is_in_optional(node))
        elif kind == "object":
            keys = (key for key, _ in entries(node) if key)
            yield from (Term(key.start_byte, file.key(key), file.key(key)) for key in keys)
        elif kind == "spread_element" and node.parent and node.parent.type == "object":
            yield Term(at, ".".join(file.dotted(operands(node)[0])))
        elif kind == "enum_body":
            yield from (Term(it.start_byte, file.key(it), file.key(it)) for it in operands(node) if not it.child_count)
        elif kind == "formal_parameters":
            for pattern in (it.child_by_field_name("pattern") or it for it in operands(node)):
                parts = operands(pattern) if pattern.type == "object_pattern" else []
                yield from (Term(at, file.key(key_of(it)), obliges=not _has_type(pattern)) for it in parts)
                if (
                    pattern.parent
                    and pattern.type == "identifier"
                    and has_child(pattern.parent, "accessibility_modifier")
                ):
                    yield Term(at, file.word(pattern), file.word(pattern))
        pending += node.named_children


def _has_type(pattern: Node) -> bool:
    return bool(pattern.parent and pattern.parent.child_by_field_name("type"))


def _is_in_optional(node: Node) -> bool:
    """Whether a type is that of a member, whose own term says if it obliges, or of something within a body."""
    while node.parent and node.type not in ("property_signature", "statement_block"):
        node = node.parent
    return node.parent is not None
