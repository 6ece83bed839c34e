"""Reads the classes of one file from top to bottom, and holds what the rules for each kind of node share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.classes import (
    CONSTRUCTOR,
    Annotated,
    Code,
    Import,
    Is,
    Member,
    TypeVariable,
    dotted,
)
from aftershock.languages.common.lower.tree import INFERRED, Node, Written
from aftershock.languages.common.resolve.nominal.absence import Absence
from aftershock.languages.common.resolve.nominal.members import Members
from aftershock.languages.common.resolve.nominal.overloads import Argument, Overloads
from aftershock.languages.common.resolve.nominal.types import ANY, UNKNOWN, Class, Method, Type
from aftershock.languages.common.resolve.scopes import Scopes
from aftershock.languages.common.resolve.uses import Uses
from aftershock.model.graph import ANY_PACKAGE, Basis, Edge, EdgeKind, definition_id, module_id
from aftershock.model.graph.traversal import grouped

Rule = Callable[["Checker", Any, Type], Type]
"""Records what a node uses, and gives its type. The last parameter is the type that the node's place asks for."""


class Local(NamedTuple):
    type: Type
    value: Node | None = None
    """What it starts as, until it is assigned again."""


@dataclass(slots=True)
class Frame:
    """The member that is being read."""

    cls: Class
    outer: "Frame | None"
    """That in which the class is declared."""
    variables: tuple[TypeVariable, ...] = ()
    locals: Scopes[Local] = field(default_factory=Scopes)
    classes: Mapping[str, str] = field(default_factory=dict)
    """The keys of the local classes in scope."""
    wanted: Type = UNKNOWN
    """What a `return` should give."""
    returned: list[Type] = field(default_factory=list)
    yielded: list[Type] = field(default_factory=list)

    def outwards(self) -> Iterator["Frame"]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.outer


class Site(NamedTuple):
    """A use of something from outside the repository: a call, a method reference, a field or a type."""

    node: Node
    name: str
    """That of the member; "" for a type."""
    line: int
    on: Type
    """The receiver, or the type that is named."""
    is_class: bool
    frame: Frame
    arguments: Sequence[Argument] = ()


class ClassObserver:
    """Is told of one file's code, in order. `uses.source` is the definition that the code belongs to."""

    def __init__(self, uses: Uses, members: Members) -> None:
        self.uses, self.members, self.classes = uses, members, members.classes

    def on_outside(self, site: Site) -> None: ...

    def on_reference(self, node: tree.Reference, methods: Sequence[Method]) -> None: ...

    def on_class(self, cls: Class, bodies: Sequence[Member]) -> None:
        """Told of each once the whole file has been read."""

    def delegates(self, cls: Class) -> Sequence[Class]:
        """The classes to which a framework passes calls of an interface that they do not implement."""
        return ()


