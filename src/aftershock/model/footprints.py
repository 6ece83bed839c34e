"""What recorded runs say of one change, in terms of the head's graph."""

from enum import StrEnum

from msgspec import Struct

from aftershock.model.answers.report import Limitation, RecordedRun, Selected


class Standing(StrEnum):
    """How far a test's footprint can be relied on."""

    KNOWN = "k"  # it would do the same again, but for the change
    NONE = "n"
    STALE = "s"  # code, data or a package that it used has changed since
    PARTIAL = "p"  # it may have done more than was seen
    FAILED = "f"  # likewise, since it stopped early
    SKIPPED = "o"  # it skipped itself, for a reason that need not hold another time


class Kept(Struct, frozen=True):
    """Tests that are selected for one reason."""

    why: Selected
    via: str
    through: str
    """The function that they ran, or share the result of, if that is not `via`."""
    tests: tuple[int, ...]
    """Places in the graph's tests."""


class Footprints(Struct, frozen=True):
    runs: tuple[RecordedRun, ...]
    standings: str
    """A `Standing` for each of the graph's tests."""
    kept: tuple[Kept, ...]
    milliseconds: tuple[int, ...]
    """For each test; 0 where it is not known."""
    failing: tuple[int, ...]
    """The tests that failed in one of their last runs."""
    ran: str
    idle: str
    """The functions that some test entered, and that none can: bits for the graph's definitions, in hexadecimal."""
    limitations: tuple[Limitation, ...] = ()
