"""`aftershock snapshots` and its commands."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

import aftershock
from aftershock.interfaces.cli import options, streams
from aftershock.model.words import count

_format = options.choice("--format", ["text", "json"], "How to print the answer.")
_LAST_TIME = 253_402_300_799_000
"""The end of the year 9999."""


@click.group()
def snapshots() -> None:
    """Find and prune the results that checks saved in the store."""


@snapshots.command("list")
@options.number("--pr --mr", 0, "Only this pull request's; 0 for none.")
@click.option("--sha", metavar="SHA", help="Only those of this commit or evidence.")
@options.number("--limit", 1, "How many to list.", default=20)
@_format
def list_(pr: int | None, sha: str | None, limit: int, format: str) -> None:
    """List this repository's snapshots, the newest first."""
    from aftershock.render import json
    from aftershock.render import snapshots as as_text

    found = aftershock.list_snapshots(pr=pr, sha=sha, limit=limit + 1)
    if format == "json":
        streams.write(json.answer(found[:limit]))
    else:
        streams.write(as_text.table(found[:limit], _when) if found else "There are no such snapshots.\n")
    if len(found) > limit:
        streams.tell("note: There are more. Raise --limit to see them.")


@snapshots.command()
@click.argument("sha")
@_format
def show(sha: str, format: str) -> None:
    """Show a snapshot, by its id, its evidence or its commit."""
    from aftershock.render import json
    from aftershock.render import snapshots as as_text

    saved = aftershock.show_snapshot(sha, facts=format == "json")
    streams.write(json.answer(saved) if format == "json" else as_text.saved(saved, _when))


@snapshots.command()
@click.option("--older-than", type=click.FloatRange(0), metavar="DAYS", help="Remove those older than this.")
@options.number("--keep", 0, "Keep the newest N, whatever their age.")
@click.option("--dry-run", is_flag=True, help="Only show what would be removed.")
@_format
def prune(older_than: float | None, keep: int | None, dry_run: bool, format: str) -> None:
    """Remove old snapshots, and the artifacts that nothing refers to."""
    from aftershock.render import json
    from aftershock.render import snapshots as as_text

    pruned = aftershock.prune_snapshots(older_than=older_than, keep=keep, dry_run=dry_run)
    streams.write(json.answer(pruned) if format == "json" else as_text.pruned(pruned, _when))


@snapshots.command()
@click.argument("folder", type=options.FILE)
def export(folder: Path) -> None:
    """Write each snapshot, with its artifacts, as a file in FOLDER."""
    streams.write(f"Exported {count(aftershock.export_snapshots(folder), 'snapshot')}.\n")


@snapshots.command("import")
@click.argument("folder", type=options.FILE)
def import_(folder: Path) -> None:
    """Add the snapshots that were exported to FOLDER."""
    streams.write(f"Imported {count(aftershock.import_snapshots(folder), 'snapshot')}.\n")


def _when(milliseconds: int) -> str:
    return f"{datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=min(milliseconds, _LAST_TIME)):%Y-%m-%d %H:%M}"
