"""Adds the edges from each use of a framework's name to what declares it, once all files are linked.

They are kept in each file's packed graph, so a run joins only the files that it linked, and those with a use that a
changed declaration or path may bear on.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from hashlib import blake2b
from typing import Final

import msgspec
from msgspec.structs import replace

from aftershock.link.incremental.linked import Record
from aftershock.link.incremental.packing import pack
from aftershock.link.wiring.names import Declaration, NameTable
from aftershock.model.facts import Trait
from aftershock.model.graph import Basis, Confidence, Definition, Edge, Role, module_id
from aftershock.model.paths import basename
from aftershock.model.wiring import Declared, Lookup, Used
from aftershock.model.wiring.text import HOLE

_MAX_NAMESAKES: Final = 200
"""A computed name that fits more says too little."""
_decode_declarations: Final = msgspec.msgpack.Decoder(list[Declaration]).decode


def add_named_edges(records: dict[str, Record], previous: Mapping[str, Record], linked: Collection[str]) -> None:
    """`linked` are the paths that were linked anew."""
    paths = {path for path in linked if records[path].has_names}
    if len(linked) < len(records):
        paths |= _affected(records, previous, linked)
    if not paths:
        return
    table = _table_for(records, paths)
    for path in paths:
        record = records[path]
        definitions, edges = _definitions(table, path), sorted({*_edges(table, path, record)})
        digest = blake2b(msgspec.msgpack.encode((definitions, edges)), digest_size=16).digest()
        if record.joined != (digest := digest if definitions or edges else b""):
            records[path] = _with(record, definitions, edges, digest)


def _affected(records: Mapping[str, Record], previous: Mapping[str, Record], linked: Collection[str]) -> set[str]:
    """The files whose names may mean something else than they did."""
    changed: list[Declaration] = []
    for path in (*linked, *previous.keys() - records.keys()):
        old, new = previous.get(path), records.get(path)
        if not old or not new or not new.declares_as(old):
            before, after = _without_lines(old), _without_lines(new)
            changed += (it for it, _ in (before - after) + (after - before))
    files = {basename(path) for path in records.keys() ^ previous.keys()}
    whole, members, signs = set[str](), set[tuple[str, str]](), set[str]()
    for what in (it.what for it in changed):
        if isinstance(what, Declared) and what.is_open:
            signs.add(what.name or HOLE)
        elif isinstance(what, Declared) and what.holder and what.name and what.namespace.lookup is Lookup.EXACT:
            members.add((what.namespace.name, what.name))
        else:
            whole.add(what.namespace.name)

    def is_affected(used: Used) -> bool:
        namespace, (first, *later) = used.namespace, used.path
        if namespace.name in whole or namespace.sign in signs:
            return True
        if files and namespace.lookup is Lookup.FILE and (HOLE in first or basename(first) in files or later):
            return True
        return any((namespace.name, it) in members for it in later)

    if not changed and not files:
        return set()
    declarers = {path for path, record in records.items() if _mentions(record.declared, whole)}
    return declarers | {path for path, record in records.items() if any(is_affected(it.what) for it in record.usages())}


def _without_lines(record: Record | None) -> Counter[tuple[Declaration, Role]]:
    """A line shows only in its own file's graph."""
    return Counter((replace(it, line=0), record.role) for it in _declarations(record)) if record else Counter()


def _table_for(records: Mapping[str, Record], paths: Collection[str]) -> NameTable:
    """Of only the namespaces that some files have a part in."""
    own = {path: _declarations(records[path]) for path in paths}
    namespaces = {it.what.namespace for declarations in own.values() for it in declarations}
    namespaces |= {it.what.namespace for path in paths for it in records[path].usages()}
    words = {word for it in namespaces for word in (it.name, it.sign) if word}
    wanted = (path for path, it in records.items() if path in own or _mentions(it.declared, words))
    declared = {path: own.get(path) or _declarations(records[path]) for path in wanted}
    return NameTable(declared, records, {path for path, record in records.items() if record.role == "test"})


def _declarations(record: Record) -> list[Declaration]:
    return _decode_declarations(record.declared) if record.declared else []


def _mentions(encoded: bytes, words: Collection[str]) -> bool:
    """A search of the bytes, which spares decoding most files."""
    return bool(encoded) and any(msgspec.msgpack.encode(word) in encoded for word in words)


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
