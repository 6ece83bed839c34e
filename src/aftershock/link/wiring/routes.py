"""The published routes of a channel, each with the prefixes that its router is mounted under.

These are functions of cells' values alone, so thousands of requests can share one answer.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Final, NamedTuple

from aftershock.languages.common import topics
from aftershock.link.resolve import values as v
from aftershock.link.resolve.values import Value, Values
from aftershock.link.wiring import patterns
from aftershock.link.wiring.patterns import Rank, Segments
from aftershock.model.facts import ANY_REST

_MAX_NESTING: Final = 8
_AROUND: Final = ((topics.ALWAYS,), (topics.SOMETIMES,))


class Route(NamedTuple):
    verbs: Segments
    segments: Segments
    wholes: tuple[Segments, ...]
    """The segments with their prefixes, for each place where its router is mounted."""
    handler: Value
    in_tests: bool

    @property
    def is_around(self) -> bool:
        """Whether it runs beside the best route, as middleware does."""
        return self.verbs in _AROUND


class Match(NamedTuple):
    rank: Rank
    is_sure: bool
    """Whether it rests on all that is known of the route's prefixes."""
    route: Route
    may_be_whole: bool
    """Whether the route may cover all of the address, and not just its end."""


def entry(pattern: str, router: str, handler: str, *, in_tests: bool) -> Value:
    """A route as a value. For a mount, the handler is the router that is mounted."""
    return v.make(v.PUBLISHED, f"{'test' if in_tests else ''}\0{pattern}\0{router}\0{handler}")


@lru_cache(maxsize=4096)
def routes(entries: Values, mounts: Values) -> tuple[Route, ...]:
    parents = _parents(mounts)
    found = []
    for in_tests, pattern, router, handler in _placed(entries):
        verbs, segments = patterns.parse(pattern)
        wholes = tuple(dict.fromkeys(_mounted(parents, router, segments, ())))
        found.append(Route(verbs, segments, wholes, Value(handler), bool(in_tests)))
    return tuple(found)


@lru_cache(maxsize=4096)
def around(entries: Values, mounts: Values) -> tuple[Route, ...]:
    return tuple(route for route in routes(entries, mounts) if route.is_around)


@lru_cache(maxsize=16384)
def matches(entries: Values, mounts: Values, verb: str, address: Segments) -> tuple[Match, ...]:
    index = _by_last_literal(entries, mounts)
    candidates = {route for key in ("", *address) for route in index.get(key, ())}
    return tuple(match for route in candidates if (match := _match(route, verb, address)))


@lru_cache(maxsize=16384)
def filled(entries: Values, mounts: Values, verb: str, address: Segments) -> tuple[Route, ...]:
    """The routes that fit if a computed segment of the address is their last fixed one."""
    index = _by_last_literal(entries, mounts, 1)
    candidates = {route for key in patterns.literals(address) for route in index.get(key, ())}
    found = (match for route in candidates if (match := _match(route, verb, address)))
    return tuple(it.route for it in found if it.is_sure and it.may_be_whole and not _is_named(it.route, address))


def _is_named(route: Route, address: Segments) -> bool:
    return patterns.literals(route.segments)[-1] in address


@lru_cache(maxsize=4096)
def _by_last_literal(entries: Values, mounts: Values, skipped: int = 0) -> dict[str, list[Route]]:
    index: dict[str, list[Route]] = {}
    for route in routes(entries, mounts):
        for whole in route.wholes if not route.is_around else ():
            index.setdefault(("", "", *patterns.literals(whole))[-1 - skipped], []).append(route)
    return index


def _match(route: Route, verb: str, address: Segments) -> Match | None:
    if route.verbs and verb and verb not in route.verbs and not (verb == "HEAD" and "GET" in route.verbs):
        return None
    ranks = [
        rank
        for whole in route.wholes
        if (rank := patterns.fit(whole, address)) and (rank[:2] > (0, False) or whole[:1] == (ANY_REST,))
    ]
    if ranks:
        is_loose = any(each[:1] == (ANY_REST,) for each in (address, *route.wholes))
        return Match(max(ranks), max(ranks)[:2] > (0, False), route, is_loose or any(rank[1] for rank in ranks))
    rank = patterns.fit(route.segments, address)  # a prefix between those that we know may be missing
    return Match((rank[0], False, rank[2]), False, route, False) if rank and rank[0] else None


def _placed(entries: Values) -> list[list[str]]:
    """What was published before its router was known is put down to its file, and cannot be taken back."""
    rows = [entry[1:].split("\0", 3) for entry in sorted(entries) if entry != v.UNKNOWN]
    placed = {(pattern, handler) for _, pattern, router, handler in rows if router[:1] != v.MODULE}
    return [row for row in rows if row[2][:1] != v.MODULE or (row[1], row[3]) not in placed]


@lru_cache(maxsize=16)
def _parents(mounts: Values) -> dict[str, list[tuple[Segments, str]]]:
    parents: dict[str, list[tuple[Segments, str]]] = {}
    for _, pattern, router, child in _placed(mounts):
        parents.setdefault(child, []).append((patterns.parse(pattern)[1], router))
    return parents


def _mounted(
    parents: dict[str, list[tuple[Segments, str]]], router: str, segments: Segments, below: tuple[str, ...]
) -> Iterator[Segments]:
    is_object = router.startswith(v.OBJECT)
    if is_object:
        segments = patterns.joined(patterns.parse(router.partition(topics.ROUTER)[2])[1], segments)
    mounts = [(prefix, parent) for prefix, parent in parents.get(router, ()) if parent not in (router, *below)]
    is_root = not is_object or topics.ROOT in router
    if not mounts or len(below) == _MAX_NESTING:
        # A router that we do not see mounted may be anywhere.
        yield segments if is_root or below else patterns.joined((ANY_REST,), segments)
        return
    if is_object and is_root:
        yield segments  # a test may give its client the inner application
    for prefix, parent in mounts:
        yield from _mounted(parents, parent, patterns.joined(prefix, segments), (router, *below))
