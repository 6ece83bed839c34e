"""`check --publish`: its options, and telling what was posted."""

import json
from typing import Any, Final

import click

import aftershock
from aftershock.interfaces.cli import options, streams
from aftershock.model.answers.publishing import MergeRequest, Published
from aftershock.model.answers.report import Report
from aftershock.model.errors import AftershockError, cause_of

flags: Final = options.stacked(
    click.option("--publish", is_flag=True, help="Post the report and a label on this CI job's merge request."),
    options.number("--mr", 1, "The merge request on GitLab, to publish on or to save under."),
    options.number("--pr", 1, "The pull request on GitHub, to publish on or to save under."),
    click.option("--dry-run", is_flag=True, help="With --publish: show the requests that would change something."),
)
_OUTCOMES: Final = {
    "created": "Posted the report",
    "updated": "Updated the report",
    "unchanged": "The posted report is up to date",
    "outdated": "Nothing was posted, since the merge request has another head by now, another target or a later report",
    "none": "Nothing was posted, since this run is for no merge request. To name one, pass --mr or --pr",
}


def refuse_misuse(*, publish: bool, mr: int | None, pr: int | None, dry_run: bool) -> None:
    if dry_run and not publish:
        raise AftershockError("--dry-run says how to post the report. Add --publish.")
    if mr and pr:
        raise AftershockError("--mr is for GitLab, and --pr for GitHub. Give only one of them.")


def share_the_wait() -> None:
    """The snapshot and the review have one time limit between them."""
    from aftershock.review.outbox import shared_timeout

    click.get_current_context().with_resource(shared_timeout())


def post(report: Report, request: MergeRequest, *, dry_run: bool, stdout_is_data: bool) -> Published:
    from aftershock.forges import actions

    published = aftershock.publish(report, request, dry_run=dry_run)
    if actions.is_running() and not dry_run:
        streams.command(actions.annotations(report), apart=stdout_is_data)
    if dry_run:
        for write in published.writes:
            streams.tell(f"would send: {write.method} {write.url} {json.dumps(write.body) if write.body else ''}")
    if published.comment in _OUTCOMES and not (dry_run and published.writes):
        streams.tell(f"{_OUTCOMES[published.comment]}{f': {published.url}' if published.url else '.'}")
    for problem in published.problems:
        streams.tell(f"warning: {problem}")
    return published


def remember(report: Report, request: MergeRequest, published: Published, **settings: Any) -> None:
    """Memory takes the last push that it hears of for the latest, so an outdated or queued one is not told."""
    if request.number is None or published.comment == "outdated" or request.head != request.source:
        return
    settings |= {"pr": request.number, "base": request.base, "head": request.head}
    try:
        aftershock.record_review(author=published.author, verdict=report.verdict, keep=True, **settings)
    except Exception as error:
        streams.tell(f"warning: The review is not in memory. {cause_of(error)}")
