"""The application: the routes behind the tokens, one shape for every refusal, a log, and the OpenAPI document."""

import logging
from collections.abc import Collection
from typing import Any, Final

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from aftershock.interfaces.server import routes
from aftershock.interfaces.server.access import authenticate, bearer
from aftershock.interfaces.server.endpoint import SCHEMAS, schema
from aftershock.interfaces.server.pool import Pool
from aftershock.interfaces.server.problems import Refusal
from aftershock.interfaces.server.tokens import Tokens
from aftershock.interfaces.server.turns import Turns
from aftershock.review.memory.records import RECORDS
from aftershock.review.stores import wire
from aftershock.review.stores.interface import node_id
from aftershock.support import telemetry

_METHODS: Final = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_INTRODUCTION: Final = f"""\
What reviews have found, as one graph for each repository. Every request needs `Authorization: Bearer TOKEN`.
Later releases may add routes and fields below `/v1`, and will change none.

A node's id is its type, a colon, and the first 12 hex digits of the SHA-256 of `TYPE:key` in UTF-8.
So the file `shop/jobs.py` is `{node_id("FILE", "shop/jobs.py")}`.

| Node | Key |
|---|---|
| `FILE` | Its path from the repository's root, with `/` |
| `REVIEW` | The pull request's number |
| `FINDING` | Any text that is the same whenever you report the same finding |
| `RULE` | `scanner:rule`, with the rule in lower case |
| `AUTHOR` | The login, in lower case |

| Edge | From | To | Weight |
|---|---|---|---|
| `IMPORTS` | `FILE` | `FILE` | 0 |
| `FOUND_IN` | `FINDING` | `FILE` | 0 if the finding is not open, else 1 more than the number of its `reviews` |
| `VIOLATES` | `FINDING` | `RULE` | The same |
| `PRODUCED` | `REVIEW` | `FINDING` | 1 if that review brought the finding in, else 0 |
| `TOUCHED` | `REVIEW` | `FILE` | 1 if that review brought a finding into the file, else 0 |
| `AUTHORED` | `AUTHOR` | `REVIEW` | The pull request's number |

To get a file's open findings, see the example of `/v1/graph/follow`. To record a review, see that of
`/v1/graph/write`. To change a node, get it, edit its `data`, and `put` it with the `revision` that it came with.
"""


def application(pool: Pool, tokens: Tokens, max_body: int) -> FastAPI:
    app = FastAPI(
        title="aftershock",
        version="1",
        description=f"{_INTRODUCTION}\nThis server takes a body of at most {max_body >> 20} MiB.",
        dependencies=[Depends(authenticate)],
        exception_handlers={HTTPException: _refuse, RequestValidationError: _refuse},
        # FastAPI's own route for the document would take no token, and its pages would load scripts from elsewhere.
        openapi_url=None,
        redirect_slashes=False,
        # Its own spans would hold each address as it was sent, so `_Logged` makes ours.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.pool, app.state.tokens, app.state.max_body = pool, tokens, max_body
    app.state.turns = Turns(pool)
    app.include_router(routes.router)
    document = app.openapi()
    document["components"]["schemas"] = _schemas()
    app.add_api_route("/openapi.json", lambda: JSONResponse(document), methods=["GET", "HEAD"], include_in_schema=False)
    app.add_middleware(_Logged, {"/openapi.json", *document["paths"]})
    return app


def _schemas() -> dict[str, Any]:
    """Those of the bodies, and what their types cannot say: that the `data` of a node depends on its type."""
    variants = [{"properties": {"type": {"const": type}, "data": schema(record)}} for type, record in RECORDS.items()]
    for record in RECORDS.values():
        SCHEMAS[record.__name__]["additionalProperties"] = False
    SCHEMAS["Node"]["properties"]["data"] = {"type": "object", "description": "Its fields depend on the type."}
    SCHEMAS["Node"]["oneOf"] = variants
    return SCHEMAS


async def _refuse(request: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):  # the one parameter that FastAPI validates is missing
        error = Refusal("invalid", "No repository is named. Add `?repository=OWNER/NAME` to the address.")
    problem: object = error.detail
    if not isinstance(error, Refusal):  # a 404 or a 405 of the router's, which only a known token is told of
        try:
            await authenticate(request, await bearer(request))
        except Refusal as refusal:
            return await _refuse(request, refusal)
        problem = wire.Problem("not_found", "There is no such route. /openapi.json lists them.")
    content, media_type = wire.encoded(problem)
    return Response(content, error.status_code, error.headers, media_type)


class _Logged:
    """Middleware that gives each request a span and a line in the log, and turns a crash into a refusal."""

    def __init__(self, app: ASGIApp, paths: Collection[str]) -> None:
        self._app, self._paths = app, paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        # Only what we know is logged: a path or a header may hold a token that was put in the wrong place.
        method = request.method if request.method in _METHODS else "other"
        route = scope["path"] if scope["path"] in self._paths else "other"
        with telemetry.joined(request.headers), telemetry.span("server.request", method=method, route=route) as span:

            async def noting(message: Message) -> None:
                if message["type"] == "http.response.start":
                    span.fields["status"] = message["status"]
                await send(message)

            try:
                await self._app({**scope, "span": span}, receive, noting)
            except ClientDisconnect:
                span.fields["status"] = 499
            except Exception as error:
                logging.getLogger("aftershock").error("Internal error in %s (%r). Please report it.", route, error)
                if "status" not in span.fields:
                    response = await _refuse(request, Refusal("internal", "Internal error. See the server's log."))
                    await response(scope, receive, noting)
            span.tell("server_request")
