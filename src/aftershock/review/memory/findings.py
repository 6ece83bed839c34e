"""Track findings from review to review: which are new, seen again, moved or fixed.

Reported findings are matched with stored ones by fingerprints, in passes from the surest down. Line numbers only break
ties. A stored finding answers for at most one sighting, so a second copy of a faulty line is a second finding.
"""

import posixpath
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from aftershock.model.answers.memory import GATE
from aftershock.model.facts import MODULE
from aftershock.review.memory import records
from aftershock.review.memory.checkout import ABSENT, Revisions
from aftershock.review.memory.closing import BROKEN, UNTESTED, Closer
from aftershock.review.memory.files import PushSync
from aftershock.review.memory.records import FindingRecord, file_id, folded, read
from aftershock.review.memory.scans.values import REVIEWER
from aftershock.review.stores.interface import UNLIMITED, Batch, Conflict, Edge, GraphStore, Hop, Node, Unlink, node_id
from aftershock.review.stores.submission import Opinion, Place, PushSummary, Sighting


class _Stored(Struct, frozen=True, gc=False):
    node: Node
    record: FindingRecord
    place: Place
    """Where it would be at the head."""


class FindingTracker:
    """Adds to a batch what one review does to the findings."""

    def __init__(
        self, store: GraphStore, push: PushSummary, opinion: Opinion, revisions: Revisions, batch: Batch
    ) -> None:
        self._store, self._push, self._opinion, self._revisions = store, push, opinion, revisions
        self._review_id, self._batch = node_id("REVIEW", str(push.pr)), batch
        self._closer = Closer(push, opinion, revisions)
        self.counts: Counter[str] = Counter()
        self.faulted: set[str] = set()
        """The files into which the review brought a finding."""

    def update(self, sync: PushSync) -> None:
        known = self._known()
        matcher = _Matcher(self._opinion.sightings, self._revisions)
        matcher.among(known)
        unknown = [it for it in matcher.unknown if it.scanner != GATE]
        # Only a line that is older than this change can have come from a file that the change does not name.
        if unknown and (stale := sync.stale(everywhere=any(it.inherited or not it.code for it in unknown))):
            found = map(self._placed, self._follow(stale, [Hop("FOUND_IN", "in")]).values())
            unfixed = (it for it in found if it.record.state != "fixed")
            matcher.among_vanished([it for it in unfixed if not self._revisions.file(it.place[0]).at_head])
        for it, sighting in matcher.pairs.values():
            self._seen_again(it, sighting)
        for it in known:
            if it.node.id not in matcher.pairs:
                self._not_seen(it)
        for node, sighting in self._new_nodes(matcher.unknown, known):
            self.counts["new"] += 1
            blank = FindingRecord(sighting.scanner, sighting.rule, sighting.title, sighting.severity)
            self._save(node, None, self._sighted(blank, sighting, is_new=True))

    def _known(self) -> list[_Stored]:
        """All that a sighting may be, and all that this push may have fixed or moved."""
        push, opinion = self._push, self._opinion
        paths = push.touched.union(push.old_paths.values(), (it.path for it in opinion.sightings))
        paths = paths.union(*(scope.read for scope in opinion.scopes.values()))
        rules = {(it.scanner, it.rule) for it in opinion.sightings if not it.path}
        ids = [*map(file_id, paths), self._review_id, *(records.rule_node(*rule).id for rule in rules)]
        anywhere = [records.rule_node(GATE, rule).id for rule in (UNTESTED, BROKEN)]
        found = self._follow(ids, [Hop("FOUND_IN", "in"), Hop("PRODUCED", "out"), Hop("VIOLATES", "in")])
        found |= self._follow(anywhere, [Hop("VIOLATES", "in", min_weight=1)])
        return list(map(self._placed, found.values()))

    def _follow(self, ids: Collection[str], hops: list[Hop]) -> dict[str, Node]:
        """Without a bound, since a finding that was not looked at would be stored twice."""
        return {node.id: node for _, node in self._store.follow(ids, hops, UNLIMITED)}

    def _placed(self, node: Node) -> _Stored:
        """Of the names that its file has had, the latest that this branch knows is taken."""
        record = read(node, FindingRecord)
        path = record.path
        if len(record.paths) > 1:
            path = next((it for it in reversed(record.paths) if self._revisions.file(it) != ABSENT), path)
        return _Stored(node, record, self._revisions.moved((path, record.definition)))

    def _seen_again(self, known: _Stored, sighting: Sighting) -> None:
        before = known.record
        if before.state == "dismissed":
            self.counts["dismissed"] += 1
        if before.state == "fixed":
            if not sighting.reviewed and self._revisions.is_elsewhere(before.commit):
                return  # this branch only lacks the fix
            self.counts["reopened"] += 1
        after = self._sighted(before, sighting, is_new=before.state == "fixed")
        # Else each scan of the whole repository would write every finding anew, and fight every other writer.
        if sighting.reviewed or replace(after, commit=before.commit, seen=before.seen) != before:
            self._save(known.node, before, after)

    def _not_seen(self, known: _Stored) -> None:
        before, (path, definition) = known.record, known.place
        after = before
        if path not in before.paths or definition != before.definition:
            after = replace(after, paths=self._paths(before, path), definition=definition)
        if before.state == "open" and self._closer.closes(before, known.place):
            self.counts["fixed"] += 1
            after = replace(after, state="fixed", commit=self._push.head_commit)
        if after is not before and after != before:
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
        return (*(old for old in record.paths if not self._revisions.file(old).at_head), path)

    def _new_nodes(self, sightings: Iterable[Sighting], known: list[_Stored]) -> list[tuple[Node, Sighting]]:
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
            # A finding that has moved to another file merely holds the id. One that a writer has just added is ours.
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
            batch.ensure += map(self._revisions.file_node, after.paths)
            batch.unlink += [Unlink(node.id, "FOUND_IN")] if before else []
        batch.link += records.finding_edges(node.id, after)
        if pr in after.reviews:
            batch.link.append(Edge(self._review_id, "PRODUCED", node.id, int(pr in after.brought_by)))
        if pr in after.brought_by and after.state == "open":
            self.faulted.update(after.paths)


