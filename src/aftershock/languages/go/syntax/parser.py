"""Parses Go, and answers small questions about its syntax tree."""

from collections.abc import Iterator
from typing import Final

import tree_sitter_go
from tree_sitter import Language, Node, Parser

from aftershock.languages.common.syntax.repair import Rule, parse, rename, word
from aftershock.languages.common.syntax.trees import ParsedFile, operands
from aftershock.model.encoding import as_utf8

FUNCTIONS: Final = frozenset({"function_declaration", "method_declaration", "func_literal"})
GROUPS: Final = frozenset({"const_declaration", "var_declaration", "type_declaration"})
SWITCHES: Final = frozenset({"expression_switch_statement", "type_switch_statement", "select_statement"})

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
_PARSER: Final = Parser(Language(tree_sitter_go.language()))


class Source(ParsedFile):
    def __init__(self, suffix: str, raw: bytes) -> None:
        text = as_utf8(raw) + b"\n"  # the grammar needs a line end after the last declaration
        super().__init__(text, *parse(_PARSER, _RULES, text, errors_in=_errors))

    def first_error(self) -> Node | None:
        return next(_errors(self.root), None)

    def names(self, node: Node) -> list[str]:
        return [self.word(each) for each in node.children_by_field_name("name") if each.is_named]

    def string(self, node: Node | None) -> str:
        return self.word(node)[1:-1] if node and node.type in _TEXT else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def specs(declaration: Node) -> Iterator[Node]:
    """Those of an `import`, `const`, `var` or `type`, in brackets or not."""
    for child in operands(declaration):
        yield from operands(child) if child.type.endswith("_list") else (child,)


def statements(block: Node | None) -> list[Node]:
    return [each for child in operands(block) if child.type == "statement_list" for each in operands(child)]


def _errors(root: Node) -> Iterator[Node]:
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        # The grammar misses the end of a statement before a closing bracket, which Go allows.
        if node.is_error or (node.is_missing and not (node.type.endswith("token1") or node.type in ";\n")):
            yield node
        else:
            pending += [child for child in reversed(node.children) if child.has_error]
