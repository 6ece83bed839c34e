"""What each file wrote to the cells: the recorded writes of a revision, overlaid with those of files solved since."""

from array import array
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from typing import Final

import msgspec
from msgspec import Raw

from aftershock.link.incremental.linked import Record, frozen
from aftershock.link.pointsto.cells import ROUNDS, Layer, Write, Writes, history
from aftershock.link.resolve.memo import Derived, digest, digests
from aftershock.link.resolve.values import Place, Values, cells_of

_decode_all: Final = msgspec.msgpack.Decoder(list[tuple[tuple[Place, Values], int]]).decode
_decode_places: Final = msgspec.msgpack.Decoder(list[tuple[tuple[Place, Raw], int]]).decode
_decode_values: Final = msgspec.msgpack.Decoder(Values).decode


def record_writes(record: Record, writes: Writes) -> None:
    record.writes = frozen([*writes.items()])
    record.written = digests(place for place, _ in writes)


class WriteLog:
    def __init__(self, records: Mapping[str, Record]) -> None:
        self._records = records
        self._recorded = Derived(self._decode)
        self._fresh: dict[str, dict[str, list[Write]]] = defaultdict(dict)
        """By cell, then by file."""
        self._replaced: dict[str, Writes] = {}

    def replace(self, path: str, writes: Writes) -> set[str]:
        """Put a file's new writes in place of its recorded ones. Returns the cells that it treats differently."""
        for place, _ in self._replaced.get(path, ()):
            for cell in cells_of(place):
                self._fresh[cell].pop(path, None)
        self._replaced[path] = writes
        for (place, values), round in writes.items():
            for cell in cells_of(place):
                self._fresh[cell].setdefault(path, []).append((round, values))
        before = {*_decode_all(self._records[path].writes)} if path in self._records else set()
        return {cell for (place, _), _ in before.symmetric_difference(writes.items()) for cell in cells_of(place)}

    def current(self, cell: str, without: Container[str] = ()) -> list[Write]:
        paths = (path for path in self._writers.get(digest(cell), ()) if path not in without)
        kept = self._before(cell, [path for path in paths if path not in self._replaced])
        fresh = self._fresh.get(cell, {})
        return kept + [write for path in fresh if path not in without for write in fresh[path]]

    def settled(self, cell: str) -> Values | None:
        steps = history(cell, self.current(cell))
        return steps[-1][1] if steps else None

    def changed(self, cells: Iterable[str]) -> list[list[str]]:
        """For each layer, which of some cells now look different to it."""
        changed: list[list[str]] = [[], [], []]
        for cell in cells:
            before = _as_seen(history(cell, self._before(cell, self._writers.get(digest(cell), ()))))
            for found, old, new in zip(changed, before, _as_seen(history(cell, self.current(cell))), strict=True):
                if old != new:
                    found.append(cell)
        return changed

    def _before(self, cell: str, paths: Iterable[str]) -> list[Write]:
        return [(round, _decode_values(raw)) for path in paths for round, raw in self._recorded[path].get(cell, ())]

    @cached_property
    def _writers(self) -> dict[int, list[str]]:
        writers = defaultdict(list)
        for path, record in self._records.items():
            for each in array("I", record.written):
                writers[each].append(path)
        return writers

    def _decode(self, path: str) -> dict[str, list[tuple[int, Raw]]]:
        by_cell = defaultdict(list)
        for (place, values), round in _decode_places(self._records[path].writes):
            for cell in cells_of(place):
                by_cell[cell].append((round, values))
        return by_cell


def _as_seen(steps: list[Write]) -> tuple[object, object, object]:
    """A history as each layer sees it, starting from where the one before it ends."""
    early = [step for step in steps if step[0] < Layer.SUPPORT * ROUNDS]
    return early, (early and early[-1][1], steps[len(early) :]), steps and steps[-1][1]
