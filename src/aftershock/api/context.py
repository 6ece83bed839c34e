"""What a reviewer of a change should know, gathered after the verdict is in."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from msgspec.structs import replace

from aftershock import gate, git
from aftershock.api.examination import examine
from aftershock.api.observing import observed
from aftershock.api.system import choose_map
from aftershock.api.workspace import Progress, StrPath, Workspace, opened
from aftershock.model.answers.context import MAX_CHARS, SNIPPET_CHARS, Guidance, GuidanceSource, ReviewContext
from aftershock.model.answers.memory import MemoryUnavailable, Recall
from aftershock.model.answers.report import SCHEMA, Limitation, Report
from aftershock.model.errors import AftershockError
from aftershock.model.policy import Policy
from aftershock.support.notices import notify

if TYPE_CHECKING:
    from aftershock.model.system.map import MapChoice


def review_context(
    *,
    repo: StrPath = ".",
    base: str | None = None,
    head: str | None = None,
    staged: bool = False,
    diff: bytes | None = None,
    coverage: StrPath | Sequence[StrPath] = (),
    coverage_rev: str | None = None,
    author: str | None = None,
    max_chars: int = MAX_CHARS,
    guidance: GuidanceSource | None = None,
    snippets: bool = False,
    snippet_chars: int = SNIPPET_CHARS,
    config: StrPath | None = None,
    system_map: StrPath | None = None,
    repo_name: str | None = None,
    hops: int | None = None,
    edges: Sequence[str] | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> ReviewContext:
    """What the diff of a change does not show, and what earlier reviews found. The change is named as for `check`.

    The answer's `block` has at most `max_chars` characters. `guidance` says where to read the repository's guidance
    files from, and `snippets` adds the nearest call sites, within `snippet_chars`.
    """
    from aftershock.render.context.block import block, within
    from aftershock.review.context import ranking
    from aftershock.review.context.edit import Edit
    from aftershock.review.context.hypotheses import hypotheses
    from aftershock.review.context.snippets import snippets as call_sites

    if min(max_chars, snippet_chars) < 0:
        raise AftershockError("A budget of characters is negative. Give `max_chars` and `snippet_chars` from 0 up.")
    if guidance is not None and guidance not in get_args(GuidanceSource):
        raise AftershockError(f"Guidance cannot be read from {guidance!r}. Use 'base' or 'working-tree'.")

    with observed("context") as completed, opened(repo, config, cache, progress, repo_name) as workspace:
        ends = git.compare(workspace.repo, base=base, head=head, staged=staged, patch=diff)
        chosen, unmapped = _mapped(workspace, ends, system_map, repo_name)
        inputs = examine(workspace, ends, coverage, coverage_rev, hops=hops, edges=edges)
        if chosen:
            from aftershock.api.cross_repo import System

            inputs = System(workspace, chosen, cache, progress).surveyed(inputs, ends.base, ends.head)
        report = completed(gate.review(*inputs))
        edit = Edit(inputs.graph, inputs.change, ends.base, ends.head, workspace.index(inputs.policy).facts)
        doubts = hypotheses(edit)
        recalled, forgotten = _recalled(workspace, inputs.policy, report, author)
        context = ReviewContext(
            schema=SCHEMA,
            base=report.base,
            head=report.head,
            verdict=report.verdict,
            risk=report.risk,
            reasons=report.reasons,
            broken=report.broken,
            doubtful=report.doubtful,
            hypotheses=doubts,
            findings=ranking.findings(report, recalled.recurring),
            missing_partners=ranking.partners(recalled.missing_partners, inputs.change, ends.head),
            hot_files=ranking.hot_files(recalled.hot_files),
            author=recalled.author,
            dependents=ranking.dependents(report, inputs.graph, doubts),
            uncovered=report.uncovered,
            tests=ranking.test_files(report.tests),
            limitations=tuple(sorted((*unmapped, *forgotten, *report.limitations), key=lambda it: not it.changed)),
            cross_repo=report.cross_repo,
            guidance=guidance and _guidance(workspace, ends, inputs.policy, report, guidance),
        )
        text, left_out = block(context, max_chars)
        if not text:
            notify(f"Not even the verdict fits in {max_chars} characters, so the block is empty. Raise --max-chars.")
        if snippets:
            callers = ranking.callers(context.dependents)
            kept = within(call_sites(edit, callers), len(callers), snippet_chars)
            context = replace(context, snippets=kept)
            left_out |= {"snippets": len(callers) - len(kept)} if len(kept) < len(callers) else {}
    return replace(context, block=text, left_out=left_out)


def _mapped(
    workspace: Workspace, ends: git.Comparison, system_map: StrPath | None, repo_name: str | None
) -> "tuple[tuple[MapChoice, Path] | None, list[Limitation]]":
    """The context gates nothing, so a reviewer still gets it when a map that nobody named is invalid."""
    try:
        return choose_map(workspace, ends, system_map, repo_name), []
    except AftershockError as error:
        if system_map is not None or repo_name is not None:
            raise
        notify(f"{error} The context is given without it.")
        return None, [Limitation("the system map is invalid, so no other repository was looked at")]


def _recalled(
    workspace: Workspace, rules: Policy, report: Report, author: str | None
) -> tuple[Recall, list[Limitation]]:
    from aftershock.api.memory import recall

    try:
        recalled = recall(
            workspace,
            rules,
            paths=[file.path for file in report.changed_files],
            definitions=[id for item in report.changed for id in (item.id, item.old_id) if id],
            renames={file.path: file.old_path for file in report.changed_files if file.old_path},
            author=author,
        )
    except MemoryUnavailable as error:
        notify(f"{error} The context is given without memory.")
        return Recall(), [Limitation("memory could not be read, so earlier findings are missing")]
    is_cut = any(receipt.cut for receipt in recalled.receipts)
    return recalled, [Limitation("memory was read only in part, so its counts are lower bounds")] * is_cut


def _guidance(
    workspace: Workspace, ends: git.Comparison, rules: Policy, report: Report, source: GuidanceSource
) -> Guidance:
    from aftershock.review.context.guidance import guidance

    changed = {path for file in report.changed_files for path in (file.path, file.old_path) if path}
    if source == "base":
        return guidance(ends.base, ends.base_commit, rules.guidance, changed, is_base=True)
    tree = ends.head if ends.head_name == "working tree" else git.working_tree(workspace.repo)
    return guidance(tree, "working tree", rules.guidance, changed, is_base=False)
