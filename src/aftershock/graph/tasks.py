"""The working state of files that are being linked."""

from typing import Final

from aftershock.graph.members import Lookup
from aftershock.graph.names import Found, Missing
from aftershock.graph.values import Values
from aftershock.languages.protocol import Semantics, Suite
from aftershock.model.facts import Block, Facts
from aftershock.model.graph import Basis, Confidence, EdgeKind

Reason = tuple[int, EdgeKind, Confidence, int]
"""A rank, then an edge's kind, confidence and basis. Of several reasons for an edge, the lowest rank is kept."""

CALLS: Final[Reason] = (0, "calls", "exact", Basis.WRITTEN)
NAMES: Final[Reason] = (1, "references", "exact", Basis.WRITTEN)
DECORATES: Final[Reason] = (1, "references", "exact", Basis.DECORATOR)
DECORATES_BY_FLOW: Final[Reason] = (5, "references", "inferred", Basis.DECORATOR)
CALLS_BY_FLOW: Final[Reason] = (2, "calls", "inferred", Basis.WRITTEN)
CALLS_OVERRIDE: Final[Reason] = (3, "calls", "inferred", Basis.DISPATCH)
CALLS_BACK: Final[Reason] = (4, "calls", "inferred", Basis.CALLBACK)
NAMES_BY_FLOW: Final[Reason] = (5, "references", "inferred", Basis.WRITTEN)
NAMES_OVERRIDE: Final[Reason] = (6, "references", "inferred", Basis.DISPATCH)
CONTAINS: Final[Reason] = (7, "references", "exact", Basis.CONTAINS)
HOOK: Final[Reason] = (8, "calls", "possible", Basis.HOOK)
INCIDENTAL: Final[Reason] = (9, "calls", "possible", Basis.INCIDENTAL)

Write = tuple[int, Values]
"""A round, and the values that a file first gave a cell in it."""


class Unit:
    """One file."""

    __slots__ = ("facts", "is_test", "lookups", "names", "path", "reads", "semantics", "suite", "tasks", "writes")

    def __init__(self, path: str, facts: Facts, semantics: Semantics, is_test: bool) -> None:
        self.path = path
        self.facts = facts
        self.semantics = semantics
        self.is_test = is_test
        self.suite = Suite()
        self.reads: set[str] = set()
        """The keys of all that its links depend on."""
        self.names: dict[str, Found] = {}
        self.lookups: dict[tuple[Values, str], Lookup] = {}
        self.tasks: list[Task] = []
        self.writes: dict[str, list[Write]] = {}


class Task:
    """One block, and what its latest evaluation found."""

    __slots__ = (
        "block",
        "calls",
        "cells",
        "guesses",
        "handlers",
        "made",
        "misfits",
        "missing",
        "outside",
        "unit",
        "uses",
    )

    def __init__(self, unit: Unit, block: Block) -> None:
        self.unit = unit
        self.block = block
        self.cells: set[str] = set()
        """Every cell that it has read in any round."""
        self.reset()

    def reset(self) -> None:
        self.uses: list[tuple[str, Reason, int]] = []
        self.guesses: list[tuple[str, int, bool]] = []
        self.missing: list[tuple[Missing, int]] = []
        self.misfits: list[tuple[str, int, int, tuple[str, ...]]] = []
        self.outside: list[str] = []
        self.handlers: list[tuple[str, str]] = []
        self.calls = (0, 0)
        """How many calls it makes, and how many of them are resolved."""
        self.made: dict[str, Values] = {}
        """The items of the collections that it makes, which it need not wait a round to see."""
