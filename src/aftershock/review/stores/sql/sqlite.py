"""Memory in one SQLite file. Whatever is wrong with the file, it is never replaced."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Final

from aftershock.model.answers.memory import MemoryUnavailable, Outage
from aftershock.review.stores import settings
from aftershock.review.stores.interface import Connection
from aftershock.review.stores.sql.database import Database, Refused, Row, Statement, migrate, version
from aftershock.review.stores.sql.graph import SqlGraph
from aftershock.review.stores.sql.snapshots import SqlArtifacts, SqlSnapshots

WRITE_WAIT: Final = 5.0
READ_WAIT: Final = 1.0
LIST_TABLES: Final = "SELECT name FROM sqlite_master WHERE type = 'table'"

_HEADER: Final = b"SQLite format 3\0"


def connect(url: str, *, write: bool) -> Connection:
    file = settings.file_of(url)
    if not write:
        return connection_to(Sqlite(file if _exists(file) else None, READ_WAIT, create=False), write=False)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MemoryUnavailable(
            f"Cannot create {str(file.parent)!r}: {error.strerror}. Set {_setting()} to a place you can write to."
        ) from error
    database = Sqlite(file, WRITE_WAIT, create=True)
    return connection_to(database, write=True, prepare=database.use_wal)


def connection_to(database: Database, *, write: bool, prepare: Callable[[], None] = lambda: None) -> Connection:
    """Of any kind of database. `prepare` runs once the database is known to be ours, or empty.

    A writer creates the tables. A reader creates nothing: where there are none, it reads an empty SQLite in memory.
    """
    with ExitStack() as on_failure:
        on_failure.callback(database.close)
        if not (found := version(database)) and not write:
            return connection_to(Sqlite(None, READ_WAIT, create=True), write=True)
        prepare()
        migrate(database, found)
        on_failure.pop_all()
    return Connection(
        partial(SqlGraph, database), partial(SqlSnapshots, database), partial(SqlArtifacts, database), database.close
    )


def _setting() -> str:
    return "AFTERSHOCK_STORE_URL" if settings.configured_url() else "AFTERSHOCK_DATA_DIR"


def _exists(file: Path) -> bool:
    try:
        file.stat()
    except FileNotFoundError:
        return False
    except OSError as error:
        message = f"Cannot reach {str(file)!r}: {error.strerror}. Check its folder, or set {_setting()}."
        raise MemoryUnavailable(message) from error
    return True


class Sqlite:
    max_parameters = 999  # what every build allows
    max_items = 2**62  # so an export is of one moment, and an import is all or nothing
    clustered = " WITHOUT ROWID"
    text = "TEXT"

    def __init__(self, file: Path | None, wait: float, *, create: bool) -> None:
        """Without a file, the database lasts until it is closed."""
        self.name = f"The memory in {str(file)!r}"
        self._wait, self._is_held = wait, False
        address = f"{file.absolute().as_uri()}?mode={'rwc' if create else 'rw'}" if file else ":memory:"
        with self._translated():
            # SQLite takes a file of one byte for an empty one, and would write over it.
            if file and _exists(file) and 0 < file.stat().st_size < len(_HEADER):
                raise self._damaged("it is cut short")
            self._connection = sqlite3.connect(
                address, timeout=wait, isolation_level=None, uri=True, check_same_thread=False
            )
            try:
                for pragma in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON", "cache_size = -65536"):
                    self._connection.execute(f"PRAGMA {pragma}")
            except sqlite3.Error:
                self.close()
                raise

    def close(self) -> None:
        self._connection.close()

    def use_wal(self) -> None:
        deadline = time.monotonic() + self._wait
        with self._translated():
            while True:
                try:
                    self._connection.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:  # this switch does not wait for a lock by itself
                    if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)

    def tables(self) -> set[str]:
        return {name for (name,) in self.read([(LIST_TABLES, ())])[0]}

    def read(self, statements: Sequence[Statement]) -> list[list[Row]]:
        return self._run("BEGIN", statements)

    def write(self, statements: Sequence[Statement], *, turn: str = "") -> None:
        self._run("BEGIN IMMEDIATE", statements)

    @contextmanager
    def held(self, turn: str) -> Iterator[bool]:
        with self._translated(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            self._is_held = True
            try:
                yield True
                self._check_held()
            finally:
                self._is_held = False

    def _check_held(self) -> None:
        """Some errors, such as a full disk, undo the whole transaction."""
        if not self._connection.in_transaction:
            raise Outage(f"{self.name} gave up a transaction, and nothing of it was stored. Try again.")

    @contextmanager
    def _savepoint(self) -> Iterator[None]:
        self._check_held()
        self._connection.execute("SAVEPOINT part")
        try:
            yield
        except BaseException:
            if self._connection.in_transaction:
                self._connection.execute("ROLLBACK TO part")
            raise
        self._connection.execute("RELEASE part")

    def purge(self) -> None:
        with self._translated():
            self._connection.execute("VACUUM")
            [(blocked, _, _)] = self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if blocked:
            raise MemoryUnavailable(
                f"{self.name} is being read, so its log may still hold what was deleted. Run this again."
            )

    def _run(self, begin: str, statements: Sequence[Statement]) -> list[list[Row]]:
        if not statements:
            return []
        with self._translated(), self._savepoint() if self._is_held else self._connection:
            if not self._is_held:
                self._connection.execute(begin)
            return [self._connection.execute(*statement).fetchall() for statement in statements]

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.IntegrityError as error:
            raise Refused(str(error)) from error
        except sqlite3.Error as error:
            if _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise Outage(
                    f"{self.name} is still locked by another process after {self._wait:g} s. Try again when it ends."
                ) from error
            if _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise self._damaged(str(error)) from error
            raise MemoryUnavailable(
                f"{self.name} cannot be used: {error}. Check permissions and free space, or set {_setting()}."
            ) from error

    def _damaged(self, how: str) -> MemoryUnavailable:
        return MemoryUnavailable(
            f"{self.name} is damaged ({how}), and was left as it is. Restore a copy, or move it away to start anew."
        )


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
