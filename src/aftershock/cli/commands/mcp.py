"""`aftershock mcp`."""

from pathlib import Path

import click

from aftershock.cli import options
from aftershock.model.errors import AftershockError


@click.command()
@options.directory
def mcp() -> None:
    """Serve this repository to a coding agent.

    Speaks the Model Context Protocol on standard input and output, so it is the agent's client that starts it.
    """
    try:
        from aftershock.mcp.server import serve
    except ImportError as error:
        raise AftershockError(
            f"The MCP SDK is missing or too old ({error.msg}). Run `pip install 'mcp>=2.4,<3'`."
        ) from error
    serve(Path.cwd())
