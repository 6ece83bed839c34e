"""One of the two revisions that a change lies between."""

from dataclasses import dataclass
from functools import cached_property

from aftershock.graph.linked import Linked, RecordedWorld
from aftershock.index.revision import Revision


@dataclass
class Side:
    revision: Revision
    linked: Linked

    @cached_property
    def world(self) -> RecordedWorld:
        return RecordedWorld(self.linked.records, self.linked.submodules)

    def target(self, importer: str, specifier: str) -> str:
        record = self.linked.records.get(importer)
        known = record.targets.get(specifier) if record else None
        return known or self.revision.project(importer).resolve(importer, specifier)

    def text(self, path: str) -> bytes:
        """Empty for a file that this revision lacks."""
        return self.revision.tree.read(path) if self.revision.blob(path) else b""
