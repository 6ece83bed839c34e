"""The tree of commands. To add one, write a module in `commands/` and give it a line here."""

import logging
from typing import Annotated

import typer

from aftershock.cli import streams
from aftershock.cli.commands import check, graph, impact, why
from aftershock.cli.options import Directory
from aftershock.model.errors import AftershockError
from aftershock.model.version import __version__

app = typer.Typer(rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]})
app.command()(check.check)
app.command()(impact.impact)
app.command()(why.why)
app.add_typer(graph.app, name="graph")


def _show_version(asked: bool) -> None:
    if asked:
        streams.write(f"aftershock {__version__}\n")
        raise typer.Exit


@app.callback()
def _root(
    directory: Directory = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Tell what a code change can break, which tests to run, and whether it may merge."""


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        streams.tell(f"note: {record.getMessage()}")


def run(arguments: list[str]) -> int:
    logging.getLogger("aftershock").addHandler(_Notices())
    try:
        status = typer.main.get_command(app).main(arguments or ["--help"], "aftershock", standalone_mode=False)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        message = " ".join(error.format_message().split())
        stop = "" if message.endswith((".", "?")) else "."
        command = context.command_path if context else "aftershock"
        raise AftershockError(f"{message}{stop} See `{command} --help`.") from error
    finally:
        streams.clear_progress()
    return int(status or 0)
