"""Binds one Go file: its declarations' code, its imports, what runs on import, and its tests."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Final

import msgspec
from msgspec.structs import replace

from aftershock.languages.common.lower import tree
from aftershock.languages.common.resolve.binding import Binder, Bound, Claim, Declarations, Unmet, key_in
from aftershock.languages.common.resolve.uses import Uses
from aftershock.languages.common.sites import Matcher
from aftershock.languages.go.lower import declared
from aftershock.languages.go.project.constraints import needs_other_tags
from aftershock.languages.go.project.layout import NOT_MATCHED, is_passed_over
from aftershock.languages.go.resolve import claims, library, surface
from aftershock.languages.go.resolve import types as t
from aftershock.languages.go.resolve.edges import Edges
from aftershock.languages.go.resolve.file_errors import FileErrors
from aftershock.languages.go.resolve.function_values import FunctionValues
from aftershock.languages.go.resolve.members import Members
from aftershock.languages.go.resolve.packages import Packages, Place
from aftershock.languages.go.resolve.sites import GoSites
from aftershock.languages.go.resolve.typer import Typer
from aftershock.languages.go.resolve.types import Named, Package
from aftershock.languages.go.resolve.walker import DECLARED, Walker
from aftershock.languages.protocol import ORPHAN
from aftershock.model.facts import MODULE, Facts, Trait
from aftershock.model.graph import Basis, Dangling, Definition, Edge, FileGraph, Orphan, Test, definition_id, module_id
from aftershock.model.paths import basename, dirname
from aftershock.model.system.surface import NameUse, PublicApi

_SUITE: Final = "testify/suite.Suite()"
_SUITE_METHODS: Final = ("Test", "Setup", "TearDown", "BeforeTest", "AfterTest", "HandleStats")

_decode: Final = msgspec.msgpack.Decoder(declared.Code).decode


class GoBinder(Binder):
    model: Members

    def __init__(self, declarations: Declarations, matcher: Matcher) -> None:
        self._matcher = matcher
        self._packages = Packages(declarations, lambda place, depth: Typer(self.model, place, depth))
        self.model = Members(self._packages)
        self._function_values = FunctionValues(self.model)
        self._errors = FileErrors(self._packages)

    def bind(self, file: FileGraph, facts: Facts) -> Bound:
        return self._bind(Uses(file), facts)

    def _bind(self, uses: Uses, facts: Facts) -> Bound:
        return (
            _File(self.model, self._function_values, GoSites(uses, self._matcher), facts).bind()
            if facts.code
            else Bound()
        )

    def name_uses(self, file: FileGraph, facts: Facts) -> Iterable[tuple[str, NameUse]]:
        self._bind(uses := Uses.apart(file), facts)
        return uses.name_uses

    def fits(self, file: FileGraph, facts: Facts) -> Iterator[Edge]:
        """A type that a field or an interface's method names is that member's, and not its holder's."""
        self._bind(uses := Uses.apart(file), facts)
        members = defaultdict(list)
        for each in file.definitions:
            members[each.parent].append(each)
        for edge in uses.fits:
            inner = members[edge.source] if edge.source != module_id(file.path) else []
            sources = [each.id for each in inner if each.start_line <= edge.line <= each.end_line]
            yield from (replace(edge, source=source) for source in sources or [edge.source])

    def promises(self, path: str, facts: Facts, name: str) -> Collection[object]:
        """Of a type, all but its fields and methods, whose users have edges to them."""
        found: list[object] = []
        for place, entry in self._packages.declared(self._packages.of_file(path), name):
            if place.path == path and entry.kind in ("type", "alias"):
                typer = self._packages.typer(place, 1)
                bounds = [each.bound for each in typer.introduce(entry.variables)]
                defined = typer.denoted(entry.type)
                if type(defined) is t.Record:
                    defined = t.Record(())
                elif type(defined) is t.Interface:
                    defined = t.Interface((), tuple(it for it in defined.embedded if not self.model.table(it).named))
                found.append((entry.kind, bounds, defined))
        return found

    def public_api(self, modules: Collection[str]) -> PublicApi:
        return surface.public_api_of(self.model, modules)

    def claim(self, use: Dangling) -> Claim[Members]:
        return claims.of(use)

    def unmet(self, path: str, use: Dangling) -> Unmet | None:
        return super().unmet(path, use) if self._packages.usual_build(path) else None

    def doubt(self, path: str, use: Dangling) -> str:
        if not use.specifier and self._packages.is_partial(use.holder[:-1]):
            return f"a file of {use.holder} that cannot be read declares it"
        return super().doubt(path, use)

    def may_inherit(self, holder: Definition, name: str) -> bool:
        table = self.model.table(Named(self._packages.of_file(holder.path), holder.name))
        return bool(table.unlisted) and name not in table.named

    def refusals(self, file: FileGraph, facts: Facts) -> Iterable[tuple[int, Unmet]]:
        return self._errors.of(file.path, facts)


