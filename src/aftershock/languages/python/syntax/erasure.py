"""Python's type erasure: the annotations that nothing reads, and the local variables whose names nothing sees.

A class's annotations are always kept, since a decorator, a base or a subclass may make fields of them. So is a
signature under a decorator that we do not know, or one with a call in it, such as `= Depends()`.
"""

import re
from typing import Final

from tree_sitter import Node

from aftershock.languages.common.syntax.erasure import Eraser, Erasure, Place, Wanted
from aftershock.languages.common.syntax.trees import flattened, has_child, operands
from aftershock.languages.python.syntax.parser import Source

_MARKERS: Final = ("override", "final", "no_type_check")
_BLIND: Final = re.compile(
    r"(static|class)method|property|\w+\.([gs]etter|deleter)|abc\.abstractmethod|dataclasses\.dataclass"
    r"|contextlib\.(async)?contextmanager|functools\.(cache|lru_cache|cached_property|wraps|total_ordering)"
    r"|typing(_extensions)?\.\w+"
)
"""The decorators that read no annotation of a function."""
_WORD: Final = re.compile(rb"\w+")
_MEMBERS: Final = {"attribute": "attribute", "keyword_argument": "name"}
_CALL: Final = re.compile(rb"\w\s*\(")
_PATTERNS: Final = frozenset(
    {"pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "as_pattern_target", "tuple", "list"}
)
_COMPREHENSIONS: Final = ("_comprehension", "generator_expression")
_SPELLED: Final = frozenset(
    {"parameters", "lambda_parameters", "global_statement", "nonlocal_statement", "case_pattern", "type"}
    | {"import_statement", "import_from_statement", "format_specifier", "string_content"}
)
"""The kinds of node in which any word may be a name whose spelling matters."""


def erasure(suffix: str, raw: bytes, wanted: Wanted) -> Erasure:
    return _PythonEraser(Source(suffix, raw), wanted).run()


class _PythonEraser(Eraser[Source]):
    functions = ("function_definition",)
    definitions = ("function_definition", "class_definition", "decorated_definition")
    placeholder = b"pass"
    members = _MEMBERS
    sees_names = re.compile(rb"\b(locals|vars|dir|eval|exec|_getframe|currentframe|stack)\s*\(|\bf_locals\b")

    def __init__(self, source: Source, wanted: Wanted) -> None:
        super().__init__(source, wanted)
        self.imported: dict[str, str] = {}
        self.assigned: dict[int, set[bytes]] = {}
        self.class_bodies: set[Node | None] = set()
        self.keeps_annotations = False
        self.postponements: list[Node] = []
        """Each `from __future__ import annotations`, which matters only while an annotation is kept."""

    def run(self) -> Erasure:
        super().run()
        for statement in () if self.keeps_annotations else self.postponements:
            self.erase(statement, b"pass")
        return self.found

    def visit(self, node: Node, place: Place) -> Place | None:
        kind = node.type
        # A comment may name an encoding, which the text no longer has.
        if kind == "comment" or (kind == "decorator" and self._typing_name(operands(node)[0]) in _MARKERS):
            self.erase(node)
        elif kind == "if_statement" and len(parts := operands(node)) == 2:
            if self._typing_name(parts[0]) == "TYPE_CHECKING":
                self.erase(node, b"pass")
        elif kind == "decorated_definition":
            return self._decorated(node, place)
        elif kind in ("function_definition", "class_definition", "lambda"):
            self._definition(node, place)
        elif kind == "call":
            self._cast(node)
        elif kind == "assignment":
            self._annotated(node, place)
        elif kind == "expression_statement" and all(child.type == "string" for child in node.named_children):
            self.skip(None if b"{" in self.source.spelling(node) else node)  # a docstring pins no name
        elif kind.endswith("import_statement") or kind == "import_from_statement":
            self._import(node)
        if place.names:
            self._bind(node, place)
        return None

    def _decorated(self, node: Node, place: Place) -> Place:
        written = [operands(each)[0] for each in node.named_children if each.type == "decorator"]
        heads = [each.children[0] if each.type == "call" else each for each in written]
        if "overload" in map(self._typing_name, heads):
            self.erase(node, b"pass")
        is_blind = all(_BLIND.fullmatch(self._qualified(head)) for head in heads)
        return place._replace(is_reflected=place.is_reflected or not is_blind)

    def _definition(self, node: Node, place: Place) -> None:
        body, is_class = node.child_by_field_name("body"), node.type == "class_definition"
        if node.type == "function_definition":
            self._signature(node, place)
        if is_class:
            self.class_bodies.add(body)
        if place.names and (spelled := node if is_class else node.child_by_field_name("name")):
            self.pin(place, _WORD.findall(self.source.spelling(spelled)))
        if body:
            self.enter(body, Place(place.names, body, is_reflected=place.is_reflected and is_class))

    def _signature(self, node: Node, place: Place) -> None:
        listed, returns = node.child_by_field_name("parameters"), node.child_by_field_name("return_type")
        parameters = [each for each in operands(listed) if each.type.startswith("typed_")]
        typed = [(listed, returns), *((each.children[0], each.child_by_field_name("type")) for each in parameters)]
        if place.is_reflected or self._has_call(listed) or self._has_call(returns):
            self.keeps_annotations |= bool(parameters or returns)
            return
        if generics := node.child_by_field_name("type_parameters"):
            typed.append((generics.prev_sibling, generics))
        for before, type in typed:
            if before and type:
                self.replace(before.end_byte, type.end_byte, is_reflected=True)

    def _annotated(self, node: Node, place: Place) -> None:
        type, target, scope = node.child_by_field_name("type"), node.children[0], place.scope
        if type is None:
            return
        if scope in self.class_bodies or (scope is None and self._has_call(type)):
            self.keeps_annotations = True
        elif node.child_by_field_name("right"):
            self.replace(target.end_byte, type.end_byte)
        elif scope and target.type == "identifier" and self.source.spelling(target) not in self._assigned(scope):
            self.erase(type, b"...")  # it still makes the name local
        else:
            self.erase(node, b"pass")

    def _assigned(self, body: Node) -> set[bytes]:
        """The names that a function's own statements plainly bind."""
        pending = [] if body.id in self.assigned else [body]
        names = self.assigned.setdefault(body.id, set())
        while pending:
            node = pending.pop()
            if node.type in ("for_statement", "assignment") and node.child_by_field_name("right"):
                names.update(map(self.source.spelling, _targets(node.child_by_field_name("left"))))
            if node.type.endswith(("block", "_statement", "_clause")):
                pending += node.named_children
        return names

    def _cast(self, node: Node) -> None:
        arguments = operands(node.children[-1])
        if len(arguments) != 2 or self._typing_name(node.children[0]) != "cast":
            return
        type, value = arguments
        if not any(each.type.endswith(("splat", "keyword_argument")) for each in arguments) and not self._has_call(
            type
        ):
            self.replace(node.start_byte, value.start_byte, b"(")
            self.replace(value.end_byte, node.end_byte, b")")

    def _bind(self, node: Node, place: Place) -> None:
        kind, target = node.type, None
        if kind in _SPELLED or (kind == "interpolation" and has_child(node, "=")):
            self.pin(place, _WORD.findall(self.source.spelling(node)))
        elif kind in ("assignment", "for_statement", "named_expression"):
            target = node.child_by_field_name("name" if kind == "named_expression" else "left")
        elif kind == "as_pattern_target":
            target = node
        elif kind.endswith(_COMPREHENSIONS):
            clauses = [part for part in operands(node) if part.type == "for_in_clause"]
            names = [name for clause in clauses for name in _targets(clause.child_by_field_name("left"))]
            # The first iterable alone is evaluated outside.
            self.declare(place, names, node.start_byte, clauses[0].start_byte)
            self.declare(place, names, clauses[0].end_byte, node.end_byte)
        if target and place.scope and place.scope not in self.class_bodies:
            self.declare(place, _targets(target), *place.scope.byte_range)

    def _import(self, node: Node) -> None:
        names = node.children_by_field_name("name")
        if node.type == "future_import_statement" and [*map(self.source.spelling, names)] == [b"annotations"]:
            self.postponements.append(node)
        origin = node.child_by_field_name("module_name")
        for each in names:
            name = self.source.word(each.child_by_field_name("name") or each)
            alias = self.source.word(each.child_by_field_name("alias") or each)
            self.imported[alias] = f"{self.source.word(origin)}.{name}" if origin else name

    def _qualified(self, node: Node) -> str:
        first, *rest = self.source.dotted(node) or [""]
        return ".".join([self.imported.get(first, first), *rest])

    def _typing_name(self, node: Node) -> str:
        """What the `typing` module calls a name; "" if it is from elsewhere."""
        module, _, name = self._qualified(node).rpartition(".")
        return name if module in ("typing", "typing_extensions") else ""

    def _has_call(self, node: Node | None) -> bool:
        return bool(node and _CALL.search(self.source.spelling(node)))


def _targets(node: Node | None) -> list[Node]:
    parts = flattened(node, lambda part: operands(part) if part.type in _PATTERNS else None) if node else []
    return [part for part in parts if part.type == "identifier"]
