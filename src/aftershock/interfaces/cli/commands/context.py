"""`aftershock context`."""

from pathlib import Path

import click

import aftershock
from aftershock.interfaces.cli import options, streams
from aftershock.model.answers.context import MAX_CHARS, SNIPPET_CHARS, GuidanceSource


@click.command()
@click.option("--base", metavar="REV", help="What the change is for: the CI's target, or the default branch.")
@click.option("--head", metavar="REV", help="Describe this commit, not the working tree.")
@click.option("--staged", is_flag=True, help="Describe the index, not the working tree.")
@click.option("--diff", type=options.FILE, metavar="FILE", help="Describe a patch; - reads standard input.")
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
@click.option(
    "--snippet-chars", type=click.IntRange(0), metavar="N", help=f"Add them within this size: {SNIPPET_CHARS}."
)
@options.coverage
@options.coverage_rev
@options.format_of(aftershock.ReviewContext)
@options.output
@options.hops
@options.edges
@options.config
@options.system_map
@options.repo_name
@options.no_cache
@options.directory
def context(
    base: str | None,
    head: str | None,
    staged: bool,
    diff: Path | None,
    author: str | None,
    max_chars: int,
    guidance: bool,
    guidance_from: GuidanceSource | None,
    snippets: bool,
    snippet_chars: int | None,
    coverage: tuple[Path, ...],
    coverage_rev: str | None,
    format: str,
    output: Path | None,
    hops: int | None,
    edges: list[str] | None,
    config: Path | None,
    system_map: Path | None,
    repo_name: str | None,
    no_cache: bool,
) -> None:
    """Tell a reviewer what the diff does not show.

    Prints a <graph-context> block for a person or a model. Exits with 0 whatever the verdict.
    """
    answer = aftershock.review_context(
        base=base,
        head=head,
        staged=staged,
        diff=options.read_patch(diff),
        coverage=coverage,
        coverage_rev=coverage_rev,
        author=author,
        max_chars=max_chars,
        guidance=guidance_from or ("base" if guidance else None),
        snippets=snippets or snippet_chars is not None,
        snippet_chars=SNIPPET_CHARS if snippet_chars is None else snippet_chars,
        config=config,
        system_map=system_map,
        repo_name=repo_name,
        hops=hops,
        edges=edges,
        cache=not no_cache,
        progress=streams.progress,
    )
    options.show(answer, format, output)
