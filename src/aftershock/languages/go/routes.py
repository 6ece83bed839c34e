"""The routes that code registers with net/http, gin, chi, echo and gorilla/mux, and the requests that it makes.

A router is followed through locals, parameters and results, and the linker puts the prefixes together. A group that
comes from anywhere else, such as a field, may be mounted anywhere, so its routes have an unknown start.
"""

import re
from collections.abc import Sequence
from typing import Final

from msgspec.structs import replace

from aftershock.languages.common.contracts import APART, CALL, MOUNT, ROUTE, UNPLACED, Clue
from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.tree import HOLE
from aftershock.languages.common.resolve.sites import CallSite, Observer, Value
from aftershock.languages.common.resolve.uses import Uses
from aftershock.languages.go import events

_VERBS: Final = frozenset({"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"})
_ROUTER: Final = re.compile(
    r"""(?P<http>net/http)\.(?:Handle(?:Func)?$|(?:New|Default)?ServeMux)
    | github\.com/(?:
        gin-gonic/(?P<gin>gin)\.(?:New|Default|Engine|RouterGroup|IRouter|IRoutes)\b
      | go-chi/(?P<chi>chi)(?:/v\d+)?\.(?:New)?(?:Router|Mux)\b
      | labstack/(?P<echo>echo)(?:/v\d+)?\.(?:New|Echo|Group)\b
      | gorilla/(?P<mux>mux)\.(?:New)?Router\b
    )""",
    re.VERBOSE,
)
_MAKES: Final = re.compile(r"[^()]*\.(New\w*|Default)")
_IS_ROOT: Final = re.compile(r"net/http\.|[^()]*\.(New\w*|Default|Engine|Echo)\(")
_CLIENT: Final = re.compile(r"net/http\.((Default)?Client(\(\))?\.)?\w+|net/http/httptest\.\w+(\(\)\.Client\(\)\.\w+)?")
_TEST_SERVER: Final = re.compile(r"net/http/httptest\.New\w*Server")
_REQUESTS: Final = {"Get": "GET", "Head": "HEAD", "Post": "POST", "PostForm": "POST"}
_REST: Final = "/**"
_LAST_WILDCARD: Final = re.compile(r"/(\*\w*|\{\w+(\.\.\.|:\.[*+])\})\Z")


def _text(site: CallSite, place: int) -> str:
    value = site.arguments[place] if place < len(site.arguments) else Value()
    if value.outside.startswith("net/http.Method"):
        return value.outside.removeprefix("net/http.Method").upper()
    return re.sub(r"[\1-\7]", HOLE, value.text)


