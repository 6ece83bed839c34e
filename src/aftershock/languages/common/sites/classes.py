"""Presents the annotations and the calls of a language of classes to the rules of frameworks."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat

from msgspec.structs import replace

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.classes import Annotation, Is, Member, MethodInfo
from aftershock.languages.common.lower.tree import Written
from aftershock.languages.common.resolve.nominal import checker
from aftershock.languages.common.resolve.nominal.absence import Absence
from aftershock.languages.common.resolve.nominal.members import Members
from aftershock.languages.common.resolve.nominal.types import UNKNOWN, Class, Method, Type
from aftershock.languages.common.resolve.uses import Uses
from aftershock.languages.common.sites import Mark, Matcher, Site, SiteKind, Subject
from aftershock.languages.common.sites.bound import BoundSites
from aftershock.languages.common.sites.container import Container
from aftershock.languages.common.sites.expressions import MISSING, Expression, Given, Strings, Syntax, lazy
from aftershock.model.facts import FIRST_REGISTER, NOTHING
from aftershock.model.graph import definition_id
from aftershock.model.graph.traversal import grouped
from aftershock.model.wiring import URL, Declare, EndpointFact, Router, Served
from aftershock.model.wiring.routes import Route
from aftershock.model.wiring.text import HOLE, Text


class Typed(Subject, frozen=True, kw_only=True):
    """A class, a method, a field or a parameter, with what the binder knows of it."""

    cls: Class
    """Itself, or the class that it is in."""
    type: Type
    """Of a method, that of its result."""
    method: MethodInfo | None = None
    """Itself, or the method that it is a parameter of."""
    is_variable: bool = False

    def decorator(self, *names: str) -> Expression:
        return next((each for each in self.decorators if each.name in names), MISSING)


class Call(Typed, frozen=True, kw_only=True):
    """The subject of a call, whose `type` is that of its receiver."""

    given: Sequence[Type]
    """The types of its arguments."""


class ClassSites(BoundSites, checker.ClassObserver):
    def __init__(self, uses: Uses, members: Members, matcher: Matcher) -> None:
        checker.ClassObserver.__init__(self, uses, members)
        BoundSites.__init__(self, uses, matcher)
        self.container, self.absence = Container(members, uses, matcher), Absence(members, uses)
        self._referenced: dict[int, list[str]] = {}
        """By the identity of a method reference, what it means."""
        self._bodies: Sequence[Member] = ()
        """With the next two, of the class at hand."""
        self._body_of: dict[int, Member] = {}
        """By the identity of a method."""
        self._starts: dict[str, int] = {}

    # What a rule may ask and say

    def declare(self, declaration: Declare, handlers: Sequence[int], on: int) -> None:
        """Only a route can be declared here, and its handler is the method at hand."""
        if declaration.namespace == URL:
            self.serve(declaration.route)

    def serve(self, route: Route, handler: Expression = MISSING) -> None:
        """A handler that is no method reference is part of the method at hand."""
        named = self._referenced.get(id(handler.node)) if isinstance(handler, _Expression) else None
        for each in named or [self.uses.source]:
            self.endpoint_facts.append(EndpointFact(Served(route, Router("", is_root=True)), each))

    def annotations(self, owner: Class, written: Iterable[Annotation]) -> list[Expression]:
        return [_Annotation(self.members, owner, each) for each in written]

    @contextmanager
    def at(self, site: Site, id: str, line: int = 0) -> Iterator[Site]:
        """To report for another definition of the class at hand, by default at its start."""
        before, self.uses.source = self.uses.source, id
        yield replace(site, line=line or self._starts.get(id, site.line))
        self.uses.source = before

    def parameters(self, method: MethodInfo | None) -> Iterator[tuple[str, Sequence[Annotation], Written]]:
        """Those of a method of the class at hand, each with its name and its annotations."""
        if method and (body := self._body_of.get(id(method))) and body.signature:
            names = (each.name for each in body.signature.parameters)
            yield from zip(names, body.marks or repeat(()), method.parameters, strict=False)

    def results(self, cls: Class, method: MethodInfo, *, with_statements: bool = False) -> list[Expression]:
        """What a method of the class at hand returns, and if asked the calls that it makes for their effect."""
        if (body := self._body_of.get(id(method))) is None:
            return []
        parts = [*tree.walk(body.node)]
        inner = {id(it) for each in parts if type(each) is tree.Lambda for it in tree.walk(each.body)}
        blocks = (it for it in parts if type(it) is tree.Block and id(it) not in inner and with_statements)
        found: list[tuple[tree.Node, int]] = [
            (it, it.line) for each in blocks for it in each.steps if type(it) is tree.Call
        ]
        found += [(it.values[0], it.line) for it in parts if type(it) is tree.Return and id(it) not in inner]
        site = checker.Site(body.node, "", body.line, UNKNOWN, False, _frame(cls, body, parts))
        return [_Expression(self.members, site, node, line) for node, line in found]

    def literals(self, cls: Class) -> Iterator[tuple[str, str]]:
        """Each string in the class at hand, after the id of its definition."""
        for body in self._bodies:
            found = (it for it in tree.walk(body.node) if type(it) is tree.Constant and it.kind == "string")
            yield from ((definition_id(cls.path, body.definition), each.text) for each in found)

    # What the binder tells

    def delegates(self, cls: Class) -> Sequence[Class]:
        return self.container.fragments(cls)

    def on_reference(self, node: tree.Reference, methods: Sequence[Method]) -> None:
        self._referenced[id(node)] = [each.id for each in methods if each.owner.path]

    def on_outside(self, site: checker.Site) -> None:
        if isinstance(site.node, tree.Call | tree.New) and site.node.arguments:
            kind, name = (
                (SiteKind.CALL, site.name) if type(site.node) is tree.Call else (SiteKind.NEW, site.on.of.simple)
            )
            if name in self.matcher.names(kind):
                given = [each if isinstance(each, Type) else UNKNOWN for each in site.arguments]
                subject = Call(cls=site.frame.cls, type=site.on, given=given)
                self.present(kind, name, _Expression(self.members, site, site.node), site.line, subject)

    def on_class(self, cls: Class, bodies: Sequence[Member]) -> None:
        self.container.add(cls, bodies)
        self._bodies, info, line = bodies, cls.info, bodies[0].line
        self._body_of = {id(method): body for body, method in info.written_methods(bodies)}
        self._starts = {definition_id(cls.path, each.definition): each.line for each in reversed(bodies)}
        above = (each for each in self.members.ancestors_that(cls, _is_annotated) if each is not cls)
        holder = Typed(
            *(cls.simple, FIRST_REGISTER, True, self.annotations(cls, info.annotations)),
            inherited=[it for each in above for it in self.annotations(each, each.info.annotations)],
            is_interface=bool(info.flags & Is.INTERFACE),
            cls=cls,
            type=self.members.own_type(cls),
        )
        self.uses.source = cls.id
        self.present(SiteKind.CLASS, cls.simple, MISSING, line, holder)
        self._present_annotations(holder, _lines(bodies[0]), line)
        for body in (each for each in bodies if each.name):
            self.uses.source = definition_id(cls.path, body.definition)
            self._present_member(holder, body)
        for owner, method, marked_in, marked in () if info.flags & (Is.ABSTRACT | Is.LOCAL) else self._handlers(cls):
            self.uses.source = owner.id_of(method)
            at, subject = self._starts.get(self.uses.source, line), self._method(holder, marked_in, marked)
            for each in (it for it in subject.decorators if it.name in self.matcher.names(SiteKind.HANDLER)):
                self.present(SiteKind.HANDLER, each.name, each, at, subject)
            self.container.add_handler(cls, owner, method, at)

    def _handlers(self, cls: Class) -> Iterator[tuple[Class, MethodInfo, Class, MethodInfo]]:
        """Each method that serves requests, then the one whose annotation says so, since an interface's may."""
        has = self.container.has
        if not cls.info.annotations and not any(has(each, Mark.HANDLER) for each in cls.info.all_methods()):
            return
        line = [each for each in self.members.ancestry(cls) if each.path and not has(each.info, Mark.CLIENT)]
        for marked_in in line if len(line) == 1 or cls.info.annotations else line[:1]:
            for name, overloads in marked_in.info.methods.items():
                for marked in (each for each in overloads if has(each, Mark.HANDLER)):
                    same = [(it, info) for it in line for info in it.info.methods.get(name, ()) if info.matches(marked)]
                    if next(info for _, info in same if has(info, Mark.HANDLER)) is marked:
                        yield *same[0], marked_in, marked

    def _method(self, holder: Typed, owner: Class, method: MethodInfo) -> Typed:
        """It is a member of `holder`, and is written in `owner`."""
        title, marks = method.definition.rpartition(".")[2], self.annotations(owner, method.annotations)
        type = self.classes.type(owner, method.returns, method.variables)
        return Typed(title, FIRST_REGISTER, False, marks, holder, cls=holder.cls, type=type, method=method)

    def _present_member(self, holder: Typed, body: Member) -> None:
        cls, lines = holder.cls, _lines(body)

        def variable(name: str, marks: Sequence[Annotation], written: Written, method: MethodInfo | None) -> None:
            if marks:
                type, own = (
                    self.classes.type(cls, written, method.variables if method else ()),
                    self.annotations(cls, marks),
                )
                subject = Typed(name, NOTHING, False, own, holder, cls=cls, type=type, method=method, is_variable=True)
                self._present_annotations(subject, lines, body.line)

        if not body.signature:
            variable(body.name, cls.info.fields[body.name].annotations, cls.info.fields[body.name].type, None)
            return
        method = cls.info.methods[body.name][body.overload]
        if method.annotations or cls.info.annotations:
            subject = self._method(holder, cls, method)
            self.present(SiteKind.FUNCTION, body.name, MISSING, body.line, subject)
            self._present_annotations(subject, lines, body.line)
        for parameter in self.parameters(method) if body.marks else ():
            variable(*parameter, method)

    def _present_annotations(self, subject: Typed, lines: dict[str, list[int]], line: int) -> None:
        for each in subject.decorators:
            at = lines[each.name].pop() if lines.get(each.name) else line
            if each.name in self.matcher.names(SiteKind.DECORATOR):
                self.present(SiteKind.DECORATOR, each.name, each, at, subject)


