"""Bytes to a syntax tree: encodings, and the valid Python that the grammar rejects."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Mapping
from functools import cache
from itertools import accumulate, pairwise
from typing import TypeVar

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from aftershock.languages.common.syntax.repair import Rule, rename, repair, word
from aftershock.model.facts import Span

_CODING = re.compile(rb"\A(?:[ \t\f]*(?:#.*)?\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")
_LEXEMES = re.compile(
    rb"""(?P<comment>\#[^\n]*)
    |(?P<string>\"{3}(?:\\.|[^\\])*?\"{3}|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
    |(?P<generic>\b(?:def|class|type)[ \t]+[\w\x80-\xff]+[ \t]*\[)
    |(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<newline>\\?\n)|(?P<equals>=)|(?P<comma>,)
    |(?P<star>\*(?=[ \t]*(?:[(\[{\d]|\w{0,2}["'])))""",
    re.VERBOSE | re.DOTALL,
)
_BEFORE_OPERAND = re.compile(rb"(?:[,=\[]|\b(?:return|yield|in)|^)[ \t]*\Z", re.MULTILINE)
_RULES = (
    # The grammar lets an annotation that starts with `a[b]` go on in few ways, but after a sign it may be anything.
    Rule(rb"(?::|->)( )\w+\[", word(b"~")),
    Rule(rb"(\\[NuU])['\"]", rename),  # at the end of bytes, where it is no escape
)
_LIST_TARGET = re.compile(rb"(\n(?<!\\\n)[ \t]*+)\[((?:[^][#'\"\\]|\[[^][#'\"\\]*+\])*+)\](?=[ \t]*=(?!=))")
"""The grammar can take `[a] = b` for a subscript of the line above, and reports no error. It reads `(a) = b` well."""
_DOTTED_NAME = re.compile(rb"(?!(?:True|False|None)\b)[A-Za-z_]\w*+(?:\.[A-Za-z_]\w*+)*+")

_GRAMMAR = Language(tree_sitter_python.language())
_NAMES_KEPT = 8192
_ERROR = 0xFFFF

_T = TypeVar("_T")


def kind_id(name: str) -> int:
    """For the busiest code: `Node.kind_id` costs less than `Node.type`, which makes a string each time."""
    return _GRAMMAR.id_for_node_kind(name, True) or 0


_DOTTED_KINDS = frozenset(map(kind_id, ("identifier", "attribute", "parenthesized_expression")))


def by_kind_id(table: Mapping[str, _T], default: _T) -> dict[int, _T]:
    """A table by kind, with an entry for every id."""
    ids = (*range(_GRAMMAR.node_kind_count), _ERROR)
    return {id: table.get(_GRAMMAR.node_kind_for_id(id) or "", default) for id in ids}


def field_id(name: str) -> int:
    return _GRAMMAR.field_id_for_name(name) or 0


class _PlainNames(dict[bytes, tuple[str, ...]]):
    def __missing__(self, text: bytes) -> tuple[str, ...]:
        if not _DOTTED_NAME.fullmatch(text):
            return ()
        if len(self) >= _NAMES_KEPT:
            self.clear()
        names = self[text] = tuple(text.decode().split("."))
        return names


PLAIN_NAMES = _PlainNames()
"""The parts of `a.b.c` as it is nearly always written, which saves making a node for each. Empty for other text."""


@cache
def _parser() -> Parser:
    return Parser(_GRAMMAR)


class Source:
    """A parsed file. Offsets are into `text`, which is UTF-8 with `\\n` line ends."""

    def __init__(self, raw: bytes) -> None:
        self.text = _normalise(raw)
        self._line_starts: list[int] = []
        """Only for a repaired text, in which the tree does not see every line break."""
        text = _LIST_TARGET.sub(rb"\1(\2)", self.text)
        self.root = _parser().parse(text).root_node
        self.blanked: list[tuple[int, int]] = []
        """Code that was hidden from the grammar."""
        if self.root.has_error:
            repaired, blanked = _repair(text)
            root = repair(_parser(), _RULES, repaired, _parser().parse(repaired).root_node).root
            if not root.has_error:
                self.root, self.blanked = root, blanked
                self._line_starts = [0, *accumulate(len(line) + 1 for line in self.text.split(b"\n"))]

    def line(self, node: Node) -> int:
        if self._line_starts:
            return bisect_right(self._line_starts, node.start_byte)
        return node.start_point[0] + 1

    def word(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte].decode()

    def span(self, node: Node, body_line: int = 0) -> Span:
        start, end = node.start_byte, node.end_byte
        if self._line_starts:
            last = bisect_right(self._line_starts, max(start, end - 1))
        else:
            row, column = node.end_point
            last = row + 1 if column or start == end else row
        return Span(self.line(node), last, start, end, body_line)

    def whole(self) -> Span:
        return Span(1, self.text.count(b"\n", 0, -1) + 1, 0, len(self.text))

    def error_line(self) -> int:
        """The first line that the grammar rejects, or 0."""
        node = self.root
        if not node.has_error:
            return 0
        while inner := next((child for child in node.children if child.has_error), None):
            node = inner
        if node.type in ("module", "block"):  # a missing line break has no node
            joined = (b for a, b in pairwise(operands(node)) if not self.text[a.end_byte : b.start_byte].strip(b" \t"))
            return self.line(next(joined, node))
        # The grammar may wrap a whole file in one error, with the good statements before the bad one.
        loose = (part for part in node.children if not part.type.endswith(("statement", "definition", "comment")))
        return self.line(next(loose, node))

    def literal(self, node: Node) -> str | None:
        """The text of a plain string, with escapes left as written."""
        if node.type == "parenthesized_expression":
            node = unwrap(node)
        if node.type != "string":
            return None
        parts = node.children
        if len(parts) == 3 and parts[1].type == "string_content":
            return self.word(parts[1])
        return "" if len(parts) == 2 else None

    def dotted(self, node: Node) -> list[str]:
        """`a.b.c` as its names; empty for any other expression."""
        if node.kind_id not in _DOTTED_KINDS:
            return []
        if plain := PLAIN_NAMES[self.text[node.start_byte : node.end_byte]]:
            return [*plain]
        names = []
        while (kind := node.type) != "identifier":
            if kind == "attribute":
                names.append(self.word(node.children[-1]))
                node = node.children[0]
            elif kind == "parenthesized_expression" and (inner := unwrap(node)).type != kind:
                node = inner
            else:
                return []
        return [self.word(node), *reversed(names)]


def operands(node: Node) -> list[Node]:
    """A node's named children, without the comments that may stand anywhere."""
    children = node.named_children
    for child in children:
        if child.is_extra:
            return [child for child in children if not child.is_extra]
    return children


def unwrap(node: Node) -> Node:
    """Without the brackets that a formatter puts round a long value."""
    while node.type == "parenthesized_expression" and len(inner := operands(node)) == 1:
        node = inner[0]
    return node


def encoding_of(raw: bytes) -> str:
    declared = _CODING.match(raw)
    return declared[1].decode() if declared else "utf-8"


def _normalise(raw: bytes) -> bytes:
    raw = raw.removeprefix(codecs.BOM_UTF8)
    if not raw.isascii():
        try:
            raw = raw.decode(encoding_of(raw)).encode()
        except (LookupError, ValueError):
            raw = raw.decode("latin-1").encode()
    return raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in raw else raw


def _repair(text: bytes) -> tuple[bytes, list[tuple[int, int]]]:
    """Blank what trips the grammar, keeping every offset: line breaks in brackets, and type parameters' defaults.

    Outside round brackets it takes only a name after a star, so there the star becomes a sign.
    """
    repaired = bytearray(text)
    defaults: list[tuple[int, int]] = []
    brackets: list[str] = []
    default_start = -1
    for match in _LEXEMES.finditer(text):
        kind, (start, end) = match.lastgroup, match.span()
        if brackets == ["generic"]:
            if kind == "equals" and default_start < 0:
                default_start = start
            elif kind in ("comma", "close") and default_start >= 0:
                defaults.append((default_start, start))
                repaired[default_start:start] = b" " * (start - default_start)
                default_start = -1
        if kind == "open" or kind == "generic":
            brackets.append(kind if kind == "generic" else match[0].decode())
        elif (
            kind == "star" and brackets[-1:] in ([], ["["]) and _BEFORE_OPERAND.search(text, max(0, start - 200), start)
        ):
            repaired[start] = ord("~")
        elif kind == "close" and brackets:
            brackets.pop()
        elif brackets and kind in ("comment", "newline"):
            repaired[start:end] = b" " * (end - start)
    return bytes(repaired), defaults
