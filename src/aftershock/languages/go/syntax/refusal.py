"""Source that the grammar accepts, and that Go does not compile."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.refusal import (
    Check,
    Path,
    Refusal,
    first_refusal,
    nearest,
    refusal_at,
    repeated,
)
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.go.syntax.parser import Source, specs

_Found = Iterator[tuple[Node, str]]

_KEYWORDS: Final = re.compile(
    r"break|case|chan|const|continue|default|defer|else|fallthrough|for|func|go|goto|if|import|interface|map|package"
    r"|range|return|select|struct|switch|type|var"
)
_ENDS_STATEMENT: Final = re.compile(
    r".*identifier|.*_literal|label_name|nil|true|false|iota|[\"`)\]}]|\+\+|--|break|continue|fallthrough|return"
)
_FUNCTIONS: Final = frozenset({"function_declaration", "method_declaration", "func_literal"})
_GROUPS: Final = frozenset({"const_declaration", "var_declaration", "type_declaration"})
_CHOICES: Final = frozenset({"expression_switch_statement", "type_switch_statement", "select_statement"})
_LISTS: Final = (
    _GROUPS
    | _CHOICES
    | {"source_file", "block", "statement_list", "field_declaration_list", "interface_type"}
    | {"import_spec_list", "var_spec_list"}
)
"""The nodes whose parts a semicolon separates."""


def refusal(suffix: str, text: bytes) -> Refusal | None:
    if (offset := text.find(b"\0")) >= 0:
        return refusal_at(text, offset, "a null byte")
    try:
        text.decode()
    except UnicodeDecodeError as error:
        return refusal_at(text, error.start, "bytes that are not UTF-8")
    source = Source(suffix, text)
    return first_refusal(source, source.text, source.root, _CHECKS, _Semicolons())


class _Semicolons:
    """A line break after most tokens is a semicolon. The grammar takes it for a space where none can stand."""

    def __init__(self) -> None:
        self.last: Node | None = None

    def __call__(self, source: Source, node: Node, path: Path) -> _Found:
        if node.is_extra or node.is_missing or not path:
            return
        last, self.last = self.last, node
        if last is None or node.type == ";" or source.text.find(b"\n", last.end_byte, node.start_byte) < 0:
            return
        holder = next(outer for outer in reversed(path) if outer.start_byte <= last.start_byte)
        is_between = holder.type in _LISTS and (node.type != "{" or holder != path[-1])
        if not is_between and _ENDS_STATEMENT.fullmatch(last.type):
            yield last, "the line ends in the middle of a statement, or lacks a comma"


def _file(source: Source, node: Node, path: Path) -> _Found:
    listed = operands(node)
    if not listed or listed[0].type != "package_clause":
        yield listed[0] if listed else node, "the file does not start with `package`"
    names = []
    for before, each in pairwise(listed):
        if each.type == "import_declaration":
            if before.type not in ("package_clause", each.type):
                yield each, "an import after other declarations"
        elif each.type in _GROUPS:
            names += [(name, spec) for spec in specs(each) for name in source.names(spec)]
        elif each.type == "function_declaration":
            names.append((source.field(each, "name"), each))
        elif each.type == "method_declaration":
            receiver = [source.field(one, "type").lstrip("*") for one in operands(each.child_by_field_name("receiver"))]
            names += [(f"{type}.{name}", each) for type in receiver for name in source.names(each) if name != "_"]
        else:
            yield each, "a statement outside a function"
    yield from ((each, "a name is declared twice") for each in repeated(n for n in names if n[0] not in ("_", "init")))


def _parameters(source: Source, node: Node, path: Path) -> _Found:
    listed = operands(node)
    yield from (
        (each, "`...` is not on the last parameter") for each in listed[:-1] if each.type.startswith("variadic")
    )
    names = ((name, each) for each in listed for name in source.names(each) if name != "_")
    yield from ((each, "a repeated parameter") for each in repeated(names))
    if listed and not source.names(listed[-1]) and any(map(source.names, listed)):
        yield listed[-1], "a parameter without a type"


def _jump(source: Source, node: Node, path: Path) -> _Found:
    word = node.children[0].type
    around = nearest(path, {"for_statement", *_FUNCTIONS, *(_CHOICES if word == "break" else ())})
    if around is None or around.type in _FUNCTIONS:
        yield node, f"`{word}` outside a loop"


def _call(source: Source, node: Node, path: Path) -> _Found:
    """The grammar can take a generic function's call for a conversion."""
    value = operands(node)[0]
    if not (text := source.word(value)).endswith(")") and "<-" not in text:
        yield node, "a value is not used" if node.type == "expression_statement" else "a call is missing"


def _identifier(source: Source, node: Node, path: Path) -> _Found:
    if _KEYWORDS.fullmatch(word := source.word(node)):
        yield node, f"a misplaced `{word}`"


def _escape(source: Source, node: Node, path: Path) -> _Found:
    if not re.fullmatch(r'\\([abfnrtv\\"]|[0-3][0-7]{2}|x\w{2}|[uU]\w+)', source.word(node)):
        yield node, "an invalid escape"


_CHECKS: Final[dict[str, Check[Source]]] = {
    **dict.fromkeys(("break_statement", "continue_statement"), _jump),
    **dict.fromkeys(("expression_statement", "go_statement", "defer_statement"), _call),
    **dict.fromkeys(("identifier", "field_identifier", "type_identifier", "package_identifier"), _identifier),
    "source_file": _file,
    "parameter_list": _parameters,
    "escape_sequence": _escape,
}
