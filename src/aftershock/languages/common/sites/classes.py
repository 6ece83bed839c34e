"""Presents the annotations and the calls of a language of classes to the rules of frameworks."""

from collections.abc import Iterator, Sequence

from aftershock.languages.common.lower import tree
from aftershock.languages.common.lower.classes import Annotated, Annotation, Is, Member, MethodInfo
from aftershock.languages.common.resolve.nominal import checker
from aftershock.languages.common.resolve.nominal.members import Members
from aftershock.languages.common.resolve.nominal.types import Class
from aftershock.languages.common.resolve.uses import Uses
from aftershock.languages.common.sites import Mark, Matcher, SiteKind, Subject
from aftershock.languages.common.sites.bound import BoundSites
from aftershock.languages.common.sites.container import Container
from aftershock.languages.common.sites.expressions import MISSING, Expression, Given, Strings, Syntax, lazy
from aftershock.model.facts import FIRST_REGISTER
from aftershock.model.wiring import URL, Declare, EndpointFact, Router, Served
from aftershock.model.wiring.text import HOLE, Text


class ClassSites(BoundSites, checker.ClassObserver):
    def __init__(self, uses: Uses, members: Members, matcher: Matcher) -> None:
        checker.ClassObserver.__init__(self, uses, members)
        BoundSites.__init__(self, uses, matcher)
        self._container = Container(members, uses, matcher)

    def declare(self, declaration: Declare, handlers: Sequence[int], on: int) -> None:
        """Only a route can be declared here, and its handler is the method at hand."""
        if declaration.namespace == URL:
            self.endpoint_facts.append(
                EndpointFact(Served(declaration.route, Router("", is_root=True)), self.uses.source)
            )

    def delegates(self, cls: Class) -> Sequence[Class]:
        return self._container.fragments(cls)

    def on_outside(self, site: checker.Site) -> None:
        if isinstance(site.node, tree.Call | tree.New) and site.node.arguments:
            kind, name = (
                (SiteKind.CALL, site.name) if type(site.node) is tree.Call else (SiteKind.NEW, site.on.of.simple)
            )
            if name in self.matcher.names(kind):
                self.present(kind, name, _Expression(self.members, site, site.node), site.line)

    def on_class(self, cls: Class, bodies: Sequence[Member]) -> None:
        self._container.add(cls, bodies)
        self.uses.source = cls.id
        self._present_annotations(SiteKind.DECORATOR, cls, cls, cls.info, bodies[0].line)
        lines: dict[str, int] = {}
        for body, method in cls.info.written_methods(bodies):
            self.uses.source = cls.id_of(method)
            lines.setdefault(self.uses.source, body.line)
            self._present_annotations(SiteKind.DECORATOR, cls, cls, method, body.line)
        for owner, method, marked_in, marked in (
            () if cls.info.flags & (Is.ABSTRACT | Is.LOCAL) else self._handlers(cls)
        ):
            self.uses.source = owner.id_of(method)
            line = lines.get(self.uses.source, bodies[0].line)
            self._present_annotations(SiteKind.HANDLER, cls, marked_in, marked, line)
            self._container.add_handler(cls, owner, method, line)

    def _handlers(self, cls: Class) -> Iterator[tuple[Class, MethodInfo, Class, MethodInfo]]:
        """Each method that serves requests, then the one whose annotation says so, since an interface's may."""
        has = self._container.has
        line = [each for each in self.members.ancestry(cls) if each.path and not has(each.info, Mark.CLIENT)]
        for marked_in in line if len(line) == 1 or cls.info.annotations else line[:1]:
            for name, overloads in marked_in.info.methods.items():
                for marked in (each for each in overloads if has(each, Mark.HANDLER)):
                    same = [(it, info) for it in line for info in it.info.methods.get(name, ()) if info.matches(marked)]
                    if next(info for _, info in same if has(info, Mark.HANDLER)) is marked:
                        yield *same[0], marked_in, marked

    def _present_annotations(self, kind: SiteKind, cls: Class, owner: Class, annotated: Annotated, line: int) -> None:
        """`annotated` is `cls` or one of its methods, and is written in `owner`."""
        names = self.matcher.names(kind)
        if not any(each.simple in names for each in annotated.annotations):
            return
        inherited = [
            it for each in self.members.ancestry(cls) if each is not cls for it in self._annotations(each, each.info)
        ]
        own, is_interface = self._annotations(cls, cls.info), bool(cls.info.flags & Is.INTERFACE)
        subject = Subject(cls.simple, FIRST_REGISTER, True, own, inherited=inherited, is_interface=is_interface)
        if annotated is not cls.info:
            title = annotated.definition.rpartition(".")[2]
            subject = Subject(title, FIRST_REGISTER, decorators=self._annotations(owner, annotated), holder=subject)
        for each in subject.decorators:
            if each.name in names:
                self.present(kind, each.name, each, line, subject)

    def _annotations(self, owner: Class, annotated: Annotated) -> list[Expression]:
        return [_Annotation(self.members, owner, each) for each in annotated.annotations]


