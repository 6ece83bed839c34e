"""`aftershock init`."""

import textwrap

import click

import aftershock
from aftershock.interfaces.cli import options, streams


@click.command()
@click.argument("forge", type=click.Choice(["gitlab", "github"]))
@click.option(
    "--install-url", metavar="URL[@REV]", help="The git URL that CI installs aftershock from: by default, this copy's."
)
@click.option(
    "--pages/--no-pages", default=None, help="Put the latest report on Pages: by default, if you have no site there."
)
@click.option("--default-branch", metavar="NAME", help="The branch that changes merge into, if git cannot tell.")
@click.option("--duo", is_flag=True, help="Also write a flow and a chat agent for GitLab Duo.")
@click.option("--force", is_flag=True, help="Replace aftershock's own files where they differ.")
@options.directory
def init(
    forge: str, install_url: str | None, pages: bool | None, default_branch: str | None, duo: bool, force: bool
) -> None:
    """Write a pipeline that gates every merge request.

    Your own jobs and comments are kept, and running it again changes nothing.
    """
    from aftershock.render.escape import visible

    setup = aftershock.init_pipeline(
        forge, install_url=install_url, pages=pages, default_branch=default_branch, duo=duo, force=force
    )

    def wrapped(lead: str, text: str) -> str:
        lines = textwrap.wrap(visible(text), 110 - len(lead), break_long_words=False, break_on_hyphens=False)
        return lead + f"\n{' ' * len(lead)}".join(lines)

    written = [path for path, state in setup.files.items() if state != "unchanged"]
    steps = [*setup.steps, *([f"Commit {'these files' if written[2:] else ' and '.join(written)}."] if written else [])]
    lines = [f"{state:<9} {path}" for path, state in setup.files.items()]
    lines += ["", f"CI installs {setup.install_url}", *(wrapped("", note) for note in setup.notes), "", "Next:"]
    lines += [wrapped(f"  {number}. ", step) for number, step in enumerate(steps, 1)]
    streams.write("\n".join(lines) + "\n")
