"""Expressions as the rules of frameworks see them, in any language, and the strings that they may spell.

`Strings` is an abstract interpreter over one file. It follows literals, interpolation, concatenation, conditions and
variables, and any part that it cannot follow is a `HOLE`. It errs towards holes.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from itertools import product
from typing import Any, Final, TypeVar, cast

from aftershock.model.facts import NOTHING, Ref, Type
from aftershock.model.wiring.text import COMPUTED, EMPTY, HOLE, Reference, Text

ADDRESS_NAME: Final = re.compile(r"ur[li]|path|route|endpoint|api|prefix|base|host", re.IGNORECASE)
"""Found in the name of what may hold or make an address, or its start."""
EXCERPT: Final = 200
"""How much of the code a rule is shown where the whole may be long, as the receiver in a chain of calls is."""

_MAX_DEPTH: Final = 8
_MAX_STEPS: Final = 1000
"""A variable may be set in terms of itself several times, so depth alone leaves the work exponential."""
_MAX_CERTAIN: Final = 32
_MAX_LIKELY: Final = 6
_WORD: Final = re.compile(r"[A-Za-z][\w-]*")

_T = TypeVar("_T")


def lazy(compute: Callable[[Any], _T]) -> _T:
    """A cached property that the type checker lets override an attribute of `Expression`."""
    return cast("_T", _Lazy(compute))


class _Lazy:
    """Most are read just once, and before Python 3.12 the lock in `cached_property` costs more than they do."""

    def __init__(self, compute: Callable[[Any], object]) -> None:
        self._compute, self._name = compute, compute.__name__

    def __get__(self, instance: object, owner: type) -> object:
        setattr(instance, self._name, value := self._compute(instance))
        return value


class Syntax(Enum):
    MISSING = auto()
    STRING = auto()  # its `parts` are what it is interpolated from
    SUM = auto()
    FORMAT = auto()  # a template, then its values
    CHOICE = auto()  # any one of its `parts`
    FALLBACK = auto()  # `a or b`, which is its last part unless a setting overrides that
    NAME = auto()  # a name, or a member of anything
    CALL = auto()
    LIST = auto()
    MAP = auto()
    SPREAD = auto()
    FUNCTION = auto()
    CLASS = auto()  # its `arguments` are its bases
    MODULE = auto()
    ASSIGNMENT = auto()  # its `name` is the target as it is written
    DEFAULT = auto()  # a parameter with a default
    OTHER = auto()


class Expression:
    """A front end overrides what its language has. As it stands this is a missing argument, which is false."""

    syntax: Syntax = Syntax.MISSING
    line: int = 0
    code: str = ""
    """As it is written."""
    head: str = ""
    """The start of `code`."""
    preceding: str = ""
    """The end of the code before it."""
    literal: str | None = None
    """The value of a plain string."""
    parts: Sequence["Expression"] = ()
    entries: Sequence["Expression"] = ()
    """The values that a map, a class or a module holds, each with its `keyword`."""
    enclosing: Sequence["Expression"] = ()
    """What is directly around it, then the further calls and assignments that hold it in its statement."""
    holder: "Expression"
    """The innermost class that it is in."""
    keyword: str = ""
    """The name under which it is passed or held."""
    key: "Expression"
    """The same as an expression, where a map's keys may be computed."""
    register: int = NOTHING
    """Its value, if it is an argument that has been lowered."""

    # Names
    name: str = ""
    """The last name of a dotted name or a member; of a call, that of its callee."""
    names: Sequence[str] = ()
    """All of a dotted name."""
    qualified: str = ""
    """A dotted name with its import spelled out: `mock.patch` gives `unittest.mock.patch`."""
    ref: Ref = ()
    """A dotted name that starts at the top of its file, and so may be another file's."""
    assigned: Sequence["Expression"] = ()
    """What the file sets a variable to. Empty where the values are not all known."""
    is_fixed: bool = True
    """Whether `assigned` is certain, and not just what is likely."""
    is_parameter: bool = False
    taken_from: "Expression"
    """What a pattern takes a variable out of."""

    # Calls and functions
    callee: "Expression"
    receiver: "Expression"
    """The holder of a member, or of the method that is called."""
    arguments: Sequence["Expression"] = ()
    type_arguments: Sequence[Type] = ()
    receiver_code: str = ""
    """The end of the receiver's code. With `argument_code`, it rules most calls out before their parts are read."""
    argument_code: str = ""
    """The start of the code after the callee."""
    static_owners: Sequence[str] = ()
    """The dotted names of the classes of which the callee may be a static method."""
    parameter_count: int = 0
    result: "Expression"
    """What a function returns, if it does nothing else."""

    def __bool__(self) -> bool:
        return self.syntax is not Syntax.MISSING

    def argument(self, position: int | None, *keywords: str) -> "Expression":
        for index, each in enumerate(self.arguments):
            if each.keyword in keywords if each.keyword else index == position and each.syntax is not Syntax.SPREAD:
                return each
        return MISSING

    def option(self, *keys: str) -> "Expression":
        """The value that a literal map gives one of some keys."""
        entries = self.entries if self.syntax is Syntax.MAP else ()
        return next((each for each in entries if each.keyword in keys), MISSING)

    @property
    def items(self) -> Sequence["Expression"]:
        """Those of a literal list; of anything else, itself."""
        return self.parts if self.syntax is Syntax.LIST else [self] if self else []

    def value(self) -> int:
        """The register of a dotted name, which is all that can be lowered a second time to no effect."""
        return NOTHING

    def spell(self, strings: "Strings") -> list[Text] | None:
        """What it spells by a rule of its own language. None leaves it to the shared ones."""
        return None


