"""The places where a file that is not read spells a route."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile
from typing import Final

from aftershock.diff.text.files import UnreadFile
from aftershock.model.change import Break
from aftershock.model.endpoints import Endpoint
from aftershock.model.wiring.routes import ANY_REST, ANY_SEGMENT, is_gateway

_ROUTE_START: Final = r"""(?:["'`})]|\$\w{1,60}|//[\w.:-]{1,80})"""
"""What a route follows: a quote, a variable or a host."""
_VERSION: Final = re.compile(r"(?<![^/])v\d[\d.]*(?![^/])")


def spelled_routes(files: Iterable[UnreadFile], routes: Sequence[Endpoint]) -> Iterator[Break]:
    """A route that is put together from several places is not found."""
    patterns = [(route, pattern) for route in routes if (pattern := _route_pattern(route))]
    for file in files:
        for route, pattern in patterns:
            word = max(route.name.replace(ANY_SEGMENT, "").split("/"), key=lambda it: (not is_gateway(it), len(it)))
            versions = {*_VERSION.findall(route.name)}
            for found in pattern.finditer(file.text) if word in file.text else ():
                if not versions or versions.issuperset(_VERSION.findall(found[1])):
                    reason = f"spells {route}, which {route.definition} no longer serves"
                    yield file.doubt(found.start(), route.definition, reason, str(route))
                    break


def _route_pattern(route: Endpoint) -> re.Pattern[str] | None:
    """Without the start that a gateway may add or strip, which is its group. None for a route with no fixed word."""
    parts = [*dropwhile(lambda it: it in ("", ANY_REST) or is_gateway(it), route.name.split("/"))]
    if not {*parts} - {ANY_SEGMENT, ANY_REST}:
        return None
    wild = {ANY_SEGMENT: r"[^/\n]{1,60}+", ANY_REST: r"\S*+"}
    path = "/".join(wild.get(it) or re.escape(it) for it in parts)
    # Retrofit and its like leave the first slash out, and one bare word would be too common.
    slash = "/?" if parts[1:] else "/"
    return re.compile(rf"{_ROUTE_START}((?:/?(?:api|rest|backend|v\d[\d.]*)){{0,3}}){slash}{path}(?!/?[\w$%{{-])")
