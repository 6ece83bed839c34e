"""A linked revision, in the form that is stored and that the next revision is linked from.

The large parts stay encoded until someone asks, since a small change looks at few of them.
"""

from array import array
from collections.abc import Collection, Iterable, Mapping
from functools import cache, cached_property

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from aftershock.link.binder.declarations import Binders
from aftershock.link.incremental.packing import endpoints_in, unpack
from aftershock.link.pointsto.cells import Layer
from aftershock.link.resolve.hierarchy import Hierarchy, Parents
from aftershock.link.resolve.members import Members
from aftershock.link.resolve.memo import digest
from aftershock.link.resolve.names import Names
from aftershock.link.resolve.world import SourceFile, World
from aftershock.link.wiring.endpoints import endpoints_of
from aftershock.link.wiring.names import Declaration, NameTable, Usage
from aftershock.link.wiring.registrations import Registration, give_way
from aftershock.model.graph import FileGraph, Graph
from aftershock.model.graph.file_entry import digest_of, entry_of
from aftershock.model.graph.remote_calls import Placed, link_calls
from aftershock.model.wiring import Declared, EndpointFact, FileRoute

_encode = msgspec.msgpack.Encoder().encode
_decode_declarations = msgspec.msgpack.Decoder(list[Declaration]).decode
_decode_usages = msgspec.msgpack.Decoder(list[Usage]).decode


def frozen(value: object) -> Raw:
    return Raw(msgspec.msgpack.encode(value))


class Record(SourceFile, Struct, array_like=True, gc=False):
    """A source file, and what linking it read, wrote and found."""

    is_leaf: bool = False
    parents: dict[str, Parents] = {}
    reads: bytes = b""
    """The digests of the keys and cells that its links depend on."""
    writes: bytes = b""
    """Compressed, since they repeat themselves and an edit reads few."""
    written: bytes = b""
    """The digests of the cells in `writes`."""
    registrations: list[Registration] = []
    requested: list[tuple[str, str]] = []
    """Each topic with what the file's tests ask of it."""
    graph: Raw = frozen(None)
    graph_digest: bytes = b""
    endpoint_facts: list[EndpointFact] = []
    declared: bytes = b""
    used: bytes = b""
    """The names of frameworks, encoded; empty where there are none."""
    joined: bytes = b""
    """A digest of what those names have added to `graph`."""
    served: list[FileRoute | Declared] = []
    """What frameworks make of its place in the repository."""

    @property
    def layer(self) -> int:
        return Layer.LEAF if self.is_leaf else Layer.SUPPORT if self.role == "test" else Layer.PRODUCTION

    @property
    def wiring(self) -> object:
        """All that the links across the whole revision take from it."""
        return self.role, self.endpoint_facts, self.registrations, self.requested

    def file_graph(self) -> FileGraph:
        return unpack(self.graph)

    @property
    def has_names(self) -> bool:
        return bool(self.declared or self.used)

    def set_namings(self, namings: Collection[Declaration | Usage]) -> None:
        """For a file that has just been linked."""
        by_kind = (sorted({_encode(it) for it in namings if isinstance(it, kind)}) for kind in (Declaration, Usage))
        self.declared, self.used = (_encode([*map(Raw, each)]) if each else b"" for each in by_kind)
        self.joined = b""

    def declares_as(self, other: "Record") -> bool:
        return (self.declared, self.role) == (other.declared, other.role)

    def usages(self) -> list[Usage]:
        return _decode_usages(self.used) if self.used else []


def name_table(records: Mapping[str, Record], paths: Iterable[str]) -> NameTable:
    declared = {path: _decode_declarations(record.declared) for path, record in records.items() if record.declared}
    return NameTable(declared, paths, {path for path, record in records.items() if record.role == "test"})


class Linked(Struct, array_like=True):
    layout: str
    """A digest of all the revision's paths."""
    configuration: dict[str, str]
    """The blobs of the files that were read to resolve imports and find tests."""
    submodules: dict[str, dict[str, str]]
    records: dict[str, Record]
    """In path order."""

    def graph(self, beside: Graph | None = None) -> Graph:
        """`beside` is another revision's graph, which lends the files that are plainly the same."""
        files = {
            path: beside.files[path]
            if beside and _is_shared(path, record, beside)
            else unpack(record.graph, lazily=not record.registrations)
            for path, record in self.records.items()
        }
        requested = {request for record in self.records.values() for request in record.requested}
        for path, record in self.records.items():
            if record.registrations:
                give_way(files[path], record.registrations, requested)
        found = endpoints_of(self._endpoint_facts(), files.__getitem__)
        for path, endpoints in found.items():
            files[path] = replace(files[path], endpoints=sorted(endpoints.union(files[path].endpoints)))
        touched = link_calls(files) | found.keys()
        digests = {
            path: digest_of(entry_of(files[path])) if it.registrations or path in touched else it.graph_digest
            for path, it in self.records.items()
        }
        return Graph(files, digests)

    def endpoints(self) -> list[Placed]:
        """Each endpoint with its file, for less than the whole graph costs."""
        file_at = cache(lambda path: self.records[path].file_graph())
        found = endpoints_of(self._endpoint_facts(), file_at)
        return [
            (file_at(path), endpoint)
            for path, record in self.records.items()
            for endpoint in sorted({*found.get(path, ()), *endpoints_in(record.graph)})
        ]

    def _endpoint_facts(self) -> dict[str, list[EndpointFact]]:
        return {path: record.endpoint_facts for path, record in self.records.items()}

    def readers(self, keys: Iterable[str]) -> set[str]:
        """The files whose links depend on any of these keys or cells."""
        wanted = {digest(key) for key in keys}
        if len(wanted) > 16:
            return {path for path, record in self.records.items() if not wanted.isdisjoint(array("I", record.reads))}
        packed = [array("I", [each]).tobytes() for each in wanted]
        return {path for each in packed for path, record in self.records.items() if each in record.reads}


def _is_shared(path: str, record: Record, graph: Graph) -> bool:
    """A file with routes or requests is completed for its own revision, and so is never shared."""
    is_same = record.graph_digest == graph.digests.get(path)
    return is_same and not (record.endpoint_facts or record.registrations or graph.files[path].endpoints)


class RecordedWorld(World):
    """A `World` made of records, with the resolvers that answer questions about it."""

    files: Mapping[str, Record]

    @cached_property
    def binder(self) -> Binders:
        return Binders(self.names)

    @cached_property
    def names(self) -> Names:
        return Names(self)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """Of the records' parents as they are when this is first asked for."""
        return Hierarchy(self, {holder: p for record in self.files.values() for holder, p in record.parents.items()})

    @cached_property
    def members(self) -> Members:
        return Members(self.names, self.hierarchy)
