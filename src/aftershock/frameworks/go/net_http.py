"""The standard library's routers, its client, and the servers and requests of `httptest`."""

import re

from aftershock.frameworks.go.routing import Serves, makes_router, router_types, routers, string
from aftershock.frameworks.rules import call
from aftershock.languages.common.sites import Mark, Site
from aftershock.languages.go.resolve.sites import REST
from aftershock.model.wiring.text import HOLE

_TYPES = r"net/http\.(Handle(Func)?$|(New|Default)?ServeMux)"
_CLIENTS = r"(net/http\.((Default)?Client(\(\))?\.)?|net/http/httptest\.(\w+\(\)\.Client\(\)\.)?)\w+$"
_ADAPTER = "net/http.HandlerFunc"


def _pattern(path: str) -> str:
    """It may start with a host, and one that ends in a slash takes all below it."""
    path = re.sub(rf"\A[^/{HOLE}]+", "", path)
    return path[:-1] + REST if path.endswith("/") else path.removesuffix("{$}")


def _strip_prefix(site: Site) -> None:
    routers(site).strip_prefix(string(site, site.argument(0)), site.argument(1))


def _send(site: Site) -> None:
    routers(site).request(site.name.removesuffix("Form").upper(), site.strings(site.argument(0))[0], is_sent=True)


def _new_request(site: Site) -> None:
    start = int(site.name.endswith("WithContext"))
    verb, url = (site.strings(site.argument(place))[0] for place in (start, start + 1))
    is_for_test = "httptest" in site.expression.callee.qualified  # then its host means nothing
    routers(site).request(verb.upper(), re.sub(r"\Ahttps?://[^/]*", "", url) if is_for_test else url)


def _hand_over(site: Site) -> None:
    routers(site).sends |= not site.expression.callee.qualified.startswith(_ADAPTER)


def _start_server(site: Site) -> None:
    """One that only runs a closure stands in for another program's."""
    routers(site).serves |= bool(site.arguments) and site.argument(0).qualified != f"{_ADAPTER}()"


RULES = (
    router_types(_TYPES),
    router_types(_TYPES, Mark.ROOT_ROUTER),
    call("NewServeMux", makes_router, origin=_TYPES),
    call("Handle HandleFunc", Serves(spelling=_pattern), origin=_TYPES),
    call("StripPrefix", _strip_prefix, package=("net/http.",)),
    call("Get Head Post PostForm", _send, origin=_CLIENTS),
    call("NewRequest NewRequestWithContext", _new_request, origin=_CLIENTS),
    call("ServeHTTP Do", _hand_over),
    call("NewServer NewTLSServer NewUnstartedServer", _start_server, package=("net/http/httptest.",)),
)
