"""What a name means before any value flows: through scopes, imports, re-exports, aliases and annotations.

A name that is bound in several ways means all of them. It is `missing` only when no module on the way could
supply it by any means that we know.
"""

from collections.abc import Sequence
from typing import Final

from msgspec import Struct

from aftershock.languages.protocol import AMBIENT, EXTERNAL, ORPHAN, SEVERAL, each_target
from aftershock.link.resolve import memo
from aftershock.link.resolve import values as v
from aftershock.link.resolve.memo import CyclicTable
from aftershock.link.resolve.stars import Stars
from aftershock.link.resolve.values import NO_VALUES, Value, Values
from aftershock.link.resolve.world import NO_OUTLINE, World
from aftershock.model.facts import WHOLE, Binds, Form, Outline, Ref, Signature, Symbol, Trait, Type
from aftershock.model.graph import module_id
from aftershock.model.graph.traversal import breadth_first

Missing = tuple[str, str, str]
"""A `Dangling`'s holder, name and specifier."""


class Found(Struct, frozen=True, gc=False):
    """What a name means."""

    values: Values = NO_VALUES
    """What it certainly stands for."""
    cells: tuple[str, ...] = ()
    """Where its other values are."""
    definitions: tuple[str, ...] = ()
    missing: tuple[Missing, ...] = ()
    outside: tuple[str, ...] = ()
    """The dotted names that it takes from outside the repository."""
    denotes: tuple[tuple[str, Type], ...] = ()
    members: tuple[tuple["Found", Ref], ...] = ()
    """Members that only flow can find, each with what it is a member of."""

    @property
    def modules(self) -> list[str]:
        """The paths of those that it stands for, and that exist."""
        return sorted(module for module in v.subjects(v.MODULE, self.values) if not v.failed_import(module))

    @property
    def identity(self) -> Sequence[str]:
        """One name for it, if there is any: the id of a definition or a module, or else a dotted outside name."""
        return self.definitions[:1] or [*map(module_id, self.modules[:1])] or self.outside[:1]

    @property
    def is_class(self) -> bool:
        return bool(v.only(v.CLASS, self.values))

    @property
    def is_only_module(self) -> bool:
        return not self.definitions and not self.cells and {*map(v.kind, self.values)} == {v.MODULE}

    @property
    def is_unlisted(self) -> bool:
        """Whether nothing declares it, but its module may have names that we cannot list."""
        return not self.identity and not self.cells and (v.OPEN in self.values or bool(self.members))


class Typed(Struct, frozen=True, gc=False):
    values: Values
    flows: bool
    """Whether the annotation leaves room for values that it does not name."""
    passes: tuple[Values, ...] = ()
    """What a function of this type is given, by position."""


NOT_FOUND: Final = Found()
UNTYPED: Final = Typed(v.ONLY_OPEN, True)


class _Gathered(Struct, gc=False):
    """A `Found` being put together."""

    values: set[Value] = set()
    cells: list[str] = []
    definitions: list[str] = []
    missing: list[Missing] = []
    outside: list[str] = []
    denotes: list[tuple[str, Type]] = []
    members: list[tuple[Found, Ref]] = []
    visited: dict[tuple[str, str], bool] = {}

    def add(self, found: Found) -> None:
        self.values |= found.values
        self.cells += found.cells
        self.definitions += found.definitions
        self.missing += found.missing
        self.outside += found.outside
        self.denotes += found.denotes
        self.members += found.members

    def add_external(self, dotted: str) -> None:
        self.values.add(v.make(v.EXTERNAL, dotted))
        self.outside.append(dotted)

    def done(self) -> Found:
        exists = self.values or self.cells or self.definitions or self.members
        return Found(
            frozenset(self.values) if self.values else NO_VALUES,
            tuple(self.cells),
            tuple(self.definitions),
            () if exists else tuple(self.missing),
            tuple(self.outside),
            tuple(self.denotes),
            tuple(self.members),
        )


