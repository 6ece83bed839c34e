"""Links a revision, reusing all that it can of another.

Files are linked in three layers, each blind to the values of those after it: production code, the code that tests
share, and then each test module alone. A file whose language has a binder needs no values, and goes with the last.

A file is linked again if it changed, or if anything that it read did: a declaration, an import's target, or a
cell's history. Such files are solved against the recorded writes of the rest, and the set grows until no other
file reads a cell whose history differs. The rest would then do just what they did before, so the result is that
of linking everything.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Final

import msgspec
from msgspec import Raw

from aftershock import languages
from aftershock.frameworks import semantics_of
from aftershock.link.assemble import assemble
from aftershock.link.incremental.linked import Linked, Record, RecordedWorld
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
"""The share of the files, counted once for each attempt, past which linking everything is quicker."""
_SMALL: Final = 50

_decode_facts: Final = msgspec.msgpack.Decoder(
    tuple[Raw, list[Declaration], list[Import], list[Block], str, bool, bytes]
).decode
_decode_record: Final = msgspec.msgpack.Decoder(Record).decode


def link_revision(revision: Revision, previous: Linked | None) -> tuple[Linked, int]:
    """The linked revision, and how many files had to be linked for it."""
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
        self.effort = 0

    def link_all(self) -> tuple[Linked, int]:
        cells = Cells(None)
        production = self._units(self._stale(Layer.PRODUCTION))
        self._solve(production, cells, Layer.PRODUCTION)
        for unit in production:
            self._finish(unit)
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
        abandoned = set[str]().union(*(log.replace(path, {}) for path in left))
        limit = max(_SMALL, _AFRESH_FROM * sum(record.layer != Layer.LEAF for record in self.records.values()))
        units: dict[str, Unit] = {}
        while True:
            paths = self._stale(layer)
            self.effort += len(paths)
            if self.effort > limit:
                return False
            units |= {unit.path: unit for unit in self._units([path for path in paths if path not in units])}
            self._solve([units[path] for path in paths], Cells(partial(log.current, without=units)), layer)
            changed = log.changed(abandoned.union(*(log.replace(path, unit.writes) for path, unit in units.items())))
            if not self._wake(changed[layer], layer):
                break
        for later in range(layer + 1, Layer.LEAF + 1):
            self._wake(changed[later], later)
        for unit in units.values():
            self._finish(unit)
        return True

    def _wake(self, cells: Iterable[str], layer: int) -> bool:
        """Make stale the files of one layer that read some cells. False if all of them were."""
        readers = (self.previous.readers(cells) & self.records.keys()) - self.survey.stale.keys()
        woken = {path for path in readers if self.records[path].layer == layer}
        self.survey.mark_stale(woken)
        return bool(woken)

    def _link_leaves(self, settled: Callable[[str], Values | None], solved: dict[str, Unit]) -> tuple[Linked, int]:
        """Also finishes some files that are `solved`, since that work too can be shared among processes."""
        survey, context = self.survey, Context(self.survey.world.members, Layer.LEAF, operations)

        def link_leaf(path: str) -> bytes:
            unit = solved.get(path) or self._units([path])[0]
            if path not in solved:
                solve(context, [unit], Cells(None, settled))
            self._finish(unit)
            return msgspec.msgpack.encode(self.records[path])

        for path, encoded in survey.revision.spread(link_leaf, [*self._stale(Layer.LEAF), *solved]).items():
            self.records[path] = _decode_record(encoded)
        context.release()
        add_named_edges(self.records, self.previous.records, survey.stale)
        return survey.linked(), len(survey.stale)

    def _finish(self, unit: Unit) -> None:
        record, members = self.records[unit.path], self.survey.world.members
        binder = self.survey.world.binder(unit.path, with_tests=unit.is_test)
        file = assemble(members, unit, languages.language_name(unit.path) or "", record, binder)
        record.graph, record.graph_digest = pack(file)
        record.reads = memo.digests(unit.reads)
        record_writes(record, {} if record.layer == Layer.LEAF else unit.writes)
        unit.release()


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
