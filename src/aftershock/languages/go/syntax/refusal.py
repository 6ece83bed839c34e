"""Source that the grammar accepts, and that Go does not compile."""

import re
from itertools import pairwise
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.refusal import (
    Check,
    Found,
    Path,
    Refusal,
    bad_bytes,
    first_refusal,
    jump,
    parameter_list,
    refuse,
    repeated,
    reserved,
)
from aftershock.languages.common.syntax.trees import by_kind, operands
from aftershock.languages.go.syntax.parser import FUNCTIONS, GROUPS, SWITCHES, Source, specs

_KEYWORDS: Final = """break case chan const continue default defer else fallthrough for func go goto if import interface
    map package range return select struct switch type var"""
_ESCAPE: Final = re.compile(r'\\([abfnrtv\\"]|[0-3][0-7]{2}|x\w{2}|[uU]\w+)')
_ENDS_STATEMENT: Final = re.compile(
    r".*identifier|.*_literal|label_name|nil|true|false|iota|[\"`)\]}]|\+\+|--|break|continue|fallthrough|return"
)
_BLOCKS: Final = ("source_file", "block", "statement_list", "field_declaration_list", "interface_type")
_LISTS: Final = GROUPS | SWITCHES | {*_BLOCKS, "import_spec_list", "var_spec_list"}
"""The nodes whose parts a semicolon separates."""


def refusal(suffix: str, raw: bytes) -> Refusal | None:
    refused = bad_bytes(raw, "utf-8", "bytes that are not UTF-8")
    return refused or first_refusal(Source(suffix, raw), _CHECKS, _Semicolons())


class _Semicolons:
    """A line break after most tokens is a semicolon. The grammar takes it for a space where none can stand."""

    def __init__(self) -> None:
        self.last: Node | None = None

    def __call__(self, source: Source, node: Node, path: Path) -> Found:
        if node.is_extra or node.is_missing or not path:
            return
        last, self.last = self.last, node
        if last is None or node.type == ";" or source.text.find(b"\n", last.end_byte, node.start_byte) < 0:
            return
        holder = next(outer for outer in reversed(path) if outer.start_byte <= last.start_byte)
        is_between = holder.type in _LISTS and (node.type != "{" or holder != path[-1])
        if not is_between and _ENDS_STATEMENT.fullmatch(last.type):
            yield last, "the line ends in the middle of a statement, or lacks a comma"


def _file(source: Source, node: Node, path: Path) -> Found:
    listed = operands(node)
    if not listed or listed[0].type != "package_clause":
        yield listed[0] if listed else node, "the file does not start with `package`"
    names = []
    for before, each in pairwise(listed):
        if each.type == "import_declaration":
            if before.type not in ("package_clause", each.type):
                yield each, "an import after other declarations"
        elif each.type in GROUPS:
            names += [(name, spec) for spec in specs(each) for name in source.names(spec)]
        elif each.type == "function_declaration":
            names.append((source.field(each, "name"), each))
        elif each.type == "method_declaration":
            receiver = [source.field(one, "type").lstrip("*") for one in operands(each.child_by_field_name("receiver"))]
            names += [(f"{type}.{name}", each) for type in receiver for name in source.names(each) if name != "_"]
        else:
            yield each, "a statement outside a function"
    yield from repeated((named for named in names if named[0] not in ("_", "init")), "a name is declared twice")


def _parameters(source: Source, node: Node, path: Path) -> Found:
    yield from parameter_list("variadic_parameter_declaration")(source, node, path)
    listed = operands(node)
    if listed and not source.names(listed[-1]) and any(map(source.names, listed)):
        yield listed[-1], "a parameter without a type"


def _call(source: Source, node: Node, path: Path) -> Found:
    """The grammar can take a generic function's call for a conversion."""
    value = operands(node)[0]
    if not (text := source.word(value)).endswith(")") and "<-" not in text:
        yield node, "a value is not used" if node.type == "expression_statement" else "a call is missing"


_CHECKS: Final[dict[str, Check[Source]]] = by_kind(
    {
        "break_statement continue_statement": jump({"for_statement"}, SWITCHES, FUNCTIONS),
        "expression_statement go_statement defer_statement": _call,
        "identifier field_identifier type_identifier package_identifier": reserved(_KEYWORDS),
        "source_file": _file,
        "parameter_list": _parameters,
        "escape_sequence": refuse(
            "an invalid escape", lambda source, node, _: not _ESCAPE.fullmatch(source.word(node))
        ),
    }
)
