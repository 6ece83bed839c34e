"""Record a push: its files, its review and its findings, as one batch."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Final, NamedTuple

from msgspec.structs import replace

from aftershock.model.answers.memory import GATE, Recorded
from aftershock.model.answers.report import SCHEMA
from aftershock.model.words import count
from aftershock.review.memory import files, records
from aftershock.review.memory.push import Push
from aftershock.review.memory.recognition import Known, Recognition, placed
from aftershock.review.memory.records import FileRecord, FindingRecord, ReviewRecord, file_id, folded, read
from aftershock.review.memory.scans import REVIEWER
from aftershock.review.memory.sightings import BROKEN, UNTESTED, Evidence, Sighting
from aftershock.review.stores.graph import Batch, Conflict, Edge, GraphStore, Hop, Node, Observation, node_id
from aftershock.review.stores.writing import atomically

_ALL: Final = 2**31 - 1
"""A finding that was not looked at would be stored twice, so writers set no bound."""


class Late(NamedTuple):
    """Of a push that memory is told of some time after it was reviewed."""

    reviewed: int
    """Milliseconds since 1970."""
    is_ancestor: Callable[[str, str], bool]

    def is_overtaken(self, head: str, review: Node) -> bool:
        """Whether memory has a newer push: by git's word, and else by the clock."""
        stored = read(review, ReviewRecord)
        if not stored.pushes or (stored.head != head and self.is_ancestor(stored.head, head)):
            return False
        if head and stored.head == head:  # what another scanner said of the same commit
            return False
        return self.is_ancestor(head, stored.head) or review.updated > self.reviewed


def open_review(store: GraphStore, push: Push) -> Recorded:
    """Only the review, its author and the files that it touches."""

    def plan(batch: Batch) -> Recorded:
        review = _Review(store, push, batch)
        review.link_author()
        review.link_files(())
        return review.finish(review.record)

    return atomically(store, plan)


def record(store: GraphStore, evidence: Evidence, late: Late | None = None) -> Recorded:
    push = evidence.push
    sync = files.PushSync(store, push)

    def plan(batch: Batch) -> Recorded:
        review = _Review(store, push, batch, late.reviewed if late else None)
        review.link_author()
        if late and late.is_overtaken(push.head_commit, review.node):
            return review.finish(review.record)
        pushes = review.record.pushes
        # A working tree can return to an earlier state by an edit; a commit that comes again is a late retry.
        if evidence.digest in (pushes if push.head_commit else pushes[-1:]):
            return review.finish(review.record)
        sync.plan(batch)
        findings = _Findings(store, evidence, review.node.id, batch)
        findings.update(sync)
        review.link_files(findings.faulted)
        review.observe(evidence)
        after = ReviewRecord(push.head_commit, evidence.report.verdict, (*pushes, evidence.digest))
        return replace(review.finish(after), findings=len(evidence.sightings), **findings.counts)

    return atomically(store, plan)


class _Review:
    def __init__(self, store: GraphStore, push: Push, batch: Batch, reviewed: int | None = None) -> None:
        self._push, self._batch, self._reviewed = push, batch, reviewed
        fresh = records.new("REVIEW", str(push.pr), ReviewRecord())
        self.node = records.stored_or(store, fresh)
        self.record = read(self.node, ReviewRecord)
        hops = [Hop("AUTHORED", "in"), Hop("TOUCHED", "out")]
        self._edges = [edge for edge, _ in store.follow([fresh.id], hops, _ALL)] if self.node.revision else []

    def link_author(self) -> None:
        """The first to be named stays the author, whoever pushes later."""
        if self._push.author and not any(edge.relation == "AUTHORED" for edge in self._edges):
            self._batch.ensure.append(author := records.author_node(self._push.author))
            self._batch.link.append(Edge(author.id, "AUTHORED", self.node.id, self._push.pr))

    def link_files(self, faulted: Collection[str]) -> None:
        weights = {edge.target: edge.weight for edge in self._edges if edge.relation == "TOUCHED"}
        for path in self._push.touched:
            if weights.get(file_id(path), -1) < (weight := int(path in faulted)):
                self._batch.ensure.append(_file(path, self._push))
                self._batch.link.append(Edge(self.node.id, "TOUCHED", file_id(path), weight))

    def observe(self, evidence: Evidence) -> None:
        found = Counter(sighting.path for sighting in evidence.sightings)
        for path in self._push.touched:
            words = f"PR #{self._push.pr}: {evidence.report.verdict}, {count(found[path], 'finding')} in this file"
            if old := self._push.old_paths.get(path):
                words += f", renamed from {old}"
            self._batch.observe.append(Observation(file_id(path), "review", "history", words, records.now()))

    def finish(self, record: ReviewRecord) -> Recorded:
        stored = record != self.record or not self.node.revision or bool(self._batch.link)
        if stored:
            node = records.revised(self.node, record)
            if self._reviewed:  # or the next late push would seem older than this one
                node = replace(node, updated=max(self._reviewed, self.node.updated if self.node.revision else 0))
            self._batch.put.append(node)
        return Recorded(SCHEMA, self._push.pr, self.node.id, stored, len(self._push.touched))


