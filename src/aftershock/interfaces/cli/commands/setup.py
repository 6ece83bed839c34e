"""`aftershock init`, `calibrate` and `duo`: the commands that set the gate up."""

import textwrap
from typing import Any

import click

import aftershock
from aftershock.interfaces.cli import options, streams
from aftershock.render.escape import visible


@click.command()
@click.argument("forge", type=click.Choice(["gitlab", "github"]))
@click.option(
    "--install-url", metavar="URL[@REV]", help="The git URL that CI installs aftershock from: by default, this copy's."
)
@click.option(
    "--pages/--no-pages", default=None, help="Put the latest report on Pages: by default, if you have no site there."
)
@click.option("--default-branch", metavar="NAME", help="The branch that changes merge into, if git cannot tell.")
@click.option(
    "--footprints/--no-footprints",
    default=None,
    help="Also run and record the tests, and gate after them: by default, if that was set up before.",
)
@click.option("--duo", is_flag=True, help="Also write a flow and a chat agent for GitLab Duo.")
@click.option("--force", is_flag=True, help="Replace aftershock's own files where they differ.")
def init(forge: str, **given: Any) -> None:
    """Write a pipeline that gates every merge request.

    Your own jobs and comments are kept, and running it again changes nothing.
    """
    setup = aftershock.init_pipeline(forge, **given)

    def wrapped(lead: str, text: str) -> str:
        lines = textwrap.wrap(visible(text), 110 - len(lead), break_long_words=False, break_on_hyphens=False)
        return lead + f"\n{' ' * len(lead)}".join(lines)

    written = [path for path, state in setup.files.items() if state != "unchanged"]
    steps = [*setup.steps, *([f"Commit {'these files' if written[2:] else ' and '.join(written)}."] if written else [])]
    lines = [f"{state:<9} {path}" for path, state in setup.files.items()]
    lines += ["", f"CI installs {setup.install_url}", *(wrapped("", note) for note in setup.notes), "", "Next:"]
    lines += [wrapped(f"  {number}. ", step) for number, step in enumerate(steps, 1)]
    streams.write("\n".join(lines) + "\n")


@click.command()
@click.option("--base", metavar="REV", help="The branch to learn from: the CI's target, or the default branch.")
@options.number("--last", 1, "How many changes to check.", default=200)
@options.file(
    "--incidents",
    "A CSV or JSON list of the commits behind incidents or failed pipelines. Repeat it for more.",
    multiple=True,
)
@options.choice("--setting", ["strict", "balanced", "lenient"], "Which limits to suggest.", default="balanced")
@click.option("--write", is_flag=True, help="Put the suggested limits in the policy file, keeping its comments.")
@options.printed(aftershock.Calibration)
@options.config
@options.system_map
@options.repo_name
@options.analysis
def calibrate(**given: Any) -> aftershock.Calibration:
    """Fit the policy's limits to the last merged changes.

    Shows how many would have passed, warned and failed, and how many of those that caused trouble are caught.
    """
    return aftershock.calibrate(**given)


@click.group()
def duo() -> None:
    """Put the gate into GitLab Duo."""


@duo.command()
@click.option("--project", metavar="PATH", help="Such as group/name: by default, the CI's or the remote's.")
@click.option("--dry-run", is_flag=True, help="Show what would be done, and change nothing.")
def register(project: str | None, dry_run: bool) -> None:
    """Release the flow and the agent in the AI Catalog, and enable them.

    It takes a Maintainer's GITLAB_TOKEN, and does only what is still missing.
    """
    aftershock.register_duo(project=project, dry_run=dry_run, on_step=lambda step: streams.write(f"{visible(step)}\n"))


@duo.command()
def run() -> None:
    """The flow's step: post the report on its merge request.

    Exits with 0 for any verdict, since a FAIL is no failure of the flow, and with 2 if the report was not posted.
    """
    from aftershock.api.forges import run_flow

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
