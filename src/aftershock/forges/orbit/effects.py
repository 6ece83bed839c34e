"""Map a file's hunks to the definitions of its old side.

Only changed lines count, each for the innermost definition around it. An insertion counts for the old line before it.
Nothing is parsed, so where new lines may define something, the file counts as not analysed.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Final

from aftershock.forges.orbit import lexical
from aftershock.forges.orbit.edits import Edit
from aftershock.forges.orbit.outline import Outline, Span
from aftershock.model.change import ChangeKind, Hunk
from aftershock.model.facts import Trait
from aftershock.model.graph import Definition

_MOVED: Final = "was moved, and Orbit cannot tell whether its users follow"
_NEW: Final = "has new lines outside the functions that Orbit knows, so what they define is unseen"
_OUTSIDE: Final = "changes code outside functions, whose users Orbit does not record"
_CLOSES: Final = re.compile(rb"\s*([)\]{}]|(end|rescue|ensure|else)\b)")


@dataclass
class Effect:
    changes: dict[str, ChangeKind] = field(default_factory=dict)
    """By the id on the old side."""
    lost: set[str] = field(default_factory=set)
    """The definitions whose header is gone from its place: those removed, moved within the file, or overloaded."""
    problems: list[str] = field(default_factory=list)
    """Why the file is not wholly analysed, as words that can follow its path."""


def mapped(edit: Edit, outline: Outline) -> Effect:
    effect = Effect()
    if edit.change == "moved":
        effect.changes = {id: "moved" for id in outline.definitions if id != outline.module}
        effect.problems.append(_MOVED)
    kept = {span.id for span in outline.spans if not _is_lost(edit, outline, span)}
    effect.lost = {span.id for span in outline.spans if _is_lost(edit, outline, span)}
    removed = {
        id for id in effect.lost - kept if lexical.word_of(outline.definitions[id].title) not in edit.added_words
    }

    owners = _owners(outline, len(edit.old))
    for hunk in edit.hunks:
        inside: list[Definition] = []
        outside: list[Definition] = []
        for line in hunk.old or [hunk.old.start - 1]:
            is_code = bool(hunk.old) and line in edit.old_code
            for owner in map(outline.definitions.__getitem__, owners[line]):
                if owner.kind not in ("class", "module") or outline.unit_of(owner.id).is_function:
                    inside.append(owner)
                elif is_code or edit.added(hunk):
                    outside.append(owner)
        effect.changes |= {owner.id: "modified" for owner in inside + outside}
        touched = [owner for owner in inside + outside if not owner.traits & Trait.CASE]
        if touched and (problem := _problem(edit, outline, hunk, touched, removed)):
            effect.problems.append(problem)
    effect.changes |= dict.fromkeys(removed, "removed")
    if edit.change == "removed":
        effect.changes = dict.fromkeys(effect.changes, "removed")
    return effect


def _owners(outline: Outline, length: int) -> dict[int, set[str]]:
    """The innermost definitions at each line: several, where they share it."""
    owners: dict[int, set[str]] = defaultdict(lambda: {outline.module})
    for start, end, id in outline.spans:
        for line in range(start, min(end, length) + 1):
            owners[line] = owners[line] - {outline.definitions[id].parent} | {id}
    return owners


def _is_lost(edit: Edit, outline: Outline, span: Span) -> bool:
    """Whether the line that names it is gone, and what took its place does not name it."""
    word = lexical.word_of(outline.definitions[span.id].title)
    lines = range(span.start, min(span.end, len(edit.old)) + 1)
    header = next((line for line in lines if word in lexical.words(edit.old[line - 1])), None)
    hunk = edit.hunk_at(header or span.start)
    if hunk is None or (header or span.start) not in hunk.old:
        return False
    return word not in lexical.words(*edit.added(hunk)) if header else not hunk.new


def _problem(edit: Edit, outline: Outline, hunk: Hunk, touched: list[Definition], removed: set[str]) -> str:
    old, new = edit.removed(hunk), edit.added(hunk)
    if all(lexical.is_import(edit.path, line) for line in old + new) and _imported(old) <= _imported(new):
        return ""  # it only imports more
    units = [outline.unit_of(owner.id) for owner in touched]
    if any(unit.id in removed for unit in units) and new:
        return _NEW
    if any(not unit.is_function and unit.id not in removed for unit in units):
        return _OUTSIDE if old or any(unit.kind == "variable" for unit in units) else _NEW
    depth = max(_indent(edit.old[min(unit.start_line, len(edit.old)) - 1]) for unit in units)
    return _NEW if _headers(new, depth) > _headers(old, depth) else ""


def _imported(lines: list[bytes]) -> set[bytes]:
    """The modules and the names in some imports, each whole."""
    return {part.strip() for line in lines for part in re.split(rb"[,;(){}]|\bimport\b", line)} - {b""}


def _headers(lines: list[bytes], depth: int) -> int:
    """How many lines start something beside a function that is indented so far."""
    return sum(_indent(line) <= depth and not _CLOSES.match(line) for line in lines)


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())
