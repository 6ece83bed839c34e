"""The places in a file at which a framework may act, as a front end presents them to the rules of frameworks.

A front end knows no framework. It is handed a `Matcher`, asks it whether any rule has the name at hand, and only
then builds a `Site`. So most calls cost one look-up in a set.
"""

import re
from collections.abc import Container, Sequence
from enum import Enum, IntEnum, auto

from msgspec import Struct

from aftershock.languages.common.lower.builder import FactsBuilder
from aftershock.languages.common.sites.expressions import MISSING, Expression, Strings
from aftershock.model.facts import FIRST_REGISTER, NOTHING
from aftershock.model.wiring import Declare, Finding, Router
from aftershock.model.wiring.text import Text


class SiteKind(IntEnum):
    """Each with what a site's name and expression are. As integers they are quick to hash."""

    CALL = auto()  # the callee's last name; the call. A method whose name is computed has the name `COMPUTED_NAME`.
    ANY_CALL = auto()  # the same, for a call of any name whose first or last argument fits `Matcher.pattern`
    NEW = auto()  # the same, where a keyword or a literal makes the instance
    CALLBACK = auto()  # a call, with the arguments that come before a closure; its value is passed to the closure
    PASSED = auto()  # a function that is an argument, as a call of it with the arguments that follow
    ANNOTATION = auto()  # a call in the annotation of a type, whose subject is that type
    DECORATOR = auto()  # its last name; the decorator
    HANDLER = auto()  # the same, for a method that serves requests by a `Mark.HANDLER` of its own or of one above it
    FUNCTION = auto()  # its title; in Python, not for a method
    CLASS = auto()  # the title of a class that has a base; the class
    VARIABLE = auto()  # the title of a variable of a module or a class; its value
    VALUE = auto()  # the same, for a variable of any name whose value fits `Matcher.pattern`
    RESULT = auto()  # the title of a function; what it returns straight away, if that fits `Matcher.pattern`
    MODULE = auto()  # no name; the whole file
    STRING = auto()  # no name; a string that fits `Matcher.pattern`
    KEY = auto()  # a key of a literal map, or an attribute in code's markup, that fits `Matcher.pattern`; its value
    PARAMETER = auto()  # one of a decorated class's constructor, which is the subject; the name of its type
    # In a template, each as a call whose arguments are strings, with a `HOLE` for what is computed
    TAG = auto()  # `{% name … %}`
    ACTION = auto()  # `{{ name … }}`
    FILTER = auto()  # `… | name`
    ATTRIBUTE = auto()  # `th:name="…"`


COMPUTED_NAME = "[]"


class Mark(Enum):
    """What a framework means by the name of a type or an annotation, for a language with declared types."""

    ROUTER = auto()
    ROOT_ROUTER = auto()  # one that is never a group of another
    # On a class
    COMPONENT = auto()  # a container makes it, and injects its constructor's parameters
    APPLICATION = auto()  # starting it makes the components in and below its package
    CONFIGURATION = auto()  # a component that takes part in whatever the application does
    STARTS_APPLICATION = auto()  # a test
    STARTS_SLICE = auto()  # a test that starts only a part of the application
    MAPPED = auto()  # a framework makes its instances, and calls its getters and setters
    INERT = auto()  # no scan looks for it; a class with any other annotation may be found at the start
    CLIENT = auto()  # its methods' routes are another program's
    # On a member
    HANDLER = auto()  # it serves requests
    CALLBACK = auto()  # a framework calls it
    FACTORY = auto()  # a container calls it for what it returns
    INJECTS = auto()  # a container supplies its value or its parameters
    CONSTRUCTS = auto()  # a framework makes an instance of its type
    SETTING = auto()  # its value is the annotation's
    # The name of a class
    REPOSITORY = auto()  # a framework implements the interfaces that extend this outside one
    FRAGMENT = auto()  # it implements some methods of such an interface


class Subject(Struct, frozen=True):
    """The definition that a site is about."""

    title: str = ""
    register: int = NOTHING
    is_class: bool = False
    decorators: Sequence[Expression] = ()
    holder: "Subject | None" = None
    """The class that it is a member of."""
    inherited: Sequence[Expression] = ()
    """The decorators of the classes above it, nearest first."""
    is_interface: bool = False


