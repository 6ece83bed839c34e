"""What posting needs of a forge. Each has its own module, which knows only routes and shapes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar, Final, TypeVar

import httpx
import msgspec
from msgspec import Struct

from aftershock.forges.address import Address
from aftershock.model.answers.publishing import Write
from aftershock.support.web import Client, WebError

T = TypeVar("T")
Guard = Callable[[], None]
"""Runs before a write is sent again, and raises if it should not be."""

_MOST_PAGES: Final = 200


class State(Struct, frozen=True, kw_only=True):
    """A merge request as the forge has it now."""

    head: str
    target: str
    base: str | None
    """A commit of the target branch, from before the merge."""
    author: str | None
    labels: tuple[str, ...]
    url: str


class Comment(Struct, frozen=True):
    id: int
    author: str
    body: str


class Forge(ABC):
    """One merge request. In a dry run it reads as usual, and only lists its writes."""

    MOST_CHARACTERS: ClassVar[int]
    EDIT_METHOD: ClassVar[str]
    ANCHOR: ClassVar[str]
    """Between the merge request's URL and a comment's id."""
    PERMISSION: ClassVar[str]
    """How to give the token the right to post."""

    def __init__(self, client: Client, address: Address, number: int, *, dry_run: bool = False) -> None:
        self.writes: list[Write] = []
        self._client, self.address, self._number, self.dry_run = client, address, number, dry_run

    @abstractmethod
    def state(self) -> State: ...

    @abstractmethod
    def comments(self) -> Iterator[Comment]: ...

    @abstractmethod
    def is_ours(self, comment: Comment) -> bool:
        """Whether the token's own account wrote it."""

    @abstractmethod
    def _comment_route(self, id: int | None = None) -> str:
        """Of one comment, or of the merge request's list of them."""

    @abstractmethod
    def relabel(self, add: str, remove: Sequence[str], guard: Guard) -> None: ...

    @abstractmethod
    def _next_page(self, response: httpx.Response) -> str | None: ...

    def create(self, body: str, guard: Guard) -> None:
        self._write("POST", self._comment_route(), {"body": body}, guard)

    def edit(self, id: int, body: str, guard: Guard) -> None:
        self._write(self.EDIT_METHOD, self._comment_route(id), {"body": body}, guard)

    def delete(self, id: int) -> None:
        self._write("DELETE", self._comment_route(id), may_be_gone=True)

    def _get(self, path: str, shape: type[T]) -> T:
        return self._shaped(self._client.send("GET", path), shape)

    def _pages(self, path: str, shape: type[list[T]]) -> Iterator[T]:
        """A page may be short or empty, so only the forge's word ends the list."""
        for _ in range(_MOST_PAGES):
            response = self._client.send("GET", path)
            yield from self._shaped(response, shape)
            if (following := self._next_page(response)) is None:
                return
            path = following
        raise WebError(f"{self._client.name} lists more than {_MOST_PAGES} pages of comments.")

    def _shaped(self, response: httpx.Response, shape: type[T]) -> T:
        try:
            return msgspec.convert(self._client.parsed(response), shape)
        except msgspec.ValidationError as error:
            raise WebError(f"{self._client.name} answered in a form that its API does not have: {error}.") from error

    def _write(
        self,
        method: str,
        path: str,
        body: dict[str, object] | None = None,
        guard: Guard | None = None,
        may_be_gone: bool = False,
    ) -> None:
        self.writes.append(Write(method, str(self._client.locate(path)), body))
        if not self.dry_run:
            self._client.send(method, path, json=body, accept=(404,) if may_be_gone else (), before_retry=guard)
