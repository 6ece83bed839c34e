"""The files that a framework loads by their paths or their names, so that no import leads to them.

We err towards too many. Every run asks this of the graph, so it imports none of the rules for sites.
"""

import re
from collections.abc import Collection, Set
from functools import cache, cached_property, partial
from importlib import import_module
from typing import Final

from msgspec import Struct

from aftershock.frameworks import LOADERS
from aftershock.languages import language_name
from aftershock.languages.common.project.tooling import uses_package
from aftershock.model.graph import EXTENDS, Definition, FileGraph, Graph, definition_id, request_name
from aftershock.model.paths import ancestors, dirname, join
from aftershock.model.wiring import OWN_PAGE, URL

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
    page_package: str = "?"
    """That of the bases of the classes which it runs for those URLs. A test may get at them through it too."""
    early: tuple[str, ...] = ()
    """The methods that it calls on such a class as it starts, and not for a request."""
    site_file: str = ""
    """The name of the file that marks the folder of one application."""


class Loader:
    """What one framework loads in a graph."""

    def __init__(self, files: LoadedFiles, language: str | None, graph: Graph, removed: Set[str]) -> None:
        self._files, self._language, self._graph, self._removed = files, language, graph, removed
        self._site_at = cache(self._site_around)

    @cached_property
    def is_used(self) -> bool:
        return bool(self._files.package) and uses_package(self._graph, self._files.package)

    def imports(self, path: str) -> bool:
        is_named = self._named.fullmatch(path)
        return bool(is_named or self._defines_name(path) or self.may_configure(path)) and self.is_used

    @cached_property
    def _named(self) -> re.Pattern[str]:
        files = self._files
        return re.compile("|".join(f"(?:{it})" for it in (files.start_up, files.pages, files.tags)))

    def starts(self, path: str) -> bool:
        return bool(re.fullmatch(self._files.start_up, path)) and self.is_used

    def may_configure(self, path: str) -> bool:
        """A module of views may be named for settings too, and then ordinary code imports it."""
        graph, fits = self._graph, partial(re.fullmatch, self._files.settings)
        if not fits(path):
            return False
        users = (graph.file_of(id) for id in graph.importers(path, by_name=True))
        is_ordinary = any(file.role == "production" and not fits(file.path) for file in users)
        return self._defines_name(path) or not is_ordinary

    def has_pages(self, path: str) -> bool:
        return bool(re.fullmatch(self._files.pages, path)) and self.is_used

    def calls_early(self, method: Definition) -> bool:
        return method.title in self._files.early and method.parent in self.page_classes

    @cached_property
    def page_classes(self) -> Collection[str]:
        graph, package = self._graph, self._files.page_package
        users = (source for file in graph.files.values() for source, name in file.outside if name.startswith(package))
        own = (id for id in users if id in graph.definitions and graph.definitions[id].kind == "class")
        return graph.all_users(own, EXTENDS) - graph.test_entries

    def _defines_name(self, path: str) -> bool:
        ids = [*map(definition_id(path, "").__add__, self._files.names)]
        return not (self._graph.definitions.keys().isdisjoint(ids) and self._removed.isdisjoint(ids))

    def site_of(self, path: str) -> str:
        """A name for the application that a file belongs to; "" if it may serve them all."""
        return self._site_at(dirname(path))

    def _site_around(self, folder: str) -> str:
        marks = (join(above, self._files.site_file) for above in ancestors(folder))
        return next((mark for mark in marks if mark in self._graph.files), "")

    def tests_of(self, site: str) -> list[FileGraph]:
        """Every test file of the framework's language that is not another site's."""
        files = (file for file in self._graph.files.values() if file.tests and file.language == self._language)
        return [file for file in files if not site or self.site_of(file.path) in (site, "")]

    @cached_property
    def visitors(self) -> list[str]:
        """What may make it run its own pages: a request that fits none of our handlers, or a test that names them."""
        graph, package = self._graph, self._files.page_package
        tests = (file for file in graph.files.values() if file.role == "test")
        users = (source for file in tests for source, name in file.outside if name.startswith(package))
        sources = [id for id in users if id in graph.definitions and graph.definitions[id].is_function]
        sources += (
            guess.source for topic in (URL, OWN_PAGE) for guess in graph.guesses_named(request_name(topic.name))
        )
        return [source for source in sources if graph.file_of(source).language == self._language]


class Loaders:
    """For each file, the framework that may load it."""

    def __init__(self, graph: Graph, removed: Set[str] = frozenset()) -> None:
        self._none = Loader(LoadedFiles(), None, graph, removed)
        self._by_language: dict[str | None, list[Loader]] = {
            language: [Loader(_files_of(language, name), language, graph, removed) for name in names]
            for language, names in LOADERS.items()
        }
        self.imports = cache(lambda path: self.of(path).imports(path))
        """Whether a framework imports a file by its name."""

    @cached_property
    def page_classes(self) -> set[str]:
        """Those that are registered on import, and then run only for their framework's `visitors`."""
        return {id for loaders in self._by_language.values() for it in loaders for id in it.page_classes}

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
