"""What an expression may hold. A value is a string: one letter for its kind, then what it is of.

Strings, because sets of them are what the linker spends its time on, and because they can be stored as they are.
"""

from collections.abc import Callable, Iterable
from operator import add, itemgetter
from typing import Final

Value = str
Values = frozenset[Value]

make: Final[Callable[[str, str], Value]] = add
"""The value of a kind and a subject."""
kind: Final[Callable[[Value], str]] = itemgetter(0)
subject: Final[Callable[[Value], str]] = itemgetter(slice(1, None))
"""What a value is of: mostly an id."""

FUNCTION: Final = "F"  # + id
BOUND: Final = "B"  # + id: a method that already has its receiver
CLASS: Final = "C"  # + id
SUBCLASS: Final = "K"  # + id: that class, or one below it
INSTANCE: Final = "I"  # + id
SUBINSTANCE: Final = "S"  # + id: an instance of that class, or of one below it
OBJECT: Final = "O"  # + id of the literal
SUPER: Final = "U"  # + the receiver, as its bases see it
MODULE: Final = "M"  # + path; or + importer, NUL, specifier for one that is missing
COLLECTION: Final = "L"  # + id of the place that made it; its items are in a cell
ITEMS_OF: Final = "T"  # + value: a collection that is known by its item alone
HOLDER_OF: Final = "H"  # + value: an outside generic, such as a queue or a promise, that may hand the value out
RETURNING: Final = "R"  # + value: a function that is known by its result alone
PARTIAL: Final = "P"  # + value, with some arguments filled in
DECORATED: Final = "D"  # + value, as its decorator sees it
PUBLISHED: Final = "Q"  # + "test" or nothing, NUL, pattern, NUL, router, NUL, handler; only in a channel
EXTERNAL: Final = "X"  # + dotted name, or nothing: certainly not the repository's
UNKNOWN: Final = "?"  # anything: the flow was lost
OPEN: Final = "~"  # perhaps more than the other values say, as for a parameter that outside callers fill

NO_VALUES: Final[Values] = frozenset()
ONLY_EXTERNAL: Final[Values] = frozenset({EXTERNAL})
ONLY_UNKNOWN: Final[Values] = frozenset({UNKNOWN})
ONLY_OPEN: Final[Values] = frozenset({OPEN})
FOREIGN: Final[Values] = frozenset({EXTERNAL, OPEN})
VAGUE: Final[Values] = frozenset({UNKNOWN, OPEN})

WRAPPERS: Final = ITEMS_OF + HOLDER_OF + RETURNING + PARTIAL + DECORATED + SUPER
CALLABLE: Final = FUNCTION + BOUND + CLASS + SUBCLASS + PARTIAL + DECORATED + RETURNING

# A cell is where values wait between blocks. Its key is one letter, then an id.
VARIABLE_CELL: Final = "v"
PARAMETER_CELL: Final = "p"
RESULT_CELL: Final = "r"
ITEM_CELL: Final = "i"
SPREAD_CELL: Final = "s"
CHANNEL_CELL: Final = "c"  # + topic, NUL, the last literal segment of the patterns in it

_AS_INSTANCE: Final = {CLASS: INSTANCE, SUBCLASS: SUBINSTANCE, INSTANCE: INSTANCE, SUBINSTANCE: SUBINSTANCE}
_AS_CLASS: Final = {INSTANCE: CLASS, SUBINSTANCE: SUBCLASS}
_EXACT: Final = {SUBCLASS: CLASS, SUBINSTANCE: INSTANCE}


def instances(values: Values) -> Values:
    """The instances among some values, and those that the classes among them make."""
    plain = (value.removeprefix(SUPER) for value in values)
    return frozenset(_AS_INSTANCE[value[0]] + value[1:] for value in plain if value[0] in _AS_INSTANCE)


def classes(values: Values) -> Values:
    """The class of each instance. Of other values, only whether they are outside or unknown is kept."""
    return frozenset(
        _AS_CLASS[value[0]] + value[1:] if value[0] in _AS_CLASS else value if value in VAGUE else EXTERNAL
        for value in values
    )


def exactly(values: Values) -> Values:
    """The same classes and instances, without those below them."""
    return frozenset(_EXACT.get(value[0], value[0]) + value[1:] for value in values)


def wrapped(kind: str, values: Values) -> Values:
    return frozenset(kind + value for value in values)


def only(kinds: str, values: Values) -> Values:
    kept = [value for value in values if value[0] in kinds]
    return values if len(kept) == len(values) else frozenset(kept) if kept else NO_VALUES


def unnamed(values: Values) -> Values:
    """Which outside name a value was matters only in the block that spells it."""
    named = [value for value in values if value[0] == EXTERNAL and len(value) > 1]
    return values.difference(named) | ONLY_EXTERNAL if named else values


def undecorated(values: Values) -> Values:
    if any(value[0] == DECORATED for value in values):
        return frozenset(value.removeprefix(DECORATED) for value in values)
    return values


def union(sets: Iterable[Values | None]) -> Values:
    """Makes no new set where one of those given will do, since a known set is hashed already and costs no memory."""
    result = NO_VALUES
    for each in sets:
        if each and not each <= result:
            result = each if result <= each else result | each
    return result
