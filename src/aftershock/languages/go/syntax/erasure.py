"""What a Go file may spell in another way: the empty interface, and the names of local variables and parameters."""

from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.erasure import Eraser, Erasure, Place, Wanted
from aftershock.languages.common.syntax.trees import has_child, operands
from aftershock.languages.go.syntax.parser import FUNCTIONS, SWITCHES, Source

_ASSIGNMENTS: Final = ("short_var_declaration", "range_clause", "receive_statement")


def erasure(suffix: str, raw: bytes, wanted: Wanted) -> Erasure:
    return _GoEraser(Source(suffix, raw), wanted).run()


class _GoEraser(Eraser[Source]):
    functions = FUNCTIONS
    definitions = FUNCTIONS - {"func_literal"}
    scopes = SWITCHES | {"statement_list", "if_statement", "for_statement", "communication_case"}

    def visit(self, node: Node, place: Place) -> None:
        kind = node.type
        if kind == "interface_type" and not operands(node):
            self.erase(node, b" any ")
        elif kind in ("type_identifier", "package_identifier"):  # the grammar can take an index for a type argument
            self.pin(place, [self.source.spelling(node)])
        elif kind == "keyed_element":  # a field, or a variable if it is a map's key
            self.pin(place, [self.source.spelling(operands(node)[0])])
        elif kind in FUNCTIONS and (body := node.child_by_field_name("body")):
            self.pin(place, [b"_"])
            for parameter in (one for each in node.children if each.type == "parameter_list" for one in operands(each)):
                self.declare(place, parameter.children_by_field_name("name"), *body.byte_range)
        elif place.scope and kind == "var_spec":
            self.declare(place, node.children_by_field_name("name"), node.end_byte, place.scope.end_byte)
        elif place.scope and kind in _ASSIGNMENTS and has_child(node, ":="):
            self.declare(place, operands(node.child_by_field_name("left")), node.end_byte, place.scope.end_byte)
