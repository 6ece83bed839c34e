"""What a policy would have said of past changes, as it is published. Each value here is also its own JSON."""

from typing import Literal

from msgspec import Struct

from aftershock.model.answers.report import Reason, Verdict
from aftershock.model.policy import Limit

Merged = Literal["merge", "commit", "rebase"]
"""A merge commit; one commit, squashed or pushed; several commits that were rebased together."""

SettingName = Literal["current", "strict", "balanced", "lenient"]


class Trouble(Struct, frozen=True, order=True):
    """A sign that a change went wrong. `source` is the commit that undid or fixed it, or a place in a list."""

    kind: Literal["revert", "quick_fix", "incident"]
    source: str


class Entry(Struct, frozen=True):
    """One item of an incident list: where it is, its `text`, and the hash or number that this was read as."""

    source: str
    text: str
    kind: Literal["hash", "request", "other"]
    value: str


class Unmatched(Struct, frozen=True):
    """An entry of an incident list that names none of the changes, and why."""

    source: str
    entry: str
    reason: str


class Skipped(Struct, frozen=True):
    """A merged change for which there is no verdict."""

    commit: str
    reason: str


class Measures(Struct, frozen=True):
    """`churn` counts the changed definitions outside tests, and `radius` the functions in the radius."""

    churn: int
    radius: int
    gaps: int
    near_gaps: int


class Spread(Struct, frozen=True):
    """The measures that half, nine in ten, and all of the changes to code stay within."""

    median: Measures
    p90: Measures
    max: Measures


class PastChange(Struct, frozen=True):
    """A merged change, from `base` to `commit`. It has a verdict for each setting, and the current one's reasons."""

    commit: str
    base: str
    subject: str
    merged: Merged
    measures: Measures
    verdicts: dict[str, Verdict]
    reasons: tuple[Reason, ...]
    trouble: tuple[Trouble, ...]


class Limits(Struct, frozen=True):
    """The keys of the policy that calibration sets."""

    fail_near_gaps: Limit
    warn_gaps: Limit
    warn_radius: Limit


class Tally(Struct, frozen=True):
    """How many changes get each verdict."""

    passed: int
    warned: int
    failed: int


class Setting(Struct, frozen=True):
    """Some limits, and what they make of all the changes and of the troubled ones."""

    name: SettingName
    limits: Limits
    all: Tally
    troubled: Tally


class Calibration(Struct, frozen=True):
    """What the policy would have said of the last merged changes, newest first, and the limits that they suggest."""

    schema: int
    tip: str
    policy: str | None
    """The policy file's name; null for the defaults."""
    code_changes: int
    spread: Spread | None
    settings: tuple[Setting, ...]
    suggested: SettingName | None
    """Null if the history is too short to tell."""
    written: str | None
    """The file that was given the suggested limits."""
    changes: tuple[PastChange, ...]
    skipped: tuple[Skipped, ...]
    unmatched: tuple[Unmatched, ...]
    limitations: tuple[str, ...]
