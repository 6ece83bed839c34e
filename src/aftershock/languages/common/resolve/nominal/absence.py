"""Finds the uses that would not compile, and says what they meant before a change.

We err towards too few. A class with an ancestor whose members we do not know lacks nothing, and no class that a
generator may supply is ever missing. `Dangling.specifier` holds the kind of claim, then its details.
"""

from collections.abc import Sequence
from typing import Final

from aftershock.languages.common.lower.classes import CONSTRUCTOR, SHOWN, Annotated, Is, Member, MethodInfo, dotted
from aftershock.languages.common.lower.tree import ARRAY, Written
from aftershock.languages.common.resolve.binding import Claim, Lost, Unmet
from aftershock.languages.common.resolve.nominal.classes import Classes
from aftershock.languages.common.resolve.nominal.members import Members
from aftershock.languages.common.resolve.nominal.overloads import Argument, Function, Overloads
from aftershock.languages.common.resolve.nominal.types import ARRAY_OF, UNKNOWN, Class, Method, Type, bounds, is_vague
from aftershock.languages.common.resolve.uses import Uses
from aftershock.model.facts import MODULE
from aftershock.model.graph import Dangling, Orphan, definition_id

_CLASS: Final = "class"  # then the digest of the module's libraries, if the whole package is gone
_FIELD: Final = "field"
_METHOD: Final = "method"  # of any parameters
_STATIC: Final = "static"
_CALL: Final = "call"  # then the arguments' types
_VISIBLE: Final = "visible"  # then the id of a class or a member
_OVERRIDE: Final = "override"  # then the method's shape
_ABSTRACT: Final = "abstract"  # then the abstract method's id
_FUNCTION: Final = "function"  # a lambda stands for the interface
_ELEMENT: Final = "element"  # of an annotation, then its id
CALLS: Final = (_METHOD, _CALL)


