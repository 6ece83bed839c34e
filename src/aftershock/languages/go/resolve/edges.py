"""Turns the uses that typing meets into a file's edges, guesses and refuted claims.

A call through an interface leads to every type that satisfies it (class hierarchy analysis), and a value that escapes
to outside code may have any exported method called. Both err towards too many edges.
"""

from collections.abc import Iterable, Sequence
from itertools import islice

from msgspec.structs import replace

from aftershock.languages.common.resolve.uses import Uses
from aftershock.languages.go.project.constraints import Build, can_meet
from aftershock.languages.go.project.layout import is_passed_over, is_standard
from aftershock.languages.go.resolve import claims, library
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.claims import Exists
from aftershock.languages.go.resolve.function_values import FunctionValues
from aftershock.languages.go.resolve.members import Is, Member, Members
from aftershock.languages.go.resolve.packages import Place, Symbol
from aftershock.languages.go.resolve.typer import ANNOTATION, CALLED, Listener, Typer
from aftershock.languages.go.resolve.types import Named, Outside, Package, Type
from aftershock.model.graph import Basis, Confidence, EdgeKind
from aftershock.model.graph.dispatch import LIKELY_OVERRIDES
from aftershock.model.paths import dirname
from aftershock.model.samples import PROGRAMS, is_sample
from aftershock.model.system.surface import RESULT, NameUse, UseFlag


