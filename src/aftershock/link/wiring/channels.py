"""The cells in which a namespace's declarations wait for its uses, and the routes that their values stand for.

A namespace has a cell for each key, such as a route's last literal segment, so a use depends on few declarations.
The functions at the end depend on cells' values alone, so thousands of requests can share one answer.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Final, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from aftershock.link.pointsto.context import Context
from aftershock.link.resolve import values as v
from aftershock.link.resolve.values import Value, Values
from aftershock.link.wiring.mounts import Mounts
from aftershock.model.bits import numbers_in
from aftershock.model.graph.traversal import grouped
from aftershock.model.samples import Sample, is_sample
from aftershock.model.wiring import Mount, Namespace, Role, Router
from aftershock.model.wiring.routes import ANY_SEGMENT, Fit, Route, lenient_fit

FUNCTIONS: Final = v.FUNCTION + v.BOUND
HANDLERS: Final = FUNCTIONS + v.CLASS + v.SUBCLASS + v.INSTANCE
"""The kinds of value that can be declared as a handler."""

# Keys that no segment can be, since they hold a slash.
AROUND: Final = "/around"  # middleware for all addresses
AFTER: Final = "/after "  # + the literal segment before a route's last
MOUNTS: Final = "/mounts"
ON: Final = "/on "  # + a group, for its commands
OWN: Final = "/own "  # + a test, for the routes that it declares for itself

HELD: Final = Namespace("held address")
"""Its keys are definitions, and its entries the addresses that those hold."""


class Entry(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """One declaration. For a mount, the handler is the router that is mounted."""

    route: Route
    router: Value = Value("")
    handler: Value = Value("")
    role: Role = Role.HANDLER
    in_tests: bool = False
    replaces_prefix: bool = False
    dispatches: bool = False

    @property
    def is_around(self) -> bool:
        """Whether it runs beside the best route, as middleware does."""
        return self.role in (Role.MIDDLEWARE, Role.FALLBACK)


_encode: Final = msgspec.json.Encoder().encode
_decode: Final = msgspec.json.Decoder(Entry).decode


class Channel:
    """One namespace, as the file at hand sees it."""

    def __init__(self, context: Context, namespace: Namespace) -> None:
        self._context = context
        is_apart = namespace.is_per_application and is_sample(context.unit.path, Sample.EXAMPLES, Sample.BENCHMARKS)
        self.scope = " of examples" if is_apart else ""
        self._cells = f"{v.CHANNEL_CELL}{namespace.name}{self.scope}:"

    def read(self, key: str) -> Values:
        return self._context.read(self._cells + key)

    def write(self, key: str, entries: Iterable[Entry]) -> None:
        if values := v.each(v.PUBLISHED, (_encode(entry).decode() for entry in entries)):
            self._context.put(self._cells + key, values)


@lru_cache(maxsize=4096)
def router_of(value: Value) -> Router | None:
    """What an object stands for, if a rule made it a router."""
    router = Router.decode(value) if v.kind(value) == v.OBJECT else None
    return router and replace(router, id=value)


def as_router(value: Value) -> Router:
    """A module or a group's function has no prefix of its own."""
    return (value and router_of(value)) or Router(value, is_root=True)


def definition_of(handler: Value) -> str:
    """An anonymous function is part of the definition around it."""
    return v.subject(handler).partition(".<anonymous>")[0]


class Placed(NamedTuple):
    entry: Entry
    wholes: tuple[Route, ...]
    """Its route with the prefixes, for each place where its router is mounted."""


class Match(NamedTuple):
    entry: Entry
    fit: Fit
    is_sure: bool
    """Whether it rests on all that is known of the route's prefixes."""
    may_be_whole: bool
    """Whether the route may cover all of the address, and not just its end."""


def entries_in(values: Values) -> list[Entry]:
    """What was declared before its router was known is put down to its file, and cannot be taken back."""
    entries = [_decode(encoded) for encoded in sorted(v.subjects(v.PUBLISHED, values))]
    on_routers = {(it.route, it.role, it.handler) for it in entries if not it.router.startswith(v.MODULE)}
    return [
        it for it in entries if not it.router.startswith(v.MODULE) or (it.route, it.role, it.handler) not in on_routers
    ]


