"""The working state of files that are being linked."""

from typing import Any, Final

from aftershock.languages.protocol import Semantics, Suite
from aftershock.link.pointsto.cells import Place
from aftershock.link.pointsto.values import Values
from aftershock.link.resolve.members import Lookup
from aftershock.link.resolve.memo import Read
from aftershock.link.resolve.names import Found
from aftershock.model.facts import Block, Facts
from aftershock.model.graph import Basis, Confidence, EdgeKind

# What a step can find. The first are reasons for an edge; of several for one edge, the lowest is kept.
CALLS: Final = 0
NAMES: Final = 1
DECORATES: Final = 2
CALLS_BY_FLOW: Final = 3
CALLS_OVERRIDE: Final = 4
CALLS_BACK: Final = 5
NAMES_BY_FLOW: Final = 6
DECORATES_BY_FLOW: Final = 7
NAMES_OVERRIDE: Final = 8
CONTAINS: Final = 9
MAY_CALL_OVERRIDE: Final = 10
MAY_CALL_BACK: Final = 11
MAY_NAME_OVERRIDE: Final = 12
HOOK: Final = 13
REFLECTS: Final = 14
INCIDENTAL: Final = 15
INSPECTS: Final = 16
OUTSIDE: Final = 17  # dotted names
GUESS: Final = 18  # one member's name, and whether it is called
MISSING: Final = 19  # each a `Missing`
MISFIT: Final = 20  # one target, the count of positional arguments, and the keywords
HANDLER: Final = 21  # one topic, and the definition that is registered for it
REGISTERS: Final = 22  # one topic, and a handler that requests may stand for
REQUESTS: Final = 23  # one topic, and what a test asks of it
CLUE: Final = 24  # one `Clue`

Reason = int

EDGES: Final[dict[Reason, tuple[EdgeKind, Confidence, int]]] = {
    CALLS: ("calls", "exact", Basis.WRITTEN),
    NAMES: ("references", "exact", Basis.WRITTEN),
    DECORATES: ("references", "exact", Basis.DECORATOR),
    CALLS_BY_FLOW: ("calls", "inferred", Basis.WRITTEN),
    CALLS_OVERRIDE: ("calls", "inferred", Basis.DISPATCH),
    CALLS_BACK: ("calls", "inferred", Basis.CALLBACK),
    NAMES_BY_FLOW: ("references", "inferred", Basis.WRITTEN),
    DECORATES_BY_FLOW: ("references", "inferred", Basis.DECORATOR),
    NAMES_OVERRIDE: ("references", "inferred", Basis.DISPATCH),
    CONTAINS: ("references", "exact", Basis.CONTAINS),
    MAY_CALL_OVERRIDE: ("calls", "possible", Basis.DISPATCH),
    MAY_CALL_BACK: ("calls", "possible", Basis.CALLBACK),
    MAY_NAME_OVERRIDE: ("references", "possible", Basis.DISPATCH),
    HOOK: ("calls", "possible", Basis.HOOK),
    REFLECTS: ("calls", "possible", Basis.REFLECTED),
    INCIDENTAL: ("calls", "possible", Basis.INCIDENTAL),
    INSPECTS: ("references", "exact", Basis.INCIDENTAL),
}

Finding = tuple[int, int, int, Any]
"""Its sort, its line, the register of the step that found it, and what was found: for an edge, the targets."""

Writes = dict[tuple[Place, Values], int]
"""What a file wrote where, and the first round in which it did."""


class Unit:
    """One file."""

    __slots__ = ("facts", "is_test", "names", "path", "reads", "semantics", "suite", "tasks", "writes")

    def __init__(self, path: str, facts: Facts, semantics: Semantics, is_test: bool) -> None:
        self.path = path
        self.facts = facts
        self.semantics = semantics
        self.is_test = is_test
        self.suite = Suite()
        self.reads: list[Read] = []
        """All that its links depend on."""
        self.names: dict[str, Found] = {}
        self.tasks: list[Task] = []
        self.writes: Writes = {}

    def release(self) -> None:
        """Free the memory of a file that is linked."""
        self.reads.clear()
        del self.facts, self.suite, self.reads, self.names, self.tasks, self.writes


class Task:
    """One block, and the state of its evaluation. The lists are by register."""

    __slots__ = ("block", "findings", "held", "lookups", "made", "number", "sure", "unit", "users")

    held: list[Values]
    sure: list[Values]
    """The part of each register's values that is certain."""
    lookups: list[Lookup]
    """How each member was found."""

    def __init__(self, unit: Unit, block: Block, number: int) -> None:
        self.unit = unit
        self.block = block
        self.number = number
        self.findings: list[Finding] = []
        self.users: dict[int, list[int]] | None = None
        """The steps that take each register, once the block has had to be evaluated again."""
        self.made: dict[str, Values] | None = None
        """The items of the collections that it makes, which it need not wait a round to see."""
