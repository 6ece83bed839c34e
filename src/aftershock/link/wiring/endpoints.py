"""The endpoints of a revision, from its files' facts: routes gain their prefixes, and references their constants.

This looks at the whole revision, so it is done anew for each and never stored.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from functools import cache
from typing import Final

import msgspec

from aftershock.link.wiring.mounts import Mounts
from aftershock.model.endpoints import Endpoint, EndpointRole, parse_path
from aftershock.model.graph import FileGraph
from aftershock.model.paths import dirname, nearest
from aftershock.model.wiring import Constant, EndpointFact, Message, Mount, RemoteCall, Served
from aftershock.model.wiring.routes import Route
from aftershock.model.wiring.text import EMPTY, HOLE, Reference, Referent, Text

_MAX_DEPTH: Final = 8
_MAX_LENGTH: Final = 1000
_ORIGIN: Final = re.compile(rf"{HOLE}*(?:(?:https?|wss?|{HOLE}):)?//([^/?#]*)")
_NAMELESS_HOST: Final = re.compile(
    rf"localhost|\[|127\.[\d.]+|0\.0\.0\.0|host\.docker\.internal|.*{HOLE}|[^.]*{HOLE}[^.]*"
)
"""This machine, or a host that is computed."""
_QUERY: Final = re.compile(rf"[?#].*|(?<=[a-zA-Z]){HOLE}+\Z", re.DOTALL)
_HOLES: Final = re.compile(f"{HOLE}+")
_COMPUTED_START: Final = re.compile(rf"\A{HOLE}+(/{HOLE}+(?=/{HOLE}))*")


def in_order(facts: Iterable[EndpointFact]) -> list[EndpointFact]:
    """Without repeats, and in an order that depends on the facts alone."""
    return sorted(set(facts), key=msgspec.msgpack.encode)


def endpoints_of(
    by_path: Mapping[str, list[EndpointFact]], file_at: Callable[[str], FileGraph]
) -> dict[str, set[Endpoint]]:
    """By the path of their definitions."""
    facts = [(path, fact) for path, own in by_path.items() for fact in own]
    constants, found = _Constants(facts), defaultdict(set)
    mounts = Mounts((fact.what for _, fact in facts if isinstance(fact.what, Mount)), constants.filled_route)
    lines_in = cache(lambda path: {each.id: each.start_line for each in file_at(path).definitions})
    for path, fact in facts:
        match fact.what:
            case Served(route, router):
                home = _path_of(fact.definition, by_path)
                line, verbs = lines_in(home).get(fact.definition), tuple(sorted(route.verbs))
                for whole in mounts.place(constants.filled_route(route, path), router) if line is not None else ():
                    found[home].add(Endpoint("api", "exposes", whole.path, verbs, fact.definition, line or 0))
            case RemoteCall(verb, base, url, needs_base):
                start = constants.filled(base, path)
                host, name = _address(start, constants.filled(url, path))
                if name.strip("/*") and (start != HOLE or not needs_base):
                    verbs = (verb,) if verb else ()
                    found[path].add(Endpoint("api", "consumes", name, verbs, fact.definition, fact.line, host))
            case Message(topic, is_published):
                name = constants.filled(topic, path)
                name = name.rpartition(":")[2] if name.startswith("arn:") else name
                if name and HOLE not in name:
                    role: EndpointRole = "exposes" if is_published else "consumes"
                    found[path].add(Endpoint("event", role, name, (), fact.definition, fact.line))
    return found


def _path_of(definition: str, paths: Container[str]) -> str:
    ends = (found.start() for found in re.finditer("::", definition))
    return next(definition[:end] for end in ends if definition[:end] in paths)


def _address(base: str, url: str) -> tuple[str, str]:
    """The host and the path that a call goes to. The path is empty if the call may be no request at all."""
    if base == HOLE and "/" not in url:
        return "", ""  # a key, and nothing shows that what it is asked of is a client
    origin = _ORIGIN.match(url) or _ORIGIN.match(base)
    if origin and origin.string is url:
        url = _after(origin)
    elif base and not url.startswith(HOLE):
        url = f"{_after(origin) if origin else base}/{url}"
    if "/" not in url:
        return "", ""
    host = origin[1].rpartition("@")[2].partition(":")[0].lower() if origin else ""
    url = _COMPUTED_START.sub(HOLE, _QUERY.sub("", url if url.startswith(("/", HOLE)) else f"{HOLE}/{url}"))
    return "" if _NAMELESS_HOST.fullmatch(host) else host.replace(HOLE, "*"), parse_path(Route.of_url(url).path)[1]


def _after(origin: re.Match[str]) -> str:
    """A computed end of the host may hold the start of the path."""
    return (HOLE if origin[1].endswith(HOLE) else "/") + origin.string[origin.end() :]


class _Constants:
    def __init__(self, facts: Iterable[tuple[str, EndpointFact]]) -> None:
        self._texts: dict[str, set[Text]] = defaultdict(set)
        self._settings: dict[str, dict[str, Text]] = defaultdict(dict)
        """By name, then by folder."""
        self._known: dict[tuple[Reference, int], str] = {}
        for path, fact in facts:
            match fact.what:
                case Constant(Reference(referent=Referent.SETTING), text):
                    self._settings[fact.definition][dirname(path)] = text
                    if top := re.match(r"(.*/)?src(?=/)", dirname(path)):
                        self._settings[fact.definition].setdefault(top[0], text)
                case Constant(_, text):
                    self._texts[fact.definition].add(text)
                    self._texts[f".{re.split(r'[.:]', fact.definition)[-1]}"].add(text)

    def filled_route(self, route: Route, path: str = "") -> Route:
        return Route.parse(self.filled(route.template, path), route.verbs) if route.template else route

    def filled(self, text: Text, path: str = "", depth: int = _MAX_DEPTH) -> str:
        """With a `HOLE` for each reference that no one constant answers. `path` is that of the text's file."""
        return "".join(part if isinstance(part, str) else self._value(part, path, depth) for part in text.parts)

    def _value(self, reference: Reference, path: str, depth: int) -> str:
        if not depth:
            return HOLE
        if reference.referent is Referent.SETTING:
            by_folder = self._settings[reference.names[0]]
            folder = nearest(dirname(path), by_folder.__contains__)
            setting = EMPTY if folder is None else Text.of(by_folder[folder], reference.suffix or EMPTY)
            return self.filled(setting, path, depth - 1)
        if (reference, depth) not in self._known:
            default = {EMPTY} if reference.referent is Referent.OPTIONAL else set()
            texts = next((self._texts[key] for key in reference.names if key in self._texts), default)
            values = {_HOLES.sub(HOLE, self.filled(text, depth=depth - 1)) for text in texts}
            value = values.pop() if len(values) == 1 else HOLE
            self._known[reference, depth] = value if len(value) <= _MAX_LENGTH else HOLE
        return self._known[reference, depth]