def _is_annotated(cls: Class) -> bool:
    return bool(cls.info.annotations)


def _lines(body: Member) -> dict[str, list[int]]:
    """Those of a declaration's annotations, by name and last first. What other files see of it has no positions."""
    steps = body.node.steps if type(body.node) is tree.Block else ()
    marks = (it for step in steps if type(step) is tree.Attribute for it in tree.walk(step))
    found = [(it.type.written.simple, it.type.line) for it in marks if type(it) is tree.Attribute]
    return grouped(reversed(found))


def _frame(cls: Class, body: Member, parts: Sequence[tree.Part]) -> checker.Frame:
    """All the local variables of a method. One keeps its value if it is set just once."""
    frame = checker.Frame(cls, None)
    for parameter in body.signature.parameters if body.signature else ():
        frame.locals.declare(parameter.name, checker.Local(UNKNOWN))
    assigned = {tree.last_name(it.targets[0]) for it in parts if type(it) is tree.Assign}
    for each in (it for it in parts if type(it) is tree.Variable):
        is_fixed = each.name not in assigned and each.name not in frame.locals
        frame.locals.declare(each.name, checker.Local(UNKNOWN, each.value if is_fixed else None))
    return frame


class _Annotation(Expression):
    """Each element is an argument by keyword, which is a list of strings."""

    syntax = Syntax.CALL

    def __init__(self, members: Members, owner: Class, annotation: Annotation) -> None:
        self._members, self._owner, self._values = members, owner, annotation.values
        self.name, self.code = annotation.simple, annotation.name

    @lazy
    def static_owners(self) -> Sequence[str]:
        """The packages that it may be from."""
        classes = self._members.classes
        package = classes.named(self._owner, self.code).name.rpartition(".")[0]
        return [package] if package else classes.imports(self._owner).wildcards

    @lazy
    def arguments(self) -> Sequence[Expression]:
        return [Given(items=[*map(self._item, texts)], keyword=key) for key, texts in self._values.items()]

    def _item(self, parts: tuple[str, ...]) -> Expression:
        """Its `code` is a constant or a class as it is written, and its `name` the last of one such as `Method.GET`."""
        item = Given(self._members.text(self._owner, parts))
        item.code = "".join(parts[:1])
        item.name = item.code.rpartition(".")[2].strip('"')
        return item


