"""What every store does, and the values that pass in and out. Any method may raise `MemoryUnavailable`.

Each method is one round trip, and a write is one batch that was worked out beforehand, so a store needs no interactive
transaction. Concurrency control is optimistic: a node carries the revision at which it was read. Only a server, which
is near its database, works `exclusively`.

Edges, observations, hops and positions travel to `aftershock serve` as they are. So they are part of its released
contract, their bounds are checked when it decodes them, and their docstrings are the text of its OpenAPI document.
"""

import hashlib
import random
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Final, Literal, NamedTuple, Protocol, TypeVar, get_args

from msgspec import Meta, Struct
from msgspec.structs import replace

from aftershock.model.answers.memory import MemoryUnavailable, Outage
from aftershock.model.answers.snapshots import Snapshot
from aftershock.model.errors import AftershockError
from aftershock.review.stores.submission import Answer, Submission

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
MAX_NAME: Final = 255
"""Of a repository, in bytes. With an observation, it must fit the 2,704 of a row of PostgreSQL's index."""
MAX_NUMBER: Final = 2**53
UNLIMITED: Final = 2**31 - 1
ID_PATTERN: Final = f"^({'|'.join(get_args(NodeType))}):[0-9a-f]{{12}}$"
NO_NUL: Final = r"^[^\x00]*$"
IN_DOUBT: Final = " The write may or may not have been stored, and it is safe to repeat."
_ATTEMPTS: Final = 50
_LONGEST_PAUSE: Final = 1.0

Id = Annotated[str, Meta(pattern=ID_PATTERN)]
Number = Annotated[int, Meta(ge=0, le=MAX_NUMBER)]
Time = Annotated[Number, Meta(description="Milliseconds since 1970.")]
Key = Annotated[str, Meta(max_length=20_000, pattern=NO_NUL)]
# With the other columns of its key, a label must fit into a row of PostgreSQL's index.
_Label = Annotated[str, Meta(max_length=80, pattern=NO_NUL)]
_T = TypeVar("_T")


def node_id(type: NodeType, key: str) -> str:
    return f"{type}:{hashlib.sha256(f'{type}:{key}'.encode()).hexdigest()[:12]}"


def type_of(id: str) -> str:
    return id.partition(":")[0]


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
    """A JSON object, as `memory.records` describes it."""
    revision: int = 0
    """How often it has been written; 0 for one that is not stored yet."""
    updated: Time = 0


class Edge(Struct, frozen=True, gc=False):
    source: Id
    relation: Relation
    target: Id
    weight: Number = 0

    @property
    def id(self) -> str:
        return hashlib.sha256("\x1f".join(self.key).encode()).hexdigest()

    @property
    def key(self) -> tuple[str, str, str]:
        return self.source, self.relation, self.target

    @property
    def has_right_ends(self) -> bool:
        return (type_of(self.source), type_of(self.target)) == ENDS[self.relation]


class Observation(Struct, frozen=True, gc=False):
    """A line of a node's history, cut to 500 characters. It is never edited."""

    node: Id
    source: Annotated[_Label, Meta(description="Who says so, such as `review`.")]
    kind: Annotated[_Label, Meta(description="Such as `history`.")]
    content: str
    created: Time = 0

    @property
    def key(self) -> tuple[str, str, str]:
        return self.node, self.source, self.content

    def as_stored(self) -> "Observation":
        """Its source and content are part of a key, and PostgreSQL bounds the size of a key."""
        source, kind = storable(self.source)[:MAX_SOURCE], storable(self.kind)
        return Observation(self.node, source, kind, normalised(self.content), self.created)


class Hop(Struct, frozen=True, forbid_unknown_fields=True):
    """A way to leave a node: `out` from an edge's source to its target, `in` the other way."""

    relation: Relation
    direction: Literal["out", "in"]
    min_weight: Number = 0

    def can_leave(self, id: str) -> bool:
        return type_of(id) == ENDS[self.relation][self.direction == "in"]


class Unlink(Struct, frozen=True, gc=False):
    source: Id
    relation: Relation


class Batch(Struct):
    """Changes that happen together or not at all, in the order of these fields. `wire.Batch` describes each."""

    ensure: list[Node] = []
    put: list[Node] = []
    unlink: list[Unlink] = []
    link: list[Edge] = []
    observe: list[Observation] = []
    delete: list[str] = []
    prune: list[str] = []

    def extend(self, other: "Batch") -> None:
        for field in self.__struct_fields__:
            getattr(self, field).extend(getattr(other, field))

    def has_landed(self, stored: Mapping[str, Node]) -> bool:
        """Whether a batch that was sent twice conflicts with itself. If in doubt, no: its writer then reads again."""
        return bool(self.put) and all(stored.get(it.id) == replace(it, revision=it.revision + 1) for it in self.put)


class Contents(Struct, frozen=True):
    nodes: list[Node]
    edges: list[Edge]
    observations: list[Observation]


class Position(Struct, frozen=True, forbid_unknown_fields=True):
    """The keys of the last node, edge and observation that were read. Send it back as it came."""

    node: Key = ""
    edge: tuple[Key, Key, Key] = ("", "", "")
    observation: tuple[Key, Key, Key] = ("", "", "")


class Page(Contents, frozen=True):
    next: Position | None


class Conflict(Exception):
    """Another writer changed what a write was worked out from. Read again, and work it out anew."""


class Collision(AftershockError):
    def __init__(self) -> None:
        super().__init__("Two different things in memory have the same id, so nothing was stored. Please report this.")


