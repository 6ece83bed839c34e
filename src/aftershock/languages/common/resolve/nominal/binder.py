"""All of a `Binder` that follows from a dialect and its rules. A language adds its tests and its errors of a file."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Final

import msgspec

from aftershock.languages.common.lower.classes import CONSTRUCTOR, Code, Is, Member, dotted
from aftershock.languages.common.resolve.binding import Binder, Claim, Declarations
from aftershock.languages.common.resolve.nominal import absence, index, surface
from aftershock.languages.common.resolve.nominal.checker import Checker, ClassObserver, Rule
from aftershock.languages.common.resolve.nominal.classes import Classes
from aftershock.languages.common.resolve.nominal.dialect import Dialect
from aftershock.languages.common.resolve.nominal.members import Members
from aftershock.languages.common.resolve.nominal.types import Class
from aftershock.languages.common.resolve.uses import Uses
from aftershock.model.facts import Facts
from aftershock.model.graph import Dangling, Definition, Edge, FileGraph, module_id
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import dirname
from aftershock.model.system.surface import NameUse, PublicApi

_KIND: Final = Is.INTERFACE | Is.ENUM | Is.RECORD | Is.STATIC | Is.SEALED
_NOT_OVERRIDDEN: Final = Is.PRIVATE | Is.IMPLIED | Is.GENERATED

decode: Final = msgspec.msgpack.Decoder(Code).decode


class NominalBinder(Binder):
    model: Members

    def __init__(self, declarations: Declarations, dialect: Dialect, rules: Mapping[type, Rule]) -> None:
        self.classes = Classes(declarations, dialect)
        self.model = Members(self.classes)
        self._rules = rules
        self._promised: dict[str, dict[str, list[object]]] = {}
        """By path, then by definition."""

    def bind_classes(self, observer: ClassObserver, facts: Facts) -> list[Class]:
        """Record all that a file's code uses. Gives its classes."""
        found, lacks = self._read(observer, facts), absence.Absence(self.model, observer.uses)
        for cls, bodies in found:
            observer.on_class(cls, bodies)
            lacks.of_inheritance(cls, bodies)
        return [cls for cls, _ in found]

    def _read(self, observer: ClassObserver, facts: Facts) -> list[tuple[Class, list[Member]]]:
        if not facts.code:
            return []
        checker = Checker(observer, decode(facts.code), self._rules)
        checker.read_file()
        return checker.found

    def claim(self, use: Dangling) -> Claim[Members]:
        return absence.claim_of(use)

    def public_api(self, modules: Collection[str]) -> PublicApi:
        return surface.public_api_of(self.model, modules)

    def name_uses(self, file: FileGraph, facts: Facts) -> Iterable[tuple[str, NameUse]]:
        observer = surface.ExternalUses(Uses.apart(file), self.model)
        for cls, bodies in self._read(observer, facts):
            observer.on_class(cls, bodies)
        return observer.uses.name_uses

    def classes_of(self, holder: Definition) -> Iterator[Class]:
        top = self.classes.top_level(dirname(holder.path), holder.name.partition(".")[0])
        return filter(None, (self.classes.declared_in(holder.path, dotted(it.info.package, holder.name)) for it in top))

    def may_inherit(self, holder: Definition, name: str) -> bool:
        found = self.classes_of(holder)
        return any(name != it.simple and not self.model.is_closed(it) and not self.model.has(it, name) for it in found)

    def promises(self, path: str, facts: Facts, name: str) -> Collection[object]:
        if path not in self._promised:
            self._promised[path] = grouped(_promises(facts))
        return self._promised[path].get(name, [])

    def fits(self, file: FileGraph, facts: Facts) -> Iterator[Edge]:
        uses = Uses.apart(file)
        for cls, bodies in self._read(ClassObserver(uses, self.model), facts):
            for body, own in cls.info.written_methods(bodies):
                for above in self.model.methods(cls, body.name):
                    if above.owner is not cls and above.owner.path and own.matches(above.info):
                        yield Edge(cls.id_of(own), above.id, "references", "exact", body.line)
            yield from (Edge(cls.id, id, "references", "exact", bodies[0].line) for id in self._contested(cls))
        yield from (edge for edge in uses.fits if edge.source != module_id(file.path))

    def _contested(self, cls: Class) -> Iterator[str]:
        """The methods that a class inherits from two parents, and that must agree since it has none of its own."""
        inherited = [
            {name for above in self.model.ancestry(each) if above.path for name in above.info.methods}
            for each in self.classes.parents(cls)
        ]
        for name, count in Counter(name for names in inherited for name in names).items():
            found = [each for each in self.model.methods(cls, name) if each.owner.path]
            if count > 1 and name not in cls.info.methods and len({each.owner for each in found}) > 1:
                yield from (each.id for each in found)


def _promises(facts: Facts) -> Iterator[tuple[str, object]]:
    """A class keeps them when it gains a parent or an annotation. A method's are its overloads' headers."""
    for info in index.classes_in(facts.outline):
        if not info.flags & Is.ANONYMOUS:
            found: list[object] = [*info.parents, [each.bounds for each in info.variables], info.flags & _KIND]
            found += [flag for flag in (Is.PUBLIC, Is.PROTECTED) if info.flags & (flag | Is.PUBLIC)]
            found += [] if info.flags & Is.PRIVATE else ["visible"]
            yield from ((info.definition, each) for each in found)
        headers = grouped(
            (it.definition, (it.flags, it.parameters, it.returns, [each.bounds for each in it.variables], it.throws))
            for title, overloads in info.methods.items()
            for it in overloads
            if title != CONSTRUCTOR and not it.flags & _NOT_OVERRIDDEN
        )
        yield from ((name, sorted(map(repr, each))) for name, each in headers.items())
