"""The source around each direct use of what changed."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Final

from aftershock.model.answers.context import Snippet
from aftershock.model.answers.report import Reached
from aftershock.review.context.edit import Edit

_BEFORE: Final = 2
_AFTER: Final = 2
_LONGEST_CALL: Final = 10
_WIDTH: Final = 200


def snippets(edit: Edit, callers: Sequence[Reached]) -> Iterator[Snippet]:
    """One for each, read only when it is asked for."""
    for caller in callers:
        definition, lines = edit.graph.definitions[caller.id], edit.lines("head", caller.path)
        start, end = max(1, caller.line - _BEFORE), _end_of_call(lines, caller.line) + _AFTER
        if definition.start_line <= caller.line <= definition.end_line:
            start, end = max(start, definition.start_line), min(end, definition.end_line)
        shown = textwrap.dedent("\n".join(lines[start - 1 : end])).rstrip().split("\n")
        text = "\n".join(line if len(line) <= _WIDTH else f"{line[:_WIDTH]}..." for line in shown)
        yield Snippet(caller.id, caller.path, caller.line, caller.chain[1], start, text)


def _end_of_call(lines: Sequence[str], first: int) -> int:
    """The line that closes the brackets which the first opens."""
    depth = 0
    for number, line in enumerate(lines[first - 1 : first - 1 + _LONGEST_CALL], first):
        depth += line.count("(") - line.count(")")
        if depth <= 0:
            return number
    return first + _LONGEST_CALL - 1
