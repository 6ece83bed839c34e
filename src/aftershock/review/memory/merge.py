"""Add another memory's contents to a store. Nothing that either has is lost, and a second time adds nothing."""

from collections.abc import Iterator
from typing import Final

import msgspec
from msgspec.structs import replace

from aftershock.model.answers.memory import Forbidden
from aftershock.model.graph.traversal import grouped
from aftershock.review.memory import records
from aftershock.review.memory.records import FileRecord, FindingRecord, Record, ReviewRecord, read
from aftershock.review.stores.interface import Batch, Collision, Contents, GraphStore, Node, Observation, type_of
from aftershock.support.notices import notify

UNKNOWN_IMPORTS: Final = "?"
"""No digest is this, so the next sync rewrites the file's imports."""


def merge(store: GraphStore, theirs: Contents) -> int:
    """Returns how many nodes, edges and observations were added or changed."""
    try:
        return _merge(store, theirs, ours_stand=False)
    except Forbidden:
        changed = _merge(store, theirs, ours_stand=True)
    notify("The findings that memory had keep their words and state. To replace them, import with an `admin` token.")
    return changed


def _merge(store: GraphStore, theirs: Contents, *, ours_stand: bool) -> int:
    """If `ours_stand`, the stored version of a finding counts as the later one.

    It writes in parts where the store asks for that. Merging again completes what an interruption left.
    """
    stored = 0

    def plan(last: Batch) -> int:
        nonlocal stored
        for change in _changes(store.contents(), theirs, ours_stand):
            if _size(last) and _size(last) + _size(change) > store.max_items:
                store.write(last)
                stored += _size(last)
                last.put, last.link, last.observe = [], [], []
            last.put += change.put
            last.link += change.link
            last.observe += change.observe
        return stored + _size(last)

    return store.transact(plan)


def _size(batch: Batch) -> int:
    return len(batch.put) + len(batch.link) + len(batch.observe)


def _changes(ours: Contents, theirs: Contents, ours_stand: bool) -> Iterator[Batch]:
    """The smallest batches that must be atomic, each after those that it refers to. A finding goes with its edges."""
    nodes = {node.id: node for node in ours.nodes}
    if any(nodes.get(node.id, node).key != node.key for node in theirs.nodes):
        raise Collision
    weights = {edge.key: edge.weight for edge in ours.edges}
    leaving = grouped((edge.source, edge) for edge in theirs.edges if weights.get(edge.key, -1) < edge.weight)
    for node in sorted(theirs.nodes, key=lambda node: node.type == "FINDING"):
        edges = leaving.pop(node.id, []) if node.type == "FINDING" else []
        if not (own := nodes.get(node.id)):
            yield Batch(put=[node], link=edges)
            continue
        if ours_stand and node.type == "FINDING":
            node = replace(node, updated=0)
        record = _merged(own, node)
        if (data := msgspec.json.encode(record).decode()) != own.data:
            put = replace(own, data=data, updated=max(own.updated, node.updated))
            edges = records.finding_edges(own.id, record) if isinstance(record, FindingRecord) else []
            yield Batch(put=[put], link=edges)
        elif isinstance(record, FindingRecord):  # an export that was read in pages may have lacked them
            due = {edge.target: edge for edge in records.finding_edges(own.id, record)}
            lacking = [it for it in edges if it.key not in weights]
            yield Batch(link=[due[edge.target] for edge in lacking if edge.target in due])
    yield from (Batch(link=[edge]) for edges in leaving.values() for edge in edges)
    said = {it.key for it in ours.observations}
    for it in map(Observation.as_stored, theirs.observations):
        if it.key not in said:
            yield Batch(observe=[it])


def without_authors(contents: Contents) -> Contents:
    return Contents(
        [node for node in contents.nodes if node.type != "AUTHOR"],
        [edge for edge in contents.edges if edge.relation != "AUTHORED"],
        [it for it in contents.observations if type_of(it.node) != "AUTHOR"],
    )


def _merged(ours: Node, theirs: Node) -> Record:
    """The last writer wins, except that reviews, pushes and paths are united, and a dismissal in either stands."""
    older, newer = (ours, theirs) if theirs.updated > ours.updated else (theirs, ours)
    kind = records.RECORDS[ours.type]
    match read(older, kind), read(newer, kind):
        case FindingRecord() as old, FindingRecord() as new:
            judged = old if old.state == "dismissed" != new.state else new
            return replace(
                new,
                state=judged.state,
                reason=judged.reason,
                paths=(*(path for path in old.paths if path not in new.paths), *new.paths),
                reviews=tuple(sorted({*old.reviews, *new.reviews})),
                brought_by=tuple(sorted({*old.brought_by, *new.brought_by})),
            )
        case ReviewRecord() as old, ReviewRecord() as new:
            return replace(new, pushes=(*(push for push in old.pushes if push not in new.pushes), *new.pushes))
        case FileRecord() as old, FileRecord() as new:
            imports = new.imports if new.imports == old.imports else UNKNOWN_IMPORTS
            return replace(new if new.commits else old, gone=new.gone, imports=imports)
        case _, record:
            return record
