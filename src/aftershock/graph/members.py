"""Where a member of a value is to be found, as far as declarations tell.

A known class gives what it defines or inherits. A class that is known only as a bound, as `self` and annotated
values are, also gives what the classes below it put in its place. We err towards extra members.
"""

from collections.abc import Iterable

from aftershock.graph import memo
from aftershock.graph import values as v
from aftershock.graph.hierarchy import Hierarchy
from aftershock.graph.names import Found, Missing, Names
from aftershock.graph.values import NO_VALUES, Values
from aftershock.languages.protocol import Semantics
from aftershock.model.facts import Ref, Trait


class Lookup:
    """One member of some values."""

    __slots__ = (
        "attributes", "cells", "collections", "declared", "fallbacks", "fields", "is_known", "is_outside", "members",
        "methods", "missing", "needs_flow", "outside", "overrides", "properties", "spreads", "values", "variables",
    )  # fmt: skip

    def __init__(self) -> None:
        self.values = NO_VALUES
        """All that it is without any flow."""
        self.declared = NO_VALUES
        """The values and properties that are no overrides."""
        self.overrides = NO_VALUES
        """The definitions that may stand in for the declared one."""
        self.methods = NO_VALUES
        self.variables = NO_VALUES
        """The ids of the definitions that it names, as functions or classes, and as variables."""
        self.properties = NO_VALUES
        self.fallbacks = NO_VALUES
        """The methods that run because it is missing."""
        self.cells = NO_VALUES
        self.attributes = NO_VALUES
        """The cells of class variables, whose values may be descriptors."""
        self.fields = NO_VALUES
        """The cells that a store goes to."""
        self.spreads = NO_VALUES
        self.collections = NO_VALUES
        """The holders whose methods are built in."""
        self.outside = NO_VALUES
        self.members: tuple[tuple[Found, Ref], ...] = ()
        self.missing: tuple[Missing, ...] | None = None
        """Set if every holder certainly declares no such member."""
        self.is_known = False
        self.is_outside = False
        self.needs_flow = False

    def merge(self, other: "Lookup") -> None:
        for name in _SETS:
            if extra := getattr(other, name):
                setattr(self, name, getattr(self, name) | extra)
        self.members += other.members
        self.needs_flow |= other.needs_flow
        self.is_known |= other.is_known
        self.is_outside |= other.is_outside


_SETS = tuple(name for name in Lookup.__slots__ if isinstance(getattr(Lookup(), name), frozenset))
NO_LOOKUP = Lookup()
_ON_CLASS = v.CLASS + v.SUBCLASS + v.FUNCTION
_HAS_SHAPE = _ON_CLASS + v.INSTANCE + v.SUBINSTANCE + v.OBJECT


