"""`aftershock graph export` and `aftershock graph stats`."""

from pathlib import Path

import click

import aftershock
from aftershock.interfaces.cli import options, streams


@click.group()
def graph() -> None:
    """Export or measure the graph of the code."""


@graph.command()
@options.rev
@options.format_of(aftershock.GraphExport)
@options.output
@options.config
@options.no_cache
@options.directory
def export(rev: str | None, format: str, output: Path | None, config: Path | None, no_cache: bool) -> None:
    """Print every definition and edge."""
    answer = aftershock.export_graph(rev=rev, config=config, cache=not no_cache, progress=streams.progress)
    options.show(answer, format, output)


@graph.command()
@options.rev
@options.format_of(aftershock.Stats)
@options.output
@options.config
@options.no_cache
@options.directory
def stats(rev: str | None, format: str, output: Path | None, config: Path | None, no_cache: bool) -> None:
    """Show the graph's size, and how much of the code it knows."""
    answer = aftershock.graph_stats(rev=rev, config=config, cache=not no_cache, progress=streams.progress)
    options.show(answer, format, output)
