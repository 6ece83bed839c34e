"""A whole memory as JSON Lines. This is a stored format: every later release must read what this one wrote.

The first line names the format and its version, and counts the lines that follow, so that a file which was cut
short is noticed. Each other line is a node, an edge or an observation.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Final

import msgspec
from msgspec import Raw, Struct

from aftershock.model.encoding import as_utf8
from aftershock.model.errors import AftershockError
from aftershock.review.memory.records import RECORDS
from aftershock.review.stores.interface import Contents, Edge, Node, NodeType, Number, Observation, Relation, node_id
from aftershock.support.files import read_named

FORMAT: Final = "aftershock-memory"
VERSION: Final = 1


class _Header(Struct):
    format: str
    version: int
    items: int = -1


class _Node(Struct, tag="node", tag_field="item"):
    id: str
    type: NodeType
    key: str
    data: Raw
    updated: Number


class _Edge(Struct, tag="edge", tag_field="item"):
    id: str
    source: str
    relation: Relation
    target: str
    weight: Number


class _Observation(Struct, tag="observation", tag_field="item"):
    node: str
    source: str
    kind: str
    content: str
    created: Number


def dumped(contents: Contents) -> bytes:
    items: list[object] = [
        *(_Node(it.id, it.type, it.key, Raw(it.data), it.updated) for it in contents.nodes),
        *(_Edge(it.id, it.source, it.relation, it.target, it.weight) for it in contents.edges),
        *(_Observation(*msgspec.structs.astuple(it)) for it in contents.observations),
    ]
    return msgspec.json.Encoder().encode_lines([_Header(FORMAT, VERSION, len(items)), *items])


def read(file: Path) -> Contents:
    return loaded(read_named(file, "the export", "Check the path."), repr(str(file)))


def loaded(content: bytes, name: str) -> Contents:
    lines = _lines(content, name)
    header = _header(next(lines, (0, b""))[1], name)
    decoder = msgspec.json.Decoder(_Node | _Edge | _Observation)
    nodes: dict[str, Node] = {}
    edges: dict[int, Edge] = {}
    observations: dict[int, Observation] = {}
    for number, line in lines:
        try:
            item = decoder.decode(line)
            if isinstance(item, _Node):
                record = msgspec.json.decode(item.data, type=RECORDS[item.type])
                if item.id != node_id(item.type, item.key) or item.id in nodes:
                    raise _bad(name, number, "its id is not that of its key, or is there twice")
                if "\0" in item.key:
                    raise _bad(name, number, "its key has a NUL, which not every store takes")
                data = msgspec.json.encode(record).decode()
                nodes[item.id] = Node(item.id, item.type, item.key, data, 0, item.updated)
            elif isinstance(item, _Edge):
                edges[number] = Edge(item.source, item.relation, item.target, item.weight)
            else:
                observations[number] = Observation(*msgspec.structs.astuple(item))
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise _bad(name, number, str(error)) from error
    if (found := len(nodes) + len(edges) + len(observations)) != header.items:
        raise AftershockError(f"{name} has {found:,} items and says that it has {header.items:,}. Export it again.")
    for number, edge in edges.items():
        if not (edge.source in nodes and edge.target in nodes and edge.has_right_ends):
            raise _bad(name, number, "an end of the edge is missing, or of another type")
    for number, observation in observations.items():
        if observation.node not in nodes:
            raise _bad(name, number, "its node is missing")
    return Contents(list(nodes.values()), list(edges.values()), list(observations.values()))


def _lines(content: bytes, name: str) -> Iterator[tuple[int, bytes]]:
    if content.startswith(b"SQLite format 3\0"):
        raise AftershockError(f"{name} is a database. Give a file from `memory export`, or add --grippy for Grippy's.")
    numbered = enumerate(as_utf8(content).splitlines(), 1)
    return ((number, line) for number, line in numbered if line.strip())


def _header(line: bytes, name: str) -> _Header:
    try:
        header = msgspec.json.decode(line, type=_Header)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        header = None
    if header is None or header.format != FORMAT:
        raise AftershockError(f"{name} is no export of memory. Give a file that `aftershock memory export` wrote.")
    if header.version > VERSION:
        raise AftershockError(
            f"{name} is in version {header.version} of the export format, and this release reads up to {VERSION}. "
            "Upgrade aftershock."
        )
    return header


def _bad(name: str, number: int, trouble: str) -> AftershockError:
    return AftershockError(f"Line {number} of {name} is invalid: {trouble}. Nothing was imported; export it again.")
