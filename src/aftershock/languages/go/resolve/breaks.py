"""The uses that cannot compile at the head, and whether they did at the base.

A `Dangling` holds a claim that the head refutes, such as "this function takes two arguments". It is lost if the
base bears the claim out. Otherwise it may be a gap in our own knowledge, so only the plainest claims are certain.
"""

from collections.abc import Sequence
from typing import Final, TypeAlias

import msgspec
from msgspec import Struct

from aftershock.languages.common.resolve.binding import Lost, Unmet, key_in
from aftershock.languages.go.lower import nodes
from aftershock.languages.go.project.constraints import Build
from aftershock.languages.go.project.layout import folder_of
from aftershock.languages.go.project.platforms import named_platform
from aftershock.languages.go.resolve import inference
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.members import Members
from aftershock.languages.go.resolve.packages import Packages
from aftershock.languages.go.resolve.types import Named, Package, Type
from aftershock.model.graph import module_id


class _Claim(Struct, frozen=True, array_like=True, tag=True):
    pass


class Exists(_Claim, frozen=True):
    holder: Package | Named
    name: str


class Takes(_Claim, frozen=True):
    function: Exists
    arguments: tuple[Type, ...]
    spreads: bool
    build: Build | None = None
    """Set if it is of the twins in that build alone."""


class Gives(_Claim, frozen=True):
    function: Exists
    count: int


class Satisfies(_Claim, frozen=True):
    value: Type
    interface: Named


class Fills(_Claim, frozen=True):
    """A literal without keys gives each field of its struct."""

    struct: Named
    count: int


class Built(_Claim, frozen=True):
    """A build takes a file that declares a name, or for the name "" any file of the package."""

    name: Exists
    build: Build


Claim: TypeAlias = Exists | Takes | Gives | Satisfies | Fills | Built

ONE_VALUE: Final = t.Variable("", t.ANY)
"""An argument of any type, but not a call with several results."""

_decode: Final = msgspec.json.Decoder(Claim).decode


def spelled(claim: Claim) -> str:
    return msgspec.json.encode(claim).decode()


def is_vague(of: Type) -> bool:
    return isinstance(of, t.Unknown | t.Outside | t.Either)


def takes(members: Members, function: Type, arguments: Sequence[Type], *, spreads: bool) -> bool:
    """False only if it certainly does not. Any twin may be the one that is meant."""
    shapes = [members.underlying(each) for each in t.choices(function)]
    return any(type(each) is not t.Func or _takes(members, each, arguments, spreads) for each in shapes)


def gives(members: Members, function: Type, count: int) -> bool:
    shapes = [members.underlying(each) for each in t.choices(function)]
    return any(type(each) is not t.Func or len(each.results) == count for each in shapes)


def _takes(members: Members, function: t.Func, arguments: Sequence[Type], spreads: bool) -> bool:
    if len(arguments) == 1 and is_vague(arguments[0]) and function.parameters:
        return True  # it may be a call with several results
    arguments = inference.flattened(arguments)
    wanted = inference.parameters_for(function, len(arguments), spreads=spreads)
    if len(wanted) != len(arguments) or (spreads and not function.variadic):
        return False
    return not any(_clashes(members, *pair) for pair in zip(wanted, arguments, strict=True))


def _clashes(members: Members, wanted: Type, had: Type) -> bool:
    shape = members.underlying(wanted)
    if {t.Variable, t.Either} & {type(wanted), type(had)} or isinstance(shape, t.Interface | t.Outside | t.Unknown):
        return False
    if type(had) is t.Basic and had.is_untyped:
        if type(shape) is not t.Basic:
            return had != t.NIL or type(shape) is t.Record
        return had.name != (shape.name if shape.name in ("string", "bool") else "number")
    if (type(wanted) is Named) != (type(had) is Named) and t.Basic not in (type(wanted), type(had)):
        return t.agree(shape, members.underlying(had)) is False
    return t.agree(wanted, had) is False


def has_any(packages: Packages, homes: Sequence[str], user: str, build: Build) -> bool:
    """Whether a file is built with any of some others. No importer gets a package's tests."""
    return any(
        packages.is_built(it, build) and (not it.endswith("_test.go") or folder_of(it) == folder_of(user))
        for it in homes
    )


def built_in(packages: Packages, twins: Sequence[tuple[str, Type]], build: Build) -> list[tuple[str, Type]]:
    return [(id, of) for id, of in twins if packages.is_built(id.rpartition("::")[0], build)]


def subject(text: str) -> str:
    claim = _decode(text)
    if isinstance(claim, Satisfies | Fills):
        return f"{type(claim).__name__} {(claim.interface if isinstance(claim, Satisfies) else claim.struct).name}"
    name = claim if isinstance(claim, Exists) else claim.name if isinstance(claim, Built) else claim.function
    return f"{type(claim).__name__} {name.name}"


