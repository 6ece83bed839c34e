"""What the front ends of statically typed languages share: the walk that makes a `tree`, and a file's definitions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

from tree_sitter import Node as Syntax

from aftershock.languages.common.lower.tree import UNREAD, Node
from aftershock.languages.common.nesting import MAX_DEPTH, TooDeepError
from aftershock.languages.common.syntax.trees import operands
from aftershock.model.facts import MODULE, Declaration, Parameter, Passing, Signature, Span


class Lowering:
    """Lowers syntax of each kind by the method `_on_<kind>`, or else by `constants`, or else by `other`."""

    constants: ClassVar[Mapping[str, Node]] = {}
    absent: ClassVar[Node] = UNREAD
    """What stands for a part that broken source lacks."""
    _rules: ClassVar[Mapping[str, Callable[[Any, Syntax], Node]]]

    def __init_subclass__(cls) -> None:
        cls._rules = {name.removeprefix("_on_"): getattr(cls, name) for name in dir(cls) if name.startswith("_on_")}

    def __init__(self) -> None:
        self.depth = 0

    def lower(self, node: Syntax | None) -> Node:
        if node is None:
            return self.absent
        kind = node.type
        if constant := self.constants.get(kind):
            return constant
        self.descend()
        lowered = rule(self, node) if (rule := self._rules.get(kind)) else self.other(node)
        self.depth -= 1
        return lowered

    def descend(self) -> None:
        """The caller takes one from `depth` when it is done."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooDeepError

    def other(self, node: Syntax) -> Node:
        raise NotImplementedError

    def field(self, node: Syntax, name: str) -> Node:
        return self.lower(node.child_by_field_name(name))

    def optional(self, node: Syntax, name: str) -> Node | None:
        child = node.child_by_field_name(name)
        return self.lower(child) if child else None

    def each(self, nodes: Iterable[Syntax]) -> list[Node]:
        return [self.lower(node) for node in nodes]

    def children(self, node: Syntax | None) -> list[Node]:
        return [self.lower(child) for child in operands(node)]


class Definitions(dict[str, Declaration]):
    """Those of a file, by qualified name."""

    def __init__(self, whole: Span) -> None:
        self[MODULE] = Declaration(MODULE, MODULE, "module", "", 0, [whole])

    def add(self, declaration: Declaration) -> bool:
        """Whether it is new. Overloads and repeats are one definition, with the traits that all of them have."""
        known = self.setdefault(declaration.name, declaration)
        if known is not declaration:
            known.spans += declaration.spans
            known.traits &= declaration.traits
        return known is declaration


def positional(names: Sequence[str], traits: int = 0, *, is_variadic: bool) -> Signature:
    rest = len(names) - 1 if is_variadic else -1
    passed = (Parameter(name, Passing.REST if at == rest else Passing.POSITION) for at, name in enumerate(names))
    return Signature(tuple(passed), traits)
