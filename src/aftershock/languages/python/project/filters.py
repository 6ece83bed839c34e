"""pytest's `-m` and `-k` expressions, in three-valued logic: a word may be known to hold, known not to, or neither."""

import re
from collections.abc import Callable
from typing import Final

NO, PERHAPS, YES = 0, 1, 2

_TOKEN: Final = re.compile(r"[()]|[^\s()]+")
_MAX_TOKENS: Final = 200  # so that the recursion is bounded


def rules_out(expression: str, holds: Callable[[str], int]) -> bool:
    """Whether it is certainly false. One that we cannot read rules out nothing."""
    tokens = _TOKEN.findall(expression)[::-1]
    if not 0 < len(tokens) <= _MAX_TOKENS:
        return False

    def takes(token: str) -> bool:
        return tokens[-1:] == [token] and bool(tokens.pop())

    def either() -> int:
        value = both()
        return max(value, either()) if takes("or") else value

    def both() -> int:
        value = one()
        return min(value, both()) if takes("and") else value

    def one() -> int:
        if takes("not"):
            return YES - one()
        if not takes("("):
            return holds(tokens.pop())
        value = either()
        if not takes(")"):
            raise IndexError
        return value

    try:
        return either() == NO and not tokens
    except IndexError:
        return False
