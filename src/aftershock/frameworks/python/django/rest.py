"""Django REST framework: the routes and the names that a router gives a viewset's methods and further actions."""

import re

from msgspec.structs import replace

from aftershock.frameworks.actions import MakesRouter
from aftershock.frameworks.python.django.urls import declare_name, route_of
from aftershock.frameworks.rules import BareViews, call, method
from aftershock.frameworks.templates import LINK
from aftershock.languages.common.sites import Site
from aftershock.model.facts import CallKind
from aftershock.model.wiring import URL, URL_NAME, Declare, Declared, Role, Use
from aftershock.model.wiring.routes import Route
from aftershock.model.wiring.text import HOLE

_METHODS = {
    "list": ("get", "list"),
    "create": ("post", "list"),
    "retrieve": ("get", "detail"),
    "update": ("put", "detail"),
    "partial_update": ("patch", "detail"),
    "destroy": ("delete", "detail"),
}
"""Each with its verb, and the end of its route's name."""
_VIEWSET_SUFFIX = re.compile(r"(Model)?View[sS]et$")


def _register(site: Site) -> None:
    viewset = site.argument(1, "viewset")
    if not viewset or site.argument(0, "prefix").literal is None:
        return
    prefix, holder, router = route_of(site, site.expression), viewset.value(), site.receiver.value()
    # By default the base name is the model's, which the class is most often named after.
    basename = site.argument(2, "basename").literal or _VIEWSET_SUFFIX.sub("", viewset.name).lower()
    site.declare(Declare(URL, Route.parse(f"{prefix}/:action?")), [holder], router)
    if prefix:
        site.declare(Declare(URL, Route.parse(prefix), Role.MIDDLEWARE, dispatches=True), [holder], router)
    declare_name(site, f"{basename}-", [holder])
    is_named = bool(site.argument(2, "basename").literal)
    own = [f"{basename if is_named else HOLE}-{kind}" for kind in ("list", "detail")]
    for name in (*own, f"{basename}-{HOLE}", "api-root", *([] if is_named else [HOLE])):
        site.report(Declared(LINK, name, scope=site.receiver.ref))
    for name, (verb, kind) in _METHODS.items():
        handlers = [holder, site.build.member(holder, name, site.line, CallKind.GUARDED | CallKind.IMPLICIT)]
        site.declare(
            Declare(URL, Route.parse(prefix if kind == "list" else f"{prefix}/<pk>", [verb])), handlers, router
        )
        declare_name(site, f"{basename}-{kind}", handlers, verb)


def actions_named(name: Route) -> tuple[Use, ...]:
    """`user-set-password` may be the action `password` of a viewset `user-set`, or `set_password` of `user`."""
    *qualifiers, last = name.segments or ("",)
    ends = [hyphen.end() for hyphen in re.finditer("-", last)]
    return tuple(
        Use(URL_NAME, replace(name, segments=(*qualifiers, last[:end])), method=last[end:]) for end in reversed(ends)
    )


RULES = (
    call("SimpleRouter DefaultRouter", MakesRouter()),
    method("register", _register, receiver="router"),
    BareViews("APIView"),
)
