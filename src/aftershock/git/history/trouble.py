"""Which merged changes went wrong: those that were reverted, quickly fixed, or named in an incident list.

Reverts and quick fixes are read from messages, so a team that words them otherwise shows too few. A quick fix is
only a hint: it may mend something older in the same definition.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Final

from aftershock.git.history.changes import Commit, MergedChange
from aftershock.git.repository import Repository
from aftershock.model.answers.calibration import Entry, Trouble, Unmatched

Blame = tuple[str, Trouble]
"""A change's id, and what went wrong with it."""

_QUICK_SECONDS: Final = 7 * 24 * 60 * 60

_REVERT: Final = re.compile(r"(?:\W*|\w+(?:\(.*?\))?!?:\s*)(?:revert(?:s|ed)?|roll(?:ed)? ?back|back ?out)\b", re.I)
_REVERTED_ID: Final = re.compile(r"\brevert(?:s|ed)?:?(?: commit)?\s+([0-9a-f]{7,64})\b", re.I)
_REVERTED_NUMBER: Final = re.compile(r"^Reverts [\w./-]*#(\d+)|^This reverts merge request !(\d+)", re.MULTILINE)
_FIX: Final = re.compile(r"\b(?:(?:hot|bug|quick)-?)?fix(?:e[sd]|ing|up)?\b|\b(?:regression|repairs?|unbreak)\b", re.I)
_COSMETIC: Final = re.compile(
    r"\b(?:typos?|\w*spell\w*|docs?|docstrings?|documentation|comments?|readme|changelog|lint\w*|formatting)\b",
    re.I,
)


def reverts(changes: Sequence[MergedChange]) -> Iterator[Blame]:
    """The changes come oldest first. Undoing a revert blames nothing, and nor does a revert within one branch."""
    earlier: list[MergedChange] = []
    for change in changes:
        undone = {target.id for commit in change.commits for target in _undone_by(commit, earlier)}
        yield from ((id, Trouble("revert", change.id)) for id in sorted(undone))
        if not _REVERT.match(change.subject):
            earlier.append(change)


def _undone_by(commit: Commit, earlier: Sequence[MergedChange]) -> list[MergedChange]:
    ids = _REVERTED_ID.findall(f"{commit.subject}\n{commit.body}")
    if named := [change for id in ids for change in _holding(id.lower(), earlier)]:
        return named
    numbers = {"".join(groups) for groups in _REVERTED_NUMBER.findall(commit.body)}
    if start := _REVERT.match(commit.subject):
        numbers.update(re.findall(r"[#!](\d+)", commit.subject))
        rest = commit.subject[start.end() :]
        title = (quoted[1] if (quoted := re.search(r'"(.+)"', rest)) else rest.lstrip(":")).strip()
        if same := [change for change in earlier if title in (change.subject, change.last.subject)]:
            return same[-1:]
    return _numbered(numbers, earlier) if numbers else []


def quick_fixes(changes: Sequence[MergedChange], touched: Mapping[str, Collection[str]]) -> Iterator[Blame]:
    """A fix blames the last change to each thing that it touches, if that was in the week before.

    `touched` has the definitions, or else the files, of each change.
    """
    last_to_touch: dict[str, MergedChange] = {}
    for change in changes:
        things = touched.get(change.id, ())
        if _is_fix(change):
            suspects = (last_to_touch[thing] for thing in things if thing in last_to_touch)
            recent = {it.id for it in suspects if change.last.committed - it.last.committed <= _QUICK_SECONDS}
            yield from ((id, Trouble("quick_fix", change.id)) for id in sorted(recent))
        for thing in things:
            if _REVERT.match(change.subject):
                last_to_touch.pop(thing, None)  # a second try is no fix of the revert
            else:
                last_to_touch[thing] = change


def _is_fix(change: MergedChange) -> bool:
    # A merge's own subject has the branch's name, such as `hotfix/tax`.
    return tells_of_a_fix(f"{change.subject} {change.last.subject if change.merged == 'merge' else ''}")


def tells_of_a_fix(subject: str) -> bool:
    return bool(_FIX.search(subject)) and not _COSMETIC.search(subject) and not _REVERT.match(subject)


def incidents(
    repo: Repository, changes: Sequence[MergedChange], entries: Sequence[Entry]
) -> tuple[list[Blame], list[Unmatched]]:
    """The changes that the entries name, and the entries that name none."""
    blames, unmatched = [], []
    for entry in entries:
        commit = repo.find(f"refs/tags/{entry.value}") if entry.kind == "other" else None
        if entry.kind == "request":
            found = _numbered({entry.value}, changes)[-1:]
        elif entry.kind == "hash":
            found = _holding(entry.value, changes)
        else:
            found = _holding(commit, changes) if commit else []
        if len(found) == 1:
            blames.append((found[0].id, Trouble("incident", entry.source)))
        else:
            reason = "fits several commits; give more of its hash" if found else _why_not(repo, entry, commit)
            unmatched.append(Unmatched(entry.source, entry.text, reason))
    return blames, unmatched


def _why_not(repo: Repository, entry: Entry, tagged: str | None) -> str:
    if not entry.text:
        return "names no commit"
    if entry.kind == "request":
        return "is the number of none of these changes"
    if tagged or (entry.kind == "hash" and repo.find(entry.value)):
        return "is in none of these changes: it is older, or was squashed, rebased or never merged"
    if re.fullmatch(r"\d+(?:[.,]\d+)?E\+\d+", entry.text, re.I):
        return "is a hash that a spreadsheet made into a number; format the column as text and enter it again"
    return "is no commit in this clone" if entry.kind == "hash" else "is no hash, commit URL, tag or #number"


def _holding(prefix: str, changes: Sequence[MergedChange]) -> list[MergedChange]:
    return [change for change in changes if any(commit.id.startswith(prefix) for commit in change.commits)]


def _numbered(numbers: set[str], changes: Sequence[MergedChange]) -> list[MergedChange]:
    """A request can also arrive inside the merge of a release branch."""
    return [change for change in changes if any(commit.number in numbers for commit in change.commits)]
