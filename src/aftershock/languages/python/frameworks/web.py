"""The routes of Flask, FastAPI and their like, and what runs around a request. `routers` gives them prefixes."""

from aftershock.languages.common import contracts, topics
from aftershock.languages.common.topics import ALWAYS, HOLE, SOMETIMES, WEBSOCKET
from aftershock.languages.python.frameworks.routers import STARLETTE, paths_in, place_of
from aftershock.languages.python.frameworks.sites import CallRule, DecoratorRule, Site
from aftershock.languages.python.frameworks.texts import texts
from aftershock.model.facts import NOTHING, Access

_AROUND_REQUESTS = {
    **dict.fromkeys(
        """before_request after_request teardown_request teardown_appcontext before_first_request middleware
        before_app_request after_app_request teardown_app_request url_value_preprocessor""".split(),  # noqa: SIM905
        ALWAYS,
    ),
    **dict.fromkeys(
        """errorhandler app_errorhandler exception_handler on_event context_processor app_context_processor url_defaults
        template_filter app_template_filter template_global app_template_global template_test app_template_test
        user_loader request_loader unauthorized_handler verify_password verify_token error_handler""".split(),  # noqa: SIM905
        SOMETIMES,
    ),
}


def _publish(site: Site, handlers: list[int], name: str, router: int) -> None:
    build = site.code.build
    verbs = [site.name] if site.name in topics.VERBS else site.literals(None, "methods")
    if WEBSOCKET in site.name.lower():
        verbs = [WEBSOCKET]
    if not verbs and site.name == "route" and site.argument(None, "methods") is None and _is_plain(site):
        verbs = ["get"]
    for path, text in paths_in(site, site.argument(0, "rule", "path")):
        topics.register(build, topics.URL, contracts.spelled(topics.route(path, verbs), text), handlers, router)
    if name := site.literal(None, "endpoint", "name") or name:
        topics.register(build, topics.URL_NAME, topics.route(name, verbs), handlers)


def _is_plain(site: Site) -> bool:
    """Whether a route is for a function, and has no options that we cannot read."""
    after = site.code.text[site.written.end_byte if site.written else 0 :][:400]
    return b"\nclass " not in after.partition(b"def ")[0] and all("splat" not in node.type for node in site.arguments)


def _route(site: Site, title: str, handler: int) -> None:
    path = site.argument(0, "rule", "path")
    if site.receiver is None or path is None or site.dotted.endswith(("mock.patch", "mocker.patch")):
        return
    is_verb = site.name in topics.VERBS
    if not is_verb or all(text[:1] in ("", "/", HOLE) for text in texts(site.code.source, path)):
        _publish(site, [handler], title, site.named(site.receiver))


def _add_route(site: Site) -> None:
    if site.receiver is not None:
        _publish_view(site, site.named(site.receiver))


def _listed_route(site: Site) -> int | None:
    """Starlette's `Route`, which gains a prefix by way of the list that it is put in."""
    if not site.dotted.startswith(STARLETTE):
        return None
    router = topics.application(site.code.build, place_of(site))
    _publish_view(site, router)
    return router


def _publish_view(site: Site, router: int) -> None:
    is_flask = site.name == "add_url_rule"
    place = (2, "view_func") if is_flask else (1, "endpoint")
    if view := site.argument(*place):
        name = (site.literal(1) if is_flask else "") or (site.code.source.dotted(view) or [""])[-1]
        _publish(site, site.views(*place), name, router)


def _add_resource(site: Site) -> None:
    resources, api = site.handlers(0), site.named(site.receiver)
    for position in range(1, len(site.arguments)):
        if path := site.literal(position):
            topics.register(site.code.build, topics.URL, topics.route(path), resources, api)


def _around(site: Site, title: str, handler: int) -> None:
    if site.receiver is not None:
        router = NOTHING if "app_" in site.name else site.named(site.receiver)
        pattern = topics.route("", [_AROUND_REQUESTS[site.name]])
        topics.register(site.code.build, topics.URL, pattern, [handler], router)


def _add_around(site: Site) -> None:
    """`app.before_request(f)`, `app.add_middleware(C)` or `app.register_error_handler(404, f)`."""
    if site.receiver is not None and not site.is_decorator:
        is_handler = site.name.endswith("_handler")
        pattern = topics.route("", [SOMETIMES if is_handler else ALWAYS])
        topics.register(site.code.build, topics.URL, pattern, site.handlers(int(is_handler)))


def _as_view(site: Site) -> int:
    """The view stands for its class. Taken out of a collection, since calling it is no certain call of the class."""
    build = site.code.build
    return build.item(build.collection([site.named(site.receiver)]), Access.ITERATE, site.line)


def _redirect(site: Site) -> None:
    url = site.argument(0, "url")
    for text in texts(site.code.source, url) if url and site.dotted.startswith(STARLETTE) else ():
        if not text.startswith(("http:", "https:")):
            site.code.build.request(topics.REDIRECT, topics.address(text if text[:1] == "/" else HOLE), site.line)


CALLS: dict[str, CallRule] = {
    "RedirectResponse": _redirect,
    "as_view": _as_view,
    **dict.fromkeys(("add_url_rule", "add_api_route", "add_route", "add_api_websocket_route"), _add_route),
    **dict.fromkeys(("Route", "WebSocketRoute"), _listed_route),
    **dict.fromkeys(("before_request", "after_request", "teardown_request", "teardown_appcontext"), _add_around),
    **dict.fromkeys(("add_middleware", "register_error_handler", "add_exception_handler"), _add_around),
    "add_resource": _add_resource,
}
DECORATORS: dict[str, DecoratorRule] = {
    **dict.fromkeys((*topics.VERBS, "route", "api_route", "websocket"), _route),
    **dict.fromkeys(_AROUND_REQUESTS, _around),
}
