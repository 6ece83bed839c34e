"""FastAPI dependencies that admit a request. They run before its body is read."""

from dataclasses import dataclass
from typing import Annotated, Final

from fastapi import Depends, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from aftershock.interfaces.server.problems import Refusal
from aftershock.interfaces.server.tokens import Grant, Right
from aftershock.review.stores.interface import MAX_NAME, NO_NUL, Store

bearer: Final = HTTPBearer(scheme_name="token", auto_error=False)
_REPOSITORY: Final = Query(
    description=f"Its path on the forge, in any letter case and at most {MAX_NAME} bytes.",
    min_length=1,
    max_length=MAX_NAME,
    pattern=NO_NUL,
    examples=["acme/shop"],
)


@dataclass(frozen=True)
class Access(Store):
    """To the one repository that the token was checked for."""

    right: Right


async def authenticate(
    request: Request, sent: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]
) -> Grant:
    """The repository, if one is named, and the token's right to it. Routes take both from here alone."""
    if not (grants := request.app.state.tokens.grants(sent.credentials.strip().encode("latin-1") if sent else b"")):
        raise Refusal("unauthorized", "The token is missing or unknown. Send `Authorization: Bearer TOKEN`.")
    if not (names := request.query_params.getlist("repository")):
        return Grant(Right.READ, "")
    name = names[0].lower()
    if len(names) > 1 or not 0 < len(name.encode()) <= MAX_NAME or "\0" in name:
        raise Refusal("invalid", f"Name one repository, in 1 to {MAX_NAME} bytes and without NUL.")
    if not (rights := [grant.right for grant in grants if grant.covers(name)]):
        raise Refusal("forbidden", f"This token is not for the repository {name!r}.")
    request.scope["span"].fields["repository"] = name
    return Grant(max(rights), name)


async def named_repository(repository: Annotated[str, _REPOSITORY]) -> None:
    """Makes the parameter a required one."""


def require(needed: Right, held: Right, repository: str) -> None:
    if held < needed:
        has, needs = held.name.lower(), needed.name.lower()
        raise Refusal("forbidden", f"This token has `{has}` on the repository {repository!r}; this takes `{needs}`.")
