"""Memory in a schema of a PostgreSQL database.

A list of statements is sent as one pipeline, which holds its whole transaction unless one is `held`. Nothing outlives
a transaction, neither a setting nor a lock nor a prepared statement, so a pooler may give each to another connection.
"""

import itertools
import logging
import math
import re
import socket
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Final
from urllib.parse import unquote

import psycopg
from psycopg import errors, pq
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from aftershock.model.answers.memory import MemoryUnavailable, Outage
from aftershock.review.stores import settings
from aftershock.review.stores.interface import IN_DOUBT, Connection
from aftershock.review.stores.sql.database import MIGRATING, TABLES, Refused, Row, Statement
from aftershock.review.stores.sql.sqlite import connection_to
from aftershock.support.clock import until

_ATTEMPTS: Final = 4
_READING: Final = "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY"
_WRITING: Final = "BEGIN ISOLATION LEVEL READ COMMITTED"  # so that what follows a lock sees the writer before
_LOCKS: Final = 0x61667473
"""The first half of each advisory lock's key, which keeps ours apart from another program's."""
_SETTINGS: Final = {
    # Every query goes by a key, and a plan made while a table was small must not outlast an import.
    "enable_seqscan": "off",
    # Nor may a repository that is newer than the statistics seem so small that all its edges are read to find a few.
    "cpu_index_tuple_cost": "10",
    "max_parallel_workers_per_gather": "0",
    "jit": "off",
    # A runner that vanishes in mid-write must not keep its lock for hours.
    "tcp_keepalives_idle": "15",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
}
_UNSAMPLED: Final[list[Statement]] = [("ALTER TABLE nodes ALTER key SET STATISTICS 0, ALTER data SET STATISTICS 0", ())]
"""Keeps authors' names from being copied into `pg_statistic`, which `purge` cannot rewrite."""
_DOWN: Final = re.compile(
    "Is the server running|timeout|timed out|(translate|resolve) host|closed the connection|reset by peer|EOF detected"
    "|database system is|too many|connection slots|no more connections",
)
"""A failure to connect has no code, and only its words tell a server that is down from one that refuses the role."""
_FORM: Final = "Write postgresql://USER:PASSWORD@HOST/DATABASE, and percent-encode any @, /, ? or % within a part."

# It logs each pipeline that fails, and the error is told anyway.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


def connect(url: str, *, write: bool) -> Connection:
    return connection_to(Postgres(url), write=write)


