"""Links a revision, reusing all that it can of another.

Files are linked in three layers, each blind to the values of those after it: production code, the code that tests
share, and then each test module alone. A file whose language has a binder needs no values, and goes with the last.

A file is linked again if it changed, or if anything that it read did: a declaration, an import's target, or a
cell's history. Such files are solved in a wave, against the latest writes of the rest. Further waves have the files
outside it that read a cell whose history it changed. They end, since a write is seen only in the next round, and so
each wave of all such files settles one more round. Every file would then do just what it last did, so the result is
that of linking everything.
"""

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Final

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from aftershock import languages
from aftershock.frameworks import semantics_of
from aftershock.link.assemble import assemble
from aftershock.link.incremental.linked import Linked, Record, RecordedWorld, frozen
from aftershock.link.incremental.packing import pack
from aftershock.link.incremental.revision import Revision
from aftershock.link.incremental.survey import Survey
from aftershock.link.incremental.writes import WriteLog, record_writes
from aftershock.link.named_edges import add_named_edges
from aftershock.link.pointsto.cells import Cells, Layer
from aftershock.link.pointsto.context import Context, Unit
from aftershock.link.pointsto.solver import solve
from aftershock.link.resolve import memo
from aftershock.link.resolve.members import Members
from aftershock.link.resolve.memo import Derived
from aftershock.link.resolve.values import Values
from aftershock.link.resolve.world import PendingError
from aftershock.link.wiring import operations
from aftershock.model.facts import HOLDS_TESTS, MODULE, Block, Declaration, Facts, Import, Note, Outline, Ref, ops

_AFRESH_FROM: Final = 0.6
"""The share of the work past which linking everything is quicker than one wave. Earlier waves are spent either way."""
_SMALL: Final = 50
_LOOKUPS_KEPT: Final = 30_000
"""Most are of one test module's own classes, and never asked for again. Keeping all takes 90 MB more on Django."""

_decode_facts: Final = msgspec.msgpack.Decoder(
    tuple[Raw, list[Declaration], list[Import], list[Block], str, bool, bytes]
).decode
_decode_record: Final = msgspec.msgpack.Decoder(Record).decode
_LEFT_OUT: Final = frozen(None)


def link_revision(revision: Revision, previous: Linked | None) -> tuple[Linked, int]:
    """The linked revision, and how many files had to be linked for it. A large one counts as several."""
    if previous is not None and (reused := _Linker(Survey(revision, previous)).relink()):
        return reused
    nothing = Linked("", {}, {}, {})
    with suppress(PendingError):  # production code imports a test, so the tests cannot wait
        return _Linker(Survey(revision, nothing, defers_tests=True)).link_all()
    return _Linker(Survey(revision, nothing)).link_all()


def unit_of(revision: Revision, world: RecordedWorld, path: str, encoded: bytes, reads: list[memo.Read]) -> Unit:
    outline = world.outline(path)  # one copy serves the file and those that use it
    assert outline is not None
    facts = Facts(outline, *_decode_facts(encoded)[1:])
    if served := world.files[path].served:
        facts.blocks.append(Block(MODULE, "", True, [ops.Report(each, 1) for each in served], []))
    world.names.memo.reads = reads
    unit = Unit(path, facts, semantics_of(languages.language_name(path) or ""), world.is_test(path), reads)
    holds_tests = unit.is_test or Note(HOLDS_TESTS) in outline.notes.get(MODULE, ())
    if holds_tests and not unit.semantics.binder:
        unit.suite = revision.project(path).collect(path, unit.facts, _Symbols(world.members))
    return unit