class Absence:
    """Records the claims of one file that its revision refutes."""

    def __init__(self, members: Members, uses: Uses) -> None:
        self._members, self._classes, self._dialect = members, members.classes, members.classes.dialect
        self._uses, self._path = uses, uses.file.path
        self._refuted: set[tuple[str, ...]] = set()

    def of_class(self, within: Class, written: str, found: Class, line: int) -> None:
        """`found` is known by its name alone."""
        if "." in found.name:
            self._of_full_name(found.name, line)
        elif written[:1].isupper():
            classes = self._classes
            inherited = (it for each in classes.around(within) for it in self._members.ancestry(each) if it.path)
            for owner in (within.info.package, *classes.imports(within).wildcards, *(it.name for it in inherited)):
                self._of_full_name(dotted(owner, written), line, _libraries(classes, within))

    def of_import(self, cls: Class, member: str, line: int) -> None:
        members, classes = self._members, self._classes
        if cls.is_opaque:
            self._of_full_name(cls.name, line)
            package, _, simple = cls.name.rpartition(".")
            is_ours = classes.has_package(package) and not self._dialect.generated_class.fullmatch(simple)
            if is_ours and classes.module(self._path).is_complete:
                self._uses.file.orphans.append(Orphan(self._path, cls.name, line))
        elif member and cls.path and not (members.has(cls, member) or classes.member_class(cls, member)):
            self.of_field([cls], member, line)
            self.of_method([cls], member, None, line)

    def of_field(self, searched: Sequence[Class], name: str, line: int) -> None:
        self._lack(searched, name, line, _FIELD)

    def of_method(self, searched: Sequence[Class], name: str, arguments: Sequence[Argument] | None, line: int) -> None:
        if searched and searched[0].path:
            self._lack(searched, name, line, *[_METHOD] if arguments is None else (_CALL, *map(_spelled, arguments)))

    def of_static(self, cls: Class, name: str, line: int) -> None:
        if not any(each.info.flags & Is.STATIC for each in self._members.methods(cls, name)):
            self._lack([cls], name, line, _STATIC)

    def of_access(self, user: Class, owner: Class, info: Annotated, name: str, line: int) -> None:
        """`name` is a member's, or "" for the class itself."""
        is_shown = info.flags & (SHOWN | Is.IMPLIED | Is.GENERATED) or (name and owner.info.flags & Is.INTERFACE)
        is_apart = owner.path and owner.info.package != user.info.package
        if not is_shown and is_apart and not self._classes.is_ambiguous(owner, user.path):
            self._refute(owner.name, name, line, _VISIBLE, owner.id_of(info))

    def of_inheritance(self, cls: Class, bodies: Sequence[Member]) -> None:
        """A class must implement what it inherits as abstract, and override something where it says so."""
        members, uses, line = self._members, self._uses, bodies[0].line
        uses.source = cls.id
        for id, name in members.unimplemented(cls):
            if cls.info.flags & Is.ANONYMOUS:
                uses.edge(id, "extends", line)
            self._lack([cls], name, line, _ABSTRACT, id)
        for body, info in cls.info.written_methods(bodies):
            is_accessor = cls.info.flags & Is.RECORD and body.name in cls.info.fields
            if info.annotation(self._dialect.override_annotation) and not is_accessor:
                above = (each for each in members.methods(cls, body.name) if each.owner is not cls)
                if not any(not each.owner.path or info.matches(each.info) for each in above):
                    uses.source = definition_id(cls.path, body.definition)
                    self._lack([cls], body.name, body.line, _OVERRIDE, *info.shape)

    def of_function(self, interface: Class, line: int) -> None:
        """A lambda or a method reference must implement all that its interface leaves abstract."""
        for id, _ in self._members.left_abstract(interface):
            self._uses.edge(id, "extends", line)
        if _count_abstract(self._members, interface) > 1 and self._members.is_closed(interface):
            self._refute(interface.name, "", line, _FUNCTION)

    def of_elements(self, annotation: Class, given: Sequence[str], line: int) -> None:
        """An annotation's use depends on the elements that it gives, and on those that it must."""
        if not annotation.path:
            return
        for name in (name for name in given if not self._members.methods(annotation, name)):
            self.of_method([annotation], name, (), line)
        for name, (info, *_) in annotation.info.methods.items():
            if name in given or info.flags & Is.REQUIRED:
                self._uses.edge(annotation.id_of(info), "references", line)
            if name not in given and info.flags & Is.REQUIRED:
                self._lack([annotation], name, line, _ELEMENT, annotation.id_of(info))

    def _of_full_name(self, name: str, line: int, libraries: str = "") -> None:
        if name.startswith(self._dialect.reserved_prefix):
            return
        classes, owner = self._classes, name.rpartition(".")[0]
        holder = classes.find(owner, self._path)
        if not holder or (not holder.info.flags & Is.GENERATED and self._members.is_closed(holder)):
            is_here = holder or classes.has_package(owner)
            self._refute(libraries, name, line, _CLASS, *() if is_here else [classes.module(self._path).outside])

    def _lack(self, searched: Sequence[Class], name: str, line: int, *claim: str) -> None:
        for cls in searched if self._are_closed(searched, name) else ():
            self._refute(cls.name, name, line, *claim)

    def _refute(self, holder: str, name: str, line: int, *claim: str) -> None:
        if (key := (self._uses.source, holder, name, *claim)) not in self._refuted:
            self._refuted.add(key)
            self._uses.dangle(holder, name, line, " ".join(claim))

    def _are_closed(self, searched: Sequence[Class], name: str) -> bool:
        """Whether we would see a member of that name, if one of the classes had it."""
        if not searched or not all(cls.path for cls in searched):
            return False
        above = [each for cls in searched for each in self._members.ancestry(cls)]
        if any(self._classes.is_ambiguous(each, self._path) for each in above):
            return False
        if name == CONSTRUCTOR:  # which is not inherited
            cls = searched[0]
            return not cls.info.flags & Is.OPEN and not self._classes.declarations.is_partial(cls.path)
        return all(map(self._members.is_closed, searched))


