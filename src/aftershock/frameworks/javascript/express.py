"""The routes, routers and applications of Express."""

import re
from collections.abc import Sequence
from functools import lru_cache

from aftershock.frameworks.actions import routes_in
from aftershock.frameworks.rules import call, method, new
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import MISSING, Expression, Syntax
from aftershock.model.wiring import URL, Declare, Meaning, Role, Router
from aftershock.model.wiring.routes import VERBS, Route

ROUTE_METHODS = (*VERBS, "all", "del")

_ROUTER_NAME = re.compile(r"(app|router|routes|server)\Z", re.IGNORECASE)
_PATH_NAME = re.compile(r"(path|prefix|url|base|root|route)\Z", re.IGNORECASE)
_EXPRESS = re.compile(rb"express(?!ion)")
_MADE = re.compile(rb"=\s*(new )?(express\(|(express\.)?Router\()")
_ERROR_HANDLER_ARITY = 4
_MAX_WRAPPERS = 6


def declares_route(site: Site) -> bool:
    """A router and a client have the same verbs."""
    return bool(_chained_route(site.receiver)) or (len(site.arguments) > 1 and is_router(site, site.receiver))


def is_router(site: Site, receiver: Expression) -> bool:
    root = _root(receiver)
    name = root.name if root.syntax is Syntax.NAME else ""
    return bool(_ROUTER_NAME.search(name)) or name.encode() in _routers_made(site.file.text)


@lru_cache(maxsize=1)
def _routers_made(text: bytes) -> frozenset[bytes]:
    """The names that a file sets to an application or a router."""
    if not _EXPRESS.search(text):
        return frozenset()
    before = (text[max(0, made.start() - 120) : made.start()].rpartition(b"\n")[2] for made in _MADE.finditer(text))
    return frozenset(name for line in before for name in re.findall(rb"[\w$]+", line.rpartition(b"=")[2]))


def _root(receiver: Expression) -> Expression:
    """The router at the start of `router.get(…).post(…)`."""
    while receiver.syntax is Syntax.CALL and receiver.receiver:
        receiver = receiver.receiver
    return receiver


def _chained_route(receiver: Expression) -> Expression:
    """The call of `route` in `router.route("/a").get(f).post(g)`."""
    while receiver.syntax is Syntax.CALL and receiver.name in ROUTE_METHODS:
        receiver = receiver.receiver
    is_route = receiver.syntax is Syntax.CALL and receiver.name == "route" and len(receiver.arguments) == 1
    return receiver if is_route and receiver.receiver else MISSING


def _route(site: Site) -> None:
    verbs = [] if site.name == "all" else [site.name]
    if chained := _chained_route(site.receiver):
        _declare(site, chained.argument(0), site.arguments, Role.HANDLER, verbs)
    else:
        _declare(site, site.arguments[0], site.arguments[1:], Role.HANDLER, verbs)


def _use(site: Site) -> None:
    if not site.arguments or not is_router(site, site.receiver) or _mount_table(site):
        return
    first, *others = site.arguments
    role = Role.FALLBACK if site.arguments[-1].parameter_count == _ERROR_HANDLER_ARITY else Role.MIDDLEWARE
    if first.syntax in (Syntax.STRING, Syntax.SUM, Syntax.FALLBACK) or (others and _PATH_NAME.search(first.code)):
        _declare(site, first, others, role)
    else:
        _declare(site, MISSING, site.arguments, role)


def _declare(site: Site, paths: Expression, given: Sequence[Expression], role: Role, verbs: Sequence[str] = ()) -> None:
    on = _root(site.receiver).value()
    handlers = [value for each in given for value in (each.register, *_wrapped(site, each))]
    if any(each.syntax is Syntax.CALL for each in given):
        # An empty function stands for the definition around it, which names what `validate(schema)` will use.
        with site.build.function(None, ()) as key:
            pass
        handlers.append(site.build.closure(key))
    for route in routes_in(site, paths, verbs):
        site.declare(Declare(URL, route, role), handlers, on)


def _wrapped(site: Site, handler: Expression) -> list[int]:
    """The functions that a handler wraps, here as in `guarded(list)`, or where it is defined."""
    for _ in range(_MAX_WRAPPERS):
        if handler.syntax is not Syntax.CALL or not handler.arguments:
            break
        handler = handler.receiver if handler.name == "bind" else handler.arguments[0]
    if not handler.names:
        return []
    return [handler.value(), site.build.named(site.build.ref(handler.names), handler.line, Meaning.WRAPPED)]


def _mount_table(site: Site) -> bool:
    """`router.use(row.path, row.router)` for each row of a table that the file writes out."""
    if len(site.arguments) != 2 or not all(each.names for each in (site.receiver, *site.arguments)):
        return False
    path, router = (re.escape(each.name) for each in site.arguments)
    text = site.file.text.decode(errors="ignore")
    rows = re.findall(rf"""\{{\s*{path}:\s*["'](/[^"']*)["'],\s*{router}:\s*([\w$]+),?\s*\}}""", text)
    if not rows or len(rows) != len(re.findall(rf"\b{path}:", text)):
        return False
    for prefix, name in rows:
        declaration = Declare(URL, Route.parse(prefix), Role.MIDDLEWARE)
        site.declare(declaration, [site.build.name(name, site.line)], site.receiver.value())
    return True


def _router(site: Site) -> int:
    return site.router(Router(site.build.site(), is_root=site.name == "express"))


RULES = (
    method(" ".join(ROUTE_METHODS), _route, when=lambda site: site.arguments and declares_route(site)),
    method("use", _use),
    call("Router", _router, mentions=("express",)),
    new("Router", _router, mentions=("express",), receiver=r"\A(express)?\Z"),
    # A test that makes an application reaches its routes already.
    call("express", _router, when=lambda site: not site.receiver and not site.file.is_in_test),
)
