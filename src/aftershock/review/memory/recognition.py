"""Tell which of the findings that are reported now were reported before.

Line numbers only break ties. The likenesses are tried from the surest down, and a stored finding answers for at most
one sighting, so a second copy of a faulty line is a second finding.
"""

import posixpath
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence

from msgspec import Struct

from aftershock.model.answers.memory import GATE
from aftershock.model.facts import MODULE
from aftershock.review.memory.push import Place, Push
from aftershock.review.memory.records import FindingRecord, folded
from aftershock.review.memory.scans import REVIEWER
from aftershock.review.memory.sightings import Sighting
from aftershock.review.stores.graph import Node


class Known(Struct, frozen=True):
    node: Node
    record: FindingRecord
    place: Place
    """Where it would be at the head."""


def placed(node: Node, record: FindingRecord, push: Push) -> Known:
    """Of the names that its file has had, the latest that this branch knows is the one."""
    paths = [path for path in record.paths if path in push.head.paths or path in push.base.paths] or [record.path]
    return Known(node, record, push.moved((paths[-1], record.definition)))


class Recognition:
    def __init__(self, sightings: Sequence[Sighting], push: Push) -> None:
        self._push = push
        self.unknown = list(sightings)
        self.pairs: dict[str, tuple[Known, Sighting]] = {}
        """By the finding's id."""

    def among(self, known: Sequence[Known]) -> None:
        push = self._push
        self._pair(known, lambda place, code, title: (place, code, title))
        self._pair((it for it in known if it.record.code), lambda place, code, title: (place, code))
        renamed = (it for it in known if it.record.code and push.id_of(it.place) not in push.graph.definitions)
        self._pair(renamed, lambda place, code, title: (place[0], code, title))
        # A reviewer points now at one line of a problem and now at another. A scanner does not.
        edited = (
            it
            for it in known
            if it.node.id not in self.pairs
            and (it.record.scanner == REVIEWER or not push.head.has(it.place[0], it.record.code))
        )
        self._pair(edited, lambda place, code, title: (place, title))
        unplaced = (it for it in known if not it.record.definition and not it.record.code)
        self._pair(unplaced, lambda place, code, title: (place[0], title))

    def among_vanished(self, known: Sequence[Known]) -> None:
        """Their files are gone, and may have been renamed in a commit that was never recorded."""

        def likeness(place: Place, code: str, title: str) -> Hashable:
            path, definition = place
            return posixpath.basename(path) if definition in ("", MODULE) else "", definition, code, folded(title)

        wanted = {likeness(it.place, it.code, it.title) for it in self.unknown}
        alike = (it for it in known if likeness(it.place, it.record.code, it.record.title) in wanted)
        self._pair((it for it in alike if it.record.scanner != GATE and self._was_on_this_branch(it)), likeness)

    def _was_on_this_branch(self, known: Known) -> bool:
        return known.place[0] in self._push.base.paths or not self._push.is_elsewhere(known.record.commit)

    def _pair(self, known: Iterable[Known], likeness: Callable[[Place, str, str], Hashable]) -> None:
        if not self.unknown:
            return
        waiting: dict[Hashable, deque[Known]] = defaultdict(deque)
        free = (it for it in known if it.node.id not in self.pairs)
        for it in sorted(free, key=lambda it: (it.record.state == "fixed", it.record.line, it.node.id)):
            record = it.record
            key = record.scanner, folded(record.rule), likeness(it.place, record.code, folded(record.title))
            waiting[key].append(it)
        unknown = []
        for seen in self.unknown:
            key = seen.scanner, folded(seen.rule), likeness(seen.place, seen.code, folded(seen.title))
            if alike := waiting.get(key):
                it = alike.popleft()
                self.pairs[it.node.id] = it, seen
            else:
                unknown.append(seen)
        self.unknown = unknown
