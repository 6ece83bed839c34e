"""Syntax-directed lowering of an untyped language: one pass in source order, with a handler for each kind of node.

A handler tells the `FactsBuilder` what its node does, and reaches the node's parts through `value`. So the modules for
expressions, statements and definitions call each other only by way of the table, and import no cycle. Control flow is
reduced to branches that may or may not run, so we err towards a variable holding too many values.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Generic, Self, TypeVar

from tree_sitter import Node

from aftershock.languages.common.lower.builder import FactsBuilder
from aftershock.languages.common.nesting import MAX_DEPTH, TooDeepError
from aftershock.languages.common.syntax.trees import Parsed
from aftershock.model.facts import NOTHING, OUTSIDE, CallKind

_Builder = TypeVar("_Builder", bound=FactsBuilder)

Handler = Callable[[Any, Node], int | None]
"""Takes a language's lowering and a node. Gives an expression's register, and None for a statement."""


class BaseLowering(Generic[Parsed, _Builder]):
    def __init__(self, source: Parsed, build: _Builder, handlers: Mapping[int, Handler]) -> None:
        """`handlers` has an entry for every `Node.kind_id`."""
        self.source, self.build, self.handlers = source, build, handlers
        self.text, self.word, self.line = source.text, source.word, source.line
        self.depth = 0

    def narrow(self, condition: Node) -> None:
        """Give variables the classes that a condition shows them to have where it holds."""
        raise NotImplementedError

    def value(self, node: Node) -> int:
        """Lower an expression or a statement."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooDeepError
        register = self.handlers[node.kind_id](self, node)
        self.depth -= 1
        return register or NOTHING

    def branch(self, node: Node, condition: Node | None = None, *, leaves: bool = False) -> int:
        """Lower code that may not run. If it `leaves`, what it assigns is not seen after it."""
        mark = self.build.begin_branch()
        if condition is not None:
            self.narrow(condition)
        register = self.value(node)
        self.build.end_branch(mark, leaves=leaves)
        return register

    # Handlers that any language needs

    def statements(self, node: Node) -> None:
        """Lower each child, passing over one that is so broken that it lacks a part which the grammar promises."""
        self.depth = depth = self.depth + 1
        if depth > MAX_DEPTH:
            raise TooDeepError
        for statement in node.named_children:
            try:
                self.handlers[statement.kind_id](self, statement)
            except (IndexError, ValueError):
                if not node.has_error:
                    raise
                self.depth = depth
        self.depth -= 1

    def opaque(self, node: Node) -> int:
        """Syntax whose parts are used, and whose value is not the repository's."""
        for part in node.named_children:
            self.value(part)
        return OUTSIDE

    # Contexts

    @contextmanager
    def guarded(self, is_guarded: object = True) -> Iterator[None]:
        """The code inside expects that a name may be missing."""
        outer = self.build.guard
        self.build.guard = CallKind.GUARDED if is_guarded else outer
        try:
            yield
        finally:
            self.build.guard = outer

    def nested(self) -> Self:
        """For a `with` statement, around a level of syntax that is not reached through `value`."""
        return self

    def __enter__(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooDeepError

    def __exit__(self, *error: object) -> None:
        self.depth -= 1
