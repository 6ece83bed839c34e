"""The class hierarchy: which classes inherit from which, and in what order members are looked up.

A test's subclass is never counted below a production class: production code does not depend on its tests.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import filterfalse

from msgspec import Struct

from aftershock.link.resolve import values as v
from aftershock.link.resolve.memo import CyclicTable, Derived, Memo
from aftershock.link.resolve.names import Names
from aftershock.link.resolve.world import NO_OUTLINE, World
from aftershock.model.facts import Ref
from aftershock.model.graph.traversal import breadth_first


class Parents(Struct, frozen=True, array_like=True, gc=False):
    bases: tuple[str, ...]
    implements: tuple[str, ...]
    outside: tuple[str, ...]
    """The dotted names of its bases from outside the repository; "?" for one that cannot be named."""


NO_PARENTS = Parents((), (), ())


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
        self._belows = Derived(self._below)
        self._kins = Derived(self._kin)
        self.successors = Derived(self._successors).__getitem__

    def extend(self, tests: Iterable[Mapping[str, Parents]]) -> None:
        """Add the classes of tests, which alters no answer about production code."""
        for parents in tests:
            self.parents |= parents
        self.__dict__.pop("_children", None)

    def lineage(self, holder: str) -> tuple[str, ...]:
        """A class and those that it inherits from, in lookup order."""
        return self._lineages[holder,][0] if holder in self.parents else (holder,)

    def outside_bases(self, holder: str) -> list[str]:
        return [base for owner in self.lineage(holder) for base in self.parents.get(owner, NO_PARENTS).outside]

    def below(self, holder: str) -> list[str]:
        """The classes that inherit from or implement one, at any depth."""
        return self._belows[holder] if holder in self._children else []

    def kin(self, holder: str) -> Mapping[str, list[str]]:
        """For each member name, the classes that may supply it to those below a class, in place of its own."""
        return self._kins[holder] if holder in self._children else {}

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
        # Keeping each class's last place gives Python's order for all but contrived hierarchies.
        chain = [owner for base in self.parents[holder].bases for owner in self.lineage(base) if owner != holder]
        return (holder, *reversed(dict.fromkeys(reversed(chain))))

    def _below(self, holder: str) -> list[str]:
        below, is_in_tests = self.all_below([holder]) - {holder}, self.world.is_in_tests
        return sorted(below if is_in_tests(holder) else filterfalse(is_in_tests, below))

    def _kin(self, holder: str) -> Mapping[str, list[str]]:
        suppliers: dict[str, set[str]] = defaultdict(set)
        own = set(self.lineage(holder))
        below = self.below(holder)
        counted = {holder, *below}
        for child in below:
            bases = self.parents[child].bases
            # With one base, which is counted itself, a class adds only its own members.
            owners = (child,) if len(bases) == 1 and bases[0] in counted else self.lineage(child)
            supplied: set[str] = set()
            for owner in owners:
                fresh = self.members[owner] - supplied
                supplied |= fresh
                for name in fresh if owner not in own else ():
                    suppliers[name].add(owner)
        return {name: sorted(owners) for name, owners in suppliers.items()}

    def _successors(self, holder: str) -> list[tuple[str, ...]]:
        """What `super` may search from a class: its own bases first, then what mixing puts after it."""
        lineages = (self.lineage(child) for child in self.below(holder) if len(self.parents[child].bases) > 1)
        mixed = {lineage[lineage.index(holder) + 1 :] for lineage in lineages if holder in lineage}
        own = self.lineage(holder)[1:]
        return [own, *sorted(mixed - {own})]

    def _members(self, holder: str) -> frozenset[str]:
        path, name = self.world.split(holder)
        shape = (self.world.outline(path) or NO_OUTLINE).shapes.get(name)
        return frozenset(shape.members) if shape else v.NO_VALUES
