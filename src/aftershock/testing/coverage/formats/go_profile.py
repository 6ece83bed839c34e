"""The profile of `go test -coverprofile`: blocks of statements, in files that are named by their import path."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Final

from aftershock.model.tree import Tree
from aftershock.testing.coverage import paths
from aftershock.testing.coverage.data import MalformedError, Record, stretch

_BLOCK: Final = re.compile(r"(.+):(\d{1,9})\.(\d{1,9}),(\d{1,9})\.(\d{1,9}) \d+ (\d+)")
_MODULE: Final = re.compile(r"""^\ufeff?[ \t]*module\b[\s(]*["`]?([^\s"`]+?)["`]?\s*(?://.*)?$""", re.MULTILINE)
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
        if block[6].strip("0"):
            record.hit |= stretch(first, last)
        record.missed = ((record.missed or 0) | stretch(first, last)) & ~record.hit
        for number, column in ((first, start), (last, end)):
            record.widths[number] = max(record.widths.get(number, 0), column - 1)
    return list(records.values())


def locate(records: Sequence[Record], tree: Tree, home: str) -> list[list[str]]:
    """A path starts with a module's name, which only `go.mod` ties to a folder. Any other module is a dependency."""
    folders = defaultdict(list)
    for path in tree.files:
        if posixpath.basename(path) == "go.mod" and (name := _MODULE.search(tree.read(path).decode(errors="replace"))):
            folders[name[1]].append(posixpath.dirname(path))

    def in_modules(path: str) -> list[str]:
        parts = path.split("/")
        for length in reversed(range(1, len(parts))):
            files = (posixpath.join(folder, *parts[length:]) for folder in folders.get("/".join(parts[:length]), ()))
            if found := sorted(file for file in files if file in tree.files):
                return paths.nearest(found, home)
        return []

    plain = [record for record in records if not folders or _ON_DISK.match(record.path)]
    by_ending = dict(zip((record.path for record in plain), paths.locate(plain, tree, home), strict=True))
    return [by_ending.get(record.path) or in_modules(record.path) for record in records]
