"""One language's projects, as their manifests and lock files show them. A file is read only when it is needed."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property

from aftershock import languages
from aftershock.diff.breaks.delta import MANIFEST
from aftershock.diff.packages.users import Users
from aftershock.gate.reach.conventions import is_fixture
from aftershock.index.files import is_installed_or_built
from aftershock.index.side import Side
from aftershock.languages.common.project.files import Files
from aftershock.languages.common.project.packages import Inventory
from aftershock.languages.protocol import Modular
from aftershock.model.graph import Graph
from aftershock.model.graph.traversal import breadth_first
from aftershock.model.paths import ancestors, is_within


class Projects:
    def __init__(self, base: Side, head: Side, graph: Graph, language: str, changed: Sequence[str]) -> None:
        self.head, self.graph, self.language, self.changed = head, graph, language, changed
        self.ecosystem = languages.load(language).ecosystem
        self.users = Users(head, graph, language, self.ecosystem)
        self.old, self.new = (Files(sorted(it.revision.tree.files), it.revision.tree.read) for it in (base, head))
        self.inventory, self.home, self.served = cache(self._inventory), cache(self._home), cache(self._served)
        self.pairs = {
            path: (old, new)
            for path in changed
            if (old := self.inventory(self.old, path)) and (new := self.inventory(self.new, path))
        }
        """The changed files that can be read on both sides. Any other is left to its language's widening."""

    @cached_property
    def lists(self) -> list[str]:
        """The head's files that may list packages."""
        return [path for path in self.new.ordered if self._may_list(path)]

    @cached_property
    def manifests(self) -> dict[str, Inventory]:
        """The head's, without the lock files, which may be large."""
        paths = filter(self._may_list, filter(MANIFEST.search, self.new.ordered))
        return {path: found for path in paths if (found := self.inventory(self.new, path))}

    @cached_property
    def declared(self) -> set[tuple[str, str]]:
        return {it for found in self.manifests.values() for it in found.installed()}

    def _may_list(self, path: str) -> bool:
        return self.language in languages.listed_for(path) and not (is_fixture(path) or is_installed_or_built(path))

    def _inventory(self, files: Files, path: str) -> Inventory | None:
        """Empty on the side that lacks the file, and None if it cannot be read."""
        if path not in files.paths:
            side = self.old if files is self.new else self.new
            other = self.inventory(side, path) if path in side.paths else None
            return other and Inventory(other.folder, other.is_lock, other.is_shared)
        try:
            return self.ecosystem.read(files, path)
        except (ValueError, RecursionError):
            return None

    def _home(self, folder: str, is_shared: bool) -> str:
        """The nearest folder that has code for a manifest to serve."""
        if self.ecosystem.is_nested:
            return folder
        paths = [it.path for it in self.users.files if it.role == "production" or not is_shared]
        return next((it for it in ancestors(folder) if any(is_within(path, it) for path in paths)), "")

    def _served(self, folder: str) -> set[str]:
        """A project, and those that get its packages by depending on it."""
        return {*breadth_first([folder], lambda it: self._dependants.get(it, ()))}

    @cached_property
    def _dependants(self) -> Mapping[str, Collection[str]]:
        paths = [file.path for file in self.users.files]
        project = self.head.revision.project(paths[0]) if paths else None
        if not isinstance(project, Modular):
            return {}
        found = project.dependants({*map(project.unit, paths)})
        return {unit.rstrip("/"): [it.rstrip("/") for it in users] for unit, users in found.items()}