def claim_of(use: Dangling) -> "HasClass | HasMember":
    kind, _, details = use.specifier.partition(" ")
    if kind == _CLASS:
        return HasClass(use.name, use.source.endswith(MODULE), details, use.holder)
    return HasMember(use.holder, use.name, kind, details)


class HasClass(Claim[Members], frozen=True):
    name: str
    is_import: bool
    outside: str
    """The digest of the module's libraries, if the whole package is gone."""
    libraries: str
    """As `_libraries` gives them for the user."""

    @property
    def subject(self) -> str:
        """Classes that a package lacks are of a kind, since one library or generator may supply them all."""
        package, _, simple = self.name.rpartition(".")
        return f"{_CLASS} {package if self.is_import else simple}"

    def lost(self, base: Members, path: str) -> Sequence[Lost]:
        classes = base.classes
        if (found := classes.find(self.name, path)) is None:
            return ()
        is_new_library = self.outside not in ("", classes.module(path).outside)
        # A package that goes as a library comes may have moved into it. So may a class, if its user begins to
        # import a library's package whole.
        top, *libraries = self.libraries.split(" ")
        user = classes.declared_in(path, top)
        is_same = all(classes.has_package(it) or (user and it in classes.imports(user).wildcards) for it in libraries)
        doubt = "a library that the change brings in supplies it" if is_new_library or not is_same else ""
        return [Lost(found.id, "is no longer in that package", doubt)]

    def unmet(self, head: Members, path: str) -> Unmet | None:
        classes, module, (package, _, simple) = head.classes, head.classes.module(path), self.name.rpartition(".")
        if not module.is_complete or not self.is_import or classes.dialect.generated_class.fullmatch(simple):
            return None
        reason = f"imports {self.name}, which does not exist"
        if self.outside:
            is_near = classes.has_package(package.rpartition(".")[0])
            return Unmet(self.name, reason, f"a library or a generator supplies {package}") if is_near else None
        groups = (each for each in module.groups if "$" in each or self.name.startswith(f"{each}."))
        return Unmet(self.name, reason, next((f"a library of {each} adds it to that package" for each in groups), ""))


