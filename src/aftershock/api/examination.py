"""From a repository to all that the gate needs to judge a change."""

import os
from collections.abc import Container, Sequence
from pathlib import Path

from msgspec.structs import replace

from aftershock import git
from aftershock.api.mentions import with_mentions
from aftershock.api.workspace import StrPath, Workspace
from aftershock.gate import policy
from aftershock.gate.evidence.inputs import Inputs, content_of
from aftershock.gate.policy.choice import Choice
from aftershock.git.tree import GitTree
from aftershock.model.answers.report import Context
from aftershock.model.change import Change
from aftershock.model.coverage import Coverage
from aftershock.model.errors import AftershockError
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy
from aftershock.support.notices import notify


def examine(
    workspace: Workspace,
    ends: git.Comparison,
    coverage: StrPath | Sequence[StrPath],
    coverage_rev: str | None,
    *,
    hops: int | None = None,
    edges: Sequence[str] | None = None,
    record: StrPath | None = None,
    merged: bool = True,
) -> Inputs:
    """`record` is where the evidence will go. What an earlier run left there is no part of the change.

    Unless `merged`, a base that has moved on is not looked at.
    """
    files = [*dict.fromkeys(map(Path, [coverage] if isinstance(coverage, str | os.PathLike) else coverage))]
    if coverage_rev is not None and not files:
        raise AftershockError("--coverage-rev says what the coverage is of, and there is none. Add --coverage FILE.")
    chosen = policy.for_change(base=ends.base, head=ends.head, target=ends.target, config=workspace.config)
    notify(chosen.notice)
    rules = policy.overridden(chosen.policy, hops=hops, edges=edges)

    own = {workspace.repo.relative(file.absolute()) for file in files}
    if record is not None and ends.head_name == "working tree":
        own |= {workspace.repo.relative(Path(record).absolute())} - ends.base.files.keys()
    graph, change, measured = _compare(workspace, ends, rules, files, coverage_rev, own)
    tip = ends.target_commit if merged else None
    change = for_the_gate(workspace, graph, change, rules, (ends.base_commit, ends.base), ends.head, tip)
    return Inputs(graph, change, rules, context_of(ends, chosen, change), measured)


def for_the_gate(
    workspace: Workspace,
    graph: Graph,
    change: Change,
    rules: Policy,
    base: tuple[str, GitTree],
    head: GitTree,
    tip: str | None,
) -> Change:
    """Adds what a verdict needs beyond the comparison: what text says, and the result of merging with `tip`."""
    if tip and tip != base[0]:
        from aftershock.diff.merge import with_merge

        change = with_merge(workspace, change, rules, base, head, tip)
    return with_mentions(change, graph, head)


def context_of(ends: git.Comparison, chosen: Choice, change: Change) -> Context:
    return Context(
        base=ends.base_commit,
        head=ends.head_name,
        content=content_of(ends.head, change),
        policy_source=chosen.source,
        policy_edited=chosen.edited,
        policy_error=chosen.error,
        policy_applied=chosen.applied,
    )


def ignoring(change: Change, paths: Container[str | None]) -> Change:
    """A coverage file that git does not ignore would pass for changed data, and select the tests around it."""
    return replace(change, files=tuple(file for file in change.files if file.path not in paths))


def _compare(
    workspace: Workspace,
    ends: git.Comparison,
    rules: Policy,
    coverage_files: Sequence[Path],
    coverage_rev: str | None,
    own: Container[str | None],
) -> tuple[Graph, Change, Coverage | None]:
    """The head's graph, the change, and what the coverage files say of them."""
    if not coverage_files:
        graph, change = workspace.compare(ends.base, ends.head, rules)
        return graph, ignoring(change, own), None
    from aftershock.testing import coverage

    # Whatever can be wrong with the user's input is found before the long work starts.
    rev = None if coverage_rev is None else workspace.repo.resolve(coverage_rev)
    inputs = [coverage.read(file, workspace.name(file)) for file in coverage_files]
    graph, change = workspace.compare(ends.base, ends.head, rules)
    change = ignoring(change, own)
    if rev is None:
        measured, since = ends.head, Change()
    elif rev == ends.base_commit:
        measured, since = ends.base, change
    else:
        measured = workspace.repo.tree(rev)
        since = ignoring(workspace.compare(measured, ends.head, rules)[1], own)
        since = with_mentions(since, graph, ends.head)
    history = coverage.History(graph, ends.base, ends.head, change, measured, rev, since, workspace.index(rules).facts)
    return graph, change, coverage.mapped(inputs, history)
