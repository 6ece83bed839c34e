"""Record a push: its files, its review and its findings, as one batch.

The batch is worked out from what is stored. A server does that itself, so a review is submitted to it in one request.
"""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Final, NamedTuple

from msgspec.structs import replace

from aftershock.model.answers.memory import Recorded
from aftershock.model.answers.report import SCHEMA
from aftershock.model.words import count
from aftershock.review.memory import records
from aftershock.review.memory.checkout import Checkout, Excerpted, Revisions
from aftershock.review.memory.files import PushSync
from aftershock.review.memory.findings import FindingTracker
from aftershock.review.memory.push import Clone, Push
from aftershock.review.memory.records import ReviewRecord, file_id, read
from aftershock.review.memory.sightings import Review
from aftershock.review.stores.counted import written
from aftershock.review.stores.interface import UNLIMITED, Batch, Collision, Edge, GraphStore, Hop, Node, Observation
from aftershock.review.stores.submission import Answer, Opinion, PushSummary, Questions, Submission
from aftershock.support import clock

_SUBMISSIONS: Final = 4
"""Answers can lead to more questions, and so can other writers."""


class Late(NamedTuple):
    """Of a push that memory is told of some time after it was reviewed."""

    reviewed: int
    """Milliseconds since 1970."""
    is_ancestor: Callable[[str, str], bool]

    def is_overtaken(self, head: str, review: Node) -> bool:
        """Whether memory has a newer push: by ancestry where git can tell, and else by the clock."""
        stored = read(review, ReviewRecord)
        if not stored.pushes or (stored.head != head and self.is_ancestor(stored.head, head)):
            return False
        if head and stored.head == head:  # what another scanner said of the same commit
            return False
        return self.is_ancestor(head, stored.head) or review.updated > self.reviewed


def open_review(store: GraphStore, push: Push) -> Recorded:
    """Only the review, its author and the files that it touches."""

    def plan(batch: Batch) -> Recorded:
        update = _ReviewUpdate(store, push.summary, Revisions(push.summary, Clone(push)), batch)
        update.link_files(())
        return update.finish(update.record)

    return store.transact(plan)


def record(store: GraphStore, review: Review, late: Late | None = None) -> Recorded:
    if store.takes_reviews and not late and (recorded := _submit(store, review)):
        return recorded
    return store.transact(_planner(store, review.push.summary, review.opinion, review.clone, late))


def _submit(store: GraphStore, review: Review) -> Recorded | None:
    asked = review.clone.foreseen(with_lines=bool(review.opinion.scopes))
    for _ in range(_SUBMISSIONS):
        answer = store.submit(Submission(review.push.summary, review.opinion, review.clone.excerpt(asked), clock.now()))
        if not (more := answer.questions):
            return answer.recorded
        asked = Questions(
            asked.every_file or more.every_file,
            asked.files | more.files,
            asked.lines | more.lines,
            asked.elsewhere | more.elsewhere,
        )
    return None


def receive(store: GraphStore, submission: Submission, admitted: Callable[[Batch], Batch]) -> Answer:
    """Record what a client has submitted. `admitted` gives the batch as it may be written, or raises."""
    checkout = Excerpted(submission.excerpt)
    plan = _planner(store, submission.push, submission.opinion, checkout, None)

    def checked_plan(batch: Batch) -> Answer:
        recorded = plan(draft := Batch())
        if checkout.questions != Questions():
            return Answer(questions=checkout.questions)
        batch.extend(admitted(_dated(draft, submission.time or clock.now())))
        return Answer(recorded, written=written(batch))

    return store.transact(checked_plan)


def _dated(batch: Batch, time: int) -> Batch:
    """By the writer's clock, as in any other store."""
    ensure, put = ([replace(node, updated=time) for node in nodes] for nodes in (batch.ensure, batch.put))
    return replace(batch, ensure=ensure, put=put, observe=[replace(it, created=time) for it in batch.observe])


def _planner(
    store: GraphStore, push: PushSummary, opinion: Opinion, checkout: Checkout, late: Late | None
) -> Callable[[Batch], Recorded]:
    revisions, verdict = Revisions(push, checkout), opinion.verdict
    sync = PushSync(store, push, revisions)

    def plan(batch: Batch) -> Recorded:
        update = _ReviewUpdate(store, push, revisions, batch, late.reviewed if late else None)
        pushes = update.record.pushes
        # A working tree can return to an earlier state by an edit; a commit that comes again is a late retry.
        is_retry = opinion.digest in (pushes if push.head_commit else pushes[-1:])
        if is_retry or (late and late.is_overtaken(push.head_commit, update.node)):
            return update.finish(update.record)
        sync.plan(batch)
        tracker = FindingTracker(store, push, opinion, revisions, batch)
        tracker.update(sync)
        update.link_files(tracker.faulted)
        found = Counter(sighting.path for sighting in opinion.sightings)
        for path in push.touched:
            words = f"PR #{push.pr}: {verdict}, {count(found[path], 'finding')} in this file"
            words += f", renamed from {push.old_paths[path]}" if path in push.old_paths else ""
            batch.observe.append(Observation(file_id(path), "review", "history", words, clock.now()))
        recorded = update.finish(ReviewRecord(push.head_commit, verdict, (*pushes, opinion.digest)))
        return replace(recorded, findings=len(opinion.sightings), **tracker.counts)

    return plan


class _ReviewUpdate:
    """Adds to a batch the changes to a REVIEW node, and to its edges to its author and its files."""

    def __init__(
        self, store: GraphStore, push: PushSummary, revisions: Revisions, batch: Batch, reviewed: int | None = None
    ) -> None:
        self._push, self._revisions, self._batch, self._reviewed = push, revisions, batch, reviewed
        fresh = records.new("REVIEW", str(push.pr), ReviewRecord())
        self.node = store.get([fresh.id]).get(fresh.id, fresh)
        if self.node.key != fresh.key:
            raise Collision
        self.record = read(self.node, ReviewRecord)
        hops = [Hop("AUTHORED", "in"), Hop("TOUCHED", "out")]
        edges = [edge for edge, _ in store.follow([fresh.id], hops, UNLIMITED)] if self.node.revision else []
        self._touched = {edge.target: edge.weight for edge in edges if edge.relation == "TOUCHED"}
        # The first to be named stays the author, whoever pushes later.
        if push.author and not any(edge.relation == "AUTHORED" for edge in edges):
            batch.ensure.append(author := records.author_node(push.author))
            batch.link.append(Edge(author.id, "AUTHORED", fresh.id, push.pr))

    def link_files(self, faulted: Collection[str]) -> None:
        for path in self._push.touched:
            if self._touched.get(file_id(path), -1) < (weight := int(path in faulted)):
                self._batch.ensure.append(self._revisions.file_node(path))
                self._batch.link.append(Edge(self.node.id, "TOUCHED", file_id(path), weight))

    def finish(self, record: ReviewRecord) -> Recorded:
        stored = record != self.record or not self.node.revision or bool(self._batch.link)
        if stored:
            node = records.revised(self.node, record)
            if self._reviewed:  # or the next late push would seem older than this one
                node = replace(node, updated=max(self._reviewed, self.node.updated if self.node.revision else 0))
            self._batch.put.append(node)
        return Recorded(SCHEMA, self._push.pr, self.node.id, stored, len(self._push.touched))
