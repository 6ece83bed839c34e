"""What a Go use needs in order to compile. Each claim is kept as JSON in `Dangling.name`, so evidence holds it too."""

from collections.abc import Sequence
from typing import Final, NamedTuple, TypeAlias

import msgspec

from aftershock.languages.common.resolve.binding import Claim, Lost, Unmet, key_in
from aftershock.languages.go.lower import declared
from aftershock.languages.go.project.constraints import Build, named_platform
from aftershock.languages.go.resolve import inference
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.members import Members
from aftershock.languages.go.resolve.types import Named, Package, Type
from aftershock.model.graph import Dangling, module_id
from aftershock.model.paths import dirname


class Variant(NamedTuple):
    id: str
    type: Type

    @property
    def path(self) -> str:
        return self.id.rpartition("::")[0]


class Exists(Claim[Members], frozen=True):
    """A package or a type has a name. For the name "", a package has a file."""

    holder: Package | Named
    name: str

    @property
    def package(self) -> Package:
        return self.holder.package if isinstance(self.holder, Named) else self.holder

    @property
    def subject(self) -> str:
        return f"Exists {self.name}"

    def variants(self, members: Members) -> list[Variant]:
        packages, holder = members.packages, self.holder
        if isinstance(holder, Named):
            return [Variant(each.id, each.type) for each in members.table(holder).named.get(self.name, ()) if each.id]
        if not self.name:
            files = packages.files(holder.folder)
            return [Variant(module_id(path), t.UNKNOWN) for path, _ in files if not path.endswith("_test.go")]
        package = holder if holder.name else packages.in_folder(holder.folder)
        return [Variant(each.id, each.type) for each in packages.symbols(package, self.name, 0)] if package else []

    def lost(self, base: Members, path: str) -> Sequence[Lost]:
        return _first(self.variants(base))

    def unmet(self, head: Members, path: str) -> Unmet | None:
        if not self.package.name:  # its import is reported
            return None
        name, folder = f"{self.holder.name}.{self.name}", self.package.folder
        generators = head.packages.declarations.find(key_in(folder, declared.GENERATES), bool)
        doubt = f"the `go:generate` line of {generators[0][0]} makes it" if generators else ""
        return Unmet(name, f"uses {name}, which does not exist", doubt, folder)


class Imports(Claim[Members], frozen=True):
    """An import leads to a package, which has `name` if one is given."""

    specifier: str
    name: str

    @property
    def subject(self) -> str:
        return f"import {self.specifier.rpartition('/')[2]}"

    def lost(self, base: Members, path: str) -> Sequence[Lost]:
        packages = base.packages
        package = packages.imported(path, self.specifier) if packages.declarations.settings(path) else None
        if package and self.name:
            return Exists(package, self.name).lost(base, path)
        return [Lost(module_id(first)) for first, _ in packages.files(package.folder)[:1]] if package else ()

    def unmet(self, head: Members, path: str) -> Unmet | None:
        folder = head.packages.own_folder(path, self.specifier)
        reason = f"imports {self.specifier}, which does not exist"
        return None if self.name else Unmet(self.specifier, reason, "", folder)


class Built(Claim[Members], frozen=True):
    """A build takes a file that declares a name."""

    name: Exists
    build: Build

    @property
    def subject(self) -> str:
        return f"Built {self.name.name}"

    def lost(self, base: Members, path: str) -> Sequence[Lost]:
        packages = base.packages
        found = next((it for it in self.name.variants(base) if packages.is_built_with(it.path, path, self.build)), None)
        if found is None:
            return ()
        # A package with files for other systems, and none for this one, may never have been built for it.
        special = [other for other, _ in packages.files(dirname(found.path)) if named_platform(other)[0]]
        is_foreign = special and not any(packages.is_built(other, self.build) for other in special)
        doubt = f"it is never built for {self.build}" if is_foreign else ""
        return [Lost(found.id, f"is not built for {self.build} any more", doubt)]

    def unmet(self, head: Members, path: str) -> Unmet | None:
        found = self.name.variants(head)
        if not found or self.doubt(head, path):
            return None
        homes = (each.path for each in found if not each.path.endswith("_test.go"))
        other = next((build for home in homes for build in head.packages.builds(home)), None)
        doubt = f"it is only ever built for {other}" if other and "ignore" not in other.tags else ""
        id = found[0].id
        return Unmet(id, f"uses {id.removesuffix('::<module>')}, which is not built for {self.build}", doubt)

    def doubt(self, head: Members, path: str) -> str:
        return _about_build(head, path, self.build)


