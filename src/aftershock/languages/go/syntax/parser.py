"""Parses Go, and answers small questions about its syntax tree."""

from collections.abc import Iterator
from functools import cache
from typing import Final

import tree_sitter_go
from tree_sitter import Language, Node, Parser

from aftershock.languages.common.syntax.repair import Range, Rule, rename, repair, word

_BOM: Final = b"\xef\xbb\xbf"
_RULES: Final = (
    # The grammar wants a type after `new(` and `make(`, but they can be shadowed, and `new` can take a value.
    Rule(rb"(?m)\b(new|make)\((?!\**(?:chan\b|<-|(?:func|map|\[)[^{\n]*$))", bytes.upper, is_sure=True),
    Rule(rb"\b(new|make)\(", bytes.upper),
    Rule(rb"\bvar\s*(\([^()\n;]+\))", lambda text: b" %s " % text[1:-1]),
    Rule(rb"\b((?:interface|struct)\s*\{[^{}\n]*\})\.", rename),
    Rule(rb"\b(?:if|switch)[ \t]*(;)", word(b" ")),
    Rule(rb"\b(?:if|switch|for)\b[^{};\n]{0,200}[\w)\]]\n([ \t])", word(b";")),
)
_TEXT: Final = ("interpreted_string_literal", "raw_string_literal")


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_go.language()))


class Source:
    def __init__(self, source: bytes) -> None:
        self.bytes = source = source.removeprefix(_BOM) + b"\n"
        self.root = _parser().parse(source).root_node
        if self.root.has_error:
            self.root = repair(_parser(), _RULES, source, self.root, _errors).root
        self.error_line = next((source.count(b"\n", 0, start) + 1 for start, _ in _errors(self.root)), 0)

    def text(self, node: Node | None) -> str:
        return self.bytes[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def word(self, node: Node, field: str) -> str:
        return self.text(node.child_by_field_name(field))

    def names(self, node: Node) -> list[str]:
        return [self.text(each) for each in node.children_by_field_name("name") if each.is_named]

    def string(self, node: Node | None) -> str:
        return self.text(node)[1:-1] if node and node.type in _TEXT else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def specs(declaration: Node) -> Iterator[Node]:
    """Those of an `import`, `const`, `var` or `type`, in brackets or not."""
    for child in parts(declaration):
        yield from parts(child) if child.type.endswith("_list") else (child,)


def statements(block: Node | None) -> list[Node]:
    return [each for child in parts(block) if child.type == "statement_list" for each in parts(child)]


def _errors(root: Node) -> Iterator[Range]:
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        # The grammar misses the end of a statement before a closing bracket, which Go allows.
        if node.is_error or (node.is_missing and not (node.type.endswith("token1") or node.type in ";\n")):
            yield node.start_byte, node.end_byte
        else:
            pending += [child for child in reversed(node.children) if child.has_error]
