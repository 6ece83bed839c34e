"""Requests to `aftershock serve`, and its refusals in a store's terms."""

import time
from contextlib import ExitStack
from functools import partial
from typing import Final, TypeVar

import msgspec

from aftershock.model.answers.memory import Forbidden, MemoryUnavailable, Outage
from aftershock.model.errors import AftershockError
from aftershock.review.stores import connect as stores
from aftershock.review.stores.graph import Collision, Conflict
from aftershock.review.stores.sql import IN_DOUBT
from aftershock.support import telemetry, web
from aftershock.support.environment import is_on, setting
from aftershock.support.waiting import until

_T = TypeVar("_T")
_CHECK_THE_ADDRESS: Final = "Check that AFTERSHOCK_STORE_URL is the address of `aftershock serve`"
_WRITES: Final = ("/write", "/put", "/delete")
_FIXES: Final = {
    401: "Check AFTERSHOCK_STORE_TOKEN.",
    403: "Set AFTERSHOCK_STORE_TOKEN to a token that may.",
    413: "A proxy may have a limit of its own.",
    422: "If the server is of an older release, upgrade it.",
}


class NoArtifact(Exception):
    pass


class Server:
    def __init__(self, url: str) -> None:
        if not (token := setting("AFTERSHOCK_STORE_TOKEN")):
            raise MemoryUnavailable(
                "AFTERSHOCK_STORE_URL names a server and AFTERSHOCK_STORE_TOKEN is not set. Set both."
            )
        self.wait = wait = stores.timeout()
        with ExitStack() as stack:
            try:
                client = web.Client("The memory server", url, token, timeout=wait + 1, patience=wait)
            except AftershockError as error:
                raise MemoryUnavailable(f"{error} Check AFTERSHOCK_STORE_URL and AFTERSHOCK_STORE_TOKEN.") from error
            self.client = stack.enter_context(client)
            is_allowed = is_on("AFTERSHOCK_STORE_ALLOW_HTTP")
            if client.url.scheme == "http" and not web.is_loopback(client.url.host) and not is_allowed:
                raise MemoryUnavailable(
                    f"Over http:// the token would travel to {client.url.host} unencrypted, so nothing was sent. "
                    "Use https://, or on a network that you trust set AFTERSHOCK_STORE_ALLOW_HTTP=1."
                )
            self.close = stack.pop_all().close


class Caller:
    """On behalf of one repository. Every route can be sent twice, so any failure that may pass is retried."""

    def __init__(self, server: Server, repository: str) -> None:
        self._server, self._repository = server, repository
        self.was_repeated = False
        """Whether the last call was sent more than once."""

    def __call__(self, path: str, request: object, kind: type[_T]) -> _T:
        try:
            return msgspec.json.decode(self.send(path, request), type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            message = f"The answer to {path} is not the memory server's. {_CHECK_THE_ADDRESS}."
            raise MemoryUnavailable(message) from error

    def send(self, path: str, request: object) -> bytes:
        """Bytes go as they are, and anything else as JSON."""
        self.was_repeated = False
        media = "application/octet-stream" if isinstance(request, bytes) else "application/json"
        sending = partial(
            self._server.client.send,
            "POST",
            path,
            params={"repository": self._repository},
            content=request if isinstance(request, bytes) else msgspec.json.encode(request),
            headers={"Content-Type": media, "Accept": "*/*", **telemetry.carried()},
            before_retry=lambda: setattr(self, "was_repeated", True),
        )
        doubt = IN_DOUBT if path.endswith(_WRITES) else ""
        try:
            return until(time.monotonic() + self._server.wait, sending).content
        except TimeoutError as error:
            raise Outage(
                f"The memory server did not answer in {self._server.wait:g} s. "
                f"Check the server, or raise AFTERSHOCK_STORE_TIMEOUT.{doubt}"
            ) from error
        except web.WebError as error:
            raise _translated(error, doubt if error.is_passing and error.was_sent else "") from error


def _translated(error: web.WebError, doubt: str) -> Exception:
    code = error.body.get("code") if isinstance(error.body, dict) else None
    if code == "conflict":
        return Conflict()
    if code == "collision":
        return Collision()
    if code == "no_artifact":
        return NoArtifact()
    if code == "unavailable":
        return Outage(f"{error} Try again later.{doubt}")
    state = "is running" if error.is_passing else "is not of an older release"
    fix = _FIXES.get(error.status or 0, f"{_CHECK_THE_ADDRESS}, and that it {state}.")
    kind = Outage if error.is_outage else Forbidden if error.status == 403 else MemoryUnavailable
    return kind(f"{error} {fix}{doubt}")
