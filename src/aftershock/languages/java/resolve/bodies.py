"""Reads the code of a file's classes from top to bottom, giving each expression its static type."""

from collections.abc import Callable
from typing import Final

from aftershock.languages.java.lower.code import INFERRED, Code, Member, Op, Tree
from aftershock.languages.java.lower.declared import CONSTRUCTOR, Is
from aftershock.languages.java.resolve import library
from aftershock.languages.java.resolve.calls import Calls
from aftershock.languages.java.resolve.members import Members
from aftershock.languages.java.resolve.overloads import unboxed
from aftershock.languages.java.resolve.scope import Local, Scope, Site
from aftershock.languages.java.resolve.types import (
    ARRAY_OF,
    BOOLEAN,
    INT,
    NULL,
    NUMBERS,
    OUTSIDE,
    PRIMITIVES,
    UNKNOWN,
    VOID,
    Class,
    Type,
    bounds,
    may_hold_ours,
)
from aftershock.languages.java.resolve.uses import Uses
from aftershock.model.graph import Basis, Edge


class Bodies(Calls):
    def __init__(self, members: Members, uses: Uses, code: Code, watch: Callable[[Site], None]) -> None:
        super().__init__(members, uses, code, watch)
        self.classes: list[Class] = []
        """Those that have been read."""

    def read(self, tree: Tree, wanted: Type = UNKNOWN) -> Type:
        return _RULES[tree[0]](self, tree, wanted)

    # Declarations

    def read_top_level(self, cls: Class) -> None:
        self._class(cls, None)

    def read_class(self, key: str) -> None:
        around, source = self.scope, self.uses.source
        if key in self.code.classes and (cls := self.names.sibling(around.cls, key)):
            self._class(cls, around)
        self.scope, self.uses.source = around, source

    def _class(self, cls: Class, outer: Scope | None) -> None:
        code, uses = self.code.classes[cls.info.key], self.uses
        self.classes.append(cls)
        self.scope, uses.source = Scope(cls, outer), cls.id
        for written, parent in zip(cls.info.parents, self.names.parents(cls), strict=False):
            args = tuple(self.names.type(cls, each) for each in written.args)
            self.note(written, Type(parent, args), code.line)
            uses.member(parent, parent.info, "references" if cls.info.flags & Is.ANONYMOUS else "extends", code.line)
        if any(each.flags & (Is.IMPLIED | Is.GENERATED) for each in cls.info.methods.get(CONSTRUCTOR, ())):
            self.chain((Op.CHAIN, True, (), code.line), UNKNOWN)
        for member in code.members:
            self.scope, uses.source = Scope(cls, outer), f"{cls.path}::{member.definition}"
            self._member(cls, member)
        for name in cls.info.nested:
            self.scope = Scope(cls, outer)
            self.read_class(f"{cls.info.key}.{name}")

    def _member(self, cls: Class, member: Member) -> None:
        scope, uses, line = self.scope, self.uses, member.line
        calls = uses.file.calls
        if member.overload >= 0:
            info = cls.info.methods[member.name][member.overload]
            scope.variables = info.variables
            for name, written in zip(member.parameters, info.parameters, strict=True):
                scope.locals[name] = Local(self.written(written, line))
            scope.wanted = self.written(info.returns, line)
        elif member.name:
            scope.wanted = self.written(cls.info.fields[member.name].type, line)
        self.read(member.code)
        if member.overload < 0 and uses.file.calls > calls:
            # A field's value is computed for whoever uses the class, whether or not the field is read.
            uses.file.edges.append(Edge(cls.id, uses.source, "calls", "possible", line, Basis.HOOK))

    # Statements

    def _steps(self, tree: Tree, wanted: Type) -> Type:
        for each in tree[1]:
            self.read(each)
        return VOID

    def _block(self, tree: Tree, wanted: Type) -> Type:
        scope = self.scope
        before, classes = scope.locals, scope.classes
        scope.locals = dict(before)
        self._steps(tree, wanted)
        scope.locals, scope.classes = before, classes
        return VOID

    def _local(self, tree: Tree, wanted: Type) -> Type:
        _, name, index, value, line = tree
        type = self.type(index, line)
        self.scope.locals[name] = Local(type)
        if value:
            given = self.read(value, type)
            self.scope.locals[name] = Local(given if index == INFERRED else type, value)
        return VOID

    def _each(self, tree: Tree, wanted: Type) -> Type:
        _, name, index, items, body, line = tree
        scope, type = self.scope, self.read(items)
        if bounds(type)[0].of is ARRAY_OF:
            item = bounds(type)[0].args[0]
        else:
            iterator = self.implicit(type, "iterator", line)
            self.implicit(iterator, "hasNext", line)
            item = self.implicit(iterator, "next", line)
        before = scope.locals
        scope.locals = {**before, name: Local(item if index == INFERRED else self.type(index, line))}
        self.read(body)
        scope.locals = before
        return VOID

    def _return(self, tree: Tree, wanted: Type) -> Type:
        self.scope.returned.append(self.read(tree[1], self.scope.wanted))
        return VOID

    def _yield(self, tree: Tree, wanted: Type) -> Type:
        self.scope.yielded.append(self.read(tree[1], self.scope.yielded[0] if self.scope.yielded else UNKNOWN))
        return VOID

    def _close(self, tree: Tree, wanted: Type) -> Type:
        return self.implicit(self.read(tree[1]), "close", tree[2])

    def _declare(self, tree: Tree, wanted: Type) -> Type:
        self.scope.classes = {**self.scope.classes, tree[1]: tree[2]}
        self.read_class(tree[2])
        return VOID

    def _switch(self, tree: Tree, wanted: Type) -> Type:
        scope, subject = self.scope, self.read(tree[1])
        before, yielded = scope.locals, scope.yielded
        scope.locals, scope.yielded = dict(before), [wanted]
        if all(labels for labels, _ in tree[2]):  # with no `default`, a new constant has no case
            self.uses.constants(bounds(subject)[0].of, tree[3])
            self.uses.kinds(bounds(subject)[0].of, tree[3])
        for labels, body in tree[2]:
            for at, label in enumerate(labels):
                if label[0] == Op.NAME and not (at and labels[0][0] == Op.PATTERN):
                    self._case(subject, label)
                else:
                    self.read(label, subject)
            self._steps((Op.STEPS, body), UNKNOWN)
        result = self.common(scope.yielded[1:])
        scope.locals, scope.yielded = before, yielded
        return result

    def _case(self, subject: Type, label: Tree) -> None:
        """An enum's constant stands bare, and is not looked for in scope."""
        _, name, line = label
        cls = bounds(subject)[0].of
        if cls.path and cls.info.flags & Is.ENUM:
            if not self.field_of(subject, name, line):
                self.absence.of_field([cls], name, line)
        elif self.members.visible_field(self.scope.cls, name):
            self.read(label)

    # Expressions

    def _literal(self, tree: Tree, wanted: Type) -> Type:
        return self.names.string if tree[1] == "String" else PRIMITIVES.get(tree[1], NULL)

    def _type(self, tree: Tree, wanted: Type) -> Type:
        return self.type(tree[1], tree[2])

    def _cast(self, tree: Tree, wanted: Type) -> Type:
        type = self.type(tree[1], tree[3])
        self.read(tree[2], type)
        return type

    def _this(self, tree: Tree, wanted: Type) -> Type:
        return self.members.own_type(self.enclosing(tree[1]))

    def _super(self, tree: Tree, wanted: Type) -> Type:
        cls, simple = self.enclosing(tree[1]), tree[1].rpartition(".")[2]
        named = next((each for each in self.names.parents(cls) if each.simple == simple and cls.simple != simple), None)
        return self.members.ancestry(cls).get(named, UNKNOWN) if named else self.members.superclass(cls)

    def _index(self, tree: Tree, wanted: Type) -> Type:
        array = bounds(self.read(tree[1]))[0]
        self.read(tree[2])
        return array.args[0] if array.of is ARRAY_OF else UNKNOWN if may_hold_ours(array) else OUTSIDE

    def _assign(self, tree: Tree, wanted: Type) -> Type:
        cls, uses, target = self.scope.cls, self.uses, tree[1]
        type = self.read(target)
        self.read(tree[2], type)
        if target[0] == Op.NAME and target[1] in self.scope.locals:
            self.scope.locals[target[1]] = Local(type)
        if uses.source == cls.id and target[0] in (Op.NAME, Op.FIELD) and (field := cls.info.fields.get(target[-2])):
            # An initialiser is part of its class, on which the field's readers now depend.
            uses.file.edges.append(Edge(cls.id_of(field), cls.id, "references", "exact", target[-1]))
        return type

    def _arithmetic(self, tree: Tree, wanted: Type) -> Type:
        types = [unboxed(self.read(each)) for each in tree[1]]
        if any(each.of is self.names.string.of for each in types):
            return self.names.string
        if all(each.of in NUMBERS for each in types):
            return max([*types, INT] if len(types) != 1 else types, key=lambda each: NUMBERS.index(each.of))
        return BOOLEAN if BOOLEAN in types else OUTSIDE

    def _test(self, tree: Tree, wanted: Type) -> Type:
        self._steps(tree, wanted)
        return BOOLEAN

    def _choice(self, tree: Tree, wanted: Type) -> Type:
        self.read(tree[1])
        one, other = self.read(tree[2], wanted), self.read(tree[3], wanted)
        if one != other and unboxed(one).of in NUMBERS and unboxed(other).of in NUMBERS:
            return OUTSIDE  # it depends on whether one is a constant that fits the other's type
        return self.overloads.common(one, other)

    def _match(self, tree: Tree, wanted: Type) -> Type:
        self.read(tree[2], self.read(tree[1]))
        return BOOLEAN

    def _pattern(self, tree: Tree, wanted: Type) -> Type:
        _, index, line, name, components = tree
        type = wanted if index == INFERRED else self.type(index, line)
        if index != INFERRED:
            self.mention(type, line)
        if not type.args and wanted.of is type.of:
            type = wanted
        if name:
            self.scope.locals[name] = Local(type)
        fields = (
            [name for name, each in type.of.info.fields.items() if not each.flags & Is.STATIC] if components else ()
        )
        for at, each in enumerate(components):
            self.read(each, self.implicit(type, fields[at], line) if at < len(fields) else UNKNOWN)
        for each in fields[len(components) :]:  # a record's pattern must give every component
            self.implicit(type, each, line)
        return type

    def _class_literal(self, tree: Tree, wanted: Type) -> Type:
        type = self.type(tree[1], tree[2])
        self.mention(type, tree[2])
        return Type(library.outside("java.lang.Class"), (self.members.boxed(type),))

    def _array(self, tree: Tree, wanted: Type) -> Type:
        _, index, line, sizes, items = tree
        type = wanted if index == INFERRED else self.type(index, line)
        self._steps((Op.STEPS, sizes), UNKNOWN)
        for each in items:
            self.read(each, type.args[0] if type.of is ARRAY_OF else UNKNOWN)
        return type

    def _annotation(self, tree: Tree, wanted: Type) -> Type:
        _, index, line, values = tree
        cls, written = self.scope.cls, self.code.types[index]
        type = Type(self.names.named(cls, written.name, in_header=self.uses.source == cls.id))
        self.note(written, type, line)
        self.mention(type, line)
        for name, value in values:
            self.read(value)
            if type.of.path and not self.members.methods(type.of, name):
                self.absence.of_method([type.of], name, (), line)
        self.absence.of_elements(type.of, [name for name, _ in values], line)
        return type


