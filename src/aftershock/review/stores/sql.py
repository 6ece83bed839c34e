"""The `GraphStore` on any SQL database. A database brings only a way to run a list of statements.

A batch is guarded without reading inside it: an upsert that meets another key or another revision sets that column
to NULL, which every database refuses, and so the whole batch is undone.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Final, Protocol

from msgspec.structs import replace

from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.snapshots.store import ArtifactStore, SnapshotStore
from aftershock.review.stores import paging, schema
from aftershock.review.stores.graph import (
    Batch,
    Collision,
    Conflict,
    Contents,
    Edge,
    Hop,
    Node,
    NodeType,
    Observation,
    Page,
    Position,
    as_stored,
)

Value = str | int
Statement = tuple[str, Sequence[Value]]
"""SQL with a `?` for each value, and no other. No two columns of a result have one name: D1 keeps only one."""
Row = Sequence[Any]

MIGRATING: Final = "\0"
"""The turn of those who change the tables."""
IN_DOUBT: Final = " The write may or may not have been stored, and it is safe to repeat."
MAX_NAME: Final = 255
"""Of a repository, in bytes. With an observation, it must fit the 2,704 of a row of PostgreSQL's index."""


class Refused(Exception):
    """A statement broke a constraint."""

    def __init__(self, message: str = "", *, repeated: bool = False) -> None:
        super().__init__(message)
        self.repeated = repeated
        """The statements were sent again for want of an answer, so they may have run into themselves."""


class Database(Protocol):
    """Any failure but `Refused` is a `MemoryUnavailable`."""

    name: str
    """For messages, and so without credentials."""
    max_parameters: int
    max_items: int
    clustered: str
    text: str
    """What stands for TEXT in the schema: a type that is compared byte by byte."""

    def tables(self) -> set[str]:
        """A database that programs may share leaves out those that are not among `table_names`."""

    def read(self, statements: Sequence[Statement]) -> list[list[Row]]:
        """The rows of each statement, all as of one moment."""

    def write(self, statements: Sequence[Statement], *, turn: str = "") -> None:
        """All or none, and twice if an answer is lost. Writes that name the same `turn` do not overlap."""

    def purge(self) -> None: ...

    def close(self) -> None: ...


class SqlConnection:
    def __init__(self, database: Database) -> None:
        self.database = database

    def graph(self, repository: str) -> "SqlStore":
        return SqlStore(self.database, repository)

    def snapshots(self, repository: str) -> SnapshotStore:
        from aftershock.review.snapshots.sql import SqlSnapshots

        return SqlSnapshots(self.database, repository)

    def artifacts(self, repository: str) -> ArtifactStore:
        from aftershock.review.snapshots.sql import SqlArtifacts

        return SqlArtifacts(self.database, repository)

    def close(self) -> None:
        self.database.close()


def table_names() -> set[str]:
    return {name for step in schema.STEPS for sql in step for name in re.findall(r"CREATE TABLE (\w+)", sql)}


def version(database: Database) -> int:
    """0 for an empty database. One that is not ours to use is refused."""
    tables = database.tables()
    if not tables:
        return 0
    if not tables >= {"migrations", "nodes", "edges", "observations"}:  # each alone is a common name
        raise MemoryUnavailable(
            f"{database.name} is another program's database, with a table {min(tables)!r}. Keep memory somewhere else."
        )
    [[[found]]] = database.read([("SELECT COALESCE(MAX(version), 0) FROM migrations", ())])
    if found > len(schema.STEPS):
        raise MemoryUnavailable(
            f"{database.name} is in version {found} of the memory format, and this release reads up to "
            f"{len(schema.STEPS)}. Upgrade aftershock."
        )
    return int(found)


def migrate(database: Database, found: int) -> None:
    """Apply each step after the version that was `found`, whole or not at all. Others may be doing the same."""
    while found < len(schema.STEPS):
        texts = (re.sub(r"\bTEXT\b", database.text, sql) for sql in schema.STEPS[found])
        step: list[Statement] = [(sql.replace("{clustered}", database.clustered), ()) for sql in texts]
        try:
            database.write([*step, ("INSERT INTO migrations (version) VALUES (?)", (found + 1,))], turn=MIGRATING)
            found += 1
        except (Refused, MemoryUnavailable) as error:
            if (now := version(database)) > found:
                found = now
                continue
            if isinstance(error, MemoryUnavailable):
                raise
            raise MemoryUnavailable(
                f"{database.name} cannot be upgraded ({error}), and is as it was. Please report this."
            ) from error


