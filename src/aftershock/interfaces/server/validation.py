"""Let in only what every reader can read, so that one client's mistake cannot stop the others."""

from typing import Any, Final

import msgspec

from aftershock.interfaces.server.problems import Refusal
from aftershock.review.memory.records import RECORDS
from aftershock.review.stores.graph import ENDS, Batch, Collision, Node, node_id
from aftershock.review.stores.remote import wire

UNREADABLE: Final = (msgspec.DecodeError, UnicodeError, RecursionError)


def batch(sent: wire.Batch) -> Batch:
    for index, edge in enumerate(sent.link):
        if (edge.source.partition(":")[0], edge.target.partition(":")[0]) != (ends := ENDS[edge.relation]):
            raise Refusal("invalid", f"{edge.relation} leads from {ends[0]} to {ends[1]} - at `$.link[{index}]`")
    return Batch(
        ensure=[_node(it, 0, f"$.ensure[{index}]") for index, it in enumerate(sent.ensure)],
        put=[_node(it, it.revision, f"$.put[{index}]") for index, it in enumerate(sent.put)],
        unlink=[(it.relation, it.source) for it in sent.unlink],
        link=list(map(wire.received_edge, sent.link)),
        observe=list(map(wire.received_observation, sent.observe)),
        delete=sent.delete,
        prune=sent.prune,
    )


def _node(sent: wire.Node, revision: int, place: str) -> Node:
    id = node_id(sent.type, sent.key)
    if sent.id not in (None, id):
        raise Collision
    kind = RECORDS[sent.type]
    try:
        fields = msgspec.json.decode(sent.data, type=dict[str, Any])
        record = msgspec.convert(fields, kind)
    except UNREADABLE as error:
        raise Refusal("invalid", f"The data at `{place}` is not that of a {sent.type}: {error}") from error
    for name, value in fields.items():
        if name not in kind.__struct_fields__:  # to drop it would lose what a newer client knows
            raise Refusal("invalid", f"A {sent.type} has no {name!r}, at `{place}`. Remove it, or upgrade the server.")
        if not _is_in_range(value):
            raise Refusal("invalid", f"`{place}.data.{name}` has a NUL, or a number below 0 or above 2^53.")
    return Node(id, sent.type, sent.key, msgspec.json.encode(record).decode(), revision, sent.updated)


def _is_in_range(value: object) -> bool:
    if isinstance(value, dict):
        return all(map(_is_in_range, [*value, *value.values()]))
    if isinstance(value, list):
        return all(map(_is_in_range, value))
    if isinstance(value, int):
        return 0 <= value <= wire.MAX_NUMBER
    return not isinstance(value, str) or "\0" not in value
