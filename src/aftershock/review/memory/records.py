"""What each type of node holds, and what the weights of edges mean. This is part of the stored format.

Type     Key                             Edge      Weight
FILE     the path                        FOUND_IN  0 if the finding is closed, else 1 more than its reviews
REVIEW   the pull request's number       VIOLATES  the same
FINDING  first path, fingerprint, count  PRODUCED  1 if that review brought the finding in, else 0
RULE     scanner:rule, folded            TOUCHED   1 if that review brought a finding into the file, else 0
AUTHOR   the name, case-folded           AUTHORED  the pull request's number

The descriptions of the fields are the text of the server's OpenAPI document.
"""

import hashlib
import unicodedata
from typing import Annotated, Final, TypeVar

import msgspec
from msgspec import Meta, Struct

from aftershock.model.answers.memory import Finding, MemoryUnavailable, Severity, State
from aftershock.review.stores.interface import Edge, Node, NodeType, node_id, normalised, storable
from aftershock.support import clock


class FileRecord(Struct, frozen=True, omit_defaults=True):
    gone: Annotated[bool, Meta(description="It was not there at the last sync, and is kept for its history.")] = False
    imports: Annotated[str, Meta(description="A digest of what it imports. Leave it as it is.")] = ""
    commits: Annotated[int, Meta(description="How many recent commits changed it.")] = 0
    fixes: Annotated[int, Meta(description="How many of those were fixes.")] = 0
    authors: Annotated[int, Meta(description="How many people made them.")] = 0
    partners: Annotated[dict[str, int], Meta(description="Commits shared with each file that it changes with.")] = {}


class ReviewRecord(Struct, frozen=True, omit_defaults=True):
    head: Annotated[str, Meta(description="The last commit that was recorded.")] = ""
    verdict: Annotated[str, Meta(description="PASS, WARN or FAIL.")] = ""
    pushes: Annotated[tuple[str, ...], Meta(description="A digest of each push, by which a retry is known.")] = ()


class FindingRecord(Struct, frozen=True, omit_defaults=True, gc=False):
    scanner: Annotated[str, Meta(description="Who reported it.")]
    rule: str
    title: str
    severity: Severity
    state: State = "open"
    paths: Annotated[tuple[str, ...], Meta(description="Each name of its file, if it has one; the latest last.")] = ()
    line: Annotated[int, Meta(description="0 for the whole file.")] = 0
    definition: Annotated[str, Meta(description="The function or class around it, such as `Cart.total`.")] = ""
    code: Annotated[str, Meta(description="A digest of the line's text. A writer may omit it.")] = ""
    category: str = ""
    reason: Annotated[str, Meta(description="Why it was dismissed.")] = ""
    reviews: Annotated[tuple[int, ...], Meta(description="The pull requests in which it was reported.")] = ()
    brought_by: Annotated[tuple[int, ...], Meta(description="Those of them whose own change it came with.")] = ()
    commit: Annotated[str, Meta(description="A commit in which its state held, if one is known.")] = ""
    seen: Annotated[str, Meta(description="A digest of the last push that reported it. A writer may omit it.")] = ""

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
    return Node(node_id(type, key), type, key, msgspec.json.encode(record).decode(), 0, clock.now())


def revised(node: Node, record: Record) -> Node:
    """What replaces a node, unless another writer gets there first."""
    return Node(node.id, node.type, node.key, msgspec.json.encode(record).decode(), node.revision, clock.now())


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


def as_finding(id: str, record: FindingRecord, path: str = "") -> Finding:
    """`path` is the name that the file has on the branch that asks."""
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
