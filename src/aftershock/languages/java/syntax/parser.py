"""Bytes to a syntax tree: encodings, the valid Java that the grammar rejects, and names and strings as written."""

import re
import textwrap
from typing import Final

import tree_sitter_java
from tree_sitter import Language, Node, Parser

from aftershock.languages.common.syntax.repair import Rule, blank, parse, rename, word
from aftershock.languages.common.syntax.trees import ParsedFile, normalised, operands

ANNOTATIONS: Final = frozenset({"annotation", "marker_annotation"})
CLASSES: Final = frozenset(
    f"{kind}_declaration" for kind in ("class", "interface", "enum", "record", "annotation_type")
)

_ANNOTATED: Final = rb"(?:@[\w.]+(?:\([^()]*\))?\s*){1,8}"
_PATTERN: Final = rb"[\w.<>?\[\]]+(?:\s+_\b|\((?:[^();]|\([^();]*\))*\))"
_RULES: Final = (
    Rule(rb"(%s)\.\.\." % _ANNOTATED, blank, is_sure=True),
    Rule(rb"\.\s*(%s)" % _ANNOTATED, blank),
    Rule(rb"\b(import\s+module\s+[\w.]+\s*;)", blank, is_sure=True),
    Rule(rb"\bcase\s+(final)\b", blank, is_sure=True),
    Rule(rb"\bcase\s+%s((?:\s*,\s*%s)+)\s*(?:->|:|when\b)" % (_PATTERN, _PATTERN), blank, is_sure=True),
    # A record pattern's qualified name becomes one word.
    Rule(
        rb"\b(?:case|instanceof)\s+([\w.]+\((?:[\w\s.,<>?\[\]]|\((?!\)\.)|\)(?=\s*[,)]))*)",
        lambda text: re.sub(rb"\.(?=[\w.]*\()", b"_", text),
        is_sure=True,
    ),
    Rule(rb"[(,]\s*(final)\s", blank),
    # A constructor's call of another, after other statements, becomes that of a method.
    Rule(rb"(?:[;}]|[;}]\s*\w+\.|\*/|//.*\n)\s*(super|this)\s*\(", rename),
    Rule(rb"\b(record|sealed|permits)\s*\.", rename),
    Rule(rb"[;{}]\s*(\(\w+\))\s*=(?!=)", lambda text: b" %s " % text[1:-1]),
    Rule(rb"(\\u+005[cC].|\\u+[\da-fA-F]{4}|[\x80-\xff]+)", rename),
    Rule(rb"(\x1a)\s*\Z", word(b" ")),
)
_ESCAPE: Final = re.compile(r"\\(u+[0-9a-fA-F]{4}|[0-3]?[0-7]{1,2}|.)", re.DOTALL)
_ESCAPED: Final = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "s": " ", "\n": ""}
_PARSER: Final = Parser(Language(tree_sitter_java.language()))


class Source(ParsedFile):
    def __init__(self, suffix: str, raw: bytes) -> None:
        text = normalised(raw)
        super().__init__(text, *parse(_PARSER, _RULES, text))

    def name(self, node: Node) -> str:
        return self.field(node, "name")

    def dotted(self, node: Node | None) -> str:
        """A name with dots, without the space and comments in it; "" for anything else."""
        names = []
        while node is not None and node.type in ("scoped_identifier", "field_access"):
            inner = operands(node)
            names.append(self.word(inner[-1]))
            node = inner[0]
        return ".".join([self.word(node), *reversed(names)]) if node is not None and node.type == "identifier" else ""

    def body_line(self, body: Node | None) -> int:
        return self.line(next(iter(operands(body)), body)) if body else 0

    def chained(self, node: Node) -> str:
        """`this` or `super`, if a node is a constructor's call of another."""
        node = operands(node)[0] if node.type == "expression_statement" else node
        name = self.word(node.child_by_field_name("name" if node.type == "method_invocation" else "constructor"))
        return name if name in ("this", "super") else ""

    def string(self, node: Node) -> str:
        text = self.word(node)
        if text.startswith('"""'):
            lines = textwrap.dedent(text[3:].partition("\n")[2]).removesuffix('"""').split("\n")
            text = "\n".join(line.rstrip() for line in lines)
        else:
            text = text[1:-1]
        return _ESCAPE.sub(_unescaped, text) if "\\" in text else text


def child(node: Node, kind: str) -> Node | None:
    return next((each for each in node.named_children if each.type == kind), None)


def operator(node: Node) -> str:
    sign = node.child_by_field_name("operator") if node.type == "binary_expression" else None
    return sign.type if sign else ""


def terms_of(node: Node, sign: str) -> list[Node]:
    """Those of `a + b + c`, which may be too long to follow by recursion."""
    found = []
    while operator(node) == sign and len(pair := operands(node)) == 2:
        found.append(pair[1])
        node = pair[0]
    return [node, *reversed(found)]


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] == "u" and len(code) > 1:
        point = int(code[-4:], 16)
        return f"\\u{point:x}" if 0xD800 <= point <= 0xDFFF else chr(point)  # half of a pair cannot be stored
    return chr(int(code, 8)) if code[0] in "01234567" else _ESCAPED.get(code, code)
