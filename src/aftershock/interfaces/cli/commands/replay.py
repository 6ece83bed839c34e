"""`aftershock replay`."""

from pathlib import Path

import click

import aftershock
from aftershock.interfaces.cli import options, streams, verdicts


@click.command()
@click.argument("file", type=options.FILE, metavar="FILE|SHA")
@click.option("--expect", metavar="SHA", help="Refuse a file that does not hold this evidence.")
@click.option("--verify", is_flag=True, help="Refuse a file that does not match this repository.")
@click.option("--config", type=options.FILE, metavar="FILE", help="Judge by this policy, not the recorded one.")
@options.format_of(aftershock.Report)
@options.output
@verdicts.also
@verdicts.source_url
@verdicts.warn_exit_code("as recorded")
@options.no_cache
@options.directory
def replay(
    file: Path,
    expect: str | None,
    verify: bool,
    config: Path | None,
    format: str,
    output: Path | None,
    also: list[verdicts.Output],
    source_url: str | None,
    warn_exit_code: int | None,
    no_cache: bool,
) -> None:
    """Compute a recorded verdict again.

    FILE is what `check --record` wrote.
    With a store, SHA is the evidence or the commit of a check that was saved there.
    A file needs no repository. It prints and exits as `check` did.
    """
    from aftershock.api.replaying import replayed

    outputs = [*also, verdicts.Output(format, output, "--output")]
    options.refuse_overwriting([file, config], [each.file for each in outputs])
    report, recorded_code, recorded_url = replayed(
        file, expect=expect, config=config, verify=verify, cache=not no_cache, progress=streams.progress
    )
    code = recorded_code if warn_exit_code is None else warn_exit_code
    verdicts.show(report, outputs, recorded_url if source_url is None else source_url)
    verdicts.exit_with(report, code)
