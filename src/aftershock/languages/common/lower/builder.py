"""Turns what a front end meets in a syntax tree into `Facts`.

The front end walks its tree in source order and says what it sees. Scopes, qualified names, closures and
registers are handled here, once for all languages.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from aftershock.languages.common.lower.code import CodeBuilder
from aftershock.languages.common.lower.scopes import Frame, Scope, ScopeKind, Variable
from aftershock.model.facts import (
    MODULE,
    Binds,
    Declaration,
    Do,
    Facts,
    Import,
    Kind,
    Note,
    Parameter,
    Ref,
    Shape,
    Signature,
    Span,
    Symbol,
    Trait,
    Type,
)

Inside = AbstractContextManager[str, None]
"""A scope that has been entered, for a `with` statement to leave. It gives the key of the function that it is in."""

_BINDS = {"class": Binds.CLASS, "variable": Binds.VARIABLE}


class FactsBuilder(CodeBuilder):
    def __init__(self, file: Span, *, explicit_exports: bool = False) -> None:
        super().__init__()
        self.declarations = {MODULE: Declaration(MODULE, MODULE, "module", "", 0, [file])}
        self._imports: list[Import] = []
        self._outer: list[tuple[Scope, Frame, int]] = []
        if explicit_exports:
            self.outline.exports = {}

    def finish(self, problem: str = "") -> Facts:
        self._resolve_names()
        for entry in self._imports:
            entry.idle = entry.idle and entry.key not in self._used
        blocks = [frame.block for frame in self._frames if frame.ops]
        self._frame.close()
        return Facts(self.outline, list(self.declarations.values()), self._imports, blocks, problem)

    @property
    def owner(self) -> str:
        """The definition that code lowered now belongs to."""
        return self._frame.block.owner

    @property
    def level(self) -> ScopeKind:
        """The kind of the nearest scope that is not a mere block."""
        kind = self._scope.kind
        return self._hoisted().kind if kind == "block" else kind

    # Definitions

    def qualify(self, title: str) -> str:
        """The name that `define` would give."""
        return self._scope.qualify(title)

    def define(
        self,
        title: str,
        kind: Kind,
        span: Span,
        traits: int = 0,
        *,
        bind: bool = True,
        type: Type | None = None,
        alias: Ref = (),
        denotes: Type | None = None,
        is_bare: bool = False,
    ) -> str:
        """Add a definition to this scope, or a span to one that is there, and return its qualified name.

        Inside `members` it is a member. Elsewhere `bind` says whether its title becomes a name in scope.
        """
        scope = self._scope
        name = scope.qualify(title)
        known = self.declarations.get(name)
        if known is None:
            parent = scope.prefix if scope.prefix in self.declarations else MODULE
            self.declarations[name] = Declaration(name, title, kind, parent, traits, [span])
        else:
            known.spans.append(span)
            known.traits = (known.traits | traits) & ~Trait.STUB | known.traits & traits & Trait.STUB
            known.kind = kind if known.kind == "variable" else known.kind
        symbol = Symbol(_BINDS.get(kind, Binds.FUNCTION), name, "", alias, type, denotes, is_bare)
        if scope.kind in ("class", "object"):
            if title not in scope.variables:
                scope.variables[title] = Variable(name, None)
            self._add_member(scope.prefix, title, symbol)
        elif bind:
            self._bind_name(title, symbol, span.start_line)
        return name

    def define_class(
        self, title: str, span: Span, bases: Sequence[Ref], implements: Sequence[Ref] = (), traits: int = 0
    ) -> str:
        """Add a class or an interface. Lower its body inside `members`."""
        name = self.define(title, "class", span, traits)
        shape = self.outline.shapes.setdefault(name, Shape([], traits=traits))
        shape.bases = tuple(dict.fromkeys((*shape.bases, *bases)))
        shape.implements = tuple(dict.fromkeys((*shape.implements, *implements)))
        shape.traits &= traits
        return name

    def extend(self, name: str, span: Span) -> None:
        """Count a further stretch of source as part of a definition."""
        self.declarations[name].spans.append(span)

    def note(self, name: str, topic: str, *words: str) -> None:
        self.outline.notes.setdefault(name, []).append(Note(topic, words))

    def members(self, name: str, *, visible: bool = False) -> Inside:
        """Definitions made inside are members of `name`: a class, or a variable or function that gains members.

        `visible` says whether the body's own code sees them as plain names, as in Python.
        """
        self.outline.shapes.setdefault(name, Shape([]))
        scope = Scope("class" if visible else "object", self._scope, name)
        return self._enter(scope, self._frame)

    def owned_by(self, name: str) -> Inside:
        """Code lowered inside is a definition's own, though it runs where it stands: a value, a decorator.

        It has registers of its own, so none may be carried in or out.
        """
        return self._enter(self._scope, Frame(name, "", self._frame.block.on_import))

    def as_program(self) -> Inside:
        """Top-level code that runs only when the file is started as a program, and not on import."""
        return self._enter(self._scope, Frame(self.owner, "", False))

    def block(self) -> Inside:
        """A scope for variables, within the same function."""
        return self._enter(Scope("block", self._scope, self._prefix()), self._frame)

    def function(
        self,
        name: str | None,
        parameters: Sequence[Parameter],
        returns: Type | None = None,
        traits: int = 0,
        *,
        own_receiver: bool = False,
    ) -> Inside:
        """Lower a function's body inside; gives the key for `closure`. Its parameters are in scope by name.

        `name` comes from `define`, or is None for an anonymous function. Of several bodies with one name,
        the last that is not a stub gives the signature, but a property keeps its getter's. A function
        directly inside `members` has that shape as its receiver; any other sees the one around it, unless
        it has its `own_receiver`.
        """
        key = name or self._fresh(f"{self.owner}.<anonymous>")
        known = self.outline.signatures.get(key)
        if known is not None and not (known.traits | traits) & (Trait.STUB | Trait.PROPERTY):
            traits |= Trait.DECORATED  # defined twice, so no one signature binds its callers
        if known is None or known.traits & Trait.STUB or not (traits & Trait.STUB or known.traits & Trait.PROPERTY):
            self.outline.signatures[key] = Signature(tuple(parameters), traits, returns, (), name is None)
        scope = Scope("function", self._scope, name or self._prefix())
        if self._scope.kind in ("class", "object"):
            scope.receiver = (self._scope.prefix, bool(traits & (Trait.STATIC | Trait.CLASS_METHOD)))
        elif own_receiver:
            scope.receiver = (key, False) if key in self.outline.shapes else None
        frame = Frame(name or self.owner, key, False)
        inside = self._enter(scope, frame)
        self.guard = 0
        is_receiver = traits & Trait.TAKES_RECEIVER
        for parameter in parameters:
            value = self.receiver() if is_receiver else frame.emit((Do.PARAMETER, parameter.name))
            self.set_local(parameter.name, value)
            is_receiver = 0
        return inside

    def outside_parameters(self) -> Inside:
        """Directly inside `function`: names lowered here mean what they do around it, as in a Python default."""
        return self._enter(Scope("block", self._scope.parent, self._prefix()), self._frame)

    def store_decorated(self, name: str, value: int) -> None:
        """Say what the decorators of the function `name` made of it."""
        self._frame.emit((Do.STORE_NAME, name, value))

    def closure(self, key: str) -> int:
        """A function as a value, without an edge to it."""
        return self._frame.emit((Do.FUNCTION, key))

    def add_traits(self, traits: int) -> None:
        """Say something of the function being lowered that only its body shows, such as that it yields."""
        if self._frame.block.function:
            self.outline.signatures[self._frame.block.function].traits |= traits

    def with_receiver(self, shape: str, static: bool) -> Inside:
        """Code lowered inside has a receiver though it is in no method, as a field's initial value does."""
        scope = Scope("block", self._scope, self._prefix())
        scope.receiver = (shape, static)
        return self._enter(scope, self._frame)

    # Types

    def declare_type(self, name: str, type: Type) -> None:
        """Make a name stand for a type in this scope, as a type parameter does."""
        self._scope.types[name] = type

    def declared_type(self, name: str) -> Type | None:
        scope: Scope | None = self._scope
        while scope is not None and name not in scope.types:
            scope = scope.parent
        return scope.types[name] if scope else None

    # Modules

    def bind_import(self, local: str, specifier: str, name: str, line: int, *, type_only: bool = False) -> None:
        """Bind `local` to what a module calls `name`, or with "" to the module."""
        symbol = Symbol(Binds.IMPORT, name, specifier)
        if self._scope.kind == "class":
            self._add_member(self._scope.prefix, local, symbol)
        self._record_import(specifier, name, line, self._bind_name(local, symbol, line), type_only, idle=True)

    def load(self, specifier: str, line: int, *, idle: bool = True, type_only: bool = False, through: str = "") -> None:
        """Load a module and bind nothing. `through` is a name by which the file can reach it all the same."""
        variable = self._scope.find(through) if through else None
        self._record_import(specifier, "", line, variable.key if variable else "", type_only, idle)

    def module(self, specifier: str, line: int) -> int:
        """Load a module, as a value."""
        key = self.import_ref(specifier, "", line, idle=False)[0]
        return self._frame.emit((Do.NAME, key, line, self.guard), (Do.NAME, key, self.guard))

    def spelled(self, specifier: str, names: Sequence[str], line: int) -> int:
        """A string that may name a definition: a module, then members. As a value it is both."""
        key = f"<{specifier}>"
        self._bind(key, Symbol(Binds.IMPORT, "", specifier))
        self._imports.append(Import(specifier, "", line, self.owner, key, optional=True, spelled=True))
        return self._frame.emit((Do.NAMED, (key, *names), line), (Do.NAMED, key, *names))

    def import_ref(self, specifier: str, name: str, line: int, *, idle: bool = True, type_only: bool = False) -> Ref:
        """Load a module and refer to one of its names without binding it, as a re-export does."""
        key = f"<{specifier}>{name}"
        self._bind(key, Symbol(Binds.IMPORT, name, specifier))
        self._record_import(specifier, name, line, key, type_only, idle)
        return (key,)

    def star(self, specifier: str, line: int, *, type_only: bool = False) -> None:
        """Take over all of a module's names."""
        if specifier not in self.outline.stars:
            self.outline.stars.append(specifier)
        self.load(specifier, line, type_only=type_only)

    def export(self, name: str, ref: Ref) -> None:
        if self.outline.exports is not None:
            self.outline.exports[name] = ref

    # Working state

    def _record_import(self, specifier: str, name: str, line: int, key: str, type_only: bool, idle: bool) -> None:
        deferred = not self._frame.block.on_import
        self._imports.append(
            Import(specifier, name, line, self.owner, key, deferred, bool(self.guard), type_only, idle)
        )

    def _bind_name(self, name: str, symbol: Symbol, line: int) -> str:
        variable = self._declare(name, self._scope)
        self._bind(variable.key, symbol)
        if variable in self._frame.held:
            self._used.add(variable.key)
            self._hold(variable, self._frame.emit((Do.NAME, variable.key, line, 0)))
        return variable.key

    def _prefix(self) -> str:
        """What definitions in anonymous code are named after: the definition that owns the code."""
        return "" if self.owner == MODULE else self.owner

    def _enter(self, scope: Scope, frame: Frame) -> Inside:
        """The builder is its own context manager, since one made of a generator costs five times as much."""
        self._outer.append((self._scope, self._frame, self.guard))
        if frame is not self._frame:
            self._frames.append(frame)
        self._scope, self._frame = scope, frame
        return self

    def __enter__(self) -> str:
        return self._frame.block.function

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        frame = self._frame
        self._scope, self._frame, self.guard = self._outer.pop()
        if frame is not self._frame:
            frame.close()
