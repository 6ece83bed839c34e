"""What a class inherits, which members it has, and which classes override them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Final

from aftershock.languages.common.topics import HOLE
from aftershock.languages.java.lower import declared
from aftershock.languages.java.lower.declared import CONSTRUCTOR, QUOTE, Is, MethodInfo, Text, Written
from aftershock.languages.java.resolve import library
from aftershock.languages.java.resolve.names import Names
from aftershock.languages.java.resolve.types import ANY, BOXES, UNKNOWN, Class, Field, Method, Type, bounds, substituted

Overrider = tuple[Class, MethodInfo]

_NOT_VIRTUAL: Final = Is.STATIC | Is.PRIVATE
_LONGEST_TEXT: Final = 500


class Members:
    def __init__(self, names: Names) -> None:
        self.names = names
        remembered = names.declarations.remembered
        self.own_type: Callable[[Class], Type] = remembered(self._own_type, UNKNOWN)
        self.ancestry: Callable[[Class], Mapping[Class, Type]] = remembered(self._ancestry, {})
        """Itself and all above it in the order of lookup, each in terms of its own type variables."""
        self.methods: Callable[[Class, str], Sequence[Method]] = remembered(self._methods, ())
        self.field: Callable[[Class, str], Field | None] = remembered(self._field, None)
        self.functional: Callable[[Class], Method | None] = remembered(self._functional, None)
        """The method that a lambda stands for."""
        self.is_closed: Callable[[Class], bool] = remembered(self._is_closed, False)
        """Whether all its methods are known."""
        self.below: Callable[[Class], Sequence[Class]] = remembered(self._below, ())
        self.overriders: Callable[[Class], Mapping[str, Sequence[Overrider]]] = remembered(self._overriders, {})
        """By name, the methods that a subclass has in place of its own."""
        self._children: Callable[[Class], Sequence[Class]] = remembered(self._find_children, ())
        self._constant: Callable[[Class, str], str] = remembered(self._find_constant, HOLE)

    def bindings(self, type: Type) -> dict[str, Type]:
        """What its class's type variables stand for. One that is left open stands for its bound."""
        count = len(type.of.info.variables)
        if not count and not type.args:
            return {}
        found = {}
        if len(type.args) > count and (outer := self.names.outer_of(type.of)):
            found = self.bindings(Type(outer, type.args[count : count + len(outer.info.variables)]))
        for at, variable in enumerate(self.own_type(type.of).args):
            given = type.args[at] if at < len(type.args) else ANY
            if given.of is ANY.of or given.of is UNKNOWN.of:
                bound = Type(bounds(variable)[0].of)
                given = bound if bound.of.path else given
            found[variable.variable] = given
        return found

    def viewed_as(self, type: Type, cls: Class) -> Type | None:
        for each in bounds(type):
            if each.of is cls:
                return each
            if above := self.ancestry(each.of).get(cls):
                return substituted(above, self.bindings(each))
        return None

    def superclass(self, cls: Class) -> Type:
        found = (type for each, type in self.ancestry(cls).items() if each is not cls)
        return next(found, Type(self.names.object))

    def boxed(self, type: Type) -> Type:
        box = BOXES.get(type.of.name)
        return Type(library.outside(f"java.lang.{box}")) if box else type

    def text(self, cls: Class, text: Text) -> str:
        """With its constants filled in, and `HOLE` for what is not known."""
        return "".join(part[1:] if part[:1] == QUOTE else self._constant(cls, part) for part in text)[:_LONGEST_TEXT]

    def visible_field(self, cls: Class, name: str) -> Field | None:
        """What a bare name means inside a class."""
        found = next(filter(None, (self.field(each, name) for each in self.names.around(cls))), None)
        return found or self.imported_field(cls, name)

    def imported_field(self, cls: Class, name: str) -> Field | None:
        fields = (self.field(owner, name) for owner in self.static_sources(cls, name))
        return next((each for each in fields if each and each.info.flags & Is.STATIC), None)

    def static_sources(self, cls: Class, name: str) -> list[Class]:
        imports = self.names.imports(cls)
        return [
            self.names.full(owner, cls.path) for owner in (*imports.statics.get(name, ()), *imports.static_wildcards)
        ]

    def is_repository(self, cls: Class) -> bool:
        """Whether Spring Data implements it."""
        above = self.ancestry(cls) if cls.info.flags & Is.INTERFACE else ()
        return any(not each.path and each.simple.endswith("Repository") for each in above)

    def fragments(self, cls: Class) -> list[Class]:
        """The classes to which Spring Data passes some of a repository's calls."""
        above = [each for each in self.ancestry(cls) if each.path] if self.is_repository(cls) else []
        return [*dict.fromkeys(each for owner in above for each in self.below(owner) if each.simple.endswith("Impl"))]

    def _find_constant(self, cls: Class, name: str) -> str:
        owner, _, simple = name.rpartition(".")
        found = self.field(self.names.named(cls, owner), simple) if owner else self.visible_field(cls, simple)
        return self.text(found.owner, found.info.text) if found and found.info.text else HOLE

    def _own_type(self, cls: Class) -> Type:
        return Type(cls, tuple(self.names.type(cls, Written(each.name)) for each in cls.info.variables))

    def _ancestry(self, cls: Class) -> dict[Class, Type]:
        names, own = self.names, self.own_type(cls)
        found = {cls: own}
        for at, parent in enumerate(names.parents(cls)):
            written = cls.info.parents[at].args if at < len(cls.info.parents) else None
            args = (own,) if written is None else tuple(names.type(cls, each) for each in written)
            bindings = self.bindings(Type(parent, args))
            for above, type in self.ancestry(parent).items():
                if above is not cls:
                    # A shared ancestor moves behind all that extend it.
                    found[above] = found.pop(above) if above in found else substituted(type, bindings)
        if cls is not names.object:
            found[names.object] = found.pop(names.object, Type(names.object))

        def rank(each: Class) -> tuple[bool, bool]:
            """Classes come first. Where two interfaces declare a method, ours is the one that can change."""
            is_late = bool((each.info.flags | cls.info.flags) & Is.INTERFACE)
            return is_late, is_late and not each.path

        return {each: found[each] for each in sorted(found, key=rank)}

    def _methods(self, cls: Class, name: str) -> list[Method]:
        found, type_of = [], self.names.type
        for owner, type in self.ancestry(cls).items():
            for info in owner.info.methods.get(name, ()) if owner is cls or name != CONSTRUCTOR else ():
                if owner is not cls and owner.path and owner.info.flags & Is.INTERFACE and info.flags & Is.STATIC:
                    continue
                bindings = {} if owner is cls else self.bindings(type)
                written = (*info.parameters, info.returns)
                *parameters, returns = (substituted(type_of(owner, it, info.variables), bindings) for it in written)
                variables = tuple(type_of(owner, Written(each.name), info.variables) for each in info.variables)
                found.append(Method(owner, info, variables, tuple(parameters), returns))
        return found

    def _field(self, cls: Class, name: str) -> Field | None:
        for owner, type in self.ancestry(cls).items():
            if info := owner.info.fields.get(name):
                if info.flags & Is.PRIVATE and owner.top != cls.top:
                    continue
                bindings = {} if owner is cls else self.bindings(type)
                return Field(owner, info, substituted(self.names.type(owner, info.type), bindings))
        return None

    def _functional(self, cls: Class) -> Method | None:
        defaults = {*self.names.object.info.methods} - {"clone"}
        for owner in self.ancestry(cls) if cls.info.flags & Is.INTERFACE else ():
            for name, overloads in owner.info.methods.items():
                for info in overloads:
                    if (info.flags & Is.ABSTRACT or library.is_functional(owner)) and name not in defaults:
                        return next((each for each in self.methods(cls, name) if each.info is info), None)
            defaults |= {*owner.info.methods} if owner.path else set()
        return None

    def _is_closed(self, cls: Class) -> bool:
        is_partial = self.names.declarations.is_partial
        return not any(
            each.info.flags & Is.OPEN or (each.path and is_partial(each.path)) for each in self.ancestry(cls)
        )

    def _find_children(self, cls: Class) -> list[Class]:
        return [each for each in self.names.listed(declared.EXTENDS + cls.simple) if cls in self.names.parents(each)]

    def _below(self, cls: Class) -> list[Class]:
        found, seen = [cls], {cls}
        for each in found:
            fresh = [child for child in self._children(each) if child not in seen]
            seen.update(fresh)
            found += fresh
        return found[1:]

    def _overriders(self, cls: Class) -> dict[str, list[Overrider]]:
        below = self.below(cls)
        found: dict[str, list[Overrider]] = defaultdict(list)
        for owner in dict.fromkeys((*below, *self.fragments(cls))):
            for name, overloads in owner.info.methods.items():
                found[name] += [(owner, info) for info in overloads if not info.flags & _NOT_VIRTUAL]
        if cls.info.flags & Is.INTERFACE:
            self._add_inherited(cls, below, found)
        return dict(found)

    def _add_inherited(self, cls: Class, below: Sequence[Class], found: dict[str, list[Overrider]]) -> None:
        """A class may implement an interface by a method that it inherits from one that does not."""
        related = {*below, *self.ancestry(cls)}
        wanted = {name for each in self.ancestry(cls) for name in each.info.methods} - {CONSTRUCTOR}
        for heir in below:
            if any(each.path and each not in related for each in self.names.parents(heir)):
                line = [each for each in self.ancestry(heir) if each.path and not each.info.flags & Is.INTERFACE]
                for name in sorted(wanted):
                    nearer: list[MethodInfo] = []
                    for owner in line:
                        for info in owner.info.methods.get(name, ()):
                            if (
                                owner not in related
                                and not info.flags & _NOT_VIRTUAL
                                and not any(map(info.matches, nearer))
                            ):
                                found[name].append((owner, info))
                        nearer += owner.info.methods.get(name, ())