class GraphStore(Protocol):
    """One repository's memory."""

    max_items: int
    """How large a page, or a part of an import, should be at most."""
    takes_reviews: bool = False
    """Whether it is worth a `submit`."""

    def get(self, ids: Collection[str]) -> dict[str, Node]:
        """Those that exist."""

    def all(self, type: NodeType, prefix: str = "") -> list[Node]:
        """By id. With a `prefix`, those whose hex digits start so."""

    def follow(self, ids: Collection[str], hops: Sequence[Hop], limit: int) -> list[tuple[Edge, Node]]:
        """Of all the edges that leave these nodes, the `heaviest`, each with its far end."""

    def count(self, ids: Collection[str], hops: Sequence[Hop]) -> list[dict[str, int]]:
        """For each hop, how many edges leave each node that has any."""

    def observations(self, id: str, limit: int) -> list[Observation]:
        """The newest first."""

    def page(self, after: Position, limit: int) -> Page:
        """The next `limit` nodes, edges and observations, each in the order of its key, all as of one moment."""

    def write(self, batch: Batch) -> None:
        """Durable once it returns. Raises `Conflict` or `Collision`, and has then changed nothing."""

    def purge(self) -> None:
        """Leave no copy of what has been deleted."""

    def submit(self, submission: Submission) -> Answer:
        """Have the store record a review itself. An empty answer says that it does not, and has stored nothing."""
        return Answer()

    def exclusively(self, work: "Callable[[GraphStore], _T]") -> _T:
        """Give `work` the store in one transaction that keeps other writers out, or as it is if it has no such thing.

        In that transaction a write is durable only once this returns. One that fails undoes no other.
        """
        return work(self)

    def contents(self) -> Contents:
        """Others may write between two pages. What then lacks a node is left out, so that the whole can be imported."""
        pages = [self.page(Position(), self.max_items)]
        while after := pages[-1].next:
            pages.append(self.page(after, self.max_items))
        nodes = [node for page in pages for node in page.nodes]
        ids = {node.id for node in nodes}
        edges = [edge for page in pages for edge in page.edges if edge.source in ids and edge.target in ids]
        return Contents(nodes, edges, [it for page in pages for it in page.observations if it.node in ids])

    def transact(self, plan: Callable[[Batch], _T]) -> _T:
        """Have `plan` read the store and fill a batch, and write that. If another writer came between, start again."""
        for attempt in range(_ATTEMPTS):
            try:
                result = plan(batch := Batch())
                self.write(batch)
                return result
            except Conflict:
                time.sleep(random.uniform(0, min(0.01 * 2**attempt, _LONGEST_PAUSE)))
        raise Outage(f"Other writers got to memory first {_ATTEMPTS} times, and nothing was stored. Try again.")


class SnapshotStore(Protocol):
    def put(self, snapshot: Snapshot) -> None:
        """One that is there only takes the later `created`. Raises `Conflict` if it lacks one of its artifacts."""

    def page(
        self, limit: int, *, pr: int | None = None, sha: str = "", after: tuple[int, str] | None = None
    ) -> list[Snapshot]:
        """Up to 10,000, the newest first. `sha` is how the id, the evidence or the commit starts, in lower case.

        `after` has the `created` and the `id` of the last on the page before.
        """

    def delete(self, ids: Collection[str]) -> None:
        """Their artifacts stay."""


class ArtifactStore(Protocol):
    """Content-addressed bytes. A writer puts the artifacts, and then the snapshot that refers to them.

    Putting an artifact claims it until that snapshot comes, and only what is neither claimed nor referred to can be
    deleted. So pruning needs no lock against a check that is saving.
    """

    def put(self, content: bytes) -> str:
        """Returns its SHA-256. Raises `Conflict` while the same content is being deleted."""

    def get(self, sha256: str) -> bytes | None:
        """It is `verified`. None for one that was never put, or has been deleted."""

    def unused(self, limit: int, *, after: str = "") -> dict[str, int]:
        """The sizes of up to 10,000 that are neither claimed nor referred to, in the order of their hashes."""

    def delete(self, sha256: str) -> bool:
        """Only if it is still unused. Returns whether it was."""


class Connection(NamedTuple):
    """To a store that many repositories may share, each under its name. One thread uses it at a time."""

    graph: Callable[[str], GraphStore]
    snapshots: Callable[[str], SnapshotStore]
    artifacts: Callable[[str], ArtifactStore]
    close: Callable[[], None]


@dataclass(frozen=True)
class Store:
    """One repository's part of a store."""

    connection: Connection
    repository: str

    @property
    def graph(self) -> GraphStore:
        return self.connection.graph(self.repository)

    @property
    def snapshots(self) -> SnapshotStore:
        return self.connection.snapshots(self.repository)

    @property
    def artifacts(self) -> ArtifactStore:
        return self.connection.artifacts(self.repository)


def heaviest(steps: Iterable[tuple[Edge, Node]], limit: int) -> list[tuple[Edge, Node]]:
    """Ties go by the far end's id, and then by the near end's."""

    def rank(step: tuple[Edge, Node]) -> tuple[int, str, str, str]:
        edge, far = step
        return -edge.weight, far.id, edge.source if far.id == edge.target else edge.target, edge.relation

    return sorted(steps, key=rank)[:limit]


def batched(items: Sequence[_T], size: int) -> list[Sequence[_T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def verified(content: bytes, sha256: str) -> bytes:
    if hashlib.sha256(content).hexdigest() != sha256:
        raise MemoryUnavailable(
            f"The artifact {sha256} is damaged: it does not match its hash. Restore it, or run that check again."
        )
    return content
