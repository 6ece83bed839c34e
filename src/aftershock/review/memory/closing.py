"""Tell whether a stored finding that a review did not report is therefore fixed.

We err towards leaving a finding open: a scanner that says nothing closes one only where it is known to have looked.
"""

from typing import Final

from aftershock.model.answers.memory import GATE
from aftershock.review.memory.checkout import Revisions
from aftershock.review.memory.records import FindingRecord
from aftershock.review.memory.scans.values import REVIEWER
from aftershock.review.stores.submission import File, Opinion, Place, PushSummary

UNTESTED: Final = "untested"
BROKEN: Final = "broken"


class Closer:
    def __init__(self, push: PushSummary, opinion: Opinion, revisions: Revisions) -> None:
        self._push, self._scopes, self._revisions = push, opinion.scopes, revisions

    def closes(self, record: FindingRecord, place: Place) -> bool:
        """`place` is where the finding would be at the head."""
        revisions = self._revisions
        is_own = self._push.pr in record.brought_by
        if record.seen == self._push.identity or (file := revisions.file(place[0])).is_unparsable:
            return False
        if record.scanner == GATE:
            return self._gate_closes(record, place, file, is_own)
        if not self._looked_at(record, place, is_own):
            return False
        return is_own or revisions.was_at_base(place, record.code) or not revisions.is_elsewhere(record.commit)

    def _looked_at(self, record: FindingRecord, place: Place, is_own: bool) -> bool:
        push, (path, definition) = self._push, place
        scope = self._scopes.get(record.scanner)
        if scope is None or path in scope.failed:
            return False
        if not self._revisions.file(path).at_head:
            return is_own or path in push.touched
        if is_own and scope.is_assumed:  # even if this push takes the file out of the change
            return True
        if path not in scope.read:
            return False
        if record.scanner != REVIEWER:
            return True
        is_edited = bool(record.code) and not self._revisions.is_at_head(path, record.code)
        return is_edited or place in push.changed or not (definition or record.code)

    def _gate_closes(self, record: FindingRecord, place: Place, file: File, is_own: bool) -> bool:
        """The gate reports only what is near a change, but its graph tells of any definition."""
        revisions = self._revisions
        if not file.defines(place[1]):
            return is_own or place in self._push.changed or not revisions.is_elsewhere(record.commit)
        if record.rule == UNTESTED:
            return place[1] in file.tested
        return place[1] not in file.doubtful and (is_own or not revisions.is_elsewhere(record.commit))
