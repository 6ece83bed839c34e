"""Finds the uses that would not compile, and what they meant before a change.

At the head, each such use is kept as a `Dangling` that holds all that is needed to ask again. It is lost if the
base can answer it. Otherwise a class may be generated or a library's, or we may have a type wrong, so less is certain.
A class with an ancestor whose members we do not know lacks nothing, and nothing that Lombok supplies is ever missing.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Final

from aftershock.languages.common.resolve.binding import Lost, Unmet
from aftershock.languages.java.lower.code import Imported
from aftershock.languages.java.lower.declared import (
    ARRAY,
    CONSTRUCTOR,
    FILE,
    Annotated,
    Is,
    MethodInfo,
    Written,
    dotted,
)
from aftershock.languages.java.resolve.members import Members
from aftershock.languages.java.resolve.names import Names
from aftershock.languages.java.resolve.overloads import Argument, Function, Overloads
from aftershock.languages.java.resolve.types import ARRAY_OF, NULL, PRIMITIVES, UNKNOWN, Class, Type, bounds, is_vague
from aftershock.languages.java.resolve.uses import Uses
from aftershock.model.facts import MODULE
from aftershock.model.graph import Dangling, Orphan

# The first word of `Dangling.specifier`. The holder is a class's full name, but for a missing class.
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

_LOMBOK_NAME: Final = re.compile(r"(get|set|is|with)[A-Z_\d].*|builder|toBuilder|canEqual|<init>")
_GENERATED_NAME: Final = re.compile(r".*_.*|(Q|Immutable|Dagger)[A-Z].*|.*(Impl|Builder|Factory|Grpc)|R|BuildConfig")
_SHOWN: Final = Is.PUBLIC | Is.PROTECTED
_NOT_INHERITED: Final = Is.STATIC | Is.PRIVATE


class Absence:
    """The head's side."""

    def __init__(self, members: Members, uses: Uses) -> None:
        self._members, self._names, self._uses = members, members.names, uses

    def of_class(self, within: Class, written: str, found: Class, line: int) -> None:
        """`found` is known by its name alone."""
        if "." in found.name:
            self._of_full_name(found.name, line)
        elif written[:1].isupper():
            names = self._names
            inherited = (it for each in names.around(within) for it in self._members.ancestry(each) if it.path)
            for owner in (within.info.package, *names.imports(within).wildcards, *(it.name for it in inherited)):
                self._of_full_name(dotted(owner, written), line, _libraries(names, within))

    def of_import(self, entry: Imported) -> None:
        names, path = self._names, self._uses.file.path
        owner, _, simple = entry.name.rpartition(".")
        if entry.is_wildcard and not names.has_package(entry.name) and not names.find(entry.name, path):
            self._uses.outside(f"{entry.name}.*")
        if entry.is_wildcard and not entry.is_static:
            return
        cls = names.full(owner if entry.is_static and not entry.is_wildcard else entry.name, path)
        if cls.path:
            self._uses.named(cls, entry.line)
            members = self._members
            has = members.field(cls, simple) or members.methods(cls, simple) or names.member_class(cls, simple)
            if entry.is_static and not entry.is_wildcard and not has:
                self.of_field([cls], simple, entry.line)
                self.of_method([cls], simple, None, entry.line)
        elif not cls.info.package:
            self._of_full_name(cls.name, entry.line)
            package, _, simple = cls.name.rpartition(".")
            if (
                names.has_package(package)
                and not _GENERATED_NAME.fullmatch(simple)
                and names.settings(path).is_complete
            ):
                self._uses.file.orphans.append(Orphan(path, cls.name, entry.line))

    def of_field(self, searched: Sequence[Class], name: str, line: int) -> None:
        for cls in searched if self._are_closed(searched, name) else ():
            self._uses.dangles(_FIELD, cls.name, name, line)

    def of_method(self, searched: Sequence[Class], name: str, arguments: Sequence[Argument] | None, line: int) -> None:
        what = _METHOD if arguments is None else " ".join((_CALL, *map(_spelled, arguments)))
        for cls in searched if self._are_closed(searched, name) else ():
            self._uses.dangles(what, cls.name, name, line)

    def of_static(self, cls: Class, name: str, line: int) -> None:
        if self._are_closed([cls], name) and not any(
            it.info.flags & Is.STATIC for it in self._members.methods(cls, name)
        ):
            self._uses.dangles(_STATIC, cls.name, name, line)

    def of_access(self, user: Class, owner: Class, info: Annotated, name: str, line: int) -> None:
        """`name` is a member's, or "" for the class itself."""
        is_hidden = not info.flags & (_SHOWN | Is.IMPLIED | Is.GENERATED) and not (
            name and owner.info.flags & Is.INTERFACE
        )
        is_apart = owner.path and owner.info.package != user.info.package
        if is_hidden and is_apart and not self._names.is_ambiguous(owner, user.path):
            self._uses.dangles(f"{_VISIBLE} {owner.id_of(info)}", owner.name, name, line)

    def of_overridden(self, cls: Class, name: str, info: MethodInfo, line: int) -> None:
        is_accessor = cls.info.flags & Is.RECORD and name in cls.info.fields
        if info.annotation("Override") and not is_accessor and self._are_closed([cls], name):
            above = (each for each in self._members.methods(cls, name) if each.owner is not cls)
            if not any(not each.owner.path or info.matches(each.info) for each in above):
                self._uses.dangles(" ".join((_OVERRIDE, *info.shape)), cls.name, name, line)

    def of_implementations(self, cls: Class, line: int) -> None:
        for owner, name, info in _unimplemented(self._members, cls):
            if cls.info.flags & Is.ANONYMOUS:
                self._uses.member(owner, info, "extends", line)
            if self._are_closed([cls], name):
                self._uses.dangles(f"{_ABSTRACT} {owner.id_of(info)}", cls.name, name, line)

    def of_function(self, interface: Class, line: int) -> None:
        """A lambda or a method reference must implement all that its interface leaves abstract."""
        for owner, _, info in _left_abstract(self._members, interface):
            self._uses.member(owner, info, "extends", line)
        if len(_to_implement(self._members, interface)) > 1 and self._members.is_closed(interface):
            self._uses.dangles(_FUNCTION, interface.name, "", line)

    def of_elements(self, annotation: Class, given: Sequence[str], line: int) -> None:
        """An annotation's use depends on the elements that it gives, and on those that it must."""
        for name, (info, *_) in annotation.info.methods.items() if annotation.path else ():
            if name in given or info.flags & Is.REQUIRED:
                self._uses.member(annotation, info, "references", line)
            if name not in given and info.flags & Is.REQUIRED and self._are_closed([annotation], name):
                self._uses.dangles(f"{_ELEMENT} {annotation.id_of(info)}", annotation.name, name, line)

    def _of_full_name(self, name: str, line: int, libraries: str = "") -> None:
        if name.startswith("java."):
            return
        owner = name.rpartition(".")[0]
        holder = self._names.find(owner, self._uses.file.path)
        if holder and (holder.info.flags & Is.GENERATED or not self._members.is_closed(holder)):
            return
        is_here = holder or self._names.has_package(owner)
        what = _CLASS if is_here else f"{_CLASS} {self._names.settings(self._uses.file.path).outside}"
        self._uses.dangles(what, libraries, name, line)

    def _are_closed(self, searched: Sequence[Class], name: str) -> bool:
        members = self._members
        if not searched or not all(cls.path for cls in searched):
            return False
        if any(
            self._names.is_ambiguous(each, self._uses.file.path) for cls in searched for each in members.ancestry(cls)
        ):
            return False
        if name == CONSTRUCTOR:  # which is not inherited
            cls = searched[0]
            return not cls.info.flags & (Is.OPEN | Is.GENERATED) and not self._names.declarations.is_partial(cls.path)
        return all(map(members.is_closed, searched)) and not any(
            each.info.flags & Is.GENERATED and (_LOMBOK_NAME.fullmatch(name) or name in each.info.fields)
            for cls in searched
            for each in members.ancestry(cls)
        )


