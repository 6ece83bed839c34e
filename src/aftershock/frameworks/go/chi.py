"""chi's routers. `Route` and `Group` hand a new one to a function."""

from functools import partial

from aftershock.frameworks.actions import arg
from aftershock.frameworks.go.routing import (
    LAST,
    UPPER_VERBS,
    Groups,
    Serves,
    makes_router,
    router_types,
    routers,
    string,
)
from aftershock.frameworks.rules import call, callback
from aftershock.languages.common.sites import Site

_TYPES = r"github\.com/go-chi/chi(/v\d+)?\.(New)?(Router|Mux)\b"
_call = partial(call, origin=_TYPES)


def _mount(site: Site) -> None:
    routers(site).mount(string(site, site.argument(0)), site.argument(1))


RULES = (
    router_types(_TYPES),
    _call("NewRouter NewMux", makes_router),
    _call("Route", Groups(arg(0), passed_to=LAST)),
    _call("Group", Groups(passed_to=LAST)),
    callback("Route Group", Groups(arg(0)), origin=_TYPES),
    _call("With", Groups()),
    _call("Mount", _mount),
    _call(f"{UPPER_VERBS.title()} Handle HandleFunc", Serves()),
    _call("Method MethodFunc", Serves(arg(1), verb=arg(0))),
)
