"""The uses in unedited definitions that now reach other code, or no longer reach what they did."""

from collections.abc import Iterator

from aftershock.diff.breaks.delta import Delta
from aftershock.model.graph import ANY_PACKAGE, Basis, Edge, FileGraph, module_id


def redirected_uses(delta: Delta) -> Iterator[Edge]:
    for path in delta.relinked:
        if was := delta.was(path):
            yield from _redirected(delta, was, delta.graph.files[path])


def _redirected(delta: Delta, was: FileGraph, now: FileGraph) -> Iterator[Edge]:
    lines = {each.id: each.start_line for each in now.definitions if each.id not in delta.changed}
    is_edited = delta.base.revision.blobs[was.path] != delta.head.revision.blobs[now.path]
    before = {(edge.source, delta.moved.get(edge.target, edge.target)) for edge in was.edges}
    after = {(edge.source, edge.target) for edge in now.edges}
    is_typed = delta.head.linked.semantics(now.path).binder is not None
    if is_typed:  # a call that no overload fits any more is left as a guess
        sure = {(edge.source, edge.target) for edge in was.edges if edge.confidence == "exact"}
        after -= sure - {(edge.source, edge.target) for edge in now.edges if edge.basis != Basis.GUESS}

    def counts(edge: Edge) -> bool:
        if edge.source not in lines or edge.basis in (Basis.CONTAINS, Basis.PACKAGE, Basis.TYPES):
            return False
        return edge.kind != "imports" or not is_edited

    for edge in filter(counts, was.edges):
        target = delta.moved.get(edge.target, edge.target)
        # An edited method may no longer implement what it did, nor a class be injected, with no error to show it.
        is_dropped = edge.target in (delta.changed if is_typed or edge.basis == Basis.DISPATCH else delta.removed)
        if (edge.source, target) not in after and (edge.confidence == "exact" or is_dropped):
            line = lines[edge.source] if is_edited else edge.line
            yield Edge(edge.source, edge.target, edge.kind, edge.confidence, line, edge.basis)
    for edge in filter(counts, now.edges):
        if edge.confidence == "exact" and (edge.source, edge.target) not in before and edge.target not in delta.changed:
            yield edge
    differing = set(was.outside) ^ set(now.outside)
    differing = {(source, it) for source, it in differing if (source, _unplaced(it)) not in differing}
    # Top-level code that only gained or only lost a name has a guard round its imports, which is no change.
    module = module_id(now.path)
    is_swapped = all(any(use[0] == module for use in differing.intersection(file.outside)) for file in (was, now))
    for source, dotted in differing:
        if source in lines and (source != module or is_swapped):
            yield Edge(source, dotted, "references", "exact", lines[source])


def _unplaced(dotted: str) -> str:
    """What a name becomes when its import is folded into a wildcard, which changes nothing."""
    return ANY_PACKAGE + dotted.rpartition(".")[2]
