"""What the names of a package mean, and the types that their declarations give them.

A name that is declared under several build constraints has several symbols, and all of them count. Each answer is
remembered through `Declarations`, so that whoever uses it is bound again when a declaration behind it changes.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Final, NamedTuple, Protocol, TypeVar

import msgspec

from aftershock.languages.common.resolve.binding import UNREAD, Declarations, key_in
from aftershock.languages.go.lower import nodes
from aftershock.languages.go.lower.nodes import Declared, Loose
from aftershock.languages.go.project import constraints
from aftershock.languages.go.project.layout import Settings, folder_of, is_within
from aftershock.languages.go.resolve import library
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.types import Named, Package, Type

T = TypeVar("T")

MAX_CHAIN: Final = 16
"""How many declarations a type is followed through, as in `var a = b`. It also ends cycles."""


class Symbol(NamedTuple):
    id: str
    """"" for one of the standard library."""
    path: str
    kind: str
    type: Type
    is_function: bool
    """Also true of a variable that is given a closure."""


class Place(NamedTuple):
    """All that decides what a name which is not local means."""

    path: str
    package: Package
    loose: Loose


class Evaluator(Protocol):
    """Types what one declaration says. See `Typer`, which in turn asks what names mean."""

    slots: dict[int, Type]

    def introduce(self, variables: nodes.Variables) -> tuple[t.Variable, ...]: ...

    def denoted(self, node: nodes.Node | None) -> Type: ...

    def value(self, node: nodes.Node) -> Type: ...

    def spread(self, value: Type, count: int) -> Sequence[Type]: ...


class Packages:
    def __init__(self, declarations: Declarations, typer: Callable[[Place, int], Evaluator]) -> None:
        self.declarations = declarations
        self.typer = typer
        self.symbols = self.remembered(self._symbols, ())
        self.in_folder = self.remembered(self._in_folder, None)
        self.is_partial = self.remembered(self._is_partial, True)
        self._constraints = self.remembered(self._constraints_in, {})
        self.variables = self.remembered(self._variables, ())
        self.definitions = self.remembered(self._definitions, ())
        self.methods = self.remembered(self._methods, ())

    def remembered(self, compute: Callable[..., T], cut: Any) -> Callable[..., T]:
        """Only code that does not compile has a question that leads back to itself, and gets `cut`."""
        ask: Callable[..., T] = self.declarations.remembered(compute, cut)
        return ask

    def declared(self, package: Package, key: str) -> list[tuple[Place, Declared]]:
        if package.is_library:
            found: Sequence[tuple[str, list[Declared]]] = [("", library.declared(package.folder, key))]
        else:
            found = self.declarations.find(key_in(package.folder, key), list[Declared])
        return [
            (Place(path, package, entry.loose), entry)
            for path, entries in found
            for entry in entries
            if entry.package == package.name or package.is_library
        ]

    def files(self, folder: str) -> Sequence[tuple[str, str]]:
        """Each with the name of its package."""
        return self.declarations.find(key_in(folder, nodes.FILES), str)

    def constraint(self, path: str) -> str:
        found: str = self._constraints(folder_of(path)).get(path, "")
        return found

    def builds(self, path: str) -> list[constraints.Build]:
        return [*constraints.builds_of(path, self.constraint(path))]

    def is_built(self, path: str, build: constraints.Build) -> bool:
        return constraints.is_built(path, self.constraint(path), build)

    def settings(self, path: str) -> Settings:
        return msgspec.json.decode(self.declarations.settings(path), type=Settings)

    def is_pinned(self, user: str, package: Package) -> bool:
        """Whether a file is built with a published version of a package, and not with this copy."""
        pinned = self.settings(user).pinned
        return bool(pinned) and any(self.settings(path).module in pinned for path, _ in self.files(package.folder)[:1])

    def shares_import_path(self, user: str, specifier: str) -> bool:
        """Whether a file may import an `internal` package, as its import path tells."""
        module, root = (settings := self.settings(user)).module, settings.root
        own = f"{module}/{folder_of(user).removeprefix(root).lstrip('/')}"
        return not module or is_within(own, f"{specifier}/".rpartition("/internal/")[0])

    def _constraints_in(self, folder: str) -> dict[str, str]:
        return dict(self.declarations.find(key_in(folder, nodes.CONSTRAINT), str))

    def _is_partial(self, folder: str) -> bool:
        """Whether a package may declare what we do not see."""
        unread = self.declarations.find(key_in(folder, UNREAD), type(None))
        return bool(unread) or any(self.declarations.is_partial(path) for path, _ in self.files(folder))

    def _in_folder(self, folder: str) -> Package | None:
        """The package that an import of a folder means. A generator that lies there is a `main` of its own."""
        names = Counter(name for path, name in self.files(folder) if not path.endswith("_test.go"))
        names = names or Counter(name for _, name in self.files(folder) if not name.endswith("_test"))
        best = min(names, key=lambda name: (name in ("main", "documentation"), -names[name], name), default=None)
        return Package(folder, best) if best else None

    def _symbols(self, package: Package, name: str, depth: int) -> tuple[Symbol, ...]:
        found = self.declared(package, name)
        return tuple(
            Symbol(
                f"{place.path}::{name}" if place.path else "",
                place.path,
                entry.kind,
                self._type(place, entry, depth),
                entry.kind == "func" or nodes.is_function(entry.value),
            )
            for place, entry in found
        )

    def _type(self, place: Place, entry: Declared, depth: int) -> Type:
        if entry.kind == "type":
            return t.Denotes(Named(place.package, entry.name))
        if depth > MAX_CHAIN:
            return t.Denotes(t.UNKNOWN) if entry.kind == "alias" else t.UNKNOWN
        typer = self.typer(place, depth + 1)
        variables = typer.introduce(entry.variables)
        if entry.kind == "alias":  # with parameters, it is a function from types to a type
            return t.Denotes(
                t.Func((), (typer.denoted(entry.type),), False, variables) if variables else typer.denoted(entry.type)
            )
        if entry.type:
            declared = typer.denoted(entry.type)
            if type(declared) is t.Func and variables:
                return t.Func(declared.parameters, declared.results, declared.variadic, variables)
            if declared != t.Basic("string") or entry.kind != "const" or not entry.value:
                return declared
        value = typer.value(entry.value) if entry.value else t.UNKNOWN
        if entry.position >= 0:
            value = typer.spread(value, entry.position + 2)[entry.position]
        return value if entry.kind == "const" and not entry.type else t.settled(value)

    def _variables(self, package: Package, name: str) -> tuple[t.Variable, ...]:
        found = self.declared(package, name)
        return next((self.typer(place, 1).introduce(entry.variables) for place, entry in found), ())

    def _definitions(self, named: Named) -> tuple[Type, ...]:
        """What a type is defined as, in each of its twins, with the ids of its members."""
        found = []
        for place, entry in self.declared(named.package, named.name):
            if entry.kind == "type":
                defined = self._instantiated(place, entry, named)
                found.append(_with_ids(defined, f"{place.path}::{named.name}") if place.path else defined)
        return tuple(found)

    def _methods(self, named: Named) -> tuple[tuple[t.Field, bool], ...]:
        """Each with whether its receiver is a pointer. Some may be declared on an alias of the type."""
        names = [named.name]
        if not named.package.is_library:
            names += [
                entry.name
                for _, entry in self.declared(named.package, nodes.ALIASES + named.name)
                if entry.name != named.name
            ]
        return tuple(
            (
                t.Field(
                    entry.name,
                    self._instantiated(place, entry, named),
                    f"{place.path}::{name}.{entry.name}" if place.path else "",
                ),
                entry.kind == "pointer method",
            )
            for name in dict.fromkeys(names)
            for place, entry in self.declared(named.package, name + nodes.METHODS)
        )

    def _instantiated(self, place: Place, entry: Declared, named: Named) -> Type:
        typer = self.typer(place, 1)
        if entry.variables:
            arguments = named.arguments or self.variables(named.package, named.name)
            typer.slots.update(enumerate(map(t.Denotes, arguments)))
        return typer.denoted(entry.type)


def _with_ids(defined: Type, holder: str) -> Type:
    def placed(fields: tuple[t.Field, ...]) -> tuple[t.Field, ...]:
        return tuple(
            t.Field(each.name, each.type, holder if each.is_embedded else f"{holder}.{each.name}", each.is_embedded)
            if each.name != "_"
            else each
            for each in fields
        )

    if type(defined) is t.Record:
        return t.Record(placed(defined.fields))
    return t.Interface(placed(defined.methods), defined.embedded) if type(defined) is t.Interface else defined
