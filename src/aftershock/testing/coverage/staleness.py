"""Notice coverage that was measured on another version of a file.

No format says what it measured, so we look for lines that cannot be right. An edit that moves no line is not seen.
"""

import re
from typing import Final

from aftershock.languages import tooling_of
from aftershock.model.bits import numbers_in
from aftershock.model.graph.traversal import grouped
from aftershock.testing.coverage.records import Record, stretch
from aftershock.testing.coverage.sources import Source

_NO_COMPILED_CODE: Final = re.compile(rb"\s*(//.*|/\*((?!\*/).)*(\*/\s*)?|\*/\s*)?")


def misfit(record: Record, source: Source) -> str:
    """What shows that the record is of other text, or "" if nothing does."""
    listed = record.listed
    last = listed.bit_length() - 1
    if last <= 1:  # even an empty file has a first line that runs
        return ""
    if record.is_compiled:
        return _off_the_code(record, source) or _misplaced(record, source)
    fewest = len(source.content.rstrip().splitlines())
    if not source.traced and listed == stretch(1, last) and fewest <= last <= len(source.lines) + 1:
        return _misplaced(record, source)  # V8's coverage lists every line, blank or not
    if last > len(source.lines):
        return f"line {last} is past its end"
    # A line of a string that holds an expression can look like a comment, and run.
    blank = re.compile(rb"\s*(%b[^{]*)?" % re.escape(tooling_of(source.path).comment.encode()))
    for number in numbers_in((listed if source.traced else record.hit) & ~2):
        if blank.fullmatch(source.line(number)):
            return f"line {number} holds no code"
    return _undefined(record, source) if record.missed is None else _misplaced(record, source)


def _off_the_code(record: Record, source: Source) -> str:
    """A stretch of text may go on over blank lines and comments, but neither starts nor ends on one."""
    widths = record.widths or dict.fromkeys(numbers_in(record.listed), 0)
    for number, width in sorted(widths.items()):
        if number > len(source.lines):
            return f"line {number} is past its end"
        if _NO_COMPILED_CODE.fullmatch(source.line(number)):
            return f"line {number} holds no code"
        if width > len(source.line(number)):
            return f"line {number} is too short"
    return ""


def _misplaced(record: Record, source: Source) -> str:
    lines = grouped((counted.name, counted.line) for counted in record.functions)
    for name, function in source.functions.items():
        if name in lines and not any(s.start_line <= n <= s.end_line for n in lines[name] for s in function.spans):
            return f"{name} is not at line {lines[name][0]}"
    return ""


def _undefined(record: Record, source: Source) -> str:
    """Loading a file runs the header of each function at its top level, so one that is left out came later."""
    headers = [
        (name, bool(record.hit & stretch(span.start_line, max(span.start_line, span.body_line - 1))))
        for name, function in source.functions.items()
        for span in function.spans
        if not source.line(span.start_line)[:1].isspace()
    ]
    if any(ran for _, ran in headers):
        return next((f"{name} was never defined" for name, ran in headers if not ran), "")
    return ""
