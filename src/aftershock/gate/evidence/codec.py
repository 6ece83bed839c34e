"""Writes and reads an evidence file: the outcome, the inputs, and then a line for each file of the graph.

Digests are checked against the stored bytes, never against a new encoding of them, so they hold whatever fields
another release wrote.
"""

import io
import json
from collections.abc import Iterator
from hashlib import sha256
from sys import intern
from typing import Any, BinaryIO, Final, NamedTuple

import msgspec
from msgspec import convert
from msgspec.structs import asdict

from aftershock.gate.evidence import sections
from aftershock.gate.evidence.envelope import altered, sealed, too_new, unsealed
from aftershock.gate.evidence.inputs import Inputs, canonical, graph_section, stored
from aftershock.model.answers.report import Context, Report
from aftershock.model.change import Change
from aftershock.model.coverage import Coverage
from aftershock.model.endpoints import Endpoint
from aftershock.model.footprints import Footprints
from aftershock.model.graph import Dangling, Definition, Edge, FileGraph, Graph, Guess, Misfit, Orphan, Test, module_id
from aftershock.model.graph.file_entry import FileEntry, encode, entry_of
from aftershock.model.policy import Policy
from aftershock.model.system.survey import Survey
from aftershock.model.version import __version__

_decode_entry: Final = msgspec.json.Decoder(FileEntry).decode
_UNREAD: Final = "it means another thing: this file is in a language that is not read"
_MALFORMED: Final = (ValueError, IndexError, RecursionError)
"""msgspec's errors, and JSON's, are kinds of ValueError."""
_LATER_SECTIONS: Final = ("orbit", "system", "merge", "footprints")


class Recording(NamedTuple):
    engine: str
    inputs: Inputs
    outcome: sections.Outcome


def written(inputs: Inputs, report: Report, warn_exit_code: int, source_url: str, *, quickly: bool = False) -> bytes:
    """`quickly` packs it in less than half the time, and a third larger."""
    outcome = sections.Outcome(report.evidence, report.verdict, asdict(report.fingerprints), warn_exit_code, source_url)
    files = (encode(entry_of(file)) for file in inputs.graph.files.values())
    return sealed(b"\n".join((canonical(outcome), canonical(stored(inputs)), *files, b"")), quickly=quickly)


def read(stream: BinaryIO) -> Recording:
    """Raises `UnusableError` for a file that is not whole, not consistent, or too new."""
    lines = (line.removesuffix(b"\n") for line in io.BytesIO(unsealed(stream)))
    engine = __version__
    try:
        outcome, line = msgspec.json.decode(next(lines, b""), type=sections.Outcome), next(lines, b"")
        if sha256(line).hexdigest() != outcome.evidence:
            raise altered("its inputs do not match their digest")
        table = json.loads(line)
        needs = convert(table, sections.Needs)
        engine = needs.engine
        if lacking := [section for section in needs.requires if section not in _LATER_SECTIONS]:
            raise too_new(f"aftershock {engine} wrote it, with a section {lacking[0]!r} that this release lacks")
        return Recording(engine, _inputs(convert(table, sections.Inputs), lines), outcome)
    except _MALFORMED as error:
        if _release(engine) > _release(__version__):
            raise too_new(f"aftershock {engine} wrote it, in terms that this release lacks ({error})") from error
        raise altered(f"its content is malformed ({error})") from error


def _release(version: str) -> list[int]:
    return [int(part) if part.isdecimal() and len(part) < 10 else 0 for part in version.split(".")]


def _inputs(section: sections.Inputs, lines: Iterator[bytes]) -> Inputs:
    revisions, policy = section.revisions, section.policy
    graph = _graph(section.graph, lines)
    return Inputs(
        graph,
        _change(section.change),
        convert(policy.rules, Policy),
        Context(
            base=revisions.base,
            head=revisions.head,
            content=revisions.content,
            policy_source=policy.source,
            policy_edited=policy.edited,
            policy_error=policy.error,
            policy_applied=bool(policy.applied),
        ),
        convert(section.coverage, Coverage, from_attributes=True) if section.coverage else None,
        section.orbit or None,
        convert(section.system, Survey) if section.system else None,
        _footprints(section.footprints, graph) if section.footprints else None,
    )


