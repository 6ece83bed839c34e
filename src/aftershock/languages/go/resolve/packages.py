"""What the names of a package mean, and the types that their declarations give them.

A name that is declared under several build constraints has several *variants*, and all of them count. Each answer is
remembered through `Declarations`, so that whoever uses it is bound again when a declaration behind it changes.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple, Protocol

import msgspec
from msgspec.structs import replace

from aftershock.languages.common.lower import tree
from aftershock.languages.common.resolve.binding import UNREAD, Declarations, key_in
from aftershock.languages.go.lower import declared
from aftershock.languages.go.lower.declared import Declared, Loose
from aftershock.languages.go.project import constraints
from aftershock.languages.go.project.constraints import Build
from aftershock.languages.go.project.layout import Settings, is_passed_over
from aftershock.languages.go.resolve import library
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.types import Named, Package, Type
from aftershock.model.paths import dirname, is_within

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

    def id(self, name: str) -> str:
        return f"{self.path}::{name}" if self.path else ""


class Evaluator(Protocol):
    """Types what one declaration says. See `Typer`, which in turn asks what names mean."""

    slots: dict[int, Type]

    def introduce(self, variables: Sequence[tree.Field]) -> tuple[t.Variable, ...]: ...

    def denoted(self, node: tree.Node | None) -> Type: ...

    def value(self, node: tree.Node) -> Type: ...


class Packages:
    def __init__(self, declarations: Declarations, typer: Callable[[Place, int], Evaluator]) -> None:
        self.declarations = declarations
        self.typer = typer
        remembered = declarations.remembered
        self.symbols = remembered(self._symbols, ())
        self.in_folder = remembered(self._in_folder, None)
        self.is_partial = remembered(self._is_partial, True)
        self.variables = remembered(self._variables, ())
        self.definitions = remembered(self._definitions, ())
        self.methods = remembered(self._methods, ())
        self._constraints = remembered(self._constraints_in, {})

    # Files

    def files(self, folder: str) -> Sequence[tuple[str, str]]:
        """Each with the name of its package."""
        return self.declarations.find(key_in(folder, declared.FILES), str)

    def of_file(self, path: str) -> Package:
        return Package(dirname(path), dict(self.files(dirname(path))).get(path, ""))

    def imported(self, path: str, specifier: str) -> Package | None:
        """The repository's package that one of a file's imports means."""
        target = self.declarations.target(path, specifier)
        return self.in_folder(target[:-1]) if target.endswith("/") else None

    def constraint(self, path: str) -> str:
        return self._constraints(dirname(path)).get(path, "")

    def builds(self, path: str) -> list[Build]:
        return [*constraints.builds_of(path, self.constraint(path))]

    def usual_build(self, path: str) -> Build | None:
        """The likeliest that takes a file; None if `go build ./...` never compiles it."""
        builds = self.builds(path)
        return builds[0] if builds and "ignore" not in builds[0].tags and not is_passed_over(path) else None

    def is_built(self, path: str, build: Build) -> bool:
        return constraints.is_built(path, self.constraint(path), build)

    def is_built_with(self, path: str, user: str, build: Build) -> bool:
        """No importer gets a package's tests."""
        return self.is_built(path, build) and (not path.endswith("_test.go") or dirname(path) == dirname(user))

    def settings(self, path: str) -> Settings:
        return msgspec.json.decode(self.declarations.settings(path), type=Settings)

    def own_folder(self, user: str, specifier: str) -> str | None:
        """Where an import would lead, if it is within the module of the file."""
        settings = self.settings(user)
        is_own = settings.module and is_within(specifier, settings.module)
        return f"{settings.root}{specifier.removeprefix(settings.module)}".lstrip("/") if is_own else None

    def is_pinned(self, user: str, package: Package) -> bool:
        """Whether a file is built with a published version of a package, and not with this copy."""
        pinned = self.settings(user).pinned
        return bool(pinned) and any(self.settings(path).module in pinned for path, _ in self.files(package.folder)[:1])

    def _constraints_in(self, folder: str) -> dict[str, str]:
        return dict(self.declarations.find(key_in(folder, declared.CONSTRAINT), str))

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

    # Declarations

    def declared(self, package: Package, key: str) -> list[tuple[Place, Declared]]:
        if package.is_library:
            return [(Place("", package, entry.loose), entry) for entry in library.declared(package.folder, key)]
        return [
            (Place(path, package, entry.loose), entry)
            for path, entries in self.declarations.find(key_in(package.folder, key), list[Declared])
            for entry in entries
            if entry.package == package.name
        ]

    def listed(self, key: str) -> list[Named]:
        """What is under a key that lists names."""
        found = self.declarations.find(key, list[tuple[str, str]])
        return [Named(Package(dirname(path), package), name) for path, entries in found for package, name in entries]

    def _symbols(self, package: Package, name: str, depth: int) -> tuple[Symbol, ...]:
        return tuple(
            Symbol(place.id(name), place.path, entry.kind, self._type(place, entry, depth), entry.is_function)
            for place, entry in self.declared(package, name)
        )

    def _type(self, place: Place, entry: Declared, depth: int) -> Type:
        if entry.kind == "type":
            return t.Denotes(Named(place.package, entry.name))
        if depth > MAX_CHAIN:
            return t.Denotes(t.UNKNOWN) if entry.kind == "alias" else t.UNKNOWN
        typer = self.typer(place, depth + 1)
        variables, written = typer.introduce(entry.variables), typer.denoted(entry.type)
        if entry.kind == "alias":  # with parameters, it is a function from types to a type
            return t.Denotes(t.Func((), (written,), False, variables) if variables else written)
        if type(written) is t.Func and variables:
            return replace(written, variables=variables)
        if entry.type and not (written == t.STRING and entry.kind == "const" and entry.value):  # whose text we want
            return written
        value = typer.value(entry.value) if entry.value else t.UNKNOWN
        if entry.position >= 0:
            value = t.spread(value, entry.position + 2)[entry.position]
        return value if entry.kind == "const" and not entry.type else t.settled(value)

    def _variables(self, package: Package, name: str) -> tuple[t.Variable, ...]:
        found = self.declared(package, name)
        return next((self.typer(place, 1).introduce(entry.variables) for place, entry in found), ())

    def _definitions(self, named: Named) -> tuple[Type, ...]:
        """What a type is defined as, in each of its variants, with the ids of its members."""
        return tuple(
            _with_ids(self._instantiated(place, entry, named), place.id(named.name))
            for place, entry in self.declared(named.package, named.name)
            if entry.kind == "type"
        )

    def _methods(self, named: Named) -> tuple[tuple[t.Field, bool], ...]:
        """Each with whether its receiver is a pointer. Some may be declared on an alias of the type."""
        aliases = () if named.package.is_library else self.declared(named.package, declared.ALIASES + named.name)
        return tuple(
            (
                t.Field(entry.name, self._instantiated(place, entry, named), place.id(f"{name}.{entry.name}")),
                entry.kind == "pointer method",
            )
            for name in dict.fromkeys((named.name, *(entry.name for _, entry in aliases)))
            for place, entry in self.declared(named.package, name + declared.METHODS)
        )

    def _instantiated(self, place: Place, entry: Declared, named: Named) -> Type:
        typer = self.typer(place, 1)
        if entry.variables:
            arguments = named.arguments or self.variables(named.package, named.name)
            typer.slots.update(enumerate(map(t.Denotes, arguments)))
        return typer.denoted(entry.type)


def _with_ids(defined: Type, holder: str) -> Type:
    def placed(field: t.Field) -> t.Field:
        id = holder if field.is_embedded else f"{holder}.{field.name}"
        return replace(field, id=id) if holder and field.name != "_" else field

    if type(defined) is t.Record:
        return t.Record(tuple(map(placed, defined.fields)))
    return replace(defined, methods=tuple(map(placed, defined.methods))) if type(defined) is t.Interface else defined
