"""A linked revision, in the form that is stored and that the next revision is linked from.

The large parts stay encoded until someone asks, since a small change looks at few of them.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from typing import Final

import msgspec
from msgspec import Raw, Struct

from aftershock import languages
from aftershock.languages.common.contracts import Clue
from aftershock.languages.common.resolve.binding import Binder
from aftershock.languages.protocol import EXTERNAL, Semantics
from aftershock.link.binder.declarations import Visible, placed
from aftershock.link.incremental.packing import endpoints_in, unpack
from aftershock.link.resolve.hierarchy import Hierarchy, Parents
from aftershock.link.resolve.members import Members
from aftershock.link.resolve.memo import digest
from aftershock.link.resolve.names import Names
from aftershock.link.wiring.endpoints import endpoints_of
from aftershock.link.wiring.registrations import Registration, give_way
from aftershock.link.wiring.remote import Placed, link_calls
from aftershock.model.facts import Outline
from aftershock.model.graph import FileGraph, Graph, Role

_encode: Final = msgspec.msgpack.Encoder().encode
_decode_outline: Final = msgspec.msgpack.Decoder(Outline).decode


def frozen(value: object) -> Raw:
    return Raw(_encode(value))


class Layer:
    """The order in which files are linked."""

    PRODUCTION: Final = 0  # and auxiliary code
    SUPPORT: Final = 1  # the fixtures, helpers and applications that tests share
    LEAF: Final = 2  # a test module that nothing imports, or any file that a binder links


class PendingError(Exception):
    """A file was asked about before its facts had arrived."""


class Record(Struct, array_like=True, gc=False):
    """One source file."""

    blob: str
    role: Role
    generated: bool
    partial: bool
    outline: Raw
    targets: dict[str, str]
    """What each specifier that it imports resolves to."""
    package: str = ""
    settings: str = ""
    """What its tests were collected under."""
    is_leaf: bool = False
    parents: dict[str, Parents] = {}
    reads: bytes = b""
    """The digests of the keys and cells that its links depend on."""
    writes: Raw = frozen([])
    written: bytes = b""
    """The digests of the cells in `writes`."""
    registrations: list[Registration] = []
    requested: list[tuple[str, str]] = []
    """Each topic with what the file's tests ask of it."""
    graph: Raw = frozen(None)
    graph_digest: bytes = b""
    declares: list[str] | None = None
    """The keys of its outline's `declared`; None unless its language has a binder."""
    clues: list[Clue] = []

    @property
    def layer(self) -> int:
        return Layer.LEAF if self.is_leaf else Layer.SUPPORT if self.role == "test" else Layer.PRODUCTION

    def file_graph(self) -> FileGraph:
        return unpack(self.graph)

    def decoded_outline(self) -> Outline:
        return _decode_outline(self.outline)


class Linked(Struct, array_like=True):
    layout: str
    """A digest of all the revision's paths."""
    configuration: dict[str, str]
    """The blobs of the files that were read to resolve imports and find tests."""
    submodules: dict[str, dict[str, str]]
    records: dict[str, Record]
    """In path order."""

    def graph(self, beside: tuple["Linked", Graph] | None = None) -> Graph:
        """`beside` is another revision with its graph, which lends the files that are plainly the same."""
        files = {
            path: beside[1].files[path] if beside and _is_shared(path, record, *beside) else record.file_graph()
            for path, record in self.records.items()
        }
        requested = {request for record in self.records.values() for request in record.requested}
        for path, record in self.records.items():
            if record.registrations:
                give_way(files[path], record.registrations, requested)
        found = endpoints_of(self._clues(), files.__getitem__)
        for path, endpoints in found.items():
            files[path].endpoints = sorted(endpoints.union(files[path].endpoints))
        touched = link_calls(files) | found.keys()
        kept = (path for path, record in self.records.items() if not record.registrations and path not in touched)
        return Graph(files, {path: self.records[path].graph_digest for path in kept})

    def endpoints(self) -> list[Placed]:
        """Each endpoint with its file, for less than the whole graph costs."""
        file_at = cache(lambda path: self.records[path].file_graph())
        found = endpoints_of(self._clues(), file_at)
        return [
            (file_at(path), endpoint)
            for path, record in self.records.items()
            for endpoint in sorted({*found.get(path, ()), *endpoints_in(record.graph)})
        ]

    def _clues(self) -> dict[str, list[Clue]]:
        return {path: record.clues for path, record in self.records.items()}

    def readers(self, keys: Iterable[str]) -> set[str]:
        """The files whose links depend on any of these keys or cells."""
        wanted = {digest(key) for key in keys}
        if len(wanted) > 16:
            return {path for path, record in self.records.items() if not wanted.isdisjoint(array("I", record.reads))}
        packed = [array("I", [each]).tobytes() for each in wanted]
        return {path for each in packed for path, record in self.records.items() if each in record.reads}


