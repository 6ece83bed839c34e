"""Links a revision, reusing all that it can of another.

A file is linked again if it changed, or if anything that it read did: a declaration, an import's target, or a
cell's history. Such files are solved against the recorded writes of the rest, and the set grows until no other
file reads a cell whose history differs. The rest would then do just what they did before, so the result is that
of linking everything.
"""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import Final, Protocol

from msgspec.structs import replace

from aftershock import languages
from aftershock.graph import invalidation, memo
from aftershock.graph.assemble import assemble
from aftershock.graph.cells import history
from aftershock.graph.hierarchy import resolve_parents
from aftershock.graph.linked import SHARDS, Linked, Record, RecordedWorld, Shards, digest, frozen
from aftershock.graph.members import Members
from aftershock.graph.solver import solve
from aftershock.graph.tasks import Unit, Write
from aftershock.languages.protocol import Project
from aftershock.model.facts import Facts, Outline, Ref
from aftershock.model.graph import Role

_AFRESH_FROM: Final = 0.6
"""The share of the files, counted once for each attempt, past which linking everything is quicker."""
_SMALL: Final = 50


class Revision(Protocol):
    """What is to be linked."""

    @property
    def blobs(self) -> Mapping[str, str]:
        """The source files, in path order."""

    @property
    def layout(self) -> str: ...

    @property
    def configuration(self) -> Mapping[str, str]:
        """The blobs of the files that its projects have read so far."""

    def blob(self, path: str) -> str:
        """Of any file; "" if there is none."""

    def facts(self, paths: Iterable[str]) -> Mapping[str, Facts]: ...

    def project(self, path: str) -> Project:
        """For the language of a source file."""

    def role(self, path: str, generated: bool) -> Role: ...


def link(revision: Revision, previous: Linked | None = None) -> tuple[Linked, int]:
    """The linked revision, and how many files had to be linked for it."""
    if previous is not None and (reused := _Linker(revision, previous).run()):
        return reused
    linked = _Linker(revision, Linked("", {}, {}, {}, [frozen({})] * SHARDS)).run()
    assert linked is not None
    return linked