class Checker:
    frame: Frame

    def __init__(self, observer: ClassObserver, code: Code, rules: Mapping[type, Rule]) -> None:
        self.observer, self.uses, self.members = observer, observer.uses, observer.members
        self.classes, self.dialect = observer.classes, observer.classes.dialect
        self.overloads, self.absence = Overloads(self.members), Absence(self.members, self.uses)
        self.found: list[tuple[Class, list[Member]]] = []
        """The classes that have been read."""
        self.dispatched: set[tuple[object, ...]] = set()
        self._code, self._rules = code, rules
        self._bodies = grouped((body.holder, body) for body in code.bodies)
        self._types: dict[tuple[object, ...], Type] = {}
        self._imported = {self.uses.file.path}

    def read(self, node: Node, wanted: Type = UNKNOWN) -> Type:
        return self._rules[type(node)](self, node, wanted)

    # Declarations

    def read_file(self) -> None:
        for entry in self._code.imports:
            self._import(entry)
        for key in self._code.top_level:
            if cls := self.classes.declared_in(self.uses.file.path, dotted(self._code.package, key)):
                self._class(cls, None)

    def read_class(self, key: str) -> None:
        """One that is declared in the current frame."""
        around, source = self.frame, self.uses.source
        if key in self._bodies and (cls := self.classes.sibling(around.cls, key)):
            self._class(cls, around)
        self.frame, self.uses.source = around, source

    def _import(self, entry: Import) -> None:
        classes, path, (owner, _, simple) = self.classes, self.uses.file.path, entry.name.rpartition(".")
        if entry.is_wildcard and not classes.has_package(entry.name) and not classes.find(entry.name, path):
            self.outside(f"{entry.name}.*")
        if entry.is_static or not entry.is_wildcard:
            is_member = entry.is_static and not entry.is_wildcard
            cls = classes.full(owner if is_member else entry.name, path)
            if cls.path:
                self.named(cls, entry.line)
            self.absence.of_import(cls, simple if is_member else "", entry.line)

    def _class(self, cls: Class, outer: Frame | None) -> None:
        bodies, uses = self._bodies[cls.info.key], self.uses
        self.found.append((cls, bodies))
        self.frame, uses.source, line = Frame(cls, outer), cls.id, bodies[0].line
        for written, parent in zip(cls.info.parents, self.classes.parents(cls), strict=False):
            type = Type(parent, tuple(self.classes.type(cls, each) for each in written.args))
            self.note(written, type, line)
            for each in () if parent.path else type.args:  # outside code can read these, and make instances of them
                self.mention(each, line)
            self.link(parent, parent.info, "references" if cls.info.flags & Is.ANONYMOUS else "extends", line)
        if any(each.flags & (Is.IMPLIED | Is.GENERATED) for each in cls.info.methods.get(CONSTRUCTOR, ())):
            self.read(tree.Delegation(True, (), line))
        for body in bodies:
            self.frame, uses.source = Frame(cls, outer), definition_id(cls.path, body.definition)
            self._member(cls, body)
        for name in cls.info.nested:
            self.frame = Frame(cls, outer)
            self.read_class(f"{cls.info.key}.{name}")

    def _member(self, cls: Class, body: Member) -> None:
        frame, file, line = self.frame, self.uses.file, body.line
        calls = file.calls
        if body.signature:
            info = cls.info.methods[body.name][body.overload]
            frame.variables = info.variables
            for parameter, written in zip(body.signature.parameters, info.parameters, strict=True):
                frame.locals.declare(parameter.name, Local(self.written(written, line)))
            frame.wanted = self.written(info.returns, line)
        elif body.name:
            frame.wanted = self.written(cls.info.fields[body.name].type, line)
        self.read(body.node)
        if not body.signature and file.calls > calls:
            # A field's value is computed for whoever uses the class, whether or not the field is read.
            file.edges.append(Edge(cls.id, self.uses.source, "calls", "possible", line, Basis.HOOK))

    # Types

    def type(self, node: tree.TypeName, inferred: Type = UNKNOWN) -> Type:
        return inferred if node.written == INFERRED else self.written(node.written, node.line)

    def written(self, written: Written, line: int) -> Type:
        frame = self.frame
        key = (frame.cls, written, frame.variables, *frame.classes.values())
        if (type := self._types.get(key)) is None:
            type = self._types[key] = self.classes.type(frame.cls, written, frame.variables, frame.classes)
        self.note(written, type, line)
        return type

    def note(self, written: Written, type: Type, line: int) -> None:
        """Record that the source spells a type, and each of its arguments."""
        cls = type.of
        if type.variable or type is ANY:
            return
        self.named(cls, line)
        if cls.path and not cls.info.outer and written.simple == cls.simple:
            self.absence.of_access(self.frame.cls, cls, cls.info, "", line)
        if cls.is_opaque and written.name[:1].isalpha() and not self.dialect.is_primitive(type):
            self.show(tree.TypeName(written, line), "", line, type)
            self.absence.of_class(self.frame.cls, written.name, cls, line)
        for inner, given in zip(written.args, type.args, strict=False):
            self.note(inner, given, line)

    # Uses

    def link(self, owner: Class, member: Annotated, kind: EdgeKind, line: int) -> None:
        if owner.path:
            self.uses.edge(owner.id_of(member), kind, line)

    def mention(self, type: Type, line: int) -> None:
        """Of its class, and of those in its arguments."""
        self.link(type.of, type.of.info, "references", line)
        for each in () if type.variable else type.args:
            self.mention(each, line)

    def link_constants(self, cls: Class, line: int) -> None:
        """To all of them, if the class is an enum."""
        for each in cls.info.fields.values():
            if each.flags & Is.ENUM:
                self.link(cls, each, "references", line)

    def named(self, cls: Class, line: int) -> None:
        """Naming a class is what stands for importing its file, since one of the same package needs no import."""
        if cls.path:
            self.uses.fit(cls.id, line)
            if cls.path not in self._imported:
                self._imported.add(cls.path)
                file = self.uses.file
                file.edges.append(Edge(module_id(file.path), module_id(cls.path), "imports", "exact", line))
        elif cls.simple[:1].isupper():
            self.outside(cls.name)

    def outside(self, name: str) -> None:
        """A name without a package comes from a wildcard."""
        if name.rpartition(".")[0] != self.dialect.implicit_package:
            self.uses.outside(name if "." in name else ANY_PACKAGE + name)

    def show(
        self, node: Node, name: str, line: int, on: Type, *, is_class: bool = False, arguments: Sequence[Argument] = ()
    ) -> None:
        self.observer.on_outside(Site(node, name, line, on, is_class, self.frame, arguments))
