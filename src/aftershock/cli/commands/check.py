"""`aftershock check`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import aftershock
from aftershock.cli import options, streams


def check(
    base: Annotated[
        str | None,
        typer.Option("--base", metavar="REV", help="What the change is for: the CI's target, or the default branch."),
    ] = None,
    head: Annotated[
        str | None, typer.Option("--head", metavar="REV", help="Check this commit, not the working tree.")
    ] = None,
    staged: Annotated[bool, typer.Option("--staged", help="Check the index, not the working tree.")] = False,
    diff: Annotated[
        Path | None, typer.Option("--diff", metavar="FILE", help="Check a patch; - reads standard input.")
    ] = None,
    format: Annotated[str, options.format_option(aftershock.Report)] = "text",
    output: options.Output = None,
    hops: options.Hops = None,
    edges: options.Edges = None,
    config: options.Config = None,
    warn_exit_code: Annotated[
        int, typer.Option("--warn-exit-code", metavar="N", min=0, max=255, help="The exit code for WARN.")
    ] = 0,
    no_cache: options.NoCache = False,
    directory: options.Directory = None,
) -> None:
    """Tell what a change can break, and whether it may merge.

    Exits with 0 for PASS and WARN, 1 for FAIL, and 2 if there is no answer.
    """
    report = aftershock.check(
        base=base,
        head=head,
        staged=staged,
        diff=_read_patch(diff) if diff else None,
        config=config,
        hops=hops,
        edges=options.edge_kinds(edges),
        cache=not no_cache,
        progress=streams.progress,
    )
    options.show(report, format, output)
    raise typer.Exit({"PASS": 0, "WARN": warn_exit_code, "FAIL": 1}[report.verdict])


def _read_patch(file: Path) -> bytes:
    if file == Path("-"):
        return sys.stdin.buffer.read() if sys.stdin else b""
    try:
        return file.read_bytes()
    except OSError as error:
        message = f"Cannot read the patch {str(file)!r}: {error.strerror}. Check --diff."
        raise aftershock.AftershockError(message) from error
