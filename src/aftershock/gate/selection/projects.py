"""The projects of a repository that stand alone, so that another's framework or database is nothing to their tests.

We err towards too few: one has a manifest and production code, uses no code outside its folder, and sends no request.
"""

from collections.abc import Iterable
from functools import cache

from aftershock.model.graph import FileGraph, Graph, is_request
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import ancestors, dirname


class Projects:
    def __init__(self, graph: Graph, folders: Iterable[str]) -> None:
        self._graph, self._folders = graph, frozenset(folders)
        self._home_at = cache(lambda folder: next((it for it in ancestors(folder) if it in self._folders), ""))
        self._stands_alone = cache(self._is_closed)
        self._members = cache(lambda: grouped((self.home(path), file) for path, file in graph.files.items()))

    def sharing(self, path: str, files: Iterable[FileGraph]) -> Iterable[FileGraph]:
        """Those among some files that what is loaded from a path may bear on."""
        homes = ((file, self.home(file.path)) for file in files)
        return (file for file, home in homes if not home or path.startswith(f"{home}/") or not self._stands_alone(home))

    def home(self, path: str) -> str:
        return self._home_at(dirname(path))

    def _is_closed(self, folder: str) -> bool:
        files = self._members()[folder]
        return any(file.role == "production" for file in files) and not any(
            file.problem
            or any(is_request(guess.name) for guess in file.guesses)
            or any(edge.is_sure and not edge.target.startswith(f"{folder}/") for edge in file.edges)
            for file in files
        )
