"""A merge request in GitLab's REST API."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import httpx
from msgspec import Struct

from aftershock.forges.duo import session
from aftershock.forges.rest.forge import Comment, Forge, Guard, State


class _User(Struct):
    username: str


class _DiffRefs(Struct):
    base_sha: str | None = None
    head_sha: str | None = None


class _MergeRequest(Struct):
    target_branch: str = ""
    sha: str | None = None
    diff_refs: _DiffRefs | None = None
    author: _User | None = None
    labels: tuple[str, ...] = ()
    web_url: str = ""


class _Note(Struct):
    id: int
    body: str | None = None
    author: _User | None = None
    system: bool = False


class GitLab(Forge):
    MOST_CHARACTERS = 1_000_000
    EDIT_METHOD = "PUT"
    ANCHOR = "#note_"
    PERMISSION = (
        "Set GITLAB_TOKEN to an access token with the `api` scope and the Developer role, as a masked variable that is"
        " not protected. A fork's pipeline gets no such variable, unless a member runs it in the parent project."
    )

    @property
    def _route(self) -> str:
        return f"{self.address.route}/merge_requests/{self._number}"

    @cached_property
    def _us(self) -> str:
        return self._get("/user", _User).username

    def state(self) -> State:
        found = self._get(self._route, _MergeRequest)
        ends = found.diff_refs or _DiffRefs()  # empty just after the merge request is created
        return State(
            head=found.sha or ends.head_sha or "",
            target=found.target_branch,
            base=ends.base_sha,
            author=found.author.username if found.author else None,
            labels=found.labels,
            url=found.web_url,
        )

    def comments(self) -> Iterator[Comment]:
        # Oldest first, so that a note that arrives meanwhile shifts no page.
        for note in self._pages(f"{self._route}/notes?order_by=created_at&sort=asc&per_page=100", list[_Note]):
            if note.author and not note.system:
                yield Comment(note.id, note.author.username, note.body or "")

    def is_ours(self, comment: Comment) -> bool:
        return session.is_own_account(comment.author) if session.is_running() else comment.author == self._us

    def _comment_route(self, id: int | None = None) -> str:
        return f"{self._route}/notes" if id is None else f"{self._route}/notes/{id}"

    def relabel(self, add: str, remove: Sequence[str], guard: Guard) -> None:
        removal = {"remove_labels": ",".join(remove)} if remove else {}
        self._write("PUT", self._route, {"add_labels": add, **removal}, guard)

    def _next_page(self, response: httpx.Response) -> str | None:
        page = response.headers.get("x-next-page")
        return str(response.request.url.copy_set_param("page", page)) if page else None
