"""The client of `aftershock serve`. What is over one of the server's limits is asked for in parts."""

import hashlib
import re
import time
from collections.abc import Collection, Sequence
from functools import partial
from typing import Final, TypeVar

import msgspec
from msgspec.structs import replace

from aftershock.model.answers.memory import Forbidden, MemoryUnavailable, Outage
from aftershock.model.answers.snapshots import Snapshot
from aftershock.model.errors import AftershockError
from aftershock.review.stores import interface, settings, wire
from aftershock.review.stores.interface import Batch, Conflict, Edge, Hop, Node, NodeType, Observation, Page, Position
from aftershock.review.stores.submission import Answer, Submission
from aftershock.support import clock, telemetry, web
from aftershock.support.environment import is_on, setting

_T = TypeVar("_T")
_Paged = wire.ListRequest | wire.FollowRequest | wire.ObservationsRequest
_is_id = re.compile(interface.ID_PATTERN).fullmatch

_CHECK_THE_ADDRESS: Final = "Check that AFTERSHOCK_STORE_URL is the address of `aftershock serve`"
_WRITES: Final = ("/write", "/record", "/put", "/delete")
_FIXES: Final = {
    401: "Check AFTERSHOCK_STORE_TOKEN.",
    403: "Set AFTERSHOCK_STORE_TOKEN to a token that may.",
    413: "A proxy may have a limit of its own.",
    422: "If the server is of an older release, upgrade it.",
}


def connect(url: str, *, write: bool) -> interface.Connection:
    """Nothing is sent before the first question."""
    if not (token := setting("AFTERSHOCK_STORE_TOKEN")):
        raise MemoryUnavailable("AFTERSHOCK_STORE_URL names a server and AFTERSHOCK_STORE_TOKEN is not set. Set both.")
    wait = settings.timeout()
    try:
        client = web.Client("The memory server", url, token, timeout=wait + 1, patience=wait)
    except AftershockError as error:
        raise MemoryUnavailable(f"{error} Check AFTERSHOCK_STORE_URL and AFTERSHOCK_STORE_TOKEN.") from error
    host = client.url.host
    if client.url.scheme == "http" and not web.is_loopback(host) and not is_on("AFTERSHOCK_STORE_ALLOW_HTTP"):
        client.close()
        raise MemoryUnavailable(
            f"Over http:// the token would travel to {host} unencrypted, so nothing was sent. "
            "Use https://, or on a network that you trust set AFTERSHOCK_STORE_ALLOW_HTTP=1."
        )
    return interface.Connection(
        partial(_Graph, client, wait),
        partial(_Snapshots, client, wait),
        partial(_Artifacts, client, wait),
        client.close,
    )


class _NoArtifact(Exception):
    pass


class _Caller:
    """Sends one repository's requests. Every route can be sent twice, so any failure that may pass is retried."""

    def __init__(self, client: web.Client, wait: float, repository: str) -> None:
        self._client, self._wait, self._repository = client, wait, repository
        self._was_repeated = False
        """Whether the last request was sent more than once."""

    def _call(self, path: str, request: object, kind: type[_T]) -> _T:
        try:
            return msgspec.json.decode(self._send(path, request), type=kind)
        except wire.UNREADABLE as error:
            message = f"The answer to {path} is not the memory server's. {_CHECK_THE_ADDRESS}."
            raise MemoryUnavailable(message) from error

    def _send(self, path: str, request: object) -> bytes:
        self._was_repeated = False
        content, media_type = wire.encoded(request)
        send = partial(
            self._client.send,
            "POST",
            path,
            params={"repository": self._repository},
            content=content,
            headers={"Content-Type": media_type, "Accept": "*/*", **telemetry.carried()},
            before_retry=lambda: setattr(self, "_was_repeated", True),
        )
        doubt = interface.IN_DOUBT if path.endswith(_WRITES) else ""
        try:
            return clock.until(time.monotonic() + self._wait, send).content
        except TimeoutError as error:
            raise Outage(
                f"The memory server did not answer in {self._wait:g} s. "
                f"Check the server, or raise AFTERSHOCK_STORE_TIMEOUT.{doubt}"
            ) from error
        except web.WebError as error:
            raise _translated(error, doubt if error.is_passing and error.was_sent else "") from error


def _translated(error: web.WebError, doubt: str) -> Exception:
    match error.body:
        case {"code": "conflict"}:
            return Conflict()
        case {"code": "collision"}:
            return interface.Collision()
        case {"code": "no_artifact"}:
            return _NoArtifact()
        case {"code": "unavailable"}:
            return Outage(f"{error} Try again later.{doubt}")
    state = "is running" if error.is_passing else "is not of an older release"
    fix = _FIXES.get(error.status or 0, f"{_CHECK_THE_ADDRESS}, and that it {state}.")
    kind = Outage if error.is_outage else Forbidden if error.status == 403 else MemoryUnavailable
    return kind(f"{error} {fix}{doubt}")


