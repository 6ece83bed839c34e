"""One file's definitions, under our ids. Orbit's own ids change whenever code moves."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Final, NamedTuple

from aftershock.forges.orbit.lexical import language_of
from aftershock.forges.orbit.queries import Node
from aftershock.model.facts import MODULE, Kind, Trait
from aftershock.model.graph import Definition, definition_id, module_id

_KINDS: Final[tuple[tuple[Kind, re.Pattern[str]], ...]] = (
    ("method", re.compile(r"\w*Method|Constructor|AssociatedFunction|ComputedProperty|LifecycleHook|Watcher")),
    ("function", re.compile(r"\w*Function|Lambda|Macro|Test")),
    ("class", re.compile(r"\w*(Class|Object)|Struct|Enum|Trait|Interface|Protocol|Module|Namespace|Record|Union")),
    ("class", re.compile(r"Type|Extension|AnnotationDeclaration|Component")),
)
_CONSTRUCTORS: Final = frozenset({"__init__", "__new__", "__post_init__", "__construct", "constructor", "initialize"})
_SEPARATOR: Final = re.compile(r"::|[.\\#]")


class Span(NamedTuple):
    start: int
    end: int
    id: str


class Outline:
    """Overloads share one id, and so have several spans and several of Orbit's ids."""

    def __init__(self, path: str, nodes: Iterable[Node] = ()) -> None:
        self.path = path
        self.module = module_id(path)
        self.definitions = {self.module: Definition(self.module, path, MODULE, "module", 1, 1, "", 0)}
        self.spans: list[Span] = []
        """Outer ones first."""
        self.ours: dict[str, str] = {}
        self.theirs: dict[str, list[str]] = defaultdict(list)
        self.constructors: set[str] = set()

        around: list[Node] = []
        for node in sorted(nodes, key=_order):
            while around and around[-1].end_line < node.start_line:
                around.pop()
            id = self._add(node, next((outer for outer in reversed(around) if _holds(outer, node)), None))
            self.ours[node.id] = id
            self.theirs[id].append(node.id)
            if id != self.module and _kind(node) != "variable":
                around.append(node)

    def unit_of(self, id: str) -> Definition:
        """The outermost function around a definition; itself if there is none."""
        unit = definition = self.definitions[id]
        while definition.parent:
            definition = self.definitions[definition.parent]
            unit = definition if definition.is_function else unit
        return unit

    def _add(self, node: Node, outer: Node | None) -> str:
        parent, kind = self.definitions[self.ours[outer.id] if outer else self.module], _kind(node)
        if node.definition_type == "Module" and language_of(self.path) == "JavaScript":
            return self.module  # Orbit makes one for each file
        if kind == "variable" and parent.is_function:
            return parent.id
        segments = _SEPARATOR.split(node.fqn.removesuffix(node.name))[:-1]
        name = f"{parent.name}.{node.name}" if outer else node.name
        if kind == "method" and segments and parent.kind != "class" and not parent.is_function:
            name = f"{segments[-1]}.{node.name}"  # written apart from its type, as in Go
        elif kind == "method" and segments and outer and outer.definition_type in ("Module", "Namespace"):
            is_its_own = _SEPARATOR.split(outer.name)[-1] == segments[-1]
            name = name if is_its_own else f"{parent.name}.{segments[-1]}.{node.name}"

        traits = Trait.PRIVATE if node.name.startswith("_") and not node.name.endswith("__") else 0
        if outer and outer.definition_type in ("Interface", "Protocol"):
            traits |= Trait.STUB
        in_tests = language_of(self.path) == "Rust" and "tests" in (*segments, node.name if kind == "class" else "")
        if in_tests or node.definition_type == "Test":
            traits |= Trait.CASE | Trait.STUB

        id = definition_id(self.path, name)
        start, end = max(node.start_line, 1), max(node.start_line, node.end_line, 1)
        self.definitions.setdefault(id, Definition(id, self.path, node.name, kind, start, end, parent.id, traits))
        self.spans.append(Span(start, end, id))
        if parent.kind == "class" and (node.definition_type == "Constructor" or node.name in _CONSTRUCTORS):
            self.constructors.add(id)
        return id


def _kind(node: Node) -> Kind:
    """A type that we do not know is a variable, whose edit never passes for analysed."""
    return next((kind for kind, types in _KINDS if types.fullmatch(node.definition_type)), "variable")


def _order(node: Node) -> tuple[int, bool, int, int, str, str]:
    return node.start_line, _kind(node) == "variable", -node.end_line, len(node.fqn), node.fqn, node.definition_type


def _holds(outer: Node, inner: Node) -> bool:
    """Lines alone cannot tell what lies in a definition from what shares a line with it."""
    if inner.end_line > outer.end_line:
        return False
    is_named_within = inner.fqn.startswith(outer.fqn) and _SEPARATOR.match(inner.fqn, len(outer.fqn))
    return bool(is_named_within) or outer.start_line < inner.start_line < outer.end_line
