"""Gin's engines and groups."""

from functools import partial

from aftershock.frameworks.actions import arg
from aftershock.frameworks.go.routing import UPPER_VERBS, Groups, Serves, makes_router, router_types
from aftershock.frameworks.rules import call
from aftershock.languages.common.sites import Mark

_TYPES = r"github\.com/gin-gonic/gin\.(New|Default|Engine|RouterGroup|IRouter|IRoutes)\b"
_call = partial(call, origin=_TYPES)

RULES = (
    router_types(_TYPES),
    router_types(r"github\.com/gin-gonic/gin\.Engine\(", Mark.ROOT_ROUTER),
    _call("New Default", makes_router),
    _call("Group", Groups(arg(0))),
    _call("Use With", Groups()),
    _call(f"{UPPER_VERBS} Any", Serves()),
    _call("Handle Match", Serves(arg(1), verb=arg(0))),
)
