"""TypeScript's type erasure, and the local variables whose names nothing sees.

Where a class has a decorator, the compiler can hand the types of its members to code that runs, so they are kept.
"""

import re
from functools import cached_property
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.erasure import Eraser, Erasure, Place, Wanted
from aftershock.languages.common.syntax.trees import flattened, has_child, operands
from aftershock.languages.javascript.syntax.parser import ANY_FUNCTION, CLASSES, Source, unwrap

_TYPES: Final = frozenset(
    {"type_annotation", "type_predicate_annotation", "asserts_annotation", "type_arguments", "type_parameters"}
    | {"implements_clause", "override_modifier"}
)
_TYPE_DECLARATIONS: Final = frozenset(
    {"interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature"}
)
_TYPE_MEMBERS: Final = frozenset({"method_signature", "abstract_method_signature", "index_signature"})
_PARAMETERS: Final = frozenset({"required_parameter", "optional_parameter"})
_MARKED: Final = _PARAMETERS | CLASSES | {"public_field_definition", "method_definition", "variable_declarator"}
_MARKS: Final = frozenset({"accessibility_modifier", "readonly", "abstract", "?", "!"})
_FIELD_MARKS: Final = frozenset({"accessibility_modifier", "readonly", "override_modifier"})
_PATTERNS: Final = frozenset({"array_pattern", "object_pattern", "rest_pattern", "pair_pattern"})
_DECORATOR: Final = re.compile(rb"(?m)^[ \t]*(export\s+)?@\w")


def erasure(suffix: str, raw: bytes, wanted: Wanted) -> Erasure:
    return _ScriptEraser(Source(suffix, raw), wanted).run()


class _ScriptEraser(Eraser[Source]):
    functions = ANY_FUNCTION
    sees_names = re.compile(rb"\b(eval|with)\s*\(")

    @cached_property
    def _has_decorators(self) -> bool:
        return bool(_DECORATOR.search(self.source.text))

    def visit(self, node: Node, place: Place) -> Place:
        kind = node.type
        if kind in CLASSES or kind == "statement_block":
            place = place._replace(is_reflected=kind in CLASSES and _is_decorated(node))
        if kind == "type_alias_declaration" and self._has_decorators:
            self.skip(node)
        elif kind in ("program", "class_body") and not place.names:
            for unwanted in (each for each in node.named_children if not self.wanted(*each.byte_range)):
                self.erase(unwanted, b";")
        elif not place.is_reflected:
            self._erase_types(node)
        if place.names:
            self._bind(node, place)
        return place

    def _erase_types(self, node: Node) -> None:
        kind, (start, end) = node.type, node.byte_range
        declared = ((kind == "export_statement" and node.child_by_field_name("declaration")) or node).type
        if kind in _TYPES or (kind == "class_heritage" and operands(node)[0].type == "implements_clause"):
            self.erase(node)
        elif kind in _TYPE_MEMBERS or declared in _TYPE_DECLARATIONS:
            if declared != "type_alias_declaration" or not self._has_decorators:
                self.erase(node, b";")
        elif kind == "non_null_expression":
            self.replace(end - 1, end, b"")
        elif kind in ("as_expression", "satisfies_expression"):
            value = node.children[0]
            if not (value.type == "binary_expression" and node.parent and node.parent.type == "binary_expression"):
                self.replace(value.end_byte, end, b"")  # between two operators, a cast also groups
        elif kind == "public_field_definition" and (has_child(node, "declare") or has_child(node, "abstract")):
            self.erase(node, b";")
        elif kind in _PARAMETERS and has_child(node, "this"):
            comma = node.next_sibling
            self.replace(start, comma.end_byte if comma and comma.type == "," else end)
        elif kind in _MARKED:
            for mark in (child for child in node.children if child.type in _MARKS):
                self.erase(mark)
            if kind in _PARAMETERS and any(child.type in _FIELD_MARKS for child in node.children):
                self.replace(start, start, b"public ")  # any modifier makes a field of it

    def _bind(self, node: Node, place: Place) -> None:
        kind, spelling = node.type, self.source.spelling
        if kind.startswith("shorthand_property_identifier"):
            self.pin(place, [spelling(node)])
        elif kind in ANY_FUNCTION or kind in CLASSES:
            # A function is named after itself or what it is assigned to, and an injector may read a parameter's name.
            holder = node.parent
            while holder and holder.parent and unwrap(holder) == node:
                holder = holder.parent
            for each in (
                *map(node.child_by_field_name, ("name", "parameters", "parameter")),
                holder and holder.child(0),
            ):
                if each and each.type in ("identifier", "formal_parameters"):
                    self.pin(place, re.findall(rb"[\w$]+", spelling(each)))
        elif kind in ("jsx_opening_element", "jsx_self_closing_element"):  # a tag's case says whether it is a variable
            self.pin(place, map(spelling, node.children_by_field_name("name")))
        elif kind == "variable_declarator" and node.parent and (scope := node.parent.parent):
            self._declare(node.children[0], scope, place)
        elif kind == "catch_clause" or (kind == "for_in_statement" and node.child_by_field_name("kind")):
            self._declare(node.child_by_field_name("parameter" if kind == "catch_clause" else "left"), node, place)

    def _declare(self, pattern: Node | None, scope: Node, place: Place) -> None:
        parts = flattened(pattern, lambda part: operands(part) if part.type in _PATTERNS else None) if pattern else []
        self.declare(place, [part for part in parts if part.type == "identifier"], *scope.byte_range)


def _is_decorated(node: Node) -> bool:
    pending = [node, *(node.parent.children if node.parent and node.parent.type == "export_statement" else ())]
    while pending:
        part = pending.pop()
        if part.type == "decorator":
            return True
        pending += part.named_children if part.type != "statement_block" else ()
    return False
