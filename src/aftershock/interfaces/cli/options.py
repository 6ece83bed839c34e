"""Options that mean the same in every command."""

import os
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Final

import click

import aftershock
from aftershock.interfaces.cli import streams
from aftershock.model.answers.answer import Answer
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


def _writable(context: click.Context, _option: click.Parameter, files: tuple[Path, ...]) -> Path | None:
    """So that a mistake shows before the long work."""
    if not files or context.resilient_parsing:
        return None
    if files[1:]:
        more = ", and each other format as --also FORMAT=FILE" if context.command.name in ("check", "replay") else ""
        raise AftershockError(f"There are {len(files)} of --output. Give it once{more}.")
    if files[0] != Path("-"):
        from aftershock.support.files import ensure_writable

        ensure_writable(files[0], "--output")
    return files[0]


def _split(_context: click.Context, _option: click.Parameter, groups: tuple[str, ...]) -> list[str] | None:
    return [item.strip() for group in groups for item in group.split(",")] or None


directory = click.option(
    "-C", type=FILE, metavar="DIR", callback=_enter, is_eager=True, expose_value=False, help="Run as if started in DIR."
)
rev = click.option("--rev", metavar="REV", help="Read this commit, not the working tree.")
config = click.option("--config", type=FILE, metavar="FILE", help="Use this policy, not the repository's own.")
system_map = click.option("--system-map", type=FILE, metavar="FILE", help="Use this map, not the repository's own.")
repo_name = click.option("--repo-name", metavar="NAME", help="Our name in the system map and in the store.")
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
    help="What the tests really ran: coverage.py, LCOV, Cobertura, Istanbul, Go or JaCoCo. Repeat it to merge files.",
)
coverage_rev = click.option(
    "--coverage-rev", metavar="REV", help="The commit that the coverage is of, if not the head."
)
no_cache = click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
_output = click.option(
    "--output",
    "-o",
    type=FILE,
    metavar="FILE",
    multiple=True,
    callback=_writable,
    help="Write to FILE, not to standard output.",
)


def output(command: Command) -> Command:
    """`--output`, which may not be a file that the command is given for something else, unless by `--force`."""

    @wraps(command)
    def guarded(**arguments: object) -> None:
        given = [it for value in arguments.values() for it in (value if isinstance(value, tuple) else [value])]
        files = [it for it in given if isinstance(it, Path)]
        if isinstance(destination := arguments["output"], Path) and not arguments.get("force"):
            files.remove(destination)
            refuse_overwriting(files, [destination])
        command(**arguments)

    return _output(guarded)


def refuse_overwriting(read: Iterable[Path | None], written: Iterable[Path | None]) -> None:
    taken = {os.path.realpath(file) for file in read if file}
    for file in written:
        if file and file != Path("-") and (file.is_file() or not file.exists()):
            if os.path.realpath(file) in taken:
                raise AftershockError(f"{str(file)!r} is named twice, and would be overwritten. Choose another file.")
            taken.add(os.path.realpath(file))


def format_of(kind: type[Answer]) -> Callable[[Command], Command]:
    """`--format`, with the choices that the renderers offer for this kind of answer."""
    choices = formats(kind)
    return click.option(
        "--format", type=click.Choice(choices), default=choices[0], show_default=True, help="How to print the answer."
    )


def show(
    answer: Answer, format: str, destination: Path | None, option: str = "--output", source_url: str | None = None
) -> None:
    file = None if destination == Path("-") else destination
    color = not file and streams.wants_color()
    streams.write(aftershock.dumps(answer, format=format, color=color, source_url=source_url), file, option)


def read_patch(file: Path | None) -> bytes | None:
    if file == Path("-"):
        return sys.stdin.buffer.read() if sys.stdin else b""
    try:
        return file.read_bytes() if file else None
    except OSError as error:
        raise AftershockError(f"Cannot read the patch {str(file)!r}: {error.strerror}. Check --diff.") from error
