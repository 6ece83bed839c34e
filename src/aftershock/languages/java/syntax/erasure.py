"""What in a Java file is only for the compiler: some annotations, and the names and `final` of local variables.

A parameter's name is kept, since reflection can read it.
"""

from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.erasure import Edit, Erasure, Locals, Wanted
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.java.syntax.parser import ANNOTATIONS, Source

_CHECKS: Final = frozenset({"Override", "SuppressWarnings", "SafeVarargs", "FunctionalInterface"})
_HINTS: Final = frozenset({"Deprecated", "VisibleForTesting", "Nullable", "CheckForNull", "Nonnull", "NonNull"})
"""These are for checkers too, from whichever library. Only Lombok makes code of the last."""
_VARIABLES: Final = frozenset(
    {"local_variable_declaration", "formal_parameter", "spread_parameter", "catch_formal_parameter", "resource"}
    | {"enhanced_for_statement"}
)
_FUNCTIONS: Final = frozenset({"method_declaration", "constructor_declaration"})
_MEMBER: Final = {"field_access": "field", "method_invocation": "name", "element_value_pair": "key"}
_PINNING: Final = frozenset({"class_body", "enum_body", "interface_body", "record_declaration", "switch_label"})
"""Within these, a name may be that of a member which we cannot see."""


def erasure(suffix: str, raw: bytes, wanted: Wanted) -> Erasure:
    source = Source(suffix, raw)
    found, functions = Erasure(source.text), list[Locals]()
    idle = _CHECKS | _HINTS - ({"NonNull"} if b"lombok" in source.text else set())
    pending: list[tuple[Node, Locals | None, bool]] = [(source.root, None, False)]
    while pending:
        node, names, is_pinned = pending.pop()
        kind, children = node.type, node.named_children
        is_spared = kind in _FUNCTIONS and names is None and not wanted(node.start_byte, node.end_byte)
        if is_spared or (kind in ANNOTATIONS and source.name(node).rpartition(".")[2] in idle):
            found.edits.append(Edit(node.start_byte, node.end_byte))
            continue
        if kind == "modifiers" and node.parent and node.parent.type in _VARIABLES:
            found.edits += [Edit(each.start_byte, each.end_byte) for each in node.children if each.type == "final"]
        elif kind in _FUNCTIONS and names is None:
            functions.append(names := Locals())
        elif kind in _MEMBER:
            children = [each for each in children if each != node.child_by_field_name(_MEMBER[kind])]
        elif kind == "method_reference":
            children = operands(node)[:1]
        elif names and kind == "identifier":
            word = source.text[node.start_byte : node.end_byte]
            names.uses[word].append(node.start_byte)
            names.pinned.update([word] if is_pinned else ())
        elif names:
            is_pinned = is_pinned or kind in _PINNING
            for name, scope_start, scope in _declared(node):
                names.declare(source.word(name).encode(), name.start_byte, scope_start, scope.end_byte)
        pending += [(child, names, is_pinned) for child in children]
    found.variables = [variable for names in functions for variable in names.renamable()]
    return found


def _declared(node: Node) -> list[tuple[Node, int, Node]]:
    """Each name, where its scope starts, and the node with which it ends."""
    kind, parent = node.type, node.parent
    if kind == "local_variable_declaration" and parent:
        return [(each.children[0], each.start_byte, parent) for each in node.children_by_field_name("declarator")]
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if kind == "enhanced_for_statement" and name and body:
        return [(name, body.start_byte, body)]
    return [(name, node.end_byte, parent)] if kind == "catch_formal_parameter" and name and parent else []
