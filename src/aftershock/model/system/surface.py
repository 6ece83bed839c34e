"""What a repository offers to others and takes from them, and how a change is followed from one into the next.

`Surface` and all that it holds are a stored format: a field keeps its name, place and meaning
for ever, and a new one comes last and has a default. It holds names and lines, never source text.
"""

from collections.abc import Mapping
from typing import Final, Literal

from msgspec import Struct

from aftershock.model.endpoints import Endpoint
from aftershock.model.facts import Kind
from aftershock.model.graph import Confidence, Role

ContractKind = Literal["package", "api", "event"]

ELSEWHERE: Final = "@"
"""In `Holder.names`, what starts the dotted name of something from outside the repository."""
RESULT: Final = "()"
"""As a part of a dotted name, what calling the part before it gives: `werkzeug.routing.Map.().bind`."""


class Package(Struct, frozen=True, order=True, gc=False):
    language: str
    name: str
    """What an import of it starts with."""
    distribution: str
    """What it is installed as; "" if the repository does not say."""


class Holder(Struct, frozen=True, omit_defaults=True, gc=False):
    """A module, a class or a named object: something that has members."""

    names: dict[str, tuple[str, ...]] = {}
    """Each member's definitions. It has none if it is a field, or comes from what cannot be read."""
    bases: tuple[str, ...] = ()
    """The repository's classes that it inherits from, at any depth, in lookup order."""
    outside: tuple[str, ...] = ()
    """The dotted names of the outside classes that it inherits from, or of the modules that it passes on."""
    is_open: bool = False
    """It may have members that are not listed, so none is certainly missing."""


class Accepts(Struct, frozen=True, array_like=True, gc=False):
    """The arguments that a function takes, where a call that does not fit them is certain to fail."""

    parameters: tuple[tuple[str, int, bool], ...]
    """Each one's name, its `Passing`, and whether it is optional."""
    traits: int


class Offer(Struct, frozen=True, omit_defaults=True):
    """What other repositories can import."""

    packages: tuple[Package, ...] = ()
    modules: dict[str, str] = {}
    """Each specifier that imports a module of those packages, to that module's id."""
    holders: dict[str, Holder] = {}
    accepts: dict[str, Accepts] = {}
    yields: dict[str, tuple[str, ...]] = {}
    """The classes that a definition's annotations say it gives out: by id, or as `ELSEWHERE` and a dotted name."""
    constructors: tuple[str, ...] = ()
    """The names of the methods that making an instance or a subclass runs."""


class Offers(Struct, frozen=True):
    """Our own offer on both sides of a change."""

    head: Offer = Offer()
    base: Offer = Offer()
    """All its packages and modules, but only those of its other entries that differ at the head."""
    doubted: tuple[Endpoint, ...] = ()
    """Of the withdrawn endpoints, those that may still be there in a way that we do not read."""


class Link(Struct, frozen=True, array_like=True, order=True, gc=False):
    """An edge. The line is in the source's file."""

    target: int
    """A place in `Surface.nodes`."""
    line: int
    doubt: int
    """0 for `exact`, 1 for `inferred`, 2 for `possible`."""
    basis: int
    kind: int
    """0 for `calls`, 1 for `references`, 2 for `extends`, 3 for `imports`."""


class Take(Struct, frozen=True, array_like=True, order=True, omit_defaults=True, gc=False):
    """A use of a dotted name from outside the repository."""

    name: str
    line: int
    how: int = 0
    """Bits of `Taken`."""
    call: tuple[int, tuple[str, ...]] | None = None
    """How many arguments go by position, and the keywords, where it is called and those can be told."""


class Taken:
    """Bits that qualify a `Take` or a `Member`."""

    IMPORTED: Final = 1  # the name is only imported here
    GUARDED: Final = 2  # its absence is tested for, caught, or no error
    EXTENDED: Final = 4  # it is a base of this class
    CALLED: Final = 8
    UNKNOWN: Final = 16  # the receiver may also be one of the repository's own
    OWN: Final = 32  # the receiver is `self` or `super`, and the class's outside bases must supply the member
    TYPE: Final = 64  # it is only named in an annotation
    IMPLICIT: Final = 128  # an operator or a statement asks for it


class Member(Struct, frozen=True, array_like=True, order=True, gc=False):
    """A member that is used on an outside or unknown receiver."""

    name: str
    line: int
    how: int


