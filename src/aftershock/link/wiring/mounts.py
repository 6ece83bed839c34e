"""The prefixes that a router's routes gain: its own, and those of all that it is mounted under."""

from collections.abc import Callable, Iterable, Iterator
from typing import Final

from aftershock.model.graph.traversal import grouped
from aftershock.model.wiring import Mount, Router
from aftershock.model.wiring.routes import ANYWHERE, Route

_MAX_NESTING: Final = 8
_MAX_PLACES: Final = 16
"""Routers that are each mounted several times multiply. The shortest prefixes are kept."""


class Mounts:
    def __init__(
        self, mounts: Iterable[Mount], fill: Callable[[Route], Route] = lambda route: route, *, for_tests: bool = False
    ) -> None:
        """`fill` completes a prefix that has a template. A test may give its client the outermost router as it is."""
        self._parents = grouped((mount.child.id, mount) for mount in mounts if mount.child.id != mount.parent.id)
        self._fill, self._for_tests = fill, for_tests
        self._known: dict[tuple[str, int], list[Route]] = {}

    def place(self, route: Route, router: Router) -> list[Route]:
        """A route with its prefixes, for each place where its router is mounted."""
        return list(dict.fromkeys(route.below(prefix) for prefix in self._prefixes(router, 0)))

    def _prefixes(self, router: Router, depth: int) -> list[Route]:
        if (router.id, depth) not in self._known:
            found = sorted(set(self._search(router, depth)), key=lambda it: (len(it.segments), it.path, it.is_floating))
            self._known[router.id, depth] = found[:_MAX_PLACES]
        return self._known[router.id, depth]

    def _search(self, router: Router, depth: int) -> Iterator[Route]:
        own, mounts = self._fill(router.prefix), self._parents.get(router.id, ())
        if not mounts or depth == _MAX_NESTING:
            # A router that we do not see mounted may be anywhere.
            is_placed = (router.is_root and not mounts) or (self._for_tests and depth)
            yield own if is_placed else own.below(ANYWHERE)
            return
        for mount in mounts:
            prefix = self._fill(mount.prefix)
            inner = prefix if mount.replaces_prefix else own.below(prefix)
            yield from (inner.below(outer) for outer in self._prefixes(mount.parent, depth + 1))
