"""Routes, and the matching of an address against one.

Either may lack a start that is set where we cannot see it, so `alignments` lays the two side by side from their
ends. There are two ways to judge an alignment. `lenient_fit` is for a test's request, and errs towards too many
matches, since a missed one would leave the test unselected. `strict_fit` is for a call from another program, and errs
towards too few, since a wrong one could invent a break.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Final, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from aftershock.model.wiring.text import HOLE, Text

ANY_SEGMENT: Final = "*"
"""In a route, a parameter. In an address, a segment that is computed."""
ANY_REST: Final = "**"
"""How `Route.path` spells an unknown start, or an open end."""
VERBS: Final = frozenset({"get", "post", "put", "patch", "delete", "head", "options"})

_ORIGIN: Final = re.compile(rf"\A[a-z{HOLE}]+://[^/]*")
_PATH_END: Final = re.compile(r"[?#]")
_LITERAL: Final = re.compile(r"[\w.@~%,=-]+")
_TAKES_REST: Final = re.compile(r".*(<path:|:path\}|\*).*|:\w+[?+]")
_GATEWAY: Final = re.compile(r"api|rest|backend|v\d+(\.\d+)?")

Segments = tuple[str, ...]


class Route(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """What a handler is declared for, or the address that a request names. A command line or a name is one too."""

    segments: Segments = ()
    verbs: tuple[str, ...] = ()
    """In capitals. Empty for any verb, or for one that is not known."""
    is_floating: bool = False
    """Whether unknown segments may come first."""
    is_open: bool = False
    """Whether any further segments may follow."""
    template: Text | None = None
    """The path as it is written, where other files may supply the parts that its own file does not show."""

    @classmethod
    def parse(cls, path: str, verbs: Iterable[str] = (), template: Text | None = None) -> "Route":
        """A declared path, such as `/users/<int:id>`, `/users/{id}` or `/users/:id`."""
        segments: list[str] = []
        is_floating = is_open = False
        for segment in filter(None, path.split("/")):
            if is_open := bool(_TAKES_REST.fullmatch(segment)):
                segments += () if segment.endswith("?") else (ANY_SEGMENT,)
                break
            if HOLE in segment:  # it may hold any number of segments, so only what follows is known
                segments, is_floating = [], True
            else:
                segments.append(segment if _LITERAL.fullmatch(segment) else ANY_SEGMENT)
        return cls(tuple(segments), _capitals(verbs), is_floating, is_open, template)

    @classmethod
    def of_url(cls, url: str, verb: str = "") -> "Route":
        """The address that a URL names."""
        path = _PATH_END.split(_ORIGIN.sub("", url), maxsplit=1)[0]
        segments = path.split("/")
        if is_floating := path.startswith(HOLE):
            segments[0] = segments[0].rpartition(HOLE)[2]
        known = tuple(ANY_SEGMENT if HOLE in segment else segment for segment in segments if segment)
        return cls(known, _capitals([verb]), is_floating)

    @classmethod
    def of_path(cls, path: str, verbs: tuple[str, ...] = ()) -> "Route":
        """The inverse of `path`."""
        segments = tuple(filter(None, path.split("/")))
        is_floating = segments[:1] == (ANY_REST,)
        is_open = segments[is_floating:][-1:] == (ANY_REST,)
        return cls(segments[is_floating : len(segments) - is_open], verbs, is_floating, is_open)

    @property
    def path(self) -> str:
        """As reports, evidence and surfaces spell it: `/**/refunds/*`."""
        return "/" + "/".join((*[ANY_REST] * self.is_floating, *self.segments, *[ANY_REST] * self.is_open))

    @property
    def literals(self) -> list[str]:
        return [segment for segment in self.segments if segment != ANY_SEGMENT]

    def below(self, prefix: "Route") -> "Route":
        """With a prefix before it. Nothing can go before a route whose own start is unknown."""
        if self.is_floating:
            return self
        is_floating = prefix.is_floating or (prefix.is_open and not prefix.segments)
        return replace(self, segments=prefix.segments + self.segments, is_floating=is_floating)


ROOT: Final = Route()
ANYWHERE: Final = Route(is_floating=True)


def _capitals(verbs: Iterable[str]) -> tuple[str, ...]:
    return tuple(verb.upper() for verb in verbs if verb)


class Alignment(NamedTuple):
    pairs: list[tuple[str, str]]
    """The segments of the route and of the address that meet."""
    agreed: list[str]
    """The literal segments that the two have in common."""
    unsent: Segments
    """The start of the route, which the address lacks."""
    unrouted: Segments
    """The start of the address, which the route lacks."""


def alignments(route: Route, address: Route) -> Iterator[Alignment]:
    """Each way to lay a route along an address so that neither their verbs nor their segments clash."""
    accepted = (*route.verbs, "HEAD") if "GET" in route.verbs else route.verbs
    if accepted and address.verbs and not any(verb in accepted for verb in address.verbs):
        return
    wanted, given = route.segments, address.segments + (ANY_SEGMENT,) * address.is_open
    for end in range(len(given) + 1) if route.is_open else (len(given),):
        shared = min(len(wanted), end)
        pairs = list(zip(wanted[len(wanted) - shared :], given[end - shared : end], strict=True))
        if all(want == got or ANY_SEGMENT in (want, got) for want, got in pairs):
            agreed = [want for want, got in pairs if want == got != ANY_SEGMENT]
            yield Alignment(pairs, agreed, wanted[: len(wanted) - shared], given[: end - shared])


class Fit(NamedTuple):
    """How well a route fits an address. The greater is the better."""

    agreed: int
    """How many literal segments agree."""
    is_spelled: bool
    """Whether the address shows each segment that the route spells out."""
    is_whole: bool
    """Whether no segment of either is left over."""
    is_closed: bool
    """Whether the route has a fixed end."""
    gateways: int = 0
    """How many gateway segments agree, where those are not counted among the others."""

    @property
    def is_telling(self) -> bool:
        """Whether there is more to it than a route of wildcards that fits the end of any address."""
        return bool(self.agreed) or self.is_whole


@lru_cache(maxsize=16384)  # the solver asks again in each round that adds a route
def lenient_fit(route: Route, address: Route) -> Fit | None:
    """The route may be mounted below any prefix, and a computed segment is taken to spell what the route has there."""
    fits = []
    for _, agreed, unsent, unrouted in alignments(route, address):
        if (address.is_floating or not unsent) and (agreed or not route.literals):
            is_placed = not route.is_floating or (address.is_floating and bool(agreed))
            fits.append(Fit(len(agreed), True, is_placed and not unsent and not unrouted, not route.is_open))
    return max(fits, default=None)


def strict_fit(route: Route, address: Route) -> Fit | None:
    """The two must share a segment that is no gateway, and only gateways or an unknown start may be left over."""
    fits = []
    for pairs, agreed, unsent, unrouted in alignments(route, address):
        gateways, only_lacks_gateways = sum(map(is_gateway, agreed)), all(map(is_gateway, unsent))
        if len(agreed) == gateways or (pairs[0][0] == ANY_SEGMENT and is_gateway(pairs[0][1])):
            continue
        if ANY_SEGMENT in unsent or not (address.is_floating or only_lacks_gateways):
            continue
        if route.is_floating or all(map(is_gateway, unrouted)):
            is_spelled = only_lacks_gateways and all(want in (got, ANY_SEGMENT) for want, got in pairs)
            is_whole = not unsent and not unrouted
            fits.append(Fit(len(agreed) - gateways, is_spelled, is_whole, not route.is_open, gateways))
    return max(fits, default=None)


def coverage(route: Route, address: Route) -> Fit | None:
    """For an address that is complete: the route must take all of it, whatever its computed segments are."""
    fit = lenient_fit(route, address)
    return fit if fit and fit.is_whole and fit.agreed == len(route.literals) else None


@lru_cache(maxsize=4096)
def is_gateway(segment: str) -> bool:
    """Whether a proxy or a client's base URL may add or strip a segment, so that it tells no route from another."""
    return bool(_GATEWAY.fullmatch(segment))
