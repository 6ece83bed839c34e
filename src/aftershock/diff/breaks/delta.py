"""What the searches for broken uses all need to know of a change."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Final

from aftershock.diff.breaks.certainty import Certainty
from aftershock.diff.breaks.untracked import Untracked
from aftershock.index.side import Side
from aftershock.languages import any_sign
from aftershock.languages.common.resolve.binding import Binder
from aftershock.languages.common.syntax.caveats import Doubt
from aftershock.model.change import Break, ChangedDefinition
from aftershock.model.facts import MODULE, Outline
from aftershock.model.graph import FileGraph, Graph, module_id

MANIFEST: Final = re.compile(rf"(^|/){any_sign(lambda it: it.manifest)}$", re.VERBOSE)


class Delta:
    def __init__(self, base: Side, head: Side, graph: Graph, changed: Sequence[ChangedDefinition]) -> None:
        self.base, self.head, self.graph, self.definitions = base, head, graph, changed
        self.changed = {item.definition.id for item in changed}
        self.removed = {item.definition.id: item.definition for item in changed if item.change == "removed"}
        self.moved = {item.old_id: item.definition.id for item in changed if item.old_id}
        self.certainty = Certainty(base, head, graph, self.changed)
        self.before, self.after = self.certainty.before, self.certainty.after
        self.untracked = Untracked(base, head)
        self.replacement = cache(self.untracked.replacement)
        old, new = base.revision.blobs, head.revision.blobs
        self.edited = {path for path in old.keys() | new.keys() if old.get(path) != new.get(path)}
        """The source files that are added, altered or removed."""
        self._old_ids = {new: old for old, new in self.moved.items()}
        homes = ((head.linked.split(new)[0], base.linked.split(old)[0]) for new, old in self._old_ids.items())
        self._old_paths = {now: was for now, was in homes if now not in old and was not in new}
        self.was = cache(lambda path: base.linked.file_graph(path) if path in base.linked.files else None)
        """A file of the base."""
        self.relinked = head.linked.relinked(base.linked)

    def old_path(self, path: str) -> str:
        return self._old_paths.get(path, path)

    def old_id(self, id: str) -> str:
        path, name = self.head.linked.split(id)
        return self._old_ids.get(id) or f"{self.old_path(path)}::{name}"

    @cached_property
    def lost_names(self) -> dict[str, set[str]]:
        """The top-level names that each edited file no longer offers."""
        kept = self.edited & self.base.linked.files.keys() & self.head.linked.files.keys()
        lost = {path: _names(self.base.linked.outline(path)) - _names(self.head.linked.outline(path)) for path in kept}
        return {path: names for path, names in lost.items() if names}

    @cached_property
    def affected(self) -> list[str]:
        """The files of the head in which a use may have broken. An import that nothing uses alters no link."""
        edges = (edge for path in self.lost_names for edge in self.graph.incoming(module_id(path)))
        importers = {self.graph.definitions[edge.source].path for edge in edges}
        return sorted({*self.relinked, *importers, *(self.edited & self.graph.files.keys())})

    def loss(self, source: str, missing: str, line: int, doubt: Doubt, fate: str = "") -> Iterator[Break]:
        """The break of a use of what the base had, unless it is ruled out."""
        if doubt is not None:
            doubt = self.replacement(self.base.linked.split(missing)[0]) or doubt
            yield Break(source, missing, line, f"uses {self.fate_of(missing, fate)}", doubt=doubt)

    def fate_of(self, missing: str, fate: str = "") -> str:
        """What the base had, and what became of it."""
        path = self.base.linked.split(missing)[0]
        if missing in self.moved:
            fate = f"moved to {self.moved[missing]}" + (f" and {fate}" if fate else "")
        elif missing in self.removed or (self.base.revision.blob(path) and not self.head.revision.blob(path)):
            fate = "was removed"
        return f"{missing.removesuffix(f'::{MODULE}')}, which {fate or 'that name no longer gives'}"


def binder_of(side: Side, file: FileGraph) -> Binder | None:
    return side.linked.binder(file.path, with_tests=file.role == "test")


def _names(outline: Outline | None) -> set[str]:
    if outline is None:
        return set()
    return {*outline.exports} if outline.exports is not None else {key for key in outline.symbols if "." not in key}
