"""Let in only what every reader can read, so that one client's mistake cannot stop the others."""

from typing import Any

import msgspec

from aftershock.interfaces.server.problems import Refusal
from aftershock.review.memory.records import RECORDS
from aftershock.review.stores import wire
from aftershock.review.stores.interface import ENDS, MAX_NUMBER, Batch, Collision, Node, node_id


def validated(sent: wire.Batch) -> Batch:
    for index, edge in enumerate(sent.link):
        if not edge.has_right_ends:
            source, target = ENDS[edge.relation]
            raise Refusal("invalid", f"{edge.relation} leads from {source} to {target} - at `$.link[{index}]`")
    ensure = [_node(it, 0, f"$.ensure[{index}]") for index, it in enumerate(sent.ensure)]
    put = [_node(it, it.revision, f"$.put[{index}]") for index, it in enumerate(sent.put)]
    return Batch(ensure, put, sent.unlink, sent.link, sent.observe, sent.delete, sent.prune)


def _node(sent: wire.Node, revision: int, place: str) -> Node:
    id = node_id(sent.type, sent.key)
    if sent.id not in (None, id):
        raise Collision
    kind = RECORDS[sent.type]
    try:
        fields = msgspec.json.decode(sent.data, type=dict[str, Any])
        record = msgspec.convert(fields, kind)
    except wire.UNREADABLE as error:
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
        if value and isinstance(value[0], int):  # a record's lists are of one type, and those of numbers are long
            return bool(min(value) >= 0 and max(value) <= MAX_NUMBER)
        return all(map(_is_in_range, value))
    if isinstance(value, int):
        return 0 <= value <= MAX_NUMBER
    return not isinstance(value, str) or "\0" not in value