def lost(members: Members, path: str, use: Dangling) -> list[Lost]:
    """The base's side."""
    names, (what, _, rest) = members.names, use.specifier.partition(" ")
    if what == _CLASS:
        found = names.find(use.name, path)
        if found is None:
            return []
        is_new_library = rest not in ("", names.settings(path).outside)
        # A package that goes as a library comes may have moved into it. So may a class, if its user begins to
        # import a library's package whole.
        top, *libraries = use.holder.split(" ")
        user = names.declared_in(path, top)
        is_same = all(names.has_package(it) or (user and it in names.imports(user).wildcards) for it in libraries)
        doubt = "a library that the change brings in supplies it" if is_new_library or not is_same else ""
        return [Lost(found.id, "is no longer in that package", doubt)]
    cls = names.find(use.holder, path)
    if cls is None:
        return []
    if what == _FUNCTION:
        return [Lost(cls.id, "now has several abstract methods")] if len(_to_implement(members, cls)) == 1 else []
    if what == _VISIBLE:
        field = members.field(cls, use.name)
        infos = [*cls.info.methods.get(use.name, ()), *([field.info] if field else ())] if use.name else [cls.info]
        return [Lost(rest, "is no longer public")] if infos and all(each.flags & _SHOWN for each in infos) else []
    if what == _FIELD:
        field = members.field(cls, use.name)
        if field and not field.info.flags & Is.GENERATED:
            return [Lost(field.owner.id_of(field.info), "is no longer there to use")]
        return [Lost(inner.id)] if (inner := names.member_class(cls, use.name)) else []
    methods = members.methods(cls, use.name)
    if what == _ABSTRACT:
        if any(name == use.name for _, name, _ in _unimplemented(members, cls)):
            return []
        return [Lost(rest, "it does not implement")]
    if what == _ELEMENT:
        return [] if any(each.info.flags & Is.REQUIRED for each in methods) else [Lost(rest, "it must now give")]
    if what == _OVERRIDE:
        shape = MethodInfo("", 0, (), (), Written("void"), tuple(rest.split()))
        above = (each for each in methods if each.owner is not cls and shape.matches(each.info))
        method, fate = next(above, None), "it no longer overrides"
    elif what == _CALL:
        arguments = [_argument(members, path, each) for each in rest.split()]
        usable = [each for each in methods if not each.info.flags & Is.PRIVATE or each.owner.path == path]
        choice = Overloads(members).choose(usable, arguments, {})
        method, fate = choice.method if choice else None, "no longer accepts this call"
    elif what == _STATIC:
        method, fate = next((each for each in methods if each.info.flags & Is.STATIC), None), "is no longer static"
    else:
        method, fate = next(iter(methods), None), ""
    return [Lost(method.id, fate)] if method and method.owner.path and not method.info.flags & Is.GENERATED else []