class _Linker:
    def __init__(self, revision: Revision, previous: Linked) -> None:
        self.revision = revision
        self.previous = previous
        self.edited = [path for path, blob in revision.blobs.items() if blob != self._old_blob(path)]
        self.removed = [path for path in previous.records if path not in revision.blobs]
        self.records: dict[str, Record] = {}
        self.submodules = previous.submodules
        self.configuration = previous.configuration
        self.units: dict[str, Unit] = {}
        self.shards = Shards(previous.shards)

    def run(self) -> tuple[Linked, int] | None:
        """None if nothing can usefully be reused."""
        facts = self.revision.facts(self.edited)
        old = self.previous.records
        self.records = {p: self._record(p, facts[p]) if p in facts else old[p] for p in self.revision.blobs}
        keys: set[str] = set()
        stale = set(self.edited) | self._follow_layout(keys)
        if any((self.records[p].role == "test") != (old[p].role == "test") for p in stale if p in old):
            return None
        self.world = RecordedWorld(self.records, self.submodules)
        self.world.outlines.update((path, each.outline) for path, each in facts.items())
        self._follow_declarations(stale, keys, facts)
        if not self._settle():
            return None
        return self._finish(), len(self.units)

    def _old_blob(self, path: str) -> str:
        return record.blob if (record := self.previous.records.get(path)) else ""

    # What changed

    def _record(self, path: str, facts: Facts) -> Record:
        project = self.revision.project(path)
        role = self.revision.role(path, facts.generated)
        old = self.previous.records.get(path)
        return Record(
            self.revision.blobs[path],
            role,
            facts.generated,
            bool(facts.problem),
            frozen(facts.outline),
            {entry.specifier: project.resolve(path, entry.specifier) for entry in facts.imports},
            old.package if old else "",
            project.settings(path) if role == "test" else "",
        )

    def _follow_layout(self, keys: set[str]) -> set[str]:
        """If paths or configuration changed, ask the projects everything again. Returns the files that differ."""
        revision, previous = self.revision, self.previous
        is_same = all(revision.blob(path) == blob for path, blob in previous.configuration.items())
        if is_same and revision.layout == previous.layout:
            return set()
        self.configuration = {}
        projects = {languages.language_name(path): path for path in self.records}
        self.submodules = {
            module: dict(members)
            for path in projects.values()
            for module, members in revision.project(path).packages().items()
        }
        for module in invalidation.differing(previous.submodules, self.submodules):
            names = invalidation.differing(previous.submodules.get(module, {}), self.submodules.get(module, {}))
            keys.update(f"{memo.SYMBOL}{module}::{name}" for name in names)
        above = {member: module for module, members in self.submodules.items() for member in members.values()}
        edited, differing = set(self.edited), set()
        for path, record in self.records.items():
            package = above.get(path, "")
            while package.endswith("/"):
                package = above.get(package, "")
            fresh = replace(record, package=package if package in self.records else "")
            if path not in edited:
                project = revision.project(path)
                fresh.role = revision.role(path, record.generated)
                fresh.targets = {specifier: project.resolve(path, specifier) for specifier in record.targets}
                fresh.settings = project.settings(path) if fresh.role == "test" else ""
            if fresh != record:
                self.records[path] = fresh
                differing.add(path)
        return differing

    def _follow_declarations(self, stale: set[str], keys: set[str], facts: Mapping[str, Facts]) -> None:
        """Make a unit of each file whose static answers may differ."""
        old = self.previous.records
        before = RecordedWorld(old, self.previous.submodules)
        members: list[tuple[str, set[str]]] = []
        for path in (*stale, *self.removed) if old else ():
            was, now = old.get(path), self.records.get(path)
            targets = invalidation.differing(was.targets if was else {}, now.targets if now else {})
            keys.update(f"{memo.TARGET}{path}\0{specifier}" for specifier in targets)
            if was and now and was.partial != now.partial:
                keys.add(memo.FILE + path)
            if not (was and now and was.outline == now.outline):
                keys.update(invalidation.outline_keys(path, before.outline(path), self.world.outline(path)))
                members += invalidation.changed_members(path, before.outline(path), self.world.outline(path))
        self._add_units(stale | self.previous.readers(keys), facts)
        if old:
            moved = invalidation.hierarchy_keys(before.hierarchy, self.world.hierarchy, members)
            self._add_units(self.previous.readers(moved), {})

    def _add_units(self, paths: set[str], known: Mapping[str, Facts]) -> None:
        fresh = [path for path in self.records if path in paths and path not in self.units]
        facts = {**self.revision.facts([path for path in fresh if path not in known]), **known}
        for path in fresh:
            unit = self.units[path] = Unit(path, facts[path], self.world.semantics(path), self.world.is_test(path))
            self.world.names.memo.reads = unit.reads
            parents = resolve_parents(self.world.names, path, facts[path].outline)
            self.records[path] = replace(self.records[path], parents=parents)

    # Solving

    def _settle(self) -> bool:
        collected: set[str] = set()
        effort = 0
        while True:
            effort += len(self.units)
            if len(self.units) < len(self.records) and effort > max(_SMALL, _AFRESH_FROM * len(self.records)):
                return False
            for path, unit in self.units.items():
                if unit.is_test and path not in collected:
                    collected.add(path)
                    self.world.names.memo.reads = unit.reads
                    unit.suite = self.revision.project(path).collect(path, unit.facts, _Symbols(self.world.members))
            is_whole = len(self.units) == len(self.records)
            solve(self.world.members, list(self.units.values()), None if is_whole else self._background)
            readers = set() if is_whole else self.previous.readers(self._changed_cells())
            readers = {path for path in readers if path in self.records and path not in self.units}
            if not readers:
                return True
            self._add_units(readers, {})

    def _background(self, cell: str) -> list[Write]:
        writers = self.shards.writers(cell)
        return [w for path in writers if path not in self.units and path in self.records for w in writers[path]]

    def _changed_cells(self) -> list[str]:
        suspects: dict[str, list[Write]] = {}
        old = self.previous.records
        for path in (*self.units, *self.removed):
            writes = self.units[path].writes if path in self.units else {}
            for cell in {*writes, *(old[path].written() if path in old else ())}:
                if writes.get(cell) != self.shards.writers(cell).get(path):
                    suspects[cell] = []
        for unit in self.units.values():
            for cell in suspects.keys() & unit.writes.keys():
                suspects[cell] += unit.writes[cell]
        return [
            cell
            for cell, writes in suspects.items()
            if history(cell, [*writes, *self._background(cell)])
            != history(cell, [write for each in self.shards.writers(cell).values() for write in each])
        ]

    def _finish(self) -> Linked:
        old = self.previous.records
        for path in (*self.units, *self.removed):
            writes = self.units[path].writes if path in self.units else {}
            for cell in {*writes, *(old[path].written() if path in old else ())}:
                if not old or writes.get(cell) != self.shards.writers(cell).get(path):
                    self.shards.replace(cell, path, writes.get(cell))
        digests = _Digests()
        for path, unit in self.units.items():
            record = self.records[path]
            language = languages.language_name(path) or ""
            record.graph = frozen(assemble(self.world.members, unit, language, record.role, record.package))
            record.cells = frozen(list(unit.writes))
            reads = unit.reads.union(*(task.cells for task in unit.tasks))
            record.reads = array("I", map(digests.__getitem__, reads)).tobytes()
            unit.tasks = []
        configuration = {**self.configuration, **self.revision.configuration}
        return Linked(self.revision.layout, configuration, self.submodules, self.records, self.shards.encoded())


class _Digests(dict[str, int]):
    def __missing__(self, key: str) -> int:
        self[key] = found = digest(key)
        return found


class _Symbols:
    """The repository's declarations, as a language's conventions see them."""

    def __init__(self, members: Members) -> None:
        self._members = members

    def outline(self, path: str) -> Outline | None:
        self._members.memo.reads.add(memo.OUTLINE + path)
        return self._members.world.outline(path)

    def target(self, path: str, specifier: str) -> str:
        return self._members.names.target(path, specifier)

    def resolve(self, path: str, ref: Ref) -> Sequence[str]:
        return self._members.names.ref(path, ref).definitions

    def lineage(self, class_id: str) -> Sequence[str]:
        return self._members.lineage(class_id)

    def outside_bases(self, class_id: str) -> Sequence[str]:
        return self._members.outside_bases(class_id)
