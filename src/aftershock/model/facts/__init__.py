"""What one file says, in terms that every language shares.

Facts depend on a file's bytes and suffix alone, so they can be cached by content. The `Outline` is all that
other files can see; it holds no positions, so an edit inside a function leaves it as it was.
"""

from typing import Final, Literal

from msgspec import Struct

from aftershock.model.facts.ops import Op

MODULE: Final = "<module>"
"""The definition that owns a file's other top-level code."""

WHOLE: Final = "="
"""The export that stands for the module itself, as `module.exports = f` makes it."""

Kind = Literal["function", "method", "class", "variable", "module"]

Ref = tuple[str, ...]
"""A dotted name: a key of `Outline.symbols`, then member names."""


class Trait:
    """Bits that describe a definition. Plain integers, because the linker tests them in its inner loop."""

    STUB: Final = 1  # abstract, an interface or protocol member, or a body that does nothing
    PROPERTY: Final = 2  # runs when the member is read or written
    STATIC: Final = 4  # belongs to the class and takes no receiver
    CLASS_METHOD: Final = 8  # its receiver is the class
    TAKES_RECEIVER: Final = 16  # the first parameter is the receiver, as in Python
    GENERATOR: Final = 32
    DECORATED: Final = 64  # the name may hold something other than the function
    PRIVATE: Final = 128  # not meant to be called from outside its file or class
    INTERFACE: Final = 256  # a class that others may satisfy without naming it
    CASE: Final = 512  # a test callback, named by its title
    SUITE: Final = 1024  # a `describe` callback, named by its title
    SKIPPED: Final = 2048  # a test or suite that is switched off unconditionally
    TYPE_ONLY: Final = 4096  # has no existence at run time
    ANNOTATED: Final = 8192  # a decorator or an annotation marks it for a framework, and leaves its signature alone
    FRAMEWORK_NAME: Final = 16384  # no code, but a name that code declares for a framework, such as a URL's
    ASYNC: Final = 32768  # only in a signature: what a call gives must be awaited, or looped over likewise
    PART: Final = 65536  # a member that shares its source with the definition around it, which has all the code
    UNHOOKED: Final = 131072  # a method that its outside bases never call, though they may hand out its instances
    MADE_BY_NAME: Final = 262144  # a class that no decorator or outside base puts where other code may find it
    WRAPPED: Final = 524288  # a function whose decorators are all known to keep nothing of it


def part_key(shape: str, name: str) -> str:
    """The symbol of a part, which no lookup of a member finds."""
    return f"{shape}.<{name}>"


class Form:
    """The shapes of `Type`."""

    OPEN: Final = 0  # says nothing: `Any`, a type variable
    PLAIN: Final = 1  # a primitive or a literal
    NAMED: Final = 2  # `ref`, with `args` if it is generic
    UNION: Final = 3  # any of `args`; with none, the type of null
    ITEMS: Final = 4  # a built-in collection or iterator of `args[0]`
    CLASS_OF: Final = 5  # the class `args[0]` itself
    RETURNING: Final = 6  # a function that returns `args[0]`, and is passed the other `args`
    SELF: Final = 7
    INJECTED: Final = 8  # `args[0]`, with code that a framework runs to supply it, so an alias of it is a real use


