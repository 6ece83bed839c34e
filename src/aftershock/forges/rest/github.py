"""A pull request in GitHub's REST API."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Final
from urllib.parse import quote

import httpx
from msgspec import Struct

from aftershock.forges.rest.forge import Comment, Forge, Guard, State
from aftershock.support.web import WebError

_WORKFLOW: Final = "github-actions[bot]"


class _User(Struct):
    login: str


class _End(Struct):
    ref: str = ""
    sha: str = ""


class _Label(Struct):
    name: str


class _PullRequest(Struct):
    base: _End
    head: _End
    user: _User | None = None
    labels: tuple[_Label, ...] = ()
    html_url: str = ""


class _Comment(Struct):
    id: int
    body: str | None = None
    user: _User | None = None


class GitHub(Forge):
    MOST_CHARACTERS = 65_536
    EDIT_METHOD = "PATCH"
    ANCHOR = "#issuecomment-"
    PERMISSION = (
        "Pass the token as GITHUB_TOKEN, and give the job the permissions `pull-requests: write` and, to create a"
        " label, `issues: write`. On a pull request from a fork or from Dependabot the token is always read-only: read"
        " the report in the job's summary."
    )

    @property
    def _issue(self) -> str:
        return f"{self.address.route}/issues/{self._number}"

    def state(self) -> State:
        found = self._get(f"{self.address.route}/pulls/{self._number}", _PullRequest)
        return State(
            head=found.head.sha,
            target=found.base.ref,
            base=found.base.sha,
            author=found.user.login if found.user else None,
            labels=tuple(label.name for label in found.labels),
            url=found.html_url,
        )

    def comments(self) -> Iterator[Comment]:
        for comment in self._pages(f"{self._issue}/comments?per_page=100", list[_Comment]):
            if comment.user:
                yield Comment(comment.id, comment.user.login, comment.body or "")

    def is_ours(self, comment: Comment) -> bool:
        if self._person:
            return comment.author == self._person
        return comment.author.endswith("[bot]") and comment.author == self._app

    @cached_property
    def _person(self) -> str | None:
        """None for an app's token, such as a workflow's, which may not ask."""
        try:
            return self._get("/user", _User).login
        except WebError as error:
            if error.status != 403 or error.limited:
                raise
            return None

    @cached_property
    def _app(self) -> str:
        """Only GraphQL tells an app its own name."""
        if self.dry_run:  # which sends no POST at all
            return _WORKFLOW
        url = self.address.api.removesuffix("/v3") + "/graphql"
        try:
            answer = self._client.json("POST", url, json={"query": "{viewer{login}}"}, repeatable=True)
            return f"{answer['data']['viewer']['login'].removesuffix('[bot]')}[bot]"
        except WebError as error:
            if error.is_passing:  # a guess would double another app's comment
                raise
            return _WORKFLOW
        except (LookupError, TypeError, AttributeError):
            return _WORKFLOW

    def _comment_route(self, id: int | None = None) -> str:
        return f"{self._issue}/comments" if id is None else f"{self.address.route}/issues/comments/{id}"

    def relabel(self, add: str, remove: Sequence[str], guard: Guard) -> None:
        self._write("POST", f"{self._issue}/labels", {"labels": [add]}, guard)
        for label in remove:
            self._write("DELETE", f"{self._issue}/labels/{quote(label, safe='')}", guard=guard, may_be_gone=True)

    def _next_page(self, response: httpx.Response) -> str | None:
        return response.links.get("next", {}).get("url")
