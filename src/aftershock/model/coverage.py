"""What the tests really ran, in terms of the head's definitions. It holds nothing of the machine that measured it."""

from msgspec import Struct

from aftershock.model.answers.report import CoverageFile, Limitation, Lines
from aftershock.model.change import Change


class Run(Struct, frozen=True, array_like=True, gc=False):
    """Who ran one definition's body."""

    tests: tuple[int, ...]
    """Places in `Contexts.tests`."""
    in_set_up: bool
    """It ran while a test was set up or torn down."""
    outside: bool
    """It ran, or may have, under no test that we can name: on import, for one."""


class Contexts(Struct, frozen=True):
    """Which test ran what. Every tuple is sorted."""

    tests: tuple[str, ...]
    """Test ids. A file's path stands for tests in it that the graph does not have."""
    known: tuple[int, ...]
    """The tests whose own body was measured, so that what they did not run is known too."""
    runs: dict[str, Run]
    """Only for what selection can ask about: changed code, caches, their users and constructors, and modules."""
    reshaped: tuple[str, ...]
    """Modified functions whose decorators or signature changed, which can matter where the body never runs."""
    caches: dict[str, str]
    """Definitions that seem to keep a result, so that only the first test to ask runs the code behind it. Each has
    the constructor of the instance that the result is kept on, or "" if it is kept for good."""
    shared: tuple[str, ...]
    """Fixtures and set-up that run once for several tests."""
    may_narrow: bool
    """False if some file is stale, since the tests may then run other code than they did."""


class Coverage(Struct, frozen=True):
    """A function that is in neither `ran` nor `idle` was not measured. Every tuple is sorted."""

    files: tuple[CoverageFile, ...]
    rev: str | None
    """The commit that was measured, if it is not the head."""
    since: Change
    """From that commit to the head."""
    ran: tuple[str, ...]
    idle: tuple[str, ...]
    unrun_lines: tuple[Lines, ...]
    contexts: Contexts | None
    limitations: tuple[Limitation, ...]
