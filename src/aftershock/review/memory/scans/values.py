"""What one scanner said of one revision."""

from typing import Final

from msgspec import Struct

from aftershock.model.answers.memory import SEVERITIES, Severity

REVIEWER: Final = "review"
"""The scanner of a JSON list: a person or a model, who is taken to have read the diff and no more."""

SEVERITY_WORDS: Final[dict[str, Severity]] = {
    **{severity: severity for severity in SEVERITIES},
    "error": "high",
    "warning": "medium",
    "warn": "medium",
    "note": "low",
    "none": "info",
}


class BadFindings(Exception):
    """The message names the entry, its fault and the fix."""


class Reported(Struct, frozen=True, order=True, gc=False):
    path: str
    """From the repository's root; "" if it is about no file."""
    line: int
    """0 if it is about the whole file."""
    rule: str
    title: str
    severity: Severity
    category: str = ""
    column: int = 0


class Scan(Struct, frozen=True):
    scanner: str
    findings: tuple[Reported, ...]
    listed: frozenset[str] | None = None
    """The files that it read, if it says."""
    failed: frozenset[str] = frozenset()
    """The files that it could not read."""
    notices: tuple[str, ...] = ()
