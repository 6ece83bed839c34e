"""The five queries, batched, paced and paged within Orbit's limits."""

import re
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from typing import Annotated, Final, Literal

import msgspec
from msgspec import Meta, Struct

from aftershock.model.answers.provenance import Exchange
from aftershock.model.errors import AftershockError
from aftershock.support.web import Client

_Name = Literal["files", "contents", "unparsed", "definitions", "callers"]
_QUERIES: Final[dict[_Name, str]] = {
    "files": "MATCH (f:File {project}) RETURN f.commit_sha AS sha, f.reason AS reason, count(f) AS n",
    "contents": "MATCH (f:File {project})-[:DEFINES]->(d:Definition) RETURN d.commit_sha AS sha, count(d) AS n",
    "unparsed": "MATCH (f:File {project}) WHERE f.reason IN [{values}] RETURN f.path, f.reason, f.commit_sha",
    "definitions": "MATCH (d:Definition {project}) WHERE d.file_path IN [{values}] RETURN d",
    "callers": "MATCH (a:{label} {project})-[:{edges}]->(b:Definition) WHERE b.id IN [{values}] RETURN a, b",
}
_PAGE: Final = 1000
_MOST_SKIPPED: Final = 10_000
_MOST_IDS: Final = 500
_MOST_TEXTS: Final = 100
_MOST_BYTES: Final = 32 * 1024 - 512
"""For a list of values. The rest of a query is shorter than the margin."""
_PER_MINUTE: Final = 60
_TO_ESCAPE: Final = re.compile(r"[\\'\x00-\x1f\x7f-\x9f]")


class Node(Struct, frozen=True):
    type: str
    id: Annotated[str, Meta(pattern=r"\A-?[0-9]{1,19}\Z")]
    """Digits alone, since it goes back into a query."""
    commit_sha: str
    path: str = ""
    reason: str = ""
    file_path: str = ""
    fqn: str = ""
    name: str = ""
    definition_type: str = ""
    start_line: int = 0
    end_line: int = 0


class Link(Struct, frozen=True):
    from_id: str
    to_id: str
    type: str


class Count(Struct, frozen=True, order=True):
    sha: str
    n: int
    reason: str = ""


class _Pagination(Struct):
    has_more: bool


class _Result(Struct):
    pagination: _Pagination
    nodes: list[Node] = []
    edges: list[Link] = []
    rows: list[Count] = []


class _Response(Struct):
    result: _Result


class Orbit:
    """One project's part of the graph."""

    def __init__(self, client: Client, project: int) -> None:
        self.exchanges: list[Exchange] = []
        self._client = client
        self._project = f"{{project_id: {project}}}"
        self._answered: deque[float] = deque(maxlen=_PER_MINUTE)
        self.overflowed = False
        """Whether one value had more rows than can be paged through."""
        self._found_nothing: list[tuple[_Name, str]] = []

    def start_over(self) -> None:
        self.exchanges, self.overflowed, self._found_nothing = [], False, []

    def finds_more_now(self) -> bool:
        """Ask again whatever found nothing. An index that emptied and was filled again has the same counts."""
        return any(self._send(name, query).nodes for name, query in self._found_nothing)

    def files(self) -> list[Count]:
        """How many files there are, by commit and by why they were not parsed."""
        return sorted(row for page in self._ask("files", ()) for row in page.rows)

    def contents(self) -> list[Count]:
        """How many definitions the files hold, by commit. It takes rows of the files, the edges and the definitions."""
        return sorted(row for page in self._ask("contents", ()) for row in page.rows if row.n)

    def unparsed(self, reasons: Iterable[str]) -> list[Node]:
        return self._nodes("unparsed", reasons)

    def definitions(self, paths: Iterable[str]) -> list[Node]:
        return self._nodes("definitions", paths)

    def callers(self, ids: Iterable[str], label: Literal["Definition", "File"]) -> tuple[list[Node], set[Link]]:
        """The nodes at both ends, and the edges. A file is the caller in its top-level code."""
        edges = "CALLS|EXTENDS" if label == "Definition" else "CALLS"
        batches = _batches(sorted(ids), _MOST_IDS)
        pages = [page for batch in batches for page in self._ask("callers", batch, label=label, edges=edges)]
        return [node for page in pages for node in page.nodes], {link for page in pages for link in page.edges}

    def _nodes(self, name: _Name, texts: Iterable[str]) -> list[Node]:
        batches = _batches([_literal(text) for text in sorted(texts)], _MOST_TEXTS)
        return [*{node.id: node for it in batches for page in self._ask(name, it) for node in page.nodes}.values()]

    def _ask(self, name: _Name, values: Sequence[str], **parts: str) -> list[_Result]:
        query = _QUERIES[name].format(project=self._project, values=", ".join(values), **parts)
        pages = []
        # Rows that the reader may not see are dropped after paging, so a short or empty page is not the last.
        for skipped in range(0, _MOST_SKIPPED + 1, _PAGE):
            paged = f"{query} SKIP {skipped} LIMIT {_PAGE}"
            pages.append(self._send(name, paged))
            if not pages[-1].pagination.has_more:
                if values and not pages[-1].nodes:
                    self._found_nothing.append((name, paged))
                return pages
        if half := len(values) // 2:
            return self._ask(name, values[:half], **parts) + self._ask(name, values[half:], **parts)
        self.overflowed = True
        return pages

    def _send(self, name: _Name, query: str) -> _Result:
        if len(self._answered) == _PER_MINUTE:
            time.sleep(max(0, self._answered[0] + 60 - time.monotonic()))
        request = {"query": query, "response_format": "raw"}
        body = self._client.send("POST", "/orbit/query", json=request, repeatable=True).content
        self._answered.append(time.monotonic())
        self.exchanges.append(Exchange(name, sha256(query.encode()).hexdigest(), sha256(body).hexdigest()))
        try:
            return msgspec.json.decode(body, type=_Response, strict=False).result  # a number may come as a string
        except (ValueError, RecursionError) as error:
            raise AftershockError(
                f"Orbit's answer to the {name} query cannot be read ({error}). "
                "Upgrade aftershock, or check without --graph orbit."
            ) from error


def _literal(text: str) -> str:
    return "'" + _TO_ESCAPE.sub(lambda it: f"\\{it[0]}" if it[0] in "\\'" else f"\\u{ord(it[0]):04x}", text) + "'"


def _batches(values: Sequence[str], most: int) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for value in values:
        length = len(value.encode()) + len(", ")
        if batch and (len(batch) == most or size + length > _MOST_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(value)
        size += length
    if batch:
        yield batch
