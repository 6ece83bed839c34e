"""The words in which front ends tell the linker of calls to other programs and of events. See `link/wiring/clues.py`.

An address is often put together from several files, so a text may hold *references*: dotted names, in place of
which the linker puts the constants that they stand for.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, product
from typing import Final

from msgspec import Struct

from aftershock.languages.common.lower.builder import FactsBuilder

ROUTE: Final = "route"
MOUNT: Final = "mount"
CALL: Final = "remote call"
CONSTANT: Final = "constant"
PUBLISHES: Final = "publishes"
SUBSCRIBES: Final = "subscribes"
TOPICS: Final = frozenset({CALL, CONSTANT, PUBLISHES, SUBSCRIBES})

OPENS: Final = "\2"
CLOSES: Final = "\3"
APART: Final = "\4"
"""Between the fields of an address, and between a pattern and the text that it was made from."""
REFERENCE: Final = re.compile(f"{OPENS}([^{OPENS}{CLOSES}]*){CLOSES}")
COMPUTED: Final = OPENS + CLOSES
"""A reference to nothing."""
OR: Final = "\6"
"""In a resolved reference, between the constants that it may stand for. One that starts with a dot is any of that
last name."""
BASE: Final = "<base>"
"""The member of a client that holds its base URL."""
MOUNTED: Final = "<mounted>"
"""The member of a class that holds the prefix which some other code gives its routes. It is empty if none does."""
GLOBAL_PREFIX: Final = "<prefix>"
VERSION_START: Final = "<version-start>"
DEFAULT_VERSION: Final = "<default-version>"
SETTINGS: Final = (GLOBAL_PREFIX, VERSION_START, DEFAULT_VERSION)
"""Constants of a whole application: of the files in their own folder and below, or else in the same `src`. Where
there is none, the segment that starts with a reference to it is left out."""
REPLACES: Final = "\5"
"""Starts the prefix of a mount that takes the place of the router's own."""
UNPLACED: Final = "\7"
"""Starts the name of a binder's router that may be anywhere, unless it is seen to be mounted."""

URL_NAME: Final = re.compile(r"ur[li]|path|route|endpoint|api|prefix|base|host", re.IGNORECASE)
"""Found in the name of what may hold an address, or its start."""
TOPIC_NAME: Final = re.compile(r"topic|queue|channel|subject|event|routing|pattern|task", re.IGNORECASE)

_MAX_TEXTS: Final = 6
_MAX_LENGTH: Final = 300
_TOPIC: Final = re.compile(r"\S+")


class Clue(Struct, frozen=True, array_like=True, order=True, gc=False):
    """A route, a mount, a call, an event or a constant, as far as one file shows it. See `link/wiring/clues.py`."""

    sort: str
    text: str
    definition: str
    """For a mount, the router that is mounted."""
    line: int
    router: str = ""
    verbs: tuple[str, ...] = ()


def reference(names: Sequence[str]) -> str:
    return f"{OPENS}{'.'.join(names)}{CLOSES}"


def joined(parts: Iterable[Sequence[str]]) -> list[str]:
    """Each way to put together parts, of which each may spell several texts."""
    return ["".join(each) for each in islice(product(*parts), _MAX_TEXTS)]


def through_helper(path: str) -> str:
    """What a function such as `apiUrl(path)` gives: the path, after a base that we do not know."""
    return COMPUTED + path


def is_address(text: str) -> bool:
    """Whether a text has the start of a URL or of a path."""
    return text.lstrip(COMPUTED).startswith(("/", "http://", "https://")) or f"{CLOSES}/" in text


def call(build: FactsBuilder, verb: str, base: str, urls: Iterable[str], line: int) -> None:
    """`base` is what the client puts before a URL that is not absolute."""
    for url in urls:
        if url.strip(COMPUTED) and _is_plain(url) and _is_plain(base):
            build.request(CALL, APART.join((verb.upper(), base, url)), line)


def constant(build: FactsBuilder, name: str, texts: Sequence[str], line: int) -> None:
    """Keep a variable's text if it may be part of an address, or a topic. `name` may be a reference."""
    text = texts[0] if len(texts) == 1 else COMPUTED
    is_named = URL_NAME.search(name) or TOPIC_NAME.search(name)
    is_ours = name.rstrip(CLOSES).endswith((BASE, MOUNTED, *SETTINGS))
    if (is_ours or (text != COMPUTED and (is_named or "/" in text))) and _is_plain(text) and " " not in text:
        build.request(CONSTANT, f"{name}{APART}{text}", line)


def event(build: FactsBuilder, side: str, names: Iterable[str], line: int) -> None:
    """`side` is `PUBLISHES` or `SUBSCRIBES`."""
    for name in names:
        if name != COMPUTED and _is_plain(name) and _TOPIC.fullmatch(name):
            build.request(side, name, line)


def spelled(pattern: str, text: str) -> str:
    """A route's or a mount's pattern, with the text behind it where that says more."""
    return f"{pattern}{APART}{text}" if text and _is_plain(text) else pattern


def _is_plain(text: str) -> bool:
    return len(text) <= _MAX_LENGTH and APART not in text and "\0" not in text
