"""Tie what scanners and the gate report to definitions, and tell which earlier findings each could have seen.

We err towards leaving a finding open: a scanner that says nothing closes one only where it is known to have looked.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from msgspec import Struct

from aftershock.model.answers.memory import GATE, Severity
from aftershock.model.answers.report import Report
from aftershock.review.memory.push import Place, Push
from aftershock.review.memory.records import FindingRecord, digest
from aftershock.review.memory.scans.values import REVIEWER, Scan
from aftershock.review.stores.interface import normalised, storable

UNTESTED: Final = "untested"
BROKEN: Final = "broken"


class Sighting(Struct, frozen=True, order=True, gc=False):
    """One report of a finding in one push."""

    path: str
    line: int
    scanner: str
    rule: str
    title: str
    severity: Severity
    category: str
    definition: str
    code: str
    reviewed: bool
    """It is about this change. A scan of the whole repository also reports much that is not."""
    inherited: bool
    """Its line was there before the change."""

    @property
    def place(self) -> Place:
        return self.path, self.definition


@dataclass
class Review:
    """All that the gate and the scanners said of one push."""

    push: Push
    report: Report
    scans: Sequence[Scan]
    tested: Container[str]
    """The ids of the definitions that a test reaches."""

    @cached_property
    def sightings(self) -> list[Sighting]:
        push, found = self.push, list(self._from_the_gate())
        # A file given twice, or two runs that overlap, report nothing twice.
        for scanner, it in {(scan.scanner, finding) for scan in self.scans for finding in scan.findings}:
            path = storable(it.path)
            definition, code = push.definition_at(path, it.line), push.head.at(path, it.line)
            touched = path in push.touched
            inherited = not touched or push.was_at_base((path, definition), code)
            said = it.rule, it.title, it.severity, it.category
            reviewed = touched or scanner == REVIEWER
            found.append(Sighting(path, it.line, scanner, *said, definition, code, reviewed, inherited))
        return sorted(found)

    @cached_property
    def digest(self) -> str:
        """The same for a retry."""
        said = [(it.path, it.line, it.scanner, it.rule, it.title, it.severity, it.category) for it in self.sightings]
        read = sorted((scanner, sorted(paths)) for scanner, paths in self.read.items())
        return digest(self.push.identity, self.report.verdict, said, read)

    @cached_property
    def read(self) -> dict[str, set[str]]:
        """The files that each scanner read. One that does not say is taken to have read those of the change."""
        read: dict[str, set[str]] = defaultdict(set)
        for scan in self.scans:
            if scan.listed is not None:
                paths = set(map(storable, scan.listed))
            elif scan.scanner == REVIEWER:
                paths = self.push.touched
            else:
                paths = self.push.touched | {storable(finding.path) for finding in scan.findings}
            read[scan.scanner] |= paths - set(map(storable, scan.failed))
        return dict(read)

    def closes(self, record: FindingRecord, place: Place) -> bool:
        """Whether a finding that was not reported is therefore fixed. `place` is where it would be at the head."""
        push = self.push
        is_own = push.pr in record.brought_by
        if record.seen == push.identity or push.is_unparsable(place[0]):
            return False
        if record.scanner == GATE:
            return self._gate_closes(record, place, is_own)
        if not self._looked_at(record, place, is_own):
            return False
        return is_own or push.was_at_base(place, record.code) or not push.is_elsewhere(record.commit)

    def _looked_at(self, record: FindingRecord, place: Place, is_own: bool) -> bool:
        push, (path, definition) = self.push, place
        scans = [scan for scan in self.scans if scan.scanner == record.scanner and scan.listed != frozenset()]
        if not scans or any(path in scan.failed for scan in scans):
            return False
        if path not in push.head.paths:
            return is_own or path in push.touched
        if is_own and any(scan.listed is None for scan in scans):  # even if this push takes the file out of the change
            return True
        if path not in self.read[record.scanner]:
            return False
        if record.scanner != REVIEWER:
            return True
        is_edited = bool(record.code) and not push.head.has(path, record.code)
        return is_edited or place in push.changed or not (definition or record.code)

    def _gate_closes(self, record: FindingRecord, place: Place, is_own: bool) -> bool:
        """The gate reports only what is near a change, but its graph tells of any definition."""
        push = self.push
        id = push.id_of(place)
        if id not in push.graph.definitions:
            return is_own or place in push.changed or not push.is_elsewhere(record.commit)
        if record.rule == UNTESTED:
            return id in self.tested or any(waived.id == id for waived in self.report.waived)
        file = push.graph.files[push.graph.definitions[id].path]
        in_doubt = file.orphans or id in {use.source for use in file.dangling} | {call.source for call in file.misfits}
        return not in_doubt and (is_own or not push.is_elsewhere(record.commit))

    def _from_the_gate(self) -> Iterator[Sighting]:
        for gap in self.report.uncovered:
            severity: Severity = "low" if gap.hops else "medium"
            name = storable(gap.id[len(gap.path) + 2 :])
            said = UNTESTED, "No test reaches this function", severity, ""
            yield Sighting(storable(gap.path), gap.line, GATE, *said, name, "", True, gap.hops > 0)
        for use in (it for it in self.report.broken if not it.commit):  # a line of the base's tip is not this push's
            name = storable(use.id[len(use.path) + 2 :])
            title = normalised(use.reason[:1].upper() + use.reason[1:])
            yield Sighting(storable(use.path), use.line, GATE, BROKEN, title, "high", "", name, "", True, False)
