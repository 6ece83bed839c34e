"""Wording that the gate and the renderers share."""


def count(number: int, one: str, many: str = "") -> str:
    """A number with its noun: "1 test", "1,200 tests"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"
