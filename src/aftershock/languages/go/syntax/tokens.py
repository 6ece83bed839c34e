"""A file's syntax without what gofmt, a comment or the order of imports can change.

Punctuation gives way to the tree's own nesting, so spare brackets, commas and semicolons do not count. Comments that
are code do: compiler directives, cgo's preamble and an example's expected output.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.tokens import Rule, Step, Token, Tokenizer, frame, framed, transparent
from aftershock.languages.common.syntax.trees import by_kind, flattened, operands
from aftershock.languages.go.syntax.parser import GROUPS, Source, specs

EXPECTED_OUTPUT: Final = re.compile(r"(//|/\*)\s*(unordered )?output:", re.IGNORECASE)

_DIRECTIVE: Final = re.compile(r"//(go:(?!generate|fix)\w|export )")
_OLD_CONSTRAINT: Final = re.compile(r"//\s*\+build ")
_LEADING_ZEROS: Final = re.compile(r"\A[0_]+(?=\d[\d_]*i\Z)")


def tokens(suffix: str, text: bytes, at: Sequence[int] = ()) -> Iterator[Token]:
    source = Source(suffix, text)
    comments: list[Node] = []
    for node in source.root.named_children:
        if node.type == "comment":
            comments.append(node)
            continue
        if node.type == "package_clause":
            yield from constraints(source, comments)
        elif node.type == "import_declaration":
            yield from _preamble(source, node, comments)
        elif node.type in GROUPS:
            yield from _group(source, node, comments)
        else:
            yield from _directives(source, comments, node.start_byte)
            yield from _TOKENIZER.walk(source, [node], at)
            if source.field(node, "name").startswith("Example"):
                yield from _output(source, node)
        comments = []
    yield from _directives(source, comments, len(source.text))


def _directives(source: Source, comments: list[Node], offset: int) -> Iterator[Token]:
    """They belong to what follows them."""
    return ((offset, " ".join(text.split())) for text in map(source.word, comments) if _DIRECTIVE.match(text))


def constraints(source: Source, comments: list[Node]) -> Iterator[Token]:
    """gofmt respaces `//go:build`, and adds it where there is only `// +build`."""
    texts = [source.word(comment) for comment in comments]
    kept = [text for text in texts if _DIRECTIVE.match(text)]
    old = [text.partition("+build")[2].split() for text in texts if _OLD_CONSTRAINT.match(text)]
    if old and not any(text.startswith("//go:build") for text in kept):
        kept.insert(0, "//go:build" + "&&".join(_any_of(options, is_alone=len(old) == 1) for options in old))
    return ((0, "".join(text.split())) for text in kept)


def _any_of(options: list[str], *, is_alone: bool) -> str:
    text = "||".join(f"({each})" if "," in each and len(options) > 1 else each for each in options).replace(",", "&&")
    return text if is_alone or len(options) == 1 else f"({text})"


def _preamble(source: Source, node: Node, comments: list[Node]) -> Iterator[Token]:
    for spec in specs(node):
        if source.string(spec.child_by_field_name("path")) == "C":
            inner, before = [], spec.prev_sibling
            while before and before.type == "comment":
                inner.append(before)
                before = before.prev_sibling
            yield from ((node.start_byte, " ".join(source.word(each).split())) for each in comments + inner)


def _group(source: Source, node: Node, comments: list[Node]) -> Iterator[Token]:
    """A constant without a value has that of the one before it, and one that uses `iota` has its place too."""
    repeated: list[str] = []
    place = 0
    for spec in flattened(node, lambda part: part.named_children if part.type in (*GROUPS, "var_spec_list") else None):
        if spec.type == "comment":
            comments = [*comments, spec]
            continue
        yield from _directives(source, comments, spec.start_byte)
        comments = []
        if spec.type != "const_spec":
            yield from _TOKENIZER.walk(source, [spec])
            continue
        if spec.child_by_field_name("value"):
            given = filter(None, map(spec.child_by_field_name, ("type", "value")))
            repeated = [text for _, text in _TOKENIZER.walk(source, given)]
        if (names := source.names(spec)) != ["_"] or "iota" not in repeated:
            texts = ["const", *names, *repeated, str(place) if "iota" in repeated else ""]
            yield from ((spec.start_byte, text) for text in texts)
        place += 1


def _output(source: Source, node: Node) -> Iterator[Token]:
    text = source.word(node)
    if found := [*EXPECTED_OUTPUT.finditer(text)]:
        lines = text[found[-1].start() :].removesuffix("}").strip().splitlines()
        yield from ((node.end_byte - 1, line.strip().removeprefix("//").strip()) for line in lines)


def _for(source: Source, clause: Node) -> Sequence[Step]:
    """gofmt writes `for ; a; {` as `for a {`."""
    has_more = clause.child_by_field_name("initializer") or clause.child_by_field_name("update")
    return frame(source, clause) if has_more else clause.children


def _signature(source: Source, node: Node) -> Sequence[Step]:
    """gofmt takes the brackets off a lone result that has no name, and drops an empty list of results."""
    result = node.child_by_field_name("result")
    listed = operands(result)
    if result is None or result.type != "parameter_list" or len(listed) > 1 or any(map(source.names, listed)):
        return frame(source, node)
    lone = [type for each in listed for type in operands(each)]
    return framed(node, [each for child in node.children for each in (lone if child == result else [child])])


def _number(source: Source, node: Node) -> list[Token]:
    return [(node.start_byte, _LEADING_ZEROS.sub("", source.word(node).lower()))]


def _text(source: Source, node: Node) -> list[Token]:
    return [(node.start_byte, source.word(node).replace("\r", ""))]


_RULES: Final[dict[str, Rule[Source]]] = by_kind(
    {
        "parenthesized_expression parenthesized_type statement_list": transparent,
        "function_declaration method_declaration func_literal function_type method_elem": _signature,
        "int_literal float_literal imaginary_literal": _number,
        "interpreted_string_literal raw_string_literal rune_literal": _text,
        "for_clause": _for,
    }
)
_TOKENIZER: Final = Tokenizer({*"(){},;\n\0", "empty_statement", "comment"}, _RULES)
