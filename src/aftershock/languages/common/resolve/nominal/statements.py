"""The rules for statements and the simpler expressions, and the table of all the rules that languages share."""

from collections.abc import Iterable, Mapping
from typing import Final

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.classes import CONSTRUCTOR, Is
from aftershock.languages.common.lower.tree import INFERRED, Node
from aftershock.languages.common.resolve.nominal import calls, names
from aftershock.languages.common.resolve.nominal.checker import Checker, Local, Rule
from aftershock.languages.common.resolve.nominal.types import (
    ARRAY_OF,
    OUTSIDE,
    UNKNOWN,
    VOID,
    Type,
    bounds,
    may_hold_ours,
)
from aftershock.model.graph import Edge


def _read_all(checker: Checker, nodes: Iterable[Node], wanted: Type = UNKNOWN) -> Type:
    for node in nodes:
        checker.read(node, wanted)
    return VOID


def _block(checker: Checker, node: tree.Block, wanted: Type) -> Type:
    if not node.is_scope:
        return _read_all(checker, node.steps)
    frame, classes = checker.frame, checker.frame.classes
    frame.locals.open()
    _read_all(checker, node.steps)
    frame.locals.close()
    frame.classes = classes
    return VOID


def _variable(checker: Checker, node: tree.Variable, wanted: Type) -> Type:
    type, locals = checker.type(node.type), checker.frame.locals
    locals.declare(node.name, Local(type))
    if node.value:
        given = checker.read(node.value, type)
        locals.declare(node.name, Local(given if node.type.written == INFERRED else type, node.value))
    return VOID


def _for_each(checker: Checker, node: tree.ForEach, wanted: Type) -> Type:
    (variable,), items = node.targets, checker.read(node.of)
    assert type(variable) is tree.Variable and node.body
    if bounds(items)[0].of is ARRAY_OF:
        item = bounds(items)[0].args[0]
    else:
        (start, test, advance), line = checker.dialect.iteration, variable.type.line
        iterator = calls.implicit(checker, items, start, line)
        calls.implicit(checker, iterator, test, line)
        item = calls.implicit(checker, iterator, advance, line)
    locals = checker.frame.locals
    locals.open()
    locals.declare(variable.name, Local(checker.type(variable.type, item)))
    checker.read(node.body)
    locals.close()
    return VOID


def _return(checker: Checker, node: tree.Return, wanted: Type) -> Type:
    checker.frame.returned += [checker.read(each, checker.frame.wanted) for each in node.values]
    return VOID


def _yield(checker: Checker, node: tree.Yield, wanted: Type) -> Type:
    yielded = checker.frame.yielded
    yielded.append(checker.read(node.value, yielded[0] if yielded else UNKNOWN))
    return VOID


def _close(checker: Checker, node: tree.Close, wanted: Type) -> Type:
    return calls.implicit(checker, checker.read(node.resource), checker.dialect.closing, node.line)


def _local_class(checker: Checker, node: tree.LocalClass, wanted: Type) -> Type:
    checker.frame.classes = {**checker.frame.classes, node.name: node.key}
    checker.read_class(node.key)
    return VOID


def _switch(checker: Checker, node: tree.Switch, wanted: Type) -> Type:
    frame, subject = checker.frame, checker.read(node.of)
    cls, outer = bounds(subject)[0].of, frame.yielded
    frame.locals.open()
    frame.yielded = [wanted]
    if all(case.labels for case in node.cases):  # with no `default`, a new constant or subclass has no case
        checker.link_constants(cls, node.line)
        for each in checker.members.below(cls) if cls.info.flags & Is.SEALED else ():
            checker.uses.edge(each.id, "references", node.line)
    for case in node.cases:
        for at, label in enumerate(case.labels):
            if type(label) is not tree.Name or (at and type(case.labels[0]) is tree.Pattern):  # a pattern's guard
                checker.read(label, subject)
            elif cls.path and cls.info.flags & Is.ENUM:  # its constant stands bare, and is not looked for in scope
                if not names.field_of(checker, subject, label.name, label.line):
                    checker.absence.of_field([cls], label.name, label.line)
            elif checker.members.visible_field(frame.cls, label.name):
                checker.read(label)
        _read_all(checker, case.steps)
    frame.locals.close()
    yielded, frame.yielded = frame.yielded, outer
    return calls.common_type(checker, yielded[1:])


