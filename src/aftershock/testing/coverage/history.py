"""The three revisions that coverage is read against: the base, the one that was measured, and the head."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from aftershock.model.change import Change
from aftershock.model.facts import Facts
from aftershock.model.graph import Graph
from aftershock.model.tree import Tree
from aftershock.testing.coverage.sources import Source, sources_in


@dataclass
class History:
    graph: Graph
    """The head's."""
    base: Tree
    head: Tree
    change: Change
    measured: Tree
    rev: str | None
    """The commit that was measured; None if the head was."""
    since: Change
    """From what was measured to the head."""
    facts: Callable[[Tree, list[str]], Mapping[str, Facts]]

    def sources(self, tree: Tree, paths: Iterable[str]) -> dict[str, Source]:
        return sources_in(self.facts, tree, paths)

    def path_now(self, measured_path: str) -> str:
        return self._moves.get(measured_path, measured_path)

    def id_now(self, measured_path: str, name: str) -> str:
        id = f"{measured_path}::{name}"
        return self._renames.get(id, id)

    @cached_property
    def outdated(self) -> set[str]:
        """The definitions that changed after they were measured, with the functions around them."""
        found = set()
        for item in self.since.definitions:
            if item.change in ("added", "modified"):
                definition = item.definition
                found.add(definition.id)
                while (parent := self.graph.definitions.get(definition.parent)) and parent.kind != "module":
                    definition = parent
                    if parent.is_function:
                        found.add(parent.id)
        return found

    @cached_property
    def _moves(self) -> dict[str, str]:
        return {file.old_path: file.path for file in self.since.files if file.old_path}

    @cached_property
    def _renames(self) -> dict[str, str]:
        return {item.old_id: item.definition.id for item in self.since.definitions if item.old_id}
