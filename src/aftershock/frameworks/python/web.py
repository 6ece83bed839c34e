"""What Flask, FastAPI and their like have in common: routes that are declared on an application or a router.

Code seldom shows which of them an `app` is, so these rules serve them all. `flask` and `fastapi` add what is their own.
"""

from collections.abc import Sequence

from aftershock.frameworks.actions import (
    RECEIVER,
    Declares,
    MakesRouter,
    Mounts,
    Uses,
    arg,
    handlers_in,
    mount,
    routes_in,
    values_of,
    views_in,
)
from aftershock.frameworks.rules import call, decorator, method, value
from aftershock.frameworks.template.jinja import endpoint
from aftershock.frameworks.templates import LINK
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import MISSING, Expression, Syntax
from aftershock.model.facts import Access, CallKind
from aftershock.model.wiring import URL, URL_NAME, Declare, Declared, Nested, Role
from aftershock.model.wiring.routes import VERBS
from aftershock.model.wiring.text import HOLE

WEBSOCKET = "websocket"
"""In place of a verb."""

_APPLICATIONS = ("FastAPI", "Starlette", "Flask", "Quart")
_ROUTERS = ("Blueprint", "APIRouter", "APIBlueprint")
_OWN_KINDS = ("Router", *_ROUTERS, *_APPLICATIONS)
_MAX_WRAPPERS = 4

_make_router = MakesRouter(arg(None, "prefix", "url_prefix"))


def make_application(site: Site, position: int | None = None) -> int | None:
    """`position` is that of its list of routes. A test that makes one reaches its routes already."""
    if site.file.is_in_test:
        return None
    made = MakesRouter(is_root=True)(site)
    mount(site, MISSING, handlers_in(site.argument(position, "routes")), made)
    return made


def _own_kind(site: Site) -> int | None:
    """A variable that is set to a project's own kind of router, such as `AdminRouter(prefix="/admin")`."""
    name = site.expression.name if site.expression.syntax is Syntax.CALL else ""
    if not name.endswith(_OWN_KINDS) or name in (*_ROUTERS, *_APPLICATIONS):
        return None
    if name.endswith(_APPLICATIONS):
        return make_application(site)
    return _make_router(site) if name.endswith(_ROUTERS) or site.argument(None, "prefix") else None


def declare_route(site: Site, handlers: Sequence[int], name: str, on: int, default_verbs: Sequence[str] = ()) -> None:
    """With the name by which its URL can be looked up."""
    if WEBSOCKET in site.name.lower():
        verbs = [WEBSOCKET]
    elif site.name in VERBS:
        verbs = [site.name]
    else:
        methods = site.argument(None, "methods")
        verbs = [each.literal for each in methods.items if each.literal] if methods else [*default_verbs]
    for route in routes_in(site, site.argument(0, "rule", "path"), verbs):
        site.declare(Declare(URL, route), handlers, on)
    if name := site.argument(None, "endpoint", "name").literal or name:
        site.declare(Declare(URL_NAME, URL_NAME.route(name, verbs)), handlers)
    given = site.argument(None, "endpoint", "name")
    for each in (
        site.strings(given) if given.syntax is Syntax.STRING or (site.subject.title and given) else [name or HOLE]
    ):
        declare_link(site, each)


def declare_link(site: Site, name: str) -> None:
    """A blueprint that is not at the top of its file has a name that we do not know."""
    site.report(Declared(LINK, name, scope=site.receiver.ref))
    if site.receiver and not site.receiver.ref:
        site.report(Declared(LINK, f"{HOLE}.{name}"))


def declare_view(site: Site, view: Expression, on: int, name: str | None = None) -> None:
    if view:
        made = next((it for it in (view, *view.assigned) if it.syntax is Syntax.CALL and it.name == "as_view"), None)
        own = made.argument(0, "name").literal if made else view.name if view.names else ""
        declare_route(site, views_in(site, view), name or own or "", on)


