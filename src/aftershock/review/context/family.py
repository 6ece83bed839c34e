"""The methods of one name in related classes. Tests' own subclasses are left out."""

from collections.abc import Callable, Iterable

from aftershock.model.graph import Definition, Graph


class Family:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def above(self, holder: str) -> list[str]:
        """The classes that one inherits from or implements, nearest first."""
        return _closure(holder, lambda id: (it.target for it in self._graph.outgoing(id) if it.kind == "extends"))

    def below(self, holder: str) -> list[str]:
        found = _closure(holder, lambda id: (it.source for it in self._graph.incoming(id) if it.kind == "extends"))
        return [id for id in found if self._graph.role(id) != "test"]

    def methods(self, holders: Iterable[str], title: str) -> list[Definition]:
        found = (self._graph.definitions.get(f"{holder}.{title}") for holder in holders)
        return [method for method in found if method and method.is_function]

    def overrides(self, method: Definition) -> list[Definition]:
        return self.methods(self.below(method.parent), method.title)

    def overridden(self, method: Definition) -> list[Definition]:
        return self.methods(self.above(method.parent), method.title)

    def siblings(self, method: Definition) -> list[Definition]:
        """The namesakes in the classes that share a base with its own, and are neither above nor below it."""
        above = self.above(method.parent)
        line = {method.parent, *above, *self.below(method.parent)}
        return self.methods(sorted({id for base in above for id in self.below(base)} - line), method.title)


def _closure(start: str, step: Callable[[str], Iterable[str]]) -> list[str]:
    found, seen = [start], {start}
    for current in found:
        fresh = sorted(set(step(current)) - seen)
        seen.update(fresh)
        found += fresh
    return found[1:]
