"""Dependency injection in Angular and NestJS: what a token gives, and which providers a NestJS class can reach.

A module's members are its providers, and its bases are the exports of the modules that it imports and of the global
ones. A class has the modules that list it as its bases, so one that none lists needs nothing. A list that is not read
stands for all that it could hold, so we err towards finding a provider.
"""

from collections.abc import Iterator

from aftershock.frameworks.rules import call, decorator, key, method, new, parameter
from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import MISSING, Expression, Syntax
from aftershock.model.facts import NOTHING, OPEN, CallKind, Form, Type
from aftershock.model.wiring import Declared, Lookup, Namespace, Used
from aftershock.model.wiring.text import HOLE

TOKEN = Namespace("injection token", Lookup.EXACT, is_closed=False)
PROVIDER = Namespace("provider", Lookup.EXACT, is_link=True, is_closed=False)
"""A link, since a test that makes a class itself runs none of the providers."""

_GIVES = "<gives>"
_GLOBAL = "global "
_EXPORTS = "exports of "
_NEST = ("@nestjs/",)
_MAX_NESTING = 4


def _token(given: Expression) -> str:
    """A string, or the name under which a class or a constant is defined."""
    given = given.argument(0).result if given.name == "forwardRef" else given
    if not given.names:
        return given.literal or ""
    return given.name if given.qualified.endswith(".default") else given.qualified.rpartition(".")[2]


def _maker(provider: Expression) -> Expression:
    return provider.option("useClass", "useExisting", "useFactory", "useValue")


def _inject(site: Site) -> int:
    """Its value is an instance of the class, or of the type that the call or the token names."""
    token, build = site.argument(0), site.build
    if name := _token(token):
        site.report(Used(TOKEN, (name,), is_optional=True))
    if not site.expression.type_arguments and (token.name.isupper() or not token.names):
        return build.member(token.register, _GIVES, site.line, CallKind.GUARDED | CallKind.IMPLICIT)
    type, *_ = site.expression.type_arguments or [Type(Form.NAMED, build.ref(token.names))]
    value = site.expression.register = build.typed(type, NOTHING)
    field = build.owner.rpartition(".")[2]
    if "." in build.owner and site.expression.preceding.rstrip(" =\r\n").endswith(field):  # which then has that type
        build.store_member(build.receiver(), field, value, site.line, type)
    return value


def _new_token(site: Site) -> int:
    build, token = site.build, site.build.object()
    build.store_member(token, _GIVES, build.typed(next(iter(site.expression.type_arguments), OPEN), NOTHING), site.line)
    return token


def _provide(site: Site) -> None:
    """A maker that is written within a module's list is part of the module, and that is too much to depend on."""
    token, provider = _token(site.expression), site.expression.enclosing[0]
    maker, is_listed = _maker(provider).ref, provider.enclosing[0].option("providers")
    if token and (maker or not is_listed):
        site.report(Declared(TOKEN, token, handler=maker))
    if token and not is_listed:  # so any module may list it
        site.report(Declared(PROVIDER, token, holder=HOLE))


def _module(site: Site) -> None:
    name, options = site.subject.title, site.argument(0)
    _list(site, name, options)
    for each in options.option("exports").items:
        _need(site, name, each)


def _dynamic_module(site: Site) -> None:
    """What a method such as `forRoot` returns counts for every user of the module."""
    if (options := site.expression.enclosing[0]).option("providers", "imports", "exports"):
        _list(site, _token(site.expression) or site.build.owner.partition(".")[0], options)


def _list(site: Site, module: str, options: Expression) -> None:
    imports, exports = ([*_entries(options.option(each))] for each in ("imports", "exports"))
    for each in (*imports, *exports):
        _may_provide(site, module, each)
    for name in filter(None, map(_token, exports)):
        site.report(Declared(PROVIDER, name, holder=_EXPORTS + module))
    unread = [module for each in exports if each.literal is None and not _token(each)[:1].isupper()]
    passed_on = (_exports_of(each) for each in exports if each.literal is None and not each.name.isupper())
    site.report(Declared(PROVIDER, _EXPORTS + module, bases=(*passed_on, *unread[:1])))
    site.report(Declared(PROVIDER, module, bases=(*map(_exports_of, imports), _GLOBAL + HOLE), handler=(module,)))
    if any(map(site.file.mentions, ("Global", "global", "ConfigurableModule"))):
        site.report(Declared(PROVIDER, _GLOBAL + module, bases=(_EXPORTS + module,)))
    listed = [*_entries(options.option("providers")), *_entries(options.option("controllers"))]
    is_open = any(each.syntax is not Syntax.MAP and not _token(each)[:1].isupper() for each in listed)
    for each in listed:
        token, made = (each.option("provide"), each.option("useClass")) if each.syntax is Syntax.MAP else (each, each)
        if token.literal is None:
            _may_provide(site, module, token or each)
        if name := _token(token):
            site.report(Declared(PROVIDER, name, holder=module))
        if made.ref:
            site.report(Declared(PROVIDER, _token(made), bases=(module,), handler=made.ref))
        if made.ref and is_open:
            site.report(Declared(PROVIDER, f"{_token(made)}.{HOLE}"))


def _exports_of(module: Expression) -> str:
    name = _token(module) or _token(module.receiver)  # as in `Mail.forRoot()`
    return _EXPORTS + (name if name[:1].isupper() and not name.isupper() else HOLE)


def _may_provide(site: Site, module: str, entry: Expression) -> None:
    """What is new in a list may stand for any provider."""
    site.report(Declared(PROVIDER, HOLE, leads_to=f"{module} {entry.head}"))


def _entries(given: Expression, depth: int = _MAX_NESTING) -> Iterator[Expression]:
    """All that a list may hold, as far as its file shows."""
    inner = given.parts if given.syntax in (Syntax.LIST, Syntax.SPREAD, Syntax.CHOICE) else given.assigned
    if depth and (inner or given.syntax is Syntax.LIST):
        yield from (entry for each in inner for entry in _entries(each, depth - 1))
    elif given:
        yield given


def _parameter(site: Site) -> None:
    """Any other decorator gives the parameter a token of its own making, or makes it optional."""
    marks, holder = site.subject.decorators, site.subject.holder
    given = next((each.argument(0) for each in marks if each.name == "Inject"), MISSING)
    if name := _token(given):
        site.report(Used(TOKEN, (name,), is_optional=True))
    if holder and site.file.mentions(*_NEST) and len(marks) == bool(given):
        _need(site, holder.title, given or site.expression)


def _need(site: Site, user: str, token: Expression) -> None:
    package, name = token.qualified.rpartition(".")[0], _token(token)
    if name and not package.startswith(_NEST):
        site.report(Used(PROVIDER, (user, name), start=(user,)))
        if package and not package.startswith("."):  # an outside module may be global
            site.report(Declared(PROVIDER, name, holder=HOLE, package=package))


RULES = (
    call("inject", _inject, package=("@angular/core.", "@angular/core/testing.TestBed.")),
    method("get resolve", _inject, receiver=r"(injector|module\w*)\Z", mentions=("@angular/", *_NEST)),
    new("InjectionToken", _new_token),
    key("provide", _provide),
    parameter(_parameter, mentions=("@angular/", *_NEST)),
    decorator("Module", _module, mentions=_NEST),
    key("module", _dynamic_module, mentions=_NEST),
)
