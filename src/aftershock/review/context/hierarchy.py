"""The class hierarchy, and the methods of one name in it. Subclasses in tests are left out."""

from collections.abc import Iterable

from aftershock.model.graph import Definition, Graph


class Hierarchy:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def above(self, holder: str) -> list[str]:
        """The classes that one inherits from or implements, nearest first."""
        return [id for id in self._graph.dependencies([holder], lambda edge: edge.kind == "extends") if id != holder]

    def below(self, holder: str) -> list[str]:
        found = self._graph.dependants([holder], lambda edge: edge.kind == "extends")
        return [id for id in found if id != holder and self._graph.role(id) != "test"]

    def methods(self, holders: Iterable[str], title: str) -> list[Definition]:
        found = (self._graph.definitions.get(f"{holder}.{title}") for holder in holders)
        return [method for method in found if method and method.is_function]

    def overrides(self, method: Definition) -> list[Definition]:
        return self.methods(self.below(method.parent), method.title)

    def overridden(self, method: Definition) -> list[Definition]:
        return self.methods(self.above(method.parent), method.title)

    def siblings(self, method: Definition) -> list[Definition]:
        """The methods of its name in the classes that share a base with its own, and are neither above nor below it."""
        above = self.above(method.parent)
        lineage = {method.parent, *above, *self.below(method.parent)}
        return self.methods(sorted({id for base in above for id in self.below(base)} - lineage), method.title)
