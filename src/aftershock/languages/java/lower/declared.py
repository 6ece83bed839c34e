"""What other files may need of a Java file: the values of `Outline.declared`, and their keys. None holds a position."""

from typing import Final

from msgspec import Struct

CLASS: Final = "class:"  # + package and `ClassInfo.key`: a `ClassInfo`
IMPORTS: Final = "imports:"  # + package and top-level class: the `Imports` of its file
PACKAGE: Final = "package:"  # + package: True
# Each of these has the full names of some of the file's classes.
EXTENDS: Final = "extends:"  # + the simple name of a direct supertype
MAKES: Final = "makes:"  # + the simple name of what a `@Bean` method returns
MARKED: Final = "marked:"  # + an annotation on the class, of `frameworks.APPLICATIONS`
SCANNED: Final = "scanned"  # alone: those that a framework may look for, such as entities and repositories
ANNOTATED: Final = "annotated"  # after `HERE`: True for a file that annotates its package
FILE: Final = "class:"  # after `HERE`, + the name of a public top-level class

CONSTRUCTOR: Final = "<init>"
ARRAY: Final = "[]"
WILDCARD: Final = "?"
VARIABLE: Final = "'"
"""In `MethodInfo.shape`, a type variable."""
QUOTE: Final = '"'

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
    GENERATED: Final = 8192  # Lombok supplies it; of a class, some of its members
    OPEN: Final = 16384  # a class that may have any further member
    SEALED: Final = 32768
    REQUIRED: Final = 65536  # an annotation's element without a default
    STYLED: Final = 131072  # a class with members whose names `lombok.config` may decide
    ANNOTATION: Final = 262144


class Written(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A type as the source spells it. A bounded wildcard is its bound, since only members are asked of it."""

    name: str
    args: tuple["Written", ...] = ()

    @property
    def simple(self) -> str:
        return self.name.rpartition(".")[2]


class Variable(Struct, frozen=True, array_like=True, gc=False):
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
    """Its value, if it is a constant string or is set by Spring's `@Value`."""


class MethodInfo(Annotated, array_like=True, gc=False):
    parameters: tuple[Written, ...]
    returns: Written
    shape: tuple[str, ...]
    """The simple names of the erased parameter types, which tell an override from an overload."""
    variables: tuple[Variable, ...] = ()
    throws: tuple[Written, ...] = ()

    def matches(self, other: "MethodInfo") -> bool:
        """Whether one may override the other, given the same name. A type variable may stand for anything."""
        return len(self.shape) == len(other.shape) and all(
            one == two or VARIABLE in (one, two) for one, two in zip(self.shape, other.shape, strict=True)
        )


class ClassInfo(Annotated, array_like=True, gc=False):
    package: str
    key: str
    """Its name within the package. Local and anonymous classes are numbered, as in `Outer$1`."""
    outer: str
    variables: tuple[Variable, ...]
    parents: tuple[Written, ...]
    methods: dict[str, list[MethodInfo]]
    fields: dict[str, FieldInfo]
    nested: list[str]
    around: tuple[Variable, ...] = ()
    """Those of the method that it is declared in."""
    beside: dict[str, str] = {}
    """The keys of the local classes that are in scope where it is declared."""

    @property
    def may_be_repository(self) -> bool:
        """Whether it looks like an interface that Spring Data implements."""
        return bool(self.flags & Is.INTERFACE) and any(each.simple.endswith("Repository") for each in self.parents)


class Imports(Struct, array_like=True, gc=False):
    types: dict[str, str]
    """By simple name."""
    wildcards: list[str]
    statics: dict[str, list[str]]
    """By member name, the classes that it is taken from."""
    static_wildcards: list[str]


def dotted(package: str, name: str) -> str:
    return f"{package}.{name}" if package else name