class Routes(Observer):
    """Those of one file."""

    def __init__(self, uses: Uses) -> None:
        super().__init__(uses)
        self.clues: list[Clue] = []
        self.registered: list[tuple[str, str]] = []
        self.requests: set[bool] = set()
        self._last: list[int] = []
        """Where the routes that were last registered are among the clues."""
        self._made = 0
        self._unsent: list[Clue] = []
        self._sends = False
        self._serves = False
        """Whether the body starts a server or calls one."""
        self._addresses: list[bool] = []
        """For each request that the body makes, whether its path is known."""

    def on_body_end(self) -> None:
        """A test often hands its request straight to a handler, and then its path does not matter."""
        self.clues += self._unsent if self._sends or self.uses.file.role != "test" else ()
        if self.uses.file.role == "test" and (self._sends or self._serves):
            self.requests.update(self._addresses or [False])
        self._unsent, self._addresses, self._sends, self._serves = [], [], False, False

    # Routers that pass between functions

    def on_parameter(self, place: int, value: Value) -> Value:
        is_group = _ROUTER.match(value.outside) and not _IS_ROOT.match(value.outside)
        return value._replace(router=_parameter(self.uses.source, place)) if is_group else value

    def on_call(self, site: CallSite) -> Value | None:
        if not site.callee.outside:
            self._add_own(site, site.targets)
            return None
        self.clues += events.clues(site, self.uses.sources)
        return self._add_outside(site) if type(site.node) is tree.Call else None

    def on_return(self, value: Value, line: int) -> None:
        if value.router and not value.prefix and not value.router.startswith(UNPLACED):
            self.clues.append(Clue(MOUNT, "", value.router, line, _result(self.uses.sources[0])))

    def _add_own(self, site: CallSite, called: Sequence[str]) -> None:
        """A call of our own code: it may be handed a router, or be a test's way to send a request."""
        is_helper = self.uses.file.role == "test" and all("_test.go::" in each for each in called)
        for place, value in enumerate(site.arguments):
            if _ROUTER.match(value.outside):
                self.clues += [self._mount(value, "", _parameter(each, place), site.line) for each in called]
            elif is_helper and "NewRequest" in value.outside:
                self._sends = True
            elif is_helper and called and _text(site, place) in _VERBS and _text(site, place + 1).startswith("/"):
                self._unsent += self._calls(_text(site, place), _text(site, place + 1), site.line)
                self._sends |= any(_ROUTER.match(each.outside) for each in site.arguments)
        self._sends |= any(each.endswith(".ServeHTTP") for each in called)

    def closure_parameters(self, site: CallSite) -> Sequence[Value]:
        """chi's `Route` and `Group` hand a router to a closure."""
        if site.name in ("Route", "Group") and _framework(site.callee) == "chi":
            return [_group(site.callee, _text(site, 0) if site.arguments else "")]
        return ()

    # Calls of outside code

    def _add_outside(self, site: CallSite) -> Value | None:
        """Returns the call's result, if that is a router."""
        name = site.callee.outside
        self._sends |= site.name in ("ServeHTTP", "Do") and not name.startswith("net/http.HandlerFunc")
        if _TEST_SERVER.fullmatch(name) and site.arguments:  # one that only runs a closure stands in for another's
            self._serves |= site.arguments[0].outside != "net/http.HandlerFunc()"
        if name == "net/http.StripPrefix" and len(site.arguments) == 2:
            return Value(f"{name}()", router=self._child(site, 1), prefix=_text(site, 0))
        if framework := _framework(site.callee):
            if _MAKES.fullmatch(name):
                self._made += 1
                return Value(f"{name}()", router=f"{self.uses.sources[0]}#{self._made}")
            return self._register(site, framework)
        if _CLIENT.fullmatch(name):
            self._request(site)
        return None

    def _register(self, site: CallSite, framework: str) -> Value | None:
        method, router = site.name, site.callee
        if method in ("Group", "PathPrefix", "Path", "Route"):
            has_path = bool(site.arguments) and (framework, method) != ("chi", "Group")
            group = _group(router, (_text(site, 0) if has_path else "") + (_REST if method == "PathPrefix" else ""))
            for function in site.arguments[-1].functions[-1:] if framework == "chi" and site.arguments else ():
                if function not in self.uses.sources:
                    self.clues.append(self._mount(group, "", _parameter(function, 0), site.line))
            return group
        if method == "Subrouter":
            return _group(router, "")._replace(prefix=router.prefix.removesuffix(_REST))
        if method == "Methods":  # gorilla names the verbs before the route, or after it
            verbs = tuple(sorted({_text(site, place).upper() for place in range(len(site.arguments))} & _VERBS))
            for place in self._last if re.search(r"\.Handler?(Func)?\(\)", router.outside) else ():
                self.clues[place] = replace(self.clues[place], verbs=verbs)
            return _group(router, "")._replace(verbs=verbs)
        if method == "Mount" and len(site.arguments) == 2:
            self.clues.append(self._mount(router, _text(site, 0), self._child(site, 1), site.line))
            return None
        if method in ("With", "Use", "StrictSlash"):
            return _group(router, "")
        return self._add_route(site, framework)

    def _add_route(self, site: CallSite, framework: str) -> Value | None:
        method, router = site.name, site.callee
        verbs, path_at = router.verbs, 0
        if method.upper() in _VERBS:
            verbs = (method.upper(),)
        elif method in ("Method", "MethodFunc", "Add", "Match") or (method, framework) == ("Handle", "gin"):
            verbs, path_at = tuple({_text(site, 0).upper()} & _VERBS), 1
        elif method in ("Handler", "HandlerFunc") and framework == "mux":
            path_at = -1
        elif method not in ("Handle", "HandleFunc", "Any"):
            return None
        if len(site.arguments) < path_at + 2:
            return None
        path = _text(site, path_at) if path_at >= 0 else ""
        if framework in ("http", "chi") and (written := re.match(r"([A-Z]+)\s+", path)):
            verbs, path = (written[1],), path[written.end() :]
        if framework == "http":  # a pattern may start with a host, and one that ends in a slash takes all below it
            path = re.sub(r"\A[^/\0]+", "", path)
            path = path[:-1] + _REST if path.endswith("/") else path.removesuffix("{$}")
        place = path_at + 1 if framework == "echo" else len(site.arguments) - 1
        served = site.arguments[place]
        self._last = []
        if served.router:  # it sees the whole path, unless that is stripped
            self.clues.append(self._mount(router, served.prefix, served.router, site.line))
        else:
            whole = _LAST_WILDCARD.sub(_REST, f"{router.prefix}/{path}")
            for handler in self._handlers(site, place):
                self._last.append(len(self.clues))
                if self.uses.file.role != "test" and _is_spelled(whole):
                    self.registered += [(source, handler) for source in self.uses.sources]
                self.clues.append(Clue(ROUTE, _spelled(whole), handler, site.line, _name(router), verbs))
        return router._replace(outside=f"{router.outside}()")

    def _handlers(self, site: CallSite, place: int) -> Sequence[str]:
        """In `logged(s.list)` both serve, and in `s.list()` the one that makes the handler stands for it."""
        functions = site.arguments[place].functions
        return site.methods(place, "ServeHTTP") or [*functions[:1], *functions[1:][-1:]]

    def _child(self, site: CallSite, place: int) -> str:
        value = site.arguments[place]
        if value.router:
            return value.router
        return next(map(_result, value.functions[:1]), "")

    def _mount(self, parent: Value, prefix: str, child: str, line: int) -> Clue:
        return Clue(MOUNT, f"{parent.prefix.removesuffix(_REST)}/{prefix}", child or UNPLACED * 2, line, _name(parent))

    def _request(self, site: CallSite) -> None:
        if site.name in _REQUESTS:
            self._serves = True
            self.clues += self._calls(_REQUESTS[site.name], _text(site, 0), site.line)
        elif site.name in ("NewRequest", "NewRequestWithContext"):
            start = int(site.name != "NewRequest")
            url = _text(site, start + 1)
            url = re.sub(r"\Ahttps?://[^/]*", "", url) if "httptest" in site.callee.outside else url
            self._unsent += self._calls(_text(site, start).upper(), url, site.line)

    def _calls(self, verb: str, url: str, line: int) -> list[Clue]:
        self._addresses.append(_is_spelled(url))
        text = APART.join((verb if verb in _VERBS else "", "", url))
        return [Clue(CALL, text, source, line) for source in self.uses.sources if url.strip(HOLE)]


def _framework(callee: Value) -> str:
    found = _ROUTER.match(callee.outside)
    return found.lastgroup or "" if found else ""


def _group(parent: Value, prefix: str) -> Value:
    base = f"{parent.outside.partition('()')[0]}()"
    return Value(base, router=_name(parent), prefix=f"{parent.prefix}/{prefix}".rstrip("/"), verbs=parent.verbs)


def _name(router: Value) -> str:
    return router.router or ("" if _IS_ROOT.match(router.outside) else UNPLACED)


def _parameter(function: str, place: int) -> str:
    return f"{UNPLACED}{function}#({place})"


def _result(function: str) -> str:
    return f"{function}#()"


def _is_spelled(url: str) -> bool:
    """Whether the path, after any base, starts with a fixed word."""
    return bool(re.match(r"(\w+://[^/]*|\0*)/+[^/\0]+(/|\?|\Z)", url))


def _spelled(path: str) -> str:
    """As `topics.route` reads it."""
    return f"{path.removesuffix(_REST)}/*rest?" if path.endswith(_REST) else path
