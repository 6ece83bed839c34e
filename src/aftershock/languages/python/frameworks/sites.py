"""A call or a decorator as a framework's rule sees it."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from tree_sitter import Node

from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.common.topics import MADE
from aftershock.model.facts import NOTHING

if TYPE_CHECKING:
    from aftershock.languages.python.lower.lowering import Lowering

CallRule = Callable[["Site"], int | None]
"""Returns a further value that the call has, if any."""
DecoratorRule = Callable[["Site", str, int], None]
"""Is also given the title and the value of what is decorated."""

_NOT_POSITIONAL = frozenset({"keyword_argument", "list_splat", "dictionary_splat"})
_SEQUENCES = frozenset({"list", "tuple", "set"})
_STANDS_FOR_HOLDER = (".urls", ".routes", ".wsgi_app", ".asgi_app")
_IN_TEST = re.compile(r"(\A|\.)test_|Tests?(Case)?\.")


class Site:
    __slots__ = ("callee", "code", "line", "name", "skipped", "values", "written")

    def __init__(
        self, code: "Lowering", name: str, callee: Node, written: Node | None, values: Sequence[int], line: int
    ) -> None:
        self.code = code
        self.name = name
        self.callee = callee
        self.written = written
        """The list of arguments."""
        self.values = values
        """The registers of the arguments; none for a decorator."""
        self.line = line
        self.skipped = 0
        """How many of the written arguments are for another function, which makes this call."""

    @property
    def arguments(self) -> list[Node]:
        return operands(self.written)[self.skipped :] if self.written and self.written.type == "argument_list" else []

    @property
    def dotted(self) -> str:
        return self.code.qualified(self.callee)

    @property
    def receiver(self) -> Node | None:
        return self.callee.children[0] if self.callee.type == "attribute" else None

    @property
    def is_decorator(self) -> bool:
        """A decorator with arguments is lowered as a call too."""
        return self.code.text.endswith(b"@", 0, self.callee.start_byte)

    @property
    def is_in_test(self) -> bool:
        """By the name of the definition around it, since a file's facts do not depend on its path."""
        return bool(_IN_TEST.search(self.code.build.owner))

    def argument(self, position: int | None, *keywords: str) -> Node | None:
        for index, node in enumerate(self.arguments):
            if node.type not in _NOT_POSITIONAL:
                if index == position:
                    return node
            elif node.type == "keyword_argument" and self.code.source.word(node.children[0]) in keywords:
                return node.children[-1]
        return None

    def literal(self, position: int | None, *keywords: str) -> str | None:
        node = self.argument(position, *keywords)
        return self.code.source.literal(node) if node else None

    def literals(self, position: int | None, *keywords: str) -> list[str]:
        return [text for item in items(self.argument(position, *keywords)) if (text := self.code.source.literal(item))]

    def named(self, node: Node | None) -> int:
        """The value of a dotted name. Only that can be lowered a second time to no effect."""
        return self.code.value(node) if node and self.code.source.dotted(node) else NOTHING

    def named_or_holder(self, node: Node) -> list[int]:
        """`router.urls` and `app.wsgi_app` stand for their holders, but `shop.urls` may be a module."""
        is_part = node.type == "attribute" and self.code.source.word(node).endswith(_STANDS_FOR_HOLDER)
        return [self.named(node), self.named(node.children[0])] if is_part else [self.named(node)]

    def views(self, position: int | None, *keywords: str) -> list[int]:
        """`handlers`, and a variable that is given as one, since outside code may have made its value."""
        node, build = self.argument(position, *keywords), self.code.build
        names = self.code.source.dotted(node) if node else []
        is_variable = is_global(self.code, names) and f".{names[-1]}" not in _STANDS_FOR_HOLDER
        made = [build.named((*build.ref(names), MADE), self.line)] if is_variable else []
        return self.handlers(position, *keywords) + made

    def handlers(self, position: int | None, *keywords: str) -> list[int]:
        """An argument's value, and the views within it, as in `login_required(Detail.as_view())`."""
        node = self.argument(position, *keywords)
        if node is None:
            return []
        arguments = self.arguments
        found = []
        if len(arguments) == len(self.values):  # else some are spread, and have no register
            found = [
                value
                for each, value in zip(arguments, self.values, strict=True)
                if each.start_byte <= node.start_byte < each.end_byte
            ]
        pending = [node]
        while pending:
            node = pending.pop()
            if node.type in _SEQUENCES:
                pending += operands(node)
            elif node.type != "call":
                found += self.named_or_holder(node)
            elif self.code.source.word(callee := node.children[0]).endswith(".as_view"):
                pending.append(callee.children[0])
            else:
                pending += operands(node.children[-1])[:1]
        return found


def items(node: Node | None) -> list[Node]:
    """The items of a literal sequence; of anything else, itself."""
    return [] if node is None else operands(node) if node.type in _SEQUENCES else [node]


def is_global(code: "Lowering", names: Sequence[str]) -> bool:
    """Whether a dotted name starts at the top of its file, and so may be another file's."""
    return bool(names) and names[0] not in ("self", "cls") and not code.build.is_local(names[0])


def site_at(code: "Lowering", call: Node) -> Site:
    """A call other than the one that is being lowered, so that its arguments have no values."""
    callee, written = call.children[0], call.children[-1]
    return Site(code, code.source.word(callee).rpartition(".")[2], callee, written, (), code.source.line(call))
