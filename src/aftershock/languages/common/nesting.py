"""The limit on nested syntax, which keeps every recursive walk within the stack."""

from typing import Final

MAX_DEPTH: Final = 200
"""The deepest nesting of syntax that a front end follows. Counted, so that no interpreter's stack decides it."""


class TooDeepError(Exception):
    """Raised by a front end past `MAX_DEPTH`."""
