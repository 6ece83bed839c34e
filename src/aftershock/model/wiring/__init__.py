"""What frameworks connect by name, in terms that belong to no framework.

Code *declares* a name in a *namespace*, with a handler, and other code *uses* the name. The rules in `frameworks`
find both in one file, and `link.wiring` joins them into edges.
"""

import re
from collections.abc import Iterable
from enum import IntEnum
from typing import Final

import msgspec
from msgspec import Struct

from aftershock.model.wiring.routes import ROOT, Route
from aftershock.model.wiring.text import HOLE, Reference, Text

_NAME_SEPARATOR: Final = re.compile(r"[.:/]")
_ROUTER_MARK: Final = "<router>"


class _Value(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    pass


class Lookup(IntEnum):
    """How a use finds its declarations."""

    NAME = 0  # by a name, whose qualifiers need agree only where both have them
    PATH = 1  # by the best fit, below the prefixes that routers are mounted under
    WORDS = 2  # each word of a command line runs the command of that name
    # These two are `Declared` and `Used`, in any language. A use that finds no declaration is a break.
    EXACT = 3
    FILE = 4  # also as the end of a file's path
    ROUTE = 5  # a path, by the declared `Route.path` that covers it best


class Namespace(_Value, frozen=True, cache_hash=True):
    name: str
    lookup: Lookup = Lookup.NAME
    is_for_tests: bool = False
    """Whether only a test's use runs a handler. Elsewhere it builds a link, or goes to another program."""
    guessed_as: str = ""
    """The name of the namespace any of whose handlers may run for a test's use that cannot be matched."""
    is_per_application: bool = False
    """Whether sample applications have names of their own, which a library's tests do not mean."""
    is_certain: bool = True
    """Whether a use runs the handlers that it matches, or only may."""
    is_link: bool = False
    """Whether a use needs only the name to exist, and runs nothing of what declares it."""
    is_closed: bool = True
    """Whether the rules can see all its names, so that a new use of another is wrong."""
    is_sequence: bool = False
    """Whether each file names those before it in its folder, as migrations do, and just one may be the last."""
    errors: str = ""
    """What its frameworks raise for a name that is missing, and code may catch. Spaces part the names."""
    folders: str = ""
    """For files, a pattern for the end of the folders in which they are usually looked up."""
    is_remote: bool = False
    """Whether a use and what it runs are in different programs, so that a test of the one may mock the other."""
    sign: str = ""
    """An open declaration without which no other counts, for rules that go by the shape of a call alone."""
    elsewhere: str = ""
    """A pattern for the paths of files that are not read, and may declare its names."""
    is_schema: bool = False
    """Whether schemas declare its names, so that `diff.schemas` judges their uses."""
    is_merged: bool = False
    """Whether namesakes in several files are parts of one whole."""

    @property
    def is_exact(self) -> bool:
        return self.lookup >= Lookup.EXACT

    def route(self, name: str, verbs: Iterable[str] = ()) -> Route:
        """What a name is declared as."""
        if self.lookup is Lookup.PATH:
            return Route.parse(name, verbs)
        segments = _NAME_SEPARATOR.split(name) if self.lookup is Lookup.NAME else [name]
        return Route(tuple(filter(None, segments)), tuple(verb.upper() for verb in verbs if verb))


# The namespaces that the linker or the gate knows. Evidence stores their names.
URL: Final = Namespace("url", Lookup.PATH, is_for_tests=True, guessed_as="url", is_per_application=True)
URL_NAME: Final = Namespace("url name", is_for_tests=True, guessed_as="url", is_per_application=True)
COMMAND: Final = Namespace("command", Lookup.WORDS, is_for_tests=True, guessed_as="command", is_per_application=True)
MANAGEMENT: Final = Namespace("management command", guessed_as="management command")
START_UP: Final = Namespace("start-up", is_for_tests=True, guessed_as="start-up")
"""What a framework loads for every test."""
TEMPLATE: Final = Namespace("template", guessed_as="template")
"""What rendering any template may run."""
INLINE: Final = Namespace("inline template", guessed_as="inline template")
"""What rendering a template that is no file may run."""
OWN_PAGE: Final = Namespace("framework's page")
"""Used by a test's request that looks like one for a page which the framework serves itself."""
SUBCLASSES: Final = Namespace("subclasses")
"""Used by code that asks a class for those below it."""
IMPORT: Final = Namespace("import")
"""Used by an import whose specifier is computed."""
PAGE: Final = Namespace("page", Lookup.ROUTE, is_link=True, is_closed=False)
"""The file routes that a link may lead to. Its open declarations are what may forward any kind of request."""


UNHEARD: Final = "nothing needs to hear it any more"
"""The doubt of a message that awaits no answer. To stop listening is ordinary clean-up, and to rename it is not."""


class Role(IntEnum):
    """What the handlers of a declaration are for."""

    HANDLER = 0
    GROUP = 1  # a command that has commands of its own
    MIDDLEWARE = 2  # runs for all that starts with the route, beside the best handler
    FALLBACK = 3  # the same, but it may not run, as with an error handler
    MOUNT = 4  # only the routers and modules among them count, and they gain the route as a prefix


class Declare(_Value, frozen=True):
    """Routers that are among the handlers are mounted below the route, whatever the role."""

    namespace: Namespace
    route: Route = ROOT
    role: Role = Role.HANDLER
    replaces_prefix: bool = False
    """Whether the route takes the place of a mounted router's own prefix."""
    dispatches: bool = False
    """Whether the last segment of an address names the method that runs, of a handler that is a class."""
    from_path: str = ""
    """In place of `route`, a pattern for the file's path, whose group is the name. A file that it misses has none."""


class Router(_Value, frozen=True):
    """What routes are declared on, so that they gain its prefix and those that it is mounted under."""

    id: str
    prefix: Route = ROOT
    is_root: bool = False
    """Whether it serves from the root unless it is seen to be mounted, as an application does."""

    def encode(self) -> str:
        """As the name of an object, so that the points-to analysis finds where the router is used."""
        return _ROUTER_MARK + msgspec.json.encode(self).decode()

    @classmethod
    def decode(cls, name: str) -> "Router | None":
        _, mark, encoded = name.partition(f"::{_ROUTER_MARK}")
        try:
            return msgspec.json.decode(encoded, type=cls) if mark else None
        except msgspec.DecodeError:  # an object in a test whose title starts like the mark
            return None


class Reach(IntEnum):
    """What a use shows of the handlers that it leads to."""

    DIRECT = 0
    REDIRECT = 1  # a response points there, and a client may or may not go on
    UNSEEN = 2  # a request is made, and its address tells nothing
    BROWSER = 3  # it runs them in another process, and so shows nothing of how the other tests do


class Use(_Value, frozen=True, tag=0):
    namespace: Namespace
    address: Route | None = None
    """None where it may run any handler, in production code too."""
    reach: Reach = Reach.DIRECT
    method: str = ""
    """The method that runs, of a handler that is a class. By default it is named after the verb."""
    fallbacks: tuple["Use", ...] = ()
    """Tried in order if nothing is declared for the address."""
    holder: tuple[str, ...] = ()
    """The dotted name of a definition whose `HeldAddress` gives the segments."""


class HeldAddress(_Value, frozen=True, tag=1):
    """The URL that a constant holds, or that a function returns, for a test in another file to request."""

    address: Route


class Introspected(_Value, frozen=True, tag=2):
    """A class whose outside base, if it has one, reads its attributes and calls its mixins' methods."""

    options_class: str = ""
    """The name of a nested class whose attributes are read too."""
    spelled: tuple[str, ...] = ()
    """The names in its strings, which outside code may take as members of other objects."""


class RemoteCall(_Value, frozen=True, tag=3):
    """A request to another program."""

    verb: str
    base: Text
    """What the client puts before a URL that is not absolute."""
    url: Text
    needs_base: bool = False
    """Whether only a base that is known shows it to be a request."""


class Message(_Value, frozen=True, tag=4):
    topic: Text
    is_published: bool
    """Otherwise the topic is subscribed to."""


class Constant(_Value, frozen=True, tag=5):
    """A string that the references of other texts may stand for."""

    name: str | Reference
    """A qualified name in its own file, or a reference to what it gives a value."""
    text: Text


class FileRoute(_Value, frozen=True, tag=11):
    """What is served by a file's exports because of where it is. If it has none of them, it serves nothing."""

    route: Route
    exports: tuple[str, ...]
    """An empty name stands for the file's top-level code."""
    folder: str
    """The application's."""
    role: Role = Role.HANDLER
    is_page: bool = False
    """A page is no endpoint: browsers ask for it, and programs do not."""
    layouts: tuple[str, ...] = ()
    """The files whose exports of the same names run too."""
    limited_by: str = ""
    """An export with which middleware picks its requests."""


class Served(_Value, frozen=True, tag=6):
    route: Route
    router: Router


class Mount(_Value, frozen=True, tag=7):
    child: Router
    parent: Router
    prefix: Route = ROOT
    replaces_prefix: bool = False


class Declared(_Value, frozen=True, tag=8):
    """The definition at hand declares a name."""

    namespace: Namespace
    name: str
    """A schema's is that of its file if it is empty."""
    holder: str = ""
    """The name that it is a member of."""
    leads_to: str = ""
    """The name whose members its value has."""
    bases: tuple[str, ...] = ()
    """The names whose members it has too."""
    member: str = ""
    """The member of the definition at hand that declares it, in that one's place."""
    handler: tuple[str, ...] = ()
    """Likewise, any definition, by its dotted name."""
    scope: tuple[str, ...] = ()
    """The dotted name of what gives it a prefix, if that is not the definition at hand or its file."""
    folder: str = ""
    """Only the files within this see it."""
    package: str = ""
    """The module that supplies it. The declaration counts only if that is an outside one."""
    follows_module: bool = False
    """Whether the dotted name of its module comes before it."""
    is_certain: bool = True

    @property
    def is_open(self) -> bool:
        """Whether it only may supply a name, so that it makes no edge and is merely a reason for doubt."""
        return not self.is_certain or HOLE in self.name or HOLE in self.holder

    @property
    def has_line(self) -> bool:
        """Whether it may become a definition of its own. To note the line of any other would only make files stale."""
        return (not self.holder or self.namespace.is_link) and not self.is_open


class Nested(_Value, frozen=True, tag=9):
    """A scope, which is the definition at hand unless `scope` names another, puts a prefix before its names."""

    namespace: Namespace
    prefix: str = ""
    inner: tuple[str, ...] = ()
    """If given, the scope includes this one, and the prefix is only for the names of that."""
    scope: tuple[str, ...] = ()
    replaces_prefix: bool = False
    """Whether it takes the place of the inner scope's own."""
    needs_inclusion: bool = False
    """Whether the names may lack the prefix unless another scope is seen to include this one."""


class Used(_Value, frozen=True, tag=10):
    namespace: Namespace
    path: tuple[str, ...]
    """A name, which may have a `HOLE`, then a member of it, a member of that one's value, and so on."""
    start: tuple[str, ...] = ()
    """The dotted name of the definition that must declare the first, where code names that."""
    doubt: str = ""
    """Why it may work though the name is gone, as words that can follow "unless"."""
    is_optional: bool = False
    """Whether it is meant to work without the name."""
    is_likely: bool = False
    """Whether the first name is only what the code most likely means, so that just a loss counts."""
    anchor: int = 0
    """How many of the steps must be declared to show that a schema of the repository's is the one meant."""
    package: str = ""
    """The generated module that code takes it from, which may be committed."""
    may_be_other: bool = False
    """Whether any other name that has the member may be meant in the first one's place."""
    fallbacks: tuple[str, ...] = ()
    """The names that may be tried if this one is missing."""


Naming = Declared | Nested | Used
Finding = Use | HeldAddress | Introspected | RemoteCall | Message | Constant | FileRoute | Naming
"""What a rule can say of the code at a site, besides declaring."""


class EndpointFact(_Value, frozen=True):
    """What one file shows of an endpoint. The whole revision's facts give it its prefixes and its constants."""

    what: RemoteCall | Message | Constant | Served | Mount | Declared | Used
    """The last two only on their way out of a binder."""
    definition: str = ""
    line: int = 0


class Meaning(IntEnum):
    """What a dotted name that is no plain expression stands for."""

    TARGET = 0  # what a string such as "shop.tax.rate" names
    REPLACED = 1  # the same, where a test puts a mock in its place
    SOURCE = 2  # a module that a string of source code imports
    WRAPPED = 3  # the function inside a variable, as in `const list = guarded(() => …)`
    VARIABLE = 4  # the variable itself as a handler, as in `index = cached(Index.as_view())`
    LOADED = 5  # a target that is certainly imported, and so must exist
