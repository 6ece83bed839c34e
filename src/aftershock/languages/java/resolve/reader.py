"""The part of reading a body that finds what its names mean: variables, fields and classes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

from aftershock.languages.java.lower.code import INFERRED, NOTHING, Code, Op, Tree
from aftershock.languages.java.lower.declared import Is, Written
from aftershock.languages.java.resolve.absence import Absence
from aftershock.languages.java.resolve.members import Members
from aftershock.languages.java.resolve.overloads import Overloads
from aftershock.languages.java.resolve.scope import Scope, Site
from aftershock.languages.java.resolve.types import (
    ANY,
    ARRAY_OF,
    INT,
    OUTSIDE,
    UNKNOWN,
    Class,
    Field,
    Type,
    bounds,
    is_primitive,
    is_vague,
    opaque,
    substituted,
)
from aftershock.languages.java.resolve.uses import Uses

_PACKAGE_ROOTS: Final = frozenset({"java", "javax", "jakarta", "com", "org", "net", "io"})


class Owner(NamedTuple):
    """What stands before a dot."""

    type: Type
    is_class: bool = False
    package: str = ""
    """Set for what is neither a value nor a class."""


class Reader(ABC):
    scope: Scope

    def __init__(self, members: Members, uses: Uses, code: Code, watch: Callable[[Site], None]) -> None:
        self.watch = watch
        self.members, self.names, self.uses, self.code = members, members.names, uses, code
        self.overloads = Overloads(members)
        self.absence = Absence(members, uses)

    @abstractmethod
    def read(self, tree: Tree, wanted: Type = UNKNOWN) -> Type:
        """Record what some code uses, and give its type. `wanted` is the type that its place asks for."""

    def type(self, index: int, line: int) -> Type:
        return UNKNOWN if index == INFERRED else self.written(self.code.types[index], line)

    def written(self, written: Written, line: int) -> Type:
        scope = self.scope
        type = self.names.type(scope.cls, written, scope.variables, scope.classes)
        self.note(written, type, line)
        return type

    def note(self, written: Written, type: Type, line: int) -> None:
        if type.variable or type is ANY:
            return
        self.uses.named(type.of, line)
        if type.of.path and not type.of.info.outer and written.simple == type.of.simple:
            self.absence.of_access(self.scope.cls, type.of, type.of.info, "", line)
        if not type.of.path and not type.of.info.package and written.name[:1].isalpha() and not is_primitive(type):
            self.watch(Site(self.scope, (Op.TYPE, INFERRED, line), type))
            self.absence.of_class(self.scope.cls, written.name, type.of, line)
        for inner, given in zip(written.args, type.args, strict=False):
            self.note(inner, given, line)

    def mention(self, type: Type, line: int) -> None:
        while type.of is ARRAY_OF:
            type = type.args[0]
        self.uses.member(type.of, type.of.info, "references", line)

    def owner(self, tree: Tree) -> Owner:
        if tree[0] == Op.NAME:
            return self._bare_owner(tree[1], tree[2])
        if tree[0] == Op.FIELD:
            return self._dotted_owner(self.owner(tree[1]), tree[2], tree[3])
        return Owner(self.read(tree), tree[0] == Op.TYPE)

    def name(self, tree: Tree, wanted: Type) -> Type:
        if found := self._variable(tree[1], tree[2]):
            return found
        self._lacks_variable(tree[1], tree[2])
        return UNKNOWN

    def access(self, tree: Tree, wanted: Type) -> Type:
        found = self._dotted_owner(self.owner(tree[1]), tree[2], tree[3], is_value=True)
        return OUTSIDE if found.package or found.is_class else found.type

    def field_of(self, type: Type, name: str, line: int) -> Type | None:
        for each in bounds(type):
            if found := self.members.field(each.of, name):
                return substituted(self._use(found, line), self.members.bindings(each))
        return None

    def enclosing(self, name: str) -> Class:
        """That of `Name.this`."""
        simple = name.rpartition(".")[2]
        named = (
            it.cls for it in self.scope.outwards() if it.cls.simple == simple and not it.cls.info.flags & Is.ANONYMOUS
        )
        return next(named, self.scope.cls)

    def _use(self, field: Field, line: int) -> Type:
        if field.info.definition != field.owner.info.definition:  # else it is no definition of its own
            self.uses.member(field.owner, field.info, "references", line)
        return field.type

    def _variable(self, name: str, line: int) -> Type | None:
        for scope in self.scope.outwards():
            if local := scope.locals.get(name):
                return local.type
            if field := self.members.field(scope.cls, name):
                return self._use(field, line)
        if field := self.members.imported_field(self.scope.cls, name):
            self.uses.named(field.owner, line)
            return self._use(field, line)
        return None

    def imported(self, name: str) -> None:
        """Note a bare name that no class of the repository has."""
        owners = self.names.imports(self.scope.cls).statics.get(name, ())
        self.uses.outside(f"{owners[0]}.{name}" if owners else name)

    def _lacks_variable(self, name: str, line: int) -> None:
        self.imported(name)
        self.watch(Site(self.scope, (Op.FIELD, None, name, line), UNKNOWN))
        self.absence.of_field(self.searched(name), name, line)

    def searched(self, name: str) -> Sequence[Class]:
        """The classes in which a bare name is looked for."""
        return [*(scope.cls for scope in self.scope.outwards()), *self.members.static_sources(self.scope.cls, name)]

    def _bare_owner(self, name: str, line: int) -> Owner:
        if found := self._variable(name, line):
            return Owner(found)
        cls = self.scope.cls
        if name in self.scope.classes or self.names.simple(cls, name):
            return Owner(self.written(Written(name), line), is_class=True)
        self.absence.of_class(cls, name, opaque(name), line)
        if name[:1].isupper() and not name.isupper():
            self.imported(name)
            return Owner(Type(opaque(name)), is_class=True)
        if name not in _PACKAGE_ROOTS:
            self._lacks_variable(name, line)
        return Owner(UNKNOWN, package=name)  # or a field that an outside class supplies

    def _dotted_owner(self, owner: Owner, name: str, line: int, *, is_value: bool = False) -> Owner:
        cls = owner.type.of
        if owner.package:
            full = f"{owner.package}.{name}"
            if self.names.find(full, self.scope.cls.path) or (name[:1].isupper() and not is_value):
                return Owner(self.written(Written(full), line), is_class=True)
            return Owner(UNKNOWN, package=full)
        if cls is ARRAY_OF:
            return Owner(INT)
        if found := self.field_of(owner.type, name, line):
            if owner.is_class:
                self.mention(owner.type, line)
            return Owner(found)
        if owner.is_class and (inner := self.members.names.member_class(cls, name)):
            return Owner(Type(inner), is_class=True)
        self.watch(Site(self.scope, (Op.FIELD, NOTHING, name, line), owner.type, owner.is_class))
        if cls.path:
            self.absence.of_field([cls], name, line)
        return Owner(UNKNOWN if cls.path or (is_vague(owner.type) and owner.type is not OUTSIDE) else OUTSIDE)
