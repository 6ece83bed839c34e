"""Turns the uses that typing meets into a file's edges, guesses and dangling names."""

import re
from collections.abc import Iterable, Sequence
from typing import Final

from msgspec.structs import replace

from aftershock.languages.go.project.constraints import Build
from aftershock.languages.go.project.layout import folder_of, is_passed_over, is_standard, is_within
from aftershock.languages.go.project.platforms import can_meet
from aftershock.languages.go.resolve import breaks, library
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.breaks import Claim, Exists
from aftershock.languages.go.resolve.holdings import Holdings
from aftershock.languages.go.resolve.members import Is, Member, Members
from aftershock.languages.go.resolve.packages import Packages, Place, Symbol
from aftershock.languages.go.resolve.typer import ANNOTATION, CALLED, Typer
from aftershock.languages.go.resolve.types import Named, Outside, Package, Type
from aftershock.model.graph import Basis, Confidence, Dangling, Edge, EdgeKind, FileGraph, Guess
from aftershock.model.system.surface import RESULT, Take, Taken

_MAX_TARGETS: Final = 16
"""A call with more implementations than this is only `possible` for each."""
_SAMPLE: Final = re.compile(r"(^|/)_?(examples?|samples?|demos?|benchmarks?)/")


class Uses(Typer):
    def __init__(self, packages: Packages, members: Members, holdings: Holdings, place: Place, file: FileGraph) -> None:
        super().__init__(packages, members, place, 0)
        self.file = file
        self.settings = packages.settings(place.path)
        self.sources: Sequence[str] = ()
        """The definitions that the code belongs to."""
        self.is_starting = False
        """Whether it runs when the package is imported."""
        self.named: Exists | None = None
        """The name or member that was last called."""
        self.functions: list[str] = []
        """Each function that has been named, in order."""
        self.needed: set[str] = set()
        """The files whose declarations have been used."""
        self.takes: list[tuple[str, Take]] = []
        self.fits: list[Edge] = []
        """To each type that is named."""
        self._holdings = holdings
        self._builds = packages.builds(place.path)
        self._unbuilt: dict[tuple[str, ...], list[Build]] = {}
        self._dispatched: set[tuple[object, ...]] = set()

    def link(
        self, target: str, kind: EdgeKind, line: int, confidence: Confidence = "exact", basis: int = Basis.WRITTEN
    ) -> None:
        for source in self.sources:
            self.file.edges.append(Edge(source, target, kind, confidence, line, basis))
        if self.is_starting and kind == "calls" and basis != Basis.HOOK:
            self.file.startup.append(target)

    def refute(self, claim: Claim, package: Package, line: int) -> None:
        """A change to this copy of a package cannot break code that is built with a published version."""
        if not package.is_library and not self._is_pinned(package):
            holder = f"{package.folder}/"
            self.file.dangling += [Dangling(source, holder, breaks.spelled(claim), line) for source in self.sources]

    def _is_pinned(self, package: Package) -> bool:
        return bool(self.settings.pinned) and self.packages.is_pinned(self.place.path, package)

    def need_built(self, name: Exists, package: Package, homes: Iterable[str], line: int) -> None:
        """Each build that takes this file must take one of those that declare a name."""
        if (key := tuple(homes)) not in self._unbuilt:
            self._unbuilt[key] = [
                it for it in self._builds if not breaks.has_any(self.packages, key, self.place.path, it)
            ]
        for build in self._unbuilt[key]:
            self.refute(breaks.Built(name, build), package, line)

    def need_twins(self, claim: breaks.Takes, package: Package, line: int) -> None:
        """A call must fit the twin of each build that takes this file."""
        twins = breaks.meanings(self.packages, self.members, claim.function)
        for build in self._builds:
            built = [of for _, of in breaks.built_in(self.packages, twins, build)]
            if built and not any(
                breaks.takes(self.members, of, claim.arguments, spreads=claim.spreads) for of in built
            ):
                self.refute(replace(claim, build=build), package, line)

    def on_symbols(self, package: Package, found: Sequence[Symbol], line: int, how: int) -> None:
        for symbol in found:
            if not symbol.id:
                continue
            self.needed.add(symbol.path)
            if how != ANNOTATION:
                self.link(symbol.id, "calls" if how == CALLED and symbol.is_function else "references", line)
            if symbol.is_function:
                self.functions.append(symbol.id)
            elif symbol.kind in ("type", "alias"):
                self.fits += [Edge(source, symbol.id, "references", "exact", line) for source in self.sources]
        if found[0].id and found[0].path != self.place.path:
            title = found[0].id.rpartition("::")[2]
            twins = self.packages.symbols(package, title, 0)
            self.need_built(Exists(package, title), package, (each.path for each in twins), line)
        if how == CALLED and found[0].id:
            name = found[0].id.rpartition("::")[2]
            self.named = Exists(package, name)
            if found[0].kind == "var":
                self._fan_out(self._holdings.of_variable(package, name), "calls", line, Basis.CALLBACK)

    def on_members(self, of: Type, name: str, found: Sequence[Member], line: int, how: int) -> None:
        kind: EdgeKind = "calls" if how == CALLED else "references"
        for member in found:
            if member.id:
                self.link(member.id, "references" if member.sort is Is.FIELD else kind, line)
            if member.sort is Is.METHOD and member.id:
                self.functions.append(member.id)
            elif member.sort is Is.PROMISE:
                self._dispatch(member.holder, name, kind, line)
            elif how == CALLED and member.id:
                self._fan_out(self._holdings.of_field(member.id, name), "calls", line, Basis.CALLBACK)
        if type(of) is Named and found and all(each.id and each.sort is Is.METHOD for each in found):
            table = self.members.table(of)
            if not table.open:
                self.need_built(
                    Exists(of, name), of.package, (each.path for each in table.named.get(name, found)), line
                )
        if how == CALLED:
            self.named = Exists(of, name) if type(of) is Named else None

    def _dispatch(self, interface: Type, name: str, kind: EdgeKind, line: int) -> None:
        """Whoever makes a value has a hook to what an outside interface, such as `error`, may run of it."""
        if (key := (self.sources[0], interface, name, kind)) not in self._dispatched:
            self._dispatched.add(key)
            if type(interface) is not Named or not interface.package.is_library:
                self._fan_out(self.members.implementations(interface, name), kind, line, Basis.DISPATCH)

    def _fan_out(self, targets: Sequence[tuple[str, bool]], kind: EdgeKind, line: int, basis: int) -> None:
        kept = [(id, is_sure) for id, is_sure in targets if self._can_run(id.rpartition("::")[0])]
        is_few = sum(is_sure for _, is_sure in kept) <= _MAX_TARGETS
        for id, is_sure in kept:
            self.link(id, kind, line, "inferred" if is_sure and is_few else "possible", basis)

    def _can_run(self, path: str) -> bool:
        """Another package's tests are never built with this file, and a product does not depend on its examples."""
        here = self.place.path
        if path.endswith("_test.go") or is_passed_over(path):
            return folder_of(path) == self.place.package.folder
        return can_meet(path, here) and (not _SAMPLE.search(path) or bool(_SAMPLE.search(here)))

    def on_outside(self, dotted: str, line: int, how: int) -> None:
        if how != ANNOTATION and "()" not in dotted:
            self.file.outside += [(source, dotted) for source in self.sources]
        self.take(dotted, line, Taken.TYPE if how == ANNOTATION else Taken.CALLED if how == CALLED else 0)

    def take(self, dotted: str, line: int, how: int, count: int | None = None) -> None:
        if not is_standard(dotted):
            take = Take(dotted.replace("()", f".{RESULT}"), line, how, None if count is None else (count, ()))
            self.takes += [(source, take) for source in self.sources]

    def on_missing_name(self, package: Package | None, specifier: str, name: str, line: int) -> None:
        if package is None:  # an orphan, whose folder we know if it is in the file's own module
            module, root = self.settings.module, self.settings.root
            if not module or not is_within(specifier, module):
                missing = (Dangling(source, self.place.path, name, line, specifier) for source in self.sources)
                self.file.dangling += missing
                return
            package = Package(f"{root}{specifier[len(module) :]}".lstrip("/"), "")
        self.refute(Exists(package, name), package, line)

    def on_missing_member(self, of: Type, name: str, line: int, how: int, *, is_certain: bool) -> None:
        if is_certain and type(of) is Named:
            self.refute(Exists(of, name), of.package, line)
        elif not is_certain and type(of) is not t.Basic:
            self.file.guesses += [Guess(source, name, line, how == CALLED) for source in self.sources]

    def on_made(self, made: Type, line: int) -> None:
        if type(made) is Named and not made.package.is_library:
            kind: EdgeKind = "references" if self.members.is_interface(made) else "calls"
            for symbol in self.symbols(made.package, made.name):
                self.link(symbol.id, kind, line)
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
            variables = self.packages.variables(generic.package, generic.name)
        given = {each.name: argument for each, argument in zip(variables, arguments, strict=False)}
        for each, argument in zip(variables, arguments, strict=False):
            self.demand(argument, t.substituted(each.bound, given), line)

    def link_fields(self, of: Type, line: int) -> list[Type]:
        """To all of a struct's. Returns their types."""
        shape = self.members.underlying(of)
        fields = shape.fields if type(shape) is t.Record else ()
        for field in (each for each in fields if each.id):
            self.link(field.id, "references", line)
        return [field.type for field in fields]

    def link_types(self, of: Type, kind: EdgeKind, line: int, confidence: Confidence, basis: int) -> None:
        for named in t.named_in(of):
            for symbol in self.symbols(named.package, named.name):
                self.link(symbol.id, kind, line, confidence, basis)

    def hand_over(self, value: Type, wanted: Type, line: int) -> None:
        """A value is used as another type: outside code may now call it, or it must satisfy an interface."""
        holder = t.pointee(value)
        if type(holder) is Outside or (type(holder) is Named and holder.package.is_library):
            self._link_promises(wanted, line)
        if type(wanted) is Outside:
            while isinstance(holder, t.Slice | t.Map):
                holder = t.pointee(holder.item)
        if type(holder) is not Named or holder.package.is_library or wanted in (value, t.ANY):
            return
        if type(wanted) is Outside and not library.only_looks(wanted.name):
            for name, method in self.members.table(holder).methods():
                if name[:1].isupper() and method.sort is Is.PROMISE and method.id:
                    unsure = [(id, False) for id, _ in self.members.implementations(method.holder, name)]
                    self._fan_out(unsure, "calls", line, Basis.DISPATCH)
                elif name[:1].isupper():
                    self.hook([method], line)
        elif type(wanted) is Named and self.members.is_interface(wanted):
            if wanted.package.is_library:
                methods = self.members.table(holder).named
                self.hook([it for name in self.members.table(wanted).named for it in methods.get(name, ())], line)
            self.demand(value, wanted, line)

    def demand(self, value: Type, wanted: Type, line: int) -> None:
        """It must have the methods of `wanted`, if that is an interface."""
        holder = t.pointee(value)
        if type(holder) is not Named or type(wanted) is not Named or holder.package.is_library:
            return
        is_interface = any(type(each) is t.Interface for each in self.packages.definitions(wanted))
        if is_interface and self.members.satisfies(value, wanted) is False and self._is_whole(wanted):
            self.refute(breaks.Satisfies(value, wanted), holder.package, line)

    def _link_promises(self, wanted: Type, line: int) -> None:
        """An outside type is used as an interface of ours, and we cannot tell whether it has each method."""
        if type(wanted) is Named and not wanted.package.is_library and self.members.is_interface(wanted):
            for _, promise in self.members.table(wanted).methods():
                if promise.id:
                    self.link(promise.id, "extends", line, "inferred")

    def _is_whole(self, interface: Named) -> bool:
        """Twins of an interface want different methods, and only one of them is built."""
        is_pinned = not interface.package.is_library and self._is_pinned(interface.package)
        return not is_pinned and len(self.packages.definitions(interface)) == 1

    def hook(self, methods: Sequence[Member], line: int) -> None:
        for method in methods:
            if method.id and method.sort is Is.METHOD:
                self.link(method.id, "calls", line, "possible", Basis.HOOK)
