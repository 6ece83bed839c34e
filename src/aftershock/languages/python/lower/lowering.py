"""The state of one Python file's lowering, which the modules for each kind of syntax share."""

import re
from collections.abc import Mapping
from functools import cached_property

from tree_sitter import Node

from aftershock.languages.common.lower.builder import FactsBuilder
from aftershock.languages.common.lower.lowering import BaseLowering, Handler
from aftershock.languages.common.nesting import MAX_DEPTH
from aftershock.languages.common.sites import Matcher, SiteKind, Subject
from aftershock.languages.common.syntax.trees import has_child, operands
from aftershock.languages.python.lower.annotations import read_type
from aftershock.languages.python.lower.sites import PythonSites
from aftershock.languages.python.syntax.parser import Source
from aftershock.model.facts import CallKind, Form, Type

_PRIVATE_METHOD = re.compile(rb"def (_[A-Za-z]\w*)\(\s*(?:self|cls)\b")
LABELS = frozenset({"__name__", "__qualname__", "__doc__", "__module__", "__annotations__", "__defaults__"})
"""Members that describe a function or a class, so that reading one does not run it."""


class Lowering(BaseLowering[Source, FactsBuilder]):
    def __init__(self, source: Source, handlers: Mapping[int, Handler], matcher: Matcher) -> None:
        super().__init__(source, FactsBuilder(source.whole()), handlers)
        self.imported: dict[str, str] = {}
        """The dotted name behind each imported one, for recognising the functions of libraries."""
        self.probed: set[str] = set()
        """Members whose existence the file has tested, so that using them proves nothing."""
        self.rests: set[str] = set()
        """The rest parameters that have been met, with their stars. Spreading one forwards a caller's arguments."""
        self.type_only = False
        """Whether we are under `if TYPE_CHECKING:`."""
        # One search of the file spares a question about each class and each variable.
        self.mentions_protocol = b"Protocol" in self.text
        self.mentions_type_variable = b"TypeVar" in self.text
        self.sites = PythonSites(self, matcher, self.imported)

    @cached_property
    def private_methods(self) -> frozenset[bytes]:
        return frozenset(_PRIVATE_METHOD.findall(self.text))

    def inspected(self, node: Node) -> int:
        """A value that is only looked at, as in `assert callable(f)`."""
        names = self.source.dotted(node)
        if not names and node.type == "attribute" and (name := self.word(node.children[-1])) not in self.probed:
            holder, *_, member = node.children
            return self.build.member(self.value(holder), name, self.line(member), CallKind.INSPECTED)
        if not names or not self.probed.isdisjoint(names) or not LABELS.isdisjoint(names):
            return self.value(node)
        return self.build.path(names, self.line(node), CallKind.INSPECTED)

    def qualified(self, node: Node) -> str:
        """A dotted name with its import spelled out: `mock.patch` gives `unittest.mock.patch`."""
        names = self.source.dotted(node)
        return ".".join([self.imported.get(names[0], names[0]), *names[1:]]) if names else ""

    def annotation(self, node: Node | None) -> Type | None:
        if node is None:
            return None
        text = self.word(node)
        type = read_type(text, self.build, self.line(node))
        return self._injected(node, type) if "(" in text else type

    def _injected(self, annotation: Node, type: Type) -> Type:
        """Lower each call in an annotation, such as `Annotated[int, Validator(f)]`, since a framework acts on it."""
        is_injected, pending = False, [annotation]
        while pending:
            node = pending.pop()
            if node.type != "call":
                pending += node.named_children
                continue
            is_injected = True
            self.value(node)
            if type.form == Form.NAMED:
                self.sites.written(SiteKind.ANNOTATION, node, Subject(type.ref[0]))
        return Type(Form.INJECTED, (), (type,)) if is_injected else type

    def narrow(self, condition: Node, *, holds: bool = True) -> None:
        """Apply what an `isinstance` test tells, when it holds or when it does not."""
        if self.text.find(b"isinstance(", condition.start_byte, condition.end_byte) < 0:
            return
        for _ in range(MAX_DEPTH):
            kind = condition.type
            if kind == "not_operator" or kind == "parenthesized_expression":
                holds ^= kind == "not_operator"
                condition = operands(condition)[0]
            elif kind == "boolean_operator" and holds == has_child(condition, "and"):
                left, right = operands(condition)
                self.narrow(right, holds=holds)
                condition = left
            else:
                break
        if holds and kind == "call" and self.text.startswith(b"isinstance(", condition.start_byte):
            arguments = operands(condition.children[-1])
            if len(arguments) == 2 and arguments[0].type == "identifier":
                classes, line = self.word(arguments[1]), self.line(condition)
                type = read_type(classes.replace(",", "|"), self.build, line)
                self.build.narrow(self.word(arguments[0]), type, line)
