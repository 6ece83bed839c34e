"""What the searches for faults at run time share: both revisions, where to look, and how a fault becomes a break."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from aftershock.diff.breaks.delta import Delta
from aftershock.diff.breaks.new_uses import UNVOUCHED, new_break
from aftershock.diff.breaks.running.classes import Classes
from aftershock.diff.breaks.running.code import Code
from aftershock.languages.common.syntax.caveats import CERTAIN, Doubt, Fault, weakest
from aftershock.model.change import Break
from aftershock.model.facts import MODULE
from aftershock.model.graph import Basis, Definition


class Version(NamedTuple):
    code: Code
    classes: Classes


class Search:
    def __init__(self, delta: Delta, language: str) -> None:
        self.delta, self.graph = delta, delta.graph
        before, after = Code(delta.before, language), Code(delta.after, language)
        self.base, self.head = Version(before, Classes(before)), Version(after, Classes(after))
        self.paths = sorted(filter(after.reads, delta.edited))
        """The edited files."""
        changed = [it for it in delta.definitions if after.reads(it.definition.path) and not it.inert]
        self.edited = {it.definition.id for it in changed if it.change != "removed"}
        """The definitions whose own uses may be new."""
        self.settled: set[tuple[str, str]] = set()
        self.subclasses = cache(self._subclasses)

    @cached_property
    def classes(self) -> list[str]:
        """Those of both revisions whose bodies differ, and all below them."""
        ids = {it for item in self.delta.definitions for it in (item.definition.id, item.definition.parent)}
        found = (it for it in map(self.graph.definitions.get, sorted(ids)) if it and it.kind == "class")
        ours = [it.id for it in found if self.head.code.reads(it.path)]
        differing = [it for it in ours if self._differs(it)]
        below = {it for id in differing for it in (id, *self.subclasses(id))}
        return sorted(
            it for it in below if self.base.code.declaration(self.delta.old_id(it)) and self.head.code.declaration(it)
        )

    def _differs(self, id: str) -> bool:
        old, new, old_id = self.base.classes, self.head.classes, self.delta.old_id(id)
        if not self.base.code.declaration(old_id):
            return False
        return old.body(old_id) != new.body(id) or old.ancestry(old_id).lineage[1:] != new.ancestry(id).lineage[1:]

    def _subclasses(self, id: str) -> list[str]:
        return [it for it in self.graph.dependants([id], lambda edge: edge.kind == "extends") if it != id]

    def callers(self, ids: Iterable[str]) -> set[str]:
        edges = (edge for id in ids for edge in self.graph.incoming(id))
        return {it.source for it in edges if it.kind == "calls" and it.is_sure and it.basis != Basis.NAMED}

    def definition_at(self, path: str, line: int) -> Definition:
        around = (it for it in self.graph.files[path].definitions if it.start_line <= line <= it.end_line)
        return max(
            around,
            key=lambda it: (it.name != MODULE, it.start_line, -it.end_line),
            default=self.graph.files[path].definitions[0],
        )

    def gains(self, count: Callable[[Code, str], int], user: str) -> str:
        """An edited file that has more of something than it had, and that bears on a user's file; "" for none."""
        for path in self.paths:
            old = self.delta.old_path(path)
            is_relevant = self.graph.files[path].role == "production" or path == user
            if is_relevant and count(self.head.code, path) > (self.base.code.reads(old) and count(self.base.code, old)):
                return path
        return ""

    def report(
        self, item: Break, doubt: Doubt, fault: Fault, names: Collection[str] = (), *, is_new: bool
    ) -> Iterator[Break]:
        """Unless the code around it expects the fault."""
        file = self.graph.file_of(item.id)
        doubt = weakest(self.delta.certainty.excused(file.path, item.line, fault, names, is_new=is_new), doubt)
        if is_new:
            doubt = weakest(doubt, CERTAIN if file.path in self.delta.edited else UNVOUCHED)
            yield from new_break(self.delta, file, item.id, item.missing, item.line, item.reason, doubt)
        elif doubt is not None:
            yield Break(item.id, item.missing, item.line, item.reason, doubt=doubt)