class _Findings:
    def __init__(self, store: GraphStore, evidence: Evidence, review: str, batch: Batch) -> None:
        self._store, self._evidence, self._push = store, evidence, evidence.push
        self._review, self._batch = review, batch
        self.counts: Counter[str] = Counter()
        self.faulted: set[str] = set()
        """The files into which the review brought a finding."""

    def update(self, sync: files.PushSync) -> None:
        known = self._known()
        recognition = Recognition(self._evidence.sightings, self._push)
        recognition.among(known)
        unknown = [it for it in recognition.unknown if it.scanner != GATE]
        # Only a line that is older than this change can have come from a file that the change does not name.
        if unknown and (stale := sync.stale(everywhere=any(it.inherited or not it.code for it in unknown))):
            vanished = self._follow(stale, [Hop("FOUND_IN", "in")])
            recognition.among_vanished([it for it in vanished if self._is_homeless(it)])
        for it, sighting in recognition.pairs.values():
            self._seen_again(it, sighting)
        for it in known:
            if it.node.id not in recognition.pairs:
                self._not_seen(it)
        for node, sighting in self._new_nodes(recognition.unknown, known):
            self.counts["new"] += 1
            blank = FindingRecord(sighting.scanner, sighting.rule, sighting.title, sighting.severity)
            self._save(node, None, self._sighted(blank, sighting, is_new=True))

    def _known(self) -> list[Known]:
        """All that a sighting may be, and all that this push may have fixed or moved."""
        push, evidence = self._push, self._evidence
        paths = push.touched.union(push.old_paths.values(), (it.path for it in evidence.sightings))
        paths = paths.union(*evidence.read.values())
        rules = {(it.scanner, it.rule) for it in evidence.sightings if not it.path}
        ids = [*map(file_id, paths), self._review, *(records.rule_node(*rule).id for rule in rules)]
        anywhere = [records.rule_node(GATE, rule).id for rule in (UNTESTED, BROKEN)]
        found = [
            *self._follow(ids, [Hop("FOUND_IN", "in"), Hop("PRODUCED", "out"), Hop("VIOLATES", "in")]),
            *self._follow(anywhere, [Hop("VIOLATES", "in", min_weight=1)]),
        ]
        return list({it.node.id: it for it in found}.values())

    def _follow(self, ids: Collection[str], hops: list[Hop]) -> list[Known]:
        nodes = {node.id: node for _, node in self._store.follow(ids, hops, _ALL)}
        return [placed(node, read(node, FindingRecord), self._push) for node in nodes.values()]

    def _is_homeless(self, known: Known) -> bool:
        return known.record.state != "fixed" and known.place[0] not in self._push.head.paths

    def _seen_again(self, known: Known, sighting: Sighting) -> None:
        before = known.record
        if before.state == "dismissed":
            self.counts["dismissed"] += 1
        if before.state == "fixed":
            if not sighting.reviewed and self._push.is_elsewhere(before.commit):
                return  # this branch only lacks the fix
            self.counts["reopened"] += 1
        after = self._sighted(before, sighting, is_new=before.state == "fixed")
        # Else each scan of the whole repository would write every finding anew, and fight every other writer.
        if sighting.reviewed or replace(after, commit=before.commit, seen=before.seen) != before:
            self._save(known.node, before, after)

    def _not_seen(self, known: Known) -> None:
        before, (path, definition) = known.record, known.place
        after = before
        if path not in before.paths or definition != before.definition:
            after = replace(after, paths=self._paths(before, path), definition=definition)
        if before.state == "open" and self._evidence.closes(before, known.place):
            self.counts["fixed"] += 1
            after = replace(after, state="fixed", commit=self._push.head_commit)
        if after != before:
            self._save(known.node, before, after)

    def _sighted(self, record: FindingRecord, seen: Sighting, *, is_new: bool) -> FindingRecord:
        push = self._push
        brought = seen.reviewed and (
            not seen.inherited or seen.scanner == REVIEWER or (is_new and seen.place in push.changed)
        )
        if not seen.code and seen.scanner != REVIEWER:  # with no line to compare, only the first to report it
            brought = brought and is_new
        return replace(
            record,
            title=seen.title,
            severity=seen.severity,
            state="dismissed" if record.state == "dismissed" else "open",
            paths=self._paths(record, seen.path),
            line=seen.line,
            definition=seen.definition,
            code=seen.code,
            category=seen.category or record.category,
            reviews=_with(record.reviews, push.pr) if seen.reviewed else record.reviews,
            brought_by=_with(record.brought_by, push.pr) if brought else record.brought_by,
            commit=push.base_commit if seen.inherited else push.head_commit,
            seen=push.identity,
        )

    def _paths(self, record: FindingRecord, path: str) -> tuple[str, ...]:
        """A former name is kept for older branches, unless that file lives on without the finding."""
        if not path or path in record.paths:
            return record.paths
        return (*(old for old in record.paths if old not in self._push.head.paths), path)

    def _new_nodes(self, sightings: Iterable[Sighting], known: list[Known]) -> list[tuple[Node, Sighting]]:
        """Writers that meet the same new finding give it the same id, and so notice each other."""
        tried: Counter[str] = Counter()
        found: list[tuple[Node, Sighting]] = []
        waiting = list(sightings)
        while waiting:
            keys: dict[str, Sighting] = {}
            for it in waiting:
                fingerprint = records.digest(it.scanner, folded(it.rule), it.definition, it.code, folded(it.title))
                stem = f"{it.path}:{fingerprint}"
                tried[stem] += 1
                keys[f"{stem}:{tried[stem]}"] = it
            taken = self._store.get([node_id("FINDING", key) for key in keys])
            strangers = taken.keys() - {it.node.id for it in known}
            # One that has moved to another file only holds the id. One that came after we looked is this very finding.
            if strangers and any(it.node.id in strangers for it in self._known()):
                raise Conflict
            nodes = {key: Node(node_id("FINDING", key), "FINDING", key) for key in keys}
            found += [(nodes[key], it) for key, it in keys.items() if nodes[key].id not in taken]
            waiting = [it for key, it in keys.items() if nodes[key].id in taken]
        return found

    def _save(self, node: Node, before: FindingRecord | None, after: FindingRecord) -> None:
        batch, pr = self._batch, self._push.pr
        batch.put.append(records.revised(node, after))
        if before is None:
            batch.ensure.append(records.rule_node(after.scanner, after.rule))
        if before is None or before.paths != after.paths:
            batch.ensure += [_file(path, self._push) for path in after.paths]
            batch.unlink += [("FOUND_IN", node.id)] if before else []
        batch.link += records.finding_edges(node.id, after)
        if pr in after.reviews:
            batch.link.append(Edge(self._review, "PRODUCED", node.id, int(pr in after.brought_by)))
        if pr in after.brought_by and after.state == "open":
            self.faulted.update(after.paths)


def _file(path: str, push: Push) -> Node:
    return records.new("FILE", path, FileRecord(gone=path not in push.head.paths))


def _with(numbers: tuple[int, ...], number: int) -> tuple[int, ...]:
    return numbers if number in numbers else tuple(sorted((*numbers, number)))
