"""Binds one Java file, by the declared types of all the others."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Final

import msgspec
from msgspec.structs import replace

from aftershock.languages.common.resolve.binding import Bound, Declarations, Lost, Unmet
from aftershock.languages.java.hooks import Hooks
from aftershock.languages.java.lower import published
from aftershock.languages.java.lower.code import ClassCode, Code
from aftershock.languages.java.lower.declared import CONSTRUCTOR, FILE, Is, dotted
from aftershock.languages.java.project.junit import JUnit
from aftershock.languages.java.resolve import absence, refusals
from aftershock.languages.java.resolve.bodies import Bodies
from aftershock.languages.java.resolve.members import Members
from aftershock.languages.java.resolve.names import Names
from aftershock.languages.java.resolve.offers import Takes, offer_of
from aftershock.languages.java.resolve.scope import Site
from aftershock.languages.java.resolve.types import Class
from aftershock.languages.java.resolve.uses import Uses
from aftershock.languages.java.web import Web
from aftershock.model.facts import Facts
from aftershock.model.graph import Dangling, Definition, Edge, FileGraph, module_id
from aftershock.model.system.surface import Offer, Take

_KIND: Final = Is.INTERFACE | Is.ENUM | Is.RECORD | Is.STATIC | Is.SEALED
_NOT_OVERRIDDEN: Final = Is.PRIVATE | Is.IMPLIED | Is.GENERATED

_decode: Final = msgspec.msgpack.Decoder(Code).decode


class JavaBinder:
    def __init__(self, declarations: Declarations) -> None:
        self._members = Members(Names(declarations))
        self._junit = JUnit(self._members)

    def bind(self, file: FileGraph, facts: Facts) -> Bound:
        members, uses = self._members, Uses(file, self._members)
        hooks, lacks = Hooks(members, uses), absence.Absence(members, uses)
        web = Web(members, uses, hooks)
        classes = self._read(uses, facts, web)
        for cls, code in classes:
            hooks.add(cls, code)
            web.add(cls, code)
            _check_inheritance(lacks, uses, cls, code)
        cases = [cls for cls, _ in classes if file.role == "test" and self._junit.holds_tests(cls)]
        file.tests += [test for cls in cases for test in self._junit.tests(cls)]
        return Bound({cls.id for cls in cases}, web.clues)

    def offer(self, modules: Collection[str]) -> Offer:
        return offer_of(self._members, modules)

    def takes(self, file: FileGraph, facts: Facts) -> Iterable[tuple[str, Take]]:
        uses = self._apart(file)
        takes = Takes(self._members, uses)
        for cls, code in self._read(uses, facts, takes):
            takes.add_class(cls, code.line)
        return takes.found

    def lost(self, path: str, use: Dangling) -> Sequence[Lost]:
        return absence.lost(self._members, path, use)

    def unmet(self, path: str, use: Dangling) -> Unmet | None:
        return absence.unmet(self._members, path, use)

    def doubt(self, path: str, use: Dangling) -> str:
        return ""

    def subject(self, use: Dangling) -> str:
        return absence.subject(use)

    def may_inherit(self, holder: Definition, name: str) -> bool:
        members, folder = self._members, holder.path.rpartition("/")[0]
        top = members.names.listed(f"{folder}/{FILE}{holder.name.partition('.')[0]}")
        classes = (members.names.declared_in(holder.path, dotted(each.info.package, holder.name)) for each in top)
        return any(
            not members.is_closed(cls) and not (members.methods(cls, name) or members.field(cls, name))
            for cls in filter(None, classes)
            if name != cls.simple
        )

    def refusals(self, file: FileGraph, facts: Facts) -> Iterable[tuple[int, Unmet]]:
        return refusals.of(self._members.names, file.path, _decode(facts.code)) if facts.code else ()

    def promises(self, path: str, facts: Facts, name: str) -> Collection[object]:
        """A class keeps them when it gains a parent or an annotation. A method's are its overloads' headers."""
        found: list[object] = []
        for info in published.classes_in(facts.outline):
            if info.definition == name and not info.flags & Is.ANONYMOUS:
                found += [*info.parents, [each.bounds for each in info.variables], info.flags & _KIND]
                found += [flag for flag in (Is.PUBLIC, Is.PROTECTED) if info.flags & (flag | Is.PUBLIC)]
                found += [] if info.flags & Is.PRIVATE else ["visible"]
            headers = [
                (it.flags, it.parameters, it.returns, [each.bounds for each in it.variables], it.throws)
                for title, overloads in info.methods.items()
                for it in overloads
                if it.definition == name and title != CONSTRUCTOR and not it.flags & _NOT_OVERRIDDEN
            ]
            found += [sorted(map(repr, headers))] if headers else []
        return found

    def fits(self, file: FileGraph, facts: Facts) -> Iterable[Edge]:
        uses = self._apart(file)
        for cls, code in self._read(uses, facts, lambda site: None):
            for member in (each for each in code.members if each.overload >= 0 and each.name != CONSTRUCTOR):
                own = cls.info.methods[member.name][member.overload]
                for above in self._members.methods(cls, member.name):
                    if above.owner is not cls and above.owner.path and own.matches(above.info):
                        yield Edge(cls.id_of(own), above.id, "references", "exact", member.line)
            yield from (Edge(cls.id, id, "references", "exact", code.line) for id in _contested(self._members, cls))
        imports = module_id(file.path)
        yield from (Edge(it, id, "references", "exact", line) for it, id, line in uses.fits if it != imports)

    def _apart(self, file: FileGraph) -> Uses:
        return Uses(replace(file, edges=[], guesses=[], orphans=[], dangling=[], outside=[]), self._members)

    def _read(self, uses: Uses, facts: Facts, watch: Callable[[Site], None]) -> list[tuple[Class, ClassCode]]:
        if not facts.code:
            return []
        code = _decode(facts.code)
        bodies = Bodies(self._members, uses, code, watch)
        for entry in code.imports:
            bodies.absence.of_import(entry)
        for key in code.top_level:
            if cls := self._members.names.declared_in(uses.file.path, dotted(code.package, key)):
                bodies.read_top_level(cls)
        return [(cls, code.classes[cls.info.key]) for cls in bodies.classes]


def _contested(members: Members, cls: Class) -> Iterator[str]:
    """The methods that a class inherits from two parents, and that must agree since it has none of its own."""
    parents = [each for each in members.names.parents(cls) if each.path]
    inherited = [
        {it for above in members.ancestry(each) if above.path for it in above.info.methods} for each in parents
    ]
    for name, count in Counter(name for names in inherited for name in names).items():
        found = [each for each in members.methods(cls, name) if each.owner.path]
        if count > 1 and name not in cls.info.methods and len({each.owner for each in found}) > 1:
            yield from (each.id for each in found)


def _check_inheritance(lacks: absence.Absence, uses: Uses, cls: Class, code: ClassCode) -> None:
    uses.source = cls.id
    lacks.of_implementations(cls, code.line)
    for member in code.members:
        if member.overload >= 0:
            uses.source = f"{cls.path}::{member.definition}"
            lacks.of_overridden(cls, member.name, cls.info.methods[member.name][member.overload], member.line)
