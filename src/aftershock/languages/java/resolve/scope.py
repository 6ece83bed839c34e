"""What is in scope at one point of a body."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from aftershock.languages.java.lower.code import Tree
from aftershock.languages.java.lower.declared import Variable
from aftershock.languages.java.resolve.types import UNKNOWN, Class, Type


class Local(NamedTuple):
    type: Type
    value: Tree | None = None
    """What it starts as."""


@dataclass(slots=True)
class Scope:
    cls: Class
    outer: "Scope | None"
    """That in which the class is declared."""
    variables: tuple[Variable, ...] = ()
    locals: dict[str, Local] = field(default_factory=dict)
    classes: dict[str, str] = field(default_factory=dict)
    """The keys of local classes."""
    wanted: Type = UNKNOWN
    """What a `return` should give."""
    returned: list[Type] = field(default_factory=list)
    yielded: list[Type] = field(default_factory=list)

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer


class Site(NamedTuple):
    """A use of something from outside the repository: a call, a reference, a field, `new`, or a type's name."""

    scope: Scope
    tree: Tree
    on: Type
    """The receiver, or the type that is named."""
    is_class: bool = False