class Postgres:
    max_parameters = 5000
    max_items = 10_000
    clustered = ""
    text = 'TEXT COLLATE "C"'

    def __init__(self, url: str) -> None:
        self._timeout = settings.timeout()
        address, self._schema = _parsed(url)
        options = {"application_name": "aftershock", "connect_timeout": str(math.ceil(self._timeout) + 1)} | address
        self._conninfo = make_conninfo("", **options | {"client_encoding": "UTF8"})
        place = ":".join(address[part] for part in ("host", "port") if part in address)
        self.name = f"The memory in PostgreSQL at {place}/{address.get('dbname', '')}"
        self._session: _Session | None = None
        self._held: _Session | None = None
        self._savepoints = itertools.count()

    def close(self) -> None:
        if session := self._session:
            self._session = None
            session.close()

    def tables(self) -> set[str]:
        """From the catalogue, since `information_schema` would make a store that the role cannot read look empty."""
        query = (
            "SELECT c.relname, has_schema_privilege(n.oid, 'USAGE') FROM pg_class c "
            "JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = ?"
        )
        [rows] = self.read([(query, (self._schema,))])
        if not all(usable for _, usable in rows):
            raise MemoryUnavailable(f"{self.name} is closed to this role. Grant it USAGE on the schema {self._schema}.")
        return {name for name, _ in rows} & TABLES

    def read(self, statements: Sequence[Statement]) -> list[list[Row]]:
        if not statements:
            return []
        return self._run_held(self._held, statements) if self._held else self._run(_READING, statements)

    def write(self, statements: Sequence[Statement], *, turn: str = "") -> None:
        if any(text.startswith("CREATE TABLE nodes") for text, _ in statements):
            statements = [*statements, *_UNSAMPLED]
        if statements and self._held:
            # A name of its own, or a failure to set it would undo the write before.
            savepoint = f"SAVEPOINT part{next(self._savepoints)}"
            self._run_held(self._held, [(savepoint, ()), *statements], undo=f"ROLLBACK TO {savepoint}")
        elif statements:
            self._run(_WRITING, [*self._lock(turn), *(self._creation() if turn == MIGRATING else ()), *statements])

    @contextmanager
    def held(self, turn: str) -> Iterator[bool]:
        # A holder that hangs must not keep the others out for ever.
        limit = "SELECT set_config('idle_in_transaction_session_timeout', ?, true)", [str(int(self._timeout * 1000))]
        self._run(_WRITING, [limit, *self._lock(turn)], commit=False)
        session = self._held = self._session
        assert session
        try:
            yield True
            self._run_held(session, [("COMMIT", ())])
        except BaseException:
            self.close()  # which undoes the transaction, and cannot hang
            raise
        finally:
            self._held = None

    def _lock(self, turn: str) -> list[Statement]:
        key = zlib.crc32(f"{self._schema}\0{turn}".encode()) >> 1
        return [(f"SELECT pg_advisory_xact_lock({_LOCKS}, {key})", ())] if turn else []

    def purge(self) -> None:
        """CLUSTER rewrites a table as VACUUM FULL does, but within a transaction, and so within its time limit.

        Names are in the nodes, their hashes in the other two tables, and both in the planner's samples.
        """
        try:
            self._outwait_older_transactions()
            for table in ("nodes", "edges", "observations"):  # apart, since a writer locks them in another order
                self.write([(f"CLUSTER {table} USING {table}_pkey", ()), (f"ANALYZE {table}", ())])
        except MemoryUnavailable as error:
            raise MemoryUnavailable(
                f"What was deleted is gone from every answer, but may still be in the database's files. {error}"
            ) from error

    def _outwait_older_transactions(self) -> None:
        """A rewrite copies each deleted row that one of them could still see."""
        deadline = time.monotonic() + self._timeout
        [[[now]]] = self.read([("SELECT (txid_snapshot_xmax(txid_current_snapshot()) % 4294967296)::text", ())])
        older = (
            "SELECT 1 FROM pg_stat_activity WHERE (datname = current_database() OR datname IS NULL) "
            "AND backend_type IS DISTINCT FROM 'autovacuum worker' AND age(backend_xmin) > age(?::text::xid)"
        )
        while self.read([(older, (now,))])[0]:
            if time.monotonic() > deadline:
                raise Outage(f"{self.name} has an older transaction open. Run this again once it has ended.")
            time.sleep(0.1)

    def _creation(self) -> list[Statement]:
        # Even with IF NOT EXISTS it takes a right that a role which was given its schema need not have.
        [exists] = self.read([("SELECT 1 FROM pg_namespace WHERE nspname = ?", (self._schema,))])
        return [] if exists else [(f'CREATE SCHEMA IF NOT EXISTS "{self._schema}"', ())]

    def _run(self, begin: str, statements: Sequence[Statement], *, commit: bool = True) -> list[list[Row]]:
        deadline = time.monotonic() + self._timeout
        in_doubt, attempt = False, 0
        while True:
            session, attempt = None, attempt + 1
            try:
                session = self._session = self._session or until(deadline, partial(_Session, self._conninfo))
                whole = [(begin, ()), self._settings(deadline), *statements, *[("COMMIT", ())] * commit]
                return session.run(whole, deadline)[2 : 2 + len(statements)]
            except psycopg.IntegrityError as error:
                raise Refused(_first_line(error), repeated=in_doubt) from error
            except (psycopg.Error, UnicodeError, TimeoutError) as error:
                lost = session is not None and session.lost
                in_doubt |= lost and commit and begin == _WRITING
                passing = lost or isinstance(error, errors.DeadlockDetected | errors.SerializationFailure)
                if not passing or attempt == _ATTEMPTS or time.monotonic() >= deadline:
                    kind = Outage if passing or _is_outage(error) else MemoryUnavailable
                    raise kind(self._explained(error) + (IN_DOUBT if in_doubt else "")) from error
            finally:
                if session and session.lost:
                    self._session = None

    def _run_held(
        self, session: "_Session", statements: Sequence[Statement], undo: str = "ROLLBACK"
    ) -> list[list[Row]]:
        """Never again, since what went before would be missing."""
        if not session.is_in_transaction:
            raise Outage(f"{self.name} gave up a transaction, and nothing of it was stored. Try again.")
        try:
            return session.run(statements, time.monotonic() + self._timeout, undo)
        except psycopg.IntegrityError as error:
            raise Refused(_first_line(error)) from error
        except (psycopg.Error, UnicodeError, TimeoutError) as error:
            kind = Outage if session.lost or _is_outage(error) else MemoryUnavailable
            raise kind(self._explained(error) + (IN_DOUBT if session.lost else "")) from error
        finally:
            if session.lost:
                self._session = None

    def _settings(self, deadline: float) -> Statement:
        """The server gives up a little before we do, so that it can say that nothing was stored."""
        milliseconds = max(1, int((deadline - time.monotonic()) * 900))
        values = _SETTINGS | {"search_path": f'"{self._schema}"', "statement_timeout": str(milliseconds)}
        return "SELECT " + ", ".join(f"set_config('{name}', ?, true)" for name in values), list(values.values())

    def _explained(self, error: Exception) -> str:
        if isinstance(error, TimeoutError | errors.ConnectionTimeout | errors.QueryCanceled):
            return (
                f"{self.name} did not answer in {self._timeout:g} s. "
                "Check the server and what holds locks there, or raise AFTERSHOCK_STORE_TIMEOUT."
            )
        if isinstance(error, errors.InsufficientPrivilege | errors.ReadOnlySqlTransaction):
            fix = f"Use a role that owns the schema {self._schema} or may create it, on the primary server."
        elif isinstance(error, psycopg.DataError | UnicodeError):
            fix = "Use a database whose encoding is UTF8, and text without NUL."
        elif isinstance(error, errors.UndefinedColumn | errors.UndefinedTable | errors.DuplicateTable):
            fix = f"If the tables in {self._schema} are another program's, add ?schema=NAME to the URL."
        else:
            fix = "Check the server and AFTERSHOCK_STORE_URL."
        return f"{self.name} cannot be used: {_first_line(error)}. {fix}"


