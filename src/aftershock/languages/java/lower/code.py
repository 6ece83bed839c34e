"""The form in which a Java file's bodies are kept, as `Facts.code`: trees of tuples that each start with an `Op`."""

from collections.abc import Sequence
from typing import Any, Final

from msgspec import Struct

from aftershock.languages.java.lower.declared import Written

Tree = Sequence[Any]

INFERRED: Final = -1
"""In place of an index into `Code.types`, for `var` and for a lambda's bare parameter."""


class Op:
    """Each with its operands. A type is an index into `Code.types`, and what is absent is None."""

    NAME: Final = 0  # name, line
    FIELD: Final = 1  # object, name, line
    CALL: Final = 2  # object, name, line, arguments, type arguments
    NEW: Final = 3  # type, line, arguments, key of its anonymous class, enclosing instance
    LITERAL: Final = 4  # name of its type, the text of a string
    LAMBDA: Final = 5  # parameters as (name, type), body, line
    REFERENCE: Final = 6  # object, name, line
    TYPE: Final = 7  # type, line: one that is only named
    CAST: Final = 8  # type, value, line
    THIS: Final = 9  # the name before it
    SUPER: Final = 10  # the name before it
    INDEX: Final = 11  # array, index
    ASSIGN: Final = 12  # target, value
    ARITHMETIC: Final = 13  # operands
    TEST: Final = 14  # operands, of something that gives a boolean
    CHOICE: Final = 15  # condition, one value, the other
    MATCH: Final = 16  # value, pattern
    PATTERN: Final = 17  # type, line, name, the patterns of its components
    CLASS: Final = 18  # type, line
    ARRAY: Final = 19  # type, line, sizes, items
    SWITCH: Final = 20  # subject, cases as (labels, body), line
    BLOCK: Final = 21  # statements, in a scope of their own
    STEPS: Final = 22  # statements
    LOCAL: Final = 23  # name, type, value, line
    EACH: Final = 24  # name, type, what is iterated, body, line
    RETURN: Final = 25  # value
    YIELD: Final = 26  # value
    CLOSE: Final = 27  # resource, line
    DECLARE: Final = 28  # name and key of a local class
    CHAIN: Final = 29  # whether it is `super(…)` and not `this(…)`, arguments, line
    ANNOTATION: Final = 30  # type, line, values as (element, value)


NOTHING: Final[Tree] = (Op.STEPS, ())


class Member(Struct, array_like=True, gc=False):
    """The code of a method, a field or an initialiser, or of the class's own header."""

    definition: str
    line: int
    code: Any
    name: str = ""
    overload: int = -1
    """For a method, its place among those of its name."""
    parameters: Sequence[str] = ()


class ClassCode(Struct, array_like=True, gc=False):
    line: int
    members: list[Member]


class Imported(Struct, array_like=True, gc=False):
    name: str
    line: int
    is_static: bool
    is_wildcard: bool


class Code(Struct, array_like=True, gc=False):
    package: str
    imports: list[Imported]
    types: list[Written]
    classes: dict[str, ClassCode]
    """By key."""
    top_level: list[str]
