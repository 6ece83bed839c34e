"""A Java file's syntax, without what a formatter decides.

That is comments, imports, the order of modifiers, optional commas and semicolons, the indentation of a text block,
and where a long string is split.
"""

from collections.abc import Iterator
from typing import Final

from tree_sitter import Node

from aftershock.languages.java.syntax.parser import ANNOTATIONS, Source, operator, terms_of

_LISTS: Final = frozenset({"array_initializer", "element_value_array_initializer", "resource_specification"})
_BODIES: Final = frozenset(
    {"program", "class_body", "interface_body", "enum_body", "enum_body_declarations", "annotation_type_body", "block"}
)

Token = tuple[int, str]


def tokens(suffix: str, raw: bytes) -> Iterator[Token]:
    source = Source(suffix, raw)
    yield from ((start, "".join(source.text[start:end].decode().split())) for start, end in source.hidden)
    pending: list[Node | Token] = [source.root] if source.root.child_count else []
    while pending:
        node = pending.pop()
        if isinstance(node, tuple):
            yield node
        elif node.is_extra and not node.is_error or node.type == "import_declaration":  # noqa: RUF021
            continue
        elif node.type == "string_literal":
            yield node.start_byte, f'"{source.string(node)}'
        elif node.child_count:
            pending += reversed(_inside(source, node))
        elif node.type != "enum_body_declarations":
            yield node.start_byte, source.word(node)


def _inside(source: Source, node: Node) -> list[Node | Token]:
    kind = node.type
    if operator(node) == "+" and len(terms := terms_of(node, "+")) > 1:
        return _sum(source, terms)
    children = [each for each in node.children if each.is_error or not each.is_extra]
    if kind == "modifiers":
        words = sorted(source.word(each) for each in children if each.type not in ANNOTATIONS)
        return [(node.start_byte, " ".join(words)), *(each for each in children if each.type in ANNOTATIONS)]
    if kind in _BODIES:
        return [each for each in children if each.type not in (",", ";")]
    if kind in _LISTS and len(children) > 2 and children[-2].type in (",", ";"):
        del children[-2]
    return [*children]


def _sum(source: Source, terms: list[Node]) -> list[Node | Token]:
    found: list[Node | Token] = []
    for term in terms:
        if term.type == "string_literal" and found and isinstance(last := found[-1], tuple):
            found[-1] = last[0], last[1] + source.string(term)
            continue
        found += [(term.start_byte, "+")] if found else []
        found.append((term.start_byte, f'"{source.string(term)}') if term.type == "string_literal" else term)
    return found
