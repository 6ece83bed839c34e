"""What a client and `aftershock serve` send each other. This is a released contract: add to it, and change nothing.

The docstrings and descriptions here are the text of the OpenAPI document.
"""

from collections.abc import Sequence
from typing import Annotated, Final, Generic, Literal, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct

from aftershock.model.answers.snapshots import Sha256, Snapshot
from aftershock.review.stores import interface
from aftershock.review.stores.interface import Edge, Hop, Id, Key, NodeType, Number, Observation, Position, Time, Unlink

MAX_PAGE: Final = 10_000
MAX_IDS: Final = 10_000
MAX_HOPS: Final = 12
MAX_WALK: Final = 1_000_000
"""The most rows that one question may be about, over all its pages."""
UNREADABLE: Final = (msgspec.DecodeError, UnicodeError, RecursionError)

Ids = Annotated[Sequence[Id], Meta(max_length=MAX_IDS)]
Hops = Annotated[Sequence[Hop], Meta(max_length=MAX_HOPS)]
Limit = Annotated[int, Meta(ge=0, le=MAX_WALK, description="How many are wanted, over all pages.")]
PageSize = Annotated[int, Meta(ge=1, le=MAX_PAGE)]
Cursor = Annotated[str, Meta(max_length=200, description="The `next` of the page before. Keep the rest the same.")]
_Hex = Annotated[str, Meta(max_length=64, pattern="^[0-9a-f]*$")]
_T = TypeVar("_T")

Code = Literal[
    "unauthorized",
    "forbidden",
    "not_found",
    "no_artifact",
    "too_large",
    "invalid",
    "conflict",
    "collision",
    "unavailable",
    "internal",
]


def encoded(body: object) -> tuple[bytes, str]:
    """With its media type. Bytes travel as they are, and anything else as JSON."""
    if isinstance(body, bytes):
        return body, "application/octet-stream"
    return msgspec.json.encode(body), "application/json"


class Problem(Struct):
    """Why a request was refused."""

    code: Code
    message: str


class Done(Struct):
    ok: bool = True


class Page(Struct, Generic[_T]):
    items: list[_T]
    next: Annotated[str | None, Meta(description="Null on the last page. Else send it as `after`.")]


class Node(Struct, gc=False):
    """A file, a review, a finding, a rule or an author."""

    type: NodeType
    key: Key
    data: Raw
    id: Annotated[Id | None, Meta(description="It follows from the type and the key, so a writer may omit it.")] = None
    revision: Annotated[Number, Meta(description="How often it has been written; 0 for a new one.")] = 0
    updated: Time = 0

    @staticmethod
    def of(node: interface.Node) -> "Node":
        return Node(node.type, node.key, Raw(node.data), node.id, node.revision, node.updated)

    def received(self) -> interface.Node:
        id = self.id or interface.node_id(self.type, self.key)
        return interface.Node(id, self.type, self.key, bytes(self.data).decode(), self.revision, self.updated)


class Step(Struct, gc=False):
    """An edge, and the node at its far end."""

    edge: Edge
    node: Node


class GetRequest(Struct, forbid_unknown_fields=True):
    ids: Ids


class Nodes(Struct):
    nodes: list[Node]


class ListRequest(Struct, forbid_unknown_fields=True):
    type: NodeType
    page_size: PageSize = MAX_PAGE
    after: Cursor = ""
    prefix: Annotated[str, Meta(pattern="^[0-9a-f]{0,12}$", description="How the hex digits of the id start.")] = ""


class FollowRequest(Struct, forbid_unknown_fields=True):
    ids: Ids
    hops: Hops
    limit: Limit
    page_size: PageSize = MAX_PAGE
    after: Cursor = ""


class CountRequest(Struct, forbid_unknown_fields=True):
    ids: Ids
    hops: Hops


class Counts(Struct):
    counts: Annotated[list[dict[str, int]], Meta(description="For each hop, the edges by node. Zeros are left out.")]


class ObservationsRequest(Struct, forbid_unknown_fields=True):
    node: Id
    limit: Limit
    page_size: PageSize = MAX_PAGE
    after: Cursor = ""


class ContentsRequest(Struct, forbid_unknown_fields=True):
    page_size: Annotated[PageSize, Meta(description="For each of the three lists.")] = MAX_PAGE
    after: Position | None = None


class Contents(Struct):
    nodes: list[Node]
    edges: list[Edge]
    observations: list[Observation]
    next: Annotated[Position | None, Meta(description="Null on the last page. Else send it as `after`.")]


class Batch(Struct, forbid_unknown_fields=True):
    """Changes that happen together or not at all: ensure, put, unlink, link, observe, delete, and then prune."""

    ensure: Annotated[list[Node], Meta(description="Added unless they are there.")] = []
    put: Annotated[list[Node], Meta(description="Added or replaced, if each is still at its `revision`.")] = []
    unlink: Annotated[list[Unlink], Meta(description="All the edges of a relation that leave a node go.")] = []
    link: Annotated[list[Edge], Meta(description="Added, or given a new weight. Both ends must exist.")] = []
    observe: Annotated[list[Observation], Meta(description="Added unless the source has said the same.")] = []
    delete: Annotated[list[Id], Meta(description="Nodes that go, with their edges and observations.")] = []
    prune: Annotated[list[Id], Meta(description="Nodes that go if they have no edge and no observation.")] = []

    @staticmethod
    def of(batch: interface.Batch) -> "Batch":
        ensure, put = ([*map(Node.of, nodes)] for nodes in (batch.ensure, batch.put))
        observe = [it.as_stored() for it in batch.observe]
        return Batch(ensure, put, batch.unlink, batch.link, observe, batch.delete, batch.prune)


class SnapshotsRequest(Struct, forbid_unknown_fields=True):
    pr: Number | None = None
    sha: Annotated[_Hex, Meta(description="How the `id`, the `evidence` or the `commit` starts.")] = ""
    page_size: PageSize = MAX_PAGE
    after: Annotated[tuple[Number, _Hex] | None, Meta(description="The `created` and `id` of the last one read.")] = (
        None
    )


class Snapshots(Struct):
    snapshots: list[Snapshot]


class SnapshotIds(Struct, forbid_unknown_fields=True):
    ids: Annotated[Sequence[Sha256], Meta(max_length=MAX_IDS)]


class Artifact(Struct):
    sha256: Sha256


class UnusedRequest(Struct, forbid_unknown_fields=True):
    page_size: PageSize = MAX_PAGE
    after: Annotated[_Hex, Meta(description="The last hash that was read.")] = ""


class Unused(Struct):
    sizes: Annotated[dict[str, int], Meta(description="The bytes of each, by its hash.")]


class Deleted(Struct):
    deleted: bool