def _decorated(site: Site) -> None:
    path = site.argument(0, "rule", "path")
    if not path or site.expression.callee.qualified.endswith(("mock.patch", "mocker.patch")):
        return
    if site.name in VERBS and not all(text[:1] in ("", "/", HOLE) for text in site.strings(path)):
        return
    # A class has a method for each verb, and options that are spread may list others.
    is_plain = not site.subject.is_class and all(each.syntax is not Syntax.SPREAD for each in site.arguments)
    default = ["get"] if site.name == "route" and is_plain else []
    declare_route(site, [site.subject.register], site.subject.title, site.receiver.value(), default)


def _include(site: Site) -> None:
    """FastAPI adds a prefix to the router's own, and Flask puts one in its place."""
    included = handlers_in(site.argument(0, "router", "blueprint")) + handlers_in(site.argument(None, "dependencies"))
    if site.name == "register_blueprint" and (inner := site.argument(0, "blueprint").ref):
        name = site.argument(None, "name")
        for prefix in (f"{each}." for each in site.strings(name)) if name else [""]:
            site.report(Nested(LINK, prefix, inner, site.receiver.ref, bool(name)))
    replacing = site.argument(1, "path") if site.name == "add_namespace" else site.argument(None, "url_prefix")
    for route in routes_in(site, replacing or site.argument(None, "prefix")):
        site.declare(Declare(URL, route, Role.MIDDLEWARE, bool(replacing)), included, site.receiver.value())


def _name_mount(site: Site) -> None:
    for name in site.strings(site.argument(2, "name")):
        site.report(Declared(LINK, name))
        site.report(Declared(LINK, f"{name}:{HOLE}"))


def _dispatch(site: Site) -> None:
    """Werkzeug's and Hypercorn's `DispatcherMiddleware`, whose last argument is a table of prefixes."""
    table = site.argument(1, "mounts") or site.argument(0)
    for each in table.assigned or [table]:
        for application in each.entries:
            mount(site, application.key, _served_by(site, application))


def _served_by(site: Site, application: Expression) -> list[int]:
    """One that is named, made by a factory, or wrapped in middleware."""
    found: list[int] = []
    for _ in range(_MAX_WRAPPERS):
        if application.syntax is not Syntax.CALL:
            return found + values_of(application)
        flags = CallKind.SPREAD | CallKind.IMPLICIT
        found.append(site.build.call(application.callee.value(), (), site.line, (), flags))
        application = application.argument(0)
    return found


def _is_routed_here(site: Site) -> bool:
    """Other frameworks have a `url_for` too, which takes other names."""
    return site.expression.callee.qualified.startswith(("flask.", "quart.")) or site.receiver.name in ("request", "app")


def _as_view(site: Site) -> int:
    """The view stands for its class. Taken out of a collection, since calling it is no certain call of the class."""
    return site.build.item(site.build.collection([site.receiver.value()]), Access.ITERATE, site.line)


RULES = (
    call(" ".join(_APPLICATIONS), make_application),
    call(" ".join(_ROUTERS), _make_router),
    value(_own_kind, starts=rf"[\w.]*({'|'.join(_OWN_KINDS)})\("),
    call("register_blueprint include_router add_namespace", _include),
    # Other things have a `mount`, such as a session of requests, but none is given a router.
    method("mount", Mounts(arg(1, "app"), arg(0, "path")), when=arg(0, "path")),
    method("mount", _name_mount, when=arg(2, "name")),
    call("DispatcherMiddleware", _dispatch),
    decorator(f"{' '.join(VERBS)} route api_route websocket", _decorated, receiver="."),
    decorator("middleware", Declares(URL, on=RECEIVER, role=Role.MIDDLEWARE), receiver="."),
    call("as_view", _as_view),
    call("url_for url_path_for", Uses(LINK, arg(0, "endpoint", "name"), endpoint), when=_is_routed_here),
)
