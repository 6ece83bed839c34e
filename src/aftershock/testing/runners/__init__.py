"""From selected tests to the commands of each project's own test runner. Only `launch` starts anything."""

from aftershock import languages


def names() -> tuple[str, ...]:
    return tuple(languages.runners())
