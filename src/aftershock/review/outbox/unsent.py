"""Reviews that a store did not take.

A kept review names its commits and holds the rest, so it is recorded as it was whatever the clone has checked out.
"""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Final

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from aftershock import gate, git
from aftershock.api.workspace import Workspace
from aftershock.gate.reach.tested import tested_definitions
from aftershock.git.ancestry import is_ancestor, is_elsewhere
from aftershock.model.answers.report import Context, Verdict
from aftershock.model.policy import Policy
from aftershock.review.memory import records, reviews
from aftershock.review.memory.push import Push
from aftershock.review.memory.scans import Scan
from aftershock.review.memory.sightings import Evidence
from aftershock.review.outbox import parcels
from aftershock.review.outbox.parcels import Parcel, Unusable
from aftershock.review.stores.choice import access

_LARGEST_FILE: Final = 8 * 2**20
"""More than is parsed, or read for a finding's line."""


class _Review(Struct):
    """A stored format, in a parcel: a field keeps its name and meaning for ever, and a new one needs a default."""

    pr: int
    author: str | None
    made: int
    base: str
    tip: str
    is_commit: bool
    policy: Policy
    scans: list[Scan]
    ignored: list[str]
    edits: dict[str, tuple[str, int | None] | None]
    """How the working tree differed from `tip`: a blob id and the content's place in the parcel; None if deleted."""
    verdict: Verdict | None = None
    target: str = ""
    """The commit that the change was to be merged into."""


def parcel_of(
    repo: git.Repository, name: str, evidence: Evidence, rules: Policy, ignored: Sequence[str], target: str
) -> Parcel:
    push = evidence.push
    tip, head, blobs = push.head_commit or repo.resolve("HEAD"), push.head_tree, list[bytes]()
    committed = head.files if push.head_commit else repo.tree(tip).files
    edits: dict[str, tuple[str, int | None] | None] = dict.fromkeys(committed.keys() - head.files.keys())
    edited = [path for path, blob in head.files.items() if committed.get(path) != blob and path not in ignored]
    for path, content in head.read_many(edited, _LARGEST_FILE):
        edits[path] = head.files[path], None if content is None else len(blobs)
        blobs += [] if content is None else [content]
    pushed = push.pr, push.author, records.now(), push.base_commit, tip, bool(push.head_commit)
    review = _Review(*pushed, rules, list(evidence.scans), list(ignored), edits, evidence.report.verdict, target)
    return Parcel("review", name, msgspec.to_builtins(review), blobs)


def record(workspace: Workspace, url: str, parcel: Parcel, file: Path) -> None:
    try:
        review = msgspec.convert(parcel.about, _Review)
    except ValueError as error:
        raise parcels.damaged(file) from error
    for commit in (review.base, review.tip):
        if not workspace.repo.find(commit):
            raise Unusable(
                f"The kept review of pull request {review.pr} needs the commit {commit}. "
                f"Fetch it, or delete {str(file)!r}."
            )
    evidence = _evidence(workspace, review, parcel.blobs)
    late = reviews.Late(review.made, partial(is_ancestor, workspace.repo))
    with access("memory", url, parcel.repository, write=True) as (connection, _):
        reviews.record(connection.graph(parcel.repository), evidence, late)


def _evidence(workspace: Workspace, review: _Review, blobs: list[bytes]) -> Evidence:
    repo = workspace.repo
    base, head = repo.tree(review.base), repo.tree(review.tip)
    for path, edit in review.edits.items():
        head.remove(path)
        if edit:
            head.put_content(path, edit[0], None if edit[1] is None else blobs[edit[1]])
    commits = (review.base, review.target) if review.target and repo.find(review.target) else None
    graph, change = workspace.compare(base, head, review.policy, commits=commits, reports=review.ignored)
    commit = review.tip if review.is_commit else ""
    elsewhere = cache(lambda other: is_elsewhere(repo, other, review.tip))
    push = Push(review.pr, review.author, graph, change, base, head, review.base, commit, elsewhere)
    report = gate.review(graph, change, review.policy, Context(review.base, commit or "working tree"))
    report = replace(report, verdict=review.verdict or report.verdict)
    return Evidence(push, report, review.scans, tested_definitions(graph))
