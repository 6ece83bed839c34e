"""FastAPI's dependencies, and Starlette's lists of routes, middleware and redirects. `web` has the decorators."""

from aftershock.frameworks.actions import RECEIVER, Declares, MakesRouter, arg, handlers_in, mount
from aftershock.frameworks.python.web import declare_view, make_application
from aftershock.frameworks.rules import BareViews, annotation, call, decorator, method
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Syntax
from aftershock.model.facts import Access, CallKind
from aftershock.model.wiring import URL, Reach, Role, Use
from aftershock.model.wiring.routes import ANYWHERE, Route

_PACKAGES = ("starlette.", "fastapi.")
_DEPENDS = "Depends Security"


def _add_route(site: Site) -> None:
    declare_view(site, site.argument(1, "endpoint"), site.receiver.value())


def _listed_route(site: Site) -> int:
    """A `Route` gains a prefix by way of the list that it is put in."""
    router = MakesRouter(is_root=True)(site)
    declare_view(site, site.argument(1, "endpoint"), router)
    return router


def _listed_mount(site: Site) -> int:
    router = MakesRouter(is_root=True)(site)
    mounted = handlers_in(site.argument(1, "app")) + handlers_in(site.argument(2, "routes"))
    mount(site, site.argument(0, "path"), mounted, router)
    return router


def _redirect(site: Site) -> None:
    """The test client follows it unasked."""
    for url in site.strings(site.argument(0, "url")):
        if not url.startswith(("http:", "https:")):
            site.report(Use(URL, Route.of_url(url) if url.startswith("/") else ANYWHERE, Reach.REDIRECT))


def _provide(site: Site) -> int | None:
    """As a default, `Depends(f)` gives the parameter what `f` returns or yields."""
    build, around = site.build, site.expression.enclosing
    if not site.arguments or not around or around[0].syntax is not Syntax.DEFAULT:
        return None
    # Taken out of a collection, since the call is a convention and not certain.
    provider = build.item(build.collection([site.arguments[0].register]), Access.ITERATE, site.line)
    result = build.call(provider, (), site.line, (), CallKind.SPREAD | CallKind.IMPLICIT)
    return build.union((result, build.item(result, Access.ADVANCE, site.line)))


def _provide_itself(site: Site) -> None:
    """In `Annotated[Paging, Depends()]` the class is its own provider."""
    if not site.arguments:
        site.build.call(site.expression.callee.value(), (site.build.name(site.subject.title, site.line),), site.line)


RULES = (
    call("Router", lambda site: make_application(site, 0), package=_PACKAGES),
    call("Route WebSocketRoute", _listed_route, package=_PACKAGES),
    call("Mount", _listed_mount, package=_PACKAGES),
    method("add_api_route add_route add_api_websocket_route", _add_route),
    method("add_middleware", Declares(URL, handlers=arg(0), role=Role.MIDDLEWARE)),
    method("add_exception_handler", Declares(URL, handlers=arg(1), role=Role.FALLBACK)),
    decorator("exception_handler on_event", Declares(URL, on=RECEIVER, role=Role.FALLBACK), receiver="."),
    call("RedirectResponse", _redirect, package=_PACKAGES, when=arg(0, "url")),
    call(_DEPENDS, _provide),
    annotation(_DEPENDS, _provide_itself),
    BareViews("HTTPEndpoint"),
)
