"""What a class inherits, which members it has, and which classes override them."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from aftershock.languages.common.lower.classes import CONSTRUCTOR, NOT_VIRTUAL, QUOTE, Is, MethodInfo, Text, shortened
from aftershock.languages.common.lower.tree import Written
from aftershock.languages.common.resolve.nominal import index
from aftershock.languages.common.resolve.nominal.classes import Classes
from aftershock.languages.common.resolve.nominal.types import (
    ANY,
    UNKNOWN,
    Class,
    Field,
    Method,
    Type,
    bounds,
    substituted,
)
from aftershock.languages.common.resolve.uses import beside_guess
from aftershock.model.graph.traversal import breadth_first, grouped
from aftershock.model.wiring.text import HOLE


class Members:
    def __init__(self, classes: Classes) -> None:
        self.classes = classes
        remembered = classes.declarations.remembered
        self.own_type = remembered(self._own_type, UNKNOWN)
        self.ancestry = remembered(self._ancestry, {})
        """Itself and all above it in the order of lookup, each in terms of its own type variables."""
        self.ancestors_that = remembered(self._ancestors_that, ())
        """Those of its ancestry that pass a test, which is part of the question, so must be no fresh lambda."""
        self.methods = remembered(self._methods, ())
        self.field = remembered(self._field, None)
        self.functional = remembered(self._functional, None)
        """The method that a lambda stands for."""
        self.is_closed = remembered(self._is_closed, False)
        """Whether all its methods are known."""
        self.below = remembered(self._below, ())
        self.overrides = remembered(self._overrides, ())
        """The methods of a name that a subclass has in place of its own, each after its id."""
        self.beside_guess = remembered(self._beside_guess, None)
        self._borrowed = remembered(self._find_borrowed, {})
        self._children = remembered(self._find_children, ())
        self._constant = remembered(self._find_constant, HOLE)

    def bindings(self, type: Type) -> dict[str, Type]:
        """What its class's type variables stand for. One that is left open stands for its bound."""
        count = len(type.of.info.variables)
        if not count and not type.args:
            return {}
        found = {}
        if len(type.args) > count and (outer := self.classes.outer_of(type.of)):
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
        return next(found, Type(self.classes.root))

    def has(self, cls: Class, name: str) -> bool:
        return bool(self.field(cls, name) or self.methods(cls, name))

    def accessible(self, cls: Class, name: str, path: str) -> list[Method]:
        return [it for it in self.methods(cls, name) if not it.info.flags & Is.PRIVATE or it.owner.path == path]

    def text(self, cls: Class, text: Text) -> str:
        """With its constants filled in, and `HOLE` for what is not known."""
        return shortened("".join(part[1:] if part[:1] == QUOTE else self._constant(cls, part) for part in text))

    def visible_field(self, cls: Class, name: str) -> Field | None:
        """What a bare name means inside a class."""
        found = next(filter(None, (self.field(each, name) for each in self.classes.around(cls))), None)
        return found or self.imported_field(cls, name)

    def imported_field(self, cls: Class, name: str) -> Field | None:
        fields = (self.field(owner, name) for owner in self.static_sources(cls, name))
        return next((each for each in fields if each and each.info.flags & Is.STATIC), None)

    def static_sources(self, cls: Class, name: str) -> list[Class]:
        imports = self.classes.imports(cls)
        return [
            self.classes.full(owner, cls.path) for owner in (*imports.statics.get(name, ()), *imports.static_wildcards)
        ]

    def unimplemented(self, cls: Class) -> Iterator[tuple[str, str]]:
        """As `left_abstract`, if the class may leave nothing so. An enum's constants may have bodies."""
        if not cls.info.flags & Is.ABSTRACT and not (cls.info.flags & Is.ENUM and self.below(cls)):
            yield from self.left_abstract(cls)

    def left_abstract(self, cls: Class) -> Iterator[tuple[str, str]]:
        """The id and the name of each of the repository's abstract methods that nothing in its ancestry implements."""
        ancestry = self.ancestry(cls)
        for owner in self.ancestors_that(cls, _declares_abstract):
            for name, overloads in owner.info.methods.items():
                for info in (each for each in overloads if each.flags & Is.ABSTRACT):
                    if not any(_implements(it, info) for each in ancestry for it in each.info.methods.get(name, ())):
                        yield owner.id_of(info), name

    def _find_constant(self, cls: Class, name: str) -> str:
        owner, _, simple = name.rpartition(".")
        found = self.field(self.classes.named(cls, owner), simple) if owner else self.visible_field(cls, simple)
        return self.text(found.owner, found.info.text) if found and found.info.text else HOLE

    def _own_type(self, cls: Class) -> Type:
        return Type(cls, tuple(self.classes.type(cls, Written(each.name)) for each in cls.info.variables))

    def _ancestry(self, cls: Class) -> dict[Class, Type]:
        classes, own = self.classes, self.own_type(cls)
        found = {cls: own}
        for at, parent in enumerate(classes.parents(cls)):
            written = cls.info.parents[at].args if at < len(cls.info.parents) else None
            args = (own,) if written is None else tuple(classes.type(cls, each) for each in written)
            bindings = self.bindings(Type(parent, args))
            if not bindings and self._only_extends(cls, parent):
                return found | self.ancestry(parent)
            unknown = {parent: Type(parent, args)} if parent.is_opaque else {}  # it has no variables to bind
            for above, type in (self.ancestry(parent) | unknown).items():
                if above is not cls:
                    # A shared ancestor moves behind all that extend it.
                    found[above] = found.pop(above) if above in found else substituted(type, bindings)
        if cls is not classes.root:
            found[classes.root] = found.pop(classes.root, Type(classes.root))

        def rank(each: Class) -> tuple[bool, bool]:
            """Classes come first. Where two interfaces declare a method, ours is the one that can change."""
            is_late = bool((each.info.flags | cls.info.flags) & Is.INTERFACE)
            return is_late, is_late and not each.path

        return {each: found[each] for each in sorted(found, key=rank)}

    def _only_extends(self, cls: Class, parent: Class) -> bool:
        """Whether all that is above a class is its parent's ancestry, in the same order."""
        if not parent.path or (cls.info.flags | parent.info.flags) & Is.INTERFACE or len(self.classes.parents(cls)) > 1:
            return False
        above = self.ancestry(parent)
        return parent in above and cls not in above  # or else they are in a cycle

    def _ancestors_that(self, cls: Class, test: Callable[[Class], bool]) -> Sequence[Class]:
        ancestry, parents = self.ancestry(cls), self.classes.parents(cls)
        if parents and self._only_extends(cls, parents[0]):
            above = self.ancestors_that(parents[0], test)
            return (cls, *above) if test(cls) else above
        return [*filter(test, ancestry)]

    def _methods(self, cls: Class, name: str) -> list[Method]:
        found, type_of = [], self.classes.type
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
                return Field(owner, info, substituted(self.classes.type(owner, info.type), bindings))
        return None

    def _functional(self, cls: Class) -> Method | None:
        defaults = {*self.classes.root.info.methods} - {"clone"}
        for owner in self.ancestry(cls) if cls.info.flags & Is.INTERFACE else ():
            for name, overloads in owner.info.methods.items():
                for info in overloads:
                    if (info.flags & Is.ABSTRACT or owner.info.flags & Is.FUNCTIONAL) and name not in defaults:
                        return next((each for each in self.methods(cls, name) if each.info is info), None)
            defaults |= {*owner.info.methods} if owner.path else set()
        return None

    def _is_closed(self, cls: Class) -> bool:
        return not self.ancestors_that(cls, self._is_open)

    def _is_open(self, cls: Class) -> bool:
        return bool(cls.info.flags & Is.OPEN or (cls.path and self.classes.declarations.is_partial(cls.path)))

    def _find_children(self, cls: Class) -> list[Class]:
        return [each for each in self.classes.listed(index.EXTENDS + cls.simple) if cls in self.classes.parents(each)]

    def _below(self, cls: Class) -> list[Class]:
        return [*breadth_first([cls], self._children)][1:]

    def _overrides(self, cls: Class, name: str) -> Sequence[tuple[str, MethodInfo]]:
        found = [(owner, it) for owner in self.below(cls) for it in owner.info.methods.get(name, ())]
        found += self._borrowed(cls).get(name, ()) if cls.info.flags & Is.INTERFACE else ()
        return [(owner.id_of(it), it) for owner, it in found if not it.flags & NOT_VIRTUAL]

    def _find_borrowed(self, cls: Class) -> Mapping[str, Sequence[tuple[Class, MethodInfo]]]:
        return grouped((name, (owner, it)) for owner, name, it in self._inherited(cls, self.below(cls)))

    def _beside_guess(self, cls: Class, name: str, shape: tuple[str, ...]) -> list[tuple[str, MethodInfo]] | None:
        """`shape` is that of the overload which is called."""

        def is_guessable(override: tuple[str, MethodInfo]) -> bool:
            id, info = override
            is_written = not info.flags & (Is.IMPLIED | Is.GENERATED)
            return is_written and not self.classes.declarations.is_test(id.partition("::")[0])

        called = next((it.info for it in self.methods(cls, name) if it.info.shape == shape), None)
        overrides = self.overrides(cls, name)
        return beside_guess([it for it in overrides if called and called.matches(it[1])], is_guessable)

    def _inherited(self, cls: Class, below: Sequence[Class]) -> Iterator[tuple[Class, str, MethodInfo]]:
        """A class may implement an interface by a method that it inherits from one that does not."""
        related = {*below, *self.ancestry(cls)}
        wanted = {name for each in self.ancestry(cls) for name in each.info.methods} - {CONSTRUCTOR}
        for heir in below:
            if any(each.path and each not in related for each in self.classes.parents(heir)):
                line = [each for each in self.ancestry(heir) if each.path and not each.info.flags & Is.INTERFACE]
                for name in sorted(wanted):
                    nearer: list[MethodInfo] = []
                    for owner in line:
                        own = owner.info.methods.get(name, ())
                        if owner not in related:
                            yield from ((owner, name, it) for it in own if not any(map(it.matches, nearer)))
                        nearer += own


def _declares_abstract(cls: Class) -> bool:
    return bool(cls.path) and any(it.flags & Is.ABSTRACT for it in cls.info.all_methods())


def _implements(method: MethodInfo, abstract: MethodInfo) -> bool:
    is_outside = not method.definition  # we may know only its name
    return is_outside or (not method.flags & (Is.ABSTRACT | NOT_VIRTUAL) and method.matches(abstract))
