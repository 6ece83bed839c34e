"""The branch that a change is meant for, when the user does not say."""

import os
from typing import Final

from aftershock.git.command import decode
from aftershock.git.repository import Repository
from aftershock.model.errors import AftershockError

_CI_TARGETS: Final = (
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "CI_DEFAULT_BRANCH",
)
_USUAL_NAMES: Final = ("main", "master", "trunk", "develop")
_USUAL_REMOTES: Final = ("origin", "upstream")


def default_base(repo: Repository) -> str:
    """The full name of the CI's target branch, or else of the default branch. A remote's copy comes first."""
    listing = repo.git.output("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    refs = {name: target or name for name, target in (line.split(" ") for line in decode(listing).split("\n")[:-1])}
    others = sorted({name.split("/")[2] for name in refs if name.startswith("refs/remotes/")} - {*_USUAL_REMOTES})
    places = [*(f"refs/remotes/{remote}" for remote in (*_USUAL_REMOTES, *others)), "refs/heads"]

    def find(*branches: str) -> str | None:
        names = (f"{place}/{branch}" for place in places for branch in branches)
        return next((refs[name] for name in names if name in refs), None)

    for variable in _CI_TARGETS:
        if branch := os.environ.get(variable, "").removeprefix("refs/heads/"):
            if target := find(branch):
                return target
            raise AftershockError(
                f"The target branch {branch!r} (from {variable}) is not in this clone. "
                f"Run `git fetch origin {branch}:refs/remotes/origin/{branch}`, or pass --base."
            )
    if default := find("HEAD", *_USUAL_NAMES):
        return default
    # A clone of one branch has its remote's copy too, so this is a repository that stands alone.
    if len(refs) == 1 and (only := next(iter(refs))).startswith("refs/heads/"):
        return only
    raise AftershockError(
        "Cannot tell which branch is the default. Pass --base, or fetch it and run `git remote set-head origin --auto`."
    )