def _footprints(section: sections.Footprints, graph: Graph) -> Footprints:
    tests, places = len(graph.tests), [*section.failing, *(place for it in section.kept for place in it.tests)]
    is_fitting = len(section.standings) == len(section.milliseconds) == tests > max(places, default=-1)
    if not is_fitting or (int(section.ran, 16) | int(section.idle, 16)) >> len(graph.definitions):
        raise altered("its footprints do not fit its graph")
    return convert(section, Footprints, from_attributes=True)


def _change(section: sections.Change) -> Change:
    for use in section.doubtful:
        use.doubt = use.doubt or "it means another route"  # release 0.1.0 had no other doubt, and did not word it
    section.doubtful += (
        sections.Break(
            module_id(it.path), it.definition, 1, f"seems to use {it.definition}, which is gone", "", _UNREAD
        )
        for it in section.unread_users
        if it.is_gone
    )
    section.unread_users = [it for it in section.unread_users if not it.is_gone]
    return convert(section, Change, from_attributes=True)


def _graph(promised: sections.Graph, lines: Iterator[bytes]) -> Graph:
    """Later sections may have lines of their own, after these."""
    files, digests = {}, {}
    for _, line in zip(range(promised.files), lines, strict=False):
        file = _file(_decode_entry(line))
        files[file.path], digests[file.path] = file, sha256(line).digest()
    graph = Graph(files, digests)
    graph.left_out = {file.path: file.problem for file in promised.left_out}
    if graph_section(graph) != promised:
        raise altered("its graph does not match its digest")
    _refuse_circles(graph)
    _refuse_loose_ends(graph)
    return graph


def _file(entry: FileEntry) -> FileGraph:
    path, ids = entry.path, [*map(intern, entry.ids)]
    defined, edges, guesses, tests = entry.definitions, entry.edges, entry.guesses, entry.tests
    return FileGraph(
        path=path,
        language=entry.language,
        role=entry.role,
        problem=entry.problem,
        definitions=[
            Definition(ids[id], path, title, kind, start, end, ids[parent], traits, body)
            for id, title, kind, start, end, parent, traits, body in _rows(defined)
        ],
        edges=[
            Edge(ids[source], ids[target], kind, confidence, line, basis)
            for source, target, kind, confidence, line, basis in _rows(edges)
        ],
        guesses=[Guess(ids[source], name, line, called) for source, name, line, called in _rows(guesses)],
        tests=[
            Test(id, path, tuple(ids[it] for it in entries), skipped, runner, titles)
            for id, entries, skipped, runner, titles in _rows(tests)
        ],
        startup=entry.startup,
        handlers=[*_rows(entry.handlers)],
        orphans=[Orphan(path, specifier, line) for specifier, line in _rows(entry.orphans)],
        dangling=[Dangling(*row) for row in _rows(entry.dangling)],
        misfits=[Misfit(*row) for row in _rows(entry.misfits)],
        outside=[*_rows(entry.outside)],
        assets=entry.assets,
        calls=entry.calls,
        resolved_calls=entry.resolved_calls,
        endpoints=[Endpoint(*row) for row in _rows(entry.endpoints)] if entry.endpoints else [],
    )


def _rows(table: msgspec.Struct) -> Iterator[Any]:
    return zip(*msgspec.structs.astuple(table), strict=True)


def _refuse_loose_ends(graph: Graph) -> None:
    used = {edge.target for file in graph.files.values() for edge in file.edges if edge.is_use and edge.is_sure}
    if lacking := used - graph.definitions.keys():
        raise altered(f"its parts do not fit together, since {min(lacking)!r} is used and not defined")


def _refuse_circles(graph: Graph) -> None:
    """The gate climbs from a definition to its module, and would never arrive."""
    definitions, rooted = graph.definitions, set[str]()
    for id in definitions:
        climbed = set()
        while id in definitions and id not in rooted:
            if id in climbed:
                raise altered(f"{id!r} lies inside itself")
            climbed.add(id)
            id = definitions[id].parent
        rooted |= climbed