_NODE: Final = "id, type, key, data, revision, updated"
_EDGE: Final = "source, relation, target, weight"
_OBSERVATION: Final = "node, source, kind, content, created"
_SAME_KEY: Final = "key = CASE WHEN nodes.key = excluded.key THEN nodes.key END"
_ENSURE: Final = f"(repository, id) DO UPDATE SET {_SAME_KEY} WHERE nodes.key <> excluded.key"
_PUT: Final = (
    f"(repository, id) DO UPDATE SET {_SAME_KEY}, data = excluded.data, updated = excluded.updated, "
    "revision = CASE WHEN nodes.revision + 1 = excluded.revision THEN excluded.revision END"
)
_LINK: Final = "(repository, source, relation, target) DO UPDATE SET weight = excluded.weight"
_BARE: Final = " AND ".join(
    f"NOT EXISTS (SELECT 1 FROM {table} t WHERE t.repository = nodes.repository AND t.{column} = nodes.id)"
    for table, column in (("edges", "source"), ("edges", "target"), ("observations", "node"))
)
_OTHER_PARAMETERS: Final = 5
"""The most that a statement has beside its list of ids."""


class SqlStore:
    def __init__(self, database: Database, repository: str) -> None:
        if len(repository.encode()) > MAX_NAME:
            raise MemoryUnavailable(
                f"The repository's name is longer than {MAX_NAME} bytes. Set AFTERSHOCK_REPO_NAME to a shorter one."
            )
        self._database = database
        self._repository = repository
        self.max_items = database.max_items

    def get(self, ids: Collection[str]) -> dict[str, Node]:
        found = self._database.read(
            self._among(f"SELECT {_NODE} FROM nodes WHERE repository = ? AND id IN ({{}})", ids)
        )
        return {row[0]: Node(*row) for rows in found for row in rows}

    def all(self, type: NodeType, prefix: str = "") -> list[Node]:
        sql = f"SELECT {_NODE} FROM nodes WHERE repository = ? AND id BETWEEN ? AND ? ORDER BY id"
        [rows] = self._database.read([(sql, (self._repository, f"{type}:{prefix:0<12}", f"{type}:{prefix:f<12}"))])
        return [Node(*row) for row in rows]

    def follow(self, ids: Collection[str], hops: Sequence[Hop], limit: int) -> list[tuple[Edge, Node]]:
        statements: list[Statement] = []
        for hop in hops:
            near, far = _columns(hop)
            # Cut before the join, so that only the index is read for the edges that are left out.
            sql = (
                f"SELECT e.source, e.relation, e.target, e.weight, e.{near} AS near, {_NODE} FROM ("
                f"SELECT * FROM edges WHERE repository = ? AND {near} IN ({{}}) AND relation = ? AND weight >= ? "
                f"ORDER BY weight DESC, {far}, {near} LIMIT ?"
                f") e JOIN nodes n ON n.repository = e.repository AND n.id = e.{far}"
            )
            statements += self._among(sql, ids, hop.relation, hop.min_weight, limit)
        found = [row for rows in self._database.read(statements) for row in rows]
        found.sort(key=lambda row: (-row[3], row[5], row[4], row[1]))
        return [(Edge(*row[:4]), Node(*row[5:])) for row in found[:limit]]

    def count(self, ids: Collection[str], hops: Sequence[Hop]) -> list[dict[str, int]]:
        statements: list[Statement] = []
        counts: list[dict[str, int]] = [{} for _ in hops]
        owners: list[dict[str, int]] = []
        for hop, counted in zip(hops, counts, strict=True):
            near, _ = _columns(hop)
            sql = (
                f"SELECT {near}, COUNT(*) FROM edges WHERE repository = ? AND {near} IN ({{}}) "
                f"AND relation = ? AND weight >= ? GROUP BY {near}"
            )
            parts = self._among(sql, ids, hop.relation, hop.min_weight)
            statements += parts
            owners += [counted] * len(parts)
        for counted, rows in zip(owners, self._database.read(statements), strict=True):
            counted.update((id, number) for id, number in rows)
        return counts

    def observations(self, id: str, limit: int) -> list[Observation]:
        sql = (
            f"SELECT {_OBSERVATION} FROM observations WHERE repository = ? AND node = ? "
            "ORDER BY created DESC, content, source LIMIT ?"
        )
        [rows] = self._database.read([(sql, (self._repository, id, limit))])
        return [Observation(*row) for row in rows]

    def page(self, after: Position, limit: int) -> Page:
        statements: list[Statement] = []
        for table, columns, key, last in (
            ("nodes", _NODE, "id", (after.node,)),
            ("edges", _EDGE, "source, relation, target", after.edge),
            ("observations", _OBSERVATION, "node, source, content", after.observation),
        ):
            beyond = f"({key}) > ({', '.join('?' * len(last))})"
            sql = f"SELECT {columns} FROM {table} WHERE repository = ? AND {beyond} ORDER BY {key} LIMIT ?"
            statements.append((sql, (self._repository, *last, limit + 1)))
        nodes, edges, said = self._database.read(statements)
        found = Contents(
            [Node(*row) for row in nodes[:limit]],
            [Edge(*row) for row in edges[:limit]],
            [Observation(*row) for row in said[:limit]],
        )
        return Page(found, after.past(found) if max(len(nodes), len(edges), len(said)) > limit else None)

    def contents(self) -> Contents:
        return paging.contents(self)

    def write(self, batch: Batch) -> None:
        keys: dict[str, str] = {}
        if any(keys.setdefault(node.id, node.key) != node.key for node in (*batch.ensure, *batch.put)):
            raise Collision
        try:
            self._database.write(list(self._statements(batch)), turn=self._repository)
        except Refused as error:
            stored = self.get(keys)
            if any(node.key != keys[id] for id, node in stored.items()):
                raise Collision from error
            written = (stored.get(node.id) == replace(node, revision=node.revision + 1) for node in batch.put)
            if error.repeated and batch.put and all(written):
                return
            raise Conflict from error

    def purge(self) -> None:
        self._database.purge()

    def _statements(self, batch: Batch) -> Iterator[Statement]:
        # No row twice in a statement, which PostgreSQL refuses; and in one order, so that writers cannot deadlock.
        put = {node.id: node for node in batch.put}
        ensure = {node.id: node for node in batch.ensure if node.id not in put}
        for nodes, on_conflict in ((ensure, _ENSURE), (put, _PUT)):
            rows = [(n.id, n.type, n.key, n.data, n.revision + 1, n.updated) for n in nodes.values()]
            yield from self._insert("nodes", _NODE, rows, on_conflict)
        for relation in sorted({relation for relation, _ in batch.unlink}):
            sources = [source for of, source in batch.unlink if of == relation]
            sql = "DELETE FROM edges WHERE repository = ? AND source IN ({}) AND relation = ?"
            yield from self._among(sql, sources, relation)
        weights = {(edge.source, edge.relation, edge.target): edge.weight for edge in batch.link}
        edges = [(*triple, weight) for triple, weight in weights.items()]
        yield from self._insert("edges", _EDGE, edges, _LINK)
        said = [(o.node, o.source, o.kind, o.content, o.created) for o in map(as_stored, batch.observe) if o.content]
        yield from self._insert("observations", _OBSERVATION, said, "DO NOTHING")
        yield from self._among("DELETE FROM nodes WHERE repository = ? AND id IN ({})", batch.delete)
        yield from self._among(f"DELETE FROM nodes WHERE repository = ? AND id IN ({{}}) AND {_BARE}", batch.prune)

    def _among(self, sql: str, ids: Collection[str], *after: Value) -> list[Statement]:
        """A statement for each part of the ids that fits. Its values are the repository, those ids and `after`."""
        ordered, size = sorted(set(ids)), self._database.max_parameters - _OTHER_PARAMETERS
        parts = (ordered[start : start + size] for start in range(0, len(ordered), size))
        return [(sql.format(", ".join("?" * len(part))), (self._repository, *part, *after)) for part in parts]

    def _insert(
        self, table: str, columns: str, rows: Sequence[tuple[Value, ...]], on_conflict: str
    ) -> Iterator[Statement]:
        width = columns.count(",") + 2
        ordered, size = sorted(rows), self._database.max_parameters // width
        for start in range(0, len(ordered), size):
            part = ordered[start : start + size]
            places = ", ".join([f"({', '.join('?' * width)})"] * len(part))
            values = [value for row in part for value in (self._repository, *row)]
            yield f"INSERT INTO {table} (repository, {columns}) VALUES {places} ON CONFLICT {on_conflict}", values


def _columns(hop: Hop) -> tuple[str, str]:
    """Those of the near end and the far end."""
    return ("source", "target") if hop.direction == "out" else ("target", "source")
