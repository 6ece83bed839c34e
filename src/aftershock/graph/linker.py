"""Links a revision, reusing all that it can of another.

A file is linked again if it changed, or if anything that it read did: a declaration, an import's target, or a
cell's history. Such files are solved against the recorded writes of the rest, and the set grows until no other
file reads a cell whose history differs. The rest would then do just what they did before, so the result is that
of linking everything.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Final, Protocol

from msgspec.structs import replace

from aftershock import languages
from aftershock.graph import invalidation, memo
from aftershock.graph.assemble import assemble
from aftershock.graph.cells import Cells
from aftershock.graph.hierarchy import resolve_parents
from aftershock.graph.linked import Linked, Record, RecordedWorld, digests, frozen
from aftershock.graph.members import Members
from aftershock.graph.solver import solve
from aftershock.graph.tasks import Unit
from aftershock.graph.writes import WriteLog, record_writes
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
    linked = _Linker(revision, Linked("", {}, {}, {})).run()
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
        self.log = WriteLog(previous.records)
        self.effort = 0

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
        del facts
        cells = Cells(None) if len(self.units) == len(self.records) else None
        for tests in (False, True):
            if cells:
                self._solve(self._stratum(tests), cells, tests)
            elif not self._settle(tests):
                return None
            for unit in self._stratum(tests):
                self._finish(unit)
        configuration = {**self.configuration, **self.revision.configuration}
        return Linked(self.revision.layout, configuration, self.submodules, self.records), len(self.units)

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

    def _stratum(self, tests: bool) -> list[Unit]:
        return [unit for unit in self.units.values() if unit.is_test == tests]

    def _solve(self, units: list[Unit], cells: Cells, tests: bool) -> None:
        symbols = _Symbols(self.world.members)
        for unit in units:
            if tests and not unit.tasks:
                self.world.names.memo.reads = unit.reads
                unit.suite = self.revision.project(unit.path).collect(unit.path, unit.facts, symbols)
        solve(self.world.members, units, cells, tests=tests)

    def _settle(self, tests: bool) -> bool:
        """Solve the stale files of one stratum, and all that read what they alter. False if that is too many."""
        gone = [path for path in self.removed if (self.previous.records[path].role == "test") == tests]
        abandoned = set[str]().union(*(self.log.replace(path, {}) for path in gone))
        while True:
            units = self._stratum(tests)
            self.effort += len(units)
            if self.effort > max(_SMALL, _AFRESH_FROM * len(self.records)):
                return False
            self._solve(units, Cells(partial(self.log.current, without={unit.path for unit in units})), tests)
            changed = self.log.changed(abandoned.union(*(self.log.replace(unit.path, unit.writes) for unit in units)))
            if not (readers := self._idle_readers(changed[tests], tests)):
                self._add_units(set() if tests else self._idle_readers(changed[True], True), {})
                return True
            self._add_units(readers, {})

    def _idle_readers(self, cells: list[str], tests: bool) -> set[str]:
        readers = self.previous.readers(cells) - self.units.keys()
        return {path for path in readers if path in self.records and self.world.is_test(path) == tests}

    def _finish(self, unit: Unit) -> None:
        record, members = self.records[unit.path], self.world.members
        record.graph = frozen(assemble(members, unit, languages.language_name(unit.path) or "", record))
        record.reads = digests(members.memo.keys(unit.reads))
        record_writes(record, unit.writes)
        unit.release()


class _Symbols:
    """The repository's declarations, as a language's conventions see them."""

    def __init__(self, members: Members) -> None:
        self._members = members

    def outline(self, path: str) -> Outline | None:
        self._members.memo.reads.append(memo.OUTLINE + path)
        return self._members.world.outline(path)

    def target(self, path: str, specifier: str) -> str:
        return self._members.names.target(path, specifier)

    def resolve(self, path: str, ref: Ref) -> Sequence[str]:
        return self._members.names.ref(path, ref).definitions

    def lineage(self, class_id: str) -> Sequence[str]:
        return self._members.lineage(class_id)

    def outside_bases(self, class_id: str) -> Sequence[str]:
        return self._members.outside_bases(class_id)
