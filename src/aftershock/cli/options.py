"""Options that mean the same in every command."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Final

import click

import aftershock
from aftershock.cli import streams
from aftershock.model.answer import Answer
from aftershock.model.errors import AftershockError
from aftershock.render import formats

Command = Callable[..., None]

FILE: Final = click.Path(path_type=Path, readable=False, allow_dash=True)
"""Completed by the shell, but checked only where it is opened, so that it is relative to `-C`."""


def _enter(context: click.Context, _option: click.Parameter, folder: Path | None) -> None:
    if folder is None or context.resilient_parsing:
        return
    try:
        os.chdir(folder)
    except OSError as error:
        raise AftershockError(f"Cannot enter {str(folder)!r}: {error.strerror}. Check -C.") from error


def _split(_context: click.Context, _option: click.Parameter, groups: tuple[str, ...]) -> list[str] | None:
    return [item.strip() for group in groups for item in group.split(",")] or None


directory = click.option(
    "-C", type=FILE, metavar="DIR", callback=_enter, expose_value=False, help="Run as if started in DIR."
)
rev = click.option("--rev", metavar="REV", help="Read this commit, not the working tree.")
config = click.option("--config", type=FILE, metavar="FILE", help="Use this policy, not the repository's own.")
hops = click.option("--hops", type=click.IntRange(0), metavar="N", help="How far the radius goes: 3, or the policy's.")
edges = click.option(
    "--edges",
    metavar="KIND,...",
    multiple=True,
    callback=_split,
    help="The edges to walk, of: calls, references, extends, imports.",
)
coverage = click.option(
    "--coverage",
    type=FILE,
    metavar="FILE",
    multiple=True,
    help="What the tests really ran: coverage.py, LCOV, Cobertura or Istanbul. Repeat it to merge files.",
)
coverage_rev = click.option(
    "--coverage-rev", metavar="REV", help="The commit that the coverage is of, if not the head."
)
no_cache = click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
output = click.option("--output", "-o", type=FILE, metavar="FILE", help="Write to FILE, not to standard output.")


def format_of(kind: type[Answer]) -> Callable[[Command], Command]:
    """`--format`, with the choices that the renderers offer for this kind of answer."""
    choices = formats(kind)
    return click.option(
        "--format", type=click.Choice(choices), default=choices[0], show_default=True, help="How to print the answer."
    )


def show(answer: Answer, format: str, destination: Path | None) -> None:
    file = None if destination == Path("-") else destination
    streams.write(aftershock.dumps(answer, format=format, color=not file and streams.wants_color()), file)
