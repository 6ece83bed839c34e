"""The questions about a change, and about the graph of one revision."""

from collections.abc import Sequence
from pathlib import Path

from aftershock import gate, git
from aftershock.api.examination import examine, observed
from aftershock.api.system import choose_map, open_system
from aftershock.api.workspace import Progress, StrPath, check_number, names_store, opened
from aftershock.gate import policy
from aftershock.model.answers.answer import Answer
from aftershock.model.answers.report import Explanation, GraphExport, Impact, Report, Stats
from aftershock.model.errors import AftershockError
from aftershock.render import render
from aftershock.support.files import ensure_writable, save


def check(
    *,
    repo: StrPath = ".",
    base: str | None = None,
    head: str | None = None,
    staged: bool = False,
    diff: bytes | None = None,
    coverage: StrPath | Sequence[StrPath] = (),
    coverage_rev: str | None = None,
    footprints: bool = True,
    config: StrPath | None = None,
    system_map: StrPath | None = None,
    repo_name: str | None = None,
    hops: int | None = None,
    edges: Sequence[str] | None = None,
    graph: str = "native",
    pinned: StrPath | None = None,
    record: StrPath | None = None,
    warn_exit_code: int = 0,
    source_url: str | None = None,
    pr: int | None = None,
    snapshot: bool = True,
    cache: bool = True,
    progress: Progress | None = None,
) -> Report:
    """What a change can break, and whether it may merge.

    The change runs from the merge base with `base` (by default the CI's target or the default branch) to the
    commit `head`, the index if `staged`, the patch `diff`, or else the working tree.
    `coverage` names files that say what the tests really ran, at the commit `coverage_rev` or else at the head.
    Without it, the clone's `footprints` say so, if it has any.
    `system_map` names a map to use in place of the repository's own, and `repo_name` is our name there and in a store.
    `graph` is "native" or "orbit"; `pinned` names evidence of this change, for when Orbit cannot answer.
    `record` names a file to write the evidence to, with the `warn_exit_code` and `source_url` for its replays.
    With a store and `snapshot`, the result is saved there, under the pull request `pr` or else the CI's.
    Raises `AftershockError` when there can be no answer; a FAIL is an answer.
    """
    if not 0 <= warn_exit_code <= 255:
        raise AftershockError(f"There is no exit code {warn_exit_code}. Give a `warn_exit_code` from 0 to 255.")
    if pr is not None:
        check_number(pr)
    if graph not in ("native", "orbit"):
        raise AftershockError(f"There is no graph {graph!r}. Give native or orbit.")
    if graph == "native" and pinned is not None:
        raise AftershockError("--pinned stands in for Orbit. Add --graph orbit, or use `aftershock replay`.")
    if graph == "orbit" and (coverage or coverage_rev):
        raise AftershockError("Coverage is mapped to code that we parse. Leave out --coverage or --graph orbit.")
    if source_url:
        from aftershock.render.report.links import pattern_of

        pattern_of(source_url)  # which refuses one with a token
    if record is not None:
        ensure_writable(Path(record), "--record")
    with observed("check") as completed, opened(repo, config, cache, progress, repo_name) as workspace:
        ends = git.compare(workspace.repo, base=base, head=head, staged=staged, patch=diff)
        chosen = choose_map(workspace, ends, system_map, repo_name)
        if graph == "orbit":
            from aftershock.api import orbit

            inputs = orbit.examine(workspace, ends, hops=hops, edges=edges, record=record, pinned=pinned)
        else:
            inputs = examine(
                workspace, ends, coverage, coverage_rev, hops=hops, edges=edges, footprints=footprints, record=record
            )
        if chosen:
            inputs = open_system(workspace, chosen, cache, progress).surveyed(inputs, ends.base, ends.head)
        report = completed(gate.review(inputs))
        recording, shown = None, (warn_exit_code, source_url or "")
        if record is not None:
            from aftershock.gate.evidence.codec import written

            save(Path(record), recording := written(inputs, report, *shown), "--record")
        if snapshot and names_store():
            from aftershock.api.snapshots import save_snapshot

            save_snapshot(workspace, ends, inputs, report, recording, *shown, pr=pr)
        return report


def impact(
    *targets: str,
    repo: StrPath = ".",
    rev: str | None = None,
    config: StrPath | None = None,
    hops: int | None = None,
    edges: Sequence[str] | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Impact:
    """What an edit to the targets could break. Each is a file, a definition's id or a bare name."""
    if not targets:
        raise AftershockError("There is no target. Name a file, a definition's id or a bare name.")
    with opened(repo, config, cache, progress) as workspace:
        tree, rules = workspace.revision(rev)
        rules = policy.overridden(rules, hops=hops, edges=edges)
        return gate.impact(workspace.graph(tree, rules), [workspace.target(tree, typed) for typed in targets], rules)


def why(
    source: str,
    target: str,
    /,
    *,
    repo: StrPath = ".",
    rev: str | None = None,
    config: StrPath | None = None,
    edges: Sequence[str] | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Explanation:
    """The shortest chain by which `source` depends on `target`."""
    with opened(repo, config, cache, progress) as workspace:
        tree, rules = workspace.revision(rev)
        rules = policy.overridden(rules, hops=None, edges=edges)
        graph = workspace.graph(tree, rules)
        return gate.why(graph, workspace.target(tree, source), workspace.target(tree, target), rules)


def export_graph(
    *,
    repo: StrPath = ".",
    rev: str | None = None,
    config: StrPath | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> GraphExport:
    """Every definition and edge of the commit `rev`, or else of the working tree."""
    with opened(repo, config, cache, progress) as workspace:
        return gate.export(workspace.graph(*workspace.revision(rev)))


def graph_stats(
    *,
    repo: StrPath = ".",
    rev: str | None = None,
    config: StrPath | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Stats:
    """The size and health of the graph of the commit `rev`, or else of the working tree."""
    with opened(repo, config, cache, progress) as workspace:
        return gate.stats(workspace.graph(*workspace.revision(rev)))


def dumps(answer: Answer, /, *, format: str = "json", color: bool = False, source_url: str | None = None) -> str:
    """An answer exactly as the command line prints it. `color` applies to text, and `source_url` to HTML."""
    return render(answer, format, color=color, source_url=source_url)
