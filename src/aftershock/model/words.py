"""Wording that the gate and the renderers share."""

from collections.abc import Sequence


def count(number: int, one: str, many: str = "") -> str:
    """A number with its noun: "1 test", "1,200 tests"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    """At most so many names, and how many there are besides: "a, b and 3 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def listed(names: Sequence[str], most: int = 3) -> str:
    """As `first_few`, with "and" before the last name too: "a, b and c"."""
    return (
        first_few(names, most) if len(names) > most else " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
    )
