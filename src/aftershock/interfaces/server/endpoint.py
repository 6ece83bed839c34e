"""Make a FastAPI endpoint of a plain function of a store.

FastAPI decodes and describes only pydantic's types. Ours are msgspec's, which a client has without the `server` extra,
so this module decodes the bodies, and hands FastAPI their schemas.
"""

import inspect
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Final, get_type_hints

import msgspec
from fastapi import APIRouter, Depends, Request, Response

from aftershock.interfaces.server.access import Access, authenticate, named_repository, require
from aftershock.interfaces.server.problems import PROBLEMS, Refusal
from aftershock.interfaces.server.tokens import Grant, Right
from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.stores import wire
from aftershock.review.stores.interface import Collision, Conflict, Connection
from aftershock.support.notices import notify

router: Final = APIRouter(default_response_class=Response)
SCHEMAS: Final[dict[str, Any]] = {}
"""The components that `schema` has referred to."""


def route(
    path: str, needs: Right = Right.READ, *, method: str = "POST", in_turn: bool = False, example: object = None
) -> Callable[[Callable[..., object]], None]:
    """Add a function to the `router`. It is called with an `Access`, and with the body if it has a `request`.

    Its annotations give the types of the two bodies, and its docstring the text of the OpenAPI document.
    With `in_turn`, it runs while no other request writes the repository's graph.
    """

    def add(answer: Callable[..., object]) -> None:
        hints = get_type_hints(answer)
        takes, gives = hints.get("request"), hints["return"]

        async def endpoint(request: Request, grant: Annotated[Grant, Depends(authenticate)]) -> Response:
            require(needs, grant.right, grant.repository)
            body = await _body(request)
            arguments = [decoded(body, takes)] if takes else []

            def work(connection: Connection) -> Response:
                content, media_type = wire.encoded(
                    answer(Access(connection, grant.repository, grant.right), *arguments)
                )
                return Response(content, media_type=media_type)

            if in_turn:
                return await _refusing(request.app.state.turns.run(grant.repository, work))
            return await _refusing(request.app.state.pool.run(work, repeatable=needs == Right.READ))

        summary, _, details = (inspect.getdoc(answer) or "").partition("\n\n")
        codes: list[wire.Code] = ["unauthorized", "forbidden", "too_large", "invalid", "unavailable"]
        codes += ["conflict", "collision"] if needs > Right.READ else ["no_artifact"] if gives is bytes else []
        router.add_api_route(
            path,
            endpoint,
            methods=[method],
            dependencies=[Depends(named_repository)] if path.startswith("/v1/") else [],
            operation_id=answer.__name__,
            summary=summary,
            description=" ".join([*details.split(), f"It takes `{needs.name.lower()}`."]),
            responses={200: {"description": "The answer.", "content": _content(gives)}, **_refusals(codes)},
            openapi_extra={"requestBody": {"required": True, "content": _content(takes, example)}} if takes else None,
        )

    return add


async def _body(request: Request) -> bytes:
    most, body = request.app.state.max_body, bytearray()
    refusal = Refusal("too_large", f"The body is over this server's limit of {most >> 20} MiB. Raise its --max-body.")
    if int(request.headers.get("content-length", 0)) > most:
        raise refusal
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise refusal
    return bytes(body)


def decoded(body: bytes, kind: Any) -> Any:
    try:
        return body if kind is bytes else msgspec.json.decode(body, type=kind)
    except wire.UNREADABLE as error:
        raise Refusal("invalid", f"The body is not valid: {error}") from error


async def _refusing(work: Awaitable[Response]) -> Response:
    try:
        return await work
    except Conflict as error:
        message = "What this builds on has changed or is missing. Read it again, and write anew."
        raise Refusal("conflict", message) from error
    except Collision as error:
        raise Refusal("collision", "A node's id belongs to another key. Nothing was stored.") from error
    except MemoryUnavailable as error:
        notify(str(error))  # it names the database, which is not for clients
        raise Refusal("unavailable", "The server cannot use its store, and its log says why.") from error


def schema(kind: Any) -> dict[str, Any]:
    [reference], components = msgspec.json.schema_components([kind], ref_template="#/components/schemas/{name}")
    SCHEMAS.update(components)
    return reference


def _content(kind: Any, example: object = None) -> dict[str, Any]:
    if kind is bytes:
        return {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    return {"application/json": {"schema": schema(kind), "example": example}}


def _refusals(codes: list[wire.Code]) -> dict[int | str, dict[str, Any]]:
    responses: dict[int | str, dict[str, Any]] = {}
    for code in codes:
        status, meaning = PROBLEMS[code]
        response = responses.setdefault(status, {"description": "", "content": _content(wire.Problem)})
        response["description"] = f"{response['description']} `{code}`: {meaning}".strip()
    return responses
