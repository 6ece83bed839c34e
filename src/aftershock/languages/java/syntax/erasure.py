"""What in a Java file is only for the compiler: some annotations, and the names and `final` of local variables.

A parameter's name is kept, since reflection can read it.
"""

from functools import cached_property
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.erasure import Eraser, Erasure, Place, Wanted
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.java.syntax.parser import ANNOTATIONS, Source

_CHECKS: Final = frozenset({"Override", "SuppressWarnings", "SafeVarargs", "FunctionalInterface"})
_HINTS: Final = frozenset({"Deprecated", "VisibleForTesting", "Nullable", "CheckForNull", "Nonnull", "NonNull"})
"""These are for checkers too, from whichever library. Only Lombok makes code of the last."""
_VARIABLES: Final = frozenset(
    {"local_variable_declaration", "formal_parameter", "spread_parameter", "catch_formal_parameter", "resource"}
    | {"enhanced_for_statement"}
)
_MEMBERS: Final = {"field_access": "field", "method_invocation": "name", "element_value_pair": "key"}


def erasure(suffix: str, raw: bytes, wanted: Wanted) -> Erasure:
    return _JavaEraser(Source(suffix, raw), wanted).run()


class _JavaEraser(Eraser[Source]):
    functions = definitions = ("method_declaration", "constructor_declaration")
    members = _MEMBERS
    pinning = ("class_body", "enum_body", "interface_body", "record_declaration", "switch_label")

    @cached_property
    def _idle_annotations(self) -> frozenset[str]:
        return _CHECKS | _HINTS - ({"NonNull"} if b"lombok" in self.source.text else set())

    def visit(self, node: Node, place: Place) -> None:
        kind = node.type
        if kind in ANNOTATIONS and self.source.field(node, "name").rpartition(".")[2] in self._idle_annotations:
            self.erase(node)
        elif kind == "modifiers" and node.parent and node.parent.type in _VARIABLES:
            for word in (each for each in node.children if each.type == "final"):
                self.erase(word)
        elif kind == "method_reference":
            for member in operands(node)[1:]:
                self.skip(member)
        elif kind == "local_variable_declaration" and (block := node.parent):
            for declarator in node.children_by_field_name("declarator"):
                self.declare(place, declarator.children[:1], declarator.start_byte, block.end_byte)
        elif kind == "enhanced_for_statement" and (body := node.child_by_field_name("body")):
            self.declare(place, node.children_by_field_name("name"), *body.byte_range)
        elif kind == "catch_formal_parameter" and (clause := node.parent):
            self.declare(place, node.children_by_field_name("name"), node.end_byte, clause.end_byte)
