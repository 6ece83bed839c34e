"""A Java file's syntax, without what a formatter decides.

That is comments, imports, the order of modifiers, optional commas and semicolons, the indentation of a text block,
and where a long string is split.
"""

from collections.abc import Sequence
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.tokens import Rule, Step, Token, Tokenizer, hidden_tokens, transparent
from aftershock.languages.common.syntax.trees import by_kind
from aftershock.languages.java.syntax.parser import ANNOTATIONS, Source, terms_of

_COMMENTS: Final = ("line_comment", "block_comment")


def tokens(suffix: str, raw: bytes, at: Sequence[int] = ()) -> list[Token]:
    source = Source(suffix, raw)
    return [*hidden_tokens(source), *_TOKENIZER.walk(source, [source.root], at)]


def _body(source: Source, node: Node) -> list[Node]:
    return [each for each in node.children if each.type not in (",", ";")]


def _list(source: Source, node: Node) -> list[Node]:
    parts = [each for each in node.children if each.type not in _COMMENTS]
    return [*parts[:-2], parts[-1]] if len(parts) > 2 and parts[-2].type in (",", ";") else parts


def _modifiers(source: Source, node: Node) -> list[Step]:
    words = sorted(source.word(each) for each in node.children if each.type not in (*ANNOTATIONS, *_COMMENTS))
    return [(node.start_byte, " ".join(words)), *(each for each in node.children if each.type in ANNOTATIONS)]


def _string(source: Source, node: Node) -> list[Token]:
    return [(node.start_byte, f'"{source.string(node)}')]


def _sum(source: Source, node: Node) -> Sequence[Step]:
    """Strings that follow one another are joined."""
    found: list[Step] = []
    for term in terms_of(node, "+"):
        if term.type == "string_literal" and found and isinstance(last := found[-1], tuple):
            found[-1] = last[0], last[1] + source.string(term)
        else:
            found += [(term.start_byte, "+")] if found else []
            found += _string(source, term) if term.type == "string_literal" else [term]
    return node.children if found == [node] else found


_RULES: Final[dict[str, Rule[Source]]] = by_kind(
    {
        "program class_body interface_body enum_body enum_body_declarations annotation_type_body block": _body,
        "array_initializer element_value_array_initializer resource_specification": _list,
        "modifiers": _modifiers,
        "string_literal": _string,
        "binary_expression": _sum,
    }
)
_TOKENIZER: Final = Tokenizer({*_COMMENTS, "import_declaration"}, _RULES, default=transparent)
