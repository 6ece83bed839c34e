"""The profile of `go test -coverprofile`: blocks of statements, in files that are named by their import path."""

import re
from collections.abc import Sequence
from typing import Final

from aftershock.languages.common.project.files import Files
from aftershock.languages.go.project.layout import manifest_of
from aftershock.model.graph.traversal import grouped
from aftershock.model.paths import ancestors, dirname, join, path_in
from aftershock.model.tree import Tree
from aftershock.testing.coverage import paths
from aftershock.testing.coverage.records import MalformedError, Record, stretch

_BLOCK: Final = re.compile(r"(.+):(\d{1,9})\.(\d{1,9}),(\d{1,9})\.(\d{1,9}) \d+ (\d+)")
_ON_DISK: Final = re.compile(r"_?[/\\]|\.\.?[/\\]|[A-Za-z]:|command-line-arguments/")


def read(content: bytes) -> list[Record]:
    records: dict[str, Record] = {}
    # Under -coverpkg, each test binary repeats every block. Profiles that were joined repeat the mode too.
    lines = content.splitlines()
    for raw in dict.fromkeys(lines):
        line = raw.decode(errors="replace").strip().lstrip("\ufeff")
        if not line or line.startswith("mode:"):
            continue
        if not (block := _BLOCK.fullmatch(line)):
            raise MalformedError(f"line {lines.index(raw) + 1} is no proper block")
        record = records.setdefault(block[1], Record(block[1], is_compiled=True))
        first, start, last, end = map(int, block.group(2, 3, 4, 5))
        record.add_lines(stretch(first, last) if block[6].strip("0") else 0, stretch(first, last))
        for number, column in ((first, start), (last, end)):
            record.widths[number] = max(record.widths.get(number, 0), column - 1)
    return list(records.values())


def locate(records: Sequence[Record], tree: Tree, home: str) -> list[list[str]]:
    """A path starts with a module's name, which only `go.mod` ties to a folder. Any other module is a dependency."""
    files = Files(sorted(tree.files), tree.read)
    modules = ((manifest_of(path, files.text(path)).module, dirname(path)) for path in files.named("go.mod"))
    folders = grouped((module, folder) for module, folder in modules if module)

    def in_modules(path: str) -> list[str]:
        for module in ancestors(dirname(path)):
            candidates = (join(folder, path_in(path, module)) for folder in folders.get(module, ()))
            if found := sorted(files.paths.intersection(candidates)):
                return paths.nearest(found, home)
        return []

    plain = [record for record in records if not folders or _ON_DISK.match(record.path)]
    by_ending = dict(zip((record.path for record in plain), paths.locate(plain, tree, home), strict=True))
    return [by_ending.get(record.path) or in_modules(record.path) for record in records]
