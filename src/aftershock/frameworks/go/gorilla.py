"""gorilla/mux, whose routes are built by a chain of calls in any order."""

import re
from functools import partial

from aftershock.frameworks.actions import NONE, arg
from aftershock.frameworks.go.routing import Groups, Serves, makes_router, router_types, routers, string
from aftershock.frameworks.rules import call
from aftershock.languages.common.sites import Site
from aftershock.languages.go.resolve.sites import REST
from aftershock.model.wiring.routes import VERBS

_TYPES = r"github\.com/gorilla/mux\.(New)?Router\b"
_HAS_HANDLER = re.compile(r"\.Handler?(Func)?\(\)")
_call = partial(call, origin=_TYPES)


def _methods(site: Site) -> None:
    """The verbs come before the handler, or after it."""
    named = {string(site, each).lower() for each in site.arguments}
    verbs = tuple(sorted(verb.upper() for verb in named & VERBS))
    if _HAS_HANDLER.search(site.expression.callee.qualified):
        routers(site).restrict_last(verbs)
    routers(site).make_group(verbs=verbs)


RULES = (
    router_types(_TYPES),
    _call("NewRouter", makes_router),
    _call("Path", Groups(arg(0))),
    _call("PathPrefix", lambda site: routers(site).make_group(string(site, site.argument(0)) + REST)),
    _call("Subrouter", lambda site: routers(site).make_group(is_closed=True)),
    _call("StrictSlash", Groups()),
    _call("Methods", _methods),
    _call("Handle HandleFunc", Serves()),
    _call("Handler HandlerFunc", Serves(NONE)),
)
