"""`aftershock duo register` and `run`."""

import click

import aftershock
from aftershock.interfaces.cli import options, streams


@click.group()
def duo() -> None:
    """Put the gate into GitLab Duo."""


@duo.command()
@click.option("--project", metavar="PATH", help="Such as group/name: by default, the CI's or the remote's.")
@click.option("--dry-run", is_flag=True, help="Show what would be done, and change nothing.")
@options.directory
def register(project: str | None, dry_run: bool) -> None:
    """Release the flow and the agent in the AI Catalog, and enable them.

    It takes a Maintainer's GITLAB_TOKEN, and does only what is still missing.
    """
    from aftershock.render.escape import visible

    aftershock.register_duo(project=project, dry_run=dry_run, on_step=lambda step: streams.write(f"{visible(step)}\n"))


@duo.command()
@options.directory
def run() -> None:
    """The flow's step: post the report on its merge request.

    Exits with 0 for any verdict, since a FAIL is no failure of the flow, and with 2 if the report was not posted.
    """
    from aftershock.api.duo import run_flow

    report, published = run_flow(progress=streams.progress)
    options.show(report, "text", None)
    if published.url:
        streams.tell(f"The report is at {published.url}")
    if published.comment == "outdated":
        streams.tell("Nothing was posted, since the merge request changed meanwhile. Mention the flow again.")
    for problem in published.problems:
        streams.tell(f"warning: {problem}")
    if published.comment == "failed":
        raise click.exceptions.Exit(2)
