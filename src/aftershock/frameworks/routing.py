"""The rule for frameworks that serve a file at a URL which its path spells.

A file's facts cannot depend on where it is, so the linker asks this for each file that is new or edited, and for all of
them when paths or manifests change. A folder counts only as part of an application that uses the framework.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from aftershock.languages.protocol import Project
from aftershock.model.paths import ancestors, dirname, join, path_in
from aftershock.model.wiring import Declared, FileRoute


class Place(NamedTuple):
    """Where a file is, in an application."""

    root: str
    config: str
    """The path of the application's configuration, if it has any."""
    parts: re.Match[str]
    """Of its path below the root."""
    blob: Callable[[str], str]

    def existing(self, stems: Iterable[str], suffixes: Sequence[str]) -> tuple[str, ...]:
        """The files that some paths below the root stand for."""
        return tuple(filter(self.blob, (join(self.root, stem + suffix) for stem in stems for suffix in suffixes)))


class Application(NamedTuple):
    """The signs of a folder that a framework serves. Either will do."""

    package: str
    configs: tuple[str, ...]


class Serves(Struct, frozen=True):
    application: Application
    paths: str
    """A pattern for the paths below the application's folder."""
    routes: Callable[[Place], Iterable[FileRoute | Declared]]


def served(
    rules: Sequence[Serves], path: str, project: Project, blob: Callable[[str], str]
) -> Iterator[FileRoute | Declared]:
    for (package, configs), pattern, routes in ((it.application, it.paths, it.routes) for it in rules):
        for root in ancestors(dirname(path)) if re.search(pattern, path) else ():
            if parts := re.fullmatch(pattern, path_in(path, root)):
                config = next(filter(blob, (join(root, name) for name in configs)), "")
                if config or project.requires(root, package):
                    yield from routes(Place(root, config, parts, blob))
                    break