class Edges(Listener):
    def __init__(self, members: Members, function_values: FunctionValues, place: Place, uses: Uses) -> None:
        self.uses = uses
        self.called: Exists | None = None
        """The name or member that was last called."""
        self.functions: list[str] = []
        """Each function that has been named, in order."""
        self.needed: set[str] = set()
        """The files whose declarations have been used."""
        self._members, self._packages, self._function_values = members, members.packages, function_values
        self._path, self._symbols = place.path, Typer(members, place).symbols
        self._has_pins = bool(self._packages.settings(place.path).pinned)
        self._builds = self._packages.builds(place.path)
        self._unbuilt: dict[tuple[str, ...], list[Build]] = {}
        self._dispatched: set[tuple[object, ...]] = set()

    # Names and members

    def on_symbols(self, package: Package, found: Sequence[Symbol], line: int, how: int) -> None:
        if package.is_library:
            return
        for symbol in found:
            self.needed.add(symbol.path)
            if how != ANNOTATION:
                self.uses.edge(symbol.id, "calls" if how == CALLED and symbol.is_function else "references", line)
            if symbol.is_function:
                self.functions.append(symbol.id)
            elif symbol.kind in ("type", "alias"):
                self.uses.fit(symbol.id, line)
        name = found[0].id.rpartition("::")[2]
        if found[0].path != self._path:
            variants = self._packages.symbols(package, name, 0)
            self.need_built(Exists(package, name), (each.path for each in variants), line)
        if how == CALLED:
            self.called = Exists(package, name)
            if found[0].kind == "var":
                self._call_back(self._function_values.of_variable(package, name), line)

    def on_members(self, of: Type, name: str, found: Sequence[Member], line: int, how: int) -> None:
        kind: EdgeKind = "calls" if how == CALLED else "references"
        for member in found:
            if member.id:
                self.uses.edge(member.id, "references" if member.sort is Is.FIELD else kind, line)
            if member.is_own_method:
                self.functions.append(member.id)
            elif member.sort is Is.ABSTRACT:
                self._dispatch(member.holder, name, kind, line)
            elif how == CALLED and member.id:
                self._call_back(self._function_values.of_field(name).get(member.id, ()), line)
        if type(of) is Named and all(each.is_own_method for each in found):
            table = self._members.table(of)
            if not table.unlisted:
                self.need_built(Exists(of, name), (each.path for each in table.named.get(name, found)), line)
        if how == CALLED:
            self.called = Exists(of, name) if type(of) is Named else None

    def _dispatch(self, interface: Type, name: str, kind: EdgeKind, line: int) -> None:
        """An outside interface, such as `error`, needs none: whoever makes a value has a hook to such methods."""
        if (key := (self.uses.source, interface, name, kind)) not in self._dispatched and not t.is_library(interface):
            self._dispatched.add(key)
            if self._guesses(interface, name, kind, line):
                return
            found = [each for each in self._members.implementations(interface, name) if self._can_run(each.id)]
            self.uses.dispatch([each.id for each in found if each.is_certain], kind, line)
            for id in (each.id for each in found if not each.is_certain):
                self.uses.edge(id, kind, line, "possible", Basis.DISPATCH)

    def _guesses(self, interface: Type, name: str, kind: EdgeKind, line: int) -> bool:
        """Makes a use a guess, if it has too many implementations to list."""
        if self.uses.is_starting or (others := self._members.beside_guess(interface, name)) is None:
            return False
        certain = (it for it in self._members.implementations(interface, name) if it.is_certain)
        if not any(islice((it for it in certain if self._can_run(it.id)), LIKELY_OVERRIDES, None)):
            return False  # so few are left that each is likely
        self.uses.guess_overrides(name, filter(self._can_run, others), kind, line)
        return True

    def _call_back(self, functions: Iterable[str], line: int) -> None:
        self.uses.dispatch([*filter(self._can_run, functions)], "calls", line, Basis.CALLBACK)

    def _can_run(self, id: str) -> bool:
        """Another package's tests are never built with this file, and a product does not depend on its examples."""
        path, here = id.rpartition("::")[0], self._path
        if path.endswith("_test.go") or is_passed_over(path):
            return dirname(path) == dirname(here)
        return can_meet(path, here) and (not is_sample(path, *PROGRAMS) or is_sample(here, *PROGRAMS))

    def on_outside(self, dotted: str, line: int, how: int) -> None:
        if how != ANNOTATION and "()" not in dotted:
            self.uses.outside(dotted)
        self.use_name(dotted, line, UseFlag.TYPE if how == ANNOTATION else UseFlag.CALLED if how == CALLED else 0)

    def use_name(self, dotted: str, line: int, how: int, count: int | None = None) -> None:
        if self.uses.is_apart and not is_standard(dotted):
            self.uses.use_name(
                NameUse(dotted.replace("()", f".{RESULT}"), line, how, None if count is None else (count, ()))
            )

    # Types

    def on_made(self, made: Type, line: int) -> None:
        if type(made) is Named and not made.package.is_library:
            kind: EdgeKind = "references" if self._members.is_interface(made) else "calls"
            self.link_types(Named(made.package, made.name), kind, line)
            for argument in made.arguments:  # generic code may make values of it
                self.link_types(argument, "references", line, "possible", Basis.HOOK)

    def on_compared(self, of: Type, line: int) -> None:
        """Equality reads every field of a struct, and one such as a slice forbids it."""
        pending, seen = [of], set()
        for each in pending:
            if type(each) is t.Slice and each.is_array:
                pending.append(each.item)
            elif type(each) is Named and not each.package.is_library and (each.package, each.name) not in seen:
                seen.add((each.package, each.name))
                pending += self.link_fields(each, line)

    def on_instantiated(self, generic: Type, arguments: Sequence[Type], line: int) -> None:
        variables = generic.variables if type(generic) is t.Func else ()
        if type(generic) is Named:
            variables = self._packages.variables(generic.package, generic.name)
        given = t.bindings(variables, arguments)
        for each, argument in zip(variables, arguments, strict=False):
            self.need_methods(argument, t.substituted(each.bound, given), line)

    def link_fields(self, of: Type, line: int) -> list[Type]:
        """To all of a struct's. Returns their types."""
        shape = self._members.underlying(of)
        fields = shape.fields if type(shape) is t.Record else ()
        for field in (each for each in fields if each.id):
            self.uses.edge(field.id, "references", line)
        return [field.type for field in fields]

    def link_types(
        self, of: Type, kind: EdgeKind, line: int, confidence: Confidence = "exact", basis: int = Basis.WRITTEN
    ) -> None:
        for named in t.named_in(of):
            for symbol in self._symbols(named.package, named.name):
                self.uses.edge(symbol.id, kind, line, confidence, basis)

    # Values

    def convert(self, value: Type, wanted: Type, line: int) -> None:
        """A value is used as another type: it escapes to outside code, or it must satisfy an interface."""
        holder, members = t.pointee(value), self._members
        if (type(holder) is Outside or t.is_library(holder)) and t.is_own(wanted) and members.is_interface(wanted):
            # We cannot tell whether an outside type has each method of the interface.
            for id in (method.id for _, method in members.table(wanted).methods() if method.id):
                self.uses.edge(id, "extends", line, "inferred")
        holder = t.innermost(holder, through_pointers=True) if type(wanted) is Outside else holder
        if not t.is_own(holder) or wanted in (value, t.ANY):
            return
        if type(wanted) is Outside and not library.only_looks(wanted.name):
            self._escape(holder, line)
        elif type(wanted) is Named and members.is_interface(wanted):
            if wanted.package.is_library:
                methods = members.table(holder).named
                self.hook((it for name in members.table(wanted).named for it in methods.get(name, ())), line)
            self.need_methods(value, wanted, line)

    def _escape(self, holder: Type, line: int) -> None:
        for name, method in self._members.table(holder).methods():
            if name[:1].isupper() and method.sort is Is.ABSTRACT and method.id:
                if not self._guesses(method.holder, name, "calls", line):
                    found = (each.id for each in self._members.implementations(method.holder, name))
                    self.uses.hook(filter(self._can_run, found), line, Basis.DISPATCH)
            elif name[:1].isupper():
                self.hook([method], line)

    def hook(self, methods: Iterable[Member], line: int) -> None:
        self.uses.hook((each.id for each in methods if each.is_own_method), line)

    # Claims

    def refute(self, claim: claims.Spelled, package: Package, line: int) -> None:
        """A change to this copy of a package cannot break code that is built with a published version."""
        if not package.is_library and not self._is_pinned(package):
            self.uses.dangle(f"{package.folder}/", claims.spelled(claim), line)

    def _is_pinned(self, package: Package) -> bool:
        return self._has_pins and not package.is_library and self._packages.is_pinned(self._path, package)

    def on_missing_name(self, package: Package | None, specifier: str, name: str, line: int) -> None:
        if package is None and (folder := self._packages.own_folder(self._path, specifier)) is not None:
            package = Package(folder, "")
        if package is None:
            self.uses.dangle(self._path, name, line, specifier)
        else:
            self.refute(Exists(package, name), package, line)

    def on_missing_member(self, of: Type, name: str, line: int, how: int, *, is_certain: bool) -> None:
        if is_certain and type(of) is Named:
            self.refute(Exists(of, name), of.package, line)
        elif not is_certain and type(of) is not t.Basic:
            self.uses.guess(name, line, is_called=how == CALLED)

    def need_built(self, name: Exists, homes: Iterable[str], line: int) -> None:
        """Each build that takes this file must take one of the files that declare a name."""
        if (key := tuple(homes)) not in self._unbuilt:
            is_built = self._packages.is_built_with
            self._unbuilt[key] = [it for it in self._builds if not any(is_built(home, self._path, it) for home in key)]
        for build in self._unbuilt[key]:
            self.refute(claims.Built(name, build), name.package, line)

    def need_variants(self, claim: claims.Takes, line: int) -> None:
        """A call must fit the variant of each build that takes this file."""
        for each in (replace(claim, build=build) for build in self._builds):
            if each.variants(self._members) and not each.fitting(self._members):
                self.refute(each, claim.function.package, line)

    def need_methods(self, value: Type, wanted: Type, line: int) -> None:
        """A value must have the methods of `wanted`, if that is an interface."""
        holder = t.pointee(value)
        if type(holder) is not Named or type(wanted) is not Named or holder.package.is_library:
            return
        variants = self._packages.definitions(wanted)  # of several, each wants other methods, and only one is built
        is_interface = [*map(type, variants)] == [t.Interface]
        if is_interface and self._members.satisfies(value, wanted) is False and not self._is_pinned(wanted.package):
            self.refute(claims.Satisfies(value, wanted), holder.package, line)
