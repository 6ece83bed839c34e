"""What memory tells. Each value is also its own JSON, and every list has a defined order.

A review is one pull request, however many pushes it had. Titles, rules and reasons are other people's text.
"""

from typing import Final, Literal

from msgspec import Struct

from aftershock.model.errors import AftershockError

Severity = Literal["critical", "high", "medium", "low", "info"]
SEVERITIES: Final[tuple[Severity, ...]] = ("critical", "high", "medium", "low", "info")

State = Literal["open", "fixed", "dismissed"]
Bound = Literal["max_depth", "max_nodes", "max_edges"]

GATE: Final = "aftershock"
"""The scanner of the gate's own findings."""


class MemoryUnavailable(AftershockError):
    """The store is locked, damaged, unreachable or of a newer release. Nothing in it has been changed."""


class Outage(MemoryUnavailable):
    """The store is down or busy, so the same request may work later. Any other failure needs a person to mend it."""


class Forbidden(MemoryUnavailable):
    """The token may not do this to this repository, though it may do other things."""


class Receipt(Struct, frozen=True):
    """What a walk in search of `subject` visited. `cut` names each bound that kept something from it."""

    subject: str
    nodes: int
    edges: int
    depth: int
    cut: tuple[Bound, ...]


class Finding(Struct, frozen=True, gc=False):
    """One problem in one place, as it was last seen. `reviews` are the pull requests that reported it."""

    id: str
    state: State
    severity: Severity
    scanner: str
    rule: str
    title: str
    path: str | None
    line: int | None
    definition: str | None
    reviews: tuple[int, ...]
    category: str | None = None
    reason: str | None = None
    """Why it was dismissed."""


class Recurring(Struct, frozen=True, gc=False):
    """A rule with open findings in one file. `finding` is the one of them that matters most to the change."""

    finding: Finding
    reviews: int
    """The distinct reviews that reported the rule in this file, be those findings open or fixed."""
    open: int
    in_change: bool
    """The finding lies in a definition that was asked about."""


class HotFile(Struct, frozen=True, gc=False):
    """How much trouble a file has been. `commits`, `fixes` and `authors` are learnt from git history."""

    path: str
    commits: int
    fixes: int
    authors: int
    reviews: int
    reviews_with_findings: int
    """The reviews that brought a finding into it."""


class Partner(Struct, frozen=True, gc=False):
    """`partner` changed in `together` of the `commits` that changed `path`."""

    path: str
    partner: str
    together: int
    commits: int


class AuthorHistory(Struct, frozen=True):
    """The findings that an author's latest `reviews` brought in, but for the dismissed. Never for a public comment."""

    name: str
    reviews: int
    severities: dict[Severity, int]
    """Worst first, without zeros."""


class Recall(Struct, frozen=True):
    """What memory knows of a change. Each list has what matters most first."""

    recurring: tuple[Recurring, ...] = ()
    hot_files: tuple[HotFile, ...] = ()
    missing_partners: tuple[Partner, ...] = ()
    author: AuthorHistory | None = None
    receipts: tuple[Receipt, ...] = ()


class History(Struct, frozen=True):
    """What memory holds on one file, rule or author, or on the hot spots. What does not apply is empty."""

    schema: int
    about: Literal["file", "rule", "author", "hot_spots"]
    name: str | None
    findings: tuple[Finding, ...] = ()
    files: tuple[HotFile, ...] = ()
    partners: tuple[Partner, ...] = ()
    importers: tuple[str, ...] = ()
    observations: tuple[str, ...] = ()
    author: AuthorHistory | None = None
    left_out: int = 0
    """The findings, or the hot spots, beyond the limit that was asked for."""
    receipts: tuple[Receipt, ...] = ()


class Recorded(Struct, frozen=True):
    """What one push did to memory. Of its `findings`, the `new` were never seen and the `reopened` were fixed."""

    schema: int
    pr: int
    review: str
    stored: bool
    """False for a retry, which adds nothing, and for one that is `kept`."""
    files: int
    findings: int = 0
    new: int = 0
    reopened: int = 0
    dismissed: int = 0
    fixed: int = 0
    """Earlier findings that this push closed."""
    kept: bool = False
    """The store did not take it, and it waits in the data folder for `memory sync`."""


class Edit(Struct, frozen=True):
    """One commit, as far as memory learns from it."""

    author: str
    is_fix: bool
    paths: tuple[str, ...]
    """As the files are called at the tip."""