class Type(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """An annotation, reduced to what it says about values."""

    form: int
    ref: Ref = ()
    args: tuple["Type", ...] = ()


OPEN: Final = Type(Form.OPEN)
PLAIN: Final = Type(Form.PLAIN)
NULL: Final = Type(Form.UNION)


class Passing:
    """How a parameter takes its argument."""

    EITHER: Final = 0
    POSITION: Final = 1
    KEYWORD: Final = 2
    REST: Final = 3
    REST_KEYWORDS: Final = 4


class Parameter(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    name: str
    passing: int = Passing.EITHER
    optional: bool = False
    type: Type | None = None


class Signature(Struct, array_like=True, omit_defaults=True, gc=False):
    """A function as its callers see it."""

    parameters: tuple[Parameter, ...] = ()
    traits: int = 0
    returns: Type | None = None
    echoes: tuple[str, ...] = ()
    """Parameters that it hands straight back, so that each caller gets its own argument."""
    anonymous: bool = False
    """It is part of the definition around it, and no edge leads to it."""


class Binds:
    """What a `Symbol` stands for."""

    FUNCTION: Final = 0
    CLASS: Final = 1
    VARIABLE: Final = 2  # a definition of its own
    SLOT: Final = 3  # holds values and is no definition: a field or a captured local
    IMPORT: Final = 4


class Symbol(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """One thing that a name is bound to."""

    binds: int
    name: str = ""
    """The definition's qualified name; for an import, the name taken, or "" for the module."""
    specifier: str = ""
    alias: Ref = ()
    """The name that this variable is plainly set to."""
    type: Type | None = None
    """The annotation of a variable or field."""
    denotes: Type | None = None
    """The type that this variable is an alias of."""
    is_bare: bool = False
    """It only tells a type checker of the name, so it hides nothing that a class inherits."""


class Shape(Struct, array_like=True, omit_defaults=True, gc=False):
    """A class, an interface or a named object literal. Member `m` of `C` is the symbol `C.m`."""

    members: list[str]
    bases: tuple[Ref, ...] = ()
    """What it inherits from, in order. An empty `Ref` is a base that cannot be named."""
    implements: tuple[Ref, ...] = ()
    traits: int = 0


HOLDS_TESTS: Final = "holds tests"
"""The topic of a note on a module whose tests are collected even where it is production code."""


class Note(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Something that a front end keeps for its own conventions, such as a fixture's name."""

    topic: str
    words: tuple[str, ...] = ()


class Outline(Struct, array_like=True, gc=False):
    """All that other files can see of a file."""

    symbols: dict[str, list[Symbol]]
    signatures: dict[str, Signature]
    shapes: dict[str, Shape]
    exports: dict[str, Ref] | None
    """Exported name to what it names; None where every top-level name is visible."""
    stars: list[str]
    """Specifiers of the modules whose names this one passes on."""
    public: list[str] | None
    """The names that a star import takes, where the file lists them."""
    notes: dict[str, list[Note]]
    """By qualified name."""
    declared: dict[str, bytes] = {}
    """What a language's own binder finds by key, from any file. See `languages/common/resolve/binding.py`."""


class Span(Struct, frozen=True, array_like=True, gc=False):
    """A stretch of source. Lines count from 1; bytes are offsets into the text that was parsed."""

    start_line: int
    end_line: int
    start_byte: int
    end_byte: int
    body_line: int = 0
    """The first line that runs only when the function is called; 0 for other definitions."""


class Declaration(Struct, array_like=True, gc=False):
    """A definition as its file knows it. Overloads, setters and redefinitions add spans."""

    name: str
    title: str
    """The last part of the name, which may itself hold dots."""
    kind: Kind
    parent: str
    traits: int
    spans: list[Span]


class Import(Struct, array_like=True, omit_defaults=True, gc=False):
    """One place where another module is loaded."""

    specifier: str
    name: str
    line: int
    owner: str
    key: str = ""
    """The symbol that it binds, if any."""
    deferred: bool = False
    """It runs only when a function is called."""
    optional: bool = False
    """Its failure is caught."""
    type_only: bool = False
    idle: bool = False
    """Nothing in the file uses it: it is there for its effect, or to pass a name on."""
    spelled: bool = False
    """It is only named in a string, which may be no module at all."""


NOTHING: Final = 0
"""The register of null, and of whatever has no value."""
OUTSIDE: Final = 1
"""The register of literals and other values that are certainly not the repository's."""
UNKNOWN: Final = 2
"""The register of a value that could be anything."""
FIRST_REGISTER: Final = 3


FORWARDS: Final = "*"
FORWARDS_KEYWORDS: Final = "**"
"""Among a call's keywords, these stand for the items of a rest parameter that it spreads."""


class CallKind:
    """Bits that qualify a call, or the name or member that may lead to one."""

    CALLEE: Final = 1  # the member is read in order to be called
    GUARDED: Final = 2  # its absence is tested for or caught
    IMPLICIT: Final = 4  # an operator or statement, which is never matched by name
    SPREAD: Final = 8  # the call has further arguments that cannot be counted
    NEW: Final = 16
    DECORATES: Final = 32
    TESTED: Final = 64  # the member is only looked at, so what a method of that name does cannot matter
    INSPECTED: Final = 128  # its value is not called or passed on, as in `assert callable(f)`


class Access:
    """The ways to get an item out of something."""

    INDEX: Final = 0
    ITERATE: Final = 1
    UNPACK: Final = 2
    ADVANCE: Final = 3  # of something that is an iterator already


class Block(Struct, array_like=True, gc=False):
    """Straight-line code with one owner: a function's body, a variable's value, or a file's top level."""

    owner: str
    function: str
    """A key of `Outline.signatures`, or "" for code that runs where it stands."""
    on_import: bool
    ops: list[Op]
    types: list[Type]

    def op(self, register: int) -> Op | None:
        """The operation that fills a register; None for the constant registers."""
        return self.ops[register - FIRST_REGISTER] if register >= FIRST_REGISTER else None


class Facts(Struct, array_like=True, gc=False):
    outline: Outline
    declarations: list[Declaration]
    imports: list[Import]
    blocks: list[Block]
    problem: str = ""
    """Why the facts are partial or empty, as words that can follow the path: "could not be parsed at line 3"."""
    generated: bool = False
    code: bytes = b""
    """In place of `blocks`, for a language with a binder, in a form of its own."""
