"""Tie what scanners and the gate report to definitions, and tell where each scanner looked."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from aftershock.model.answers.memory import GATE, Severity
from aftershock.model.answers.report import Report
from aftershock.review.memory.checkout import Revisions
from aftershock.review.memory.closing import BROKEN, UNTESTED
from aftershock.review.memory.push import Clone, Push
from aftershock.review.memory.records import digest
from aftershock.review.memory.scans.values import REVIEWER, Scan
from aftershock.review.stores.interface import normalised, storable
from aftershock.review.stores.submission import Opinion, Scope, Sighting


@dataclass
class Review:
    """All that the gate and the scanners said of one push."""

    push: Push
    report: Report
    scans: Sequence[Scan]
    tested: Container[str]
    """The ids of the definitions that a test reaches."""

    @cached_property
    def clone(self) -> Clone:
        return Clone(self.push, self.tested, {waived.id for waived in self.report.waived})

    @cached_property
    def opinion(self) -> Opinion:
        sightings, read = self._sightings(), self._read()
        said = [(it.path, it.line, it.scanner, it.rule, it.title, it.severity, it.category) for it in sightings]
        where = sorted((scanner, sorted(paths)) for scanner, paths in read.items())
        scopes = {}
        for scanner, paths in read.items():
            if scans := [scan for scan in self.scans if scan.scanner == scanner and scan.listed != frozenset()]:
                failed = frozenset(storable(path) for scan in scans for path in scan.failed)
                scopes[scanner] = Scope(frozenset(paths), failed, any(scan.listed is None for scan in scans))
        verdict = self.report.verdict
        return Opinion(verdict, digest(self.push.summary.identity, verdict, said, where), sightings, scopes)

    def _sightings(self) -> list[Sighting]:
        push, found = self.push, list(self._from_the_gate())
        revisions = Revisions(push.summary, self.clone)
        # A file given twice, or two runs that overlap, report nothing twice.
        for scanner, it in {(scan.scanner, finding) for scan in self.scans for finding in scan.findings}:
            path = storable(it.path)
            definition, code = push.definition_at(path, it.line), push.head.at(path, it.line)
            touched = path in push.summary.touched
            inherited = not touched or revisions.was_at_base((path, definition), code)
            said = it.rule, it.title, it.severity, it.category
            reviewed = touched or scanner == REVIEWER
            found.append(Sighting(path, it.line, scanner, *said, definition, code, reviewed, inherited))
        return sorted(found)

    def _read(self) -> dict[str, set[str]]:
        """The files that each scanner read. One that does not say is taken to have read those of the change."""
        read: dict[str, set[str]] = defaultdict(set)
        for scan in self.scans:
            if scan.listed is not None:
                paths = set(map(storable, scan.listed))
            else:
                paths = set(self.push.summary.touched)
                if scan.scanner != REVIEWER:
                    paths.update(storable(finding.path) for finding in scan.findings)
            read[scan.scanner] |= paths - set(map(storable, scan.failed))
        return read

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
