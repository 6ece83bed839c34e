"""A review that a store does not take, as a parcel for the outbox, and how it is recorded later.

It names its commits and holds the rest, so it is recorded as it was whatever the clone has checked out by then.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from aftershock import gate, git
from aftershock.gate.reach.tested import tested_definitions
from aftershock.git.history.ancestry import is_ancestor
from aftershock.model.answers.memory import MemoryUnavailable, Outage, Recorded
from aftershock.model.answers.report import SCHEMA, Context, Verdict
from aftershock.model.change import Change
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy
from aftershock.review import outbox, stores
from aftershock.review.memory import reviews
from aftershock.review.memory.push import OtherBranches, Push
from aftershock.review.memory.scans.values import Scan
from aftershock.review.memory.sightings import Review
from aftershock.review.stores.interface import node_id
from aftershock.support import clock

_LARGEST_FILE: Final = 8 * 2**20
"""More than is parsed, or read for a finding's line."""


class _Kept(Struct):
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


def record_or_keep(
    repo: git.Repository, review: Review, rules: Policy, ignored: list[str], target: str, *, strict: bool
) -> Recorded:
    """`ignored` has the paths of the files of findings. If `strict`, it also raises unless the cause is an outage."""
    location, push = stores.locate(repo), review.push
    # The parcel is made beforehand, since a write that is given up on may go on reading the trees.
    tip, head, blobs = push.head_commit or repo.resolve("HEAD"), push.head_tree, list[bytes]()
    committed = head.files if push.head_commit else repo.tree(tip).files
    edits: dict[str, tuple[str, int | None] | None] = dict.fromkeys(committed.keys() - head.files.keys())
    edited = [path for path, blob in head.files.items() if committed.get(path) != blob and path not in ignored]
    for path, content in head.read_many(edited, _LARGEST_FILE):
        edits[path] = head.files[path], None if content is None else len(blobs)
        blobs += [] if content is None else [content]
    pushed = push.pr, push.author, clock.now(), push.base_commit, tip, bool(push.head_commit)
    kept = _Kept(*pushed, rules, list(review.scans), ignored, edits, review.report.verdict, target)
    try:
        return outbox.write_in_time(location, "memory", lambda store: reviews.record(store.graph, review))
    except MemoryUnavailable as error:
        fate = outbox.Outbox(repo).keep(outbox.Parcel("review", location.repository, kept, blobs), error)
        if strict and not isinstance(error, Outage):
            raise MemoryUnavailable(f"The review is not stored. {error} Then run `aftershock memory sync`.") from error
        outbox.warn_unstored(fate)
    id = node_id("REVIEW", str(push.pr))
    return Recorded(SCHEMA, push.pr, id, False, len(push.summary.touched), len(review.opinion.sightings), kept=True)


def send_kept(repo: git.Repository, compare: Callable[..., tuple[Graph, Change]], file: Path, url: str) -> None:
    """Analyse the push again with `compare`, which is that of a workspace, and record it."""
    parcel = outbox.read_parcel(file, _Kept)
    kept = parcel.about
    for commit in (kept.base, kept.tip):
        if not repo.find(commit):
            raise outbox.Unsendable(
                f"The kept review of pull request {kept.pr} needs the commit {commit}. "
                f"Fetch it, or delete {str(file)!r}."
            )
    base, head = repo.tree(kept.base), repo.tree(kept.tip)
    for path, edit in kept.edits.items():
        head.remove(path)
        if edit:
            head.put_content(path, edit[0], None if edit[1] is None else parcel.blobs[edit[1]])
    commits = (kept.base, kept.target) if kept.target and repo.find(kept.target) else None
    graph, change = compare(base, head, kept.policy, commits=commits, reports=kept.ignored)
    commit = kept.tip if kept.is_commit else ""
    push = Push(kept.pr, kept.author, graph, change, base, head, kept.base, commit, OtherBranches(repo, kept.tip))
    report = gate.review(gate.Inputs(graph, change, kept.policy, Context(kept.base, commit or "working tree")))
    review = Review(
        push, replace(report, verdict=kept.verdict or report.verdict), kept.scans, tested_definitions(graph)
    )
    with stores.Location(url, parcel.repository).open("memory", write=True) as store:
        reviews.record(store.graph, review, reviews.Late(kept.made, partial(is_ancestor, repo)))
