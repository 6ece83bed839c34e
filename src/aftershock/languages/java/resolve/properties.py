"""The properties of classes, which frameworks name in strings: `owner.lastName` for a field, or for `getLastName`.

A path is followed by declared types, with their type arguments, and ends without a word at an outside class. Each step
is an edge. A step that is missing is a claim, so that the base can say what it meant. We err towards finding one.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Final, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from aftershock.languages.common.lower.classes import CONSTRUCTOR, Annotated, ClassInfo, Is, MethodInfo
from aftershock.languages.common.lower.tree import WILDCARD, Written
from aftershock.languages.common.resolve.binding import Claim, Lost, Unmet
from aftershock.languages.common.resolve.nominal.members import Members
from aftershock.languages.common.resolve.nominal.types import UNKNOWN, Class, Type, bounds, substituted
from aftershock.languages.common.resolve.uses import Uses

CLAIM: Final = "property "
"""Starts the specifier of such a claim, which goes on with its `Need`."""

_WORD_START: Final = re.compile(r"(?<=.)(?=[A-Z])")
_MAX_NAME: Final = 300


class Access(IntEnum):
    FIELD = 0  # a field that is stored, whatever its visibility; any member, in a class that is stored by its getters
    READ = 1  # a getter or a public field
    WRITE = 2  # a setter or a public field; any member, in a class that is made by a constructor or a builder
    ANY = 3


class Need(Struct, frozen=True, array_like=True, omit_defaults=True):
    """What a framework asks of the classes along a path."""

    access: Access
    enters_collections: bool = False
    """Whether a step after a collection is one of its items'."""
    is_joined: bool = False
    """Whether a name may be several steps, as `OwnerLastName` is. The longest start that is a property comes first."""
    takes_subclasses: bool = False
    is_guess: bool = False
    """Whether the name is known to be a property only if the base had it."""
    doubt: str = ""


class Property(NamedTuple):
    ids: list[str]
    type: Type
    rest: str = ""
    """What is left of a joined name."""


def follow(members: Members, uses: Uses, start: Type, path: Sequence[str], need: Need, line: int) -> Type:
    """Record the use of a path, and give the type at its end."""
    pending, type = [*reversed(path)], start
    while pending:
        name, on = pending.pop(), bounds(type)[0]
        if not on.of.path or not name.isidentifier() or len(name) > _MAX_NAME:
            return UNKNOWN
        if (found := find(members, on, name, need)) is None:
            if doubt := need.doubt or _why_open(members, type, need):
                need = replace(need, doubt=doubt, is_guess=True)
            uses.dangle(on.of.name, name, line, CLAIM + msgspec.json.encode(need).decode())
            return UNKNOWN
        for id in found.ids:
            uses.edge(id, "references", line, "inferred")
        pending += [found.rest] if found.rest else []
        type = found.type
        if need.enters_collections and not type.of.path and not type.variable and len(type.args) == 1:
            type = type.args[0]
    return type


def find(members: Members, on: Type, name: str, need: Need) -> Property | None:
    ends = [it.start() for it in _WORD_START.finditer(name)] if need.is_joined else []
    kinds = [on, *(map(members.own_type, members.below(on.of)) if need.takes_subclasses else ())]
    for end in (len(name), *reversed(ends)):
        for spelled in dict.fromkeys((name[0].lower() + name[1:end], name[:end]) if need.is_joined else (name,)):
            for kind in kinds:
                if found := [*_members_for(members, kind, spelled, need.access)]:
                    return Property([id for id, _ in found], found[0][1], name[end:])
    return None


