"""What the base knows that the head's graph does not: what each file was for, and what its tests reached."""

from collections.abc import Sequence
from itertools import starmap
from posixpath import dirname

from aftershock.index.side import Side
from aftershock.model.change import Baseline, ChangedFile
from aftershock.model.graph import Basis, FileGraph, Graph, module_id


def roles_at_base(base: Side, graph: Graph, files: Sequence[ChangedFile]) -> Baseline:
    """The files that the base takes for production code and the head does not."""
    old = base.linked.files
    old_paths = {file.path: file.old_path for file in files if file.old_path}
    had_generated = {dirname(path) for path, record in old.items() if record.generated}
    production, marked = [], []
    for path, file in graph.files.items():
        if file.role == "production":
            continue
        record = old.get(old_paths.get(path, path))
        if (record.role if record else base.revision.role(path)) != "production" or _is_only_tests(graph, file):
            continue
        if record or file.role == "test":
            production.append(path)
        elif dirname(path) not in had_generated:
            marked.append(path)
    return Baseline(tuple(production), tuple(marked))


def reach_may_differ(base: Side, head: Side) -> bool:
    """False for an edit that leaves the tests alone and takes no use away, which spares the base's graph."""
    was, now = base.linked, head.linked
    relinked = ((was.file_graph(path), now.file_graph(path)) for path in now.relinked(was))
    return not now.is_wired_like(was) or not all(starmap(_only_adds, relinked))


def _only_adds(was: FileGraph, now: FileGraph) -> bool:
    is_alike = was.role != "test" and (was.tests, was.handlers) == (now.tests, now.handlers)
    return _uses(was) <= _uses(now) if is_alike else (_uses(was), was.tests) == (_uses(now), now.tests)


def _uses(file: FileGraph) -> set[object]:
    """Without their lines."""
    return {
        *(it.id for it in file.definitions),
        *((it.source, it.target, it.kind, it.basis) for it in file.edges),
        *((it.source, it.name, it.called) for it in file.guesses),
        *((it.definition, it.role, str(it)) for it in file.endpoints),
        *file.handlers,
    }


def _is_only_tests(graph: Graph, file: FileGraph) -> bool:
    """A change may well teach the runner to find more tests. Those files have tests, and nothing imports them."""
    return bool(file.tests) and not any(it.basis == Basis.WRITTEN for it in graph.incoming(module_id(file.path)))
