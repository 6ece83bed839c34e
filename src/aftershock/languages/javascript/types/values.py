"""The types. `None` is the unknown type. Whatever may lead back to itself is worked out only when it is asked for."""

from collections.abc import Callable, Iterable, Mapping
from typing import Final, TypeVar

from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Node

from aftershock.languages.javascript.types.scopes import File

Lazy = Callable[[], "Type | None"]
Arguments = Mapping[int, Lazy]
"""What type parameters stand for, by the ids of their nodes."""

ITEM: Final = "[]"
"""The member that indexing or iterating gives."""
CALL: Final = "()"
_MAX_CHOICES: Final = 64


class Type(Struct, frozen=True, eq=False, kw_only=True):
    doubt: str = ""
    """Why the value may have another type, as words that can follow "unless"."""


class Member(Struct, frozen=True, eq=False):
    file: File
    node: Node
    type: Lazy
    is_optional: bool = False
    is_abstract: bool = False
    is_public: bool = True


class Shape(Type, frozen=True, eq=False):
    file: File
    node: Node
    members: Mapping[str, Member]
    is_open: bool = False
    is_literal: bool = False
    """Whether it is that of a value, so that it tells which members exist at run time."""
    generic: str = ""
    """The name of the outside type that it is, with its `arguments`."""
    arguments: tuple[Lazy, ...] = ()
    maker: "Function | None" = None
    """The async function whose result it certainly is."""


class Function(Type, frozen=True, eq=False):
    file: File
    node: Node
    arguments: Arguments = {}


class Class(Type, frozen=True, eq=False):
    file: File
    node: Node


class Module(Type, frozen=True, eq=False):
    path: str


class Plain(Type, frozen=True, eq=False):
    strings: frozenset[str] | None = None
    """Its values, if they are all string literals."""


class Union(Type, frozen=True, eq=False):
    """Null and undefined are left out, so their own type has no choices."""

    choices: tuple[Type, ...] = ()


PLAIN: Final = Plain()
NOTHING: Final = Union()

_Type = TypeVar("_Type", bound=Type)


def unknown() -> None:
    return None


def doubted(type: _Type | None, doubt: str) -> _Type | None:
    return replace(type, doubt=doubt) if type and doubt and not type.doubt else type


def choices(type: Type) -> tuple[Type, ...]:
    return type.choices if isinstance(type, Union) else (type,)


def union(types: Iterable[Type | None]) -> Type | None:
    found, doubt = dict[Type, None](), ""
    for type in types:
        if type is None:
            return None
        found |= dict.fromkeys(choices(type))
        doubt = doubt or type.doubt
    parts = [replace(it, maker=None) if isinstance(it, Shape) and it.maker else it for it in found]
    strings = [it.strings for it in parts if isinstance(it, Plain) and it.strings]
    if parts and all(isinstance(it, Plain) for it in parts):
        return Plain(frozenset[str]().union(*strings) if len(strings) == len(parts) else None, doubt=doubt)
    if len(parts) > _MAX_CHOICES:
        return None
    return doubted(parts[0] if len(parts) == 1 else Union(tuple(parts)), doubt)


def each(type: Type | None, change: Callable[[Type], Type | None]) -> Type | None:
    """What becomes of each choice."""
    if not isinstance(type, Union):
        return type and doubted(change(type), type.doubt)
    return doubted(union(map(change, type.choices)), type.doubt) if type.choices else None


def intersection(left: Type | None, right: Type | None) -> Type | None:
    if left is None or right is None:
        return each(left or right, lambda it: replace(it, is_open=True) if isinstance(it, Shape) else None)
    return each(left, lambda one: each(right, lambda other: _both(one, other)))


def _both(left: Type, right: Type) -> Type | None:
    if not isinstance(left, Shape) or not isinstance(right, Shape):
        return None
    members = {**right.members, **left.members}
    for name in left.members.keys() & right.members.keys():
        members[name] = _joined(left.members[name], right.members[name])
    first = right if left.file.is_outside else left
    return Shape(first.file, first.node, members, left.is_open or right.is_open)


def _joined(one: Member, other: Member) -> Member:
    first = other if one.is_optional else one
    return replace(first, type=lambda: intersection(one.type(), other.type()))


def member_type(type: Type | None, name: str) -> Type | None:
    """Choices that lack the member are taken to be ruled out by a test."""
    shapes = [it for it in choices(type) if isinstance(it, Shape)] if type else []
    if not type or len(shapes) < len(choices(type)) or any(it.is_open and name not in it.members for it in shapes):
        return None
    found = [doubted(it.members[name].type(), it.doubt) for it in shapes if name in it.members]
    return doubted(found[0] if len(found) == 1 else union(found) if found else None, type.doubt)


def is_promise(type: Type | None) -> bool:
    return isinstance(type, Shape) and type.generic == "Promise"


def awaited(type: Type | None) -> Type | None:
    def settled(it: Type) -> Type | None:
        if not isinstance(it, Shape):
            return it
        if not is_promise(it):
            return None if "then" in it.members else it
        inner = it.arguments[0]()
        return None if inner and any(map(is_promise, choices(inner))) else inner

    return type if type and not choices(type) else each(type, settled)


def public(type: Type | None) -> Type | None:
    """What `keyof` and the mapped types see."""

    def seen(it: Type) -> Type:
        if not isinstance(it, Shape) or all(member.is_public for member in it.members.values()):
            return it
        return replace(it, members={name: member for name, member in it.members.items() if member.is_public})

    return each(type, seen) if type and choices(type) else type


def optional(shape: Shape, is_optional: bool = True) -> Shape:
    members = {name: replace(member, is_optional=is_optional) for name, member in shape.members.items()}
    return replace(shape, members=members)
