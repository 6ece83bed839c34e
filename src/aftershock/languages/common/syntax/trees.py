"""A parsed file, and the ways through a syntax tree of any grammar."""

from bisect import bisect_right
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from io import BytesIO
from itertools import accumulate
from operator import attrgetter
from typing import TypeVar

from tree_sitter import Language, Node

from aftershock.model.encoding import as_utf8
from aftershock.model.facts import Span

Range = tuple[int, int]

_ERROR_ID = 0xFFFF
_kind = attrgetter("type")


class ParsedFile:
    """A file's text and its syntax tree. Each language's `Source` extends it, and is made from a suffix and bytes.

    The grammar may have been shown a patched text of the same length, so words and lines are read from `text`.
    """

    def __init__(self, text: bytes, root: Node, hidden: Sequence[Range] = ()) -> None:
        self.text = text
        self.root = root
        self.hidden = hidden
        """The code that was blanked for the grammar's sake, and so is in no node."""
        self._line_starts = [0, *accumulate(map(len, BytesIO(text + b"\n")))]

    def word(self, node: Node | None) -> str:
        return "" if node is None else self.text[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def spelling(self, node: Node) -> bytes:
        return self.text[node.start_byte : node.end_byte]

    def field(self, node: Node, name: str) -> str:
        """The text of a node's field; "" if it has none."""
        return self.word(node.child_by_field_name(name))

    def line(self, node: Node) -> int:
        return bisect_right(self._line_starts, node.start_byte)

    def span(self, first: Node, last: Node | None = None, body_line: int = 0) -> Span:
        start, end, lines = first.start_byte, (last or first).end_byte, self._line_starts
        return Span(bisect_right(lines, start), bisect_right(lines, max(start, end - 1)), start, end, body_line)

    def whole(self) -> Span:
        return Span(1, bisect_right(self._line_starts, max(len(self.text) - 1, 0)), 0, len(self.text))

    def problem(self) -> str:
        """For `Facts.problem`. That the grammar rejects a line does not show the source to be wrong."""
        node = self.first_error()
        return f"could not be parsed at line {self.line(node)}" if node else ""

    def first_error(self) -> Node | None:
        node = self.root
        while inner := next((child for child in node.children if child.has_error), None):
            node = inner
        return node if node.has_error else None


Parsed = TypeVar("Parsed", bound=ParsedFile)
_Rule = TypeVar("_Rule")


def by_kind(table: Mapping[Iterable[str], _Rule]) -> dict[str, _Rule]:
    """A table with a row for each kind of node, from one whose keys are several: a collection, or a string of words."""
    return {kind: rule for key, rule in table.items() for kind in (key.split() if isinstance(key, str) else key)}


def by_kind_id(grammar: Language, table: Mapping[str, _Rule], default: _Rule) -> dict[int, _Rule]:
    """For the busiest code: `Node.kind_id` costs less than `Node.type`, which makes a string each time."""
    ids = (*range(grammar.node_kind_count), _ERROR_ID)
    return {id: table.get(grammar.node_kind_for_id(id) or "", default) for id in ids}


def normalised(raw: bytes, encoding: str = "utf-8") -> bytes:
    """As UTF-8 with `\\n` line ends. Invalid text is taken for Latin-1, in which different bytes stay different."""
    text = as_utf8(raw)
    if not text.isascii():
        try:
            text = text.decode(encoding).encode()
        except (LookupError, ValueError):
            text = text.decode("latin-1").encode()
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def operands(node: Node | None) -> list[Node]:
    """A node's named children, without the comments that may stand anywhere."""
    children = [] if node is None else node.named_children
    for child in children:  # most nodes have no comment, and need no second list
        if child.is_extra:
            return [child for child in children if not child.is_extra]
    return children


def has_child(node: Node, kind: str) -> bool:
    """Whether a node has a part of some kind, which may be a keyword or a sign."""
    return kind in map(_kind, node.children)


def flattened(node: Node, inside: Callable[[Node], Sequence[Node] | None]) -> list[Node]:
    """What a nest such as `a | (b | c)` joins, in order. `inside` gives the parts of a joint, and None for the rest."""
    found, pending = [], [node]
    while pending:
        parts = inside(node := pending.pop())
        if parts is None:
            found.append(node)
        else:
            pending += reversed(parts)
    return found


def within(node: Node) -> Iterator[Node]:
    """A node and all below it in source order, without those that hold a syntax error."""
    pending = [node]
    while pending:
        node = pending.pop()
        if not node.has_error:
            yield node
        pending += reversed(node.named_children)


def around(node: Node, kinds: Container[str]) -> Node | None:
    """The nearest of some kinds above a node."""
    parent = node.parent
    while parent and parent.type not in kinds:
        parent = parent.parent
    return parent
