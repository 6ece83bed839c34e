"""Member lookup by class hierarchy analysis: where a member of a value is, as far as declarations tell.

A known class gives what it defines or inherits. A class that is known only as a bound, as `self` and annotated
values are, also gives what the classes below it put in its place. We err towards extra members.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Final

from msgspec import Struct
from msgspec.structs import astuple, replace

from aftershock.languages.protocol import Semantics
from aftershock.link.resolve import memo
from aftershock.link.resolve import values as v
from aftershock.link.resolve.hierarchy import Hierarchy
from aftershock.link.resolve.memo import Derived, Table
from aftershock.link.resolve.names import Found, Missing, Names
from aftershock.link.resolve.signatures import prepare
from aftershock.link.resolve.values import NO_VALUES, Value, Values
from aftershock.model.facts import Binds, Ref, Trait, Type
from aftershock.model.graph.dispatch import MAX_OVERRIDES

Ids = frozenset[str]
"""Of definitions or cells."""


class Lookup(Struct, gc=False):
    """One member of some values. Never changed, since many questions share one."""

    values: Values = NO_VALUES
    """All that it is without any flow."""
    declared: Values = NO_VALUES
    """The values and properties that are no overrides."""
    overrides: Ids = NO_VALUES
    """The definitions that may stand in for the declared one."""
    methods: Ids = NO_VALUES
    variables: Ids = NO_VALUES
    """The ids of the definitions that it names, as functions or classes, and as variables."""
    properties: Values = NO_VALUES
    fallbacks: Values = NO_VALUES
    """The methods that run because it is missing."""
    cells: Ids = NO_VALUES
    attributes: Ids = NO_VALUES
    """The cells of class variables, whose values may be descriptors."""
    fields: Ids = NO_VALUES
    """The cells that a store goes to."""
    spreads: Ids = NO_VALUES
    collections: Values = NO_VALUES
    """The holders whose methods are built in."""
    held: Values = NO_VALUES
    """What the outside generics among the holders may hand out."""
    outside: Ids = NO_VALUES
    members: tuple[tuple[Found, Ref], ...] = ()
    missing: tuple[Missing, ...] = ()
    """Set if every holder certainly declares no such member."""
    is_known: bool = False
    is_outside: bool = False
    is_crowded: bool = False
    """It has too many overrides to list."""

    @property
    def definitions(self) -> list[str]:
        return sorted(self.methods.union(self.variables, map(v.subject, self.properties)))


_SETS: Final = Lookup.__struct_fields__.index("members")
_LONG_LINEAGE: Final = 64
NO_LOOKUP: Final = Lookup()
_OUTSIDE: Final = Lookup(v.ONLY_EXTERNAL, v.ONLY_EXTERNAL, is_outside=True)
_VAGUE: Final = {value: Lookup(frozenset({value})) for value in v.VAGUE}
_ON_CLASS: Final = v.CLASSES + v.FUNCTION
_BOUNDS: Final = v.SUBINSTANCE + v.SUBCLASS
_HAS_SHAPE: Final = _ON_CLASS + v.INSTANCES + v.OBJECT


def _merged(parts: Sequence[Lookup]) -> Lookup:
    if len(parts) < 2:
        return parts[0] if parts else NO_LOOKUP
    columns = list(zip(*map(astuple, parts), strict=True))
    sets = [
        NO_VALUES if not (distinct := {*filter(None, column)}) else distinct.pop().union(*distinct)
        for column in columns[:_SETS]
    ]
    members, missing, *flags = columns[_SETS:]
    missing = tuple(chain.from_iterable(missing)) if all(missing) else ()
    return Lookup(*sets, tuple(chain.from_iterable(members)), missing, *map(any, flags))  # type: ignore[arg-type, call-arg]


class View(Struct, gc=False):
    """What every lookup on one class needs."""

    lineage: tuple[str, ...]
    opaque: list[str]
    """The outside bases that may add members, or call them."""
    semantics: Semantics
    is_partial: bool


class Members:
    def __init__(self, names: Names, hierarchy: Hierarchy) -> None:
        self.names = names
        self.memo = names.memo
        self.world = names.world
        self.hierarchy = hierarchy
        self.lookups = Table(self.memo, self._lookup)
        """By holders and name."""
        self.callees = Table(self.memo, partial(prepare, names))
        self.view = Table(self.memo, self._view).ask
        self.unlike_ancestors = Table(self.memo, self._unlike_ancestors).ask
        """The classes above one that have opaque bases, and not just the same."""
        self.exposed = Table(self.memo, self._exposed).ask
        self.constructors = Table(self.memo, self._constructors).ask
        self.field_classes = Table(self.memo, self._field_classes).ask
        self._declared = Table(self.memo, self._declaration)
        self.alone = Derived[Value, Values](lambda value: frozenset({value}))
        """The set of one value. Equal sets are one object, which saves memory and keeps its hash."""
        self._only_cell = Derived[str, frozenset[str]](lambda cell: frozenset({cell}))

    def lineage(self, holder: str) -> tuple[str, ...]:
        self.memo.reads.append(memo.LINEAGE + holder)
        return self.hierarchy.lineage(holder)

    def outside_bases(self, holder: str) -> list[str]:
        self.memo.reads.append(memo.LINEAGE + holder)
        return self.hierarchy.outside_bases(holder)

    def part_holders(self, holder: str, name: str) -> Sequence[str]:
        """The classes in a lineage that may have a part of some name. Whoever asks looks it up in each."""
        if len(lineage := self.lineage(holder)) <= _LONG_LINEAGE:
            return lineage
        self.memo.reads.append(memo.ANYTHING)
        return self.hierarchy.having_part(holder, name)

    def on_instance(self, holder: str, name: str) -> Lookup:
        """A member of an instance of exactly one class."""
        return self.lookups.ask(self.alone[v.make(v.INSTANCE, holder)], name)

    def inherited(self, holder: str, name: str) -> Values:
        """What a class's bases give it under a name."""
        self.memo.reads.append(memo.kin_key(holder, name))
        self.memo.reads.append(memo.LINEAGE + holder)
        return _merged(self._inherited(self._declarers_above(holder, name), True, name, is_override=False)).declared

    def _declarers_above(self, holder: str, name: str) -> list[str]:
        return [owner for owner in self.hierarchy.declarers(holder, name) if owner != holder]

    def names_of(self, value: Value) -> set[str]:
        """The names of all that a value's class, or one below it, declares."""
        if v.kind(value) not in _HAS_SHAPE:
            return set()
        holder = v.subject(value)
        self.memo.reads.append(memo.kin_key(holder))
        names = set[str]().union(*map(self.hierarchy.members.__getitem__, self.lineage(holder)))
        if v.kind(value) in _BOUNDS:
            self.memo.reads.append(memo.BELOW + holder)
            names.update(self.hierarchy.names_below(holder))
        return names

    def _exposed(self, values: Values) -> Ids:
        """The methods that outside code may run: the public ones of objects and classes, and constructors."""
        if len(values) > 1:
            return Ids().union(*[self.exposed(self.alone[value]) for value in values])
        for made in v.instances(values):
            names = [name for name in self.names_of(made) if not name.startswith(("_", "#"))]
            lookups = [self.lookups.ask(self.alone[made], name) for name in names]
            properties = (v.subject(value) for lookup in lookups for value in lookup.properties)
            return self.constructors(values).union(properties, *(lookup.methods for lookup in lookups))
        return NO_VALUES

    def annotated_fields(self, owner: str) -> list[tuple[str, Type]]:
        """The variables that a class itself declares with a type."""
        symbols = (
            (name, it) for name in self.names.member_names(owner) for it in self.names.member_symbols(owner, name)
        )
        return [(name, symbol.type) for name, symbol in symbols if symbol.binds == Binds.VARIABLE and symbol.type]

    def _field_classes(self, holder: str) -> dict[str, set[str]]:
        """Each variable that a class declares or inherits, with the classes that it is annotated with."""
        return {
            f"{owner}.{name}": self.names.annotated(self.world.split(owner)[0], type)
            for owner in self.lineage(holder)
            for name, type in self.annotated_fields(owner)
        }

    def _constructors(self, values: Values) -> Ids:
        names = (
            (made, name) for made in v.subjects(v.CLASS, values) for name in self.view(made).semantics.constructors
        )
        return Ids().union(*[self.on_instance(made, name).methods for made, name in names])

    def _view(self, holder: str) -> View:
        world, lineage = self.world, self.lineage(holder)
        base = self.hierarchy.sole_base(holder)
        paths = {world.split(owner)[0] for owner in (lineage[:1] if base else lineage)}
        self.memo.reads += [memo.FILE + path for path in paths]
        semantics = world.semantics(world.split(holder)[0])
        opaque = [it for it in self.hierarchy.outside_bases(holder) if it not in semantics.neutral_bases]
        is_above_partial = bool(base) and self.view(base).is_partial
        return View(lineage, opaque, semantics, is_above_partial or any(map(world.is_partial, paths)))

    def _unlike_ancestors(self, holder: str) -> list[str]:
        opaque = self.view(holder).opaque
        if (base := self.hierarchy.sole_base(holder)) and self.view(base).opaque == opaque:
            return self.unlike_ancestors(base)
        return [it for it in self.lineage(holder)[1:] if self.view(it).opaque not in ([], opaque)] if opaque else []

    def _lookup(self, holders: Values, name: str) -> Lookup:
        if len(holders) != 1:
            lookups, alone = self.lookups, self.alone
            entries = [lookups[alone[holder], name] for holder in holders]
            self.memo.reads += [ticket for _, ticket in entries]
            return _merged([lookup for lookup, _ in entries])
        (value,) = holders
        kind, subject = v.kind(value), v.subject(value)
        if kind in _HAS_SHAPE:
            return self._on_shape(kind, subject, name)
        if kind == v.COLLECTION or kind == v.ITEMS_OF:
            return replace(_OUTSIDE, collections=holders)
        if kind == v.HOLDER_OF:
            return replace(_OUTSIDE, collections=holders, held=self.alone[v.inner(value)])
        if kind == v.EXTERNAL and subject:
            values = self.alone[v.make(v.EXTERNAL, dotted := f"{subject}.{name}")]
            return Lookup(values, values, outside=frozenset({dotted}), is_outside=True)
        if kind == v.MODULE:
            return self._on_module(subject, name)
        if kind == v.SUPER:
            return self._on_super(v.inner(value), name)
        if kind == v.DECORATED:
            return self.lookups.ask(self.alone[v.inner(value)], name)
        return _VAGUE.get(value, _OUTSIDE)

    def _on_module(self, module: str, name: str) -> Lookup:
        found = self.names.exported(module, name)
        out = self._of(found, None, is_override=False)
        out.is_known = v.OPEN not in found.values
        out.missing = found.missing
        if not v.failed_import(module):
            out.fields = frozenset({f"{v.VARIABLE_CELL}{module}::{name}"})
            if not found.definitions and not found.values:
                out.cells |= out.fields
        return out

    def _on_shape(self, kind: str, holder: str, name: str) -> Lookup:
        view = self.view(holder)
        if name == view.semantics.class_member and kind in v.INSTANCES:
            values = v.classes(v.one(kind, holder))
            return Lookup(values, values, is_known=True)
        if name == view.semantics.prototype_member and kind in _ON_CLASS:
            values = v.one(v.INSTANCE, holder)
            return Lookup(values, values, is_known=True)
        self.memo.reads.append(memo.kin_key(holder, name))
        on_class = kind in _ON_CLASS
        parts = self._inherited(self.hierarchy.declarers(holder, name), on_class, name, is_override=False)
        is_declared = bool(parts)
        if kind in _BOUNDS:
            self.memo.reads.append(memo.BELOW + holder)
            owners = self.hierarchy.overriders(holder, name)
            if len(owners) > MAX_OVERRIDES:
                parts.append(Lookup(v.ONLY_OPEN, is_crowded=True))
            else:
                parts += [self._declared.ask(owner, name, on_class, True, False) for owner in owners]
        if kind == v.OBJECT or kind == v.FUNCTION:
            spreads = frozenset({v.SPREAD_CELL + holder})
        elif is_declared:
            return _merged(parts)
        else:
            spreads = NO_VALUES
        out = replace(_merged(parts), spreads=spreads)
        if not is_declared:
            is_below = bool(out.values or out.cells or out.attributes or out.properties)
            # What other code sets on an instance is kept with the topmost class, where all its kin will look.
            out.fields = self._only_cell[f"{v.VARIABLE_CELL}{view.lineage[-1]}.{name}"]
            out.cells = out.cells | out.fields if out.cells else out.fields
            if not is_below:
                self._undeclared(out, kind, view, name)
        return out

    def _undeclared(self, out: Lookup, kind: str, view: View, name: str) -> None:
        semantics, holder = view.semantics, view.lineage[0]
        is_special = semantics.is_special(name)
        if (fallback := semantics.missing_member_method) and kind not in _ON_CLASS and not is_special:
            declared = self.on_instance(holder, fallback)
            out.fallbacks = declared.values if declared.methods else NO_VALUES
        if out.fallbacks or v.UNKNOWN in view.opaque or not semantics.metaclasses.isdisjoint(view.opaque):
            out.values = v.ONLY_OPEN
        elif view.opaque or kind == v.FUNCTION:
            out.values = self.alone[v.make(v.EXTERNAL, f".{name}" if f".{name}" in semantics.functions else "")]
            out.is_outside = True
            if view.opaque and name in semantics.collection_methods:
                out.collections = self.alone[v.make(v.COLLECTION, view.lineage[-1])]
        elif view.is_partial and not is_special:
            out.values = v.ONLY_OPEN
        elif not is_special:
            out.missing = ((holder, name, ""),)

    def _on_super(self, receiver: Value, name: str) -> Lookup:
        holder = v.subject(receiver)
        view, on_class = self.view(holder), v.kind(receiver) in _ON_CLASS
        self.memo.reads += (memo.BELOW + holder, memo.kin_key(holder, name))
        own = view.lineage[1:2]
        parts = self._inherited(self._declarers_above(holder, name), on_class, name, is_override=False)
        for other in self.hierarchy.mixed_after(holder):
            parts += self._inherited(other, on_class, name, is_override=True)
        if parts:
            return _merged(parts)
        is_missing = own and not view.opaque and not view.semantics.is_special(name)
        missing = ((own[0], name, ""),) if is_missing else ()
        return Lookup(self.alone[v.make(v.EXTERNAL, f"super.{name}")], missing=missing, is_outside=True)

    def _inherited(self, owners: Iterable[str], on_class: bool, name: str, *, is_override: bool) -> list[Lookup]:
        """The first definition of a member along a lineage, and every field of that name."""
        parts: list[Lookup] = []
        is_defined, members = False, self.hierarchy.members
        for owner in owners:
            if name in members[owner] and (found := self.names.own_member(owner, name)):
                if not is_defined:
                    parts.append(self._declared.ask(owner, name, on_class, is_override, not parts and not is_override))
                    is_defined = bool(found.definitions) and not self._is_bare(owner, name)
                elif not found.definitions:
                    parts.append(Lookup(cells=frozenset(found.cells)))
        return parts

    def _is_bare(self, owner: str, name: str) -> bool:
        return all(it.is_bare for it in self.names.member_symbols(owner, name) if it.binds != Binds.SLOT)

    def _declaration(self, owner: str, name: str, on_class: bool, is_override: bool, takes_stores: bool) -> Lookup:
        found = self.names.own_member(owner, name)
        if found is None:
            return NO_LOOKUP
        out = self._of(found, on_class, is_override=is_override)
        out.is_known = not self.names.is_interface(owner)
        if takes_stores and found.cells:
            out.fields = frozenset(cell for cell in found.cells if cell.startswith(v.VARIABLE_CELL + owner))
        return out

    def _of(self, found: Found, on_class: bool | None, *, is_override: bool) -> Lookup:
        """`on_class` is None for a module's member."""
        values, properties, named = [], [], []
        for value in found.values:
            signature = (
                self.names.signature(v.subject(value)) if on_class is not None and v.kind(value) == v.FUNCTION else None
            )
            traits = signature.traits if signature else 0
            if traits & Trait.PROPERTY and (not on_class or traits & (Trait.CLASS_METHOD | Trait.STATIC)):
                properties.append(v.make(v.BOUND, v.subject(value)))
                continue
            is_bound = traits & Trait.TAKES_RECEIVER and (not on_class or traits & Trait.CLASS_METHOD)
            values.append(v.make(v.BOUND, v.subject(value)) if is_bound else value)
            named.append(v.subject(value))
        out = Lookup(members=found.members)
        if values:
            out.values = frozenset(values)
        if properties:
            out.properties = frozenset(properties)
        if definitions := frozenset(found.definitions):
            out.methods = definitions.intersection(named) or NO_VALUES
            out.variables = definitions.difference(named, map(v.subject, properties)) or NO_VALUES
        if found.outside:
            out.outside = frozenset(found.outside)
        if found.cells and on_class is not None and out.variables:
            out.attributes = frozenset(found.cells)
        elif found.cells:
            out.cells = frozenset(found.cells)
        if is_override:
            out.overrides = definitions
        else:
            out.declared = out.values | out.properties if properties else out.values
        return out
