"""What the base says of the head's code, so that a change cannot soften its own gate by altering the tests."""

from msgspec.structs import replace

from aftershock.gate.reach.tested import needs_test, tested_definitions
from aftershock.model.change import Change
from aftershock.model.graph import Graph


def with_baseline(change: Change, base: Graph, head: Graph) -> Change:
    """Adds the functions that gain their first test or lose their last, and the languages that lose theirs."""
    head = as_base_judges(head, change)
    was, now = tested_definitions(base), tested_definitions(head)
    old_ids = {item.definition.id: item.old_id for item in change.definitions if item.old_id}
    lost, gained = list[str](), list[str]()
    for file in head.files.values():
        for function in file.definitions if file.role == "production" else ():
            id, old_id = function.id, old_ids.get(function.id, function.id)
            if (old_id in was) != (id in now) and old_id in base.definitions and needs_test(head, function):
                (gained if id in now else lost).append(id)
    had, has = ({file.language for file in graph.files.values() if file.tests} for graph in (base, head))
    found = {"lost": lost, "gained": gained, "languages": had - has}
    return replace(change, baseline=replace(change.baseline, **{key: tuple(sorted(it)) for key, it in found.items()}))


def as_base_judges(graph: Graph, change: Change) -> Graph:
    """The head's graph, in which what the base takes for production code is so, and holds no test."""
    paths = (*change.baseline.production, *change.baseline.marked)
    if not paths:
        return graph
    return graph.with_files({path: replace(graph.files[path], role="production", tests=[]) for path in paths})