NO_SUBJECT = Subject()


class Matcher:
    """The rules of one language's frameworks. This one has none."""

    def names(self, kind: SiteKind) -> Container[str]:
        """Those for which some rule wants to see sites of a kind."""
        return ()

    def pattern(self, kind: SiteKind) -> re.Pattern[bytes]:
        """For a kind whose sites are picked by their text, what that must start with."""
        return re.compile(b"(?!)")

    def wants(self, kind: SiteKind, name: str, file: "Sites") -> bool:
        """Like `names`, but without the rules that are for files which mention what this one does not."""
        return False

    def apply(self, site: "Site") -> list[int]:
        """Run the rules that fit. Returns any further values that the site's expression has."""
        return []

    def spell(self, call: Expression, strings: Strings) -> list[Text] | None:
        """What a call of a framework's function spells; None for any other call."""
        return None

    def has(self, name: str, mark: Mark) -> bool:
        return False

    def marked(self, mark: Mark) -> list[str]:
        """The names that have a mark, but for those that have it by a wildcard."""
        return []


NO_RULES = Matcher()


class Sites:
    """Those of one file. A front end adds a method for each kind of syntax that it presents."""

    text = b""
    build: FactsBuilder
    """Only a language whose values are followed has this."""
    top_level: Sequence[Expression] = ()
    """The file's `Expression.entries`."""

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        self._mentioned: dict[str, bool] = {}

    @property
    def is_in_test(self) -> bool:
        """Whether the code at hand belongs to a test, as far as the file's own text shows."""
        return False

    def mentions(self, word: str) -> bool:
        if word not in self._mentioned:
            self._mentioned[word] = word.encode() in self.text
        return self._mentioned[word]

    def declare(self, declaration: Declare, handlers: Sequence[int], on: int) -> None:
        if ours := [handler for handler in handlers if handler >= FIRST_REGISTER]:
            # The handlers go in a collection, to keep them apart from the routers.
            self.build.publish(declaration, self.build.union((on, self.build.collection(ours))))

    def report(self, finding: Finding, line: int) -> None:
        self.build.report(finding, line)

    def present(
        self, kind: SiteKind, name: str, expression: Expression, line: int, subject: Subject = NO_SUBJECT
    ) -> list[int]:
        return self.matcher.apply(Site(kind, name, line, self, expression, subject))


class Site(Struct):
    kind: SiteKind
    name: str
    line: int
    file: Sites
    expression: Expression = MISSING
    subject: Subject = NO_SUBJECT

    # What is written

    @property
    def receiver(self) -> Expression:
        return self.expression.receiver

    @property
    def arguments(self) -> Sequence[Expression]:
        return self.expression.arguments

    def argument(self, position: int | None, *keywords: str) -> Expression:
        return self.expression.argument(position, *keywords)

    def texts(self, expression: Expression) -> list[Text]:
        """What an expression may spell, as far as this file shows it for certain."""
        return self._spell(expression, assumes=False)

    def strings(self, expression: Expression) -> list[str]:
        return [str(text) for text in self.texts(expression)]

    def likely_texts(self, expression: Expression) -> list[Text]:
        """What it spells unless settings override their defaults, with references to what other files hold."""
        return self._spell(expression, assumes=True)

    def _spell(self, expression: Expression, *, assumes: bool) -> list[Text]:
        if expression.literal is not None:  # as most are
            return [Text.of(expression.literal)]
        return Strings(self.file.matcher.spell, assumes=assumes).of(expression)

    # What a rule says

    @property
    def build(self) -> FactsBuilder:
        """For a rule that models what a framework does with values."""
        return self.file.build

    def declare(self, declaration: Declare, handlers: Sequence[int], on: int = NOTHING) -> None:
        """Declare handlers, or mount routers, `on` a router."""
        self.file.declare(declaration, handlers, on)

    def report(self, finding: Finding) -> None:
        self.file.report(finding, self.line)

    def router(self, router: Router) -> int:
        """A value to go along with a framework's own router object."""
        return self.build.object(router.encode())