class _Matcher:
    def __init__(self, sightings: Sequence[Sighting], revisions: Revisions) -> None:
        self._revisions = revisions
        self.unknown = list(sightings)
        self.pairs: dict[str, tuple[_Stored, Sighting]] = {}
        """By the finding's id."""

    def among(self, known: Sequence[_Stored]) -> None:
        revisions, kinds = self._revisions, {(it.scanner, it.path) for it in self.unknown}
        known = [it for it in known if (it.record.scanner, it.place[0]) in kinds]  # each fingerprint has both
        self._pair(known, lambda place, code, title: (place, code, title))
        self._pair((it for it in known if it.record.code), lambda place, code, title: (place, code))
        renamed = (it for it in known if it.record.code and not revisions.file(it.place[0]).defines(it.place[1]))
        self._pair(renamed, lambda place, code, title: (place[0], code, title))
        # A reviewer points now at one line of a problem and now at another. A scanner does not.
        edited = (
            it
            for it in known
            if it.node.id not in self.pairs
            and (it.record.scanner == REVIEWER or not revisions.is_at_head(it.place[0], it.record.code))
        )
        self._pair(edited, lambda place, code, title: (place, title))
        unplaced = (it for it in known if not it.record.definition and not it.record.code)
        self._pair(unplaced, lambda place, code, title: (place[0], title))

    def among_vanished(self, known: Sequence[_Stored]) -> None:
        """Their files are gone, and may have been renamed in a commit that was never recorded."""

        def fingerprint(place: Place, code: str, title: str) -> Hashable:
            path, definition = place
            return posixpath.basename(path) if definition in ("", MODULE) else "", definition, code, folded(title)

        wanted = {fingerprint(it.place, it.code, it.title) for it in self.unknown}
        alike = (it for it in known if fingerprint(it.place, it.record.code, it.record.title) in wanted)
        self._pair((it for it in alike if it.record.scanner != GATE and self._was_on_this_branch(it)), fingerprint)

    def _was_on_this_branch(self, known: _Stored) -> bool:
        return self._revisions.file(known.place[0]).at_base or not self._revisions.is_elsewhere(known.record.commit)

    def _pair(self, known: Iterable[_Stored], fingerprint: Callable[[Place, str, str], Hashable]) -> None:
        if not self.unknown:
            return
        waiting: dict[Hashable, deque[_Stored]] = defaultdict(deque)
        free = (it for it in known if it.node.id not in self.pairs)
        for it in sorted(free, key=lambda it: (it.record.state == "fixed", it.record.line, it.node.id)):
            record = it.record
            key = record.scanner, folded(record.rule), fingerprint(it.place, record.code, folded(record.title))
            waiting[key].append(it)
        unknown = []
        for seen in self.unknown:
            key = seen.scanner, folded(seen.rule), fingerprint(seen.place, seen.code, folded(seen.title))
            if alike := waiting.get(key):
                it = alike.popleft()
                self.pairs[it.node.id] = it, seen
            else:
                unknown.append(seen)
        self.unknown = unknown


def _with(numbers: tuple[int, ...], number: int) -> tuple[int, ...]:
    return numbers if number in numbers else tuple(sorted((*numbers, number)))
