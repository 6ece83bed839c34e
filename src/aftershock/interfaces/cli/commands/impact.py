"""`aftershock impact`."""

from pathlib import Path

import click

import aftershock
from aftershock.interfaces.cli import options, streams


@click.command()
@click.argument("targets", metavar="TARGET...", type=click.Path(readable=False), nargs=-1, required=True)
@options.rev
@options.format_of(aftershock.Impact)
@options.output
@options.hops
@options.edges
@options.config
@options.no_cache
@options.directory
def impact(
    targets: tuple[str, ...],
    rev: str | None,
    format: str,
    output: Path | None,
    hops: int | None,
    edges: list[str] | None,
    config: Path | None,
    no_cache: bool,
) -> None:
    """Tell what an edit could break, before you make it.

    A target is a file, a folder, an id such as shop/tax.py::rate, or a bare name.
    """
    answer = aftershock.impact(
        *targets, rev=rev, config=config, hops=hops, edges=edges, cache=not no_cache, progress=streams.progress
    )
    options.show(answer, format, output)
