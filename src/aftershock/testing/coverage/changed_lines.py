"""The added and edited lines of production code that could have run and did not."""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from itertools import groupby
from typing import Final

from aftershock.model.answers.report import Lines
from aftershock.model.graph import Definition
from aftershock.testing.coverage.history import History
from aftershock.testing.coverage.sources import Measured

_NO_CODE: Final = re.compile(rb"[\s(){}\[\];,]*((try|else|finally)[\s:{]*)?((#|//|/\*|\*[\s/]|\*$).*)?")


def unrun_lines(history: History, measured: Mapping[str, Measured]) -> Iterator[Lines]:
    """`measured` is by the paths of the head. In order of path and line."""
    items = (it for it in history.change.definitions if it.change in ("added", "modified") and it.role == "production")
    edited = {item.definition.id: item.definition.path for item in items}
    judged = edited.keys() - history.outdated
    old_paths = {file.path: file.old_path or file.path for file in history.change.files}
    for path in sorted({*edited.values()} & measured.keys()):
        lines, old_path = history.head.read(path).splitlines(), old_paths[path]
        kept = _same_lines(history.base.read(old_path).splitlines(), lines) if old_path in history.base.files else {}
        then, unrun = _same_lines(measured[path].source.lines, lines), measured[path].unrun()
        owners = _owners(history.graph.files[path].definitions, len(lines))
        new = {number for number in then.keys() - kept.keys() if unrun >> then[number] & 1}
        code = (number for number, line in enumerate(lines, 1) if not _NO_CODE.fullmatch(line))
        for owner, run in groupby([(owners[it] if it in new else "", it) for it in code], key=lambda pair: pair[0]):
            if owner in judged:
                numbers = [number for _, number in run]
                yield Lines(owner, path, numbers[0], numbers[-1])


def _same_lines(old: list[bytes], new: list[bytes]) -> dict[int, int]:
    """Each line of the new text that the old one has too, indentation aside, to its number there."""
    old, new = ([line.strip() for line in lines] for lines in (old, new))
    blocks = [(0, 0, len(new))] if old == new else SequenceMatcher(None, old, new).get_matching_blocks()
    return {now + step: was + step for was, now, size in blocks for step in range(1, size + 1)}


def _owners(definitions: list[Definition], count: int) -> list[str]:
    """The innermost definition at each line."""
    owners = [next(it.id for it in definitions if it.kind == "module")] * (count + 1)
    for it in sorted(definitions, key=lambda it: (it.start_line, -it.end_line)):
        if it.kind != "module":
            owners[it.start_line : it.end_line + 1] = [it.id] * (it.end_line + 1 - it.start_line)
    return owners
