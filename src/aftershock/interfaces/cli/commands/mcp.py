"""`aftershock mcp`."""

from pathlib import Path

import click

from aftershock.interfaces.cli import options
from aftershock.support.extras import extra


@click.command()
@options.directory
def mcp() -> None:
    """Serve this repository to a coding agent.

    Speaks the Model Context Protocol on standard input and output, so it is the agent's client that starts it.
    """
    with extra("mcp", "The MCP server"):
        from aftershock.interfaces.mcp.server import serve
    serve(Path.cwd())
