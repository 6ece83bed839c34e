"""`aftershock calibrate`."""

from pathlib import Path

import click

import aftershock
from aftershock.interfaces.cli import options, streams


@click.command()
@click.option("--base", metavar="REV", help="The branch to learn from: the CI's target, or the default branch.")
@click.option(
    "--last", type=click.IntRange(1), default=200, show_default=True, metavar="N", help="How many changes to check."
)
@click.option(
    "--incidents",
    type=options.FILE,
    metavar="FILE",
    multiple=True,
    help="A CSV or JSON list of the commits behind incidents or failed pipelines. Repeat it for more.",
)
@click.option(
    "--setting",
    type=click.Choice(["strict", "balanced", "lenient"]),
    default="balanced",
    show_default=True,
    help="Which limits to suggest.",
)
@click.option("--write", is_flag=True, help="Put the suggested limits in the policy file, keeping its comments.")
@options.format_of(aftershock.Calibration)
@options.output
@options.config
@options.system_map
@options.repo_name
@options.no_cache
@options.directory
def calibrate(
    base: str | None,
    last: int,
    incidents: tuple[Path, ...],
    setting: str,
    write: bool,
    format: str,
    output: Path | None,
    config: Path | None,
    system_map: Path | None,
    repo_name: str | None,
    no_cache: bool,
) -> None:
    """Fit the policy's limits to the last merged changes.

    Shows how many would have passed, warned and failed, and how many of those that caused trouble are caught.
    """
    answer = aftershock.calibrate(
        base=base,
        last=last,
        incidents=incidents,
        setting=setting,
        write=write,
        config=config,
        system_map=system_map,
        repo_name=repo_name,
        cache=not no_cache,
        progress=streams.progress,
    )
    options.show(answer, format, output)
