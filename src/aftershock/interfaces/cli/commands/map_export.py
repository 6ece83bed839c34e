"""`aftershock map export`."""

from pathlib import Path

import click

import aftershock
from aftershock.interfaces.cli import options, streams
from aftershock.model.errors import AftershockError
from aftershock.model.words import count


@click.command()
@click.option("--output", "-o", type=options.FILE, metavar="FILE", help="Write the surface to FILE.")
@click.option("--store", is_flag=True, help="Put it in the store that AFTERSHOCK_STORE_URL names.")
@click.option("--rev", metavar="REV", default="HEAD", show_default=True, help="The commit to read.")
@click.option("--repo-name", metavar="NAME", help="Its name in the store, if not that of its remote.")
@options.config
@options.no_cache
@options.directory
def export(
    output: Path | None, store: bool, rev: str, repo_name: str | None, config: Path | None, no_cache: bool
) -> None:
    """Export this repository's surface, so that others can trace their changes into it."""
    if output == Path("-"):
        raise AftershockError("A surface is not text, so it is not printed. Give --output a file.")
    done = aftershock.export_surface(
        output=output,
        store=store,
        rev=rev,
        repo_name=repo_name,
        config=config,
        cache=not no_cache,
        progress=streams.progress,
    )
    if done.unread:
        streams.tell(f"warning: {count(len(done.unread), 'file')} could not be read in full, such as {done.unread[0]}.")
    held = count(done.definitions, "definition"), count(done.tests, "test"), count(done.endpoints, "endpoint")
    offers = (
        f"; it offers {', '.join(done.packages[:5])}{', and more' * (len(done.packages) > 5)}" if done.packages else ""
    )
    streams.tell(f"Exported {done.repo} at {done.commit[:12]} in {done.bytes:,} bytes: {', '.join(held)}{offers}.")
