"""`aftershock completion`."""

import click

from aftershock.interfaces.cli import streams


@click.command()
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
