"""What the sites of the languages that are lowered straight from their syntax trees have in common."""

from collections.abc import Sequence
from typing import Any, Final, Generic, TypeVar
from weakref import proxy

from tree_sitter import Node

from aftershock.languages.common.lower.lowering import BaseLowering
from aftershock.languages.common.sites import Matcher, SiteKind, Sites
from aftershock.languages.common.sites.expressions import EXCERPT, MISSING, Expression, Syntax, lazy
from aftershock.languages.common.syntax.trees import Parsed
from aftershock.model.facts import NOTHING

_HAS_CALLEE: Final = (Syntax.CALL, Syntax.NAME)


class NodeSites(Sites, Generic[Parsed]):
    def __init__(self, code: BaseLowering[Parsed, Any], matcher: Matcher) -> None:
        super().__init__(matcher)
        self.text, self.build = code.text, code.build
        self.code: BaseLowering[Parsed, Any] = proxy(code)  # the lowering holds this, and may leave no cycle
        self.source = code.source
        self.calls = matcher.names(SiteKind.CALL)


_Sites = TypeVar("_Sites", bound=NodeSites[Any])


class NodeExpression(Expression, Generic[_Sites]):
    """A node of a syntax tree. Each part is read only when a rule asks for it."""

    def __init__(self, file: _Sites, node: Node, syntax: Syntax, keyword: str = "", register: int = NOTHING) -> None:
        self.file, self.node, self.syntax, self.keyword, self.register = file, node, syntax, keyword, register
        self.callee_node = node
        """Of a call, what is called; of anything else, itself."""

    def wrap(self, node: Node | None, keyword: str = "", register: int = NOTHING) -> Expression:
        raise NotImplementedError

    def member_nodes(self) -> Sequence[Node]:
        """The holder and the name of the callee if it is a member, only the name if it is plain, or else nothing."""
        raise NotImplementedError

    def _excerpt(self, start: int, end: int) -> str:
        return self.file.text[max(start, 0) : end].decode(errors="ignore")

    @lazy
    def line(self) -> int:
        return self.file.code.line(self.node)

    @lazy
    def code(self) -> str:
        return self.file.code.word(self.node)

    @lazy
    def head(self) -> str:
        return self._excerpt(self.node.start_byte, min(self.node.end_byte, self.node.start_byte + EXCERPT))

    @lazy
    def preceding(self) -> str:
        return self._excerpt(self.node.start_byte - EXCERPT, self.node.start_byte)

    @lazy
    def name(self) -> str:
        return "".join(map(self.file.code.word, self.member_nodes()[-1:]))

    @lazy
    def callee(self) -> Expression:
        return self.wrap(self.callee_node) if self.syntax in _HAS_CALLEE else MISSING

    @lazy
    def receiver(self) -> Expression:
        nodes = self.member_nodes()
        return self.wrap(nodes[0]) if len(nodes) > 1 else MISSING

    @lazy
    def receiver_code(self) -> str:
        nodes = self.member_nodes()
        if len(nodes) < 2:
            return ""
        return self._excerpt(max(nodes[0].start_byte, nodes[0].end_byte - EXCERPT), nodes[0].end_byte)

    @lazy
    def argument_code(self) -> str:
        return self._excerpt(self.callee_node.end_byte, self.callee_node.end_byte + EXCERPT)
