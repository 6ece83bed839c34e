"""How the server says no."""

from typing import Final

import msgspec
from fastapi import Response

from aftershock.review.stores.remote import wire

STATUSES: Final[dict[wire.Code, int]] = {
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "no_artifact": 404,
    "conflict": 409,
    "collision": 409,
    "too_large": 413,
    "invalid": 422,
    "internal": 500,
    "unavailable": 503,
}
_HEADERS: Final = {"unauthorized": {"WWW-Authenticate": "Bearer"}}
_LONGEST_MESSAGE: Final = 400
"""A message may quote the request."""


class Refusal(Exception):
    def __init__(self, code: wire.Code, message: str) -> None:
        super().__init__(message)
        self.code: wire.Code = code

    def response(self) -> Response:
        problem = wire.Problem(self.code, str(self)[:_LONGEST_MESSAGE])
        return answer(problem, STATUSES[self.code], _HEADERS.get(self.code))


def answer(body: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    if isinstance(body, bytes):
        return Response(body, status, headers, "application/octet-stream")
    return Response(msgspec.json.encode(body), status, headers, "application/json")
