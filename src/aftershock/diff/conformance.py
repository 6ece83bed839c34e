"""The code that must fit a changed declaration in order to compile, though it runs none of it.

A type in a signature, a constraint and an overridden method are no edges, since no edit to a body matters to them.
They count only when a declaration withdraws something that it promised, and only then are its users bound again to
find them. We err towards too many: whether a user still fits is left to the compiler.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache

from aftershock.index.side import Side
from aftershock.model.change import ChangedDefinition
from aftershock.model.graph import Edge, Graph, module_id
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import dirname

_Promises = Callable[[str], Collection[object]]


def conforming_users(base: Side, head: Side, graph: Graph, changed: Sequence[ChangedDefinition]) -> set[Edge]:
    """From each such user to the changed definition."""
    edited = {item.definition.id for item in changed}
    before, after = _promises(base), _promises(head)
    origins = {item.definition.id: item.definition.id for item in changed if _withdraws(before, after, item)}
    if not origins:
        return set()
    users, found = _Users(head, graph), set()
    newest = [*origins]
    while newest:
        edges, newest = sorted(users.of(newest)), []
        for source, target, line in ((edge.source, edge.target, edge.line) for edge in edges):
            origin = origins[target]
            if source not in edited:
                found.add(Edge(source, origin, "references", "exact" if origin == target else "inferred", line))
            # A subclass, an alias or a constraint passes on what it is made of.
            if source not in origins and graph.definitions[source].kind == graph.definitions[target].kind == "class":
                origins[source] = origin
                newest.append(source)
    return found


def _withdraws(before: _Promises, after: _Promises, item: ChangedDefinition) -> bool:
    definition = item.definition
    if item.change == "added" and definition.kind == "method":  # a subclass may have one of that name already
        return bool(after(definition.id))
    if item.change != "modified" or definition.kind not in ("class", "method"):
        return False
    now = after(definition.id)
    return any(each not in now for each in before(item.old_id or definition.id))


def _promises(side: Side) -> _Promises:
    facts = lru_cache(maxsize=1)(lambda path: side.revision.facts([path])[path])

    def of(id: str) -> Collection[object]:
        path, name = side.linked.split(id)
        binder = side.linked.binder(path, with_tests=side.linked.files[path].role == "test")
        return binder.promises(path, facts(path), name) if binder else ()

    return of


class _Users:
    def __init__(self, head: Side, graph: Graph) -> None:
        self._head, self._graph = head, graph
        self._by_folder = grouped((dirname(path), path) for path in graph.files)
        self._bound: dict[str, list[Edge]] = {}

    def of(self, ids: Collection[str]) -> Iterator[Edge]:
        graph, wanted = self._graph, frozenset(ids)
        targets = [graph.definitions[id] for id in ids]
        titles = {each.title.encode() for each in targets}
        below = graph.dependants((it.parent for it in targets if it.kind == "method"), lambda it: it.kind == "extends")
        paths = self._near({each.path for each in targets} | {graph.definitions[id].path for id in below})
        # A class with several parents may inherit two methods that clash, and spell neither.
        joins = {
            graph.definitions[id].path for id in below if sum(it.kind == "extends" for it in graph.outgoing(id)) > 1
        }
        revision = self._head.revision
        encoded = revision.encoded(sorted(paths - self._bound.keys()))  # in which each name is as it is spelled
        naming = [path for path, data in encoded.items() if path in joins or any(title in data for title in titles)]
        for path, facts in revision.facts(naming).items():
            file = graph.files[path]
            if binder := self._head.linked.binder(path, with_tests=file.role == "test"):
                self._bound[path] = [*binder.fits(file, facts)]
        edges = (edge for path in paths for edge in self._bound.get(path, ()))
        return (edge for edge in edges if edge.target in wanted and edge.source != edge.target)

    def _near(self, homes: set[str]) -> set[str]:
        """The files that can name what some others declare."""
        graph = self._graph
        importers = (edge.source for home in homes for edge in graph.incoming(module_id(home)))
        beside = (path for folder in set(map(dirname, homes)) for path in self._by_folder[folder])
        return {*beside, *(graph.definitions[id].path for id in importers)}
