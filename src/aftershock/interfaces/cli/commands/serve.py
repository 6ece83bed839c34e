"""`aftershock serve`."""

from pathlib import Path

import click

from aftershock.interfaces.cli import options, streams
from aftershock.support.extras import extra


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="Where to listen.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8080, show_default=True, metavar="N", help="0 takes a free one."
)
@click.option(
    "--tokens",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="On each line a token; `read`, `write` or `admin`; and a repository or *.",
)
@click.option(
    "--connections",
    type=click.IntRange(1, 1000),
    default=8,
    show_default=True,
    metavar="N",
    help="The most connections to the store.",
)
@click.option(
    "--max-body",
    type=click.IntRange(1),
    default=64,
    show_default=True,
    metavar="MIB",
    help="The largest request, in MiB.",
)
@options.directory
def serve(host: str, port: int, tokens: Path | None, connections: int, max_body: int) -> None:
    """Serve memory over HTTP, to CI jobs and review bots.

    It needs AFTERSHOCK_SERVER_TOKEN or --tokens. The store is AFTERSHOCK_STORE_URL, or else a local file.
    """
    with extra("server", "`aftershock serve`"):
        from aftershock.interfaces.server import running

    running.serve(
        host=host, port=port, tokens_file=tokens, connections=connections, max_body=max_body << 20, ready=_tell
    )


def _tell(address: str, store: str) -> None:
    if streams.tells_json:
        streams.event("server_started", {"url": address, "store": store})
    else:
        streams.tell(f"serving {store} at {address}")
