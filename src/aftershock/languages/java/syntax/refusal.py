"""Source that the grammar accepts, and that no Java from 8 to 25 compiles."""

import re
from itertools import pairwise
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.refusal import (
    Check,
    Found,
    Path,
    Refusal,
    first_refusal,
    jump,
    nearest,
    parameter_list,
    repeated,
    reserved,
)
from aftershock.languages.common.syntax.trees import by_kind, operands
from aftershock.languages.java.syntax.parser import CLASSES, Source

_KEYWORDS: Final = """abstract assert break case catch class const continue default do else enum extends final finally
    for goto if implements import instanceof interface native new package private protected public return static switch
    synchronized throw throws transient try volatile while"""
_ESCAPE: Final = r"""\\([btnfrs"'\\\n]|[0-7]{1,3}|u+[0-9a-fA-F]{4})"""
_LOOPS: Final = frozenset({"for_statement", "enhanced_for_statement", "while_statement", "do_statement"})
_ACTIONS: Final = frozenset(
    {"assignment_expression", "update_expression", "method_invocation", "object_creation_expression"}
    | {"switch_expression"}
)
_ORDER: Final = {"package_declaration": 0, "import_declaration": 1}
_DECLARATIONS: Final = CLASSES | {"module_declaration", "method_declaration", "local_variable_declaration"}


def refusal(suffix: str, raw: bytes) -> Refusal | None:
    return first_refusal(Source(suffix, raw), _CHECKS)


def _file(source: Source, node: Node, path: Path) -> Found:
    listed = operands(node)
    for before, each in pairwise(listed):
        if each.type == "package_declaration" or _ORDER.get(each.type, 2) < _ORDER.get(before.type, 2):
            yield each, f"a misplaced `{each.type.partition('_')[0]}`"
    has_methods = any(each.type == "method_declaration" for each in listed)
    for each in listed:
        is_field = each.type == "local_variable_declaration"
        if (each.type not in _DECLARATIONS and each.type not in _ORDER) or (is_field and not has_methods):
            yield each, "a statement outside a class"
    yield from _members(source, node, path)


def _members(source: Source, node: Node, path: Path) -> Found:
    names: list[tuple[tuple[str, ...], Node]] = []
    for each in operands(node):
        if each.type in CLASSES:
            names.append((("class", source.name(each)), each))
        elif each.type in ("field_declaration", "constant_declaration"):
            names += [(("field", source.name(one)), one) for one in each.children_by_field_name("declarator")]
        elif listed := each.child_by_field_name("parameters"):
            if not each.child_by_field_name("type_parameters"):  # whose bounds may tell two apart
                names.append(((source.word(listed), source.name(each)), each))
            owner = nearest(path, CLASSES)
            if each.type == "constructor_declaration" and owner and source.name(each) != source.name(owner):
                yield each, "a method without a return type"
    yield from repeated(names, "`{}` is declared twice")


def _block(source: Source, node: Node, path: Path) -> Found:
    declared = [one for each in operands(node) for one in each.children_by_field_name("declarator")]
    names = ((name, each) for each in declared if (name := source.name(each)) != "_")
    yield from repeated(names, "`{}` is declared twice")
    yield from ((each, "a misplaced declaration") for each in operands(node) if each.type in _ORDER)


def _modifiers(source: Source, node: Node, path: Path) -> Found:
    words = (each for each in node.children if not each.is_named)
    named = (("public" if each.type in ("private", "protected") else each.type, each) for each in words)
    return repeated(named, "a repeated or conflicting modifier")


def _statement(source: Source, node: Node, path: Path) -> Found:
    if operands(node)[0].type not in _ACTIONS and path[-1].type != "switch_rule":
        yield node, "a value is not used"


def _variable(source: Source, node: Node, path: Path) -> Found:
    if path[-1].type in ("if_statement", "while_statement") or path[-1].child_by_field_name("body") == node:
        yield node, "a declaration needs a block around it"


def _literal(source: Source, node: Node, path: Path) -> Found:
    text = source.word(node)
    if "\\u005" in text:  # an escaped backslash escapes in its turn
        return
    plain = re.sub(_ESCAPE, "_", text)
    if "\\" in plain:
        yield node, "an invalid escape"
    elif "\n" in text and not text.startswith('"""'):
        yield node, "a string is not closed on its line"
    elif node.type == "character_literal" and len(plain) > 3 and plain.isascii():
        yield node, "several characters in single quotes"


_CHECKS: Final[dict[str, Check[Source]]] = by_kind(
    {
        "class_body interface_body enum_body_declarations": _members,
        "block constructor_body": _block,
        "break_statement continue_statement": jump(
            _LOOPS, {"switch_block", "labeled_statement"}, {"lambda_expression", "class_body"}
        ),
        "identifier type_identifier": reserved(_KEYWORDS, {"switch_label"}),  # the grammar lacks `case null, default`
        "string_literal character_literal": _literal,
        "program": _file,
        "formal_parameters": parameter_list("spread_parameter"),
        "modifiers": _modifiers,
        "expression_statement": _statement,
        "local_variable_declaration": _variable,
    }
)
