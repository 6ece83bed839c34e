"""Shows valid syntax that a pinned grammar rejects to the grammar in a form that it accepts.

A patch keeps every offset, and words are always read from the unpatched text. Patches are tried only beside an
error, and kept only where they leave less of the file in error, so a real error stays one.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Final, NamedTuple

from tree_sitter import Node, Parser

from aftershock.languages.common.syntax.trees import Range

_MOST_PARSED_BYTES: Final = 8_000_000
"""Bounds the work on a file that is really broken."""


def blank(text: bytes) -> bytes:
    return re.sub(rb"[^\n]", b" ", text)


def rename(text: bytes) -> bytes:
    return b"_" * len(text)


def word(replacement: bytes) -> Callable[[bytes], bytes]:
    return lambda text: replacement.ljust(len(text))


class Rule(NamedTuple):
    pattern: bytes
    """Its first group is what gets patched."""
    patch: Callable[[bytes], bytes]
    is_sure: bool = False
    """It can do no harm, so it is kept even if another error hides that it helped."""


class Repaired(NamedTuple):
    root: Node
    hidden: list[Range]
    """The code that the grammar did not see."""


def errors_in(root: Node) -> Iterator[Node]:
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        inner = [] if node.is_error else [child for child in node.children if child.has_error]
        pending += reversed(inner)
        if not inner:
            yield node


def parse(
    parser: Parser,
    rules: Sequence[Rule],
    text: bytes,
    root: Node | None = None,
    errors_in: Callable[[Node], Iterator[Node]] = errors_in,
) -> Repaired:
    """The best tree that patches give. `root` is the tree of `text`, if the caller has it already."""
    root = root or parser.parse(text).root_node
    hidden: list[Range] = []
    errors = [error.byte_range for error in errors_in(root)]
    parses, before = 0, b""
    while errors and text != before:
        before = text
        for rule in rules:
            places = _places(rule, text, errors)
            # All at once is usual. One at a time is for where some of them, such as a real `&&`, do harm.
            for chosen in [places, *([place] for place in places if len(places) > 1)] if places else ():
                if parses * max(len(text), 20_000) > _MOST_PARSED_BYTES:
                    break
                parses += 1
                patched = _patched(text, chosen, rule)
                tree = parser.parse(patched).root_node
                left = [error.byte_range for error in errors_in(tree)]
                if rule.is_sure or _weight(left) < _weight(errors):
                    text, root, errors = patched, tree, left
                    hidden += chosen if rule.patch is blank else ()
                    if chosen is places or not errors:
                        break
    return Repaired(root, sorted(hidden))


def _patched(text: bytes, places: list[Range], rule: Rule) -> bytes:
    patched = bytearray(text)
    for start, end in places:
        patched[start:end] = rule.patch(text[start:end])
    return bytes(patched)


def _weight(errors: list[Range]) -> int:
    return sum(end - start + 1 for start, end in errors)


def _places(rule: Rule, text: bytes, errors: list[Range]) -> list[Range]:
    """The rule's matches on the lines of an error, or on the line before or after."""
    matches = [match.span(1) for match in re.finditer(rule.pattern, text)] if errors else []
    places, index = [], 0
    for start, end in matches:
        while index < len(errors) and errors[index][1] < start and _apart(text, errors[index][1], start):
            index += 1
        if index < len(errors) and (errors[index][0] <= end or not _apart(text, end, errors[index][0])):
            places.append((start, end))
    return places


def _apart(text: bytes, start: int, end: int) -> bool:
    first = text.find(b"\n", start, end)
    return first >= 0 and text.find(b"\n", first + 1, end) >= 0
