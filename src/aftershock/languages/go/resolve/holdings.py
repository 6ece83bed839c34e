"""The functions that a struct's field or a package's variable may hold.

Only what is written counts: `Rule{check: isEven}`, `rule.check = s.verify`, `var now = clock`. One that arrives
through a parameter is not seen here; whoever named it has an edge to it.
"""

from collections.abc import Sequence
from typing import Final

from aftershock.languages.common.resolve.binding import key_in
from aftershock.languages.go.lower import nodes
from aftershock.languages.go.project.layout import folder_of
from aftershock.languages.go.resolve.members import Is, Member, Members
from aftershock.languages.go.resolve.packages import Packages, Place, Symbol
from aftershock.languages.go.resolve.typer import Typer
from aftershock.languages.go.resolve.types import Package, Type

_WANTED: Final = -1
"""Marks the outermost use in an expression."""

Held = tuple[tuple[str, bool], ...]
"""As `Members.implementations` gives them."""


class Holdings:
    def __init__(self, packages: Packages, members: Members) -> None:
        self._packages, self._members = packages, members
        self.of_field = packages.remembered(self._of_field, ())
        self.of_variable = packages.remembered(self._of_variable, ())
        self._by_field = packages.remembered(self._all_named, {})

    def _of_field(self, id: str, name: str) -> Held:
        return tuple((each, True) for each in sorted(self._by_field(name).get(id, ())))

    def _all_named(self, name: str) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for finder, stored in self._stored(nodes.HOLDS + name):
            if stored.holder and (functions := finder.functions_in(stored.value)):
                for field in self._members.table(finder.value(stored.holder)).named.get(name, ()):
                    found.setdefault(field.id, set()).update(functions)
        return found

    def _of_variable(self, package: Package, name: str) -> Held:
        values = [(finder, it.value) for finder, it in self._stored(key_in(package.folder, nodes.HOLDS + name))]
        for place, entry in self._packages.declared(package, name):
            values += [(_Finder(self._packages, self._members, place, 0), entry.value)] if entry.value else []
        found = {id for finder, value in values if finder.place.package == package for id in finder.functions_in(value)}
        return tuple((each, True) for each in sorted(found))

    def _stored(self, key: str) -> list[tuple["_Finder", nodes.Stored]]:
        return [
            (_Finder(self._packages, self._members, Place(path, Package(folder_of(path), it.package), it.loose), 0), it)
            for path, entries in self._packages.declarations.find(key, list[nodes.Stored])
            for it in entries
        ]


class _Finder(Typer):
    _found: Sequence[str] = ()

    def functions_in(self, node: nodes.Node) -> Sequence[str]:
        self._found = ()
        if isinstance(node, nodes.Name | nodes.Imported | nodes.Select):
            self.value(node, _WANTED)
        return self._found

    def on_symbols(self, package: Package, found: Sequence[Symbol], line: int, how: int) -> None:
        if how == _WANTED:
            self._found = [each.id for each in found if each.is_function and each.id]

    def on_members(self, of: Type, name: str, found: Sequence[Member], line: int, how: int) -> None:
        if how == _WANTED:
            self._found = [each.id for each in found if each.sort is Is.METHOD and each.id]
