"""The kinds of rule, and the ways to say which sites a rule is for.

Names are separated by spaces, and may have the wildcards of a shell. Code seldom shows which framework an object
comes from, so many rules go by a name and the shape of a call alone.
"""

import re
from collections.abc import Callable
from functools import cache, partial

from msgspec import Struct

from aftershock.frameworks.routing import Serves
from aftershock.frameworks.scans import Scans
from aftershock.languages.common.sites import Mark, Site, SiteKind, Sites
from aftershock.languages.common.sites.expressions import Speller
from aftershock.languages.common.syntax.behaviour import Fields
from aftershock.languages.protocol import Effect, NameHolder

Action = Callable[[Site], int | None]
"""One of `actions`, or a function for a shape that they do not fit. Returns a further value that the site has."""


class SiteRule(Struct, frozen=True):
    kind: SiteKind
    names: str | Callable[[str], bool]
    action: Action
    package: tuple[str, ...] = ()
    """The callee's dotted name, with its import spelled out, must start with one of these."""
    origin: str = ""
    """Likewise, a pattern for the start of that name."""
    receiver: str = ""
    """A pattern that the end of the receiver's code must have, in either case."""
    base: str = ""
    """A pattern that one of a class's bases must have."""
    mentions: tuple[str, ...] = ()
    """The file must hold one of these words."""
    starts: str = ""
    """For the kinds that have no names: how the code starts. One search serves all rules, so each checks again."""
    when: Callable[[Site], object] | None = None

    def is_for(self, file: Sites) -> bool:
        return not self.mentions or any(map(file.mentions, self.mentions))

    def fits(self, site: Site) -> bool:
        if not self.is_for(site.file):
            return False
        if self.receiver and not _in_either_case(self.receiver).search(site.expression.receiver_code):
            return False
        if self.package and not site.expression.callee.qualified.startswith(self.package):
            return False
        if self.origin and not re.match(self.origin, site.expression.callee.qualified):
            return False
        if self.base and not any(re.search(self.base, base.code) for base in site.arguments):
            return False
        return self.when is None or bool(self.when(site))


_in_either_case = cache(partial(re.compile, flags=re.IGNORECASE))

call = partial(SiteRule, SiteKind.CALL)
method = partial(call, receiver=".")
"""A call that has a receiver."""
any_call = partial(SiteRule, SiteKind.ANY_CALL, "*")
new = partial(SiteRule, SiteKind.NEW)
callback = partial(SiteRule, SiteKind.CALLBACK)
passed = partial(SiteRule, SiteKind.PASSED)
annotation = partial(SiteRule, SiteKind.ANNOTATION)
decorator = partial(SiteRule, SiteKind.DECORATOR)
handler = partial(SiteRule, SiteKind.HANDLER)
function = partial(SiteRule, SiteKind.FUNCTION)
subclass = partial(SiteRule, SiteKind.CLASS)
variable = partial(SiteRule, SiteKind.VARIABLE)
value = partial(SiteRule, SiteKind.VALUE, "*")
result = partial(SiteRule, SiteKind.RESULT, "*")
module = partial(SiteRule, SiteKind.MODULE, "*")
string = partial(SiteRule, SiteKind.STRING, "*")
tag = partial(SiteRule, SiteKind.TAG)
action = partial(SiteRule, SiteKind.ACTION)
template_filter = partial(SiteRule, SiteKind.FILTER)
attribute = partial(SiteRule, SiteKind.ATTRIBUTE)
parameter = partial(SiteRule, SiteKind.PARAMETER, "*")


def within(packages: str, names: str) -> str:
    """Each of the names in each of the packages. Spaces part them, as they do a rule's."""
    return " ".join(f"{package}.{name}" for package in packages.split() for name in names.split())


def key(names: str, action: Action, then: str = "", mentions: tuple[str, ...] = ()) -> SiteRule:
    """`then` is a pattern for the start of the value, which spares most keys of a common name from being read."""
    after = rf"""["']?\s?[:=]\s*{then}""" if then else r"""["']?\s?[:,}\n]"""
    return SiteRule(SiteKind.KEY, names, action, mentions=mentions, starts="|".join(it + after for it in names.split()))


class Spells(Struct, frozen=True):
    """Functions that make a string, such as a URL from a route's name."""

    names: str | Callable[[str], bool]
    speller: Speller


class Models(Struct, frozen=True):
    """Functions, by their dotted names, that do with values what an `Effect` says."""

    names: str
    effect: Effect


class BareViews(Struct, frozen=True):
    """Base classes that serve requests and answer no verb themselves, so that a subclass has only its own."""

    names: str


class Wrappers(Struct, frozen=True):
    """Decorators, by how their dotted names start, that run a function only when what they return is called."""

    names: str


class Marks(Struct, frozen=True):
    """Types or annotations that mean something to a binder."""

    names: str | Callable[[str], bool]
    mark: Mark


class Holds(Struct, frozen=True):
    """An outside object, by its dotted name, whose members are the names of a namespace."""

    names: str
    holder: NameHolder


class Base(Struct, frozen=True):
    """Outside base classes, by their dotted names. The members are names with wildcards, and None where not known."""

    names: str
    has: str | None = None
    """All that it gives a subclass or its instances, besides the special members of the language."""
    calls: str | None = None
    """All the methods of a subclass that it, or its framework, may call. `@property` is every property."""
    registers: bool = False
    """Whether its framework keeps each subclass, and makes instances of it unasked."""
    fields: Fields | None = None
    """What it makes of a subclass's variables. With this, a name may also be that of a class decorator."""


class Fixtures(Struct, frozen=True):
    """The fixtures that a package gives to tests. The runner's own have no package."""

    package: str
    names: str


Rule = SiteRule | Scans | Spells | Models | BareViews | Marks | Holds | Base | Fixtures | Serves | Wrappers