class Takes(Claim[Members], frozen=True):
    """A function accepts these arguments."""

    function: Exists
    arguments: tuple[Type, ...]
    spreads: bool
    build: Build | None = None
    """Set if the claim is about the variants of that build alone."""

    @property
    def subject(self) -> str:
        return f"Takes {self.function.name}"

    def variants(self, members: Members) -> list[Variant]:
        found = self.function.variants(members)
        return [each for each in found if not self.build or members.packages.is_built(each.path, self.build)]

    def fitting(self, members: Members) -> list[Variant]:
        found = self.variants(members)
        return [it for it in found if inference.accepts(members, it.type, self.arguments, spreads=self.spreads)]

    def lost(self, base: Members, path: str) -> Sequence[Lost]:
        return _first(self.fitting(base), "now takes other arguments")

    def unmet(self, head: Members, path: str) -> Unmet | None:
        return _miscalled(self.function.variants(head), "takes other arguments")

    def doubt(self, head: Members, path: str) -> str:
        return _about_build(head, path, self.build)


class Gives(Claim[Members], frozen=True):
    """A function has so many results."""

    function: Exists
    count: int

    @property
    def subject(self) -> str:
        return f"Gives {self.function.name}"

    def lost(self, base: Members, path: str) -> Sequence[Lost]:
        found = [each for each in self.function.variants(base) if inference.gives(base, each.type, self.count)]
        return _first(found, "now gives another number of results")

    def unmet(self, head: Members, path: str) -> Unmet | None:
        return _miscalled(self.function.variants(head), "gives another number of results")


class Satisfies(Claim[Members], frozen=True):
    value: Type
    """A named type, or a pointer to one."""
    interface: Named

    @property
    def subject(self) -> str:
        return f"Satisfies {self.interface.name}"

    def lost(self, base: Members, path: str) -> Sequence[Lost]:
        held = base.packages.definitions(self.interface) and base.satisfies(self.value, self.interface)
        return (
            _first(_type_name(self.value).variants(base), f"no longer satisfies {self.interface.name}") if held else ()
        )

    def unmet(self, head: Members, path: str) -> Unmet | None:
        name = _type_name(self.value).name
        return Unmet(name, f"uses {name} as a {self.interface.name}, which it does not satisfy")


class Fills(Claim[Members], frozen=True):
    """A literal without keys gives each field of its struct."""

    struct: Named
    count: int

    @property
    def subject(self) -> str:
        return f"Fills {self.struct.name}"

    def lost(self, base: Members, path: str) -> Sequence[Lost]:
        shape = base.underlying(self.struct)
        held = type(shape) is t.Record and len(shape.fields) == self.count
        return _first(_type_name(self.struct).variants(base), "now has another number of fields") if held else ()

    def unmet(self, head: Members, path: str) -> Unmet | None:
        return Unmet(self.struct.name, f"gives {self.struct.name} another number of fields than it has")


Spelled: TypeAlias = Exists | Built | Takes | Gives | Satisfies | Fills

_decode: Final = msgspec.json.Decoder(Spelled).decode


def spelled(claim: Spelled) -> str:
    return msgspec.json.encode(claim).decode()


def of(use: Dangling) -> Claim[Members]:
    return Imports(use.specifier, use.name) if use.specifier else _decode(use.name)


def _type_name(of: Type) -> Exists:
    named = t.pointee(of)
    assert type(named) is Named
    return Exists(named.package, named.name)


def _first(found: Sequence[Variant], fate: str = "") -> list[Lost]:
    return [Lost(each.id, fate) for each in found[:1]]


def _miscalled(found: Sequence[Variant], fault: str) -> Unmet | None:
    return Unmet(found[0].id, f"calls {found[0].id}, which {fault}") if found else None


def _about_build(head: Members, path: str, build: Build | None) -> str:
    """A file may never be compiled for any build but its likeliest."""
    return f"it is never built for {build}" if build and build != head.packages.builds(path)[0] else ""
