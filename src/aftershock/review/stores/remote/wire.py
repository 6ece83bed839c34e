"""What a client and `aftershock serve` send each other. This is a released contract: add to it, and change nothing.

The docstrings and descriptions here are the text of the OpenAPI document.
"""

from typing import Annotated, Final, Generic, Literal, TypeVar, get_args

from msgspec import Meta, Raw, Struct

from aftershock.model.answers.snapshots import Sha256, Snapshot
from aftershock.review.stores import graph
from aftershock.review.stores.graph import NodeType, Relation

MAX_PAGE: Final = 10_000
MAX_IDS: Final = 10_000
MAX_HOPS: Final = 12
MAX_WALK: Final = 1_000_000
"""The most rows that one question may be about, over all its pages."""
MAX_NUMBER: Final = 2**53
ID_PATTERN: Final = f"^({'|'.join(get_args(NodeType))}):[0-9a-f]{{12}}$"
NO_NUL: Final = r"^[^\x00]*$"

Id = Annotated[str, Meta(pattern=ID_PATTERN)]
Ids = Annotated[list[Id], Meta(max_length=MAX_IDS)]
Number = Annotated[int, Meta(ge=0, le=MAX_NUMBER)]
Time = Annotated[Number, Meta(description="Milliseconds since 1970.")]
Limit = Annotated[int, Meta(ge=0, le=MAX_WALK, description="How many are wanted, over all pages.")]
PageSize = Annotated[int, Meta(ge=1, le=MAX_PAGE)]
Cursor = Annotated[str, Meta(max_length=200, description="The `next` of the page before. Keep the rest the same.")]
_Text = Annotated[str, Meta(max_length=20_000, pattern=NO_NUL)]
# With the other columns of its key, a label must fit into a row of PostgreSQL's index.
_Label = Annotated[str, Meta(max_length=80, pattern=NO_NUL)]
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
    key: _Text
    data: Raw
    id: Annotated[Id | None, Meta(description="It follows from the type and the key, so a writer may omit it.")] = None
    revision: Annotated[Number, Meta(description="How often it has been written; 0 for a new one.")] = 0
    updated: Time = 0


class Edge(Struct, gc=False):
    source: Id
    relation: Relation
    target: Id
    weight: Number = 0


class Observation(Struct, gc=False):
    """A line of a node's history, cut to 500 characters. It is never edited."""

    node: Id
    source: Annotated[_Label, Meta(description="Who says so, such as `review`.")]
    kind: Annotated[_Label, Meta(description="Such as `history`.")]
    content: str
    created: Time = 0


class Hop(Struct, forbid_unknown_fields=True):
    """A way to leave a node: `out` from an edge's source to its target, `in` the other way."""

    relation: Relation
    direction: Literal["out", "in"]
    min_weight: Number = 0


Hops = Annotated[list[Hop], Meta(max_length=MAX_HOPS)]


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


class Position(Struct, forbid_unknown_fields=True):
    """The keys of the last node, edge and observation that were read. Send it back as it came."""

    node: _Text = ""
    edge: tuple[_Text, _Text, _Text] = ("", "", "")
    observation: tuple[_Text, _Text, _Text] = ("", "", "")


class ContentsRequest(Struct, forbid_unknown_fields=True):
    page_size: Annotated[PageSize, Meta(description="For each of the three lists.")] = MAX_PAGE
    after: Position | None = None


class Contents(Struct):
    nodes: list[Node]
    edges: list[Edge]
    observations: list[Observation]
    next: Annotated[Position | None, Meta(description="Null on the last page. Else send it as `after`.")]


class Unlink(Struct, gc=False):
    source: Id
    relation: Relation


class Batch(Struct, forbid_unknown_fields=True):
    """Changes that happen together or not at all: ensure, put, unlink, link, observe, delete, and then prune."""

    ensure: Annotated[list[Node], Meta(description="Added unless they are there.")] = []
    put: Annotated[list[Node], Meta(description="Added or replaced, if each is still at its `revision`.")] = []
    unlink: Annotated[list[Unlink], Meta(description="All the edges of a relation that leave a node go.")] = []
    link: Annotated[list[Edge], Meta(description="Added, or given a new weight. Both ends must exist.")] = []
    observe: Annotated[list[Observation], Meta(description="Added unless the source has said the same.")] = []
    delete: Annotated[list[Id], Meta(description="Nodes that go, with their edges and observations.")] = []
    prune: Annotated[list[Id], Meta(description="Nodes that go if they have no edge and no observation.")] = []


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
    ids: Annotated[list[Sha256], Meta(max_length=MAX_IDS)]


class Artifact(Struct):
    sha256: Sha256


class UnusedRequest(Struct, forbid_unknown_fields=True):
    page_size: PageSize = MAX_PAGE
    after: Annotated[_Hex, Meta(description="The last hash that was read.")] = ""


class Unused(Struct):
    sizes: Annotated[dict[str, int], Meta(description="The bytes of each, by its hash.")]


class Deleted(Struct):
    deleted: bool


def sent_node(it: graph.Node) -> Node:
    return Node(it.type, it.key, Raw(it.data), it.id, it.revision, it.updated)


def sent_edge(it: graph.Edge) -> Edge:
    return Edge(it.source, it.relation, it.target, it.weight)


def sent_observation(it: graph.Observation) -> Observation:
    return Observation(it.node, it.source, it.kind, graph.storable(it.content), it.created)


def received_node(it: Node) -> graph.Node:
    id = it.id or graph.node_id(it.type, it.key)
    return graph.Node(id, it.type, it.key, bytes(it.data).decode(), it.revision, it.updated)


def received_edge(it: Edge) -> graph.Edge:
    return graph.Edge(it.source, it.relation, it.target, it.weight)


def received_observation(it: Observation) -> graph.Observation:
    return graph.Observation(it.node, it.source, it.kind, it.content, it.created)
