"""Options that mean the same in every command."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

import aftershock
from aftershock.cli import streams
from aftershock.model.errors import AftershockError
from aftershock.model.report import Answer
from aftershock.render import formats


def _enter(context: typer.Context, directory: Path | None) -> None:
    if directory is None or context.resilient_parsing:
        return
    try:
        os.chdir(directory)
    except OSError as error:
        raise AftershockError(f"Cannot enter {str(directory)!r}: {error.strerror}. Check -C.") from error


Directory = Annotated[
    Path | None, typer.Option("-C", metavar="DIR", callback=_enter, is_eager=True, help="Run as if started in DIR.")
]
Rev = Annotated[str | None, typer.Option("--rev", metavar="REV", help="Read this commit, not the working tree.")]
Config = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Use this policy, not the repository's own.")
]
Hops = Annotated[
    int | None, typer.Option("--hops", metavar="N", min=0, help="How far the radius goes: 3, or the policy's.")
]
Edges = Annotated[
    list[str] | None,
    typer.Option("--edges", metavar="KIND,...", help="The edges to walk, of: calls, references, extends, imports."),
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to FILE, not to standard output.")
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]


def format_option(kind: type[Answer]) -> Any:
    """`--format`, with the choices that the renderers offer, checked before any work is done."""
    choices = formats(kind)

    def checked(value: str) -> str:
        if value not in choices:
            raise typer.BadParameter(f"{value!r} is not one of: {', '.join(choices)}.")
        return value

    def complete(incomplete: str) -> list[str]:
        return [choice for choice in choices if choice.startswith(incomplete)]

    return typer.Option(
        "--format", metavar="|".join(choices), parser=checked, autocompletion=complete, help="How to print the answer."
    )


def edge_kinds(edges: list[str] | None) -> list[str] | None:
    return [kind.strip() for group in edges for kind in group.split(",")] if edges else None


def show(answer: Answer, format: str, output: Path | None) -> None:
    file = None if output == Path("-") else output
    streams.write(aftershock.dumps(answer, format=format, color=not file and streams.wants_color()), file)