class _Graph(_Caller, interface.GraphStore):
    max_items = wire.MAX_PAGE
    takes_reviews = True

    def get(self, ids: Collection[str]) -> dict[str, Node]:
        answers = (self._call("/v1/graph/get", wire.GetRequest(part), wire.Nodes) for part in _parts(ids))
        return {node.id: node for answer in answers for node in map(wire.Node.received, answer.nodes)}

    def all(self, type: NodeType, prefix: str = "") -> list[Node]:
        request = wire.ListRequest(type, wire.MAX_PAGE, prefix=prefix)
        return [node.received() for node in self._pages("/v1/graph/list", request, wire.Page[wire.Node])]

    def follow(self, ids: Collection[str], hops: Sequence[Hop], limit: int) -> list[tuple[Edge, Node]]:
        steps: list[wire.Step] = []
        for part in _parts(ids):
            request = wire.FollowRequest(part, hops, min(limit, wire.MAX_WALK), wire.MAX_PAGE)
            steps += self._pages("/v1/graph/follow", request, wire.Page[wire.Step], limit)
        return interface.heaviest(((step.edge, step.node.received()) for step in steps), limit)

    def count(self, ids: Collection[str], hops: Sequence[Hop]) -> list[dict[str, int]]:
        counts: list[dict[str, int]] = [{} for _ in hops]
        for part in _parts(ids):
            answer = self._call("/v1/graph/count", wire.CountRequest(part, hops), wire.Counts)
            for counted, more in zip(counts, answer.counts, strict=False):
                counted.update(more)
        return counts

    def observations(self, id: str, limit: int) -> list[Observation]:
        request = wire.ObservationsRequest(id, min(limit, wire.MAX_WALK), wire.MAX_PAGE)
        found = self._pages("/v1/graph/observations", request, wire.Page[Observation], limit) if _is_id(id) else []
        return sorted(found, key=lambda it: (-it.created, it.content, it.source))[:limit]

    def page(self, after: Position, limit: int) -> Page:
        page = self._call("/v1/graph/contents", wire.ContentsRequest(min(limit, wire.MAX_PAGE), after), wire.Contents)
        return Page([node.received() for node in page.nodes], page.edges, page.observations, page.next)

    def write(self, batch: Batch) -> None:
        try:
            self._call("/v1/graph/write", wire.Batch.of(batch), wire.Done)
        except Conflict:
            if not (self._was_repeated and batch.has_landed(self.get([node.id for node in batch.put]))):
                raise

    def submit(self, submission: Submission) -> Answer:
        try:
            return self._call("/v1/graph/record", submission, Answer)
        except Conflict:
            return Answer()
        except MemoryUnavailable as error:
            # An older server lacks the route or a field. A batch may be smaller than the excerpt.
            if isinstance(error.__cause__, web.WebError) and error.__cause__.status in (404, 413, 422):
                return Answer()
            raise

    def purge(self) -> None:
        self._call("/v1/graph/purge", b"", wire.Done)

    def _pages(self, path: str, request: _Paged, kind: type[wire.Page[_T]], wanted: int = 0) -> list[_T]:
        """The items of all pages. It fails if more were `wanted` than the server gives, and there may be more."""
        items = (page := self._call(path, request, kind)).items
        while page.next is not None:
            if page.next <= request.after:
                raise MemoryUnavailable("The server gave the same page again. Check for a cache in front of it.")
            page = self._call(path, request := replace(request, after=page.next), kind)
            items += page.items
        if wanted > wire.MAX_WALK <= len(items):
            raise MemoryUnavailable(
                f"The answer has more than the {wire.MAX_WALK:,} rows that the server gives. "
                "Set AFTERSHOCK_STORE_URL to its database instead."
            )
        return items


def _parts(ids: Collection[str]) -> list[Sequence[str]]:
    """What is not shaped like an id names nothing, and the server would refuse it."""
    return interface.batched(sorted(filter(_is_id, set(ids))), wire.MAX_IDS)


class _Snapshots(_Caller):
    def put(self, snapshot: Snapshot) -> None:
        self._call("/v1/snapshots/put", snapshot, wire.Done)

    def page(
        self, limit: int, *, pr: int | None = None, sha: str = "", after: tuple[int, str] | None = None
    ) -> list[Snapshot]:
        return self._call("/v1/snapshots/list", wire.SnapshotsRequest(pr, sha, limit, after), wire.Snapshots).snapshots

    def delete(self, ids: Collection[str]) -> None:
        for part in interface.batched(sorted(set(ids)), wire.MAX_IDS):
            self._call("/v1/snapshots/delete", wire.SnapshotIds(part), wire.Done)


class _Artifacts(_Caller):
    def put(self, content: bytes) -> str:
        self._call("/v1/artifacts/put", content, wire.Artifact)
        return hashlib.sha256(content).hexdigest()

    def get(self, sha256: str) -> bytes | None:
        try:
            return interface.verified(self._send("/v1/artifacts/get", wire.Artifact(sha256)), sha256)
        except _NoArtifact:
            return None

    def unused(self, limit: int, *, after: str = "") -> dict[str, int]:
        return self._call("/v1/artifacts/unused", wire.UnusedRequest(limit, after), wire.Unused).sizes

    def delete(self, sha256: str) -> bool:
        return self._call("/v1/artifacts/delete", wire.Artifact(sha256), wire.Deleted).deleted
