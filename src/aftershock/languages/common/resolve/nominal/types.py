"""Classes and types once their names are resolved, and the substitution of type arguments."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Final

from msgspec import Struct

from aftershock.languages.common.lower.classes import Annotated, ClassInfo, FieldInfo, Is, MethodInfo, dotted

_NUMBERED: Final = re.compile(r"(\$\d+)+\Z")
_DEEPEST: Final = 8
"""Substitution stops there, since `Node<T> extends Base<Node<Node<T>>>` has no end."""


class Class:
    """There is one object for each, so they are compared by identity. An outside class has no path."""

    __slots__ = ("id", "info", "is_opaque", "name", "path", "simple", "top")

    def __init__(self, path: str, info: ClassInfo) -> None:
        self.path, self.info = path, info
        self.name = dotted(info.package, info.key)
        self.id = self.id_of(info)
        self.is_opaque = not path and not info.package
        """Whether only its name is known."""
        self.simple = (info.definition or self.name).rpartition(".")[2]
        self.top = dotted(info.package, _NUMBERED.sub("", info.key.partition(".")[0]))
        """The full name of the top-level class around it."""

    def id_of(self, member: Annotated) -> str:
        return f"{self.path}::{member.definition}"

    def __repr__(self) -> str:
        return self.name


class Type(Struct, frozen=True, gc=False):
    of: Class
    args: tuple["Type", ...] = ()
    """Type arguments, an array's item, or a variable's bounds."""
    variable: str = ""


class Method(Struct, frozen=True, gc=False):
    """As a member of some class, in whose type variables it is put."""

    owner: Class
    info: MethodInfo
    variables: tuple[Type, ...]
    parameters: tuple[Type, ...]
    returns: Type

    @property
    def id(self) -> str:
        return self.owner.id_of(self.info)


class Field(Struct, frozen=True, gc=False):
    owner: Class
    info: FieldInfo
    type: Type


@cache
def opaque(name: str) -> Class:
    """An outside class of which only the name is known."""
    return Class("", ClassInfo("", Is.OPEN, (), name))


UNKNOWN: Final = Type(opaque("<unknown>"))
OUTSIDE: Final = Type(opaque("<outside>"))
"""Of a value that is not known, but is none of the repository's."""
NULL: Final = Type(opaque("null"))
VOID: Final = Type(opaque("void"))
ANY: Final = Type(opaque("?"))
ARRAY_OF: Final = opaque("[]")
VARIES: Final = opaque("<variable>")


def is_vague(type: Type) -> bool:
    return type.of is UNKNOWN.of or type.of is OUTSIDE.of or type.of is ANY.of


def substituted(type: Type, bindings: Mapping[str, Type], depth: int = 0) -> Type:
    if type.variable:
        return bindings.get(type.variable, type)
    if not type.args or not bindings:
        return type
    if depth > _DEEPEST:
        return UNKNOWN
    return Type(type.of, tuple([_cut(substituted(each, bindings, depth + 1), depth + 1) for each in type.args]))


def _cut(type: Type, depth: int) -> Type:
    if not type.args or type.variable:
        return type
    return UNKNOWN if depth > _DEEPEST else Type(type.of, tuple([_cut(each, depth + 1) for each in type.args]))


def bounds(type: Type) -> list[Type]:
    """The types whose members a value has: its own, or those that bound its variable."""
    if not type.variable:
        return [type]
    return [substituted(inner, {type.variable: type}) for bound in type.args for inner in bounds(bound)]


def may_hold_ours(type: Type) -> bool:
    return bool(type.of.path) or type.of is UNKNOWN.of or any(map(may_hold_ours, type.args))
