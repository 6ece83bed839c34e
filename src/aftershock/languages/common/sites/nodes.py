"""What the sites of the languages that are lowered straight from their syntax trees have in common."""

from collections.abc import Container, Mapping, Sequence
from typing import Any, ClassVar, Final, Generic, TypeVar
from weakref import proxy

from tree_sitter import Node

from aftershock.languages.common.lower.lowering import BaseLowering
from aftershock.languages.common.sites import Matcher, SiteKind, Sites, Subject
from aftershock.languages.common.sites.expressions import EXCERPT, MISSING, Expression, Given, Syntax, lazy
from aftershock.languages.common.syntax.trees import Parsed, operands
from aftershock.model.facts import NOTHING

_HAS_CALLEE: Final = (Syntax.CALL, Syntax.NAME)


class NodeSites(Sites, Generic[Parsed]):
    def __init__(self, code: BaseLowering[Parsed, Any], matcher: Matcher, view: "type[NodeExpression[Any]]") -> None:
        super().__init__(matcher)
        self.text, self.build, self.source, self._view = code.text, code.build, code.source, view
        self.code: BaseLowering[Parsed, Any] = proxy(code)  # the lowering holds this, and may leave no cycle
        self.calls = matcher.names(SiteKind.CALL)

    def expression(self, node: Node | None, keyword: str = "", register: int = NOTHING) -> Expression:
        return MISSING if node is None else self._view(self, self._view.unwrap(node), keyword, register)

    def definition(self, kind: SiteKind, name: str, title: str, node: Node) -> None:
        """A function, or a class that has a base."""
        if self.matcher.wants(kind, title, self):
            with self.build.owned_by(name):
                subject = Subject(title, self.build.closure(name) if kind is SiteKind.FUNCTION else NOTHING)
                self.present(kind, title, self.expression(node), self.code.line(node), subject)


_Sites = TypeVar("_Sites", bound=NodeSites[Any])


class NodeExpression(Expression, Generic[_Sites]):
    """A node of a syntax tree. Each part is read only when a rule asks for it. A subclass describes its grammar."""

    KINDS: ClassVar[Mapping[str, Syntax]]
    """By the kind of a node; for one of the kind `BINARY`, by its operator."""
    BINARY: ClassVar[str]
    MEMBERS: ClassVar[Container[str]]
    INTERPOLATION: ClassVar[str]

    @staticmethod
    def unwrap(node: Node) -> Node:
        """Without the brackets and casts around it."""
        return node

    def __init__(
        self, file: _Sites, node: Node, keyword: str = "", register: int = NOTHING, values: Sequence[int] = ()
    ) -> None:
        """`values` are the registers of a call's arguments."""
        self.file, self.node, self.keyword, self.register, self.values = file, node, keyword, register, values
        self.wrap, kind = file.expression, node.type
        self.syntax = self.KINDS.get(file.source.field(node, "operator") if kind == self.BINARY else kind, Syntax.OTHER)

    @lazy
    def callee_node(self) -> Node:
        """Of a call, what is called; of anything else, itself."""
        return self.unwrap(operands(self.node)[0]) if self.syntax is Syntax.CALL else self.node

    @lazy
    def member_nodes(self) -> Sequence[Node]:
        """The holder and the name of the callee if it is a member, only the name if it is plain, or else nothing."""
        callee, kind = self.callee_node, self.callee_node.type
        return callee.children if kind in self.MEMBERS else [callee] if self.KINDS.get(kind) is Syntax.NAME else ()

    def written_parts(self) -> list[Expression]:
        if self.syntax is not Syntax.STRING:
            return [*map(self.wrap, operands(self.node))]
        return [
            self.wrap(operands(part)[0]) if part.type == self.INTERPOLATION else Given(self.file.code.word(part))
            for part in self.node.children[1:-1]
        ]

    @lazy
    def literal(self) -> str | None:
        found: str | None = self.file.source.literal(self.node)
        return found

    @lazy
    def names(self) -> Sequence[str]:
        found: Sequence[str] = self.file.source.dotted(self.node)
        return found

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
        return "".join(map(self.file.code.word, self.member_nodes[-1:]))

    @lazy
    def callee(self) -> Expression:
        return self.wrap(self.callee_node) if self.syntax in _HAS_CALLEE else MISSING

    @lazy
    def receiver(self) -> Expression:
        return self.wrap(self.member_nodes[0]) if len(self.member_nodes) > 1 else MISSING

    @lazy
    def receiver_code(self) -> str:
        nodes = self.member_nodes
        if len(nodes) < 2:
            return ""
        return self._excerpt(max(nodes[0].start_byte, nodes[0].end_byte - EXCERPT), nodes[0].end_byte)

    @lazy
    def argument_code(self) -> str:
        return self._excerpt(self.callee_node.end_byte, self.callee_node.end_byte + EXCERPT)
