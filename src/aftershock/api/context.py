"""What a reviewer of a change should know, gathered after the verdict is in."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from msgspec.structs import replace

from aftershock import gate, git
from aftershock.api.examination import examine, observed
from aftershock.api.system import choose_map, open_system
from aftershock.api.workspace import Progress, StrPath, Workspace, opened
from aftershock.model.answers.context import MAX_CHARS, SNIPPET_CHARS, GuidanceSource, ReviewContext
from aftershock.model.answers.report import Limitation
from aftershock.model.errors import AftershockError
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
    footprints: bool = True,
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
    from aftershock.review.context.assembly import assemble
    from aftershock.review.context.edit import Edit
    from aftershock.review.context.guidance import read_guidance
    from aftershock.review.context.snippets import snippets as call_sites

    if min(max_chars, snippet_chars) < 0:
        raise AftershockError("A budget of characters is negative. Give `max_chars` and `snippet_chars` from 0 up.")
    if guidance is not None and guidance not in get_args(GuidanceSource):
        raise AftershockError(f"Guidance cannot be read from {guidance!r}. Use 'base' or 'working-tree'.")

    with observed("context") as completed, opened(repo, config, cache, progress, repo_name) as workspace:
        ends = git.compare(workspace.repo, base=base, head=head, staged=staged, patch=diff)
        chosen, unmapped = _mapped(workspace, ends, system_map, repo_name)
        inputs = examine(workspace, ends, coverage, coverage_rev, hops=hops, edges=edges, footprints=footprints)
        if chosen:
            inputs = open_system(workspace, chosen, cache, progress).surveyed(inputs, ends.base, ends.head)
        report = completed(gate.review(inputs))
        edit = Edit(inputs.graph, inputs.change, ends.base, ends.head, workspace.index(inputs.policy).facts)
        rules = inputs.policy
        files = guidance and read_guidance(workspace.repo, ends, guidance, rules.guidance, report.changed_files)
        context = assemble(workspace.repo, edit, report, author if rules.author_history else None, files, unmapped)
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
