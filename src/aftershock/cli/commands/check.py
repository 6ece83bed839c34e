"""`aftershock check`."""

import sys
from pathlib import Path

import click

import aftershock
from aftershock.cli import options, streams


@click.command()
@click.option("--base", metavar="REV", help="What the change is for: the CI's target, or the default branch.")
@click.option("--head", metavar="REV", help="Check this commit, not the working tree.")
@click.option("--staged", is_flag=True, help="Check the index, not the working tree.")
@click.option("--diff", type=options.FILE, metavar="FILE", help="Check a patch; - reads standard input.")
@options.coverage
@options.coverage_rev
@options.format_of(aftershock.Report)
@options.output
@options.hops
@options.edges
@options.config
@click.option("--warn-exit-code", type=click.IntRange(0, 255), default=0, metavar="N", help="The exit code for WARN.")
@options.no_cache
@options.directory
def check(
    base: str | None,
    head: str | None,
    staged: bool,
    diff: Path | None,
    coverage: tuple[Path, ...],
    coverage_rev: str | None,
    format: str,
    output: Path | None,
    hops: int | None,
    edges: list[str] | None,
    config: Path | None,
    warn_exit_code: int,
    no_cache: bool,
) -> None:
    """Tell what a change can break, and whether it may merge.

    Exits with 0 for PASS and WARN, 1 for FAIL, and 2 if there is no answer.
    """
    report = aftershock.check(
        base=base,
        head=head,
        staged=staged,
        diff=_read_patch(diff) if diff else None,
        coverage=coverage,
        coverage_rev=coverage_rev,
        config=config,
        hops=hops,
        edges=edges,
        cache=not no_cache,
        progress=streams.progress,
    )
    options.show(report, format, output)
    raise click.exceptions.Exit({"PASS": 0, "WARN": warn_exit_code, "FAIL": 1}[report.verdict])


def _read_patch(file: Path) -> bytes:
    if file == Path("-"):
        return sys.stdin.buffer.read() if sys.stdin else b""
    try:
        return file.read_bytes()
    except OSError as error:
        message = f"Cannot read the patch {str(file)!r}: {error.strerror}. Check --diff."
        raise aftershock.AftershockError(message) from error