class Node(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A definition, with all that leads out of it."""

    path: str
    name: str
    kind: Kind
    line: int
    role: Role
    traits: int = 0
    links: tuple[Link, ...] = ()
    members: tuple[Member, ...] = ()
    takes: tuple[Take, ...] = ()

    @property
    def id(self) -> str:
        return f"{self.path}::{self.name}"


class Case(Struct, frozen=True, array_like=True, order=True, gc=False):
    """A test, and the places in `Surface.nodes` of what running it starts."""

    id: str
    path: str
    entries: tuple[int, ...]


class Surface(Struct, frozen=True):
    """One repository at one commit, as far as others need to know it."""

    repo: str
    commit: str
    offer: Offer = Offer()
    nodes: tuple[Node, ...] = ()
    tests: tuple[Case, ...] = ()
    endpoints: tuple[Endpoint, ...] = ()
    """Those of production code, exposed and consumed."""
    languages: dict[str, str] = {}
    """By file suffix."""
    unread: tuple[str, ...] = ()
    """The source files that could not be read in full, so that uses in them may be missing."""
    handlers: dict[str, str] = {}
    """By id, the name of the `Member` that stands for a request which may lead to it."""


class Exported(Struct, frozen=True):
    """What `export_surface` wrote."""

    repo: str
    commit: str
    bytes: int
    packages: tuple[str, ...]
    definitions: int
    tests: int
    endpoints: int
    unread: tuple[str, ...]
    """The source files that could not be read in full."""


class Unread(Struct, frozen=True):
    """Why a repository's surface could not be had: a sentence with the cause and the fix, and no absolute path."""

    repo: str
    reason: str


class Hop(Struct, frozen=True, order=True, gc=False):
    repo: str
    id: str


class Route(Struct, frozen=True, gc=False):
    """How a definition depends on the change."""

    confidence: Confidence
    chain: tuple[Hop, ...]
    """From itself to the change, through any number of repositories."""


class Touched(Struct, frozen=True, gc=False):
    """An exposed endpoint whose handler or publisher depends on the change."""

    endpoint: Endpoint
    route: Route


class Uses(Struct, frozen=True, gc=False):
    """What one definition takes from outside."""

    members: tuple[Member, ...] = ()
    takes: tuple[Take, ...] = ()


class Affected(Struct, frozen=True):
    """What a change reaches within one repository, and so may pass on to those that use it."""

    surface: Surface
    seeds: Mapping[str, Route] = {}
    """By id, where it starts here: the changed definitions, or the direct users of another repository's."""
    definitions: Mapping[str, Route] = {}
    """By id, every production definition that reaches those at any depth, and those themselves."""
    endpoints: tuple[Touched, ...] = ()
    packages: tuple[Package, ...] = ()
    """Those with a definition that is reached, a name that is gone, or that pass on something affected.
    Without these, `endpoints` and `withdrawn`, nothing can be traced further."""
    withdrawn: tuple[Endpoint, ...] = ()
    before: Offer | None = None
    """The offer at the base. Only the changed repository has one, and only if it differs."""
    doubted: tuple[Endpoint, ...] = ()
    """As in `Offers`."""


class Contact(Struct, frozen=True, gc=False):
    """One place where a repository directly uses something affected in another."""

    id: str
    path: str
    line: int
    provider: str
    """The other repository."""
    kind: ContractKind
    contract: str
    """The package's import name, the route as its provider exposes it, or the topic."""
    name: str
    """What is used: a dotted name, a member, or the endpoint as it is called."""
    route: Route
    test: bool = False


class Consumer(Struct, frozen=True, gc=False):
    """A production definition that depends on the change. At 0 hops it is a `Contact` itself."""

    id: str
    path: str
    line: int
    hops: int
    route: Route


class ConsumingTest(Struct, frozen=True, gc=False):
    """`via` is the id of the contact that it reaches."""

    id: str
    path: str
    via: str
    confidence: Confidence


class Breakage(Struct, frozen=True, order=True, gc=False):
    """A definition that certainly still uses what the change removed or made unfit."""

    id: str
    path: str
    line: int
    missing: str
    """A dotted name, or an endpoint."""
    reason: str
    """Words that can follow the id."""
    provider: str
    kind: ContractKind
    contract: str
    used: str = ""
    """Of an endpoint: the topic, or the route with the call's verbs."""


class Trace(Struct, frozen=True):
    """A change, followed into one repository. Each list has the surest first, then the nearest."""

    repo: str
    commit: str
    onward: Affected
    """What of its own is reached in turn, to be traced into its dependents."""
    contacts: tuple[Contact, ...] = ()
    """Empty if nothing was traced here. What is broken is among them."""
    consumers: tuple[Consumer, ...] = ()
    tests: tuple[ConsumingTest, ...] = ()
    broken: tuple[Breakage, ...] = ()
