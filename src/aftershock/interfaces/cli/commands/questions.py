"""`aftershock impact`, `why`, `context` and `graph`: the commands that only print an answer."""

from pathlib import Path
from typing import Any

import click

import aftershock
from aftershock.interfaces.cli import options
from aftershock.model.answers.context import MAX_CHARS, SNIPPET_CHARS, GuidanceSource


@click.command()
@click.argument("targets", metavar="TARGET...", type=click.Path(readable=False), nargs=-1, required=True)
@options.rev
@options.printed(aftershock.Impact)
@options.hops
@options.edges
@options.config
@options.analysis
def impact(targets: tuple[str, ...], **given: Any) -> aftershock.Impact:
    """Tell what an edit could break, before you make it.

    A target is a file, a folder, an id such as shop/tax.py::rate, or a bare name.
    """
    return aftershock.impact(*targets, **given)


@click.command()
@click.argument("source", metavar="A", type=click.Path(readable=False))
@click.argument("target", metavar="B", type=click.Path(readable=False))
@options.rev
@options.printed(aftershock.Explanation)
@options.edges
@options.config
@options.analysis
def why(source: str, target: str, **given: Any) -> aftershock.Explanation:
    """Show the chain by which A depends on B.

    Each is a file, a folder, an id such as shop/tax.py::rate, or a bare name.
    """
    return aftershock.why(source, target, **given)


@click.command()
@options.change("Describe")
@click.option("--author", metavar="NAME", help="Add what earlier reviews found in this author's changes.")
@click.option(
    "--max-chars", type=click.IntRange(0), default=MAX_CHARS, metavar="N", help=f"The block's size: {MAX_CHARS}."
)
@click.option("--guidance", is_flag=True, help="Add AGENTS.md and the like, as they are at the base commit.")
@click.option(
    "--guidance-from",
    type=click.Choice(["base", "working-tree"]),
    help="Add them from here. In the working tree, the change can write its own guidance.",
)
@click.option("--snippets", is_flag=True, help="Add the call sites of the nearest callers.")
@options.number("--snippet-chars", 0, f"Add them within this size: {SNIPPET_CHARS}.")
@options.coverage
@options.printed(aftershock.ReviewContext)
@options.hops
@options.edges
@options.config
@options.system_map
@options.repo_name
@options.analysis
def context(
    diff: Path | None,
    guidance: bool,
    guidance_from: GuidanceSource | None,
    snippets: bool,
    snippet_chars: int | None,
    **given: Any,
) -> aftershock.ReviewContext:
    """Tell a reviewer what the diff does not show.

    Prints a <graph-context> block for a person or a model. Exits with 0 whatever the verdict.
    """
    return aftershock.review_context(
        diff=options.read_patch(diff),
        guidance=guidance_from or ("base" if guidance else None),
        snippets=snippets or snippet_chars is not None,
        snippet_chars=SNIPPET_CHARS if snippet_chars is None else snippet_chars,
        **given,
    )


@click.group()
def graph() -> None:
    """Export or measure the graph of the code."""


@graph.command()
@options.rev
@options.printed(aftershock.GraphExport)
@options.config
@options.analysis
def export(**given: Any) -> aftershock.GraphExport:
    """Print every definition and edge."""
    return aftershock.export_graph(**given)


@graph.command()
@options.rev
@options.printed(aftershock.Stats)
@options.config
@options.analysis
def stats(**given: Any) -> aftershock.Stats:
    """Show the graph's size, and how much of the code it knows."""
    return aftershock.graph_stats(**given)
