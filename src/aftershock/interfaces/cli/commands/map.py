"""`aftershock map`, and its commands on the system map."""

from pathlib import Path

import click
from msgspec.structs import replace

import aftershock
from aftershock.interfaces.cli import options, streams
from aftershock.interfaces.cli.commands.map_export import export

_file = click.option("--system-map", type=options.FILE, metavar="FILE", help="Use this map, not the repository's own.")


@click.group("map")
def system_map() -> None:
    """Check, draw or draft the system map, or export a surface."""


system_map.add_command(export)


@system_map.command()
@click.argument("file", type=options.FILE, required=False)
@_file
@click.option("--repo-name", metavar="NAME", help="Which entry this repository is, if its remote does not say.")
@click.option("--strict", is_flag=True, help="Exit with 1 if there are warnings.")
@options.format_of(aftershock.MapCheck)
@options.output
@options.config
@options.no_cache
@options.directory
def check(
    file: Path | None,
    system_map: Path | None,
    repo_name: str | None,
    strict: bool,
    format: str,
    output: Path | None,
    config: Path | None,
    no_cache: bool,
) -> None:
    """List a map's errors and warnings, by line. An invalid map is exit 2."""
    answer = aftershock.check_map(
        system_map=_one(file, system_map),
        repo_name=repo_name,
        config=config,
        cache=not no_cache,
        progress=streams.progress,
    )
    options.show(answer, format, output)
    if not answer.valid and output not in (None, Path("-")):
        streams.tell(f"error: {answer.source} is invalid. See {output}.")
    raise click.exceptions.Exit(int(strict and bool(answer.problems)) if answer.valid else 2)


@system_map.command()
@click.argument("file", type=options.FILE, required=False)
@_file
@click.option("--around", metavar="NAME", help="Only this repository, what it depends on, and what depends on it.")
@click.option("--hops", type=click.IntRange(0), metavar="N", help="How far from that repository to go: by default 1.")
@options.format_of(aftershock.MapView)
@options.output
@options.directory
def show(
    file: Path | None, system_map: Path | None, around: str | None, hops: int | None, format: str, output: Path | None
) -> None:
    """Draw the map, or the part around one repository."""
    options.show(aftershock.show_map(system_map=_one(file, system_map), around=around, hops=hops), format, output)


def _one(file: Path | None, option: Path | None) -> Path | None:
    if file and option:
        raise click.UsageError("Give the map once: as FILE or as --system-map.", click.get_current_context())
    return file or option


@system_map.command()
@click.argument("checkouts", type=options.FILE, nargs=-1, metavar="[CHECKOUT]...")
@_file
@click.option("--force", is_flag=True, help="Let --output replace a file. Its comments and anchors are lost.")
@click.option("--strict", is_flag=True, help="Exit with 1 if the map and the code disagree.")
@options.format_of(aftershock.MapDraft)
@options.output
@options.no_cache
@options.directory
def suggest(
    checkouts: tuple[Path, ...],
    system_map: Path | None,
    force: bool,
    strict: bool,
    format: str,
    output: Path | None,
    no_cache: bool,
) -> None:
    """Draft a map from checkouts, and say where an existing one disagrees with their code."""
    file = output if output and output != Path("-") and (output.is_file() or not output.exists()) else None
    if file and file.exists() and file.stat().st_size and not force:
        raise aftershock.AftershockError(f"{str(file)!r} exists. Choose another --output, or pass --force.")
    answer = aftershock.suggest_map(
        *checkouts,
        system_map=system_map,
        folder=file.parent if file else None,
        cache=not no_cache,
        progress=streams.progress,
    )
    if file and format == "text":
        # What is said of the old map would go stale in the new one.
        options.show(replace(answer, source=None, limitations=()), format, file)
        for note in (*answer.limitations, *(f"{it.repo}: {it.message}" for it in answer.disagreements)):
            streams.tell(f"note: {note}")
    else:
        options.show(answer, format, output)
    raise click.exceptions.Exit(int(strict and bool(answer.disagreements)))
