"""The functions that a struct's field or a package's variable may hold: a field-based, flow-insensitive analysis.

Only what is written counts: `Rule{check: isEven}`, `rule.check = s.verify`, `var now = clock`. We err towards too
few: a function that arrives through a parameter is not seen here, but whoever named it has an edge to it.
"""

from collections.abc import Iterator, Sequence
from typing import Final

from aftershock.languages.common.lower import tree
from aftershock.languages.common.resolve.binding import key_in
from aftershock.languages.go.lower import declared
from aftershock.languages.go.resolve.members import Member, Members
from aftershock.languages.go.resolve.packages import Place, Symbol
from aftershock.languages.go.resolve.typer import Listener, Typer
from aftershock.languages.go.resolve.types import Package, Type
from aftershock.model.paths import dirname

_OUTERMOST: Final = -1
"""How the whole of a stored expression is used, to tell it from its parts."""


class FunctionValues:
    def __init__(self, members: Members) -> None:
        self._members, self._packages = members, members.packages
        self.of_field = self._packages.declarations.remembered(self._of_field, {})
        self.of_variable = self._packages.declarations.remembered(self._of_variable, ())

    def _of_field(self, name: str) -> dict[str, set[str]]:
        """By the id of each field of that name."""
        found: dict[str, set[str]] = {}
        for place, stored in self._stored(declared.HOLDS + name):
            if stored.holder and (functions := self._functions(place, stored.value)):
                holder = Typer(self._members, place).value(stored.holder)
                for field in self._members.table(holder).named.get(name, ()):
                    found.setdefault(field.id, set()).update(functions)
        return found

    def _of_variable(self, package: Package, name: str) -> set[str]:
        values = [(place, entry.value) for place, entry in self._packages.declared(package, name)]
        values += [(place, it.value) for place, it in self._stored(key_in(package.folder, declared.HOLDS + name))]
        return {id for place, value in values if place.package == package for id in self._functions(place, value)}

    def _stored(self, key: str) -> Iterator[tuple[Place, declared.Stored]]:
        for path, entries in self._packages.declarations.find(key, list[declared.Stored]):
            yield from ((Place(path, Package(dirname(path), each.package), each.loose), each) for each in entries)

    def _functions(self, place: Place, node: tree.Node | None) -> Sequence[str]:
        named = _Named()
        if isinstance(node, tree.Name | tree.Imported | tree.Select):
            Typer(self._members, place, listener=named).value(node, _OUTERMOST)
        return named.functions


class _Named(Listener):
    functions: Sequence[str] = ()

    def on_symbols(self, package: Package, found: Sequence[Symbol], line: int, how: int) -> None:
        if how == _OUTERMOST:
            self.functions = [each.id for each in found if each.is_function and each.id]

    def on_members(self, of: Type, name: str, found: Sequence[Member], line: int, how: int) -> None:
        if how == _OUTERMOST:
            self.functions = [each.id for each in found if each.is_own_method]
