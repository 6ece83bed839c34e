"""The `GraphStore` in SQL."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Final, TypeVar

from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.review.stores import interface
from aftershock.review.stores.cached import Cached
from aftershock.review.stores.interface import Batch, Edge, Hop, Node, NodeType, Observation, Page, Position
from aftershock.review.stores.sql.database import Database, Partition, Refused, Row, Statement, Value, places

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
_NEAR_AND_FAR: Final = {"out": ("source", "target"), "in": ("target", "source")}
_T = TypeVar("_T")


class SqlGraph(Partition, interface.GraphStore):
    def __init__(self, database: Database, repository: str) -> None:
        if len(repository.encode()) > (most := interface.MAX_NAME):
            raise MemoryUnavailable(
                f"The repository's name is longer than {most} bytes. Set AFTERSHOCK_REPO_NAME to a shorter one."
            )
        super().__init__(database, repository)
        self.max_items = database.max_items

    def get(self, ids: Collection[str]) -> dict[str, Node]:
        statements = self._among(f"SELECT {_NODE} FROM nodes WHERE repository = ? AND id IN ({{}})", ids)
        return {row[0]: Node(*row) for row in self._rows(statements)}

    def all(self, type: NodeType, prefix: str = "") -> list[Node]:
        sql = f"SELECT {_NODE} FROM nodes WHERE repository = ? AND id BETWEEN ? AND ? ORDER BY id"
        return [Node(*row) for row in self._select(sql, f"{type}:{prefix:0<12}", f"{type}:{prefix:f<12}")]

    def follow(self, ids: Collection[str], hops: Sequence[Hop], limit: int) -> list[tuple[Edge, Node]]:
        statements: list[Statement] = []
        for hop in hops:
            near, far = _NEAR_AND_FAR[hop.direction]
            # Cut before the join, so that only the index is read for the edges that are left out.
            sql = (
                f"SELECT {_EDGE}, {_NODE} FROM ("
                f"SELECT * FROM edges WHERE repository = ? AND {near} IN ({{}}) AND relation = ? AND weight >= ? "
                f"ORDER BY weight DESC, {far}, {near} LIMIT ?"
                f") e JOIN nodes n ON n.repository = e.repository AND n.id = e.{far}"
            )
            statements += self._among(sql, ids, hop.relation, hop.min_weight, limit)
        return interface.heaviest(((Edge(*row[:4]), Node(*row[4:])) for row in self._rows(statements)), limit)

    def count(self, ids: Collection[str], hops: Sequence[Hop]) -> list[dict[str, int]]:
        statements: list[Statement] = []
        for index, hop in enumerate(hops):
            near, _ = _NEAR_AND_FAR[hop.direction]
            sql = (
                f"SELECT {index} AS hop, {near}, COUNT(*) FROM edges WHERE repository = ? AND {near} IN ({{}}) "
                f"AND relation = ? AND weight >= ? GROUP BY {near}"
            )
            statements += self._among(sql, ids, hop.relation, hop.min_weight)
        counts: list[dict[str, int]] = [{} for _ in hops]
        for index, id, number in self._rows(statements):
            counts[index][id] = number
        return counts

    def observations(self, id: str, limit: int) -> list[Observation]:
        sql = f"SELECT {_OBSERVATION} FROM observations WHERE repository = ? AND node = ?"
        rows = self._select(f"{sql} ORDER BY created DESC, content, source LIMIT ?", id, limit)
        return [Observation(*row) for row in rows]

    def page(self, after: Position, limit: int) -> Page:
        statements: list[Statement] = []
        for table, columns, key, last in (
            ("nodes", _NODE, "id", (after.node,)),
            ("edges", _EDGE, "source, relation, target", after.edge),
            ("observations", _OBSERVATION, "node, source, content", after.observation),
        ):
            sql = f"SELECT {columns} FROM {table} WHERE repository = ? AND ({key}) > ({places(len(last))})"
            statements.append((f"{sql} ORDER BY {key} LIMIT ?", (self._repository, *last, limit + 1)))
        node_rows, edge_rows, observation_rows = tables = self._database.read(statements)
        nodes = [Node(*row) for row in node_rows[:limit]]
        edges = [Edge(*row) for row in edge_rows[:limit]]
        observations = [Observation(*row) for row in observation_rows[:limit]]
        end = Position(
            nodes[-1].id if nodes else after.node,
            edges[-1].key if edges else after.edge,
            observations[-1].key if observations else after.observation,
        )
        return Page(nodes, edges, observations, end if max(map(len, tables)) > limit else None)

    def write(self, batch: Batch) -> None:
        keys: dict[str, str] = {}
        if any(keys.setdefault(node.id, node.key) != node.key for node in (*batch.ensure, *batch.put)):
            raise interface.Collision
        try:
            self._database.write(list(self._statements(batch)), turn=self._repository)
        except Refused as error:
            stored = self.get(keys)
            if any(node.key != keys[id] for id, node in stored.items()):
                raise interface.Collision from error
            if not (error.repeated and batch.has_landed(stored)):
                raise interface.Conflict from error

    def exclusively(self, work: Callable[[interface.GraphStore], _T]) -> _T:
        with self._database.held(self._repository) as is_held:
            return work(Cached(self) if is_held else self)

    def purge(self) -> None:
        self._database.purge()

    def _rows(self, statements: Sequence[Statement]) -> Iterable[Row]:
        return chain.from_iterable(self._database.read(statements))

    def _statements(self, batch: Batch) -> Iterator[Statement]:
        # No row twice in a statement, which PostgreSQL refuses; and in one order, so that writers cannot deadlock.
        put = {node.id: node for node in batch.put}
        ensure = {node.id: node for node in batch.ensure if node.id not in put}
        for nodes, on_conflict in ((ensure, _ENSURE), (put, _PUT)):
            rows = [(n.id, n.type, n.key, n.data, n.revision + 1, n.updated) for n in nodes.values()]
            yield from self._insert("nodes", _NODE, rows, on_conflict)
        for relation in sorted({it.relation for it in batch.unlink}):
            sql = "DELETE FROM edges WHERE repository = ? AND source IN ({}) AND relation = ?"
            yield from self._among(sql, [it.source for it in batch.unlink if it.relation == relation], relation)
        weights = {edge.key: edge.weight for edge in batch.link}
        yield from self._insert("edges", _EDGE, [(*key, weight) for key, weight in weights.items()], _LINK)
        observations = map(Observation.as_stored, batch.observe)
        said = [(it.node, it.source, it.kind, it.content, it.created) for it in observations if it.content]
        yield from self._insert("observations", _OBSERVATION, said, "DO NOTHING")
        yield from self._among("DELETE FROM nodes WHERE repository = ? AND id IN ({})", batch.delete)
        yield from self._among(f"DELETE FROM nodes WHERE repository = ? AND id IN ({{}}) AND {_BARE}", batch.prune)

    def _insert(self, table: str, columns: str, rows: Iterable[tuple[Value, ...]], upsert: str) -> Iterator[Statement]:
        width = columns.count(",") + 2
        for part in interface.batched(sorted(rows), self._database.max_parameters // width):
            tuples = ", ".join([f"({places(width)})"] * len(part))
            values = [value for row in part for value in (self._repository, *row)]
            yield f"INSERT INTO {table} (repository, {columns}) VALUES {tuples} ON CONFLICT {upsert}", values
