"""Django: URLconfs, management commands, settings, applications, models and template tags."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from aftershock.frameworks.actions import Declares, Uses, arg, fixed, literal, views_in
from aftershock.frameworks.rules import BareViews, Models, call, decorator, function, passed, subclass, variable
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Expression, Syntax
from aftershock.languages.protocol import Effect
from aftershock.model.facts import NOTHING
from aftershock.model.wiring import (
    MANAGEMENT,
    START_UP,
    TEMPLATE,
    URL,
    URL_NAME,
    Declare,
    Introspected,
    Namespace,
    Role,
    Router,
    Use,
)
from aftershock.model.wiring.routes import ANYWHERE, Route
from aftershock.model.wiring.text import HOLE

MODEL = Namespace("model", is_certain=False)
"""What saving or deleting an instance of a class may run."""
PACKAGES = ("django.", "rest_framework.")

_MENTIONS = ("django", "rest_framework")
_ROUTES = "path re_path url"
_TAGS = "filter tag simple_tag inclusion_tag simple_block_tag"
_ERROR_SETTINGS = "REST_FRAMEWORK CSRF_FAILURE_VIEW handler400 handler403 handler404 handler500"
_START_UP_SETTINGS = """
AUTHENTICATION_BACKENDS AUTH_PASSWORD_VALIDATORS PASSWORD_HASHERS DATABASE_ROUTERS STORAGES CACHES LOGGING
DEFAULT_FILE_STORAGE STATICFILES_STORAGE STATICFILES_FINDERS EMAIL_BACKEND MESSAGE_STORAGE FORM_RENDERER
FILE_UPLOAD_HANDLERS TEST_RUNNER
"""
_APP_NAME = re.compile(rb"""^app_name *= *["']([\w-]+)""", re.MULTILINE)
_GROUP_OR_WILDCARD = re.compile(r"\((?:[^()\\]|\\.|\((?:[^()\\]|\\.)*\))*\)|\[[^\]]*\]|\.[*+]")
_SPANS_SEGMENTS = re.compile(r"(?<!\\)\.[*+]|(?<!\^)/")
_ANY_SEGMENTS = "<path:>"
_MODULE_NAME = re.compile(r"\w+(\.\w+)*")


def _path(site: Site) -> int | None:
    view = site.argument(1, "view")
    if not view:
        return None
    around = list(takewhile(lambda each: each.syntax is not Syntax.ASSIGNMENT, site.expression.enclosing))
    # In `path("a/", include([path("b/", view)]))` a route follows those of the calls around it.
    outer = (route_of(site, each) for each in reversed(around) if each.name in _ROUTES.split())
    route = Route.parse("".join(each.removesuffix(_ANY_SEGMENTS) for each in outer) + route_of(site, site.expression))
    handlers, router = views_in(site, view), _list_of(site)
    if view.syntax is Syntax.CALL and view.name == "include":
        if _MODULE_NAME.fullmatch(specifier := view.argument(0).literal or ""):
            handlers = [site.build.module(specifier, site.line, is_optional=True)]
        site.declare(Declare(URL, route, Role.MOUNT), handlers, router)
        return router
    site.declare(Declare(URL, route), handlers, router)
    if name := site.argument(3, "name").literal:
        declare_name(site, name, handlers)
    return router


def _list_of(site: Site) -> int:
    """Routes that are kept in a variable of their own are on a router, which gains a prefix where it is included."""
    name = next((each.name for each in site.expression.enclosing if each.syntax is Syntax.ASSIGNMENT), "")
    is_own = name.isidentifier() and name != "urlpatterns"
    return site.router(Router(f"{site.build.owner}#{name}")) if is_own else NOTHING


def route_of(site: Site, call: Expression) -> str:
    written = call.argument(0, "route", "prefix")
    if written.syntax is Syntax.CALL:  # translated: `_("about/")`
        written = written.argument(0)
    path, *others = site.strings(written)
    return HOLE if others else path if call.name == "path" else _from_regex(path)


def _from_regex(regex: str) -> str:
    plain = _GROUP_OR_WILDCARD.sub(lambda found: _ANY_SEGMENTS if _SPANS_SEGMENTS.search(found[0]) else "<>", regex)
    plain = plain.replace("/?", "/").replace("*", "+")
    return re.sub(r"\\([.-])", r"\1", plain.removeprefix("^").removesuffix("$").removesuffix(r"\Z"))


def declare_name(site: Site, name: str, handlers: Sequence[int], verb: str = "") -> None:
    """With and without the namespace of its application."""
    for qualified in dict.fromkeys((name, _namespace(site.file.text) + name)):
        site.declare(Declare(URL_NAME, URL_NAME.route(qualified, [verb])), handlers)


@lru_cache(maxsize=1)
def _namespace(text: bytes) -> str:
    found = _APP_NAME.search(text)
    return f"{found[1].decode()}:" if found else ""


def _start_test(site: Site) -> None:
    site.report(Use(START_UP, ANYWHERE))


def _subclass(site: Site) -> None:
    bases = " ".join(base.code for base in site.arguments)
    if "Test" in bases:
        _start_test(site)
    elif "Config" in bases and "def ready(" in site.expression.code:
        Declares(START_UP, fixed("ready"))(site)
    else:
        site.report(Introspected(options_class="Meta"))
        if site.file.mentions("models"):
            site.report(Use(MODEL, MODEL.route(model_name(site.name))))


def model_name(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _call_command(site: Site) -> None:
    for name in site.strings(site.argument(0)):
        site.report(Use(MANAGEMENT, ANYWHERE if HOLE in name else MANAGEMENT.route(name), method="handle"))


def _is_top_level(site: Site) -> bool:
    return site.build.level == "module"


_TAG_LIBRARY = r"\Aregister\Z"

RULES = (
    call(_ROUTES, _path, package=("django.",)),
    BareViews("View"),
    # Commands
    subclass("Command", Declares(MANAGEMENT, from_path=r"([^/.]*)[^/]*\Z")),
    *(kind("call_command", _call_command) for kind in (call, passed)),
    # What every test starts
    function("test*", _start_test, mentions=_MENTIONS, when=_is_top_level),
    subclass(lambda title: title != "Command", _subclass, mentions=_MENTIONS),
    call("get_model", Uses(MODEL, literal(1, "model_name") | literal(0), model_name)),
    # The settings and the variables of URLconfs whose dotted paths Django loads
    variable("MIDDLEWARE", Declares(URL, role=Role.MIDDLEWARE), when=_is_top_level),
    variable(_ERROR_SETTINGS, Declares(URL, role=Role.FALLBACK), when=_is_top_level),
    variable(_START_UP_SETTINGS, Declares(START_UP, fixed("settings")), when=_is_top_level),
    variable("TEMPLATES", Declares(TEMPLATE, fixed("settings")), when=_is_top_level),
    Models("django.utils.module_loading.import_string", Effect.LOAD),
    # Templates
    decorator(_TAGS, Declares(TEMPLATE, fixed("tag")), receiver=_TAG_LIBRARY, mentions=("Library(",)),
    call(_TAGS, Declares(TEMPLATE, fixed("tag"), arg(0)), receiver=_TAG_LIBRARY, mentions=("Library(",)),
    call(_TAGS, Declares(TEMPLATE, fixed("tag"), arg(1)), receiver=_TAG_LIBRARY, mentions=("Library(",)),
    call("Template render render_to_string get_template TemplateResponse", Uses(TEMPLATE), package=("django.",)),
)
