"""The state of one file's lowering, which the modules for each kind of syntax share."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from msgspec.structs import replace
from tree_sitter import Node

from aftershock.languages.common.lower.builder import FactsBuilder, Inside
from aftershock.languages.common.lower.frames import Frame
from aftershock.languages.common.lower.lowering import BaseLowering, Handler
from aftershock.languages.common.lower.scopes import Scope
from aftershock.languages.common.sites import Matcher
from aftershock.languages.common.syntax.trees import operands
from aftershock.languages.javascript.library import ITSELF
from aftershock.languages.javascript.lower.sites import JavaScriptSites
from aftershock.languages.javascript.syntax.parser import DECLARATIONS, Source, bound_names, field, unwrap
from aftershock.model.facts import (
    MODULE,
    NOTHING,
    Binds,
    Declaration,
    Facts,
    Form,
    Ref,
    Shape,
    Span,
    Symbol,
    Trait,
    Type,
    ops,
    part_key,
)


class Builder(FactsBuilder):
    """The shared builder, with the scopes and stores that only this language has."""

    def __init__(self, file: Span) -> None:
        super().__init__(file, explicit_exports=True)
        self._set_up: set[str] = set()
        self._parts: list[tuple[str, Declaration]] = []

    def finish(self, problem: str = "") -> Facts:
        """Parts come last, since they give way to any other definition of their name."""
        for shape, part in self._parts:
            known = self.declarations.get(part.name, part)
            if part.parent in self.declarations and known.traits & Trait.PART:
                if self.declarations.setdefault(part.name, part) is not part:
                    known.spans += part.spans
                self._symbols.bind(part_key(shape, part.title), Symbol(Binds.VARIABLE, part.name))
        return super().finish(problem)

    def part(self, shape: str, title: str, span: Span, traits: int) -> None:
        """Declare a member of the definition that owns the code."""
        if (owner := self.owner) != MODULE:
            part = Declaration(f"{owner}.{title}", title, "variable", owner, traits | Trait.PART, [span])
            self._parts.append((shape, part))

    @property
    def in_own_body(self) -> bool:
        """Whether the code is that of a named function, and of no callback in it."""
        return self._frame.block.function == self.owner

    @property
    def at_top(self) -> bool:
        """Whether a variable declared here is a definition: one of the module, or of a namespace."""
        return self._scope.kind == "module"

    @property
    def prefix(self) -> str:
        return self._scope.prefix

    def inset(self, name: str) -> None:
        """Leave the first and last byte of a definition in an expression to its parent.

        The parent's own nodes may start or end there too, depending on parentheses that a formatter may change.
        """
        spans = self.declarations[name].spans
        spans[-1] = replace(spans[-1], start_byte=spans[-1].start_byte + 1, end_byte=spans[-1].end_byte - 1)

    def shape(self, name: str) -> Shape:
        return self.outline.shapes.setdefault(name, Shape([]))

    @contextmanager
    def namespace(self, name: str) -> Iterator[None]:
        """A module within the module, whose names become the members of `name`."""
        shape, scope = self.shape(name), Scope("module", self._scope, name)
        for member in shape.members:
            self._symbols.declare(member, scope, self._frame)
        with self._enter(scope, self._frame):
            yield
        shape.members[:] = dict.fromkeys((*shape.members, *scope.variables))

    def at_module(self) -> Inside:
        """Definitions made inside are the module's, wherever they are written."""
        return self._enter(self._module, self._frame)

    def on_construction(self, name: str) -> Inside:
        """Like `owned_by`, for a field's value, which does not run on import."""
        return self._enter(self._scope, Frame(name, "", False))

    def signature_of(self, name: str | None) -> Inside:
        """A scope for a function's type parameters, in which the types that it names are its own."""
        frame = Frame(name, "", False) if name else self._frame
        return self._enter(Scope("block", self._scope, self._scope.prefix), frame)

    def local_types(self) -> dict[str, Type]:
        return self._scope.types

    def store(self, key: str, value: int) -> None:
        """Set a variable that no plain name reaches, such as a member of a class."""
        if value != NOTHING:
            self._frame.ops.append(ops.StoreName(key, value))

    def slot(self, shape: str, name: str, type: Type | None) -> None:
        """Declare a member that is no definition."""
        self.shape(shape)
        self._symbols.add_member(shape, name, Symbol(Binds.SLOT, type=type))

    def also_member(self, shape: str, name: str, function: str) -> None:
        """Give a function a further name, as `a.x = a.y = function () {}` does."""
        self.shape(shape)
        self._symbols.add_member(shape, name, Symbol(Binds.FUNCTION, function))

    def hidden_slot(self, key: str, value: int) -> Ref:
        """Keep a value where an export can name it."""
        self._symbols.bind(key, Symbol(Binds.SLOT))
        self.store(key, value)
        return (key,)

    def set_up_by_module(self, variable: str, line: int) -> None:
        """Make a variable depend on the file's top-level code."""
        if variable not in self._set_up:
            self._set_up.add(variable)
            self._symbols.bind(MODULE, Symbol(Binds.VARIABLE, MODULE))
            with self.on_construction(variable):
                self._frame.emit(ops.Name(MODULE, line, 0))

    def own_exports(self, line: int) -> int:
        """The module itself, which is what CommonJS `exports` holds."""
        key = f"<{ITSELF}>"
        if key not in self.outline.symbols:
            self.import_ref(ITSELF, "", line, idle=False, type_only=True)
        return self._frame.emit(ops.Name(key, line, 0), (ops.Name, key, 0))


