"""What each file wrote to the cells: the recorded writes of a revision, overlaid with those of files solved since."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from typing import Final

import msgspec
from msgspec import Raw

from aftershock.link.incremental.linked import Record
from aftershock.link.pointsto.cells import ROUNDS, Layer, Write, Writes, history
from aftershock.link.resolve.memo import Derived, digest, digests
from aftershock.link.resolve.values import Place, Values, cells_of

_decode_all: Final = msgspec.msgpack.Decoder(list[tuple[tuple[Place, Values], int]]).decode
_decode_places: Final = msgspec.msgpack.Decoder(list[tuple[tuple[Place, Raw], int]]).decode
_decode_values: Final = msgspec.msgpack.Decoder(Values).decode

_Seen = tuple[object, object, object]
"""A cell's history as each layer sees it, starting from where the one before it ends."""


def record_writes(record: Record, writes: Writes) -> None:
    record.writes = zlib.compress(msgspec.msgpack.encode([*writes.items()]), 1) if writes else b""
    record.written = digests(place for place, _ in writes)


def _unzipped(record: Record) -> bytes:
    return zlib.decompress(record.writes) if record.writes else msgspec.msgpack.encode([])


class WriteLog:
    def __init__(self, records: Mapping[str, Record]) -> None:
        self._records = records
        self._recorded = Derived(self._decode)
        self._values = Derived[bytes, Values](_decode_values)
        """Equal sets are one object, which keeps its hash."""
        self._fresh: dict[str, dict[str, list[Write]]] = defaultdict(dict)
        """By cell, then by file."""
        self._replaced: dict[str, Writes] = {}
        self._first: dict[str, _Seen] = {}
        self._last: dict[str, _Seen] = {}
        """Of each cell that a file has come to treat differently: its history in the records, and now."""

    def replace(self, files: Mapping[str, Writes], layer: int) -> list[str]:
        """Put some files' new writes in place of their last. Returns the cells that this changes for their layer."""
        touched = {cell for path, writes in files.items() for cell in self._differing(path, writes)}
        for cell in touched - self._first.keys():
            self._first[cell] = self._last[cell] = self._seen(cell)
        for path, writes in files.items():
            self._overlay(path, writes)
        before = {cell: self._last[cell][layer] for cell in touched}
        self._last |= {cell: self._seen(cell) for cell in touched}
        return [cell for cell, seen in before.items() if seen != self._last[cell][layer]]

    def changed(self, layer: int) -> list[str]:
        """The cells that look different to a layer than they did in the records."""
        return [cell for cell, seen in self._first.items() if seen[layer] != self._last[cell][layer]]

    def current(self, cell: str, without: Container[str] = ()) -> list[Write]:
        paths = (path for path in self._writers.get(digest(cell), ()) if path not in without)
        kept = self._before(cell, [path for path in paths if path not in self._replaced])
        fresh = self._fresh.get(cell, {})
        return kept + [write for path in fresh if path not in without for write in fresh[path]]

    def settled(self, cell: str) -> Values | None:
        steps = history(cell, self.current(cell))
        return steps[-1][1] if steps else None

    def _seen(self, cell: str) -> _Seen:
        steps = history(cell, self.current(cell))
        early = [step for step in steps if step[0] < Layer.SUPPORT * ROUNDS]
        return early, (early and early[-1][1], steps[len(early) :]), steps and steps[-1][1]

    def _differing(self, path: str, writes: Writes) -> set[str]:
        if path in self._replaced:
            before = {*self._replaced[path].items()}
        else:
            before = {*_decode_all(_unzipped(self._records[path]))} if path in self._records else set()
        return {cell for (place, _), _ in before.symmetric_difference(writes.items()) for cell in cells_of(place)}

    def _overlay(self, path: str, writes: Writes) -> None:
        for place, _ in self._replaced.get(path, ()):
            for cell in cells_of(place):
                self._fresh[cell].pop(path, None)
        self._replaced[path] = writes
        for (place, values), round in writes.items():
            for cell in cells_of(place):
                self._fresh[cell].setdefault(path, []).append((round, values))

    def _before(self, cell: str, paths: Iterable[str]) -> list[Write]:
        return [
            (round, self._values[bytes(raw)]) for path in paths for round, raw in self._recorded[path].get(cell, ())
        ]

    @cached_property
    def _writers(self) -> dict[int, list[str]]:
        writers = defaultdict(list)
        for path, record in self._records.items():
            for each in array("I", record.written):
                writers[each].append(path)
        return writers

    def _decode(self, path: str) -> dict[str, list[tuple[int, Raw]]]:
        by_cell = defaultdict(list)
        for (place, values), round in _decode_places(_unzipped(self._records[path])):
            for cell in cells_of(place):
                by_cell[cell].append((round, values))
        return by_cell
