"""A store over HTTP. The server keeps nothing itself, so any number of copies can share one database.

A request is admitted by `access`, decoded by `endpoint`, and answered in `routes` with a connection from the `pool`.
Reviews wait for their `turns`. What travels is in `review/stores/wire.py`, and the client is `remote.py` there.
"""

import gc
import logging
import os
import signal
import socket
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Final
from urllib.parse import urlsplit

import uvicorn

from aftershock import git
from aftershock.interfaces.server import tokens
from aftershock.interfaces.server.app import application
from aftershock.interfaces.server.pool import Pool
from aftershock.model.errors import AftershockError
from aftershock.review import stores
from aftershock.review.stores import buckets, settings
from aftershock.support import environment, web
from aftershock.support.notices import notify

_BACKLOG: Final = 2048
_IDLE_SECONDS: Final = 75
"""Longer than proxies keep a connection, so that they never send on one that we are closing."""
_SECONDS_TO_FINISH: Final = 20


def serve(
    *,
    host: str,
    port: int,
    tokens_file: Path | None,
    connections: int,
    max_body: int,
    ready: Callable[[str, str], None],
) -> None:
    """Until SIGTERM or SIGINT. `ready` is told the address, and the store in words that hold no credential."""
    gc.enable()  # a command runs without it, and this one lasts
    known = tokens.configured(tokens_file)
    if known.has_short:
        notify(f"A token has under {tokens.SAFE_LENGTH} characters, and may be guessed. Use `openssl rand -hex 32`.")
    url = settings.configured_url() or str(_own_folder() / settings.FILE_NAME)
    scheme = settings.scheme_of(url)
    if scheme == "http" and _is_at(url, port):
        raise AftershockError("AFTERSHOCK_STORE_URL is this server's own address. Unset it, or name a database.")
    connect = partial(stores.connect, url, write=True)
    with _listening(host, port) as listener, closing(Pool(connect, connections, settings.timeout())) as pool:
        connect().close()
        buckets.configured("")  # a faulty setting shows now, not with the first snapshot
        config = uvicorn.Config(
            application(pool, known, max_body),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            backlog=_BACKLOG,
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        for library in ("uvicorn", "asyncio"):
            logging.getLogger(library).handlers = logging.getLogger("aftershock").handlers
        server = uvicorn.Server(config)
        # uvicorn raises the signal again once it has stopped, which would end the process before spans are sent.
        signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
        if not web.is_loopback(host):
            notify("The server speaks plain HTTP, tokens included. Put a TLS proxy before it.")
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        ready(address, f"a {scheme}:// store" if scheme not in settings.FILE_SCHEMES else url)
        gc.freeze()  # or each full collection walks all that was imported
        server.run([listener])


def _own_folder() -> Path:
    if named := environment.folder("AFTERSHOCK_DATA_DIR"):
        return named
    try:
        with git.Repository(Path.cwd()) as repo:
            return stores.data_folder(repo)
    except AftershockError:
        return Path(os.getenv("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), "aftershock").absolute()


def _is_at(url: str, port: int) -> bool:
    try:
        parts = urlsplit(url)
        return web.is_loopback(parts.hostname or "") and parts.port == port
    except ValueError:
        return False


def _listening(host: str, port: int) -> socket.socket:
    if not host.strip():  # to a socket that means every address, and here it is a variable that was left unset
        raise AftershockError("--host is empty. Give an address of this machine, or 0.0.0.0 for all of them.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        why = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise AftershockError(
            f"Cannot listen on {host!r}, port {port}: {why}. Choose another --host or --port."
        ) from error
    # asyncio sets this only on sockets of its own making, and without it each answer waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
