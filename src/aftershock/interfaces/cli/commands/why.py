"""`aftershock why`."""

from pathlib import Path

import click

import aftershock
from aftershock.interfaces.cli import options, streams


@click.command()
@click.argument("source", metavar="A", type=click.Path(readable=False))
@click.argument("target", metavar="B", type=click.Path(readable=False))
@options.rev
@options.format_of(aftershock.Explanation)
@options.output
@options.edges
@options.config
@options.no_cache
@options.directory
def why(
    source: str,
    target: str,
    rev: str | None,
    format: str,
    output: Path | None,
    edges: list[str] | None,
    config: Path | None,
    no_cache: bool,
) -> None:
    """Show the chain by which A depends on B.

    Each is a file, a folder, an id such as shop/tax.py::rate, or a bare name.
    """
    answer = aftershock.why(
        source, target, rev=rev, config=config, edges=edges, cache=not no_cache, progress=streams.progress
    )
    options.show(answer, format, output)
