"""The merge request that a run is for, and what was posted on it."""

from typing import Literal

from msgspec import Struct

ForgeName = Literal["GitLab", "GitHub"]


class MergeRequest(Struct, frozen=True, kw_only=True):
    """What a run is to check. A branch's pipeline and GitHub's merge queue have a change, but no number."""

    forge: ForgeName | None = None
    number: int | None = None
    author: str | None = None
    base: str | None = None
    """For `check`. None leaves the choice to it."""
    head: str = "HEAD"
    """For `check`: the source branch's tip, or the commit that a merge queue or train is about to merge."""
    source: str = ""
    """The source branch's tip. Once the forge has another, this run is outdated."""
    target: str | None = None
    """The branch whose tip is the base. Once the forge has another, this run is outdated too."""
    test_merge: str | None = None
    """The checked-out commit, if it merges the head into its target. Coverage from this job is of that commit."""


class Write(Struct, frozen=True):
    """A request that changes something on the forge."""

    method: str
    url: str
    body: dict[str, object] | None = None


class Published(Struct, frozen=True, kw_only=True):
    comment: Literal["created", "updated", "unchanged", "outdated", "failed", "none"]
    """What became of the comment. `none` is for a run that has no merge request."""
    url: str = ""
    label: str = ""
    """The label, if it is now set."""
    author: str | None = None
    """Of the merge request."""
    problems: tuple[str, ...] = ()
    """What could not be done, each as a cause and a fix."""
    writes: tuple[Write, ...] = ()
    """What was sent; in a dry run, what would be."""
