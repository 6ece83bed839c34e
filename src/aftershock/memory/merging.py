"""Add another memory's contents to a store. Nothing that either has is lost, and a second time adds nothing."""

from typing import Final

import msgspec
from msgspec.structs import replace

from aftershock.memory import records
from aftershock.memory.graph import Batch, Collision, Contents, GraphStore, Node, normalised
from aftershock.memory.records import FileRecord, FindingRecord, Record, ReviewRecord, read
from aftershock.memory.writing import atomically

UNKNOWN_IMPORTS: Final = "?"
"""No digest is this, so the next sync rewrites the file's imports."""


def merge(store: GraphStore, theirs: Contents) -> int:
    """Returns how many nodes, edges and observations were added or changed."""

    def plan(batch: Batch) -> int:
        ours = store.contents()
        nodes = {node.id: node for node in ours.nodes}
        weights = {(edge.source, edge.relation, edge.target): edge.weight for edge in ours.edges}
        said = {(it.node, it.source, it.content) for it in ours.observations}
        shared = {node.id for node in theirs.nodes if node.type == "FINDING" and node.id in nodes}
        batch.link += [
            edge
            for edge in theirs.edges
            if edge.source not in shared and weights.get((edge.source, edge.relation, edge.target), -1) < edge.weight
        ]
        for node in theirs.nodes:
            if not (own := nodes.get(node.id)):
                batch.put.append(node)
                continue
            if own.key != node.key:
                raise Collision
            record = _merged(own, node)
            if (data := msgspec.json.encode(record).decode()) != own.data:
                batch.put.append(replace(own, data=data, updated=max(own.updated, node.updated)))
                if isinstance(record, FindingRecord):
                    batch.link += records.finding_edges(own.id, record)
        batch.observe += [it for it in theirs.observations if (it.node, it.source, normalised(it.content)) not in said]
        return len(batch.put) + len(batch.link) + len(batch.observe)

    return atomically(store, plan)


def without_authors(contents: Contents) -> Contents:
    return Contents(
        [node for node in contents.nodes if node.type != "AUTHOR"],
        [edge for edge in contents.edges if edge.relation != "AUTHORED"],
        [it for it in contents.observations if not it.node.startswith("AUTHOR:")],
    )


def _merged(ours: Node, theirs: Node) -> Record:
    """The later of two accounts stands, with the reviews and pushes of both. So does a dismissal in either."""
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
