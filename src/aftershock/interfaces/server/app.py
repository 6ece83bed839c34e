"""The routes as an application."""

import logging
from collections.abc import Awaitable, Callable
from typing import Final

import msgspec
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from aftershock.interfaces.server import graph_routes, openapi, snapshot_routes
from aftershock.interfaces.server.guard import Guard, body_of
from aftershock.interfaces.server.pool import Pool
from aftershock.interfaces.server.problems import Refusal, answer
from aftershock.interfaces.server.route import Access, Route
from aftershock.interfaces.server.tokens import Right, Tokens
from aftershock.interfaces.server.validation import UNREADABLE
from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.stores.connect import Connection
from aftershock.review.stores.graph import Collision, Conflict, node_id
from aftershock.review.stores.remote import wire


def check_health(access: Access) -> wire.Done:
    """Whether this server can read its store."""
    access.graph.get([node_id("FILE", "")])
    return wire.Done()


ROUTES: Final = (
    Route("/health", check_health, method="GET", has_repository=False),
    *graph_routes.ROUTES,
    *snapshot_routes.ROUTES,
)


def application(pool: Pool, tokens: Tokens, max_body: int) -> FastAPI:
    # The pages that show the document would load scripts from elsewhere, and a browser sends no token.
    # FastAPI's own spans would hold each address as it was sent, so the guard makes ours.
    app = FastAPI(
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.openapi = lambda: openapi.document(ROUTES, max_body)  # type: ignore[method-assign]
    for route in ROUTES:
        app.add_api_route(route.path, _endpoint(route, pool, max_body), methods=[route.method])
    app.add_exception_handler(HTTPException, _no_such_route)
    app.add_middleware(Guard, tokens, {"/openapi.json": Right.READ} | {route.path: route.needs for route in ROUTES})
    return app


def _endpoint(route: Route, pool: Pool, max_body: int) -> Callable[[Request], Awaitable[Response]]:
    decode = bytes if route.takes is bytes else msgspec.json.Decoder(route.takes).decode if route.takes else None

    async def endpoint(request: Request) -> Response:
        repository = request.scope["repository"]
        if route.has_repository and not repository:
            raise Refusal("invalid", "No repository is named. Add `?repository=OWNER/NAME` to the address.")
        body = await body_of(request, max_body)

        def work(connection: Connection) -> Response:
            try:
                arguments = [decode(body)] if decode else []
            except UNREADABLE as error:
                raise Refusal("invalid", f"The body is not valid: {error}") from error
            return answer(route.answer(Access(connection, repository, request.scope["right"]), *arguments))

        try:
            return await pool.run(work, repeatable=not route.writes)
        except Conflict as error:
            raise Refusal(
                "conflict", "What this builds on has changed or is missing. Read it again, and write anew."
            ) from error
        except Collision as error:
            raise Refusal("collision", "A node's id belongs to another key. Nothing was stored.") from error
        except MemoryUnavailable as error:
            logging.getLogger("aftershock").warning("%s", error)  # it names the database, which is not for clients
            raise Refusal("unavailable", "The server cannot use its store, and its log says why.") from error

    return endpoint


def _no_such_route(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    problem = wire.Problem("not_found", "There is no such route. /openapi.json lists them.")
    return answer(problem, error.status_code, dict(error.headers or {}))