class _Annotation(Expression):
    """Each element is an argument by keyword, which is a list of strings."""

    syntax = Syntax.CALL

    def __init__(self, members: Members, owner: Class, annotation: Annotation) -> None:
        self._members, self._owner, self._values, self.name = members, owner, annotation.values, annotation.simple

    @lazy
    def arguments(self) -> Sequence[Expression]:
        return [Given(items=[*map(self._item, texts)], keyword=key) for key, texts in self._values.items()]

    def _item(self, parts: tuple[str, ...]) -> Expression:
        """Its `name` is the last of a constant such as `Method.GET`, whose value is no string."""
        item = Given(self._members.text(self._owner, parts))
        item.name = "".join(parts[:1]).rpartition(".")[2].strip('"')
        return item


class _Expression(Expression):
    def __init__(self, members: Members, site: checker.Site, node: tree.Node) -> None:
        self._members, self._site, self._node = members, site, node
        match node:
            case tree.Call(callee):
                self.syntax, self.name = Syntax.CALL, tree.last_name(callee)
            case tree.New():
                self.syntax = Syntax.CALL
            case tree.Name(name) | tree.Select(_, name):
                self.syntax, self.name = Syntax.NAME, name
            case tree.Operation([sign, *_]) if sign not in tree.COMPARISONS:
                self.syntax = Syntax.SUM
            case _:
                self.syntax = Syntax.OTHER

    def _wrap(self, node: tree.Node | None) -> Expression:
        return MISSING if node is None else _Expression(self._members, self._site, node)

    @lazy
    def code(self) -> str:
        """Only of a dotted name."""
        return tree.dotted_name(self._node)

    @lazy
    def callee(self) -> Expression:
        callee, site = Given(), self._site
        callee.qualified = f"{site.on.of.name}.{site.name}".removesuffix(".") if self._node is site.node else ""
        return callee

    @lazy
    def receiver(self) -> Expression:
        return self._wrap(tree.receiver(self._node))

    @lazy
    def arguments(self) -> Sequence[Expression]:
        return [*map(self._wrap, self._node.arguments)] if isinstance(self._node, tree.Call | tree.New) else ()

    @lazy
    def parts(self) -> Sequence[Expression]:
        return [*map(self._wrap, self._node.operands)] if type(self._node) is tree.Operation else ()

    @lazy
    def static_owners(self) -> Sequence[str]:
        site, members = self._site, self._members
        if site.is_class and self._node is site.node:
            return [site.on.of.name]
        if self.receiver:
            return [members.classes.named(site.frame.cls, self.receiver.code).name]
        return [each.name for each in members.static_sources(site.frame.cls, self.name)]

    def spell(self, strings: Strings) -> list[Text] | None:
        node, frames = self._node, self._site.frame.outwards()
        if type(node) is tree.Name and (local := next(filter(None, (it.locals.get(node.name) for it in frames)), None)):
            return strings.of(self._wrap(local.value))
        if type(node) is tree.Lambda:  # one that is handed a builder
            return strings.of(self._wrap(node.body))
        if self.syntax is Syntax.NAME:
            return [Text.of(self._members.text(self._site.frame.cls, (self.code,)))]
        text = node.text if type(node) is tree.Constant and node.kind == "string" else HOLE
        return None if self.syntax is Syntax.SUM else [Text.of(text)]
