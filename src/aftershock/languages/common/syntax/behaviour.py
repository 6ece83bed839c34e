"""What a file's code does when it runs, beyond what it names: with a call's result, a class's variables, a late name.

Like `Caveats`, this is read from the syntax on demand, for the few files in which something may be broken.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Protocol

from aftershock.model.facts import Signature, Span


class Way(Enum):
    """What code does with a result, in words that can precede it."""

    AWAITS = "awaits"
    LOOPS = "loops over"
    LOOPS_ASYNC = "loops asynchronously over"
    ENTERS = "enters"
    ENTERS_ASYNC = "asynchronously enters"
    UNPACKS = "unpacks"
    READS = "uses"  # tests it, takes a member of it, or applies an operator
    DROPS = "drops"
    STORES = "stores"
    PASSES = "passes on"
    RETURNS = "returns"


class Use(NamedTuple):
    way: Way
    line: int
    name: str = ""
    """The member that it is stored in, or the function that it is passed to."""
    sizes: range | None = None
    """How many parts it, or in a loop each of its items, must have."""
    then: tuple["Use", ...] = ()
    """Those of what awaiting it gives."""
    escapes: bool = False
    """Whether the result is also handed to other code."""


class WrittenCall(NamedTuple):
    callee: str
    line: int
    uses: tuple[Use, ...]
    """Empty where they are not known, or where the code is ready for a result that must be awaited."""
    forwards: str
    """The stars of each rest parameter that it passes on untouched, if it spreads nothing else."""
    is_conditional: bool


class Result(NamedTuple):
    """What one statement returns or yields."""

    code: str
    size: int | None
    """Of a tuple."""
    is_literal: bool
    is_chosen: bool
    """Whether callers choose it by an argument."""


class FunctionBody(NamedTuple):
    decorators: tuple[str, ...]
    is_context: bool
    """Whether it is a generator that is made into a context manager."""
    annotation: str
    results: tuple[Result, ...]
    awaited: tuple[str, ...]
    """How the code starts of each thing that it awaits."""


class Applied(NamedTuple):
    """A decorator or a call, with the code of its arguments. Its name is as written, until that is resolved."""

    name: str
    arguments: tuple[str, ...]
    keywords: Mapping[str, str]


class Variable(NamedTuple):
    annotation: str
    value: str
    calls: tuple[Applied, ...]
    """Those in its annotation, then its value if that is one."""


class ClassBody(NamedTuple):
    decorators: tuple[Applied, ...]
    options: Mapping[str, str]
    """The keywords among its bases."""
    variables: Mapping[str, Variable]
    """Those of a class within it have dotted names."""
    methods: Mapping[str, tuple[Applied, ...]]
    """Each with its decorators."""
    is_plain: bool
    """False where a condition or a loop decides what it has."""
    bases: tuple[str, ...] = ()
    """The outside ones, at any depth."""


class Lack(Enum):
    """Why a name that a file binds has no value where it is read."""

    ERASED = auto()  # only a type checker sees the binding
    LATE = auto()
    CONDITIONAL = auto()


class Unbound(NamedTuple):
    name: str
    line: int
    lack: Lack
    bound_at: int
    in_annotation: bool
    is_evaluated: bool


class Bindings(NamedTuple):
    unbound: Sequence[Unbound]
    imported: Collection[str]
    """The names that it imports under no condition."""
    erased: Collection[str]
    """The top-level names that only a type checker sees."""


class Behaviour(Protocol):
    def calls(self, span: Span) -> Sequence[WrittenCall]:
        """Those within a definition, in order."""

    def awaits(self, name: str) -> int:
        """How often it may await what a variable or a member holds."""

    def function(self, span: Span) -> FunctionBody | None: ...

    def class_body(self, span: Span) -> ClassBody | None: ...

    def bindings(self) -> Bindings: ...

    def defers_annotations(self, manifests: str) -> bool:
        """Whether the project may be for a version of the language that evaluates no annotation unasked."""


class Constructor(NamedTuple):
    signature: Signature
    doubt: str = ""
    """Why a call that does not fit may work."""
    drops_extras: bool = False
    """Whether it ignores the keywords that it does not know."""
    spelling: Callable[[str], str] = str
    """The parameter that a keyword stands for; empty for one that is always welcome."""


Lineage = Sequence[ClassBody]
"""A class and those that it inherits from, in lookup order."""


@dataclass(frozen=True, slots=True)
class Fields:
    """What an outside base class or decorator makes of a class's variables. In a pattern, `{}` stands for a name."""

    constructor: Callable[[Lineage, str], Constructor | None] = lambda lineage, manifests: None
    is_sealed: Callable[[Lineage], bool] = lambda lineage: False
    """Whether instances refuse any other member."""
    takes_extra: Callable[[Lineage, str], bool] = lambda lineage, name: False
    """Whether an instance may get a member of some name from the data that it is made of."""
    checked: Callable[[ClassBody], Iterable[tuple[str, str]]] = lambda body: ()
    """Each method with each field that its decorator names, and without which the class cannot be defined."""
    is_tuple: bool = False
    reads_annotations: bool = False
    is_stored: bool = False
    """Whether instances are loaded from a database, and the constructor takes any member as a keyword."""
    derived: tuple[str, ...] = ()
    """The further members that each field brings."""
    added_by: str = ""
    """A pattern for the code with which another class gives it a member."""
    looked_up_by: str = ""
    """A pattern for the code that names such a class, and finds it only if its module has been imported."""
