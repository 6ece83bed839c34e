"""Python's type erasure: the annotations that nothing reads, and the local variables whose names nothing sees.

A class's annotations are always kept, since a decorator, a base or a subclass may make fields of them. So is a
signature under a decorator that we do not know, or one with a call in it, such as `= Depends()`.
"""

import re
from typing import Final, NamedTuple

from tree_sitter import Node

from aftershock.languages.common.syntax.erasure import Edit, Erasure, Locals, Wanted
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.python.syntax.parser import Source

_TYPING: Final = ("typing.", "typing_extensions.")
_MARKERS: Final = frozenset(module + name for module in _TYPING for name in ("override", "final", "no_type_check"))
_BLIND: Final = re.compile(
    r"(static|class)method|property|\w+\.([gs]etter|deleter)|abc\.abstractmethod|dataclasses\.dataclass"
    r"|contextlib\.(async)?contextmanager|functools\.(cache|lru_cache|cached_property|wraps|total_ordering)"
    r"|typing(_extensions)?\.\w+"
)
"""The decorators that read no annotation of a function."""
_SEES_NAMES: Final = re.compile(rb"\b(locals|vars|dir|eval|exec|_getframe|currentframe|stack)\s*\(|\bf_locals\b")
_CALL: Final = re.compile(rb"\w\s*\(")
_PATTERNS: Final = frozenset(
    {"pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "as_pattern_target", "tuple", "list"}
)
_COMPREHENSIONS: Final = ("_comprehension", "generator_expression")
_PINNING: Final = frozenset(
    {"parameters", "lambda_parameters", "global_statement", "nonlocal_statement", "case_pattern", "type"}
    | {"import_statement", "import_from_statement", "format_specifier", "string_content"}
)


class _Place(NamedTuple):
    names: Locals | None = None
    scope: Node | None = None
    """The body of the function in which an assignment binds."""
    in_class: bool = False
    is_read: bool = False
    """Whether a decorator around it may read signatures."""


def erasure(suffix: str, raw: bytes, wanted: Wanted) -> Erasure:
    return _Eraser(Source(suffix, raw)).run(wanted)


class _Eraser:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.found = Erasure(source.text)
        self.imported: dict[str, str] = {}
        self.functions: list[Locals] = []
        self.erased: set[int] = set()
        self.assigned: dict[int, set[bytes]] = {}
        self.keeps_annotations = False
        self.postponements: list[Node] = []

    def run(self, wanted: Wanted) -> Erasure:
        pending = [(self.source.root, _Place())]
        while pending:
            node, place = pending.pop()
            if node.type.endswith("_definition") and not place.names and not wanted(node.start_byte, node.end_byte):
                self._erase(node, b"pass")
            elif node.id not in self.erased and not self._erases(node):
                pending += reversed(self._visit(node, place))
        for statement in () if self.keeps_annotations else self.postponements:
            self._erase(statement, b"pass")
        self.found.variables = [variable for names in self.functions for variable in names.renamable()]
        return self.found

    def _erase(self, node: Node, text: bytes = b" ") -> None:
        self.found.edits.append(Edit(node.start_byte, node.end_byte, text))
        self.erased.add(node.id)

    def _erases(self, node: Node) -> bool:
        """Erase a node that is all for the type checker or the reader."""
        kind = node.type
        if kind == "comment":  # one of them may name an encoding, which the text no longer has
            self._erase(node)
        elif kind == "if_statement" and len(parts := operands(node)) == 2:
            if self._qualified(parts[0]) in (module + "TYPE_CHECKING" for module in _TYPING):
                self._erase(node, b"pass")
        elif kind == "decorated_definition":
            if not {module + "overload" for module in _TYPING}.isdisjoint(self._decorators(node)):
                self._erase(node, b"pass")
        elif kind == "decorator" and self._qualified(operands(node)[0]) in _MARKERS:
            self._erase(node)
        return node.id in self.erased

    def _visit(self, node: Node, place: _Place) -> list[tuple[Node, _Place]]:
        kind, children = node.type, node.named_children
        if kind == "identifier" and place.names:
            place.names.uses[self._text(node)].append(node.start_byte)
        elif kind == "attribute":
            children = children[:-1]
        elif kind == "keyword_argument":
            children = children[1:]
        elif kind == "decorated_definition":
            place = place._replace(is_read=place.is_read or not all(map(_BLIND.fullmatch, self._decorators(node))))
        elif kind in ("function_definition", "class_definition", "lambda"):
            return self._definition(node, place)
        elif kind == "call":
            self._cast(node)
        elif kind == "assignment":
            self._annotated(node, place)
        elif kind == "expression_statement" and all(child.type == "string" for child in children):
            children = [] if b"{" not in self._text(node) else children  # a docstring pins no name
        elif kind.endswith("import_statement") or kind == "import_from_statement":
            self._import(node)
        if place.names:
            self._bind(node, place.names, place.scope)
        return [(child, place) for child in children]

    def _definition(self, node: Node, place: _Place) -> list[tuple[Node, _Place]]:
        body, name = node.child_by_field_name("body"), node.child_by_field_name("name")
        names = place.names
        if node.type == "function_definition":
            self._signature(node, is_read=place.is_read)
            if names is None and not _SEES_NAMES.search(self._text(node)):
                self.functions.append(names := Locals())
            names = names or Locals()
        if names:
            pinning = node if node.type == "class_definition" else name
            names.pinned.update(re.findall(rb"\w+", self._text(pinning)) if pinning else ())
        is_class = node.type == "class_definition"
        inside = _Place(names, None if is_class else body, is_class, place.is_read and is_class)
        outside = place._replace(names=names)
        return [(child, inside if child == body else outside) for child in node.named_children]

    def _signature(self, node: Node, *, is_read: bool) -> None:
        listed, returns = node.child_by_field_name("parameters"), node.child_by_field_name("return_type")
        parameters = [each for each in (operands(listed) if listed else ()) if each.type.startswith("typed_")]
        typed = [(listed, returns), *((each.children[0], each.child_by_field_name("type")) for each in parameters)]
        if is_read or any(_CALL.search(self._text(part)) for part in (listed, returns) if part):
            self.keeps_annotations |= bool(parameters or returns)
            return
        if (generics := node.child_by_field_name("type_parameters")) and generics.prev_sibling:
            typed.append((generics.prev_sibling, generics))
        for before, type in typed:
            if before and type and type.parent:
                self.found.reflected.append(Edit(before.end_byte, type.end_byte))
                self.erased.update(
                    each.id for each in type.parent.children if before.end_byte <= each.start_byte < type.end_byte
                )

    def _annotated(self, node: Node, place: _Place) -> None:
        type, target = node.child_by_field_name("type"), node.children[0]
        if type is None:
            return
        if place.in_class or (place.scope is None and _CALL.search(self._text(type))):
            self.keeps_annotations = True
        elif node.child_by_field_name("right"):
            self.found.edits.append(Edit(target.end_byte, type.end_byte))
            self.erased.add(type.id)
        elif place.scope and target.type == "identifier" and self._text(target) not in self._assigned(place.scope):
            self._erase(type, b"...")  # it still makes the name local
        else:
            self._erase(node, b"pass")
            self.erased.update(child.id for child in node.children)

    def _assigned(self, body: Node) -> set[bytes]:
        """The names that a function's own statements plainly bind."""
        pending = [] if body.id in self.assigned else [body]
        names = self.assigned.setdefault(body.id, set())
        while pending:
            node = pending.pop()
            if node.type in ("for_statement", "assignment") and node.child_by_field_name("right"):
                names.update(map(self._text, _targets(node.child_by_field_name("left"))))
            if node.type.endswith(("block", "_statement", "_clause")):
                pending += node.named_children
        return names

    def _cast(self, node: Node) -> None:
        callee, arguments = node.children[0], operands(node.children[-1])
        if len(arguments) != 2 or self._qualified(callee) not in (module + "cast" for module in _TYPING):
            return
        type, value = arguments
        is_plain = not any(each.type.endswith(("splat", "keyword_argument")) for each in arguments)
        if is_plain and not _CALL.search(self._text(type)):
            self.found.edits.append(Edit(node.start_byte, value.start_byte, b"("))
            self.found.edits.append(Edit(value.end_byte, node.end_byte, b")"))
            self.erased.update(each.id for each in (callee, *node.children[-1].children) if each != value)

    def _bind(self, node: Node, names: Locals, scope: Node | None) -> None:
        kind, target = node.type, None
        if kind in _PINNING or (kind == "interpolation" and any(part.type == "=" for part in node.children)):
            names.pinned.update(re.findall(rb"\w+", self._text(node)))
        elif kind in ("assignment", "for_statement", "named_expression"):
            target = node.child_by_field_name("name" if kind == "named_expression" else "left")
        elif kind == "as_pattern_target":
            target = node
        elif kind.endswith(_COMPREHENSIONS):
            clauses = [part for part in operands(node) if part.type == "for_in_clause"]
            # The first iterable alone is evaluated outside.
            for name in (name for clause in clauses for name in _targets(clause.child_by_field_name("left"))):
                names.declare(self._text(name), name.start_byte, node.start_byte, clauses[0].start_byte)
                names.declare(self._text(name), name.start_byte, clauses[0].end_byte, node.end_byte)
        if scope:
            for name in _targets(target):
                names.declare(self._text(name), name.start_byte, scope.start_byte, scope.end_byte)

    def _import(self, node: Node) -> None:
        names = node.children_by_field_name("name")
        if node.type == "future_import_statement" and [*map(self._text, names)] == [b"annotations"]:
            self.postponements.append(node)
        origin = node.child_by_field_name("module_name")
        for each in names:
            name = self.source.word(each.child_by_field_name("name") or each)
            alias = self.source.word(each.child_by_field_name("alias") or each)
            self.imported[alias] = f"{self.source.word(origin)}.{name}" if origin else name

    def _decorators(self, node: Node) -> list[str]:
        heads = [operands(each)[0] for each in node.named_children if each.type == "decorator"]
        return [self._qualified(head.children[0] if head.type == "call" else head) for head in heads]

    def _qualified(self, node: Node) -> str:
        first, *rest = self.source.dotted(node) or [""]
        return ".".join([self.imported.get(first, first), *rest])

    def _text(self, node: Node) -> bytes:
        return self.source.text[node.start_byte : node.end_byte]


def _targets(node: Node | None) -> list[Node]:
    if node is None or node.type == "identifier":
        return [node] if node else []
    return [name for part in operands(node) for name in _targets(part)] if node.type in _PATTERNS else []