@lru_cache(maxsize=4096)
def placed(values: Values, mounts: Values) -> tuple[Placed, ...]:
    place = _mounts(mounts).place
    return tuple(Placed(entry, tuple(place(entry.route, as_router(entry.router)))) for entry in entries_in(values))


@lru_cache(maxsize=4096)
def around(values: Values, mounts: Values) -> tuple[Placed, ...]:
    return tuple(each for each in placed(values, mounts) if each.entry.is_around)


@lru_cache(maxsize=16384)
def matches(values: Values, mounts: Values, address: Route) -> tuple[Match, ...]:
    return _matches(_by_literal(values, mounts, -1), ("", *address.segments), address)


@lru_cache(maxsize=16384)
def filled(values: Values, mounts: Values, address: Route) -> tuple[Entry, ...]:
    """The routes that fit if a computed segment of the address is their last literal one."""
    found = _matches(_by_literal(values, mounts, -2), address.literals, address)
    whole = (match.entry for match in found if match.is_sure and match.may_be_whole)
    return tuple(entry for entry in whole if entry.route.literals[-1] not in address.segments)


class _Routes:
    """Some routes, by the literal segments that they have at each distance from their end."""

    def __init__(self, routes: list[Placed]) -> None:
        self._routes = routes
        self._fixed: dict[int, int] = defaultdict(int)
        self._spelling: dict[tuple[int, str], int] = defaultdict(int)
        """Both hold bit sets of routes."""
        for number, (entry, _) in enumerate(routes):
            for distance, segment in enumerate(() if entry.route.is_open else reversed(entry.route.segments)):
                if segment != ANY_SEGMENT:
                    self._fixed[distance] |= 1 << number
                    self._spelling[distance, segment] |= 1 << number

    def agreeing(self, address: Route) -> Iterator[Placed]:
        """All but those whose own segments clash with those of an address."""
        left = (1 << len(self._routes)) - 1
        for distance, segment in enumerate(() if address.is_open else reversed(address.segments)):
            if segment != ANY_SEGMENT:
                left &= ~self._fixed.get(distance, 0) | self._spelling.get((distance, segment), 0)
        return map(self._routes.__getitem__, numbers_in(left))


def _matches(index: dict[str, _Routes], keys: Iterable[str], address: Route) -> tuple[Match, ...]:
    candidates = {each for key in keys if key in index for each in index[key].agreeing(address)}
    return tuple(match for each in candidates if (match := _match(each, address)))


@lru_cache(maxsize=4096)
def _by_literal(values: Values, mounts: Values, position: int) -> dict[str, _Routes]:
    routes = (each for each in placed(values, mounts) if not each.entry.is_around)
    groups = grouped((("", "", *whole.literals)[position], each) for each in routes for whole in each.wholes)
    return {key: _Routes(group) for key, group in groups.items()}


def _match(candidate: Placed, address: Route) -> Match | None:
    entry, wholes = candidate
    fits = [fit for it in wholes if (fit := lenient_fit(it, address)) and (fit.is_telling or it.is_floating)]
    if fits:
        may_be_whole = any(each.is_floating for each in (address, *wholes)) or any(fit.is_whole for fit in fits)
        return Match(entry, max(fits), max(fits).is_telling, may_be_whole)
    fit = lenient_fit(entry.route, address)  # a prefix between those that we know may be missing
    return Match(entry, fit._replace(is_whole=False), False, False) if fit and fit.agreed else None


@lru_cache(maxsize=16)
def _mounts(values: Values) -> Mounts:
    entries = entries_in(values)
    mounts = [Mount(as_router(it.handler), as_router(it.router), it.route, it.replaces_prefix) for it in entries]
    # A test may give its client an application that is mounted in another.
    applications = (router for it in entries if (router := router_of(it.handler)) and router.is_root)
    return Mounts([*mounts, *(Mount(each, Router("", is_root=True)) for each in applications)], for_tests=True)
