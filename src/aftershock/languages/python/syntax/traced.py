"""The Python statements that can be seen to run, which coverage.py's data file does not list.

Its default exclusions are followed. A project's own, which only its reports apply, are not known here.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Final

from tree_sitter import Node

from aftershock.languages.python.syntax.parser import PARSER

_EXCLUDED: Final = re.compile(rb"#\s*pragma[:\s]?\s*no\s*cover|^\s*if (\w+\.)?TYPE_CHECKING:", re.IGNORECASE)
_SILENT: Final = frozenset(
    {"comment", "line_continuation", "global_statement", "nonlocal_statement", "future_import_statement"}
    | {"try_statement", "else_clause", "finally_clause"}
)


def statements(lines: Sequence[bytes]) -> list[tuple[int, int]]:
    """The first and last line of each simple statement, and of each compound one's header."""
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    root = PARSER.parse(b"\n".join(lines)).root_node
    found, pending = [], list(root.named_children)
    while pending:
        node = pending.pop()
        inner = node.child_by_field_name("definition") or node
        end = next((part for part in inner.children if part.type == ":"), node).end_byte
        first, last = bisect_right(starts, node.start_byte), bisect_right(starts, end - 1)
        clauses = [part for part in inner.children if part.type.endswith("_clause") and _block(part)]
        if any(_EXCLUDED.search(line) for line in lines[first - 1 : last]):
            pending += clauses
            continue
        if node.type not in _SILENT and not _does_nothing(node):
            found.append((first, last))
        pending += [*clauses, *(block.named_children if (block := _block(inner)) else ())]
    return sorted(found)


def _block(node: Node) -> Node | None:
    return next((part for part in node.children if part.type == "block"), None)


def _does_nothing(node: Node) -> bool:
    """A docstring, `...`, or a bare annotation."""
    if node.type != "expression_statement":
        return False
    value = node.children[0]
    if value.type == "assignment":
        return value.child_by_field_name("right") is None
    return value.type in ("string", "concatenated_string", "ellipsis")
