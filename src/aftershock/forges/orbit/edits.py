"""The change as git has it: which files, and which of their lines."""

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from aftershock import git
from aftershock.forges.orbit import lexical
from aftershock.git.hunks import hunks
from aftershock.index import files
from aftershock.index.fact_store import FactStore
from aftershock.index.revision import Revision
from aftershock.model.change import ChangedFile, ChangeKind, Hunk
from aftershock.model.globs import matcher
from aftershock.model.graph import Role
from aftershock.model.graph.traversal import grouped
from aftershock.model.policy import FileRules
from aftershock.model.tree import Tree

MAX_BYTES: Final = 5_000_000
"""Orbit parses no larger file."""

_NOT_UTF8: Final = re.compile("[\ud800-\udfff]")
_MOST_SHARERS: Final = 8
"""A line that more deleted files hold says nothing of where a file came from."""


@dataclass(frozen=True)
class Edit:
    """A changed file in a language that Orbit reads."""

    path: str
    old_path: str
    """Empty for a new file."""
    change: ChangeKind
    old: list[bytes]
    new: list[bytes]
    hunks: list[Hunk]

    @cached_property
    def old_code(self) -> dict[int, bytes]:
        return lexical.code_lines(self.path, self.old)

    @cached_property
    def new_code(self) -> dict[int, bytes]:
        return lexical.code_lines(self.path, self.new)

    def removed(self, hunk: Hunk) -> list[bytes]:
        return [self.old_code[number] for number in hunk.old if number in self.old_code]

    def added(self, hunk: Hunk) -> list[bytes]:
        return [self.new_code[number] for number in hunk.new if number in self.new_code]

    @cached_property
    def added_words(self) -> set[bytes]:
        return lexical.words(*(line for hunk in self.hunks for line in self.added(hunk)))

    def hunk_at(self, line: int) -> Hunk | None:
        """The last one that starts at or before an old line."""
        place = bisect_right(self.hunks, line, key=lambda hunk: hunk.old.start)
        return self.hunks[place - 1] if place else None

    def at_head(self, line: int) -> int:
        """Where an old line is now, or what took its place."""
        if hunk := self.hunk_at(line):
            line = hunk.new.start if line in hunk.old else line + hunk.new.stop - hunk.old.stop
        return max(1, min(line, len(self.new)))


class TreeDiff:
    """The change between two trees. `reports` are our own files in the working tree, which are no part of it."""

    def __init__(self, repo: git.Repository, ends: git.Comparison, rules: FileRules, reports: set[str | None]) -> None:
        self.repo, self.rules, self._reports = repo, rules, reports
        self.base, self.head, self.base_commit = ends.base, ends.head, ends.base_commit
        self._native_role = Revision(ends.head, rules, FactStore(None, None)).role
        self._is_ignored = matcher(rules.ignore)
        self._is_overruled = matcher((*rules.production, *rules.auxiliary))
        self._is_test_by_policy = matcher(rules.tests)

    def is_source(self, path: str) -> bool:
        is_left_out = self._is_ignored(path) or files.is_installed_or_built(path) or _NOT_UTF8.search(path)
        return bool(lexical.language_of(path)) and not is_left_out

    def role(self, path: str) -> Role:
        return "test" if lexical.is_test_code(path) and not self._is_overruled(path) else self._native_role(path)

    def holds_tests(self, path: str) -> bool:
        return self.role(path) == "test" and lexical.holds_tests(path, by_policy=self._is_test_by_policy(path))

    @cached_property
    def paths(self) -> list[str]:
        """Every path that differs."""
        before, after = ({**tree.files, **tree.links} for tree in (self.base, self.head))
        return sorted({path for path, _ in before.items() ^ after.items()} - self._reports)

    @cached_property
    def edits(self) -> list[Edit]:
        old, new = (
            {path: lines_of(text) for path, text in tree.read_many(self._sources(tree), MAX_BYTES) if text is not None}
            for tree in (self.base, self.head)
        )
        gone = {path: lines for path, lines in old.items() if path not in self.head.files}
        come = {path: lines for path, lines in new.items() if path not in self.base.files}
        moves = _moves(gone, come)
        pairs: list[tuple[str, str, ChangeKind]] = [(path, path, "modified") for path in old.keys() & new.keys()]
        pairs += ((path, moves.get(path, ""), "moved" if path in moves else "added") for path in come)
        pairs += ((path, path, "removed") for path in gone.keys() - moves.values())
        edits = []
        for path, old_path, change in sorted(pairs):
            before, after = old.get(old_path, []), new.get(path, [])
            edits.append(Edit(path, old_path, change, before, after, hunks(before, after)))
        return edits

    def other_files(self) -> Iterator[ChangedFile]:
        """The changed files that Orbit has nothing to say of."""
        taken = {path for edit in self.edits for path in (edit.path, edit.old_path)}
        for path in (path for path in self.paths if path not in taken):
            was, is_now = (path in tree.files or path in tree.links for tree in (self.base, self.head))
            tree = self.head if is_now else self.base
            category = files.category(path, tree) if path in tree.files else "data"
            problem = ""
            if self._is_ignored(path):
                category = "ignored"
            elif self.is_source(path) and path in tree.files:
                category, problem = "unread", "is too large for Orbit"
            elif category in ("source", "unread"):
                why = files.BAD_NAME if _NOT_UTF8.search(path) else ""
                category, problem = "unread", why or "is in a language that Orbit does not read"
            change: ChangeKind = "modified" if was and is_now else "added" if is_now else "removed"
            yield ChangedFile(path, change, category, self.role(path), problem=problem)

    def _sources(self, tree: Tree) -> list[str]:
        return [path for path in self.paths if path in tree.files and self.is_source(path)]


def lines_of(text: bytes) -> list[bytes]:
    """Numbered as Orbit numbers them, by line feeds. Other line ends and a BOM change nothing."""
    lines = text.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").split(b"\n")
    return lines if lines[-1] else lines[:-1]


def _moves(gone: dict[str, list[bytes]], come: dict[str, list[bytes]]) -> dict[str, str]:
    """New path to old, for files of one language that share most of their lines."""
    homes = grouped(((lexical.language_of(path), line), path) for path, lines in gone.items() for line in set(lines))
    likely = []
    for path, lines in come.items():
        places = (homes.get((lexical.language_of(path), line), ()) for line in set(lines))
        votes = Counter(home for place in places if len(place) <= _MOST_SHARERS for home in place)
        for home, shared in votes.items():
            if (likeness := shared / max(len(set(lines)), len(set(gone[home])))) > 0.5:
                likely.append((-likeness, path, home))
    moves: dict[str, str] = {}
    taken = set()
    for _, path, home in sorted(likely):
        if path not in moves and home not in taken:
            moves[path] = home
            taken.add(home)
    return moves
