"""Finishes the graph of a file that its language's binder has filled in."""

import re
from collections.abc import Collection, Iterator
from typing import Final

from aftershock.languages.common.resolve.binding import Binder
from aftershock.link.wiring.endpoints import in_order
from aftershock.link.wiring.names import Declaration, Usage
from aftershock.link.wiring.registrations import ANY, LOST, Registration
from aftershock.model.facts import Facts, ops
from aftershock.model.graph import Basis, Edge, FileGraph, Guess
from aftershock.model.paths import basename
from aftershock.model.wiring import Declared, EndpointFact, Used

_DOUBT: Final = {"exact": 0, "inferred": 1, "possible": 2}
_TOP_CLASS: Final = re.compile(r"(?:[a-z_]\w*+\.)*+([A-Z]\w*+)")


def bind(
    binder: Binder, file: FileGraph, facts: Facts
) -> tuple[list[EndpointFact], list[Registration], list[tuple[str, str]], list[Declaration | Usage]]:
    """Returns the file's endpoint facts, its registrations, what its tests request, and its frameworks' names."""
    cases, endpoint_facts, registered, requests = binder.bind(file, facts)
    edges: dict[tuple[str, str, str], Edge] = {}
    for edge in sorted((*file.edges, *_implied(file, cases)), key=_weakness):
        if edge.source != edge.target:
            # As with value flow, a call stands for a mention too.
            edges.setdefault((edge.source, edge.target, "calls" if edge.kind == "references" else edge.kind), edge)
    file.edges = sorted(edges.values())
    guesses: dict[tuple[str, str, bool], Guess] = {}
    for guess in sorted(file.guesses):
        guesses.setdefault((guess.source, guess.name, guess.called), guess)
    file.guesses = [*guesses.values()]
    file.tests = sorted(set(file.tests))
    topic = f"routes in {file.language}"
    asked = {(topic, each) for is_read in requests for each in ((ANY,) if is_read else (ANY, LOST))}
    registrations = {Registration(source, topic, handler, False) for source, handler in registered}
    namings = [
        _naming(it.what, it.definition, it.line) for it in endpoint_facts if isinstance(it.what, Declared | Used)
    ]
    endpoints = (it for it in endpoint_facts if not isinstance(it.what, Declared | Used))
    return in_order(endpoints), sorted(registrations), sorted(asked), namings


def scanned(file: FileGraph, facts: Facts) -> Iterator[Declaration | Usage]:
    """The names that rules found in the file as a whole, but for those of generated classes that are committed."""
    imported = {basename(it.target).partition(".")[0] for it in file.edges if it.kind == "imports" and facts.blocks}
    outside = {name for _, name in file.outside}
    for block in facts.blocks:
        for op in block.ops:
            if isinstance(op, ops.Report) and isinstance(op.finding, Declared | Used):
                cls = _TOP_CLASS.match(op.finding.package)
                if not cls or cls[1] not in imported or cls[0] in outside:
                    yield _naming(op.finding, f"{file.path}::{block.owner}", op.line)


def _naming(what: Declared | Used, definition: str, line: int) -> Declaration | Usage:
    if isinstance(what, Used):
        return Usage(what, definition, line)
    return Declaration(
        what, f"{definition}.{what.member}" if what.member else definition, line=line if what.has_line else 0
    )


def _weakness(edge: Edge) -> tuple[int, bool, int, int]:
    return _DOUBT[edge.confidence], edge.kind != "calls", edge.basis, edge.line


def _implied(file: FileGraph, cases: Collection[str]) -> Iterator[Edge]:
    by_id = {definition.id: definition for definition in file.definitions}
    test_bodies = {test.entries[0] for test in file.tests if test.entries}
    for definition in file.definitions:
        parent = by_id.get(definition.parent)
        if parent is None or definition.id in test_bodies:
            continue
        if parent.is_function and definition.kind != "variable":
            yield Edge(parent.id, definition.id, "references", "exact", definition.start_line, Basis.CONTAINS)
        elif parent.kind == "class" and file.role == "test" and parent.id not in cases:
            yield Edge(parent.id, definition.id, "calls", "possible", definition.start_line, Basis.HOOK)
