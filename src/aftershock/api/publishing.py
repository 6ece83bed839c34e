"""Finding the merge request that a run is for, and posting a report on it."""

from functools import cache, partial

from msgspec.structs import replace

from aftershock.api.workspace import StrPath, check_number, opened
from aftershock.forges import actions
from aftershock.forges.address import address_of
from aftershock.forges.events import Event
from aftershock.forges.locating import is_overtaken, locate
from aftershock.model.answers.publishing import MergeRequest, Published
from aftershock.model.answers.report import Report
from aftershock.model.errors import AftershockError, cause_of


def find_merge_request(
    *,
    mr: int | None = None,
    pr: int | None = None,
    base: str | None = None,
    head: str | None = None,
    repo: StrPath = ".",
) -> MergeRequest:
    """The change that this CI job is for, or GitLab's merge request `mr`, or GitHub's pull request `pr`.

    It fetches what the clone lacks, so that the answer's `base` and `head` can be given to `check`.
    """
    if mr is not None and pr is not None:
        raise AftershockError("--mr is for GitLab, and --pr for GitHub. Give only one of them.")
    number = pr if mr is None else mr
    if number is not None:
        check_number(number)
    named = Event(forge="GitLab" if mr else "GitHub", number=number) if number else None
    with opened(repo, None, False, None) as workspace:
        return locate(workspace.repo, named, base, head)


def publish(report: Report, merge_request: MergeRequest, /, *, dry_run: bool = False, repo: StrPath = ".") -> Published:
    """Post the report as one comment and one label; in GitHub Actions, as the step's summary and outputs too.

    What cannot be posted is among the answer's `problems`, and raises nothing. A dry run reads, and writes nothing.
    """
    published = _posted(report, merge_request, dry_run, repo)
    published = replace(published, author=published.author or merge_request.author)
    if actions.is_running() and not dry_run:
        published = replace(published, problems=(*published.problems, *actions.write_files(report, published.url)))
    return published


def _posted(report: Report, request: MergeRequest, dry_run: bool, repo: StrPath) -> Published:
    if request.forge is None or request.number is None:
        return Published(comment="none")
    from aftershock.forges.posting import Run, post

    try:
        with opened(repo, None, False, None) as workspace:
            clone, source, base = workspace.repo, request.source or report.head, request.target and request.base
            ahead = base if base and clone.merge_base(base, source) != base else None
            run = Run(request.number, source, request.target, ahead, cache(partial(is_overtaken, clone, request)))
            return post(report, address_of(request.forge, clone), run, dry_run=dry_run)
    except Exception as error:
        return Published(comment="failed", problems=(f"Nothing was posted. {cause_of(error)}",))
