"""What files outside the graph may call, so that a route which only they use is not withdrawn in silence.

The code within markup is read as any other. A file in another language is searched as text, so a comment counts
too, and a path that is put together from several places does not.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile
from typing import Final

from aftershock.graph.remote import Placed
from aftershock.index import files
from aftershock.index.side import Side
from aftershock.model.change import Break
from aftershock.model.endpoints import Endpoint, is_gateway
from aftershock.model.facts import ANY_REST, ANY_SEGMENT
from aftershock.model.graph import module_id
from aftershock.model.tree import MAX_SOURCE_BYTES

_START: Final = r"""(?:["'`})]|\$\w{1,60}|//[\w.:-]{1,80})"""
"""What a path follows: a quote, a variable or a host."""
_VERSION: Final = re.compile(r"(?<![^/])v\d[\d.]*(?![^/])")


def unread_calls(
    head: Side, embedded: Callable[[], Side], routes: Sequence[Endpoint]
) -> tuple[list[Placed], list[Break]]:
    """The calls of the code within markup, and the places where the other files spell one of the routes."""
    revision = head.revision
    unread = {path for path in revision.tree.files if files.is_unread_source(path) and not revision.is_ignored(path)}
    calls = []
    if any(map(files.embeds_source, unread)):
        linked = embedded().linked
        calls = [(file, each) for file, each in linked.endpoints() if file.path in unread and each.role == "consumes"]
        unread -= {path for path, record in linked.records.items() if not record.partial}
    patterns = [(route, pattern) for route in routes if (pattern := _pattern(route))]
    texts = revision.tree.read_many(sorted(unread), MAX_SOURCE_BYTES)
    return calls, [use for path, text in texts if text for use in _spelled(path, text, patterns)]


def _pattern(route: Endpoint) -> re.Pattern[str] | None:
    """Without the start that a gateway may add or strip, which is its group. None for a route with no fixed word."""
    segments = [*dropwhile(lambda it: it in ("", ANY_REST) or is_gateway(it), route.name.split("/"))]
    if not {*segments} - {ANY_SEGMENT, ANY_REST}:
        return None
    wild = {ANY_SEGMENT: r"[^/\n]{1,60}+", ANY_REST: r"\S*+"}
    path = "/".join(wild.get(it) or re.escape(it) for it in segments)
    # Retrofit and its like leave the first slash out, and one bare word would be too common.
    slash = "/?" if segments[1:] else "/"
    return re.compile(rf"{_START}((?:/?(?:api|rest|backend|v\d[\d.]*)){{0,3}}){slash}{path}(?!/?[\w$%{{-])")


def _spelled(path: str, source: bytes, patterns: Sequence[tuple[Endpoint, re.Pattern[str]]]) -> Iterator[Break]:
    text = source.decode(errors="replace")
    for route, pattern in patterns:
        word = max(route.name.replace(ANY_SEGMENT, "").split("/"), key=lambda it: (not is_gateway(it), len(it)))
        versions = {*_VERSION.findall(route.name)}
        for found in pattern.finditer(text) if word in text else ():
            if not versions or versions.issuperset(_VERSION.findall(found[1])):
                line = text.count("\n", 0, found.start()) + 1
                yield Break(
                    module_id(path),
                    route.definition,
                    line,
                    f"spells {route.name}",
                    str(route),
                    "it means another route",
                )
                break
