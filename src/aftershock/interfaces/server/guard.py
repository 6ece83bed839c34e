"""What every request passes first, whatever its path: the token, and then the size of the body. Each is logged."""

import logging
from collections.abc import Mapping
from typing import Final

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from aftershock.interfaces.server.problems import Refusal
from aftershock.interfaces.server.tokens import Right, Tokens
from aftershock.review.stores.sql import MAX_NAME
from aftershock.support import telemetry

_METHODS: Final = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")


class Guard:
    def __init__(self, app: ASGIApp, tokens: Tokens, needs: Mapping[str, Right]) -> None:
        """`needs` has each path that there is."""
        self._app, self._tokens, self._needs = app, tokens, needs

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        # Only what we know is logged: a path or a header may hold a token that was put in the wrong place.
        method = request.method if request.method in _METHODS else "other"
        route = scope["path"] if scope["path"] in self._needs else "other"
        with telemetry.joined(request.headers), telemetry.span("server.request", method=method, route=route) as span:

            async def noting(message: Message) -> None:
                if message["type"] == "http.response.start":
                    span.fields["status"] = message["status"]
                await send(message)

            try:
                repository, right = self._admit(request, self._needs.get(route, Right.READ))
                if repository:
                    span.fields["repository"] = repository
                await self._app({**scope, "repository": repository, "right": right}, receive, noting)
            except ClientDisconnect:
                span.fields["status"] = 499
            except Refusal as refusal:
                await refusal.response()(scope, receive, noting)
            except Exception as error:
                logging.getLogger("aftershock").error("Internal error in %s (%r). Please report it.", route, error)
                if "status" not in span.fields:
                    await Refusal("internal", "Internal error. See the server's log.").response()(
                        scope, receive, noting
                    )
            span.tell("server_request")

    def _admit(self, request: Request, needed: Right) -> tuple[str, Right]:
        """The repository, if one is named, and the token's right to it. Routes take both from here alone."""
        grants = self._tokens.grants(_bearer(request.headers))
        if not grants:
            raise Refusal("unauthorized", "The token is missing or unknown. Send `Authorization: Bearer TOKEN`.")
        names = request.query_params.getlist("repository")
        if not names:
            return "", Right.READ
        name = names[0].lower()
        if len(names) > 1 or not 0 < len(name.encode()) <= MAX_NAME or "\0" in name:
            raise Refusal("invalid", f"Name one repository, in 1 to {MAX_NAME} bytes and without NUL.")
        grants = [grant for grant in grants if grant.covers(name)]
        if not grants:
            raise Refusal("forbidden", f"This token is not for the repository {name!r}.")
        right = max(grant.right for grant in grants)
        require(needed, right, name)
        return name, right


def require(needed: Right, held: Right, repository: str) -> None:
    if held < needed:
        has, needs = held.name.lower(), needed.name.lower()
        raise Refusal("forbidden", f"This token has `{has}` on the repository {repository!r}; this takes `{needs}`.")


async def body_of(request: Request, most_bytes: int) -> bytes:
    refusal = Refusal(
        "too_large", f"The body is over this server's limit of {most_bytes >> 20} MiB. Raise its --max-body."
    )
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise refusal
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise refusal
    return bytes(body)


def _bearer(headers: Mapping[str, str]) -> bytes:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
