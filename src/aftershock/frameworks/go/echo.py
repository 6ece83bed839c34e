"""Echo's instances and groups. A route's middleware follows its handler."""

from functools import partial

from aftershock.frameworks.actions import arg
from aftershock.frameworks.go.routing import UPPER_VERBS, Groups, Serves, makes_router, router_types
from aftershock.frameworks.rules import call
from aftershock.languages.common.sites import Mark

_PACKAGE = r"github\.com/labstack/echo(/v\d+)?\."
_TYPES = rf"{_PACKAGE}(New|Echo|Group)\b"
_call = partial(call, origin=_TYPES)

RULES = (
    router_types(_TYPES),
    router_types(rf"{_PACKAGE}Echo\(", Mark.ROOT_ROUTER),
    _call("New", makes_router),
    _call("Group", Groups(arg(0))),
    _call(f"{UPPER_VERBS} Any", Serves(handler=arg(1))),
    _call("Add Match", Serves(arg(1), arg(2), verb=arg(0))),
)
