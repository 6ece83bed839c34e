"""Why GitLab would not do something in the AI Catalog, and what to do about it."""

import re
from typing import Final

from aftershock.forges.duo.catalog import Catalog, Refusal
from aftershock.forges.pipelines.duo import FLOW_FILE
from aftershock.support.web import WebError

_MOST_QUOTED: Final = 300
_AGAIN: Final = "Run the command again: it goes on from where it stopped."

# GitLab has the same words for a missing role, scope, licence or setting.
_NOT_ALLOWED: Final = r"don't have permission|insufficient permissions"
_NEEDS: Final = (
    "It takes a Maintainer's token with the `api` scope, and GitLab Duo with custom agents and flows turned on "
    "in the top-level group's Settings > GitLab Duo."
)
_FIXES: Final = {
    _NOT_ALLOWED: _NEEDS,
    r"doesn't exist on type|doesn't accept argument|isn't a defined input type|is not defined on": (
        "It takes GitLab Enterprise Edition 19.4 or later; on an older one, paste the files into the AI Catalog."
    ),
    r"must belong to a group": "Transfer the project from its personal namespace to a group.",
    r"in the top-level group": "Have an Owner of the top-level group enable it there, and run the command again.",
    r"service account": (
        "The flow runs as a service account of the top-level group: have an Owner check that the group can add one, "
        "and that it is not blocked."
    ),
    r"definition|flow compilation|flow config": f"Mend {FLOW_FILE}, and run the command again.",
}
_BY_STATUS: Final = {
    401: "Set GITLAB_TOKEN to a valid personal access token with the `api` scope.",
    403: _NEEDS,
    404: "Check GITLAB_HOST, the project's path (--project), and that the token's owner is a member.",
}


def explained(error: WebError, attempt: str, catalog: Catalog | None) -> str:
    """`attempt` continues the words "Could not"."""
    if not isinstance(error, Refusal):
        return f"Could not {attempt}: {error} {_BY_STATUS.get(error.status or 0, _AGAIN)}"
    said = str(error)
    if catalog and re.search(_NOT_ALLOWED, said) and catalog.has_experiments_off():
        return (
            f"Could not {attempt}: GitLab denies it, and the group {catalog.group} has experiment and beta features "
            "off. Have an Owner turn them on in its Settings > GitLab Duo > Change configuration."
        )
    fix = next((fix for pattern, fix in _FIXES.items() if re.search(pattern, said, re.IGNORECASE)), _AGAIN)
    return f'Could not {attempt}: GitLab says "{said[:_MOST_QUOTED].rstrip(".")}". {fix}'