def unmet(packages: Packages, members: Members, path: str, text: str) -> Unmet | None:
    """Asked of the head, about a claim that the base does not bear out either."""
    claim = _decode(text)
    if isinstance(claim, Satisfies):
        value = t.pointee(claim.value)
        assert type(value) is Named
        return Unmet(value.name, f"uses {value.name} as a {claim.interface.name}, which it does not satisfy")
    if isinstance(claim, Fills):
        return Unmet(claim.struct.name, f"gives {claim.struct.name} another number of fields than it has")
    if isinstance(claim, Exists):
        package = claim.holder.package if isinstance(claim.holder, Named) else claim.holder
        if not package.name:  # its import is reported
            return None
        name = f"{claim.holder.name}.{claim.name}"
        generators = packages.declarations.find(key_in(package.folder, nodes.GENERATES), bool)
        doubt = f"the `go:generate` line of {generators[0][0]} makes it" if generators else ""
        return Unmet(name, f"uses {name}, which does not exist", doubt, package.folder)
    ids = [id for id, _ in meanings(packages, members, claim.name if isinstance(claim, Built) else claim.function)]
    if not ids:
        return None
    if isinstance(claim, Built):
        if claim.build != packages.builds(path)[0]:
            return None
        homes = [id.rpartition("::")[0] for id in ids]
        other = next((it for home in homes if not home.endswith("_test.go") for it in packages.builds(home)), None)
        doubt = f"it is only ever built for {other}" if other and "ignore" not in other.tags else ""
        return Unmet(ids[0], f"uses {ids[0].removesuffix('::<module>')}, which is not built for {claim.build}", doubt)
    fault = "takes other arguments" if isinstance(claim, Takes) else "gives another number of results"
    return Unmet(ids[0], f"calls {ids[0]}, which {fault}")


def doubt(packages: Packages, path: str, text: str) -> str:
    claim = _decode(text)
    build = claim.build if isinstance(claim, Built | Takes) else None
    return f"it is never built for {build}" if build and build != packages.builds(path)[0] else ""


def lost(packages: Packages, members: Members, path: str, text: str) -> Sequence[Lost]:
    """Asked of the base: the definitions that bore a claim out."""
    claim = _decode(text)
    if isinstance(claim, Built):
        ids = [id for id, _ in meanings(packages, members, claim.name)]
        ids = [id for id in ids if has_any(packages, [id.rpartition("::")[0]], path, claim.build)]
        fate = f"is not built for {claim.build} any more"
        return [Lost(id, fate, _about_platform(packages, id.rpartition("::")[0], claim.build)) for id in ids[:1]]
    if isinstance(claim, Satisfies):
        holder = t.pointee(claim.value)
        is_known = type(holder) is Named and packages.definitions(claim.interface)
        if type(holder) is not Named or not is_known or members.satisfies(claim.value, claim.interface) is not True:
            return ()
        found = meanings(packages, members, Exists(holder.package, holder.name))
        return [Lost(id, f"no longer satisfies {claim.interface.name}") for id, _ in found[:1]]
    if isinstance(claim, Fills):
        shape = members.underlying(claim.struct)
        if type(shape) is not t.Record or len(shape.fields) != claim.count:
            return ()
        found = meanings(packages, members, Exists(claim.struct.package, claim.struct.name))
        return [Lost(id, "now has another number of fields") for id, _ in found[:1]]
    if isinstance(claim, Exists):
        return [Lost(id) for id, _ in meanings(packages, members, claim)[:1]]
    found = meanings(packages, members, claim.function)
    if isinstance(claim, Takes):
        found = built_in(packages, found, claim.build) if claim.build else found
        ids = [id for id, of in found if takes(members, of, claim.arguments, spreads=claim.spreads)]
        return [Lost(id, "now takes other arguments") for id in ids[:1]]
    return [Lost(id, "now gives another number of results") for id, of in found if gives(members, of, claim.count)][:1]


def _about_platform(packages: Packages, home: str, build: Build) -> str:
    """A package with files for other systems, and none for this one, may never have been built for it."""
    special = [path for path, _ in packages.files(folder_of(home)) if named_platform(path)[0]]
    is_foreign = special and not any(packages.is_built(path, build) for path in special)
    return f"it is never built for {build}" if is_foreign else ""


def meanings(packages: Packages, members: Members, claim: Exists) -> list[tuple[str, Type]]:
    if type(claim.holder) is Package and not claim.name:
        files = packages.files(claim.holder.folder)
        return [(module_id(path), t.UNKNOWN) for path, _ in files if not path.endswith("_test.go")]
    if type(claim.holder) is Named:
        return [(each.id, each.type) for each in members.table(claim.holder).named.get(claim.name, ()) if each.id]
    assert type(claim.holder) is Package
    package = claim.holder if claim.holder.name else packages.in_folder(claim.holder.folder)
    return [(each.id, each.type) for each in packages.symbols(package, claim.name, 0)] if package else []