class HasMember(Claim[Members], frozen=True):
    holder: str
    """A class's full name."""
    name: str
    kind: str
    details: str

    @property
    def subject(self) -> str:
        return f"{self.kind} {self.name}"

    def lost(self, base: Members, path: str) -> Sequence[Lost]:
        cls, kind, name = base.classes.find(self.holder, path), self.kind, self.name
        if cls is None:
            return ()
        field, methods = base.field(cls, name), base.methods(cls, name)
        if kind == _FUNCTION:
            return [Lost(cls.id, "now has several abstract methods")] if _count_abstract(base, cls) == 1 else ()
        if kind == _VISIBLE:
            infos = [*cls.info.methods.get(name, ()), *([field.info] if field else ())] if name else [cls.info]
            return (
                [Lost(self.details, "is no longer public")] if infos and all(it.flags & SHOWN for it in infos) else ()
            )
        if kind == _FIELD and field:
            fate = f"no longer gives {name}" if field.info.flags & Is.GENERATED else "is no longer there to use"
            return [Lost(field.owner.id_of(field.info), fate)]
        if kind == _FIELD:
            return [Lost(inner.id)] if (inner := base.classes.member_class(cls, name)) else ()
        if kind == _ABSTRACT:
            was_so = any(each == name for _, each in base.unimplemented(cls))
            return () if was_so else [Lost(self.details, "it does not implement")]
        if kind == _ELEMENT:
            was_so = any(each.info.flags & Is.REQUIRED for each in methods)
            return () if was_so else [Lost(self.details, "it must now give")]
        method, fate = self._meant(base, cls, path)
        if method and method.info.flags & Is.GENERATED and name != CONSTRUCTOR and kind != _OVERRIDE:
            fate = f"no longer gives a method {name} that fits"
        return [Lost(method.id, fate)] if method and method.owner.path else ()

    def _meant(self, base: Members, cls: Class, path: str) -> tuple[Method | None, str]:
        methods = base.methods(cls, self.name)
        if self.kind == _OVERRIDE:
            shape = MethodInfo("", 0, (), (), Written("void"), tuple(self.details.split()))
            above = (each for each in methods if each.owner is not cls and shape.matches(each.info))
            return next(above, None), "it no longer overrides"
        if self.kind == _CALL:
            arguments = [_argument(base.classes, path, each) for each in self.details.split()]
            choice = Overloads(base).choose(base.accessible(cls, self.name, path), arguments, {})
            return choice.method if choice else None, "no longer accepts this call"
        if self.kind == _STATIC:
            return next((each for each in methods if each.info.flags & Is.STATIC), None), "is no longer static"
        return next(iter(methods), None), ""

    def unmet(self, head: Members, path: str) -> Unmet | None:
        classes, kind, id = head.classes, self.kind, self.details
        cls = classes.find(self.holder, path)
        if cls is None or kind == _FUNCTION:  # we may have the wrong overload's parameter
            return None
        name = cls.simple if self.name == CONSTRUCTOR else self.name
        member = f"{cls.id}.{name}"
        if kind == _CALL and (methods := head.methods(cls, self.name)):
            count = len(self.details.split())
            is_counted = any(len(each.info.parameters) == count or each.info.flags & Is.VARIADIC for each in methods)
            doubt = "the arguments have other types than they seem to" if is_counted else ""
            return Unmet(methods[0].id, f"calls {methods[0].id}, which does not accept this call", doubt)
        if kind == _FIELD and cls.path == path:  # a bare name, which may start a package's or be a library's class
            is_other = name[:1].isupper() and _libraries(classes, cls)
            is_root = classes.has_package(name) or cls.info.package.startswith(f"{name}.")
            return (
                None if is_other or is_root else Unmet(name, f"uses {name}, which is not defined", "it names a package")
            )
        return {
            _VISIBLE: Unmet(id, f"uses {id}, which is not public"),
            _ABSTRACT: Unmet(id, f"does not implement {id}"),
            _ELEMENT: Unmet(id, f"does not give {id}"),
            _OVERRIDE: Unmet(member, f"is marked @{classes.dialect.override_annotation}, and overrides nothing"),
            _STATIC: Unmet(member, f"calls {member}, which is not static"),
        }.get(kind, Unmet(member, f"uses {member}, which does not exist"))


def _libraries(classes: Classes, cls: Class) -> str:
    """The outside packages that a class imports whole, after its own name; "" if there are none."""
    packages = [each for each in classes.imports(cls).wildcards if not classes.has_package(each)]
    return " ".join((cls.top, *packages)) if packages else ""


def _count_abstract(members: Members, interface: Class) -> int:
    return len({name for _, name in members.left_abstract(interface)} - members.classes.root.info.methods.keys())


def _spelled(argument: Argument) -> str:
    if isinstance(argument, Function):
        return f"->{'' if argument.arity is None else argument.arity}"
    type = bounds(argument)[0]
    return _spelled(type.args[0]) + ARRAY if type.of is ARRAY_OF else "?" if is_vague(type) else type.of.name


def _argument(classes: Classes, path: str, text: str) -> Argument:
    return Function(int(text[2:]) if text[2:] else None) if text.startswith("->") else _type(classes, path, text)


def _type(classes: Classes, path: str, text: str) -> Type:
    if text.endswith(ARRAY):
        return Type(ARRAY_OF, (_type(classes, path, text.removesuffix(ARRAY)),))
    return UNKNOWN if text == "?" else Type(classes.full(text, path))
