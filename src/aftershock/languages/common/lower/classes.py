"""The facts of a language of classes: what other files may need of each class, without positions, and its code."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from msgspec import Struct

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.tree import Written
from aftershock.model.wiring.text import HOLE

CONSTRUCTOR: Final = "<init>"
VARIABLE: Final = "'"
"""In `MethodInfo.shape`, a type variable."""
QUOTE: Final = '"'
LONGEST_TEXT: Final = 4000
"""Room for a query. The rest of a longer string counts as computed."""

Text = tuple[str, ...]
"""A string in parts: each is `QUOTE` and a literal, a constant's dotted name, or "" if unknown."""


class Is:
    """Bits that describe a class or a member."""

    STATIC: Final = 1
    PRIVATE: Final = 2
    PUBLIC: Final = 4
    PROTECTED: Final = 8
    ABSTRACT: Final = 16
    FINAL: Final = 32
    VARIADIC: Final = 64
    INTERFACE: Final = 128
    ENUM: Final = 256
    RECORD: Final = 512
    LOCAL: Final = 1024
    ANONYMOUS: Final = 2048
    IMPLIED: Final = 4096  # the compiler supplies it
    GENERATED: Final = 8192  # a generator such as Lombok supplies it; of a class, some of its members
    OPEN: Final = 16384  # a class that may have any further member
    SEALED: Final = 32768
    REQUIRED: Final = 65536  # an annotation's element without a default
    STYLED: Final = 131072  # a class with members whose names the build's settings may decide
    ANNOTATION: Final = 262144
    FUNCTIONAL: Final = 524288  # an outside interface whose first method a lambda stands for
    EXTENDS: Final = 1048576  # its first parent is a class
    CHAINS: Final = 2097152  # a class whose generated methods return their receiver, even if that is of a subclass


NOT_VIRTUAL: Final = Is.STATIC | Is.PRIVATE
SHOWN: Final = Is.PUBLIC | Is.PROTECTED
"""Visible outside its package."""


class TypeVariable(Struct, frozen=True, array_like=True, gc=False):
    name: str
    bounds: tuple[Written, ...]
    owner: str
    """Tells it from others of its name."""


class Annotation(Struct, frozen=True, array_like=True, gc=False):
    name: str
    values: dict[str, list[Text]]

    @property
    def simple(self) -> str:
        return self.name.rpartition(".")[2]


class Annotated(Struct, array_like=True, gc=False):
    definition: str
    """The qualified name of the definition that a use of it lands on."""
    flags: int
    annotations: tuple[Annotation, ...]

    def annotation(self, *names: str) -> Annotation | None:
        return next((each for each in self.annotations if each.simple in names), None)


class FieldInfo(Annotated, array_like=True, gc=False):
    type: Written
    text: Text = ()
    """Its value, if it is a constant string or an annotation sets it."""


class MethodInfo(Annotated, array_like=True, gc=False):
    parameters: tuple[Written, ...]
    returns: Written
    shape: tuple[str, ...]
    """The simple names of the erased parameter types, which tell an override from an overload."""
    variables: tuple[TypeVariable, ...] = ()
    throws: tuple[Written, ...] = ()
    names: tuple[str, ...] = ()
    """Those of the parameters, if it is a constructor or is annotated, since only then may other code name them."""

    def matches(self, other: "MethodInfo") -> bool:
        """Whether one may override the other, given the same name. A type variable may stand for anything."""
        return len(self.shape) == len(other.shape) and all(
            one == two or VARIABLE in (one, two) for one, two in zip(self.shape, other.shape, strict=True)
        )


class ClassInfo(Annotated, array_like=True, gc=False):
    key: str
    """Its name within the package. Local and anonymous classes are numbered, as in `Outer$1`."""
    variables: tuple[TypeVariable, ...] = ()
    parents: tuple[Written, ...] = ()
    package: str = ""
    outer: str = ""
    """The key of the class around it."""
    methods: dict[str, list[MethodInfo]] = {}
    fields: dict[str, FieldInfo] = {}
    nested: list[str] = []
    around: tuple[TypeVariable, ...] = ()
    """Those of the method that it is declared in."""
    beside: dict[str, str] = {}
    """The keys of the local classes that are in scope where it is declared."""

    def all_methods(self) -> Iterator[MethodInfo]:
        return (each for overloads in self.methods.values() for each in overloads)

    def instance_fields(self) -> dict[str, FieldInfo]:
        return {name: each for name, each in self.fields.items() if not each.flags & Is.STATIC}

    def written_methods(self, bodies: Iterable["Member"]) -> Iterator[tuple["Member", MethodInfo]]:
        """Those of its bodies that are methods', each with its declaration."""
        return ((body, self.methods[body.name][body.overload]) for body in bodies if body.signature)


class Imports(Struct, array_like=True, gc=False):
    types: dict[str, str] = {}
    """By simple name."""
    wildcards: list[str] = []
    statics: dict[str, list[str]] = {}
    """By member name, the classes that it is taken from."""
    static_wildcards: list[str] = []


class Import(Struct, array_like=True, gc=False):
    name: str
    line: int
    is_static: bool
    is_wildcard: bool


class Member(tree.Body):
    """The code of a method, which alone has a signature; or of a field, an initialiser, or a class's header."""

    holder: str = ""
    """The key of its class, whose first body is its header."""
    name: str = ""
    overload: int = 0
    """A method's place among those of its name."""
    marks: tuple[tuple[Annotation, ...], ...] = ()
    """The annotations of each parameter, if any has one."""

    @property
    def definition(self) -> str:
        return self.owners[0]


class Code(tree.Code):
    bodies: Sequence[Member]
    package: str
    imports: list[Import]
    top_level: list[str]
    """The keys of the classes that stand in no other."""


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + HOLE


def dotted(package: str, name: str) -> str:
    return f"{package}.{name}" if package else name
