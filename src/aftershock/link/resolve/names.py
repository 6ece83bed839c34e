"""What a name means before any value flows: through scopes, imports, re-exports, aliases and annotations.

A name that is bound in several ways means all of them. It is `missing` only when no module on the way could
supply it by any means that we know.
"""

from typing import Final

from msgspec import Struct

from aftershock.languages.protocol import EXTERNAL, ORPHAN
from aftershock.link.pointsto import values as v
from aftershock.link.pointsto.values import NO_VALUES, Values
from aftershock.link.resolve import memo
from aftershock.link.resolve.memo import CyclicTable
from aftershock.link.world import World
from aftershock.model.facts import WHOLE, Binds, Form, Ref, Signature, Symbol, Trait, Type

Missing = tuple[str, str, str]
"""A `Dangling`'s holder, name and specifier."""


class Found(Struct, frozen=True, gc=False):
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


class Typed(Struct, frozen=True, gc=False):
    values: Values
    flows: bool
    """Whether the annotation leaves room for values that it does not name."""
    passes: tuple[Values, ...] = ()
    """What a function of this type is given, by position."""


NOT_FOUND: Final = Found()
UNTYPED: Final = Typed(v.ONLY_OPEN, True)


class Gathered:
    """A `Found` being put together."""

    def __init__(self) -> None:
        self.values: set[str] = set()
        self.cells: list[str] = []
        self.definitions: list[str] = []
        self.missing: list[Missing] = []
        self.outside: list[str] = []
        self.denotes: list[tuple[str, Type]] = []
        self.members: list[tuple[Found, Ref]] = []
        self.visited: dict[tuple[str, str], bool] = {}

    def add(self, found: Found) -> None:
        self.values |= found.values
        self.cells += found.cells
        self.definitions += found.definitions
        self.missing += found.missing
        self.outside += found.outside
        self.denotes += found.denotes
        self.members += found.members

    def add_external(self, dotted: str) -> None:
        self.values.add(v.EXTERNAL + dotted)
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
        self._names = CyclicTable(self.memo, self._name, NOT_FOUND)
        self._exports = CyclicTable(self.memo, self._exported, NOT_FOUND)
        self._refs = CyclicTable(self.memo, self._ref, NOT_FOUND)
        self._own_members = CyclicTable(self.memo, self._own_member, None)
        self._types = CyclicTable(self.memo, self._typed, UNTYPED)

    def name(self, path: str, key: str) -> Found:
        """What a key of a file's symbols, or a name that the file never binds, means in it."""
        return self._names.ask(path, key)

    def exported(self, module: str, name: str) -> Found:
        return self._exports.ask(module, name)

    def ref(self, path: str, ref: Ref) -> Found:
        return self._names.ask(path, ref[0]) if len(ref) == 1 else self._refs.ask(path, ref)

    def own_member(self, holder: str, name: str) -> Found | None:
        """A member that a class or a named object itself declares."""
        return self._own_members.ask(holder, name)

    def typed(self, path: str, type: Type | None) -> Typed:
        return self._types.ask(path, type) if type else UNTYPED

    def signature(self, function: str) -> Signature | None:
        path, name = self.world.split(function)
        self.memo.reads.append(memo.SYMBOL + function)
        outline = self.world.outline(path)
        return outline.signatures.get(name) if outline else None

    def annotated(self, path: str, type: Type | None) -> set[str]:
        """The classes that an annotation names, at any depth."""
        values = (value.lstrip(v.ITEMS_OF + v.HOLDER_OF) for value in self.typed(path, type).values)
        return {value[1:] for value in values if value[0] == v.SUBINSTANCE}

    def is_interface(self, holder: str) -> bool:
        path, name = self.world.split(holder)
        self.memo.reads.append(memo.SYMBOL + holder)
        outline = self.world.outline(path)
        return bool(outline and name in outline.shapes and outline.shapes[name].traits & Trait.INTERFACE)

    def member_names(self, holder: str) -> list[str]:
        path, name = self.world.split(holder)
        self.memo.reads.append(f"{memo.SYMBOL}{holder}.")
        outline = self.world.outline(path)
        return outline.shapes[name].members if outline and name in outline.shapes else []

    def export_names(self, module: str) -> set[str]:
        """What a module offers, with what it passes on."""
        modules, names = [module], set[str]()
        for current in modules:
            self.memo.reads.append(memo.OUTLINE + current)
            outline = self.world.outline(current)
            if outline:
                names.update(filter(str.isidentifier, outline.symbols) if outline.exports is None else outline.exports)
            modules.extend(target for target in self._star_targets(current) if target not in modules)
        return names

    def symbols(self, path: str, key: str) -> list[Symbol]:
        self.memo.reads.append(f"{memo.SYMBOL}{path}::{key}")
        outline = self.world.outline(path)
        return outline.symbols.get(key, []) if outline else []

    def target(self, path: str, specifier: str) -> str:
        self.memo.reads.append(f"{memo.TARGET}{path}\0{specifier}")
        return self.world.target(path, specifier)

    def submodule(self, module: str, name: str) -> str:
        self.memo.reads.append(f"{memo.SYMBOL}{module}::{name}")
        return self.world.submodules(module).get(name, "")

    # Names

    def _name(self, path: str, key: str) -> Found:
        out = Gathered()
        if self._gather(path, key, out):
            return out.done()
        semantics = self.world.semantics(path)
        if key in semantics.globals:
            return Found(frozenset({v.EXTERNAL + key}))
        if semantics.star_binds_locally and self._through_stars(path, key, out):
            return out.done()
        # A global of the runtime that we do not list, or a name that is gone.
        return Found(frozenset({v.EXTERNAL + key}), missing=() if self._may_hide(path) else ((path, key, ""),))

    def _gather(self, path: str, key: str, out: Gathered) -> bool:
        symbols = self.symbols(path, key)
        for symbol in symbols:
            definition = f"{path}::{symbol.name or key}"
            if symbol.binds == Binds.IMPORT:
                self._import(path, symbol, out)
            elif symbol.binds == Binds.CLASS:
                out.values.add(v.CLASS + definition)
                out.definitions.append(definition)
            elif symbol.binds == Binds.FUNCTION:
                out.values.add(v.FUNCTION + definition)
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

    def _variable(self, path: str, key: str, symbol: Symbol, out: Gathered, *, alone: bool) -> None:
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

    def _import(self, path: str, symbol: Symbol, out: Gathered) -> None:
        target, name = self.target(path, symbol.specifier), symbol.name
        is_default = bool(name) and name == self.world.semantics(path).default_export
        if target == EXTERNAL:
            out.add_external(f"{symbol.specifier}.{name}" if name and not is_default else symbol.specifier)
        elif target == ORPHAN and name:
            out.missing.append((path, name, symbol.specifier))
        elif target == ORPHAN:
            out.values.add(f"{v.MODULE}{path}\0{symbol.specifier}")
        elif not self.is_module(target):
            out.values.add(v.EXTERNAL)
        elif not name:
            out.values.add(v.MODULE + target)
            if self.world.semantics(path).default_export:
                self._search(target, WHOLE, out)  # where the module has put something in its own place
        elif not self._search(target, name, out):
            self._not_exported(target, name, out)

    def is_module(self, target: str) -> bool:
        self.memo.reads.append(memo.FILE + target)
        return target.endswith("/") or self.world.outline(target) is not None

    # Modules

    def _exported(self, module: str, name: str) -> Found:
        importer, is_orphan, specifier = module.partition("\0")
        if is_orphan:
            return Found(missing=((importer, name, specifier),))
        out = Gathered()
        if not self._search(module, name, out):
            self._not_exported(module, name, out)
        return out.done()

    def _search(self, module: str, name: str, out: Gathered) -> bool:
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
        self.memo.reads.extend((f"{memo.SYMBOL}{module}::{name}", memo.FILE + module))
        outline = self.world.outline(module)
        if outline is None:
            return None
        if outline.exports is not None:
            return outline.exports.get(name)
        return (name,) if name in outline.symbols else None

    def _add_submodule(self, module: str, name: str, out: Gathered) -> bool:
        if submodule := self.submodule(module, name):
            out.values.add(v.MODULE + submodule)
        return bool(submodule)

    def _through_stars(self, module: str, name: str, out: Gathered) -> bool:
        if name == WHOLE or not (targets := self._star_targets(module)):
            return False
        if name == self.world.semantics(module).default_export:
            return False
        # Every one is tried: which of two wins depends on the order in which they happen to run.
        return any([self._search(target, name, out) for target in targets if self._shares(target, name)])  # noqa: C419

    def _star_targets(self, module: str) -> list[str]:
        self.memo.reads.append(memo.FILE + module)
        outline = self.world.outline(module)
        return [self.target(module, specifier) for specifier in outline.stars] if outline else []

    def _shares(self, module: str, name: str) -> bool:
        self.memo.reads.append(memo.FILE + module)
        outline = self.world.outline(module)
        return outline is not None and (outline.public is None or name in outline.public)

    def _not_exported(self, module: str, name: str, out: Gathered) -> None:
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
            out.values.add(v.MODULE + module)
        else:
            out.missing.append((module, name, ""))

    def _may_hide(self, module: str) -> bool:
        """Whether a module may have names that we cannot list."""
        modules = [module]
        for current in modules:
            if current == EXTERNAL:
                return True
            modules.extend(target for target in self._star_targets(current) if target not in modules)
            if self.world.is_partial(current):
                return True
        return False

    # Dotted names

    def _ref(self, path: str, ref: Ref) -> Found:
        out = Gathered()
        self._members_of(self.name(path, ref[0]), ref[1:], out)
        return out.done()

    def _members_of(self, holder: Found, names: Ref, out: Gathered) -> None:
        step, name = Gathered(), names[0]
        step.missing += holder.missing
        needs_flow = bool(holder.cells or holder.members)
        for value in sorted(holder.values):
            kind, body = value[0], value[1:]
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
        out = Gathered()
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
            return Typed(v.wrapped(v.RETURNING, result or v.ONLY_EXTERNAL), True, passes if any(passes) else ())
        inner = _either([self.typed(path, argument) for argument in type.args])
        if form == Form.CLASS_OF:
            return Typed(v.classes(inner.values), inner.flows)
        if form == Form.ITEMS:
            return Typed(v.wrapped(v.ITEMS_OF, inner.values or v.ONLY_EXTERNAL), inner.flows)
        return inner

    def _named(self, path: str, type: Type) -> Typed:
        found = self.ref(path, type.ref)
        options = [self.typed(origin, denoted) for origin, denoted in found.denotes]
        for value in sorted(found.values):
            if value[0] == v.CLASS:
                is_open = self.is_interface(value[1:])
                options.append(Typed(frozenset({v.SUBINSTANCE + value[1:], *(v.OPEN if is_open else ())}), is_open))
            elif value[0] == v.EXTERNAL:
                held = _either([self.typed(path, argument) for argument in type.args]).values - v.FOREIGN
                options.append(Typed(v.wrapped(v.HOLDER_OF, held) or v.ONLY_EXTERNAL, True))
        return _either(options) if options else UNTYPED


def _either(options: list[Typed]) -> Typed:
    values = NO_VALUES.union(*(option.values for option in options))
    passes = next((option.passes for option in options if option.passes), ())
    return Typed(values, any(option.flows for option in options), passes)
