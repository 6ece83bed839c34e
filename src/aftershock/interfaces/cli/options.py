"""Options that mean the same in every command, and the calling pattern that commands share.

An option has the name of the API's parameter, so a command names only those that it looks at, and passes the rest on.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import reduce, wraps
from pathlib import Path
from typing import Any, Final

import click

import aftershock
from aftershock.interfaces.cli import streams, timings
from aftershock.model.answers.answer import Answer
from aftershock.model.errors import AftershockError
from aftershock.render import formats
from aftershock.support.files import ensure_writable, read_named

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

FILE: Final = click.Path(path_type=Path, readable=False, allow_dash=True)
"""Completed by the shell, but checked only where it is opened, so that it is relative to `-C`."""


def file(name: str, help: str, **settings: Any) -> Decorator:
    return click.option(*name.split(), type=FILE, metavar="FILE", help=help, **settings)


def number(name: str, least: int, help: str, default: int | None = None, most: int | None = None) -> Decorator:
    kind = click.IntRange(least, most)
    return click.option(*name.split(), type=kind, metavar="N", default=default, show_default=True, help=help)


def choice(name: str, choices: Sequence[str], help: str, default: str = "") -> Decorator:
    """The default is the first, unless another is given."""
    return click.option(name, type=click.Choice(choices), default=default or choices[0], show_default=True, help=help)


def stacked(*decorators: Decorator) -> Decorator:
    """As if they were written one above the other."""
    return lambda command: reduce(lambda inner, decorator: decorator(inner), reversed(decorators), command)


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
        ensure_writable(files[0], "--output")
    return files[0]


def _split(_context: click.Context, _option: click.Parameter, groups: tuple[str, ...]) -> list[str] | None:
    return [item.strip() for group in groups for item in group.split(",")] or None


directory = click.Option(
    ["-C"],
    type=FILE,
    metavar="DIR",
    callback=_enter,
    is_eager=True,
    expose_value=False,
    help="Run as if started in DIR.",
)
base = click.option("--base", metavar="REV", help="What the change is for: the CI's target, or the default branch.")
rev = click.option("--rev", metavar="REV", help="Read this commit, not the working tree.")
config = file("--config", "Use this policy, not the repository's own.")
system_map = file("--system-map", "Use this map, not the repository's own.")
repo_name = click.option("--repo-name", metavar="NAME", help="Our name in the system map and in the store.")
hops = number("--hops", 0, "How far the radius goes: 3, or the policy's.")
edges = click.option(
    "--edges",
    metavar="KIND,...",
    multiple=True,
    callback=_split,
    help="The edges to walk, of: calls, references, extends, imports.",
)
coverage = stacked(
    file(
        "--coverage",
        "What the tests really ran: coverage.py, LCOV, Cobertura, Istanbul, Go or JaCoCo. Repeat it to merge files.",
        multiple=True,
    ),
    click.option("--coverage-rev", metavar="REV", help="The commit that the coverage is of, if not the head."),
    click.option(
        "--no-footprints", "footprints", flag_value=False, default=True, help="Neither use nor record footprints."
    ),
)


def change(verb: str) -> Decorator:
    """The options that say which change is meant."""
    return stacked(
        base,
        click.option("--head", metavar="REV", help=f"{verb} this commit, not the working tree."),
        click.option("--staged", is_flag=True, help=f"{verb} the index, not the working tree."),
        file("--diff", f"{verb} a patch; - reads standard input."),
    )


def analysis(command: Command) -> Command:
    """For a command that analyses code: `--no-cache` and `--timings`. It gets the API's `cache` and `progress`."""

    @click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
    @timings.option
    @wraps(command)
    def analysing(no_cache: bool, **arguments: object) -> object:
        return command(**arguments, cache=not no_cache, progress=streams.progress)

    return analysing


def printed(kind: type[Answer], *, to_file: bool = True) -> Decorator:
    """For a command that returns its answer: `--format`, `--output`, and the printing."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def printing(format: str, output: Path | None = None, **arguments: object) -> None:
            show(command(**arguments), format, output)

        return format_of(kind)(output(printing) if to_file else printing)

    return decorate


def output(command: Command) -> Command:
    """`--output`, which may not be a file that the command is given for something else, unless by `--force`."""

    @file("--output -o", "Write to FILE, not to standard output.", multiple=True, callback=_writable)
    @wraps(command)
    def guarded(**arguments: object) -> None:
        given = [it for value in arguments.values() for it in (value if isinstance(value, tuple) else [value])]
        files = [it for it in given if isinstance(it, Path)]
        if isinstance(destination := arguments["output"], Path) and not arguments.get("force"):
            files.remove(destination)
            refuse_overwriting(files, [destination])
        command(**arguments)

    return guarded


def refuse_overwriting(read: Iterable[Path | None], written: Iterable[Path | None]) -> None:
    taken = {os.path.realpath(file) for file in read if file}
    for file in written:
        if file and file != Path("-") and (file.is_file() or not file.exists()):
            if os.path.realpath(file) in taken:
                raise AftershockError(f"{str(file)!r} is named twice, and would be overwritten. Choose another file.")
            taken.add(os.path.realpath(file))


def format_of(kind: type[Answer]) -> Decorator:
    """`--format`, with the choices that the renderers offer for this kind of answer."""
    return choice("--format", formats(kind), "How to print the answer.")


def show(
    answer: Answer, format: str, destination: Path | None, option: str = "--output", source_url: str | None = None
) -> None:
    file = None if destination == Path("-") else destination
    color = not file and streams.wants_color()
    streams.write(aftershock.dumps(answer, format=format, color=color, source_url=source_url), file, option)


def read_patch(file: Path | None) -> bytes | None:
    if file == Path("-"):
        return streams.standard_input()
    return read_named(file, "the patch", "Check --diff.") if file else None
