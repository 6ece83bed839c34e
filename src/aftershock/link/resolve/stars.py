"""Which of the modules behind a star import may supply a name, without a visit to each.

This is reachability on bit sets, over the part of the graph of star imports that has been asked about. Answers record
no reads: `Names` does that, with one key for a name.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

from aftershock.link.resolve.world import NO_OUTLINE, World
from aftershock.model.bits import numbers_in
from aftershock.model.graph.traversal import postorder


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
        self._modules: list[str] = []
        """By bit."""
        self._behind: dict[str, int] = {}
        """By module, itself and all whose names it passes on."""
        self._targets: dict[str, _Targets] = {}
        self._offerers: dict[str, int] = {}
        self._new_offerers: dict[str, list[int]] = defaultdict(list)
        """Most names are never asked for, and a bit set for each would take quadratic room."""

    def suppliers(self, module: str, name: str) -> list[str]:
        """Where to look for a name that a module has only through its stars, in their order."""
        if module not in self._targets:
            self._targets[module] = self._read(star_targets(self._world, module))
        for bit in self._new_offerers.pop(name, ()):
            self._offerers[name] = self._offerers.get(name, 0) | 1 << bit
        places, nested, behind = self._targets[module]
        found = self._offerers.get(name, 0) & behind
        if found.bit_count() < 2:
            return [self._modules[found.bit_length() - 1]] if found else []
        # One may hide another, so they are searched a step at a time.
        offerers = map(self._modules.__getitem__, numbers_in(found))
        near = places if found.bit_count() >= len(places) else {*nested, *filter(places.__contains__, offerers)}
        return sorted((it for it in near if self._behind[it] & found), key=places.__getitem__)

    def _read(self, targets: list[str]) -> _Targets:
        world, behind = self._world, self._behind
        order = postorder(targets, lambda it: () if it in behind else passed_on(world, it))
        new = {it: passed_on(world, it) for it in order if it not in behind}
        for bit, module in enumerate(new, len(self._modules)):
            self._modules.append(module)
            behind[module] = 1 << bit
            for name in offered(world, module):
                self._new_offerers[name].append(bit)
        is_growing = True
        while is_growing:  # only a cycle needs more than one pass
            is_growing = False
            for module, inner in new.items():
                grown = behind[module] | self._behind_all(inner)
                is_growing |= grown != behind[module]
                behind[module] = grown
        places = {it: place for place, it in enumerate(dict.fromkeys(targets))}
        return _Targets(places, [it for it in places if behind[it].bit_count() > 1], self._behind_all(targets))

    def _behind_all(self, modules: list[str]) -> int:
        return reduce(or_, map(self._behind.__getitem__, modules), 0)