class Members:
    def __init__(self, names: Names, hierarchy: Hierarchy) -> None:
        self.names = names
        self.memo = names.memo
        self.world = names.world
        self.hierarchy = hierarchy

    def lookup(self, holders: Values, name: str) -> Lookup:
        if len(holders) == 1:
            (holder,) = holders
            return self.memo.ask(self._of_one, holder, name, NO_LOOKUP)
        return self.memo.ask(self._of_many, holders, name, NO_LOOKUP)

    def lineage(self, holder: str) -> tuple[str, ...]:
        self.memo.reads.add(memo.LINEAGE + holder)
        return self.hierarchy.lineage(holder)

    def outside_bases(self, holder: str) -> list[str]:
        self.memo.reads.add(memo.LINEAGE + holder)
        return self.hierarchy.outside_bases(holder)

    def opaque_bases(self, holder: str) -> list[str]:
        """The outside bases that may add members, or call them."""
        neutral = self.semantics(holder).neutral_bases
        return [base for base in self.outside_bases(holder) if base not in neutral]

    def semantics(self, holder: str) -> Semantics:
        return self.world.semantics(self.world.split(holder)[0])

    def names_of(self, value: str) -> set[str]:
        """The names of all that a value's class, or one below it, declares."""
        if value[0] not in _HAS_SHAPE:
            return set()
        holder = value[1:]
        names = {name for owner in self.lineage(holder) for name in self.names.member_names(owner)}
        if value[0] in v.SUBINSTANCE + v.SUBCLASS:
            self.memo.reads.update((memo.BELOW + holder, f"{memo.KIN}{holder}\0"))
            names.update(self.hierarchy.kin(holder))
        return names

    def _of_many(self, holders: Values, name: str) -> Lookup:
        parts = [self.memo.ask(self._of_one, holder, name, NO_LOOKUP) for holder in holders]
        merged = Lookup()
        for part in {id(part): part for part in parts}.values():
            merged.merge(part)
        if parts and all(part.missing for part in parts):
            merged.missing = tuple(missing for part in parts for missing in part.missing or ())
        return merged

    def _of_one(self, value: str, name: str) -> Lookup:
        kind, body = value[0], value[1:]
        out = Lookup()
        if kind in _HAS_SHAPE:
            self._on_shape(out, kind, body, name)
        elif kind == v.MODULE:
            self._on_module(out, body, name)
        elif kind == v.SUPER:
            self._on_super(out, body[0], body[1:], name)
        elif kind == v.DECORATED:
            return self.memo.ask(self._of_one, body, name, NO_LOOKUP)
        elif value in v.VAGUE:
            out.values = frozenset({value})
        else:
            out.is_outside = True
            out.values = out.declared = v.ONLY_EXTERNAL
            if kind == v.EXTERNAL and body:
                out.values = out.declared = frozenset({f"{value}.{name}"})
                out.outside = frozenset({f"{body}.{name}"})
            elif kind in v.COLLECTION + v.ITEMS_OF + v.HOLDER_OF:
                out.collections = frozenset({value})
        out.needs_flow = bool(out.cells or out.attributes or out.members or out.spreads or kind == v.HOLDER_OF)
        return out

    def _on_module(self, out: Lookup, module: str, name: str) -> None:
        found = self.names.exported(module, name)
        self._add(out, found, "", is_override=False)
        out.is_known = v.OPEN not in found.values
        out.missing = found.missing or None
        if "\0" not in module:
            out.fields |= {f"{v.VARIABLE_CELL}{module}::{name}"}
            if not found.definitions and not found.values:
                out.cells |= out.fields

    def _on_shape(self, out: Lookup, kind: str, holder: str, name: str) -> None:
        semantics = self.semantics(holder)
        if name == semantics.class_member and kind in v.INSTANCE + v.SUBINSTANCE:
            out.values = out.declared = v.classes(frozenset({kind + holder}))
            out.is_known = True
            return
        if name == semantics.prototype_member and kind in _ON_CLASS:
            out.values = out.declared = frozenset({v.INSTANCE + holder})
            out.is_known = True
            return
        lineage = self.lineage(holder)
        is_declared = self._inherit(out, lineage, kind, name, is_override=False)
        if kind in v.SUBINSTANCE + v.SUBCLASS:
            self.memo.reads.update((memo.BELOW + holder, f"{memo.KIN}{holder}\0{name}"))
            for owner in self.hierarchy.kin(holder).get(name, ()):
                self._inherit(out, (owner,), kind, name, is_override=True)
        if kind == v.OBJECT or kind == v.FUNCTION:
            out.spreads = frozenset({v.SPREAD_CELL + holder})
        if is_declared:
            return
        # What other code sets on an instance is kept with the topmost class, where all its kin will look.
        shared = f"{v.VARIABLE_CELL}{lineage[-1]}.{name}"
        is_below = bool(out.values or out.cells or out.attributes or out.properties)
        out.cells |= {shared}
        out.fields |= {shared}
        if not is_below:
            self._undeclared(out, kind, holder, name, semantics)

    def _undeclared(self, out: Lookup, kind: str, holder: str, name: str, semantics: Semantics) -> None:
        opaque = self.opaque_bases(holder)
        fallback = semantics.missing_member_method
        if fallback and kind not in _ON_CLASS and not semantics.is_special(name):
            methods = Lookup()
            self._inherit(methods, self.lineage(holder), kind, fallback, is_override=False)
            out.fallbacks = methods.values
        if out.fallbacks or v.UNKNOWN in opaque:
            out.values |= v.ONLY_OPEN
        elif opaque or kind == v.FUNCTION:
            out.values |= v.ONLY_EXTERNAL
            out.is_outside = True
            if opaque and name in semantics.collection_methods:
                out.collections = frozenset({v.COLLECTION + self.lineage(holder)[-1]})
        elif not semantics.is_special(name):
            if any(self.world.is_partial(self.world.split(owner)[0]) for owner in self.lineage(holder)):
                out.values |= v.ONLY_OPEN
            else:
                out.missing = ((holder, name, ""),)
            self.memo.reads.update(memo.FILE + self.world.split(owner)[0] for owner in self.lineage(holder))

    def _on_super(self, out: Lookup, kind: str, holder: str, name: str) -> None:
        self.memo.reads.update((memo.LINEAGE + holder, memo.BELOW + holder))
        own, *mixed = self.hierarchy.successors(holder)
        is_declared = self._inherit(out, own, kind, name, is_override=False)
        if not any([self._inherit(out, other, kind, name, is_override=True) for other in mixed]) and not is_declared:  # noqa: C419
            out.values, out.is_outside = frozenset({f"{v.EXTERNAL}super.{name}"}), True
            if own and not self.opaque_bases(holder) and not self.semantics(holder).is_special(name):
                out.missing = ((own[0], name, ""),)

    def _inherit(self, out: Lookup, owners: Iterable[str], kind: str, name: str, *, is_override: bool) -> bool:
        """Add the first definition of a member along a lineage, and every field of that name."""
        is_declared = is_defined = False
        for owner in owners:
            found = self.names.own_member(owner, name)
            if found is None:
                continue
            if not is_declared and not is_override:
                out.fields |= {cell for cell in found.cells if cell.startswith(v.VARIABLE_CELL + owner)}
            if not is_defined:
                self._add(out, found, kind, is_override=is_override)
                out.is_known |= not self.names.is_interface(owner)
            elif not found.definitions:
                out.cells |= set(found.cells)
            is_declared, is_defined = True, is_defined or bool(found.definitions)
        return is_declared

    def _add(self, out: Lookup, found: Found, kind: str, *, is_override: bool) -> None:
        """`kind` is the holder's, or "" for a module."""
        values, properties = set(), set()
        for value in found.values:
            signature = self.names.signature(value[1:]) if kind and value[0] == v.FUNCTION else None
            traits = signature.traits if signature else 0
            on_class = kind in _ON_CLASS
            if traits & Trait.PROPERTY and (not on_class or traits & (Trait.CLASS_METHOD | Trait.STATIC)):
                properties.add(v.BOUND + value[1:])
            elif traits & Trait.TAKES_RECEIVER and (not on_class or traits & Trait.CLASS_METHOD):
                values.add(v.BOUND + value[1:])
            else:
                values.add(value)
        named = {value[1:] for value in found.values}.intersection(found.definitions)
        variables = set(found.definitions) - named
        out.values |= values
        out.properties |= properties
        out.methods |= named - {value[1:] for value in properties}
        out.variables |= variables
        out.outside |= set(found.outside)
        out.members += found.members
        if kind and variables:
            out.attributes |= set(found.cells)
        else:
            out.cells |= set(found.cells)
        if is_override:
            out.overrides |= set(found.definitions)
        else:
            out.declared |= values | properties
