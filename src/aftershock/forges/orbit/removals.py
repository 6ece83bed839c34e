"""Decide what a removal leaves behind, by searching the head's text for the name.

A false alarm blocks a merge, so a caller is broken only where nothing else can supply the name. A method may be
inherited, and a bare name may fall back to the standard library, so those are never certain.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final

from aftershock.forges.orbit import lexical
from aftershock.forges.orbit.edits import MAX_BYTES, TreeDiff, lines_of
from aftershock.model.graph import Definition

_GO_BUILT_INS: Final = frozenset(
    b"any append cap clear close complex copy delete error imag len make max min new panic print println real".split()
)

Spellings = Mapping[str, list[tuple[int, bytes]]]
"""By path, the lines of code that spell one name, each with its number."""


def spellings(diff: TreeDiff, names: Iterable[str], paths: Iterable[str]) -> dict[str, Spellings]:
    """Where some of the head's files spell each name."""
    wanted = {name: lexical.word_of(name) for name in names}
    words = set(wanted.values())
    found: dict[bytes, dict[str, list[tuple[int, bytes]]]] = {word: defaultdict(list) for word in words}
    for path, text in diff.head.read_many(sorted(paths) if words else (), MAX_BYTES):
        lines = lines_of(text) if text and words & lexical.words(text) else []
        for number, line in lexical.code_lines(path, lines).items():
            for word in words & lexical.words(line):
                found[word][path].append((number, line))
    return {name: dict(found[word]) for name, word in wanted.items()}


def broken_callers(
    diff: TreeDiff, removed: Definition, callers: Sequence[Definition], spelled: Spellings
) -> Iterator[tuple[Definition, int]]:
    """Those that certainly still use it, each with the line. The callers' lines are the head's."""
    word = lexical.word_of(removed.title)
    if removed.kind not in ("function", "class") or removed.name != removed.title:
        return
    if any(word in edit.added_words for edit in diff.edits):
        return  # it may have moved
    for path in spelled.keys() - {caller.path for caller in callers}:
        if not all(lexical.is_import(path, line) for _, line in spelled[path]):
            return  # that file may define it too
    for caller in callers:
        lines = spelled.get(caller.path, [])
        uses = [(at, line) for at, line in lines if not lexical.is_import(caller.path, line)]
        own = [(at, line) for at, line in uses if caller.kind == "module" or caller.start_line <= at <= caller.end_line]
        if own and _is_unambiguous(caller.path, word, own[0][1], [line for _, line in lines]):
            yield caller, own[0][0]


def _is_unambiguous(path: str, word: bytes, use: bytes, in_file: Sequence[bytes]) -> bool:
    """Whether a use can mean nothing but what Orbit resolved it to."""
    if lexical.language_of(path) == "Go" and word not in _GO_BUILT_INS:
        return True
    return any(lexical.is_import(path, line) for line in in_file) or bool(re.search(rb"\w(\.|::)%b\b" % word, use))