class _Linker:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.records = survey.records
        self.previous = survey.previous

    def link_all(self) -> tuple[Linked, int]:
        cells = Cells(None)
        production = self._units(self._stale(Layer.PRODUCTION))
        self._solve(production, cells, Layer.PRODUCTION)
        for unit in production:
            self._finish(unit, self.records[unit.path])
        self.survey.world.members.lookups.clear()  # most are of sets that have since grown
        self.survey.admit_tests()
        support = self._units(self._stale(Layer.SUPPORT))
        self._solve(support, cells, Layer.SUPPORT)
        cells.begin(Layer.LEAF)
        return self._link_leaves(cells.settled, {unit.path: unit for unit in support})

    def relink(self) -> tuple[Linked, int] | None:
        """None if nothing can usefully be reused."""
        if self.survey.moves_roles:
            return None
        log = WriteLog(self.previous.records)
        if not self._settle(log, Layer.PRODUCTION) or not self._settle(log, Layer.SUPPORT):
            return None
        return self._link_leaves(Derived(log.settled).__getitem__, {})

    def _stale(self, layer: int) -> list[str]:
        return [path for path, record in self.records.items() if path in self.survey.stale and record.layer == layer]

    def _units(self, paths: Sequence[str]) -> list[Unit]:
        survey = self.survey
        encoded = survey.revision.encoded(paths).items()
        return [unit_of(survey.revision, survey.world, path, facts, survey.stale[path]) for path, facts in encoded]

    def _solve(self, units: list[Unit], cells: Cells, layer: int) -> None:
        cells.begin(layer)
        solve(context := Context(self.survey.world.members, layer, operations), units, cells)
        context.release()

    def _settle(self, log: WriteLog, layer: int) -> bool:
        """Link the stale files of one layer, and all that read what they alter. False if that is too many."""
        left = [
            path
            for path, old in self.previous.records.items()
            if old.layer == layer and (path not in self.records or self.records[path].layer != layer)
        ]
        shared = {path: old for path, old in self.previous.records.items() if old.layer != Layer.LEAF}
        units: dict[str, Unit] = {}
        context = Context(self.survey.world.members, layer, operations)  # its plans serve every wave
        outdated: set[str] = set()
        self._wake(log.replace({path: {} for path in left}, layer), layer)
        wave = {*self._stale(layer)}
        while wave:
            if len(wave) > _SMALL and _share(wave, shared) > _AFRESH_FROM:
                return False
            units |= {unit.path: unit for unit in self._units(sorted(wave - units.keys()))}
            solved = {path: units[path] for path in sorted(wave)}
            cells = Cells(partial(log.current, without=solved))
            cells.begin(layer)
            solve(context, [*solved.values()], cells)
            changed = log.replace({path: unit.writes for path, unit in solved.items()}, layer)
            outdated = outdated - wave | _readers(changed, map(units.__getitem__, units.keys() - wave - outdated))
            wave = self._wake(changed, layer) or outdated  # those wait, since the newcomers may outdate them again
        context.release()
        for later in range(layer + 1, Layer.LEAF + 1):
            self._wake(log.changed(later), later)
        for unit in units.values():
            self._finish(unit, self.records[unit.path])
        return True

    def _wake(self, cells: Iterable[str], layer: int) -> set[str]:
        """Make stale the files of one layer that read some cells. Returns those that were not."""
        readers = (self.previous.readers(cells) & self.records.keys()) - self.survey.stale.keys()
        woken = {path for path in readers if self.records[path].layer == layer}
        self.survey.mark_stale(woken)
        return woken

    def _link_leaves(self, settled: Callable[[str], Values | None], solved: dict[str, Unit]) -> tuple[Linked, int]:
        """Also finishes some files that are `solved`, since that work too can be shared among processes."""
        survey, context = self.survey, Context(self.survey.world.members, Layer.LEAF, operations)

        def link_leaf(path: str) -> bytes:
            unit = solved.get(path) or self._units([path])[0]
            if path not in solved:
                solve(context, [unit], Cells(None, settled))
            self._finish(unit, record := replace(self.records[path], outline=_LEFT_OUT))
            if len(context.lookups) > _LOOKUPS_KEPT:
                context.lookups.clear()
            return msgspec.msgpack.encode(record)

        encoded = {**survey.revision.spread(link_leaf, [*solved, *self._stale(Layer.LEAF)])}
        for unit in solved.values():  # a copy of the process may have finished it
            unit.release()
        context.release()
        _release(survey.world)
        for path in [*encoded]:
            record = _decode_record(encoded.pop(path))  # whose raw parts are views that would keep all of it
            outline = self.records[path].outline
            self.records[path] = replace(record, outline=outline, graph=record.graph.copy())
        add_named_edges(self.records, self.previous.records, survey.stale)
        return survey.linked(), max(len(survey.stale), round(_share(survey.stale, self.records) * len(self.records)))

    def _finish(self, unit: Unit, record: Record) -> None:
        members = self.survey.world.members
        binder = self.survey.world.binder(unit.path, with_tests=unit.is_test)
        file = assemble(members, unit, languages.language_name(unit.path) or "", record, binder)
        record.graph, record.graph_digest = pack(file)
        record.reads = memo.digests(unit.reads)
        record_writes(record, {} if record.layer == Layer.LEAF else unit.writes)
        unit.release()


def _share(paths: Iterable[str], records: Mapping[str, Record]) -> float:
    """Of the work of linking all of some files, going by the size of each one's graph."""
    total = sum(len(record.graph) for record in records.values())
    return sum(len(records[path].graph) for path in paths if path in records) / (total or 1)


def _readers(cells: Iterable[str], units: Iterable[Unit]) -> set[str]:
    wanted = {*map(memo.digest, cells)}
    return {unit.path for unit in units if wanted and not wanted.isdisjoint(array("I", memo.digests(unit.reads)))}


def _release(world: RecordedWorld) -> None:
    """Free all that was remembered while linking. Each table refers back to its owner, and the collector is paused."""
    for owner in (world.members, world.hierarchy, world.names, world):
        vars(owner).clear()


class _Symbols:
    """The repository's declarations, as a language's conventions see them."""

    def __init__(self, members: Members) -> None:
        self._members = members
        self.target, self.lineage, self.outside_bases = members.names.target, members.lineage, members.outside_bases

    def outline(self, path: str) -> Outline | None:
        self._members.memo.reads.append(memo.OUTLINE + path)
        return self._members.world.outline(path)

    def resolve(self, path: str, ref: Ref) -> Sequence[str]:
        return self._members.names.ref(path, ref).definitions
