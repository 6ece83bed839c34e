"""How `check` and `replay` hand over a report: in one format or several, and then as an exit code."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, NoReturn

import click

from aftershock.interfaces.cli import options, streams
from aftershock.model.answers.report import Report
from aftershock.model.errors import AftershockError
from aftershock.render import formats
from aftershock.support.files import ensure_writable


class Output(NamedTuple):
    format: str
    file: Path | None
    option: str


def _parse(context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> list[Output]:
    outputs = []
    for pair in () if context.resilient_parsing else pairs:
        format, _, file = pair.partition("=")
        if format not in formats(Report) or file in ("", "-"):
            raise click.BadParameter(f"{pair!r} is not FORMAT=FILE, with one of: {', '.join(formats(Report))}.")
        path = Path(os.path.expanduser(file))  # not every shell expands a `~` after `=`
        ensure_writable(path, "--also")
        outputs.append(Output(format, path, "--also"))
    return outputs


def _source_url(context: click.Context, _option: click.Parameter, given: str | None) -> str | None:
    if given and not context.resilient_parsing:
        from aftershock.render.report.links import pattern_of

        pattern_of(given)  # so that a mistake shows before the long work
    return given


outputs = options.stacked(
    options.format_of(Report),
    options.output,
    click.option(
        "--also",
        metavar="FORMAT=FILE",
        multiple=True,
        callback=_parse,
        help="Write another format to a file as well. Repeat it for more.",
    ),
    click.option(
        "--source-url",
        metavar="URL",
        callback=_source_url,
        help="The repository's web address, for the links in HTML: by default, the CI's or the recorded one.",
    ),
)


def source_url_of_ci() -> str | None:
    """Never a git remote, so that two clones give the same page."""
    from aftershock.render.report.links import pattern_of

    if project := os.getenv("CI_PROJECT_URL"):
        url = project + "/-/blob/{commit}/{path}#L{line}"
    elif (server := os.getenv("GITHUB_SERVER_URL")) and (repository := os.getenv("GITHUB_REPOSITORY")):
        url = f"{server}/{repository}" + "/blob/{commit}/{path}#L{line}"
    else:
        return None
    try:
        return pattern_of(url)
    except AftershockError:
        streams.tell(
            "The CI's address for this repository cannot be used, so the page has no links. Pass --source-url."
        )
        return None


def warn_exit_code(default: str) -> options.Decorator:
    return options.number("--warn-exit-code", 0, f"The exit code for WARN: by default, {default}.", most=255)


def show(report: Report, outputs: Iterable[Output], source_url: str | None) -> None:
    for format, file, option in outputs:
        options.show(report, format, file, option, source_url)


def exit_with(report: Report, warn_exit_code: int) -> NoReturn:
    raise click.exceptions.Exit({"PASS": 0, "WARN": warn_exit_code, "FAIL": 1}[report.verdict])
