"""`aftershock mcp` and `aftershock serve`: the commands that keep running."""

from pathlib import Path

import click

from aftershock.interfaces.cli import options, streams
from aftershock.support.extras import extra


@click.command()
def mcp() -> None:
    """Serve this repository to a coding agent.

    Speaks the Model Context Protocol on standard input and output, so it is the agent's client that starts it.
    """
    with extra("mcp", "The MCP server"):
        from aftershock.interfaces.mcp import server
    server.serve(Path.cwd())


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="Where to listen.")
@options.number("--port", 0, "0 takes a free one.", default=8080, most=65535)
@click.option(
    "--tokens",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="On each line a token; `read`, `write`, `trusted` or `admin`; and a repository or *.",
)
@options.number("--connections", 1, "The most connections to the store.", default=8, most=1000)
@click.option(
    "--max-body",
    type=click.IntRange(1),
    default=64,
    show_default=True,
    metavar="MIB",
    help="The largest request, in MiB.",
)
def serve(host: str, port: int, tokens: Path | None, connections: int, max_body: int) -> None:
    """Serve memory over HTTP, to CI jobs and review bots.

    It needs AFTERSHOCK_SERVER_TOKEN or --tokens. The store is AFTERSHOCK_STORE_URL, or else a local file.
    """
    with extra("server", "`aftershock serve`"):
        from aftershock.interfaces import server

    server.serve(
        host=host, port=port, tokens_file=tokens, connections=connections, max_body=max_body << 20, ready=_tell
    )


def _tell(address: str, store: str) -> None:
    if streams.tells_json:
        streams.event("server_started", {"url": address, "store": store})
    else:
        streams.tell(f"serving {store} at {address}")
