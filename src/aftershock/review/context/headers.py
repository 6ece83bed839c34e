"""Read what a `Signature` leaves out, default values and `async`, from the text of a function.

Only brackets, strings and comments are understood, which the languages share. Text that does not agree with the
parameters that the parser found gives no answer, so we err towards silence.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

_TOKEN: Final = re.compile(
    r"""(?P<comment>(?:\#|//)(?=\s)[^\n]*|/\*.*?\*/)"""
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|[\w$#]+|=>|[=!]=+|\S""",
    re.DOTALL,
)
_DEPTH: Final = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_SEPARATORS: Final = frozenset("*/.")
_TRAILING_COMMA: Final = re.compile(r",(?=[)\]}])")


class Header(NamedTuple):
    is_async: bool
    defaults: dict[str, str]
    """By parameter, without the spaces, quotes and commas that a formatter chooses."""


def read_header(lines: Sequence[str], title: str, parameters: Sequence[str]) -> Header | None:
    tokens = _tokens("\n".join(lines))
    before = [""]
    is_named = False
    for token, depth in tokens:
        if is_named and token == "(":
            return Header("async" in before, _defaults(tokens, parameters))
        if is_named and token in ("=>", "{"):  # an arrow function without brackets
            return None
        if depth == 0:
            is_named = is_named or (token == title and before[-1] != "@")
            before.append(token)
    return None


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    """Each token, and how many brackets are open after it."""
    depth = 0
    for match in _TOKEN.finditer(text):
        if not match["comment"]:
            depth += _DEPTH.get(match[0], 0)
            yield match[0], depth


def _defaults(tokens: Iterator[tuple[str, int]], parameters: Sequence[str]) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    current, may_start = "", True
    for token, depth in tokens:
        if depth == 0:
            return {name: _spelled(value) for name, value in values.items()}
        if depth == 1 and token == ",":
            may_start = True
        elif may_start and depth == 1 and token in parameters:
            current, may_start = token, False
        elif may_start and token in _SEPARATORS:
            continue
        else:
            if may_start and current in values:  # a pattern, or a modifier before the name
                current = ""
            may_start = may_start and depth == 1 and not current and token.isalpha()
            if current in values:
                values[current].append(token)
            elif current and depth == 1 and token == "=":
                values[current] = []
    return {}


def _spelled(tokens: list[str]) -> str:
    return _TRAILING_COMMA.sub("", "".join(tokens).replace('"', "'"))
