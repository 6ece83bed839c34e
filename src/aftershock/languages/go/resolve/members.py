"""The fields and methods of a type, with those that embedding promotes; and which types satisfy an interface.

A type satisfies an interface if it has every method with a signature that is not certainly another. One that embeds
an outside type may have any exported method, and so may satisfy it. We err towards too many implementations.
"""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import Final, NamedTuple

from aftershock.languages.common.resolve.uses import beside_guess
from aftershock.languages.go.lower import declared
from aftershock.languages.go.resolve import library
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.packages import MAX_CHAIN, Packages
from aftershock.languages.go.resolve.types import Named, Package, Type
from aftershock.model.paths import dirname

_FEW: Final = 64
"""Beyond this many types with a method of one name, an interface's rarest method picks the candidates."""


class Is(Enum):
    FIELD = auto()
    METHOD = auto()
    ABSTRACT = auto()  # an interface's method


class Member(NamedTuple):
    id: str
    type: Type
    sort: Is
    holder: Type
    """The interface that an abstract method is reached through; the type that declares anything else."""
    needs_pointer: bool = False

    @property
    def path(self) -> str:
        return self.id.rpartition("::")[0]

    @property
    def is_own_method(self) -> bool:
        """Whether it is a concrete method of the repository's."""
        return self.sort is Is.METHOD and bool(self.id)


class Implementation(NamedTuple):
    id: str
    is_certain: bool
    """Whether its type surely satisfies the interface."""


class Table(NamedTuple):
    named: Mapping[str, tuple[Member, ...]]
    unlisted: tuple[Type, ...]
    """What is embedded, or is the type itself, whose members we cannot list."""

    def methods(self) -> Iterable[tuple[str, Member]]:
        return ((name, each) for name, found in self.named.items() for each in found if each.sort is not Is.FIELD)


