"""How the server says no."""

from typing import Final

from fastapi import HTTPException

from aftershock.review.stores import wire

PROBLEMS: Final[dict[wire.Code, tuple[int, str]]] = {
    "unauthorized": (401, "the token is missing or unknown."),
    "forbidden": (403, "the token is for another repository, or lacks the right."),
    "not_found": (404, "there is no such route."),
    "no_artifact": (404, "it was never stored, or has been deleted."),
    "conflict": (409, "read again, and write anew."),
    "collision": (409, "an id belongs to another key."),
    "too_large": (413, "the body is over this server's limit."),
    "invalid": (422, "the request is malformed or over a limit. The message says where."),
    "internal": (500, "the server's log says why."),
    "unavailable": (503, "the store is down or busy. Send the same request again later."),
}
"""The status of each, and what the OpenAPI document says of it."""
_LONGEST_MESSAGE: Final = 400
"""A message may quote the request."""


class Refusal(HTTPException):
    def __init__(self, code: wire.Code, message: str) -> None:
        headers = {"WWW-Authenticate": "Bearer"} if code == "unauthorized" else None
        super().__init__(PROBLEMS[code][0], wire.Problem(code, message[:_LONGEST_MESSAGE]), headers)
