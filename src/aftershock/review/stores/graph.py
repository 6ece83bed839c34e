"""Nodes, edges and observations, and the `GraphStore` that keeps them.

Each method of a store is one round trip, and a write is one batch that was worked out beforehand, so a store needs
no interactive transaction. Writers that race are told apart by the revisions of the nodes that they replace.
"""

import hashlib
from collections.abc import Collection, Sequence
from typing import Final, Literal, Protocol

from msgspec import Struct

from aftershock.model.errors import AftershockError

NodeType = Literal["FILE", "REVIEW", "FINDING", "RULE", "AUTHOR"]
Relation = Literal["IMPORTS", "FOUND_IN", "VIOLATES", "PRODUCED", "TOUCHED", "AUTHORED"]

ENDS: Final[dict[Relation, tuple[NodeType, NodeType]]] = {
    "IMPORTS": ("FILE", "FILE"),
    "FOUND_IN": ("FINDING", "FILE"),
    "VIOLATES": ("FINDING", "RULE"),
    "PRODUCED": ("REVIEW", "FINDING"),
    "TOUCHED": ("REVIEW", "FILE"),
    "AUTHORED": ("AUTHOR", "REVIEW"),
}
MAX_TEXT: Final = 500
MAX_SOURCE: Final = 64


def node_id(type: NodeType, key: str) -> str:
    return f"{type}:{hashlib.sha256(f'{type}:{key}'.encode()).hexdigest()[:12]}"


def storable(text: str) -> str:
    """Text that any database takes: a path need not be UTF-8, and PostgreSQL refuses NUL."""
    return text.encode("utf-8", "backslashreplace").decode().replace("\0", "\\x00")


def normalised(text: str) -> str:
    """One line, with single spaces, of a bounded length."""
    line = " ".join(storable(text).split())
    return line if len(line) <= MAX_TEXT else line[: MAX_TEXT - 1] + "…"


class Node(Struct, frozen=True, gc=False):
    id: str
    type: NodeType
    key: str
    """What the id is the hash of."""
    data: str = "{}"
    """A JSON object, as `records` describes it."""
    revision: int = 0
    """How often it has been written; 0 for one that is not stored yet."""
    updated: int = 0
    """Milliseconds since 1970."""


class Edge(Struct, frozen=True, gc=False):
    source: str
    relation: Relation
    target: str
    weight: int = 0
    """The heaviest are followed first."""

    @property
    def id(self) -> str:
        return hashlib.sha256(f"{self.source}\x1f{self.relation}\x1f{self.target}".encode()).hexdigest()


class Observation(Struct, frozen=True, gc=False):
    node: str
    source: str
    kind: str
    content: str
    created: int = 0


def as_stored(it: Observation) -> Observation:
    """Its source and content are part of a key, and PostgreSQL bounds the size of a key."""
    return Observation(it.node, storable(it.source)[:MAX_SOURCE], storable(it.kind), normalised(it.content), it.created)


class Hop(Struct, frozen=True):
    """A way to leave a node."""

    relation: Relation
    direction: Literal["out", "in"]
    min_weight: int = 0

    def leaves(self, id: str) -> bool:
        """Whether such a node can have such an edge."""
        return id.partition(":")[0] == ENDS[self.relation][self.direction == "in"]


class Batch(Struct):
    """Changes that happen together or not at all, in the order of these fields."""

    ensure: list[Node] = []
    """Added unless they are there."""
    put: list[Node] = []
    """Added or replaced, provided that each is still at the revision that it carries."""
    unlink: list[tuple[Relation, str]] = []
    """All the edges of a relation that leave a node go."""
    link: list[Edge] = []
    """Added, or given a new weight."""
    observe: list[Observation] = []
    """Normalised, and added unless the node has the same words from the same source."""
    delete: list[str] = []
    """Nodes that go, with their edges and observations."""
    prune: list[str] = []
    """Nodes that go if they have no edge and no observation."""


class Contents(Struct, frozen=True):
    nodes: list[Node]
    edges: list[Edge]
    observations: list[Observation]


class Position(Struct, frozen=True):
    """The keys of the last node, edge and observation that have been read. The default is the start."""

    node: str = ""
    edge: tuple[str, str, str] = ("", "", "")
    observation: tuple[str, str, str] = ("", "", "")

    def past(self, read: Contents) -> "Position":
        return Position(
            next((it.id for it in read.nodes[-1:]), self.node),
            next(((it.source, it.relation, it.target) for it in read.edges[-1:]), self.edge),
            next(((it.node, it.source, it.content) for it in read.observations[-1:]), self.observation),
        )


class Page(Struct, frozen=True):
    contents: Contents
    next: Position | None
    """None after the last page."""


class Conflict(Exception):
    """Another writer changed what a batch was worked out from. Read again, and work it out anew."""


class Collision(AftershockError):
    def __init__(self) -> None:
        super().__init__("Two different things in memory have the same id, so nothing was stored. Please report this.")


class GraphStore(Protocol):
    """One repository's graph. Any method may raise `MemoryUnavailable`."""

    @property
    def max_items(self) -> int:
        """How large a page, or a part of an import, should be at most."""

    def get(self, ids: Collection[str]) -> dict[str, Node]:
        """Those that exist."""

    def all(self, type: NodeType, prefix: str = "") -> list[Node]:
        """By id. With a `prefix`, those whose hex digits start so."""

    def follow(self, ids: Collection[str], hops: Sequence[Hop], limit: int) -> list[tuple[Edge, Node]]:
        """The heaviest edges of all that leave these nodes, each with its far end. Ties go by the far end's id."""

    def count(self, ids: Collection[str], hops: Sequence[Hop]) -> list[dict[str, int]]:
        """For each hop, how many edges leave each node that has any."""

    def observations(self, id: str, limit: int) -> list[Observation]:
        """The newest first."""

    def page(self, after: Position, limit: int) -> Page:
        """The next `limit` nodes, edges and observations, each in the order of its key, all as of one moment."""

    def contents(self) -> Contents:
        """Everything, a round trip for each page: `paging.contents(self)`."""

    def write(self, batch: Batch) -> None:
        """Durable once it returns. Raises `Conflict` or `Collision`, and has then changed nothing."""

    def purge(self) -> None:
        """Leave no copy of what has been deleted."""
