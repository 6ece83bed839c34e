"""What a change breaks once it is merged into a base that has moved on.

The merged tree is compared with the tip, which shows what the change does to the tip's code. It is also compared with
the head, which shows what the tip does to the change's own lines. A use is certainly broken only if it is so whichever
side wins the conflicts.
"""

from collections.abc import Container, Iterator
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from aftershock.diff.comparison import compared
from aftershock.git.hunks import hunks
from aftershock.git.merge import Merged, merge
from aftershock.git.repository import Repository
from aftershock.git.tree import GitTree
from aftershock.index import Index
from aftershock.model.change import Break, Change, Hunk, Merge
from aftershock.model.graph import module_id
from aftershock.model.words import first_few


class MergeTarget(NamedTuple):
    repo: Repository
    start: str
    """The commit that the change starts from."""
    tip: str
    """The commit that it is to be merged into."""


def with_merge(index: Index, change: Change, start_tree: GitTree, head: GitTree, target: MergeTarget) -> Change:
    repo, start, tip = target
    fork = repo.merge_base(tip, start) if change.files and tip != start else None
    if fork is None or fork == tip:
        return change
    fork_tree, tip_tree = start_tree if fork == start else repo.tree(fork), repo.tree(tip)
    merged = merge(repo, fork_tree, head, tip_tree)
    # A patch may lie on a branch's commits, which are merged too and are no part of the change.
    before = merge(repo, fork_tree, start_tree, tip_tree)
    ways = dict.fromkeys([(before.ours, merged.ours), (before.theirs, merged.theirs)])
    unread = {file.path for file in change.files if file.category == "unread"}
    outcomes = [_Outcome(index, merged, tree, head, (tip, tip_tree)).breaks(old, unread) for old, tree in ways]

    settled = f"it is mended when the conflict in {first_few(merged.conflicts, 3)} is resolved"
    breaks = []
    for key in {key for outcome in outcomes for key in outcome}:
        found = [outcome[key] for outcome in outcomes if key in outcome]
        use = max(found, key=lambda it: bool(it.doubt))
        is_astray = _path(use) in merged.conflicts and _path(use) not in merged.sources  # it may end at another path
        is_open = is_astray or len(found) < len(outcomes)
        breaks.append(replace(use, doubt=use.doubt or settled) if is_open else use)
    return replace(change, merge=Merge(tip, tuple(sorted(breaks)), merged.conflicts))


def _path(use: Break) -> str:
    return use.id.partition("::")[0]


class _Outcome:
    """One way in which the merge can end."""

    def __init__(self, index: Index, merged: Merged, tree: GitTree, head: GitTree, tip: tuple[str, GitTree]) -> None:
        self._index, self._sources = index, merged.sources
        self._tree, self._head, (self._commit, self._tip) = tree, head, tip
        self._hunks = cache(self._differences)

    def breaks(self, before: GitTree, unread: Container[str]) -> dict[tuple[str, str, str], Break]:
        """`before` is what the base would hold without the change. `unread` are the files that are so at the head."""
        *_, ours = compared(self._index, before, self._tree)
        *_, theirs = compared(self._index, self._head, self._tree)
        since = f", since the base has moved on to {self._commit[:12]}"
        uses = [
            replace(use, reason=use.reason + since)
            for use in (*theirs.broken, *theirs.doubtful)
            if self._line_in(before, _path(use), self._paths(use)[1], use.line) is None
        ]
        # Both comparisons may see one use. That with the head knows what its name used to mean.
        seen = {(use.id, use.line, bool(use.doubt)) for use in uses}
        uses += (use for use in (*ours.broken, *ours.doubtful) if (use.id, use.line, bool(use.doubt)) not in seen)
        uses += self._garbled(ours, unread)
        placed = sorted(map(self._placed, uses), key=lambda use: (bool(use.doubt), use), reverse=True)
        return {(use.id, use.missing, use.route): use for use in placed}

    def _garbled(self, change: Change, unread: Container[str]) -> Iterator[Break]:
        """Edits that merge without a conflict need not make valid source together."""
        for file in change.files:
            if file.path in self._sources and file.category == "unread" and file.path not in unread:
                reason = f"{file.problem} when it is merged with the base's tip {self._commit[:12]}"
                yield Break(module_id(file.path), module_id(file.path), 1, reason, doubt="git merges it otherwise")

    def _placed(self, use: Break) -> Break:
        """No commit holds the merged tree, so a use is given at the head, or else at the tip."""
        path, (our_path, their_path) = _path(use), self._paths(use)
        name = use.id.removeprefix(path)
        if line := self._line_in(self._head, path, our_path, use.line):
            return replace(use, id=our_path + name, line=line)
        line = self._line_in(self._tip, path, their_path, use.line) or use.line
        reason = f"at the base's tip {self._commit[:12]}, {use.reason}"
        return replace(use, id=their_path + name, line=line, reason=reason, commit=self._commit)

    def _paths(self, use: Break) -> tuple[str, str]:
        return self._sources.get(_path(use), (_path(use), _path(use)))

    def _line_in(self, side: GitTree, path: str, its_path: str, line: int) -> int | None:
        """Where a side has a line of the merged tree, if it does."""
        if side.entry(its_path) == self._tree.entry(path):
            return line
        if its_path not in side.files or path not in self._tree.files:
            return None
        shift = 0
        for hunk in self._hunks(side, path, its_path):
            if line in hunk.old:
                return None
            if hunk.old.stop <= line:
                shift = hunk.new.stop - hunk.old.stop
        return line + shift

    def _differences(self, side: GitTree, path: str, its_path: str) -> list[Hunk]:
        return hunks(self._tree.read(path).splitlines(), side.read(its_path).splitlines())
