"""Bytes to a syntax tree: encodings, the valid Java that the grammar rejects, and types and literals as written."""

import codecs
import re
import textwrap
from bisect import bisect_right
from functools import cache
from itertools import accumulate
from typing import Final

import tree_sitter_java
from tree_sitter import Language, Node, Parser

from aftershock.languages.common.syntax.repair import Range, Rule, blank, rename, repair, word
from aftershock.languages.java.lower.declared import ARRAY, QUOTE, WILDCARD, Text, Written
from aftershock.languages.protocol import MAX_DEPTH, TooDeepError
from aftershock.model.facts import Span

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


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_java.language()))


class Source:
    """A parsed file. Offsets are into `text`, which is UTF-8 with `\\n` line ends."""

    def __init__(self, raw: bytes) -> None:
        self.text = _normalised(raw)
        self.root = _parser().parse(self.text).root_node
        self.hidden: list[Range] = []
        """Code that was hidden from the grammar."""
        if self.root.has_error:
            self.root, self.hidden = repair(_parser(), _RULES, self.text, self.root)
        self._starts = [0, *accumulate(len(line) + 1 for line in self.text.split(b"\n"))]

    def of(self, node: Node | None) -> str:
        return self.text[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def name(self, node: Node) -> str:
        return self.of(node.child_by_field_name("name"))

    def dotted(self, node: Node | None) -> str:
        """A name with dots, without the space and comments in it; "" for anything else."""
        names = []
        while node is not None and node.type in ("scoped_identifier", "field_access"):
            inner = parts(node)
            names.append(self.of(inner[-1]))
            node = inner[0]
        return ".".join([self.of(node), *reversed(names)]) if node is not None and node.type == "identifier" else ""

    def line(self, node: Node) -> int:
        return bisect_right(self._starts, node.start_byte)

    def span(self, node: Node, body: Node | None = None) -> Span:
        end = bisect_right(self._starts, max(node.start_byte, node.end_byte - 1))
        first = next(iter(parts(body)), body) if body else None
        return Span(self.line(node), end, node.start_byte, node.end_byte, self.line(first) if first else 0)

    def error_line(self) -> int:
        node = self.root
        while inner := next((child for child in node.children if child.has_error), None):
            node = inner
        return self.line(node) if self.root.has_error else 0

    def chained(self, node: Node) -> str:
        """`this` or `super`, if a node is a constructor's call of another."""
        node = parts(node)[0] if node.type == "expression_statement" else node
        name = self.of(node.child_by_field_name("name" if node.type == "method_invocation" else "constructor"))
        return name if name in ("this", "super") else ""

    def declared_type(self, node: Node) -> Written:
        return self.written(node.child_by_field_name("type"), node.child_by_field_name("dimensions"))

    def written(self, node: Node | None, dimensions: Node | None = None, depth: int = 0) -> Written:
        if depth > MAX_DEPTH:
            raise TooDeepError
        found = self._written(node, depth + 1) if node else Written(WILDCARD)
        count = sum(child.type == "[" for child in dimensions.children) if dimensions else 0
        if count > MAX_DEPTH:
            raise TooDeepError
        for _ in range(count):
            found = Written(ARRAY, (found,))
        return found

    def _written(self, node: Node, depth: int) -> Written:
        kind = node.type
        if kind == "array_type":
            return self.written(node.child_by_field_name("element"), node.child_by_field_name("dimensions"), depth)
        if kind not in ("generic_type", "scoped_type_identifier", "wildcard", "annotated_type"):
            return Written(self.of(node))
        inner = [each for each in parts(node) if each.type not in ANNOTATIONS]
        if kind == "generic_type":
            args = tuple(self.written(each, None, depth) for each in parts(inner[-1]))
            return Written(self.written(inner[0], None, depth).name, args or (Written(WILDCARD),))
        if kind == "scoped_type_identifier":
            return Written(f"{self.written(inner[0], None, depth).name}.{self.of(inner[-1])}")
        return self.written(inner[-1] if inner else None, None, depth)

    def string(self, node: Node) -> str:
        text = self.of(node)
        if text.startswith('"""'):
            lines = textwrap.dedent(text[3:].partition("\n")[2]).removesuffix('"""').split("\n")
            text = "\n".join(line.rstrip() for line in lines)
        else:
            text = text[1:-1]
        return _ESCAPE.sub(_unescaped, text) if "\\" in text else text

    def constant(self, node: Node) -> Text:
        return tuple(
            QUOTE + self.string(each) if each.type == "string_literal" else self.dotted(each) or self._word(each)
            for each in operands(node, "+")
        )

    def _word(self, node: Node) -> str:
        if node.type == "class_literal":
            return self.written(parts(node)[0]).name
        return self.of(node) if node.type in ("true", "false") else ""


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def child(node: Node, kind: str) -> Node | None:
    return next((each for each in node.named_children if each.type == kind), None)


def operator(node: Node) -> str:
    sign = node.child_by_field_name("operator") if node.type == "binary_expression" else None
    return sign.type if sign else ""


def operands(node: Node, sign: str) -> list[Node]:
    """Those of `a + b + c`, which may be too long to follow by recursion."""
    found = []
    while operator(node) == sign and len(pair := parts(node)) == 2:
        found.append(pair[1])
        node = pair[0]
    return [node, *reversed(found)]


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] == "u" and len(code) > 1:
        point = int(code[-4:], 16)
        return f"\\u{point:x}" if 0xD800 <= point <= 0xDFFF else chr(point)  # half of a pair cannot be stored
    return chr(int(code, 8)) if code[0] in "01234567" else _ESCAPED.get(code, code)


def _normalised(raw: bytes) -> bytes:
    raw = raw.removeprefix(codecs.BOM_UTF8)
    try:
        raw.decode()
    except UnicodeDecodeError:
        raw = raw.decode("latin-1").encode()
    return raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
