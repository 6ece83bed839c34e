"""A Python file's syntax, without what a comment, a docstring or a formatter can change."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from tree_sitter import Node

from aftershock.languages.common.syntax.tokens import Rule, Step, Token, Tokenizer, hidden_tokens, transparent
from aftershock.languages.common.syntax.trees import around, by_kind, flattened, has_child, operands
from aftershock.languages.python.syntax.parser import Source, unwrap

_DROPPED = frozenset({"(", ")", ",", ";", "comment", "line_continuation", "pass_statement"})
_IMPORTS = frozenset({"import_statement", "import_from_statement"})
_READS_DOCSTRING = re.compile(rb"^[^#\n]*?(?<![.\w])__doc__\b", re.MULTILINE)
_COMMAND = re.compile(r"@[\w.]*\b(command|group|callback|tool)\b")
_ESCAPE = re.compile(r"\\(?:N\{[^}]*\}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_PLAIN_ESCAPES = {"\\'": "'", '\\"': '"', "\\\n": "", "\\n": "\n", "\\t": "\t"}


def tokens(suffix: str, raw: bytes, at: Sequence[int] = ()) -> list[Token]:
    source = Source(suffix, raw)
    steps: list[Step] = [*hidden_tokens(source)]
    if b"__doc__" in source.text and _READS_DOCSTRING.search(source.text) and (text := _docstring(source.root)):
        steps.append((text.start_byte, source.word(text)))  # as a command line's usage does
    return [*_TOKENIZER.walk(source, [*steps, *source.root.children], at)]


def _framed(node: Node, kind: str, parts: Sequence[Step]) -> Iterator[Step]:
    """Every mark has the node's first offset, or it would belong to a definition that starts or ends a block."""
    yield node.start_byte, f"<{kind}>"
    for part in parts:
        if isinstance(part, Node) and part.type == "block":
            yield node.start_byte, "{"
            yield from part.children
            yield node.start_byte, "}"
        else:
            yield part
    yield node.start_byte, "</>"


def _frame(source: Source, node: Node) -> Iterator[Step]:
    return _framed(node, node.type, node.children)


def _statement(source: Source, node: Node) -> Iterable[Step]:
    if _is_docstring(node):
        return ()
    return _framed(node, node.type, [*_framed(node, "tuple", node.children)] if has_child(node, ",") else node.children)


def _is_docstring(statement: Node) -> bool:
    """Or any other statement that is only text, or `...`."""
    if statement.type != "expression_statement" or statement.child_count != 1:
        return False
    value = unwrap(statement.children[0])
    parts = operands(value) if value.type == "concatenated_string" else [value]
    return value.type == "ellipsis" or all(it.type == "string" and not has_child(it, "interpolation") for it in parts)


def _docstring(body: Node | None) -> Node | None:
    return next(filter(_is_docstring, operands(body)[:1]), None)


def _import(source: Source, node: Node) -> Iterable[Step]:
    """Outside functions, imports are compared by what they bind."""
    return _frame(source, node) if around(node, {"function_definition"}) else ()


def _if(source: Source, node: Node) -> Iterable[Step]:
    parts = operands(node)
    is_for_types = len(parts) == 2 and source.word(parts[0]).endswith("TYPE_CHECKING")
    only_imports = is_for_types and all(part.type in _IMPORTS for part in operands(parts[1]))
    return _import(source, node) if only_imports else _frame(source, node)


def _class(source: Source, node: Node) -> Iterator[Step]:
    return _framed(node, node.type, [part for part in node.children if part.type != "argument_list" or operands(part)])


def _decorated(source: Source, node: Node) -> Iterator[Step]:
    """The docstring of a command counts, since its framework prints it."""
    *decorators, definition = operands(node)
    parts: list[Step] = [*node.children]
    is_command = any(_COMMAND.match(source.word(decorator)) for decorator in decorators)
    if is_command and (text := _docstring(definition.child_by_field_name("body"))):
        parts.insert(0, (text.start_byte, " ".join(source.word(text).strip("'\"").split())))
    return _framed(node, node.type, parts)


