"""The words in which front ends tell the linker what a framework connects. `link/wiring/conventions.py` reads them.

A pattern is `GET,POST /users/*`: any verbs, then segments. An address is the same, with one verb at most.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Final

from aftershock.languages.common.contracts import spelled
from aftershock.languages.common.lower.builder import FactsBuilder
from aftershock.model.facts import ANY_REST, ANY_SEGMENT, FIRST_REGISTER, NOTHING

URL: Final = "url"
URL_NAME: Final = "url name"
"""A route by its name, with namespaces as the segments before it."""
HOLDS_URL: Final = "holds url"
"""Requested by a constant, or by a function that only returns it, with the address of its URL."""
HELD_URL: Final = "held url"
"""A request whose URL is held by another definition. Its segments are the names by which that is known."""
REDIRECT: Final = "redirect"
"""Requested by a response that test clients follow unasked, with the URL that it points to."""
COMMAND: Final = "command"
"""A command line, with its words as segments."""
MANAGEMENT: Final = "management command"
SIGNAL: Final = "signal"
MODEL: Final = "model"
"""What saving or deleting an instance of a class may run."""
TASK: Final = "task"
TEMPLATE: Final = "template"
"""What rendering any template may run."""
IMPORT: Final = "import"
"""Requested by an import whose specifier is computed."""
START_UP: Final = "start-up"
"""What a framework loads for every test."""
DECLARES: Final = "declares"
"""Requested by a class whose outside base, if it has one, reads its attributes."""

ALWAYS: Final = "USE"
"""In place of a pattern's verbs: the handler runs for all that starts with the pattern, whatever else does."""
SOMETIMES: Final = "MAY"
"""Likewise for one that may not run, such as an error handler."""
MOUNT: Final = "MOUNT"
"""In place of a pattern's verbs: only the routers and modules count, and they gain it as a prefix."""
GROUP: Final = "GROUP"
"""In place of a pattern's verbs: a command that has commands of its own."""
REDIRECTED: Final = "REDIRECTED"
"""The address of a request that goes on to wherever the response points."""
REPLACED: Final = "<replaced>"
"""Ends a dotted string whose target a test puts a mock in the place of."""
WRAPPED: Final = "<wrapped>"
"""Ends a dotted name to mean the function inside it, as in `const list = guarded(() => …)`."""
MADE: Final = "<made>"
"""Ends a dotted name to mean the variable itself as a handler, as in `index = cached(Index.as_view())`."""
SOURCE: Final = "<source>"
"""After a spelled module: the string is source code that imports it."""

ROUTER: Final = "<router>"
"""In the name of the object that stands for a router, before the router's own prefix."""
ROOT: Final = "<root>"
"""In the name of a router that serves from the root unless it is seen to be mounted, as an application does."""
HOLE: Final = "\0"
"""In the text of a URL, a part that is computed."""

VERBS: Final = frozenset({"get", "post", "put", "patch", "delete", "head", "options"})
WEBSOCKET: Final = "websocket"
"""In place of a verb."""

_ORIGIN: Final = re.compile(r"\A[a-z\0]+://[^/]*")
_PATH_END: Final = re.compile(r"[?#]")
_PLAIN_SEGMENT: Final = re.compile(r"[\w.@~%,=-]+")
_REST_SEGMENT: Final = re.compile(r".*(<path:|:path\}|\*).*|:\w+[?+]")


def router(build: FactsBuilder, site: str, prefix: str = "", text: str = "") -> int:
    """An object to go along with an outside router, so that value flow finds where it is mounted.

    `text` is the prefix with references, where some of it is computed.
    """
    return build.object(f"{spelled(site, text)}{ROUTER}{route(prefix)}")


def application(build: FactsBuilder, site: str) -> int:
    """A `router` that is at the `ROOT` until it is mounted."""
    return router(build, site + ROOT)


def register(build: FactsBuilder, topic: str, pattern: str, handlers: Sequence[int], on: int = NOTHING) -> None:
    """Publish handlers, or mount routers, `on` a router. The handlers go in a collection to keep the two apart."""
    if ours := [handler for handler in handlers if handler >= FIRST_REGISTER]:
        build.publish(topic, pattern, build.union((on, build.collection(ours))))


def route(text: str, verbs: Iterable[str] = ()) -> str:
    """The pattern of a path such as `/users/<int:id>`, `/users/{id}` or `/users/:id`."""
    segments = []
    for segment in filter(None, text.split("/")):
        if _REST_SEGMENT.fullmatch(segment):
            segments += [ANY_REST] if segment.endswith("?") else [ANY_SEGMENT, ANY_REST]
            break
        if HOLE in segment:
            segments = [ANY_REST]  # what is computed may be any number of segments, so only the rest is known
        else:
            segments.append(segment if _PLAIN_SEGMENT.fullmatch(segment) else ANY_SEGMENT)
    return _joined(",".join(verbs), segments)


def address(text: str, verb: str = "") -> str:
    """The address of a URL. One that starts with a computed part starts with `ANY_REST`."""
    path = _PATH_END.split(_ORIGIN.sub("", text), maxsplit=1)[0]
    segments = [ANY_SEGMENT if HOLE in segment else segment for segment in path.split("/") if segment]
    if path.startswith(HOLE):
        first = path.partition("/")[0].rpartition(HOLE)[2]
        segments[:1] = [ANY_REST, first] if first else [ANY_REST]
    return _joined(verb, segments)


def _joined(verbs: str, segments: list[str]) -> str:
    return f"{verbs.upper()} /{'/'.join(segments)}".lstrip()