class _Session:
    """A connection that can be given up while the server says nothing."""

    def __init__(self, conninfo: str) -> None:
        self._connection = psycopg.connect(
            conninfo, autocommit=True, prepare_threshold=None, cursor_factory=psycopg.RawCursor
        )
        self._socket = socket.socket(fileno=socket.dup(self._connection.fileno()))
        self._socket.setblocking(False)
        self.lost = False

    def close(self) -> None:
        self._connection.close()
        self._socket.close()

    @property
    def is_in_transaction(self) -> bool:
        return not self.lost and self._connection.info.transaction_status == pq.TransactionStatus.INTRANS

    def run(self, statements: Sequence[Statement], deadline: float, undo: str = "ROLLBACK") -> list[list[Row]]:
        try:
            return until(deadline, partial(self._pipelined, statements, undo))
        except (TimeoutError, KeyboardInterrupt):
            self.lost = True
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)  # wakes the thread that waits, which then closes
            raise

    def _pipelined(self, statements: Sequence[Statement], undo: str) -> list[list[Row]]:
        try:
            with self._connection.pipeline():
                cursors = [self._connection.execute(_numbered(text), values or None) for text, values in statements]
            return [list(cursor.fetchall()) if cursor.description else [] for cursor in cursors]
        except Exception:
            try:
                self._connection.execute(undo.encode())
            except psycopg.Error:
                self.lost = True
            raise
        finally:
            if self.lost:
                self.close()


@lru_cache(maxsize=64)
def _numbered(text: str) -> bytes:
    numbers = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", text).encode()


def _parsed(url: str) -> tuple[dict[str, str], str]:
    """libpq's options, and the schema. No error quotes the URL: in a faulty one, any part may be the password."""
    rest = url.partition("://")[2]
    place, _, query = rest.partition("?")
    options = query.split("&") if query else []
    schemas = [unquote(option.removeprefix("schema=")) for option in options if option.startswith("schema=")]
    query = "&".join(option for option in options if not option.startswith("schema="))
    try:
        if re.search(r"[@/?].*@", rest):
            raise ValueError
        address = conninfo_to_dict(f"postgresql://{place}?{query}".removesuffix("?"))
        if not re.fullmatch(r"[\d,]*", str(address.get("port", ""))):
            raise ValueError
    except (psycopg.Error, ValueError):
        raise MemoryUnavailable(f"AFTERSHOCK_STORE_URL is no URL that PostgreSQL takes. {_FORM}") from None
    schema = schemas[-1] if schemas else "aftershock"
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,63}", schema):
        raise MemoryUnavailable("The schema in AFTERSHOCK_STORE_URL is not valid. Use letters, digits, _ and -.")
    return {name: str(value) for name, value in address.items()}, schema


def _is_outage(error: Exception) -> bool:
    if isinstance(error, psycopg.Error) and error.sqlstate:
        return error.sqlstate.startswith(("08", "53", "55P03", "57"))  # the connection, resources, a lock, a shutdown
    return isinstance(error, TimeoutError) or bool(_DOWN.search(str(error)))


def _first_line(error: Exception) -> str:
    """Without the detail, which quotes rows."""
    return str(error).strip().partition("\n")[0].rstrip(".")
