"""`aftershock impact`."""

from typing import Annotated

import typer

import aftershock
from aftershock.cli import options, streams


def impact(
    targets: Annotated[
        list[str], typer.Argument(metavar="TARGET...", help="A file, an id such as shop/tax.py::rate, or a bare name.")
    ],
    rev: options.Rev = None,
    format: Annotated[str, options.format_option(aftershock.Impact)] = "text",
    output: options.Output = None,
    hops: options.Hops = None,
    edges: options.Edges = None,
    config: options.Config = None,
    no_cache: options.NoCache = False,
    directory: options.Directory = None,
) -> None:
    """Tell what an edit could break, before you make it."""
    answer = aftershock.impact(
        *targets,
        rev=rev,
        config=config,
        hops=hops,
        edges=options.edge_kinds(edges),
        cache=not no_cache,
        progress=streams.progress,
    )
    options.show(answer, format, output)
