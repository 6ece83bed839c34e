"""The added and edited lines of production code that could have run and did not."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Final

from aftershock.model.answers.report import Lines
from aftershock.model.graph import Definition
from aftershock.testing.coverage.history import History, same_lines
from aftershock.testing.coverage.source import Measured

_NO_CODE: Final = re.compile(rb"[\s(){}\[\];,]*((try|else|finally)[\s:{]*)?((#|//|/\*|\*[\s/]|\*$).*)?")


def unrun_lines(history: History, measured: Mapping[str, Measured]) -> Iterator[Lines]:
    """`measured` is by the paths of the head. In order of path and line."""
    edited = defaultdict(set)
    for item in history.change.definitions:
        if item.change in ("added", "modified") and item.role == "production":
            edited[item.definition.path].add(item.definition.id)
    old_paths = {file.path: file.old_path or file.path for file in history.change.files}
    for path in sorted(edited.keys() & measured.keys()):
        lines, old_path = history.head.read(path).splitlines(), old_paths[path]
        kept = same_lines(history.base.read(old_path).splitlines(), lines) if old_path in history.base.files else {}
        then, unrun = same_lines(measured[path].source.lines, lines), measured[path].unrun()
        owners = _owners(history.graph.files[path].definitions, len(lines))
        judged = edited[path] - history.outdated
        open_run: Lines | None = None
        for number, line in enumerate(lines, 1):
            if _NO_CODE.fullmatch(line):
                continue
            owner = owners[number]
            counts = owner in judged and number not in kept and number in then and unrun >> then[number] & 1
            if open_run and not (counts and open_run.id == owner):
                yield open_run
                open_run = None
            if counts:
                open_run = Lines(owner, path, open_run.start_line if open_run else number, number)
        if open_run:
            yield open_run


def _owners(definitions: list[Definition], count: int) -> list[str]:
    """The innermost definition at each line."""
    owners = [next(it.id for it in definitions if it.kind == "module")] * (count + 1)
    for it in sorted(definitions, key=lambda it: (it.start_line, -it.end_line)):
        if it.kind != "module":
            owners[it.start_line : it.end_line + 1] = [it.id] * (it.end_line + 1 - it.start_line)
    return owners