class Members:
    def __init__(self, packages: Packages) -> None:
        self.packages = packages
        remembered = packages.declarations.remembered
        self._underlying = remembered(self._underlying_of, t.UNKNOWN)
        self._table = remembered(self._table_of, Table({}, (t.UNKNOWN,)))
        self.satisfies = remembered(self._satisfies, None)
        self._bearers = remembered(self._bearers_of, ())
        self.implementations = remembered(self._implementations, ())
        self.beside_guess = remembered(self._beside_guess, None)

    def underlying(self, of: Type) -> Type:
        """For a type parameter, that of the one term of its constraint."""
        return self._underlying(of) if type(of) in (Named, t.Variable, t.Either) else of

    def table(self, of: Type) -> Table:
        return self._table(t.pointee(of))

    def is_interface(self, of: Type) -> bool:
        return type(of) is not t.Variable and type(self.underlying(of)) is t.Interface

    def _underlying_of(self, of: Type) -> Type:
        for _ in range(MAX_CHAIN):
            if type(of) is Named:
                of = t.either(self.packages.definitions(of))
            elif type(of) is t.Variable:
                of = of.bound
            elif type(of) is t.Either:
                of = of.types[0]
            elif type(of) is t.Interface and not of.methods and len(of.embedded) == 1:
                of = of.embedded[0]
            else:
                return of
        return t.UNKNOWN

    def _table_of(self, root: Type) -> Table:
        """Breadth first through what is embedded, since a shallower member hides a deeper one."""
        named: dict[str, tuple[Member, ...]] = {}
        unlisted: list[Type] = []
        seen: set[tuple[Package, str]] = set()
        level: list[tuple[Type, bool, Type | None]] = [(root, False, None)]
        while level:
            found: list[tuple[str, Member]] = []
            deeper: list[tuple[Type, bool, Type | None]] = []
            for of, is_pointed_to, interface in level:
                holder, shapes = of, [of]
                if type(of) is Named:
                    if (of.package, of.name) in seen:
                        continue
                    seen.add((of.package, of.name))
                    for it, needs_pointer in self.packages.methods(of):
                        found.append((it.name, Member(it.id, it.type, Is.METHOD, of, needs_pointer > is_pointed_to)))
                    shapes = self._shapes(of)
                for shape in shapes:
                    match shape:
                        case t.Record(fields):
                            found += [(it.name, Member(it.id, it.type, Is.FIELD, holder)) for it in fields]
                            embedded = (it.type for it in fields if it.is_embedded)
                            deeper += [(t.pointee(it), is_pointed_to or type(it) is t.Pointer, None) for it in embedded]
                        case t.Interface(methods, inherited):
                            outer = interface or holder
                            found += [(it.name, Member(it.id, it.type, Is.ABSTRACT, outer)) for it in methods]
                            level += [(it, False, outer) for it in inherited]
                        case t.Variable(bound=bound):
                            level.append((bound, False, None))
                        case t.Either(types) if not interface:
                            level += [(t.pointee(it), True, None) for it in types]
                        case t.Outside() | t.Unknown():
                            unlisted.append(shape)
                if type(of) is Named and of.package.is_library and not self._is_listed_whole(of, shapes):
                    unlisted.append(t.Outside(f"{of.package.folder}.{of.name}", bool(of.arguments)))
            fresh: dict[str, tuple[Member, ...]] = {}
            for name, member in found:
                if name not in named:
                    fresh[name] = (*fresh.get(name, ()), member)
            named |= fresh
            level = deeper
        return Table(named, tuple(unlisted))

    def _shapes(self, named: Named) -> list[Type]:
        """`type A B` has the fields of B, and none of its methods."""
        shapes = self.packages.definitions(named) or (t.UNKNOWN,)
        return [self.underlying(each) if type(each) is Named else each for each in shapes]

    def _is_listed_whole(self, named: Named, shapes: list[Type]) -> bool:
        return type(shapes[0]) is t.Interface or named.package.folder in library.LISTED_WHOLE

    def _satisfies(self, value: Type, interface: Type) -> bool | None:
        """None if that is not certain."""
        wanted, had = self.table(interface), self.table(value)
        answer: bool | None = True
        for name, required in wanted.named.items():
            is_exported = name[:1].isupper()
            fitting = [
                t.agree(each.type, abstract.type)
                for each in had.named.get(name, ())
                for abstract in required
                if each.sort is not Is.FIELD
                and (type(value) is t.Pointer or not each.needs_pointer)
                and (is_exported or dirname(each.path) == dirname(abstract.path))
            ]
            if not fitting and name not in had.named and had.unlisted and (is_exported or t.UNKNOWN in had.unlisted):
                answer = None
            elif all(each is False for each in fitting):
                return False
        return answer

    def _implementations(self, interface: Type, name: str) -> list[Implementation]:
        """The methods that a call through an interface may run."""
        find = self.packages.declarations.find
        counts = {
            each: len(find(declared.HAS + each, list[tuple[str, str]]))
            for each in dict.fromkeys((name, *self.table(interface).named))
        }
        own = [each for each in counts if each not in library.CALLED_BACK]  # any other may come from outside
        chosen = name if counts[name] <= _FEW else min(own or counts, key=lambda each: (counts[each], each))
        found: dict[str, bool] = {}
        for candidate in self._bearers(chosen):
            methods = [it.id for it in self.table(candidate).named.get(name, ()) if it.is_own_method]
            if methods and (answer := self.satisfies(t.Pointer(candidate), interface)) is not False:
                found |= {id: bool(answer) or found.get(id, False) for id in methods}
        return [Implementation(*each) for each in found.items()]

    def _beside_guess(self, interface: Type, name: str) -> list[str] | None:
        ids, is_test = [it.id for it in self.implementations(interface, name)], self.packages.declarations.is_test
        return beside_guess(ids, lambda id: not is_test(id.rpartition("::")[0]))

    def _bearers_of(self, name: str) -> tuple[Named, ...]:
        """The types that declare a method, and all that seem to embed them."""
        found = dict.fromkeys(self.packages.listed(declared.HAS + name))
        titles = list(dict.fromkeys(each.name for each in found))
        seen = set(titles)
        for title in titles:
            for each in self.packages.listed(declared.EMBEDS + title):
                found[each] = None
                if each.name not in seen:
                    seen.add(each.name)
                    titles.append(each.name)
        return tuple(found)
