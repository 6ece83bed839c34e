"""What flows to the calls and members of one file. The graph keeps only the edges that come of it."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple


class Knowledge(IntEnum):
    """How well the values at a place are known, best first."""

    DECLARED = 0
    FLOWED = 1
    ITEM = 2  # taken out of a collection, whose keys we take for its values
    OPEN = 3  # code that we do not see may pass others
    MIXED = 4  # there are others


class Target(NamedTuple):
    """A function, a class or an instance."""

    id: str
    is_class: bool = False
    is_exact: bool = True
    """False where a subclass may stand in."""
    is_bound: bool = False


class Access(NamedTuple):
    """A member is read or written."""

    source: str
    name: str
    line: int
    holders: tuple[Target, ...]
    knowledge: Knowledge
    is_store: bool
    on_self: bool


class Invocation(NamedTuple):
    source: str
    name: str
    """The last name of the callee."""
    line: int
    callees: tuple[Target, ...]
    knowledge: Knowledge
    positional: int
    keywords: tuple[str, ...]
    is_spread: bool


class Evaluation(NamedTuple):
    accesses: Sequence[Access]
    invocations: Sequence[Invocation]
    fixtures: Mapping[tuple[str, str], str]
    """A function's name and what it asks for, to the id of the fixture that it gets."""
