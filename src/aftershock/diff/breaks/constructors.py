"""The calls that do not fit a constructor which the language writes from a class's fields.

No definition holds such a constructor, so the linker has no signature to hold a call against.
"""

from collections.abc import Iterator

from aftershock.diff.breaks.delta import Delta
from aftershock.diff.breaks.references import Reference, References
from aftershock.languages.common.syntax.caveats import CERTAIN, Fault, weakest
from aftershock.model.change import Break
from aftershock.model.facts import CallKind
from aftershock.model.fitting import misfit
from aftershock.model.graph import Definition


def misfits(delta: Delta) -> Iterator[Break]:
    graph = delta.graph
    edges = {edge for id in delta.changed & graph.definitions.keys() for edge in graph.outgoing(id)}
    for path in delta.edited & graph.files.keys():
        edges.update(
            edge for it in graph.files[path].definitions if it.kind == "class" for edge in graph.incoming(it.id)
        )
    for source, target in {(it.source, it.target) for it in edges if (it.kind, it.confidence) == ("calls", "exact")}:
        record = graph.definitions[target]
        semantics = delta.head.linked.semantics(record.path)
        if record.kind == "class" and not semantics.binder:
            yield from _of_caller(delta, graph.definitions[source], record)


def _of_caller(delta: Delta, caller: Definition, record: Definition) -> Iterator[Break]:
    linked = delta.head.linked
    if any(linked.own_member(record.id, name) for name in linked.semantics(record.path).constructors):
        return
    for use, reason in _unfit(delta.after, caller.id, record.id):
        was_as_wrong = _unfit(delta.before, delta.old_id(caller.id), delta.old_id(record.id))
        if all(use.call != old.call for old, _ in was_as_wrong):
            doubt = weakest(
                delta.certainty.excused(caller.path, use.line, Fault.CALL, is_new=caller.id in delta.changed),
                CERTAIN if len(linked.symbols(record.path, record.name)) == 1 else "another class has that name",
            )
            if doubt is not None:
                yield Break(caller.id, record.id, use.line, f"calls {record.id}, which {reason}", doubt=doubt)


def _unfit(side: References, caller: str, record: str) -> Iterator[tuple[Reference, str]]:
    (path, _), (home, name) = side.linked.split(caller), side.linked.split(record)
    signature = side.caveats(home).records.get(name)
    for use in (use for uses in side.spelled(caller).values() for use in uses) if signature else ():
        is_plain = (
            use.call and not use.flags & CallKind.SPREAD and side.meaning(path, use.chain).definitions == (record,)
        )
        if signature and use.call and is_plain and (reason := misfit(signature, *use.call)):
            yield use, reason
