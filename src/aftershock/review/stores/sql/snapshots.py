"""The `SnapshotStore` and the `ArtifactStore` in SQL.

The database lists every artifact, wherever its bytes are, so nothing ever has to list a bucket.
"""

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Collection, Sequence
from typing import Final

from msgspec.structs import astuple, replace

from aftershock.model.answers.memory import MemoryUnavailable
from aftershock.model.answers.snapshots import Snapshot
from aftershock.review.stores import buckets
from aftershock.review.stores.interface import Conflict, batched, verified
from aftershock.review.stores.sql.database import Partition, Refused, Statement, Value
from aftershock.support import clock

LEASE: Final = 3_600_000
"""After so many milliseconds, whoever claimed an artifact or began to remove it is taken to have died."""
_CHUNK: Final = 2**19
"""Part of the stored format. D1 takes 2 MB in a row, and base64 adds a third."""
_CHUNKS_AT_ONCE: Final = 4

_COLUMNS: Final = "id, pr, commit_id, uncommitted, evidence, verdict, risk, result, recording, created"
_ONE: Final = "repository = ? AND sha256 = ?"
_STORED: Final = f"(SELECT sha256 FROM artifacts WHERE {_ONE} AND removing = 0)"
_UNUSED: Final = "(claims = 0 OR claimed < ?) AND removing < ? AND " + " AND ".join(
    f"NOT EXISTS (SELECT 1 FROM snapshots s WHERE s.repository = artifacts.repository AND s.{it} = artifacts.sha256)"
    for it in ("result", "recording")
)


class _Guarded(Partition):
    def _write_in_turn(self, *statements: Statement) -> None:
        """Writers take turns, since a guard must see the claims and the snapshots of the writer before."""
        try:
            self._database.write(statements, turn=f"\0artifacts of {self._repository}")
        except Refused as error:
            raise Conflict from error


class SqlSnapshots(_Guarded):
    def put(self, snapshot: Snapshot) -> None:
        own = self._repository
        *summary, risk, result, recording, created = astuple(snapshot)
        release = "UPDATE artifacts SET claims = claims - 1 WHERE repository = ? AND sha256 IN (?, ?) AND claims > 0"
        insert = (
            f"INSERT INTO snapshots (repository, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, {_STORED}, {_STORED}, ?) "
            "ON CONFLICT (repository, id) DO UPDATE SET created = excluded.created "
            "WHERE snapshots.created < excluded.created"
        )
        values = (own, *summary, round(risk * 10), own, result, own, recording, created)
        self._write_in_turn((release, (own, result, recording)), (insert, values))

    def page(
        self, limit: int, *, pr: int | None = None, sha: str = "", after: tuple[int, str] | None = None
    ) -> list[Snapshot]:
        sql = f"SELECT {_COLUMNS} FROM snapshots WHERE repository = ?"
        values: list[Value] = []
        if pr is not None:
            sql += " AND pr = ?"
            values.append(pr)
        if sha:  # not LIKE, whose patterns D1 holds to 50 bytes
            sql += " AND (id BETWEEN ? AND ? OR evidence BETWEEN ? AND ? OR commit_id BETWEEN ? AND ?)"
            values += [sha, sha.ljust(64, "f")] * 3
        if after:
            sql += " AND created <= ? AND (created < ? OR id < ?)"
            values += [after[0], *after]
        rows = self._select(f"{sql} ORDER BY created DESC, id DESC LIMIT ?", *values, limit)
        return [replace(it, risk=it.risk / 10) for it in (Snapshot(*row) for row in rows)]

    def delete(self, ids: Collection[str]) -> None:
        self._database.write(self._among("DELETE FROM snapshots WHERE repository = ? AND id IN ({})", ids))


