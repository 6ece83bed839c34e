"""The files that a framework loads by their paths or their names, so that no import leads to them.

We err towards too many. Every run asks this of the graph, so it imports none of the rules for sites.
"""

import re
from collections.abc import Container
from functools import cache, cached_property
from importlib import import_module
from typing import Final

from msgspec import Struct

from aftershock.frameworks import LOADERS
from aftershock.languages import language_name
from aftershock.languages.common.project.tooling import uses_package
from aftershock.model.graph import FileGraph, Graph, definition_id, request_name
from aftershock.model.paths import ancestors, dirname, join
from aftershock.model.wiring import URL

_NO_PATH: Final = "(?!)"


class LoadedFiles(Struct, frozen=True):
    """One framework's. The patterns are for whole paths."""

    name: str = ""
    package: str = ""
    """The framework is taken to be in use if any file uses this package."""
    start_up: str = _NO_PATH
    """It runs their functions before any test."""
    settings: str = _NO_PATH
    """It may call their functions when it pleases."""
    pages: str = _NO_PATH
    """It runs their functions for URLs that it serves itself, as an admin site's are."""
    tags: str = _NO_PATH
    """Templates may use what they define."""
    names: tuple[str, ...] = ()
    """It loads any file that defines one of these."""
    renderers: tuple[str, ...] = ()
    """How the outside names start that render a template."""
    site_file: str = ""
    """The name of the file that marks the folder of one application."""


class Loader:
    """What one framework loads in a graph."""

    def __init__(self, files: LoadedFiles, language: str | None, graph: Graph, removed: Container[str]) -> None:
        self._files, self._language, self._graph, self._removed = files, language, graph, removed

    @cached_property
    def is_used(self) -> bool:
        return bool(self._files.package) and uses_package(self._graph, self._files.package)

    def imports(self, path: str) -> bool:
        files = self._files
        ids = (definition_id(path, name) for name in files.names)
        defines = any(id in self._graph.definitions or id in self._removed for id in ids)
        is_named = any(re.fullmatch(it, path) for it in (files.start_up, files.settings, files.pages, files.tags))
        return (defines or is_named) and self.is_used

    def starts(self, path: str) -> bool:
        return bool(re.fullmatch(self._files.start_up, path)) and self.is_used

    def may_configure(self, path: str) -> bool:
        return bool(re.fullmatch(self._files.settings, path))

    def holds_tags(self, path: str) -> bool:
        return bool(re.fullmatch(self._files.tags, path)) and self.is_used

    def drivers_of(self, path: str) -> list[str]:
        """The definitions that may make it run the functions of its own pages, or of template tags.

        All the site's tests would be too many: over the functions of django-waffle 5.0.0, they give a mean share
        selected of 0.60, against 0.43 with these.
        """
        if self.holds_tags(path):
            return self._unrouted + self._renderers
        return self._unrouted if re.fullmatch(self._files.pages, path) and self.is_used else []

    def site_of(self, path: str) -> str:
        """A name for the application that a file belongs to; "" if it may serve them all."""
        marks = (join(folder, self._files.site_file) for folder in ancestors(dirname(path)))
        return next((mark for mark in marks if mark in self._graph.files), "")

    def tests_of(self, site: str) -> list[FileGraph]:
        """Every test file of the framework's language that is not another site's."""
        files = (file for file in self._graph.files.values() if file.tests and file.language == self._language)
        return [file for file in files if not site or self.site_of(file.path) in (site, "")]

    @cached_property
    def _unrouted(self) -> list[str]:
        """Those that request a URL for which no handler of the repository's is known."""
        sources = (guess.source for guess in self._graph.guesses_named(request_name(URL.name)) if not guess.called)
        return [source for source in sources if self._graph.file_of(source).language == self._language]

    @cached_property
    def _renderers(self) -> list[str]:
        files = (file for path, file in self._graph.files.items() if not re.fullmatch(self._files.tags, path))
        return [source for file in files for source, name in file.outside if name.startswith(self._files.renderers)]


class Loaders:
    """For each file, the framework that may load it."""

    def __init__(self, graph: Graph, removed: Container[str] = ()) -> None:
        self._none = Loader(LoadedFiles(), None, graph, removed)
        self._by_language: dict[str | None, list[Loader]] = {
            language: [Loader(_files_of(language, name), language, graph, removed) for name in names]
            for language, names in LOADERS.items()
        }
        self.imports = cache(lambda path: self.of(path).imports(path))
        """Whether a framework imports a file by its name."""

    def of(self, path: str) -> Loader:
        *others, last = self._by_language.get(language_name(path)) or [self._none]
        return next((loader for loader in others if loader.is_used), last)


def loader_name(path: str) -> str:
    """Of the frameworks that load files of a path's language."""
    language = language_name(path) or ""
    return " or ".join(_files_of(language, name).name for name in LOADERS.get(language, ()))


def _files_of(language: str, name: str) -> LoadedFiles:
    files: LoadedFiles = import_module(f"{__package__}.{language}.{name}").FILES
    return files
