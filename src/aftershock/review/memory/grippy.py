"""Read Grippy's `navi-graph.db`.

Grippy has a review for each push and a finding for each time that it was said; both are joined here. It writes no
rules and no touched files, so those come from rule ids and from its notes on files. It never closes a finding, so
all come in as open findings of a reviewer, which later reviews can repeat or close. Praise is no advice, and
comes in as dismissed.
"""

import re
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Final

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from aftershock.model.errors import AftershockError
from aftershock.model.graph.traversal import grouped
from aftershock.review.memory import records
from aftershock.review.memory.merge import UNKNOWN_IMPORTS
from aftershock.review.memory.records import FileRecord, FindingRecord, ReviewRecord, folded
from aftershock.review.memory.scans.values import REVIEWER, SEVERITY_WORDS
from aftershock.review.stores.interface import Contents, Edge, Node, Observation, Relation, normalised

_NOTE: Final = re.compile(r"PR #(\d{1,9}):")


class _Data(Struct):
    """The fields of every type of node."""

    path: str = ""
    login: str = ""
    repo: str = ""
    pr: int = 0
    status: str = ""
    score: float | None = None
    severity: str = ""
    category: str | None = None
    title: str = ""
    rule_id: str | None = None
    message: str = ""
    file: str | None = None
    line: int | None = None


class _Row(Struct, array_like=True):
    id: str
    type: str
    data: str
    updated: int


def read(file: Path) -> Contents:
    try:
        # On a copy, since even a reader of a database in WAL mode writes beside it.
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copyfile(file, Path(folder, "copy.db"))
            if (log := Path(f"{file}-wal")).exists():
                shutil.copyfile(log, f"{copy}-wal")
            with closing(sqlite3.connect(copy)) as database:
                nodes = database.execute("SELECT id, type, data, updated_at FROM nodes ORDER BY 4, 1").fetchall()
                edges = database.execute("SELECT source, relationship, target FROM edges ORDER BY 1, 2, 3").fetchall()
                notes = list(database.execute("SELECT node_id, source, kind, content, created_at FROM observations"))
        observations = [Observation(*it) for it in msgspec.convert(notes, list[tuple[str, str, str, str, int]])]
        return _Conversion(msgspec.convert(nodes, list[_Row]), edges).contents(observations)
    except OSError as error:
        raise AftershockError(f"Cannot read {str(file)!r}: {error.strerror}. Check the path.") from error
    except (sqlite3.Error, msgspec.DecodeError) as error:
        raise AftershockError(
            f"{str(file)!r} is no database of Grippy's ({error}). Give navi-graph.db, with any -wal file beside it."
        ) from error


class _Conversion:
    def __init__(self, rows: list[_Row], edges: list[tuple[str, Relation, str]]) -> None:
        self._rows = rows
        self._data = {row.id: msgspec.json.decode(row.data, type=_Data, strict=False) for row in rows}
        whole = [edge for edge in edges if edge[0] in self._data and edge[2] in self._data]
        self._targets = grouped(((source, relation), target) for source, relation, target in whole)
        self._nodes: dict[str, Node] = {}
        self._ours: dict[str, str] = {}
        """Our id for each of theirs."""
        self._edges: list[Edge] = []
        self._observations: list[Observation] = []

    def contents(self, notes: list[Observation]) -> Contents:
        if len(names := sorted({data.repo.casefold() for data in self._data.values()} - {""})) > 1:
            raise AftershockError(
                f"This database has reviews of {' and '.join(map(repr, names))}, whose numbers would mix. "
                "In a copy of it, delete the REVIEW nodes of all but one."
            )
        for row in self._rows:
            self._add_plain(row)
        self._add_findings()
        for (source, relation), targets in self._targets.items():
            if relation in ("IMPORTS", "AUTHORED"):
                for target in targets:
                    weight = self._data[target].pr if relation == "AUTHORED" else 0
                    edge = Edge(self._ours.get(source, ""), relation, self._ours.get(target, ""), weight)
                    self._edges += [edge] if edge.has_right_ends else []
        for note in notes:
            if node := self._ours.get(note.node):
                self._observations.append(replace(note, node=node))
                if node.startswith("FILE:") and (number := _NOTE.match(note.content)):
                    self._edges.append(Edge(self._review(int(number[1]), note.created), "TOUCHED", node))
        heaviest = {edge.key: edge for edge in sorted(self._edges, key=lambda edge: edge.weight)}
        return Contents(list(self._nodes.values()), list(heaviest.values()), self._observations)

    def _add_plain(self, row: _Row) -> None:
        data = self._data[row.id]
        if row.type == "FILE" and data.path:
            imports = UNKNOWN_IMPORTS if (row.id, "IMPORTS") in self._targets else ""
            self._ours[row.id] = self._keep(records.new("FILE", data.path, FileRecord(imports=imports)), row.updated)
        elif row.type == "AUTHOR" and data.login:
            self._ours[row.id] = self._keep(records.author_node(data.login), row.updated)
        elif row.type == "REVIEW":
            self._ours[row.id] = id = self._review(data.pr, row.updated)
            score = "" if data.score is None else f", score {data.score:g}"
            self._observations.append(Observation(id, "grippy", "history", f"{data.status}{score}", row.updated))

    def _add_findings(self) -> None:
        reviews: dict[str, set[int]] = defaultdict(set)
        for row in self._rows:
            for finding in self._targets.get((row.id, "PRODUCED"), ()) if row.type == "REVIEW" else ():
                reviews[finding].add(self._data[row.id].pr)
        joined: dict[str, tuple[FindingRecord, int]] = {}
        for row in (row for row in self._rows if row.type == "FINDING"):
            record = self._finding(row)
            key = f"{record.path}:{records.digest('grippy', record.rule, folded(record.title), record.line)}:1"
            numbers = tuple(sorted(reviews[row.id].union(joined[key][0].reviews if key in joined else ())))
            joined[key] = replace(record, reviews=numbers, brought_by=numbers), row.updated
        for key, (record, updated) in joined.items():
            id = self._keep(records.new("FINDING", key, record), updated)
            self._keep(records.rule_node(record.scanner, record.rule), updated)
            files = [self._keep(records.file_node(path), updated) for path in record.paths]
            self._edges += records.finding_edges(id, record)
            for review in (self._review(pr, updated) for pr in record.reviews):
                self._edges.append(Edge(review, "PRODUCED", id, 1))
                self._edges += [Edge(review, "TOUCHED", file, int(record.state == "open")) for file in files]

    def _finding(self, row: _Row) -> FindingRecord:
        data = self._data[row.id]
        path = data.file or next((self._data[file].path for file in self._targets.get((row.id, "FOUND_IN"), ())), "")
        title = normalised(data.title or data.message or data.rule_id or row.id)
        is_praise = data.severity.upper() == "PROPS"
        return FindingRecord(
            REVIEWER,
            normalised(data.rule_id or title),
            title,
            SEVERITY_WORDS.get(data.severity.lower(), "info"),
            "dismissed" if is_praise else "open",
            paths=(path,) if path else (),
            line=max(data.line or 0, 0),
            category=normalised(data.category or ""),
            reason="Praise, not a problem" if is_praise else "",
        )

    def _review(self, pr: int, updated: int) -> str:
        return self._keep(records.new("REVIEW", str(pr), ReviewRecord()), updated)

    def _keep(self, node: Node, updated: int) -> str:
        return self._nodes.setdefault(node.id, replace(node, updated=updated)).id
