"""Which of the modules behind a star import may supply a name.

Answers here record no reads: `Names` does that, with one key for a name.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from aftershock.link.resolve.memo import Derived
from aftershock.link.resolve.reach import Reach
from aftershock.link.resolve.world import NO_OUTLINE, World


def star_targets(world: World, module: str) -> list[str]:
    return [world.target(module, specifier) for specifier in (world.outline(module) or NO_OUTLINE).stars]


def passed_on(world: World, module: str) -> list[str]:
    """The modules whose names a star import of this one gets too, whatever they are."""
    return star_targets(world, module) if (world.outline(module) or NO_OUTLINE).public is None else []


def offered(world: World, module: str) -> Iterator[str]:
    """The other names that such an import may get."""
    outline = world.outline(module) or NO_OUTLINE
    if outline.public is not None:
        yield from outline.public
    else:
        yield from outline.symbols if outline.exports is None else outline.exports
        yield from world.submodules(module)


class _Targets(NamedTuple):
    """Those of one module's star imports."""

    places: dict[str, int]
    nested: list[str]
    """Those that pass names on."""
    behind: int


class Stars:
    def __init__(self, world: World) -> None:
        self._world = world
        self._reach = Reach(partial(passed_on, world), partial(offered, world))
        self._targets = Derived(self._targets_of)

    def suppliers(self, module: str, name: str) -> list[str]:
        """Where to look for a name that a module has only through its stars, in their order."""
        reach, (places, nested, behind) = self._reach, self._targets[module]
        found = reach.having(name, behind)
        if found.bit_count() < 2:
            return reach.nodes(found)
        # One may hide another, so they are searched a step at a time.
        near = places if found.bit_count() >= len(places) else {*nested, *(places.keys() & reach.nodes(found))}
        return sorted((it for it in near if reach.of(it) & found), key=places.__getitem__)

    def _targets_of(self, module: str) -> _Targets:
        places = {it: place for place, it in enumerate(dict.fromkeys(star_targets(self._world, module)))}
        return _Targets(places, [it for it in places if passed_on(self._world, it)], self._reach.of_all(places))
