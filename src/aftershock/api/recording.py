"""Telling memory what happened. Each call stores all that it has to or nothing, and a retry adds nothing."""

import os
from collections.abc import Mapping, Sequence
from functools import cache as remembered
from pathlib import Path
from typing import Final, get_args

from msgspec.structs import replace

from aftershock import gate, git
from aftershock.api.examination import examine
from aftershock.api.memory import author_name
from aftershock.api.observing import observed
from aftershock.api.system import choose_map
from aftershock.api.workspace import Progress, StrPath, Workspace, check_number, opened
from aftershock.gate.evidence.inputs import Inputs
from aftershock.gate.reach.tested import tested_definitions
from aftershock.git.ancestry import is_elsewhere
from aftershock.git.edits import edits
from aftershock.model.answers.memory import MemoryUnavailable, Outage, Recorded
from aftershock.model.answers.report import SCHEMA, Verdict
from aftershock.model.errors import AftershockError
from aftershock.model.policy import Policy
from aftershock.review.memory import files, learning, reviews, scans
from aftershock.review.memory.push import Push
from aftershock.review.memory.sightings import Evidence
from aftershock.review.stores import connect as stores
from aftershock.review.stores.choice import open_store, store_and_name
from aftershock.review.stores.counting import Counted
from aftershock.review.stores.graph import node_id, storable
from aftershock.review.stores.writing import atomically
from aftershock.support import telemetry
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
        said += (
            []
            if entries is None
            else scans.parse(list(entries) if isinstance(entries, tuple) else entries, "The findings", paths)
        )
        own = {workspace.repo.relative(file.absolute()) for file in sources if isinstance(file, Path)}
        inputs = examine(workspace, ends, reports=own)
        rules, target = inputs.policy, ends.target_commit
        push = _push(workspace, ends, inputs, pr, author, is_commit=head is not None, ignored=own)
        if mapped:
            from aftershock.api.cross_repo import System

            inputs = System(workspace, mapped, cache, progress).surveyed(inputs, ends.base, ends.head)
        report = completed(gate.review(*inputs))
        report = replace(report, verdict=verdict or report.verdict)
        evidence = Evidence(push, report, said, tested_definitions(push.graph))
        if keep and stores.configured_url():
            recorded = _record_or_keep(workspace, evidence, rules, sorted(filter(None, own)), target, strict)
        else:
            with open_store(workspace, write=True) as store:
                recorded = reviews.record(store, evidence)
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
        inputs = examine(workspace, ends, merged=False)
        push = _push(workspace, ends, inputs, pr, author, is_commit=head is not None, ignored=set())
        with open_store(workspace, write=True) as store:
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
    from aftershock.review.outbox.resending import send_kept

    with opened(repo, config, cache, progress) as workspace:
        tree, rules = workspace.revision(rev)
        failure = send_kept(workspace)
        imports, present = files.imports_of(workspace.graph(tree, rules)), set(map(storable, tree.files))
        with open_store(workspace, write=True) as store:
            atomically(store, lambda batch: files.sync_all(store, present, imports, batch))
    if failure:
        raise failure
    return len(imports)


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
    from aftershock.index.files import category, is_in_test_folder

    if last < 1:
        raise AftershockError(f"--last is {last}. Give 1 or more.")
    with opened(repo, config, cache, progress) as workspace:
        tip = workspace.repo.resolve("HEAD" if rev is None else rev)
        tree, rules = workspace.revision(tip)
        history = edits(workspace.repo, tip, min(last, 2**31 - 1))
        if workspace.repo.shallow and len(history) < last:
            notify("This is a shallow clone, so there is little to learn from. Run `git fetch --unshallow` for more.")
        graph = workspace.graph(tree, rules)
        fixable = {path for path, file in graph.files.items() if file.role != "test"}
        fixable |= {path for path in tree.files if category(path, tree) == "unread" and not is_in_test_folder(path)}
        with open_store(workspace, write=True) as store:
            learning.learn(store, learning.lessons(history, tree.files, fixable), set(map(storable, tree.files)))
    return len(history)


def _record_or_keep(
    workspace: Workspace, evidence: Evidence, rules: Policy, ignored: list[str], target: str, strict: bool
) -> Recorded:
    from aftershock.review.outbox import delivery, unsent

    url, name = store_and_name(workspace.repo)
    # Beforehand, since a write that is given up on may go on reading the trees.
    parcel = unsent.parcel_of(workspace.repo, name, evidence, rules, ignored, target)

    def record(connection: stores.Connection, fields: telemetry.Fields) -> Recorded:
        store = Counted(connection.graph(name))
        try:
            return reviews.record(store, evidence)
        finally:
            fields.update(store.counts)

    try:
        return delivery.in_time("memory", url, name, record)
    except MemoryUnavailable as error:
        fate = delivery.keep(workspace.repo, parcel, error)
        if strict and not isinstance(error, Outage):
            raise MemoryUnavailable(f"The review is not stored. {error} Then run `aftershock memory sync`.") from error
        delivery.warn(fate)
    push = evidence.push
    review = node_id("REVIEW", str(push.pr))
    return Recorded(SCHEMA, push.pr, review, False, len(push.touched), len(evidence.sightings), kept=True)


def _check(pr: int, author: str | None) -> None:
    check_number(pr)
    if author is not None and not author.strip().removeprefix("@"):
        raise AftershockError("The author's name is empty. Give --author a login, or leave it out.")


def _push(
    workspace: Workspace,
    ends: git.Comparison,
    inputs: Inputs,
    pr: int,
    author: str | None,
    *,
    is_commit: bool,
    ignored: set[str | None],
) -> Push:
    """`ignored` has the files of findings, which would pass for part of the change if git does not ignore them."""
    repo, graph, change, rules = workspace.repo, inputs.graph, inputs.change, inputs.policy
    tip = ends.head_name if is_commit else repo.resolve("HEAD")
    if not is_commit:  # CI checks a commit out, and names none
        committed = repo.tree(tip).files
        paths = (committed.keys() | ends.head.files.keys()) - ignored
        is_commit = all(committed.get(path) == ends.head.files.get(path) for path in paths)
    return Push(
        pr=pr,
        author=author_name(workspace, author) if author and rules.author_history else None,
        graph=graph,
        change=change,
        base_tree=ends.base,
        head_tree=ends.head,
        base_commit=ends.base_commit,
        head_commit=tip if is_commit else "",
        is_elsewhere=remembered(lambda commit: is_elsewhere(repo, commit, tip)),
    )
