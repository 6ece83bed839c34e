"""`aftershock map` and its commands."""

from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

import aftershock
from aftershock.interfaces.cli import options, streams
from aftershock.model.errors import AftershockError
from aftershock.model.words import count


@click.group("map")
def system_map() -> None:
    """Check, draw or draft the system map, or export a surface."""


@system_map.command()
@click.argument("file", type=options.FILE, required=False)
@options.system_map
@click.option("--repo-name", metavar="NAME", help="Which entry this repository is, if its remote does not say.")
@click.option("--strict", is_flag=True, help="Exit with 1 if there are warnings.")
@options.format_of(aftershock.MapCheck)
@options.output
@options.config
@options.analysis
def check(
    file: Path | None, system_map: Path | None, strict: bool, format: str, output: Path | None, **given: Any
) -> None:
    """List a map's errors and warnings, by line. An invalid map is exit 2."""
    answer = aftershock.check_map(system_map=_one(file, system_map), **given)
    options.show(answer, format, output)
    if not answer.valid and output not in (None, Path("-")):
        streams.tell(f"error: {answer.source} is invalid. See {output}.")
    raise click.exceptions.Exit(int(strict and bool(answer.problems)) if answer.valid else 2)


@system_map.command()
@click.argument("file", type=options.FILE, required=False)
@options.system_map
@click.option("--around", metavar="NAME", help="Only this repository, what it depends on, and what depends on it.")
@options.number("--hops", 0, "How far from that repository to go: by default 1.")
@options.printed(aftershock.MapView)
def show(file: Path | None, system_map: Path | None, **given: Any) -> aftershock.MapView:
    """Draw the map, or the part around one repository."""
    return aftershock.show_map(system_map=_one(file, system_map), **given)


def _one(file: Path | None, option: Path | None) -> Path | None:
    if file and option:
        raise click.UsageError("Give the map once: as FILE or as --system-map.", click.get_current_context())
    return file or option


@system_map.command()
@click.argument("checkouts", type=options.FILE, nargs=-1, metavar="[CHECKOUT]...")
@options.system_map
@click.option("--force", is_flag=True, help="Let --output replace a file. Its comments and anchors are lost.")
@click.option("--strict", is_flag=True, help="Exit with 1 if the map and the code disagree.")
@options.format_of(aftershock.MapDraft)
@options.output
@options.analysis
def suggest(
    checkouts: tuple[Path, ...], force: bool, strict: bool, format: str, output: Path | None, **given: Any
) -> None:
    """Draft a map from checkouts, and say where an existing one disagrees with their code."""
    file = output if output and output != Path("-") and (output.is_file() or not output.exists()) else None
    if file and file.exists() and file.stat().st_size and not force:
        raise aftershock.AftershockError(f"{str(file)!r} exists. Choose another --output, or pass --force.")
    answer = aftershock.suggest_map(*checkouts, folder=file.parent if file else None, **given)
    if file and format == "text":
        # What is said of the old map would go stale in the new one.
        options.show(replace(answer, source=None, limitations=()), format, file)
        for note in (*answer.limitations, *(f"{it.repo}: {it.message}" for it in answer.disagreements)):
            streams.tell(f"note: {note}")
    else:
        options.show(answer, format, output)
    raise click.exceptions.Exit(int(strict and bool(answer.disagreements)))


@system_map.command()
@options.file("--output -o", "Write the surface to FILE.")
@click.option("--store", is_flag=True, help="Put it in the store that AFTERSHOCK_STORE_URL names.")
@click.option("--rev", metavar="REV", default="HEAD", show_default=True, help="The commit to read.")
@click.option("--repo-name", metavar="NAME", help="Its name in the store, if not that of its remote.")
@options.config
@options.analysis
def export(output: Path | None, **given: Any) -> None:
    """Export this repository's surface, so that others can trace their changes into it."""
    if output == Path("-"):
        raise AftershockError("A surface is not text, so it is not printed. Give --output a file.")
    done = aftershock.export_surface(output=output, **given)
    if done.unread:
        streams.tell(f"warning: {count(len(done.unread), 'file')} could not be read in full, such as {done.unread[0]}.")
    held = count(done.definitions, "definition"), count(done.tests, "test"), count(done.endpoints, "endpoint")
    offers = (
        f"; it offers {', '.join(done.packages[:5])}{', and more' * (len(done.packages) > 5)}" if done.packages else ""
    )
    streams.tell(f"Exported {done.repo} at {done.commit[:12]} in {done.bytes:,} bytes: {', '.join(held)}{offers}.")
