"""From the traces of one run to footprints, in terms of definitions.

What runs as a file is imported is lent to every test that depends on the file: those that set the import off, those of
the files that import it at any depth, and those that ran any of its functions. We err towards too many.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from aftershock.languages.common.project.recording import Place, Trace
from aftershock.model.bits import bits_of
from aftershock.model.graph import Graph, is_module, module_id
from aftershock.model.graph.traversal import grouped
from aftershock.testing.footprints.codec import Setting, Test
from aftershock.testing.footprints.drift import Revision
from aftershock.testing.footprints.tables import Tables


def tables_of(traces: Collection[Trace], now: Revision, setting: Setting) -> Tables:
    graph, tables = now.graph, Tables()
    tables.settings.append(setting)
    known = {test.id: test for test in graph.tests}
    own = grouped((id, it) for it in traces if it.outcome for id in dict.fromkeys(it.tests) if id in known)
    for id in (id for id in known if id in own):
        tables.tests[tables.place_of(id)] = _test(id, own[id], never_runs=known[id].skipped)

    def tests_of(trace: Trace) -> list[int]:
        return [tables.places[id] for id in trace.tests if id in tables.places]

    places = set[Place]().union(*(it.entered for it in traces))
    functions = _functions_at(places | {at for it in traces for _, at in it.opened if at}, now)
    tables.measured = {
        path for it in traces for path in it.loaded if path in graph.files and not graph.files[path].problem
    }
    tables.entered = {id for place in places for id in functions.get(place, ())}
    # An integer is too long to be joined for each call of each test, so those are gathered first.
    entering: dict[Place, list[int]] = defaultdict(list)
    for trace in (it for it in traces if it.outcome):
        if len(tests := tests_of(trace)) == 1:
            for place in trace.entered:
                entering[place] += tests
        else:
            _give(tables.direct, trace, bits_of(tests), functions)
    for place, tests in entering.items():
        for id in functions.get(place, ()):
            tables.direct[id] |= bits_of(tests)
    for id, number in tables.places.items():  # one that is skipped does not enter its body, which may be why
        for body in known[id].entries[:1]:
            tables.direct[body] |= 1 << number

    shared = [(it, bits_of(tests_of(it))) for it in traces if not it.outcome or it.inner or it.opened]
    for trace, tests_ in shared:
        if not trace.outcome:
            _give(tables.lent, trace, tests_, functions)
    for _ in range(2):  # a function that runs on import may import a file in turn
        importing = _dependants_of_imports(graph, tables, shared)
        for trace, _ in shared:
            _give(tables.lent, trace, importing.get(trace.module, 0), functions)
    for trace, tests_ in shared:
        for path, at in trace.opened:
            if path in now.tree.files:
                tables.opened[path] |= tests_ | importing.get(trace.module, 0)
                tables.readers[path].update(functions.get(at, [module_id(at[0])]) if at else [""])
    return tables


def _test(id: str, traces: Collection[Trace], *, never_runs: bool) -> Test:
    outcomes, milliseconds = {it.outcome for it in traces}, sum(1000 * it.seconds / len(it.tests) for it in traces)
    test = Test(id, "whole" if all(it.is_whole for it in traces) else "partial", max(1, round(milliseconds)), 0, 0)
    if "failed" in outcomes:
        return replace(test, state="failed", failures=1)
    return replace(test, state="skipped") if "skipped" in outcomes and not never_runs else test


def _give(table: dict[str, int], trace: Trace, tests: int, functions: Mapping[Place, list[str]]) -> None:
    for id in {id for place in {*trace.entered} for id in functions.get(place, ())} if tests else ():
        table[id] |= tests


def _functions_at(places: Iterable[Place], now: Revision) -> dict[Place, list[str]]:
    """Each function that has the line. One that is defined twice, as a property is, has several stretches."""
    lines = grouped(place for place in places if place[0] in now.graph.files and place[0] in now.tree.files)
    found: dict[Place, list[str]] = defaultdict(list)
    for path, facts in now.facts(now.tree, sorted(lines)).items():
        wanted = {*lines[path]}
        for it in (it for it in facts.declarations if it.kind in ("function", "method")):
            for span in it.spans:
                for line in wanted.intersection(range(span.start_line, span.end_line + 1)):
                    found[path, line].append(f"{path}::{it.name}")
    return dict(found)


def _dependants_of_imports(graph: Graph, tables: Tables, traces: Iterable[tuple[Trace, int]]) -> dict[str, int]:
    """By path."""
    tests: dict[str, int] = defaultdict(int)
    imports: dict[str, set[str]] = defaultdict(set)
    for trace, own in traces:
        tests[trace.module] |= own
        imports[trace.module].update(trace.inner if trace.module else ())
        for path in trace.inner:  # a runner loads every file of tests as it starts, and none is for the others
            is_collected = not trace.outcome and path in graph.files and graph.files[path].tests
            tests[path] |= 0 if is_collected else own
    for path, file in graph.files.items():
        tests[path] |= bits_of([tables.places[it.id] for it in file.tests if it.id in tables.places])
        for it in file.definitions if path in tables.measured and file.role != "test" else ():
            tests[path] |= tables.direct.get(it.id, 0)
        for edge in (it for it in file.edges if it.is_import):
            if is_module(edge.source):
                imports[path].add(graph.path_of(edge.target))
            else:
                tests[graph.path_of(edge.target)] |= tables.direct.get(edge.source, 0) | tables.lent.get(edge.source, 0)
    tests.pop("", 0)
    pending = deque(tests)
    while pending:
        path = pending.popleft()
        for other in (it for it in imports.get(path, ()) if tests[path] & ~tests[it]):
            tests[other] |= tests[path]
            pending.append(other)
    return tests
