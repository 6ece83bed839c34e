"""Where code meets another program: the HTTP routes and event topics that it exposes or consumes.

They are matched by `strict_fit`, so an address must share a telling word with a route, and a vague one fits none.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Final, Literal

from msgspec import Struct

from aftershock.model.wiring.routes import ANY_REST, ANY_SEGMENT, Fit, Route, coverage, is_gateway, strict_fit

EndpointKind = Literal["api", "event"]
EndpointRole = Literal["exposes", "consumes"]

_WRITTEN: Final = re.compile(r"\s*(?:([A-Za-z]+(?:\s*[,|]\s*[A-Za-z]+)*)\s+)?(?:\w+://[^/]*)?([^?#]*)")
_REST: Final = re.compile(r"\*\*|\*\w+|<path:\w+>|\{\w+(:path|\.\.\.|\+)\}|\{\*\w*\}|\[\.\.\.\w+\]")
_PARAMETER: Final = re.compile(r"\A:|[{<\[*$]")
_NEARBY_HOST: Final = re.compile(r"[^.]*|.*\.(localhost|local|internal|svc)")

_route: Final = lru_cache(maxsize=16384)(Route.of_path)


class Endpoint(Struct, frozen=True, array_like=True, order=True, gc=False):
    """A route's handler or an event's publisher `exposes`; a route's client or an event's subscriber `consumes`."""

    kind: EndpointKind
    role: EndpointRole
    name: str
    """A topic, or a path with its prefixes: `/v2/refunds/*`. In a path `*` is a parameter, and `**` is a start
    that is not known or, at the end, any further segments."""
    verbs: tuple[str, ...]
    """In capitals. None stands for any, or for one that is not known."""
    definition: str
    line: int
    """In the definition's file."""
    host: str = ""
    """Of a call to an absolute URL, unless it is this machine or is computed."""

    def __str__(self) -> str:
        return f"{','.join(self.verbs)} {self.name}".lstrip()

    @property
    def is_public(self) -> bool:
        """Whether its host is outside the deployment, so that no route of the caller's own repository serves it."""
        return not _NEARBY_HOST.fullmatch(self.host)

    def is_sent_to(self, repo: str) -> bool:
        """Whether its host has a repository's name among its words. Anyone's public host may be called `api`."""
        name = plain(repo.rpartition("/")[2])
        return f"-{name}-" in f"-{plain(self.host)}-" and not (self.is_public and is_gateway(name))


def plain(name: str) -> str:
    """The same for `Acme_Money` and `acme-money`."""
    return re.sub(r"[-_.]+", "-", name.strip().lower())


def parse_path(text: str) -> tuple[tuple[str, ...], str]:
    """The verbs and the `Endpoint.name` of a path as people write it: `/v2/refunds/{id}` or `POST /x/:id`."""
    found = _WRITTEN.match(text)
    verbs, path = found.groups("") if found else ("", text)
    parts = [
        ANY_REST if _REST.fullmatch(part) else ANY_SEGMENT if _PARAMETER.search(part) else part
        for part in path.strip().split("/")
        if part
    ]
    return tuple(sorted({*re.findall(r"\w+", verbs.upper())} - {"ANY", "ALL"})), f"/{'/'.join(parts)}"


def written(kind: EndpointKind, role: EndpointRole, text: str) -> Endpoint:
    """What a person names, as in a system map. It has no definition."""
    verbs, name = parse_path(text) if kind == "api" else ((), text.strip())
    return Endpoint(kind, role, name, verbs, "", 0)


def serves(exposed: Endpoint, consumed: Endpoint) -> bool:
    """Whether the two can meet, on whatever host. `Exposed.serving` also knows whether another fits better."""
    if exposed.kind != consumed.kind:
        return False
    return fit(exposed, consumed) is not None if exposed.kind == "api" else _hears(consumed.name, exposed.name)


def is_below(endpoint: Endpoint, outer: Endpoint) -> bool:
    """Whether a name such as `/v2/refunds` covers an endpoint, as it does `POST /v2/refunds/*/cancel`."""
    if endpoint.kind != "api" or outer.kind != "api":
        return serves(endpoint, outer) or serves(outer, endpoint)
    if endpoint.verbs and outer.verbs and not {*endpoint.verbs} & {*outer.verbs}:
        return False
    own, start = _route(endpoint.name), Route(_route(outer.name).segments)
    if not start.segments or (not own.is_floating and own.segments[: len(start.segments)] == start.segments):
        return True
    heads = (Route(own.segments[:end], is_floating=own.is_floating) for end in range(1, len(own.segments) + 1))
    return any((found := strict_fit(head, start)) and found.is_spelled for head in (*heads, own))


def fit(route: Endpoint, call: Endpoint) -> Fit | None:
    return strict_fit(_route(route.name, route.verbs), _route(call.name, call.verbs))


def covers(wide: Endpoint, narrow: Endpoint) -> bool:
    """Whether a route has a parameter where another is fixed. One with no fixed segment is only a last resort."""
    own, other = _route(wide.name, wide.verbs), _route(narrow.name, narrow.verbs)
    return 0 < len(own.literals) < len(other.literals) and coverage(own, other) is not None


class Exposed:
    """The routes and published topics among some endpoints, for finding those that a consumer means."""

    def __init__(self, endpoints: Iterable[Endpoint]) -> None:
        self._topics: list[Endpoint] = []
        self._by_word: dict[str, list[Endpoint]] = defaultdict(list)
        for endpoint in endpoints:
            if endpoint.role == "exposes" and endpoint.kind == "event":
                self._topics.append(endpoint)
            elif endpoint.role == "exposes":
                for word in _telling(endpoint.name):
                    self._by_word[word].append(endpoint)

    def serving(self, consumer: Endpoint) -> list[Endpoint]:
        """The routes that fit a call best, or the publishers that a subscriber hears. The host is not heeded."""
        if consumer.kind == "event":
            return sorted(each for each in self._topics if serves(each, consumer))
        routes = {route for word in _telling(consumer.name) for route in self._by_word.get(word, ())}
        fits = {route: found for route in routes if (found := fit(route, consumer))}
        best = max(fits.values(), default=None)
        return sorted(route for route, found in fits.items() if found == best)


def _hears(subscription: str, topic: str) -> bool:
    """With the wildcards of AMQP, NATS, MQTT and Redis. One that is nothing but wildcards means no topic of ours."""
    pattern = re.sub(r"[#>]\Z|(?<![^/])\+(?![^/])", "*", subscription)
    return subscription == topic or (bool(re.search(r"\w", pattern)) and fnmatchcase(topic, pattern))


def _telling(name: str) -> set[str]:
    return {each for each in _route(name).literals if not is_gateway(each)}
