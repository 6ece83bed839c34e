"""Lay coverage files over the repository: find each source, set aside what is stale, and judge each function."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Final

from aftershock.model.answers.report import CoverageFile, Limitation
from aftershock.model.coverage import Coverage
from aftershock.model.facts import Trait
from aftershock.model.graph import module_id
from aftershock.model.graph.traversal import grouped
from aftershock.model.words import count, first_few
from aftershock.testing.coverage import paths
from aftershock.testing.coverage.changed_lines import unrun_lines
from aftershock.testing.coverage.contexts import contexts_of
from aftershock.testing.coverage.formats import Input
from aftershock.testing.coverage.history import History
from aftershock.testing.coverage.sources import Measured, Placed
from aftershock.testing.coverage.staleness import misfit

_NAMED: Final = 3
"""How many files a limitation names."""
_INCOMPLETE: Final = (
    "the coverage may name only the first test to run each line, so it rules out no test: "
    "measure with COVERAGE_CORE=ctrace"
)


def mapped(inputs: Sequence[Input], history: History) -> Coverage:
    """The order of the inputs does not matter."""
    inputs = sorted(inputs, key=lambda it: (it.name, it.format))
    stale: dict[str, str] = {}
    notes: list[Limitation] = []
    placed = [_place(each, history, stale, notes) for each in inputs]
    measured = _merged(placed, history)

    judged: dict[str, bool | None] = {}
    for path, each in measured.items():
        for name, function in each.source.functions.items():
            judged[history.id_now(each.source.path, name)] = each.ran(function)
        if not each.hit and not each.is_compiled and each.missed != 0:
            judged[module_id(path)] = False
    current = sorted((judged.keys() & history.graph.definitions.keys()) - history.outdated)
    contexts = contexts_of(history, placed, may_narrow=not stale)
    if contexts and not contexts.may_narrow and not stale:
        notes.append(Limitation(_INCOMPLETE))
    return Coverage(
        files=tuple(
            CoverageFile(each.name, each.format, len({source.path for source, _ in found}))
            for each, found in zip(inputs, placed, strict=True)
        ),
        rev=history.rev,
        since=history.since,
        ran=tuple(id for id in current if judged[id]),
        idle=tuple(id for id in current if judged[id] is False),
        unrun_lines=tuple(unrun_lines(history, measured)),
        contexts=contexts,
        limitations=(*_unjudged(history, measured, stale), *notes),
    )


def _place(input: Input, history: History, stale: dict[str, str], notes: list[Limitation]) -> Placed:
    """Adds to `stale` each path of the head with what shows it, and to `notes` the records that fit no one file."""
    matches = list(zip(input.records, input.locate(input.records, history.measured, input.name), strict=True))
    if not matches:
        notes.append(Limitation(f"the coverage in {input.name} measures no file"))
    for trouble, records in (
        ("that the repository does not have", [record for record, files in matches if not files]),
        ("that could each be several in the repository", [record for record, files in matches if len(files) > 1]),
    ):
        if records:
            names = first_few(sorted({paths.last_part(record.path) for record in records}), _NAMED)
            notes.append(Limitation(f"{input.name} measures {count(len(records), 'file')} {trouble}: {names}"))

    graph = history.graph
    single = [(record, files[0]) for record, files in matches if len(files) == 1]
    single = [(r, path) for r, path in single if (file := graph.files.get(history.path_now(path))) and not file.problem]
    sources = history.sources(history.measured, (path for _, path in single))
    placed = []
    for record, path in single:
        if sign := misfit(record, sources[path]):
            stale.setdefault(history.path_now(path), sign)
        elif not sources[path].facts.problem:
            placed.append((sources[path], record))
    return placed


def _merged(placed: Sequence[Placed], history: History) -> dict[str, Measured]:
    """By the paths of the head."""
    sources = {source.path: source for each in placed for source, _ in each}
    records = grouped((source.path, record) for each in placed for source, record in each)
    measured = {history.path_now(path): Measured(source, records[path]) for path, source in sources.items()}
    changed = {file.path for file in history.change.files}
    for path, each in measured.items():
        may_exclude = each.missed is None and b"pragma" in each.source.content.lower()
        if each.source.traced and (path in changed or may_exclude):
            each.add_statements()
    return measured


def _unjudged(history: History, measured: Mapping[str, Measured], stale: Mapping[str, str]) -> Iterator[Limitation]:
    """What the graph must judge after all, beginning with what lies within the change."""
    edited = [it for it in history.change.definitions if it.role == "production" and it.change in ("added", "modified")]
    changed = {item.definition.path for item in edited}
    fix = "check --coverage-rev" if history.rev else "measure again, or name the measured commit with --coverage-rev"
    newer = {file.path for file in history.since.files if file.change == "added"}
    # A compiler's coverage leaves out a file that holds only types and constants.
    compiled = tuple({Path(path).suffix for path, each in measured.items() if each.is_compiled})
    with_code = {
        it.definition.path for it in edited if it.definition.is_function and not it.definition.traits & Trait.STUB
    }
    for path in sorted(changed):
        if path in stale:
            yield Limitation(f"{path} has stale coverage ({stale[path]}): {fix}", path, changed=True)
        elif path not in measured and path not in newer and (path in with_code or not path.endswith(compiled)):
            yield Limitation(f"{path} is not in the coverage, so the graph judges it", path, changed=True)
    if others := sorted(stale.keys() - changed):
        listed = first_few([f"{path} ({stale[path]})" for path in others], _NAMED)
        yield Limitation(f"the coverage of {listed} is stale: {fix}")
    outdated = [it for it in history.since.definitions if it.definition.id in history.outdated]
    if number := sum(it.definition.is_function and it.role == "production" for it in outdated):
        yield Limitation(f"the graph judges {count(number, 'function')} that changed after the coverage was measured")