MISSING: Final = Expression()
Expression.key = Expression.callee = Expression.receiver = Expression.result = Expression.taken_from = MISSING
Expression.holder = MISSING


class Given(Expression):
    """An expression that is not written as such: a fragment of a string, a definition's title, or some arguments."""

    def __init__(
        self,
        literal: str | None = None,
        *,
        items: Sequence[Expression] = (),
        keyword: str = "",
        register: int = NOTHING,
    ) -> None:
        self.syntax = Syntax.LIST if literal is None else Syntax.STRING
        self.literal, self.parts, self.keyword, self.register = literal, items, keyword, register


Speller = Callable[[Expression, "Strings"], list[Text] | None]
"""What a call of some library's function spells, if it is known."""


class Strings:
    """One evaluation.

    What it finds is certain, unless it `assumes`. Then a default stands for the setting that would override it, and
    a name at the top of a file becomes a reference, which is good enough for what calls another program.
    """

    def __init__(self, library: Speller | None = None, *, assumes: bool = False) -> None:
        self.assumes = assumes
        self._library = library
        self._limit = _MAX_LIKELY if assumes else _MAX_CERTAIN
        self._depth = self._steps = 0

    def of(self, expression: Expression) -> list[Text]:
        """Never empty."""
        if self._depth == _MAX_DEPTH or self._steps == _MAX_STEPS:
            return [COMPUTED]
        self._depth += 1
        self._steps += 1
        found = list(dict.fromkeys(self._evaluate(expression)))
        self._depth -= 1
        return found if 0 < len(found) <= self._limit else [COMPUTED]

    def choice(self, options: Iterable[Expression]) -> list[Text]:
        return [text for option in options for text in self.of(option)]

    def join(self, parts: Iterable[Sequence[Text]]) -> list[Text]:
        """Each way to put together parts, of which each may spell several texts."""
        joined = [EMPTY]
        for options in parts:
            joined = [Text.of(*pair) for pair in product(joined, options)]
            if len(joined) > self._limit:
                return []
        return joined

    def format(self, template: Expression, field: re.Pattern[str], values: Sequence[Expression]) -> list[Text]:
        """A template with its first fields filled by `values`, and a hole for each further one."""
        found = []
        for text in self.of(template):
            pending, pieces = iter(values), list[str | Reference | Text]()
            for part in text.parts:
                first, *others = field.split(part) if isinstance(part, str) else [part]
                pieces.append(first)
                for other in others:
                    pieces += (self.of(next(pending, MISSING))[0], other)
            found.append(Text.of(*pieces))
        return found

    def _evaluate(self, expression: Expression) -> list[Text]:
        syntax = expression.syntax
        if syntax is Syntax.CALL and self._library and (found := self._library(expression, self)) is not None:
            return found
        if (found := expression.spell(self)) is not None:
            return found
        if syntax is Syntax.STRING and expression.literal is not None:
            return [Text.of(expression.literal)]
        if syntax is Syntax.STRING:
            return self.join(self._field(part, index) for index, part in enumerate(expression.parts))
        if syntax is Syntax.SUM:
            return self.join(map(self.of, _terms(expression)))
        if syntax is Syntax.CHOICE:
            return self.choice(expression.parts)
        if syntax is Syntax.FALLBACK:
            return self.of(expression.parts[-1]) if self.assumes else []
        if syntax is Syntax.NAME and self.assumes and expression.ref:
            return [Text.of(Reference(expression.ref))]
        return self.choice(expression.assigned) if self.assumes or expression.is_fixed else []

    def _field(self, part: Expression, index: int) -> list[Text]:
        """A field after the start is most often an id, which fits any route, but it may be one of a few words."""
        if isinstance(part, Given):
            return [Text.of(part.literal or "")]
        found = self.of(part)
        return found if self.assumes or not index or all(_WORD.fullmatch(str(text)) for text in found) else [COMPUTED]


def _terms(sum: Expression) -> list[Expression]:
    """A long sum is deep only to the grammar."""
    terms, pending = [], [sum]
    while pending:
        each = pending.pop()
        if each.syntax is Syntax.SUM:
            pending += reversed(each.parts)
        else:
            terms.append(each)
    return terms


def is_address(text: Text) -> bool:
    """Whether a text has the start of a URL or of a path."""
    string = str(text)
    return string.lstrip(HOLE).startswith(("/", "http://", "https://")) or f"{HOLE}/" in string
