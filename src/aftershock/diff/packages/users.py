"""Find the code that uses an outside package, and the settings that name it.

What a package is imported as is guessed from its name. One that is found nowhere may be used anywhere.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Final, NamedTuple

from aftershock.diff.text.mentions import texts
from aftershock.index.side import Side
from aftershock.languages.common.project.packages import Ecosystem
from aftershock.languages.protocol import EXTERNAL
from aftershock.model.change import PackageUse
from aftershock.model.facts import Import
from aftershock.model.graph import FileGraph, Graph, definition_id
from aftershock.model.graph.traversal import grouped

_WORD: Final = re.compile(r"[\w@][\w@./-]*")
_STRING: Final = re.compile(r"""["']([\w@][\w@./-]*+)["':]""")
_STEP: Final = re.compile(r"[./]|$")

Suppliers = Callable[[str], Sequence[str]]
"""The packages that an import may come from."""


class Importer(NamedTuple):
    path: str
    names: list[str]
    """What it takes from the package."""
    uses: list[PackageUse]
    imports: list[Import]
    """Empty if another file passes the package on, and in a language whose imports load nothing."""

    @property
    def loads(self) -> bool:
        return not self.imports or any(not it.type_only and not it.spelled for it in self.imports)

    @property
    def is_for_effect(self) -> bool:
        return any(it.idle and not it.key and not it.name for it in self.imports)


def suppliers_among(names: Iterable[str], ecosystem: Ecosystem) -> Suppliers:
    """Those that have the longest start of it."""
    by_module = grouped((module, name) for name in names for module in ecosystem.modules(name))

    @cache
    def suppliers(imported: str) -> Sequence[str]:
        parts = imported.lower().split(ecosystem.separator, 12)
        starts = (ecosystem.separator.join(parts[:end]) for end in range(len(parts), 0, -1))
        return next(filter(None, map(by_module.get, starts)), ())

    return suppliers


class Users:
    """In one language's files."""

    def __init__(self, head: Side, graph: Graph, language: str, ecosystem: Ecosystem) -> None:
        self._head, self._graph, self._ecosystem = head, graph, ecosystem
        self.files = [file for file in graph.files.values() if file.language == language]
        self._imports = cache(lambda path: head.revision.facts([path])[path].imports)

    def importers(self, suppliers: Suppliers, wanted: set[str]) -> dict[str, list[Importer]]:
        """By each wanted package."""
        found: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        for imported, places in self._outside.items():
            for name in wanted.intersection(suppliers(imported)):
                for path, id in places:
                    found[name, path].append((id, imported))
        self._head.revision.prefetch({path for _, path in found})
        importers = ((name, self._importer(path, uses)) for (name, path), uses in sorted(found.items()))
        return grouped((name, importer) for name, importer in importers if importer.uses)

    @cached_property
    def settings(self) -> dict[str, set[str]]:
        """By each file of settings, its words; in source, only its strings."""
        tree, pattern = self._head.revision.tree, re.compile(self._ecosystem.settings, re.VERBOSE)
        paths = (it for it in sorted(tree.files) if pattern.fullmatch(it))
        tests = {file.path for file in self.files if file.tests}
        return {
            path: {*(_STRING if path in self._graph.files else _WORD).findall(text.decode(errors="replace"))}
            for path, text in texts(tree, (it for it in paths if it not in tests))
        }

    def _importer(self, path: str, found: list[tuple[str, str]]) -> Importer:
        specifiers, definitions = {imported for _, imported in found}, self._graph.definitions
        imports = [it for it in self._imports(path) if {it.specifier, f"{it.specifier}.{it.name}"} & specifiers]
        lines = {id: definitions[id].start_line for id, _ in found if id in definitions}
        for entry in reversed(imports):
            if (id := definition_id(path, entry.owner)) in definitions and (not lines or id in lines):
                lines[id] = entry.line
        return Importer(path, sorted(specifiers), [PackageUse(id, line) for id, line in lines.items()], imports)

    @cached_property
    def _outside(self) -> dict[str, list[tuple[str, str]]]:
        """By what is imported, the files and their definitions that use it. An import itself has "" for the latter."""
        return grouped((imported, (file.path, id)) for file in self.files for id, imported in self._taken(file))

    @cached_property
    def _specifiers(self) -> set[str]:
        return {it for file in self.files for it in self._external(file)}

    def _external(self, file: FileGraph) -> list[str]:
        return [it for it, target in self._head.linked.files[file.path].targets.items() if target == EXTERNAL]

    def _taken(self, file: FileGraph) -> Iterator[tuple[str, str]]:
        yield from (("", it) for it in self._external(file))
        for id, dotted in file.outside:
            if self._ecosystem.separator == ".":
                yield id, dotted
            else:  # a dot may be a part of the package's name, or start a member's
                starts = [dotted[: it.start()] for it in _STEP.finditer(dotted)]
                yield id, max(filter(self._specifiers.__contains__, starts), key=len, default="")


def words_of(text: str) -> set[str]:
    return {*_WORD.findall(text)}
