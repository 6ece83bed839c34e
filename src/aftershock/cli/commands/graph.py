"""`aftershock graph export` and `aftershock graph stats`."""

from typing import Annotated

import typer

import aftershock
from aftershock.cli import options, streams

app = typer.Typer(help="Export or measure the graph of the code.", rich_markup_mode=None)


@app.command()
def export(
    rev: options.Rev = None,
    format: Annotated[str, options.format_option(aftershock.GraphExport)] = "json",
    output: options.Output = None,
    config: options.Config = None,
    no_cache: options.NoCache = False,
    directory: options.Directory = None,
) -> None:
    """Print every definition and edge."""
    answer = aftershock.export_graph(rev=rev, config=config, cache=not no_cache, progress=streams.progress)
    options.show(answer, format, output)


@app.command()
def stats(
    rev: options.Rev = None,
    format: Annotated[str, options.format_option(aftershock.Stats)] = "text",
    output: options.Output = None,
    config: options.Config = None,
    no_cache: options.NoCache = False,
    directory: options.Directory = None,
) -> None:
    """Show the graph's size, and how much of the code it knows."""
    answer = aftershock.graph_stats(rev=rev, config=config, cache=not no_cache, progress=streams.progress)
    options.show(answer, format, output)