class _Expression(Expression):
    def __init__(self, members: Members, site: checker.Site, node: tree.Node, line: int = 0) -> None:
        self._members, self._site, self.node, self.line = members, site, node, line
        match node:
            case tree.Call(callee):
                self.syntax, self.name = Syntax.CALL, tree.last_name(callee)
            case tree.New():
                self.syntax = Syntax.CALL
            case tree.Name(name) | tree.Select(_, name):
                self.syntax, self.name = Syntax.NAME, name
            case tree.Operation([sign, *_]) if sign not in tree.COMPARISONS:
                self.syntax = Syntax.SUM
            case tree.Conditional():
                self.syntax = Syntax.CHOICE
            case tree.Lambda() | tree.Reference():
                self.syntax = Syntax.FUNCTION
            case _:
                self.syntax = Syntax.OTHER

    def _wrap(self, node: tree.Node | None) -> Expression:
        return MISSING if node is None else _Expression(self._members, self._site, node, self.line)

    @lazy
    def code(self) -> str:
        """Only of a dotted name."""
        return tree.dotted_name(self.node)

    @lazy
    def callee(self) -> Expression:
        callee, site = Given(), self._site
        callee.qualified = f"{site.on.of.name}.{site.name}".removesuffix(".") if self.node is site.node else ""
        return callee

    @lazy
    def receiver(self) -> Expression:
        return self._wrap(tree.receiver(self.node))

    @lazy
    def arguments(self) -> Sequence[Expression]:
        return [*map(self._wrap, self.node.arguments)] if isinstance(self.node, tree.Call | tree.New) else ()

    @lazy
    def parts(self) -> Sequence[Expression]:
        """Of a lambda, its steps."""
        match self.node:
            case tree.Conditional(_, one, other):
                return self._wrap(one), self._wrap(other)
            case tree.Operation(_, nodes) | tree.Lambda(_, tree.Block(nodes)) | tree.Return(nodes):
                return [*map(self._wrap, nodes)]
            case tree.Lambda(_, body):
                return [self._wrap(body)]
        return ()

    @lazy
    def assigned(self) -> Sequence[Expression]:
        """Only of a local variable."""
        frames = self._site.frame.outwards() if type(self.node) is tree.Name else ()
        return [self._wrap(local.value) for it in frames if (local := it.locals.get(self.name))][:1]

    @lazy
    def static_owners(self) -> Sequence[str]:
        site, members = self._site, self._members
        if site.is_class and self.node is site.node:
            return [site.on.of.name]
        if self.receiver:
            return [members.classes.named(site.frame.cls, self.receiver.code).name]
        return [each.name for each in members.static_sources(site.frame.cls, self.name)]

    def spell(self, strings: Strings) -> list[Text] | None:
        node = self.node
        if self.assigned:
            return strings.of(self.assigned[0])
        if type(node) is tree.Lambda:  # one that is handed a builder
            return strings.of(self._wrap(node.body))
        if self.syntax is Syntax.NAME:
            return [Text.of(self._members.text(self._site.frame.cls, (self.code,)))]
        text = node.text if type(node) is tree.Constant and node.kind == "string" else HOLE
        return None if self.syntax in (Syntax.SUM, Syntax.CHOICE) else [Text.of(text)]