def _is_shared(path: str, record: Record, other: Linked, graph: Graph) -> bool:
    """A file with routes or requests is completed for its own revision, and so is never shared."""
    is_same = path in other.records and record.graph_digest == graph.digests.get(path)
    return is_same and not (record.clues or record.registrations or graph.files[path].endpoints)


class RecordedWorld:
    """A `World` made of records."""

    def __init__(
        self, records: Mapping[str, Record], submodules: Mapping[str, Mapping[str, str]], pending: Iterable[str] = ()
    ) -> None:
        self.records = records
        self.pending = set(pending)
        self.outlines: dict[str, Outline] = {}
        self._submodules = submodules
        self._binders: dict[tuple[str | None, bool], Binder] = {}

    def outline(self, path: str) -> Outline | None:
        outline = self.outlines.get(path)
        if outline is None and path in self.records:
            if path in self.pending:
                raise PendingError
            outline = self.outlines[path] = self.records[path].decoded_outline()
        return outline

    def is_partial(self, path: str) -> bool:
        if path in self.pending:
            raise PendingError
        return path in self.records and self.records[path].partial

    def is_test(self, path: str) -> bool:
        record = self.records.get(path)
        return record is not None and record.role == "test"

    def is_auxiliary(self, path: str) -> bool:
        record = self.records.get(path)
        return record is not None and record.role == "auxiliary"

    def semantics(self, path: str) -> Semantics:
        return languages.load(languages.language_name(path) or next(iter(languages.SUFFIXES))).semantics

    def target(self, path: str, specifier: str) -> str:
        return self.records[path].targets.get(specifier, EXTERNAL)

    def settings(self, path: str) -> str:
        return self.records[path].settings if path in self.records else ""

    def binder(self, path: str, *, with_tests: bool) -> Binder | None:
        """The one for a file's language, if it has one."""
        language = languages.language_name(path)
        key = language, with_tests
        if key not in self._binders:
            if (make := self.semantics(path).binder) is None:
                return None
            self._binders[key] = make(Visible(self, self._declared[language], self.names.memo, with_tests=with_tests))
        return self._binders[key]

    @cached_property
    def _declared(self) -> dict[str | None, dict[str, list[tuple[str, str]]]]:
        """Asked for only once all facts have arrived."""
        indexes: dict[str | None, dict[str, list[tuple[str, str]]]] = defaultdict(dict)
        for path, record in self.records.items():
            if record.declares:
                index = indexes[languages.language_name(path)]
                for key in record.declares:
                    index.setdefault(placed(path, key), []).append((path, key))
        return indexes

    def submodules(self, path: str) -> Mapping[str, str]:
        return self._submodules.get(path, {})

    def split(self, definition: str) -> tuple[str, str]:
        path, _, name = definition.partition("::")
        while path not in self.records and "::" in name:
            more, _, name = name.partition("::")
            path = f"{path}::{more}"
        return path, name

    @cached_property
    def names(self) -> Names:
        return Names(self)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """Of the records' parents as they are when this is first asked for."""
        return Hierarchy(self, {holder: p for record in self.records.values() for holder, p in record.parents.items()})

    @cached_property
    def members(self) -> Members:
        return Members(self.names, self.hierarchy)
