"""The files that one call loads by a pattern: `import.meta.glob` and `require.context`."""

import json
from collections.abc import Callable, Iterator
from typing import Final

from aftershock.languages.javascript.project.layout import Layout
from aftershock.languages.javascript.project.patterns import glob, regex
from aftershock.model.paths import is_within, join, path_in

# What the specifiers start with that the lowering makes up.
GLOB: Final = "\0glob"
CONTEXT: Final = "\0context"
MOCK: Final = "\0mock"

Places = Callable[[str], list[str]]
"""Where a path or a pattern may lead that is relative, or starts with an alias."""


def matching(layout: Layout, specifier: str, places: Places) -> Iterator[str]:
    """A pattern that we cannot follow takes all that it may."""
    if specifier.startswith(CONTEXT):
        written, is_deep, pattern = json.loads(specifier.removeprefix(CONTEXT))
        fits = regex(pattern) or bool
        for folder in [it for it in places(written) if it in layout.folders][:1]:
            names = (path_in(path, folder) for path in layout.ordered if is_within(path, folder))
            yield from (join(folder, name) for name in names if (is_deep or "/" not in name) and fits(f"./{name}"))
        return
    globs: list[str] = json.loads(specifier.removeprefix(GLOB))
    wanted = [glob("", it) or glob("", _fixed_start(it)) or bool for each in globs for it in _led(each, places)]
    unwanted = [glob("", it) for each in globs if each.startswith("!") for it in _led(each[1:], places)]
    for path in layout.ordered:
        if any(fits(path) for fits in wanted) and not any(fits and fits(path) for fits in unwanted):
            yield path


def _led(pattern: str, places: Places) -> list[str]:
    return [] if pattern.startswith("!") else [pattern] if pattern.startswith("**") else places(pattern)


def _fixed_start(pattern: str) -> str:
    end = next((at for at, sign in enumerate(pattern) if sign in "*?![({$\\"), len(pattern))
    return f"{pattern[:end]}**"