def subject(use: Dangling) -> str:
    """Classes that a package lacks are of a kind, since one library or generator may supply them all."""
    what = use.specifier.partition(" ")[0]
    if what == _CLASS:
        package, _, simple = use.name.rpartition(".")
        return f"{what} {package if use.source.endswith(MODULE) else simple}"
    return f"{what} {use.name}"


def unmet(members: Members, path: str, use: Dangling) -> Unmet | None:
    """The head's side, for a use that the base cannot answer either."""
    names, (what, _, rest) = members.names, use.specifier.partition(" ")
    if what == _CLASS:
        return _unmet_class(names, path, use, has_package=not rest) if names.settings(path).is_complete else None
    cls = names.find(use.holder, path)
    if cls is None or what == _FUNCTION:  # we may have the wrong overload's parameter
        return None
    found = _unmet_member(members, path, use, cls)
    folder, _, file = path.rpartition("/")
    users = names.listed(f"{folder}/{FILE}{file.removesuffix('.java')}")
    imports = (names.imports(each) for each in (*members.ancestry(cls), *users) if each.path)
    if found and any(it.startswith("lombok") for each in imports for it in (*each.types.values(), *each.wildcards)):
        return found._replace(doubt=found.doubt or "Lombok makes it good")
    return found


def _unmet_member(members: Members, path: str, use: Dangling, cls: Class) -> Unmet | None:
    names, (what, _, rest) = members.names, use.specifier.partition(" ")
    if cls.info.flags & Is.ANNOTATION and use.name == "annotationType":
        return None
    name = cls.simple if use.name == CONSTRUCTOR else use.name
    member = f"{cls.id}.{name}"
    if what == _VISIBLE:
        return Unmet(rest, f"uses {rest}, which is not public")
    if what == _ABSTRACT:
        return Unmet(rest, f"does not implement {rest}")
    if what == _ELEMENT:
        return Unmet(rest, f"does not give {rest}")
    if what == _OVERRIDE:
        return Unmet(member, "is marked @Override, and overrides nothing")
    if what == _STATIC:
        return Unmet(member, f"calls {member}, which is not static")
    if what == _CALL and (methods := members.methods(cls, use.name)):
        count = len(rest.split())
        is_counted = any(len(each.info.parameters) == count or each.info.flags & Is.VARIADIC for each in methods)
        doubt = "the arguments have other types than they seem to" if is_counted else ""
        return Unmet(methods[0].id, f"calls {methods[0].id}, which does not accept this call", doubt)
    if what == _FIELD and cls.path == path:  # a bare name, which may start a package's or be a library's class
        is_other = name[:1].isupper() and _libraries(names, cls)
        is_root = names.has_package(name) or cls.info.package.startswith(f"{name}.")
        return None if is_other or is_root else Unmet(name, f"uses {name}, which is not defined", "it names a package")
    return Unmet(member, f"uses {member}, which does not exist")


