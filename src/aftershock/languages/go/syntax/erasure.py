"""What a Go file may spell in another way: the empty interface, and the names of local variables and parameters."""

from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.erasure import Edit, Erasure, Locals, Wanted
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.go.syntax.parser import Source

_FUNCTIONS: Final = frozenset({"function_declaration", "method_declaration", "func_literal"})
_SCOPES: Final = ("statement_list", "if_statement", "for_statement", "switch_statement", "communication_case")


def erasure(suffix: str, text: bytes, wanted: Wanted) -> Erasure:
    source = Source(suffix, text)
    found, functions = Erasure(source.text), list[Locals]()
    pending: list[tuple[Node, Locals | None, int]] = [(source.root, None, 0)]
    while pending:
        node, names, scope_end = pending.pop()
        kind = node.type
        if kind in _FUNCTIONS and kind != "func_literal" and not wanted(node.start_byte, node.end_byte):
            found.edits.append(Edit(node.start_byte, node.end_byte))
            continue
        if kind == "interface_type" and not operands(node):
            found.edits.append(Edit(node.start_byte, node.end_byte, b" any "))
        elif kind in _FUNCTIONS and names is None:
            functions.append(names := Locals())
        elif kind.endswith(_SCOPES):
            scope_end = node.end_byte
        if names:
            _note(source, node, names, scope_end)
        pending += [(child, names, scope_end) for child in node.named_children]
    found.variables = [variable for names in functions for variable in names.renamable()]
    return found


def _note(source: Source, node: Node, names: Locals, scope_end: int) -> None:
    kind, declared, start = node.type, list[Node](), node.end_byte
    word = source.text[node.start_byte : node.end_byte] if kind.endswith("identifier") else b""
    if kind == "identifier" and word != b"_":
        names.uses[word].append(node.start_byte)
    elif kind in ("type_identifier", "package_identifier"):
        names.pinned.add(word)  # the grammar can take an index for a type argument
    elif kind == "keyed_element":
        names.pinned.add(source.word(operands(node)[0]).encode())  # a field, or a variable if it is a map's key
    elif kind in _FUNCTIONS and (body := node.child_by_field_name("body")):
        lists = [each for each in operands(node) if each.type == "parameter_list"]
        declared = [name for each in lists for one in operands(each) for name in one.children_by_field_name("name")]
        start, scope_end = body.start_byte, body.end_byte
    elif kind == "var_spec":
        declared = node.children_by_field_name("name")
    elif kind in ("short_var_declaration", "range_clause", "receive_statement"):
        declared = (
            operands(node.child_by_field_name("left")) if any(each.type == ":=" for each in node.children) else []
        )
    for name in declared:
        names.declare(source.text[name.start_byte : name.end_byte], name.start_byte, start, scope_end)