_RULES: Final[dict[int, Callable[[Bodies, Tree, Type], Type]]] = {
    Op.NAME: Bodies.name,
    Op.FIELD: Bodies.access,
    Op.CALL: Bodies.call,
    Op.NEW: Bodies.new,
    Op.LITERAL: Bodies._literal,
    Op.LAMBDA: Bodies.function,
    Op.REFERENCE: Bodies.function,
    Op.TYPE: Bodies._type,
    Op.CAST: Bodies._cast,
    Op.THIS: Bodies._this,
    Op.SUPER: Bodies._super,
    Op.INDEX: Bodies._index,
    Op.ASSIGN: Bodies._assign,
    Op.ARITHMETIC: Bodies._arithmetic,
    Op.TEST: Bodies._test,
    Op.CHOICE: Bodies._choice,
    Op.MATCH: Bodies._match,
    Op.PATTERN: Bodies._pattern,
    Op.CLASS: Bodies._class_literal,
    Op.ARRAY: Bodies._array,
    Op.SWITCH: Bodies._switch,
    Op.BLOCK: Bodies._block,
    Op.STEPS: Bodies._steps,
    Op.LOCAL: Bodies._local,
    Op.EACH: Bodies._each,
    Op.RETURN: Bodies._return,
    Op.YIELD: Bodies._yield,
    Op.CLOSE: Bodies._close,
    Op.DECLARE: Bodies._declare,
    Op.CHAIN: Bodies.chain,
    Op.ANNOTATION: Bodies._annotation,
}
