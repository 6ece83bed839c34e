"""A Python file's syntax, without what a comment, a docstring or a formatter can change."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.python.syntax.parser import Source

_DROPPED = frozenset({"(", ")", ",", ";", "comment", "line_continuation", "pass_statement"})
_IMPORTS = frozenset({"import_statement", "import_from_statement"})
# Nodes that add no meaning to their parts, or whose presence depends on redundant brackets.
_BARE = frozenset({"module", "parenthesized_expression", "with_clause", "with_item", "case_pattern"})
# Nodes in which a comma after the only item makes a tuple, each with how many operands it then has.
_BARE_TUPLES = {"subscript": 2, "case_clause": 2}
_TUPLES = frozenset({"tuple", "expression_list", "pattern_list", "tuple_pattern"})
_READS_DOCSTRING = re.compile(rb"^[^#\n]*?(?<![.\w])__doc__\b", re.MULTILINE)
_COMMAND = re.compile(r"@[\w.]*\b(command|group|callback|tool)\b")
_ESCAPE = re.compile(r"\\(?:N\{[^}]*\}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_PLAIN_ESCAPES = {"\\'": "'", '\\"': '"', "\\\n": "", "\\n": "\n", "\\t": "\t"}

Token = tuple[int, str]


def tokens(suffix: str, raw: bytes) -> list[Token]:
    source = Source(suffix, raw)
    found = [(start, "".join(source.text[start:end].decode().split())) for start, end in source.hidden]
    first = next(iter(operands(source.root)), None) if _reads_docstring(source.text) else None
    if first and first.type == "expression_statement" and _is_inert(source, first, False):
        found.append((first.start_byte, source.word(first)))  # as a command line's usage does
    pending: list[tuple[Node, bool] | Token] = [(source.root, False)]
    while pending:
        node, detail = pending.pop()
        if isinstance(node, int):
            found.append((node, str(detail)))
        else:
            pending.extend(reversed(list(_expand(source, node, bool(detail)))))
    return found


def _reads_docstring(text: bytes) -> bool:
    return b"__doc__" in text and bool(_READS_DOCSTRING.search(text))


def _expand(source: Source, node: Node, in_function: bool) -> Iterator[tuple[Node, bool] | Token]:
    """One node as tokens and the nodes that remain to be expanded."""
    kind, start = node.type, node.start_byte
    if kind in _DROPPED or _is_inert(source, node, in_function):
        return
    if kind in ("string", "concatenated_string"):
        yield from _string(source, node, in_function)
    elif kind in ("integer", "float"):
        yield start, _number(source.word(node), kind)
    elif kind == "type":
        yield from _flat(source, node, in_function)
    elif kind == "format_specifier" or (kind == "interpolation" and any(part.type == "=" for part in node.children)):
        yield from _verbatim(source, node, in_function)
    elif not node.child_count and kind != "module":
        yield start, source.word(node)
    elif kind == "expression_statement" and any(child.type == "," for child in node.children):
        yield from ((start, f"<{kind}"), (start, "<tuple"))  # as if it had its brackets
        yield from ((child, in_function) for child in node.children)
        yield from ((start, ">"), (start, ">"))
    elif kind in _BARE or _only_groups(node):
        yield from ((child, in_function) for child in node.children)
    else:
        yield start, "<tuple" if kind in _TUPLES else f"<{kind}"
        in_function = in_function or kind == "function_definition"
        if kind == "decorated_definition":
            yield from _help(source, node)
        for child in node.children:
            if child.type == "block":
                # At the header's offset, or a block that starts with a definition would belong to that.
                yield start, "{"
                yield from ((statement, in_function) for statement in child.children)
                yield start, "}"
            elif not (kind == "class_definition" and child.type == "argument_list" and not operands(child)):
                yield child, in_function
        if kind in _BARE_TUPLES and _is_bare_tuple(node):
            yield start, ","
        yield start, ">"


def _help(source: Source, decorated: Node) -> Iterator[Token]:
    """The docstring of a command, which its framework prints."""
    *decorators, definition = operands(decorated)
    body = definition.child_by_field_name("body")
    first = next(iter(operands(body)), None) if body else None
    is_text = first is not None and first.type == "expression_statement" and _is_inert(source, first, True)
    if first and is_text and any(_COMMAND.match(source.word(decorator)) for decorator in decorators):
        yield first.start_byte, " ".join(source.word(first).strip("'\"").split())


def _is_bare_tuple(node: Node) -> bool:
    """As in `x[1,]`, which indexes by a tuple."""
    if not any(child.type == "," for child in node.children):
        return False
    return sum(part.type != "if_clause" for part in operands(node)) == _BARE_TUPLES[node.type]


def _verbatim(source: Source, node: Node, in_function: bool) -> Iterator[tuple[Node, bool] | Token]:
    """The text of a format, or of `{x = }`, is part of what is printed."""
    position = node.start_byte
    for part in node.named_children:
        if part.type == "format_expression":
            yield position, source.text[position : part.start_byte].decode()
            yield part, in_function
            position = part.end_byte
    yield node.start_byte, source.text[position : node.end_byte].decode()


def _only_groups(node: Node) -> bool:
    """Whether what the grammar calls a tuple is just brackets: `for (x) in y`, `del (a, b)`, `with (a, b):`."""
    if node.type == "argument_list":  # a lone generator may share the call's brackets
        return [part.type for part in operands(node)] == ["generator_expression"]
    if node.type not in _TUPLES:
        return False
    if node.parent is not None and node.parent.type in ("delete_statement", "with_item", "except_clause"):
        return True
    return len(operands(node)) == 1 and not any(child.type == "," for child in node.children)


def _is_inert(source: Source, node: Node, in_function: bool) -> bool:
    """Docstrings and `...`; and imports outside functions, which are compared by what they bind."""
    kind = node.type
    if kind == "expression_statement":
        value = node.children[0]
        while value.type == "parenthesized_expression" and operands(value):
            value = operands(value)[0]
        parts = operands(value) if value.type == "concatenated_string" else [value]
        is_text = all(p.type == "string" and all(c.type != "interpolation" for c in p.children) for p in parts)
        return node.child_count == 1 and (is_text or value.type == "ellipsis")
    if kind == "if_statement" and not in_function and len(parts := operands(node)) == 2:
        is_for_types = source.word(parts[0]).endswith("TYPE_CHECKING")
        return is_for_types and all(part.type in _IMPORTS for part in operands(parts[1]))
    return kind in _IMPORTS and not in_function


def _string(source: Source, node: Node, in_function: bool) -> Iterator[tuple[Node, bool] | Token]:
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
                yield part, in_function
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


def _number(text: str, kind: str) -> str:
    text = text.lower().replace("_", "")
    try:
        return repr(float(text)) if kind == "float" else text
    except ValueError:
        return text


def _flat(source: Source, node: Node, in_function: bool) -> Iterator[tuple[Node, bool] | Token]:
    """An annotation's leaves alone, since brackets round it change how the grammar nests them."""
    pending = [node]
    while pending:
        part = pending.pop()
        if part.type == "string":
            yield part.start_byte, source.word(part).replace("'", '"')
        elif part.type == "call":
            yield part, in_function
        elif part.child_count:
            pending.extend(reversed(part.children))
        elif part.type not in _DROPPED:
            yield part.start_byte, source.word(part)
