"""Binds one file: its declarations' code, its imports, what runs on import, and its tests."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Final

import msgspec
from msgspec.structs import replace

from aftershock.languages.common.resolve.binding import Bound, Declarations, Lost, Unmet, key_in
from aftershock.languages.go.lower import nodes as n
from aftershock.languages.go.project.constraints import needs_other_tags
from aftershock.languages.go.project.layout import NOT_MATCHED, folder_of, is_passed_over, is_within
from aftershock.languages.go.resolve import breaks, library
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.holdings import Holdings
from aftershock.languages.go.resolve.members import Is, Members
from aftershock.languages.go.resolve.offers import offer_of
from aftershock.languages.go.resolve.packages import Packages, Place
from aftershock.languages.go.resolve.refusals import Refusals
from aftershock.languages.go.resolve.typer import Typer
from aftershock.languages.go.resolve.types import Named, Package
from aftershock.languages.go.resolve.walker import DECLARED, Walker
from aftershock.languages.protocol import ORPHAN
from aftershock.model.facts import MODULE, Facts, Trait
from aftershock.model.graph import Basis, Dangling, Definition, Edge, FileGraph, Orphan, Test, definition_id, module_id
from aftershock.model.system.surface import Offer, Take

_SUITE: Final = "testify/suite.Suite()"
_SUITE_METHODS: Final = ("Test", "Setup", "TearDown", "BeforeTest", "AfterTest", "HandleStats")

_decode: Final = msgspec.msgpack.Decoder(n.Code).decode


class GoBinder:
    def __init__(self, declarations: Declarations) -> None:
        self.packages = Packages(declarations, lambda place, depth: Typer(self.packages, self.members, place, depth))
        self.members: Members = Members(self.packages)
        self.holdings = Holdings(self.packages, self.members)
        self._refusals = Refusals(self.packages)

    def bind(self, file: FileGraph, facts: Facts) -> Bound:
        return _File(self, file, facts).bind() if facts.code else Bound()

    def takes(self, file: FileGraph, facts: Facts) -> Iterable[tuple[str, Take]]:
        return self._again(file, facts).walker.takes if facts.code else ()

    def fits(self, file: FileGraph, facts: Facts) -> Iterable[Edge]:
        return self._again(file, facts).fits() if facts.code else ()

    def promises(self, path: str, facts: Facts, name: str) -> Collection[object]:
        """Of a type, all but its fields and methods, whose users have edges to them."""
        folder = folder_of(path)
        package = Package(folder, dict(self.packages.files(folder)).get(path, ""))
        found: list[object] = []
        for place, entry in self.packages.declared(package, name):
            if place.path == path and entry.kind in ("type", "alias"):
                typer = self.packages.typer(place, 1)
                bounds = [each.bound for each in typer.introduce(entry.variables)]
                defined = typer.denoted(entry.type)
                if type(defined) is t.Record:
                    defined = t.Record(())
                elif type(defined) is t.Interface:
                    defined = t.Interface((), tuple(it for it in defined.embedded if not self.members.table(it).named))
                found.append((entry.kind, bounds, defined))
        return found

    def _again(self, file: FileGraph, facts: Facts) -> "_File":
        blank = replace(file, edges=[], guesses=[], tests=[], startup=[], orphans=[], dangling=[], outside=[])
        again = _File(self, blank, facts)
        again.bind()
        return again

    def offer(self, modules: Collection[str]) -> Offer:
        return offer_of(self.packages, self.members, modules)

    def lost(self, path: str, use: Dangling) -> Sequence[Lost]:
        claim = use.name
        if use.specifier:
            declarations = self.packages.declarations
            target = declarations.target(path, use.specifier) if declarations.settings(path) else ""
            if not target.endswith("/") or not (package := self.packages.in_folder(target[:-1])):
                return ()
            if not use.name:
                return [Lost(module_id(first)) for first, _ in self.packages.files(package.folder)[:1]]
            claim = breaks.spelled(breaks.Exists(package, use.name))
        return breaks.lost(self.packages, self.members, path, claim)

    def unmet(self, path: str, use: Dangling) -> Unmet | None:
        builds = self.packages.builds(path)
        if not builds or "ignore" in builds[0].tags or is_passed_over(path):
            return None
        if not use.specifier:
            return breaks.unmet(self.packages, self.members, path, use.name)
        settings, folder = self.packages.settings(path), None
        if settings.module and is_within(use.specifier, settings.module):
            folder = f"{settings.root}{use.specifier.removeprefix(settings.module)}".lstrip("/")
        return None if use.name else Unmet(use.specifier, f"imports {use.specifier}, which does not exist", "", folder)

    def doubt(self, path: str, use: Dangling) -> str:
        if use.specifier:
            return ""
        if self.packages.is_partial(use.holder[:-1]):
            return f"a file of {use.holder} that cannot be read declares it"
        return breaks.doubt(self.packages, path, use.name)

    def subject(self, use: Dangling) -> str:
        return f"import {use.specifier.rpartition('/')[2]}" if use.specifier else breaks.subject(use.name)

    def may_inherit(self, holder: Definition, name: str) -> bool:
        folder = folder_of(holder.path)
        package = Package(folder, dict(self.packages.files(folder)).get(holder.path, ""))
        table = self.members.table(Named(package, holder.name))
        return bool(table.open) and name not in table.named

    def refusals(self, file: FileGraph, facts: Facts) -> Iterable[tuple[int, Unmet]]:
        return self._refusals.of(file.path, facts)


class _File:
    def __init__(self, binder: GoBinder, file: FileGraph, facts: Facts) -> None:
        self.file, self.facts, self.code = file, facts, _decode(facts.code)
        self.packages, self.members = binder.packages, binder.members
        self.package = Package(folder_of(file.path), self.code.package)
        place = Place(file.path, self.package, self.code.loose)
        self.walker = Walker(binder.packages, binder.members, binder.holdings, place, file)
        self.module = module_id(file.path)
        self.suites: list[str] = []

    def bind(self) -> Bound:
        for body in self.code.bodies:
            self._add_body(body)
        self._add_imports()
        if not is_passed_over(self.file.path):
            self._join_package()
            if self.file.path.endswith("_test.go") and not self.file.path.rpartition("/")[2].startswith(("_", ".")):
                self._add_tests()
        routes = self.walker.routes
        return Bound(self.suites, routes.clues + self.walker.events.clues, routes.registered, routes.requests)

    def fits(self) -> Iterator[Edge]:
        """A type that a field or an interface's method names is that member's, and not its holder's."""
        members = defaultdict(list)
        for each in self.file.definitions:
            members[each.parent].append(each)
        for edge in self.walker.fits:
            inner = members[edge.source] if edge.source != self.module else []
            sources = [each.id for each in inner if each.start_line <= edge.line <= each.end_line]
            yield from (replace(edge, source=source) for source in sources or [edge.source])

    def _add_body(self, body: n.Body) -> None:
        walker = self.walker
        walker.sources = [definition_id(self.file.path, owner) for owner in body.owners]
        walker.slots, walker.functions, walker.is_starting = {}, [], body.kind == "value"
        walker.introduce(body.variables)
        if body.receiver:
            self._add_receiver(body, body.receiver)
        if body.kind == "type":
            self._add_type(body)
            return
        walker.value(body.node, DECLARED)
        walker.routes.finish_body()
        if body.kind == "func" and body.owners == ["init"]:
            self.file.startup += walker.sources
            self.file.edges.append(Edge(self.module, walker.sources[0], "calls", "exact", body.line))

    def _add_receiver(self, body: n.Body, receiver: n.Node) -> None:
        """The receiver's type parameters are those of its type, under any names."""
        slots, count = self.walker.slots, len(body.variables)
        generic = receiver.of if isinstance(receiver, n.Unary) else receiver
        holder = self.walker.denoted(generic.of if isinstance(generic, n.Index) else generic)
        if count and type(holder) is Named:
            variables = self.packages.variables(holder.package, holder.name)[:count]
            slots.update(enumerate(map(t.Denotes, variables)))
            holder = Named(holder.package, holder.name, variables)
        slots[count] = t.Pointer(holder) if isinstance(receiver, n.Unary) else holder

    # Types

    def _add_type(self, body: n.Body) -> None:
        walker, line = self.walker, body.line
        defined = walker.denoted(body.node)
        if body.owners == [MODULE]:
            return
        embedded: Sequence[t.Type] = ()
        if type(defined) is t.Interface:
            embedded = defined.embedded
            for method in (
                defined.methods if type(body.node) is n.InterfaceOf else ()
            ):  # a type assertion depends on which they are
                walker.link(f"{walker.sources[0]}.{method.name}", "references", line, "possible", Basis.HOOK)
        elif type(defined) is t.Record:
            embedded = [each.type for each in defined.fields if each.is_embedded]
            for field in defined.fields:  # its zero value holds one, or a decoder may fill one in
                if type(field.type) is Named or field.name[:1].isupper():
                    self._may_make(field.type, line)
        elif type(defined) is Named:
            walker.link_types(Named(defined.package, defined.name), "references", line, "exact", Basis.WRITTEN)
        else:
            self._may_make(defined, line)
        for base in map(t.pointee, embedded):
            if type(base) is Named:
                walker.link_types(Named(base.package, base.name), "extends", line, "exact", Basis.WRITTEN)
        if type(defined) is not t.Interface:
            self._add_hooks(Named(self.package, body.owners[0]), line)

    def _may_make(self, of: t.Type, line: int) -> None:
        if type(of) is not t.Func and not self.members.is_interface(of):
            self.walker.link_types(of, "references", line, "possible", Basis.HOOK)

    def _add_hooks(self, named: Named, line: int) -> None:
        """What may be run of a type by code that has no edge to it, and the interfaces nearby that it satisfies."""
        walker, table = self.walker, self.members.table(named)
        methods = [(name, each) for name, each in table.methods() if each.sort is Is.METHOD and each.id]
        if any(type(each) is t.Outside and each.name.endswith(_SUITE) for each in table.open):
            self.suites += walker.sources
            for name, method in methods:
                if name.startswith(_SUITE_METHODS) and not self._is_skipped(method.id):
                    walker.link(method.id, "calls", line, "inferred", Basis.CALLBACK)
            return
        is_double = self.file.role == "test"
        walker.hook([each for name, each in methods if is_double or library.is_called_back(name)], line)
        nearby = {self.package, *(walker.imported(entry.specifier) for entry in self.facts.imports if methods)}
        for name in dict(methods):
            for interface in self.members.listed(n.WANTS + name):
                if interface.package in nearby and self.members.satisfies(t.Pointer(named), interface):
                    walker.link_types(interface, "extends", line, "inferred", Basis.WRITTEN)

    def _is_skipped(self, id: str) -> bool:
        return any(each.id == id and each.traits & Trait.SKIPPED for each in self.file.definitions)

    # Imports

    def _add_imports(self) -> None:
        """An import names a package: it leads to the files that are used, and runs the others through the first."""
        file, walker = self.file, self.walker
        for entry in self.facts.imports:
            package = walker.imported(entry.specifier)
            if package == ORPHAN:
                file.orphans.append(Orphan(file.path, entry.specifier, entry.line))
                file.dangling.append(Dangling(self.module, file.path, "", entry.line, entry.specifier))
            elif isinstance(package, Package):
                walker.sources = [self.module]
                if homes := self._built(package.folder, in_tests=False):
                    walker.need_built(breaks.Exists(package, ""), package, homes, entry.line)
                for first in self._built(package.folder, in_tests=False)[:1]:
                    file.edges.append(
                        Edge(self.module, module_id(first), "imports", "inferred", entry.line, Basis.PACKAGE)
                    )
                for path in walker.needed:
                    if folder_of(path) == package.folder:
                        file.edges.append(Edge(self.module, module_id(path), "imports", "inferred", entry.line))

    def _join_package(self) -> None:
        """The files of a package are loaded together. Edges through the first of them keep that linear."""
        path, folder = self.file.path, self.package.folder
        is_test = path.endswith("_test.go")
        own = self._built(folder, in_tests=is_test)
        others = (own if own[:1] == [path] else own[:1]) + (self._built(folder, in_tests=False)[:1] if is_test else [])
        for other in others if path in own else ():
            self.file.edges.append(Edge(self.module, module_id(other), "imports", "inferred", 1, Basis.PACKAGE))

    def _built(self, folder: str, *, in_tests: bool) -> list[str]:
        files = self.packages.files(folder)
        if in_tests:
            return [path for path, _ in files if path.endswith("_test.go")]
        package = self.packages.in_folder(folder)
        return [path for path, name in files if package and name == package.name and not path.endswith("_test.go")]

    # Tests

    def _add_tests(self) -> None:
        """Each also starts `TestMain`, its package's `init`, and what test files register at the top level."""
        path = self.file.path
        starts = self.packages.declarations.find(key_in(self.package.folder, n.STARTS), list[str])
        shared = tuple(
            definition_id(other, name)
            for other, names in starts
            for name in names
            if name == "init" or other.endswith("_test.go")
        )
        traits = {each.name: each.traits for each in self.file.definitions}
        settings = self.packages.settings(path)
        constraint = self.packages.constraint(path)
        is_unmatched = NOT_MATCHED.search(path.removeprefix(settings.root))
        is_off = is_unmatched or needs_other_tags(path, constraint, settings.tags)
        for name in self.code.tests:
            id = definition_id(path, name)
            skipped = bool(is_off or traits[name] & Trait.SKIPPED)
            self.file.tests.append(Test(id, path, (id, *shared), skipped, "go", (name,)))
