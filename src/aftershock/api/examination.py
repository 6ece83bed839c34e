"""From a repository to all that the gate needs to judge a change."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from aftershock import git
from aftershock.api.workspace import StrPath, Workspace
from aftershock.gate import policy
from aftershock.gate.evidence.inputs import Inputs, content_of
from aftershock.gate.policy.choice import Choice
from aftershock.model.answers.report import Context, Report
from aftershock.model.change import Change
from aftershock.model.errors import AftershockError
from aftershock.model.globs import matcher
from aftershock.model.graph import Graph
from aftershock.model.policy import Policy
from aftershock.model.tree import Tree
from aftershock.support import telemetry
from aftershock.support.notices import notify
from aftershock.testing.footprints.folder import Folder

if TYPE_CHECKING:
    from aftershock.testing.footprints.drift import Revision


def examine(
    workspace: Workspace,
    ends: git.Comparison,
    coverage: StrPath | Sequence[StrPath] = (),
    coverage_rev: str | None = None,
    *,
    hops: int | None = None,
    edges: Sequence[str] | None = None,
    record: StrPath | None = None,
    reports: Collection[str | None] = (),
    merged: bool = True,
    footprints: bool = False,
) -> Inputs:
    """Neither the paths in `reports` nor what an earlier run left at `record` are part of the change.

    Unless `merged`, a base that has moved on is not looked at. Coverage takes the place of `footprints`.
    """
    repo = workspace.repo
    files = [*dict.fromkeys(map(Path, [coverage] if isinstance(coverage, str | os.PathLike) else coverage))]
    if coverage_rev is not None and not files:
        raise AftershockError("--coverage-rev says what the coverage is of, and there is none. Add --coverage FILE.")
    chosen = policy.for_change(base=ends.base, head=ends.head, target=ends.target, config=workspace.config)
    notify(chosen.notice)
    rules = policy.overridden(chosen.policy, hops=hops, edges=edges)

    # Whatever can be wrong with the user's input is found before the long work starts.
    rev = None if coverage_rev is None else repo.resolve(coverage_rev)
    if files:
        from aftershock.testing.coverage import formats, mapping
        from aftershock.testing.coverage.history import History

        data = [formats.read(file, workspace.name(file)) for file in files]
    reports = {*reports, *(repo.relative(file.absolute()) for file in files)}
    if record is not None and ends.head_name == "working tree":
        reports |= {repo.relative(Path(record).absolute())} - ends.base.files.keys()

    commits = (ends.base_commit, ends.target_commit) if merged else None
    graph, change = workspace.compare(ends.base, ends.head, rules, commits=commits, reports=reports)
    inputs = Inputs(graph, change, rules, context_of(ends, chosen, change))
    if not files:
        return _with_footprints(workspace, ends, inputs) if footprints else inputs
    if rev is None:
        measured, since = ends.head, Change()
    elif rev == ends.base_commit:
        measured, since = ends.base, change
    else:
        measured = repo.tree(rev)
        since = workspace.compare(measured, ends.head, rules, reports=reports)[1]
    history = History(graph, ends.base, ends.head, change, measured, rev, since, workspace.index(rules).facts)
    return inputs._replace(coverage=mapping.mapped(data, history))


def _with_footprints(workspace: Workspace, ends: git.Comparison, inputs: Inputs) -> Inputs:
    folder = Folder(workspace.repo)
    if layers := folder.layers():
        from aftershock.testing.footprints.observation import observed
        from aftershock.testing.footprints.session import installed_in

        now, installed = (
            revision_of(workspace, inputs.graph, ends.head, inputs.policy),
            installed_in(workspace.repo.root),
        )
        with folder.guarded(*(it.name for it in layers)):
            return inputs._replace(footprints=observed(layers, now, ends.base, inputs.change, inputs.policy, installed))
    return inputs


def revision_of(workspace: Workspace, graph: Graph, tree: Tree, rules: Policy) -> "Revision":
    from aftershock.testing.footprints.drift import Revision

    return Revision(graph, tree, workspace.index(rules).facts, matcher(rules.files.ignore))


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


@contextmanager
def observed(question: str) -> Iterator[Callable[[Report], Report]]:
    """The span and the events of one analysis.

    Yields what to pass the report through once it stands. Reads and writes of a store nest in this span.
    """
    with telemetry.span("context.graph", question=question) as span:
        telemetry.emit("context_graph_started", span.fields)

        def completed(report: Report) -> Report:
            span.fields.update(
                verdict=report.verdict,
                risk=report.risk.score,
                evidence=report.evidence,
                files=report.health.files,
                changed_files=len(report.changed_files),
                changed=len(report.changed),
                radius=len(report.radius),
                broken=len(report.broken),
                uncovered=len(report.uncovered),
                tests=len(report.tests),
                limitations=len(report.limitations),
            )
            span.tell("context_graph_completed")
            return report

        try:
            yield completed
        except AftershockError as error:
            if "verdict" not in span.fields:
                span.tell("context_graph_failed", error=str(error))
            raise
