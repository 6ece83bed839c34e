"""What each type of node holds, and what the weights of edges mean. This is part of the stored format.

Type     Key                             Edge      Weight
FILE     the path                        FOUND_IN  0 if the finding is closed, else 1 more than its reviews
REVIEW   the pull request's number       VIOLATES  the same
FINDING  first path, fingerprint, count  PRODUCED  1 if that review brought the finding in, else 0
RULE     scanner:rule, folded            TOUCHED   1 if that review brought a finding into the file, else 0
AUTHOR   the name, case-folded           AUTHORED  the pull request's number
"""

import hashlib
import time
import unicodedata
from typing import Final, TypeVar

import msgspec
from msgspec import Struct

from aftershock.model.answers.memory import Finding, MemoryUnavailable, Severity, State
from aftershock.review.stores.graph import Collision, Edge, GraphStore, Node, NodeType, node_id, normalised, storable


class FileRecord(Struct, frozen=True, omit_defaults=True):
    gone: bool = False
    """It was not there at the last sync, and is kept for its history."""
    imports: str = ""
    """A digest of what it imports, so that a sync rewrites only the edges that differ."""
    commits: int = 0
    fixes: int = 0
    authors: int = 0
    partners: dict[str, int] = {}
    """The files that usually change with it, each with the number of commits that changed both."""


class ReviewRecord(Struct, frozen=True, omit_defaults=True):
    head: str = ""
    verdict: str = ""
    pushes: tuple[str, ...] = ()
    """A digest of each push that was recorded, oldest first, by which a retry is known."""


class FindingRecord(Struct, frozen=True, omit_defaults=True, gc=False):
    scanner: str
    rule: str
    title: str
    severity: Severity
    state: State = "open"
    paths: tuple[str, ...] = ()
    """Each name that its file has had, the latest last. Empty for a finding about no file."""
    line: int = 0
    definition: str = ""
    """The name alone, without the path."""
    code: str = ""
    """A digest of the line's text."""
    category: str = ""
    reason: str = ""
    reviews: tuple[int, ...] = ()
    brought_by: tuple[int, ...] = ()
    """Those of the reviews whose own change it came with."""
    commit: str = ""
    """A commit in which its state held; "" if none is known."""
    seen: str = ""
    """A digest of the last pull request and head that reported it."""

    @property
    def path(self) -> str:
        return self.paths[-1] if self.paths else ""


class NameRecord(Struct, frozen=True):
    """An author or a rule, as it was first spelled."""

    name: str


Record = FileRecord | ReviewRecord | FindingRecord | NameRecord
RECORDS: Final[dict[NodeType, type[Record]]] = {
    "FILE": FileRecord,
    "REVIEW": ReviewRecord,
    "FINDING": FindingRecord,
    "RULE": NameRecord,
    "AUTHOR": NameRecord,
}
_R = TypeVar("_R", bound=Record)


def read(node: Node, kind: type[_R]) -> _R:
    try:
        return msgspec.json.decode(node.data, type=kind)
    except (msgspec.DecodeError, TypeError) as error:
        raise MemoryUnavailable(f"{node.id} in memory is damaged ({error}). Restore a copy of the store.") from error


def new(type: NodeType, key: str, record: Record) -> Node:
    return Node(node_id(type, key), type, key, msgspec.json.encode(record).decode(), 0, now())


def revised(node: Node, record: Record) -> Node:
    """What replaces a node, unless another writer gets there first."""
    return Node(node.id, node.type, node.key, msgspec.json.encode(record).decode(), node.revision, now())


def stored_or(store: GraphStore, fresh: Node) -> Node:
    """The stored node with this one's key, or else this one."""
    node = store.get([fresh.id]).get(fresh.id, fresh)
    if node.key != fresh.key:
        raise Collision
    return node


def now() -> int:
    return time.time_ns() // 1_000_000


def digest(*parts: object) -> str:
    return hashlib.sha256(storable("\x1f".join(map(str, parts))).encode()).hexdigest()[:16]


def folded(text: str) -> str:
    """A rule or a title, less what a reviewer varies in saying it again."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def file_id(path: str) -> str:
    return node_id("FILE", storable(path))


def file_node(path: str) -> Node:
    return new("FILE", storable(path), FileRecord())


def rule_node(scanner: str, rule: str) -> Node:
    return new("RULE", f"{scanner}:{folded(rule)}", NameRecord(rule))


def author_node(name: str) -> Node:
    """Logins ignore letter case, and are often typed with an @."""
    spelled = unicodedata.normalize("NFC", normalised(name)).removeprefix("@")
    return new("AUTHOR", spelled.casefold(), NameRecord(spelled))


def finding_edges(id: str, record: FindingRecord) -> list[Edge]:
    """To its rule and its file. A renamed file keeps its edge, since older branches still use that name."""
    weight = 1 + len(record.reviews) if record.state == "open" else 0
    rule = Edge(id, "VIOLATES", rule_node(record.scanner, record.rule).id, weight)
    return [rule, *(Edge(id, "FOUND_IN", file_id(path), weight) for path in record.paths)]


def told(id: str, record: FindingRecord, path: str = "") -> Finding:
    """`path` is what the one who asks calls the file."""
    path = path or record.path
    return Finding(
        id=id,
        state=record.state,
        severity=record.severity,
        scanner=record.scanner,
        rule=record.rule,
        title=record.title,
        path=path or None,
        line=record.line or None,
        definition=f"{path}::{record.definition}" if record.definition else None,
        reviews=record.reviews,
        category=record.category or None,
        reason=record.reason or None,
    )
