"""Which class a name means, in this order: type variables, members, single imports, the package, then wildcards.

A name that no file declares is taken to be from outside. Where modules declare the same class, the asker's own
module wins, then those that it depends on, then the nearest.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from aftershock.languages.common.lower.classes import ClassInfo, Imports, Is, TypeVariable, dotted
from aftershock.languages.common.lower.tree import ARRAY, WILDCARD, Written
from aftershock.languages.common.resolve.binding import Declarations, key_in
from aftershock.languages.common.resolve.nominal import index
from aftershock.languages.common.resolve.nominal.dialect import Dialect, Module
from aftershock.languages.common.resolve.nominal.library import UNSAID
from aftershock.languages.common.resolve.nominal.types import ANY, ARRAY_OF, UNKNOWN, VARIES, VOID, Class, Type, opaque
from aftershock.model.paths import basename, dirname, shared_depth

_NONE: Final = Imports()
_STANDS_ALONE: Final = Is.STATIC | Is.INTERFACE | Is.ENUM | Is.RECORD | Is.LOCAL
_MOST_BOUNDS: Final = 3
"""How many type variables deep a bound is followed."""

Locals = Mapping[str, str]
"""The keys of the local classes in scope, by name."""


class Classes:
    def __init__(self, declarations: Declarations, dialect: Dialect) -> None:
        self.declarations, self.dialect, self._library = declarations, dialect, dialect.library
        self.root = dialect.library.outside(dialect.root)
        self._classes: dict[tuple[str, str], Class] = {}
        primitives = {name: Type(opaque(name)) for name in dialect.boxes}
        self._fixed = {**primitives, "void": VOID, WILDCARD: ANY, UNSAID.name: UNKNOWN}
        self.parents = declarations.remembered(self._parents, ())
        self._holders = declarations.remembered(self._find_holders, ())
        self.member_class = declarations.remembered(self._member_class, None)
        self.simple = declarations.remembered(self._simple, None)
        """As it is written inside a class; None if neither the repository nor an import has it."""

    def declared_in(self, path: str, name: str) -> Class | None:
        found = self.declarations.find(index.CLASS + name, ClassInfo)
        return next((self._class(path, name, info) for home, info in found if home == path), None)

    def listed(self, key: str) -> Iterator[Class]:
        """Those under a key that lists classes."""
        for path, names in self.declarations.find(key, list[str]):
            yield from filter(None, (self.declared_in(path, name) for name in names))

    def top_level(self, folder: str, name: str) -> Iterator[Class]:
        return self.listed(key_in(folder, index.TOP + name))

    def of_file(self, path: str) -> Iterator[Class]:
        """The public class that a file is named after."""
        named = self.top_level(dirname(path), basename(path).rpartition(".")[0])
        return (each for each in named if each.info.flags & Is.PUBLIC)

    def find(self, name: str, asker: str) -> Class | None:
        """One of the repository's, by its full name."""
        found = self.declarations.find(index.CLASS + name, ClassInfo)
        if not found:
            return None
        path, info = found[0] if len(found) == 1 else min(found, key=lambda each: self._distance(asker, each[0]))
        return self._class(path, name, info)

    def is_ambiguous(self, cls: Class, asker: str) -> bool:
        """Whether another class of its name is as likely to be on the asker's class path."""
        found = self.declarations.find(index.CLASS + cls.name, ClassInfo) if cls.path else ()
        ranks = sorted(self._distance(asker, path)[:2] for path, _ in found) if len(found) > 1 else []
        return bool(ranks) and ranks[0] == ranks[1]

    def has_package(self, name: str) -> bool:
        return bool(self.declarations.find(index.PACKAGE + name, bool))

    def module(self, path: str) -> Module:
        return self.dialect.module(self.declarations.settings(path))

    def imports(self, cls: Class) -> Imports:
        found = self.declarations.find(index.IMPORTS + cls.top, Imports)
        return next((imports for path, imports in found if path == cls.path), _NONE)

    def sibling(self, cls: Class, key: str) -> Class | None:
        return self.declared_in(cls.path, dotted(cls.info.package, key)) if key else None

    def around(self, cls: Class | None) -> Iterator[Class]:
        """A class, then each that it stands in."""
        while cls:
            yield cls
            cls = self.sibling(cls, cls.info.outer)

    def full(self, name: str, asker: str) -> Class:
        """By a name that starts with its package. Its last parts may be inherited member classes."""
        if found := self.find(name, asker) or self._library.known(name):
            return found
        owner, _, simple = name.rpartition(".")
        if owner.rpartition(".")[2][:1].isupper() and (found := self.member_class(self.full(owner, asker), simple)):
            return found
        return opaque(name)

    def named(self, cls: Class, name: str, local: Locals | None = None, *, in_header: bool = False) -> Class:
        """By a name that may have dots. A class's own members are not in scope in its header."""
        if not cls.path:
            return self._library.outside(name)
        first, *rest = name.split(".")
        found = self.sibling(cls, local[first]) if local and first in local else None
        found = found or (self._beyond(cls, first) if in_header else self.simple(cls, first))
        if found is None:
            return self.full(name, cls.path) if rest else opaque(name)
        for part in rest:
            found = self.member_class(found, part) or opaque(f"{found.name}.{part}")
        return found

    def type(
        self,
        cls: Class,
        written: Written,
        variables: Sequence[TypeVariable] = (),
        local: Locals | None = None,
        depth: int = 0,
    ) -> Type:
        """`variables` are those of the method that it is written in."""
        name = written.name
        if fixed := self._fixed.get(name):
            return fixed
        args = tuple([self.type(cls, each, variables, local, depth) for each in written.args])
        if name == ARRAY:
            return Type(ARRAY_OF, args)
        if found := self._variable(cls, name, variables):
            holder, variable = found
            limits = variable.bounds if depth < _MOST_BOUNDS else ()
            within = variables if holder is cls else ()
            resolved = tuple([self.type(holder, each, within, local, depth + 1) for each in limits])
            return Type(VARIES, resolved or (Type(self.root),), f"{variable.name} {variable.owner}")
        named = self.named(cls, name, local)
        outer = self.outer_of(named)
        if outer and depth < _MOST_BOUNDS and outer in self.around(cls):
            count = len(named.info.variables)
            passed = (self.type(outer, Written(each.name), depth=depth + 1) for each in outer.info.variables)
            args = (*(args + (ANY,) * count)[:count], *passed)
        return Type(named, args)

    def outer_of(self, cls: Class) -> Class | None:
        """The generic class around an inner one, whose type arguments follow the inner class's own."""
        outer = None if cls.info.flags & _STANDS_ALONE else self.sibling(cls, cls.info.outer)
        return outer if outer and outer.info.variables else None

    def _variable(self, cls: Class, name: str, variables: Sequence[TypeVariable]) -> tuple[Class, TypeVariable] | None:
        for holder in self.around(cls) if cls.path and cls.info.outer else (cls,):
            for variable in (*variables, *holder.info.variables, *holder.info.around):
                if variable.name == name:
                    return holder, variable
        return None

    def _class(self, path: str, name: str, info: ClassInfo) -> Class:
        """Keeps only identity: whoever gets a class has read its declaration."""
        settings = self.declarations.settings(path) if info.flags & Is.STYLED else None
        if (path, name) not in self._classes:
            self._classes[path, name] = Class(path, info if settings is None else self.dialect.styled(info, settings))
        return self._classes[path, name]

    def _distance(self, asker: str, path: str) -> tuple[bool, int, int]:
        own = self.module(asker)
        order = [own.module, *own.sees]
        module = self.module(path).module
        return path != asker, order.index(module) if module in order else len(order), -shared_depth(asker, path)

    def _parents(self, cls: Class) -> tuple[Class, ...]:
        """In the order of `ClassInfo.parents`, then any that is implied."""
        found = [self.named(cls, each.name, in_header=True) for each in cls.info.parents]
        implied = (name for flag, name in self.dialect.implied_parents.items() if cls.info.flags & flag)
        return (*found, *map(self._library.outside, implied))

    def _member_class(self, cls: Class, name: str) -> Class | None:
        if name in cls.info.nested:
            return self.sibling(cls, f"{cls.info.key}.{name}")
        if not cls.path and (found := self._library.known(f"{cls.name}.{name}")):
            return found
        inherited = (self.member_class(parent, name) for parent in self._holders(cls))
        return next((each for each in inherited if each and not each.info.flags & Is.PRIVATE), None)

    def _find_holders(self, cls: Class) -> tuple[Class, ...]:
        """The nearest ancestors that may have member classes, so that each name is not asked of all between."""
        found = ((it,) if it.info.nested or not it.path else self._holders(it) for it in self.parents(cls))
        return tuple(dict.fromkeys(it for each in found for it in each))

    def _simple(self, cls: Class, name: str) -> Class | None:
        return self.member_class(cls, name) or self._beyond(cls, name)

    def _beyond(self, cls: Class, name: str) -> Class | None:
        """In the scopes around a class."""
        if name in cls.info.beside:
            return self.sibling(cls, cls.info.beside[name])
        if outer := self.sibling(cls, cls.info.outer):
            return self.simple(outer, name)
        imports, path = self.imports(cls), cls.path
        if name in imports.types:
            return self.full(imports.types[name], path)
        for owner in imports.statics.get(name, ()):
            if found := self.member_class(self.full(owner, path), name):
                return found
        if found := self.find(dotted(cls.info.package, name), path):
            return found
        for package in (*imports.wildcards, *imports.static_wildcards, self.dialect.implicit_package):
            found = self.find(f"{package}.{name}", path) or self._library.known(f"{package}.{name}")
            if found and (not found.path or found.info.flags & Is.PUBLIC or found.info.package == cls.info.package):
                return found
        inherited = (self.member_class(self.full(owner, path), name) for owner in imports.static_wildcards)
        return next(filter(None, inherited), None)
