"""What a token with `write` may do to what is stored already: what reviews, imports and dismissals do, and no more.

A token names no pull request, so nothing tells a forged review from a real one. So whatever a write replaces of a
finding's words or a review's verdict is added to its history, which such a token can neither edit nor delete.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Final

from msgspec.structs import replace

from aftershock.interfaces.server.problems import Refusal
from aftershock.model.answers.snapshots import Snapshot
from aftershock.review.memory import records
from aftershock.review.memory.records import FindingRecord, NameRecord, ReviewRecord, folded, read
from aftershock.review.stores.interface import (
    MAX_TEXT,
    UNLIMITED,
    Batch,
    Conflict,
    Edge,
    GraphStore,
    Hop,
    Node,
    Observation,
    SnapshotStore,
)
from aftershock.support import clock

_IN_HISTORY: Final = {"FINDING": ("title", "severity", "category", "reason", "path"), "REVIEW": ("verdict",)}
_CLOCK_SKEW: Final = 3_600_000
_NAMESAKES: Final = 200
"""How many snapshots with the same digits a new one is compared with."""


def guarded_batch(batch: Batch, store: GraphStore) -> Batch:
    """The batch as it is to be written, or a refusal."""
    if (
        batch.delete
        or any(it.relation not in ("IMPORTS", "FOUND_IN") for it in batch.unlink)
        or any(not id.startswith("FILE:") for id in batch.prune)
    ):
        raise _refusal("erase")
    put = {node.id: node for node in batch.put if node.type != "FILE"}
    sources = {edge.source for edge in batch.link} | {it.source for it in batch.unlink}
    stored = store.get(put.keys() | {id for id in sources if not id.startswith("FILE:")})
    # The store tests the revisions again as it writes, so what is judged here is what is replaced.
    if any(node.revision != (stored[id].revision if id in stored else 0) for id, node in put.items()):
        raise Conflict
    is_review = any(node.type == "REVIEW" for node in batch.ensure) or any(
        _pushes(node) > (_pushes(stored[id]) if id in stored else 0) for id, node in put.items()
    )
    history: list[Observation] = []
    for id in put.keys() & stored.keys():
        _check_node(stored[id], put[id], is_review)
        history += _replaced(stored[id], put[id])
    _check_finding_edges(batch, stored, put)
    latest = clock.now() + _CLOCK_SKEW  # or an imported backup could never count as the later version
    nodes = [replace(node, updated=min(node.updated, latest)) for node in batch.put]
    return replace(
        batch, put=nodes, link=_without_lowered(batch.link, stored, store), observe=[*batch.observe, *history]
    )


def guarded_snapshot(snapshot: Snapshot, store: SnapshotStore) -> Snapshot:
    """A look-up takes the newest snapshot that has the digits, so a new one could shadow another."""
    for field in ("id", "evidence", "commit"):
        sha = getattr(snapshot, field)
        for other in store.page(_NAMESAKES, sha=sha) if sha else ():
            is_misnamed = getattr(other, field) != sha and sha in (other.id, other.evidence, other.commit)
            if is_misnamed or (other.evidence == snapshot.evidence and other.verdict != snapshot.verdict):
                raise _refusal(f"store another result under the name of the snapshot {other.id[:12]}")
    # One from the future would stay the latest, and outlast all real ones in a prune.
    latest = max([clock.now(), *(it.created + 1 for it in store.page(1))])
    return replace(snapshot, created=min(snapshot.created, latest))


def _check_node(old: Node, new: Node, is_review: bool) -> None:
    kind = records.RECORDS[old.type]
    match read(old, kind), read(new, kind):
        case FindingRecord() as before, FindingRecord() as after:
            if _loses(before, after):
                raise _refusal(f"blank {old.id}, make it another finding, or take it from a review")
            if not is_review and not _is_correction(before, after):
                raise _refusal(f"rewrite {old.id} without recording a review")
        case ReviewRecord() as before, ReviewRecord() as after if not set(before.pushes) <= set(after.pushes):
            raise _refusal(f"take a push from {old.id}")
        case NameRecord() as before, NameRecord() as after if folded(before.name) != folded(after.name):
            raise _refusal(f"rename {old.id}")


def _loses(before: FindingRecord, after: FindingRecord) -> bool:
    return (
        (before.scanner, folded(before.rule)) != (after.scanner, folded(after.rule))
        or not set(before.reviews) <= set(after.reviews)
        or not set(before.brought_by) <= set(after.brought_by)
        or bool(before.paths and not after.paths)
        or bool(before.title.strip() and not after.title.strip())
    )


def _is_correction(before: FindingRecord, after: FindingRecord) -> bool:
    """A dismissal, its undoing, or the reviews and former paths that an import adds."""
    is_dismissal = after.state == "dismissed" or (before.state, after.state) == ("dismissed", "open")
    if is_dismissal:
        before = replace(before, state=after.state, reason=after.reason)
    if before.path == after.path and set(before.paths) <= set(after.paths):
        before = replace(before, paths=after.paths)
    return after == replace(before, reviews=after.reviews, brought_by=after.brought_by)


def _check_finding_edges(batch: Batch, stored: Mapping[str, Node], put: Mapping[str, Node]) -> None:
    """A finding is found by its edges, and one of no weight is taken for closed."""
    links: dict[str, list[Edge]] = defaultdict(list)
    for edge in batch.link:
        links[edge.source].append(edge)
    unlinked = {it.source for it in batch.unlink if it.relation == "FOUND_IN"}
    for id, node in stored.items():
        if node.type != "FINDING":
            continue
        record = read(put.get(id, node), FindingRecord)
        files = {edge.target for edge in links[id] if edge.relation == "FOUND_IN"}
        if id in unlinked and not (id in put and files and files >= set(map(records.file_id, record.paths))):
            raise _refusal(f"take {id} from its file")
        if record.state == "open" and not all(edge.weight for edge in links[id]):
            raise _refusal(f"hide {id}, which is open")


def _without_lowered(links: list[Edge], stored: Mapping[str, Node], store: GraphStore) -> list[Edge]:
    """A weight of 1 says that a review brought a finding in, and is never set back to 0."""
    reviews = {edge.source for edge in links if not edge.weight and edge.relation in ("PRODUCED", "TOUCHED")}
    brought = store.follow(reviews & stored.keys(), [Hop("PRODUCED", "out", 1), Hop("TOUCHED", "out", 1)], UNLIMITED)
    lowered = {replace(edge, weight=0) for edge, _ in brought}
    return [edge for edge in links if edge not in lowered]


def _replaced(old: Node, new: Node) -> Iterator[Observation]:
    before, after = (read(node, records.RECORDS[old.type]) for node in (old, new))
    for field in _IN_HISTORY.get(old.type, ()):
        if (text := getattr(before, field)) != getattr(after, field):
            for start in range(0, len(text), MAX_TEXT):
                yield Observation(old.id, f"former {field}", "history", text[start : start + MAX_TEXT], clock.now())


def _pushes(node: Node) -> int:
    return len(read(node, ReviewRecord).pushes) if node.type == "REVIEW" else 0


def _refusal(deed: str) -> Refusal:
    return Refusal("forbidden", f"This token has `write`; it takes `admin` to {deed}.")
