"""Go's types, with substitution and identity. Evidence holds them within claims, by their classes' names and fields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from aftershock.model.wiring.text import HOLE

LONGEST_TEXT: Final = 300
"""Of a string's value, and of the dotted name of something outside."""


class _Value(Struct, frozen=True, array_like=True, tag=True, tag_field="tag", cache_hash=True):
    pass


class Package(_Value, frozen=True):
    folder: str
    """For a package of the standard library, its import path."""
    name: str
    is_library: bool = False


class Unknown(_Value, frozen=True):
    pass


class Outside(_Value, frozen=True):
    """A type or a value from outside the repository, by the dotted name that it was reached through."""

    name: str
    may_hold_ours: bool = False
    """It was given some of the repository's types, which it may hand back."""
    router: str = ""
    """Which router it is, or is a group of. Only `sites` sets this and what follows."""
    prefix: str = ""
    """What the group adds to that router's paths."""
    verbs: tuple[str, ...] = ()


class Basic(_Value, frozen=True):
    name: str
    """"number" where we do not know which."""
    text: str = HOLE
    is_untyped: bool = False


class Named(_Value, frozen=True):
    package: Package
    name: str
    arguments: "tuple[Type, ...]" = ()


class Pointer(_Value, frozen=True):
    item: "Type"


class Slice(_Value, frozen=True):
    item: "Type"
    is_array: bool = False


class Chan(_Value, frozen=True):
    item: "Type"


class Map(_Value, frozen=True):
    key: "Type"
    item: "Type"


class Func(_Value, frozen=True):
    parameters: "tuple[Type, ...]"
    results: "tuple[Type, ...]"
    variadic: bool = False
    variables: "tuple[Variable, ...]" = ()


class Field(_Value, frozen=True):
    """A struct's field or an interface's method. One of an unnamed type has no id."""

    name: str
    type: "Type"
    id: str = ""
    is_embedded: bool = False


class Record(_Value, frozen=True):
    fields: tuple[Field, ...]


class Interface(_Value, frozen=True):
    methods: tuple[Field, ...] = ()
    embedded: "tuple[Type, ...]" = ()


class Variable(_Value, frozen=True):
    name: str
    bound: "Type"


class Several(_Value, frozen=True):
    """The results of one call."""

    types: "tuple[Type, ...]"


class Either(_Value, frozen=True):
    """What variants under different build constraints disagree on, or a constraint's terms."""

    types: "tuple[Type, ...]"


class Denotes(_Value, frozen=True):
    """The "type" of an expression that is a type."""

    type: "Type"


class Builtin(_Value, frozen=True):
    name: str


Type: TypeAlias = (
    Unknown | Outside | Basic | Named | Pointer | Slice | Chan | Map | Func | Record | Interface | Variable | Several
    | Either | Denotes | Builtin
)  # fmt: skip

UNKNOWN: Final = Unknown()
ANY: Final = Interface()
INT: Final = Basic("int")
STRING: Final = Basic("string")
BOOL: Final = Basic("bool", is_untyped=True)
NIL: Final = Basic("nil", is_untyped=True)


def either(types: Iterable[Type]) -> Type:
    distinct = tuple(dict.fromkeys(each for one in types for each in choices(one)))
    if distinct and all(type(each) is Denotes for each in distinct[1:]) and type(distinct[0]) is Denotes:
        inner = tuple(each.type for each in distinct if type(each) is Denotes)
        return Denotes(Either(inner)) if len(inner) > 1 else distinct[0]
    return Either(distinct) if len(distinct) > 1 else distinct[0] if distinct else UNKNOWN


def choices(of: Type) -> tuple[Type, ...]:
    return of.types if type(of) is Either else (of,)


def pointee(of: Type) -> Type:
    return of.item if type(of) is Pointer else of


def innermost(of: Type, *, through_pointers: bool) -> Type:
    """What a collection holds, at any depth."""
    while isinstance(of, Slice | Map):
        of = pointee(of.item) if through_pointers else of.item
    return of


def instance_of(outside: Outside) -> Outside:
    return Outside(outside.name if outside.name.endswith(")") else f"{outside.name}()", outside.may_hold_ours)


def is_own(of: Type) -> bool:
    return type(of) is Named and not of.package.is_library


def is_library(of: Type) -> bool:
    return type(of) is Named and of.package.is_library


def is_vague(of: Type) -> bool:
    return isinstance(of, Unknown | Outside | Either)


def is_text(of: Type) -> bool:
    return type(of) is Basic and of.name == "string"


def spread(value: Type, count: int) -> Sequence[Type]:
    """The types of several names that are given one value."""
    if type(value) is Several:
        return (*value.types, *[UNKNOWN] * count)[:count]
    return [value] * count if isinstance(value, Outside | Unknown) else (value, *[BOOL] * (count - 1))


def settled(of: Type) -> Type:
    """The type of a variable that is given this value."""
    if type(of) is not Basic or not of.is_untyped:
        return of
    return UNKNOWN if of == NIL else Basic(of.name, of.text)


def text_of(of: Type) -> str:
    return of.text if type(of) is Basic else HOLE


def inner_types(of: Type) -> tuple[Type, ...]:
    match of:
        case Pointer() | Slice() | Chan():
            return (of.item,)
        case Named():
            return of.arguments
        case Map():
            return of.key, of.item
        case Func():
            return of.parameters + of.results
        case Either() | Several():
            return of.types
    return ()


def named_in(of: Type) -> Iterator[Named]:
    """The repository's types that a type is made of."""
    pending = [of]
    while pending:
        current = pending.pop()
        if type(current) is Named and not current.package.is_library:
            yield current
        pending += inner_types(current)


def bindings(variables: Sequence[Variable], arguments: Sequence[Type]) -> dict[str, Type]:
    return {each.name: argument for each, argument in zip(variables, arguments, strict=False)}


def substituted(of: Type, given: Mapping[str, Type]) -> Type:
    def each(types: tuple[Type, ...]) -> tuple[Type, ...]:
        return tuple(substituted(one, given) for one in types)

    match of:
        case Variable():
            return given.get(of.name, of)
        case Pointer() | Slice() | Chan():
            return replace(of, item=substituted(of.item, given))
        case Named(arguments=arguments) if arguments:
            return Named(of.package, of.name, each(arguments))
        case Map():
            return Map(*each((of.key, of.item)))
        case Func():
            left = tuple(Variable(it.name, substituted(it.bound, given)) for it in of.variables if it.name not in given)
            return Func(each(of.parameters), each(of.results), of.variadic, left)
        case Either():
            return Either(each(of.types))
    return of


def agree(first: Type, second: Type) -> bool | None:
    """Whether two types are identical; None if that is not certain."""
    if isinstance(first, Unknown | Variable | Either) or isinstance(second, Unknown | Variable | Either):
        return None
    if type(first) is Basic and type(second) is Basic:
        return None if "number" in (first.name, second.name) else first.name == second.name
    if first == second:
        return True
    if Outside in (type(first), type(second)):
        return None  # it may be an alias
    if type(first) is not type(second):
        return False
    if isinstance(first, Record | Interface):
        return None if ANY not in (first, second) else False
    if _outline(first) != _outline(second):
        return False
    answers = {agree(*pair) for pair in zip(inner_types(first), inner_types(second), strict=False)}
    return False if False in answers else None if None in answers else True


def _outline(of: Type) -> object:
    match of:
        case Named():
            return of.package, of.name
        case Func():
            return len(of.parameters), len(of.results), of.variadic
        case Slice():
            return of.is_array
    return None