def _cast(checker: Checker, node: tree.Cast, wanted: Type) -> Type:
    type = checker.read(node.type)
    checker.read(node.of, type)
    return type


def _index(checker: Checker, node: tree.Index, wanted: Type) -> Type:
    array = bounds(checker.read(node.of))[0]
    _read_all(checker, node.indexes)
    return array.args[0] if array.of is ARRAY_OF else UNKNOWN if may_hold_ours(array) else OUTSIDE


def _assign(checker: Checker, node: tree.Assign, wanted: Type) -> Type:
    (target,), cls, locals = node.targets, checker.frame.cls, checker.frame.locals
    held = checker.read(target)
    _read_all(checker, node.values, held)
    if type(target) is tree.Name and target.name in locals:
        locals.declare(target.name, Local(held))
    is_initialiser = checker.uses.source == cls.id  # it is part of its class, on which the field's readers now depend
    if is_initialiser and isinstance(target, tree.Name | tree.Select) and (field := cls.info.fields.get(target.name)):
        checker.uses.file.edges.append(Edge(cls.id_of(field), cls.id, "references", "exact", target.line))
    return held


def _match(checker: Checker, node: tree.Match, wanted: Type) -> Type:
    checker.read(node.pattern, checker.read(node.of))
    return checker.dialect.boolean


def _pattern(checker: Checker, node: tree.Pattern, wanted: Type) -> Type:
    type, line = checker.type(node.type, wanted), node.type.line
    if node.type.written != INFERRED:
        checker.mention(type, line)
    if not type.args and wanted.of is type.of:
        type = wanted
    if node.name:
        checker.frame.locals.declare(node.name, Local(type))
    if node.components:  # a record's pattern must give every component, so it depends on all
        held = [calls.implicit(checker, type, name, line) for name in type.of.info.instance_fields()]
        if type.of.info.flags & Is.RECORD and len(held) != len(node.components):
            checker.absence.of_method([type.of], CONSTRUCTOR, [UNKNOWN] * len(node.components), line)
        for at, each in enumerate(node.components):
            checker.read(each, held[at] if at < len(held) else UNKNOWN)
    return type


def _array(checker: Checker, node: tree.Array, wanted: Type) -> Type:
    type = checker.type(node.type, wanted)
    _read_all(checker, node.sizes)
    _read_all(checker, node.items, type.args[0] if type.of is ARRAY_OF else UNKNOWN)
    return type


def _attribute(checker: Checker, node: tree.Attribute, wanted: Type) -> Type:
    cls, written, line = checker.frame.cls, node.type.written, node.type.line
    type = Type(checker.classes.named(cls, written.name, in_header=checker.uses.source == cls.id))
    checker.note(written, type, line)
    checker.mention(type, line)
    _read_all(checker, (each.value for each in node.elements))
    checker.absence.of_elements(type.of, [each.word for each in node.elements], line)
    return type


RULES: Final[Mapping[type, Rule]] = {
    tree.Name: names.name,
    tree.Select: names.select,
    tree.This: names.this,
    tree.Super: names.parent,
    tree.TypeName: lambda checker, node, _: checker.type(node),
    tree.Call: calls.call,
    tree.New: calls.new,
    tree.Delegation: calls.delegation,
    tree.Lambda: calls.function,
    tree.Reference: calls.function,
    tree.Cast: _cast,
    tree.Index: _index,
    tree.Array: _array,
    tree.Match: _match,
    tree.Pattern: _pattern,
    tree.Switch: _switch,
    tree.Attribute: _attribute,
    tree.Block: _block,
    tree.Variable: _variable,
    tree.Assign: _assign,
    tree.ForEach: _for_each,
    tree.Return: _return,
    tree.Yield: _yield,
    tree.Close: _close,
    tree.LocalClass: _local_class,
}
"""A language adds those of its literals and operators."""
