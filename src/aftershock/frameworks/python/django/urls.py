"""Django's URLconfs: their routes, the names of those, and their converters."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from aftershock.frameworks.actions import Loads, Uses, arg, views_in
from aftershock.frameworks.python.django import PACKAGES
from aftershock.frameworks.rules import BareViews, call, variable
from aftershock.frameworks.templates import LINK
from aftershock.languages.common.lower.builder import module_key
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import Expression, Syntax
from aftershock.model.facts import MODULE, NOTHING
from aftershock.model.wiring import (
    URL,
    URL_NAME,
    Declare,
    Declared,
    Lookup,
    Namespace,
    Nested,
    Role,
    Router,
    Used,
)
from aftershock.model.wiring.routes import Route
from aftershock.model.wiring.text import HOLE

CONVERTER = Namespace("path converter", Lookup.EXACT, is_closed=False)

_ROUTES = "path re_path url"
_LINK_SETTINGS = "LOGIN_URL LOGIN_REDIRECT_URL LOGOUT_REDIRECT_URL pattern_name"
_APP_NAME = re.compile(rb"""^app_name *= *["']([\w-]+)""", re.MULTILINE)
_GROUP_OR_WILDCARD = re.compile(r"\((?:[^()\\]|\\.|\((?:[^()\\]|\\.)*\))*\)|\[[^\]]*\]|\.[*+]")
_SPANS_SEGMENTS = re.compile(r"(?<!\\)\.[*+]|(?<!\^)/")
_CONVERTER = re.compile(r"<(\w+):")
_ANY_SEGMENTS = "<path:>"
_OUTSIDE_NAMES = {
    "django.contrib.auth.": "login logout password_*",
    "django.conf.urls.i18n": "set_language",
    "allauth.": "account_* socialaccount_* mfa_* *_login *_callback",
}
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
    _name_link(site, view, around)
    for converter in _CONVERTER.findall(site.argument(0, "route").literal or "") if site.name == "path" else ():
        site.report(Used(CONVERTER, (converter,), is_optional=converter in ("str", "int", "slug", "uuid", "path")))
    if view.syntax is Syntax.CALL and view.name == "include":
        if _MODULE_NAME.fullmatch(specifier := view.argument(0).literal or ""):
            handlers = [site.build.module(specifier, site.line, is_optional=True)]
        site.declare(Declare(URL, route, Role.MOUNT), handlers, router)
        return router
    site.declare(Declare(URL, route), handlers, router)
    if name := site.argument(3, "name").literal:
        declare_name(site, name, handlers)
    return router


def _name_link(site: Site, view: Expression, around: Sequence[Expression]) -> None:
    """The route's name, or those that it includes, below the namespaces of the `include`s around it."""
    outer = "".join(next(iter(_namespaces(site, it)), "") for it in reversed(around) if it.name == "include")
    name = site.argument(3, "name")
    for each in site.strings(name) if name else ():
        site.report(Declared(LINK, outer + each))
    is_included = view.syntax is Syntax.CALL and view.name == "include"
    if not is_included and view.name != "urls" and view.syntax is not Syntax.LIST:
        return
    included = view.argument(0) if is_included else view
    routes = included.items[0] if _is_pair(included) else included
    specifier = routes.literal if _MODULE_NAME.fullmatch(routes.literal or "") else ""
    holder = routes.receiver if routes.name == "urls" and routes.receiver.name.endswith("router") else routes
    inner = (module_key(specifier),) if specifier else holder.ref
    prefixes = _namespaces(site, view) if is_included else []
    for prefix in sorted({*prefixes, *([] if _is_pair(included) else [""])}) if inner else ():
        site.report(Nested(LINK, outer + prefix, inner, replaces_prefix=bool(prefix)))
    if routes.name == "urls" and holder is routes and not is_included:  # those of an admin site, or of an API
        for each in ("admin:" + HOLE, HOLE) if "site" in routes.code else (HOLE,):
            site.report(Declared(LINK, outer + each))
    elif package := specifier or (holder is routes and routes.qualified):
        for each in [prefix + HOLE for prefix in prefixes] or [HOLE, *_names_of(package)]:
            site.report(Declared(LINK, outer + each, package=package if specifier else package.partition(".")[0]))


def _is_pair(included: Expression) -> bool:
    """Routes, and the name of their application."""
    return len(included.items) == 2 and included.items[1].syntax is Syntax.STRING


def _namespaces(site: Site, include: Expression) -> list[str]:
    """That of the instance, then that of the application."""
    included = include.argument(0)
    written = (include.argument(1, "namespace"), *(included.items[1:] if _is_pair(included) else ()))
    return [f"{name}:" for each in written if each for name in site.strings(each)]


def _names_of(package: str) -> list[str]:
    """What an outside URLconf is likely to call its routes."""
    known = (names for start, names in _OUTSIDE_NAMES.items() if package.startswith(start))
    return [name.replace("*", HOLE) for name in next(known, f"{package.partition('.')[0]}*").split()]


def _name_application(site: Site) -> None:
    for name in site.strings(site.expression):
        site.report(Nested(LINK, f"{name}:", scope=(MODULE,), needs_inclusion=True))


def _follow_link(site: Site, target: Expression) -> None:
    """What has a slash or a dot is taken for a URL."""
    if target.literal and not {*"/.?#"} & {*target.literal}:
        site.report(Used(LINK, (target.literal,)))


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


def _register_converter(site: Site) -> None:
    for name in site.strings(site.argument(1, "type_name")):
        site.report(Declared(CONVERTER, name, handler=site.argument(0, "converter").ref))


def _is_top_level(site: Site) -> bool:
    return site.build.level == "module"


RULES = (
    call(_ROUTES, _path, package=("django.",)),
    call("include", Loads(arg(0)), package=("django.",), when=lambda site: site.argument(0).literal),
    BareViews("View"),
    variable("app_name", _name_application, when=_is_top_level),
    call("reverse reverse_lazy", Uses(LINK, arg(0, "viewname")), package=PACKAGES),
    call("redirect resolve_url", lambda site: _follow_link(site, site.argument(0, "to")), package=PACKAGES),
    call("as_view", Uses(LINK, arg(None, "pattern_name"))),
    variable(_LINK_SETTINGS, lambda site: _follow_link(site, site.expression), mentions=("INSTALLED_APPS", "django")),
    call("register_converter", _register_converter),
)
