"""`aftershock cache info`, `prune` and `clear`."""

import json

import click
import msgspec

import aftershock
from aftershock.interfaces.cli import options, streams
from aftershock.render.escape import visible


@click.group()
def cache() -> None:
    """Show, shrink or empty the cache."""


@cache.command()
@options.choice("--format", ["text", "json"], "How to print.")
def info(format: str) -> None:
    """Show where the cache is, and how much it holds."""
    found = aftershock.cache_info()
    if format == "json":
        streams.write(json.dumps(msgspec.to_builtins(found), indent=2) + "\n")
        return
    rows = {
        "Folder": visible(found.folder),
        "Size": f"{_size(found.size)} of at most {_size(found.max_size)}",
        "Revisions": f"{found.revisions} linked",
    }
    if found.outdated_size:
        rows["Outdated"] = f"{_size(found.outdated_size)} from other versions; `aftershock cache prune` deletes it"
    streams.write("".join(f"{label:<11}{text}\n" for label, text in rows.items()))


@cache.command()
@click.option("--max-size", metavar="SIZE", help="Keep at most this much, such as 200MB: by default the cache's bound.")
def prune(max_size: str | None) -> None:
    """Delete what is outdated or does not fit.

    That is what other versions wrote, and then the least recently used.
    """
    streams.write(f"Freed {_size(aftershock.prune_cache(max_size=max_size))}.\n")


@cache.command()
def clear() -> None:
    """Empty the cache. Other files in its folder stay."""
    streams.write(f"Freed {_size(aftershock.clear_cache())}.\n")


def _size(size: int) -> str:
    for unit, factor in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= factor:
            return f"{size / factor:,.1f} {unit}"
    return f"{size} B"
