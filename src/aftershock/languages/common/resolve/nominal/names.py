"""What the names in a body mean: variables, fields, classes and packages, in that order."""

from typing import NamedTuple

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.classes import Is
from aftershock.languages.common.lower.tree import Node, Written
from aftershock.languages.common.resolve.nominal.checker import Checker
from aftershock.languages.common.resolve.nominal.types import (
    ARRAY_OF,
    OUTSIDE,
    UNKNOWN,
    Class,
    Field,
    Type,
    bounds,
    is_vague,
    opaque,
    substituted,
)


class Qualifier(NamedTuple):
    """What stands before a dot."""

    type: Type
    is_class: bool = False
    package: str = ""
    """Set for what is neither a value nor a class."""


def name(checker: Checker, node: tree.Name, wanted: Type) -> Type:
    return _variable(checker, node) or _no_variable(checker, node)


def select(checker: Checker, node: tree.Select, wanted: Type) -> Type:
    found = _selected(checker, node, is_value=True)
    return OUTSIDE if found.package or found.is_class else found.type


def this(checker: Checker, node: tree.This, wanted: Type) -> Type:
    return checker.members.own_type(_enclosing(checker, node.qualifier))


def parent(checker: Checker, node: tree.Super, wanted: Type) -> Type:
    """The qualifier names a class around the code, or else one of its interfaces."""
    cls, simple = _enclosing(checker, node.qualifier), node.qualifier.rpartition(".")[2]
    named = next((each for each in checker.classes.parents(cls) if each.simple == simple != cls.simple), None)
    return checker.members.ancestry(cls).get(named, UNKNOWN) if named else checker.members.superclass(cls)


def qualifier(checker: Checker, node: Node) -> Qualifier:
    if type(node) is tree.Name:
        return _bare(checker, node)
    if type(node) is tree.Select:
        return _selected(checker, node)
    return Qualifier(checker.read(node), type(node) is tree.TypeName)


def field_of(checker: Checker, type: Type, name: str, line: int) -> Type | None:
    for each in bounds(type):
        if found := checker.members.field(each.of, name):
            return substituted(_use(checker, found, line), checker.members.bindings(each))
    return None


def searched(checker: Checker, name: str) -> list[Class]:
    """The classes in which a bare name is looked for."""
    return [*(each.cls for each in checker.frame.outwards()), *checker.members.static_sources(checker.frame.cls, name)]


def from_outside(checker: Checker, name: str) -> None:
    """Record a bare name that no class of the repository has."""
    owners = checker.classes.imports(checker.frame.cls).statics.get(name, ())
    checker.outside(f"{owners[0]}.{name}" if owners else name)


def _enclosing(checker: Checker, name: str) -> Class:
    simple, around = name.rpartition(".")[2], (each.cls for each in checker.frame.outwards())
    return next((it for it in around if it.simple == simple and not it.info.flags & Is.ANONYMOUS), checker.frame.cls)


def _use(checker: Checker, field: Field, line: int) -> Type:
    if field.info.definition != field.owner.info.definition:  # else it is no definition of its own
        checker.link(field.owner, field.info, "references", line)
    return field.type


def _variable(checker: Checker, node: tree.Name) -> Type | None:
    for frame in checker.frame.outwards():
        if local := frame.locals.get(node.name):
            return local.type
        if field := checker.members.field(frame.cls, node.name):
            return _use(checker, field, node.line)
    if field := checker.members.imported_field(checker.frame.cls, node.name):
        checker.named(field.owner, node.line)
        return _use(checker, field, node.line)
    return None


def _no_variable(checker: Checker, node: tree.Name) -> Type:
    from_outside(checker, node.name)
    checker.show(node, node.name, node.line, UNKNOWN)
    checker.absence.of_field(searched(checker, node.name), node.name, node.line)
    return UNKNOWN


def _bare(checker: Checker, node: tree.Name) -> Qualifier:
    if found := _variable(checker, node):
        return Qualifier(found)
    cls, name = checker.frame.cls, node.name
    if name in checker.frame.classes or checker.classes.simple(cls, name):
        return Qualifier(checker.written(Written(name), node.line), is_class=True)
    checker.absence.of_class(cls, name, opaque(name), node.line)
    if name[:1].isupper() and not name.isupper():
        from_outside(checker, name)
        return Qualifier(Type(opaque(name)), is_class=True)
    if name not in checker.dialect.package_roots:
        _no_variable(checker, node)
    return Qualifier(UNKNOWN, package=name)  # or a field that an outside class supplies


def _selected(checker: Checker, node: tree.Select, *, is_value: bool = False) -> Qualifier:
    (on, is_class, package), name, line = qualifier(checker, node.of), node.name, node.line
    if package:
        full = f"{package}.{name}"
        if checker.classes.find(full, checker.frame.cls.path) or (name[:1].isupper() and not is_value):
            return Qualifier(checker.written(Written(full), line), is_class=True)
        return Qualifier(UNKNOWN, package=full)
    if on.of is ARRAY_OF:
        return Qualifier(checker.dialect.array_length)
    if found := field_of(checker, on, name, line):
        if is_class:
            checker.mention(on, line)
        return Qualifier(found)
    if is_class and (inner := checker.classes.member_class(on.of, name)):
        return Qualifier(Type(inner), is_class=True)
    checker.show(node, name, line, on, is_class=is_class)
    if on.of.path:
        checker.absence.of_field([on.of], name, line)
    return Qualifier(UNKNOWN if on.of.path or (is_vague(on) and on is not OUTSIDE) else OUTSIDE)
