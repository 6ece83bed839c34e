"""Abstract values, which are what an expression may point to, and the keys of the cells that hold them.

A value has a kind and a subject, packed into one string with a letter for the kind. The solver spends its time on
sets of values, and a string keeps its hash and is stored as it is. Only this module knows the packing.
"""

from collections.abc import Callable, Iterable
from operator import add, itemgetter
from typing import Final, NewType

Value = NewType("Value", str)
Values = frozenset[Value]

make: Final[Callable[[str, str], Value]] = add
"""The value of a kind and a subject."""
kind: Final[Callable[[Value], str]] = itemgetter(0)
subject: Final[Callable[[Value], str]] = itemgetter(slice(1, None))
inner: Final[Callable[[Value], Value]] = itemgetter(slice(1, None))
"""The subject of a value whose kind wraps another value."""

# The kinds, each with its subject.
FUNCTION: Final = "F"  # an id
BOUND: Final = "B"  # the id of a method that already has its receiver
CLASS: Final = "C"  # an id
SUBCLASS: Final = "K"  # the id of that class, or of one above it
INSTANCE: Final = "I"  # the id of its class
SUBINSTANCE: Final = "S"  # the id of its class, or of one above that
OBJECT: Final = "O"  # the id of the literal
MODULE: Final = "M"  # a path, or a `missing_module`
COLLECTION: Final = "L"  # its allocation site; its items are in a cell
SUPER: Final = "U"  # a value: the receiver, as its bases see it
ITEMS_OF: Final = "T"  # a value: the item of a collection that is known by that alone
HOLDER_OF: Final = "H"  # a value that an outside generic, such as a queue or a promise, may hand out
RETURNING: Final = "R"  # a value: the result of a function that is known by that alone
PARTIAL: Final = "P"  # a value, with some arguments filled in
DECORATED: Final = "D"  # a value, as its decorator sees it
PUBLISHED: Final = "Q"  # an entry of a channel, which only `wiring` reads

# These are also values by themselves, with no subject.
EXTERNAL: Final = Value("X")  # certainly not the repository's; its subject may be a dotted name
UNKNOWN: Final = Value("?")  # anything: the flow was lost
OPEN: Final = Value("~")  # perhaps more than the other values say, as for a parameter that outside callers fill

# Groups of kinds.
CLASSES: Final = CLASS + SUBCLASS
INSTANCES: Final = INSTANCE + SUBINSTANCE
FUNCTIONS: Final = FUNCTION + BOUND + PARTIAL + DECORATED + RETURNING
CALLABLE: Final = FUNCTIONS + CLASSES

NO_VALUES: Final[frozenset[Value]] = frozenset()
ONLY_EXTERNAL: Final = frozenset({EXTERNAL})
ONLY_UNKNOWN: Final = frozenset({UNKNOWN})
ONLY_OPEN: Final = frozenset({OPEN})
FOREIGN: Final = frozenset({EXTERNAL, OPEN})
VAGUE: Final = frozenset({UNKNOWN, OPEN})

_AS_INSTANCE: Final = {CLASS: INSTANCE, SUBCLASS: SUBINSTANCE, INSTANCE: INSTANCE, SUBINSTANCE: SUBINSTANCE}
_AS_CLASS: Final = {INSTANCE: CLASS, SUBINSTANCE: SUBCLASS}
_EXACT: Final = {SUBCLASS: CLASS, SUBINSTANCE: INSTANCE}


def one(kind: str, subject: str) -> Values:
    return frozenset({make(kind, subject)})


def each(kind: str, subjects: Iterable[str]) -> Values:
    return frozenset([make(kind, subject) for subject in subjects])


def subjects(kinds: str, values: Iterable[Value]) -> list[str]:
    """Of the values of some kinds."""
    return [value[1:] for value in values if value[0] in kinds]


def only(kinds: str, values: Values) -> Values:
    kept = [value for value in values if value[0] in kinds]
    return values if len(kept) == len(values) else frozenset(kept) if kept else NO_VALUES


def count(kinds: str, values: Values) -> int:
    return len([value for value in values if value[0] in kinds])


def wrapped(wrapper: str, kinds: str, values: Values) -> Values:
    """The same values, with those of some kinds inside a wrapper."""
    return frozenset(make(wrapper, value) if value[0] in kinds else value for value in values)


def unwrapped(wrapper: str, values: Values) -> Values:
    if any(value[0] == wrapper for value in values):
        return frozenset(inner(value) if value[0] == wrapper else value for value in values)
    return values


def innermost(wrappers: str, value: Value) -> Value:
    return Value(value.lstrip(wrappers))


def missing_module(importer: str, specifier: str) -> Value:
    return make(MODULE, f"{importer}\0{specifier}")


def failed_import(module: str) -> tuple[str, str] | None:
    """The importer and the specifier, if this is the subject of a `missing_module`."""
    importer, is_missing, specifier = module.partition("\0")
    return (importer, specifier) if is_missing else None


def instances(values: Values) -> Values:
    """The instances among some values, and those that the classes among them make."""
    plain = (value.removeprefix(SUPER) for value in values)
    return frozenset(make(_AS_INSTANCE[value[0]], value[1:]) for value in plain if value[0] in _AS_INSTANCE)


def classes(values: Values) -> Values:
    """The class of each instance. Of other values, only whether they are outside or unknown is kept."""
    return frozenset(
        make(_AS_CLASS[value[0]], value[1:]) if value[0] in _AS_CLASS else value if value in VAGUE else EXTERNAL
        for value in values
    )


def exactly(values: Values) -> Values:
    """The same classes and instances, without those below them."""
    return frozenset(make(_EXACT.get(value[0], value[0]), value[1:]) for value in values)


def unnamed(values: Values) -> Values:
    """Which outside name a value was matters only in the block that spells it."""
    named = [value for value in values if value[0] == EXTERNAL and len(value) > 1]
    return values.difference(named) | ONLY_EXTERNAL if named else values


def union(sets: Iterable[Values | None]) -> Values:
    """Makes no new set where one of those given will do, since a known set is hashed already and costs no memory."""
    result = NO_VALUES
    for values in sets:
        if values and not values <= result:
            result = values if result <= values else result | values
    return result


# A cell is where values wait between blocks. Its key is one of these prefixes, then an id.
VARIABLE_CELL: Final = "v"
PARAMETER_CELL: Final = "p"
RESULT_CELL: Final = "r"
ITEM_CELL: Final = "i"
SPREAD_CELL: Final = "s"
CHANNEL_CELL: Final = "c"  # then a key that `wiring` chooses

cell_id: Final[Callable[[str], str]] = itemgetter(slice(1, None))

Place = str | frozenset[str]
"""A cell, or several that are read or written as one."""


def place(cells: Iterable[str]) -> Place:
    """Empty where there are none."""
    distinct = frozenset(cells)
    return distinct if len(distinct) > 1 else next(iter(distinct), "")


def cells_of(place: Place) -> Iterable[str]:
    return (place,) if isinstance(place, str) else place
