"""Tell memory what happened. Each call stores all that it has to or nothing, and a retry adds nothing."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Final, get_args

from msgspec.structs import replace

from aftershock import gate, git
from aftershock.api.examination import examine, observed
from aftershock.api.system import choose_map, open_system
from aftershock.api.workspace import Progress, StrPath, check_number, opened
from aftershock.gate.reach.tested import tested_definitions
from aftershock.git.history.commits import edits
from aftershock.model.answers.memory import Recorded
from aftershock.model.answers.report import Verdict
from aftershock.model.errors import AftershockError
from aftershock.review.memory import cochange, deferred, files, reviews, scans
from aftershock.review.memory.push import push_of
from aftershock.review.memory.sightings import Review
from aftershock.review.outbox import Outbox
from aftershock.review.stores import open_memory
from aftershock.review.stores.interface import UNLIMITED
from aftershock.review.stores.settings import configured_url
from aftershock.support.notices import notify

_MOST_NOTICES: Final = 5


def record_review(
    *,
    pr: int,
    author: str | None = None,
    findings: StrPath | bytes | Sequence[StrPath | bytes] = (),
    entries: Sequence[Mapping[str, object]] | None = None,
    verdict: Verdict | None = None,
    keep: bool = False,
    strict: bool = False,
    system_map: StrPath | None = None,
    repo_name: str | None = None,
    repo: StrPath = ".",
    base: str | None = None,
    head: str | None = None,
    config: StrPath | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Recorded:
    """Remember a push to pull request `pr`: its files, the gate's gaps and breaks, and what others found.

    `findings` has SARIF or JSON lists, each as a path or as bytes, and `entries` is such a list itself.
    `verdict` is the one that the push was given, if coverage may have moved it. Otherwise it is that of `check`.
    With `keep`, what a shared store does not take in time raises nothing, and waits for `sync_memory`.
    With `strict` too, it still waits, but raises unless the cause is an outage, which a retry may mend.
    `system_map` names a map to use in place of the repository's own, and `repo_name` is our name there and in a store.
    """
    _check(pr, author)
    if verdict not in (None, *get_args(Verdict)):
        raise AftershockError(f"There is no verdict {verdict!r}. Give PASS, WARN or FAIL.")
    given = [findings] if isinstance(findings, str | bytes | os.PathLike) else findings
    sources = [source if isinstance(source, bytes) else Path(source) for source in given]
    with observed("record") as completed, opened(repo, config, cache, progress, repo_name) as workspace:
        ends = git.compare(workspace.repo, base=base, head=head, staged=False, patch=None)
        mapped = None if verdict else choose_map(workspace, ends, system_map, repo_name)
        paths = scans.Paths(ends.head.files.keys() | ends.base.files.keys(), workspace.repo.relative)
        said = [scan for source in sources for scan in scans.read(source, paths)]
        if entries is not None:
            said += scans.parse(entries, "The findings", paths)
        own = {workspace.repo.relative(file.absolute()) for file in sources if isinstance(file, Path)}
        inputs = examine(workspace, ends, reports=own)
        push = push_of(workspace.repo, ends, inputs, pr, author, own)
        if mapped:
            inputs = open_system(workspace, mapped, cache, progress).surveyed(inputs, ends.base, ends.head)
        report = completed(gate.review(inputs))
        report = replace(report, verdict=verdict or report.verdict)
        review = Review(push, report, said, tested_definitions(push.graph))
        if keep and configured_url():
            ignored, target = sorted(filter(None, own)), ends.target_commit
            recorded = deferred.record_or_keep(workspace.repo, review, inputs.policy, ignored, target, strict=strict)
        else:
            with open_memory(workspace.repo, write=True) as store:
                recorded = reviews.record(store, review)
    notify(*[notice for scan in said for notice in scan.notices[:_MOST_NOTICES]])
    return recorded


def open_review(
    *,
    pr: int,
    author: str | None = None,
    repo: StrPath = ".",
    base: str | None = None,
    head: str | None = None,
    config: StrPath | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Recorded:
    """Remember only that pull request `pr` exists, who wrote it and which files it touches."""
    _check(pr, author)
    with opened(repo, config, cache, progress) as workspace:
        ends = git.compare(workspace.repo, base=base, head=head, staged=False, patch=None)
        push = push_of(workspace.repo, ends, examine(workspace, ends, merged=False), pr, author, set())
        with open_memory(workspace.repo, write=True) as store:
            return reviews.open_review(store, push)


def sync_memory(
    *,
    rev: str | None = None,
    repo: StrPath = ".",
    config: StrPath | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> int:
    """Make memory's files and imports those of the commit `rev`, or of the working tree. Returns the source files.

    It first sends the writes that were kept while the store was down.
    """
    from aftershock.review.snapshots import bundle

    with opened(repo, config, cache, progress) as workspace:
        tree, rules = workspace.revision(rev)
        send_review = partial(deferred.send_kept, workspace.repo, workspace.compare)
        failure = Outbox(workspace.repo).flush({"review": send_review, "snapshot": bundle.send_kept})
        graph = workspace.graph(tree, rules)
        with open_memory(workspace.repo, write=True) as store:
            synced = files.sync_all(store, graph, tree.files)
    if failure:
        raise failure
    return synced


def learn_history(
    *,
    rev: str | None = None,
    last: int = 2000,
    repo: StrPath = ".",
    config: StrPath | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> int:
    """Learn usual partners and often fixed files from the `last` commits up to `rev`. Returns the commits read."""
    if last < 1:
        raise AftershockError(f"--last is {last}. Give 1 or more.")
    with opened(repo, config, cache, progress) as workspace:
        tip = workspace.repo.resolve("HEAD" if rev is None else rev)
        tree, rules = workspace.revision(tip)
        history = edits(workspace.repo, tip, min(last, UNLIMITED))
        if workspace.repo.shallow and len(history) < last:
            notify("This is a shallow clone, so there is little to learn from. Run `git fetch --unshallow` for more.")
        graph = workspace.graph(tree, rules)
        with open_memory(workspace.repo, write=True) as store:
            cochange.learn(store, history, tree, graph)
    return len(history)


def _check(pr: int, author: str | None) -> None:
    check_number(pr)
    if author is not None and not author.strip().removeprefix("@"):
        raise AftershockError("The author's name is empty. Give --author a login, or leave it out.")
