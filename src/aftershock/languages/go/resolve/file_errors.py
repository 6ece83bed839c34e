"""What `go build` refuses of a file as a whole: its imports, its package clause, or a name that is declared twice."""

from collections.abc import Iterator
from functools import cache

from aftershock.languages.common.resolve.binding import Unmet, key_in
from aftershock.languages.go.lower import declared
from aftershock.languages.go.project.constraints import Build
from aftershock.languages.go.resolve.packages import Packages
from aftershock.languages.go.resolve.types import Package
from aftershock.model.facts import MODULE, Facts
from aftershock.model.graph.traversal import breadth_first
from aftershock.model.paths import dirname, is_within


class FileErrors:
    def __init__(self, packages: Packages) -> None:
        self._packages = packages
        self._imported = cache(self._imported_by)

    def of(self, path: str, facts: Facts) -> Iterator[tuple[int, Unmet]]:
        package, build = self._packages.of_file(path), self._packages.usual_build(path)
        if package.name and build:
            yield from self._of_clause(path, package, build)
            yield from self._of_imports(path, package, facts, build)
            yield from self._of_names(path, package, facts, build)

    def _of_clause(self, path: str, package: Package, build: Build) -> Iterator[tuple[int, Unmet]]:
        def plain(file: str, name: str) -> str:
            return name.removesuffix("_test") if file.endswith("_test.go") and name != main_name else name

        main = self._packages.in_folder(package.folder)
        main_name, own = main.name if main else "", package.name
        for other, name in self._packages.files(package.folder):
            if plain(other, name) != plain(path, own) and self._packages.is_built(other, build):
                subject = " and ".join(sorted((plain(other, name), plain(path, own))))
                yield 1, Unmet(f"packages {subject}", f"is in package {own}, but {other} is in package {name}")
                return

    def _of_imports(self, path: str, package: Package, facts: Facts, build: Build) -> Iterator[tuple[int, Unmet]]:
        packages, is_outer_test = self._packages, path.endswith("_test.go") and package.name.endswith("_test")
        for entry in facts.imports:
            other, specifier = packages.imported(path, entry.specifier), entry.specifier
            if other is None or packages.is_pinned(path, other):
                continue
            owner = f"/{other.folder}/".rpartition("/internal/")
            if other.name == "main" and not path.endswith("_test.go"):
                yield entry.line, Unmet(specifier, f"imports {specifier}, which is a program")
            elif owner[1] and "/internal/" in f"{specifier}/" and not is_within(f"/{package.folder}", owner[0]):
                if not self._shares_import_path(path, specifier):
                    yield entry.line, Unmet(specifier, f"imports {specifier}, which is internal to {owner[0][1:]}")
            elif not is_outer_test and (cycle := self._way(other.folder, package.folder, build)):
                way = " -> ".join(each or "." for each in (package.folder, *cycle))
                yield entry.line, Unmet(f"cycle {min(cycle)}", f"imports {specifier}, which makes a cycle: {way}")

    def _shares_import_path(self, user: str, specifier: str) -> bool:
        """Whether a file may import an `internal` package, as its import path tells."""
        settings = self._packages.settings(user)
        own = f"{settings.module}/{dirname(user).removeprefix(settings.root).lstrip('/')}"
        return not settings.module or is_within(own, f"{specifier}/".rpartition("/internal/")[0])

    def _way(self, start: str, end: str, build: Build) -> list[str]:
        """The shortest chain of imports between two folders, with both."""
        parents = breadth_first([start], lambda folder: self._imported(folder, build))
        way = [end] if end in parents else []
        while way and (parent := parents[way[-1]]) is not None:
            way.append(parent)
        return way[::-1]

    def _imported_by(self, folder: str, build: Build) -> list[str]:
        packages, found = self._packages, set()
        for path, specifiers in packages.declarations.find(key_in(folder, declared.IMPORTS), list[str]):
            if not path.endswith("_test.go") and packages.is_built(path, build):
                others = (packages.imported(path, each) for each in specifiers)
                found |= {each.folder for each in others if each and not packages.is_pinned(path, each)}
        return sorted(found)

    def _of_names(self, path: str, package: Package, facts: Facts, build: Build) -> Iterator[tuple[int, Unmet]]:
        for each in facts.declarations:
            holder, _, title = each.name.rpartition(".")
            if each.name in (MODULE, "init") or (holder and each.kind != "method"):
                continue
            found = self._packages.declared(package, holder + declared.METHODS if holder else title)
            homes = [place.path for place, entry in found if entry.name == title]
            homes = [home for home in homes if self._packages.is_built(home, build)]
            if len(homes) > 1:
                other = next((home for home in homes if home != path), path)
                reason = f"declares {each.name}, which {other} declares too"
                yield each.spans[-1].start_line, Unmet(f"{package.name}.{each.name}", reason)
