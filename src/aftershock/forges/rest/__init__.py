"""A merge request through its forge's REST API. Another forge is a subclass of `Forge`, and a row here."""

from typing import Final

from aftershock.forges.address import TOKEN_VARIABLES, Address
from aftershock.forges.rest.forge import Forge
from aftershock.forges.rest.github import GitHub
from aftershock.forges.rest.gitlab import GitLab
from aftershock.model.answers.publishing import ForgeName
from aftershock.support.web import WebError

FORGES: Final[dict[ForgeName, type[Forge]]] = {"GitLab": GitLab, "GitHub": GitHub}


def explained(error: WebError, address: Address) -> str:
    """The cause, and how to mend it."""
    if error.limited:
        return f"{error} Run the job again once the rate limit has passed, or raise AFTERSHOCK_HTTP_PATIENCE."
    if error.is_passing:
        return f"{error} Check that {address.forge} is up and can be reached from here, and run the job again."
    if error.status == 401 and address.token:
        return f"{error} {TOKEN_VARIABLES[address.forge][0]} is wrong or has expired: replace it."
    if error.status in (401, 403, 404):
        lacking = "Check the number and the project, which the token must see. " if error.status == 404 else ""
        return f"{error} {lacking}{FORGES[address.forge].PERMISSION}"
    return f"{error} Check the request with --dry-run."
