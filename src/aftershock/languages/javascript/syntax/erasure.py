"""TypeScript's type erasure, and the local variables whose names nothing sees.

Where a class has a decorator, the compiler can hand the types of its members to code that runs, so they are kept.
"""

import re
from typing import Final

from tree_sitter import Node

from aftershock.languages import EMBEDDING
from aftershock.languages.common.syntax.erasure import Edit, Erasure, Locals, Wanted
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.syntax.parser import FUNCTIONS, Source, unwrap

_TYPES: Final = frozenset(
    {"type_annotation", "type_predicate_annotation", "asserts_annotation", "type_arguments", "type_parameters"}
    | {"implements_clause", "override_modifier"}
)
_TYPE_DECLARATIONS: Final = frozenset(
    {"interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature"}
)
_TYPE_MEMBERS: Final = frozenset({"method_signature", "abstract_method_signature", "index_signature"})
_CLASSES: Final = frozenset({"class", "class_declaration", "abstract_class_declaration"})
_PARAMETERS: Final = frozenset({"required_parameter", "optional_parameter"})
_MARKED: Final = _PARAMETERS | _CLASSES | {"public_field_definition", "method_definition", "variable_declarator"}
_MARKS: Final = frozenset({"accessibility_modifier", "readonly", "abstract", "?", "!"})
_FUNCTIONS: Final = FUNCTIONS | {"function_declaration", "generator_function_declaration", "method_definition"}
_SEES_NAMES: Final = re.compile(rb"\b(eval|with)\s*\(")
_DECORATOR: Final = re.compile(rb"(?m)^[ \t]*(export\s+)?@\w")


def erasure(suffix: str, raw: bytes, wanted: Wanted) -> Erasure:
    if suffix in EMBEDDING:  # a component's compiler makes code of types
        return Erasure(raw)
    source = Source(suffix, raw)
    found, functions = Erasure(source.text), list[Locals]()
    declared = _TYPE_DECLARATIONS - ({"type_alias_declaration"} if _DECORATOR.search(source.text) else set())
    pending: list[tuple[Node, Locals | None, bool]] = [(source.root, None, False)]
    while pending:
        node, names, is_read = pending.pop()
        kind, children = node.type, node.children
        if kind in _CLASSES:
            is_read = _is_decorated(node)
        elif kind == "statement_block":
            is_read = False
        elif kind in _FUNCTIONS and names is None:
            names = Locals()
            functions += [] if _SEES_NAMES.search(source.text, node.start_byte, node.end_byte) else [names]
        if kind in _TYPE_DECLARATIONS - declared:
            continue
        if kind in ("program", "class_body") and names is None:
            spared = [each for each in children if each.is_named and not wanted(each.start_byte, each.end_byte)]
            found.edits += [Edit(each.start_byte, each.end_byte, b";") for each in spared]
            children = [each for each in children if wanted(each.start_byte, each.end_byte)]
        elif not is_read:
            edits = _edits(node, declared)
            found.edits += edits
            children = [each for each in children if not any(e.start <= each.start_byte < e.end for e in edits)]
        if names:
            _note(source, node, names)
        pending += [(child, names, is_read) for child in children if child.is_named]
    found.variables = [variable for names in functions for variable in names.renamable()]
    return found


def _is_decorated(node: Node) -> bool:
    pending = [node, *(node.parent.children if node.parent and node.parent.type == "export_statement" else ())]
    while pending:
        part = pending.pop()
        if part.type == "decorator":
            return True
        pending += part.named_children if part.type != "statement_block" else ()
    return False


def _edits(node: Node, declared: frozenset[str]) -> list[Edit]:
    kind, start, end = node.type, node.start_byte, node.end_byte
    inner = node.child_by_field_name("declaration") if kind == "export_statement" else None
    if kind in _TYPES or (kind == "class_heritage" and operands(node)[0].type == "implements_clause"):
        return [Edit(start, end)]
    if (inner or node).type in declared or kind in _TYPE_MEMBERS:
        return [Edit(start, end, b";")]
    if kind == "non_null_expression":
        return [Edit(end - 1, end, b"")]
    if kind in ("as_expression", "satisfies_expression"):
        value = node.children[0]
        groups = value.type == "binary_expression" and node.parent and node.parent.type == "binary_expression"
        return [] if groups else [Edit(value.end_byte, end, b"")]
    if kind not in _MARKED:
        return []
    words = {child.type for child in node.children}
    if kind == "public_field_definition" and words & {"declare", "abstract"}:
        return [Edit(start, end, b";")]
    if kind in _PARAMETERS and "this" in words:
        comma = node.next_sibling
        return [Edit(start, comma.end_byte if comma and comma.type == "," else end)]
    edits = [Edit(child.start_byte, child.end_byte) for child in node.children if child.type in _MARKS]
    if kind in _PARAMETERS and words & {"accessibility_modifier", "readonly", "override_modifier"}:
        edits.append(Edit(start, start, b"public "))  # any modifier makes a field of it
    return edits


def _note(source: Source, node: Node, names: Locals) -> None:
    kind = node.type
    if kind == "identifier":
        names.uses[source.text[node.start_byte : node.end_byte]].append(node.start_byte)
    elif kind.startswith("shorthand_property_identifier"):
        names.pinned.add(source.text[node.start_byte : node.end_byte])
    elif kind in _FUNCTIONS or kind in _CLASSES:
        # A function is named after itself or what it is assigned to, and an injector may read a parameter's name.
        holder = node.parent
        while holder and holder.parent and unwrap(holder) == node:
            holder = holder.parent
        named = [node.child_by_field_name("name"), holder.children[0] if holder else None]
        for each in (*named, node.child_by_field_name("parameters"), node.child_by_field_name("parameter")):
            if each and (each.type in ("identifier", "formal_parameters")):
                names.pinned.update(re.findall(rb"[\w$]+", source.text[each.start_byte : each.end_byte]))
    elif kind in ("jsx_opening_element", "jsx_self_closing_element") and (tag := node.child_by_field_name("name")):
        names.pinned.add(source.text[tag.start_byte : tag.end_byte])  # its case says whether it is a variable
    elif kind == "variable_declarator" and node.parent and (scope := node.parent.parent):
        _declare(source, node.children[0], scope, names)
    elif kind == "catch_clause" or (kind == "for_in_statement" and node.child_by_field_name("kind")):
        _declare(source, node.child_by_field_name("parameter" if kind == "catch_clause" else "left"), node, names)


def _declare(source: Source, pattern: Node | None, scope: Node, names: Locals) -> None:
    if pattern is None:
        return
    if pattern.type == "identifier":
        name = source.text[pattern.start_byte : pattern.end_byte]
        names.declare(name, pattern.start_byte, scope.start_byte, scope.end_byte)
    elif pattern.type in ("array_pattern", "object_pattern", "rest_pattern", "pair_pattern"):
        for part in operands(pattern):
            _declare(source, part, scope, names)
