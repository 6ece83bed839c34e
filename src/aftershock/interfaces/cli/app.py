"""The tree of commands. To add one, write it in a module of `commands/` and name it here."""

from contextlib import ExitStack

import click

from aftershock.interfaces.cli import logs, options, streams
from aftershock.interfaces.cli.commands import (
    cache,
    check,
    footprints,
    maps,
    memory,
    questions,
    selection,
    servers,
    setup,
    snapshots,
)
from aftershock.model.errors import AftershockError
from aftershock.model.version import __version__


@click.group(
    commands=[
        *(check.check, check.replay, selection.selection, footprints.footprints),
        *(questions.impact, questions.why, questions.context, questions.graph),
        *(setup.init, setup.duo, setup.calibrate, servers.mcp, servers.serve),
        *(maps.system_map, memory.memory, snapshots.snapshots, cache.cache),
    ],
    params=[options.directory],
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
)
@click.version_option(__version__, message="aftershock %(version)s")
@click.pass_context
def root(context: click.Context) -> None:
    """Tell what a code change can break, which tests to run, and whether it may merge."""
    logs.trace(context.invoked_subcommand, context.with_resource(ExitStack()))


@root.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that sets up shell completion.

    \b
    In ~/.bashrc:    eval "$(aftershock completion bash)"
    In ~/.zshrc:     eval "$(aftershock completion zsh)"
    In config.fish:  aftershock completion fish | source
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    streams.write(completer(context.find_root().command, {}, "aftershock", "_AFTERSHOCK_COMPLETE").source() + "\n")


def _add_common_options(command: click.Command) -> None:
    """So that `-C` and `--log-format` may stand before or after a command's name."""
    if isinstance(command, click.Group):
        for below in command.commands.values():
            _add_common_options(below)
    elif command is not completion:
        command.params.append(options.directory)
    command.params.append(logs.option)


_add_common_options(root)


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
