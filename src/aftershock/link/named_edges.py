"""Adds the edges from each use of a framework's name to what declares it, once all files are linked.

They are kept in each file's packed graph, so a run that changes no declaration joins only the files that it linked.
"""

from collections.abc import Collection, Iterator, Mapping
from hashlib import blake2b
from typing import Final

import msgspec
from msgspec.structs import replace

from aftershock.link.incremental.linked import Record, name_table
from aftershock.link.incremental.packing import pack
from aftershock.link.wiring.names import NameTable
from aftershock.model.facts import Trait
from aftershock.model.graph import Basis, Confidence, Definition, Edge, module_id
from aftershock.model.wiring.text import HOLE

_MAX_NAMESAKES: Final = 200
"""A computed name that fits more says too little."""


def add_named_edges(records: dict[str, Record], previous: Mapping[str, Record], linked: Collection[str]) -> None:
    """`linked` are the paths that were linked anew."""
    is_same = records.keys() == previous.keys() and all(records[it].declares_as(previous[it]) for it in linked)
    paths = [path for path in (linked if is_same else records) if records[path].has_names]
    if not paths:
        return
    table = name_table(records, records)
    for path in paths:
        record = records[path]
        definitions, edges = _definitions(table, path), sorted({*_edges(table, path, record)})
        digest = blake2b(msgspec.msgpack.encode((definitions, edges)), digest_size=16).digest()
        if record.joined != (digest := digest if definitions or edges else b""):
            records[path] = _with(record, definitions, edges, digest)


def _definitions(table: NameTable, path: str) -> list[Definition]:
    """The names that are definitions of their own."""
    own = {name.id: name for name in reversed(table.declared_in.get(path, ())) if name.id != name.owner}
    return [
        Definition(id, path, name.name, "variable", name.line, name.line, module_id(path), Trait.FRAMEWORK_NAME)
        for id, name in sorted(own.items())
    ]


def _edges(table: NameTable, path: str, record: Record) -> Iterator[Edge]:
    for name in table.declared_in.get(path, ()):
        if name.id != name.owner and not name.what.namespace.is_link:
            yield Edge(name.id, name.owner, "references", "inferred", name.line, Basis.NAMED)
    for usage in record.usages():
        used = usage.what
        is_sure = used.namespace.is_certain and not used.doubt and HOLE not in used.path[0]
        confidence: Confidence = "inferred" if is_sure else "possible"
        basis = Basis.REMOTE if used.namespace.is_remote and record.role != "test" else Basis.NAMED
        for names in table.resolve(path, usage).steps[used.is_likely and len(used.path) > 1 :]:
            for name in names if len(names) <= _MAX_NAMESAKES else ():
                if name.id != usage.definition:
                    yield Edge(usage.definition, name.id, "references", confidence, usage.line, basis)


def _with(record: Record, definitions: list[Definition], edges: list[Edge], digest: bytes) -> Record:
    file = record.file_graph()
    file.definitions = [it for it in file.definitions if not it.traits & Trait.FRAMEWORK_NAME] + definitions
    own = [edge for edge in file.edges if edge.basis not in (Basis.NAMED, Basis.REMOTE)]
    known = {(it.source, it.target) for it in own if it.kind == "references" or (it.is_sure and it.is_use)}
    best = {(edge.source, edge.target): edge for edge in reversed(edges)}
    file.edges = sorted([*own, *(edge for ends, edge in best.items() if ends not in known)])
    graph, graph_digest = pack(file)
    return replace(record, graph=graph, graph_digest=graph_digest, joined=digest)