class _File:
    def __init__(self, members: Members, function_values: FunctionValues, sites: GoSites, facts: Facts) -> None:
        self.members, self.packages, self.sites = members, members.packages, sites
        self.uses, self.file, self.facts = sites.uses, sites.uses.file, facts
        self.code: declared.Code = _decode(facts.code)
        self.package = Package(dirname(self.file.path), self.code.package)
        place = Place(self.file.path, self.package, self.code.loose)
        self.edges = Edges(members, function_values, place, self.uses)
        self.typer = Walker(members, place, self.edges, self.sites).typer
        self.module = module_id(self.file.path)
        self.suites: list[str] = []

    def bind(self) -> Bound:
        path = self.file.path
        for body in self.code.bodies:
            self._add_body(body)
        self.uses.source, self.uses.is_starting = self.module, False
        self._add_imports()
        if not is_passed_over(path):
            self._join_package()
            if path.endswith("_test.go") and not basename(path).startswith(("_", ".")):
                self._add_tests()
        return Bound(self.suites, self.sites.endpoint_facts, self.sites.registered, self.sites.requests)

    def _add_body(self, body: declared.Body) -> None:
        uses, typer = self.uses, self.typer
        uses.sources = [definition_id(self.file.path, owner) for owner in body.owners]
        uses.is_starting, self.edges.functions = body.kind == "value", []
        typer.slots.clear()
        typer.introduce(body.variables)
        if body.receiver:
            self._add_receiver(body.receiver, len(body.variables))
        if body.kind == "type":
            self._add_type(body)
            return
        typer.value(body.node, DECLARED)
        self.sites.on_body_end()
        if body.kind == "func" and body.owners == ["init"]:
            self.file.startup += uses.sources
            self.file.edges.append(Edge(self.module, uses.source, "calls", "exact", body.line))

    def _add_receiver(self, receiver: tree.Node, count: int) -> None:
        """Its `count` type parameters are those of its type, under any names."""
        slots = self.typer.slots
        generic = receiver.of if isinstance(receiver, tree.Unary) else receiver
        holder = self.typer.denoted(generic.of if isinstance(generic, tree.Index) else generic)
        if count and type(holder) is Named:
            holder = replace(holder, arguments=self.packages.variables(holder.package, holder.name)[:count])
            slots.update(enumerate(map(t.Denotes, holder.arguments)))
        slots[count] = t.Pointer(holder) if isinstance(receiver, tree.Unary) else holder

    # Types

    def _add_type(self, body: declared.Body) -> None:
        line, defined = body.line, self.typer.denoted(body.node)
        if body.owners == [MODULE]:
            return
        embedded: Sequence[t.Type] = ()
        if type(defined) is t.Interface:
            embedded = defined.embedded
            # A type assertion depends on which methods there are.
            for method in defined.methods if type(body.node) is tree.InterfaceOf else ():
                self.uses.edge(f"{self.uses.source}.{method.name}", "references", line, "possible", Basis.HOOK)
        elif type(defined) is t.Record:
            embedded = [each.type for each in defined.fields if each.is_embedded]
            for field in defined.fields:  # its zero value holds one, or a decoder may fill one in
                if type(field.type) is Named or field.name[:1].isupper():
                    self._may_make(field.type, line)
        elif type(defined) is Named:
            self.edges.link_types(Named(defined.package, defined.name), "references", line)
        else:
            self._may_make(defined, line)
        for base in map(t.pointee, embedded):
            if type(base) is Named:
                self.edges.link_types(Named(base.package, base.name), "extends", line)
        if type(defined) is not t.Interface:
            self._add_hooks(Named(self.package, body.owners[0]), line)

    def _may_make(self, of: t.Type, line: int) -> None:
        if type(of) is not t.Func and not self.members.is_interface(of):
            self.edges.link_types(of, "references", line, "possible", Basis.HOOK)

    def _add_hooks(self, named: Named, line: int) -> None:
        """What may be run of a type by code that has no edge to it, and the interfaces nearby that it satisfies."""
        table = self.members.table(named)
        methods = [(name, each) for name, each in table.methods() if each.is_own_method]
        if any(type(each) is t.Outside and each.name.endswith(_SUITE) for each in table.unlisted):
            self.suites += self.uses.sources
            skipped = {each.id for each in self.file.definitions if each.traits & Trait.SKIPPED}
            for name, method in methods:
                if name.startswith(_SUITE_METHODS) and method.id not in skipped:
                    self.uses.edge(method.id, "calls", line, "inferred", Basis.CALLBACK)
            return
        is_double = self.file.role == "test"
        self.edges.hook((each for name, each in methods if is_double or library.is_called_back(name)), line)
        nearby = {self.package, *(self.typer.imported(entry.specifier) for entry in self.facts.imports if methods)}
        for name in dict(methods):
            for interface in self.packages.listed(declared.WANTS + name):
                if interface.package in nearby and self.members.satisfies(t.Pointer(named), interface):
                    self.edges.link_types(interface, "extends", line, "inferred")

    # Imports

    def _add_imports(self) -> None:
        """An import names a package: it leads to the files that are used, and runs the others through the first."""
        uses = self.uses
        for entry in self.facts.imports:
            package = self.typer.imported(entry.specifier)
            if package == ORPHAN:
                self.file.orphans.append(Orphan(self.file.path, entry.specifier, entry.line))
                uses.dangle(self.file.path, "", entry.line, entry.specifier)
            elif isinstance(package, Package):
                if homes := self._built(package.folder, in_tests=False):
                    self.edges.need_built(claims.Exists(package, ""), homes, entry.line)
                    uses.edge(module_id(homes[0]), "imports", entry.line, "inferred", Basis.PACKAGE)
                for path in self.edges.needed:
                    if dirname(path) == package.folder:
                        uses.edge(module_id(path), "imports", entry.line, "inferred")

    def _join_package(self) -> None:
        """The files of a package are loaded together. Edges through the first of them keep that linear."""
        path, folder = self.file.path, self.package.folder
        is_test = path.endswith("_test.go")
        own = self._built(folder, in_tests=is_test)
        others = (own if own[:1] == [path] else own[:1]) + (self._built(folder, in_tests=False)[:1] if is_test else [])
        for other in others if path in own else ():
            self.uses.edge(module_id(other), "imports", 1, "inferred", Basis.PACKAGE)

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
        shared = [
            definition_id(other, name)
            for other, names in self.packages.declarations.find(key_in(self.package.folder, declared.STARTS), list[str])
            for name in names
            if name == "init" or other.endswith("_test.go")
        ]
        traits = {each.name: each.traits for each in self.file.definitions}
        settings = self.packages.settings(path)
        is_unmatched = NOT_MATCHED.search(path.removeprefix(settings.root))
        is_off = is_unmatched or needs_other_tags(path, self.packages.constraint(path), settings.tags)
        for name in self.code.tests:
            id = definition_id(path, name)
            skipped = bool(is_off or traits[name] & Trait.SKIPPED)
            self.file.tests.append(Test(id, path, (id, *shared), skipped, "go", (name,)))
