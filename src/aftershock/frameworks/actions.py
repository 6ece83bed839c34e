"""What a rule can say of a site, as data, with the selectors that pick a site's parts.

The functions at the end do the same work, for a rule whose sites are too irregular to be put as data.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Final
from zlib import crc32

from msgspec import Struct

from aftershock.languages.common.sites import Site
from aftershock.languages.common.sites.expressions import MISSING, Expression, Given, Syntax
from aftershock.model.facts import NOTHING, CallKind
from aftershock.model.wiring import URL, Declare, Declared, Lookup, Meaning, Namespace, Role, Router, Use, Used
from aftershock.model.wiring.routes import ANYWHERE, Route
from aftershock.model.wiring.text import HOLE

_STANDS_FOR_HOLDER: Final = ("urls", "routes", "wsgi_app", "asgi_app")
_MAKES_VIEW: Final = "as_view"
_HOLD_PATHS: Final = (Syntax.LIST, Syntax.SUM, Syntax.CHOICE)
_DOTTED_PATH: Final = re.compile(r"(?:[\w-]++ ?= ?)?((?:[^\W\d]\w*+[.:])++[^\W\d]\w*+)")


class Selector(Struct, frozen=True):
    """Picks a part of a site. `a | b` is the first that is there."""

    select: Callable[[Site], Expression]

    def __call__(self, site: Site) -> Expression:
        return self.select(site)

    def __or__(self, other: "Selector") -> "Selector":
        return Selector(lambda site: self(site) or other(site))


def arg(position: int | None, *keywords: str) -> Selector:
    return Selector(lambda site: site.argument(position, *keywords))


def literal(position: int | None, *keywords: str) -> Selector:
    """An argument, if it is a plain string that is not empty."""
    return Selector(lambda site: found if (found := site.argument(position, *keywords)).literal else MISSING)


def fixed(name: str) -> Selector:
    return Selector(lambda site: Given(name))


NONE: Final = Selector(lambda site: MISSING)
RECEIVER: Final = Selector(lambda site: site.receiver)
ARGUMENTS: Final = Selector(lambda site: Given(items=[each for each in site.arguments if not each.keyword]))
"""All that are passed by position."""
VALUE: Final = Selector(lambda site: site.expression)
"""What a variable is set to, or a string itself."""
TITLE: Final = Selector(lambda site: Given(site.subject.title))
SUBJECT: Final = Selector(
    lambda site: Given(register=site.subject.register or site.build.name(site.subject.title, site.line))
)
"""The value of what is decorated, defined or assigned."""


class Declares(Struct, frozen=True):
    """The site declares a name in a namespace, with the handlers that a use of the name runs."""

    namespace: Namespace
    name: Selector = NONE
    handlers: Selector = SUBJECT
    on: Selector = NONE
    """The router or the group that it goes on."""
    role: Role = Role.HANDLER
    verbs: tuple[str, ...] = ()
    spelling: Callable[[str], str] = str
    """What the framework makes of the name as it is written."""
    from_path: str = ""
    """In place of `name`, a pattern for the file's path, whose group is the name."""

    def __call__(self, site: Site) -> None:
        if self.namespace.is_exact:
            for each in site.strings(self.name(site)):
                site.report(Declared(self.namespace, self.spelling(each), scope=self.on(site).ref))
            return
        name, handlers, on = self.name(site), handlers_in(self.handlers(site)), self.on(site).value()
        if self.namespace.lookup is Lookup.PATH:
            routes = routes_in(site, name, self.verbs)
        else:
            routes = [self.namespace.route(self.spelling(name.literal or ""), self.verbs)]
        for route in routes:
            site.declare(Declare(self.namespace, route, self.role, from_path=self.from_path), handlers, on)


class Uses(Struct, frozen=True):
    """The site uses a name, and so runs its handlers. With no name, it may run any of them."""

    namespace: Namespace
    name: Selector | None = None
    spelling: Callable[[str], str] = str
    doubt: str = ""
    is_optional: bool = False
    """As in `Used`. A list of names is always so, since any one of them will do."""
    fallbacks: tuple[str, ...] = ()

    def __call__(self, site: Site) -> None:
        if self.name is None:
            site.report(Use(self.namespace))
        elif self.namespace.is_exact:
            items = self.name(site).items
            for each in (self.spelling(name) for item in items for name in site.strings(item) if name.strip(HOLE)):
                is_optional = self.is_optional or len(items) > 1
                site.report(Used(self.namespace, (each,), (), self.doubt, is_optional, fallbacks=self.fallbacks))
        elif name := self.name(site).literal:
            site.report(Use(self.namespace, self.namespace.route(self.spelling(name))))


