"""What the rules for Go's routers can say. The router that they mean is the call's receiver."""

import re
from collections.abc import Callable
from typing import Final

from msgspec import Struct

from aftershock.frameworks.actions import NONE, Selector, arg
from aftershock.frameworks.rules import Marks
from aftershock.languages.common.sites import Mark, Site
from aftershock.languages.common.sites.expressions import MISSING, Expression
from aftershock.languages.go.resolve.sites import GoSites
from aftershock.model.wiring.routes import VERBS

LAST: Final = Selector(lambda site: site.arguments[-1] if site.arguments else MISSING)
UPPER_VERBS: Final = " ".join(VERBS).upper()

_VERB_AND_PATH: Final = re.compile(r"([A-Z]+)\s+(.*)", re.DOTALL)


def routers(site: Site) -> GoSites:
    assert isinstance(site.file, GoSites)
    return site.file


def string(site: Site, argument: Expression) -> str:
    return site.strings(argument)[0] if argument else ""


def router_types(pattern: str, mark: Mark = Mark.ROUTER) -> Marks:
    """By how their dotted names start, or those of the functions that make them."""
    return Marks(lambda name: bool(re.match(pattern, name)), mark)


def makes_router(site: Site) -> None:
    routers(site).make_router()


class Groups(Struct, frozen=True):
    """The call gives a router whose routes go on the receiver, below a prefix."""

    prefix: Selector = NONE
    passed_to: Selector = NONE
    """A function that is called with the group."""

    def __call__(self, site: Site) -> None:
        routers(site).make_group(string(site, self.prefix(site)))
        routers(site).pass_group(self.passed_to(site))


class Serves(Struct, frozen=True):
    """The call registers a handler. Its verb is an argument, the method's name, or the start of the path."""

    path: Selector = arg(0)
    handler: Selector = LAST
    verb: Selector = NONE
    spelling: Callable[[str], str] = str
    """What the router makes of the path as it is written."""

    def __call__(self, site: Site) -> None:
        written, handler = self.path(site), self.handler(site)
        if not handler or handler is written or handler is self.verb(site):
            return
        path, verb = string(site, written), string(site, self.verb(site)) or site.name
        verbs = (verb.upper(),) if verb.lower() in VERBS else () if self.verb(site) else None
        if both := _VERB_AND_PATH.fullmatch(path):
            verbs, path = (both[1],), both[2]
        routers(site).serve(self.spelling(path), verbs, handler)