class Lowering(BaseLowering[Source, Builder]):
    def __init__(self, source: Source, handlers: Mapping[int, Handler], arrow_body: Handler, matcher: Matcher) -> None:
        super().__init__(source, Builder(source.whole()), handlers)
        self.arrow_body = arrow_body
        """The handler for an expression that is a function's whole body."""
        self.this: Callable[[], int] = self.build.receiver
        """Gives the value of `this` here."""
        self.imported: dict[str, tuple[str, str]] = {}
        """Each imported name's specifier, and what that module calls it."""
        self.sites = JavaScriptSites(self, matcher, self.imported)

    @contextmanager
    def with_this(self, this: Callable[[], int]) -> Iterator[None]:
        outer, self.this = self.this, this
        try:
            yield
        finally:
            self.this = outer

    def narrow(self, condition: Node) -> None:
        if self.text.find(b"instanceof", condition.start_byte, condition.end_byte) < 0:
            return
        pending = [condition]
        while pending:
            node = unwrap(pending.pop())
            if node.type != "binary_expression":
                continue
            left, operator, right = field(node, "left"), field(node, "operator").type, field(node, "right")
            if operator == "&&":
                pending += (left, right)
            elif operator == "instanceof" and left.type == "identifier" and (names := self.source.dotted(right)):
                self.build.narrow(self.word(left), Type(Form.NAMED, self.build.ref(names)), self.line(left))

    def alias(self, node: Node) -> Ref:
        """What an expression plainly names, if it is a dotted name or a `require`."""
        if required := self.source.required(node):
            specifier, names = required
            taken = names[0] if names else ""
            return (*self.build.import_ref(specifier, taken, self.line(node)), *names[1:])
        names = self.source.dotted(node)
        return self.build.ref(names) if names else ()

    @cached_property
    def top_names(self) -> frozenset[str]:
        """The names that the file declares at its top level, before or after the code at hand."""
        return frozenset(declared_names(self.source, self.source.root))


def declared_names(source: Source, body: Node) -> Iterator[str]:
    for statement in body.named_children:
        node = statement.child_by_field_name("declaration") or statement
        if node.type in DECLARATIONS:
            yield from (source.word(name) for declarator in operands(node) for name in bound_names(declarator))
        elif name := node.child_by_field_name("name"):
            yield source.word(name)
