"""Turns what a front end meets in a syntax tree into `Facts`.

The front end walks its tree in source order and says what it sees, and the builder keeps track of where it is: in
which scope (`scopes`), writing which block (`frames`). Methods that lower an expression return its register. A line
is where a use is written; of equal uses in a block, the first is kept. Names, members and calls are most of any
file, so their methods do the work of `Frame.emit` in place.
"""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from aftershock.languages.common.lower.frames import Frame, Variable
from aftershock.languages.common.lower.scopes import Scope, ScopeKind, SymbolTable
from aftershock.model.facts import (
    FIRST_REGISTER,
    MODULE,
    NOTHING,
    OUTSIDE,
    UNKNOWN,
    Binds,
    CallKind,
    Declaration,
    Facts,
    Import,
    Kind,
    Note,
    Outline,
    Parameter,
    Ref,
    Shape,
    Signature,
    Span,
    Symbol,
    Trait,
    Type,
    ops,
)
from aftershock.model.wiring import Declare, Finding, Meaning

Inside = AbstractContextManager[str, None]
"""A scope that has been entered, for a `with` statement to leave. It gives the key of the function that it is in."""

_BINDS = {"class": Binds.CLASS, "variable": Binds.VARIABLE}


def module_key(specifier: str) -> str:
    """The symbol of a module that is loaded, or spelled, and bound to no name."""
    return f"<{specifier}>"


