"""The changes that were merged into a branch, whichever way its team merges.

We follow first parents. A merge commit is one change, with all that it brought in. So is any other commit, unless
it was rebased together with its neighbours. Git does not record that, so it is read from the dates, and we err
towards splitting: a branch that was fast-forwarded without a rebase counts commit by commit.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from aftershock.git.repository import Repository
from aftershock.model.answers.calibration import Merged

_REBASE_SECONDS: Final = 3
"""A rebase commits again at once; no person commits this fast."""
_LONGEST_REBASE: Final = 50
"""A longer run is a history that was rewritten or imported, not one branch."""

_NUMBER_IN_SUBJECT: Final = re.compile(
    r"^Merge pull request #(\d+)|^Merged PR (\d+)|^Pull request #(\d+)|\((?:pull request )?[#!](\d+)\)\s*$"
)
_NUMBER_IN_BODY: Final = re.compile(
    r"^(?:See merge request \S*!|(?:Part-of|PR-URL): <?\S+/(?:merge_requests|pull)/)(\d+)", re.MULTILINE
)
_MADE_BY_A_FORGE: Final = re.compile(r"Merge pull request #|Merge branch '.*' into '|Merged in ")


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    parents: tuple[str, ...]
    authored: int
    committed: int
    committer: str
    subject: str
    body: str

    @property
    def number(self) -> str:
        """That of the pull or merge request, if the message gives it."""
        found = _NUMBER_IN_SUBJECT.search(self.subject) or _NUMBER_IN_BODY.search(self.body)
        return found[found.lastindex or 0] if found else ""


@dataclass(frozen=True, slots=True)
class MergedChange:
    base: str
    last: Commit
    """The commit with which the branch had the whole change."""
    commits: tuple[Commit, ...]
    merged: Merged
    subject: str

    @property
    def id(self) -> str:
        return self.last.id


def merged_changes(repo: Repository, tip: str, most: int) -> list[MergedChange]:
    """The last changes up to `tip`, oldest first. A root commit, like the end of a shallow clone, is none."""
    runs: list[list[Commit]] = []
    for run in _runs(repo, tip):
        runs.insert(0, run)
        if len(runs) == most:
            break
    if not runs:
        return []

    has_merges = any(len(run[0].parents) > 1 for run in runs)
    unclaimed = {it.id: it for it in _log(repo, tip, f"^{runs[0][0].parents[0]}")} if has_merges else {}
    changes = []
    for run in runs:
        first, last = run[0], run[-1]
        brought = _claim(last.id, unclaimed)
        if len(last.parents) > 1:
            changes.append(MergedChange(first.parents[0], last, brought, "merge", _title(last)))
        else:
            merged: Merged = "rebase" if len(run) > 1 else "commit"
            changes.append(MergedChange(first.parents[0], last, tuple(run), merged, first.subject))
    return changes


def _runs(repo: Repository, tip: str) -> Iterator[list[Commit]]:
    """The first-parent commits of each change. The newest change comes first, and its oldest commit."""
    run: list[Commit] = []
    for commit in _first_parents(repo, tip):
        if run and not _were_rebased_together(commit, run[-1]):
            yield from _split_if_long(run)
            run = []
        run.append(commit)
    yield from _split_if_long(run)


def _split_if_long(run: Sequence[Commit]) -> list[list[Commit]]:
    return [list(reversed(run))] if 0 < len(run) <= _LONGEST_REBASE else [[commit] for commit in run]


def _were_rebased_together(older: Commit, newer: Commit) -> bool:
    if len(older.parents) > 1 or len(newer.parents) > 1:
        return False
    if older.number or newer.number:
        return older.number == newer.number
    return (
        older.committer == newer.committer
        and 0 <= newer.committed - older.committed <= _REBASE_SECONDS
        and all(commit.authored < commit.committed for commit in (older, newer))
    )


def _first_parents(repo: Repository, tip: str) -> Iterator[Commit]:
    """A page at a time, since a history can be long and only its end is wanted."""
    while True:
        for commit in _log(repo, "--first-parent", "--max-count=500", tip):
            if not commit.parents:
                return
            yield commit
            tip = commit.parents[0]


def _claim(start: str, unclaimed: dict[str, Commit]) -> tuple[Commit, ...]:
    """Takes out a commit and those of its ancestors that no earlier change has taken."""
    claimed, waiting = [], [start]
    while waiting:
        if commit := unclaimed.pop(waiting.pop(), None):
            claimed.append(commit)
            waiting += commit.parents
    return tuple(claimed)


def _title(merge: Commit) -> str:
    """A forge puts the request's title in the body, under a subject that only names the branch."""
    title = merge.body.strip().partition("\n")[0].strip()
    is_title = title and _MADE_BY_A_FORGE.match(merge.subject) and not _NUMBER_IN_BODY.match(title)
    return title if is_title else merge.subject


def _log(repo: Repository, *arguments: str) -> list[Commit]:
    rows = repo.log(("%H", "%P", "%at", "%ct", "%ce", "%s", "%b"), *arguments)
    return [
        Commit(id, tuple(parents.split()), int(authored or 0), int(committed or 0), committer, subject, body)
        for id, parents, authored, committed, committer, subject, body in rows
    ]
