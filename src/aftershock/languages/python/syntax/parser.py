"""Bytes to a syntax tree: encodings, and the valid Python that the grammar rejects."""

import io
import re
import tokenize
from itertools import pairwise

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from aftershock.languages.common.syntax.repair import Rule, parse, rename, word
from aftershock.languages.common.syntax.trees import ParsedFile, normalised, operands
from aftershock.languages.python.syntax.notebook import code_of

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

GRAMMAR = Language(tree_sitter_python.language())
PARSER = Parser(GRAMMAR)
_NAMES_KEPT = 8192


def kind_id(name: str) -> int:
    return GRAMMAR.id_for_node_kind(name, True) or 0


_DOTTED_KINDS = frozenset(map(kind_id, ("identifier", "attribute", "parenthesized_expression")))


def field_id(name: str) -> int:
    return GRAMMAR.field_id_for_name(name) or 0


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


class Source(ParsedFile):
    def __init__(self, suffix: str, raw: bytes) -> None:
        text = normalised(raw, "utf-8" if raw.isascii() else encoding_of(raw))
        starts: list[int] = []
        if suffix == ".ipynb":
            text, starts = code_of(text, lambda cell: not Source(".py", cell).root.has_error)
        shown = _LIST_TARGET.sub(rb"\1(\2)", text)
        super().__init__(text, PARSER.parse(shown).root_node)
        self._line_starts = starts or self._line_starts
        if self.root.has_error:
            shown, hidden = _repair(shown)
            root = parse(PARSER, _RULES, shown).root
            if not root.has_error:
                self.root, self.hidden = root, hidden

    def first_error(self) -> Node | None:
        node = super().first_error()
        if node is None:
            return None
        if node.type in ("module", "block"):  # a missing line break has no node
            joined = (b for a, b in pairwise(operands(node)) if not self.text[a.end_byte : b.start_byte].strip(b" \t"))
            return next(joined, node)
        # The grammar may wrap a whole file in one error, with the good statements before the bad one.
        loose = (part for part in node.children if not part.type.endswith(("statement", "definition", "comment")))
        return next(loose, node)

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


def unwrap(node: Node) -> Node:
    """Without the brackets that a formatter puts round a long value."""
    while node.type == "parenthesized_expression" and len(inner := operands(node)) == 1:
        node = inner[0]
    return node


def encoding_of(raw: bytes) -> str:
    """The one that the file declares, by PEP 263. An unknown one, which a package may bring, is read as Latin-1."""
    # Versions of `tokenize` differ on other bytes in the first two lines, so it is shown only ASCII.
    lines = (line.decode("ascii", "ignore").encode() for line in io.BytesIO(raw))
    try:
        return tokenize.detect_encoding(lines.__next__)[0]
    except SyntaxError:
        return "latin-1"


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