class Names:
    def __init__(self, world: World) -> None:
        self.world = world
        self.memo = memo.Memo()
        self.name = CyclicTable(self.memo, self._name, NOT_FOUND).ask
        """By path and key: what a key of a file's symbols, or a name that the file never binds, means in it."""
        self.exported = CyclicTable(self.memo, self._exported, NOT_FOUND).ask
        """By module and name."""
        self.own_member = CyclicTable(self.memo, self._own_member, None).ask
        """By holder and name: a member that a class or a named object itself declares, if it does."""
        self._stars = Stars(world)
        self._may_hide = CyclicTable(self.memo, self._hides, False).ask
        self._refs = CyclicTable(self.memo, self._ref, NOT_FOUND)
        self._types = CyclicTable(self.memo, self._typed, UNTYPED)

    def ref(self, path: str, ref: Ref) -> Found:
        return self.name(path, ref[0]) if len(ref) == 1 else self._refs.ask(path, ref)

    def typed(self, path: str, type: Type | None) -> Typed:
        return self._types.ask(path, type) if type else UNTYPED

    def annotated(self, path: str, type: Type | None) -> set[str]:
        """The classes that an annotation names, at any depth."""
        values = (v.innermost(v.ITEMS_OF + v.HOLDER_OF, value) for value in self.typed(path, type).values)
        return {*v.subjects(v.SUBINSTANCE, values)}

    def with_stars(self, module: str) -> list[str]:
        """A module, and the targets of the star imports through which it passes names on."""
        return [*breadth_first([module], self._star_targets)]

    def export_names(self, module: str) -> set[str]:
        """What a module offers, with what it passes on."""
        names = set[str]()
        for path in self.with_stars(module):
            outline = self._outline(path, memo.OUTLINE + path)
            names.update(filter(str.isidentifier, outline.symbols) if outline.exports is None else outline.exports)
        return names

    def exports(self, module: str) -> list[Found]:
        return [self.exported(module, name) for name in self.export_names(module)]

    # Reading outlines

    def symbols(self, path: str, key: str) -> list[Symbol]:
        return self._outline(path, f"{memo.SYMBOL}{path}::{key}").symbols.get(key, [])

    def signature(self, function: str) -> Signature | None:
        path, name = self.world.split(function)
        return self._outline(path, memo.SYMBOL + function).signatures.get(name)

    def is_interface(self, holder: str) -> bool:
        path, name = self.world.split(holder)
        shape = self._outline(path, memo.SYMBOL + holder).shapes.get(name)
        return bool(shape and shape.traits & Trait.INTERFACE)

    def member_names(self, holder: str) -> list[str]:
        path, name = self.world.split(holder)
        shape = self._outline(path, f"{memo.SYMBOL}{holder}.").shapes.get(name)
        return shape.members if shape else []

    def member_symbols(self, holder: str, name: str) -> list[Symbol]:
        return self.symbols(*self.world.split(f"{holder}.{name}"))

    def is_module(self, target: str) -> bool:
        return self._outline(target, memo.FILE + target) is not NO_OUTLINE or target.endswith("/")

    def target(self, path: str, specifier: str) -> str:
        self.memo.reads.append(memo.target_key(path, specifier))
        return self.world.target(path, specifier)

    def submodule(self, module: str, name: str) -> str:
        self.memo.reads.append(f"{memo.SYMBOL}{module}::{name}")
        return self.world.submodules(module).get(name, "")

    def _outline(self, path: str, read: str) -> Outline:
        """`read` is the key of the part that the caller looks at."""
        self.memo.reads.append(read)
        return self.world.outline(path) or NO_OUTLINE

    # Names

    def _name(self, path: str, key: str) -> Found:
        out = _Gathered()
        if self._gather(path, key, out):
            return out.done()
        semantics = self.world.semantics(path)
        if key in semantics.globals:
            return Found(v.one(v.EXTERNAL, key))
        if semantics.star_binds_locally and self._through_stars(path, key, out):
            return out.done()
        if (home := self.target(path, AMBIENT + key)) == AMBIENT:
            return Found(v.one(v.EXTERNAL, key))
        if home != EXTERNAL and (self._search(home, key, out) or self._search(home, semantics.default_export, out)):
            return out.done()
        # A global of the runtime that we do not list, or a name that is gone.
        return Found(v.one(v.EXTERNAL, key), missing=() if self._may_hide(path) else ((path, key, ""),))

    def _gather(self, path: str, key: str, out: _Gathered) -> bool:
        symbols = self.symbols(path, key)
        for symbol in symbols:
            definition = f"{path}::{symbol.name or key}"
            if symbol.binds == Binds.IMPORT:
                self._import(path, symbol, out)
            elif symbol.binds == Binds.CLASS:
                out.values.add(v.make(v.CLASS, definition))
                out.definitions.append(definition)
            elif symbol.binds == Binds.FUNCTION:
                out.values.add(v.make(v.FUNCTION, definition))
                out.definitions.append(definition)
                signature = self.signature(definition)
                if signature and signature.traits & Trait.DECORATED:
                    out.cells.append(v.VARIABLE_CELL + definition)
            else:
                self._variable(path, key, symbol, out, alone=len(symbols) == 1)
        if len(symbols) > 1 and any(self._is_closed(path, symbol) for symbol in symbols):
            cell = f"{v.VARIABLE_CELL}{path}::{key}"
            out.cells = [other for other in out.cells if other != cell]  # one annotation speaks for every assignment
        return bool(symbols)

    def _is_closed(self, path: str, symbol: Symbol) -> bool:
        return symbol.type is not None and not self.typed(path, symbol.type).flows

    def _variable(self, path: str, key: str, symbol: Symbol, out: _Gathered, *, alone: bool) -> None:
        if symbol.binds == Binds.VARIABLE:
            out.definitions.append(f"{path}::{symbol.name}")
        if symbol.denotes:
            out.denotes.append((path, symbol.denotes))
        if symbol.alias and symbol.alias != (key,):
            aliased = self.ref(path, symbol.alias)
            out.values |= aliased.values if alone or not aliased.missing else NO_VALUES
            out.denotes += aliased.denotes
        typed = self.typed(path, symbol.type)
        if symbol.type:
            out.values |= typed.values
        if typed.flows:
            out.cells.append(f"{v.VARIABLE_CELL}{path}::{key}")

    def _import(self, path: str, symbol: Symbol, out: _Gathered) -> None:
        target, name = self.target(path, symbol.specifier), symbol.name
        is_default = bool(name) and name == self.world.semantics(path).default_export
        if target == EXTERNAL:
            out.add_external(f"{symbol.specifier}.{name}" if name and not is_default else symbol.specifier)
        elif target == ORPHAN and name:
            out.missing.append((path, name, symbol.specifier))
        elif target == ORPHAN:
            out.values.add(v.missing_module(path, symbol.specifier))
        elif target.startswith(SEVERAL):
            out.values.update(v.make(v.MODULE, it) if self.is_module(it) else v.EXTERNAL for it in each_target(target))
        elif not self.is_module(target):
            out.values.add(v.EXTERNAL)
        elif not name:
            out.values.add(v.make(v.MODULE, target))
            if self.world.semantics(path).default_export:
                self._search(target, WHOLE, out)  # where the module has put something in its own place
        elif not self._search(target, name, out):
            self._not_exported(target, name, out)

    # Modules

    def _exported(self, module: str, name: str) -> Found:
        if failed := v.failed_import(module):
            importer, specifier = failed
            return Found(missing=((importer, name, specifier),))
        out = _Gathered()
        if not self._search(module, name, out):
            self._not_exported(module, name, out)
        return out.done()

    def _search(self, module: str, name: str, out: _Gathered) -> bool:
        """Gather what a module offers under a name."""
        place = (module, name)
        if place in out.visited:  # as when a package imports its own submodule
            return out.visited[place] or self._add_submodule(module, name, out)
        out.visited[place] = False
        ref = self._export(module, name)
        if ref and len(ref) > 1:
            out.add(self.ref(module, ref))
        elif ref and not self._gather(module, ref[0], out):
            out.values.add(v.OPEN)
        found = bool(ref) or self._through_stars(module, name, out) or self._add_submodule(module, name, out)
        out.visited[place] = found
        return found

    def _export(self, module: str, name: str) -> Ref | None:
        self.memo.reads.append(memo.FILE + module)
        outline = self._outline(module, f"{memo.SYMBOL}{module}::{name}")
        if outline.exports is not None:
            return outline.exports.get(name)
        return (name,) if name in outline.symbols else None

    def _add_submodule(self, module: str, name: str, out: _Gathered) -> bool:
        if submodule := self.submodule(module, name):
            out.values.add(v.make(v.MODULE, submodule))
        return bool(submodule)

    def _through_stars(self, module: str, name: str, out: _Gathered) -> bool:
        if name == WHOLE or not self._outline(module, memo.FILE + module).stars:
            return False
        if name == self.world.semantics(module).default_export:
            return False
        self.memo.reads.append(memo.STARRED + name)
        # Every one is tried: which of two wins depends on the order in which they happen to run.
        return any([self._search(target, name, out) for target in self._stars.suppliers(module, name)])  # noqa: C419

    def _star_targets(self, module: str) -> list[str]:
        return [self.target(module, specifier) for specifier in self._outline(module, memo.FILE + module).stars]

    def _not_exported(self, module: str, name: str, out: _Gathered) -> None:
        if name == WHOLE:
            return
        if module.endswith("/"):  # the rest of a namespace package may be installed from elsewhere
            out.missing.append((module, name, ""))
            return
        whole = self.exported(module, WHOLE) if self._export(module, WHOLE) else None
        semantics = self.world.semantics(module)
        if name == semantics.default_export and whole:
            out.add(whole)
        elif whole:
            self._members_of(whole, (name,), out)
        elif self._may_hide(module) or self.symbols(module, semantics.missing_member_method):
            out.values.add(v.OPEN)
        elif name == semantics.default_export:
            out.values.add(v.make(v.MODULE, module))
        else:
            out.missing.append((module, name, ""))

    def _hides(self, module: str) -> bool:
        """Whether a module may have names that we cannot list."""
        return any(path == EXTERNAL or self.world.is_partial(path) for path in self.with_stars(module))

    # Dotted names

    def _ref(self, path: str, ref: Ref) -> Found:
        out = _Gathered()
        self._members_of(self.name(path, ref[0]), ref[1:], out)
        return out.done()

    def _members_of(self, holder: Found, names: Ref, out: _Gathered) -> None:
        step, name = _Gathered(), names[0]
        step.missing += holder.missing
        needs_flow = bool(holder.cells or holder.members)
        for value in sorted(holder.values):
            kind, body = v.kind(value), v.subject(value)
            if kind == v.MODULE:
                step.add(self.exported(body, name))
            elif kind == v.EXTERNAL and body:
                step.add_external(f"{body}.{name}")
            else:
                needs_flow = True
        for definition in holder.definitions:
            if member := self.own_member(definition, name):
                step.add(member)
                needs_flow = False
        if needs_flow:
            out.members.append((holder, names))
        if len(names) > 1:
            self._members_of(step.done(), names[1:], out)
        else:
            out.add(step.done())

    def _own_member(self, holder: str, name: str) -> Found | None:
        path, shape = self.world.split(holder)
        out = _Gathered()
        return out.done() if self._gather(path, f"{shape}.{name}", out) else None

    # Types

    def _typed(self, path: str, type: Type) -> Typed:
        form = type.form
        if form == Form.PLAIN:
            return Typed(v.ONLY_EXTERNAL, False)
        if form == Form.NAMED:
            return self._named(path, type)
        if form in (Form.OPEN, Form.SELF):
            return UNTYPED
        if form == Form.RETURNING:
            result, *passed = (self.typed(path, argument).values for argument in type.args or (None,))
            passes = tuple(values - v.VAGUE for values in passed)
            return Typed(v.each(v.RETURNING, result or v.ONLY_EXTERNAL), True, passes if any(passes) else ())
        inner = _either([self.typed(path, argument) for argument in type.args])
        if form == Form.CLASS_OF:
            return Typed(v.classes(inner.values), inner.flows)
        if form == Form.ITEMS:
            return Typed(v.each(v.ITEMS_OF, inner.values or v.ONLY_EXTERNAL), inner.flows)
        return inner

    def _named(self, path: str, type: Type) -> Typed:
        found = self.ref(path, type.ref)
        options = [self.typed(origin, denoted) for origin, denoted in found.denotes]
        for value in sorted(found.values):
            if v.kind(value) == v.CLASS:
                bound, is_open = v.one(v.SUBINSTANCE, v.subject(value)), self.is_interface(v.subject(value))
                options.append(Typed(bound | v.ONLY_OPEN if is_open else bound, is_open))
            elif v.kind(value) == v.EXTERNAL:
                held = _either([self.typed(path, argument) for argument in type.args]).values - v.FOREIGN
                options.append(Typed(v.each(v.HOLDER_OF, held) or v.ONLY_EXTERNAL, True))
        return _either(options) if options else UNTYPED


def _either(options: list[Typed]) -> Typed:
    values = NO_VALUES.union(*(option.values for option in options))
    passes = next((option.passes for option in options if option.passes), ())
    return Typed(values, any(option.flows for option in options), passes)