class FactsBuilder:
    def __init__(self, file: Span, *, explicit_exports: bool = False) -> None:
        self.outline = Outline({}, {}, {}, {} if explicit_exports else None, [], None, {})
        self.declarations = {MODULE: Declaration(MODULE, MODULE, "module", "", 0, [file])}
        self.guard = 0
        """Set to `CallKind.GUARDED` while lowering code whose missing names are caught or tested for."""
        self._imports: list[Import] = []
        self._symbols = SymbolTable(self.outline)
        self._module = self._scope = Scope("module", None, "")
        self._frame = Frame(MODULE, "", True)
        self._frames = [self._frame]
        self._outer: list[tuple[Scope, Frame, int]] = []

    def finish(self, problem: str = "") -> Facts:
        self._symbols.resolve()
        for entry in self._imports:
            entry.idle = entry.idle and entry.key not in self._symbols.used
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
        return self._scope.hoisted().kind if kind == "block" else kind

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
            self._symbols.add_member(scope.prefix, title, symbol)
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
        key = name or self._symbols.fresh(f"{self.owner}.<anonymous>")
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
            value = self.receiver() if is_receiver else frame.emit(ops.Parameter(parameter.name))
            self.set_local(parameter.name, value)
            is_receiver = 0
        return inside

    def outside_parameters(self) -> Inside:
        """Directly inside `function`: names lowered here mean what they do around it, as in a Python default."""
        return self._enter(Scope("block", self._scope.parent, self._prefix()), self._frame)

    def store_decorated(self, name: str, value: int) -> None:
        """Say what the decorators of the function `name` made of it."""
        self._frame.emit(ops.StoreName(name, value))

    def closure(self, key: str) -> int:
        """A function as a value, without an edge to it."""
        return self._frame.emit(ops.Function(key))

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
            self._symbols.add_member(self._scope.prefix, local, symbol)
        self._record_import(specifier, name, line, self._bind_name(local, symbol, line), type_only, idle=True)

    def load(self, specifier: str, line: int, *, idle: bool = True, type_only: bool = False, through: str = "") -> None:
        """Load a module and bind nothing. `through` is a name by which the file can reach it all the same."""
        variable = self._scope.find(through) if through else None
        self._record_import(specifier, "", line, variable.key if variable else "", type_only, idle)

    def module(self, specifier: str, line: int, *, is_optional: bool = False) -> int:
        """Load a module, as a value."""
        outer, self.guard = self.guard, CallKind.GUARDED if is_optional else self.guard
        key = self.import_ref(specifier, "", line, idle=False)[0]
        register = self._frame.emit(ops.Name(key, line, self.guard), (ops.Name, key, self.guard))
        self.guard = outer
        return register

    def spelled(self, specifier: str, names: Sequence[str], line: int, meaning: Meaning = Meaning.TARGET) -> int:
        """A string that may name a definition: a module, then members. As a value it is both."""
        key = module_key(specifier)
        self._symbols.bind(key, Symbol(Binds.IMPORT, "", specifier))
        self._imports.append(Import(specifier, "", line, self.owner, key, optional=True, spelled=True))
        return self.named((key, *names), line, meaning)

    def import_ref(self, specifier: str, name: str, line: int, *, idle: bool = True, type_only: bool = False) -> Ref:
        """Load a module and refer to one of its names without binding it, as a re-export does."""
        key = module_key(specifier) + name
        self._symbols.bind(key, Symbol(Binds.IMPORT, name, specifier))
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

    # Names

    def name(self, name: str, line: int, how: int = 0) -> int:
        """Read a name. One that is not a live local is looked up at the end, when every scope is complete."""
        frame, scope = self._frame, self._scope
        variable = scope.variables.get(name) if scope.kind == "function" else scope.find(name)
        if variable in frame.held:
            return frame.held[variable]
        if scope.kind == "class" and name not in scope.variables and scope.parent:
            scope = scope.parent  # in `form = form`, the class has no such name yet
        how |= self.guard
        key = (name, scope, how)
        register = frame.registers.get(key)
        if register is None:
            position = len(frame.ops)
            register = frame.registers[key] = position + FIRST_REGISTER
            frame.ops.append(op := ops.Name(name, line, how))
            self._symbols.open.append((op, frame, position, scope))
        return register

    def declare(self, name: str, *, hoist: bool = False, type: Type | None = None) -> None:
        """Make a name belong to this scope, or with `hoist` to the nearest function or module."""
        variable = self._symbols.declare(name, self._scope.hoisted() if hoist else self._scope, self._frame)
        variable.type = type or variable.type

    def declare_outer(self, name: str, *, module: bool) -> None:
        """Say that assignments to a name here are to an enclosing function's variable, or the module's."""
        scope = self._scope.hoisted()
        if module:
            scope.variables[name] = self._symbols.declare(name, self._module, self._frame)
        else:
            scope.foreign += (name,)

    def assign(self, name: str, value: int) -> None:
        """Set the variable that a name means here. Where assignment declares, call `declare` first."""
        frame = self._frame
        variable = self._scope.find(name)
        if variable is not None and variable.frame is frame:
            if variable.type is not None:
                value = self.typed(variable.type, value)
            variable.assigned.append(value)
            self._frame.hold(variable, value)
        elif value != NOTHING:
            op = ops.StoreName(name, value)
            self._symbols.open.append((op, frame, len(frame.ops), self._scope))
            frame.ops.append(op)

    def set_local(self, name: str, value: int) -> None:
        """`declare`, then `assign`; quick for the commonest case, a function's new variable."""
        scope = self._scope
        if name in scope.variables:
            self.assign(name, value)
        elif scope.kind != "function" or scope.foreign:
            self._symbols.declare(name, scope, self._frame)
            self.assign(name, value)
        else:
            frame, key = self._frame, self._symbols.fresh(f"{scope.prefix}.{name}" if scope.prefix else name)
            variable = scope.variables[name] = Variable(key, frame, [value])
            self._symbols.locals.append(variable)
            frame.undo.append((variable, None))
            frame.held[variable] = value

    def narrow(self, name: str, type: Type, line: int) -> None:
        """Give a local variable a type until the enclosing `end_branch`."""
        variable = self._scope.find(name)
        if variable is not None and variable.frame is not None:
            self._frame.hold(variable, self.typed(type, self.name(name, line)))

    def is_local(self, name: str) -> bool:
        variable = self._scope.find(name)
        return variable is not None and variable.frame is not None

    def is_bound(self, name: str) -> bool:
        """Whether the file has bound this name so far, so that it is not the built-in one."""
        return self._scope.find(name) is not None

    def ref(self, names: Sequence[str]) -> Ref:
        """A dotted name as it is meant here, for a base class, an alias, an export or a type."""
        variable = self._scope.find(names[0])
        key = variable.key if variable else names[0]
        self._symbols.used.add(key)
        return (key, *names[1:])

    def named(self, ref: Ref, line: int, meaning: Meaning) -> int:
        """A dotted name that is no plain expression."""
        return self._frame.emit(ops.Named(ref, line, meaning), (ops.Named, ref, meaning))

    def mention(self, ref: Ref, line: int) -> None:
        """A name in an annotation: it must exist, and is no edge."""
        if not self.guard:
            self._frame.emit(ops.Mention(ref, line), (ops.Mention, ref))

    # Branches

    def begin_branch(self) -> int:
        """Start code that may not run. Hand the result to `end_branch`."""
        return len(self._frame.undo)

    def end_branch(self, mark: int, *, leaves: bool = False) -> None:
        """From here a variable holds its value from before or from the branch, unless the branch `leaves`."""
        if len(self._frame.undo) != mark:
            self._frame.join(mark, leaves=leaves)

    # Expressions

    def member(self, holder: int, name: str, line: int, how: int = 0) -> int:
        if holder == OUTSIDE:
            return OUTSIDE
        how |= self.guard
        frame = self._frame
        fresh = len(frame.ops) + FIRST_REGISTER
        register = frame.registers.setdefault((holder, name, how), fresh)
        if register == fresh:
            frame.ops.append(ops.Member(holder, name, line, how))
        return register

    def path(self, names: Sequence[str], line: int, how: int = 0) -> int:
        """`a.b.c` on one line, as `name` and `member` would lower it. `how` is for the last member."""
        if len(names) == 1:
            return self.name(names[0], line, how & CallKind.INSPECTED)
        register = self._frame.held.get(self._scope.variables.get(names[0])) or self.name(names[0], line)
        if len(names) > 2:
            for name in names[1:-1]:
                register = self.member(register, name, line)
        return self.member(register, names[-1], line, how)

    def prefixed(self, holder: int, prefix: str, line: int) -> int:
        """Any member whose name starts with `prefix`, as a visitor computes it."""
        return self._frame.emit(ops.Prefixed(holder, prefix, line), (ops.Prefixed, holder, prefix))

    def call(self, callee: int, arguments: Sequence[int], line: int, keywords: Sequence[str] = (), how: int = 0) -> int:
        """`keywords` names the last arguments. For a spread argument and those after it, say `CallKind.SPREAD`."""
        if callee == OUTSIDE:
            return OUTSIDE
        how |= self.guard
        frame, passed, named = self._frame, tuple(arguments), tuple(keywords)
        fresh = len(frame.ops) + FIRST_REGISTER
        register = frame.registers.setdefault((callee, passed, named, how), fresh)
        if register == fresh:
            frame.ops.append(ops.Call(callee, passed, named, line, how))
        return register

    def implicit(self, holder: int, method: str, arguments: Sequence[int], line: int) -> int:
        """The method that an operator or a statement runs, if the holder has it."""
        if holder < FIRST_REGISTER:
            return holder
        return self.call(
            self.member(holder, method, line, CallKind.CALLEE | CallKind.IMPLICIT),
            arguments,
            line,
            (),
            CallKind.IMPLICIT,
        )

    def item(self, holder: int, access: int, line: int) -> int:
        if holder < FIRST_REGISTER:
            return holder
        return self._frame.emit(ops.Item(holder, access, line), (ops.Item, holder, access))

    def union(self, values: Iterable[int]) -> int:
        return self._frame.union(values)

    def collection(self, items: Sequence[int]) -> int:
        """A new list, set, tuple or map with these items (a map's values)."""
        distinct = {*items}
        distinct.discard(NOTHING)
        if len(distinct) == 1 and OUTSIDE in distinct:
            return OUTSIDE
        return self._frame.emit(ops.Collection(self._symbols.fresh(self._frame.block.owner), tuple(sorted(distinct))))

    def site(self) -> str:
        """A fresh name for `object`, for where it must be known beforehand, as by a literal's own methods."""
        return self._symbols.fresh(self.owner)

    def object(self, name: str = "") -> int:
        """A new object literal, to be filled by `store_member`. `name` is that of a shape made by `members`."""
        return self._frame.emit(ops.Object(name or self._symbols.fresh(self._frame.block.owner)))

    def spread(self, holder: int, source: int) -> None:
        """Give an object literal the members of another value."""
        if source >= FIRST_REGISTER:
            self._frame.emit(ops.Spread(holder, source))

    def receiver(self) -> int:
        """`self` or `this`."""
        receiver = self._scope.receiver
        return self._frame.emit(ops.Receiver(*receiver)) if receiver else UNKNOWN

    def super(self) -> int:
        """The receiver as its bases see it. Calling this runs their constructor."""
        receiver = self._scope.receiver
        return self._frame.emit(ops.Super(*receiver)) if receiver else UNKNOWN

    def typed(self, type: Type, value: int) -> int:
        """A value that an annotation or a cast describes."""
        frame = self._frame
        count = len(frame.ops)
        register = frame.emit(ops.Typed(len(frame.block.types), value), (ops.Typed, type, value))
        if len(frame.ops) > count:
            frame.block.types.append(type)
        return register

    # Statements

    def store_member(self, holder: int, name: str, value: int, line: int, type: Type | None = None) -> None:
        """Set a member. On the receiver, this also declares the field, with its annotation if it has one."""
        if holder < FIRST_REGISTER:
            return
        if isinstance(op := self._frame.block.op(holder), ops.Receiver):
            self._symbols.add_member(op.shape, name, Symbol(Binds.SLOT, type=type))
        self._frame.emit(ops.StoreMember(holder, name, value, line), (ops.StoreMember, holder, name, value))

    def store_item(self, holder: int, value: int, line: int) -> None:
        if holder >= FIRST_REGISTER:
            self._frame.emit(ops.StoreItem(holder, value, line), (ops.StoreItem, holder, value))

    def publish(self, declaration: Declare, value: int) -> None:
        self._frame.emit(ops.Publish(declaration, value))

    def report(self, finding: Finding, line: int) -> None:
        self._frame.emit(ops.Report(finding, line), (ops.Report, finding))

    def returns(self, value: int) -> None:
        frame = self._frame
        if value == NOTHING or not frame.block.function:
            return
        if type(op := frame.block.op(value)) is ops.Parameter:
            signature = self.outline.signatures[frame.block.function]
            signature.echoes = tuple(sorted({*signature.echoes, op.name}))
        else:
            frame.emit(ops.Return(value))

    def yields(self, value: int) -> None:
        if value != NOTHING and self._frame.block.function:
            self._frame.emit(ops.Yield(value))

    # Working state

    def _record_import(self, specifier: str, name: str, line: int, key: str, type_only: bool, idle: bool) -> None:
        deferred = not self._frame.block.on_import
        self._imports.append(
            Import(specifier, name, line, self.owner, key, deferred, bool(self.guard), type_only, idle)
        )

    def _bind_name(self, name: str, symbol: Symbol, line: int) -> str:
        variable = self._symbols.declare(name, self._scope, self._frame)
        self._symbols.bind(variable.key, symbol)
        if variable in self._frame.held:
            self._symbols.used.add(variable.key)
            self._frame.hold(variable, self._frame.emit(ops.Name(variable.key, line, 0)))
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

    def __exit__(self, *error: Any) -> None:
        frame = self._frame
        self._scope, self._frame, self.guard = self._outer.pop()
        if frame is not self._frame:
            frame.close()
