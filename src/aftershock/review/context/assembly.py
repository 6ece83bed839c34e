"""Put a reviewer's context together from a finished report, the source around it, and memory."""

from collections.abc import Sequence

from aftershock import git
from aftershock.git.history.commits import mapped_author
from aftershock.model.answers.context import Guidance, ReviewContext
from aftershock.model.answers.memory import MemoryUnavailable, Recall
from aftershock.model.answers.report import SCHEMA, Limitation, Report
from aftershock.review.context import ranking
from aftershock.review.context.edit import Edit
from aftershock.review.context.hypotheses import hypotheses
from aftershock.review.memory import queries
from aftershock.review.stores import open_memory
from aftershock.support.notices import notify


def assemble(
    repo: git.Repository,
    edit: Edit,
    report: Report,
    author: str | None,
    guidance: Guidance | None,
    limitations: Sequence[Limitation],
) -> ReviewContext:
    """All but the block and the snippets, which depend on how much text fits."""
    suspected = hypotheses(edit)
    recalled, gaps_in_memory = _recalled(repo, report, author)
    return ReviewContext(
        schema=SCHEMA,
        base=report.base,
        head=report.head,
        verdict=report.verdict,
        risk=report.risk,
        reasons=report.reasons,
        broken=report.broken,
        doubtful=report.doubtful,
        hypotheses=suspected,
        findings=ranking.findings(report, recalled.recurring),
        missing_partners=ranking.partners(recalled.missing_partners, edit.change, edit.trees["head"]),
        hot_files=ranking.hot_files(recalled.hot_files),
        author=recalled.author,
        dependents=ranking.dependents(report, edit.graph, suspected),
        uncovered=report.uncovered,
        tests=ranking.test_files(report.tests),
        limitations=tuple(sorted((*limitations, *gaps_in_memory, *report.limitations), key=lambda it: not it.changed)),
        cross_repo=report.cross_repo,
        guidance=guidance,
    )


def _recalled(repo: git.Repository, report: Report, author: str | None) -> tuple[Recall, list[Limitation]]:
    paths = [file.path for file in report.changed_files]
    definitions = [id for item in report.changed for id in (item.id, item.old_id) if id]
    renames = {file.path: file.old_path for file in report.changed_files if file.old_path}
    try:
        with open_memory(repo, write=False) as store:
            recalled = queries.recall(store, paths, definitions, renames, author and mapped_author(repo, author))
    except MemoryUnavailable as error:
        notify(f"{error} The context is given without memory.")
        return Recall(), [Limitation("memory could not be read, so earlier findings are missing")]
    is_cut = any(receipt.cut for receipt in recalled.receipts)
    return recalled, [Limitation("memory was read only in part, so its counts are lower bounds")] * is_cut