class SqlArtifacts(_Guarded):
    """The bytes go where AFTERSHOCK_ARTIFACT_URL says, or else into the database."""

    def put(self, content: bytes) -> str:
        bucket, sha256, now = buckets.configured(self._repository), hashlib.sha256(content).hexdigest(), clock.now()
        claim = (
            "INSERT INTO artifacts (repository, sha256, bytes, outside, claims, claimed, removing) "
            "VALUES (?, ?, ?, ?, 1, ?, 0) ON CONFLICT (repository, sha256) DO UPDATE SET "
            "outside = CASE WHEN artifacts.outside = 1 THEN 1 ELSE excluded.outside END, "
            "claims = artifacts.claims + 1, claimed = excluded.claimed, "
            "removing = CASE WHEN artifacts.removing < ? THEN 0 END"
        )
        self._write_in_turn((claim, (self._repository, sha256, len(content), int(bool(bucket)), now, now - LEASE)))
        if bucket:
            bucket.put(sha256, content)
            return sha256
        sql = (
            "INSERT INTO chunks (repository, sha256, part, data) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (repository, sha256, part) DO UPDATE SET data = excluded.data "
            "WHERE chunks.data <> excluded.data"
        )
        for parts in _parts(len(content)):
            chunks = {part: b64encode(content[part * _CHUNK : (part + 1) * _CHUNK]).decode() for part in parts}
            self._database.write([(sql, (self._repository, sha256, *chunk)) for chunk in chunks.items()])
        return sha256

    def get(self, sha256: str) -> bytes | None:
        key = self._repository, sha256
        listed, [[chunks]] = self._database.read(
            [
                (f"SELECT bytes, outside FROM artifacts WHERE {_ONE} AND removing = 0", key),
                (f"SELECT COUNT(*) FROM chunks WHERE {_ONE}", key),
            ]
        )
        if not listed:
            return None
        [(size, outside)] = listed
        if outside and chunks * _CHUNK < max(size, 1):
            content = self._bucket(sha256).get(sha256)
            return None if content is None else verified(content, sha256)
        sql = f"SELECT data FROM chunks WHERE {_ONE} AND part BETWEEN ? AND ? ORDER BY part"
        rows = [row for parts in _parts(size) for row in self._select(sql, sha256, parts[0], parts[-1])]
        try:
            content = b"".join(b64decode(data) for (data,) in rows)
        except ValueError:
            content = b""
        return verified(content, sha256)

    def unused(self, limit: int, *, after: str = "") -> dict[str, int]:
        sql = f"SELECT sha256, bytes FROM artifacts WHERE repository = ? AND sha256 > ? AND {_UNUSED}"
        expired = clock.now() - LEASE
        return {
            row[0]: row[1] for row in self._select(f"{sql} ORDER BY sha256 LIMIT ?", after, expired, expired, limit)
        }

    def delete(self, sha256: str) -> bool:
        key, now = (self._repository, sha256), clock.now()
        if not (listed := self._select(f"SELECT outside FROM artifacts WHERE {_ONE}", sha256)):
            return False
        bucket = self._bucket(sha256) if listed[0][0] else None
        # Our own mark is no obstacle, since a write whose answer is lost runs twice.
        mark = f"CASE WHEN removing = ? OR {_UNUSED} THEN CAST(? AS BIGINT) END"
        marking = f"UPDATE artifacts SET removing = {mark} WHERE {_ONE}", (now, now - LEASE, now - LEASE, now, *key)
        try:
            self._write_in_turn(marking)
        except Conflict:
            return False
        if bucket:
            bucket.delete(sha256)
        marked = f"FROM artifacts WHERE {_ONE} AND removing = ?"
        chunks = f"DELETE FROM chunks WHERE {_ONE} AND EXISTS (SELECT 1 {marked})", (*key, *key, now)
        self._write_in_turn(chunks, (f"DELETE {marked}", (*key, now)))
        return True

    def _bucket(self, sha256: str) -> buckets.Bucket:
        if bucket := buckets.configured(self._repository):
            return bucket
        raise MemoryUnavailable(
            f"The artifact {sha256} is in a folder or a bucket. Set AFTERSHOCK_ARTIFACT_URL as it was for the check."
        )


def _parts(size: int) -> list[Sequence[int]]:
    """The numbers of the chunks, for each round trip."""
    return batched(range(-(-size // _CHUNK)), _CHUNKS_AT_ONCE)
