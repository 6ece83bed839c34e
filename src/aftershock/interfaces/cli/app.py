"""The tree of commands. To add one, write a module in `commands/` and name it here."""

from contextlib import ExitStack

import click

from aftershock.interfaces.cli import logs, options, streams, timings
from aftershock.interfaces.cli.commands import (
    cache,
    calibrate,
    check,
    completion,
    context,
    duo,
    graph,
    impact,
    init,
    mcp,
    memory,
    replay,
    selection,
    serve,
    snapshots,
    why,
)
from aftershock.interfaces.cli.commands.map import system_map
from aftershock.model.errors import AftershockError
from aftershock.model.version import __version__


@click.group(
    commands=[
        check.check,
        replay.replay,
        selection.selection,
        impact.impact,
        why.why,
        context.context,
        mcp.mcp,
        duo.duo,
        graph.graph,
        system_map,
        init.init,
        calibrate.calibrate,
        memory.memory,
        serve.serve,
        snapshots.snapshots,
        cache.cache,
        completion.completion,
    ],
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
)
@options.directory
@click.version_option(__version__, message="aftershock %(version)s")
@click.pass_context
def root(context: click.Context) -> None:
    """Tell what a code change can break, which tests to run, and whether it may merge."""
    logs.trace(context.invoked_subcommand, context.with_resource(ExitStack()))


timings.offer(root)
logs.offer(root)


def run(arguments: list[str]) -> int:
    logs.start()
    try:
        return int(root.main(arguments, "aftershock", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        streams.write(f"{error.format_message()}\n")
        return 0
    except click.UsageError as error:
        message = " ".join(error.format_message().split())
        stop = "" if message.endswith((".", "?", ")")) else "."
        command = error.ctx.command_path if error.ctx else "aftershock"
        raise AftershockError(f"{message}{stop} See `{command} --help`.") from error
    except click.Abort as error:
        raise error.__cause__ or KeyboardInterrupt from None
    finally:
        streams.clear_progress()
