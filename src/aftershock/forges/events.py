"""What a CI's variables say about the change that a job is for."""

import os
import re
from pathlib import Path
from typing import Final

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from aftershock.model.answers.publishing import ForgeName
from aftershock.support.environment import setting

_COMMIT: Final = re.compile(r"(?!0+$)(?:[0-9a-f]{40}|[0-9a-f]{64})")


class Event(Struct, frozen=True, kw_only=True):
    """What is not known is None."""

    forge: ForgeName
    number: int | None = None
    author: str | None = None
    source: str | None = None
    """The tip of the source branch."""
    queued: str | None = None
    """The commit that a merge queue or train tests, with the changes ahead of this one."""
    target: str | None = None
    """The branch whose tip is the base."""
    base: str | None = None
    """The base if there is no `target`, or if its tip cannot be had or holds the change already."""
    parent: str | None = None
    """In a fork's pipeline, the path of the project that has the target branch."""
    opened: tuple[int, ...] = ()
    """In a branch's pipeline, the project's open merge requests from that branch."""


class _End(Struct):
    ref: str | None = None
    sha: str | None = None


class _User(Struct):
    login: str | None = None


class _PullRequest(Struct):
    number: int | None = None
    user: _User | None = None
    base: _End = field(default_factory=_End)
    head: _End = field(default_factory=_End)


class _MergeGroup(Struct):
    base_sha: str | None = None
    head_sha: str | None = None


class _Repository(Struct):
    default_branch: str | None = None


class _Payload(Struct):
    pull_request: _PullRequest | None = None
    merge_group: _MergeGroup | None = None
    repository: _Repository = field(default_factory=_Repository)
    before: str | None = None


def event_of_ci() -> Event | None:
    if setting("GITHUB_ACTIONS", "GITHUB_EVENT_NAME"):
        return _of_github()
    if setting("GITLAB_CI", "CI_MERGE_REQUEST_IID"):
        return _of_gitlab()
    return None


def commit_id(text: str | None) -> str | None:
    """Only a whole id is passed to git."""
    return text if text and _COMMIT.fullmatch(text) else None


def _of_gitlab() -> Event:
    def about(name: str) -> str | None:
        return setting(f"CI_MERGE_REQUEST_{name}")

    checked_out = commit_id(os.getenv("CI_COMMIT_SHA"))
    number = _number(about("IID"))
    if number is None:
        branch, default = os.getenv("CI_COMMIT_BRANCH"), setting("CI_DEFAULT_BRANCH")
        push = _of_push("GitLab", checked_out, os.getenv("CI_COMMIT_BEFORE_SHA"), branch, default)
        own = f"{os.getenv('CI_PROJECT_PATH')}!"
        numbers = (_number(it.removeprefix(own)) for it in os.getenv("CI_OPEN_MERGE_REQUESTS", "").split(","))
        return replace(push, opened=tuple(filter(None, numbers)))
    merged_into = commit_id(about("TARGET_BRANCH_SHA"))  # set only when the checkout is a merged result
    source = commit_id(about("SOURCE_BRANCH_SHA")) or checked_out
    is_fork = about("PROJECT_ID") != os.getenv("CI_PROJECT_ID", about("PROJECT_ID"))
    if about("EVENT_TYPE") == "merge_train" and merged_into:
        return Event(forge="GitLab", number=number, source=source, queued=checked_out, base=merged_into)
    return Event(
        forge="GitLab",
        number=number,
        source=source,
        target=about("TARGET_BRANCH_NAME"),
        base=merged_into or commit_id(about("DIFF_BASE_SHA")),
        parent=about("PROJECT_PATH") if is_fork else None,
    )


def _of_github() -> Event:
    payload, ref = _payload(), os.getenv("GITHUB_REF", "")
    if queue := payload.merge_group:
        return Event(forge="GitHub", queued=commit_id(queue.head_sha), base=commit_id(queue.base_sha))
    request = payload.pull_request or _PullRequest()
    number = request.number or _number(ref.split("/")[2] if ref.startswith("refs/pull/") else None)
    if number is None:
        branch, default = ref.removeprefix("refs/heads/"), payload.repository.default_branch
        return _of_push("GitHub", commit_id(os.getenv("GITHUB_SHA")), payload.before, branch, default)
    return Event(
        forge="GitHub",
        number=number,
        author=request.user.login if request.user else None,
        source=commit_id(request.head.sha),
        target=request.base.ref or setting("GITHUB_BASE_REF"),
        base=commit_id(request.base.sha),
    )


def _of_push(forge: ForgeName, head: str | None, before: str | None, branch: str | None, default: str | None) -> Event:
    """A push to the default branch is judged against what was there, and any other against that branch."""
    if branch == default and commit_id(before):
        return Event(forge=forge, source=head, base=before)
    return Event(forge=forge, source=head, target=default)


def _payload() -> _Payload:
    """GitHub may leave it empty, so all that it holds can be found in another way."""
    try:
        return msgspec.json.decode(Path(os.getenv("GITHUB_EVENT_PATH", "")).read_bytes(), type=_Payload)
    except (OSError, ValueError):
        return _Payload()


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() else None
