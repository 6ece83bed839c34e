"""Reduces a file to tokens that a formatter's run or a comment leaves alone, by rewriting its tree from the root down.

A language gives rules by kind of node, and each replaces a node with tokens and further nodes. Without a rule a leaf is
its text, and any other node is *framed*: a mark at each end says what brackets, commas and semicolons say, so that
those can be dropped. We err towards keeping a difference, since one that is lost hides an edit.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import Parsed, ParsedFile

Token = tuple[int, str]
"""A byte offset, by which it is given to a definition, and a text."""
Step = Token | Node
Rule = Callable[[Parsed, Node], Iterable[Step]]


def framed(node: Node, parts: Iterable[Step]) -> list[Step]:
    return [(node.start_byte, f"<{node.type}>"), *parts, (max(node.start_byte, node.end_byte - 1), "</>")]


def frame(source: ParsedFile, node: Node) -> Sequence[Step]:
    return framed(node, node.children)


def transparent(source: ParsedFile, node: Node) -> Sequence[Step]:
    """The rule for a node that adds no meaning to its parts."""
    return node.children


def hidden_tokens(source: ParsedFile) -> list[Token]:
    """The code that the grammar did not see, without its white space."""
    return [(start, "".join(source.text[start:end].decode().split())) for start, end in source.hidden]


@dataclass(frozen=True, slots=True)
class Tokenizer(Generic[Parsed]):
    dropped: Container[str]
    rules: Mapping[str, Rule[Parsed]]
    default: Rule[Parsed] = frame

    def walk(self, source: Parsed, steps: Iterable[Step], at: Sequence[int] = ()) -> Iterator[Token]:
        """Given some offsets in order, it passes over each node that holds none of them."""
        pending = [*steps][::-1]
        while pending:
            step = pending.pop()
            if isinstance(step, tuple):
                yield step
                continue
            is_aside = at and bisect_left(at, step.start_byte) == bisect_right(at, step.end_byte)
            if is_aside or (kind := step.type) in self.dropped or step.is_missing:
                continue
            if kind in self.rules or step.child_count:
                pending += [*self.rules.get(kind, self.default)(source, step)][::-1]
            else:
                yield step.start_byte, source.word(step)