def _members_for(members: Members, on: Type, name: str, access: Access) -> Iterator[tuple[str, Type]]:
    """Those that give access to a property, each with the property's type."""
    stem, bindings = name[0].upper() + name[1:], members.bindings(on)
    if access is Access.FIELD and any(_has_stored_getters(each.info) for each in members.ancestry(on.of)):
        access = Access.ANY
    is_filled = access is Access.ANY or (access is Access.WRITE and _is_built(members, on.of))

    def methods(count: int, *names: str) -> Iterator[tuple[str, Type]]:
        for each in (it for title in dict.fromkeys(names) for it in members.methods(on.of, title)):
            if not each.owner.path:  # we may know only its name
                yield on.of.id, UNKNOWN
            elif len(each.parameters) == count and not each.info.flags & Is.PRIVATE:
                yield each.id, substituted((*each.parameters, each.returns)[0], bindings)

    if access is not Access.FIELD:
        getters = methods(0, f"get{stem}", f"is{stem}", f"get{name}", name)
        # A collection can be filled through its getter.
        yield from (it for it in getters if access is Access.READ or is_filled or it[1].args)
    if access in (Access.WRITE, Access.ANY):
        yield from methods(1, f"set{stem}", f"set{name}", f"add{stem}", name)
    for owner, seen in members.ancestry(on.of).items():
        field = owner.info.fields.get(name)
        if field and (_is_stored(field) if access is Access.FIELD else is_filled or field.flags & Is.PUBLIC):
            type = substituted(members.classes.type(owner, field.type), members.bindings(seen))
            yield owner.id_of(field), substituted(type, bindings)
    for method, written in _arguments(members, on.of, name) if is_filled else ():
        yield on.of.id_of(method), members.classes.type(on.of, written)


def _is_stored(field: Annotated) -> bool:
    return not field.flags & Is.STATIC and not field.annotation("Transient")


def _has_stored_getters(info: ClassInfo) -> bool:
    return any(each.annotation("Id", "EmbeddedId", "Access") for each in (info, *info.all_methods()))


def _is_built(members: Members, cls: Class) -> bool:
    has_arguments = any(each.parameters for each in cls.info.methods.get(CONSTRUCTOR, ()))
    return bool(has_arguments or cls.info.nested or cls.info.flags & Is.ABSTRACT or members.methods(cls, "builder"))


def _arguments(members: Members, cls: Class, name: str) -> Iterator[tuple[MethodInfo, Written]]:
    """The constructors and the methods of builders that take a property."""
    for each in cls.info.methods.get(CONSTRUCTOR, ()):
        if name in each.names:
            yield each, each.parameters[each.names.index(name)]
    for builder in filter(None, (members.classes.member_class(cls, each) for each in cls.info.nested)):
        for title in (name, f"set{name[0].upper()}{name[1:]}"):
            yield from ((each, Written(WILDCARD)) for each in builder.info.methods.get(title, ()) if each.parameters)


def _why_open(members: Members, type: Type, need: Need) -> str:
    """Why a value may have a property that its class is not seen to have."""
    cls, classes = bounds(type)[0].of, members.classes
    line = members.ancestry(cls)
    if type.variable or any(classes.is_ambiguous(each, cls.path) for each in line):
        return "the value is of another class"
    has_unread_fields = any(
        classes.declarations.is_partial(it.path) or (it.info.flags & Is.EXTENDS and not classes.parents(it)[0].path)
        for it in line
        if it.path
    )
    is_open = has_unread_fields or (need.access is not Access.FIELD and not members.is_closed(cls))
    return f"{cls.simple} gets it from code that is not read" if is_open else ""


class HasProperty(Claim[Members], frozen=True):
    holder: str
    """A class's full name."""
    name: str
    need: Need

    @classmethod
    def of(cls, holder: str, name: str, specifier: str) -> "HasProperty":
        return cls(holder, name, msgspec.json.decode(specifier.removeprefix(CLAIM), type=Need))

    @property
    def subject(self) -> str:
        return CLAIM + self.name

    def lost(self, base: Members, path: str) -> Sequence[Lost]:
        cls = base.classes.find(self.holder, path)
        found = cls and find(base, base.own_type(cls), self.name, self.need)
        return [Lost(found.ids[0], f"no longer gives the property {self._title}", self.need.doubt)] if found else ()

    def unmet(self, head: Members, path: str) -> Unmet | None:
        if self.need.is_guess or (cls := head.classes.find(self.holder, path)) is None:
            return None
        return Unmet(f"{cls.id}.{self._title}", f"names the property {self._title}, which {cls.id} does not have")

    @property
    def _title(self) -> str:
        return self.name[0].lower() + self.name[1:] if self.need.is_joined else self.name
