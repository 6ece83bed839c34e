"""What a module's packages offer to other repositories: each exported name, and the types that it gives out."""

from collections.abc import Iterable, Iterator

from aftershock.languages.common.resolve.binding import key_in
from aftershock.languages.go.lower import declared
from aftershock.languages.go.project.layout import is_standard
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.members import Members
from aftershock.languages.go.resolve.types import Named, Outside, Package, Type
from aftershock.model.facts import Passing
from aftershock.model.graph import module_id
from aftershock.model.system.surface import ELSEWHERE, Accepts, Holder, PublicApi


def public_api_of(members: Members, folders: Iterable[str]) -> PublicApi:
    """Each folder ends in a slash."""
    lister = _Lister(members)
    for folder in folders:
        package = members.packages.in_folder(folder[:-1])
        if package and package.name != "main":
            lister.add_package(package)
    for named in lister.reached:
        lister.add_type(named)
    return lister.api


class _Lister:
    def __init__(self, members: Members) -> None:
        self.api = PublicApi(holders={}, accepts={}, yields={})
        self.reached: list[Named] = []
        """The types that users can come by, exported or not. Adding one may reach more."""
        self._packages, self._members = members.packages, members

    def add_package(self, package: Package) -> None:
        listed = self._packages.listed(key_in(package.folder, declared.EXPORTS))
        names = {}
        for name in sorted({each.name for each in listed if each.package == package}):
            symbols = self._packages.symbols(package, name, 0)
            ids = {each.id for each in symbols}
            for symbol in symbols:
                if type(symbol.type) is not t.Denotes:
                    self._add_value(symbol.id, symbol.type, is_sole=len(symbols) == 1)
                elif isinstance(symbol.type.type, Named | Outside):  # an alias stands for its type too
                    ids.update(self._classes(symbol.type.type))
            names[name] = tuple(sorted(ids))
        is_open = self._packages.is_partial(package.folder)
        self.api.holders[module_id(f"{package.folder}/")] = Holder(names, is_open=is_open)

    def add_type(self, named: Named) -> None:
        ids = self._ids(named)
        if not ids or ids[0] in self.api.holders:
            return
        table = self._members.table(named)
        exported = {name: found for name, found in sorted(table.named.items()) if name[:1].isupper()}
        for found in exported.values():
            for member in found:
                self._add_value(member.id, member.type, is_sole=len(found) == 1)
        names = {name: tuple(sorted({it.id for it in found if it.id})) for name, found in exported.items()}
        outside = tuple(each[1:] for base in table.unlisted for each in self._classes(base))
        is_open = bool(table.unlisted) or self._packages.is_partial(named.package.folder)
        self.api.holders.update(dict.fromkeys(ids, Holder(names, (), outside, is_open)))

    def _add_value(self, id: str, of: Type, *, is_sole: bool) -> None:
        if not id or id in self.api.accepts:
            return
        if type(of) is t.Func:
            passing = [Passing.POSITION] * (len(of.parameters) - of.variadic) + [Passing.REST] * of.variadic
            if is_sole:
                parameters = tuple((f"#{place}", each, False) for place, each in enumerate(passing, 1))
                self.api.accepts[id] = Accepts(parameters, 0)
            of = t.Several(of.results)
        if classes := {*self._classes(of), *self.api.yields.get(id, ())}:
            self.api.yields[id] = tuple(sorted(classes))

    def _classes(self, of: Type) -> Iterator[str]:
        if type(of) is Named and not of.package.is_library:
            self.reached.append(Named(of.package, of.name))
            yield from self._ids(of)
        elif type(of) is Outside and not is_standard(of.name) and "()" not in of.name.removesuffix("()"):
            yield ELSEWHERE + of.name.removesuffix("()")
        for inner in t.inner_types(of):
            yield from self._classes(inner)

    def _ids(self, named: Named) -> list[str]:
        return [symbol.id for symbol in self._packages.symbols(named.package, named.name, 0)]
