"""The endpoints of a revision, from its files' clues: routes gain their prefixes, and references their constants.

This looks at the whole revision, so it is done anew for each and never stored.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from typing import Final

from aftershock.languages.common import contracts, topics
from aftershock.languages.common.contracts import APART, CLOSES, MOUNT, OPENS, OR, REPLACES, ROUTE, UNPLACED, Clue
from aftershock.languages.common.topics import HOLE
from aftershock.link.resolve.values import OBJECT
from aftershock.model.endpoints import Endpoint, EndpointRole, parse_path
from aftershock.model.graph import FileGraph

_MAX_DEPTH: Final = 8
_MAX_LENGTH: Final = 1000
_MAX_PLACES: Final = 16
_ORIGIN: Final = re.compile(r"\0*(?:(?:https?|wss?|\0):)?//([^/?#]*)")
_NAMELESS_HOST: Final = re.compile(r"localhost|\[|127\.[\d.]+|0\.0\.0\.0|host\.docker\.internal|.*\0|[^.]*\0[^.]*")
"""This machine, or a host that is computed."""
_QUERY: Final = re.compile(r"[?#].*|(?<=[a-zA-Z])\0+\Z", re.DOTALL)
_SETTING: Final = re.compile(f"{OPENS}({'|'.join(contracts.SETTINGS)}){CLOSES}((?:{OPENS}[^{CLOSES}]*|[^/])*)")
"""With the rest of its segment."""
_SIDES: Final[dict[str, EndpointRole]] = {contracts.PUBLISHES: "exposes", contracts.SUBSCRIBES: "consumes"}


def endpoints_of(by_path: Mapping[str, list[Clue]], file_at: Callable[[str], FileGraph]) -> dict[str, set[Endpoint]]:
    """By the path of their definitions."""
    clues = [(path, clue) for path, own in by_path.items() for clue in own]
    texts, found = _Texts(clues), defaultdict(set)
    lines: dict[str, dict[str, int]] = {}
    for path, clue in clues:
        if clue.sort == ROUTE:
            home = _path_of(clue.definition, by_path)
            if home not in lines:
                lines[home] = {each.id: each.start_line for each in file_at(home).definitions}
            for name in texts.routes(path, clue) if clue.definition in lines[home] else ():
                line = lines[home][clue.definition]
                found[home].add(Endpoint("api", "exposes", name, tuple(sorted(clue.verbs)), clue.definition, line))
        elif clue.sort == contracts.CALL:
            if call := _call(clue, *texts.filled(path, clue.text).split(APART)[:3]):
                found[path].add(call)
        elif clue.sort in _SIDES:
            name = texts.filled(path, clue.text)
            name = name.rpartition(":")[2] if name.startswith("arn:") else name
            if name and HOLE not in name:
                found[path].add(Endpoint("event", _SIDES[clue.sort], name, (), clue.definition, clue.line))
    return found


def _path_of(definition: str, paths: Container[str]) -> str:
    ends = (found.start() for found in re.finditer("::", definition))
    return next(definition[:end] for end in ends if definition[:end] in paths)


def _call(clue: Clue, verb: str, base: str, url: str) -> Endpoint | None:
    if base == HOLE and "/" not in url:
        return None  # a key, and nothing shows that what it is asked of is a client
    origin = _ORIGIN.match(url) or _ORIGIN.match(base)
    if origin and origin.string is url:
        url = _after(origin)
    elif base and not url.startswith(HOLE):
        url = f"{_after(origin) if origin else base}/{url}"
    host = origin[1].rpartition("@")[2].partition(":")[0].lower() if origin else ""
    host = "" if _NAMELESS_HOST.fullmatch(host) else host.replace(HOLE, "*")
    if "/" not in url:
        return None
    url = url if url.startswith(("/", HOLE)) else f"{HOLE}/{url}"
    name = parse_path(topics.address(re.sub(r"\A\0+(/\0+(?=/\0))*", HOLE, _QUERY.sub("", url))))[1]
    if not name.strip("/*"):
        return None
    return Endpoint("api", "consumes", name, (verb,) if verb else (), clue.definition, clue.line, host)


def _after(origin: re.Match[str]) -> str:
    """A computed end of the host may hold the start of the path."""
    return (HOLE if origin[1].endswith(HOLE) else "/") + origin.string[origin.end() :]


class _Texts:
    def __init__(self, clues: list[tuple[str, Clue]]) -> None:
        self._constants: dict[str, set[str]] = defaultdict(set)
        self._settings: dict[tuple[str, str], str] = {}
        """By name and folder."""
        self._mounts: dict[str, list[Clue]] = defaultdict(list)
        self._known: dict[tuple[str, int], str] = {}
        self._places: dict[tuple[str, int], list[str]] = {}
        for path, clue in clues:
            if clue.sort == MOUNT and clue.router != clue.definition:
                self._mounts[clue.definition].append(clue)
            elif clue.sort == contracts.CONSTANT and clue.definition.endswith(contracts.SETTINGS):
                name, folder = clue.definition.rpartition("::")[2], path.rpartition("/")[0]
                self._settings[name, folder] = clue.text
                if top := re.match(r"(.*/)?src(?=/)", folder):
                    self._settings.setdefault((name, top[0]), clue.text)
            elif clue.sort == contracts.CONSTANT:
                self._constants[clue.definition].add(clue.text)
                self._constants[f".{re.split(r'[.:]', clue.definition)[-1]}"].add(clue.text)

    def routes(self, path: str, clue: Clue) -> list[str]:
        own = self.filled(path, clue.text)
        return [topics.route(f"{prefix}/{own}") for prefix in self._prefixes_of(clue.router, _MAX_DEPTH)]

    def filled(self, path: str, text: str) -> str:
        """With a `HOLE` for each reference that no constant answers."""
        return self._filled(_SETTING.sub(lambda found: self._segment(path, *found.groups()), text), _MAX_DEPTH)

    def _segment(self, folder: str, setting: str, rest: str) -> str:
        while folder and (setting, folder) not in self._settings:
            folder = folder.rpartition("/")[0]
        return self._settings[setting, folder] + rest if (setting, folder) in self._settings else ""

    def _filled(self, text: str, depth: int) -> str:
        return contracts.REFERENCE.sub(lambda found: self._constant(found[1], depth), text)

    def _constant(self, keys: str, depth: int) -> str:
        if (keys, depth) not in self._known:
            key = next((key for key in keys.split(OR) if key in self._constants), "")
            texts = self._constants[key] if key else {""} if keys.endswith(contracts.MOUNTED) else set()
            filled = {self._filled(each, depth - 1) for each in texts} if depth else set()
            text = filled.pop() if len(filled) == 1 else HOLE
            text = text if len(text) <= _MAX_LENGTH else HOLE
            self._known[keys, depth] = f"{text}/" if key.endswith(contracts.BASE) else text
        return self._known[keys, depth]

    def _prefixes_of(self, router: str, depth: int) -> list[str]:
        if (router, depth) not in self._places:
            self._places[router, depth] = sorted(set(self._mounted(router, depth)))[:_MAX_PLACES]
        return self._places[router, depth]

    def _mounted(self, router: str, depth: int) -> Iterator[str]:
        own = self._filled(router.partition(APART)[2], _MAX_DEPTH)
        if not depth or router not in self._mounts:
            # A router that we do not see mounted may be anywhere.
            is_anywhere = router.startswith((OBJECT, UNPLACED)) and topics.ROOT not in router
            yield f"{HOLE}/{own}" if is_anywhere or not depth else own
            return
        for mount in self._mounts[router]:
            prefix = self._filled(mount.text, _MAX_DEPTH)
            rest = prefix[1:] if prefix.startswith(REPLACES) else f"{prefix}/{own}"
            yield from (f"{outer}/{rest}" for outer in self._prefixes_of(mount.router, depth - 1))