def _tuple(source: Source, node: Node) -> Iterable[Step]:
    """What the grammar calls a tuple may be just brackets: `for (x) in y`, `del (a, b)`, `with (a, b):`."""
    is_listed = node.parent is not None and node.parent.type in ("delete_statement", "with_item", "except_clause")
    is_lone = len(operands(node)) == 1 and not has_child(node, ",")
    return node.children if is_listed or is_lone else _framed(node, "tuple", node.children)


def _bare_tuple(source: Source, node: Node) -> Iterator[Step]:
    """In `x[1,]` and `case 1,:` the comma after the only item makes a tuple."""
    is_tuple = has_child(node, ",") and sum(part.type != "if_clause" for part in operands(node)) == 2
    return _framed(node, node.type, [*node.children, (node.start_byte, ",")] if is_tuple else node.children)


def _arguments(source: Source, node: Node) -> Iterable[Step]:
    """A lone generator may share the call's brackets."""
    is_lone = [part.type for part in operands(node)] == ["generator_expression"]
    return node.children if is_lone else _frame(source, node)


def _verbatim(source: Source, node: Node) -> Iterator[Step]:
    """The text of a format, or of `{x = }`, is part of what is printed."""
    position = node.start_byte
    for part in node.named_children:
        if part.type == "format_expression":
            yield position, source.text[position : part.start_byte].decode()
            yield part
            position = part.end_byte
    yield node.start_byte, source.text[position : node.end_byte].decode()


def _string(source: Source, node: Node) -> Iterator[Step]:
    """A string's value, however it is quoted or split."""
    start, text = node.start_byte, ""
    for literal in operands(node) if node.type == "concatenated_string" else [node]:
        opening = source.word(literal.children[0]) if literal.child_count else ""
        prefix = opening.rstrip("'\"").lower()
        if literal.start_byte == start:
            yield start, "".join(letter for letter in "bt" if letter in prefix) + '"'
        # By offsets, because the grammar counts a raw string's last escapes as part of its closing quote.
        position = literal.start_byte + len(opening)
        for part in literal.children:
            if part.type == "interpolation":
                yield start, text + _value(source.text[position : part.start_byte], prefix)
                yield part
                position, text = part.end_byte, ""
        text += _value(source.text[position : literal.end_byte - len(opening) + len(prefix)], prefix)
    yield start, text


def _value(written: bytes, prefix: str) -> str:
    content = written.decode(errors="replace")
    if "f" in prefix or "t" in prefix:
        content = content.replace("{{", "{").replace("}}", "}")
    return content.replace("\\", "\\\\") if "r" in prefix else _ESCAPE.sub(_escape, content)


def _escape(match: re.Match[str]) -> str:
    written = match[0]
    if len(written) > 2:
        return written.lower()
    if written in _PLAIN_ESCAPES:
        return _PLAIN_ESCAPES[written]
    return written if written[1] in "\\abfrv01234567" else "\\" + written  # an unknown escape keeps its backslash


def _number(source: Source, node: Node) -> list[Token]:
    text = source.word(node).lower().replace("_", "")
    with suppress(ValueError):
        text = repr(float(text)) if node.type == "float" else text
    return [(node.start_byte, text)]


def _annotation(source: Source, node: Node) -> Iterator[Step]:
    """Its leaves alone, since brackets round it change how the grammar nests them."""
    for part in flattened(node, lambda part: None if part.type in ("string", "call") else part.children or None):
        if part.type == "call":
            yield part
        elif part.type not in _DROPPED:
            yield part.start_byte, source.word(part).replace("'", '"')


_RULES: dict[str, Rule[Source]] = by_kind(
    {
        "parenthesized_expression with_clause with_item case_pattern": transparent,
        "tuple expression_list pattern_list tuple_pattern": _tuple,
        "subscript case_clause": _bare_tuple,
        "string concatenated_string": _string,
        "integer float": _number,
        _IMPORTS: _import,
        "if_statement": _if,
        "expression_statement": _statement,
        "class_definition": _class,
        "decorated_definition": _decorated,
        "argument_list": _arguments,
        "type": _annotation,
        "format_specifier": _verbatim,
        "interpolation": lambda source, node: (_verbatim if has_child(node, "=") else _frame)(source, node),
    }
)
_TOKENIZER = Tokenizer(_DROPPED, _RULES, default=_frame)