def _unmet_class(names: Names, path: str, use: Dangling, *, has_package: bool) -> Unmet | None:
    package, _, simple = use.name.rpartition(".")
    if not use.source.endswith(MODULE) or _GENERATED_NAME.fullmatch(simple):
        return None
    if not has_package:
        above = package.rpartition(".")[0]
        doubt = f"a library or a generator supplies {package}"
        return Unmet(use.name, f"imports {use.name}, which does not exist", doubt) if names.has_package(above) else None
    groups = (each for each in names.settings(path).groups if "$" in each or use.name.startswith(f"{each}."))
    doubt = next((f"a library of {each} adds it to that package" for each in groups), "")
    return Unmet(use.name, f"imports {use.name}, which does not exist", doubt)


def _libraries(names: Names, cls: Class) -> str:
    """The outside packages that a class imports whole, after its own name; "" if there are none."""
    packages = [each for each in names.imports(cls).wildcards if not names.has_package(each)]
    return " ".join((cls.top, *packages)) if packages else ""


def _unimplemented(members: Members, cls: Class) -> Iterator[tuple[Class, str, MethodInfo]]:
    has_bodies = cls.info.flags & Is.ENUM and members.below(cls)
    if not cls.info.flags & Is.ABSTRACT and not has_bodies:
        yield from _left_abstract(members, cls)


def _left_abstract(members: Members, cls: Class) -> Iterator[tuple[Class, str, MethodInfo]]:
    ancestry = members.ancestry(cls)
    for owner in ancestry:
        for name, overloads in owner.info.methods.items() if owner.path else ():
            for info in overloads:
                others = (other for each in ancestry for other in each.info.methods.get(name, ()))
                if info.flags & Is.ABSTRACT and not any(_implements(other, info) for other in others):
                    yield owner, name, info


def _to_implement(members: Members, interface: Class) -> set[str]:
    return {name for _, name, _ in _left_abstract(members, interface)} - members.names.object.info.methods.keys()


def _implements(method: MethodInfo, abstract: MethodInfo) -> bool:
    if not method.definition:  # an outside one, of which we may know only the name
        return True
    return not method.flags & (Is.ABSTRACT | _NOT_INHERITED) and method.matches(abstract)


def _spelled(argument: Argument) -> str:
    if isinstance(argument, Function):
        return f"->{'' if argument.arity is None else argument.arity}"
    type = bounds(argument)[0]
    return _spelled(type.args[0]) + ARRAY if type.of is ARRAY_OF else "?" if is_vague(type) else type.of.name


def _argument(members: Members, path: str, text: str) -> Argument:
    return Function(int(text[2:]) if text[2:] else None) if text.startswith("->") else _type(members, path, text)


def _type(members: Members, path: str, text: str) -> Type:
    if text.endswith(ARRAY):
        return Type(ARRAY_OF, (_type(members, path, text.removesuffix(ARRAY)),))
    return {**PRIMITIVES, "null": NULL, "?": UNKNOWN}.get(text) or Type(members.names.full(text, path))
