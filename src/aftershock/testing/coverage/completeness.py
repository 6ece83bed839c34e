"""Whether coverage.py named every test that ran a line, or only the first in each process.

Its `sysmon` core, the default from Python 3.14, stops watching a line once it has run, and no file says which core
wrote it. So the contexts must bear themselves out. We err towards calling them incomplete, which rules out no test.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Final

from aftershock.model.facts import Trait
from aftershock.model.graph import Basis
from aftershock.testing.coverage.history import History
from aftershock.testing.coverage.labels import Labels
from aftershock.testing.coverage.records import Record
from aftershock.testing.coverage.sources import Placed

_SAMPLE: Final = 64
"""Contexts of one file."""
_TOLERANCE: Final = 0.1
"""Mocks, conditions and threads explain a few omissions. On 335 tests of click 8.2.1, the two checks miss 0% and 0.7%
with `ctrace`; 42% and 77% with `sysmon`; and 32% and 77% with `sysmon` in four processes."""


def is_complete(history: History, placed: Placed, labels: Labels) -> bool:
    """For the records of one coverage file."""
    traced = [(source, record) for source, record in placed if record.may_omit and record.contexts]
    if len({test for _, record in traced for text in record.contexts for test in labels[text].tests}) <= 1:
        return True  # no test can have hidden another that is named
    checks = list(_starts_are_seen(traced)), list(_calls_are_seen(history, traced, labels))
    return any(_shares_a_line(record) for _, record in traced) and all(
        found.count(False) <= _TOLERANCE * len(found) for found in checks
    )


def _shares_a_line(record: Record) -> bool:
    """Between two tests. Each process runs the top level of a file anew, under no test's name."""
    seen = 0
    for label, lines in record.contexts.items():
        if label and seen & lines:
            return True
        seen |= lines if label else 0
    return False


def _starts_are_seen(placed: Placed) -> Iterator[bool]:
    """A test that ran any line of a function ran its first."""
    for source, record in placed:
        sample = list(islice(record.contexts.values(), _SAMPLE))
        bodies = {name: source.body(function) for name, function in source.functions.items()}
        own = dict(bodies)
        for name, function in source.functions.items():
            if function.parent in own:
                own[function.parent] &= ~bodies[name]
        for name, function in source.functions.items():
            signature, hit = source.facts.outline.signatures.get(name), own[name] & record.hit
            if len(function.spans) == 1 and signature and not signature.traits & Trait.GENERATOR:
                first = hit & -hit
                yield from (bool(lines & first) for lines in sample if lines & (hit ^ first))


def _calls_are_seen(history: History, placed: Placed, labels: Labels) -> Iterator[bool]:
    """A test ran the functions that its body plainly calls."""
    ran: dict[tuple[str, str], int] = defaultdict(int)
    bodies: dict[str, int] = {}
    for source, record in placed:
        for text, lines in record.contexts.items():
            for id in labels[text].tests if labels[text].is_certain else ():
                ran[id, history.path_now(source.path)] |= lines
        for name, function in source.functions.items():
            if not function.traits & Trait.DECORATED and source.body(function) & record.hit:
                bodies[history.id_now(source.path, name)] = source.body(function)
    graph, named = history.graph, {id for id, _ in ran}
    for test in graph.tests:
        for edge in graph.outgoing(test.entries[0]) if test.id in named and test.entries else ():
            is_plain = (edge.kind, edge.confidence, edge.basis) == ("calls", "exact", Basis.WRITTEN)
            if is_plain and edge.target in bodies and edge.source not in history.outdated:
                yield bool(ran.get((test.id, graph.definitions[edge.target].path), 0) & bodies[edge.target])