class Calls(Struct, frozen=True):
    """The framework calls a function on behalf of the site, with none of the repository's objects as arguments."""

    function: Selector

    def __call__(self, site: Site) -> None:
        site.build.call(self.function(site).value(), (), site.line, (), CallKind.SPREAD)


class Loads(Struct, frozen=True):
    """The framework imports what each dotted path names, in a string or in the lists and maps around such strings."""

    paths: Selector
    keys: tuple[str, ...] = ()
    """If given, only the strings under these keys."""

    def __call__(self, site: Site) -> None:
        pending = [self.paths(site)]
        for each in pending:
            pending += (
                each.entries
                if each.syntax is Syntax.MAP
                else each.parts
                if each.literal is None and each.syntax in _HOLD_PATHS
                else ()
            )
            if (path := _DOTTED_PATH.fullmatch(each.literal or "")) and (not self.keys or each.keyword in self.keys):
                top, *names = re.split("[.:]", path[1])
                site.build.spelled(top, names, each.line, Meaning.LOADED)


class MakesRouter(Struct, frozen=True):
    """The site's value is a router, whose routes gain its prefix."""

    prefix: Selector = NONE
    is_root: bool = False
    """Whether it serves from the root unless it is seen to be mounted, as an application does."""

    def __call__(self, site: Site) -> int:
        first, *others = routes_in(site, self.prefix(site))
        return site.router(Router(router_id(site), ANYWHERE if others else first, self.is_root))


class Mounts(Struct, frozen=True):
    """The site puts routers on another, below a prefix."""

    routers: Selector
    prefix: Selector = NONE
    on: Selector = RECEIVER

    def __call__(self, site: Site) -> None:
        mount(site, self.prefix(site), handlers_in(self.routers(site)), self.on(site).value())


def mount(site: Site, prefix: Expression, routers: Sequence[int], on: int = NOTHING) -> None:
    for route in routes_in(site, prefix):
        site.declare(Declare(URL, route, Role.MOUNT), routers, on)


def routes_in(site: Site, path: Expression, verbs: Iterable[str] = ()) -> list[Route]:
    """Each route that an argument may be or list. A partly computed one keeps its template, for other files to fill."""
    routes = []
    for item in path.items:
        strings = site.strings(item)
        first, *others = site.likely_texts(item) if any(HOLE in each for each in strings) else [None]
        routes += [Route.parse(each, verbs, first if HOLE in each and not others else None) for each in strings]
    return routes or [Route.parse("", verbs)]


def router_id(site: Site) -> str:
    """Tells a router from the others of its definition, by the variable and the calls that hold it.

    It has no position, so an edit above it leaves it alone. The routers that one list holds have the same.
    """
    words = [
        it.name if it.syntax is Syntax.ASSIGNMENT else it.argument(0, "path").head for it in site.expression.enclosing
    ]
    return f"{site.build.owner}#{crc32(repr([site.expression.name, *filter(None, words)]).encode()):x}"


def handlers_in(expression: Expression) -> list[int]:
    """An argument's value, and the handlers within it, as in `login_required(Detail.as_view())`."""
    found, pending = [expression.register], [expression]
    while pending:
        each = pending.pop()
        if each.syntax is Syntax.LIST:
            pending += each.parts
        elif each.syntax is not Syntax.CALL:
            found += values_of(each)
        elif each.name == _MAKES_VIEW and each.receiver:
            pending.append(each.receiver)
        else:
            pending.append(each.argument(0))
    return found


def values_of(name: Expression) -> list[int]:
    """`router.urls` and `app.wsgi_app` stand for their holders, but `shop.urls` may be a module."""
    return [name.value(), name.receiver.value()] if name.name in _STANDS_FOR_HOLDER else [name.value()]


def views_in(site: Site, view: Expression) -> list[int]:
    """`handlers_in`, and a variable that is given as one, since outside code may have made its value."""
    is_variable = view.ref and view.name not in _STANDS_FOR_HOLDER
    return handlers_in(view) + ([site.build.named(view.ref, site.line, Meaning.VARIABLE)] if is_variable else [])
