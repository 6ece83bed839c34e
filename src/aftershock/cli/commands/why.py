"""`aftershock why`."""

from typing import Annotated

import typer

import aftershock
from aftershock.cli import options, streams


def why(
    source: Annotated[str, typer.Argument(metavar="A", help="A file, an id or a bare name.")],
    target: Annotated[str, typer.Argument(metavar="B", help="What A may depend on.")],
    rev: options.Rev = None,
    format: Annotated[str, options.format_option(aftershock.Explanation)] = "text",
    output: options.Output = None,
    edges: options.Edges = None,
    config: options.Config = None,
    no_cache: options.NoCache = False,
    directory: options.Directory = None,
) -> None:
    """Show the chain by which A depends on B."""
    answer = aftershock.why(
        source,
        target,
        rev=rev,
        config=config,
        edges=options.edge_kinds(edges),
        cache=not no_cache,
        progress=streams.progress,
    )
    options.show(answer, format, output)
