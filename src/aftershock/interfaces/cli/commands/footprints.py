"""`aftershock footprints` and its commands."""

from pathlib import Path
from typing import Any

import click

import aftershock
from aftershock.interfaces.cli import options, streams
from aftershock.model.answers.footprints import FootprintsInfo
from aftershock.model.words import count

_FILE = click.Path(path_type=Path, readable=False)


@click.group()
def footprints() -> None:
    """Show, share or delete the record of what each test ran."""


@footprints.command()
@options.rev
@options.printed(FootprintsInfo, to_file=False)
@options.config
@options.analysis
def show(**given: Any) -> FootprintsInfo:
    """Show what footprints there are, and how many are still good."""
    return aftershock.show_footprints(**given)


@footprints.command()
@click.argument("file", type=_FILE)
def export(file: Path) -> None:
    """Write those of the whole suite, or of this shard, to FILE."""
    streams.tell(f"Exported the footprints of {count(aftershock.export_footprints(file), 'test')}.")


@footprints.command("import")
@click.argument("files", metavar="FILE...", type=_FILE, nargs=-1, required=True)
def import_(files: tuple[Path, ...]) -> None:
    """Replace this clone's by those that were exported.

    Several files are the shards of one run, and are merged.
    """
    streams.write(f"Imported the footprints of {count(aftershock.import_footprints(*files), 'test')}.\n")


@footprints.command()
def push() -> None:
    """Put those of the whole suite into the shared store.

    On a server that takes a `trusted` token, which only the default branch's jobs should have.
    """
    streams.write(f"Pushed the footprints of {count(aftershock.push_footprints(), 'test')}.\n")


@footprints.command()
def pull() -> None:
    """Replace this clone's by the shared store's.

    If the store is down or has none, nothing changes, and the exit code is 0.
    """
    if (tests := aftershock.pull_footprints()) is not None:
        streams.write(f"Pulled the footprints of {count(tests, 'test')}.\n")


@footprints.command()
def clear() -> None:
    """Delete this clone's, so that the graph alone decides."""
    streams.write("Deleted the footprints.\n" if aftershock.clear_footprints() else "There are no footprints.\n")
