"""Records what one file's definitions use, as edges and the other lists of its graph."""

from collections.abc import Iterable
from typing import Final

from aftershock.languages.java.lower.declared import Annotated, Is, MethodInfo
from aftershock.languages.java.resolve.members import Members
from aftershock.languages.java.resolve.types import Class
from aftershock.model.graph import ANY_PACKAGE, Basis, Confidence, Dangling, Edge, EdgeKind, FileGraph, Guess, module_id

MANY: Final = 16
"""Beyond this many implementations, a call says too little about any one of them."""


class Uses:
    def __init__(self, file: FileGraph, members: Members) -> None:
        self.file, self._members = file, members
        self.source = module_id(file.path)
        """The definition whose code is being read."""
        self.fits: list[tuple[str, str, int]] = []
        """Each definition with each class that it names, and the line."""
        self._imported: dict[str, int] = {}
        self._dispatched: set[tuple[str, Class, str, tuple[str, ...], bool]] = set()
        self._dangling: set[tuple[str, str, str, str]] = set()

    def edge(
        self, target: str, kind: EdgeKind, line: int, confidence: Confidence = "exact", basis: int = Basis.WRITTEN
    ) -> None:
        self.file.edges.append(Edge(self.source, target, kind, confidence, line, basis))

    def member(self, owner: Class, member: Annotated, kind: EdgeKind, line: int) -> None:
        if owner.path:
            self.edge(owner.id_of(member), kind, line)

    def constants(self, cls: Class, line: int) -> None:
        """All of them, if the class is an enum."""
        for field in cls.info.fields.values():
            if field.flags & Is.ENUM:
                self.member(cls, field, "references", line)

    def kinds(self, cls: Class, line: int) -> None:
        """All that are below it, if the class is sealed."""
        for each in self._members.below(cls) if cls.info.flags & Is.SEALED else ():
            self.edge(each.id, "references", line)

    def hook(self, targets: Iterable[str], line: int, basis: int = Basis.HOOK) -> None:
        for target in targets:
            self.edge(target, "calls", line, "possible", basis)

    def named(self, cls: Class, line: int) -> None:
        """Naming a class is what stands for importing its file, since one of the same package needs no import."""
        if not cls.path:
            if cls.simple[:1].isupper():
                self.outside(cls.name)
            return
        self.fits.append((self.source, cls.id, line))
        if cls.path != self.file.path and cls.path not in self._imported:
            self._imported[cls.path] = line
            self.file.edges.append(Edge(module_id(self.file.path), module_id(cls.path), "imports", "exact", line))

    def outside(self, name: str) -> None:
        """A name without a package comes from a wildcard."""
        if not name.startswith("java.lang.") or name.count(".") > 2:
            self.file.outside.append((self.source, name if "." in name else ANY_PACKAGE + name))

    def guess(self, name: str, line: int) -> None:
        self.file.guesses.append(Guess(self.source, name, line, True))

    def dangles(self, what: str, holder: str, name: str, line: int) -> None:
        if (key := (self.source, what, holder, name)) not in self._dangling:
            self._dangling.add(key)
            self.file.dangling.append(Dangling(self.source, holder, name, line, what))

    def dispatch(self, receiver: Class, name: str, info: MethodInfo, line: int, *, on_this: bool) -> None:
        if not receiver.path or info.flags & (Is.STATIC | Is.PRIVATE | Is.FINAL) or receiver.info.flags & Is.FINAL:
            return
        if (key := (self.source, receiver, name, info.shape, on_this)) in self._dispatched:
            return
        self._dispatched.add(key)
        is_unsaid = not info.definition and info.flags & Is.VARIADIC
        targets = {
            owner.id_of(other)
            for owner, other in self._members.overriders(receiver).get(name, ())
            if is_unsaid or info.matches(other)
        }
        confidence: Confidence = "inferred" if on_this or len(targets) <= MANY else "possible"
        for target in targets:
            self.edge(target, "calls", line, confidence, Basis.DISPATCH)
