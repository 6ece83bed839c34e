"""A call as a framework's rule sees it."""

from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from aftershock.languages.javascript.lower.lowering import Lowering
from aftershock.model.facts import NOTHING, Trait


class Site(NamedTuple):
    code: Lowering
    name: str
    node: Node
    callee: Node
    arguments: list[Node]
    values: list[int]
    """The registers of the arguments before any that is spread."""
    line: int

    @property
    def is_in_test(self) -> bool:
        owner = self.code.build.declarations.get(self.code.build.owner)
        return bool(owner and owner.traits & (Trait.CASE | Trait.SUITE))

    def value(self, position: int) -> int:
        return self.values[position] if position < len(self.values) else NOTHING


Rule = Callable[[Site], int | None]
"""Returns a further value that the call has, if any."""
