"""The class hierarchy: which classes inherit from which, and in what order members are looked up.

A test's subclass is never counted below a production class: production code does not depend on its tests.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import filterfalse
from typing import Final

from msgspec import Struct

from aftershock.link.resolve import values as v
from aftershock.link.resolve.memo import CyclicTable, Derived, Memo
from aftershock.link.resolve.names import Names
from aftershock.link.resolve.reach import Reach
from aftershock.link.resolve.world import NO_OUTLINE, World
from aftershock.model.facts import Ref, part_key
from aftershock.model.graph.traversal import breadth_first, grouped


class Parents(Struct, frozen=True, array_like=True, gc=False):
    bases: tuple[str, ...]
    implements: tuple[str, ...]
    outside: tuple[str, ...]
    """The dotted names of its bases from outside the repository; "?" for one that cannot be named."""


NO_PARENTS = Parents((), (), ())
_SHORT: Final = 16
"""A lineage that is no longer is quicker to search than to index."""
_MIXES: Final = " mixes"
"""Stands among the names of a class that has several bases."""


def resolve_parents(names: Names, path: str) -> dict[str, Parents]:
    """The parents of each class of a file that has any."""

    def resolve(own: str, refs: Iterable[Ref]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        inside, outside = list[str](), list[str]()
        for ref in refs:
            found = names.ref(path, ref).values if ref else v.NO_VALUES
            classes = sorted(base for base in v.subjects(v.CLASS + v.FUNCTION, found) if base != own)
            external = sorted(filter(None, v.subjects(v.EXTERNAL, found)))
            inside += classes
            outside += external if classes or external else [v.UNKNOWN]
        return tuple(inside), tuple(outside)

    parents = {}
    for name, shape in (names.world.outline(path) or NO_OUTLINE).shapes.items():
        if shape.bases or shape.implements:
            own = f"{path}::{name}"
            bases, outside = resolve(own, shape.bases)
            parents[own] = Parents(bases, resolve(own, shape.implements)[0], outside)
    return parents


class Hierarchy:
    """Answers here record no reads: `Members` does that, with one key for a whole answer."""

    def __init__(self, world: World, parents: dict[str, Parents]) -> None:
        self.world = world
        self.parents = parents
        self.members = Derived(self._members)
        """The names that each class itself declares."""
        self._lineages = CyclicTable[tuple[str, ...]](Memo(), self._lineage, ())
        self.outside_bases = Derived(self._outside_bases).__getitem__
        self.names_below = Derived(self._names_below).__getitem__
        """Of the members that the classes below one may add."""
        self.mixed_after = Derived(self._mixed_after).__getitem__
        """What `super` may search from a class besides its own bases, where a class below mixes others in."""
        self._supplies, self._last_steps = Derived(self._supplied), Derived(self._last_steps_in)
        self._upwards = Reach(lambda it: self.parents.get(it, NO_PARENTS).bases, self._members_and_parts)
        self._downwards = Derived(self._reach_below)
        """By whether tests are counted."""

    def extend(self, tests: Iterable[Mapping[str, Parents]]) -> None:
        """Add the classes of tests, which alters no answer about production code."""
        for parents in tests:
            self.parents |= parents
        self.__dict__.pop("_children", None)
        self._downwards.pop(True, None)

    def lineage(self, holder: str) -> tuple[str, ...]:
        """A class and those that it inherits from, in lookup order."""
        return self._lineages[holder,][0] if holder in self.parents else (holder,)

    def sole_base(self, holder: str) -> str:
        """The class whose lineage is all the rest of one's own, if there is any. Answers build on those about it."""
        bases = self.parents.get(holder, NO_PARENTS).bases
        return bases[0] if len(bases) == 1 and len(self.lineage(bases[0])) < len(self.lineage(holder)) else ""

    def declarers(self, holder: str, name: str) -> Sequence[str]:
        """The classes in one's lineage that declare a name, in lookup order."""
        lineage, members = self.lineage(holder), self.members
        if len(lineage) <= _SHORT:
            return [owner for owner in lineage if name in members[owner]]
        return self._in_lineage(holder, name)

    def having_part(self, holder: str, name: str) -> Sequence[str]:
        """Likewise, those that have a part of that name."""
        return self._in_lineage(holder, part_key("", name))

    def overriders(self, holder: str, name: str) -> list[str]:
        """The classes that may supply a member to those below a class, in place of its own."""
        owners = {self._supplies[child][name] for child in self._below(holder, name)}
        return sorted(owners.difference(self.declarers(holder, name))) if owners else []

    def all_below(self, holders: Iterable[str]) -> set[str]:
        """Some classes and all that are below them, tests too."""
        return {*breadth_first(holders, lambda holder: self._children.get(holder, ()))}

    def watchers(self, holders: Iterable[str]) -> set[str]:
        """The classes that have one of these, or a class that inherits from one, at or below them."""
        below, is_in_tests = self.all_below(holders), self.world.is_in_tests
        above_production = breadth_first([holder for holder in below if not is_in_tests(holder)], self._above)
        return {*above_production, *filter(is_in_tests, breadth_first(filter(is_in_tests, below), self._above))}

    def _above(self, holder: str) -> tuple[str, ...]:
        parents = self.parents.get(holder, NO_PARENTS)
        return parents.bases + parents.implements

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children = defaultdict(list)
        for holder in self.parents:
            for parent in self._above(holder):
                children[parent].append(holder)
        return dict(children)

    def _lineage(self, holder: str) -> tuple[str, ...]:
        bases = self.parents[holder].bases
        if len(bases) == 1:
            above = self.lineage(bases[0])
            return (holder, *(above if holder not in above else filter(holder.__ne__, above)))
        # Keeping each class's last place gives Python's order for all but contrived hierarchies.
        chain = [owner for base in bases for owner in self.lineage(base) if owner != holder]
        return (holder, *reversed(dict.fromkeys(reversed(chain))))

    def _in_lineage(self, holder: str, name: str) -> Sequence[str]:
        reach = self._upwards
        found = reach.nodes(reach.having(name, reach.of(holder)))
        return found if len(found) < 2 else [*filter({*found}.__contains__, self.lineage(holder))]

    def _members_and_parts(self, holder: str) -> Iterable[str]:
        path, shape = self.world.split(holder)
        return (*self.members[holder], *self._last_steps[path].get(shape, ()))

    def _last_steps_in(self, path: str) -> Mapping[str, list[str]]:
        """By shape, the rest of the keys of its parts."""
        steps = (key.rpartition(".<") for key in (self.world.outline(path) or NO_OUTLINE).symbols)
        return grouped((shape, mark + rest) for shape, mark, rest in steps if mark)

    def _outside_bases(self, holder: str) -> list[str]:
        if base := self.sole_base(holder):
            return [*self.parents[holder].outside, *self.outside_bases(base)]
        return [base for owner in self.lineage(holder) for base in self.parents.get(owner, NO_PARENTS).outside]

    def _below(self, holder: str, name: str) -> list[str]:
        """The classes that inherit from or implement one, at any depth, and whose `_supplies` have a name."""
        if holder not in self._children:
            return []
        reach = self._downwards[self.world.is_in_tests(holder)]
        return [it for it in reach.nodes(reach.having(name, reach.of(holder))) if it != holder]

    def _reach_below(self, with_tests: bool) -> Reach:
        def names(holder: str) -> Iterable[str]:
            is_counted = holder in self.parents and (with_tests or not self.world.is_in_tests(holder))
            return self._supplies[holder] if is_counted else ()

        return Reach(lambda holder: self._children.get(holder, ()), names)

    def _supplied(self, holder: str) -> dict[str, str]:
        """By name, the class from which one has a member, unless that is just what a class above it would have."""
        parents, is_in_tests = self.parents[holder], self.world.is_in_tests
        is_plain = self.sole_base(holder) and not parents.implements
        is_plain = is_plain and is_in_tests(holder) >= is_in_tests(parents.bases[0])
        owners = (holder,) if is_plain else self.lineage(holder)
        supplied = {name: owner for owner in reversed(owners) for name in self.members[owner]}
        return supplied | {_MIXES: holder} if len(parents.bases) > 1 else supplied

    def _names_below(self, holder: str) -> set[str]:
        below = self.all_below([holder]) - {holder}
        counted = below if self.world.is_in_tests(holder) else filterfalse(self.world.is_in_tests, below)
        return set[str]().union(*map(self._supplies.__getitem__, counted)) - {_MIXES}

    def _mixed_after(self, holder: str) -> list[tuple[str, ...]]:
        lineages = map(self.lineage, self._below(holder, _MIXES))
        mixed = {lineage[lineage.index(holder) + 1 :] for lineage in lineages if holder in lineage}
        return sorted(mixed - {self.lineage(holder)[1:]}) if mixed else []

    def _members(self, holder: str) -> frozenset[str]:
        path, name = self.world.split(holder)
        shape = (self.world.outline(path) or NO_OUTLINE).shapes.get(name)
        return frozenset(shape.members) if shape else v.NO_VALUES
