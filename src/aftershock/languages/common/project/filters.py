"""Whether a runner's or a build's filter takes in a file or a test, where part of the filter may be unreadable.

This is Kleene's logic: `min` is "and", and `max` is "or". Only `NO` may rule a test out.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum
from fnmatch import fnmatchcase
from typing import Final

_MAX_NESTING: Final = 100
"""Brackets and negations in one expression, so that the recursion is bounded."""


class Certainty(IntEnum):
    NO = 0
    UNKNOWN = 1
    """Part of the filter cannot be read, and the rest does not match."""
    LIKELY = 2
    YES = 3

    @staticmethod
    def of(holds: object) -> "Certainty":
        return Certainty.YES if holds else Certainty.NO

    def negated(self) -> "Certainty":
        return Certainty.of(not self) if self in (Certainty.NO, Certainty.YES) else Certainty.LIKELY


def evaluate(tokens: Sequence[str], holds: Callable[[str], Certainty], operators: tuple[str, str, str]) -> Certainty:
    """A Boolean expression, by recursive descent; UNKNOWN if it is malformed. `operators` spell or, and, not."""
    or_, and_, not_ = operators
    rest = [*reversed(tokens)]

    def skips(token: str) -> bool:
        return rest[-1:] == [token] and bool(rest.pop())

    def disjunction() -> Certainty:
        options = [[operand()]]
        while rest and rest[-1] in (or_, and_):
            if rest.pop() == or_:
                options.append([])
            options[-1].append(operand())
        return max(map(min, options))

    def operand() -> Certainty:
        if skips(not_):
            return operand().negated()
        if not skips("("):
            return holds(rest.pop())
        value = disjunction()
        if not skips(")"):
            raise IndexError
        return value

    try:
        value = disjunction() if rest.count("(") + rest.count(not_) <= _MAX_NESTING else Certainty.UNKNOWN
    except IndexError:
        return Certainty.UNKNOWN
    return Certainty.UNKNOWN if rest else value


def fits_globs(names: Sequence[str], globs: Sequence[str]) -> bool:
    """Whether the names along a path fit one glob each, where `**` stands for any number of them."""
    ends = {0}
    for glob in globs:
        if glob == "**":
            ends = {*range(min(ends), len(names) + 1)} if ends else ends
        else:
            ends = {end + 1 for end in ends if end < len(names) and fnmatchcase(names[end], glob)}
    return len(names) in ends
