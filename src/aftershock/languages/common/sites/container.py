"""What code that we cannot see may call: overrides of outside methods, and the callbacks and beans of a container.

Rules say what each annotation means (`Mark`), and this follows from that what a dependency injection container does.
A hook leads from a class to its method, so whatever uses the class may run it. We err towards too many.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Final

from aftershock.languages.common.lower.classes import CONSTRUCTOR, Annotated, ClassInfo, Is, Member, MethodInfo
from aftershock.languages.common.resolve.binding import key_in
from aftershock.languages.common.resolve.nominal import index
from aftershock.languages.common.resolve.nominal.members import Members
from aftershock.languages.common.resolve.nominal.types import Class, Type
from aftershock.languages.common.resolve.uses import Uses
from aftershock.languages.common.sites import Mark, Matcher
from aftershock.model.graph import Basis, Confidence, module_id
from aftershock.model.graph.dispatch import LIKELY_OVERRIDES
from aftershock.model.paths import dirname
from aftershock.model.wiring import URL

_SERIAL: Final = frozenset({"readObject", "writeObject", "readResolve", "writeReplace", "readObjectNoData"})
_ACCESSOR: Final = re.compile(r"(get|set|is)[A-Z]")
_MOST_CARRIED: Final = 32


class Container:
    def __init__(self, members: Members, uses: Uses, matcher: Matcher) -> None:
        self._members, self._classes, self._uses, self._matcher = members, members.classes, uses, matcher

    def has(self, annotated: Annotated, *marks: Mark) -> bool:
        return any(self._matcher.has(each.simple, mark) for each in annotated.annotations for mark in marks)

    def add(self, cls: Class, bodies: Sequence[Member]) -> None:
        uses, info = self._uses, cls.info
        is_managed = self.is_component(cls)
        is_mapped = self.has(info, Mark.MAPPED)
        for member in bodies:
            id = f"{cls.path}::{member.definition}"
            uses.source = cls.id
            if member.signature:
                method = info.methods[member.name][member.overload]
                is_made = member.name == CONSTRUCTOR and (is_managed or is_mapped)
                if (
                    is_made
                    or (is_mapped and _is_accessor(member.name, method))
                    or self._is_hook(cls, member.name, method)
                ):
                    uses.hook([id], member.line)
                if info.flags & Is.ANONYMOUS and not self._members.superclass(cls).of.info.flags & Is.ENUM:
                    uses.edge(id, "references", member.line, "exact", Basis.CONTAINS)
                uses.source = id
                if self.has(method, Mark.FACTORY, Mark.INJECTS) or (member.name == CONSTRUCTOR and is_managed):
                    for each in method.parameters:
                        self._inject(self._classes.type(cls, each, method.variables), member.line)
            elif member.name:
                self._field(cls, member.name, member.line, is_managed=is_managed)
        uses.source = cls.id
        uses.hook(self._inherited(cls), bodies[0].line)
        if self.is_repository(cls):
            self._implement(cls, bodies[0].line)
        folder = dirname(cls.path)
        for path, _ in () if info.outer else self._classes.declarations.find(key_in(folder, index.ANNOTATED), bool):
            uses.edge(module_id(path), "references", bodies[0].line, "possible", Basis.HOOK)  # `package-info.java`
        self._start(cls, bodies[0].line)

    def add_handler(self, cls: Class, owner: Class, method: MethodInfo, line: int) -> None:
        """A method of `cls`, written in `owner`, serves requests."""
        uses, id = self._uses, owner.id_of(method)
        uses.source = id if owner.path == cls.path else cls.id
        if owner is cls:
            uses.file.handlers.append((URL.name, id))
            uses.hook([cls.id], line)  # a request runs it on an instance, after the class's own callbacks
        for written in (*method.parameters, method.returns):
            uses.hook(self.carried(self._classes.type(owner, written, method.variables)), line)

    def carried(self, type: Type) -> Iterator[str]:
        """What reading or writing a value as JSON or a form may run, through its fields too."""
        pending, seen = [type], set[Class]()
        for each in pending:
            pending += () if each.variable else each.args
            if each.of.path and each.of not in seen and len(seen) < _MOST_CARRIED:
                seen.add(each.of)
                for owner in (it for it in self._members.ancestry(each.of) if it.path):
                    yield owner.id
                    for name, overloads in owner.info.methods.items():
                        yield from (
                            owner.id_of(it) for it in overloads if name == CONSTRUCTOR or _is_accessor(name, it)
                        )
                    fields = [it for it in owner.info.fields.values() if not it.flags & Is.STATIC]
                    yield from map(owner.id_of, fields)
                    pending += [self._classes.type(owner, it.type) for it in fields]

    def _is_hook(self, cls: Class, name: str, method: MethodInfo) -> bool:
        if name in _SERIAL or self.has(method, Mark.CALLBACK):
            return True
        if name == CONSTRUCTOR or method.flags & (Is.STATIC | Is.PRIVATE):
            return False
        above = [each for each in self._members.methods(cls, name) if each.owner is not cls]
        if any(not it.owner.path and (it.info.flags & Is.VARIADIC or method.matches(it.info)) for it in above):
            return True
        if self._members.is_closed(cls) or not method.flags & (Is.PUBLIC | Is.PROTECTED):
            return False
        if overridden := next((each for each in above if each.owner.path and method.matches(each.info)), None):
            return self._is_hook(overridden.owner, name, overridden.info)
        # Where a class marks its overrides, a method without the mark is none.
        marks = any(each.annotation("Override") for each in cls.info.all_methods())
        return bool(method.annotation("Override")) or not (marks or self._uses.file.role == "test")

    def _inherited(self, cls: Class) -> Iterator[str]:
        """In `class Job extends Task implements Runnable`, the `run` of `Task`."""
        parents = self._classes.parents(cls)
        if any(each.path for each in parents):
            for name in (name for each in parents if not each.path for name in each.info.methods):
                yield from (each.id for each in self._members.methods(cls, name)[:1] if each.owner.path)

    # Injection

    def is_component(self, cls: Class) -> bool:
        """Also by an annotation of the repository's own, such as a `@UseCase` that is itself marked as one."""
        marked = [cls]
        for each in marked:
            if self.has(each.info, Mark.COMPONENT):
                return True
            own = (self._classes.named(each, it.name, in_header=True) for it in each.info.annotations)
            marked += [it for it in own if it.path and it not in marked]
        return False

    def is_repository(self, cls: Class) -> bool:
        """Whether a framework implements it."""
        above = self._members.ancestry(cls) if cls.info.flags & Is.INTERFACE else ()
        return any(not each.path and self._matcher.has(each.simple, Mark.REPOSITORY) for each in above)

    def fragments(self, cls: Class) -> list[Class]:
        """The classes to which a framework passes some of a repository's calls."""
        above = [each for each in self._members.ancestry(cls) if each.path] if self.is_repository(cls) else []
        below = dict.fromkeys(it for each in above for it in self._members.below(each))
        return [each for each in below if self._matcher.has(each.simple, Mark.FRAGMENT)]

    def _implement(self, cls: Class, line: int) -> None:
        """The framework makes a query of each method as it starts, unless a fragment implements it."""
        for owner in (each for each in self._members.ancestry(cls) if each.path):
            abstract = (owner.id_of(it) for it in owner.info.all_methods() if it.flags & Is.ABSTRACT)
            self._uses.hook(abstract, line, Basis.INCIDENTAL)
        self._uses.hook((id for each in self.fragments(cls) for id in _makers(each)), line)

    def _field(self, cls: Class, name: str, line: int, *, is_managed: bool) -> None:
        field, uses = cls.info.fields[name], self._uses
        is_argument = is_managed and cls.info.flags & (Is.GENERATED | Is.RECORD) and field.flags & Is.FINAL
        uses.source = cls.id_of(field)
        if self.has(field, Mark.INJECTS) or (is_argument and not field.flags & Is.STATIC):
            self._inject(self._classes.type(cls, field.type), line)
        elif self.has(cls.info, Mark.MAPPED) and not field.flags & Is.STATIC:  # the framework makes what it holds
            type = self._classes.type(cls, field.type)
            uses.hook((it.of.id for it in (type, *type.args) if it.of.path), line, Basis.INCIDENTAL)
        elif self.has(field, Mark.CONSTRUCTS):
            for target in _makers(self._classes.type(cls, field.type).of):
                uses.edge(target, "calls", line, "inferred")

    def _inject(self, type: Type, line: int) -> None:
        """The container makes what is asked for: a component of that type, or what a factory method returns."""
        wanted = type.args[-1].of if type.args and not type.of.path else type.of
        kinds = [wanted, *self._members.below(wanted)] if wanted.path else [wanted]
        made = (it for it in kinds if it.path and (self.is_component(it) or self.is_repository(it)))
        beans = [[*_makers(each)] for each in made]
        beans += [[factory] for kind in kinds for factory in self._factories(kind)]
        # Libraries make beans of outside types too, and one type often serves many ends.
        confidence: Confidence = "inferred" if len(beans) <= (LIKELY_OVERRIDES if wanted.path else 1) else "possible"
        for target in (each for bean in beans for each in bean):
            self._uses.edge(target, "calls", line, confidence)

    def _factories(self, made: Class) -> Iterator[str]:
        keys = (f"{index.MAKES}{name} {made.simple}" for name in self._matcher.marked(Mark.FACTORY))
        for cls in dict.fromkeys(each for key in keys for each in self._classes.listed(key)):
            for method in cls.info.all_methods():
                if (
                    self.has(method, Mark.FACTORY)
                    and self._classes.type(cls, method.returns, method.variables).of is made
                ):
                    yield cls.id_of(method)

    def _start(self, cls: Class, line: int) -> None:
        """A test starts the application, which makes the components in and below its package."""
        package, listed = cls.info.package, self._classes.listed
        if self.has(cls.info, Mark.STARTS_APPLICATION, Mark.STARTS_SLICE):
            found = [it for name in self._matcher.marked(Mark.APPLICATION) for it in listed(index.MARKED + name)]
            above = [each for each in found if _is_within(package, each.info.package)]
            basis = Basis.HOOK if self.has(cls.info, Mark.STARTS_APPLICATION) else Basis.INCIDENTAL
            self._uses.hook((each.id for each in above or found), line, basis)
        for each in listed(index.SCANNED) if self.has(cls.info, Mark.APPLICATION) else ():
            if self._is_scanned(each.info) and _is_within(each.info.package, package):
                # That a listener or a job is made shows no test of it.
                self._uses.hook(
                    [each.id], line, Basis.HOOK if self.has(each.info, Mark.CONFIGURATION) else Basis.INCIDENTAL
                )

    def _is_scanned(self, info: ClassInfo) -> bool:
        has = self._matcher.has
        if info.flags & Is.INTERFACE and any(has(parent.simple, Mark.REPOSITORY) for parent in info.parents):
            return True
        return not info.flags & Is.ANNOTATION and not all(has(each.simple, Mark.INERT) for each in info.annotations)


def _is_accessor(name: str, method: MethodInfo) -> bool:
    return bool(_ACCESSOR.match(name)) and len(method.parameters) == name.startswith("set")


def _makers(cls: Class) -> Iterator[str]:
    if cls.path:
        yield cls.id
        yield from map(cls.id_of, cls.info.methods.get(CONSTRUCTOR, ()))


def _is_within(package: str, outer: str) -> bool:
    return not outer or f"{package}.".startswith(f"{outer}.")
